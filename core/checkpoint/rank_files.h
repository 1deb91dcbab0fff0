/* Writing rank files, and making them from other ranks' bytes: copies (partner_copy.c) and
 * Reed-Solomon codes (erasure.c). Saving and restoring differ only in what is there and what is
 * wanted. */
#ifndef TR_CHECKPOINT_RANK_FILES_H
#define TR_CHECKPOINT_RANK_FILES_H

#include "base/stats.h"
#include "checkpoint/folder.h"
#include "checkpoint/placement.h"
#include "checkpoint/serialized.h"
#include "comm/group.h"
#include "storage/queue.h"

#define TR_BLOCK_BYTES (4 * TR_MIB)

typedef struct tr_rank_file_writer tr_rank_file_writer;

/* A rank of the application whose data this process saves: itself, or a server's client. */
typedef struct tr_save_client {
    int rank, node;
    const char *folder;
    tr_bytes serialized;
    bool keeps_manifest; /* One rank for each folder does. */
} tr_save_client;

/* This rank's work on the rank files of one checkpoint. A rank that fails keeps exchanging
 * messages, so that none waits for it; the first failure is kept in `failure` until
 * tr_save_state_finish(). */
typedef struct tr_save_state {
    const tr_group *group;
    tr_arena arena;
    tr_path folder;
    tr_manifest manifest;
    tr_placement placement;
    tr_queue *queue; /* Set to write in the background. */
    const tr_save_client
        *clients; /* In a save, which reads their serialized states. A restore reads `folder`. */
    size_t client_count;
    int64_t *hosts; /* In a save: for each rank, who in the group has it as a client. */
    tr_pages *block, *messages;
    tr_rank_file_writer *writers;
    tr_error failure;
} tr_save_state;

static inline int tr_save_state_host(const tr_save_state *state, int rank) {
    return state->hosts ? (int)state->hosts[rank] : rank;
}

/* Make `block` and `messages` large enough for all that follows. Local. */
tr_status tr_save_state_reserve(tr_save_state *state, tr_error *err);
void tr_save_state_note(tr_save_state *state, tr_status status, const tr_error *err);
/* Whether the background thread has finished with this rank's files. */
bool tr_save_state_done(const tr_save_state *state);
void tr_save_state_wait(tr_save_state *state);
/* Wait until they are on stable storage, and add the thread's time to `seconds`. Collective. */
tr_status tr_save_state_finish(tr_save_state *state, double *seconds, tr_error *err);

/* Rank files are written one at a time, from start to end: ask for a buffer, fill it, put it. After
 * a failure, and for a NULL writer, there is still a buffer. */
tr_rank_file_writer *tr_writer_open(tr_save_state *state, size_t rank_file, bool copy);
char *tr_writer_buffer(tr_save_state *state, tr_rank_file_writer *writer, int64_t bytes);
void tr_writer_put(tr_save_state *state, tr_rank_file_writer *writer, char *room, int64_t bytes);
/* With `known`, a rank file that does not have the manifest's checksum is a failure. Otherwise the
 * manifest gets `checksum`. */
void tr_writer_close(tr_save_state *state, tr_rank_file_writer *writer, uint64_t checksum,
                     bool known);

/* Local. */
void tr_save_state_write_serialized(tr_save_state *state, const tr_save_client *client);

/* protect.c: collective and agreed. `status` is a failure that this rank has already met. */
/* Make the rank files of the manifest's levels, and list them in it. A commit must follow. */
tr_status tr_save_state_save(tr_save_state *state, tr_status status, tr_stats *stats,
                             tr_error *err);
/* Finish, and write the manifests if all went well. */
tr_status tr_save_state_commit(tr_save_state *state, tr_status status, double *seconds,
                               tr_error *err);

/* A rank file that this rank has, to be read. Past its end, and after a failure, it gives zeros. */
typedef struct tr_rank_file_reader tr_rank_file_reader;
tr_rank_file_reader *tr_reader_open(tr_save_state *state, size_t rank_file, bool copy);
void tr_reader_read(tr_save_state *state, tr_rank_file_reader *reader, int64_t offset, char *data,
                    int64_t bytes);
void tr_reader_close(tr_rank_file_reader *reader);

/* Where a rank file goes. One that stays has `from` -1. */
typedef struct tr_copy_route {
    int from, to;
    bool from_copy, to_copy;
} tr_copy_route;

/* Send each of the first `count` rank files along its route. Collective. */
void tr_partner_copy(tr_save_state *state, const tr_copy_route *routes, size_t count);

/* Make the rank files that are not `present`: the parity when saving, the data when restoring.
 * Those that are present must be with the ranks that use them. Collective. */
void tr_erasure_complete(tr_save_state *state, const bool *present, bool parity);

#endif
