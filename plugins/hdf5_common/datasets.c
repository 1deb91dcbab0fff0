/* Creating and finding datasets. */
#include "hdf5_common/file.h"
#include "support/files.h"

#include <stdlib.h>
#include <string.h>

enum { SMALL_CHUNK_BYTES = 4096, LARGE_CHUNK_BYTES = 64 << 20 };

void h5_dataset_free(h5_dataset *dataset, bool released) {
    if (!released && dataset->memory_type >= 0) H5Tclose(dataset->memory_type);
    if (!released) H5Dclose(dataset->id);
    free(dataset->name);
    free(dataset);
}

void h5_read_layout(h5_calls *calls, h5_dataset *dataset) {
    hid_t space = h5_own(calls, H5Dget_space(dataset->id));
    hid_t creation = h5_own(calls, H5Dget_create_plist(dataset->id));
    hsize_t limits[TR_MAX_DIMS + 1] = {0};
    int ndims = H5Sget_simple_extent_dims(space, dataset->shape, limits);
    if (!h5_check(calls, ndims)) return;
    if (H5Sget_simple_extent_type(space) == H5S_NULL) ndims = 1; /* As an empty array. */
    dataset->ndims = ndims;
    dataset->appended = limits[0] == H5S_UNLIMITED;
    for (int d = 1; d < ndims; d++)
        dataset->widens |= !dataset->appended && limits[d] == H5S_UNLIMITED;
    dataset->filtered = H5Pget_nfilters(creation) > 0;
    H5D_fill_value_t fill = H5D_FILL_VALUE_DEFAULT;
    h5_check(calls, H5Pfill_value_defined(creation, &fill));
    dataset->has_fill = fill == H5D_FILL_VALUE_USER_DEFINED;
    if (H5Pget_layout(creation) == H5D_CHUNKED)
        h5_check(calls, H5Pget_chunk(creation, ndims, dataset->chunk));
}

h5_dataset *h5_adopt(h5_calls *calls, h5_file *file, const char *name, hid_t id) {
    h5_check(calls, id);
    size_t count = file->dataset_count;
    h5_dataset **list = count & (count - 1)
                            ? file->datasets
                            : realloc(file->datasets, (2 * count + 1) * sizeof(h5_dataset *));
    if (list) file->datasets = list;
    h5_dataset *dataset = malloc(sizeof *dataset);
    char *copy = strdup(name + strspn(name, "/"));
    bool kept = list && dataset && copy;
    if (!kept) h5_refuse(calls, TR_ERR_MEMORY, "out of memory; use fewer ranks a node");
    if (!h5_agree(calls, file->how.comm) || !kept) {
        free(dataset);
        free(copy);
        if (id >= 0) H5Dclose(id);
        return NULL;
    }
    *dataset =
        (h5_dataset){.name = copy, .id = id, .memory_type = H5I_INVALID_HID, .known_record = -1};
    return file->datasets[file->dataset_count++] = dataset;
}

/* A callback for external links, whose context is the file. Only a reader may follow one. */
static herr_t leave_file(const char *file_name, const char *group, const char *target_file,
                         const char *target, unsigned *flags, hid_t access, void *context) {
    (void)file_name, (void)group, (void)target_file, (void)target, (void)flags, (void)access;
    h5_file *file = context;
    file->left = true;
    return file->how.mode == TR_OPEN_READ ? 0 : -1;
}

/* NULL, and no failure, if there is none. */
static h5_dataset *find(h5_calls *calls, h5_file *file, const char *name) {
    if (file->how.mode == TR_OPEN_CREATE) return NULL;
    for (size_t i = 0;
         (file->how.record_dimension || file->dataset_count < 64) && i < file->dataset_count; i++)
        if (strcmp(file->datasets[i]->name, name + strspn(name, "/")) == 0)
            return file->datasets[i];
    hid_t access = h5_own(calls, H5Pcreate(H5P_DATASET_ACCESS));
    h5_check(calls, H5Pset_elink_cb(access, leave_file, file));
    file->left = false;
    bool exists = h5_found(calls, H5Lexists(file->id, name, access));
    hid_t id = exists ? H5Dopen2(file->id, name, access) : H5I_INVALID_HID;
    if (file->left && file->how.mode != TR_OPEN_READ)
        h5_refuse(calls, TR_ERR_VALUE, "a link leads to another file; name that one in `file`");
    if (id >= 0 && h5_is_placeholder(id)) {
        H5Dclose(id);
        exists = false;
    }
    h5_dataset *dataset = exists ? h5_adopt(calls, file, name, id) : NULL;
    if (!dataset) return NULL;
    dataset->elsewhere = file->left;
    h5_read_layout(calls, dataset);
    return dataset;
}

void h5_number(h5_calls *calls, h5_file *file, size_t variable, h5_dataset *dataset) {
    if (variable >= file->variable_capacity) {
        h5_dataset **list = realloc(file->variables, 2 * (variable + 1) * sizeof(h5_dataset *));
        if (!list) h5_refuse(calls, TR_ERR_MEMORY, "out of memory; use fewer ranks a node");
        if (!list) return;
        file->variables = list;
        file->variable_capacity = 2 * (variable + 1);
    }
    file->variables[variable] = dataset;
}

hid_t h5_create_dataset(h5_calls *calls, const h5_file *file, const tr_variable *variable,
                        int64_t records, hid_t creation) {
    bool nested = strchr(variable->name, '/');
    hid_t links = nested ? h5_own(calls, H5Pcreate(H5P_LINK_CREATE)) : H5P_DEFAULT;
    hid_t type = h5_own(calls, h5_type_of(variable->type));
    hid_t space = h5_own(calls, h5_space(records, variable->rank, variable->shape));
    if (nested) h5_check(calls, H5Pset_create_intermediate_group(links, 1));
    h5_check(calls, H5Pset_obj_track_times(creation, false)); /* Equal data gives equal files. */
    if (variable->fill) h5_check(calls, H5Pset_fill_value(creation, type, variable->fill));
    hid_t id = H5Dcreate2(file->id, variable->name, type, space, links, creation, H5P_DEFAULT);
    if (h5_check(calls, id) && calls->status == TR_OK)
        calls->status =
            h5_write_labels(id, h5_record_dimension(file, variable), variable, calls->err);
    if (calls->status == TR_OK && records >= 0 && !(variable->flags & TR_VARIABLE_RAGGED))
        h5_mark_appended(calls, id);
    return id;
}

/* Small records share a chunk. Large ones are cut into chunks that are runs in C order, so that the
 * core can write straight into them. */
static void choose_chunk(const tr_variable *variable, bool appended, hsize_t *chunk) {
    int64_t sizes[TR_MAX_DIMS], bytes = variable->type->bytes;
    tr_default_chunk(variable->rank, variable->shape, bytes, LARGE_CHUNK_BYTES, sizes);
    for (int d = 0; d < variable->rank; d++) {
        chunk[appended + d] =
            (hsize_t)(variable->compress.chunk ? variable->compress.chunk[d] : sizes[d]);
        bytes *= sizes[d];
    }
    /* A record that leaves the variable out reads as its fill value only if it has no chunk. */
    if (appended)
        chunk[0] = variable->compress.chunk || variable->fill || bytes >= SMALL_CHUNK_BYTES
                       ? 1
                       : SMALL_CHUNK_BYTES / (hsize_t)(bytes ? bytes : 1);
}

void h5_set_filters(h5_calls *calls, hid_t creation, const tr_compression *compress) {
    unsigned level = (unsigned)compress->level;
    if (compress->shuffle) h5_check(calls, H5Pset_shuffle(creation));
    if (compress->codec == TR_CODEC_DEFLATE) h5_check(calls, H5Pset_deflate(creation, level));
    if (compress->codec == TR_CODEC_ZSTD)
        h5_check(calls, H5Pset_filter(creation, H5_FILTER_ZSTD, H5Z_FLAG_OPTIONAL, 1, &level));
    if (compress->checksum) h5_check(calls, H5Pset_fletcher32(creation));
}

static hid_t contiguous_creation(h5_calls *calls) {
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    h5_check(calls, H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    h5_check(calls, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    return creation;
}

/* The core writes the fill value itself, except in the records that leave a variable out. */
static hid_t creation_of(h5_calls *calls, h5_file *file, const tr_variable *variable,
                         hsize_t *chunk) {
    bool appended = h5_record_dimension(file, variable);
    if (!appended && !variable->compress.chunk) {
        if (variable->fill) return h5_own(calls, contiguous_creation(calls));
        /* Making and closing a list takes a sixth of a small variable's time. */
        if (file->contiguous < 0) file->contiguous = contiguous_creation(calls);
        return file->contiguous;
    }
    hid_t creation = h5_own(calls, H5Pcreate(H5P_DATASET_CREATE));
    choose_chunk(variable, appended, chunk);
    h5_check(calls, H5Pset_chunk(creation, variable->rank + appended, chunk));
    h5_set_filters(calls, creation, &variable->compress);
    if (!file->journaled && !variable->compress.chunk && !variable->fill)
        h5_check(calls, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    return creation;
}

static h5_dataset *create(h5_calls *calls, h5_file *file, const tr_variable *variable) {
    bool appended = h5_record_dimension(file, variable);
    hsize_t chunk[TR_MAX_DIMS + 1] = {0};
    hid_t creation = creation_of(calls, file, variable, chunk);
    hid_t id =
        h5_create_dataset(calls, file, variable, appended ? file->how.records : -1, creation);
    h5_dataset *dataset = h5_adopt(calls, file, variable->name, id);
    if (!dataset && id >= 0) H5Ldelete(file->id, variable->name, H5P_DEFAULT);
    if (!dataset) return NULL;
    dataset->has_fill = variable->fill != NULL;
    dataset->ndims = variable->rank + appended;
    dataset->shape[0] = (hsize_t)file->how.records;
    for (int d = 0; d < variable->rank; d++)
        dataset->shape[appended + d] = (hsize_t)variable->shape[d];
    memcpy(dataset->chunk, chunk, sizeof chunk);
    dataset->appended = appended;
    dataset->filtered = h5_filters(&variable->compress);
    dataset->plain = dataset->uncommitted = dataset->unnamed = true;
    return dataset;
}

bool h5_same_filters(h5_calls *calls, const h5_dataset *dataset, const tr_variable *variable) {
    const tr_compression *compress = &variable->compress;
    if (!compress->codec) return !dataset->filtered;
    hsize_t chunk[TR_MAX_DIMS + 1] = {0};
    choose_chunk(variable, dataset->appended, chunk);
    if (compress->codec == TR_CODEC_STORED)
        return !dataset->filtered && memcmp(chunk, dataset->chunk, sizeof chunk) == 0;
    hid_t creation = h5_own(calls, H5Dget_create_plist(dataset->id));
    H5Z_filter_t wanted[] = {
        H5Z_FILTER_SHUFFLE, compress->codec == TR_CODEC_ZSTD ? H5_FILTER_ZSTD : H5Z_FILTER_DEFLATE};
    bool same = memcmp(chunk, dataset->chunk, sizeof chunk) == 0 &&
                H5Pget_nfilters(creation) == 1 + compress->shuffle;
    for (unsigned i = 0; same && i <= compress->shuffle; i++)
        same = H5Pget_filter2(creation, i, NULL, NULL, NULL, 0, NULL, NULL) ==
               wanted[i + !compress->shuffle];
    return same;
}

static bool same_shape(const h5_dataset *dataset, const tr_variable *variable, bool appended) {
    bool same = dataset->ndims == variable->rank + appended;
    for (int d = 0; same && d < variable->rank; d++)
        same = dataset->shape[appended + d] == (hsize_t)variable->shape[d];
    return same;
}

static bool is_number(hid_t type) {
    return H5Tget_class(type) == H5T_INTEGER || H5Tget_class(type) == H5T_FLOAT;
}

/* One that is alike is emptied and given back, so that the file does not grow with each write. Any
 * other stays open, so that its room is not reused before the commit. */
static h5_dataset *replace(h5_calls *calls, const h5_file *file, h5_dataset *dataset,
                           const tr_variable *variable, hid_t type) {
    if (same_shape(dataset, variable, false) && !dataset->chunk[0] && !variable->compress.chunk &&
        H5Tequal(type, h5_own(calls, H5Dget_type(dataset->id))) > 0) {
        h5_drop_attributes(calls, dataset->id);
        return dataset;
    }
    if (calls->status == TR_OK) calls->status = h5_unlink(file, dataset, calls->err);
    dataset->name[0] = '\0';
    return NULL;
}

static void check_existing(h5_calls *calls, const h5_file *file, h5_dataset *dataset,
                           const tr_variable *variable, hid_t type) {
    bool appended = h5_record_dimension(file, variable),
         same = same_shape(dataset, variable, appended);
    if (tr_variable_is_fixed(variable) && h5_is_marked(dataset->id))
        h5_refuse(calls, TR_ERR_VALUE,
                  "the file has it in every record; remove `once`, or write to a new file");
    else if (tr_variable_is_fixed(variable))
        dataset->appended = false;
    if (appended && (!dataset->appended || !h5_is_marked(dataset->id))) {
        dataset->appended = false; /* Not ours to resize. */
        h5_refuse(
            calls, TR_ERR_VALUE,
            "the file has it, but not as records; append to a new file, or set `exists: replace`");
    }
    if (!same)
        h5_refuse(calls, TR_ERR_VALUE, "its shape differs from the one in the file; %s",
                  appended ? "records must be alike, so write a file a step instead"
                           : "use another name or file");
    hid_t stored = h5_own(calls, H5Dget_type(dataset->id));
    bool equal = H5Tequal(type, stored) > 0;
    bool converts = !equal && is_number(type) && is_number(stored) &&
                    (variable->flags & TR_VARIABLE_ADAPTS ||
                     H5Tequal(type, h5_own(calls, H5Tget_native_type(stored, H5T_DIR_ASCEND))) > 0);
    if (!equal && !converts)
        h5_refuse(calls, TR_ERR_VALUE,
                  "the file has it with a type other than %s; set `type` to match, and give "
                  "strings a `size`",
                  tr_kind_name(variable->type->kind));
    dataset->plain = same && equal && h5_same_filters(calls, dataset, variable);
}

static tr_status define_variable(h5_file *file, size_t position, const tr_variable *variable,
                                 tr_error *err) {
    h5_calls calls = h5_begin(err, "write", variable->name);
    hid_t type = h5_type_of(variable->type);
    h5_dataset *dataset = h5_check(&calls, type) ? find(&calls, file, variable->name) : NULL;
    if (dataset && (variable->flags & TR_VARIABLE_REPLACES) && !file->how.record_dimension)
        dataset = replace(&calls, file, dataset, variable, type);
    if (!dataset && calls.status == TR_OK && file->how.mode != TR_OPEN_CREATE)
        calls.status = h5_free_name(file, variable->name, err);
    bool ragged = variable->flags & TR_VARIABLE_RAGGED;
    if (dataset && ragged)
        h5_check_ragged(&calls, dataset, variable, type);
    else if (dataset)
        check_existing(&calls, file, dataset, variable, type);
    else if (calls.status == TR_OK)
        dataset =
            ragged ? h5_create_ragged(&calls, file, variable) : create(&calls, file, variable);
    if (dataset) {
        hid_t old = dataset->memory_type;
        dataset->memory_type = type;
        dataset->in_schema = true;
        dataset->takes_chunks = variable->compress.codec == TR_CODEC_STORED;
        dataset->element_bytes = variable->type->bytes;
        type = old;
        h5_number(&calls, file, position, dataset);
    }
    if (type >= 0) H5Tclose(type);
    tr_status rc = tr_agree(file->how.comm, h5_end(&calls), err);
    return rc == TR_OK && dataset ? h5_write_attributes(file, dataset->id, variable->attributes,
                                                        variable->attribute_count, err)
                                  : rc;
}

static tr_status define_all(h5_file *file, const tr_schema *schema, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; i < file->dataset_count; i++) file->datasets[i]->in_schema = false;
    for (size_t i = 0; rc == TR_OK && i < schema->variable_count; i++)
        rc = tr_agree(file->how.comm, define_variable(file, i, &schema->variables[i], err), err);
    if (rc == TR_OK) rc = tr_agree(file->how.comm, h5_attach_scales(file, schema, err), err);
    return rc == TR_OK ? tr_agree(file->how.comm, h5_write_file_attributes(file, schema, err), err)
                       : rc;
}

tr_status h5_define(void *handle, const tr_schema *schema, tr_error *err) {
    h5_file *file = handle;
    bool known = schema->repeated && !file->released;
    tr_status rc = h5_revive(file, err);
    bool rewinds = !known && h5_has_surplus(file);
    file->defined = true;
    int rank = -1;
    if (h5_is_parallel(file) && !file->how.record_dimension && !h5_uses_connector())
        MPI_Comm_rank(file->how.comm, &rank);
    if (rc == TR_OK && rank == 0) tr_file_make_room(file->how.path, schema, file->how.alignment);
    /* Before a rewind this is a trial, which meets every refusal while the records are there. */
    if (rc == TR_OK && !known) rc = define_all(file, schema, err);
    if (rc == TR_OK && rewinds) rc = h5_rewind(file, err);
    if (rc == TR_OK && rewinds && file->journaled) rc = define_all(file, schema, err);
    if (rc == TR_OK && file->how.record_dimension) rc = h5_begin_record(file, err);
    return h5_cause(file, rc, err);
}

tr_status h5_inquire(void *handle, const char *name, size_t variable, tr_stored *stored,
                     tr_error *err) {
    h5_file *file = handle;
    h5_calls calls = h5_begin(err, "read", name);
    h5_dataset *dataset = find(&calls, file, name);
    if (!dataset) {
        h5_refuse(&calls, TR_ERR_NOT_FOUND, "the file has no such dataset; list them with h5ls -r");
        return h5_end(&calls);
    }
    hid_t type = h5_own(&calls, H5Dget_type(dataset->id));
    if (dataset->memory_type >= 0) H5Tclose(dataset->memory_type);
    dataset->has_strings = H5Tis_variable_str(type) > 0;
    *stored = (tr_stored){.type = dataset->has_strings
                                      ? h5_measure_strings(&calls, file, dataset, type)
                                      : h5_type_from(&calls, file, type, &dataset->memory_type),
                          .rank = dataset->ndims,
                          .appended = dataset->appended};
    if (!stored->type)
        h5_refuse(&calls, TR_ERR_VALUE,
                  "its elements are not of a fixed size; store it as numbers or strings");
    for (int d = 0; d < dataset->ndims; d++) stored->shape[d] = (int64_t)dataset->shape[d];
    dataset->element_bytes = stored->type ? stored->type->bytes : 0;
    dataset->plain = stored->type && !dataset->elsewhere && !dataset->has_strings &&
                     H5Tequal(type, dataset->memory_type) > 0;
    H5D_space_status_t allocation = H5D_SPACE_STATUS_ALLOCATED;
    if (h5_is_parallel(file)) h5_check(&calls, H5Dget_space_status(dataset->id, &allocation));
    dataset->independent |= allocation != H5D_SPACE_STATUS_ALLOCATED;
    h5_number(&calls, file, variable, dataset);
    tr_status rc = h5_end(&calls);
    if (rc == TR_OK) rc = h5_read_dimensions(file, dataset, stored->dimensions, err);
    if (rc == TR_OK) rc = h5_read_parts(file, dataset, &stored->parts, err);
    return rc == TR_OK && !stored->parts.count ? h5_open_virtual(file, dataset, err) : rc;
}
