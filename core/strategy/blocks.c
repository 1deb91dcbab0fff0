/* `type: blocks`: several boxes of a global array on each rank. */
#include "strategy/compiler.h"
#include "strategy/type_spec.h"

#include <strings.h>

enum { MOST_DIMS = 7 }; /* TR_MAX_BLOCK_DIMS, whose header needs MPI. */

bool tr_declares_blocks(const tr_compiler *c, const tr_node *node) {
    const tr_node *type = tr_node_get(node, "type");
    return type && strcasecmp(type->text, "blocks") == 0 && !tr_names_find(&c->types, type->text);
}

static int compile_table(tr_compiler *c, const tr_declaration *d, const char *key) {
    const tr_node *name = tr_node_get(d->node, key);
    if (!name || !tr_node_expect(c, name, TR_NODE_SCALAR)) return -1;
    int slot = tr_use_symbol(c, name, name->text + (*name->text == '$'));
    if (slot < 0) return -1;
    const tr_symbol *table = &c->strategy->symbols[slot];
    tr_kind kind = tr_type_spec_element(table->type);
    if (!table->metadata ||
        (table->type && (table->type->kind != TR_ARRAY || kind < TR_INT8 || kind > TR_UINT64)))
        tr_error_at(c, name, "bad-type",
                    "'%s' cannot give the blocks' %s; declare an array of integers under "
                    "`metadata`, with a row for each block",
                    table->name, key);
    return slot;
}

static void compile_size(tr_compiler *c, const tr_declaration *d) {
    tr_node *node = tr_node_get(d->node, "global");
    if (!node || node->kind != TR_NODE_MAP) {
        tr_error_at(c, tr_node_near(d->node, "global"), "missing-key",
                    "blocks need the size of the array that they lie in; add `global: {size: "
                    "[...]}`");
        return;
    }
    const tr_option section = {.type = TR_OPT_SECTION,
                               .fields = tr_find_field(tr_symbol_option.fields, "global")->fields};
    tr_read_setting(c, &section, node, &(tr_setting){0});
    static const char *const placing[] = {"start", "map", "base"};
    for (size_t i = 0; i < TR_COUNT(placing); i++)
        if (tr_node_get(node, placing[i]))
            tr_error_at(c, tr_node_near(node, placing[i]), "conflict",
                        "`starts` already places the blocks; remove `%s`", placing[i]);
    d->symbol->global.size = tr_compile_dims(c, tr_node_get(node, "size"), d->fortran);
    if (d->symbol->global.size.ndims > MOST_DIMS)
        tr_error_at(c, tr_node_near(node, "size"), "limit",
                    "blocks have at most %d dimensions; merge some", MOST_DIMS);
}

void tr_compile_blocks(tr_compiler *c, tr_declaration *d) {
    tr_global *global = &d->symbol->global;
    global->kind = TR_GLOBAL_BLOCKS;
    if (d->symbol->metadata)
        tr_error_at(c, d->node, "bad-type", "blocks are not remembered; move '%s' to `data`",
                    d->symbol->name);
    compile_size(c, d);
    global->starts_slot = compile_table(c, d, "starts");
    global->sizes_slot = compile_table(c, d, "sizes");
    global->ghost = tr_compile_dims(c, tr_node_get(d->node, "ghost"), d->fortran);
    if (global->ghost.ndims > 1 && global->size.ndims && global->ghost.ndims != global->size.ndims)
        tr_error_at(c, tr_node_near(d->node, "ghost"), "rank-mismatch",
                    "`ghost` has %d values and `global.size` has %d; give one for each dimension, "
                    "or one for all",
                    global->ghost.ndims, global->size.ndims);
}
