/* TyphonIO lets no caller choose how it uses HDF5, so the linker sends some of its calls here.
 *
 * - It ignores most of HDF5's failures, a failed write among them, and turns their printing off.
 *   Here they all reach a handler.
 * - It opens every file through MPI-IO and in HDF5's newest format, which a kill leaves unreadable.
 *   Here a file gets the oldest format, and one process changes it through a journal.
 * - It syncs a file to the disk whenever it closes it, which only a durable stream is to wait for.
 * - It calls H5close() with its last file, which would close the application's files too. It
 *   leaves some dataspaces and property lists to that call, so here they are closed with the file.
 * - It gives each state's name a chunk, and rewrites them all with each new state. */
#include "typhonio/library.h"

#include "support/mpi_errors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The linker gives the wrappers no context. It is NULL outside the backend's calls. */
static _Thread_local tio_calls *current;

/* TyphonIO starts to write at once, and a failure on one rank would leave the others waiting. */
static hid_t adopt(hid_t opened) {
    MPI_File *file = NULL;
    if (opened >= 0 && current->parallel &&
        H5Fget_vfd_handle(opened, current->access, (void **)&file) >= 0)
        tr_hold_mpi_errors(*file);
    return current->opening->hdf5 = opened;
}

/* Without the memory to note it, an identifier may stay open. */
static hid_t note(hid_t id) {
    tio_ids *ids = current && current->handle ? &current->handle->made : NULL;
    if (!ids || id < 0) return id;
    if (ids->count == ids->room) {
        hid_t *more = reallocarray(ids->items, 2 * ids->room + 64, sizeof *more);
        if (!more) return id;
        ids->items = more;
        ids->room = 2 * ids->room + 64;
    }
    return ids->items[ids->count++] = id;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
hid_t __real_H5Fcreate(const char *path, unsigned flags, hid_t creation, hid_t access);
hid_t __real_H5Fopen(const char *path, unsigned flags, hid_t access);
herr_t __real_H5Pset_dxpl_mpio(hid_t transfer, H5FD_mpio_xfer_t mode);
herr_t __real_H5Eset_auto2(hid_t stack, H5E_auto2_t handler, void *context);
herr_t __real_H5Fflush(hid_t file, H5F_scope_t scope);
herr_t __real_H5close(void);
hid_t __real_H5Pcreate(hid_t kind);
hid_t __real_H5Screate(H5S_class_t kind);
hid_t __real_H5Screate_simple(int ndims, const hsize_t *shape, const hsize_t *limits);
hid_t __real_H5Scopy(hid_t space);
hid_t __real_H5Dget_space(hid_t dataset);
hid_t __real_H5Dcreate2(hid_t parent, const char *name, hid_t type, hid_t space, hid_t link,
                        hid_t creation, hid_t access);

hid_t __wrap_H5Pcreate(hid_t kind) { return note(__real_H5Pcreate(kind)); }
hid_t __wrap_H5Screate(H5S_class_t kind) { return note(__real_H5Screate(kind)); }
hid_t __wrap_H5Scopy(hid_t space) { return note(__real_H5Scopy(space)); }
hid_t __wrap_H5Dget_space(hid_t dataset) { return note(__real_H5Dget_space(dataset)); }

hid_t __wrap_H5Screate_simple(int ndims, const hsize_t *shape, const hsize_t *limits) {
    return note(__real_H5Screate_simple(ndims, shape, limits));
}

hid_t __wrap_H5Dcreate2(hid_t parent, const char *name, hid_t type, hid_t space, hid_t link,
                        hid_t creation, hid_t access) {
    enum { NAMES_A_CHUNK = 128 };
    if (current && strcmp(name, "TIO_STATE_REF") == 0)
        H5Pset_chunk(creation, 1, &(hsize_t){NAMES_A_CHUNK});
    return __real_H5Dcreate2(parent, name, type, space, link, creation, access);
}

hid_t __wrap_H5Fcreate(const char *path, unsigned flags, hid_t creation, hid_t access) {
    if (!current || !current->opening) return __real_H5Fcreate(path, flags, creation, access);
    return adopt(__real_H5Fcreate(path, flags, creation, current->access));
}

hid_t __wrap_H5Fopen(const char *path, unsigned flags, hid_t access) {
    if (!current || !current->opening) return __real_H5Fopen(path, flags, access);
    return adopt(__real_H5Fopen(path, flags, current->access));
}

/* HDF5 refuses a collective transfer to a file that is not open through MPI-IO. */
herr_t __wrap_H5Pset_dxpl_mpio(hid_t transfer, H5FD_mpio_xfer_t mode) {
    return !current || current->parallel ? __real_H5Pset_dxpl_mpio(transfer, mode) : 0;
}

herr_t __wrap_H5Eset_auto2(hid_t stack, H5E_auto2_t handler, void *context) {
    return current ? 0 : __real_H5Eset_auto2(stack, handler, context);
}

herr_t __wrap_H5Fflush(hid_t file, H5F_scope_t scope) {
    return !current || current->durable ? __real_H5Fflush(file, scope) : 0;
}

herr_t __wrap_H5close(void) { return current ? 0 : __real_H5close(); }
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static herr_t note_absence(unsigned depth, const H5E_error2_t *entry, void *absent) {
    if (depth == 0) *(bool *)absent = entry->min_num == H5E_NOTFOUND;
    return 0;
}

/* TyphonIO learns whether an object exists by trying to open it. */
static herr_t on_failure(hid_t stack, void *context) {
    bool absent = false;
    H5Ewalk2(stack, H5E_WALK_UPWARD, note_absence, &absent);
    if (!absent) h5_check(context, -1);
    return 0;
}

void tio_begin(tio_calls *calls, tio_handle *open, const char *action, tr_error *err) {
    *calls = (tio_calls){.h5 = h5_begin(err, action, NULL), .handle = open};
    H5Eget_auto2(H5E_DEFAULT, &calls->printer, &calls->printer_context);
    H5Eset_auto2(H5E_DEFAULT, on_failure, &calls->h5);
    current = calls;
}

tr_status tio_end(tio_calls *calls) {
    tr_status rc = h5_end(&calls->h5);
    current = NULL;
    for (size_t i = 0; i < calls->left.count; i++)
        if (H5Iis_valid(calls->left.items[i]) > 0) H5Idec_ref(calls->left.items[i]);
    free(calls->left.items);
    H5Eset_auto2(H5E_DEFAULT, calls->printer, calls->printer_context);
    return tr_take_mpi_error(rc, calls->h5.err);
}

bool tio_check(tio_calls *calls, TIO_t result) {
    if (result == TIO_SUCCESS) return tio_ok(calls);
    char reason[TIO_STRLEN + 1] = "";
    TIO_Get_Error(result, reason);
    bool damaged = result == TIO_ERR_FILE_OPEN || result == TIO_ERR_UNSUPPORTED_FILETYPE ||
                   result == TIO_ERR_VERSION_MISMATCH || result == TIO_ERR_OBJECT_OPEN;
    h5_refuse(&calls->h5, damaged ? TR_ERR_CORRUPT : TR_ERR_IO, "TyphonIO says \"%s\"; %s", reason,
              damaged ? "the file is damaged or is not TyphonIO's: move it away, or restore it"
                      : "check the free space, and set TIO_VERBOSE=1 for more");
    return false;
}

/* The caller closes the property list. */
static hid_t make_access(const tr_open *how, tr_hdf5_io *io, tio_handle *handle) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    *handle = (tio_handle){.id = TIO_NULL, .hdf5 = H5I_INVALID_HID};
    if (io) handle->driver = tr_hdf5_install_driver(access, io);
    handle->has_driver = io && handle->driver >= 0;
    if (!io && how->comm != MPI_COMM_NULL) {
        H5Pset_fapl_mpio(access, how->comm, how->hints);
        /* Otherwise a rank whose write of metadata fails skips the barrier that follows. */
        H5Pset_coll_metadata_write(access, true);
    }
    H5Pset_file_locking(access, false, true);
    H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
    hsize_t alignment = how->alignment > 0 ? (hsize_t)how->alignment : 1;
    H5Pset_alignment(access, alignment > 65536 ? alignment : 65536, alignment);
    return access;
}

bool tio_open(tio_calls *calls, const tr_open *how, tr_hdf5_io *io, tio_handle *handle) {
    calls->access = make_access(how, io, handle);
    calls->parallel = !io && how->comm != MPI_COMM_NULL;
    calls->durable = how->durable;
    calls->opening = calls->handle = handle;
    MPI_Comm comm = calls->parallel ? how->comm : MPI_COMM_SELF;
    int rank;
    MPI_Comm_rank(comm, &rank);
    TIO_Access_t mode = how->mode == TR_OPEN_READ ? TIO_ACC_READONLY : TIO_ACC_READWRITESTRICT;
    if (h5_agree(&calls->h5, calls->parallel ? comm : MPI_COMM_NULL)) {
        TIO_t result = how->mode == TR_OPEN_CREATE
                           ? TIO_Create(how->path, &handle->id, TIO_ACC_REPLACE, "Tailrace", "", "",
                                        "", comm, MPI_INFO_NULL, rank)
                           : TIO_Open(how->path, &handle->id, mode, NULL, NULL, NULL, NULL, comm,
                                      MPI_INFO_NULL, rank);
        handle->is_open = result == TIO_SUCCESS;
        tio_check(calls, result);
    }
    calls->opening = NULL;
    H5Pclose(calls->access);
    return h5_agree(&calls->h5, calls->parallel ? comm : MPI_COMM_NULL);
}

bool tio_open_as_hdf5(tio_calls *calls, const tr_open *how, tr_hdf5_io *io, tio_handle *handle) {
    hid_t access = make_access(how, io, handle);
    if (tio_ok(calls)) handle->hdf5 = H5Fopen(how->path, H5F_ACC_RDWR, access);
    handle->is_open = h5_check(&calls->h5, handle->hdf5);
    H5Pclose(access);
    return tio_ok(calls);
}

void tio_close(tio_calls *calls, tio_handle *handle) {
    if (handle->is_open && handle->id != TIO_NULL) tio_check(calls, TIO_Close(handle->id));
    if (handle->is_open && handle->id == TIO_NULL) H5Fclose(handle->hdf5);
    if (handle->has_driver) H5FDunregister(handle->driver);
    calls->left = handle->made;
    calls->handle = NULL;
    *handle = (tio_handle){0};
}
