/* The index over part files: virtual datasets, so that any HDF5 reader sees whole variables. */
#include "hdf5_common/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In the names of a mapping, HDF5 takes "%" for a pattern. */
static char *escaped(h5_calls *calls, const char *text) {
    char *copy = h5_allocate(calls, 2 * strlen(text) + 1, 1);
    for (char *to = copy; to && *text; *to++ = *text++)
        if (*text == '%') *to++ = '%';
    return copy;
}

static tr_status map_part(hid_t creation, const tr_variable *variable, int64_t records,
                          const tr_part *part, tr_error *err) {
    h5_calls calls = h5_begin(err, "index", variable->name);
    int64_t starts[2 * TR_MAX_DIMS * TR_MAX_DIMS], sizes[2 * TR_MAX_DIMS * TR_MAX_DIMS], origin = 0;
    size_t boxes =
        tr_range_boxes(variable->rank, variable->shape, part->first, part->count, starts, sizes);
    hid_t whole = h5_own(&calls, h5_space(records, variable->rank, variable->shape));
    hid_t source = h5_own(&calls, h5_space(records, 1, &part->count));
    char *file = escaped(&calls, part->file), *name = escaped(&calls, variable->name);
    /* A mapping a box: regular selections stay small, and are what every HDF5 release handles. */
    for (size_t box = 0; file && name && box < boxes; box++) {
        size_t at = box * (size_t)variable->rank;
        int64_t count = h5_select(&calls, whole, records < 0 ? -1 : 0, records, variable->rank, 1,
                                  starts + at, sizes + at);
        h5_select(&calls, source, records < 0 ? -1 : 0, records, 1, 1, &origin, &count);
        h5_check(&calls, H5Pset_virtual(creation, whole, file, name, source));
        origin += count;
    }
    free(file);
    free(name);
    return h5_end(&calls);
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

static tr_status index_variable(const h5_file *file, const tr_variable *variable,
                                const tr_parts *parts, tr_error *err) {
    h5_calls calls = h5_begin(err, "index", variable->name);
    int64_t records = file->how.record_dimension ? file->how.records : -1;
    hid_t creation = h5_own(&calls, H5Pcreate(H5P_DATASET_CREATE));
    h5_check(&calls, H5Pset_layout(creation, H5D_VIRTUAL));
    for (size_t k = 0; calls.status == TR_OK && k < parts->count; k++)
        calls.status = map_part(creation, variable, records, &parts->parts[k], err);
    if (!variable->fill) mark_missing(&calls, creation, variable->type);
    hid_t id = h5_own(&calls, h5_create_dataset(&calls, file, variable, records, creation));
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
    const h5_file *file = handle;
    for (size_t i = 0; rc == TR_OK && i < schema->variable_count; i++)
        rc = index_variable(file, &schema->variables[i], &parts[i], err);
    if (rc == TR_OK) rc = h5_write_file_attributes(file, schema, err);
    tr_error later;
    tr_status closed = h5_close(handle, rc == TR_OK ? err : &later);
    return rc == TR_OK ? closed : rc;
}

/* The elements of one record that a mapping covers, if they are one run; otherwise none. */
static tr_part mapped_run(const h5_dataset *dataset, hid_t creation, size_t mapping) {
    hid_t space = H5Pget_virtual_vspace(creation, mapping);
    hsize_t low[TR_MAX_DIMS + 1] = {0}, high[TR_MAX_DIMS + 1] = {0};
    bool bounded = dataset->rank == 0 || H5Sget_select_bounds(space, low, high) >= 0;
    H5Sclose(space);
    int64_t first = 0, last = 0, count = 1;
    for (int d = dataset->appended; d < dataset->rank; d++) {
        first = first * (int64_t)dataset->shape[d] + (int64_t)low[d];
        last = last * (int64_t)dataset->shape[d] + (int64_t)high[d];
        count *= (int64_t)(high[d] - low[d] + 1);
    }
    return (tr_part){.first = first, .count = bounded && last - first + 1 == count ? count : 0};
}

tr_status h5_read_parts(h5_file *file, const h5_dataset *dataset, tr_parts *parts, tr_error *err) {
    h5_calls calls = h5_begin(err, "read the index of", dataset->name);
    hid_t creation = h5_own(&calls, H5Dget_create_plist(dataset->id));
    size_t mappings = 0, count = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL)
        h5_check(&calls, H5Pget_virtual_count(creation, &mappings));
    tr_part *list = mappings ? h5_keep(&calls, file, mappings, sizeof *list) : NULL;
    int64_t covered = 0, size = 1;
    for (size_t m = 0; list && m < mappings; m++) {
        tr_part part = mapped_run(dataset, creation, m);
        part.file = h5_source_file(&calls, file, creation, m);
        if (!part.file || !strstr(part.file, ".parts/") || part.first != covered || part.count == 0)
            break;
        if (count && strcmp(list[count - 1].file, part.file) == 0)
            list[count - 1].count += part.count;
        else
            list[count++] = part;
        covered += part.count;
    }
    for (int d = dataset->appended; d < dataset->rank; d++) size *= (int64_t)dataset->shape[d];
    *parts = (tr_parts){covered == size ? count : 0, list};
    return h5_end(&calls);
}
