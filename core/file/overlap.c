#include "file/overlap.h"

#include "base/error.h"
#include "twophase/exchange.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { AGGREGATORS_A_NODE = 4, MAX_PENDING = 64 };
#define ELEMENTS_A_ROUND (4 * TR_MIB)

static tr_decomp_walk selections_of(const tr_file_access *a, const tr_item *item) {
    return tr_decomp_begin(&item->decomp, item->variable.rank, item->variable.shape,
                           a->group->rank);
}

/* The lowest index with two owners, or INT64_MAX. */
static tr_status find(const tr_file_access *a, const tr_item *item, tr_range hull, int64_t *index,
                      tr_error *err) {
    const tr_group *group = a->group;
    int count = (int)tr_min(tr_min(group->size, (int64_t)AGGREGATORS_A_NODE * group->nodes),
                            tr_divide_up(tr_length(hull), ELEMENTS_A_ROUND));
    tr_region region = {
        .indices = hull, .element_bytes = 1, .grain = 1, .address = -1, .gaps = TR_GAPS_KEPT};
    tr_plan plan = {.schedule.pass = {.domains = {.kind = TR_DOMAINS_CONTIGUOUS,
                                                  .aggregators = count,
                                                  .unit_bytes = 1,
                                                  .buffer_bytes = ELEMENTS_A_ROUND},
                                      .aggregators = {&group->topology, count, group->nodes, 0},
                                      .region_count = 1,
                                      .regions = &region}};
    tr_message own = {0};
    for (tr_decomp_walk walk = selections_of(a, item); tr_decomp_next(&walk);)
        tr_message_append(&own, &(tr_tiled){0, walk.selection}, sizeof(tr_tiled));
    tr_stats unreported = {0};
    tr_transfer_state t = {.group = group,
                           .purpose = TR_CHECKING,
                           .buffers = &a->context->buffers,
                           .stats = &unreported,
                           .overlap = INT64_MAX,
                           .status = own.failed ? tr_fail_memory(err) : TR_OK,
                           .err = err};
    tr_plan_build(&plan, &(tr_selections){TR_ITEM_COUNT(own, tr_tiled), TR_ITEMS(own, tr_tiled)},
                  MAX_PENDING, &t);
    if (t.status == TR_OK) tr_exchange_run(&plan, &t);
    *index = -t.overlap;
    tr_group_max(group, index, 1);
    *index = -*index;
    tr_plan_free(&plan);
    tr_message_free(&own);
    return t.status;
}

/* The lowest rank that still `owns`, which then owns once less. */
static int next_owner(const tr_group *group, int *owns) {
    int64_t lowest = *owns > 0 ? -group->rank : -group->size;
    tr_group_max(group, &lowest, 1);
    *owns -= -lowest == group->rank;
    return (int)-lowest;
}

static tr_status fail_overlap(const tr_file_access *a, const tr_item *item, int64_t index,
                              tr_error *err) {
    int owns = 0;
    for (tr_decomp_walk walk = selections_of(a, item); tr_decomp_next(&walk);)
        owns += (int)tr_length(tr_selection_within(&walk.selection, (tr_range){index, index + 1}));
    int first = next_owner(a->group, &owns), second = next_owner(a->group, &owns);
    if (item->decomp.map)
        return tr_fail(err, TR_ERR_VALUE,
                       "ranks %d and %d both own index %" PRId64
                       "; give each index to one rank, and mark the other entry as skipped",
                       first, second, index + item->decomp.map->base);
    char place[256] = "";
    int64_t unit = tr_variable_size(&item->variable);
    for (int d = 0; d < item->variable.rank; d++) {
        unit /= item->variable.shape[d];
        size_t used = strlen(place);
        (void)snprintf(place + used, sizeof place - used, "%s%" PRId64, d ? ", " : "",
                       index / unit);
        index %= unit;
    }
    return tr_fail(err, TR_ERR_VALUE,
                   "the boxes of ranks %d and %d overlap at [%s]; check each rank's start and size",
                   first, second, place);
}

tr_status tr_overlap_check(const tr_file_access *a, const tr_item *item, tr_coverage *coverage,
                           bool allowed, tr_error *err) {
    int64_t index;
    tr_status rc = find(a, item, coverage->hull, &index, err);
    coverage->overlaps = index != INT64_MAX;
    return rc == TR_OK && coverage->overlaps && !allowed ? fail_overlap(a, item, index, err) : rc;
}
