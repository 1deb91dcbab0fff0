/* The index over part files: virtual datasets, so that any HDF5 reader sees whole variables. */
#include "hdf5_common/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

char *h5_escaped(h5_calls *calls, const char *text) {
    char *copy = h5_allocate(calls, 2 * strlen(text) + 1, 1);
    for (char *to = copy; to && *text; *to++ = *text++)
        if (*text == '%') *to++ = '%';
    return copy;
}

/* A mapping a box: regular selections stay small, and are what every HDF5 release handles. `before`
 * is where the box begins in its file's variable, which has `size` elements. */
static tr_status map_part(hid_t creation, const tr_variable *variable, int64_t records,
                          const tr_part *part, bool nested, int64_t before, int64_t size,
                          tr_error *err) {
    h5_calls calls = h5_begin(err, "index", variable->name);
    int64_t record = records < 0 ? -1 : 0;
    hid_t whole = h5_own(&calls, h5_space(records, variable->rank, variable->shape));
    hid_t source = nested ? whole : h5_own(&calls, h5_space(records, 1, &size));
    char *file = h5_escaped(&calls, part->file), *name = h5_escaped(&calls, variable->name);
    int64_t count =
        h5_select(&calls, whole, record, records, variable->rank, 1, part->start, part->size);
    if (!nested) h5_select(&calls, source, record, records, 1, 1, &before, &count);
    if (file && name) h5_check(&calls, H5Pset_virtual(creation, whole, file, name, source));
    free(file);
    free(name);
    return h5_end(&calls);
}

static int64_t elements_of(int ndims, const int64_t *sizes) {
    int64_t count = 1;
    for (int d = 0; d < ndims; d++) count *= sizes[d];
    return count;
}

static tr_status map_parts(hid_t creation, const tr_variable *variable, int64_t records,
                           const tr_parts *parts, tr_error *err) {
    tr_status rc = TR_OK;
    for (const tr_part *part = parts->parts, *end = part;
         rc == TR_OK && part < parts->parts + parts->count;) {
        int64_t size = 0;
        for (; end < parts->parts + parts->count && strcmp(end->file, part->file) == 0; end++)
            size += elements_of(variable->rank, end->size);
        for (int64_t before = 0; rc == TR_OK && part < end;
             before += elements_of(variable->rank, part++->size))
            rc = map_part(creation, variable, records, part, parts->nested, before, size, err);
    }
    return rc;
}

/* HDF5 gives other readers the fill value for a part that is missing, and zeros would pass for
 * data. So it is NaN, or an integer type's extreme. */
static void mark_missing(h5_calls *calls, hid_t creation, const tr_type *type) {
    static const float nan32[] = {NAN, NAN};
    static const double nan64[] = {NAN, NAN};
    hid_t own = h5_own(calls, h5_type_of(type));
    if (type->kind >= TR_INT8 && type->kind <= TR_UINT64) { /* HDF5 clips it to the type's range. */
        double extreme = type->kind <= TR_INT64 ? -0x1p64 : 0x1p65;
        h5_check(calls, H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &extreme));
    } else if (type->kind >= TR_FLOAT32 && type->kind <= TR_COMPLEX128) {
        bool narrow = type->kind == TR_FLOAT32 || type->kind == TR_COMPLEX64;
        h5_check(calls, H5Pset_fill_value(creation, own, narrow ? (const void *)nan32 : nan64));
    }
}

static tr_status index_variable(h5_file *file, size_t number, const tr_variable *variable,
                                const tr_parts *parts, tr_error *err) {
    h5_calls calls = h5_begin(err, "index", variable->name);
    int64_t records = h5_record_dimension(file, variable) ? file->how.records : -1;
    hid_t creation = h5_own(&calls, H5Pcreate(H5P_DATASET_CREATE));
    h5_check(&calls, H5Pset_layout(creation, H5D_VIRTUAL));
    if (calls.status == TR_OK) calls.status = map_parts(creation, variable, records, parts, err);
    if (!variable->fill) mark_missing(&calls, creation, variable->type);
    hid_t id = h5_create_dataset(&calls, file, variable, records, creation);
    h5_dataset *dataset = h5_adopt(&calls, file, variable->name, id);
    if (dataset) dataset->unnamed = true;
    if (dataset) h5_number(&calls, file, number, dataset);
    if (calls.status == TR_OK)
        calls.status =
            h5_write_attributes(file, id, variable->attributes, variable->attribute_count, err);
    return h5_end(&calls);
}

tr_status h5_write_index(const tr_open *how, const tr_schema *schema, const tr_parts *parts,
                         tr_error *err) {
    void *handle = NULL;
    tr_status rc = h5_open(how, &handle, err);
    if (rc != TR_OK) return rc;
    h5_file *file = handle;
    for (size_t i = 0; rc == TR_OK && i < schema->variable_count; i++)
        rc = index_variable(file, i, &schema->variables[i], &parts[i], err);
    if (rc == TR_OK) rc = h5_attach_scales(file, schema, err);
    if (rc == TR_OK) rc = h5_write_file_attributes(file, schema, err);
    tr_error later;
    tr_status closed = h5_close(handle, rc == TR_OK ? err : &later);
    return rc == TR_OK ? closed : rc;
}

/* The elements of one record that a mapping covers, if they are a box; otherwise 0. */
static int64_t mapped_box(const h5_dataset *dataset, hid_t creation, size_t mapping, int64_t *start,
                          int64_t *size) {
    hid_t space = H5Pget_virtual_vspace(creation, mapping);
    hsize_t low[TR_MAX_DIMS + 1] = {0}, high[TR_MAX_DIMS + 1] = {0};
    bool bounded = dataset->ndims == 0 || H5Sget_select_bounds(space, low, high) >= 0;
    int64_t selected = H5Sget_select_npoints(space), count = 1;
    H5Sclose(space);
    for (int d = dataset->appended; d < dataset->ndims; d++) {
        *start++ = (int64_t)low[d];
        count *= *size++ = (int64_t)(high[d] - low[d] + 1);
    }
    return bounded && selected == count * (dataset->appended ? (int64_t)dataset->shape[0] : 1)
               ? count
               : 0;
}

/* Tailrace's indexes name files in a .parts folder, or lie in one. Other programs' virtual datasets
 * have no parts. */
tr_status h5_read_parts(h5_file *file, const h5_dataset *dataset, tr_parts *parts, tr_error *err) {
    h5_calls calls = h5_begin(err, "read the index of", dataset->name);
    hid_t creation = h5_own(&calls, H5Dget_create_plist(dataset->id));
    size_t mappings = 0, count = 0, ndims = (size_t)(dataset->ndims - dataset->appended);
    if (H5Pget_layout(creation) == H5D_VIRTUAL)
        h5_check(&calls, H5Pget_virtual_count(creation, &mappings));
    tr_part *list = mappings ? h5_keep(&calls, file, mappings, sizeof *list) : NULL;
    int64_t *boxes = list ? h5_keep(&calls, file, 2 * mappings * ndims + 1, sizeof *boxes) : NULL;
    int64_t covered = 0, size = 1;
    for (; boxes && count < mappings; count++, boxes += 2 * ndims) {
        list[count] =
            (tr_part){h5_source_file(&calls, file, creation, count), boxes, boxes + ndims};
        if (!list[count].file ||
            (!strstr(list[count].file, ".parts/") && !strstr(file->how.path, ".parts/")))
            break;
        covered += mapped_box(dataset, creation, count, boxes, boxes + ndims);
    }
    for (int d = dataset->appended; d < dataset->ndims; d++) size *= (int64_t)dataset->shape[d];
    *parts = (tr_parts){.count = count == mappings && covered == size ? count : 0, .parts = list};
    return h5_end(&calls);
}
