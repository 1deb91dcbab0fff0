/* The right to write a file, which a lock on NAME.writing stands for. The lock is not on the file
 * itself, because on Lustre and NFS it would collide with those that HDF5 and MPI-IO take there. */
#ifndef TR_STORAGE_LOCK_H
#define TR_STORAGE_LOCK_H

#include "storage/lease.h"

typedef struct tr_lock {
    bool held;
    bool busy;      /* The last attempt found another writer. */
    bool abandoned; /* NAME.writing was there already, so the last holder was killed. */
    int fd;
    tr_lease *lease;          /* Or NULL, where every node sees the lock. */
    uint32_t tempfile_number; /* As last noted, which may have been by that holder. */
    tr_path path;
} tr_lock;

/* Make the directory of `path`, and fail if a live writer has its lock. */
tr_status tr_lock_take(tr_lock *lock, const char *path, bool durable, tr_error *err);
/* Note the number of the holder's temporary file, so that the next finds it without listing the
 * folder. */
void tr_lock_note(tr_lock *lock, uint32_t tempfile_number);
void tr_lock_release(tr_lock *lock);
tr_status tr_fail_busy(const char *path, tr_error *err);

#endif
