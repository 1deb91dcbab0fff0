/* Writes that are not committed yet, and the file that stays open for appending. */
#include "stream/state.h"

#include "base/error.h"
#include "file/locking.h"

#include <stdlib.h>

void tr_write_recycle(tr_stream *stream, tr_write *write) {
    free(stream->spare);
    stream->spare = write;
}

tr_status tr_write_commit(tr_stream *stream, tr_write *write, tr_status rc, tr_error *err) {
    void (*finished)(void *, tr_status) = write->finished;
    void *context = write->context;
    tr_written *written = &stream->services->written;
    if (rc == TR_OK) rc = tr_written_reserve(written, err);
    rc = tr_output_commit(&write->output, rc, err);
    if (rc == TR_OK) {
        tr_written_mark(written, write->file, write->marks, err);
        stream->access.stats->count++;
        stream->access.stats->bytes += write->bytes;
    } else {
        stream->once_stored = 0;
    }
    if (write->output.opened)
        stream->current = write;
    else
        tr_write_recycle(stream, write);
    if (finished) finished(context, rc);
    return rc;
}

tr_status tr_pending_commit(tr_stream *stream, int64_t count, tr_error *err) {
    tr_status rc = TR_OK;
    for (tr_write *write; count-- > 0 && (write = stream->pending);) {
        stream->pending = write->next;
        write->next = NULL;
        TR_ALSO(rc, err, tr_write_commit(stream, write, TR_OK, next));
    }
    return rc;
}

tr_status tr_current_close(tr_stream *stream, bool unlock, tr_error *err) {
    tr_write *write = stream->current;
    stream->current = NULL;
    tr_status rc = write ? tr_output_close(&write->output, err) : TR_OK;
    if (write) tr_write_recycle(stream, write);
    if (unlock) tr_appended_release(&stream->access);
    return rc;
}

tr_status tr_stream_progress(tr_stream *stream, bool wait, tr_error *err) {
    if (stream->config.forwarded) return tr_client_progress(&stream->client, wait, err);
    if (!stream->pending) return TR_OK;
    tr_stats_enter(stream->access.stats, TR_PHASE_WRITE);
    int64_t complete = 0; /* Negated, for the minimum. */
    for (tr_write *w = stream->pending; w && (wait || tr_queue_request_done(&w->output.queued, 0));
         w = w->next)
        complete--;
    if (!wait) tr_group_max(stream->access.group, &complete, 1);
    tr_status rc = tr_pending_commit(stream, -complete, err);
    tr_stats_enter(stream->access.stats, TR_PHASE_IDLE);
    return rc;
}

tr_status tr_stream_flush(tr_stream *stream, tr_error *err) {
    if (stream->config.forwarded) return tr_client_flush(&stream->client, err);
    tr_status rc = tr_stream_progress(stream, true, err);
    tr_stats_enter(stream->access.stats, TR_PHASE_CLOSE);
    TR_ALSO(rc, err, tr_current_close(stream, true, next));
    tr_stats_enter(stream->access.stats, TR_PHASE_IDLE);
    return rc;
}

tr_status tr_stream_sync(tr_stream *stream, tr_error *err) {
    tr_stats_enter(stream->access.stats, TR_PHASE_CLOSE);
    tr_status rc = stream->config.forwarded ? tr_client_sync(&stream->client, err) : TR_OK;
    if (rc == TR_OK) rc = tr_access_sync(&stream->access, err);
    tr_stats_enter(stream->access.stats, TR_PHASE_IDLE);
    return rc;
}
