/* netCDF-4 and classic netCDF through netCDF-C. The library keeps the number of records in memory
 * until nc_sync(), which is thus the commit. */
#include "netcdf/file.h"
#include "support/files.h"
#include "support/mpi_errors.h"

#include <errno.h>
#include <fcntl.h>
#include <netcdf.h>
#include <netcdf_filter.h>
#include <netcdf_par.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tailrace/plugin.h>
#include <unistd.h>

/* For classic files. A header that outgrows its space moves all the data. */
enum { SPARE_HEADER_BYTES = 4096, DATA_ALIGNMENT = 512, BUFFER_BYTES = 128 << 10 };

static tr_status identify(tr_netcdf_file *file, tr_error *err) {
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return tr_fail_system(err, errno, "open", "the file");
    tr_status rc = tr_nc_identify(fd, &file->set.format, err);
    close(fd);
    return rc;
}

static int open_library(tr_netcdf_file *file, MPI_Info hints, int *id) {
    static const int flags[] = {
        [TR_CDF2] = NC_64BIT_OFFSET, [TR_NETCDF4] = NC_NETCDF4, [TR_CDF5] = NC_64BIT_DATA};
    size_t buffer_bytes = BUFFER_BYTES;
    if (file->mode == TR_OPEN_CREATE) {
        int mode = NC_CLOBBER | flags[file->set.format];
        return file->parallel ? nc_create_par(file->path, mode, file->comm, hints, id)
                              : nc__create(file->path, mode, 0, &buffer_bytes, id);
    }
    int mode = file->mode == TR_OPEN_READ ? NC_NOWRITE : NC_WRITE;
    return file->parallel ? nc_open_par(file->path, mode, file->comm, hints, id)
                          : nc__open(file->path, mode, &buffer_bytes, id);
}

/* netCDF does not give its MPI file away, but that inherits the handler of MPI_FILE_NULL. */
static int open_holding_errors(tr_netcdf_file *file, MPI_Info hints, int *id) {
    MPI_Errhandler own;
    MPI_File_get_errhandler(MPI_FILE_NULL, &own);
    tr_hold_mpi_errors(MPI_FILE_NULL);
    int status = open_library(file, hints, id);
    MPI_File_set_errhandler(MPI_FILE_NULL, own);
    MPI_Errhandler_free(&own);
    return status;
}

/* The library reads what is missing from a classic file as zeros. It does not tell where variables
 * lie, so this compares with their sizes alone. */
static tr_status check_length(const tr_netcdf_file *file, tr_error *err) {
    int count = 0;
    int64_t bytes = 0;
    nc_inq_nvars(file->set.id, &count);
    for (int id = 0; id < count; id++) {
        char name[NC_MAX_NAME + 1];
        tr_nc_variable found;
        if (nc_inq_varname(file->set.id, id, name) == NC_NOERR &&
            tr_nc_find(&file->set, name, &found, err) == TR_OK && found.rank >= 0)
            bytes += tr_element_count(found.rank, found.shape) * tr_nc_type(found.code)->bytes;
    }
    struct stat facts;
    if (stat(file->path, &facts) != 0 || facts.st_size >= bytes) return TR_OK;
    return tr_fail(err, TR_ERR_CORRUPT,
                   "the file has %" PRId64 " bytes, but its variables need %" PRId64
                   "; it was cut short, so restore it",
                   (int64_t)facts.st_size, bytes);
}

/* netCDF reads a variable's description when it is first asked for, and in parallel that is
 * collective. Once all are read, a rank that fails can skip the questions that others ask. */
static tr_status read_descriptions(const tr_netcdf_file *file, int group, tr_error *err) {
    int count = 0, attributes, rank, status = nc_inq(group, NULL, &count, &attributes, NULL);
    for (int id = 0; !status && id < count; id++)
        status = nc_inq_var(group, id, NULL, NULL, &rank, NULL, &attributes);
    if (!status) status = nc_inq_grps(group, &count, NULL);
    int *children = calloc((size_t)count + 1, sizeof *children);
    if (!status) status = children ? nc_inq_grps(group, NULL, children) : NC_ENOMEM;
    tr_status rc = tr_nc_result(&file->set, status, "open", file->path, err);
    rc = tr_agree(file->comm, rc, err);
    for (int i = 0; rc == TR_OK && children && i < count; i++)
        rc = read_descriptions(file, children[i], err);
    free(children);
    return rc;
}

static tr_status attach(tr_netcdf_file *file, MPI_Info hints, tr_error *err) {
    int id, previous;
    int status = file->parallel && file->mode != TR_OPEN_READ
                     ? open_holding_errors(file, hints, &id)
                     : open_library(file, hints, &id);
    if (status == NC_EHDFERR && file->mode != TR_OPEN_CREATE) return tr_netcdf_diagnose(file, err);
    if (status) return tr_nc_result(&file->set, status, "open", file->path, err);
    file->set.id = id;
    file->set.defining = file->mode == TR_OPEN_CREATE;
    bool classic = file->set.format != TR_NETCDF4;
    if (file->mode == TR_OPEN_READ)
        return classic && file->rank == 0 ? check_length(file, err) : TR_OK;
    if (!classic && !file->parallel && file->set.record_dimension) tr_netcdf_unlock(file);
    return tr_nc_result(&file->set, nc_set_fill(id, NC_NOFILL, &previous), "open", file->path, err);
}

static tr_status close_file(void *opened, tr_error *err) {
    tr_netcdf_file *file = opened;
    int status = NC_NOERR;
    if (file->set.id >= 0)
        status = file->set.defining ? nc_abort(file->set.id) : nc_close(file->set.id);
    tr_status rc =
        tr_take_mpi_error(tr_nc_result(&file->set, status, "close", file->path, err), err);
    if (file->uncommitted && file->mode == TR_OPEN_UPDATE && file->set.record_dimension) {
        rc = tr_agree(file->comm, rc, err);
        if (rc == TR_OK && file->rank == 0) rc = tr_netcdf_rewind(file, err);
    }
    if (file->relay != MPI_COMM_NULL) MPI_Comm_free(&file->relay);
    tr_nc_free(&file->set);
    free(file->path);
    free(file);
    return rc;
}

static tr_status set_up(tr_netcdf_file *file, const tr_open *how, tr_error *err) {
    *file = (tr_netcdf_file){.set = {.library = &tr_netcdf_library,
                                     .id = -1,
                                     .format = tr_nc_format_chosen(how->options),
                                     .record_dimension = how->record_dimension,
                                     .records = how->records},
                             .path = realpath(how->path, NULL),
                             .mode = how->mode,
                             .durable = how->durable,
                             .comm = how->comm,
                             .hints = how->hints,
                             .relay = MPI_COMM_NULL,
                             .ranks = 1};
    if (!file->path) return tr_fail_system(err, errno, "open", "the file");
    if (how->comm != MPI_COMM_NULL) {
        MPI_Comm_rank(how->comm, &file->rank);
        MPI_Comm_size(how->comm, &file->ranks);
    }
    return file->rank == 0 && how->mode != TR_OPEN_CREATE ? identify(file, err) : TR_OK;
}

static tr_status open_file(const tr_open *how, void **opened, tr_error *err) {
    tr_netcdf_file *file = malloc(sizeof *file);
    tr_status rc = tr_agree(how->comm, file ? set_up(file, how, err) : tr_pool_exhausted(err), err);
    if (!file) return TR_ERR_MEMORY;
    if (rc == TR_OK && file->ranks > 1) {
        int format = (int)file->set.format;
        MPI_Bcast(&format, 1, MPI_INT, 0, how->comm);
        file->set.format = (tr_nc_format)format;
        const tr_setting *parallel = tr_setting_at(how->options, "parallel");
        file->parallel = format == TR_NETCDF4 && (!parallel->given || parallel->integer);
        if (!file->parallel && how->mode != TR_OPEN_READ) MPI_Comm_dup(how->comm, &file->relay);
    }
    bool opens = file->rank == 0 || file->relay == MPI_COMM_NULL;
    if (rc == TR_OK) {
        if (opens) rc = attach(file, how->hints, err);
        rc = tr_agree(how->comm, tr_take_mpi_error(rc, err), err);
    }
    if (rc == TR_OK && file->parallel && how->mode == TR_OPEN_UPDATE)
        rc = tr_agree(how->comm, tr_take_mpi_error(read_descriptions(file, file->set.id, err), err),
                      err);
    tr_error ignored;
    if (rc != TR_OK) close_file(file, &ignored);
    *opened = rc == TR_OK ? file : NULL;
    return rc;
}

static tr_status check_codecs(const tr_netcdf_file *file, const tr_schema *schema, tr_error *err) {
    for (size_t i = 0; file->set.format == TR_NETCDF4 && i < schema->variable_count; i++) {
        if (schema->variables[i].compress.codec != TR_CODEC_ZSTD) continue;
        if (nc_inq_filter_avail(file->set.id, TR_NETCDF_ZSTD_FILTER) == NC_NOERR) break;
        return tr_fail(err, TR_ERR_PLUGIN,
                       "'%s' asks for zstd, and netCDF finds no HDF5 plugin for it; point "
                       "HDF5_PLUGIN_PATH at one, or use `codec: deflate` or `backend: hdf5`",
                       schema->variables[i].name);
    }
    return TR_OK;
}

/* The schema is tried in the library's memory first, so that a refused one costs no record. */
static tr_status drop_surplus(tr_netcdf_file *file, const tr_schema *schema, tr_error *err) {
    tr_nc_dataset *set = &file->set;
    if (!set->record_dimension || file->mode != TR_OPEN_UPDATE) return TR_OK;
    int64_t stored = 0;
    bool opens = set->id >= 0;
    tr_status rc = opens ? tr_nc_count_records(set, &stored, err) : TR_OK;
    if (file->ranks > 1) MPI_Bcast(&stored, 1, MPI_INT64_T, 0, file->comm);
    rc = tr_agree(file->comm, rc, err);
    if (rc != TR_OK || stored <= set->records) return rc;
    MPI_Comm writers = file->parallel ? file->comm : MPI_COMM_NULL;
    if (opens) rc = tr_agree(writers, check_codecs(file, schema, err), err);
    if (opens && rc == TR_OK) rc = tr_nc_define(set, schema, writers, err);
    rc = tr_agree(file->comm, rc, err);
    if (rc != TR_OK) return rc;
    if (opens)
        rc = tr_nc_result(set, set->defining ? nc_abort(set->id) : nc_close(set->id), "close",
                          file->path, err);
    set->id = -1;
    rc = tr_agree(file->comm, rc, err);
    if (rc == TR_OK && file->rank == 0) rc = tr_netcdf_rewind(file, err);
    rc = tr_agree(file->comm, rc, err);
    if (rc == TR_OK && opens) rc = attach(file, file->hints, err);
    rc = tr_agree(file->comm, tr_take_mpi_error(rc, err), err);
    return rc == TR_OK && file->parallel ? read_descriptions(file, set->id, err) : rc;
}

static tr_status define(void *opened, const tr_schema *schema, tr_error *err) {
    tr_netcdf_file *file = opened;
    tr_nc_dataset *set = &file->set;
    MPI_Comm writers = file->parallel ? file->comm : MPI_COMM_NULL;
    file->schema = schema;
    tr_status rc = schema->repeated ? TR_OK : drop_surplus(file, schema, err);
    if (rc != TR_OK) return rc;
    file->uncommitted = true;
    if (set->id < 0) return TR_OK;
    if (!schema->repeated) rc = tr_agree(writers, check_codecs(file, schema, err), err);
    if (rc == TR_OK && file->parallel && file->rank == 0 && !set->record_dimension)
        tr_file_make_room(file->path, schema, 0);
    if (rc == TR_OK) rc = tr_agree(writers, tr_nc_define(set, schema, writers, err), err);
    if (rc == TR_OK && set->defining) {
        bool fresh = file->mode == TR_OPEN_CREATE;
        int status =
            nc__enddef(set->id, fresh ? SPARE_HEADER_BYTES : 0, fresh ? DATA_ALIGNMENT : 4, 0, 4);
        rc = tr_agree(writers, tr_nc_result(set, status, "lay out", file->path, err), err);
        set->defining = rc != TR_OK;
    }
    return tr_take_mpi_error(rc == TR_OK ? tr_netcdf_fill_gaps(file, err) : rc, err);
}

static tr_status commit(void *opened, tr_error *err) {
    tr_netcdf_file *file = opened;
    tr_status rc = TR_OK;
    /* A new file is closed next, and a parallel sync waits for the disks. */
    if (file->set.id >= 0 && (file->mode == TR_OPEN_UPDATE || file->durable))
        rc = tr_nc_result(&file->set, nc_sync(file->set.id), "complete", file->path, err);
    rc = tr_take_mpi_error(rc, err);
    int code = rc == TR_OK && file->durable && file->rank == 0 ? tr_file_sync(file->path) : 0;
    rc = tr_agree(file->comm, code ? tr_fail_system(err, code, "sync", "the file") : rc, err);
    if (rc != TR_OK) return rc;
    file->set.records++;
    file->uncommitted = false;
    return TR_OK;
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
    .write = tr_netcdf_write,
    .inquire = inquire,
    .read = tr_netcdf_read,
    .read_attribute = read_attribute,
    .count_records = count_records,
};

extern const tr_plugin_info tr_netcdf_info;
TR_PLUGIN(netcdf) = {.abi = TR_PLUGIN_ABI, .info = &tr_netcdf_info, .backend = &backend};
