/* Checkpoints, and how their keys combine. */
#include "strategy/compiler.h"

#include <string.h>

typedef struct checker {
    tr_compiler *c;
    const tr_node *node;
    const tr_setting *settings;
} checker;

static bool has(const checker *k, const char *path) {
    const tr_setting *setting = tr_setting_at(k->settings, path);
    return setting->given && (setting->option->type != TR_OPT_LIST || setting->count);
}

static void refuse(const checker *k, bool found, const char *path, const char *rule,
                   const char *message) {
    if (found) tr_error_at(k->c, tr_node_near(k->node, path), rule, "%s", message);
}

static void check_levels(const checker *k) {
    bool local = has(k, "levels.local"), global = has(k, "levels.global");
    bool partner = has(k, "levels.partner"), erasure = has(k, "levels.erasure");
    refuse(k, has(k, "levels") && !local && !global && !partner && !erasure, "levels",
           "missing-key",
           "there is no level to save to; add `local: {dir: ...}` or `global: {dir: ...}`");
    refuse(k, partner && !local, "levels.partner", "conflict",
           "`partner` keeps its copies under `local.dir`; add the `local` level");
    refuse(k, erasure && !local, "levels.erasure", "conflict",
           "`erasure` keeps its pieces under `local.dir`; add the `local` level");
    const tr_setting *group = tr_setting_at(k->settings, "levels.erasure.group");
    const tr_setting *parity = tr_setting_at(k->settings, "levels.erasure.parity");
    refuse(k, group->text && parity->text && parity->integer >= group->integer,
           "levels.erasure.parity", "conflict",
           "`parity` must be below `group`, or no node of a group holds data; lower it");
    refuse(k, has(k, "final_on") && !global, "final_on", "conflict",
           "`final_on` saves to the `global` level; add that level");
}

static void claim_event(const checker *k, tr_names *roles, const char *event, const char *role) {
    const char *first = event ? tr_names_add(k->c, roles, event, (void *)role) : NULL;
    if (first)
        tr_error_at(k->c, tr_node_near(k->node, role), "conflict",
                    "event '%s' is already under `%s`; give each step an event of its own", event,
                    first);
}

static void check_level_events(const checker *k, const tr_names *roles) {
    const tr_setting *levels = tr_setting_at(k->settings, "levels");
    for (size_t i = 0; i < levels->count; i++) {
        const tr_setting *events = tr_setting_at(&levels->items[i], "only_on");
        for (size_t e = 0; e < events->count; e++) {
            const char *event = events->items[e].text,
                       *role = event ? tr_names_find(roles, event) : NULL;
            refuse(k, event && (!role || strcmp(role, "save_on") != 0),
                   TR_TEXT(k->c, "levels.%s.only_on", levels->items[i].key), "conflict",
                   "`only_on` chooses among the `save_on` events; list this one there too");
        }
    }
}

static void check_events(const checker *k) {
    static const char *const keys[] = {"save_on", "restore_on", "sizes_on", "clear_on"};
    tr_names roles = {0};
    for (size_t i = 0; i < TR_COUNT(keys); i++) {
        const tr_setting *events = tr_setting_at(k->settings, keys[i]);
        for (size_t e = 0; e < events->count; e++)
            claim_event(k, &roles, events->items[e].text, keys[i]);
    }
    check_level_events(k, &roles);
    bool saves = has(k, "save_on"), restores = has(k, "restore_on");
    const tr_setting *finals = tr_setting_at(k->settings, "final_on");
    for (size_t i = 0; i < finals->count; i++) {
        const tr_setting *final = &finals->items[i];
        bool waits =
            tr_setting_at(final, "signal")->given || tr_setting_at(final, "before_walltime")->given;
        claim_event(k, &roles, tr_setting_at(final, "event")->text, "final_on");
        refuse(k, waits && !saves, "final_on", "conflict",
               "a signal or a time limit saves at the next `save_on`; add that event");
    }
    refuse(k, has(k, "sizes_on") && !restores, "sizes_on", "conflict",
           "`sizes_on` prepares a restore; add `restore_on`");
    refuse(k, tr_setting_at(k->settings, "required")->integer && !restores, "required", "conflict",
           "`required` applies to restoring; add `restore_on`");
    refuse(k, has(k, "interval") && !saves, "interval", "conflict",
           "`interval` is tested at `save_on`; add that event");
}

static void check_same_on_all_ranks(const checker *k) {
    static const char *const paths[] = {"when", "id", "levels.global.dir"};
    for (size_t i = 0; i < TR_COUNT(paths); i++)
        if (tr_expr_reads(tr_setting_at(k->settings, paths[i])->expr) & TR_READS_RANK)
            tr_error_at(k->c, tr_node_near(k->node, paths[i]), "rank-dependent",
                        "`%s` must be the same on all ranks; take the rank and the node out of it",
                        paths[i]);
}

static void check_data(const checker *k) {
    const tr_setting *data = tr_setting_at(k->settings, "data");
    tr_names seen = {0};
    refuse(k, data->given && !data->count, "data", "bad-value",
           "`data` is empty; name what to save");
    for (size_t i = 0; i < data->count; i++) {
        const tr_setting *item = &data->items[i];
        if (!item->text) continue;
        const tr_node *node = tr_node_item(tr_node_get(k->node, "data"), i);
        const tr_type_spec *type = k->c->strategy->symbols[item->integer].type;
        if (tr_names_add(k->c, &seen, item->text, (void *)item))
            tr_error_at(k->c, node, "duplicate-variable", "'%s' is listed twice; remove one",
                        item->text);
        if (type && tr_type_spec_element(type) == TR_OPAQUE)
            tr_error_at(k->c, node, "bad-type",
                        "'%s' is a handle, which cannot be stored; leave it out", item->text);
    }
}

static bool streams_use_servers(const tr_strategy *strategy) {
    for (size_t i = 0; i < strategy->stream_count; i++)
        if (tr_setting_is(strategy->streams[i].settings, "async", "server")) return true;
    return false;
}

static void check_engine(const checker *k, const tr_checkpoint_spec *checkpoint) {
    if (!tr_setting_is(k->settings, "engine", "fti")) return;
    const tr_strategy *strategy = k->c->strategy;
    bool second = false;
    for (const tr_checkpoint_spec *other = strategy->checkpoints; other < checkpoint; other++)
        second |= tr_setting_is(other->settings, "engine", "fti");
    refuse(k, has(k, "clear_on"), "clear_on", "conflict",
           "FTI's saves cannot be removed; use `engine: builtin`");
    refuse(k, second, "engine", "conflict",
           "FTI serves one checkpoint in a process; merge them, or use `builtin` for this one");
    if (!tr_setting_is(k->settings, "async", "server")) return;
    refuse(k, tr_setting_at(strategy->settings, "servers.per_node")->integer > 1, "async",
           "conflict", "FTI has one head rank a node; set `servers: {per_node: 1}`");
    refuse(k, streams_use_servers(strategy), "async", "conflict",
           "FTI's head ranks cannot also serve streams; give those `async: thread`");
}

static const tr_plugin_info *global_backend(const checker *k) {
    const tr_setting *name = tr_setting_at(k->settings, "levels.global.backend");
    if (!has(k, "levels.global") || !name->text) return NULL;
    if (!name->given) return tr_catalogue_find(name->text);
    const tr_node *node =
        tr_node_get(tr_node_get(tr_node_get(k->node, "levels"), "global"), "backend");
    const tr_plugin_info *backend = tr_resolve_plugin(k->c, node, TR_PLUGIN_BACKEND);
    if (backend) tr_require_ability(k->c, node, backend, TR_CAN_READ, "read a checkpoint back");
    if (backend && backend->traits & TR_HOLDS_MESHES)
        tr_error_at(k->c, node, "conflict", "%s holds a mesh, and a checkpoint has none; use hdf5",
                    backend->name);
    return backend;
}

/* The level's keys take their places among a stream's defaults, and are checked as a stream's are.
 */
static const tr_setting *compile_global(const checker *k, const tr_node *level,
                                        const tr_checkpoint_spec *checkpoint) {
    static const char *const keys[] = {"files", "rearrange", "compress", "layout"};
    tr_setting *settings = tr_read_settings(k->c, &tr_stream_option, NULL);
    if (!checkpoint->backend) return settings;
    const tr_setting *given = tr_setting_at(k->settings, "levels.global");
    for (size_t i = 0; i < TR_COUNT(keys); i++)
        *tr_edit_setting(settings, keys[i]) = *tr_setting_at(given, keys[i]);
    tr_edit_setting(settings, "backend")->text = checkpoint->backend->name;
    tr_read_plugin_options(k->c, checkpoint->backend, NULL, tr_edit_setting(settings, "options"));
    tr_stream_spec stream = {
        .name = checkpoint->name, .settings = settings, .backend = checkpoint->backend};
    tr_check_stream(k->c, level, &stream, NULL);
    return settings;
}

static const tr_transfer *compile_transfers(const checker *k, const tr_node *level) {
    const tr_setting *data = tr_setting_at(k->settings, "data"), *compress[2];
    for (int order = 0; order < 2; order++)
        compress[order] =
            tr_compile_compress(k->c, tr_setting_at(k->settings, "levels.global.compress"),
                                tr_node_get(level, "compress"), order);
    tr_transfer *transfers = TR_KEEP(k->c, tr_transfer, data->count);
    for (size_t i = 0; i < data->count; i++) {
        int slot = (int)data->items[i].integer;
        if (data->items[i].text)
            transfers[i] =
                (tr_transfer){.slot = slot, .compress = compress[k->c->declarations[slot].fortran]};
    }
    return transfers;
}

static void compile_checkpoint(tr_compiler *c, tr_node *node, tr_checkpoint_spec *checkpoint) {
    size_t errors = c->error_count;
    checkpoint->settings = tr_read_settings(c, &tr_checkpoint_option, node);
    const checker k = {c, node, checkpoint->settings};
    refuse(&k,
           c->error_count == errors && !has(&k, "save_on") && !has(&k, "restore_on") &&
               !has(&k, "final_on"),
           "save_on", "missing-key", "the checkpoint never runs; add `save_on` or `restore_on`");
    check_data(&k);
    check_levels(&k);
    check_events(&k);
    check_same_on_all_ranks(&k);
    tr_check_servers(c, node, checkpoint->settings);
    check_engine(&k, checkpoint);
    checkpoint->backend = global_backend(&k);
    const tr_node *level = tr_node_get(tr_node_get(node, "levels"), "global");
    checkpoint->global = compile_global(&k, level, checkpoint);
    checkpoint->transfers = compile_transfers(&k, level);
}

void tr_compile_checkpoints(tr_compiler *c, const tr_node *checkpoints) {
    if (!checkpoints) return;
    tr_checkpoint_spec *specs = TR_KEEP(c, tr_checkpoint_spec, checkpoints->count);
    c->strategy->checkpoints = specs;
    c->strategy->checkpoint_count = checkpoints->count;
    for (size_t i = 0; i < checkpoints->count; i++) {
        specs[i].name = checkpoints->keys[i]->text;
        specs[i].where = checkpoints->keys[i]->where;
        compile_checkpoint(c, checkpoints->items[i], &specs[i]);
    }
}
