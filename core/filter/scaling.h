/* Packed variables, as CF defines them: a physical value is the stored number times `scale_factor`,
 * plus `add_offset`. With `_Unsigned`, a signed integer type holds unsigned numbers. */
#ifndef TR_FILTER_SCALING_H
#define TR_FILTER_SCALING_H

#include "filter/convert.h"

#include <tailrace/backend.h>

enum { TR_MOST_MARKERS = 8 };

/* It has no pointers, so it can be sent as it is. */
typedef struct tr_packing {
    double scale, offset;
    bool is_unsigned;
    /* The stored numbers that mark missing data, and are not scaled. The first is written. */
    int marker_count;
    double markers[TR_MOST_MARKERS];
    double missing; /* What marks it in memory, as NaN also does. */
} tr_packing;

/* Gives the variable's attribute `name`, or false if it has none. */
typedef bool (*tr_attribute_source)(void *context, const char *name, tr_attribute *attribute);

/* False if the attributes do not pack a variable of this type. */
bool tr_packing_make(tr_attribute_source source, void *context, const tr_type *stored,
                     tr_packing *packing);
/* The same, from an open file. */
bool tr_packing_read(const tr_backend *backend, void *file, const char *variable,
                     const tr_type *stored, tr_packing *packing);

/* As tr_convert(), from physical values to stored numbers, or back. */
tr_status tr_pack_values(const tr_packing *packing, tr_row stored, tr_row memory, int64_t count,
                         unsigned how, tr_error *err);
tr_status tr_unpack_values(const tr_packing *packing, tr_row memory, tr_row stored, int64_t count,
                           unsigned how, tr_error *err);

#endif
