/* Finding the site's defaults, and its node-local directory. */
#include "runtime/site.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An empty path: there are none. */
static tr_status locate(tr_path *path, tr_error *err) {
    const char *named = getenv("TAILRACE_SITE_DEFAULTS");
    if (named && strcmp(named, "none") == 0) return TR_OK;
    if (named && *named) return tr_path_printf(path, err, "%s", named);
    tr_path folder;
    tr_status rc = tr_plugin_folder(&folder, err);
    if (rc == TR_OK) rc = tr_path_printf(path, err, "%s/site-defaults.yaml", folder.text);
    if (rc == TR_OK && access(path->text, F_OK) != 0) path->text[0] = '\0';
    return rc;
}

tr_status tr_site_load(tr_io *io, tr_error *err) {
    tr_path path = {""};
    tr_message message = {0};
    tr_status rc = io->world.rank == 0 ? locate(&path, err) : TR_OK;
    if (path.text[0]) tr_message_put_text(&message, path.text);
    rc = tr_group_share(&io->world, rc, &message, err);
    if (rc == TR_OK && message.size > 0)
        rc = tr_defaults_load(io, tr_message_get_bytes(&message), err);
    tr_message_free(&message);
    if (rc != TR_OK)
        return tr_fail_within(err, "the site's defaults (TAILRACE_SITE_DEFAULTS=none skips them)");
    if (io->site) io->services.complete = tr_site_complete;
    return TR_OK;
}

tr_status tr_site_directory(tr_io *io, const tr_setting *settings, const char *key, tr_stats *stats,
                            const char **directory, tr_error *err) {
    const tr_expr *expr = tr_setting_at(settings, key)->expr;
    *directory = NULL;
    if (!tr_setting_is(settings, key, "auto"))
        return expr ? tr_expr_text(expr, &io->scope, &io->arena, directory, err) : TR_OK;

    const char *root = getenv("TAILRACE_LOCAL_DIR");
    bool from_site = !root || !*root;
    expr = tr_setting_at(io->site, "local_dir")->expr;
    if (from_site && !expr)
        return tr_fail(err, TR_ERR_VALUE,
                       "`%s` is auto, but this installation knows no node-local directory; set "
                       "TAILRACE_LOCAL_DIR, or give a path",
                       key);
    tr_status rc = from_site ? tr_expr_text(expr, &io->scope, &io->arena, &root, err) : TR_OK;
    if (rc != TR_OK) return rc;
    /* The site's directory may be every user's. */
    *directory = tr_arena_printf(&io->arena, "%s/tailrace-%lu", root, (unsigned long)getuid());
    if (!*directory) return tr_fail_memory(err);
    if (!stats) return TR_OK;
    tr_stats_text(stats, key, *directory);
    if (from_site)
        tr_origin_record(stats, key, "site %s", tr_setting_at(io->site, "site")->text);
    else
        tr_origin_record(stats, key, "TAILRACE_LOCAL_DIR");
    return TR_OK;
}
