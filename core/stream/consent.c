/* Before anything is touched: did every rank make its request, is it sound, and is it the same? */
#include "stream/state.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static tr_status check_map(const tr_stream *stream, const tr_item *item, int64_t size,
                           tr_error *err) {
    const tr_map *map = item->map;
    int rank = stream->group->rank;
    if (map->length != item->view.size)
        return tr_fail(err, TR_ERR_VALUE,
                       "rank %d has %" PRId64 " elements but %" PRId64 " entries in its map; give "
                       "every element one entry",
                       rank, item->view.size, map->length);
    const tr_run *last = &map->runs[map->run_count ? map->run_count - 1 : 0];
    int64_t end = map->run_count ? last->index + last[1].position - last->position : 0;
    if (end > size)
        return tr_fail(err, TR_ERR_VALUE,
                       "rank %d's map has index %" PRId64 ", but the last is %" PRId64
                       "; check the "
                       "map, its `base` and `global.size`",
                       rank, end - 1 + map->base, size - 1 + map->base);
    if (map->repeats.count && !stream->config.reading)
        return tr_fail(err, TR_ERR_VALUE,
                       "rank %d's map has index %" PRId64 " twice; mark one entry as skipped", rank,
                       map->repeats.items[0].index + map->base);
    return TR_OK;
}

tr_status tr_item_check(const tr_stream *stream, const tr_item *item, tr_error *err) {
    const tr_variable *variable = &item->variable;
    int64_t size = 1, bytes = variable->type ? tr_max(1, variable->type->bytes) : 1;
    for (int d = 0; d < variable->rank; d++) {
        int64_t whole = variable->shape[d], start = item->start ? item->start[d] : 0;
        int64_t count = item->count ? item->count[d] : whole;
        if (whole < 0)
            return tr_fail(err, TR_ERR_VALUE,
                           "dimension %d has the size %" PRId64 "; check its metadata", d, whole);
        if (__builtin_mul_overflow(bytes, tr_max(1, whole), &bytes) || bytes > INT64_MAX / 4)
            return tr_fail(err, TR_ERR_VALUE,
                           "its global size overflows 64 bits; check its metadata");
        size *= whole;
        if (item->view.size > 0 &&
            (start < 0 || count < 0 || count > whole || start > whole - count))
            return tr_fail(
                err, TR_ERR_VALUE,
                "rank %d's box is outside the array in dimension %d: it starts at %" PRId64
                " and has %" PRId64 " elements, but the size is %" PRId64
                "; check its start and sizes",
                stream->group->rank, d, start, count, whole);
    }
    if (item->map) return check_map(stream, item, size, err);
    int64_t selected = item->count ? tr_product(variable->rank, item->count) : size;
    if (selected == item->view.size) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "%" PRId64 " elements in memory do not fill a selection of %" PRId64
                   "; make `memory` and `into` match",
                   item->view.size, selected);
}

/* Of the values as they will be stored, so that padding and ghost cells do not count. */
static tr_status digest_values(tr_stream *stream, const tr_item *item, uint64_t *digest,
                               tr_error *err) {
    tr_pages *pages = &stream->services->workspace.window;
    tr_packer packer = tr_packer_make(&item->view, item->variable.type, 0);
    int64_t bytes = packer.stored->bytes, step = tr_max(1, 64 * TR_KIB / tr_max(1, bytes));
    tr_status rc = tr_pages_reserve(pages, step * bytes, err);
    for (int64_t done = 0; rc == TR_OK && done < item->view.size; done += step) {
        int64_t count = tr_min(step, item->view.size - done);
        rc = tr_packer_copy(&packer, TR_PACK, done, count, pages->data, err);
        *digest = tr_digest(*digest, pages->data, (size_t)(count * bytes));
    }
    return rc;
}

/* What ranks must agree on, in the order in which a difference is looked for. */
typedef enum { NAME, SHAPE, TYPE, DESCRIPTION, VALUES, ASPECTS } aspect;

static tr_status digest_item(tr_stream *stream, const tr_item *item, uint64_t digests[ASPECTS],
                             tr_error *err) {
    tr_variable variable = item->variable;
    tr_wire *wire = &stream->wire;
    int skipped = item->spread == TR_SPREAD_CONCATENATED;
    memset(digests, 0, ASPECTS * sizeof *digests);
    digests[NAME] = tr_digest(item->spread, variable.name, strlen(variable.name));
    if (variable.shape && !variable.unlimited)
        digests[SHAPE] = tr_digest(0, variable.shape + skipped,
                                   (size_t)(variable.rank - skipped) * sizeof(int64_t));
    if (stream->config.reading) return TR_OK;
    tr_wire_clear(wire);
    tr_wire_put_type(wire, variable.type);
    digests[TYPE] = tr_digest(0, wire->data, wire->size);
    variable.shape = NULL;
    tr_wire_put_variable(wire, &variable);
    if (wire->failed) return tr_fail_memory(err);
    digests[DESCRIPTION] = tr_digest(0, wire->data, wire->size);
    return item->spread == TR_SPREAD_REPLICATED ? digest_values(stream, item, &digests[VALUES], err)
                                                : TR_OK;
}

static tr_status digest_file(tr_stream *stream, const tr_request *request,
                             uint64_t digests[ASPECTS], tr_error *err) {
    tr_wire_clear(&stream->wire);
    tr_wire_put_attributes(&stream->wire, request->attributes, request->attribute_count);
    if (stream->wire.failed) return tr_fail_memory(err);
    digests[0] = tr_digest(0, request->path, strlen(request->path));
    digests[1] = tr_digest(request->wanted_count, &request->item_count, sizeof request->item_count);
    digests[2] = tr_digest(0, stream->wire.data, stream->wire.size);
    digests[3] = (uint64_t)request->record;
    digests[4] = 0;
    return TR_OK;
}

/* The first aspect in which a rank differs from rank 0, and the lowest such rank; or ASPECTS. */
static int first_difference(const tr_group *group, const uint64_t mine[ASPECTS], int *rank) {
    uint64_t first[ASPECTS];
    int64_t differing[ASPECTS];
    memcpy(first, mine, sizeof first);
    tr_group_broadcast(group, first, sizeof first);
    for (int a = 0; a < ASPECTS; a++)
        differing[a] = first[a] == mine[a] ? 0 : group->size - group->rank;
    tr_group_max(group, differing, ASPECTS);
    int a = 0;
    while (a < ASPECTS && !differing[a]) a++;
    *rank = a < ASPECTS ? group->size - (int)differing[a] : 0;
    return a;
}

static tr_status fail_values(const char *symbol, int rank, tr_error *err) {
    return tr_fail(err, TR_ERR_VALUE,
                   "ranks 0 and %d disagree on the value of '%s', which is stored once; give it "
                   "`global: per_rank`, or make it equal",
                   rank, symbol);
}

/* Only reached when the ranks are known to differ, so it may take its time. */
static tr_status explain(tr_stream *stream, const tr_request *request, tr_error *err) {
    static const char *const of_file[] = {"file's name", "variables that `when` selects",
                                          "file's attributes", "record", ""};
    static const char *const of_item[] = {"name in the file", "shape in the file", "type",
                                          "attributes, fill value or chunks"};
    uint64_t digests[ASPECTS] = {0};
    int rank;
    digest_file(stream, request, digests, err);
    int a = first_difference(stream->group, digests, &rank);
    if (a < ASPECTS)
        return tr_fail(err, TR_ERR_VALUE,
                       "ranks 0 and %d disagree on the %s; make it the same on all ranks, or use "
                       "`communicator: self`",
                       rank, of_file[a]);
    for (const tr_item *item = request->items; item < request->items + request->item_count;
         item++) {
        digest_item(stream, item, digests, err);
        a = first_difference(stream->group, digests, &rank);
        if (a == VALUES && stream->config.lenient) continue;
        if (a == VALUES) fail_values(item->symbol, rank, err);
        if (a < VALUES)
            tr_fail(err, TR_ERR_VALUE,
                    "ranks 0 and %d disagree on the %s of '%s'; make it the same on all ranks%s",
                    rank, of_item[a], item->symbol,
                    item->spread == TR_SPREAD_REPLICATED
                        ? ", or say with `global` how it is distributed"
                        : "");
        if (a < ASPECTS) return tr_agree(stream->group->comm, TR_ERR_VALUE, err);
    }
    return tr_fail(err, TR_ERR_STATE,
                   "ranks made different calls; run with TAILRACE_CHECK=1 to see where");
}

static tr_status examine(tr_stream *stream, const tr_request *request, uint64_t *common,
                         uint64_t *values, uint64_t *own, tr_error *err) {
    uint64_t digests[ASPECTS] = {0};
    bool alone = stream->group->size == 1;
    tr_status rc = alone ? TR_OK : digest_file(stream, request, digests, err);
    *common = tr_digest(0, digests, sizeof digests);
    for (size_t i = 0; rc == TR_OK && i < request->item_count; i++) {
        const tr_item *item = &request->items[i];
        if (item->variable.shape && item->spread != TR_SPREAD_SIZES)
            rc = tr_item_check(stream, item, err);
        if (rc == TR_OK && !alone) rc = digest_item(stream, item, digests, err);
        if (rc != TR_OK) return tr_fail_within(err, "'%s'", item->symbol);
        if (stream->config.lenient) {
            *values = tr_digest(*values, &digests[VALUES], sizeof *digests);
            digests[VALUES] = 0;
        }
        if (!alone) *common = tr_digest(*common, digests, sizeof digests);
        if (stream->config.reading) continue; /* Its plans also depend on what the file holds. */
        uint64_t digest = tr_item_digest(item);
        *own = tr_digest(*own, &digest, sizeof digest);
    }
    return rc;
}

static tr_status concatenate(const tr_stream *stream, tr_arena *arena, tr_item *item,
                             tr_error *err) {
    int rank = item->variable.rank;
    int64_t rows = item->count[0], before = tr_group_sum_before(stream->group, rows);
    tr_group_sum(stream->group, &rows, 1);
    int64_t *shape = tr_arena_copy(arena, item->count, (size_t)rank * sizeof *shape);
    int64_t *start = TR_NEW(arena, int64_t, rank);
    tr_status rc = shape && start ? TR_OK : tr_fail_memory(err);
    if (rc == TR_OK) {
        shape[0] = rows;
        start[0] = before;
        item->variable.shape = shape;
        item->start = start;
        rc = tr_item_check(stream, item, err);
    }
    return tr_group_agree(stream->group, rc, err);
}

/* An unlimited dimension reaches as far as any rank's box in any item of the variable. */
static tr_status reach(const tr_stream *stream, const tr_request *request, tr_item *item,
                       tr_error *err) {
    tr_variable *variable = &item->variable;
    int64_t *shape = (int64_t *)variable->shape, least[TR_MAX_DIMS];
    for (const tr_item *other = request->items; other < request->items + request->item_count;
         other++) {
        if (other->variable.rank != variable->rank ||
            strcmp(other->variable.name, variable->name) != 0)
            continue;
        for (int d = 0; d < variable->rank; d++)
            if (variable->unlimited >> d & 1) shape[d] = tr_max(shape[d], other->variable.shape[d]);
    }
    for (int d = 0; d < variable->rank; d++) least[d] = -shape[d];
    tr_group_max(stream->group, shape, (size_t)variable->rank);
    tr_group_max(stream->group, least, (size_t)variable->rank);
    for (int d = 0; d < variable->rank; d++)
        if (!(variable->unlimited >> d & 1) && shape[d] != -least[d])
            return tr_fail(
                err, TR_ERR_VALUE,
                "ranks disagree on the shape in the file of '%s'; make it the same on all ranks",
                item->symbol);
    return TR_OK;
}

static void tell_of_difference(tr_stream *stream) {
    if (!stream->told_of_difference)
        tr_stream_warn(stream, "ranks hold different values of a variable that is stored once, "
                               "and rank 0's are stored; give each rank its own selection");
    stream->told_of_difference = true;
}

static tr_status resolve_placed(tr_stream *stream, tr_item *item, tr_error *err) {
    uint64_t digests[ASPECTS] = {tr_item_digest(item)};
    int rank;
    if (first_difference(stream->group, digests, &rank) < ASPECTS || stream->group->size == 1)
        return TR_OK;
    item->spread = TR_SPREAD_REPLICATED;
    tr_status rc = tr_group_agree(stream->group, digest_values(stream, item, digests, err), err);
    if (rc != TR_OK || first_difference(stream->group, digests, &rank) == ASPECTS) return rc;
    if (!stream->config.lenient) return fail_values(item->symbol, rank, err);
    tell_of_difference(stream);
    return TR_OK;
}

tr_status tr_consent(tr_stream *stream, tr_request *request, tr_status rc, bool *stale,
                     tr_error *err) {
    uint64_t common = 0, values = 0, own = 1;
    if (rc == TR_OK) rc = examine(stream, request, &common, &values, &own, err);
    int64_t votes[] = {rc != TR_OK,     (int64_t)common, ~(int64_t)common, own != stream->planned,
                       (int64_t)values, ~(int64_t)values};
    tr_group_max(stream->group, votes, TR_COUNT(votes));
    if (votes[0] || rc != TR_OK) return tr_group_agree(stream->group, rc, err);
    if (votes[1] != ~votes[2]) return explain(stream, request, err);
    if (votes[4] != ~votes[5]) tell_of_difference(stream);
    *stale = votes[3];
    if (*stale) stream->planned = 0; /* Until the convoys have been made. */
    stream->planning = own;
    for (tr_item *item = request->items; rc == TR_OK && item < request->items + request->item_count;
         item++) {
        if (item->spread == TR_SPREAD_CONCATENATED)
            rc = concatenate(stream, request->arena, item, err);
        if (item->variable.unlimited) rc = reach(stream, request, item, err);
        if (rc == TR_OK && item->spread == TR_SPREAD_PLACED && !stream->config.reading)
            rc = resolve_placed(stream, item, err);
    }
    return rc;
}
