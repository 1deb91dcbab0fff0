/* One write of a stream, from the request to the commit, which in the background comes later. */
#include "stream/state.h"

#include "base/error.h"
#include "file/consistency.h"
#include "file/items.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PENDING_FILES = 32 }; /* Each holds descriptors open. */

static bool appends(const tr_stream *stream) { return stream->access.settings.record_dimension; }

/* How many pending writes must be committed before one to `path` can start. */
static int64_t in_the_way(const tr_stream *stream, const char *path) {
    int64_t count = 0, blocking = 0;
    for (const tr_write *write = stream->pending; write; write = write->next) {
        count++;
        if (appends(stream) || strcmp(write->output.path.text, path) == 0) blocking = count;
    }
    return tr_max(blocking, count + 1 - MOST_PENDING_FILES);
}

/* What a write adds to its file's history. */
static unsigned marks_of(const tr_stream *stream, const tr_request *request) {
    if (appends(stream)) return TR_WRITTEN | TR_APPENDED;
    return (request->history.others_append ? TR_WRITTEN : 0) |
           (stream->config.exists == TR_EXISTS_RENEW ? TR_RENEWED : 0);
}

static void recall_marks(const tr_stream *stream, tr_request *request) {
    request->history.marks |=
        tr_written_marks(&stream->services->written, tr_written_digest(request->path));
}

/* The context of the file layer's questions. */
typedef struct opening {
    tr_stream *stream;
    tr_request *request;
    tr_key key;
} opening;

static tr_status decide(void *context, tr_output_mode *mode, tr_error *err) {
    const opening *o = context;
    return tr_exists_decide(o->stream, o->request, o->key, mode, err);
}

static bool is_appending(const tr_stream *stream) {
    return stream->current || (stream->pending && stream->pending->output.stays_open) ||
           (appends(stream) && stream->config.forwarded);
}

/* Another stream that may have this file, and that these ranks can close. Two that append in turns
 * would mix their records, so one that has done more than create the file does not give way. */
static bool is_neighbour(const tr_stream *stream, const tr_stream *other) {
    const tr_group *ours = stream->access.group, *theirs = other->access.group;
    return !(appends(stream) && is_appending(other)) && other != stream &&
           other->file_name == stream->file_name &&
           (theirs == ours || (theirs->size == 1 && ours->size == 1));
}

/* Only the lock can tell that two paths lead to one file, so the history is completed here. */
static tr_status flush_neighbours(void *context, tr_error *err) {
    const opening *o = context;
    tr_history *history = &o->request->history;
    tr_status rc = TR_OK;
    for (tr_stream *other = o->stream->services->writers; rc == TR_OK && other;
         other = other->next) {
        if (!is_neighbour(o->stream, other)) continue;
        history->others_write = true;
        if (appends(other) && (other->access.appended.path.text[0] || other->client.busy)) {
            history->marks |= TR_WRITTEN | TR_APPENDED;
            history->others_append = true;
        }
        rc = tr_stream_flush(other, err);
    }
    return rc;
}

/* Close the file that is open for appending, unless the request simply adds its next record. */
static tr_status leave_current(tr_stream *stream, const tr_request *request, tr_key key,
                               tr_error *err) {
    const tr_write *current = stream->current;
    bool same_file = strcmp(stream->access.appended.path.text, request->path) == 0;
    bool follows = same_file && current &&
                   !(request->key && tr_key_supersedes(request, key, current->key)) &&
                   current->meaning == tr_meaning_digest(request) + stream->once;
    /* Closing a stream of steps would send its readers away. */
    if (current && tr_access_traits(&stream->access) & TR_STREAMS)
        follows = strcmp(current->output.path.text, request->path) == 0;
    return follows ? TR_OK : tr_current_close(stream, !same_file, err);
}

static tr_write *take_write(tr_stream *stream) {
    tr_write **from = stream->current ? &stream->current : &stream->spare, *write = *from;
    if (!stream->current) *write = (tr_write){.output.access = &stream->access};
    *from = NULL;
    return write;
}

/* Takes over the request's `finished` once there is an output to tie it to. */
static tr_status start(tr_stream *stream, tr_request *request, tr_key key, tr_error *err) {
    if (tr_once_digest(stream, request, err) != TR_OK ||
        leave_current(stream, request, key, err) != TR_OK)
        return tr_fail_within(err, "%s", request->path);
    tr_write *write = take_write(stream);
    opening context = {stream, request, key};
    tr_output_policy policy = {.keeps_existing =
                                   tr_exists_policy(stream, request) != TR_EXISTS_REPLACE,
                               .decide = decide,
                               .make_way = flush_neighbours,
                               .context = &context};
    if (tr_output_define(&write->output, request, &policy, err) != TR_OK) {
        tr_write_recycle(stream, write);
        return tr_fail_within(err, "%s", request->path);
    }
    write->file = tr_written_digest(request->path);
    write->marks = marks_of(stream, request);
    write->key = key;
    write->meaning = tr_meaning_digest(request) + stream->once;
    stream->once_stored = stream->once;
    write->bytes = 0;
    TR_EACH_ITEM(item, request) {
        if (!(write->output.mode.has_fixed && tr_variable_is_fixed(&item->variable)) &&
            !request->locations[item->number].is_stored)
            write->bytes += tr_item_bytes(&stream->access, item);
    }
    write->finished = request->finished;
    write->context = request->context;
    request->finished = NULL;
    tr_status rc = tr_output_transfer(&write->output, request, err);
    if (rc != TR_OK || !tr_output_in_background(&write->output))
        return tr_write_commit(stream, write, rc, err);
    tr_write **last = &stream->pending;
    while (*last) last = &(*last)->next;
    *last = write;
    return TR_OK;
}

/* An earlier write's failure is returned, but does not cost the one in hand. */
static tr_status prefer_earlier(const tr_stream *stream, tr_status before, const tr_error *earlier,
                                tr_status rc, tr_error *err) {
    if (before == TR_OK) return rc;
    if (rc != TR_OK) tr_access_warn(&stream->access, "%s", err->message);
    *err = *earlier;
    return before;
}

static tr_status write_here(tr_stream *stream, tr_request *request, tr_key key, tr_error *err) {
    tr_error earlier;
    tr_status before = tr_pending_commit(stream, in_the_way(stream, request->path), &earlier);
    tr_stats_enter(stream->access.stats, TR_PHASE_PLAN);
    recall_marks(stream, request);
    return prefer_earlier(stream, before, &earlier, start(stream, request, key, err), err);
}

/* A write that the servers have no room for is made by the clients, between the servers' turns. */
static tr_status forward(tr_stream *stream, tr_request *request, tr_key key, tr_error *err) {
    tr_file_access *a = &stream->access;
    bool sent = false;
    recall_marks(stream, request);
    if (tr_client_send(&stream->client, request, &sent, err) != TR_OK)
        return tr_fail_within(err, "%s", request->path);
    tr_stats_text(a->stats, "async", sent ? "server" : "off");
    /* The clients do not wait to hear whether the write succeeds, so it counts from now on. */
    if (sent)
        return tr_written_mark(&stream->services->written, tr_written_digest(request->path),
                               marks_of(stream, request), err);
    tr_access_note(a, "async",
                   "a write was larger than a rank's share of `staging.memory`, or than the free "
                   "shared memory; raise it, or set `staging.dir`");
    tr_error earlier;
    tr_status before = tr_client_flush(&stream->client, &earlier),
              rc = start(stream, request, key, err);
    TR_ALSO(rc, err, tr_current_close(stream, true, next));
    return prefer_earlier(stream, before, &earlier, rc, err);
}

/* The elements that no rank owns, unless something says that they are meant. */
static int64_t gap_of(const tr_item *item) {
    const tr_coverage *c = &item->coverage;
    bool meant = item->variable.fill || item->partial || item->variable.flags & TR_VARIABLE_SPARSE;
    return c->tiles || c->overlaps || meant ? 0 : tr_variable_size(&item->variable) - c->elements;
}

/* Each variable's first gap is told of, whichever write has it. */
static void warn_of_gaps(tr_stream *stream, const tr_request *request) {
    uint64_t last = 0;
    TR_EACH_ITEM(item, request) {
        int64_t gap = stream->config.exists == TR_EXISTS_UPDATE ? 0 : gap_of(item);
        if (gap == 0) continue;
        uint64_t symbol = tr_written_digest(item->symbol);
        tr_error ignored; /* Without memory for the mark, the warning is repeated. */
        if (tr_written_marks(&stream->gaps, symbol)) continue;
        (void)tr_written_mark(&stream->gaps, symbol, TR_WRITTEN, &ignored);
        if (item->coverage.signature == last) continue;
        last = item->coverage.signature;
        tr_access_warn(&stream->access,
                       "no rank owns %" PRId64
                       " elements of '%s', which will read as 0 in %s; give "
                       "it a `fill` if the gap is meant",
                       gap, item->symbol, request->path);
    }
}

/* Before the first write: take the site's defaults. */
static tr_status complete(tr_stream *stream, const tr_request *request, tr_error *err) {
    const tr_services *services = stream->services;
    tr_file_access *a = &stream->access;
    if (stream->completed || !services->complete) return TR_OK;
    tr_first_write write = {a->group, request->path, request->total_bytes, a->stats};
    tr_status rc = services->complete(services->files.context, &write, &a->settings, err);
    if (rc == TR_OK) rc = tr_access_configure(a, err);
    stream->completed = rc == TR_OK;
    return rc;
}

static tr_status check(tr_stream *stream, tr_request *request, tr_status rc, tr_key *key,
                       tr_error *err) {
    if (!stream->spare) stream->spare = malloc(sizeof *stream->spare);
    if (rc == TR_OK)
        rc = stream->spare ? tr_written_reserve(&stream->services->written, err)
                           : tr_fail_memory(err);
    rc = tr_request_check(&stream->access, request, rc, err);
    if (rc == TR_OK) rc = complete(stream, request, err);
    if (rc != TR_OK) return rc;
    warn_of_gaps(stream, request);
    stream->file_name = tr_written_digest(tr_path_name(request->path));
    if (!request->key) return TR_OK;
    rc = tr_key_of(request->key, request->key->variable.type, key, err);
    /* Only then can the ranks' keys differ. */
    if (stream->access.settings.lenient) rc = tr_group_agree(stream->access.group, rc, err);
    if (stream->access.settings.lenient) tr_group_broadcast(stream->access.group, key, sizeof *key);
    return rc == TR_OK ? rc : tr_fail_within(err, "%s", request->path);
}

tr_status tr_stream_write(tr_stream *stream, tr_request *request, tr_status rc, tr_error *err) {
    tr_stats *stats = stream->access.stats;
    bool abandoned = false;
    tr_key key = 0;
    tr_stats_enter(stats, TR_PHASE_PLAN);
    if (stream->config.looks_first) {
        tr_error earlier;
        tr_status before = tr_pending_commit(stream, INT64_MAX, &earlier);
        tr_stats_enter(stats, TR_PHASE_PLAN);
        recall_marks(stream, request);
        rc = tr_collisions_resolve(stream, request, rc, &abandoned, err);
        rc = prefer_earlier(stream, before, &earlier, rc, err);
    }
    if (!abandoned) rc = check(stream, request, rc, &key, err);
    if (rc == TR_OK && !abandoned)
        rc = (stream->config.forwarded ? forward : write_here)(stream, request, key, err);
    if (request->finished) request->finished(request->context, rc);
    request->finished = NULL;
    tr_stats_enter(stats, TR_PHASE_IDLE);
    return rc;
}
