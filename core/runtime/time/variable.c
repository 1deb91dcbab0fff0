/* One variable's samples, from the first in a window to their result. */
#include "runtime/time/sampler.h"

#include "base/type.h"

static const tr_symbol *symbol_of(const tr_sampler *s, const tr_transfer *transfer) {
    return &s->io->strategy->symbols[transfer->slot];
}

uint64_t tr_place_digest(const tr_item *item) {
    return tr_mix(tr_decomp_digest(&item->decomp, item->variable.rank, item->variable.shape) +
                      tr_subset_digest(item->subset),
                  item->view.size);
}

static bool keep_numbers(tr_arena *arena, const int64_t **numbers, size_t count) {
    return !*numbers || (*numbers = tr_arena_copy(arena, *numbers, count * sizeof **numbers));
}

static tr_status keep_place(const tr_item *item, tr_samples *samples, tr_error *err) {
    tr_arena *arena = &samples->arena;
    tr_item *place = &samples->place;
    size_t ndims = (size_t)item->variable.rank, numbers = ndims * tr_decomp_boxes(&item->decomp);
    tr_map *before = place->decomp.map;
    tr_arena_reset(arena);
    *place = (tr_item){.symbol = item->symbol, .variable = item->variable, .decomp = item->decomp};
    tr_map_hold(place->decomp.map);
    tr_map_drop(before);
    samples->digest = tr_place_digest(item);
    if (item->subset) place->subset = tr_arena_copy(arena, item->subset, sizeof *item->subset);
    const tr_type *element = tr_type_copy(arena, item->view.element);
    if (!element || !keep_numbers(arena, &place->variable.shape, ndims) ||
        !keep_numbers(arena, &place->decomp.start, numbers) ||
        !keep_numbers(arena, &place->decomp.count, numbers) || (item->subset && !place->subset))
        return tr_fail_memory(err);
    return tr_stored_type(arena, element, TR_OPAQUE, &samples->type, err);
}

tr_status tr_samples_begin(const tr_sampler *s, const tr_transfer *transfer, const tr_item *item,
                           tr_samples *samples, tr_error *err) {
    static const tr_accumulation kinds[] = {[TR_REDUCE_LAST] = TR_KEEP_LAST,
                                            [TR_REDUCE_MEAN] = TR_KEEP_MEAN,
                                            [TR_REDUCE_SUM] = TR_KEEP_SUM,
                                            [TR_REDUCE_MIN] = TR_KEEP_MIN,
                                            [TR_REDUCE_MAX] = TR_KEEP_MAX};
    tr_accumulator *a = &samples->accumulator;
    bool is_number = tr_kind_is_integer_or_real(item->view.element->kind);
    a->weight = 0;
    if (!is_number && transfer->reduce != TR_REDUCE_LAST)
        return tr_fail(
            err, TR_ERR_VALUE,
            "only integers and real numbers are reduced, and it is a %s; remove `reduce`",
            tr_kind_name(item->view.element->kind));
    a->kind = kinds[transfer->reduce];
    a->masked = is_number && !transfer->once && symbol_of(s, transfer)->fill;
    tr_status rc = keep_place(item, samples, err);
    return rc == TR_OK ? tr_accumulator_reset(a, tr_accumulator_type(a, samples->type),
                                              item->view.size, err)
                       : rc;
}

void tr_samples_free(tr_samples *samples) {
    tr_accumulator_free(&samples->accumulator);
    tr_map_drop(samples->place.decomp.map);
    tr_arena_free(&samples->arena);
    *samples = (tr_samples){0};
}

static tr_status evaluate_mask(const tr_sampler *s, tr_sampled *v, tr_error *err) {
    tr_accumulator *a = &v->samples.accumulator;
    if (!a->masked) return TR_OK;
    tr_value fill = {a->type->kind == TR_INT64 ? (void *)&a->integer_fill : &a->fill,
                     a->type->kind == TR_INT64 ? a->type : tr_scalar_type(TR_FLOAT64), true};
    return tr_expr_assign(symbol_of(s, v->transfer)->fill, &s->io->scope, &s->io->request_arena,
                          fill, err);
}

static bool is_alike(const tr_samples *samples, const tr_item *item) {
    const tr_type *element = item->view.element;
    return samples->digest == tr_place_digest(item) && element->kind == samples->type->kind &&
           (element->kind != TR_STRING || element->bytes == samples->type->bytes);
}

tr_status tr_sampled_add(const tr_sampler *s, tr_sampled *v, const tr_group *group, double weight,
                         tr_error *err) {
    tr_samples *samples = &v->samples;
    tr_value value = {0};
    tr_item item;
    tr_status rc = tr_transfer_value(s->io, v->transfer, false, &value, err);
    if (rc == TR_OK)
        rc = tr_item_place(s->io, v->transfer, value, group, s->spec->ranks != TR_RANKS_SELF, &item,
                           err);
    if (rc != TR_OK) return rc;
    bool continues = samples->accumulator.weight > 0;
    if (continues && !is_alike(samples, &item) && v->transfer->reduce != TR_REDUCE_LAST)
        return tr_fail(err, TR_ERR_VALUE,
                       "its shape, its type or this rank's part of it has changed within a period, "
                       "so its samples do not add up; change them only when a period ends");
    if (!continues || !is_alike(samples, &item))
        rc = tr_samples_begin(s, v->transfer, &item, samples, err);
    if (rc == TR_OK) rc = evaluate_mask(s, v, err);
    return rc == TR_OK ? tr_accumulate(&samples->accumulator, &item.view, weight, err) : rc;
}

tr_status tr_sampled_result(const tr_sampler *s, tr_sampled *v, tr_item *item, tr_error *err) {
    tr_accumulator *a = &v->samples.accumulator;
    int64_t *numbers = TR_NEW(&s->io->request_arena, int64_t, 2);
    tr_status rc = numbers ? evaluate_mask(s, v, err) : tr_fail_memory(err);
    if (rc != TR_OK) return rc;
    tr_accumulator_finish(a);
    *item = v->samples.place;
    item->view = tr_view_dense(a->values.data, a->type, a->size, numbers);
    /* The result has the samples' type, but a sum of integers may be too large for that. */
    tr_transfer transfer = *v->transfer;
    tr_kind own = v->samples.type->kind;
    if (!transfer.stored && a->type->kind != own &&
        (tr_kind_is_real(own) || (a->type->kind == TR_INT64 && !transfer.coarsen.ndims)))
        transfer.stored = own;
    return tr_item_describe(s->io, &transfer, false, item, err);
}

void tr_sampled_clear(tr_sampler *s) {
    for (tr_sampled *v = s->variables; v < s->variables + s->count; v++) {
        v->samples.accumulator.weight = 0;
        v->left_out = false;
    }
    s->gap = 0;
    s->failure.status = TR_OK;
}
