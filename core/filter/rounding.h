/* Rounding floating-point numbers, so that their last bits are zeros and they compress well. */
#ifndef TR_FILTER_ROUNDING_H
#define TR_FILTER_ROUNDING_H

#include <tailrace/types.h>

typedef enum {
    TR_ROUND_BITS,   /* As netCDF's BitRound. */
    TR_ROUND_DIGITS, /* As its Granular BitRound. */
    TR_ROUND_ERROR   /* To multiples of the largest power of two that keeps within the error. */
} tr_rounding_kind;

typedef struct tr_rounding {
    tr_rounding_kind kind;
    double amount;
    double fill, missing;  /* These mark missing data: they stay, and nothing is rounded to them. */
    double *largest_error; /* Is raised to the largest absolute change. */
} tr_rounding;

/* Dense floats or doubles, in place. NaN and infinity stay, and no number becomes one of them. */
void tr_round_values(const tr_rounding *rounding, tr_kind kind, char *data, int64_t count);

#endif
