/* Finding a plugin: linked in, on a path that the user gives, or installed beside the library. */
#include "runtime/io.h"

#include "stream/store/filesystem.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_in(const char *directory, size_t length, const char *name, tr_path *path) {
    tr_error ignored;
    return length > 0 &&
           tr_path_printf(path, &ignored, "%.*s/libtailrace_%s.so", (int)length, directory, name) ==
               TR_OK &&
           access(path->text, F_OK) == 0;
}

/* Relative to this library, so that an installation can be moved. */
tr_status tr_plugin_folder(tr_path *folder, tr_error *err) {
    static const char here = 0;
    Dl_info self = {0};
    tr_path library;
    tr_path_directory(dladdr(&here, &self) ? self.dli_fname : "", &library);
    return tr_path_printf(folder, err, "%s/tailrace", library.text);
}

static tr_status search(const char *name, const tr_setting *plugin_path, const tr_scope *scope,
                        tr_path *path, tr_error *err) {
    const char *list = getenv("TAILRACE_PLUGIN_PATH");
    for (size_t length; list && *list; list += length + (list[length] == ':')) {
        length = strcspn(list, ":");
        if (is_in(list, length, name, path)) return TR_OK;
    }
    for (size_t i = 0; plugin_path && i < plugin_path->count; i++) {
        tr_arena arena = {0};
        const char *directory = NULL;
        tr_status rc = tr_expr_text(plugin_path->items[i].expr, scope, &arena, &directory, err);
        bool found = rc == TR_OK && is_in(directory, strlen(directory), name, path);
        tr_arena_free(&arena);
        if (found || rc != TR_OK) return rc;
    }
    tr_path installed;
    tr_status rc = tr_plugin_folder(&installed, err);
    if (rc != TR_OK || is_in(installed.text, strlen(installed.text), name, path)) return rc;
    return tr_fail(
        err, TR_ERR_PLUGIN,
        "the plugin '%s' is not installed: libtailrace_%s.so is not in %s, `plugin_path` or "
        "TAILRACE_PLUGIN_PATH; build Tailrace with it, say where it is, or use one that "
        "`tailrace-doctor` lists",
        name, name, installed.text);
}

tr_status tr_plugin_symbol(const char *name, const char *kind, const tr_setting *plugin_path,
                           const tr_scope *scope, const void **found, tr_path *path,
                           tr_error *err) {
    tr_path symbol;
    *path = (tr_path){"the application"};
    tr_status rc = tr_path_printf(&symbol, err, "tr_%s_%s", name, kind);
    *found = rc == TR_OK ? dlsym(RTLD_DEFAULT, symbol.text) : NULL;
    if (rc == TR_OK && !*found) {
        rc = search(name, plugin_path, scope, path, err);
        /* Never closed: the application may use the same library, which has exit handlers. */
        void *library = rc == TR_OK ? dlopen(path->text, RTLD_NOW | RTLD_LOCAL) : NULL;
        *found = library ? dlsym(library, symbol.text) : NULL;
    }
    if (rc != TR_OK || *found) return rc;
    tr_fail(err, TR_ERR_PLUGIN, "cannot load the plugin '%s': %s; rebuild or reinstall it", name,
            dlerror());
    return TR_ERR_PLUGIN;
}

tr_status tr_plugin_find(const char *name, const tr_setting *plugin_path, const tr_scope *scope,
                         const tr_plugin **found, tr_error *err) {
    tr_path path;
    const void *symbol = NULL;
    tr_status rc = tr_plugin_symbol(name, "plugin", plugin_path, scope, &symbol, &path, err);
    if (rc != TR_OK) return rc;
    const tr_plugin *plugin = symbol;
    if (plugin->abi != TR_PLUGIN_ABI)
        return tr_fail(err, TR_ERR_PLUGIN,
                       "the plugin '%s' in %s has ABI %u, not %d; rebuild it against this Tailrace",
                       name, path.text, plugin->abi, TR_PLUGIN_ABI);
    const tr_backend *backend = plugin->backend;
    bool complete = plugin->info && (plugin->info->kind == TR_PLUGIN_HOOK
                                         ? plugin->hook && plugin->hook->init
                                         : backend && backend->open && backend->define &&
                                               backend->commit && backend->write && backend->close);
    if (!complete)
        return tr_fail(
            err, TR_ERR_PLUGIN,
            "the plugin '%s' in %s lacks its info or a function; see <tailrace/plugin.h>", name,
            path.text);
    *found = plugin;
    return TR_OK;
}
