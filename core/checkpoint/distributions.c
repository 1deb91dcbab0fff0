/* A variable without a `global` is each rank's own. The global file holds it once if all ranks have
 * the same, which lets it restore on any number of ranks, and otherwise holds every rank's. */
#include "checkpoint/state.h"

enum { SHAPE, NOT_SHAPE, VALUES, NOT_VALUES, VOTES };

static uint64_t own_shape(const tr_serialized_state *serialized, size_t i) {
    return tr_checksum_at((int64_t)serialized->entries[i].type, serialized->entries[i].shape);
}

/* Of every rank's shape, by item. */
static void sum_shapes(const tr_group *group, const tr_serialized_state *serialized,
                       int64_t *shapes) {
    for (size_t i = 0; i < serialized->count; i++)
        shapes[i] = (int64_t)tr_checksum_at(group->rank, own_shape(serialized, i));
    tr_group_sum(group, shapes, serialized->count);
}

static tr_status apply(const tr_group *group, tr_distribution distribution, tr_arena *arena,
                       tr_item *item, tr_error *err) {
    if (distribution != TR_DISTRIBUTION_STACKED && distribution != TR_DISTRIBUTION_JOINED)
        return TR_OK;
    tr_variable *variable = &item->variable;
    size_t ndims = distribution == TR_DISTRIBUTION_STACKED ? (size_t)variable->rank + 1 : 1;
    int64_t *shape = TR_NEW(arena, int64_t, 3 * ndims + 2);
    if (!shape) return tr_fail_memory(err);
    int64_t *start = shape + ndims, *count = start + ndims, *text = count + ndims;
    if (distribution == TR_DISTRIBUTION_JOINED && variable->rank == 0 &&
        item->view.element->kind == TR_STRING) {
        text[0] = item->view.element->bytes; /* Strings of several lengths have no one type. */
        text[1] = 1;
        variable->type = tr_scalar_type(TR_CHAR);
        item->view = (tr_view){.data = item->view.data,
                               .element = variable->type,
                               .ndims = 1,
                               .count = &text[0],
                               .stride = &text[1],
                               .size = text[0]};
    }
    for (size_t d = 1; d < ndims; d++) shape[d] = count[d] = variable->shape[d - 1];
    shape[0] = distribution == TR_DISTRIBUTION_STACKED ? group->size : item->view.size;
    start[0] = distribution == TR_DISTRIBUTION_STACKED ? group->rank : 0;
    count[0] = distribution == TR_DISTRIBUTION_STACKED ? 1 : item->view.size;
    item->decomp.kind =
        distribution == TR_DISTRIBUTION_STACKED ? TR_DECOMP_BOX : TR_DECOMP_CONCATENATED;
    item->decomp.start = start;
    item->decomp.count = count;
    variable->rank = (int)ndims;
    variable->shape = shape;
    variable->dimensions = NULL;
    return TR_OK;
}

static tr_distribution distribution_of(const tr_item *item, const int64_t votes[VOTES]) {
    if (item->decomp.kind != TR_DECOMP_REPLICATED) return TR_DISTRIBUTION_GLOBAL;
    if (votes[SHAPE] != ~votes[NOT_SHAPE]) return TR_DISTRIBUTION_JOINED;
    if (votes[VALUES] == ~votes[NOT_VALUES]) return TR_DISTRIBUTION_EQUAL;
    return item->variable.rank < TR_MAX_DIMS ? TR_DISTRIBUTION_STACKED : TR_DISTRIBUTION_JOINED;
}

tr_status tr_distributions_choose(const tr_group *group, tr_request *request,
                                  tr_serialized_state *serialized, tr_arena *arena,
                                  tr_manifest *manifest, tr_error *err) {
    size_t count = manifest->variable_count = request->item_count;
    manifest->variables = TR_NEW(arena, tr_saved_variable, count);
    int64_t *votes = TR_NEW(request->arena, int64_t, (VOTES + 1) * count);
    tr_status rc = manifest->variables && votes ? TR_OK : tr_fail_memory(err);
    for (size_t i = 0; rc == TR_OK && i < count; i++) {
        uint64_t shape = own_shape(serialized, i), values = 0;
        if (request->items[i].decomp.kind == TR_DECOMP_REPLICATED && group->size > 1)
            rc = tr_serialized_sum(serialized, i, &values, err);
        memcpy(votes + VOTES * i, (uint64_t[VOTES]){shape, ~shape, values, ~values},
               VOTES * sizeof *votes);
    }
    rc = tr_group_agree(group, rc, err);
    if (rc != TR_OK) return rc;
    int64_t *shapes = votes + VOTES * count;
    tr_group_max(group, votes, VOTES * count);
    sum_shapes(group, serialized, shapes);
    for (size_t i = 0; rc == TR_OK && i < count; i++) {
        tr_item *item = &request->items[i];
        manifest->variables[i] = (tr_saved_variable){
            item->symbol, distribution_of(item, votes + VOTES * i), (uint64_t)shapes[i]};
        rc = apply(group, manifest->variables[i].distribution, request->arena, item, err);
    }
    return rc;
}

static tr_status follow(const tr_group *group, const tr_manifest *manifest,
                        const tr_saved_variable *saved, uint64_t shapes, tr_arena *arena,
                        tr_item *item, tr_error *err) {
    if (!saved)
        return tr_fail(err, TR_ERR_VALUE, "it has no '%s'; take that out of `data` for the restore",
                       item->symbol);
    if (saved->distribution == TR_DISTRIBUTION_GLOBAL ||
        saved->distribution == TR_DISTRIBUTION_EQUAL)
        return TR_OK;
    if (manifest->ranks != group->size)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' differed between the %d ranks that saved it, and this job has %d; run "
                       "on %d, or say with `global` how it is distributed",
                       item->symbol, manifest->ranks, group->size, manifest->ranks);
    if (item->decomp.kind != TR_DECOMP_REPLICATED)
        return tr_fail(err, TR_ERR_VALUE, "'%s' was saved without `global`; declare it as it was",
                       item->symbol);
    if (saved->distribution == TR_DISTRIBUTION_JOINED && saved->shapes != shapes)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' was saved with another shape or type; restore its sizes first, with "
                       "`sizes_on`",
                       item->symbol);
    return apply(group, saved->distribution, arena, item, err);
}

tr_status tr_distributions_follow(const tr_group *group, const tr_manifest *manifest,
                                  tr_request *request, const tr_serialized_state *serialized,
                                  tr_error *err) {
    int64_t *shapes = TR_NEW(request->arena, int64_t, request->item_count);
    tr_status rc = tr_group_agree(group, shapes ? TR_OK : tr_fail_memory(err), err);
    if (rc != TR_OK) return rc;
    sum_shapes(group, serialized, shapes);
    for (size_t i = 0, next = 0; rc == TR_OK && i < request->item_count; i++) {
        tr_item *item = &request->items[i];
        const tr_saved_variable *saved = NULL; /* Nearly always the one after the last. */
        size_t count = manifest->variable_count;
        for (size_t tried = 0; !saved && tried < count; tried++, next = (next + 1) % count)
            if (strcmp(manifest->variables[next].name, item->symbol) == 0)
                saved = &manifest->variables[next];
        rc = follow(group, manifest, saved, (uint64_t)shapes[i], request->arena, item, err);
    }
    return rc;
}
