/* A stand-in for a lock, where a file system has none that other nodes see.
 *
 * The lock's file names the process that holds the lease. A writer that finds the file adds a
 * challenge, and waits. A thread of the holder erases any challenge, so if it stays, the holder is
 * dead or suspended, and the writer takes over. An unchallenged holder writes only once.
 */
#ifndef TR_STORAGE_LEASE_H
#define TR_STORAGE_LEASE_H

#include "storage/filesystem.h"

typedef struct tr_lease tr_lease;

/* Take the lease that lies at `offset` of the file `path`. Unless this process has just created
 * the file, that takes some seconds. `*lease` is NULL if a live writer has it. */
tr_status tr_lease_take(const char *path, int64_t offset, bool created, tr_lease **lease,
                        tr_error *err);
/* Whether another writer has taken over. Here and below, `lease` may be NULL. */
bool tr_lease_is_lost(const tr_lease *lease);
void tr_lease_release(tr_lease *lease);

#endif
