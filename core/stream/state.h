/* A stream's state, and the steps of a write. Private to this folder. */
#ifndef TR_STREAM_STATE_H
#define TR_STREAM_STATE_H

#include "file/output.h"
#include "server/client.h"
#include "server/forwarded.h"
#include "stream/key.h"
#include "stream/stream.h"

/* An output, and what the stream knows of the last write to it. */
typedef struct tr_write {
    struct tr_write *next;
    tr_output output;
    uint64_t file;    /* The digest of its path. */
    unsigned marks;   /* For written.h, once it is committed. */
    uint64_t meaning; /* tr_meaning_digest(), plus the stream's `once`. */
    tr_key key;
    int64_t bytes;
    void (*finished)(void *context, tr_status status);
    void *context;
} tr_write;

struct tr_stream {
    tr_stream *next;         /* Among the services' writers. */
    tr_stream_config config; /* But for `file`, which the access keeps up to date. */
    tr_services *services;
    tr_file_access access;
    bool completed; /* The site's defaults are in the access's settings. */

    tr_write *current;  /* Open for appending. */
    tr_write *pending;  /* Being written in the background, oldest first. */
    tr_write *spare;    /* Allocated before the ranks agree, for the next file. */
    uint64_t file_name; /* A digest of the last file's name, without its directory. */
    tr_written gaps;    /* Marks the variables whose gaps have been warned of. */

    tr_client client;       /* If it is `forwarded`. */
    tr_forwarded_maps maps; /* On a server. */

    /* Digests of a file's name and its `once` variables: of the write in hand, where it is 0 if
     * there are none, and of the last that was accepted. */
    uint64_t once, once_stored;
    uint64_t once_sums[]; /* Each variable's, and room for one more. */
};

/* exists.c. All local. */
/* `exists` as it applies to this write. */
tr_exists tr_exists_policy(const tr_stream *stream, const tr_request *request);
/* On rank 0: look at what is there, and decide by `exists` and the key. */
tr_status tr_exists_decide(const tr_stream *stream, const tr_request *request, tr_key key,
                           tr_output_mode *mode, tr_error *err);

/* conflicts.c. All local. */
/* A digest of what the request's numbers stand for, and of which variables are fixed. While it
 * stays the same, records are added without another look at the file. */
uint64_t tr_meaning_digest(const tr_request *request);
/* Whether tr_conflicts_check() could find anything, so that it is worth opening the file. */
bool tr_conflicts_possible(const tr_file_access *access, const tr_request *request);
/* Fail if the request would change the meaning of what the open `file` holds. */
tr_status tr_conflicts_check(const tr_file_access *access, const tr_request *request, void *file,
                             tr_error *err);

/* once.c */
/* Set the stream's `once`. Collective, with one reduction if the request has such variables. */
tr_status tr_once_digest(tr_stream *stream, const tr_request *request, tr_error *err);
/* On rank 0, after that: fail if the file has other values of them. */
tr_status tr_once_check(const tr_stream *stream, const tr_request *request, tr_error *err);

/* peek.c: read `item` on this rank alone. */
tr_status tr_stream_peek(const tr_stream *stream, const char *path, tr_item *item, tr_arena *arena,
                         tr_error *err);

/* collisions.c: agree on `status`, then drop from the request what its policies leave alone. */
tr_status tr_collisions_resolve(tr_stream *stream, tr_request *request, tr_status status,
                                bool *abandoned, tr_error *err);

/* pending.c */
/* Commit or abandon a write that is in no list, and tell whoever waits for it. */
tr_status tr_write_commit(tr_stream *stream, tr_write *write, tr_status status, tr_error *err);
/* Commit the oldest `count` pending writes. */
tr_status tr_pending_commit(tr_stream *stream, int64_t count, tr_error *err);
/* Close the file that is open for appending, and with `unlock` also give up its lock. */
tr_status tr_current_close(tr_stream *stream, bool unlock, tr_error *err);
/* Local. Keep a closed write's memory for the next. */
void tr_write_recycle(tr_stream *stream, tr_write *write);

#endif
