/* Defining a write to a netCDF-4 file. netCDF-C makes the variables and attributes, and closes the
 * file. HDF5 then opens it on the same journal, so that both are part of one commit. A record with
 * the schema of the one before needs only HDF5. */
#include "netcdf/file.h"
#include "support/files.h"

#include <netcdf.h>
#include <stdio.h>

/* Where HDF5 has a variable. */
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

/* `names` receives those of the file's series when appending, and then the schema's others. */
static tr_status make_structure(tr_netcdf_file *file, const tr_schema *schema, dataset_name **names,
                                size_t *count, tr_error *err) {
    tr_nc_dataset *set = &file->set;
    tr_status rc = tr_netcdf_attach(file, err);
    if (rc != TR_OK) return rc;
    rc = tr_nc_define(set, schema, MPI_COMM_NULL, err);
    size_t series = set->record_dimension ? set->series_count : 0;
    *names = TR_POOL_NEW(&set->schema_pool, dataset_name, series + schema->variable_count);
    int status = *names ? NC_NOERR : NC_ENOMEM;
    for (size_t i = 0; rc == TR_OK && !status && i < series; i++)
        status = name_dataset(&set->schema_pool, &set->series[i].variable, &(*names)[(*count)++]);
    for (size_t i = 0; rc == TR_OK && !status && i < schema->variable_count; i++)
        if (!tr_nc_has_records(set, &schema->variables[i]))
            status = name_dataset(&set->schema_pool, &set->variables[i], &(*names)[(*count)++]);
    int closed = nc_close(set->id);
    if (closed) nc_abort(set->id);
    set->id = -1;
    if (rc == TR_OK)
        rc = tr_nc_result(set, status ? status : closed, "lay out", file->how.name, err);
    file->how.mode = file->hdf5->how.mode = TR_OPEN_UPDATE;
    file->hdf5->io.only_grows = true;
    return rc;
}

/* A dimension without a coordinate variable is a dataset too, which some readers ask for its
 * length. */
static void open_record_dimension(h5_calls *calls, h5_file *file, const dataset_name *names,
                                  size_t count) {
    const char *name = file->how.record_dimension;
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i].group, "/") == 0 && strcmp(names[i].leaf, name) == 0) return;
    h5_dataset *dataset = h5_exists(calls, file->id, name)
                              ? h5_adopt(calls, file, name, H5Dopen2(file->id, name, H5P_DEFAULT))
                              : NULL;
    if (dataset) h5_read_layout(calls, dataset);
}

static tr_status open_datasets(tr_netcdf_file *file, const dataset_name *names, size_t count,
                               tr_error *err) {
    tr_status rc = tr_journal_resize(&file->hdf5->io.journal, err);
    if (rc == TR_OK) rc = h5_attach(file->hdf5, err);
    for (size_t i = 0; rc == TR_OK && i < count; i++) {
        h5_calls calls = h5_begin(err, "open", names[i].leaf);
        tr_netcdf4_dataset(&calls, file->hdf5, names[i].group, names[i].leaf);
        rc = h5_end(&calls);
    }
    if (rc != TR_OK || !file->set.record_dimension) return rc;
    h5_calls calls = h5_begin(err, "open", file->set.record_dimension);
    open_record_dimension(&calls, file->hdf5, names, count);
    file->series = file->hdf5->datasets;
    return h5_end(&calls);
}

/* Only the longer ones, since another program may have left some short. The records go in a commit
 * of their own, so that nothing points to their room when it is written. */
static tr_status drop_surplus(h5_file *file, tr_error *err) {
    h5_calls calls = h5_begin(err, "drop the last records", NULL);
    for (size_t i = 0; i < file->dataset_count; i++) {
        h5_dataset *dataset = file->datasets[i];
        if (!dataset->appended || dataset->shape[0] <= (hsize_t)file->how.records) continue;
        dataset->shape[0] = (hsize_t)file->how.records;
        h5_check(&calls, H5Dset_extent(dataset->id, dataset->shape));
    }
    tr_status rc = h5_end(&calls);
    if (rc == TR_OK) rc = h5_flush(file, err);
    return rc == TR_OK ? h5_detach(file, err) : rc;
}

/* netCDF has checked that the two agree, but for byte order. */
static hid_t memory_type(hid_t stored, const tr_type *type) {
    if (type->kind != TR_RECORD) return H5Tget_native_type(stored, H5T_DIR_DEFAULT);
    hid_t record = H5Tcreate(H5T_COMPOUND, (size_t)type->bytes);
    for (int i = 0; i < type->count; i++) {
        const tr_member *member = &type->members[i];
        hid_t own = H5Tget_member_type(stored, (unsigned)i), inner = memory_type(own, member->type);
        H5Tinsert(record, member->name, (size_t)member->offset, inner);
        H5Tclose(inner);
        H5Tclose(own);
    }
    return record;
}

/* Give a chunked dataset the size that the write needs. What that adds, or all of a new one, must
 * not be left without chunks, for the same reason. */
static tr_status grow(tr_netcdf_file *file, size_t number, const tr_variable *variable,
                      tr_error *err) {
    const tr_nc_variable *own = &file->set.variables[number];
    h5_dataset *dataset = file->hdf5->variables[number];
    hsize_t old[TR_MAX_DIMS + 1];
    memcpy(old, dataset->shape, sizeof old);
    for (int d = 0; d < variable->rank; d++)
        if (dataset->shape[d] < (hsize_t)variable->shape[d])
            dataset->shape[d] = (hsize_t)variable->shape[d];
    h5_calls calls = h5_begin(err, "extend", variable->name);
    if (memcmp(old, dataset->shape, sizeof old) != 0)
        h5_check(&calls, H5Dset_extent(dataset->id, dataset->shape));
    tr_status rc = h5_end(&calls);
    if (dataset->has_fill || (file->how.direct && (dataset->filtered || dataset->takes_chunks)))
        return rc;
    if (own->is_new) old[0] = 0;
    for (int d = 0; rc == TR_OK && d < dataset->ndims; d++) {
        tr_netcdf_box added = {0};
        for (int other = 0; other < dataset->ndims; other++)
            added.size[other] = (int64_t)(other < d ? old[other] : dataset->shape[other]);
        added.start[d] = (int64_t)old[d];
        added.size[d] -= added.start[d];
        rc = tr_netcdf_fill(file, own, dataset, &added, NULL, err);
    }
    return rc;
}

static tr_status bind(tr_netcdf_file *file, size_t number, const tr_variable *variable,
                      h5_dataset *dataset, tr_error *err) {
    bool appending = tr_nc_has_records(&file->set, variable);
    if (tr_variable_is_fixed(variable)) dataset->appended = false; /* An empty one is unlimited. */
    h5_calls calls = h5_begin(err, "write", variable->name);
    hid_t stored = h5_own(&calls, H5Dget_type(dataset->id));
    h5_check(&calls, dataset->memory_type = memory_type(stored, variable->type));
    dataset->element_bytes = (int64_t)H5Tget_size(dataset->memory_type);
    dataset->plain = !file->holds_values && H5Tequal(stored, dataset->memory_type) > 0 &&
                     !(dataset->filtered &&
                       (file->set.variables[number].text || dataset->appended != appending)) &&
                     h5_same_filters(&calls, dataset, variable);
    dataset->takes_chunks = variable->compress.codec == TR_CODEC_STORED;
    /* Readers would take every zero for a missing value. */
    if (variable->flags & TR_VARIABLE_SPARSE && !variable->fill &&
        file->set.variables[number].is_new && H5Aexists(dataset->id, "_FillValue") > 0)
        h5_check(&calls, H5Adelete(dataset->id, "_FillValue"));
    h5_number(&calls, file->hdf5, number, dataset);
    if (calls.status == TR_OK) tr_netcdf4_allocate(&calls, file->hdf5, dataset);
    tr_status rc = h5_end(&calls);
    return rc == TR_OK && dataset->chunk[0] && !appending ? grow(file, number, variable, err) : rc;
}

static tr_status bind_series(tr_netcdf_file *file, const tr_schema *schema, tr_error *err) {
    const tr_nc_dataset *set = &file->set;
    /* A compressed chunk of several records is written anew for each, maybe over its old self. */
    file->holds_values = false;
    for (size_t i = 0; i < set->series_count; i++)
        file->holds_values |= file->series[i]->filtered && file->series[i]->chunk[0] > 1;
    size_t bound = 0;
    for (size_t i = 0; i < schema->variable_count; i++)
        bound += !tr_nc_has_records(set, &schema->variables[i]);
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < set->series_count; i++) {
        const tr_nc_series *series = &set->series[i];
        const tr_type *type = tr_nc_type(series->variable.code);
        h5_dataset *dataset = file->series[i];
        if (!type) continue;
        bound += series->present;
        if (series->present) {
            rc = bind(file, series->number, &schema->variables[series->number], dataset, err);
        } else {
            hid_t stored = H5Dget_type(dataset->id);
            dataset->memory_type = memory_type(stored, type);
            H5Tclose(stored);
        }
    }
    if (rc != TR_OK || bound == schema->variable_count) return rc;
    return tr_fail(err, TR_ERR_VALUE,
                   "a variable of the file runs along another unlimited dimension than '%s'; see "
                   "`ncdump -h`, and set `append.dimension`",
                   set->record_dimension);
}

static tr_status adopt(tr_netcdf_file *file, const tr_schema *schema, tr_error *err) {
    h5_file *hdf5 = file->hdf5;
    dataset_name *names = NULL;
    size_t count = 0;
    tr_status rc = h5_detach(hdf5, err);
    if (rc == TR_OK) rc = make_structure(file, schema, &names, &count, err);
    if (rc == TR_OK) rc = open_datasets(file, names, count, err);
    if (rc == TR_OK && h5_has_surplus(hdf5)) {
        rc = drop_surplus(hdf5, err);
        if (rc == TR_OK) rc = open_datasets(file, names, count, err);
    }
    if (rc == TR_OK && file->set.record_dimension) rc = bind_series(file, schema, err);
    size_t next = file->set.record_dimension ? file->set.series_count : 0;
    for (size_t i = 0; rc == TR_OK && i < schema->variable_count; i++)
        if (!tr_nc_has_records(&file->set, &schema->variables[i]))
            rc = bind(file, i, &schema->variables[i], hdf5->datasets[next++], err);
    return rc;
}

tr_status tr_netcdf4_define(tr_netcdf_file *file, const tr_schema *schema, tr_error *err) {
    tr_nc_dataset *set = &file->set;
    h5_file *hdf5 = file->hdf5;
    hdf5->defined = true;
    tr_schema anew = *schema;
    anew.repeated = false;
    tr_status rc = schema->repeated && !hdf5->released ? TR_OK : adopt(file, &anew, err);
    if (rc != TR_OK || !set->record_dimension) return h5_cause(hdf5, rc, err);
    for (size_t i = 0; i < set->series_count; i++) {
        tr_nc_series *series = &set->series[i];
        series->gap_first = (int64_t)file->series[i]->shape[0];
        series->gap_end = tr_nc_type(series->variable.code) ? set->records + !series->present : 0;
    }
    rc = h5_set_records(hdf5, set->records + 1, err);
    return h5_cause(hdf5, rc == TR_OK ? tr_netcdf_fill_gaps(file, err) : rc, err);
}

/* netCDF gives fill values where a dataset is shorter than its dimensions, so those are left to it.
 */
static tr_status open_for_reading(tr_netcdf_file *file, size_t number, tr_error *err) {
    const tr_nc_variable *variable = &file->set.variables[number];
    h5_file *hdf5 = file->hdf5;
    dataset_name name = {0};
    tr_status rc = tr_nc_result(&file->set, name_dataset(&file->set.pool, variable, &name),
                                "locate a variable of", file->how.name, err);
    if (rc == TR_OK && hdf5->released) rc = h5_attach(hdf5, err);
    if (rc != TR_OK) return rc;
    h5_calls calls = h5_begin(err, "locate", name.leaf);
    h5_dataset *dataset = tr_netcdf4_dataset(&calls, hdf5, name.group, name.leaf);
    if (!dataset) return h5_end(&calls);
    hid_t stored = h5_own(&calls, H5Dget_type(dataset->id));
    dataset->element_bytes = (int64_t)H5Tget_size(stored);
    dataset->plain =
        !(dataset->filtered && variable->text) && dataset->ndims == variable->ndims &&
        H5Tequal(stored, h5_own(&calls, H5Tget_native_type(stored, H5T_DIR_DEFAULT))) > 0;
    for (int d = 0; dataset->plain && d < dataset->ndims; d++)
        dataset->plain = (int64_t)dataset->shape[d] == variable->shape[d];
    h5_number(&calls, hdf5, number, dataset);
    return h5_end(&calls);
}

tr_status tr_netcdf4_locate(tr_netcdf_file *file, size_t number, int64_t record,
                            tr_location *location, tr_error *err) {
    const tr_nc_variable *variable = &file->set.variables[number];
    bool reading = file->how.mode == TR_OPEN_READ;
    if (reading && (variable->code == TR_NC_STRING || variable->ndims > TR_MAX_DIMS + 1))
        return TR_OK;
    tr_status rc = reading ? open_for_reading(file, number, err) : TR_OK;
    if (rc != TR_OK || !file->hdf5->variables[number]->plain) return rc;
    rc = h5_locate(file->hdf5, number, record, location, err);
    /* HDF5 counts a string's characters. */
    int64_t length =
        variable->text && variable->ndims > 0 ? variable->shape[variable->ndims - 1] : 1;
    for (size_t i = 0; rc == TR_OK && length > 1 && i < location->count; i++) {
        tr_extent *extent = &file->hdf5->extents[i];
        location->known &= extent->count % length == 0;
        extent->first /= length;
        extent->count /= length;
    }
    return rc;
}
