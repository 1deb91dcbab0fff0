/* A stream: the data path's whole interface. Its calls are collective over its group, and give
 * every rank the same status and message. */
#ifndef TR_STREAM_STREAM_H
#define TR_STREAM_STREAM_H

#include "stream/move/move.h"
#include "stream/request.h"
#include "stream/store/lustre.h"
#include "stream/store/stage.h"
#include "stream/written.h"

#include <tailrace/plugin.h>

typedef enum {
    TR_EXISTS_REPLACE,
    TR_EXISTS_EXTEND,
    TR_EXISTS_UPDATE,
    TR_EXISTS_ERROR,
    TR_EXISTS_SKIP,
    TR_EXISTS_RENEW /* Replace it once, and update it from then on. */
} tr_exists;
typedef enum { TR_PATH_AUTO, TR_PATH_DIRECT, TR_PATH_LIBRARY } tr_path_choice;
typedef enum { TR_TRANSPORT_AUTO, TR_TRANSPORT_POSIX, TR_TRANSPORT_MPIIO } tr_transport;
enum { TR_FILES_SHARED = 0, TR_FILES_PER_NODE = -1, TR_FILES_PER_RANK = -2 };
enum { TR_DEFAULT_SOURCES = 2 };

/* Zero means the default, or `auto`, throughout. */
typedef struct tr_stream_config {
    const tr_plugin *plugin;
    /* The backend that takes its place for an existing HDF5 file, or NULL. */
    const char *hdf5_backend;
    const tr_setting *settings; /* The whole stream's, for the backend's check; may be NULL. */
    const tr_setting *options, *hints;
    const tr_setting *defaults[TR_DEFAULT_SOURCES]; /* What the site offered; each may be NULL. */
    bool reading;
    const char *record_dimension; /* Set to append. */
    tr_exists exists;
    bool exists_given;
    bool warns;       /* That the file exists. */
    bool looks_first; /* What is written depends on what exists. */
    bool lenient; /* Ranks may overlap or differ, and a read may flatten or fold its variable. */
    int files;
    tr_method method;
    int io_ranks, stride, max_pending;
    int64_t buffer_bytes;
    tr_path_choice path;
    tr_transport transport;
    tr_layout layout;
    bool durable;
    bool background; /* Write through the services' stage. */
    bool relayed;    /* Or through their relay, to the servers' stream of `relay_number`. */
    int relay_number;
} tr_stream_config;

/* The keys of a strategy's stream that need no evaluating, all but `async`. */
tr_stream_config tr_stream_configure(const tr_plugin *plugin, const tr_setting *settings,
                                     bool append);

/* What a stream knows only once it has something to write. */
typedef struct tr_first_write {
    const tr_group *group;
    const char *path;
    int64_t bytes; /* From all ranks. */
    tr_tally *tally;
} tr_first_write;

/* What the streams of a handle share. */
typedef struct tr_services {
    tr_workspace workspace;
    tr_stage *stage;        /* Or NULL. */
    struct tr_relay *relay; /* Or NULL. */
    bool has_mpi;
    bool defers_sync; /* Streams keep what tr_stream_sync() needs. */
    tr_written written;
    struct tr_stream *writers; /* All that are open. */
    tr_status (*find_backend)(void *context, const char *name, const tr_plugin **plugin,
                              tr_error *err);
    void (*warn)(void *context, const char *stream, const char *text); /* Called on rank 0. */
    /* Optional and collective. Fill in what `config` leaves open. */
    tr_status (*complete)(void *context, const tr_first_write *write, tr_stream_config *config,
                          tr_error *err);
    void *context;
} tr_services;

typedef struct tr_stream tr_stream;

/* `name`, `group`, `services` and `tally` must outlive the stream. */
tr_status tr_stream_open(const char *name, const tr_stream_config *config, const tr_group *group,
                         tr_services *services, tr_tally *tally, tr_stream **stream, tr_error *err);

/* A rank that could not make its request passes the failure as `status`, and all ranks then fail.
 * The stream fills in the request's open parts. */
tr_status tr_stream_write(tr_stream *stream, tr_request *request, tr_status status, tr_error *err);
tr_status tr_stream_read(tr_stream *stream, tr_request *request, tr_status status, tr_error *err);

/* Commit the background writes that are complete, or with `wait` all of them. Sends no message when
 * none is pending. */
tr_status tr_stream_progress(tr_stream *stream, bool wait, tr_error *err);

/* Put what is committed on stable storage. The status is this rank's own. Servers do so in their
 * turn, and a later tr_stream_progress() tells how it went. */
tr_status tr_stream_sync(tr_stream *stream, tr_error *err);

/* Commit all, and close and unlock the file that is appended to. The stream can still be used. */
tr_status tr_stream_rest(tr_stream *stream, tr_error *err);

/* Rest, and free the stream, also on failure. */
tr_status tr_stream_close(tr_stream *stream, tr_error *err);

#endif
