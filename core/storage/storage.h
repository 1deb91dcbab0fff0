/* One rank's reads and writes of a file's bytes. The file is opened on first use. */
#ifndef TR_STORAGE_STORAGE_H
#define TR_STORAGE_STORAGE_H

#include "base/pages.h"

#include <mpi.h>

typedef struct tr_storage {
    const char *path;
    const char *name; /* For messages. */
    bool reading;
    bool mpiio;
    /* Otherwise, write with O_DSYNC: an NFS client then sends only the bytes that were written, and
     * not the rest of their page, which another node may have changed. */
    bool synchronous;
    bool closes; /* Other nodes are sure to see its writes only once it is closed. */
    MPI_Info hints;
    /* Large writes bypass the page cache, copied through `bounce` if they are not aligned. */
    bool uncached;
    tr_pages *bounce;

    /* Optional. Sees the bytes of each transfer, in pieces of any order, in the thread that makes
     * it. */
    void (*observe)(void *observer, int64_t offset, const char *data, int64_t bytes);
    void *observer;

    bool opened;
    bool used; /* It is, or has been, open. */
    int fd, direct_fd;
    MPI_File file;
} tr_storage;

/* Write, or read if the storage is for reading. */
tr_status tr_storage_transfer(tr_storage *storage, int64_t offset, char *data, int64_t bytes,
                              tr_error *err);
/* Put what was written on stable storage. */
tr_status tr_storage_sync(tr_storage *storage, tr_error *err);
/* Some file systems report a failed write only here. It may be used again afterwards. */
tr_status tr_storage_close(tr_storage *storage, tr_error *err);

/* Ask for the file's blocks in one piece, where that is quick. Only a full disk is an error. */
tr_status tr_storage_allocate(tr_storage *storage, int64_t offset, int64_t bytes, tr_error *err);

#endif
