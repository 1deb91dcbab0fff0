/* A variable without a `global` is each rank's own. The global file holds it once if all ranks have
 * the same, which lets it restore on any number of ranks, and otherwise holds every rank's. */
#include "checkpoint/state.h"

/* The maxima tell whether all ranks are alike. The first vote also sums every rank's shape. */
enum { SHAPE, NOT_SHAPE, VALUES, NOT_VALUES };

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
        variable->type = tr_scalar_type(TR_CHAR); /* Strings of several lengths have no one type. */
        const tr_view string = item->view;
        item->view = tr_view_dense(string.data, variable->type, string.element->bytes, text);
        item->view.device = string.device;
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
    variable->compress.chunk = NULL; /* It was given for the dimensions in memory. */
    return TR_OK;
}

static tr_distribution distribution_of(const tr_item *item, const tr_total *votes) {
    if (item->decomp.kind != TR_DECOMP_REPLICATED) return TR_DISTRIBUTION_GLOBAL;
    if (votes[SHAPE].max != ~votes[NOT_SHAPE].max) return TR_DISTRIBUTION_JOINED;
    if (votes[VALUES].max == ~votes[NOT_VALUES].max) return TR_DISTRIBUTION_EQUAL;
    return item->variable.rank < TR_MAX_DIMS ? TR_DISTRIBUTION_STACKED : TR_DISTRIBUTION_JOINED;
}

tr_status tr_distributions_vote(const tr_group *group, const tr_request *request,
                                tr_serialized_state *serialized, tr_total *votes, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < request->item_count; i++, votes += TR_VARIABLE_VOTES) {
        uint64_t shape = own_shape(serialized, i), values = 0;
        if (request->items[i].decomp.kind == TR_DECOMP_REPLICATED && group->size > 1)
            rc = tr_serialized_sum(serialized, i, &values, err);
        votes[SHAPE] = (tr_total){(int64_t)tr_checksum_at(group->rank, shape), (int64_t)shape};
        votes[NOT_SHAPE].max = (int64_t)~shape;
        votes[VALUES].max = (int64_t)values;
        votes[NOT_VALUES].max = (int64_t)~values;
    }
    return rc;
}

tr_status tr_distributions_choose(const tr_group *group, tr_request *request, const tr_total *votes,
                                  tr_arena *arena, tr_manifest *manifest, tr_error *err) {
    manifest->variable_count = request->item_count;
    manifest->variables = TR_NEW(arena, tr_saved_variable, request->item_count);
    tr_status rc = manifest->variables ? TR_OK : tr_fail_memory(err);
    for (size_t i = 0; rc == TR_OK && i < request->item_count; i++, votes += TR_VARIABLE_VOTES) {
        tr_item *item = &request->items[i];
        manifest->variables[i] = (tr_saved_variable){item->symbol, distribution_of(item, votes),
                                                     (uint64_t)votes[SHAPE].sum};
        rc = apply(group, manifest->variables[i].distribution, request->arena, item, err);
    }
    return rc;
}

/* It is nearly always the one after the last. */
const tr_saved_variable *tr_saved_variable_find(const tr_manifest *manifest, const char *name,
                                                size_t *next) {
    for (size_t tried = 0; tried < manifest->variable_count; tried++) {
        const tr_saved_variable *saved = &manifest->variables[*next];
        *next = (*next + 1) % manifest->variable_count;
        if (strcmp(saved->name, name) == 0) return saved;
    }
    return NULL;
}

static bool is_portable(const tr_saved_variable *saved) {
    return saved->distribution == TR_DISTRIBUTION_GLOBAL ||
           saved->distribution == TR_DISTRIBUTION_EQUAL;
}

static bool fits_ranks(const tr_group *group, const tr_manifest *manifest,
                       const tr_saved_variable *saved) {
    return is_portable(saved) || manifest->ranks == group->size;
}

static tr_status follow(const tr_group *group, const tr_manifest *manifest,
                        const tr_saved_variable *saved, uint64_t shapes, tr_arena *arena,
                        tr_item *item, tr_error *err) {
    if (!saved)
        return tr_fail(err, TR_ERR_VALUE, "it has no '%s'; take that out of `data` for the restore",
                       item->symbol);
    if (is_portable(saved)) return TR_OK;
    if (!fits_ranks(group, manifest, saved))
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
        const tr_saved_variable *saved = tr_saved_variable_find(manifest, item->symbol, &next);
        if (item->found) *item->found = saved && fits_ranks(group, manifest, saved);
        if (item->found && !*item->found) item->decomp.kind = TR_DECOMP_SIZES;
        if ((saved || item->found) && item->decomp.kind == TR_DECOMP_SIZES) continue;
        rc = follow(group, manifest, saved, (uint64_t)shapes[i], request->arena, item, err);
    }
    return rc;
}
