/* Classic netCDF through PnetCDF. The library lays out the header. A record counts once the number
 * in the header says so, and that is written last. */
#include "pnetcdf/file.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <pnetcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tailrace/plugin.h>
#include <unistd.h>

/* A header that outgrows its space moves all the data, so attributes get room to change. */
enum { SPARE_HEADER_BYTES = 4096, SMALL_ALIGNMENT = 512 };

static tr_status system_result(int code, const char *action, tr_error *err) {
    return code ? tr_fail_system(err, code, action, "the file") : TR_OK;
}

static int64_t bytes_from(const tr_nc_variable *variable, int first_dimension) {
    return tr_element_count(variable->rank - first_dimension, variable->shape + first_dimension) *
           tr_nc_type(variable->code)->bytes;
}

/* ncmpi_create() would unlink the file, and its Lustre layout with it. So a new file gets an empty
 * header here, and is then opened like any other. */
static tr_status prepare(tr_pnetcdf_file *file, const tr_open *how, tr_error *err) {
    int writing = O_RDWR | (how->via_mpiio ? O_DSYNC : 0);
    file->fd = open(how->path, (how->mode == TR_OPEN_READ ? O_RDONLY : writing) | O_CLOEXEC);
    if (file->fd < 0) return system_result(errno, "open", err);
    tr_nc_format *format = &file->set.format;
    if (how->mode == TR_OPEN_CREATE) {
        *format = tr_nc_format_chosen(how->options);
        return system_result(tr_nc_write_empty_header(file->fd, *format), "write", err);
    }
    tr_status rc = tr_nc_identify(file->fd, format, err);
    if (rc == TR_OK && *format == TR_NETCDF4)
        return tr_fail(err, TR_ERR_IO,
                       "this is a netCDF-4 file, which PnetCDF cannot open; set `backend: netcdf`");
    return rc;
}

static tr_status open_library(tr_pnetcdf_file *file, tr_error *err) {
    int id, mode = file->mode == TR_OPEN_READ ? NC_NOWRITE : NC_WRITE;
    int status = ncmpi_open(file->comm, file->path, mode, file->hints, &id);
    /* Old writers left garbage in the header's padding, which PnetCDF may be built to point out. */
    if (status == NC_ENULLPAD) status = NC_NOERR;
    if (!status) file->set.id = id;
    if (status == NC_ENOENT && strchr(file->path, ':'))
        return tr_fail(err, TR_ERR_IO,
                       "this PnetCDF takes what precedes ':' for a file system's name; choose a "
                       "path without one, or use a newer PnetCDF");
    if (status != NC_ENOTNC) return tr_nc_result(&file->set, status, "open", file->path, err);
    return tr_fail(err, TR_ERR_CORRUPT, "the netCDF header is damaged; restore the file");
}

static int close_library(tr_pnetcdf_file *file) {
    int id = file->set.id;
    file->set.id = -1;
    if (id < 0) return NC_NOERR;
    return file->set.defining ? ncmpi_abort(id) : ncmpi_close(id);
}

static tr_status measure(tr_pnetcdf_file *file, tr_error *err) {
    int id = file->set.id, count = 0, unlimited = -1;
    MPI_Offset number = 0;
    ncmpi_inq(id, NULL, &count, NULL, &unlimited);
    ncmpi_inq_recsize(id, &number);
    file->record_bytes = number;
    ncmpi_inq_header_size(id, &number);
    file->header_bytes = file->fixed_end = number;
    file->record_variables = 0;
    file->record_end = 0;
    file->has_gaps = false;
    file->offsets = TR_POOL_NEW(&file->set.schema_pool, int64_t, count);
    if (!file->offsets) return tr_pool_exhausted(err);
    for (int v = 0; v < count; v++) {
        int rank = 0, code = NC_BYTE;
        ncmpi_inq_varndims(id, v, &rank);
        int *dimensions = TR_POOL_NEW(&file->set.schema_pool, int, rank);
        if (!dimensions) return tr_pool_exhausted(err);
        ncmpi_inq_var(id, v, NULL, &code, NULL, dimensions, NULL);
        bool series = rank > 0 && dimensions[0] == unlimited;
        int64_t bytes = tr_nc_type(code)->bytes;
        for (int d = series; d < rank && ncmpi_inq_dimlen(id, dimensions[d], &number) == 0; d++)
            bytes *= number;
        ncmpi_inq_varoffset(id, v, &number);
        file->offsets[v] = number;
        file->has_gaps |=
            !series && file->fixed_end > file->header_bytes && number > file->fixed_end;
        if (series && file->record_variables++ == 0) file->record_begin = number;
        /* Variables are padded to 4 bytes, except for a record variable that is alone. */
        int64_t end =
            number + (series && bytes == file->record_bytes ? bytes : (bytes + 3) / 4 * 4);
        int64_t *last = series ? &file->record_end : &file->fixed_end;
        if (end > *last) *last = end;
    }
    return TR_OK;
}

static tr_status close_file(void *opened, tr_error *err) {
    tr_pnetcdf_file *file = opened;
    tr_status rc = tr_nc_result(&file->set, close_library(file), "close", file->path, err);
    if (file->fd >= 0 && file->uncommitted && file->set.record_dimension)
        tr_nc_write_record_count(file->fd, file->set.format, file->set.records);
    if (file->fd >= 0 && close(file->fd) != 0 && rc == TR_OK)
        rc = system_result(errno, "close", err);
    if (file->hints != MPI_INFO_NULL) MPI_Info_free(&file->hints);
    tr_nc_free(&file->set);
    free(file->extents);
    free(file);
    return rc;
}

static tr_status set_up(tr_pnetcdf_file *file, const tr_open *how, tr_error *err) {
    *file = (tr_pnetcdf_file){
        .set = {.library = &tr_pnetcdf_library, .id = -1, .records = how->records},
        .mode = how->mode,
        .direct = how->direct,
        .durable = how->durable,
        .comm = how->comm == MPI_COMM_NULL ? MPI_COMM_SELF : how->comm,
        .fd = -1,
        .alignment = how->alignment};
    file->set.record_dimension = how->record_dimension;
    if (how->hints == MPI_INFO_NULL)
        MPI_Info_create(&file->hints);
    else
        MPI_Info_dup(how->hints, &file->hints);
    /* The buffers are the application's, which may be read-only or in use by its threads. */
    MPI_Info_set(file->hints, "nc_in_place_swap", "disable");
    file->path = tr_pool_text(&file->set.pool, how->path);
    int rank;
    MPI_Comm_rank(file->comm, &rank);
    if (!file->path) return tr_pool_exhausted(err);
    return rank == 0 ? prepare(file, how, err) : TR_OK;
}

static tr_status open_file(const tr_open *how, void **opened, tr_error *err) {
    tr_pnetcdf_file *file = malloc(sizeof *file);
    tr_status rc = tr_agree(how->comm, file ? set_up(file, how, err) : tr_pool_exhausted(err), err);
    if (!file) return TR_ERR_MEMORY;
    if (rc == TR_OK) {
        int format = (int)file->set.format;
        MPI_Bcast(&format, 1, MPI_INT, 0, file->comm);
        file->set.format = (tr_nc_format)format;
        rc = tr_agree(how->comm, open_library(file, err), err);
    }
    if (rc == TR_OK && how->mode == TR_OPEN_READ) rc = tr_agree(how->comm, measure(file, err), err);
    if (rc == TR_OK && how->mode == TR_OPEN_READ && TR_READS_ALONE) {
        file->independent = true;
        rc =
            tr_nc_result(&file->set, ncmpi_begin_indep_data(file->set.id), "open", file->path, err);
        rc = tr_agree(how->comm, rc, err);
    }
    tr_error ignored;
    if (rc != TR_OK) close_file(file, &ignored);
    *opened = rc == TR_OK ? file : NULL;
    return rc;
}

/* A new record variable widens the records, but PnetCDF 1.14 moves those that exist only if the
 * first has to move too. This is the free space before it that forces that, or 0. */
static MPI_Offset push_for_wider_records(const tr_pnetcdf_file *file) {
    int now = 0;
    ncmpi_inq_num_rec_vars(file->set.id, &now);
    if (file->record_variables == 0 || now == file->record_variables) return 0;
    return file->record_begin - file->fixed_end + SMALL_ALIGNMENT;
}

static int leave_define_mode(tr_pnetcdf_file *file, const tr_schema *schema) {
    MPI_Offset push = push_for_wider_records(file), alignment = 4;
    MPI_Offset spare = file->fixed_end == file->header_bytes ? push : 0;
    if (file->mode == TR_OPEN_CREATE) {
        int64_t bytes = 0;
        for (size_t i = 0; i < schema->variable_count; i++)
            bytes += bytes_from(&file->set.variables[i], file->set.variables[i].unlimited);
        spare = SPARE_HEADER_BYTES;
        /* Before 1.13 every variable was aligned, and not just the first. */
        bool first_alone = PNETCDF_VERSION_MAJOR > 1 || PNETCDF_VERSION_MINOR >= 13;
        int64_t aligned = first_alone ? 1 : (int64_t)schema->variable_count;
        alignment = bytes / 4 >= aligned * file->alignment ? file->alignment : SMALL_ALIGNMENT;
    }
    int status = ncmpi__enddef(file->set.id, spare, alignment, push,
                               file->set.record_dimension ? alignment : 4);
    file->set.defining = status != NC_NOERR;
    return status;
}

/* PnetCDF before 1.13 left gaps. From 1.14.1 on it moves the fixed variables as one block, but
 * closes the gaps in their offsets. It does not tell beforehand whether it will move them. */
enum {
    MISPLACES_GAPS =
        PNETCDF_VERSION_MAJOR * 10000 + PNETCDF_VERSION_MINOR * 100 + PNETCDF_VERSION_SUB >= 11401
};

static tr_status change_header(tr_pnetcdf_file *file, const tr_schema *schema, tr_error *err) {
    tr_nc_dataset *set = &file->set;
    tr_status rc = set->id < 0 ? open_library(file, err) : TR_OK;
    if (rc == TR_OK) rc = measure(file, err);
    rc = tr_agree(file->comm, rc, err);
    MPI_Comm writers = file->comm == MPI_COMM_SELF ? MPI_COMM_NULL : file->comm;
    if (rc == TR_OK) rc = tr_agree(file->comm, tr_nc_define(set, schema, writers, err), err);
    if (rc == TR_OK && set->defining && file->has_gaps && MISPLACES_GAPS)
        rc = tr_fail(err, TR_ERR_PLUGIN,
                     "the file has gaps between its variables, which this PnetCDF would misplace "
                     "as the header grows; set `backend: netcdf`");
    if (rc == TR_OK && set->defining)
        rc = tr_nc_result(set, leave_define_mode(file, schema), "lay out", file->path, err);
    if (rc == TR_OK) rc = measure(file, err);
    /* The library would not notice the records that are added behind its back. */
    if (rc == TR_OK && file->direct)
        rc = tr_nc_result(set, close_library(file), "close", file->path, err);
    return rc;
}

static tr_status fill_gaps(const tr_pnetcdf_file *file, tr_error *err) {
    int code = 0;
    for (size_t i = 0; file->fd >= 0 && i < file->set.series_count; i++) {
        const tr_nc_series *series = &file->set.series[i];
        int64_t fill = series->fill, bytes = tr_nc_type(series->variable.code)->bytes;
        tr_nc_to_big_endian(&fill, (size_t)bytes);
        for (int64_t record = series->gap_first; !code && record < series->gap_end; record++)
            code = tr_file_fill(file->fd,
                                file->offsets[series->variable.id] + record * file->record_bytes,
                                &fill, bytes, bytes_from(&series->variable, 1) / bytes);
    }
    return system_result(code, "write", err);
}

/* Before the data, for the reason given at tr_file_make_room(). */
static int settle_length(const tr_pnetcdf_file *file, int64_t records) {
    bool appending = file->set.record_dimension && file->record_end > 0;
    int64_t bytes = appending ? file->record_end + (records - 1) * file->record_bytes : 0;
    return tr_file_extend(file->fd, appending ? bytes : file->fixed_end, appending);
}

/* The schema is tried in the library's memory first, so that a refused one costs no record. */
static tr_status drop_surplus(tr_pnetcdf_file *file, const tr_schema *schema, tr_error *err) {
    tr_nc_dataset *set = &file->set;
    if (!set->record_dimension || set->id < 0 || file->mode != TR_OPEN_UPDATE) return TR_OK;
    int64_t stored = 0;
    tr_status rc = tr_agree(file->comm, tr_nc_count_records(set, &stored, err), err);
    if (rc != TR_OK || stored <= set->records) return rc;
    MPI_Comm writers = file->comm == MPI_COMM_SELF ? MPI_COMM_NULL : file->comm;
    rc = tr_agree(file->comm, tr_nc_define(set, schema, writers, err), err);
    if (rc != TR_OK) return rc;
    rc = tr_nc_result(set, close_library(file), "close", file->path, err);
    set->defining = false;
    if (rc == TR_OK && file->fd >= 0)
        rc = system_result(tr_nc_write_record_count(file->fd, set->format, set->records), "rewind",
                           err);
    return tr_agree(file->comm, rc, err);
}

static tr_status define(void *opened, const tr_schema *schema, tr_error *err) {
    tr_pnetcdf_file *file = opened;
    tr_status rc = schema->repeated ? TR_OK : drop_surplus(file, schema, err);
    if (rc != TR_OK) return rc;
    file->uncommitted = true;
    rc = schema->repeated ? tr_nc_define(&file->set, schema, MPI_COMM_NULL, err)
                          : change_header(file, schema, err);
    if (rc == TR_OK && file->fd >= 0)
        rc = system_result(settle_length(file, file->set.records + 1), "write", err);
    if (rc == TR_OK) rc = fill_gaps(file, err);
    if (file->direct || file->mode != TR_OPEN_UPDATE || !file->set.record_dimension) return rc;
    /* A collective wait would publish the record after the first round of its data. */
    rc = tr_agree(file->comm, rc, err);
    if (rc != TR_OK) return rc;
    file->independent = true;
    return tr_nc_result(&file->set, ncmpi_begin_indep_data(file->set.id), "write", file->path, err);
}

static tr_status commit(void *opened, tr_error *err) {
    tr_pnetcdf_file *file = opened;
    tr_nc_dataset *set = &file->set;
    int64_t records = set->records + 1;
    bool root = file->fd >= 0, syncs = root && file->durable && file->mode == TR_OPEN_UPDATE;
    int code = syncs && fdatasync(file->fd) != 0 ? errno : 0;
    tr_status rc = system_result(code, "complete", err);
    if (!file->direct) {
        rc = tr_agree(file->comm, rc, err);
        if (rc != TR_OK) return rc;
        int status = file->independent ? ncmpi_end_indep_data(set->id) : NC_NOERR;
        int synced = file->durable ? ncmpi_sync(set->id) : NC_NOERR;
        file->independent = false;
        rc = tr_nc_result(set, status ? status : synced, "complete", file->path, err);
        rc = tr_agree(file->comm, rc, err);
    }
    if (rc == TR_OK && root && set->record_dimension) {
        code = tr_nc_write_record_count(file->fd, set->format, records);
        if (!code && syncs && fdatasync(file->fd) != 0) code = errno;
        rc = system_result(code, "add the record to", err);
    }
    if (rc != TR_OK) return rc;
    set->records = records;
    file->uncommitted = false;
    return TR_OK;
}

/* The library reads what is missing from a file as zeros. */
static tr_status check_length(const tr_pnetcdf_file *file, const tr_nc_variable *variable,
                              const char *name, tr_error *err) {
    struct stat facts;
    if (file->fd < 0 || bytes_from(variable, 0) == 0) return TR_OK;
    if (fstat(file->fd, &facts) != 0) return system_result(errno, "look at", err);
    int64_t end = file->offsets[variable->id] + bytes_from(variable, variable->unlimited);
    if (variable->unlimited) end += (variable->shape[0] - 1) * file->record_bytes;
    if (end <= facts.st_size) return TR_OK;
    return tr_fail(err, TR_ERR_CORRUPT,
                   "the file has %" PRId64 " bytes, but '%s' ends at %" PRId64
                   "; it was cut short, so restore it",
                   (int64_t)facts.st_size, name, end);
}

static tr_status inquire(void *opened, const char *name, size_t number, tr_stored *stored,
                         tr_error *err) {
    tr_pnetcdf_file *file = opened;
    tr_status rc = tr_nc_inquire(&file->set, name, number, stored, err);
    return rc == TR_OK ? check_length(file, &file->set.variables[number], name, err) : rc;
}

static tr_status locate(void *opened, size_t number, int64_t record, tr_location *location,
                        tr_error *err) {
    tr_pnetcdf_file *file = opened;
    const tr_nc_variable *variable = &file->set.variables[number];
    if (file->mode != TR_OPEN_READ) record = tr_nc_next_record(&file->set);
    int skipped = record >= 0 || variable->unlimited;
    int64_t elements =
        tr_element_count(variable->rank - variable->text - skipped, variable->shape + skipped);
    int64_t stride = variable->unlimited ? file->record_bytes : bytes_from(variable, skipped);
    int64_t count = record < 0 && variable->unlimited ? variable->shape[0] : 1;
    free(file->extents);
    file->extents = calloc((size_t)count + 1, sizeof *file->extents);
    if (!file->extents) return tr_pool_exhausted(err);
    for (int64_t i = 0; i < count; i++)
        file->extents[i] =
            (tr_extent){i * elements, elements,
                        file->offsets[variable->id] + (record < 0 ? i : record) * stride};
    *location = (tr_location){.known = true,
                              .swapped = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ &&
                                         tr_nc_type(variable->code)->bytes > 1,
                              .count = (size_t)count,
                              .extents = file->extents};
    return TR_OK;
}

static tr_status read_attribute(void *opened, const char *object, const char *name,
                                tr_attribute *attribute, tr_error *err) {
    return tr_nc_read_attribute(&((tr_pnetcdf_file *)opened)->set, object, name, attribute, err);
}

static tr_status count_records(void *opened, int64_t *records, tr_error *err) {
    return tr_nc_count_records(&((tr_pnetcdf_file *)opened)->set, records, err);
}

static void describe(char *text, size_t size) {
    const char *version = ncmpi_inq_libvers();
    (void)snprintf(text, size, "PnetCDF %.*s", (int)strcspn(version, " "), version);
}

static const tr_backend backend = {
    .describe = describe,
    .open = open_file,
    .close = close_file,
    .define = define,
    .commit = commit,
    .write = tr_pnetcdf_write,
    .inquire = inquire,
    .read = tr_pnetcdf_read,
    .read_attribute = read_attribute,
    .count_records = count_records,
    .locate = locate,
};

extern const tr_plugin_info tr_pnetcdf_info;
TR_PLUGIN(pnetcdf) = {.abi = TR_PLUGIN_ABI, .info = &tr_pnetcdf_info, .backend = &backend};
