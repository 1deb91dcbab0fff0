/* The names under `metadata` and `data`: their types, and their places in the global array. */
#include "base/type.h"
#include "strategy/compiler.h"
#include "strategy/type_spec.h"

#include <string.h>
#include <strings.h>

enum { MAX_UNDECLARED = 1000 };

static const tr_setting no_attributes = {.key = "attributes"};

/* The entries of `section` from position `from` on. */
static void declare(tr_compiler *c, const tr_node *section, size_t from, bool metadata) {
    tr_symbol *symbols = (tr_symbol *)c->strategy->symbols;
    for (size_t i = from; section && i < section->count; i++) {
        const tr_node *key = section->keys[i];
        size_t slot = c->strategy->symbol_count;
        const tr_declaration *first =
            tr_names_add(c, &c->symbols, key->text, &c->declarations[slot]);
        if (first) {
            tr_error_at(c, key, "duplicate-key",
                        "'%s' is also metadata, at %s:%d; keep one of them", key->text,
                        first->symbol->where.file, first->symbol->where.line);
            continue;
        }
        symbols[slot] = (tr_symbol){.name = key->text,
                                    .where = key->where,
                                    .metadata = metadata,
                                    .global.map_slot = -1,
                                    .attributes = &no_attributes};
        c->declarations[slot] = (tr_declaration){.symbol = &symbols[slot],
                                                 .node = section->items[i],
                                                 .slot = (int)slot,
                                                 .length = tr_written_length(c, section->items[i])};
        c->strategy->symbol_count++;
    }
}

void tr_declare_symbols(tr_compiler *c, const tr_node *root) {
    const tr_node *metadata = tr_node_get(root, "metadata"), *data = tr_node_get(root, "data");
    size_t count = (metadata ? metadata->count : 0) + (data ? data->count : 0);
    c->symbol_capacity = count + (c->undeclared ? MAX_UNDECLARED : 0);
    c->strategy->symbols = TR_KEEP(c, tr_symbol, c->symbol_capacity);
    c->declarations = TR_SCRATCH(c, tr_declaration, c->symbol_capacity);
    declare(c, metadata, 0, true);
    declare(c, data, 0, false);
}

static tr_declaration *find_symbol(tr_compiler *c, const tr_node *node, const char *name) {
    tr_declaration *found = tr_names_find(&c->symbols, name);
    if (found) return found;
    tr_guess guess = {.word = name};
    tr_guess_offer_names(c, &guess, &c->symbols);
    if (c->undeclared && *name && c->strategy->symbol_count < c->symbol_capacity) {
        tr_pdi_imply(c, node, &guess);
        declare(c, c->undeclared, c->undeclared->count - 1, false);
        return tr_names_find(&c->symbols, name);
    }
    tr_unknown(
        c, node, "unknown-name", "name", &guess,
        TR_TEXT(c, "declare it under `data` or `metadata`%s",
                *name >= 'A' && *name <= 'Z' ? "; an environment variable is ${env.NAME}" : ""));
    return NULL;
}

int tr_use_symbol(tr_compiler *c, const tr_node *node, const char *name) {
    tr_declaration *found = find_symbol(c, node, name);
    if (found) found->used = true;
    return found ? found->slot : -1;
}

typedef struct reader {
    tr_compiler *c;
    int slot;
    tr_list reads;
} reader;

static void note_read(int slot, void *context) {
    reader *r = context;
    tr_declaration *read = &r->c->declarations[slot];
    if (read->last_reader == r->slot + 1) return;
    read->last_reader = r->slot + 1;
    tr_list_add(r->c, &r->reads, read);
}

static void note_reads(const tr_type_spec *type, reader *r) {
    if (!type || type->fixed) return;
    const tr_dims lists[] = {type->size, type->start, type->subsize};
    for (size_t i = 0; i < TR_COUNT(lists); i++)
        for (int d = 0; d < lists[i].ndims; d++) tr_expr_slots(lists[i].at[d], note_read, r);
    tr_expr_slots(type->bytes, note_read, r);
    note_reads(type->element, r);
    for (int i = 0; i < type->member_count; i++) {
        tr_expr_slots(type->members[i].offset, note_read, r);
        note_reads(type->members[i].type, r);
    }
}

static void compile_type(tr_compiler *c, tr_declaration *d) {
    tr_symbol *symbol = d->symbol;
    symbol->type = tr_compile_symbol_type(c, d->node);
    d->fortran = tr_is_fortran_order(d->node) || (symbol->type && symbol->type->fortran);
    if (!symbol->type || symbol->type->fixed) return;
    if (symbol->type->kind == TR_ARRAY && symbol->type->fortran != d->fortran)
        tr_error_at(c, tr_node_near(d->node, "order"), "conflict",
                    "the named type is in C order; put `order: F` in its definition");
    tr_count_nodes(c, d->node, symbol->type->parts);
    reader r = {.c = c, .slot = d->slot};
    note_reads(symbol->type, &r);
    int *reads = TR_KEEP(c, int, r.reads.count);
    for (size_t i = 0; i < r.reads.count; i++)
        reads[i] = ((const tr_declaration *)r.reads.items[i])->slot;
    symbol->reads = reads;
    symbol->read_count = r.reads.count;
    if (d->last_reader == d->slot + 1)
        tr_error_at(c, d->node, "type-cycle",
                    "the size of '%s' depends on itself; keep the size in other metadata",
                    symbol->name);
}

static void compile_map(tr_compiler *c, tr_declaration *d, const tr_node *node, tr_node *name) {
    tr_global *global = &d->symbol->global;
    global->kind = TR_GLOBAL_MAP;
    if (tr_node_get(node, "start"))
        tr_error_at(c, tr_node_near(node, "start"), "conflict",
                    "`start` places a box and `map` places single elements; keep one of them");
    if (!tr_node_expect(c, name, TR_NODE_SCALAR)) return;
    tr_declaration *map = find_symbol(c, name, name->text + (*name->text == '$'));
    if (!map) return;
    map->used_as_map = true;
    global->map_slot = map->slot;
    const tr_type_spec *type = map->symbol->type;
    tr_kind kind = tr_type_spec_element(type);
    if (!map->symbol->metadata || map == d ||
        (type && (type->kind != TR_ARRAY || kind < TR_INT8 || kind > TR_UINT64)))
        tr_error_at(c, name, "bad-map",
                    "'%s' cannot be an index map; declare an array of integers under `metadata`",
                    map->symbol->name);
}

static void compile_box(tr_compiler *c, tr_declaration *d, const tr_node *node) {
    tr_global *global = &d->symbol->global;
    global->kind = TR_GLOBAL_BOX;
    global->start = tr_compile_dims(c, tr_node_get(node, "start"), d->fortran);
    if (tr_node_get(node, "base"))
        tr_error_at(c, tr_node_near(node, "base"), "conflict",
                    "`base` applies to a `map`; a box's `start` always counts from 0");
    int ndims = d->symbol->type ? tr_type_spec_ndims(d->symbol->type) : global->size.ndims;
    const tr_dims lists[] = {global->size, global->start};
    const char *const keys[] = {"size", "start"};
    for (size_t i = 0; global->size.ndims && i < TR_COUNT(lists); i++)
        if (lists[i].ndims && lists[i].ndims != ndims)
            tr_error_at(c, tr_node_near(node, keys[i]), "rank-mismatch",
                        "`global.%s` has %d values and '%s' has %d dimensions; give one for each%s",
                        keys[i], lists[i].ndims, d->symbol->name, ndims,
                        ndims ? "" : ", or use `global: per_rank` for a scalar");
}

static void compile_global(tr_compiler *c, tr_declaration *d, tr_node *node) {
    const tr_option *option = tr_find_field(tr_symbol_option.fields, "global");
    tr_global *global = &d->symbol->global;
    if (node->kind != TR_NODE_MAP) {
        const tr_option word = {.type = TR_OPT_CHOICE, .choices = option->choices};
        tr_setting chosen = {0};
        tr_read_setting(c, &word, node, &chosen);
        if (chosen.chosen)
            global->kind = chosen.integer ? TR_GLOBAL_PER_RANK : TR_GLOBAL_CONCATENATE;
        if (global->kind == TR_GLOBAL_CONCATENATE && tr_type_spec_ndims(d->symbol->type) == 0)
            tr_error_at(c, node, "rank-mismatch",
                        "only arrays can be concatenated; use `global: per_rank` for a scalar");
        if (global->kind == TR_GLOBAL_PER_RANK &&
            tr_type_spec_ndims(d->symbol->type) == TR_MAX_DIMS)
            tr_error_at(c, node, "limit", "`per_rank` would add a 33rd dimension; merge some");
        return;
    }
    const tr_option section = {.type = TR_OPT_SECTION, .fields = option->fields};
    tr_setting settings = {0};
    size_t errors = c->error_count;
    tr_read_setting(c, &section, node, &settings);
    tr_node *map = tr_node_get(node, "map");
    if (c->error_count == errors && !map && !tr_node_get(node, "start"))
        tr_error_at(c, node, "missing-key",
                    "`start` or `map` is missing; add one, to say where this rank's elements go");
    global->size = tr_compile_dims(c, tr_node_get(node, "size"), d->fortran);
    global->map_base = (int)tr_setting_at(&settings, "base")->integer;
    if (map)
        compile_map(c, d, node, map);
    else
        compile_box(c, d, node);
}

int tr_file_ndims(const tr_symbol *symbol) {
    const tr_global *global = &symbol->global;
    if (global->kind == TR_GLOBAL_BOX || global->kind == TR_GLOBAL_MAP ||
        global->kind == TR_GLOBAL_BLOCKS)
        return global->size.ndims ? global->size.ndims : -1;
    return symbol->type ? tr_type_spec_ndims(symbol->type) + (global->kind == TR_GLOBAL_PER_RANK)
                        : -1;
}

static void compile_dimensions(tr_compiler *c, tr_declaration *d) {
    tr_node *inside = tr_node_get(tr_node_get(d->node, "global"), "dimensions");
    tr_node *beside = tr_node_get(d->node, "dimensions"), *node = inside ? inside : beside;
    if (!node) return;
    if (inside && beside)
        tr_error_at(c, beside, "conflict", "`dimensions` is also under `global`; keep one of them");
    const tr_setting *list =
        tr_read_settings(c, tr_find_field(tr_symbol_option.fields, "dimensions"), node);
    const char **names = TR_KEEP(c, const char *, list->count);
    for (size_t i = 0; i < list->count; i++)
        names[i] = list->items[d->fortran ? list->count - 1 - i : i].text;
    d->symbol->dimensions = names;
    d->symbol->dimension_count = (int)list->count;
    int ndims = tr_file_ndims(d->symbol);
    if (ndims >= 0 && (size_t)ndims != list->count)
        tr_error_at(c, node, "rank-mismatch",
                    "`dimensions` has %zu names and '%s' has %d dimensions in the file; give one "
                    "for each, the record dimension aside",
                    list->count, d->symbol->name, ndims);
}

static const tr_setting *read_key(tr_compiler *c, const tr_declaration *d, const char *key) {
    return tr_read_settings(c, tr_find_field(tr_symbol_option.fields, key),
                            tr_node_get(d->node, key));
}

void tr_compile_symbols(tr_compiler *c) {
    for (size_t i = 0; i < c->strategy->symbol_count; i++) compile_type(c, &c->declarations[i]);
    for (size_t i = 0; i < c->strategy->symbol_count; i++) {
        tr_declaration *d = &c->declarations[i];
        tr_node *global = tr_node_get(d->node, "global");
        if (tr_declares_blocks(c, d->node))
            tr_compile_blocks(c, d);
        else if (global)
            compile_global(c, d, global);
        compile_dimensions(c, d);
        if (tr_node_get(d->node, "fill")) d->symbol->fill = read_key(c, d, "fill")->expr;
        d->symbol->attributes = read_key(c, d, "attributes");
    }
}

void tr_mark_maps(tr_compiler *c) {
    for (size_t i = 0; i < c->strategy->symbol_count; i++) {
        const tr_declaration *d = &c->declarations[i];
        d->symbol->map_only = d->used_as_map && !d->used;
    }
}
