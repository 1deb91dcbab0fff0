#include "netcdf4_common/netcdf4.h"

/* netCDF-C reads and writes a classic file in blocks of this size. */
enum { BUFFER_BYTES = 32 << 10 };

int tr_netcdf_open(const char *path, tr_open_mode mode, int flags, int *id) {
    size_t buffer_bytes = BUFFER_BYTES;
    if (mode == TR_OPEN_CREATE) return nc__create(path, NC_CLOBBER | flags, 0, &buffer_bytes, id);
    return nc__open(path, mode == TR_OPEN_READ ? NC_NOWRITE : NC_WRITE, &buffer_bytes, id);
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
tr_status tr_netcdf4_open(h5_file *file, int flags, int *id, int *status, tr_error *err) {
    interception i = {file, h5_begin(err, "open the file", NULL)};
    hid_t usual = H5P_FILE_ACCESS;
    hid_t subclass = H5Pcreate_class(usual, "tailrace", configure, &i, NULL, NULL, NULL, NULL);
    if (h5_own(&i.calls, subclass) < 0) return h5_end(&i.calls);
    h5_provide_zstd();
    H5P_CLS_FILE_ACCESS_ID_g = subclass;
    *status = tr_netcdf_open(file->how.path, file->how.mode, flags | NC_NETCDF4, id);
    H5P_CLS_FILE_ACCESS_ID_g = usual;
    if (!*status && i.file->journaled && i.file->io.handles == 0)
        h5_refuse(&i.calls, TR_ERR_PLUGIN,
                  "netCDF-C uses another HDF5 than Tailrace; build both with the same");
    tr_status rc = h5_end(&i.calls);
    if (rc != TR_OK && !*status) nc_close(*id);
    return rc;
}
