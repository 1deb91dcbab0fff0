/* Calling TyphonIO. A run of calls keeps its first failure, as in hdf5_common/calls.h. */
#ifndef TR_TYPHONIO_LIBRARY_H
#define TR_TYPHONIO_LIBRARY_H

#include "hdf5_common/calls.h"
#include "hdf5_common/driver.h"

#include <typhonio.h>

typedef struct tio_ids {
    hid_t *items;
    size_t count, room;
} tio_ids;

/* Zeroed, it is closed. */
typedef struct tio_handle {
    bool is_open, has_driver;
    TIO_File_t id;
    hid_t hdf5, driver; /* The same file as HDF5 knows it, and the journal's driver. */
    tio_ids made;       /* Dataspaces and property lists, open or not. */
} tio_handle;

typedef struct tio_calls {
    h5_calls h5;
    H5E_auto2_t printer; /* The application's. */
    void *printer_context;
    tio_handle *handle; /* The open file that the calls are for, or NULL. */
    tio_ids left;       /* Of the file that they have closed. */
    /* While a file is being opened. */
    tio_handle *opening;
    hid_t access;
    bool durable;
    bool parallel;
} tio_calls;

/* TyphonIO may be called only between these two, for one file: `open`, or else one that is opened
 * meanwhile. `action` completes "cannot ...". */
void tio_begin(tio_calls *calls, tio_handle *open, const char *action, tr_error *err);
tr_status tio_end(tio_calls *calls);

static inline bool tio_ok(const tio_calls *calls) { return calls->h5.status == TR_OK; }
/* Note what TyphonIO returned. True if that call, and all before it, went well. */
bool tio_check(tio_calls *calls, TIO_t result);

/* Open `how->path` in `how->mode`: through `io` if that is given, or else on all ranks of
 * `how->comm`. With neither, this process reads it by itself. */
bool tio_open(tio_calls *calls, const tr_open *how, tr_hdf5_io *io, tio_handle *handle);
/* For changes that TyphonIO has no calls for: only `hdf5` is open. */
bool tio_open_as_hdf5(tio_calls *calls, const tr_open *how, tr_hdf5_io *io, tio_handle *handle);
/* Also closes whatever is open in the file. */
void tio_close(tio_calls *calls, tio_handle *handle);

#endif
