/* A stream: a client of the file layer that decides what becomes of existing files and records, and
 * keeps track of writes in the background. Its calls are collective over its group, and give every
 * rank the same status and message. */
#ifndef TR_STREAM_STREAM_H
#define TR_STREAM_STREAM_H

#include "file/access.h"
#include "server/link.h"
#include "stream/written.h"

typedef enum {
    TR_EXISTS_REPLACE,
    TR_EXISTS_EXTEND,
    TR_EXISTS_UPDATE,
    TR_EXISTS_ERROR,
    TR_EXISTS_SKIP,
    TR_EXISTS_RENEW /* Replace it once, and update it from then on. */
} tr_exists;

/* Zero means the default throughout. */
typedef struct tr_stream_config {
    tr_file_settings file;
    tr_exists exists;
    bool exists_given;
    bool warns;       /* That the file exists. */
    bool looks_first; /* What is written depends on what exists. */
    bool forwarded;   /* Through the services' link, to the servers' stream of `number`. */
    int number;
    size_t once_count; /* The most fixed variables whose values must stay the same. */
} tr_stream_config;

/* The keys of a strategy's stream that say what becomes of existing files. */
tr_stream_config tr_stream_configure(const tr_setting *settings, bool append);

/* What a stream knows only once it has something to write. */
typedef struct tr_first_write {
    const tr_group *group;
    const char *path;
    int64_t bytes; /* From all ranks. */
    tr_stats *stats;
} tr_first_write;

/* What the streams of a handle share. */
typedef struct tr_services {
    tr_file_context files;
    tr_link *link; /* To the servers, or NULL. */
    tr_written written;
    struct tr_stream *writers; /* All that are open. */
    /* Optional and collective, with the context of `files`. Fill in what `settings` leaves open. */
    tr_status (*complete)(void *context, const tr_first_write *write, tr_file_settings *settings,
                          tr_error *err);
} tr_services;

typedef struct tr_stream tr_stream;

/* `name`, `group`, `services` and `stats` must outlive the stream. */
tr_status tr_stream_open(const char *name, const tr_stream_config *config, const tr_group *group,
                         tr_services *services, tr_stats *stats, tr_stream **stream, tr_error *err);

/* A rank that could not make its request passes the failure as `status`, and all ranks then fail.
 * The stream fills in the request's open parts. */
tr_status tr_stream_write(tr_stream *stream, tr_request *request, tr_status status, tr_error *err);
tr_status tr_stream_read(tr_stream *stream, tr_request *request, tr_status status, tr_error *err);

/* What a client makes of a request that the ranks are known to agree on. Collective over the
 * access's group, with the same outcome on all ranks. */
typedef struct tr_derivation {
    tr_status (*derive)(void *context, tr_file_access *access, tr_request *request, tr_error *err);
    void *context;
} tr_derivation;

/* Before a write: tr_request_derive(), and then `further` if it has a function. */
tr_status tr_stream_derive(tr_stream *stream, tr_request *request, tr_status status,
                           tr_derivation further, tr_error *err);

/* Commit the background writes that are complete, or with `wait` all of them. Sends no message when
 * none is pending. */
tr_status tr_stream_progress(tr_stream *stream, bool wait, tr_error *err);

/* Put what is committed on stable storage. The status is this rank's own. Servers do so in their
 * turn, and a later tr_stream_progress() tells how it went. */
tr_status tr_stream_sync(tr_stream *stream, tr_error *err);

/* Commit all, and close and unlock the file that is appended to. The stream can still be used. */
tr_status tr_stream_flush(tr_stream *stream, tr_error *err);

/* Flush, and free the stream, also on failure. */
tr_status tr_stream_close(tr_stream *stream, tr_error *err);

/* On a server: carry out commands until told to stop. `streams` is indexed by the `number` of the
 * clients' streams. */
void tr_streams_serve(tr_link *link, tr_stream *const *streams, const tr_group *servers,
                      tr_server_task task, void *context);

#endif
