#include "runtime/files/state.h"

#include <stdlib.h>
#include <string.h>

/* Boxes and maps are checked against the shape when they are used, so that all ranks hear of it. */
static tr_status allocate(int ndims, const int64_t *shape, size_t boxes, bool complete,
                          tr_decomposition **made, tr_error *err) {
    if (made) *made = NULL;
    if (!made || !complete || ndims < 0 || ndims > TR_MAX_DIMS || (ndims > 0 && !shape) ||
        boxes > INT32_MAX) {
        tr_fail(err, TR_ERR_VALUE,
                "a decomposition needs 0 to %d dimensions, a base of 0 or 1, and no NULL array; "
                "check the arguments",
                TR_MAX_DIMS);
        return TR_ERR_VALUE;
    }
    tr_decomposition *d = calloc(1, sizeof *d + 2 * boxes * (size_t)ndims * sizeof(int64_t));
    if (!d) return tr_fail_memory(err);
    d->references = 1;
    d->ndims = ndims;
    for (int i = 0; i < ndims; i++) d->shape[i] = shape[i];
    *made = d;
    return TR_OK;
}

tr_status tr_decomposition_boxes(tr_io *io, int ndims, const int64_t *shape, size_t count,
                                 const int64_t *starts, const int64_t *sizes,
                                 tr_decomposition **made) {
    tr_error err;
    if (allocate(ndims, shape, count, !count || !ndims || (starts && sizes), made, &err) != TR_OK)
        return tr_failed(io, &err);
    tr_decomposition *d = *made;
    size_t numbers = count * (size_t)ndims;
    for (size_t i = 0; starts && sizes && i < numbers; i++) {
        d->boxes[i] = starts[i];
        d->boxes[numbers + i] = sizes[i];
    }
    d->decomp = (tr_decomp){.kind = TR_DECOMP_BOXES,
                            .start = d->boxes,
                            .count = d->boxes + numbers,
                            .box_count = count};
    for (size_t box = 0; box < count; box++)
        (void)__builtin_add_overflow(
            d->size, tr_product(ndims, d->decomp.count + box * (size_t)ndims), &d->size);
    return TR_OK;
}

tr_status tr_decomposition_map(tr_io *io, int ndims, const int64_t *shape, int64_t length,
                               const int64_t *indices, int base, tr_decomposition **made) {
    tr_error err;
    bool complete = (base == 0 || base == 1) && (length == 0 || (length > 0 && indices));
    if (allocate(ndims, shape, 0, complete, made, &err) != TR_OK) return tr_failed(io, &err);
    tr_decomposition *d = *made;
    tr_spans entries = {0};
    d->size = length;
    d->decomp.kind = TR_DECOMP_MAPPED;
    if (tr_spans_encode(&entries, TR_INT64, indices, 0, length))
        d->decomp.map = tr_map_create(&entries, length, base);
    tr_spans_free(&entries);
    if (d->decomp.map) return TR_OK;
    free(d);
    *made = NULL;
    return tr_return(io, tr_fail_memory(&err), &err);
}

static void list_span(tr_span span, int64_t *indices) {
    for (int64_t i = 0; i < span.count; i++) indices[span.local + i] = span.index + i + 1;
}

void tr_decomposition_indices(const tr_decomposition *d, int64_t *indices) {
    for (int64_t i = 0; i < d->size; i++) indices[i] = 0;
    for (tr_decomp_walk own = tr_decomp_begin(&d->decomp, d->ndims, d->shape, 0);
         tr_decomp_next(&own);) {
        tr_walk walk;
        tr_walk_begin(&walk, &own.selection, (tr_range){0, own.selection.size});
        for (tr_span span; tr_walk_next(&walk, &span);) list_span(span, indices);
    }
    for (size_t i = 0; d->decomp.map && i < d->decomp.map->repeats.count; i++)
        list_span(d->decomp.map->repeats.items[i], indices);
}

void tr_decomposition_free(tr_decomposition *d) {
    if (!d || --d->references > 0) return;
    tr_map_drop(d->decomp.map);
    free(d);
}
