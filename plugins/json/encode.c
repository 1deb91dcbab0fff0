#include "encode.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace/json.h>

typedef struct encoder {
    tr_json json;
    tr_status status;
    tr_error *err;
} encoder;

static void put_value(encoder *e, const char *key, const char *data, const tr_type *type);

static void *allocate(encoder *e, size_t count, size_t bytes) {
    void *room = calloc(count + 1, bytes);
    if (!room) e->status = tr_fail(e->err, TR_ERR_MEMORY, "out of memory");
    return room;
}

static void put_characters(encoder *e, const char *data, const tr_axis *axis) {
    char *text = allocate(e, (size_t)axis->subsize, 1);
    for (int64_t i = 0; text && i < axis->subsize; i++) text[i] = data[i * axis->stride];
    if (text) tr_json_string(&e->json, NULL, text);
    free(text);
}

static void put_array(encoder *e, const char *key, const char *data, const tr_type *type, int d) {
    const tr_axis *axis = &type->axes[d];
    bool last = d == type->count - 1, text = last && type->element->kind == TR_CHAR;
    if (type->bytes > 0) data += axis->start * axis->stride;
    tr_json_open(&e->json, key, '[');
    if (text) put_characters(e, data, axis); /* Text is a list of one string, as in PDI. */
    for (int64_t i = 0; !text && i < axis->subsize; i++) {
        const char *item = type->bytes > 0 ? data + i * axis->stride : data;
        if (last)
            put_value(e, NULL, item, type->element);
        else
            put_array(e, NULL, item, type, d + 1);
    }
    tr_json_close(&e->json, ']');
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const tr_member *)a)->name, ((const tr_member *)b)->name);
}

static void put_record(encoder *e, const char *key, const char *data, const tr_type *type) {
    size_t count = (size_t)type->count;
    bool tuple = count > 0 && strcmp(type->members[0].name, "0") == 0;
    tr_member *members = allocate(e, count, sizeof *members);
    if (!members) return;
    for (size_t i = 0; i < count; i++) members[i] = type->members[i];
    if (!tuple) qsort(members, count, sizeof *members, by_name);
    tr_json_open(&e->json, key, tuple ? '[' : '{');
    for (size_t i = 0; i < count; i++)
        put_value(e, tuple ? NULL : members[i].name, data + members[i].offset, members[i].type);
    tr_json_close(&e->json, tuple ? ']' : '}');
    free(members);
}

static void put_value(encoder *e, const char *key, const char *data, const tr_type *type) {
    const char *target = NULL;
    switch (type->kind) {
    case TR_OPAQUE:
        e->status = tr_fail(e->err, TR_ERR_VALUE, "JSON has no form for it; declare its type");
        break;
    case TR_CHAR:
    case TR_STRING: tr_json_text(&e->json, key, data, (size_t)type->bytes); break;
    case TR_ARRAY: put_array(e, key, data, type, 0); break;
    case TR_RECORD: put_record(e, key, data, type); break;
    case TR_POINTER:
        memcpy((void *)&target, data, sizeof target);
        if (target)
            put_value(e, key, target, type->element);
        else
            tr_json_literal(&e->json, key, "null");
        break;
    case TR_COMPLEX64:
    case TR_COMPLEX128:
        tr_json_open(&e->json, key, '[');
        for (int part = 0; part < 2; part++)
            tr_json_number(&e->json, NULL, type->kind == TR_COMPLEX64 ? TR_FLOAT32 : TR_FLOAT64,
                           data + part * type->bytes / 2);
        tr_json_close(&e->json, ']');
        break;
    default: tr_json_number(&e->json, key, type->kind, data);
    }
}

tr_status tr_json_encode(FILE *out, const char *name, tr_value value, tr_error *err) {
    encoder e = {.json = {.file = out, .indent = 4, .levels = INT_MAX}, .err = err};
    tr_json_open(&e.json, NULL, '{');
    put_value(&e, name, value.data, value.type);
    tr_json_close(&e.json, '}');
    return e.status;
}
