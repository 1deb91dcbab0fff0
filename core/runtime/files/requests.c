/* Queued puts and gets as the items of requests. All of this is local. */
#include "runtime/files/state.h"

#include "file/items.h"

static tr_operation *queue_end(const tr_file *f) {
    return TR_ITEMS(f->operations, tr_operation) + TR_ITEM_COUNT(f->operations, tr_operation);
}

static tr_item item_of(const tr_file *f, const tr_operation *op) {
    const tr_variable *variable = &tr_file_known(f, op->id)->variable;
    return (tr_item){.symbol = variable->name,
                     .variable = *variable,
                     .view = op->view,
                     .decomp = op->decomposition ? op->decomposition->decomp
                                                 : (tr_decomp){.kind = TR_DECOMP_REPLICATED}};
}

static tr_status begin(tr_file *f, size_t most_items, tr_request *request, tr_error *err) {
    tr_arena_reset(&f->request_arena);
    *request = (tr_request){.arena = &f->request_arena, .path = f->current_path.text};
    request->items = TR_NEW(request->arena, tr_item, most_items);
    return request->items ? TR_OK : tr_fail_memory(err);
}

/* Each of `rows` rows of numbers, behind a new first one. Without `from`, the rest is 0. */
static const int64_t *lead(tr_message *failures, tr_arena *arena, int64_t first,
                           const int64_t *from, size_t rows, int ndims) {
    size_t width = (size_t)ndims;
    int64_t *to = tr_message_allocate(failures, arena, rows * (width + 1), sizeof *to);
    for (size_t row = 0; to && row < rows; row++) {
        to[row * (width + 1)] = first;
        for (size_t d = 0; from && d < width; d++)
            to[row * (width + 1) + 1 + d] = from[row * width + d];
    }
    return to;
}

/* The caller drops it. */
static tr_map *shifted(const tr_map *map, int64_t by) {
    tr_spans spans = {0};
    bool fits = true;
    for (const tr_run *run = map->runs; fits && run < map->runs + map->run_count; run++)
        fits = tr_spans_add(
            &spans, (tr_span){run->index + by, run->local, run[1].position - run->position});
    tr_map *moved = fits ? tr_map_create(&spans, map->length, 0) : NULL;
    tr_spans_free(&spans);
    return moved;
}

/* A record that the file has is a part of the variable that has the records as its first dimension.
 */
static tr_status place_in_record(tr_file *f, int64_t record, tr_item *item, tr_error *err) {
    tr_arena *arena = &f->request_arena;
    tr_variable *v = &item->variable;
    tr_decomp *decomp = &item->decomp;
    tr_message failures = {0};
    if (tr_item_check(f->accesses, item, err) != TR_OK) return tr_fail_within(err, "'%s'", v->name);
    if (decomp->map) {
        decomp->map = shifted(decomp->map, record * tr_variable_size(v));
        if (decomp->map)
            tr_message_append(&f->shifted_maps, (const void *)&decomp->map, sizeof(tr_map *));
        if (f->shifted_maps.failed) tr_map_drop(decomp->map);
        failures.failed = !decomp->map || f->shifted_maps.failed;
    } else {
        size_t boxes = tr_decomp_boxes(decomp);
        decomp->start = lead(&failures, arena, record, decomp->start, boxes, v->rank);
        decomp->count =
            lead(&failures, arena, 1, decomp->count ? decomp->count : v->shape, boxes, v->rank);
    }
    const char **names = v->dimensions || v->rank == 0
                             ? (const char **)tr_message_allocate(
                                   &failures, arena, (size_t)v->rank + 1, sizeof(char *))
                             : NULL;
    for (int d = 0; names && d <= v->rank; d++)
        names[d] =
            d ? v->dimensions[d - 1] : f->accesses[TR_ACCESS_APPENDING].settings.record_dimension;
    *v = (tr_variable){.name = v->name,
                       .type = v->type,
                       .rank = v->rank + 1,
                       .shape = lead(&failures, arena, f->records, v->shape, 1, v->rank),
                       .dimensions = names};
    return failures.failed ? tr_fail_memory(err) : TR_OK;
}

tr_item tr_empty_item(const tr_variable *variable) {
    static const int64_t none;
    return (tr_item){.symbol = variable->name,
                     .variable = *variable,
                     .view = {.element = variable->type,
                              .ndims = 1,
                              .count = &none,
                              .stride = &variable->type->bytes},
                     .decomp.kind = TR_DECOMP_BOXES};
}

tr_status tr_file_request_write(tr_file *f, bool appends, bool completes, tr_request *request,
                                tr_error *err) {
    int count = tr_file_known_count(f);
    tr_status rc =
        begin(f, TR_ITEM_COUNT(f->operations, tr_operation) + (size_t)count, request, err);
    int *puts = TR_NEW(request->arena, int, count),
        *ids = TR_NEW(request->arena, int, TR_ITEM_COUNT(f->operations, tr_operation));
    if (rc != TR_OK || !puts || !ids) return tr_fail_memory(err);
    for (tr_operation *op = TR_ITEMS(f->operations, tr_operation); rc == TR_OK && op < queue_end(f);
         op++) {
        if (!tr_file_takes(f, op, appends)) continue;
        puts[ids[request->item_count] = op->id]++;
        tr_item *item = &request->items[request->item_count++];
        *item = item_of(f, op);
        if (!appends && op->record >= 0) rc = place_in_record(f, op->record, item, err);
    }
    for (size_t i = 0; i < request->item_count; i++) {
        tr_item *item = &request->items[i];
        bool stored = !appends && tr_file_known(f, ids[i])->stored;
        item->partial = stored || puts[ids[i]] > 1;
        if (stored) item->variable.compress = (tr_compression){0};
    }
    for (int id = 0; id < count; id++) {
        const tr_known_variable *known = tr_file_known(f, id);
        if (!puts[id] && known->appended == appends && !known->stored && (appends || completes))
            request->items[request->item_count++] = tr_empty_item(&known->variable);
    }
    return rc;
}

tr_status tr_file_request_read(tr_file *f, int64_t record, tr_request *request, tr_error *err) {
    tr_status rc = begin(f, TR_ITEM_COUNT(f->operations, tr_operation), request, err);
    request->one_record = record >= 0;
    request->record = record;
    for (const tr_operation *op = TR_ITEMS(f->operations, tr_operation);
         rc == TR_OK && op < queue_end(f); op++) {
        if (!op->reading || op->record != record) continue;
        tr_item *item = &request->items[request->item_count++];
        *item = item_of(f, op);
        item->variable = (tr_variable){.name = item->variable.name,
                                       .rank = item->variable.rank,
                                       .shape = item->variable.shape};
    }
    return rc;
}
