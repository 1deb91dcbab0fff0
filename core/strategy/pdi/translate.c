/* Telling a PDI file from a strategy, and its top level. */
#include "strategy/pdi/translate.h"

#include <string.h>

/* PDI's keys that hold definitions, and those that a PDI file may borrow from strategies. */
static const char *const sections[] = {"types",       "metadata", "data",    "plugins", "streams",
                                       "checkpoints", "defaults", "staging", NULL};
static const char *const settings[] = {"include", "plugin_path", "logging", "report", NULL};

static bool names_plugin(const tr_node *root, const char *const *names) {
    for (; *names; names++)
        if (tr_node_get(tr_node_get(root, "plugins"), *names)) return true;
    return false;
}

tr_node *tr_pdi_recognize(tr_compiler *c, tr_node *root) {
    tr_node *part = tr_node_get(root, "pdi");
    bool versioned = tr_node_get(root, "tailrace");
    bool hinted = c->source->as_pdi || part || names_plugin(root, WORDS("mpi", "fti")) ||
                  tr_node_get(tr_node_get(root, "logging"), "output");
    c->strategy->from_pdi = names_plugin(root, WORDS("decl_hdf5", "decl_netcdf", "decl_sion")) ||
                            (!versioned && hinted);
    return c->strategy->from_pdi && part && !tr_node_get(root, "plugins") ? part : root;
}

/* The tree may be the application's whole input, so an unknown key is remarked on only when it
 * looks like one of PDI's. Leaving out `servers` would change what the ranks do, so that is an
 * error. */
static void judge_unknown_key(tr_compiler *c, const tr_node *key, const tr_node *value) {
    tr_guess guess = {.word = key->text};
    for (size_t i = 0; sections[i]; i++) tr_guess_offer(&guess, sections[i]);
    for (size_t i = 0; settings[i]; i++) tr_guess_offer(&guess, settings[i]);
    const char *remedy = NULL;
    if (pdi_is_one_of(key->text, WORDS("decl_hdf5", "decl_netcdf", "set_value", "user_code")))
        remedy = "it belongs one level down, under `plugins`";
    if (strcmp(key->text, "servers") == 0 && tr_node_get(value, "per_node"))
        remedy = "PDI_init cannot set ranks aside, so use `async: thread`, or call tr_init";
    bool close = guess.best && guess.distance <= (strlen(guess.best) > 6 ? 2U : 1U);
    if (!close) guess.best = NULL;
    bool section = close && pdi_is_one_of(guess.best, sections);
    c->ignores_keys = strcmp(key->text, "servers") != 0;
    if (remedy || (close && (!section || value->kind == TR_NODE_MAP)))
        tr_unknown(c, key, "unknown-key", "key", &guess, remedy);
    c->ignores_keys = false;
}

tr_node *tr_pdi_select_keys(tr_compiler *c, const tr_node *root, bool included) {
    tr_node *kept = pdi_map(c, root);
    for (size_t i = 0; i < root->count; i++) {
        const char *key = root->keys[i]->text;
        if (included && strcmp(key, "logging") == 0) continue;
        if (pdi_is_one_of(key, sections) || pdi_is_one_of(key, settings))
            pdi_put_key(c, kept, root->keys[i], root->items[i]);
        else
            judge_unknown_key(c, root->keys[i], root->items[i]);
    }
    return kept;
}

static tr_node *index_section(tr_compiler *c, const tr_node *root, const char *key,
                              tr_names *names) {
    tr_node *section = pdi_copy(c, root, tr_node_get(root, key), NULL);
    for (size_t i = 0; names && i < section->count; i++)
        tr_names_add(c, names, section->keys[i]->text, section->items[i]);
    return section;
}

static void put_section(tr_compiler *c, tr_node *root, const char *key, tr_node *section) {
    if (section->count) pdi_put(c, root, key, section);
}

tr_node *tr_pdi_translate(tr_compiler *c, const tr_node *root) {
    tr_node *plugins = index_section(c, root, "plugins", NULL);
    pdi_translation t = {.c = c,
                         .defaults = tr_node_get(root, "defaults"),
                         .streams = pdi_map(c, root),
                         .checkpoints = index_section(c, root, "checkpoints", NULL),
                         .has_mpi = tr_node_get(plugins, "mpi"),
                         .has_plugin_path = tr_node_get(root, "plugin_path")};
    tr_node *types = index_section(c, root, "types", &t.types);
    t.metadata = index_section(c, root, "metadata", &t.symbols);
    t.data = index_section(c, root, "data", &t.symbols);
    /* Python gives the types of what it shares, and then declares little or nothing. */
    c->expects_undeclared = !t.symbols.count || tr_node_get(plugins, "pycall");
    if (t.defaults) pdi_check_keys(c, t.defaults, pdi_tuning_keys, NULL);
    tr_node *logging = tr_node_get(root, "logging");
    tr_node *hooks = pdi_translate_plugins(&t, plugins, logging);
    const tr_node *own = tr_node_get(root, "streams");
    for (size_t i = 0; own && i < own->count; i++) {
        if (strncmp(own->keys[i]->text, "decl_", strlen("decl_")) == 0)
            tr_error_at(c, own->keys[i], "duplicate-key",
                        "names that start with decl_ are given to the plugins' entries; rename it");
        pdi_put_key(c, t.streams, own->keys[i], own->items[i]);
    }

    tr_node *strategy = pdi_map(c, root);
    pdi_put_word(c, strategy, "tailrace", "1");
    put_section(c, strategy, "types", types);
    put_section(c, strategy, "metadata", t.metadata);
    pdi_put(c, strategy, "data", t.data);
    put_section(c, strategy, "streams", t.streams);
    put_section(c, strategy, "checkpoints", t.checkpoints);
    put_section(c, strategy, "plugins", hooks);
    for (const char *const *key = WORDS("plugin_path", "staging", "report"); *key; key++)
        pdi_put(c, strategy, *key, tr_node_get(root, *key));
    pdi_put(c, strategy, "logging", pdi_logging(&t, root, logging, NULL, true));
    c->undeclared = t.data;
    return strategy;
}

void tr_pdi_imply(tr_compiler *c, const tr_node *at, const tr_guess *guess) {
    tr_count_nodes(c, at, c->symbols.count / 16); /* For the guess. */
    if (guess->best)
        tr_warning_at(c, at, "unknown-name", "'%.200s' is not declared; did you mean '%s'?",
                      guess->word, guess->best);
    else if (!c->expects_undeclared)
        tr_warning_at(c, at, "unknown-name",
                      "'%.200s' is not declared, so only Python can share it with a type; declare "
                      "it under `data` or `metadata`",
                      guess->word);
    tr_node *key = pdi_text(c, at, "%s", guess->word);
    pdi_put_key(c, c->undeclared, key, pdi_text(c, at, "any"));
}
