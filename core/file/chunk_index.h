/* Where compressed chunks lie. Only the rank that has the file open knows the format's chunk index,
 * so the aggregators ask it, for many chunks at a time. */
#ifndef TR_FILE_CHUNK_INDEX_H
#define TR_FILE_CHUNK_INDEX_H

#include "comm/group.h"
#include "plan/aggregators.h"

typedef struct tr_chunk_entry {
    int64_t variable, number; /* Chunks are numbered in C order. */
    tr_chunk place;           /* A negative offset: rank 0 has failed. No bytes: there is none. */
} tr_chunk_entry;

/* The chunks that a file has of a variable. */
typedef struct tr_chunk_table {
    size_t count;
    const tr_chunk *chunks;
    const int64_t *numbers; /* Rising; NULL if it has all. */
} tr_chunk_table;

typedef struct tr_chunk_index {
    const tr_group *group;
    tr_aggregators aggregators; /* The first is rank 0. */
    tr_status (*look_up)(void *context, tr_chunk_entry *entry, tr_error *err);
    void *context;
} tr_chunk_index;

/* Complete the places of this rank's entries. All aggregators call it, and rank 0 serves one after
 * another. A failure is rank 0's alone. */
tr_status tr_chunk_index_ask(const tr_chunk_index *index, tr_chunk_entry *entries, size_t count,
                             tr_error *err);

#endif
