/* Writing pieces, and making them from other ranks' bytes: copies (ferry.c) and Reed-Solomon codes
 * (erasure.c). Saving and restoring differ only in what is there and what is wanted. */
#ifndef TR_CHECKPOINT_PIECES_H
#define TR_CHECKPOINT_PIECES_H

#include "base/stats.h"
#include "checkpoint/folder.h"
#include "checkpoint/image.h"
#include "checkpoint/placement.h"
#include "comm/group.h"
#include "storage/queue.h"

#define TR_BLOCK_BYTES (4 * TR_MIB)

typedef struct tr_sink tr_sink;

/* A rank of the application whose data this process saves: itself, or a server's client. */
typedef struct tr_ward {
    int rank, node;
    const char *folder;
    tr_bytes image;
    bool keeps_manifest; /* One rank for each folder does. */
} tr_ward;

/* This rank's work on the pieces of one checkpoint. A rank that fails keeps exchanging messages, so
 * that none waits for it; the first failure is kept in `failure` until tr_workshop_finish(). */
typedef struct tr_workshop {
    const tr_group *group;
    tr_arena arena;
    tr_path folder;
    tr_manifest manifest;
    tr_placement placement;
    tr_queue *stage;      /* Set to write in the background. */
    const tr_ward *wards; /* In a save, which reads their images. A restore reads `folder`. */
    size_t ward_count;
    int64_t *hosts; /* In a save: for each rank, who in the group has it as a ward. */
    tr_pages *block, *messages;
    tr_sink *sinks;
    tr_error failure;
} tr_workshop;

static inline int tr_workshop_host(const tr_workshop *shop, int rank) {
    return shop->hosts ? (int)shop->hosts[rank] : rank;
}

/* Make `block` and `messages` large enough for all that follows. Local. */
tr_status tr_workshop_reserve(tr_workshop *shop, tr_error *err);
void tr_workshop_note(tr_workshop *shop, tr_status status, const tr_error *err);
/* Whether the background thread has finished with this rank's pieces. */
bool tr_workshop_done(const tr_workshop *shop);
void tr_workshop_wait(tr_workshop *shop);
/* Wait until they are on stable storage, and add the thread's time to `seconds`. Collective. */
tr_status tr_workshop_finish(tr_workshop *shop, double *seconds, tr_error *err);

/* Pieces are written one at a time, from start to end: ask for room, fill it, put it. After a
 * failure, and for a NULL sink, there is still room. */
tr_sink *tr_sink_open(tr_workshop *shop, size_t piece, bool copy);
char *tr_sink_room(tr_workshop *shop, tr_sink *sink, int64_t bytes);
void tr_sink_put(tr_workshop *shop, tr_sink *sink, char *room, int64_t bytes);
/* With `known`, a piece that does not have the manifest's checksum is a failure. Otherwise the
 * manifest gets `checksum`. */
void tr_sink_close(tr_workshop *shop, tr_sink *sink, uint64_t checksum, bool known);

/* Local. */
void tr_workshop_write_image(tr_workshop *shop, const tr_ward *ward);

/* protect.c: collective and agreed. `status` is a failure that this rank has already met. */
/* Make the pieces of the manifest's levels, and list them in it. A commit must follow. */
tr_status tr_workshop_save(tr_workshop *shop, tr_status status, tr_stats *stats, tr_error *err);
/* Finish, and write the manifests if all went well. */
tr_status tr_workshop_commit(tr_workshop *shop, tr_status status, double *seconds, tr_error *err);

/* A piece that this rank has, to be read. Past its end, and after a failure, it gives zeros. */
typedef struct tr_spring tr_spring;
tr_spring *tr_spring_open(tr_workshop *shop, size_t piece, bool copy);
void tr_spring_read(tr_workshop *shop, tr_spring *spring, int64_t offset, char *data,
                    int64_t bytes);
void tr_spring_close(tr_spring *spring);

/* Where a piece goes. One that stays has `from` -1. */
typedef struct tr_trip {
    int from, to;
    bool from_copy, to_copy;
} tr_trip;

/* Send each of the first `count` pieces along its route. Collective. */
void tr_ferry(tr_workshop *shop, const tr_trip *routes, size_t count);

/* Make the pieces that are not `present`: the parity when saving, the data when restoring. Those
 * that are present must be with the ranks that use them. Collective. */
void tr_erasure_complete(tr_workshop *shop, const bool *present, bool parity);

#endif
