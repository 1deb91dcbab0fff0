/* A window that the other ranks of a node can write into, which saves two of a message's three
 * copies. A zeroed tr_commons is empty.
 *
 * It is System V memory: no kill leaves it behind, a full /dev/shm does not fault it, it crosses
 * the user namespaces of rootless containers, and a rank can go without it alone. */
#ifndef TR_STREAM_MOVE_COMMONS_H
#define TR_STREAM_MOVE_COMMONS_H

#include <tailrace/types.h>

/* What another rank needs to find it. Zeroed, it offers nothing. */
typedef struct tr_offer {
    int node, id;
    int64_t bytes;
    uint64_t token; /* In another IPC namespace, the id may name other memory. */
} tr_offer;

typedef struct tr_commons {
    char *data;
    tr_offer offer;
} tr_commons;

/* Make room for `bytes`, or leave it empty if the system has none to share. */
void tr_commons_reserve(tr_commons *commons, int64_t bytes);
/* Map another rank's, or leave it empty if that cannot be reached. */
void tr_commons_join(tr_commons *commons, const tr_offer *offer);
void tr_commons_leave(tr_commons *commons);

#endif
