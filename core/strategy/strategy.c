/* The compiler's passes, in order. */
#include "strategy/compiler.h"

#include <stdlib.h>
#include <string.h>

typedef struct owned_strategy {
    tr_strategy strategy;
    tr_arena arena;
} owned_strategy;

/* A later format may have any keys, so nothing else is worth reporting. */
static void check_version(tr_compiler *c, const tr_node *root) {
    const tr_node *version = tr_node_get(root, "tailrace");
    if (!version || strcmp(version->text, "1") == 0) return;
    tr_error_at(c, version, "version",
                "this Tailrace reads format 1, not '%.40s'; write `tailrace: 1`, or upgrade it",
                version->text);
    tr_stop(c);
}

static void run_passes(tr_compiler *c) {
    if (setjmp(c->stop) != 0) return;
    tr_node *root = tr_load_strategy(c);
    check_version(c, root);
    if (c->strategy->from_pdi) root = tr_pdi_translate(c, root);
    tr_declare_types(c, tr_node_get(root, "types"));
    tr_declare_symbols(c, root);
    c->has_clock = tr_node_get(root, "clock");
    c->strategy->settings = tr_read_settings(c, &tr_strategy_option, root);
    tr_compile_named_types(c, tr_node_get(root, "types"));
    tr_compile_symbols(c);
    for (size_t i = 0; i < c->other_types.count; i++)
        tr_compile_symbol_type(c, c->other_types.items[i]);
    tr_compile_clock(c, tr_node_get(root, "clock"));
    tr_compile_streams(c, tr_node_get(root, "streams"));
    tr_compile_checkpoints(c, tr_node_get(root, "checkpoints"));
    tr_check_file_rules(c, tr_node_get(root, "file_rules"));
    tr_compile_hooks(c, tr_node_get(root, "plugins"));
    tr_check_expressions(c);
    tr_mark_maps(c);
    if (c->source->wants_text && !c->error_count) c->strategy->text = tr_document_text(c, root);
}

tr_status tr_strategy_compile(const tr_source *source, tr_strategy **strategy) {
    *strategy = NULL;
    owned_strategy *owned = calloc(1, sizeof *owned);
    if (!owned) return TR_ERR_MEMORY;
    tr_compiler c = {.source = source, .strategy = &owned->strategy, .arena = &owned->arena};
    run_passes(&c);
    tr_deliver_diagnostics(&c);
    tr_arena_free(&c.scratch);
    if (!c.out_of_memory && !c.error_count) {
        *strategy = &owned->strategy;
        return TR_OK;
    }
    tr_strategy_free(&owned->strategy);
    if (c.out_of_memory) return TR_ERR_MEMORY;
    if (source->as_pdi && c.pdi_status != TR_OK) return c.pdi_status;
    return c.error_count == c.plugin_error_count ? TR_ERR_PLUGIN : TR_ERR_STRATEGY;
}

void tr_strategy_free(tr_strategy *strategy) {
    owned_strategy *owned = (owned_strategy *)strategy;
    if (!owned) return;
    tr_arena_free(&owned->arena);
    free(owned);
}
