#include "raw_common/description.h"

#include "support/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Variables are mostly asked for in the file's order, so the search starts at the last one. */
tr_raw_variable *tr_raw_find(tr_raw_description *description, const char *name) {
    name += *name == '/';
    for (size_t i = 0; i < description->count; i++) {
        size_t at = (description->last_found + i) % description->count;
        if (strcmp(description->variables[at].name, name) != 0) continue;
        description->last_found = at;
        return &description->variables[at];
    }
    return NULL;
}

const tr_attribute *tr_raw_attribute(const tr_raw_attributes *attributes, const char *name) {
    for (size_t i = 0; i < attributes->count; i++)
        if (strcmp(attributes->items[i].name, name) == 0) return &attributes->items[i];
    return NULL;
}

tr_status tr_raw_read_attribute(tr_raw_description *description, const char *object,
                                const char *name, tr_attribute *attribute, tr_error *err) {
    const char *owner = object + (*object == '/');
    char *path;
    if (asprintf(&path, "%s%s%s", owner, *owner ? "/" : "", name) < 0)
        return tr_pool_exhausted(err);
    const tr_attribute *found = tr_raw_attribute(&description->attributes, path);
    free(path);
    const tr_raw_variable *variable = found ? NULL : tr_raw_find(description, object);
    if (variable) found = tr_raw_attribute(&variable->attributes, name);
    if (!found)
        return tr_fail(err, TR_ERR_NOT_FOUND, "'%s' has no attribute '%s'; %s", object, name,
                       description->embedded ? "check its name" : "see the .json file");
    *attribute = *found;
    return TR_OK;
}

tr_stored tr_raw_stored(const tr_raw_description *description, const tr_raw_variable *variable) {
    bool appended = description->record_dimension && !variable->fixed;
    tr_stored stored = {.type = variable->type,
                        .rank = appended + variable->ndims,
                        .appended = appended,
                        .parts = variable->parts,
                        .varies = variable->varies};
    if (appended) stored.shape[0] = description->records;
    if (appended) stored.dimensions[0] = description->record_dimension;
    for (int d = 0; d < variable->ndims; d++) {
        stored.shape[appended + d] = variable->shape[d];
        if (variable->dimensions && variable->dimensions[d][0])
            stored.dimensions[appended + d] = variable->dimensions[d];
    }
    return stored;
}

const void *tr_raw_fill(const tr_raw_variable *variable) {
    const tr_attribute *fill = tr_raw_attribute(&variable->attributes, "_FillValue");
    return fill && fill->rank == 0 && tr_type_equal(fill->type, variable->type) ? fill->data : NULL;
}

void tr_raw_set_missing(const tr_raw_variable *variable, void *data, int64_t count) {
    const void *fill = tr_raw_fill(variable);
    if (fill)
        tr_repeat_element(data, fill, (size_t)variable->type->bytes, (size_t)count);
    else
        memset(data, 0, (size_t)(count * variable->type->bytes));
}

int64_t tr_raw_bytes(const tr_raw_variable *variable) {
    return tr_element_count(variable->ndims, variable->shape) * variable->type->bytes;
}

static bool set_attributes(tr_pool *pool, tr_raw_attributes *attributes, const tr_attribute *more,
                           size_t count) {
    tr_raw_attributes all = {attributes->count,
                             TR_POOL_NEW(pool, tr_attribute, attributes->count + count)};
    if (!all.items) return false;
    for (size_t i = 0; i < attributes->count; i++) all.items[i] = attributes->items[i];
    for (size_t i = 0; i < count; i++) {
        tr_attribute next = more[i];
        next.name += *next.name == '/';
        const tr_attribute *old = tr_raw_attribute(&all, next.name);
        all.items[old ? (size_t)(old - all.items) : all.count++] = next;
    }
    *attributes = all;
    return true;
}

/* Unlike tr_type_equal(), this disregards alignment, which the sidecar does not keep. */
static bool same_layout(const tr_type *a, const tr_type *b) {
    if (a->kind != b->kind || a->bytes != b->bytes || a->count != b->count) return false;
    for (int i = 0; i < a->count; i++) {
        if (a->kind == TR_ARRAY && a->axes[i].size != b->axes[i].size) return false;
        if (a->kind == TR_RECORD && (strcmp(a->members[i].name, b->members[i].name) != 0 ||
                                     a->members[i].offset != b->members[i].offset ||
                                     !same_layout(a->members[i].type, b->members[i].type)))
            return false;
    }
    return a->kind != TR_ARRAY || same_layout(a->element, b->element);
}

static bool same_shape(const tr_raw_variable *found, const tr_variable *variable) {
    bool same = found->ndims == variable->rank;
    for (int d = 0; same && d < found->ndims; d++) same = found->shape[d] == variable->shape[d];
    return same;
}

static tr_status check_existing(const tr_raw_variable *found, const tr_variable *variable,
                                bool fixed, bool may_vary, tr_error *err) {
    bool same = found->fixed == fixed &&
                (may_vary ? found->ndims == variable->rank : same_shape(found, variable));
    if (same && same_layout(found->type, variable->type)) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "'%s' is in the file with another %s; write it as it is there, under another "
                   "name, or to a new file",
                   variable->name, same ? "type" : "shape");
}

static tr_status merge_variable(tr_raw_description *old, tr_raw_description *merged,
                                const tr_variable *variable, const tr_parts *parts, tr_error *err) {
    const tr_raw_variable *found = tr_raw_find(old, variable->name);
    bool fixed = merged->record_dimension && tr_variable_is_fixed(variable);
    if (found && check_existing(found, variable, fixed, old->embedded && !fixed, err) != TR_OK)
        return err->status;
    if (!found && old->record_dimension && old->count > 0 && (fixed || !old->embedded))
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' is not in the first record, which fixes the layout of this file; "
                       "write it from the start or in another stream, or use hdf5",
                       variable->name);
    tr_raw_variable *target =
        &merged->variables[found ? (size_t)(found - old->variables) : merged->count++];
    if (!found) {
        int64_t *end = fixed ? &merged->fixed_bytes : &merged->record_bytes;
        *target = (tr_raw_variable){.name = variable->name + (*variable->name == '/'),
                                    .type = variable->type,
                                    .ndims = variable->rank,
                                    .shape = variable->shape,
                                    .dimensions = variable->dimensions,
                                    .fixed = fixed,
                                    .offset = *end,
                                    .parts = parts ? *parts : (tr_parts){0}};
        if (!parts) *end += tr_raw_bytes(target);
    }
    target->varies |= !same_shape(target, variable);
    target->shape = variable->shape;
    tr_attribute fill = {.name = "_FillValue", .type = variable->type, .data = variable->fill};
    bool done = set_attributes(&merged->pool, &target->attributes, &fill, fill.data != NULL) &&
                set_attributes(&merged->pool, &target->attributes, variable->attributes,
                               variable->attribute_count);
    return done ? TR_OK : tr_pool_exhausted(err);
}

/* Going by way of the text copies everything, and proves that a reader will accept it. */
tr_status tr_raw_merge(tr_raw_description *description, const tr_schema *schema,
                       const tr_parts *parts, tr_raw_description *result, tr_error *err) {
    tr_raw_description merged = *description;
    merged.pool = (tr_pool){0};
    merged.variables =
        TR_POOL_NEW(&merged.pool, tr_raw_variable, merged.count + schema->variable_count);
    if (!merged.variables) return tr_pool_exhausted(err);
    for (size_t i = 0; i < merged.count; i++) merged.variables[i] = description->variables[i];
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < schema->variable_count; i++)
        rc = merge_variable(description, &merged, &schema->variables[i], parts ? &parts[i] : NULL,
                            err);
    if (rc == TR_OK && !set_attributes(&merged.pool, &merged.attributes, schema->attributes,
                                       schema->attribute_count))
        rc = tr_pool_exhausted(err);
    char *text = NULL;
    size_t bytes = 0;
    if (rc == TR_OK) rc = tr_raw_print(&merged, &text, &bytes, err);
    if (rc == TR_OK) rc = tr_raw_parse(text, bytes, merged.embedded, result, err);
    free(text);
    tr_pool_free(&merged.pool);
    return rc;
}
