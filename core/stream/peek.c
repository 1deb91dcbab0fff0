/* One rank reads from the file that its stream is about to change. */
#include "stream/state.h"

#include "base/error.h"
#include "file/read.h"

tr_status tr_stream_peek(const tr_stream *stream, const char *path, tr_item *item, tr_arena *arena,
                         tr_error *err) {
    const tr_file_access *a = &stream->access;
    tr_file_settings settings = {
        .plugin = a->settings.plugin, .hints.options = a->settings.hints.options, .reading = true};
    tr_request request = {.arena = arena, .path = path, .item_count = 1, .items = item};
    tr_file_access reader;
    tr_stats stats = {0};
    tr_status rc = tr_access_open(&reader, a->name, &settings, &a->self, a->context, &stats, err);
    rc = tr_request_read(&reader, &request, rc, err);
    tr_access_close(&reader);
    tr_stats_free(&stats);
    return rc;
}
