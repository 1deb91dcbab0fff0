/* One read: the plan of a write, run backwards. Shapes, types and values that could fail to fit are
 * all checked before the application's memory is touched. */
#include "stream/input.h"

#include "base/error.h"
#include "stream/store/direct.h"
#include "stream/store/library.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct shape_text {
    char text[160];
} shape_text;

static shape_text print_shape(int rank, const int64_t *shape) {
    shape_text out = {"["};
    for (int d = 0; d <= rank; d++) {
        size_t used = strlen(out.text);
        if (d < rank)
            (void)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64, d ? ", " : "",
                           shape[d]);
        if (d == rank) (void)snprintf(out.text + used, sizeof out.text - used, "]");
    }
    return out;
}

/* Data of another rank that is not placed anywhere takes the whole variable, if that fills it. */
static void take_whole(tr_item *item, const tr_stored *stored) {
    tr_variable *variable = &item->variable;
    if (variable->rank == stored->rank || item->map || item->spread == TR_SPREAD_BOX ||
        item->view.size != tr_product(stored->rank, stored->shape))
        return;
    for (int d = 0; item->start && d < variable->rank; d++)
        if (item->start[d] != 0) return;
    item->spread = TR_SPREAD_REPLICATED;
    item->start = item->count = variable->shape = NULL;
    variable->rank = stored->rank;
}

static tr_status match_shape(tr_item *item, const tr_stored *stored, bool one_record,
                             tr_error *err) {
    tr_variable *variable = &item->variable;
    bool single = item->spread == TR_SPREAD_REPLICATED && !item->count && item->view.size == 1 &&
                  tr_product(stored->rank, stored->shape) == 1;
    if (single || (variable->rank == stored->rank &&
                   (!variable->shape || memcmp(variable->shape, stored->shape,
                                               (size_t)stored->rank * sizeof(int64_t)) == 0))) {
        variable->rank = stored->rank;
        variable->shape = stored->shape;
        return TR_OK;
    }
    return tr_fail(err, TR_ERR_VALUE, "the file has the shape %s, but %s is expected; %s",
                   print_shape(stored->rank, stored->shape).text,
                   variable->shape ? print_shape(variable->rank, variable->shape).text
                                   : "another number of dimensions",
                   stored->appended && !one_record ? "choose one record with `record`"
                                                   : "read the shape first with `size_of`");
}

/* Fill a view from a few dense elements that every rank has. */
static tr_status deliver(const tr_view *view, const tr_type *type, const void *data, int64_t count,
                         unsigned how, tr_error *err) {
    bool risky = false;
    if (count != view->size)
        return tr_fail(err, TR_ERR_VALUE,
                       "the file gives %" PRId64 " values, and the buffer holds %" PRId64
                       "; change its size",
                       count, view->size);
    tr_status rc = tr_convertible(view->element, type, &risky, err);
    tr_packer packer = tr_packer_make(view, type, how | TR_CONVERT_EXACTLY);
    return rc == TR_OK ? tr_packer_copy(&packer, TR_UNPACK, 0, count, (char *)data, err) : rc;
}

static tr_status deliver_metadata(const tr_request *request, const tr_input *input, unsigned how,
                                  tr_error *err) {
    for (size_t i = 0; i < request->item_count; i++) {
        const tr_stored *stored = &input->found[i].stored;
        if (request->items[i].spread == TR_SPREAD_SIZES &&
            deliver(&request->items[i].view, tr_scalar_type(TR_INT64), stored->shape, stored->rank,
                    how, err) != TR_OK)
            return tr_fail_within(err, "'%s'", request->items[i].symbol);
    }
    for (size_t i = 0; i < request->wanted_count; i++) {
        const tr_attribute *found = input->attributes[i];
        if (deliver(&request->wanted[i].view, found->type, found->data,
                    tr_product(found->rank, found->shape), how, err) != TR_OK)
            return tr_fail_within(err, "attribute '%s'", request->wanted[i].name);
    }
    return TR_OK;
}

static tr_status match(tr_stream *stream, tr_request *request, const tr_input *input, bool *risky,
                       tr_error *err) {
    stream->planning = 1;
    for (size_t i = 0; i < request->item_count; i++) {
        tr_item *item = &request->items[i];
        const tr_stored *stored = &input->found[i].stored;
        item->number = i;
        item->variable.type = stored->type;
        uint64_t digest = 0;
        if (item->spread != TR_SPREAD_SIZES) {
            if (item->physical && input->found[i].packed) {
                input->found[i].packing.missing = item->missing;
                item->view.packing = &input->found[i].packing;
            }
            if (stream->config.lenient) take_whole(item, stored);
            tr_status rc = match_shape(item, stored, request->one_record, err);
            if (rc == TR_OK) rc = tr_item_check(stream, item, err);
            if (rc == TR_OK) rc = tr_convertible(item->view.element, stored->type, risky, err);
            if (rc != TR_OK) return tr_fail_within(err, "'%s'", item->symbol);
            digest = tr_item_digest(item);
        }
        stream->planning = tr_digest(stream->planning, &digest, sizeof digest);
    }
    return deliver_metadata(request, input, TR_CONVERT_DRY, err);
}

static tr_status move_all(tr_stream *stream, const tr_request *request, const tr_input *input,
                          unsigned how, tr_error *err) {
    tr_move *moves = NULL;
    tr_variable *variables = TR_NEW(request->arena, tr_variable, request->item_count);
    int64_t *records = TR_NEW(request->arena, int64_t, request->item_count);
    tr_status rc = variables && records ? tr_convoys_prepare(stream, request, how, &moves, err)
                                        : tr_fail_memory(err);
    rc = tr_group_agree(stream->group, rc, err);
    if (rc != TR_OK) return rc;
    for (size_t i = 0; i < request->item_count; i++) {
        variables[i] = request->items[i].variable;
        records[i] = input->found[i].record;
    }
    tr_storage storage = tr_site_storage(stream, request->path, "the file");
    tr_joining_port joining = tr_joining_port_make(stream, request, input);
    tr_direct_port direct;
    tr_library_port library = {0};
    tr_direct_port_init(&direct, variables, input->locations, request->item_count, &storage, NULL);
    tr_library_port_init(&library, stream->backend, input->file, input->keepers, records);
    tr_port *port = input->keepers ? &library.port : NULL;
    if (input->direct) port = &direct.port;
    if (input->has_parts) port = &joining.port;
    for (size_t i = 0; i < stream->convoy_count; i++) {
        moves[i].port = port;
        rc = tr_move_run(&moves[i], rc, err);
    }
    tr_error ignored;
    tr_storage_close(&storage, &ignored);
    tr_joining_port_close(&joining);
    tr_arena_free(&library.arena);
    return tr_group_agree(stream->group, rc, err);
}

/* Copy elements within, or between, ranks' memory: from rank 0 of `group` to all of it. */
static tr_status spread(tr_stream *stream, const tr_item *item, const tr_group *group, int64_t from,
                        int64_t to, int64_t size, tr_status rc, tr_error *err) {
    tr_packer packer = tr_packer_make(&item->view, item->variable.type, 0);
    tr_pages *window = &stream->services->workspace.window;
    int64_t bytes = packer.stored->bytes, step = tr_max(1, TR_MIB / tr_max(1, bytes));
    if (rc == TR_OK) rc = tr_pages_reserve(window, tr_min(step, size) * bytes, err);
    rc = tr_group_agree(group, rc, err);
    if (rc != TR_OK) return rc;
    for (int64_t done = 0; done < size; done += step) {
        int64_t count = tr_min(step, size - done);
        if (rc == TR_OK && group->rank == 0)
            rc = tr_packer_copy(&packer, TR_PACK, from + done, count, window->data, err);
        tr_group_broadcast(group, window->data, (size_t)(count * bytes));
        if (rc == TR_OK && (group->rank != 0 || from != to))
            rc = tr_packer_copy(&packer, TR_UNPACK, to + done, count, window->data, err);
    }
    return rc;
}

/* Give each element its other owners: other entries of a map, or all ranks. */
static tr_status duplicate(tr_stream *stream, tr_arena *arena, tr_item item, tr_status rc,
                           tr_error *err) {
    if (item.spread != TR_SPREAD_REPLICATED && !item.map) return rc;
    item.view.packing = NULL; /* These copies are from memory to memory. */
    if (rc == TR_OK)
        rc = tr_stored_type(arena, item.view.element, TR_OPAQUE, &item.variable.type, err);
    if (!item.map)
        return stream->group->size == 1
                   ? rc
                   : spread(stream, &item, stream->group, 0, 0, item.view.size, rc, err);
    tr_selection unique = tr_selection_runs(0, NULL, item.map->runs, item.map->run_count);
    for (size_t i = 0; rc == TR_OK && i < item.map->repeats.count; i++) {
        tr_span repeat = item.map->repeats.items[i];
        tr_walk walk;
        tr_walk_begin(&walk, &unique, tr_selection_below(&unique, repeat.index), repeat.count);
        for (tr_span span; rc == TR_OK && tr_walk_next(&walk, &span); repeat.local += span.count)
            rc =
                spread(stream, &item, &stream->self, span.local, repeat.local, span.count, rc, err);
    }
    return rc;
}

static tr_status fetch(tr_stream *stream, tr_request *request, tr_input *input, tr_error *err) {
    tr_tally_enter(stream->tally, TR_PHASE_PLAN);
    bool risky = false;
    tr_status rc = tr_group_agree(stream->group, match(stream, request, input, &risky, err), err);
    if (rc != TR_OK) return rc;
    int64_t votes[2] = {stream->planning != stream->planned, risky};
    tr_group_max(stream->group, votes, 2);
    rc = tr_convoys_update(stream, request, votes[0], input->direct, err);
    if (rc == TR_OK && votes[1])
        rc = move_all(stream, request, input, TR_CONVERT_EXACTLY | TR_CONVERT_DRY, err);
    if (rc == TR_OK) rc = move_all(stream, request, input, TR_CONVERT_EXACTLY, err);
    if (rc != TR_OK) return rc;
    for (size_t i = 0; i < request->item_count; i++)
        rc = duplicate(stream, request->arena, request->items[i], rc, err);
    if (rc == TR_OK) rc = deliver_metadata(request, input, 0, err);
    return tr_group_agree(stream->group, rc, err);
}

static tr_status open_input(tr_stream *stream, const tr_request *request, tr_input *input,
                            tr_error *err) {
    tr_status rc = tr_discover(stream, request->path, true, err);
    if (rc != TR_OK) return rc;
    tr_tally_enter(stream->tally, TR_PHASE_CREATE);
    if (stream->group->rank == 0) tr_refresh(stream, request->path);
    rc = tr_refresh_others(stream, request->path, err);
    if (rc != TR_OK) return rc;
    input->direct = !tr_site_needs_library(stream);
    rc = tr_input_open(stream, request, input, err);
    if (rc != TR_OK || !input->direct || input->reachable || input->has_parts) return rc;
    tr_input_close(stream, input);
    input->direct = false;
    rc = tr_site_fall_back(stream, "the file's layout or compression needs the library", err);
    return rc == TR_OK ? tr_input_open(stream, request, input, err) : rc;
}

tr_status tr_stream_read(tr_stream *stream, tr_request *request, tr_status rc, tr_error *err) {
    tr_tally_enter(stream->tally, TR_PHASE_PLAN);
    bool stale;
    rc = tr_consent(stream, request, rc, &stale, err);
    if (rc == TR_OK) {
        tr_input input = {0};
        rc = open_input(stream, request, &input, err);
        if (rc == TR_OK) rc = fetch(stream, request, &input, err);
        tr_tally_enter(stream->tally, TR_PHASE_CLOSE);
        if (rc == TR_OK) stream->tally->count++;
        if (rc == TR_OK) stream->tally->bytes += tr_request_bytes(stream, request);
        tr_input_close(stream, &input);
        tr_wire_free(&input.answers);
        if (rc != TR_OK) tr_fail_within(err, "%s", request->path);
    }
    tr_tally_enter(stream->tally, TR_PHASE_IDLE);
    return rc;
}
