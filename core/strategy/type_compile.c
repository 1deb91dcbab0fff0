/* From YAML nodes to types. */
#include "strategy/compiler.h"
#include "strategy/literals.h"
#include "strategy/type_spec.h"

#include <string.h>
#include <strings.h>

/* Named types can double at each level, so the size of one type is bounded. */
enum { MAX_TYPE_PARTS = 100000 };

typedef struct named_type {
    tr_node *node;
    bool open, done;
    const tr_type_spec *spec;
} named_type;

/* Where a type is written decides which other keys may stand beside its own. */
typedef enum { INNER, DISPLACED, NAMED, SYMBOL } setting_of_type;

typedef struct builder {
    const char *name;
    bool (*build)(tr_compiler *c, tr_node *node, tr_type_spec *spec);
    const char *keys[7];
} builder;

static const tr_type_spec *compile(tr_compiler *c, tr_node *node, setting_of_type place);

static tr_node *require(tr_compiler *c, const tr_node *node, const char *key) {
    tr_node *value = tr_node_get(node, key);
    if (!value)
        tr_error_at(c, node, "missing-key", "`%s` is missing; add it. %s", key,
                    tr_find_field(tr_type_option.fields, key)->help);
    return value;
}

/* A type inside another, whose size must be known. */
static const tr_type_spec *compile_part(tr_compiler *c, tr_node *node, setting_of_type place,
                                        tr_type_spec *whole) {
    const tr_type_spec *part = node ? compile(c, node, place) : NULL;
    if (!part) return NULL;
    if (part->kind == TR_STRING && !part->bytes) {
        tr_error_at(c, node, "bad-type",
                    "a string inside another type needs a size: {type: string, size: 16}");
        return NULL;
    }
    if (part->depth >= whole->depth) whole->depth = part->depth + 1;
    whole->parts += part->parts;
    return part;
}

bool tr_is_fortran_order(const tr_node *node) {
    const tr_node *order = tr_node_get(node, "order");
    return order && strcasecmp(order->text, "F") == 0;
}

static bool same_rank(tr_compiler *c, const tr_node *node, const char *key, tr_dims dims,
                      tr_dims size) {
    const tr_node *given = tr_node_get(node, key);
    if (given && dims.ndims && size.ndims && dims.ndims != size.ndims)
        tr_error_at(c, given, "rank-mismatch",
                    "`%s` has %d values and `size` has %d; give one for each dimension", key,
                    dims.ndims, size.ndims);
    return !given || dims.ndims == size.ndims;
}

static bool build_array(tr_compiler *c, tr_node *node, tr_type_spec *spec) {
    spec->kind = TR_ARRAY;
    spec->fortran = tr_is_fortran_order(node);
    spec->element = compile_part(c, require(c, node, "subtype"), INNER, spec);
    spec->size = tr_compile_dims(c, require(c, node, "size"), spec->fortran);
    spec->start = tr_compile_dims(c, tr_node_get(node, "start"), spec->fortran);
    if (tr_node_get(node, "start") && !require(c, node, "subsize")) return false;
    spec->subsize = tr_compile_dims(c, tr_node_get(node, "subsize"), spec->fortran);
    bool sound = same_rank(c, node, "start", spec->start, spec->size);
    sound &= same_rank(c, node, "subsize", spec->subsize, spec->size);
    if (!sound || !spec->element || !spec->size.ndims) return false;
    if (tr_type_spec_ndims(spec) <= TR_MAX_DIMS) return true;
    tr_error_at(c, node, "limit", "an array has at most 32 dimensions; merge some");
    return false;
}

static bool build_string(tr_compiler *c, tr_node *node, tr_type_spec *spec) {
    tr_node *size = tr_node_get(node, "size");
    spec->kind = TR_STRING;
    if (size) spec->bytes = tr_compile_expr(c, size, TR_AS_NUMBER);
    return !size || spec->bytes;
}

static bool build_pointer(tr_compiler *c, tr_node *node, tr_type_spec *spec) {
    spec->kind = TR_POINTER;
    spec->element = compile_part(c, require(c, node, "subtype"), INNER, spec);
    return spec->element;
}

static bool build_blocks(tr_compiler *c, tr_node *node, tr_type_spec *spec) {
    tr_type_spec *pointer = TR_KEEP(c, tr_type_spec, 1);
    *pointer = (tr_type_spec){.where = node->where, .parts = 1};
    bool sound = build_pointer(c, node, pointer);
    sound &= require(c, node, "starts") != NULL;
    sound &= require(c, node, "sizes") != NULL;
    tr_node *count = require(c, node, "count");
    const tr_expr **size = TR_KEEP(c, const tr_expr *, 1);
    if (count) *size = tr_compile_expr(c, count, TR_AS_NUMBER);
    *spec = (tr_type_spec){.kind = TR_ARRAY,
                           .where = node->where,
                           .fortran = tr_is_fortran_order(node),
                           .blocks = true,
                           .depth = pointer->depth + 1,
                           .parts = pointer->parts + 1,
                           .element = pointer,
                           .size = {1, size}};
    if (!sound || pointer->element->kind != TR_ARRAY) return sound && *size;
    tr_error_at(c, tr_node_near(node, "subtype"), "bad-type",
                "a block's element cannot be an array; make its components one more dimension");
    return false;
}

static bool build_member(tr_compiler *c, tr_node *node, bool displaced, tr_type_spec *record,
                         tr_member_spec *member) {
    member->type = compile_part(c, node, displaced ? DISPLACED : INNER, record);
    tr_node *offset = displaced ? require(c, node, "disp") : NULL;
    if (offset) member->offset = tr_compile_expr(c, offset, TR_AS_NUMBER);
    return member->type && (!displaced || member->offset);
}

/* Members come as a map, or as a list of maps of one pair. Elements come as a list of types. */
static bool build_members(tr_compiler *c, tr_node *node, tr_type_spec *spec, const char *key) {
    bool tuple = strcmp(key, "elements") == 0, sound = true;
    tr_node *list = require(c, node, key), *bytes = tr_node_get(node, "buffersize");
    spec->kind = TR_RECORD;
    if (bytes) sound = (spec->bytes = tr_compile_expr(c, bytes, TR_AS_NUMBER));
    tr_list names = {0}, types = {0};
    tr_names seen = {0};
    for (size_t i = 0; i < tr_node_count(list); i++) {
        tr_node *item = tr_node_item(list, i);
        if (tuple) {
            tr_list_add(c, &names, tr_need(c, tr_arena_printf(c->arena, "%zu", i)));
            tr_list_add(c, &types, item);
        } else if (!tr_node_expect(c, item, TR_NODE_MAP)) {
            return false;
        }
        for (size_t k = 0; !tuple && k < item->count; k++) {
            if (tr_names_add(c, &seen, item->keys[k]->text, item))
                tr_error_at(c, item->keys[k], "duplicate-key",
                            "two members are called '%s'; rename one", item->keys[k]->text);
            tr_list_add(c, &names, (void *)item->keys[k]->text);
            tr_list_add(c, &types, item->items[k]);
        }
    }
    if (list && !names.count) tr_error_at(c, list, "bad-type", "`%s` is empty; add one", key);
    tr_member_spec *members = TR_KEEP(c, tr_member_spec, names.count);
    spec->members = members;
    spec->member_count = (int)names.count;
    for (size_t i = 0; i < names.count; i++) {
        members[i].name = names.items[i];
        sound &= build_member(c, types.items[i], bytes != NULL, spec, &members[i]);
    }
    return sound && names.count;
}

static bool build_struct(tr_compiler *c, tr_node *node, tr_type_spec *spec) {
    return build_members(c, node, spec, "members");
}

static bool build_record(tr_compiler *c, tr_node *node, tr_type_spec *spec) {
    return require(c, node, "buffersize") && build_members(c, node, spec, "members");
}

static bool build_tuple(tr_compiler *c, tr_node *node, tr_type_spec *spec) {
    return build_members(c, node, spec, "elements");
}

static const builder builders[] = {
    {"array", build_array, {"subtype", "size", "start", "subsize", "order"}},
    {"blocks", build_blocks, {"subtype", "count", "starts", "sizes", "ghost", "order"}},
    {"string", build_string, {"size"}},
    {"pointer", build_pointer, {"subtype"}},
    {"struct", build_struct, {"members"}},
    {"record", build_record, {"members", "buffersize"}},
    {"tuple", build_tuple, {"elements", "buffersize"}},
};

static const builder *find_builder(const char *name) {
    for (size_t i = 0; i < TR_COUNT(builders); i++)
        if (strcasecmp(builders[i].name, name) == 0) return &builders[i];
    return NULL;
}

static void check_keys(tr_compiler *c, const tr_node *node, const char *type,
                       const char *const *keys, setting_of_type place) {
    const tr_option *more = place == SYMBOL ? tr_symbol_option.fields : NULL;
    c->ignores_keys = c->strategy->from_pdi;
    for (size_t i = 0; node->kind == TR_NODE_MAP && i < node->count; i++) {
        const char *key = node->keys[i]->text;
        const tr_option *field = tr_find_field(tr_type_option.fields, key);
        bool known = *key == '+' || strcmp(key, "type") == 0 || tr_find_field(more, key) ||
                     (place == DISPLACED && strcmp(key, "disp") == 0) ||
                     (place == SYMBOL && strcmp(key, "order") == 0);
        for (size_t k = 0; keys[k]; k++) known |= strcmp(keys[k], key) == 0;
        if (known && field && field->type == TR_OPT_CHOICE)
            tr_read_settings(c, field, node->items[i]);
        if (known) continue;
        /* People label the items of `elements` so, and nothing is lost by it. */
        if (i == 0 && !field && !node->key && tr_node_is_empty(node->items[i]))
            tr_warning_at(c, node->keys[i], "no-effect",
                          "the label '%.200s' has no effect; remove it", key);
        else if (field)
            tr_error_at(c, node->keys[i], "unknown-key",
                        "`%s` does not apply to type %s here; remove it, or change the type. %s",
                        key, type, field->help);
        else if (tr_find_field(tr_symbol_option.fields, key))
            tr_error_at(c, node->keys[i], "unknown-key",
                        "`%s` belongs further up, directly under a name in `data` or `metadata`",
                        key);
        else
            tr_unknown_key(c, node->keys[i], tr_type_option.fields, more);
    }
    c->ignores_keys = false;
}

static unsigned dims_reads(tr_dims dims) {
    unsigned reads = 0;
    for (int d = 0; d < dims.ndims; d++) reads |= tr_expr_reads(dims.at[d]);
    return reads;
}

static bool is_constant(const tr_type_spec *spec) {
    bool constant = !tr_expr_reads(spec->bytes) && !dims_reads(spec->size) &&
                    !dims_reads(spec->start) && !dims_reads(spec->subsize) &&
                    (!spec->element || spec->element->fixed);
    for (int i = 0; i < spec->member_count; i++)
        constant &= spec->members[i].type->fixed && !tr_expr_reads(spec->members[i].offset);
    return constant;
}

/* An evaluator's message starts with a place, which a diagnostic has apart. */
static const char *without_place(const char *message, const char *file) {
    size_t length = strlen(file);
    if (strncmp(message, file, length) != 0) return message;
    return message + length + strspn(message + length, ":0123456789 ");
}

static const tr_type_spec *build(tr_compiler *c, tr_node *node, const builder *how) {
    tr_type_spec *spec = TR_KEEP(c, tr_type_spec, 1);
    *spec = (tr_type_spec){.where = node->where, .parts = 1};
    if (!how->build(c, node, spec)) return NULL;
    if (spec->parts > MAX_TYPE_PARTS || spec->depth > TR_MAX_NESTING) {
        tr_error_at(c, node, "limit",
                    "the type has more than 100,000 parts or 64 levels; use arrays for repeats");
        return NULL;
    }
    if (!is_constant(spec)) return spec;
    tr_error err;
    const tr_type *fixed;
    tr_status status = tr_type_evaluate(spec, &tr_no_scope, c->arena, &fixed, &err);
    if (status == TR_ERR_MEMORY) tr_need(c, NULL);
    if (status != TR_OK) {
        tr_error_at(c, node, "bad-type", "%s", without_place(err.message, node->where.file));
        return NULL;
    }
    spec->fixed = fixed;
    return spec;
}

static const tr_type_spec *compile_scalar(tr_compiler *c, const tr_node *node, const char *name) {
    tr_node *kind = tr_node_get(node, "kind");
    const tr_option *option = tr_find_field(tr_type_option.fields, "kind");
    const tr_type *type =
        tr_type_named(name, kind ? tr_read_settings(c, option, kind)->integer : 0);
    if (!type) {
        tr_error_at(c, kind ? kind : node, "bad-type", "type %s has no such kind. %s", name,
                    option->help);
        return NULL;
    }
    tr_type_spec *spec = TR_KEEP(c, tr_type_spec, 1);
    *spec = (tr_type_spec){.kind = type->kind, .where = node->where, .fixed = type, .parts = 1};
    return spec;
}

static const tr_type_spec *compile_named(tr_compiler *c, const tr_node *use, named_type *named) {
    if (named->open) {
        tr_error_at(c, use, "type-cycle", "type '%s' contains itself; break the cycle", use->text);
    } else if (!named->done) {
        named->open = true;
        named->spec = compile(c, named->node, NAMED);
        named->open = false;
        named->done = true;
    }
    return named->spec;
}

static void report_unknown_type(tr_compiler *c, const tr_node *name) {
    tr_guess guess = {.word = name->text};
    for (const tr_type_name *entry = tr_type_names; entry->name; entry++)
        tr_guess_offer(&guess, entry->name);
    for (size_t i = 0; i < TR_COUNT(builders); i++) tr_guess_offer(&guess, builders[i].name);
    tr_guess_offer_names(c, &guess, &c->types);
    tr_unknown(c, name, "unknown-type", "type", &guess,
               "use one such as int, double, string or array, or define it under `types`");
}

static const tr_type_spec *compile_within_limit(tr_compiler *c, tr_node *node,
                                                setting_of_type place) {
    static const char *const no_keys[] = {NULL}, *const scalar_keys[] = {"kind", NULL};
    const tr_node *name = node->kind == TR_NODE_MAP ? tr_node_get(node, "type") : node;
    if (name && !tr_node_expect(c, name, TR_NODE_SCALAR)) return NULL;
    if (!name || tr_node_is_empty(name) || strcasecmp(name->text, "any") == 0) {
        check_keys(c, node, "any", no_keys, place);
        if (place != SYMBOL)
            tr_error_at(c, node, "bad-type",
                        "a type is needed here; only data and metadata may leave theirs open");
        return NULL;
    }
    named_type *named = tr_names_find(&c->types, name->text);
    const builder *how = named ? NULL : find_builder(name->text);
    if (!named && !how && !tr_type_named(name->text, 0)) {
        report_unknown_type(c, name);
        return NULL;
    }
    if (how && how->build == build_blocks && place != SYMBOL) {
        tr_error_at(c, name, "bad-type", "blocks are declared directly under a name in `data`");
        return NULL;
    }
    size_t errors = c->error_count;
    check_keys(c, node, name->text, named ? no_keys : how ? how->keys : scalar_keys, place);
    if (named) return compile_named(c, name, named);
    const tr_type_spec *spec = how ? build(c, node, how) : compile_scalar(c, node, name->text);
    return c->error_count == errors ? spec : NULL;
}

static const tr_type_spec *compile(tr_compiler *c, tr_node *node, setting_of_type place) {
    if (++c->type_nesting > 2 * TR_MAX_NESTING) {
        tr_error_at(c, node, "limit", "types nest more than 64 levels deep; flatten them");
        tr_stop(c);
    }
    const tr_type_spec *spec = compile_within_limit(c, node, place);
    c->type_nesting--;
    return spec;
}

const tr_type_spec *tr_compile_symbol_type(tr_compiler *c, tr_node *node) {
    return compile(c, node, SYMBOL);
}

void tr_declare_types(tr_compiler *c, const tr_node *types) {
    for (size_t i = 0; types && i < types->count; i++) {
        const char *name = types->keys[i]->text;
        const tr_type_name *builtin = tr_type_names;
        while (builtin->name && strcmp(builtin->name, name) != 0) builtin++;
        /* A named type comes first, so a strategy may have its own `blocks`. */
        const builder *how = find_builder(name);
        if (builtin->name || (how && how->build != build_blocks) || strcasecmp(name, "any") == 0) {
            tr_error_at(c, types->keys[i], "duplicate-key",
                        "'%s' is a built-in type; choose another name", name);
            continue;
        }
        named_type *named = TR_SCRATCH(c, named_type, 1);
        named->node = types->items[i];
        tr_names_add(c, &c->types, name, named);
    }
}

void tr_compile_named_types(tr_compiler *c, const tr_node *types) {
    for (size_t i = 0; types && i < types->count; i++) {
        named_type *named = tr_names_find(&c->types, types->keys[i]->text);
        if (named) compile_named(c, types->keys[i], named);
    }
}

int64_t tr_written_length(tr_compiler *c, const tr_node *type) {
    for (int depth = 0; depth < TR_MAX_NESTING; depth++) {
        const tr_node *name = type->kind == TR_NODE_MAP ? tr_node_get(type, "type") : type;
        const named_type *named = name ? tr_names_find(&c->types, name->text) : NULL;
        if (named) {
            type = named->node;
            continue;
        }
        tr_node *size = tr_node_get(type, tr_node_get(type, "subsize") ? "subsize" : "size");
        if (!name || strcasecmp(name->text, "array") != 0 || tr_node_count(size) != 1) return -1;
        const char *text = tr_node_item(size, 0)->text;
        tr_literal number;
        size_t length = tr_scan_number(text, 0, &number);
        return length && !text[length] && !number.is_real ? number.integer : -1;
    }
    return -1;
}
