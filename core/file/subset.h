/* Selections in global indices. All local; what the functions make lasts as long as `arena`. */
#ifndef TR_FILE_SUBSET_H
#define TR_FILE_SUBSET_H

#include "file/request.h"

/* The strategy's compiler has checked the number of dimensions, which the analyser cannot see. */
static inline int tr_last_dimension(int ndims) {
    if (ndims < 1 || ndims > TR_MAX_DIMS) __builtin_trap();
    return ndims - 1;
}

/* The shape of what `subset` selects of an array. Fails if it reaches outside. */
tr_status tr_subset_shape(const tr_subset *subset, const int64_t *whole, int64_t *selected,
                          tr_error *err);

/* Make the item the selection of its array, as an array of its own. */
tr_status tr_item_select(tr_arena *arena, tr_item *item, tr_error *err);
/* The opposite: the item's array is the selection of one of the shape `whole`, and becomes that. */
tr_status tr_item_spread(tr_arena *arena, tr_item *item, const int64_t *whole, tr_error *err);

/* Take out the dimensions of size 1 among the first `ndims`. */
tr_status tr_item_squeeze(tr_arena *arena, tr_item *item, int ndims, tr_error *err);

/* Give the item the map of `spans`, which are freed. `complete` is false if adding one failed. */
tr_status tr_item_remap(tr_arena *arena, tr_item *item, tr_spans *spans, bool complete,
                        tr_error *err);

/* Visits this rank's elements in pieces that lie within one row of the array. */
typedef struct tr_row_walk {
    tr_decomp_walk selections;
    tr_walk walk;
    size_t repeats; /* Of a map, that have been visited. */
    tr_span rest;
    int64_t at[TR_MAX_DIMS]; /* The coordinates of the piece's first element. */
} tr_row_walk;

void tr_row_walk_begin(tr_row_walk *walk, const tr_item *item);
bool tr_row_walk_next(tr_row_walk *walk, tr_span *piece);

#endif
