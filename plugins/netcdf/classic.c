/* Writing classic files through netCDF-C. The library keeps the number of records in memory until
 * nc_sync(), which is thus the commit. */
#include "netcdf/file.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <netcdf.h>
#include <unistd.h>

/* A header that outgrows its space moves all the data. */
enum { SPARE_HEADER_BYTES = 4096, DATA_ALIGNMENT = 512 };

static tr_status result(const tr_netcdf_file *file, int status, const char *action, tr_error *err) {
    return tr_nc_result(&file->set, status, action, file->how.name, err);
}

/* What was defined is taken back. nc_abort() would also remove a new file, which the core does. */
static tr_status detach(tr_netcdf_file *file, tr_error *err) {
    tr_nc_dataset *set = &file->set;
    int id = set->id;
    set->id = -1;
    return id < 0 ? TR_OK : result(file, set->defining ? nc_abort(id) : nc_close(id), "close", err);
}

static tr_status reread_header(tr_netcdf_file *file, tr_error *err) {
    int fd = open(file->how.path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return tr_fail_system(err, errno, "open", "the file");
    tr_status rc = tr_nc_read_header(fd, &file->set.schema_pool, &file->set.header, err);
    close(fd);
    return rc;
}

static tr_status rewind_closed(const tr_netcdf_file *file, tr_error *err) {
    int fd = open(file->how.path, O_WRONLY | O_CLOEXEC);
    int code = fd < 0 ? errno : tr_nc_write_record_count(fd, file->set.format, file->set.records);
    if (fd >= 0 && close(fd) != 0 && !code) code = errno;
    return code ? tr_fail_system(err, code, "rewind", "the file") : TR_OK;
}

tr_status tr_classic_close(tr_netcdf_file *file, tr_error *err) {
    tr_status rc = detach(file, err);
    bool rewinds =
        file->uncommitted && file->how.mode == TR_OPEN_UPDATE && file->set.record_dimension;
    tr_error later;
    tr_status rewound = rewinds ? rewind_closed(file, rc == TR_OK ? err : &later) : TR_OK;
    return rc == TR_OK ? rewound : rc;
}

/* The schema is tried in the library's memory first, so that a refused one costs no record. */
static tr_status accept(tr_netcdf_file *file, const tr_schema *schema, tr_error *err) {
    tr_nc_dataset *set = &file->set;
    tr_status rc = tr_nc_define(set, schema, MPI_COMM_NULL, err);
    if (rc != TR_OK || file->how.mode == TR_OPEN_CREATE) return rc;
    rc = reread_header(file, err);
    if (rc == TR_OK && !file->how.draft && (set->added_variables || tr_nc_outgrows_header(set)))
        return tr_fail(err, TR_NEEDS_COPY, "the file's header grows");
    if (rc != TR_OK || !set->record_dimension || set->header.records <= set->records) return rc;
    rc = detach(file, err);
    if (rc == TR_OK) rc = rewind_closed(file, err);
    if (rc == TR_OK) rc = tr_netcdf_attach(file, err);
    return rc == TR_OK ? tr_nc_define(set, schema, MPI_COMM_NULL, err) : rc;
}

/* A new variable may lie where the data was before it moved. */
static tr_status clear_new_variables(tr_netcdf_file *file, size_t count, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < count; i++) {
        const tr_nc_variable *variable = &file->set.variables[i];
        if (!variable->is_new || variable->unlimited) continue;
        tr_netcdf_box whole = {0};
        memcpy(whole.size, variable->shape, sizeof whole.size);
        rc = tr_netcdf_fill(file, variable, NULL, &whole, NULL, err);
    }
    return rc;
}

tr_status tr_classic_define(tr_netcdf_file *file, const tr_schema *schema, tr_error *err) {
    tr_nc_dataset *set = &file->set;
    tr_status rc = schema->repeated ? tr_nc_define(set, schema, MPI_COMM_NULL, err)
                                    : accept(file, schema, err);
    if (rc != TR_OK) return rc;
    file->uncommitted = true;
    if (set->defining) {
        bool fresh = file->how.mode == TR_OPEN_CREATE, moves = fresh || tr_nc_outgrows_header(set);
        size_t spare = moves ? SPARE_HEADER_BYTES + (size_t)set->header.bytes : 0;
        rc = result(file, nc__enddef(set->id, spare, moves ? DATA_ALIGNMENT : 4, 0, 4), "lay out",
                    err);
        set->defining = rc != TR_OK;
        if (rc == TR_OK && !fresh) rc = clear_new_variables(file, schema->variable_count, err);
    }
    return rc == TR_OK ? tr_netcdf_fill_gaps(file, err) : rc;
}

tr_status tr_classic_commit(tr_netcdf_file *file, tr_error *err) {
    tr_status rc = result(file, nc_sync(file->set.id), "complete", err);
    int code =
        rc == TR_OK && file->how.durable && !file->how.draft ? tr_file_sync(file->how.path) : 0;
    return code ? tr_fail_system(err, code, "sync", "the file") : rc;
}
