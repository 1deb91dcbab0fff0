/* Opening a file with netCDF-C. */
#include "netcdf/file.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <netcdf.h>
#include <sys/file.h>
#include <unistd.h>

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
    static const int flags[] = {
        [TR_CDF2] = NC_64BIT_OFFSET, [TR_NETCDF4] = NC_NETCDF4, [TR_CDF5] = NC_64BIT_DATA};
    tr_nc_dataset *set = &file->set;
    int id = -1, previous,
        status = file->hdf5
                     ? NC_NOERR
                     : tr_netcdf_open(file->how.path, file->how.mode, flags[set->format], &id);
    tr_status rc = file->hdf5 ? tr_netcdf4_open(file->hdf5, 0, &id, &status, err) : TR_OK;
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
