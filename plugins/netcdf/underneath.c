/* What netCDF has no call for is done to the file itself, or through HDF5. */
#include "netcdf/file.h"

#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static tr_status rewind_classic(const tr_netcdf_file *file, tr_error *err) {
    int fd = open(file->path, O_WRONLY | O_CLOEXEC);
    int code = fd < 0 ? errno : tr_nc_write_record_count(fd, file->set.format, file->set.records);
    if (fd >= 0 && close(fd) != 0 && !code) code = errno;
    return code ? tr_fail_system(err, code, "rewind", "the file") : TR_OK;
}

typedef struct dataset_name {
    char *group;
    char leaf[NC_MAX_NAME + 1];
} dataset_name;

static int name_dataset(tr_pool *pool, const tr_nc_variable *variable, dataset_name *name) {
    size_t length = 0;
    int status = nc_inq_grpname_len(variable->group, &length);
    name->group = TR_POOL_NEW(pool, char, length + 2);
    if (!status)
        status = name->group ? nc_inq_grpname_full(variable->group, NULL, name->group) : NC_ENOMEM;
    return status ? status : nc_inq_varname(variable->group, variable->id, name->leaf);
}

static bool shrink(hid_t file, const dataset_name *name, hsize_t records) {
    /* netCDF's name for a variable that is called like a dimension but is not its coordinate. */
    char other[sizeof name->leaf + 16];
    (void)snprintf(other, sizeof other, "_nc4_non_coord_%s", name->leaf);
    hid_t group = H5Gopen2(file, name->group, H5P_DEFAULT);
    hid_t dataset =
        H5Dopen2(group, H5Lexists(group, other, H5P_DEFAULT) > 0 ? other : name->leaf, H5P_DEFAULT);
    hid_t space = H5Dget_space(dataset);
    hsize_t shape[H5S_MAX_RANK];
    bool done = H5Sget_simple_extent_dims(space, shape, NULL) > 0;
    if (done && shape[0] > records) {
        shape[0] = records;
        done = H5Dset_extent(dataset, shape) >= 0;
    }
    H5Sclose(space);
    H5Dclose(dataset);
    H5Gclose(group);
    return done;
}

static tr_status shrink_all(const tr_netcdf_file *file, const dataset_name *names, size_t count,
                            tr_error *err) {
    bool done = false;
    H5E_BEGIN_TRY {
        hid_t opened = H5Fopen(file->path, H5F_ACC_RDWR, H5P_DEFAULT);
        done = opened >= 0;
        for (size_t i = 0; done && i < count; i++)
            done = shrink(opened, &names[i], (hsize_t)file->set.records);
        done &= H5Fclose(opened) >= 0;
    }
    H5E_END_TRY;
    if (done) return TR_OK;
    return tr_fail(err, TR_ERR_IO,
                   "cannot drop the records from %" PRId64 " on; close the programs that hold a "
                   "lock on the file, and check that it is writable",
                   file->set.records);
}

static tr_status rewind_netcdf4(const tr_netcdf_file *file, tr_error *err) {
    tr_nc_dataset set = {.library = &tr_netcdf_library,
                         .format = TR_NETCDF4,
                         .record_dimension = file->set.record_dimension};
    tr_status rc =
        tr_nc_result(&set, nc_open(file->path, NC_NOWRITE, &set.id), "open", file->path, err);
    if (rc != TR_OK) return rc;
    int64_t records = 0;
    rc = tr_nc_count_records(&set, &records, err);
    size_t count = records > file->set.records ? set.series_count : 0;
    dataset_name *names = TR_POOL_NEW(&set.pool, dataset_name, count);
    int status = names ? NC_NOERR : NC_ENOMEM;
    for (size_t i = 0; !status && i < count; i++)
        status = name_dataset(&set.pool, &set.series[i].variable, &names[i]);
    nc_close(set.id);
    if (rc == TR_OK) rc = tr_nc_result(&set, status, "list the variables of", file->path, err);
    if (rc == TR_OK && names && count > 0) rc = shrink_all(file, names, count, err);
    tr_nc_free(&set);
    return rc;
}

tr_status tr_netcdf_rewind(const tr_netcdf_file *file, tr_error *err) {
    return file->set.format == TR_NETCDF4 ? rewind_netcdf4(file, err) : rewind_classic(file, err);
}

tr_status tr_netcdf_diagnose(const tr_netcdf_file *file, tr_error *err) {
    bool reading = file->mode == TR_OPEN_READ;
    int fd = open(file->path, (reading ? O_RDONLY : O_RDWR) | O_CLOEXEC);
    if (fd < 0) return tr_fail_system(err, errno, "open", "the file");
    bool locked = flock(fd, (reading ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0;
    close(fd);
    if (locked)
        return tr_fail(err, TR_ERR_IO,
                       "HDF5 cannot lock the file; close the programs that have it open, or turn "
                       "locking off with HDF5_USE_FILE_LOCKING=FALSE");
    return tr_fail(err, TR_ERR_CORRUPT,
                   "HDF5 cannot open the file, which is damaged or was cut short; restore it, or "
                   "if its writer was killed, try `h5clear -s`");
}

static void unlock_if_named(hid_t file, const char *path) {
    char name[PATH_MAX];
    if (H5Fget_name(file, name, sizeof name) < 0 || strcmp(name, path) != 0) return;
    hid_t access = H5Fget_access_plist(file);
    void *fd = NULL;
    if (H5Pget_driver(access) == H5FD_SEC2 && H5Fget_vfd_handle(file, access, &fd) >= 0)
        flock(*(int *)fd, LOCK_UN);
    H5Pclose(access);
}

/* HDF5 takes an exclusive flock(), and netCDF does not pass on the setting that turns it off. */
void tr_netcdf_unlock(const tr_netcdf_file *file) {
    ssize_t count = H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE);
    hid_t *files = count > 0 ? calloc((size_t)count, sizeof *files) : NULL;
    count = files ? H5Fget_obj_ids(H5F_OBJ_ALL, H5F_OBJ_FILE, (size_t)count, files) : 0;
    for (ssize_t i = 0; i < count; i++) unlock_if_named(files[i], file->path);
    free(files);
}
