#include "blocks_common/held.h"

#include "support/files.h"
#include "support/pool.h"

#include <stdlib.h>
#include <string.h>

void tr_held_free(tr_held *held) {
    for (size_t i = 0; i < held->count; i++) {
        free(held->boxes[i].rows);
        if (held->values[i].capacity) free(held->values[i].data);
    }
    free(held->boxes);
    free(held->values);
    *held = (tr_held){0};
}

tr_status tr_held_begin(tr_held *held, const tr_schema *schema, tr_error *err) {
    tr_held_free(held);
    held->schema = schema;
    held->boxes = calloc(schema->variable_count + 1, sizeof *held->boxes);
    held->values = calloc(schema->variable_count + 1, sizeof *held->values);
    if (!held->boxes || !held->values) return tr_pool_exhausted(err);
    held->count = schema->variable_count;
    for (size_t i = 0; i < held->count; i++) held->boxes[i].ndims = schema->variables[i].rank;
    return TR_OK;
}

static bool keep(tr_held_values *values, char *data, size_t bytes, bool lasting) {
    if (bytes == 0) return true;
    bool owned = values->capacity > 0;
    if (!owned && lasting && values->bytes == 0) values->data = data;
    size_t needed = values->bytes + bytes;
    if (!owned && lasting && values->data + values->bytes == data) {
        values->bytes = needed;
        return true;
    }
    if (needed > values->capacity) {
        size_t capacity = needed + values->bytes / 2;
        char *larger = owned ? realloc(values->data, capacity) : malloc(capacity);
        if (!larger) return false;
        if (!owned && values->bytes) memcpy(larger, values->data, values->bytes);
        values->data = larger;
        values->capacity = capacity;
    }
    memcpy(values->data + values->bytes, data, bytes);
    values->bytes = needed;
    return true;
}

tr_status tr_held_add(tr_held *held, const tr_blocks *blocks, size_t count, tr_error *err) {
    for (const tr_blocks *b = blocks; b < blocks + count; b++) {
        const tr_variable *variable = &held->schema->variables[b->variable];
        size_t ndims = (size_t)variable->rank;
        int64_t elements = 0;
        for (size_t i = 0; i < b->count; i++) {
            if (!tr_boxes_extend(&held->boxes[b->variable], b->starts + i * ndims,
                                 b->sizes + i * ndims))
                return tr_pool_exhausted(err);
            elements += tr_element_count(variable->rank, b->sizes + i * ndims);
        }
        size_t bytes = (size_t)(elements * variable->type->bytes);
        if (!keep(&held->values[b->variable], b->data, bytes, b->lasting))
            return tr_pool_exhausted(err);
    }
    return TR_OK;
}
