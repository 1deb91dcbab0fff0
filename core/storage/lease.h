/* A stand-in for a lock, where a file system has none that other nodes see.
 *
 * The holder keeps a random token in the lock's file, and a thread of its own restores the token
 * if it changes. A writer that finds the file puts its own token there and waits. If that one
 * stays, the holder is dead. So nothing is written while there is only one writer. */
#ifndef TR_STORAGE_LEASE_H
#define TR_STORAGE_LEASE_H

#include "storage/filesystem.h"

typedef struct tr_lease tr_lease;

/* Take the lease that lies at `offset` of the file `path`. Unless this process has just created
 * the file, that takes some seconds. `*lease` is NULL if a live writer has it. */
tr_status tr_lease_take(const char *path, int64_t offset, bool created, tr_lease **lease,
                        tr_error *err);
void tr_lease_release(tr_lease *lease);

#endif
