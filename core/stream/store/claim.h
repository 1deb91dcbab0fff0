/* The right to create a file, which a lock on NAME.writing stands for. The lock is not on the
 * draft, because on Lustre and NFS it would collide with those that HDF5 and MPI-IO take there. */
#ifndef TR_STREAM_STORE_CLAIM_H
#define TR_STREAM_STORE_CLAIM_H

#include "stream/store/filesystem.h"

typedef struct tr_claim {
    bool held;
    int fd;
    tr_path path;
} tr_claim;

/* Make the directory of `path`, and fail if a live writer has claimed it. Where locks cannot be
 * had, the write goes unguarded. */
tr_status tr_claim_take(tr_claim *claim, const char *path, bool durable, tr_error *err);
void tr_claim_release(tr_claim *claim);
tr_status tr_fail_busy(const char *path, tr_error *err);

#endif
