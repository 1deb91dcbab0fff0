/* Reading the sidecar. It may have been edited or damaged, so every size is checked. */
#include "mpiio/description.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

enum { MAX_NESTING = 64 };

/* After the first fault, functions return harmless values. */
typedef struct parser {
    yaml_document_t document;
    tr_pool *pool;
    locale_t plain;
    ptrdiff_t types_left; /* Aliases could make a small text describe a huge type. */
    tr_status status;
    tr_error *err;
} parser;

static bool expect(parser *p, bool sound, const yaml_node_t *near, const char *what) {
    if (!sound && p->status == TR_OK)
        p->status = tr_fail(p->err, TR_ERR_CORRUPT,
                            "line %zu of its .json file: expected %s; restore that file",
                            near ? near->start_mark.line + 1 : 1, what);
    return sound && p->status == TR_OK;
}

static void *allocate(parser *p, size_t count, size_t bytes) {
    void *room = p->status == TR_OK ? tr_pool_array(p->pool, count, bytes) : NULL;
    if (!room && p->status == TR_OK) p->status = tr_pool_exhausted(p->err);
    return room;
}

static bool is(const yaml_node_t *node, yaml_node_type_t type) {
    return node && node->type == type;
}

static const char *scalar(const yaml_node_t *node) {
    return is(node, YAML_SCALAR_NODE) ? (const char *)node->data.scalar.value : "";
}

static size_t length(const yaml_node_t *node) {
    if (is(node, YAML_MAPPING_NODE))
        return (size_t)(node->data.mapping.pairs.top - node->data.mapping.pairs.start);
    if (!is(node, YAML_SEQUENCE_NODE)) return 0;
    return (size_t)(node->data.sequence.items.top - node->data.sequence.items.start);
}

static const yaml_node_t *item(parser *p, const yaml_node_t *node, size_t i) {
    if (i >= length(node)) return NULL;
    return yaml_document_get_node(&p->document, is(node, YAML_MAPPING_NODE)
                                                    ? node->data.mapping.pairs.start[i].value
                                                    : node->data.sequence.items.start[i]);
}

static const yaml_node_t *key(parser *p, const yaml_node_t *node, size_t i) {
    if (!is(node, YAML_MAPPING_NODE)) return NULL;
    return yaml_document_get_node(&p->document, node->data.mapping.pairs.start[i].key);
}

static const yaml_node_t *optional(parser *p, const yaml_node_t *node, const char *name) {
    for (size_t i = length(node); i-- > 0;) /* Of two equal keys, JSON's readers take the last. */
        if (strcmp(scalar(key(p, node, i)), name) == 0) return item(p, node, i);
    return NULL;
}

static const yaml_node_t *field(parser *p, const yaml_node_t *node, const char *name) {
    const yaml_node_t *found = optional(p, node, name);
    expect(p, found, node, name);
    return found;
}

static const char *text(parser *p, const yaml_node_t *node) {
    expect(p, is(node, YAML_SCALAR_NODE), node, "text");
    char *copy = allocate(p, strlen(scalar(node)) + 1, 1);
    return copy ? memcpy(copy, scalar(node), strlen(scalar(node)) + 1) : "";
}

/* In two's complement. JSON may spell 48 as 48.0 or 4.8e1. */
static uint64_t integer_in(parser *p, const yaml_node_t *node, const char *word) {
    char *end;
    errno = 0;
    uint64_t bits = strtoull(word, &end, 10); /* Which negates after a minus sign. */
    if (end > word && !*end && !errno) return bits;
    double real = p->plain ? strtod_l(word, &end, p->plain) : 0;
    bool exact =
        end > word && !*end && real >= -0x1p53 && real <= 0x1p53 && real == (double)(int64_t)real;
    return expect(p, exact, node, "a whole number") ? (uint64_t)(int64_t)real : 0;
}

static int64_t count_in(parser *p, const yaml_node_t *node, const char *digits) {
    int64_t value = (int64_t)integer_in(p, node, digits);
    return expect(p, value >= 0, node, "a count") ? value : 0;
}

static int64_t count(parser *p, const yaml_node_t *node) { return count_in(p, node, scalar(node)); }

static int64_t times(parser *p, const yaml_node_t *node, int64_t a, int64_t b) {
    int64_t product;
    return expect(p, !__builtin_mul_overflow(a, b, &product), node, "a smaller size") ? product : 0;
}

/* Returns the number of elements. */
static int64_t read_shape(parser *p, const yaml_node_t *node, int *rank, const int64_t **shape) {
    expect(p, is(node, YAML_SEQUENCE_NODE) && length(node) <= TR_MAX_DIMS, node, "a shape");
    int64_t *sizes = allocate(p, length(node), sizeof *sizes), elements = 1;
    *rank = sizes ? (int)length(node) : 0;
    *shape = sizes;
    for (int d = 0; d < *rank; d++) {
        sizes[d] = count(p, item(p, node, (size_t)d));
        elements = times(p, node, elements, sizes[d]);
    }
    return elements;
}

static const tr_type *read_type(parser *p, const yaml_node_t *node, int depth);

static void read_array(parser *p, const yaml_node_t *node, int depth, tr_type *type) {
    const int64_t *shape;
    type->kind = TR_ARRAY;
    type->element = read_type(p, item(p, node, 0), depth + 1);
    expect(p, depth > 0 && type->element->kind != TR_ARRAY, node, "a dtype");
    read_shape(p, item(p, node, 1), &type->count, &shape);
    tr_axis *axes = allocate(p, (size_t)type->count, sizeof *axes);
    type->axes = axes;
    type->bytes = type->element->bytes;
    for (int d = type->count - 1; axes && d >= 0; d--) {
        axes[d] = (tr_axis){.size = shape[d], .subsize = shape[d], .stride = type->bytes};
        type->bytes = times(p, node, type->bytes, shape[d]);
    }
}

static void read_record(parser *p, const yaml_node_t *node, int depth, tr_type *type) {
    const yaml_node_t *names = field(p, node, "names"), *formats = field(p, node, "formats");
    const yaml_node_t *offsets = field(p, node, "offsets");
    tr_member *members = allocate(p, length(names), sizeof *members);
    type->kind = TR_RECORD;
    type->bytes = count(p, field(p, node, "itemsize"));
    type->count = (int)length(names);
    type->members = members;
    for (size_t i = 0; members && p->status == TR_OK && i < length(names); i++) {
        members[i].name = text(p, item(p, names, i));
        members[i].offset = count(p, item(p, offsets, i));
        members[i].type = read_type(p, item(p, formats, i), depth + 1);
        expect(p, members[i].type->bytes <= type->bytes - members[i].offset, node,
               "members that fit in itemsize");
    }
}

static const tr_type *read_type(parser *p, const yaml_node_t *node, int depth) {
    for (int kind = TR_BYTE; kind <= TR_COMPLEX128; kind++)
        if (strcmp(scalar(node), tr_raw_dtype((tr_kind)kind)) == 0)
            return tr_scalar_type((tr_kind)kind);
    expect(p, depth < MAX_NESTING && p->types_left-- > 0, node, "a simpler dtype");
    tr_type *type = allocate(p, 1, sizeof *type);
    if (!type) return tr_scalar_type(TR_BYTE);
    *type = (tr_type){.kind = TR_STRING, .alignment = 1};
    if (is(node, YAML_SEQUENCE_NODE))
        read_array(p, node, depth, type);
    else if (is(node, YAML_MAPPING_NODE))
        read_record(p, node, depth, type);
    else if (expect(p, strncmp(scalar(node), "|S", 2) == 0, node,
                    "a dtype in this machine's byte order"))
        type->bytes = count_in(p, node, scalar(node) + 2);
    return type;
}

static void read_element(parser *p, const yaml_node_t *node, const tr_type *type, char *data) {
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

static void read_attribute(parser *p, const yaml_node_t *node, tr_attribute *attribute) {
    const tr_type *type = attribute->type = read_type(p, field(p, node, "dtype"), 0);
    int64_t elements = read_shape(p, field(p, node, "shape"), &attribute->rank, &attribute->shape);
    size_t bytes = (size_t)times(p, node, elements, type->bytes);
    const yaml_node_t *hex = optional(p, node, "hex"), *value = hex ? hex : field(p, node, "value");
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
        read_element(p, attribute->rank ? item(p, value, (size_t)i) : value, type,
                     data + i * type->bytes);
}

static tr_raw_attributes read_attributes(parser *p, const yaml_node_t *owner) {
    const yaml_node_t *node = optional(p, owner, "attributes");
    tr_attribute *items = allocate(p, length(node), sizeof *items);
    for (size_t i = 0; items && i < length(node); i++) {
        items[i].name = text(p, key(p, node, i));
        read_attribute(p, item(p, node, i), &items[i]);
    }
    return (tr_raw_attributes){length(node), items};
}

static tr_parts read_parts(parser *p, const yaml_node_t *node, int64_t elements) {
    tr_part *parts = allocate(p, length(node), sizeof *parts);
    int64_t first = 0;
    for (size_t i = 0; parts && i < length(node); i++) {
        const yaml_node_t *part = item(p, node, i);
        parts[i] =
            (tr_part){text(p, field(p, part, "file")), first, count(p, field(p, part, "count"))};
        if (expect(p, parts[i].count <= elements - first, part, "a smaller part"))
            first += parts[i].count;
    }
    expect(p, first == elements, node, "parts that cover the variable");
    return (tr_parts){length(node), parts};
}

static void read_variable(parser *p, const yaml_node_t *node, int64_t record_bytes,
                          tr_raw_variable *variable) {
    variable->type = read_type(p, field(p, node, "dtype"), 0);
    int64_t elements = read_shape(p, field(p, node, "shape"), &variable->rank, &variable->shape);
    int64_t bytes = times(p, node, elements, variable->type->bytes);
    const yaml_node_t *parts = optional(p, node, "parts"), *names = optional(p, node, "dimensions");
    if (parts) {
        variable->parts = read_parts(p, parts, elements);
    } else {
        variable->offset = count(p, field(p, node, "offset"));
        expect(p, bytes <= record_bytes - variable->offset, node, "a variable within record_bytes");
    }
    const char **dimensions =
        names ? allocate(p, (size_t)variable->rank, sizeof *dimensions) : NULL;
    for (int d = 0; dimensions && d < variable->rank; d++)
        dimensions[d] = text(p, item(p, names, (size_t)d));
    variable->dimensions = dimensions;
    variable->attributes = read_attributes(p, node);
}

static void read_description(parser *p, const yaml_node_t *root, tr_raw_description *out) {
    int64_t version = count(p, field(p, root, "tailrace_raw"));
    if (p->status == TR_OK && version != TR_RAW_VERSION)
        p->status =
            tr_fail(p->err, TR_ERR_IO,
                    "its .json file has version %lld, and this Tailrace reads %d; upgrade it",
                    (long long)version, TR_RAW_VERSION);
    const yaml_node_t *dimension = optional(p, root, "record_dimension");
    out->record_dimension = dimension ? text(p, dimension) : NULL;
    out->records = count(p, field(p, root, "records"));
    out->record_bytes = count(p, field(p, root, "record_bytes"));
    expect(p, dimension || out->records == 1, root, "record_dimension");
    times(p, root, out->records, out->record_bytes);
    out->attributes = read_attributes(p, root);
    const yaml_node_t *variables = field(p, root, "variables");
    out->count = length(variables);
    out->variables = allocate(p, out->count, sizeof *out->variables);
    for (size_t i = 0; out->variables && i < out->count; i++) {
        out->variables[i].name = text(p, key(p, variables, i));
        read_variable(p, item(p, variables, i), out->record_bytes, &out->variables[i]);
    }
}

tr_status tr_raw_parse(const char *source, size_t bytes, tr_raw_description *description,
                       tr_error *err) {
    *description = (tr_raw_description){0};
    parser p = {.pool = &description->pool, .err = err};
    yaml_parser_t yaml;
    char *respelled = tr_raw_respell(source, &bytes);
    if (!respelled || !yaml_parser_initialize(&yaml)) {
        free(respelled);
        return tr_pool_exhausted(err);
    }
    yaml_parser_set_input_string(&yaml, (const unsigned char *)respelled, bytes);
    if (yaml_parser_load(&yaml, &p.document)) {
        p.types_left = p.document.nodes.top - p.document.nodes.start;
        p.plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
        if (!p.plain) p.status = tr_pool_exhausted(err);
        read_description(&p, yaml_document_get_root_node(&p.document), description);
        if (p.plain) freelocale(p.plain);
        yaml_document_delete(&p.document);
    } else {
        p.status = tr_fail(err, TR_ERR_CORRUPT, "line %zu of its .json file: %s; restore that file",
                           yaml.problem_mark.line + 1, yaml.problem ? yaml.problem : "too large");
    }
    yaml_parser_delete(&yaml);
    free(respelled);
    if (p.status == TR_OK) return TR_OK;
    tr_pool_free(&description->pool);
    *description = (tr_raw_description){0};
    return p.status;
}
