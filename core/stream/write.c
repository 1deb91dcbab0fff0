/* One write, from the request to the commit, which in the background comes in a later call. */
#include "stream/output.h"

#include "base/error.h"
#include "stream/relay/crew.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PENDING_FILES = 32 }; /* Each holds descriptors open. */

static tr_status check_twins(const tr_item *first, const tr_item *item, tr_error *err) {
    const tr_variable *a = &first->variable, *b = &item->variable;
    if (first->partial && item->partial && a->rank == b->rank && tr_type_equal(a->type, b->type) &&
        (a->rank == 0 || memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) == 0))
        return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "'%s' and '%s' are both stored as '%s'; rename one with `as`, or place both "
                   "`into` the same shape and type",
                   first->symbol, item->symbol, b->name);
}

static tr_status number_items(tr_request *request, tr_error *err) {
    size_t slots = 2 * request->item_count + 1, next = 0;
    const tr_item **table = TR_NEW(request->arena, const tr_item *, slots);
    tr_status rc = table ? TR_OK : tr_fail_memory(err);
    for (tr_item *item = request->items; rc == TR_OK && item < request->items + request->item_count;
         item++) {
        const char *name = item->variable.name;
        size_t at = tr_digest(0, name, strlen(name)) % slots;
        while (table[at] && strcmp(table[at]->variable.name, name) != 0) at = (at + 1) % slots;
        if (table[at]) rc = check_twins(table[at], item, err);
        item->number = table[at] ? table[at]->number : next++;
        if (!table[at]) table[at] = item;
    }
    return rc;
}

/* Chunks are settled only now that every shape is known. */
static tr_status settle_chunks(tr_arena *arena, tr_item *item, tr_error *err) {
    tr_variable *variable = &item->variable;
    tr_compression *compress = &variable->compress;
    if (variable->rank == 0 ||
        tr_product(variable->rank, variable->shape) * variable->type->bytes == 0)
        *compress = (tr_compression){0};
    if (!compress->codec && !compress->chunk && !compress->checksum) return TR_OK;
    int64_t *chunk = TR_NEW(arena, int64_t, variable->rank);
    if (!chunk) return tr_fail_memory(err);
    tr_default_chunk(variable->rank, variable->shape, variable->type->bytes, TR_MIB, chunk);
    for (int d = 0; compress->chunk && d < variable->rank; d++)
        chunk[d] = tr_min(compress->chunk[d], variable->shape[d]);
    compress->chunk = chunk;
    if (tr_product(variable->rank, chunk) * variable->type->bytes < 4 * TR_GIB) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "a chunk must be smaller than 4 GiB; leave `chunk` out, or shrink it");
}

/* A backend may reuse the room of a variable that it replaces, so what the item leaves is zeroed.
 */
static tr_status clear_rest(const tr_request *request, tr_item *item, tr_error *err) {
    if (!(item->variable.flags & TR_VARIABLE_REPLACES) || !item->partial ||
        item->spread == TR_SPREAD_REPLICATED || item->variable.compress.chunk)
        return TR_OK;
    for (size_t i = 0; i < request->item_count; i++)
        if (&request->items[i] != item && request->items[i].number == item->number) return TR_OK;
    item->partial = false;
    item->variable.fill = TR_NEW(request->arena, char, item->variable.type->bytes);
    return item->variable.fill ? TR_OK : tr_fail_memory(err);
}

/* Local, with the same outcome on all ranks unless memory runs out. */
static tr_status check_items(const tr_stream *stream, tr_request *request, tr_key *key,
                             tr_error *err) {
    const tr_plugin_info *info = stream->config.plugin->info;
    tr_status rc = number_items(request, err);
    for (tr_item *item = request->items; rc == TR_OK && item < request->items + request->item_count;
         item++) {
        const tr_variable *variable = &item->variable;
        rc = settle_chunks(request->arena, item, err);
        if (rc == TR_OK) rc = clear_rest(request, item, err);
        if (rc == TR_OK && info->check && stream->config.settings)
            rc = info->check(stream->config.settings, variable->name, variable->type->kind,
                             tr_product(variable->rank, variable->shape) * variable->type->bytes,
                             err);
        if (rc != TR_OK) tr_fail_within(err, "'%s'", item->symbol);
    }
    return rc == TR_OK && request->key
               ? tr_key_of(request->key, request->key->variable.type, key, err)
               : rc;
}

static tr_status choose_path(tr_stream *stream, const tr_request *request, bool *direct,
                             tr_error *err) {
    *direct = !tr_site_needs_library(stream);
    for (const tr_item *item = request->items;
         *direct && item < request->items + request->item_count; item++) {
        int64_t unit, period;
        const tr_compression *compress = &item->variable.compress;
        *direct = !item->variable.unlimited;
        if (!*direct) return tr_site_fall_back(stream, "a variable grows", err);
        if (!compress->chunk) continue;
        *direct = compress->codec && !compress->checksum && !item->partial;
        if (!*direct)
            return tr_site_fall_back(stream, "chunks are partly written, plain or checksummed",
                                     err);
        tr_site_chunk_unit(stream, &item->variable, &unit, &period);
        *direct = unit > 0;
        if (!*direct)
            return tr_site_fall_back(stream, "a slab of chunks is larger than `rearrange.buffer`",
                                     err);
    }
    return TR_OK;
}

/* Compressed chunks stay in memory until the commit, so they must fit beside those that wait. */
static bool chunks_fit(const tr_stream *stream) {
    const tr_stage *stage = stream->services->stage;
    int64_t held = 0;
    for (const tr_convoy *c = stream->convoys; c < stream->convoys + stream->convoy_count; c++) {
        const tr_partition *p = &c->plan.passes[0].partition;
        if (c->plan.load.unit)
            held += p->batches * p->windows *
                    tr_pages_size(tr_pass_window_bytes(&c->plan, c->plan.passes));
    }
    int64_t too_large = held > 0 && held + tr_stage_charged(stage) > tr_stage_budget(stage);
    tr_group_max(stream->group, &too_large, 1);
    return !too_large;
}

static bool goes_to_background(tr_stream *stream, bool direct) {
    if (!stream->config.background) return false;
    const char *reason = NULL;
    if (!direct)
        reason = "the library path is synchronous";
    else if (tr_site_storage(stream, NULL, NULL).mpiio)
        reason =
            "the background thread cannot use MPI-IO; set `transport: posix` if that is safe here";
    else if (!chunks_fit(stream))
        reason = "a compressed write must fit in `staging.memory`";
    if (reason) tr_stream_note(stream, "async", "%s", reason);
    tr_tally_text(stream->tally, "async", reason ? "off" : "thread");
    return !reason;
}

static tr_status close_current(tr_stream *stream, tr_error *err) {
    tr_output *output = stream->current;
    stream->current = NULL;
    return tr_output_close(stream, output, err);
}

static tr_status let_go(tr_stream *stream, tr_error *err) {
    tr_status rc = close_current(stream, err);
    tr_appended_release(stream);
    return rc;
}

/* In the background, the application has moved on, and must be told which step was lost. */
static void name_failure(const tr_stream *stream, const tr_output *output, tr_error *err) {
    const char *path = output->path.text;
    if (!output->ticket.stage)
        tr_fail_within(err, "%s", path);
    else if (stream->config.record_dimension)
        tr_fail_within(err, "the background write of record %" PRId64 " of %s",
                       output->intent.records, path);
    else
        tr_fail_within(err, "the background write of %s", path);
}

/* Commit or abandon an output, and tell whoever waits for it. */
static tr_status conclude(tr_stream *stream, tr_output *output, tr_status rc, tr_error *err) {
    void (*finished)(void *, tr_status) = output->finished;
    void *context = output->context;
    rc = tr_output_commit(stream, output, rc, err);
    if (rc == TR_OK) {
        stream->tally->count++;
        stream->tally->bytes += output->bytes;
    } else {
        name_failure(stream, output, err);
    }
    tr_error later;
    if (rc == TR_OK && output->stays_open)
        stream->current = output;
    else
        tr_output_close(stream, output, &later); /* What it wrote is already closed, or is lost. */
    if (finished) finished(context, rc);
    return rc;
}

/* Commit the oldest `count` pending writes. */
static tr_status conclude_pending(tr_stream *stream, int64_t count, tr_error *err) {
    tr_status rc = TR_OK;
    tr_error later;
    for (tr_output *output; count-- > 0 && (output = stream->pending);) {
        stream->pending = output->next;
        output->next = NULL;
        tr_status outcome = conclude(stream, output, TR_OK, rc == TR_OK ? err : &later);
        if (rc == TR_OK) rc = outcome;
    }
    return rc;
}

tr_status tr_stream_progress(tr_stream *stream, bool wait, tr_error *err) {
    if (stream->config.relayed) return tr_relay_progress(stream, wait, err);
    if (!stream->pending) return TR_OK;
    tr_tally_enter(stream->tally, TR_PHASE_WRITE);
    int64_t complete = 0; /* Negated, for the minimum. */
    for (tr_output *output = stream->pending; output && (wait || tr_ticket_done(&output->ticket));
         output = output->next)
        complete--;
    if (!wait) tr_group_max(stream->group, &complete, 1);
    tr_status rc = conclude_pending(stream, -complete, err);
    tr_tally_enter(stream->tally, TR_PHASE_IDLE);
    return rc;
}

tr_status tr_stream_rest(tr_stream *stream, tr_error *err) {
    if (stream->config.relayed) return tr_relay_rest(stream, err);
    tr_status rc = tr_stream_progress(stream, true, err);
    tr_error later;
    tr_tally_enter(stream->tally, TR_PHASE_CLOSE);
    tr_status closed = let_go(stream, rc == TR_OK ? err : &later);
    tr_tally_enter(stream->tally, TR_PHASE_IDLE);
    return rc == TR_OK ? closed : rc;
}

tr_status tr_stream_sync(tr_stream *stream, tr_error *err) {
    tr_tally_enter(stream->tally, TR_PHASE_CLOSE);
    tr_status rc = stream->config.relayed ? tr_relay_sync(stream, err) : TR_OK;
    if (rc == TR_OK) rc = tr_unsynced_sync(&stream->unsynced, stream->filesystem.kind, err);
    tr_tally_enter(stream->tally, TR_PHASE_IDLE);
    return rc;
}

/* How many pending writes must be committed before one to `path` can start. */
static int64_t in_the_way(const tr_stream *stream, const char *path) {
    int64_t count = 0, blocking = 0;
    for (const tr_output *output = stream->pending; output; output = output->next) {
        count++;
        if (stream->config.record_dimension || strcmp(output->path.text, path) == 0)
            blocking = count;
    }
    return tr_max(blocking, count + 1 - MOST_PENDING_FILES);
}

/* What a write adds to its file's history. */
static unsigned marks_of(const tr_stream *stream, const tr_request *request) {
    if (stream->config.record_dimension) return TR_WRITTEN | TR_APPENDED;
    return (request->history.others_append ? TR_WRITTEN : 0) |
           (stream->config.exists == TR_EXISTS_RENEW ? TR_RENEWED : 0);
}

static void recall_marks(const tr_stream *stream, tr_request *request) {
    request->history.marks |=
        tr_written_marks(&stream->services->written, tr_written_digest(request->path));
}

/* How a write is to reach its file. */
typedef struct route {
    bool direct;
    bool copies; /* The backend cannot make the change safely in place. */
} route;

static tr_status new_output(tr_stream *stream, tr_request *request, tr_key key, route way,
                            tr_output **made, tr_error *err) {
    tr_output *output = calloc(1, sizeof *output);
    tr_status rc =
        output ? tr_path_printf(&output->path, err, "%s", request->path) : tr_fail_memory(err);
    rc = tr_group_agree(stream->group, rc, err);
    if (rc == TR_OK && output)
        rc = tr_ownership_take(stream, request, key, way.copies, output, err);
    if (rc != TR_OK || !output) {
        if (output) tr_lock_release(&output->lock);
        free(output);
        return rc != TR_OK ? rc : TR_ERR_MEMORY;
    }
    output->direct = way.direct;
    output->marks = marks_of(stream, request);
    /* Which files of a directory each rank writes is the library's secret, so they cannot wait. */
    bool syncs_now = stream->services->defers_sync && stream->backend->traits & TR_IS_DIRECTORY;
    output->durable = stream->config.durable || output->intent.replaces || syncs_now;
    /* A draft is closed after its first record, since only then can it get its name. */
    output->stays_open = stream->config.record_dimension && !tr_intent_drafts(&output->intent);
    *made = output;
    return TR_OK;
}

static void choose_writers(tr_stream *stream, const tr_output *output) {
    const tr_backend *backend = stream->backend;
    bool several = !output->direct && !stream->split && stream->io_count > 1;
    const char *reason =
        several && backend->needs_one_writer
            ? backend->needs_one_writer(output->intent.fresh ? TR_OPEN_CREATE : TR_OPEN_UPDATE)
            : NULL;
    if (reason) tr_tally_text(stream->tally, "one_writer_because", reason);
    if (stream->one_writer != (reason != NULL)) tr_convoys_free(stream);
    stream->one_writer = reason;
}

static tr_status attach_ports(tr_stream *stream, tr_output *output, tr_arena *arena, tr_move *moves,
                              tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; i < stream->convoy_count; i++) {
        moves[i].port = tr_output_port(stream, output, &stream->convoys[i]);
        if (!moves[i].port || !stream->split) continue;
        moves[i].port =
            tr_part_port_make(arena, moves[i].port, &stream->convoys[i], stream->io_index);
        if (!moves[i].port) rc = tr_fail_memory(err);
    }
    return stream->split ? tr_group_agree(stream->group, rc, err) : rc;
}

/* Plan, and have the file ready. `output` may be the current one; it is NULL after a failure. */
static tr_status begin(tr_stream *stream, tr_request *request, tr_key key, bool stale, route way,
                       tr_output **output, tr_move **moves, tr_error *err) {
    bool opens = !*output, direct = way.direct;
    /* The parts of a split file follow from the plan, and any other plan from the file. */
    tr_tally_enter(stream->tally, TR_PHASE_PLAN);
    tr_status rc = stream->split ? tr_convoys_update(stream, request, stale, direct, err) : TR_OK;
    tr_tally_enter(stream->tally, TR_PHASE_CREATE);
    if (rc == TR_OK && opens) rc = new_output(stream, request, key, way, output, err);
    tr_tally_enter(stream->tally, TR_PHASE_PLAN);
    if (rc == TR_OK && opens) choose_writers(stream, *output);
    if (rc == TR_OK && !stream->split) rc = tr_convoys_update(stream, request, stale, direct, err);
    if (rc == TR_OK && opens && stream->split)
        rc = tr_part_units_follow(stream, request, direct, err);
    tr_tally_enter(stream->tally, TR_PHASE_CREATE);
    bool reachable = true;
    if (rc == TR_OK) {
        (*output)->ticket.stage =
            goes_to_background(stream, direct) ? stream->services->stage : NULL;
        rc = tr_convoys_prepare(stream, request, 0, moves, err);
        rc = tr_output_begin(stream, *output, request, rc, &reachable, err);
    }
    if (rc == TR_OK && reachable) rc = attach_ports(stream, *output, request->arena, *moves, err);
    if (rc == TR_OK && reachable) return TR_OK;
    tr_error later;
    tr_output_close(stream, *output, &later);
    *output = NULL;
    if (rc == TR_NEEDS_COPY && !way.copies)
        return begin(stream, request, key, true, (route){direct, true}, output, moves, err);
    if (rc == TR_OK)
        rc = tr_site_fall_back(stream, "the existing file's layout needs the library", err);
    way.direct = false;
    return rc == TR_OK ? begin(stream, request, key, true, way, output, moves, err) : rc;
}

/* Close the file that is open for appending, unless the request simply adds its next record. */
static tr_status leave_current(tr_stream *stream, const tr_request *request, tr_key key,
                               tr_error *err) {
    const tr_output *current = stream->current;
    if (strcmp(stream->appended.path.text, request->path) != 0) return let_go(stream, err);
    bool follows = current && !(request->key && key <= current->key) &&
                   current->meaning == tr_meaning_digest(request);
    return follows ? TR_OK : close_current(stream, err);
}

/* Takes over the request's `finished` once there is an output to tie it to. */
static tr_status start(tr_stream *stream, tr_request *request, bool stale, tr_error *err) {
    tr_key key = 0;
    tr_status rc = tr_group_agree(stream->group, check_items(stream, request, &key, err), err);
    if (rc == TR_OK) rc = leave_current(stream, request, key, err);
    tr_output *output = rc == TR_OK ? stream->current : NULL;
    route way = {.direct = output && output->direct};
    if (rc == TR_OK && !output) {
        rc = tr_discover(stream, request->path,
                         tr_intent_policy(stream, request) != TR_EXISTS_REPLACE, err);
        if (rc == TR_OK) rc = choose_path(stream, request, &way.direct, err);
    }
    if (rc != TR_OK) return tr_fail_within(err, "%s", request->path);
    stream->current = NULL;
    tr_move *moves = NULL;
    rc = begin(stream, request, key, stale, way, &output, &moves, err);
    if (rc != TR_OK || !output) return tr_fail_within(err, "%s", request->path);

    output->key = key;
    output->meaning = tr_meaning_digest(request);
    output->bytes = tr_request_bytes(stream, request);
    output->finished = request->finished;
    output->context = request->context;
    request->finished = NULL;
    for (size_t i = 0; i < stream->convoy_count; i++) rc = tr_move_run(&moves[i], rc, err);
    if (output->ticket.stage) {
        if (rc == TR_OK) rc = tr_output_seal(output, err);
        rc = tr_group_agree(stream->group, rc, err);
    }
    if (output->ticket.stage && rc == TR_OK) {
        tr_output **last = &stream->pending;
        while (*last) last = &(*last)->next;
        *last = output;
        return TR_OK;
    }
    return conclude(stream, output, rc, err);
}

/* An earlier write's failure is returned, but does not cost the one in hand. */
static tr_status prefer_earlier(const tr_stream *stream, tr_status before, const tr_error *earlier,
                                tr_status rc, tr_error *err) {
    if (before == TR_OK) return rc;
    if (rc != TR_OK) tr_stream_warn(stream, "%s", err->message);
    *err = *earlier;
    return before;
}

/* Planning here finds overlaps at once, and names the application's ranks rather than servers. A
 * write that the servers have no room for is made by the clients, between the servers' turns. */
static tr_status hand_over(tr_stream *stream, tr_request *request, bool stale, tr_error *err) {
    tr_key key = 0;
    bool sent = false;
    recall_marks(stream, request);
    tr_status rc = check_items(stream, request, &key, err);
    if (rc == TR_OK) rc = tr_written_reserve(&stream->services->written, err);
    rc = tr_group_agree(stream->group, rc, err);
    if (rc == TR_OK) rc = tr_convoys_update(stream, request, stale, false, err);
    if (rc == TR_OK) rc = tr_relay_send(stream, request, stale, &sent, err);
    if (rc != TR_OK) return tr_fail_within(err, "%s", request->path);
    tr_tally_text(stream->tally, "async", sent ? "server" : "off");
    /* The clients do not wait to hear whether the write succeeds, so it counts from now on. */
    if (sent)
        return tr_written_mark(&stream->services->written, tr_written_digest(request->path),
                               marks_of(stream, request), err);
    tr_stream_note(stream, "async",
                   "a write was larger than a rank's share of `staging.memory`, or than the free "
                   "shared memory; raise it, or set `staging.dir`");
    tr_error earlier, later;
    tr_status before = tr_relay_rest(stream, &earlier);
    rc = start(stream, request, true, err);
    tr_status closed = let_go(stream, rc == TR_OK ? err : &later);
    return prefer_earlier(stream, before, &earlier, rc == TR_OK ? closed : rc, err);
}

tr_status tr_stream_write(tr_stream *stream, tr_request *request, tr_status rc, tr_error *err) {
    tr_tally_enter(stream->tally, TR_PHASE_PLAN);
    bool stale = true;
    bool abandoned = false;
    if (stream->config.looks_first) {
        tr_error earlier;
        tr_status before = conclude_pending(stream, INT64_MAX, &earlier);
        tr_tally_enter(stream->tally, TR_PHASE_PLAN);
        recall_marks(stream, request);
        rc = tr_collisions_settle(stream, request, rc, &abandoned, err);
        rc = prefer_earlier(stream, before, &earlier, rc, err);
    }
    if (!abandoned) rc = tr_consent(stream, request, rc, &stale, err);
    if (rc == TR_OK && !abandoned) rc = tr_stream_settle(stream, request, err);
    if (rc == TR_OK) stream->file_name = tr_written_digest(tr_path_name(request->path));
    if (rc == TR_OK && stream->config.relayed) {
        rc = hand_over(stream, request, stale, err);
    } else if (rc == TR_OK && !abandoned) {
        tr_error earlier;
        tr_status before = conclude_pending(stream, in_the_way(stream, request->path), &earlier);
        tr_tally_enter(stream->tally, TR_PHASE_PLAN);
        recall_marks(stream, request);
        rc = prefer_earlier(stream, before, &earlier, start(stream, request, stale, err), err);
    }
    if (request->finished) request->finished(request->context, rc);
    request->finished = NULL;
    tr_tally_enter(stream->tally, TR_PHASE_IDLE);
    return rc;
}
