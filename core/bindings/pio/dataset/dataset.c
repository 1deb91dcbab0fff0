/* Opening and closing, and handing the file between netCDF-C and the direct path. */
#include "dataset/dataset.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int start(pio_dataset *set, const char *path, tr_open_mode mode, int flags) {
    /* Absolute, since netCDF takes some relative paths for URLs, and the program may move. */
    set->path = realpath(path, NULL);
    if (!set->path) return errno;
    set->writable = mode != TR_OPEN_READ;
    set->has_data = mode != TR_OPEN_CREATE;
    set->changed = mode == TR_OPEN_CREATE;
    int status = NC_NOERR, id = -1;
    if (!set->is_netcdf4) {
        status = tr_netcdf_open(set->path, mode, flags, &id);
    } else {
        tr_open how = {.path = set->path,
                       .name = set->path,
                       .mode = mode,
                       .direct = true,
                       .comm = MPI_COMM_NULL,
                       .hints = MPI_INFO_NULL,
                       .alignment = 4096};
        if (h5_open_journal(&how, &set->hdf5, &set->failure) != TR_OK) return NC_EIO;
        set->hdf5->io.only_grows = mode == TR_OPEN_UPDATE;
        if (tr_netcdf4_open(set->hdf5, flags, &id, &status, &set->failure) != TR_OK) return NC_EIO;
        if (set->writable) set->hdf5->how.mode = TR_OPEN_UPDATE;
    }
    if (!status) set->id = id;
    return status || !set->writable ? status : nc_set_fill(id, set->fill_mode, NULL);
}

int pio_dataset_create(pio_dataset *set, const char *path, int flags) {
    set->id = -1;
    set->is_netcdf4 = flags & NC_NETCDF4;
    set->fill_mode = set->is_netcdf4 ? NC_FILL : NC_NOFILL;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0) return errno;
    close(fd);
    return start(set, path, TR_OPEN_CREATE, flags);
}

int pio_dataset_open(pio_dataset *set, const char *path, bool writable) {
    set->id = -1;
    int fd = open(path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    if (fd < 0) return errno;
    tr_status rc = tr_nc_read_header(fd, &set->pool, &set->header, &set->failure);
    close(fd);
    set->is_netcdf4 = set->header.format == TR_NETCDF4;
    set->fill_mode = set->is_netcdf4 ? NC_FILL : NC_NOFILL;
    if (rc != TR_OK) return rc == TR_ERR_CORRUPT ? NC_ENOTNC : NC_EIO;
    return start(set, path, writable ? TR_OPEN_UPDATE : TR_OPEN_READ, 0);
}

int pio_dataset_acquire(pio_dataset *set) {
    if (set->id >= 0) return NC_NOERR;
    int status = NC_NOERR, id = -1;
    if (!set->is_netcdf4)
        status = tr_netcdf_open(set->path, TR_OPEN_UPDATE, 0, &id);
    else if (pio_netcdf4_detach(set, &set->failure) != TR_OK ||
             tr_netcdf4_open(set->hdf5, 0, &id, &status, &set->failure) != TR_OK)
        status = NC_EIO;
    if (status) return status;
    set->id = id;
    return nc_set_fill(id, set->fill_mode, NULL);
}

int pio_dataset_release(pio_dataset *set) {
    int status = set->id < 0 ? NC_NOERR : nc_close(set->id);
    if (status && set->is_netcdf4) nc_abort(set->id);
    set->id = -1;
    if (set->changed) set->header.places = NULL;
    set->changed = false;
    if (!set->hdf5 || !set->writable) return status;
    /* What netCDF-C could not finish must not become part of the file. */
    if (status) set->hdf5->io.journal.abandoned = true;
    set->hdf5->io.only_grows = true;
    return status ? status : pio_stored(pio_netcdf4_detach(set, &set->failure));
}

int pio_dataset_close(pio_dataset *set) {
    int status = pio_dataset_release(set);
    tr_error later;
    if (set->hdf5) set->hdf5->defined = status;
    if (set->hdf5 && h5_close(set->hdf5, status ? &later : &set->failure) != TR_OK && !status)
        status = NC_EIO;
    tr_pool_free(&set->pool);
    free(set->datasets);
    free(set->path);
    return status;
}
