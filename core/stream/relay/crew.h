/* The relay's state, and what a stream asks of it. Private to the data path. */
#ifndef TR_STREAM_RELAY_CREW_H
#define TR_STREAM_RELAY_CREW_H

#include "stream/relay/protocol.h"
#include "stream/relay/relay.h"

typedef struct tr_client {
    tr_shelf shelves[TR_SHELVES];
} tr_client;

struct tr_relay {
    MPI_Comm crew;
    int rank, size;
    tr_client *members;        /* A client's own, or those of a server's clients. */
    char **packages;           /* A server's: where each client's current one is. */
    struct tr_errand *errands; /* A client's writes that are not concluded, oldest first. */
    int64_t spilled_bytes;
    tr_summary summary;
};

/* client.c: collective over the stream's ranks. */
/* Hand a checked request over. `sent` stays false if some client has no room for it. */
tr_status tr_relay_send(tr_stream *stream, tr_request *request, bool stale, bool *sent,
                        tr_error *err);
/* As tr_stream_progress(), tr_stream_sync() and tr_stream_rest(). */
tr_status tr_relay_sync(tr_stream *stream, tr_error *err);
tr_status tr_relay_progress(tr_stream *stream, bool wait, tr_error *err);
tr_status tr_relay_rest(tr_stream *stream, tr_error *err);

#endif
