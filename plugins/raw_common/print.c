/* The sidecar as JSON that is also YAML, which is how version 1 of Tailrace reads it. */
#include "raw_common/description.h"
#include "support/files.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace/json.h>
#include <tailrace/utf8.h>

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define ORDER "<"
#else
#define ORDER ">"
#endif

const char *tr_raw_dtype(tr_kind kind) {
    static const char *const names[] = {[TR_BYTE] = "|V1",
                                        [TR_CHAR] = "c",
                                        [TR_BOOL] = "|b1",
                                        [TR_INT8] = "|i1",
                                        [TR_INT16] = ORDER "i2",
                                        [TR_INT32] = ORDER "i4",
                                        [TR_INT64] = ORDER "i8",
                                        [TR_UINT8] = "|u1",
                                        [TR_UINT16] = ORDER "u2",
                                        [TR_UINT32] = ORDER "u4",
                                        [TR_UINT64] = ORDER "u8",
                                        [TR_FLOAT32] = ORDER "f4",
                                        [TR_FLOAT64] = ORDER "f8",
                                        [TR_COMPLEX64] = ORDER "c8",
                                        [TR_COMPLEX128] = ORDER "c16"};
    return names[kind];
}

static void put_shape(tr_json *j, const char *key, int ndims, const int64_t *shape) {
    tr_json_open(j, key, '[');
    for (int d = 0; d < ndims; d++) tr_json_integer(j, NULL, shape[d]);
    tr_json_close(j, ']');
}

static void put_type(tr_json *j, const char *key, const tr_type *type);

static void put_record(tr_json *j, const char *key, const tr_type *type) {
    tr_json_open(j, key, '{');
    tr_json_open(j, "names", '[');
    for (int i = 0; i < type->count; i++) tr_json_string(j, NULL, type->members[i].name);
    tr_json_close(j, ']');
    tr_json_open(j, "formats", '[');
    for (int i = 0; i < type->count; i++) put_type(j, NULL, type->members[i].type);
    tr_json_close(j, ']');
    tr_json_open(j, "offsets", '[');
    for (int i = 0; i < type->count; i++) tr_json_integer(j, NULL, type->members[i].offset);
    tr_json_close(j, ']');
    tr_json_integer(j, "itemsize", type->bytes);
    tr_json_close(j, '}');
}

static void put_type(tr_json *j, const char *key, const tr_type *type) {
    if (type->kind == TR_STRING) {
        tr_json_literal(j, key, "\"|S%" PRId64 "\"", type->bytes);
    } else if (type->kind == TR_ARRAY) {
        int64_t shape[TR_MAX_DIMS];
        for (int d = 0; d < type->count; d++) shape[d] = type->axes[d].size;
        tr_json_open(j, key, '[');
        put_type(j, NULL, type->element);
        put_shape(j, NULL, type->count, shape);
        tr_json_close(j, ']');
    } else if (type->kind == TR_RECORD) {
        put_record(j, key, type);
    } else {
        tr_json_string(j, key, tr_raw_dtype(type->kind));
    }
}

static double real_at(const tr_type *type, const char *data) {
    union {
        float narrow;
        double wide;
    } value;
    memcpy(&value, data, (size_t)type->bytes);
    return type->kind == TR_FLOAT32 ? value.narrow : value.wide;
}

/* Whether JSON has a value for the element. */
static bool is_plain(const tr_type *type, const char *data) {
    if (type->kind == TR_STRING) return tr_utf8_valid(data, strnlen(data, (size_t)type->bytes));
    if (type->kind == TR_FLOAT32 || type->kind == TR_FLOAT64) return isfinite(real_at(type, data));
    return type->kind >= TR_BOOL && type->kind <= TR_UINT64;
}

static void put_values(tr_json *j, const tr_attribute *attribute) {
    const tr_type *type = attribute->type;
    size_t count = (size_t)tr_element_count(attribute->rank, attribute->shape),
           bytes = (size_t)type->bytes;
    const char *data = attribute->data;
    bool plain = true;
    for (size_t i = 0; i < count; i++) plain &= is_plain(type, data + i * bytes);
    if (!plain) {
        tr_json_literal(j, "hex", "\"");
        for (size_t i = 0; i < count * bytes; i++)
            (void)fprintf(j->file, "%02x", (unsigned char)data[i]);
        (void)fputc('"', j->file);
        return;
    }
    tr_json_key(j, "value", SIZE_MAX);
    if (attribute->rank) tr_json_open(j, NULL, '[');
    for (size_t i = 0; i < count; i++)
        if (type->kind == TR_STRING)
            tr_json_text(j, NULL, data + i * bytes, bytes);
        else
            tr_json_number(j, NULL, type->kind, data + i * bytes);
    if (attribute->rank) tr_json_close(j, ']');
}

static void put_attributes(tr_json *j, const tr_raw_attributes *attributes) {
    tr_json_open(j, "attributes", '{');
    for (size_t i = 0; i < attributes->count; i++) {
        const tr_attribute *attribute = &attributes->items[i];
        tr_json_open(j, attribute->name, '{');
        put_type(j, "dtype", attribute->type);
        put_shape(j, "shape", attribute->rank, attribute->shape);
        put_values(j, attribute);
        tr_json_close(j, '}');
    }
    tr_json_close(j, '}');
}

/* The elements of a box that is one run in C order and begins at element `first`; otherwise -1. */
static int64_t run_length(const tr_raw_variable *variable, const tr_part *part, int64_t first) {
    int64_t low = 0, high = 0, count = 1;
    for (int d = 0; d < variable->ndims; d++) {
        low = low * variable->shape[d] + part->start[d];
        high = high * variable->shape[d] + part->start[d] + part->size[d] - 1;
        count *= part->size[d];
    }
    return low == first && high - low + 1 == count ? count : -1;
}

/* Whether version 1 can describe its parts, as runs that follow one another. */
static bool has_runs(const tr_raw_variable *variable) {
    int64_t first = 0;
    for (size_t i = 0; i < variable->parts.count; i++) {
        int64_t count = run_length(variable, &variable->parts.parts[i], first);
        if (count < 0 || variable->parts.nested) return false;
        first += count;
    }
    return true;
}

static void put_parts(tr_json *j, const tr_raw_variable *variable) {
    const tr_part *part = variable->parts.parts, *end = part + variable->parts.count;
    bool runs = has_runs(variable);
    tr_json_open(j, "parts", '[');
    for (int64_t first = 0; part < end;) {
        const char *file = part->file;
        tr_json_open(j, NULL, '{');
        tr_json_string(j, "file", file);
        if (runs) {
            int64_t before = first;
            for (; part < end && strcmp(part->file, file) == 0; part++)
                first += run_length(variable, part, first);
            tr_json_integer(j, "count", first - before);
        } else {
            put_shape(j, "start", variable->ndims, part->start);
            put_shape(j, "size", variable->ndims, part++->size);
        }
        if (variable->parts.nested) tr_json_literal(j, "nested", "true");
        tr_json_close(j, '}');
    }
    tr_json_close(j, ']');
}

static void put_variable(tr_json *j, const tr_raw_variable *variable, bool embedded) {
    tr_json_open(j, variable->name, '{');
    put_type(j, "dtype", variable->type);
    put_shape(j, "shape", variable->ndims, variable->shape);
    if (variable->fixed) tr_json_literal(j, "once", "true");
    if (variable->varies) tr_json_literal(j, "varies", "true");
    if (variable->parts.count)
        put_parts(j, variable);
    else if (!embedded)
        tr_json_integer(j, "offset", variable->offset);
    if (variable->dimensions && variable->ndims > 0) {
        tr_json_open(j, "dimensions", '[');
        for (int d = 0; d < variable->ndims; d++)
            tr_json_string(j, NULL, variable->dimensions[d] ? variable->dimensions[d] : "");
        tr_json_close(j, ']');
    }
    put_attributes(j, &variable->attributes);
    tr_json_close(j, '}');
}

static void put_description(tr_json *j, const tr_raw_description *description) {
    int version = 1;
    for (size_t i = 0; version < TR_RAW_FIXED && i < description->count; i++) {
        if (!has_runs(&description->variables[i])) version = TR_RAW_BOXES;
        if (description->variables[i].fixed) version = TR_RAW_FIXED;
    }
    tr_json_open(j, NULL, '{');
    tr_json_integer(j, "tailrace_raw", version);
    bool embedded = description->embedded;
    if (description->record_dimension)
        tr_json_string(j, "record_dimension", description->record_dimension);
    if (version >= TR_RAW_FIXED && !embedded)
        tr_json_integer(j, "records_offset", description->fixed_bytes);
    tr_json_integer(j, "records", description->records);
    if (!embedded) tr_json_integer(j, "record_bytes", description->record_bytes);
    put_attributes(j, &description->attributes);
    tr_json_open(j, "variables", '{');
    for (size_t i = 0; i < description->count; i++)
        put_variable(j, &description->variables[i], embedded);
    tr_json_close(j, '}');
    tr_json_close(j, '}');
    (void)fputc('\n', j->file);
}

tr_status tr_raw_print(const tr_raw_description *description, char **text, size_t *bytes,
                       tr_error *err) {
    *text = NULL;
    tr_json j = {.file = open_memstream(text, bytes), .indent = 1, .levels = 2};
    if (!j.file) return tr_pool_exhausted(err);
    put_description(&j, description);
    bool failed = ferror(j.file);
    if (fclose(j.file) != 0 || failed) return tr_pool_exhausted(err);
    return j.bad_text
               ? tr_fail(err, TR_ERR_VALUE, "the name '%.100s' is not UTF-8; change it", j.bad_text)
               : TR_OK;
}
