/* Opening a file with netCDF-C. */
#include "netcdf/file.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <netcdf.h>
#include <sys/file.h>
#include <unistd.h>

enum { BUFFER_BYTES = 128 << 10 }; /* For classic files. */

static int open_library(const tr_netcdf_file *file, int *id) {
    static const int flags[] = {
        [TR_CDF2] = NC_64BIT_OFFSET, [TR_NETCDF4] = NC_NETCDF4, [TR_CDF5] = NC_64BIT_DATA};
    size_t buffer_bytes = BUFFER_BYTES;
    const tr_open *how = &file->how;
    if (how->mode == TR_OPEN_CREATE)
        return nc__create(how->path, NC_CLOBBER | flags[file->set.format], 0, &buffer_bytes, id);
    return nc__open(how->path, how->mode == TR_OPEN_READ ? NC_NOWRITE : NC_WRITE, &buffer_bytes,
                    id);
}

typedef struct interception {
    h5_file *file;
    h5_calls calls;
} interception;

static herr_t configure(hid_t access, void *context) {
    interception *i = context;
    if (i->file->journaled)
        h5_own(&i->calls, tr_hdf5_install_driver(access, &i->file->io));
    else
        h5_set_locking(&i->calls, i->file, i->file->how.path, access);
    return i->calls.status == TR_OK ? 0 : -1;
}

/* netCDF-C takes no HDF5 settings from its caller. It makes its own lists of them, from the class
 * that H5P_FILE_ACCESS names. So during the call that name stands for a subclass, whose constructor
 * adds the journal's driver. Threads must not call netCDF-C or parallel HDF5 at once in any case.
 */
static tr_status open_netcdf4(const tr_netcdf_file *file, int *id, int *status, tr_error *err) {
    interception i = {file->hdf5, h5_begin(err, "open the file", NULL)};
    hid_t usual = H5P_FILE_ACCESS;
    hid_t subclass = H5Pcreate_class(usual, "tailrace", configure, &i, NULL, NULL, NULL, NULL);
    if (h5_own(&i.calls, subclass) < 0) return h5_end(&i.calls);
    h5_provide_zstd();
    H5P_CLS_FILE_ACCESS_ID_g = subclass;
    *status = open_library(file, id);
    H5P_CLS_FILE_ACCESS_ID_g = usual;
    if (!*status && i.file->journaled && i.file->io.handles == 0)
        h5_refuse(&i.calls, TR_ERR_PLUGIN,
                  "netCDF-C uses another HDF5 than Tailrace; build both with the same");
    tr_status rc = h5_end(&i.calls);
    if (rc != TR_OK && !*status) nc_close(*id);
    return rc;
}

/* Why HDF5 could not open an existing file, which netCDF does not pass on. */
static tr_status diagnose(const tr_netcdf_file *file, tr_error *err) {
    int fd = open(file->how.path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return tr_fail_system(err, errno, "open", "the file");
    bool locked = tr_file_lock(fd, LOCK_SH) == EWOULDBLOCK;
    close(fd);
    if (locked)
        return tr_fail(err, TR_ERR_IO,
                       "another program is writing the file, and has locked it; end that one, or "
                       "turn locking off with HDF5_USE_FILE_LOCKING=FALSE");
    return tr_fail(err, TR_ERR_CORRUPT,
                   "HDF5 cannot open the file, which is damaged or was cut short; restore it, or "
                   "if its writer was killed, try `h5clear -s`");
}

tr_status tr_netcdf_attach(tr_netcdf_file *file, tr_error *err) {
    tr_nc_dataset *set = &file->set;
    int id = -1, previous, status = file->hdf5 ? NC_NOERR : open_library(file, &id);
    tr_status rc = file->hdf5 ? open_netcdf4(file, &id, &status, err) : TR_OK;
    if (rc == TR_OK)
        rc = status == NC_EHDFERR && file->how.mode != TR_OPEN_CREATE
                 ? diagnose(file, err)
                 : tr_nc_result(set, status, "open", file->how.name, err);
    if (rc != TR_OK) return rc;
    set->id = id;
    set->defining = file->how.mode == TR_OPEN_CREATE;
    tr_nc_forget_dimensions(set);
    if (file->how.mode == TR_OPEN_READ) return TR_OK;
    return tr_nc_result(set, nc_set_fill(id, NC_NOFILL, &previous), "open", file->how.name, err);
}
