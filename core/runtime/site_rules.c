/* Filling in what a stream leaves open, from the first of the site's tuned rules that matches its
 * first write, and then from the first advised one. A default never makes a job fail, and never
 * undoes something that the strategy asks for. */
#include "runtime/site.h"

#include "base/arith.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const rule_lists[TR_DEFAULT_SOURCES] = {"tuned", "advised"};

/* `path` without symbolic links, as far as it exists. */
static void resolve(const char *path, tr_path *resolved) {
    if (realpath(path, resolved->text)) return;
    tr_path parent, above = {""};
    tr_error ignored;
    tr_path_directory(path, &parent);
    if (strcmp(parent.text, path) != 0) resolve(parent.text, &above);
    tr_path_printf(resolved, &ignored, "%s/%s", strcmp(above.text, "/") == 0 ? "" : above.text,
                   tr_path_name(path));
}

/* 1 + the length of `root` if it holds `path`, else 0. */
static size_t holds(const char *root, const char *path) {
    size_t length = strlen(root);
    while (length > 0 && root[length - 1] == '/') length--;
    return *root == '/' && strncmp(root, path, length) == 0 && path[length] == '/' ? length + 1 : 0;
}

/* The site's name for the file system of `path`, or NULL. A site's roots may be links, or folders
 * of links, so the path is compared both as it is written and as it resolves. */
static const char *filesystem_of(tr_io *io, const char *path) {
    tr_path written, resolved, real_root;
    tr_error ignored;
    char *here = *path == '/' ? NULL : get_current_dir_name();
    tr_path_printf(&written, &ignored, "%s%s%s", here ? here : "", here ? "/" : "", path);
    free(here);
    resolve(written.text, &resolved);
    if (strstr(written.text, "/../")) written = resolved;

    const tr_setting *systems = tr_setting_at(io->site, "filesystems");
    const char *name = NULL, *root;
    size_t longest = 0;
    tr_arena arena = {0};
    for (size_t s = 0; s < systems->count; s++)
        for (size_t r = 0; r < systems->items[s].count; r++) {
            const tr_expr *expr = systems->items[s].items[r].expr;
            if (tr_expr_text(expr, &io->scope, &arena, &root, &ignored) != TR_OK) continue;
            size_t length = holds(root, written.text);
            if (!length && realpath(root, real_root.text))
                length = holds(real_root.text, resolved.text);
            if (length > longest) name = systems->items[s].key;
            if (length > longest) longest = length;
        }
    tr_arena_free(&arena);
    return name;
}

static bool allows(const tr_setting *rule, const char *key, const char *word) {
    return !tr_setting_at(rule, key)->given || (word && tr_setting_is(rule, key, word));
}

static bool within(const tr_setting *rule, const char *least, const char *most, int64_t value) {
    const tr_setting *high = tr_setting_at(rule, most);
    return value >= tr_setting_at(rule, least)->integer && (!high->given || value <= high->integer);
}

/* The position of the first rule that matches, or -1. */
static int64_t first_match(const tr_io *io, const tr_setting *rules, const char *filesystem,
                           const tr_first_write *write, const tr_file_settings *config) {
    bool shared = config->hints.files <= 1 && (write->group->size > 1 || io->world.size == 1);
    for (size_t i = 0; i < rules->count; i++) {
        const tr_setting *rule = &rules->items[i];
        /* A rule for one kind of file counts that file's size. */
        int64_t files = tr_setting_at(rule, "shared")->given ? tr_max(1, config->hints.files) : 1;
        if (allows(rule, "filesystem", filesystem) &&
            allows(rule, "backend", config->plugin->info->name) &&
            allows(rule, "shared", shared ? "true" : "false") &&
            within(rule, "min_nodes", "max_nodes", write->group->nodes) &&
            within(rule, "min_size", "max_size", write->bytes / files))
            return (int64_t)i;
    }
    return -1;
}

typedef struct filling {
    tr_io *io;
    const tr_first_write *write;
    tr_file_settings *config;
    const char *list;
    const tr_setting *rule, *offered;
    tr_file_settings values; /* The offered settings, parsed. */
} filling;

static void record(const filling *f, const char *key) {
    tr_origin_record(f->write->stats, key, "site %s, %s: %s",
                     tr_setting_at(f->io->site, "site")->text, f->list,
                     tr_setting_at(f->rule, "name")->text);
}

/* Whether to take the rule's value for `key`, which is then recorded as its origin. */
static bool takes(const filling *f, const char *key, bool possible) {
    possible = possible && tr_is_open(f->config->given, key) && !tr_is_open(f->offered, key);
    if (possible) record(f, key);
    return possible;
}

static void fill_layout(const filling *f) {
    tr_layout *layout = &f->config->layout, offered = f->values.layout;
    if (tr_setting_at(f->rule, "stripe_per_node")->integer)
        offered.stripe_count = tr_min(offered.stripe_count, f->write->group->nodes);
    /* Either side may also have given these two as hints. */
    if (offered.stripe_count && !layout->stripe_count &&
        tr_is_open(f->config->given, "layout.stripe_count")) {
        layout->stripe_count = offered.stripe_count;
        record(f, "layout.stripe_count");
    }
    if (offered.stripe_bytes && !layout->stripe_bytes &&
        tr_is_open(f->config->given, "layout.stripe_size")) {
        layout->stripe_bytes = offered.stripe_bytes;
        record(f, "layout.stripe_size");
    }
    if (takes(f, "layout.overstripe", !layout->overstriped))
        layout->overstriped = offered.overstriped;
    if (takes(f, "layout.pool", !layout->pool[0]))
        memcpy(layout->pool, offered.pool, sizeof layout->pool);
}

static void fill_rearrange(const filling *f) {
    tr_file_settings *config = f->config;
    const tr_file_settings *offered = &f->values;
    int ranks = f->write->group->size;
    /* These keys together say which ranks write, so they come from one place. */
    bool unplaced = !config->hints.io_ranks && !config->hints.stride && !config->hints.files &&
                    config->hints.method != TR_METHOD_NONE;
    if (takes(f, "rearrange.method",
              config->hints.method == TR_METHOD_AUTO &&
                  (unplaced || offered->hints.method != TR_METHOD_NONE)))
        config->hints.method = offered->hints.method;
    unplaced = unplaced && config->hints.method != TR_METHOD_NONE;
    if (takes(f, "rearrange.io_ranks", unplaced))
        config->hints.io_ranks = (int)tr_min(offered->hints.io_ranks, ranks);
    if (takes(f, "rearrange.stride",
              unplaced && (int64_t)(config->hints.io_ranks - 1) * offered->hints.stride < ranks))
        config->hints.stride = offered->hints.stride;
    if (takes(f, "rearrange.max_pending", tr_is_open(config->defaults[0], "rearrange.max_pending")))
        config->hints.max_pending = offered->hints.max_pending;
    if (takes(f, "rearrange.domains", !config->hints.domains))
        config->hints.domains = offered->hints.domains;
    if (takes(f, "rearrange.buffer", !config->hints.buffer_bytes))
        config->hints.buffer_bytes = offered->hints.buffer_bytes;
}

static void fill_transport(const filling *f) {
    tr_file_settings *config = f->config;
    bool direct =
        config->hints.path != TR_PATH_LIBRARY && (config->plugin->info->abilities & TR_CAN_DIRECT);
    /* The background thread cannot use MPI-IO. */
    bool usable = f->values.hints.transport != TR_TRANSPORT_MPIIO ||
                  (f->io->services.files.has_mpi && !config->hints.background);
    if (takes(f, "transport", config->hints.transport == TR_TRANSPORT_AUTO && direct && usable))
        config->hints.transport = f->values.hints.transport;
}

static tr_status fill_hints(const filling *f, tr_error *err) {
    const tr_setting *own = f->config->mpi_hints, *offered = f->values.mpi_hints;
    size_t owned = own ? own->count : 0, count = owned;
    if (offered->count == 0) return TR_OK;
    tr_setting *merged = TR_NEW(&f->io->arena, tr_setting, 1 + owned + offered->count);
    if (!merged) return tr_fail_memory(err);
    tr_setting *items = merged + 1;
    if (owned) memcpy(items, own->items, owned * sizeof *items);
    for (const tr_setting *hint = offered->items; hint < offered->items + offered->count; hint++) {
        /* Those for striping have become the layout, unless the strategy has its own. */
        bool skip =
            strcmp(hint->key, "striping_factor") == 0 || strcmp(hint->key, "striping_unit") == 0;
        for (size_t i = 0; i < owned; i++) skip |= strcmp(items[i].key, hint->key) == 0;
        if (skip) continue;
        items[count++] = *hint;
        char key[sizeof f->write->stats->entries->key];
        (void)snprintf(key, sizeof key, "hints.%s", hint->key);
        record(f, key);
    }
    *merged = (tr_setting){.count = count, .items = items};
    f->config->mpi_hints = merged;
    return TR_OK;
}

tr_status tr_site_complete(void *context, const tr_first_write *write, tr_file_settings *config,
                           tr_error *err) {
    tr_io *io = context;
    int64_t chosen[TR_DEFAULT_SOURCES] = {0};
    if (write->group->rank == 0) {
        const char *filesystem = filesystem_of(io, write->path);
        for (int i = 0; i < TR_DEFAULT_SOURCES; i++)
            chosen[i] =
                first_match(io, tr_setting_at(io->site, rule_lists[i]), filesystem, write, config);
    }
    tr_group_broadcast(write->group, chosen, sizeof chosen);
    tr_status rc = TR_OK;
    for (int i = 0; rc == TR_OK && i < TR_DEFAULT_SOURCES; i++) {
        if (chosen[i] < 0) continue;
        const tr_setting *rule = &tr_setting_at(io->site, rule_lists[i])->items[chosen[i]];
        const tr_setting *offered = tr_setting_at(rule, "settings");
        const filling f = {io,
                           write,
                           config,
                           rule_lists[i],
                           rule,
                           offered,
                           tr_file_settings_read(config->plugin, offered)};
        fill_layout(&f);
        fill_rearrange(&f);
        fill_transport(&f);
        rc = fill_hints(&f, err);
        config->defaults[i] = offered;
    }
    return tr_group_agree(write->group, rc, err);
}
