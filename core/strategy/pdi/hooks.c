/* PDI's `plugins`. Most have a hook of the same name and shape, and need only small changes. */
#include "strategy/pdi/translate.h"

#include <string.h>

static tr_node *without_logging(const pdi_translation *t, tr_node *config) {
    if (config->kind != TR_NODE_MAP) return config;
    if (tr_node_get(config, "logging"))
        tr_read_settings(t->c, tr_find_field(tr_strategy_option.fields, "logging"),
                         pdi_logging(t, config, tr_node_get(config, "logging"), NULL, false));
    return pdi_copy(t->c, config, config, WORDS("logging"));
}

typedef void (*visitor)(pdi_translation *t, tr_node *key, tr_node *value);

/* Each pair of a map, or of a list of maps. */
static void each_pair(pdi_translation *t, tr_node *maps, visitor visit) {
    for (size_t i = 0; i < tr_node_count(maps); i++) {
        const tr_node *map = tr_node_item(maps, i);
        for (size_t k = 0; map->kind == TR_NODE_MAP && k < map->count; k++)
            visit(t, map->keys[k], map->items[k]);
    }
}

static void declare_key(pdi_translation *t, tr_node *key, tr_node *value) {
    (void)value;
    pdi_declare(t, key);
}

static void declare_value(pdi_translation *t, tr_node *key, tr_node *value) {
    (void)key;
    pdi_declare(t, value);
}

/* A trigger needs no type. One that looks misspelt is left for the compiler to remark on. */
static void declare_trigger(pdi_translation *t, tr_node *key, tr_node *value) {
    (void)value;
    if (tr_names_find(&t->symbols, key->text)) return;
    tr_guess guess = {.word = key->text};
    tr_count_nodes(t->c, key, t->symbols.count / 16);
    tr_guess_offer_names(t->c, &guess, &t->symbols);
    if (!guess.best) pdi_declare(t, key);
}

static void declare_aliases(pdi_translation *t, tr_node *function, tr_node *aliases) {
    (void)function;
    each_pair(t, aliases, declare_key);
}

static void declare_calls(pdi_translation *t, tr_node *trigger, tr_node *calls) {
    (void)trigger;
    each_pair(t, calls, declare_aliases);
}

static void declare_copy(pdi_translation *t, tr_node *source, tr_node *target) {
    if (strcmp(source->text, "logging") == 0) return;
    tr_names_add(t->c, &t->sources, target->text, (void *)source->text);
    pdi_declare(t, target);
}

static void declare_mpi(pdi_translation *t, tr_node *config) {
    static const char *const names[][2] = {
        {"MPI_COMM_WORLD", "MPI_Comm"},    {"MPI_COMM_SELF", "MPI_Comm"},
        {"MPI_COMM_NULL", "MPI_Comm"},     {"MPI_COMM_WORLD_F", "MPI_Comm_f"},
        {"MPI_COMM_SELF_F", "MPI_Comm_f"}, {"MPI_COMM_NULL_F", "MPI_Comm_f"},
        {"MPI_COMM_WORLD_rank", "int"}};
    for (size_t i = 0; i < TR_COUNT(names); i++)
        pdi_declare_metadata(t, names[i][0], pdi_text(t->c, config, "%s", names[i][1]));
    for (const char *const *key = WORDS("Comm_c2f", "Comm_f2c", "transtype"); *key; key++)
        each_pair(t, tr_node_get(config, *key), declare_value);
}

/* Names that plugins bring in need no declaration in PDI. */
static void declare_names(pdi_translation *t, const tr_node *plugins) {
    tr_node *user_code = tr_node_get(plugins, "user_code");
    if (t->has_mpi) declare_mpi(t, tr_node_get(plugins, "mpi"));
    each_pair(t, tr_node_get(plugins, "serialize"), declare_copy);
    each_pair(t, tr_node_get(user_code, "on_event"), declare_calls);
    each_pair(t, tr_node_get(user_code, "on_data"), declare_calls);
    for (const char *const *hook = WORDS("user_code", "pycall", "set_value"); *hook; hook++)
        each_pair(t, tr_node_get(tr_node_get(plugins, *hook), "on_data"), declare_trigger);
}

static void translate_logger(pdi_translation *t, tr_node *key, tr_node *logger) {
    if (strcmp(key->text, "logger") != 0 || logger->kind != TR_NODE_MAP) return;
    tr_compiler *c = t->c;
    /* A pattern's references are evaluated for every line, so `evaluate` has nothing to do. */
    tr_node *native = pdi_copy(c, logger, logger, WORDS("level", "pattern", "evaluate"));
    pdi_put(c, native, "level", pdi_log_level(c, tr_node_get(logger, "level"), true));
    pdi_put(c, native, "pattern", pdi_log_pattern(c, tr_node_get(logger, "pattern")));
    *logger = *native;
}

static void translate_script(pdi_translation *t, tr_node *trigger, tr_node *operations) {
    (void)trigger;
    each_pair(t, operations, translate_logger);
}

static tr_node *translate_set_value(pdi_translation *t, tr_node *config) {
    config = pdi_value(t->c, config); /* A copy, which may be changed. */
    translate_script(t, NULL, tr_node_get(config, "on_init"));
    translate_script(t, NULL, tr_node_get(config, "on_finalize"));
    each_pair(t, tr_node_get(config, "on_event"), translate_script);
    each_pair(t, tr_node_get(config, "on_data"), translate_script);
    return config;
}

static tr_node *translate_trace(const pdi_translation *t, tr_node *config, tr_node *outer) {
    tr_node *own = config->kind == TR_NODE_SCALAR ? config : tr_node_get(config, "logging");
    if (config->kind == TR_NODE_LIST) return config;
    tr_node *trace = pdi_copy(t->c, config, config, WORDS("logging", "accesses"));
    pdi_put_word(t->c, trace, "accesses", "true");
    pdi_put(t->c, trace, "logging", pdi_logging(t, config, own, outer, false));
    return trace;
}

static tr_node *translate_sion(pdi_translation *t, tr_node *config) {
    config = pdi_value(t->c, config); /* A copy, which may be changed. */
    for (const char *const *key = WORDS("outputs", "inputs"); *key; key++) {
        tr_node *entries = tr_node_get(config, *key);
        for (size_t i = 0; i < tr_node_count(entries); i++) {
            tr_node *entry = tr_node_item(entries, i);
            for (size_t k = 0; entry->kind == TR_NODE_MAP && k < entry->count; k++)
                if (strcmp(entry->keys[k]->text, "file") == 0)
                    entry->items[k] = pdi_template(t, entry->items[k]);
        }
    }
    return config;
}

static tr_node *translate_hook(pdi_translation *t, const char *name, tr_node *config,
                               tr_node *logging) {
    if (strcmp(name, "trace") == 0) return translate_trace(t, config, logging);
    config = without_logging(t, config);
    if (strcmp(name, "set_value") == 0) return translate_set_value(t, config);
    return strcmp(name, "user_code") == 0 ? pdi_value(t->c, config) : config;
}

/* In the order in which PDI runs them. `mpi` is first, since the others may use its values. */
static const char *const known[] = {
    "mpi",       "decl_netcdf", "decl_hdf5", "decl_sion", "fti",   "json", "pycall",
    "serialize", "timer",       "user_code", "set_value", "trace", NULL};

/* With a `plugin_path`, an unknown name may be an outside hook. */
static bool refuse(tr_compiler *c, const tr_node *key, bool has_path) {
    tr_guess guess = {.word = key->text};
    for (size_t i = 0; known[i]; i++) tr_guess_offer(&guess, known[i]);
    if (has_path) return false;
    tr_unknown(c, key, "unknown-plugin", "plugin", &guess,
               "PDI's C++ plugins cannot be loaded, so write it as a Tailrace hook");
    c->plugin_error_count++;
    return true;
}

tr_node *pdi_translate_plugins(pdi_translation *t, const tr_node *plugins, tr_node *logging) {
    tr_compiler *c = t->c;
    tr_node *hooks = pdi_map(c, plugins);
    declare_names(t, plugins);
    for (const char *const *name = known; *name; name++) {
        tr_node *config = tr_node_get(plugins, *name);
        if (!config) continue;
        if (strcmp(*name, "decl_hdf5") == 0)
            pdi_translate_hdf5(t, config);
        else if (strcmp(*name, "decl_netcdf") == 0)
            pdi_translate_netcdf(t, config);
        else if (strcmp(*name, "decl_sion") == 0)
            pdi_put(c, hooks, "pdi_sion", translate_sion(t, without_logging(t, config)));
        else if (strcmp(*name, "fti") == 0)
            pdi_put(c, hooks, "pdi_fti", pdi_translate_fti(t, without_logging(t, config)));
        else
            pdi_put_key(c, hooks, (tr_node *)tr_node_near(plugins, *name),
                        translate_hook(t, *name, config, logging));
    }
    for (size_t i = 0; i < plugins->count; i++)
        if (!pdi_is_one_of(plugins->keys[i]->text, known) &&
            !refuse(c, plugins->keys[i], t->has_plugin_path))
            pdi_put_key(c, hooks, plugins->keys[i], plugins->items[i]);
    return hooks;
}
