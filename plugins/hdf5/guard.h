/* Atomic changes to an HDF5 file that one process has open.
 *
 * HDF5 updates its structures in place, so a kill in the middle of a flush can cost the whole file.
 * The guard holds such updates back until the commit. It then records them in FILE.journal and
 * applies them, in an order that leaves earlier records readable after each step. Whoever opens the
 * file next finishes a commit that was cut short. */
#ifndef TR_HDF5_GUARD_H
#define TR_HDF5_GUARD_H

#include <hdf5.h>
#include <tailrace/backend.h>

typedef struct h5_change {
    int64_t offset, bytes;
    size_t at;    /* Of its new bytes in the guard's `held`. */
    int priority; /* Lower ones are applied first. */
} h5_change;

typedef struct h5_guard {
    char *path, *journal_path;
    int fd, journal_fd; /* A new file has no journal, as no one sees it before it is complete. */
    bool durable;
    int64_t allocated_bytes; /* HDF5's end of allocation. */
    int64_t committed_bytes; /* The same at the last commit: what lies beyond is not in use. */
    int64_t file_bytes;
    int failure; /* An errno. HDF5 cannot recover from failed writes, so it is never told. */

    h5_change *changes;
    size_t change_count, change_capacity;
    char *held, *journal;
    size_t held_bytes, held_capacity, journal_capacity;

    bool unfinished;      /* A commit failed half way. */
    bool abandoned;       /* Writes are dropped. */
    bool writes_data;     /* Raw data is not held back. */
    const void *decoy;    /* A write from here is dropped, and its place is noted in */
    int64_t decoy_offset; /* this. */
} h5_guard;

tr_status h5_guard_open(h5_guard *guard, const tr_open *how, bool locking, tr_error *err);
/* Cuts off what was written and not committed. */
void h5_guard_close(h5_guard *guard);

void h5_guard_write(h5_guard *guard, H5FD_mem_t kind, int64_t offset, const char *data,
                    size_t bytes);
bool h5_guard_read(h5_guard *guard, int64_t offset, char *data, size_t bytes);
tr_status h5_guard_commit(h5_guard *guard, tr_error *err);

/* Finish the commit that a dead process left, if there is one. */
tr_status h5_guard_repair(const char *path, tr_error *err);

/* driver.c: make `access` do its I/O through `guard`. Returns the driver, for H5FDunregister(). */
hid_t h5_guard_install(hid_t access, h5_guard *guard);

#endif
