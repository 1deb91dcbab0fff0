/* Evaluating a transfer's `select` and `coarsen`. */
#include "runtime/evaluate.h"

#include "base/type.h"

#include <inttypes.h>

static tr_status evaluate_list(tr_io *io, const tr_dims *dims, int ndims, const char *key,
                               int64_t least, int64_t absent, int64_t *values, tr_error *err) {
    for (int d = 0; d < ndims; d++) values[d] = absent;
    tr_status rc = tr_dims_evaluate(io, dims, ndims, key, values, err);
    for (int d = 0; rc == TR_OK && d < dims->ndims; d++)
        if (values[d] < least)
            rc = tr_fail(err, TR_ERR_VALUE,
                         "`%s` has the value %" PRId64 ", and must be at least %" PRId64
                         "; check its metadata",
                         key, values[d], least);
    return rc;
}

tr_status tr_subset_evaluate(tr_io *io, const tr_transfer *t, tr_item *item, tr_error *err) {
    if (!t->selects && !t->coarsen.ndims) return TR_OK;
    tr_subset *s = item->subset = TR_NEW(&io->request_arena, tr_subset, 1);
    if (!s) return tr_fail_memory(err);
    int ndims = s->ndims = item->variable.rank;
    s->selects = t->selects;
    s->coarsens = t->coarsen.ndims > 0;
    memcpy(s->whole, item->variable.shape, (size_t)ndims * sizeof *s->whole);
    tr_status rc = evaluate_list(io, &t->select_start, ndims, "select.start", 0, 0, s->start, err);
    if (rc == TR_OK)
        rc = evaluate_list(io, &t->select_size, ndims, "select.size", 0, -1, s->size, err);
    if (rc == TR_OK)
        rc = evaluate_list(io, &t->select_stride, ndims, "select.stride", 1, 1, s->stride, err);
    if (rc == TR_OK) rc = evaluate_list(io, &t->coarsen, ndims, "coarsen", 1, 1, s->factors, err);
    const tr_expr *fill = io->strategy->symbols[t->slot].fill;
    s->masked = s->coarsens && fill && tr_kind_is_integer_or_real(item->view.element->kind);
    if (rc != TR_OK || !s->masked) return rc;
    return tr_expr_assign(fill, &io->scope, &io->request_arena,
                          (tr_value){&s->missing, tr_scalar_type(TR_FLOAT64), true}, err);
}
