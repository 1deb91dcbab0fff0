/* From a schema to nodes. Nothing here touches the store, so a refused write leaves it alone. */
#include "zarr/file.h"

#include "support/dimensions.h"

#include <stdlib.h>

tr_status tr_zarr_make_group(tr_zarr_node *node, tr_error *err) {
    tr_zarr_text text;
    tr_status rc = tr_zarr_text_begin(&text, err);
    if (rc != TR_OK) return rc;
    tr_zarr_print_group(&text.json);
    return tr_zarr_text_adopt(&text, node, err);
}

/* The length of the path of the group that holds `path`, or of the object of an attribute. */
static size_t parent_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) : 0;
}

/* Find what holds `path`. If there is none, it becomes a group, as do those above it. */
static tr_status find_parent(tr_zarr_file *file, const char *path, bool may_be_array,
                             tr_zarr_node **parent, tr_error *err) {
    char *name = strndup(path, parent_length(path));
    if (!name) return tr_pool_exhausted(err);
    tr_status rc = TR_OK;
    *parent = tr_zarr_find(file, name);
    if (!*parent) {
        rc = tr_zarr_check_name(name, err);
        if (rc == TR_OK) rc = find_parent(file, name, false, parent, err);
        *parent = rc == TR_OK ? tr_zarr_add(file, name) : NULL;
        if (*parent) (*parent)->is_new = true;
        if (rc == TR_OK) rc = *parent ? tr_zarr_make_group(*parent, err) : tr_pool_exhausted(err);
    } else if ((*parent)->is_array && !may_be_array) {
        rc = tr_fail(err, TR_ERR_VALUE, "'/%s' is an array, so it cannot hold '%s'; rename one",
                     name, path);
    }
    free(name);
    return rc;
}

static bool has_records(const tr_zarr_file *file, const tr_variable *v) {
    return file->how.record_dimension && !tr_variable_is_fixed(v);
}

/* xarray opens no group in which a dimension has two lengths. */
static tr_status check_dimensions(tr_zarr_file *file, const tr_zarr_node *array, tr_error *err) {
    size_t group = parent_length(array->path);
    for (int d = array->appended; d < array->layout.ndims; d++) {
        const char *name = tr_zarr_dimension(array, d), *records = file->how.record_dimension;
        if (records && strcmp(name, records) == 0)
            return tr_fail(err, TR_ERR_VALUE,
                           "'%s' has a dimension '%s', which is that of the records; rename it, or "
                           "set `append.dimension`",
                           array->path, name);
        /* The others agree already, so the first that has the dimension tells. */
        bool found = tr_dimension_is_unnamed(name);
        for (const tr_zarr_node *other = &file->root; other && !found; other = other->next) {
            if (!other->is_array || parent_length(other->path) != group ||
                strncmp(other->path, array->path, group) != 0)
                continue;
            const tr_json_node *shape = tr_zarr_member(other, "shape");
            for (int k = 0; !found && k < (int)shape->count; k++) {
                int64_t size = 0;
                found =
                    tr_zarr_dimension(other, k) && strcmp(tr_zarr_dimension(other, k), name) == 0;
                if (found && tr_zarr_parse_integer(shape->items[k], &size) &&
                    size != array->layout.axes[d].size)
                    return tr_fail(
                        err, TR_ERR_VALUE,
                        "the dimension '%s' has the length %" PRId64 " in '%s' and %" PRId64
                        " in '%s'; give it two names in `dimensions`",
                        name, size, other->path, array->layout.axes[d].size, array->path);
            }
        }
    }
    return TR_OK;
}

static tr_status make_array(tr_zarr_file *file, const tr_variable *v, tr_zarr_node *array,
                            tr_error *err) {
    bool appended = array->appended;
    const tr_compression *how = &v->compress;
    tr_zarr_layout layout = {
        .ndims = v->rank + appended,
        .codecs = {.compressor = how->codec == TR_CODEC_ZSTD      ? TR_ZARR_ZSTD
                                 : how->codec == TR_CODEC_DEFLATE ? TR_ZARR_GZIP
                                                                  : TR_ZARR_PLAIN,
                   .level = how->level},
        .index_codecs = {.outer_crc = true},
        .sharded = v->rank + appended > 0,
        .axes = {{.chunk = 1}},
        .fill = v->fill ? v->fill : tr_pool_array(&file->pool, 1, (size_t)v->type->bytes)};
    if (!layout.fill) return tr_pool_exhausted(err);
    char made_up[TR_MAX_DIMS][32];
    const char *dimensions[TR_ZARR_MAX_DIMS] = {file->how.record_dimension};
    for (int d = 0; d < v->rank; d++) {
        layout.axes[d + appended] = (tr_zarr_axis){.size = v->shape[d], .chunk = how->chunk[d]};
        tr_dimension_name(made_up[d], sizeof made_up[d], d, v->shape[d]);
        bool named = v->dimensions && v->dimensions[d] && *v->dimensions[d];
        dimensions[d + appended] = named ? v->dimensions[d] : made_up[d];
    }
    tr_zarr_choose_shards(&layout, appended, file->how.files > 0 ? file->how.files : 1);
    tr_zarr_text text;
    tr_status rc = tr_zarr_text_begin(&text, err);
    if (rc != TR_OK) return rc;
    tr_zarr_print_array(&text.json, v->type, &layout, dimensions);
    /* Going by way of the text proves that a reader will accept it. */
    rc = tr_zarr_text_adopt(&text, array, err);
    if (rc == TR_OK) rc = tr_zarr_parse_array(array, &file->pool, err);
    return rc == TR_OK ? check_dimensions(file, array, err) : rc;
}

/* Chunks that are left out hold the array's own fill value, and readers mask by one value. */
static bool has_other_fill(const tr_zarr_node *array, const tr_variable *v) {
    bool matters =
        v->flags & TR_VARIABLE_SPARSE || (v->fill && tr_zarr_attribute(array, "_FillValue"));
    const char *own = array->layout.fill;
    bool same = true;
    for (int64_t i = 0; i < v->type->bytes; i++)
        same &= own[i] == (v->fill ? ((const char *)v->fill)[i] : 0);
    /* All NaNs have one spelling. */
    bool is_nan = tr_zarr_is(tr_zarr_member(array, "fill_value"), "NaN") && v->fill &&
                  (v->type->kind == TR_FLOAT32 ? __builtin_isnan(*(const float *)v->fill)
                                               : __builtin_isnan(*(const double *)v->fill));
    return matters && !same && !is_nan;
}

static tr_status check_existing(tr_zarr_file *file, const tr_variable *v, tr_zarr_node *array,
                                tr_error *err) {
    if (!array->is_array)
        return tr_fail(err, TR_ERR_VALUE, "'%s' is a group in the store; choose another name",
                       v->name);
    tr_status rc = tr_zarr_parse_array(array, &file->pool, err);
    if (rc != TR_OK) return rc;
    bool appended = has_records(file, v);
    bool same = array->appended == appended && array->layout.ndims == v->rank + appended;
    for (int d = 0; same && d < v->rank; d++)
        same = array->layout.axes[d + appended].size == v->shape[d];
    const char *other = !same ? "shape"
                        : array->type->kind != v->type->kind || array->type->bytes != v->type->bytes
                            ? "type"
                        : has_other_fill(array, v) ? "fill value"
                                                   : NULL;
    if (!other) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "'%s' is in the store with another %s; write it as it is there, under another "
                   "name, or to a new store",
                   v->name, other);
}

static tr_status accept_variable(tr_zarr_file *file, const tr_variable *v, size_t number,
                                 tr_error *err) {
    const char *path = tr_zarr_path(v->name);
    tr_status rc = tr_zarr_check_name(v->name, err);
    if (rc == TR_OK && (v->type->kind > TR_STRING || v->type->bytes == 0 || v->unlimited))
        rc = tr_fail(err, TR_ERR_VALUE,
                     "'%s' is a record, an empty string or of unlimited size, which Zarr lacks; "
                     "use hdf5",
                     v->name);
    for (size_t i = 0; rc == TR_OK && i < v->attribute_count; i++)
        rc = tr_zarr_check_attribute(&v->attributes[i], err);
    if (rc != TR_OK) return rc;
    tr_zarr_node *array = tr_zarr_find(file, path), *parent;
    if (array) {
        rc = check_existing(file, v, array, err);
    } else {
        rc = find_parent(file, path, false, &parent, err);
        if (rc != TR_OK) return rc;
        array = tr_zarr_add(file, path);
        if (!array) return tr_pool_exhausted(err);
        array->is_new = true;
        array->appended = has_records(file, v);
        rc = make_array(file, v, array, err);
    }
    return rc == TR_OK ? tr_zarr_number(file, number, array, err) : rc;
}

tr_status tr_zarr_accept_schema(tr_zarr_file *file, const tr_schema *schema, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < schema->variable_count; i++)
        rc = accept_variable(file, &schema->variables[i], i, err);
    for (size_t i = 0; rc == TR_OK && i < schema->attribute_count; i++) {
        tr_zarr_node *owner;
        rc = tr_zarr_check_attribute(&schema->attributes[i], err);
        if (rc == TR_OK)
            rc = find_parent(file, tr_zarr_path(schema->attributes[i].name), true, &owner, err);
    }
    return rc;
}

const tr_variable *tr_zarr_variable_of(const tr_zarr_file *file, const tr_schema *schema,
                                       const tr_zarr_node *node) {
    for (size_t i = 0; i < schema->variable_count; i++)
        if (file->variables[i] == node) return &schema->variables[i];
    return NULL;
}

/* `own` has room for the schema's attributes, and those of any variable with its fill value. */
static tr_status apply_to(tr_zarr_node *node, const tr_variable *v, const tr_schema *schema,
                          tr_attribute *own, tr_error *err) {
    size_t count = 0, length = strlen(node->path);
    /* xarray masks by this attribute, and not by `fill_value`. It masks only numbers. */
    if (v && v->fill && v->type->kind > TR_BOOL && v->type->kind < TR_STRING)
        own[count++] = (tr_attribute){.name = "_FillValue", .type = v->type, .data = v->fill};
    for (size_t i = 0; v && i < v->attribute_count; i++) own[count++] = v->attributes[i];
    for (size_t i = 0; i < schema->attribute_count; i++) {
        const char *path = tr_zarr_path(schema->attributes[i].name);
        if (parent_length(path) != length || strncmp(path, node->path, length) != 0) continue;
        own[count] = schema->attributes[i];
        own[count++].name = path + length + (length > 0);
    }
    return tr_zarr_set_attributes(node, own, count, err);
}

tr_status tr_zarr_apply_attributes(tr_zarr_file *file, const tr_schema *schema, tr_error *err) {
    size_t most = 0;
    for (size_t i = 0; i < schema->variable_count; i++)
        if (schema->variables[i].attribute_count > most)
            most = schema->variables[i].attribute_count;
    tr_attribute *own = calloc(most + 1 + schema->attribute_count, sizeof *own);
    tr_status rc = own ? TR_OK : tr_pool_exhausted(err);
    for (tr_zarr_node *node = &file->root; rc == TR_OK && node; node = node->next)
        rc = apply_to(node, tr_zarr_variable_of(file, schema, node), schema, own, err);
    free(own);
    return rc;
}
