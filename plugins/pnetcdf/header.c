/* The header, which PnetCDF lays out. It changes a file in place, and moves the data when that is
 * in the way, so it is given only drafts and changes that one write makes. */
#include "pnetcdf/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pnetcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A header that outgrows its space moves all the data, so attributes get room to change. */
enum { SPARE_HEADER_BYTES = 4096, SMALL_ALIGNMENT = 512 };

tr_status tr_pnetcdf_attach(tr_pnetcdf_file *file, const char *path, tr_error *err) {
    int id, mode = file->mode == TR_OPEN_READ ? NC_NOWRITE : NC_WRITE;
    int status = ncmpi_open(file->comm, path, mode, file->hints, &id);
    /* Old writers left garbage in the header's padding, which PnetCDF may be built to point out. */
    if (status == NC_ENULLPAD) status = NC_NOERR;
    if (!status) file->set.id = id;
    if (status == NC_ENOENT && strchr(path, ':'))
        return tr_fail(err, TR_ERR_IO,
                       "this PnetCDF takes what precedes ':' for a file system's name; choose a "
                       "path without one, or use a newer PnetCDF");
    if (status != NC_ENOTNC) return tr_nc_result(&file->set, status, "open", path, err);
    return tr_fail(err, TR_ERR_CORRUPT, "the netCDF header is damaged; restore the file");
}

int tr_pnetcdf_detach(tr_pnetcdf_file *file) {
    int id = file->set.id;
    file->set.id = -1;
    if (id < 0) return NC_NOERR;
    bool defining = file->set.defining;
    file->set.defining = false;
    return defining ? ncmpi_abort(id) : ncmpi_close(id);
}

tr_status tr_pnetcdf_measure(tr_pnetcdf_file *file, tr_error *err) {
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
    file->data_offset = INT64_MAX;
    file->offsets = TR_POOL_NEW(&file->set.schema_pool, int64_t, count);
    if (!file->offsets) return tr_pool_exhausted(err);
    for (int v = 0; v < count; v++) {
        int ndims = 0, code = NC_BYTE;
        ncmpi_inq_varndims(id, v, &ndims);
        int *dimensions = TR_POOL_NEW(&file->set.schema_pool, int, ndims);
        if (!dimensions) return tr_pool_exhausted(err);
        ncmpi_inq_var(id, v, NULL, &code, NULL, dimensions, NULL);
        bool series = ndims > 0 && dimensions[0] == unlimited;
        int64_t bytes = tr_nc_type(code)->bytes;
        for (int d = series; d < ndims && ncmpi_inq_dimlen(id, dimensions[d], &number) == 0; d++)
            bytes *= number;
        ncmpi_inq_varoffset(id, v, &number);
        file->offsets[v] = number;
        if (number < file->data_offset) file->data_offset = number;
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
    /* Moving the data takes a copy of the file, so the header gets room to double. */
    if (tr_nc_outgrows_header(&file->set)) spare += SPARE_HEADER_BYTES + file->header_bytes;
    if (file->mode == TR_OPEN_CREATE) {
        int64_t bytes = 0;
        for (size_t i = 0; i < schema->variable_count; i++)
            bytes +=
                tr_pnetcdf_bytes_from(&file->set.variables[i], file->set.variables[i].unlimited);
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

static tr_status result(const tr_pnetcdf_file *file, int status, const char *action,
                        tr_error *err) {
    return tr_agree(file->comm, tr_nc_result(&file->set, status, action, file->path, err), err);
}

static tr_status system_result(const tr_pnetcdf_file *file, int code, tr_error *err) {
    return tr_agree(file->comm, code ? tr_fail_system(err, code, "write", "the file") : TR_OK, err);
}

/* In the library's memory only. */
static tr_status define(tr_pnetcdf_file *file, const char *path, const tr_schema *schema,
                        tr_error *err) {
    tr_nc_dataset *set = &file->set;
    tr_status rc = set->id < 0 ? tr_pnetcdf_attach(file, path, err) : TR_OK;
    if (rc == TR_OK) rc = tr_pnetcdf_measure(file, err);
    rc = tr_agree(file->comm, rc, err);
    set->header.bytes = file->header_bytes;
    set->header.data_offset = file->data_offset;
    MPI_Comm writers = file->comm == MPI_COMM_SELF ? MPI_COMM_NULL : file->comm;
    if (rc == TR_OK) rc = tr_agree(file->comm, tr_nc_define(set, schema, writers, err), err);
    if (rc != TR_OK || !set->defining || !file->has_gaps || !MISPLACES_GAPS) return rc;
    return tr_fail(err, TR_ERR_PLUGIN,
                   "the file has gaps between its variables, which this PnetCDF would misplace "
                   "as the header grows; set `backend: netcdf`");
}

static tr_status lay_out(tr_pnetcdf_file *file, const tr_schema *schema, tr_error *err) {
    tr_status rc =
        file->set.defining ? result(file, leave_define_mode(file, schema), "lay out", err) : TR_OK;
    if (rc == TR_OK) rc = tr_agree(file->comm, tr_pnetcdf_measure(file, err), err);
    /* The library would not notice the records that are added behind its back. */
    return rc == TR_OK && file->direct ? result(file, tr_pnetcdf_detach(file), "close", err) : rc;
}

/* Variables that only follow the others are laid out in a copy of the header, which the commit puts
 * in place. The copy has a draft's name, so that the core removes it after a kill. */
static tr_status lay_out_aside(tr_pnetcdf_file *file, const tr_schema *schema, tr_error *err) {
    char real[PATH_MAX], path[PATH_MAX + 16];
    int64_t bytes = file->header_bytes, data_offset = file->data_offset, end = file->fixed_end;
    char *header = TR_POOL_NEW(&file->set.pool, char, bytes + file->set.added_bytes);
    if (!header) return tr_pool_exhausted(err);
    (void)snprintf(path, sizeof path, "%s.partial", realpath(file->path, real) ? real : file->path);
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    int code = fd < 0 ? errno : tr_file_read(file->fd, 0, header, bytes);
    if (!code) code = tr_file_write(fd, 0, header, bytes);
    tr_status rc = system_result(file, code, err);
    int64_t room = bytes + file->set.added_bytes;
    tr_pnetcdf_detach(file);
    if (rc == TR_OK) rc = define(file, path, schema, err);
    if (rc == TR_OK) rc = lay_out(file, schema, err);
    tr_pnetcdf_detach(file);
    if (rc == TR_OK && (file->data_offset != data_offset || file->header_bytes > room))
        rc = tr_fail(err, TR_NEEDS_COPY, "the file's data moves");
    if (rc == TR_OK) rc = system_result(file, tr_file_read(fd, 0, header, file->header_bytes), err);
    /* A killed write may have left its values where the new variables go. */
    if (rc == TR_OK) rc = system_result(file, tr_file_extend(file->fd, end, true), err);
    if (fd >= 0) close(fd);
    unlink(path);
    file->next_header = rc == TR_OK ? header : NULL;
    return rc;
}

/* A new variable may lie where the data was before it moved. */
static int clear_new_variables(const tr_pnetcdf_file *file, size_t count) {
    int code = 0;
    for (const tr_nc_variable *v = file->set.variables; !code && v < file->set.variables + count;
         v++)
        if (v->is_new && !v->unlimited)
            code = tr_file_fill(file->fd, file->offsets[v->id], "", 1, tr_pnetcdf_bytes_from(v, 0));
    return code;
}

static tr_status drop_surplus(tr_pnetcdf_file *file, const tr_schema *schema, tr_error *err) {
    tr_nc_dataset *set = &file->set;
    int64_t stored = 0;
    for (size_t i = 0; i < set->series_count; i++)
        if (set->series[i].variable.shape[0] > stored) stored = set->series[i].variable.shape[0];
    if (!set->record_dimension || stored <= set->records) return TR_OK;
    tr_status rc = result(file, tr_pnetcdf_detach(file), "close", err);
    if (rc != TR_OK) return rc;
    rc = system_result(
        file, file->fd < 0 ? 0 : tr_nc_write_record_count(file->fd, set->format, set->records),
        err);
    return rc == TR_OK ? define(file, file->path, schema, err) : rc;
}

tr_status tr_pnetcdf_change_header(tr_pnetcdf_file *file, const tr_schema *schema, tr_error *err) {
    const tr_nc_dataset *set = &file->set;
    tr_status rc = define(file, file->path, schema, err);
    if (rc != TR_OK) return rc;
    bool moves = tr_nc_outgrows_header(set) || (set->added_variables && file->record_variables);
    if (!file->draft && (moves || (set->added_variables && !file->direct)))
        return tr_fail(err, TR_NEEDS_COPY, "the file's header grows");
    if (!file->draft && set->added_variables) return lay_out_aside(file, schema, err);
    rc = drop_surplus(file, schema, err);
    file->uncommitted = rc == TR_OK;
    if (rc == TR_OK) rc = lay_out(file, schema, err);
    if (rc != TR_OK || file->mode == TR_OPEN_CREATE || !set->added_variables) return rc;
    return system_result(file, file->fd < 0 ? 0 : clear_new_variables(file, schema->variable_count),
                         err);
}
