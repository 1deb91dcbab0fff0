/* Finding a plugin: linked in, on a path that the user gives, or installed beside the library. */
#include "runtime/io.h"

#include "storage/filesystem.h"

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

static tr_status look_for(const char *name, const tr_setting *plugin_path, const tr_scope *scope,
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

tr_plugin_search tr_plugin_search_of(const tr_io *io) {
    return (tr_plugin_search){tr_setting_at(io->strategy->settings, "plugin_path"), &io->scope,
                              io->plugin_paths};
}

static bool is_listed(tr_message paths, const char *name, const char **path) {
    for (paths.cursor = 0; !paths.failed && paths.cursor < paths.size;) {
        bool found = strcmp(tr_message_get_bytes(&paths), name) == 0;
        *path = tr_message_get_bytes(&paths);
        if (found) return true;
    }
    *path = NULL;
    return false;
}

void tr_plugin_locate(tr_plugin_search *search, const char *name) {
    const char *known;
    if (is_listed(search->paths, name, &known)) return;
    tr_path path;
    tr_error ignored; /* A rank that needs the plugin searches again, and says what is wrong. */
    bool found = look_for(name, search->plugin_path, search->scope, &path, &ignored) == TR_OK;
    tr_message_put_text(&search->paths, name);
    tr_message_put_text(&search->paths, found ? path.text : NULL);
}

static void locate_all(tr_plugin_search *search, const tr_strategy *strategy) {
    for (size_t i = 0; i < strategy->stream_count; i++) {
        const char *name = strategy->streams[i].backend->name;
        tr_plugin_locate(search, name);
        if (strcmp(name, "pnetcdf") == 0)
            tr_plugin_locate(search, "netcdf"); /* For netCDF-4 files. */
    }
    for (size_t i = 0; i < strategy->checkpoint_count; i++) {
        const tr_plugin_info *backend = strategy->checkpoints[i].backend;
        if (backend) tr_plugin_locate(search, backend->name);
        if (tr_setting_is(strategy->checkpoints[i].settings, "engine", "fti"))
            tr_plugin_locate(search, "fti");
    }
    for (size_t i = 0; i < strategy->hook_count; i++)
        tr_plugin_locate(search, strategy->hooks[i].info->name);
}

tr_status tr_plugins_locate(tr_io *io, tr_error *err) {
    tr_plugin_search search = tr_plugin_search_of(io);
    if (io->world.rank == 0) locate_all(&search, io->strategy);
    io->plugin_paths = search.paths;
    return tr_group_share(&io->world, TR_OK, &io->plugin_paths, err);
}

/* Never closed: the application may use the same library, which has exit handlers. */
static void *load(const char *path) { return dlopen(path, RTLD_NOW | RTLD_LOCAL); }

tr_status tr_plugin_symbol(tr_plugin_search search, const char *name, const char *kind,
                           const void **found, tr_path *path, tr_error *err) {
    tr_path symbol;
    *path = (tr_path){"the application"};
    tr_status rc = tr_path_printf(&symbol, err, "tr_%s_%s", name, kind);
    *found = rc == TR_OK ? dlsym(RTLD_DEFAULT, symbol.text) : NULL;
    if (rc == TR_OK && !*found) {
        const char *known;
        void *library = is_listed(search.paths, name, &known) && known ? load(known) : NULL;
        /* This node may keep it elsewhere than rank 0's does. */
        rc = library ? tr_path_printf(path, err, "%s", known)
                     : look_for(name, search.plugin_path, search.scope, path, err);
        if (rc == TR_OK && !library) library = load(path->text);
        *found = library ? dlsym(library, symbol.text) : NULL;
    }
    if (rc != TR_OK || *found) return rc;
    tr_fail(err, TR_ERR_PLUGIN, "cannot load the plugin '%s': %s; rebuild or reinstall it", name,
            dlerror());
    return TR_ERR_PLUGIN;
}

tr_status tr_plugin_find(tr_plugin_search search, const char *name, const tr_plugin **found,
                         tr_error *err) {
    tr_path path;
    const void *symbol = NULL;
    tr_status rc = tr_plugin_symbol(search, name, "plugin", &symbol, &path, err);
    if (rc != TR_OK) return rc;
    const tr_plugin *plugin = symbol;
    if (plugin->abi != TR_PLUGIN_ABI)
        return tr_fail(err, TR_ERR_PLUGIN,
                       "the plugin '%s' in %s has ABI %u, not %d; rebuild it against this Tailrace",
                       name, path.text, plugin->abi, TR_PLUGIN_ABI);
    const tr_backend *backend = plugin->backend;
    bool complete =
        plugin->info && (plugin->info->kind == TR_PLUGIN_HOOK
                             ? plugin->hook && plugin->hook->init
                             : backend && backend->open && backend->define && backend->commit &&
                                   backend->close && (backend->write || backend->shards));
    if (!complete)
        return tr_fail(
            err, TR_ERR_PLUGIN,
            "the plugin '%s' in %s lacks its info or a function; see <tailrace/plugin.h>", name,
            path.text);
    *found = plugin;
    return TR_OK;
}

/* Files that end in .nc are of two formats, and only netCDF-C has both, or works without MPI. */
tr_status tr_file_settings_load(const tr_io *io, const tr_setting *keys, tr_file_settings *settings,
                                tr_error *err) {
    const tr_setting *backend = tr_setting_at(keys, "backend");
    bool either = !backend->given && strcmp(backend->text, "pnetcdf") == 0,
         has_mpi = io->services.files.has_mpi;
    const tr_plugin *plugin = NULL;
    tr_status rc = tr_plugin_find(tr_plugin_search_of(io),
                                  either && !has_mpi ? "netcdf" : backend->text, &plugin, err);
    if (rc != TR_OK) return rc;
    *settings = tr_file_settings_read(plugin, keys);
    settings->hdf5_backend = either && has_mpi ? "netcdf" : NULL;
    return TR_OK;
}
