/* A reduction over samples of an array, element by element. Each element's result depends on its
 * own samples alone, so it has the same bits on any decomposition. */
#ifndef TR_FILTER_ACCUMULATOR_H
#define TR_FILTER_ACCUMULATOR_H

#include "base/pages.h"
#include "filter/view.h"

typedef enum { TR_KEEP_LAST, TR_KEEP_MEAN, TR_KEEP_SUM, TR_KEEP_MIN, TR_KEEP_MAX } tr_accumulation;

/* Set the first four fields, and zero the rest. */
typedef struct tr_accumulator {
    tr_accumulation kind;
    bool masked;          /* Samples that equal `fill` do not count. */
    double fill;          /* NaN stands for any NaN. */
    int64_t integer_fill; /* The same, for samples that are integers. */

    const tr_type *type; /* Of `values`. */
    int64_t size;
    double weight; /* Of all samples; 0 while there are none. */
    /* A masked sum is -0.0 until a sample counts, which no sum of samples is. */
    tr_pages values;
    /* For a masked mean, the weight of the samples that did not count. It is touched only once the
     * mask has changed, so a fixed mask costs no more than none. */
    tr_pages missed;
    bool has_missed;
} tr_accumulator;

/* The type of the values, for samples of a stored type. */
const tr_type *tr_accumulator_type(const tr_accumulator *accumulator, const tr_type *sample);
static inline bool tr_accumulator_counts_missed(const tr_accumulator *accumulator) {
    return accumulator->masked && accumulator->kind == TR_KEEP_MEAN;
}

/* Empty it, and make room. `type` must last. */
tr_status tr_accumulator_reset(tr_accumulator *accumulator, const tr_type *type, int64_t size,
                               tr_error *err);
/* Add a sample of that size, with a weight above 0. Only a mean is weighted. Allocates nothing. */
tr_status tr_accumulate(tr_accumulator *accumulator, const tr_view *sample, double weight,
                        tr_error *err);
/* Give `missed` its values, if it has none yet. */
void tr_accumulator_keep_missed(tr_accumulator *accumulator);
/* Turn the values into the result, which is `fill` where no sample counted. */
void tr_accumulator_finish(tr_accumulator *accumulator);
void tr_accumulator_free(tr_accumulator *accumulator);

#endif
