/* Making rank files from other ranks' bytes: copies (partner_copy.c) and Reed-Solomon codes
 * (erasure.c). Saving and restoring differ only in what is there and what is wanted. */
#ifndef TR_CHECKPOINT_REDUNDANCY_H
#define TR_CHECKPOINT_REDUNDANCY_H

#include "checkpoint/placement.h"
#include "checkpoint/rank_writer.h"
#include "comm/group.h"

#define TR_MESSAGE_BYTES (512 * TR_KIB)

/* A rank of the application whose files this process has: itself, or a server's client. */
typedef struct tr_save_client {
    tr_group_place place;
    const char *folder;
    tr_bytes serialized; /* In a save. A restore reads `folder`. */
    bool keeps_manifest; /* One rank for each folder does. */
} tr_save_client;

/* This process's part in one redundancy group. */
typedef struct tr_redundancy {
    tr_group group; /* The processes that have its ranks as clients. */
    tr_arena arena;
    tr_manifest manifest;
    tr_placement placement;
    int64_t *hosts; /* By index: who in `group` has that rank. */
    const tr_save_client *clients;
    size_t client_count;
    tr_writers writers;
    tr_pages messages;
} tr_redundancy;

/* All local. */
/* Make `messages` large enough for all that follows. */
tr_status tr_redundancy_reserve(tr_redundancy *r, tr_error *err);
/* The client with this index, or NULL if another process has it. */
const tr_save_client *tr_redundancy_client(const tr_redundancy *r, int index);
/* Collective over `group`, if that is open. */
void tr_redundancy_free(tr_redundancy *r);

/* The bytes of a rank file, from memory or from storage. Past their end, and after a failure, which
 * stays in `failure`, it gives zeros. */
typedef struct tr_file_source {
    tr_bytes bytes;
    tr_layered_file *file;
    tr_error failure;
} tr_file_source;

void tr_file_source_open(tr_file_source *source, const tr_save_client *client,
                         tr_rank_file_name name, int64_t bytes);
void tr_file_source_read(tr_file_source *source, int64_t offset, char *data, int64_t bytes);
void tr_file_source_close(tr_file_source *source);

/* A rank file that goes to another process, or comes from one. */
typedef struct tr_copy {
    int peer;
    const tr_save_client *client; /* Whose bytes are sent, or into whose folder they go. */
    tr_rank_file_name name;
    int64_t bytes;
    uint64_t checksum; /* For the receiver, which keeps only a file that has it. */
    bool intact;       /* Set by the receiver. */
} tr_copy;

typedef struct tr_copies {
    size_t count;
    tr_copy *items;
} tr_copies;

/* A process sends one file and receives one at a time, in the order of its lists. So that none
 * waits for ever, all lists must follow one order, or no process may receive more than one file. */
void tr_partner_copy(tr_redundancy *r, const tr_group *group, tr_copies sends, tr_copies receives);

/* Make the rank files that are not `present`: the parity when saving, whose checksums then go in
 * the manifest, and the data when restoring. Those that are present must be with the ranks that use
 * them. Collective over the redundancy group. */
void tr_erasure_complete(tr_redundancy *r, const bool *present);

#endif
