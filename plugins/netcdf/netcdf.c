/* The netcdf backend's entry points. Those that call HDF5 keep it from printing its error stack. */
#include "netcdf/file.h"

#include <errno.h>
#include <fcntl.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <tailrace/plugin.h>
#include <unistd.h>

#define QUIETLY(call)                                                                              \
    tr_status quiet_status;                                                                        \
    H5E_BEGIN_TRY { quiet_status = (call); }                                                       \
    H5E_END_TRY;                                                                                   \
    return quiet_status

static tr_status close_quietly(h5_file *file, tr_error *err) { QUIETLY(h5_close(file, err)); }

static tr_status close_file(void *opened, tr_error *err) {
    tr_netcdf_file *file = opened;
    if (file->hdf5 && file->set.id >= 0) nc_close(file->set.id); /* It is being read. */
    tr_status rc = file->hdf5 ? close_quietly(file->hdf5, err) : tr_classic_close(file, err);
    tr_nc_free(&file->set);
    free(file);
    return rc;
}

static tr_status read_header(tr_netcdf_file *file, tr_error *err) {
    int fd = open(file->how.path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return tr_fail_system(err, errno, "open", "the file");
    tr_nc_dataset *set = &file->set;
    tr_status rc = tr_nc_read_header(fd, &set->pool, &set->header, err);
    close(fd);
    set->format = set->header.format;
    return rc == TR_OK && file->how.mode == TR_OPEN_UPDATE
               ? tr_nc_check_length(&set->header, -1, err)
               : rc;
}

static tr_status set_up(tr_netcdf_file *file, const tr_open *how, tr_error *err) {
    *file = (tr_netcdf_file){.set = {.library = &tr_netcdf_library,
                                     .id = -1,
                                     .format = tr_nc_format_chosen(how->options),
                                     .record_dimension = how->record_dimension,
                                     .records = how->records},
                             .how = *how};
    char path[PATH_MAX];
    if (!realpath(how->path, path)) return tr_fail_system(err, errno, "open", "the file");
    file->how.path = tr_pool_text(&file->set.pool, path);
    file->how.name = tr_pool_text(&file->set.pool, how->name);
    file->how.comm = MPI_COMM_NULL;
    if (!file->how.path || !file->how.name) return tr_pool_exhausted(err);
    tr_status rc = how->mode == TR_OPEN_CREATE ? TR_OK : read_header(file, err);
    if (rc != TR_OK || file->set.format != TR_NETCDF4) return rc;
    tr_open journaled = file->how;
    journaled.direct = true;
    rc = h5_open_journal(&journaled, &file->hdf5, err);
    if (rc != TR_OK) return rc;
    /* Until a write is committed, closing must leave the file as it is. */
    file->hdf5->defined = how->mode != TR_OPEN_READ;
    file->hdf5->io.only_grows = how->mode == TR_OPEN_UPDATE;
    return TR_OK;
}

static tr_status open_file(const tr_open *how, void **opened, tr_error *err) {
    tr_netcdf_file *file = malloc(sizeof *file);
    tr_status rc = file ? set_up(file, how, err) : tr_pool_exhausted(err);
    if (rc == TR_OK && (how->mode == TR_OPEN_READ || !file->hdf5)) rc = tr_netcdf_attach(file, err);
    rc = tr_agree(how->comm, rc, err);
    tr_error ignored;
    if (rc != TR_OK && file) close_file(file, &ignored);
    *opened = rc == TR_OK ? file : NULL;
    return rc;
}

static tr_status define(void *opened, const tr_schema *schema, tr_error *err) {
    tr_netcdf_file *file = opened;
    /* No variable of a classic file can be located, so the core will open it again. */
    if (!file->hdf5) return file->how.direct ? TR_OK : tr_classic_define(file, schema, err);
    QUIETLY(tr_netcdf4_define(file, schema, err));
}

static tr_status commit_quietly(h5_file *file, tr_error *err) { QUIETLY(h5_commit(file, err)); }

static tr_status commit(void *opened, tr_error *err) {
    tr_netcdf_file *file = opened;
    tr_status rc = file->hdf5 ? commit_quietly(file->hdf5, err) : tr_classic_commit(file, err);
    if (rc != TR_OK) return rc;
    file->set.records++;
    file->uncommitted = false;
    return TR_OK;
}

static tr_status write_blocks(void *opened, const tr_blocks *blocks, size_t count, tr_error *err) {
    QUIETLY(tr_netcdf_write(opened, blocks, count, err));
}

static tr_status locate(void *opened, size_t number, int64_t record, tr_location *location,
                        tr_error *err) {
    tr_netcdf_file *file = opened;
    *location = (tr_location){.known = false};
    QUIETLY(file->hdf5 ? tr_netcdf4_locate(file, number, record, location, err) : TR_OK);
}

static tr_status reserve(void *opened, size_t number, const int64_t *start, int64_t bytes,
                         int64_t *offset, tr_error *err) {
    QUIETLY(h5_reserve(((tr_netcdf_file *)opened)->hdf5, number, start, bytes, offset, err));
}

static tr_status inquire(void *opened, const char *name, size_t number, tr_stored *stored,
                         tr_error *err) {
    return tr_nc_inquire(&((tr_netcdf_file *)opened)->set, name, number, stored, err);
}

static tr_status read_attribute(void *opened, const char *object, const char *name,
                                tr_attribute *attribute, tr_error *err) {
    return tr_nc_read_attribute(&((tr_netcdf_file *)opened)->set, object, name, attribute, err);
}

static tr_status count_records(void *opened, int64_t *records, tr_error *err) {
    return tr_nc_count_records(&((tr_netcdf_file *)opened)->set, records, err);
}

static void describe(char *text, size_t size) {
    const char *version = nc_inq_libvers();
    (void)snprintf(text, size, "netCDF %.*s", (int)strcspn(version, " "), version);
}

static const tr_backend backend = {
    .describe = describe,
    .open = open_file,
    .close = close_file,
    .define = define,
    .commit = commit,
    .write = write_blocks,
    .inquire = inquire,
    .read = tr_netcdf_read,
    .read_attribute = read_attribute,
    .count_records = count_records,
    .locate = locate,
    .reserve = reserve,
};

extern const tr_plugin_info tr_netcdf_info;
TR_PLUGIN(netcdf) = {.abi = TR_PLUGIN_ABI, .info = &tr_netcdf_info, .backend = &backend};
