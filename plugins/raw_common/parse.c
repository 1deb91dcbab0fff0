/* Reading the sidecar. It may have been edited or damaged, so every size is checked. */
#include "raw_common/description.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace/json.h>

enum { MAX_NESTING = 64 };

/* After the first fault, functions return harmless values. */
typedef struct parser {
    tr_pool *pool;
    const char *source; /* For messages. */
    locale_t plain;
    ptrdiff_t types_left; /* Aliases could make a small text describe a huge type. */
    tr_status status;
    tr_error *err;
} parser;

static bool expect(parser *p, bool sound, const tr_json_node *near, const char *what) {
    if (!sound && p->status == TR_OK)
        p->status =
            tr_fail(p->err, TR_ERR_CORRUPT, "line %zu of %s: expected %s; restore that file",
                    near ? near->line : 1, p->source, what);
    return sound && p->status == TR_OK;
}

static void *allocate(parser *p, size_t count, size_t bytes) {
    void *room = p->status == TR_OK ? tr_pool_array(p->pool, count, bytes) : NULL;
    if (!room && p->status == TR_OK) p->status = tr_pool_exhausted(p->err);
    return room;
}

static bool is(const tr_json_node *node, tr_json_kind type) { return node && node->kind == type; }

static const char *scalar(const tr_json_node *node) { return node ? node->text : ""; }

static size_t length(const tr_json_node *node) { return node ? node->count : 0; }

static const tr_json_node *item(const tr_json_node *node, size_t i) {
    return i < length(node) ? node->items[i] : NULL;
}

static const tr_json_node *key(const tr_json_node *node, size_t i) {
    return node->keys ? node->keys[i] : NULL;
}

static const tr_json_node *field(parser *p, const tr_json_node *node, const char *name) {
    const tr_json_node *found = tr_json_member(node, name);
    expect(p, found, node, name);
    return found;
}

static const char *text(parser *p, const tr_json_node *node) {
    expect(p, is(node, TR_JSON_SCALAR), node, "text");
    char *copy = allocate(p, strlen(scalar(node)) + 1, 1);
    return copy ? memcpy(copy, scalar(node), strlen(scalar(node)) + 1) : "";
}

/* In two's complement. JSON may spell 48 as 48.0 or 4.8e1. */
static uint64_t integer_in(parser *p, const tr_json_node *node, const char *word) {
    char *end;
    errno = 0;
    uint64_t bits = strtoull(word, &end, 10); /* Which negates after a minus sign. */
    if (end > word && !*end && !errno) return bits;
    double real = p->plain ? strtod_l(word, &end, p->plain) : 0;
    bool exact =
        end > word && !*end && real >= -0x1p53 && real <= 0x1p53 && real == (double)(int64_t)real;
    return expect(p, exact, node, "a whole number") ? (uint64_t)(int64_t)real : 0;
}

static int64_t count_in(parser *p, const tr_json_node *node, const char *digits) {
    int64_t value = (int64_t)integer_in(p, node, digits);
    return expect(p, value >= 0, node, "a count") ? value : 0;
}

static int64_t count(parser *p, const tr_json_node *node) {
    return count_in(p, node, scalar(node));
}

static int64_t times(parser *p, const tr_json_node *node, int64_t a, int64_t b) {
    int64_t product;
    return expect(p, !__builtin_mul_overflow(a, b, &product), node, "a smaller size") ? product : 0;
}

/* Returns the number of elements. */
static int64_t read_shape(parser *p, const tr_json_node *node, int *ndims, const int64_t **shape) {
    expect(p, is(node, TR_JSON_LIST) && length(node) <= TR_MAX_DIMS, node, "a shape");
    int64_t *sizes = allocate(p, length(node), sizeof *sizes), elements = 1;
    *ndims = sizes ? (int)length(node) : 0;
    *shape = sizes;
    for (int d = 0; d < *ndims; d++) {
        sizes[d] = count(p, item(node, (size_t)d));
        elements = times(p, node, elements, sizes[d]);
    }
    return elements;
}

static const tr_type *read_type(parser *p, const tr_json_node *node, int depth);

static void read_array(parser *p, const tr_json_node *node, int depth, tr_type *type) {
    const int64_t *shape;
    type->kind = TR_ARRAY;
    type->element = read_type(p, item(node, 0), depth + 1);
    expect(p, depth > 0 && type->element->kind != TR_ARRAY, node, "a dtype");
    read_shape(p, item(node, 1), &type->count, &shape);
    tr_axis *axes = allocate(p, (size_t)type->count, sizeof *axes);
    type->axes = axes;
    type->bytes = type->element->bytes;
    for (int d = type->count - 1; axes && d >= 0; d--) {
        axes[d] = (tr_axis){.size = shape[d], .subsize = shape[d], .stride = type->bytes};
        type->bytes = times(p, node, type->bytes, shape[d]);
    }
}

static void read_record(parser *p, const tr_json_node *node, int depth, tr_type *type) {
    const tr_json_node *names = field(p, node, "names"), *formats = field(p, node, "formats");
    const tr_json_node *offsets = field(p, node, "offsets");
    tr_member *members = allocate(p, length(names), sizeof *members);
    type->kind = TR_RECORD;
    type->bytes = count(p, field(p, node, "itemsize"));
    type->count = (int)length(names);
    type->members = members;
    for (size_t i = 0; members && p->status == TR_OK && i < length(names); i++) {
        members[i].name = text(p, item(names, i));
        members[i].offset = count(p, item(offsets, i));
        members[i].type = read_type(p, item(formats, i), depth + 1);
        expect(p, members[i].type->bytes <= type->bytes - members[i].offset, node,
               "members that fit in itemsize");
    }
}

static const tr_type *read_type(parser *p, const tr_json_node *node, int depth) {
    for (int kind = TR_BYTE; kind <= TR_COMPLEX128; kind++)
        if (strcmp(scalar(node), tr_raw_dtype((tr_kind)kind)) == 0)
            return tr_scalar_type((tr_kind)kind);
    expect(p, depth < MAX_NESTING && p->types_left-- > 0, node, "a simpler dtype");
    tr_type *type = allocate(p, 1, sizeof *type);
    if (!type) return tr_scalar_type(TR_BYTE);
    *type = (tr_type){.kind = TR_STRING, .alignment = 1};
    if (is(node, TR_JSON_LIST))
        read_array(p, node, depth, type);
    else if (is(node, TR_JSON_OBJECT))
        read_record(p, node, depth, type);
    else if (expect(p, strncmp(scalar(node), "|S", 2) == 0, node,
                    "a dtype in this machine's byte order"))
        type->bytes = count_in(p, node, scalar(node) + 2);
    return type;
}

static void read_element(parser *p, const tr_json_node *node, const tr_type *type, char *data) {
    const char *word = scalar(node);
    char *end = NULL;
    size_t bytes = (size_t)type->bytes;
    if (type->kind == TR_STRING) {
        if (expect(p, strlen(word) <= bytes, node, "shorter text")) strncpy(data, word, bytes);
    } else if (type->kind == TR_BOOL) {
        *data = (char)(strcmp(word, "true") == 0);
    } else if (type->kind == TR_FLOAT32) {
        memcpy(data, &(float){strtof_l(word, &end, p->plain)}, bytes);
    } else if (type->kind == TR_FLOAT64) {
        memcpy(data, &(double){strtod_l(word, &end, p->plain)}, bytes);
    } else if (expect(p, type->kind >= TR_INT8 && type->kind <= TR_UINT64, node, "hex")) {
        uint64_t bits = integer_in(p, node, word);
        memcpy(data, (char *)&bits + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 8 - bytes : 0),
               bytes);
    }
    expect(p, !end || (end > word && !*end), node, "a number");
}

static void read_attribute(parser *p, const tr_json_node *node, tr_attribute *attribute) {
    const tr_type *type = attribute->type = read_type(p, field(p, node, "dtype"), 0);
    int64_t elements = read_shape(p, field(p, node, "shape"), &attribute->rank, &attribute->shape);
    size_t bytes = (size_t)times(p, node, elements, type->bytes);
    const tr_json_node *hex = tr_json_member(node, "hex"),
                       *value = hex ? hex : field(p, node, "value");
    const char *digits = scalar(hex);
    expect(p,
           hex ? strlen(digits) == 2 * bytes && !digits[strspn(digits, "0123456789abcdefABCDEF")]
               : !attribute->rank || length(value) == (size_t)elements,
           value, "as many values as the shape has");
    char *data = allocate(p, bytes, 1);
    attribute->data = data;
    for (size_t i = 0; data && hex && i < bytes; i++)
        data[i] = (char)strtol((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    for (int64_t i = 0; data && !hex && i < elements; i++)
        read_element(p, attribute->rank ? item(value, (size_t)i) : value, type,
                     data + i * type->bytes);
}

static tr_raw_attributes read_attributes(parser *p, const tr_json_node *owner) {
    const tr_json_node *node = tr_json_member(owner, "attributes");
    tr_attribute *items = allocate(p, length(node), sizeof *items);
    for (size_t i = 0; items && i < length(node); i++) {
        items[i].name = text(p, key(node, i));
        read_attribute(p, item(node, i), &items[i]);
    }
    return (tr_raw_attributes){length(node), items};
}

/* Returns the box's elements. */
static int64_t read_box(parser *p, const tr_json_node *node, const tr_raw_variable *variable,
                        int64_t *start, int64_t *size) {
    const tr_json_node *starts = field(p, node, "start"), *sizes = field(p, node, "size");
    size_t ndims = (size_t)variable->ndims;
    int64_t elements =
        expect(p, length(starts) == ndims && length(sizes) == ndims, node, "a box of the variable");
    for (size_t d = 0; elements && d < ndims; d++) {
        start[d] = count(p, item(starts, d));
        size[d] = count(p, item(sizes, d));
        bool inside = size[d] > 0 && size[d] <= variable->shape[d] - start[d];
        elements = expect(p, inside, node, "a box within the variable") ? elements * size[d] : 0;
    }
    return elements;
}

/* A part is a box, or the run of `count` elements that follows the parts before it. */
static tr_parts read_parts(parser *p, const tr_json_node *node, const tr_raw_variable *variable,
                           int64_t elements) {
    size_t ndims = (size_t)variable->ndims, most = 2 * ndims + 1, used = 0;
    tr_part *parts = allocate(p, length(node) * most, sizeof *parts);
    int64_t first = 0;
    for (size_t i = 0; parts && p->status == TR_OK && i < length(node); i++) {
        const tr_json_node *part = item(node, i), *run = tr_json_member(part, "count");
        size_t boxes = run ? most : 1;
        int64_t *starts = allocate(p, 2 * boxes * ndims, sizeof *starts);
        if (!starts) break;
        int64_t *sizes = starts + boxes * ndims;
        int64_t size = run ? count(p, run) : read_box(p, part, variable, starts, sizes);
        if (!expect(p, size <= elements - first, part, "a smaller part")) break;
        if (run)
            boxes = tr_range_boxes(variable->ndims, variable->shape, first, size, starts, sizes);
        const char *file = text(p, field(p, part, "file"));
        for (size_t k = 0; k < boxes; k++)
            parts[used++] = (tr_part){file, starts + k * ndims, sizes + k * ndims};
        first += size;
    }
    expect(p, first == elements, node, "parts that cover the variable");
    bool nested = used == 1 && tr_json_member(item(node, 0), "nested");
    return (tr_parts){used, parts, nested};
}

static void read_variable(parser *p, const tr_json_node *node, const tr_raw_description *file,
                          tr_raw_variable *variable) {
    variable->fixed =
        file->record_dimension && strcmp(scalar(tr_json_member(node, "once")), "true") == 0;
    variable->type = read_type(p, field(p, node, "dtype"), 0);
    int64_t elements = read_shape(p, field(p, node, "shape"), &variable->ndims, &variable->shape);
    int64_t bytes = times(p, node, elements, variable->type->bytes);
    const tr_json_node *parts = tr_json_member(node, "parts"),
                       *names = tr_json_member(node, "dimensions");
    if (file->embedded) {
        variable->varies = strcmp(scalar(tr_json_member(node, "varies")), "true") == 0;
    } else if (parts) {
        variable->parts = read_parts(p, parts, variable, elements);
    } else {
        variable->offset = count(p, field(p, node, "offset"));
        expect(p,
               bytes <=
                   (variable->fixed ? file->fixed_bytes : file->record_bytes) - variable->offset,
               node,
               variable->fixed ? "a variable before records_offset"
                               : "a variable within record_bytes");
    }
    const char **dimensions =
        names ? allocate(p, (size_t)variable->ndims, sizeof *dimensions) : NULL;
    for (int d = 0; dimensions && d < variable->ndims; d++)
        dimensions[d] = text(p, item(names, (size_t)d));
    variable->dimensions = dimensions;
    variable->attributes = read_attributes(p, node);
}

static void read_description(parser *p, const tr_json_node *root, tr_raw_description *out) {
    int64_t version = count(p, field(p, root, "tailrace_raw"));
    if (p->status == TR_OK && (version < 1 || version > TR_RAW_VERSION))
        p->status = tr_fail(p->err, TR_ERR_IO,
                            "%s has version %lld, and this Tailrace reads 1 to %d; upgrade it",
                            p->source, (long long)version, TR_RAW_VERSION);
    const tr_json_node *dimension = tr_json_member(root, "record_dimension");
    out->record_dimension = dimension ? text(p, dimension) : NULL;
    out->records = count(p, field(p, root, "records"));
    if (!out->embedded) out->record_bytes = count(p, field(p, root, "record_bytes"));
    expect(p, dimension || out->records == 1, root, "record_dimension");
    if (!out->embedded && version >= TR_RAW_FIXED)
        out->fixed_bytes = count(p, field(p, root, "records_offset"));
    expect(p, times(p, root, out->records, out->record_bytes) <= INT64_MAX - out->fixed_bytes, root,
           "a smaller size");
    out->attributes = read_attributes(p, root);
    const tr_json_node *variables = field(p, root, "variables");
    out->count = length(variables);
    out->variables = allocate(p, out->count, sizeof *out->variables);
    for (size_t i = 0; out->variables && i < out->count; i++) {
        out->variables[i].name = text(p, key(variables, i));
        read_variable(p, item(variables, i), out, &out->variables[i]);
    }
}

tr_status tr_raw_parse(const char *source, size_t bytes, bool embedded,
                       tr_raw_description *description, tr_error *err) {
    *description = (tr_raw_description){.embedded = embedded};
    parser p = {.pool = &description->pool,
                .source = embedded ? "its description" : "its .json file",
                .err = err};
    tr_json_document document;
    p.status = tr_json_parse(source, bytes, p.source, &document, err);
    if (p.status != TR_OK) return p.status;
    p.types_left = (ptrdiff_t)document.node_count;
    p.plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!p.plain) p.status = tr_pool_exhausted(err);
    read_description(&p, document.root, description);
    if (p.plain) freelocale(p.plain);
    tr_json_free(&document);
    if (p.status == TR_OK) return TR_OK;
    tr_pool_free(&description->pool);
    *description = (tr_raw_description){0};
    return p.status;
}
