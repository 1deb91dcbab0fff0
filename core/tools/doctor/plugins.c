/* The plugins that rank 0 can see, each loaded on every rank. */
#include "doctor.h"

#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 64 };

typedef struct candidate {
    char name[NAME_BYTES];
    char path[PATH_MAX]; /* Empty: it is linked in. */
} candidate;

typedef struct candidates {
    int count;
    candidate at[MOST_PLUGINS];
} candidates;

static const void *look_up(void *library, const char *name, const char *kind) {
    char symbol[NAME_BYTES + 16];
    (void)snprintf(symbol, sizeof symbol, "tr_%s_%s", name, kind);
    return dlsym(library, symbol);
}

/* As in the library, the first of a name hides later ones. */
static candidate *add(candidates *found, const char *name) {
    for (int i = 0; i < found->count; i++)
        if (strcmp(found->at[i].name, name) == 0) return NULL;
    if (found->count == MOST_PLUGINS) return NULL;
    candidate *added = &found->at[found->count++];
    (void)snprintf(added->name, sizeof added->name, "%s", name);
    return added;
}

static void add_folder(candidates *found, const char *folder) {
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char name[NAME_BYTES];
        int end = 0;
        if (sscanf(entry->d_name, "libtailrace_%63[^.].so%n", name, &end) != 1 || !end ||
            entry->d_name[end])
            continue;
        candidate *added = add(found, name);
        if (added) (void)snprintf(added->path, sizeof added->path, "%s/%s", folder, entry->d_name);
    }
    if (listing) closedir(listing);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const candidate *)a)->name, ((const candidate *)b)->name);
}

static void search(candidates *found) {
    static const char *const own[] = {DOCTOR_PLUGIN_NAMES};
    for (size_t i = 0; i < TR_COUNT(own); i++)
        if (look_up(RTLD_DEFAULT, own[i], "plugin")) add(found, own[i]);
    char folder[PATH_MAX];
    const char *list = getenv("TAILRACE_PLUGIN_PATH");
    for (size_t length; list && *list; list += length + (list[length] == ':')) {
        length = strcspn(list, ":");
        (void)snprintf(folder, sizeof folder, "%.*s", (int)length, list);
        add_folder(found, folder);
    }
    Dl_info library;
    const char *slash = dladdr(tr_version(), &library) ? strrchr(library.dli_fname, '/') : NULL;
    if (slash) {
        (void)snprintf(folder, sizeof folder, "%.*s/tailrace", (int)(slash - library.dli_fname),
                       library.dli_fname);
        add_folder(found, folder);
    }
    qsort(found->at, (size_t)found->count, sizeof *found->at, by_name);
}

/* NULL after a failure, and for a checkpoint engine, which lies among the plugins. */
static const tr_plugin *load(const candidate *wanted) {
    void *library = *wanted->path ? dlopen(wanted->path, RTLD_NOW | RTLD_LOCAL) : RTLD_DEFAULT;
    bool engine = library && look_up(library, wanted->name, "engine");
    const tr_plugin *plugin =
        library || !*wanted->path ? look_up(library, wanted->name, "plugin") : NULL;
    const char *cause = !plugin ? dlerror() : "it was built for another Tailrace";
    bool loaded = engine || (plugin && plugin->abi == TR_PLUGIN_ABI && plugin->info);
    char problem[1024];
    (void)snprintf(problem, sizeof problem,
                   "%s does not load: %s; load the modules that it was built with, or rebuild it",
                   wanted->name, cause);
    if (!is_well("plugin", loaded ? NULL : problem)) return NULL;
    if (engine) say("engine", "%s", wanted->name);
    return plugin;
}

void examine_plugins(backends *usable) {
    static candidates found;
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) search(&found);
    MPI_Bcast(&found.count, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Bcast(found.at, found.count * (int)sizeof *found.at, MPI_BYTE, 0, MPI_COMM_WORLD);
    for (int i = 0; i < found.count; i++) {
        const tr_plugin *plugin = load(&found.at[i]);
        if (!plugin) continue;
        const tr_backend *backend = plugin->backend;
        char library[128] = "";
        if (backend && backend->describe) backend->describe(library, sizeof library);
        say(backend ? "backend" : "hook", "%s%s%s", found.at[i].name, *library ? ": " : "",
            library);
        if (backend && (plugin->info->abilities & TR_CAN_READ) &&
            !(plugin->info->traits & TR_DISCARDS))
            usable->at[usable->count++] = plugin;
    }
}
