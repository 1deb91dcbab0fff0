/* A shared segment: memory that the other ranks of a node can map, which saves two of a message's
 * three copies. A zeroed tr_segment is empty.
 *
 * It is System V memory: no kill leaves it behind, a full /dev/shm does not fault it, it crosses
 * the user namespaces of rootless containers, and a rank can go without it alone. */
#ifndef TR_STORAGE_SEGMENT_H
#define TR_STORAGE_SEGMENT_H

#include <tailrace/types.h>

/* What another rank needs to find it. With no bytes, it stands for none. */
typedef struct tr_segment_handle {
    int64_t id, bytes;
    uint64_t token; /* In another IPC namespace, the id may name other memory. */
    uint64_t owner; /* Stays the same when its owner replaces it by a larger one. */
} tr_segment_handle;

typedef struct tr_segment {
    char *data;
    tr_segment_handle handle;
} tr_segment;

/* Make room for `bytes`, or leave it empty if the system has none to share. */
void tr_segment_reserve(tr_segment *segment, int64_t bytes);
/* Map another rank's. Its `data` is NULL if that cannot be reached. */
void tr_segment_attach(tr_segment *segment, const tr_segment_handle *handle);
void tr_segment_detach(tr_segment *segment);

#endif
