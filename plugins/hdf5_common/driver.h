/* The HDF5 file driver that hands all I/O to a journal. It stores nothing about itself in the file,
 * so any driver reads what it wrote.
 *
 * Open the journal, install the driver, and open the journal's `path` with HDF5. H5Fflush() or
 * H5Fclose(), and then tr_journal_commit(), make the changes part of the file. */
#ifndef TR_HDF5_COMMON_DRIVER_H
#define TR_HDF5_COMMON_DRIVER_H

#include "support/journal.h"

#include <hdf5.h>

typedef struct tr_hdf5_io {
    tr_journal journal;
    int handles; /* How often HDF5 has the file open through this. */
    /* Set it around H5Dwrite(), so that values are not held back. HDF5 also takes its global heap
     * for raw data, and that must be. */
    bool writes_data;
    /* Room at the end of the file is never given back, so what is allocated there reads as zeros,
     * and the last commit does not use it. */
    bool only_grows;
    const void *placeholder;    /* A write from here is dropped, and its place is noted in */
    int64_t placeholder_offset; /* this. */
} tr_hdf5_io;

/* Make `access` do its I/O through `io`. Returns the driver, for H5FDunregister(). */
hid_t tr_hdf5_install_driver(hid_t access, tr_hdf5_io *io);

#endif
