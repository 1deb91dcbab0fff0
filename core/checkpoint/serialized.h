/* One rank's variables as a run of bytes: a header that lists them, then their packed elements. It
 * is never built in memory; any part of it is produced on demand. */
#ifndef TR_CHECKPOINT_SERIALIZED_H
#define TR_CHECKPOINT_SERIALIZED_H

#include "checkpoint/file.h"
#include "file/request.h"

/* These two are the stored format, in the machine's byte order. */
typedef struct tr_serialized_header {
    uint64_t magic;
    int64_t sequence, rank, count;
} tr_serialized_header;

typedef struct tr_serialized_entry {
    uint64_t name, type, shape, place; /* Digests. `place` is where it lies in a global array. */
    int64_t offset, bytes;
} tr_serialized_entry;

typedef struct tr_serialized_state {
    size_t count;
    tr_packer *packers;
    tr_serialized_header *header; /* The entries follow it. */
    tr_serialized_entry *entries;
    int64_t *found; /* The variables' offsets in the stored state that was matched, or -1. */
    int64_t header_bytes, bytes;
    char *element; /* Room for one. */
} tr_serialized_state;

/* Of the request's items, in its arena. It reads the application's memory for as long as it is
 * used. */
tr_status tr_serialized_make(const tr_request *request, int64_t sequence, int rank,
                             tr_serialized_state *serialized, tr_error *err);
tr_bytes tr_serialized_bytes(tr_serialized_state *serialized);
/* The checksum of one variable's packed elements. */
tr_status tr_serialized_sum(tr_serialized_state *serialized, size_t variable, uint64_t *sum,
                            tr_error *err);

tr_status tr_serialized_read_header(const tr_bytes *stored, tr_serialized_header *header,
                                    tr_error *err);
/* Find each of the serialized state's variables in a stored one. A
 * variable that is missing, or has another type or shape, is TR_ERR_VALUE. `moved` is set if the
 * arrays are the same but this rank had another part of one. */
tr_status tr_serialized_match(tr_serialized_state *serialized, const tr_request *request,
                              const tr_bytes *stored, bool *moved, tr_error *err);
/* Fill the application's memory from the stored serialized state that was matched. */
tr_status tr_serialized_unpack(const tr_serialized_state *serialized, const tr_bytes *stored,
                               tr_error *err);

/* Turn a copy of the request's `items` to `memory`, which has room for the serialized state. Once a
 * read has filled them, `memory` counts as matched. */
tr_status tr_serialized_stage(tr_serialized_state *serialized, tr_item *items, char *memory,
                              tr_arena *arena, tr_error *err);

#endif
