/* A server's streams: they carry out their clients' commands. */
#include "stream/state.h"

#include "server/server.h"

static tr_status write_forwarded(tr_stream *stream, const tr_payloads *payloads, tr_arena *arena,
                                 tr_error *err) {
    tr_arena_reset(arena);
    tr_request request = {.arena = arena, .path = "nowhere"};
    return tr_stream_write(stream, &request,
                           tr_forwarded_merge(payloads, &stream->maps, &request, err), err);
}

void tr_streams_serve(tr_link *link, tr_stream *const *streams, const tr_group *servers,
                      tr_server_task task, void *context) {
    tr_arena arena = {0};
    tr_payloads payloads;
    for (tr_command command;
         (command = tr_server_await(link, &payloads)).verb != TR_COMMAND_STOP;) {
        tr_stream *stream = command.verb == TR_COMMAND_TASK ? NULL : streams[command.stream];
        tr_reply reply = {.seconds = -tr_seconds()};
        tr_error *err = &reply.error;
        if (!stream)
            err->status = task(context, servers, payloads.items, payloads.count, err);
        else if (command.verb == TR_COMMAND_WRITE)
            err->status = write_forwarded(stream, &payloads, &arena, err);
        else if (command.verb == TR_COMMAND_SYNC)
            err->status = tr_group_agree(servers, tr_stream_sync(stream, err), err);
        else
            err->status = tr_stream_flush(stream, err);
        reply.seconds += tr_seconds();
        if (stream && command.verb == TR_COMMAND_FLUSH)
            tr_server_summarise(link, err, stream->access.stats);
        else
            tr_server_reply(link, &reply);
    }
    tr_arena_free(&arena);
}
