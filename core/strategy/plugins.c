/* Finding the plugins that a strategy names, and the hooks under `plugins`. */
#include "strategy/compiler.h"
#include "strategy/literals.h"

#include <string.h>

/* The options of a plugin that cannot be loaded here: anything passes. */
static const tr_option unchecked = {.type = TR_OPT_CUSTOM};

static const char *const kind_names[] = {"backend", "hook"};

/* The name becomes part of a file name and of a C symbol. */
static bool is_identifier(const char *name) {
    size_t length = 0;
    while (tr_is_letter(name[length]) || tr_is_digit(name[length])) length++;
    return length && length <= 64 && !name[length];
}

static const char *catalogue_names(tr_compiler *c, tr_plugin_kind kind, unsigned abilities) {
    tr_list names = {0};
    for (const tr_plugin_info *const *info = tr_catalogue; *info; info++)
        if ((*info)->kind == kind && ((*info)->abilities & abilities) == abilities &&
            !(abilities && strcmp((*info)->name, "null") == 0))
            tr_list_add(c, &names, (void *)(*info)->name);
    tr_list_add(c, &names, NULL);
    return tr_join(c, (const char *const *)names.items);
}

static const tr_plugin_info *find_outside(tr_compiler *c, const tr_node *node,
                                          tr_plugin_kind kind) {
    const tr_source *source = c->source;
    const tr_setting *path = tr_setting_at(c->strategy->settings, "plugin_path");
    const char *remedy =
        TR_TEXT(c, "use %s, or name its folder in `plugin_path`", catalogue_names(c, kind, 0));
    bool usable = is_identifier(node->text);
    for (size_t i = 0; i < path->count; i++) usable &= path->items[i].expr != NULL;
    if (usable && source->find_plugin) {
        const tr_plugin_info *info = NULL;
        tr_error err = {0};
        if (source->find_plugin(source->context, node->text, path, &info, &err) == TR_OK)
            return info;
        remedy = TR_TEXT(c, "%s", err.message);
        c->plugin_error_count++;
    } else if (usable && path->count) {
        tr_warning_at(c, node, "unchecked-plugin",
                      "'%s' is not part of Tailrace, so its settings are checked only in the job",
                      node->text);
        tr_plugin_info *info = TR_KEEP(c, tr_plugin_info, 1);
        *info = (tr_plugin_info){
            .name = node->text, .kind = kind, .help = "", .options = &unchecked, .abilities = ~0U};
        return info;
    }
    tr_guess guess = {.word = node->text};
    for (const tr_plugin_info *const *info = tr_catalogue; *info; info++)
        if ((*info)->kind == kind) tr_guess_offer(&guess, (*info)->name);
    tr_unknown(c, node, "unknown-plugin", kind_names[kind], &guess, remedy);
    return NULL;
}

const tr_plugin_info *tr_resolve_plugin(tr_compiler *c, const tr_node *node, tr_plugin_kind kind) {
    const tr_plugin_info *info = tr_catalogue_find(node->text);
    if (!info) info = tr_names_find(&c->plugins, node->text);
    if (!info) info = find_outside(c, node, kind);
    if (!info) return NULL;
    tr_names_add(c, &c->plugins, node->text, (void *)info);
    if (info->kind == kind) return info;
    tr_error_at(c, node, "unknown-plugin", "'%s' is a %s; name it %s", info->name,
                kind_names[info->kind],
                info->kind == TR_PLUGIN_HOOK ? "under `plugins`" : "in a stream's `backend`");
    return NULL;
}

void tr_read_plugin_options(tr_compiler *c, const tr_plugin_info *info, tr_node *node,
                            tr_setting *setting) {
    static const tr_option none = {.type = TR_OPT_SECTION};
    *setting = (tr_setting){.key = setting->key, .where = setting->where};
    tr_read_setting(c, info->options ? info->options : &none, node, setting);
}

void tr_require_ability(tr_compiler *c, const tr_node *node, const tr_plugin_info *backend,
                        unsigned ability, const char *what) {
    if (backend->abilities & ability) return;
    tr_error_at(c, node, "unsupported", "the %s backend cannot %s; do without, or use %s",
                backend->name, what, catalogue_names(c, TR_PLUGIN_BACKEND, ability));
}

void tr_compile_hooks(tr_compiler *c, const tr_node *plugins) {
    if (!plugins) return;
    tr_hook_spec *hooks = TR_KEEP(c, tr_hook_spec, plugins->count);
    c->strategy->hooks = hooks;
    for (size_t i = 0; i < plugins->count; i++) {
        const tr_plugin_info *info = tr_resolve_plugin(c, plugins->keys[i], TR_PLUGIN_HOOK);
        if (!info) continue;
        tr_setting *settings = TR_KEEP(c, tr_setting, 1);
        settings->key = info->name;
        size_t errors = c->error_count;
        c->ignores_keys = c->strategy->from_pdi && strcmp(info->name, "pdi_fti") != 0;
        tr_read_plugin_options(c, info, plugins->items[i], settings);
        c->ignores_keys = false;
        tr_error err;
        if (c->error_count == errors && info->check &&
            info->check(settings, NULL, TR_OPAQUE, -1, &err) != TR_OK)
            tr_error_at(c, plugins->items[i], "conflict", "%s", err.message);
        hooks[c->strategy->hook_count++] = (tr_hook_spec){info, settings};
    }
}
