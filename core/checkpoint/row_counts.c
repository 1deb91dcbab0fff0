#include "checkpoint/state.h"

#include "file/read.h"

bool tr_row_counts_include(const tr_checkpoint_set_config *config, const tr_item *item) {
    for (size_t i = 0; i < config->row_count_count; i++)
        if (strcmp(config->row_counts[i].name, item->symbol) == 0) return true;
    return false;
}

/* Over the ranks that saved: the sum with the largest value, and the smallest, inverted. */
typedef struct summary {
    tr_total all, least;
} summary;

typedef struct dealing {
    const tr_checkpoint_set *set;
    const tr_item *item;
    int old_ranks;
    bool stacked; /* The file has a row for each old rank. Otherwise they were all alike. */
    tr_range own; /* The old ranks whose values this one reads. */
    int64_t *saved;
    tr_item reading;
} dealing;

static tr_status describe(dealing *d, tr_arena *arena, tr_error *err) {
    const tr_variable *variable = &d->item->variable;
    size_t skipped =
        d->item->decomp.kind != TR_DECOMP_REPLICATED; /* `per_rank` added a dimension. */
    size_t ndims = (size_t)variable->rank - skipped + d->stacked;
    int64_t rows = d->stacked ? tr_length(d->own) : 1;
    int64_t *shape = TR_NEW(arena, int64_t, 3 * ndims + 2);
    d->saved = TR_NEW(arena, int64_t, rows * d->item->view.size);
    if (!shape || !d->saved) return tr_fail_memory(err);
    int64_t *start = shape + ndims, *count = start + ndims, *view = count + ndims;
    for (size_t k = d->stacked; k < ndims; k++)
        shape[k] = count[k] = variable->shape[k - d->stacked + skipped];
    view[0] = rows * d->item->view.size;
    view[1] = sizeof *d->saved;
    d->reading = (tr_item){.symbol = d->item->symbol,
                           .variable = {.name = variable->name, .rank = (int)ndims, .shape = shape},
                           .view = {.data = (char *)d->saved,
                                    .element = tr_scalar_type(TR_INT64),
                                    .ndims = 1,
                                    .count = &view[0],
                                    .stride = &view[1],
                                    .size = view[0]}};
    if (!d->stacked) return TR_OK;
    shape[0] = d->old_ranks;
    start[0] = d->own.first;
    count[0] = rows;
    d->reading.decomp = (tr_decomp){.kind = TR_DECOMP_BOX, .start = start, .count = count};
    return TR_OK;
}

static void summarise(const dealing *d, summary *summaries) {
    int64_t size = d->item->view.size;
    for (int64_t element = 0; element < size; element++) {
        summary *s = &summaries[element];
        *s = (summary){{0, INT64_MIN}, {0, INT64_MIN}};
        for (int64_t row = 0; row < tr_length(d->own); row++) {
            int64_t value = d->saved[(d->stacked ? row * size : 0) + element];
            s->all = (tr_total){(int64_t)((uint64_t)s->all.sum + (uint64_t)value),
                                tr_max(s->all.max, value)};
            s->least.max = tr_max(s->least.max, ~value);
        }
    }
    tr_group_total(d->set->group, (tr_total *)summaries, 2 * (size_t)size);
}

static bool counts_rows(const dealing *d, int64_t element, bool differed) {
    const tr_checkpoint_set_config *config = &d->set->config;
    for (const tr_row_count *c = config->row_counts;
         c < config->row_counts + config->row_count_count; c++)
        if (c->element == element && strcmp(c->name, d->item->symbol) == 0 &&
            (differed || !c->doubtful))
            return true;
    return false;
}

static tr_status choose_values(const dealing *d, const summary *summaries, bool deals,
                               int64_t *values, tr_error *err) {
    const tr_group *group = d->set->group;
    for (int64_t element = 0; element < d->item->view.size; element++) {
        const summary *s = &summaries[element];
        bool differed = s->all.max != ~s->least.max, counts = counts_rows(d, element, differed);
        if (differed && !counts)
            return tr_fail(err, TR_ERR_VALUE,
                           "element %lld of '%s' differed between the ranks, and counts no rows of "
                           "a concatenated variable; keep it in other metadata",
                           (long long)element, d->item->symbol);
        if (!counts) values[element] = s->all.max;
        if (counts && deals)
            values[element] = tr_share_start(s->all.sum, group->size, group->rank + 1) -
                              tr_share_start(s->all.sum, group->size, group->rank);
    }
    return TR_OK;
}

tr_status tr_row_counts_deal(const tr_checkpoint_set *set, tr_file_access *reader, const char *path,
                             const tr_manifest *manifest, const tr_item *item, bool deals,
                             tr_arena *arena, int64_t **values, tr_error *err) {
    const tr_group *group = set->group;
    const tr_saved_variable *saved = tr_saved_variable_find(manifest, item->symbol, &(size_t){0});
    dealing d = {.set = set,
                 .item = item,
                 .old_ranks = manifest->ranks,
                 .stacked = saved->distribution != TR_DISTRIBUTION_EQUAL,
                 .own = {tr_share_start(manifest->ranks, group->size, group->rank),
                         tr_share_start(manifest->ranks, group->size, group->rank + 1)}};
    summary *summaries = TR_NEW(arena, summary, item->view.size);
    *values = TR_NEW(arena, int64_t, item->view.size);
    tr_status rc = summaries && *values ? describe(&d, arena, err) : tr_fail_memory(err);
    tr_request request = {.arena = arena, .path = path, .item_count = 1, .items = &d.reading};
    rc = tr_group_agree(group, rc, err);
    if (rc == TR_OK) rc = tr_request_read(reader, &request, TR_OK, err);
    if (rc != TR_OK) return rc;
    summarise(&d, summaries);
    tr_packer packer =
        tr_packer_make(&item->view, tr_scalar_type(TR_INT64), TR_CONVERT_EXACTLY | TR_CONVERT_DRY);
    tr_packer current = tr_packer_make(&item->view, packer.stored, 0);
    rc =
        deals ? TR_OK : tr_packer_copy(&current, TR_PACK, 0, item->view.size, (char *)*values, err);
    if (rc == TR_OK) rc = choose_values(&d, summaries, deals, *values, err);
    if (rc == TR_OK &&
        tr_packer_copy(&packer, TR_UNPACK, 0, item->view.size, (char *)*values, err) != TR_OK)
        rc = tr_fail_within(err, "this rank's share in '%s'", item->symbol);
    return tr_group_agree(group, rc, err);
}
