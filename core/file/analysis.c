#include "file/analysis.h"

#include "base/error.h"
#include "file/items.h"
#include "file/overlap.h"

#include <string.h>

typedef struct analysis {
    tr_coverage coverage;
    tr_range rows; /* Of a concatenated item: those before this rank's, and all. */
} analysis;

/* `analyses` has room for the last request's, then the new ones, then the numbers to reduce. */
enum { ROWS = TR_COVERAGE_TOTALS, TOTALS_AN_ITEM };

static bool is_concatenated(const tr_item *item) {
    return item->decomp.kind == TR_DECOMP_CONCATENATED;
}

static uint64_t digest_of(const tr_item *item) {
    if (item->decomp.kind == TR_DECOMP_SIZES) return 0;
    return tr_decomp_digest(&item->decomp, item->variable.rank, item->variable.shape);
}

/* Whether an overlap is allowed is part of what was found. */
static bool may_overlap(const tr_file_access *a, const tr_item *item) {
    return a->settings.lenient && !tr_access_splits(a) && !a->settings.record_dimension &&
           !(tr_access_traits(a) & TR_KEEPS_SHARDS || item->variable.flags & TR_VARIABLE_SPARSE) &&
           !item->decomp.map && (item->partial || !item->variable.compress.codec);
}

static uint64_t digest_all(const tr_file_access *a, const tr_request *request) {
    uint64_t digest = 1;
    TR_EACH_ITEM(item, request)
    digest = tr_mix(digest + may_overlap(a, item), (int64_t)digest_of(item));
    return digest;
}

tr_status tr_analysis_prepare(tr_file_access *a, const tr_request *request, bool *changed,
                              tr_error *err) {
    uint64_t digest = digest_all(a, request);
    *changed = digest != a->analysed;
    size_t room = sizeof(analysis) + TOTALS_AN_ITEM * sizeof(tr_total) + sizeof(int64_t);
    return tr_message_reserve(&a->analyses, a->analyses.size + (request->item_count + 1) * room)
               ? TR_OK
               : tr_fail_memory(err);
}

static void place(tr_item *item, tr_range rows) {
    /* Both are the request's own copies. */
    *(int64_t *)item->decomp.start = rows.first;
    *(int64_t *)item->variable.shape = rows.end;
}

/* Neighbouring items usually share their decomposition, and counting a map takes time. */
static void count(const tr_file_access *a, const tr_request *request, tr_total *totals) {
    uint64_t last = 0;
    TR_EACH_ITEM(item, request) {
        uint64_t digest = digest_of(item);
        if (item->decomp.kind == TR_DECOMP_SIZES)
            memset(totals, 0, TOTALS_AN_ITEM * sizeof *totals);
        else if (digest == last)
            memcpy(totals, totals - TOTALS_AN_ITEM, TOTALS_AN_ITEM * sizeof *totals);
        else
            tr_coverage_count(&item->decomp, item->variable.rank, item->variable.shape,
                              a->group->rank, totals);
        totals[ROWS] = (tr_total){is_concatenated(item) ? item->decomp.count[0] : 0, 0};
        totals += TOTALS_AN_ITEM;
        last = digest;
    }
}

static void reduce(const tr_file_access *a, const tr_request *request, analysis *found) {
    size_t items = request->item_count;
    tr_total *totals = (tr_total *)(found + items);
    int64_t *before = (int64_t *)(totals + items * TOTALS_AN_ITEM);
    bool concatenates = false;
    count(a, request, totals);
    for (size_t i = 0; i < items; i++) {
        before[i] = totals[i * TOTALS_AN_ITEM + ROWS].sum;
        concatenates |= is_concatenated(&request->items[i]);
    }
    if (concatenates) tr_group_sum_before(a->group, before, items);
    tr_group_total(a->group, totals, items * TOTALS_AN_ITEM);
    for (size_t i = 0; i < items; i++, totals += TOTALS_AN_ITEM) {
        const tr_item *item = &request->items[i];
        const tr_variable *v = &item->variable;
        found[i] = (analysis){.rows = {before[i], totals[ROWS].sum}};
        if (item->decomp.kind == TR_DECOMP_SIZES) continue;
        tr_coverage *coverage = &found[i].coverage;
        *coverage = tr_coverage_of(&item->decomp, v->rank, v->shape, totals);
        if (!is_concatenated(item)) continue;
        coverage->tiles = true;
        coverage->hull = (tr_range){0, coverage->elements};
    }
}

static const analysis *find(const analysis *among, size_t count, uint64_t signature) {
    for (size_t i = count; i-- > 0;)
        if (among[i].coverage.signature == signature) return &among[i];
    return NULL;
}

static tr_status check_overlap(tr_file_access *a, const tr_item *item, const analysis *known,
                               tr_coverage *coverage, tr_error *err) {
    bool is_replicated = item->decomp.kind == TR_DECOMP_PLACED && coverage->uniform;
    if (a->settings.reading || a->settings.hints.attached || coverage->tiles ||
        coverage->selections < 2 || is_replicated)
        return TR_OK;
    coverage->overlaps = known && known->coverage.overlaps;
    if (known && (!coverage->overlaps || may_overlap(a, item))) return TR_OK;
    return tr_overlap_check(a, item, coverage, may_overlap(a, item), err);
}

static tr_status analyse(tr_file_access *a, const tr_request *request, tr_error *err) {
    analysis *old = TR_ITEMS(a->analyses, analysis);
    size_t old_count = TR_ITEM_COUNT(a->analyses, analysis), distinct = 0;
    analysis *found = old + old_count;
    reduce(a, request, found);
    for (size_t i = 0; i < request->item_count; i++) {
        const tr_item *item = &request->items[i];
        if (item->decomp.kind == TR_DECOMP_SIZES) continue;
        const analysis *known = find(found, i, found[i].coverage.signature);
        distinct += !known;
        if (!known) known = find(old, old_count, found[i].coverage.signature);
        a->analysis_count += !known;
        if (check_overlap(a, item, known, &found[i].coverage, err) != TR_OK)
            return tr_fail_within(err, "%s: '%s'", request->path, item->symbol);
    }
    a->analyses.size = request->item_count * sizeof *found;
    memmove(old, found, a->analyses.size);
    tr_stats_number(a->stats, "rearrange.plans", (int64_t)distinct);
    tr_stats_number(a->stats, "rearrange.plans_built", a->analysis_count);
    return TR_OK;
}

tr_status tr_analysis_update(tr_file_access *a, tr_request *request, tr_error *err) {
    if (request->changed) {
        tr_status rc = analyse(a, request, err);
        a->analysed = rc == TR_OK ? digest_all(a, request) : 0;
        if (rc != TR_OK) return rc;
    }
    const analysis *found = TR_ITEMS(a->analyses, analysis);
    TR_EACH_ITEM(item, request) {
        if (is_concatenated(item)) place(item, found->rows);
        item->coverage = found++->coverage;
        /* Only the whole size can be at fault, which is the same on all ranks. */
        if (is_concatenated(item) && tr_item_check(a, item, err) != TR_OK)
            return tr_fail_within(err, "'%s'", item->symbol);
    }
    return TR_OK;
}

static tr_status extend(const tr_file_access *a, const tr_request *request, const tr_item *item,
                        tr_error *err) {
    const tr_variable *variable = &item->variable;
    int ndims = variable->rank;
    int64_t *shape = (int64_t *)variable->shape, bounds[2 * TR_MAX_DIMS];
    TR_EACH_ITEM(other, request) {
        for (int d = 0; other->number == item->number && other->variable.rank == ndims && d < ndims;
             d++)
            if (variable->unlimited >> d & 1) shape[d] = tr_max(shape[d], other->variable.shape[d]);
    }
    for (int d = 0; d < ndims; d++) bounds[ndims + d] = -(bounds[d] = shape[d]);
    tr_group_max(a->group, bounds, 2 * (size_t)ndims);
    for (int d = 0; d < ndims; d++) {
        shape[d] = bounds[d];
        if (!(variable->unlimited >> d & 1) && bounds[d] != -bounds[ndims + d])
            return tr_fail(
                err, TR_ERR_VALUE,
                "ranks disagree on the shape in the file of '%s'; make it the same on all ranks",
                item->symbol);
    }
    return TR_OK;
}

tr_status tr_analysis_extend(const tr_file_access *a, tr_request *request, tr_error *err) {
    tr_status rc = TR_OK;
    TR_EACH_ITEM(item, request) {
        if (rc == TR_OK && item->variable.unlimited) rc = extend(a, request, item, err);
        request->changed |= item->variable.unlimited != 0;
    }
    return rc;
}

void tr_analysis_concatenate(const tr_file_access *a, const tr_request *request) {
    enum { AT_ONCE = 128 };
    for (tr_item *next = request->items, *end = next + request->item_count; next < end;) {
        tr_item *items[AT_ONCE];
        int64_t before[AT_ONCE], all[AT_ONCE];
        size_t count = 0;
        for (; next < end && count < AT_ONCE; next++) {
            if (!is_concatenated(next)) continue;
            before[count] = all[count] = next->decomp.count[0];
            items[count++] = next;
        }
        if (count == 0) return;
        tr_group_sum_before(a->group, before, count);
        tr_group_sum(a->group, all, count);
        for (size_t i = 0; i < count; i++) {
            place(items[i], (tr_range){before[i], all[i]});
            items[i]->decomp.kind = TR_DECOMP_BOX;
        }
    }
}

void tr_analysis_replicate(tr_item *item) {
    tr_total totals[TR_COVERAGE_TOTALS];
    item->decomp.kind = TR_DECOMP_REPLICATED;
    tr_coverage_count(&item->decomp, item->variable.rank, item->variable.shape, 0, totals);
    item->coverage =
        tr_coverage_of(&item->decomp, item->variable.rank, item->variable.shape, totals);
}

tr_status tr_analysis_refuse_overlap(const tr_file_access *a, const tr_item *item, tr_error *err) {
    const tr_variable *v = &item->variable;
    tr_total totals[TR_COVERAGE_TOTALS];
    tr_coverage_count(&item->decomp, v->rank, v->shape, a->group->rank, totals);
    tr_group_total(a->group, totals, TR_COVERAGE_TOTALS);
    tr_coverage coverage = tr_coverage_of(&item->decomp, v->rank, v->shape, totals);
    return coverage.tiles || coverage.selections < 2
               ? TR_OK
               : tr_overlap_check(a, item, &coverage, false, err);
}
