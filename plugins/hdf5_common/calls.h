/* A run of HDF5 calls that keeps its first failure and closes its handles at the end.
 *
 * Calls after a failure are still made. With an invalid handle they do nothing, and in parallel
 * they keep this rank in step with the others. */
#ifndef TR_HDF5_CALLS_H
#define TR_HDF5_CALLS_H

#include <hdf5.h>
#include <tailrace/backend.h>

typedef struct h5_calls {
    tr_error *err;
    const char *action, *name; /* "cannot ACTION 'NAME'" */
    tr_status status;
    int count;
    hid_t handles[12];
} h5_calls;

static inline h5_calls h5_begin(tr_error *err, const char *action, const char *name) {
    return (h5_calls){.err = err, .action = action, .name = name};
}

/* Note a negative result as a failure, with HDF5's reason. Returns whether it was good. */
bool h5_check(h5_calls *calls, int64_t result);
/* Likewise, and close the handle in h5_end(). */
hid_t h5_own(h5_calls *calls, hid_t handle);
/* Fail for another reason, unless the calls have failed already. */
void h5_refuse(h5_calls *calls, tr_status status, const char *format, ...) TR_PRINTF(3, 4);
/* Zeroed memory from malloc(); NULL fails the calls. */
void *h5_allocate(h5_calls *calls, size_t count, size_t item_bytes);
/* Collective. Whether no rank has failed so far: all must make the same changes to a file. */
bool h5_agree(h5_calls *calls, MPI_Comm comm);
tr_status h5_end(h5_calls *calls);

/* A dataspace of `rank` dimensions. With `records` not negative, an unlimited one comes first. */
hid_t h5_space(int64_t records, int ndims, const int64_t *shape);
/* The answer of a call such as H5Lexists(). It fails the calls if the file could not be read. */
bool h5_found(h5_calls *calls, htri_t answer);
/* Whether every link along `path` exists. */
bool h5_exists(h5_calls *calls, hid_t file, const char *path);

#endif
