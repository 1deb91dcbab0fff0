/* Classic netCDF through PnetCDF. The library lays out the header. A record counts once the number
 * in the header says so, and that is written last. */
#include "pnetcdf/file.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <pnetcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <tailrace/plugin.h>
#include <unistd.h>

static tr_status system_result(int code, const char *action, tr_error *err) {
    return code ? tr_fail_system(err, code, action, "the file") : TR_OK;
}

/* ncmpi_create() would unlink the file, and its Lustre layout with it. So a new file gets an empty
 * header here, and is then opened like any other. */
static tr_status prepare(tr_pnetcdf_file *file, const tr_open *how, tr_error *err) {
    int writing = O_RDWR | (how->synchronous ? O_DSYNC : 0);
    file->fd = open(how->path, (how->mode == TR_OPEN_READ ? O_RDONLY : writing) | O_CLOEXEC);
    if (file->fd < 0) return system_result(errno, "open", err);
    tr_nc_format *format = &file->set.format;
    if (how->mode == TR_OPEN_CREATE) {
        *format = tr_nc_format_chosen(how->options);
        return system_result(tr_nc_write_empty_header(file->fd, *format), "write", err);
    }
    tr_nc_header *header = &file->set.header;
    tr_status rc = tr_nc_read_header(file->fd, &file->set.pool, header, err);
    *format = header->format;
    if (rc == TR_OK && how->mode == TR_OPEN_UPDATE) rc = tr_nc_check_length(header, -1, err);
    if (rc == TR_OK && *format == TR_NETCDF4)
        return tr_fail(err, TR_ERR_IO,
                       "this is a netCDF-4 file, which PnetCDF cannot open; set `backend: netcdf`");
    return rc;
}

static tr_status close_file(void *opened, tr_error *err) {
    tr_pnetcdf_file *file = opened;
    tr_status rc = tr_nc_result(&file->set, tr_pnetcdf_detach(file), "close", file->path, err);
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
        .draft = how->draft,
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
        rc = tr_agree(how->comm, tr_pnetcdf_attach(file, file->path, err), err);
    }
    if (rc == TR_OK && how->mode == TR_OPEN_READ)
        rc = tr_agree(how->comm, tr_pnetcdf_measure(file, err), err);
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

static tr_status fill_gaps(const tr_pnetcdf_file *file, tr_error *err) {
    int code = 0;
    for (size_t i = 0; file->fd >= 0 && i < file->set.series_count; i++) {
        const tr_nc_series *series = &file->set.series[i];
        int64_t fill = series->fill, bytes = tr_nc_type(series->variable.code)->bytes;
        tr_nc_to_big_endian(&fill, (size_t)bytes);
        for (int64_t record = series->gap_first; !code && record < series->gap_end; record++)
            code = tr_file_fill(file->fd,
                                file->offsets[series->variable.id] + record * file->record_bytes,
                                &fill, bytes, tr_pnetcdf_bytes_from(&series->variable, 1) / bytes);
    }
    return system_result(code, "write", err);
}

/* Before the data, for the reason given at tr_file_make_room(). */
static int settle_length(const tr_pnetcdf_file *file, int64_t records) {
    bool appending = file->set.record_dimension && file->record_end > 0;
    int64_t bytes = appending ? file->record_end + (records - 1) * file->record_bytes : 0;
    return tr_file_extend(file->fd, appending ? bytes : file->fixed_end, appending);
}

static tr_status define(void *opened, const tr_schema *schema, tr_error *err) {
    tr_pnetcdf_file *file = opened;
    tr_status rc = schema->repeated ? tr_nc_define(&file->set, schema, MPI_COMM_NULL, err)
                                    : tr_pnetcdf_change_header(file, schema, err);
    file->uncommitted |= rc == TR_OK;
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
    if (rc == TR_OK && root && (set->record_dimension || file->next_header)) {
        if (file->next_header)
            code = tr_file_write(file->fd, 0, file->next_header, file->header_bytes);
        if (!code && set->record_dimension)
            code = tr_nc_write_record_count(file->fd, set->format, records);
        file->next_header = NULL;
        if (!code && syncs && fdatasync(file->fd) != 0) code = errno;
        rc = system_result(code, "add the record to", err);
    }
    if (rc != TR_OK) return rc;
    set->records = records;
    file->uncommitted = false;
    return TR_OK;
}

static tr_status inquire(void *opened, const char *name, size_t number, tr_stored *stored,
                         tr_error *err) {
    return tr_nc_inquire(&((tr_pnetcdf_file *)opened)->set, name, number, stored, err);
}

static tr_status locate(void *opened, size_t number, int64_t record, tr_location *location,
                        tr_error *err) {
    tr_pnetcdf_file *file = opened;
    const tr_nc_variable *variable = &file->set.variables[number];
    if (file->mode != TR_OPEN_READ) record = tr_nc_next_record(&file->set, variable);
    int skipped = record >= 0 || variable->unlimited;
    int64_t elements =
        tr_element_count(variable->ndims - variable->text - skipped, variable->shape + skipped);
    int64_t stride =
        variable->unlimited ? file->record_bytes : tr_pnetcdf_bytes_from(variable, skipped);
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
