/* From a checkpoint's keys to what this job will do. A level that needs more nodes than the job has
 * is reduced, with a warning, so that one strategy serves a laptop and a restart on fewer nodes. */
#include "runtime/checkpoint.h"

#include "checkpoint/placement.h"
#include "filter/digest.h"
#include "runtime/site.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

static tr_status evaluate(tr_io *io, const tr_setting *settings, const char *key, const char **text,
                          tr_error *err) {
    const tr_expr *expr = tr_setting_at(settings, key)->expr;
    *text = NULL;
    tr_status rc = expr ? tr_expr_text(expr, &io->scope, &io->arena, text, err) : TR_OK;
    if (rc == TR_OK && *text && !**text)
        return tr_fail(err, TR_ERR_VALUE, "`%s` is empty; give it a value", key);
    return rc;
}

/* NULL while an engine starts, which is before the checkpoint is an action. */
static tr_stats *stats_of(tr_io *io, const tr_checkpoint_spec *spec) {
    for (tr_action *action = io->actions; action; action = action->next)
        if (action->settings == spec->settings) return &action->stats;
    return NULL;
}

tr_status tr_checkpoint_locate(tr_io *io, const tr_checkpoint_spec *spec,
                               tr_checkpoint_set_config *config, tr_error *err) {
    tr_path here = {""};
    int code = io->world.rank == 0 && !getcwd(here.text, sizeof here.text) ? errno : 0;
    tr_group_broadcast(&io->world, &here, sizeof here);
    tr_status rc = evaluate(io, spec->settings, "id", &config->id, err);
    if (rc == TR_OK) rc = evaluate(io, spec->settings, "levels.local.dir", &config->local_dir, err);
    if (rc == TR_OK && tr_setting_is(spec->settings, "levels.local.dir", "auto"))
        rc = tr_site_directory(io, spec->settings, "levels.local.dir", stats_of(io, spec),
                               &config->local_dir, err);
    if (rc == TR_OK)
        rc = evaluate(io, spec->settings, "levels.global.dir", &config->global_dir, err);
    config->name = spec->name;
    config->named = config->id != NULL;
    if (rc == TR_OK && !config->named && code)
        rc = tr_fail_system(err, code, "name", "the working directory");
    if (!config->named) config->id = tr_arena_printf(&io->arena, "%s:%s", here.text, spec->name);
    /* The members of an ensemble share their working directory and their strategy. */
    config->first_id = !config->named && io->first_rank > 0 ? config->id : NULL;
    if (config->first_id)
        config->id =
            tr_arena_printf(&io->arena, "%s@%d+%d", config->id, io->first_rank, io->world.size);
    if (rc == TR_OK && !config->id) rc = tr_fail_memory(err);
    uint64_t digest = 0;
    if (rc == TR_OK) digest = tr_digest(0, config->id, strlen(config->id));
    if (rc == TR_OK && config->global_dir)
        digest = tr_digest(digest, config->global_dir, strlen(config->global_dir));
    int64_t votes[2] = {(int64_t)digest, ~(int64_t)digest};
    tr_group_max(&io->world, votes, 2);
    rc = tr_group_agree(&io->world, rc, err);
    if (rc != TR_OK || votes[0] == ~votes[1]) return rc;
    return tr_fail(err, TR_ERR_VALUE, "ranks disagree on `id` or `global.dir`; make them the same");
}

void tr_checkpoint_note(tr_action *action, const char *key, const char *format, ...) {
    char name[sizeof action->stats.entries->key], text[sizeof action->stats.entries->text];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    (void)snprintf(name, sizeof name, "notes.%s", key);
    if (tr_stats_text(&action->stats, name, text) && action->io->world.rank == 0)
        tr_log(action->io, TR_LOG_WARN, "checkpoint '%s': `%s` did not take effect: %s",
               action->name, key, text);
}

static void fit_to_nodes(tr_action *action, tr_checkpoint_set_config *config) {
    int nodes = action->io->world.nodes;
    for (tr_level level = TR_PARTNER; nodes == 1 && level <= TR_ERASURE; level++)
        if (tr_setting_at(tr_setting_at(action->settings, "levels"), tr_level_names[level])->given)
            tr_checkpoint_note(action, level == TR_PARTNER ? "levels.partner" : "levels.erasure",
                               "the job has one node, so its saves are only local");
    if (nodes == 1 || nodes >= config->group ||
        !tr_setting_at(action->settings, "levels.erasure")->given)
        return;
    config->group = nodes;
    config->parity = (int)tr_min(config->parity, nodes - 1);
    tr_checkpoint_note(action, "levels.erasure.group",
                       "the job has only %d nodes, of which %d may be lost", nodes, config->parity);
}

/* The strategy's, else the site's, else 1. */
static int failure_domain(tr_action *action) {
    const tr_setting *own = tr_setting_at(action->settings, "failure_domain");
    const tr_setting *sites = tr_setting_at(action->io->site, "failure_domain");
    if (!own->given && sites->given)
        tr_origin_record(&action->stats, "failure_domain", "site %s",
                         tr_setting_at(action->io->site, "site")->text);
    int domain = (int)tr_max(1, tr_min(own->given ? own->integer : sites->integer, INT_MAX));
    if (own->given || sites->given) tr_stats_number(&action->stats, "failure_domain", domain);
    return domain;
}

static void report_survival(tr_action *action, tr_level level, int survives, int domain) {
    char key[32];
    (void)snprintf(key, sizeof key, "survives.%s", tr_level_names[level]);
    tr_stats_number(&action->stats, key, survives);
    if (survives < domain)
        tr_checkpoint_note(
            action, "failure_domain",
            "on %d nodes the %s level survives the loss of only %d adjacent ones; %s",
            action->io->world.nodes, tr_level_names[level], survives,
            level == TR_ERASURE ? "raise `parity` or lower `group`" : "add the global level");
}

/* Groups are always spread as widely as the job allows. Smaller ones are more in number, so their
 * nodes lie further apart: where the strategy leaves the size open, it shrinks if that is enough.
 */
static void fit_to_failure_domain(tr_action *action, tr_checkpoint_set_config *config) {
    const tr_setting *levels = tr_setting_at(action->settings, "levels");
    bool partner = tr_setting_at(levels, "partner")->given,
         erasure = tr_setting_at(levels, "erasure")->given;
    int nodes = action->io->world.nodes;
    if (!erasure) config->group = 2;
    if (nodes == 1 || !(partner || erasure) || config->external) return;
    int domain = failure_domain(action), size = config->group;
    while (size > config->parity &&
           tr_erasure_survives(tr_group_count(nodes, size), config->parity) < domain)
        size--;
    if (erasure && size > config->parity && !tr_setting_at(levels, "erasure.group")->given)
        config->group = size;
    int groups = tr_group_count(nodes, config->group);
    if (partner) report_survival(action, TR_PARTNER, tr_partner_survives(nodes, groups), domain);
    if (erasure)
        report_survival(action, TR_ERASURE, tr_erasure_survives(groups, config->parity), domain);
}

static void plan_background(tr_action *action, tr_checkpoint_set_config *config) {
    bool off = tr_setting_is(action->settings, "async", "off");
    bool server = tr_setting_is(action->settings, "async", "server");
    config->background = !off && !config->external;
    config->forwarded = server && !config->external && action->io->services.link;
    bool dedicated = config->forwarded || (server && config->external);
    tr_stats_text(&action->stats, "async",
                  dedicated            ? "server"
                  : config->background ? "thread"
                                       : "off");
    if (server && !dedicated)
        tr_checkpoint_note(action, "async", "FTI has the server ranks, so a thread writes");
    if (!off && !server && config->external)
        tr_checkpoint_note(action, "async",
                           "FTI has no thread, so saves are synchronous; `async: server` uses its "
                           "head ranks");
}

/* Whether each node-local save also has a copy or parity, from which damage can be mended. */
static bool is_always_redundant(const tr_action *action, const int64_t every[TR_LEVELS]) {
    const tr_setting *levels = tr_setting_at(action->settings, "levels");
    bool redundant = !every[TR_LOCAL];
    for (tr_level level = TR_PARTNER; level <= TR_ERASURE; level++)
        redundant |= every[level] && every[TR_LOCAL] % every[level] == 0 &&
                     !tr_setting_at(tr_setting_at(levels, tr_level_names[level]), "only_on")->given;
    return redundant && action->io->world.nodes > 1;
}

void tr_checkpoint_plan(tr_action *action, tr_checkpoint_set_config *config,
                        int64_t every[TR_LEVELS]) {
    const tr_setting *levels = tr_setting_at(action->settings, "levels");
    const tr_setting *keep = tr_setting_at(action->settings, "keep");
    tr_stats *stats = &action->stats;
    config->keep = keep->integer;
    config->group = (int)tr_setting_at(levels, "erasure.group")->integer;
    config->parity = (int)tr_setting_at(levels, "erasure.parity")->integer;
    fit_to_nodes(action, config);
    fit_to_failure_domain(action, config);
    plan_background(action, config);
    tr_stats_text(stats, "engine", tr_setting_at(action->settings, "engine")->text);
    tr_stats_number(stats, "keep", config->external ? 1 : config->keep);
    if (config->external && keep->given && keep->integer > 1)
        tr_checkpoint_note(action, "keep",
                           "FTI keeps one checkpoint a level; portable files keep %lld",
                           (long long)keep->integer);
    for (tr_level level = 0; level < TR_LEVELS; level++) {
        const tr_setting *keys = tr_setting_at(levels, tr_level_names[level]);
        every[level] = keys->given ? tr_setting_at(keys, "every")->integer : 0;
        char key[32];
        (void)snprintf(key, sizeof key, "every.%s", tr_level_names[level]);
        bool possible = action->io->world.nodes > 1 || level == TR_LOCAL || level == TR_GLOBAL;
        if (every[level] && possible) tr_stats_number(stats, key, every[level]);
    }
    /* Otherwise one damaged block of a shared file would cost every save that is kept. */
    config->alternates = config->keep > 1 && !is_always_redundant(action, every);
    if (!every[TR_ERASURE] || action->io->world.nodes == 1) return;
    tr_stats_number(stats, "erasure.group", config->group);
    tr_stats_number(stats, "erasure.parity", config->external ? config->group / 2 : config->parity);
}
