/* Loading the strategy. Only rank 0 touches the file system; every rank compiles the same bytes. */
#include "runtime/io.h"

#include "strategy/defaults.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct loader {
    const tr_group *group;
    const tr_scope *scope;
    const char *text; /* Rank 0's, in place of the first file. */
    bool first;
    bool quiet; /* Errors are only returned, since a handler will print them. */
    int errors, listed;
    tr_error *err;
} loader;

static tr_status read_bytes(const char *path, tr_message *message, tr_error *err) {
    FILE *file = fopen(path, "rbe");
    if (!file) return tr_fail_system(err, errno, "open", path);
    char *text = malloc(TR_STRATEGY_MAX_BYTES + 1);
    size_t bytes = text ? fread(text, 1, TR_STRATEGY_MAX_BYTES + 1, file) : 0;
    tr_status rc = !text          ? tr_fail_memory(err)
                   : ferror(file) ? tr_fail_system(err, errno, "read", path)
                                  : TR_OK;
    (void)fclose(file);
    tr_message_put(message, (int64_t)bytes);
    tr_message_put_bytes(message, text, bytes);
    free(text);
    return rc;
}

static tr_status read_file(void *context, const char *path, char **text, size_t *bytes,
                           tr_error *err) {
    loader *l = context;
    tr_message message = {0};
    tr_status rc = TR_OK;
    if (l->group->rank == 0 && l->first && l->text) {
        tr_message_put(&message, (int64_t)strlen(l->text));
        tr_message_put_text(&message, l->text);
    } else if (l->group->rank == 0) {
        rc = read_bytes(path, &message, err);
    }
    l->first = false;
    rc = tr_group_share(l->group, rc, &message, err);
    if (rc == TR_OK) {
        *bytes = (size_t)tr_message_get(&message);
        *text = calloc(*bytes + 1, 1);
        if (*text) memcpy(*text, tr_message_get_bytes(&message), *bytes);
        rc = tr_group_agree(l->group, *text ? TR_OK : tr_fail_memory(err), err);
        if (rc != TR_OK) free(*text);
    }
    tr_message_free(&message);
    return rc;
}

static tr_status find_plugin(void *context, const char *name, const tr_setting *plugin_path,
                             const tr_plugin_info **info, tr_error *err) {
    const tr_plugin *plugin = NULL;
    const loader *l = context;
    tr_plugin_search search = {.plugin_path = plugin_path, .scope = l->scope};
    if (l->group->rank == 0) tr_plugin_locate(&search, name);
    tr_status rc = tr_group_share(l->group, TR_OK, &search.paths, err);
    if (rc == TR_OK) rc = tr_group_agree(l->group, tr_plugin_find(search, name, &plugin, err), err);
    tr_message_free(&search.paths);
    if (rc == TR_OK) *info = plugin->info;
    return rc;
}

/* Rank 0 prints everything. The returned message has as many errors as fit. */
static void diagnose(void *context, const tr_diagnostic *d) {
    static const char *const labels[] = {"error", "warning", "note"};
    loader *l = context;
    char line[sizeof l->err->message - 64];
    (void)snprintf(line, sizeof line, "%s:%d:%d: %s: %s", d->where.file, d->where.line,
                   d->where.column, labels[d->severity], d->message);
    bool handled = l->quiet && d->severity == TR_SEVERITY_ERROR;
    if (l->scope->rank == 0 && d->severity != TR_SEVERITY_NOTE && !handled)
        (void)fprintf(stderr, "[tailrace] %s\n", line);
    if (d->severity != TR_SEVERITY_ERROR) return;
    char *message = l->err->message;
    if (l->errors++ != l->listed || strlen(message) + strlen(line) >= sizeof line) return;
    tr_fail(l->err, TR_ERR_STRATEGY, "%s%s%s", message, l->listed++ ? "\n" : "", line);
}

tr_status tr_defaults_load(tr_io *io, const char *path, tr_error *err) {
    loader l = {.group = &io->world, .scope = &io->scope, .err = err};
    tr_source source = {.path = path, .read = read_file, .diagnose = diagnose, .context = &l};
    err->message[0] = '\0';
    tr_status rc = tr_defaults_compile(&source, &io->arena, &io->site);
    return tr_group_agree(&io->world, rc == TR_ERR_MEMORY ? tr_fail_memory(err) : rc, err);
}

tr_status tr_file_keys_load(const tr_io *io, const tr_group *group, const char *path,
                            const char *text, tr_arena *arena, const tr_setting **keys,
                            tr_error *err) {
    loader l = {group, &io->scope, text ? text : "{}", .first = true, .quiet = true, .err = err};
    tr_source source = {.path = "<settings>",
                        .read = read_file,
                        .find_plugin = find_plugin,
                        .diagnose = diagnose,
                        .context = &l};
    err->message[0] = '\0';
    tr_status rc = tr_file_keys_compile(&source, path, io->strategy->settings, arena, keys);
    return tr_group_agree(group, rc == TR_ERR_MEMORY ? tr_fail_memory(err) : rc, err);
}

tr_status tr_strategy_load(const tr_group *group, const tr_options *options, bool as_pdi,
                           const tr_scope *scope, tr_strategy **strategy, tr_error *err) {
    const char *path = getenv("TAILRACE_STRATEGY");
    bool overridden = path && *path;
    if (!overridden) path = options->strategy_path;
    if (!path && options->strategy_text) path = "<text>";
    tr_message message = {0};
    tr_message_put_text(&message, path);
    tr_status rc = path || group->rank != 0
                       ? TR_OK
                       : tr_fail(err, TR_ERR_STRATEGY,
                                 "no strategy is given; pass its path, or set TAILRACE_STRATEGY");
    rc = tr_group_share(group, rc, &message, err);
    if (rc == TR_OK) {
        loader l = {group,         scope,           overridden ? NULL : options->strategy_text,
                    .first = true, .quiet = as_pdi, .err = err};
        tr_source source = {.path = tr_message_get_bytes(&message),
                            .as_pdi = as_pdi,
                            .read = read_file,
                            .find_plugin = find_plugin,
                            .diagnose = diagnose,
                            .context = &l};
        err->message[0] = '\0';
        rc = tr_strategy_compile(&source, strategy);
        if (rc == TR_ERR_MEMORY) tr_fail_memory(err);
        if (l.errors > l.listed)
            tr_fail(err, rc, "%s\nand %d more; `tailrace check` lists them", err->message,
                    l.errors - l.listed);
        rc = tr_group_agree(group, err->status = rc, err);
    }
    tr_message_free(&message);
    return rc;
}
