/* What the core asks about variables and attributes. */
#include "zarr/file.h"

#include "support/dimensions.h"

tr_status tr_zarr_number(tr_zarr_file *file, size_t variable, tr_zarr_node *array, tr_error *err) {
    for (; file->variable_count <= variable; file->variable_count++) {
        void *grown = tr_pool_grow(&file->pool, (void *)file->variables, file->variable_count,
                                   sizeof(void *));
        if (!grown) return tr_pool_exhausted(err);
        file->variables = (tr_zarr_node **)grown;
    }
    file->variables[variable] = array;
    return TR_OK;
}

static int64_t size_of(const tr_zarr_file *file, const tr_zarr_node *array, int d) {
    return d == 0 && array->appended ? file->records : array->layout.axes[d].size;
}

tr_status tr_zarr_inquire(void *opened, const char *name, size_t variable, tr_stored *stored,
                          tr_error *err) {
    tr_zarr_file *file = opened;
    tr_zarr_node *array;
    tr_status rc = tr_zarr_look_up(file, tr_zarr_path(name), &array, err);
    if (rc != TR_OK) return rc;
    if (!array || !array->is_array)
        return tr_fail(err, TR_ERR_NOT_FOUND, "the store has no array '%s'; %s", name,
                       file->root.is_array ? "it is a single array, so read it with `as: /`"
                                           : "see its folders, and name one with `as`");
    rc = tr_zarr_parse_array(array, &file->pool, err);
    if (rc != TR_OK) return rc;
    *stored =
        (tr_stored){.type = array->type, .rank = array->layout.ndims, .appended = array->appended};
    for (int d = 0; d < stored->rank; d++) {
        const char *dimension = tr_zarr_dimension(array, d);
        stored->shape[d] = size_of(file, array, d);
        if (dimension && !tr_dimension_is_unnamed(dimension)) stored->dimensions[d] = dimension;
    }
    return tr_zarr_number(file, variable, array, err);
}

tr_status tr_zarr_locate(void *opened, size_t variable, int64_t record, tr_location *location,
                         tr_error *err) {
    tr_zarr_file *file = opened;
    const tr_zarr_node *array = file->variables[variable];
    bool writing = file->how.mode != TR_OPEN_READ;
    tr_zarr_layout layout = array->layout;
    layout.axes[0].size = size_of(file, array, 0);
    layout.record = writing && array->appended ? file->records : record;
    tr_status rc = tr_zarr_describe(&layout, &file->location, location, err);
    location->is_stored = writing && !array->appended && !array->is_new;
    return rc;
}

tr_status tr_zarr_read_attribute(void *opened, const char *object, const char *name,
                                 tr_attribute *attribute, tr_error *err) {
    tr_zarr_file *file = opened;
    tr_zarr_node *node;
    tr_status rc = tr_zarr_look_up(file, tr_zarr_path(object), &node, err);
    if (rc != TR_OK) return rc;
    if (node) return tr_zarr_get_attribute(node, name, &file->pool, attribute, err);
    return tr_fail(err, TR_ERR_NOT_FOUND,
                   "the store has no '%s', and so no attribute '%s' of it; see its folders", object,
                   name);
}
