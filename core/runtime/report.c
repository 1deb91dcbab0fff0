/* The report: what each stream moved, where the time went, and which settings took effect. */
#include "runtime/io.h"

#include "base/type.h"
#include "filter/convert.h"
#include "runtime/site.h"
#include "server/link.h"
#include "storage/tempfile.h"
#include "strategy/literals.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace/json.h>

enum { COUNT, FIRED, BLOCKED, BACKGROUND, PHASES };
enum { FIGURES = PHASES + TR_PHASE_COUNT };

/* From integers, so that the application's locale cannot put a comma in. */
static void put_seconds(tr_json *j, const char *key, int64_t nanoseconds) {
    tr_json_literal(j, key, "%" PRId64 ".%09" PRId64, nanoseconds / 1000000000,
                    nanoseconds % 1000000000);
}

static void put_setting(tr_json *j, const char *key, const tr_setting *setting) {
    tr_option_type type = setting->option ? setting->option->type : TR_OPT_CUSTOM;
    if (type == TR_OPT_SECTION || type == TR_OPT_MAP || type == TR_OPT_LIST ||
        (!setting->text && setting->count)) {
        tr_json_open(j, key, type == TR_OPT_LIST ? '[' : '{');
        for (size_t i = 0; i < setting->count; i++)
            if (setting->items[i].given && !(setting->items[i].key && j->depth == 4 &&
                                             (!strcmp(setting->items[i].key, "write") ||
                                              !strcmp(setting->items[i].key, "read"))))
                put_setting(j, type == TR_OPT_LIST ? NULL : setting->items[i].key,
                            &setting->items[i]);
        tr_json_close(j, type == TR_OPT_LIST ? ']' : '}');
    } else if (type == TR_OPT_BOOL) {
        tr_json_literal(j, key, "%s", setting->integer ? "true" : "false");
    } else if ((type == TR_OPT_INTEGER || type == TR_OPT_BYTES) && !setting->chosen) {
        tr_json_integer(j, key, setting->integer);
    } else if (setting->text) {
        tr_json_string(j, key, setting->text);
    }
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const tr_stats_entry *)a)->key, ((const tr_stats_entry *)b)->key);
}

/* A key's first dot, if it has one, opens an object. */
static void put_entries(tr_json *j, const char *key, tr_stats *stats) {
    if (stats->entry_count)
        qsort(stats->entries, stats->entry_count, sizeof *stats->entries, by_key);
    tr_json_open(j, key, '{');
    for (size_t i = 0; i < stats->entry_count; i++) {
        const tr_stats_entry *entry = &stats->entries[i];
        const char *dot = strchr(entry->key, '.');
        size_t prefix = dot ? (size_t)(dot - entry->key) + 1 : 0;
        if (dot && (i == 0 || strncmp(entry[-1].key, entry->key, prefix) != 0)) {
            tr_json_key(j, entry->key, prefix - 1);
            tr_json_open(j, NULL, '{');
        }
        if (entry->literal)
            tr_json_literal(j, entry->key + prefix, "%s", entry->text);
        else
            tr_json_string(j, entry->key + prefix, entry->text);
        if (dot && (i + 1 == stats->entry_count || strncmp(entry[1].key, entry->key, prefix) != 0))
            tr_json_close(j, '}');
    }
    tr_json_close(j, '}');
}

static int64_t nanoseconds(double seconds) { return (int64_t)(seconds * 1e9); }

static void put_action(tr_json *j, tr_action *action) {
    static const char *const phases[] = {NULL, "plan", "create", "rearrange", "write", "close"};
    tr_stats *stats = &action->stats;
    tr_stats_entry ratio = {.key = "compress.ratio", .literal = true};
    if (stats->compressed_bytes > 0) {
        tr_print_real(ratio.text, sizeof ratio.text, 'g', 4,
                      (double)stats->raw_bytes / (double)stats->compressed_bytes);
        tr_stats_adopt(stats, &ratio);
    }
    tr_json_open(j, action->name, '{');
    tr_json_string(j, "direction", action->direction);
    tr_json_integer(j, "count", stats->count);
    tr_json_integer(j, "bytes", stats->bytes);
    tr_json_open(j, "seconds", '{');
    put_seconds(j, "blocked", nanoseconds(stats->blocked_seconds));
    for (int p = TR_PHASE_PLAN; p < TR_PHASE_COUNT; p++)
        put_seconds(j, phases[p], nanoseconds(stats->seconds[p]));
    put_seconds(j, "background", nanoseconds(stats->background_seconds));
    tr_json_close(j, '}');
    put_setting(j, "requested", action->settings);
    tr_stats origins = tr_origins_take(action);
    put_entries(j, "effective", stats);
    put_entries(j, "origins", &origins);
    tr_stats_free(&origins);
    tr_json_close(j, '}');
}

/* Sum the bytes, and take the slowest rank's times. */
static void combine(const tr_group *world, tr_action *action) {
    tr_stats *stats = &action->stats;
    int64_t figures[FIGURES] = {[COUNT] = stats->count,
                                [FIRED] = action->fired,
                                [BLOCKED] = nanoseconds(stats->blocked_seconds),
                                [BACKGROUND] = nanoseconds(stats->background_seconds)};
    for (int p = 0; p < TR_PHASE_COUNT; p++) figures[PHASES + p] = nanoseconds(stats->seconds[p]);
    tr_group_max(world, figures, FIGURES);
    int64_t bytes[] = {stats->bytes, stats->raw_bytes, stats->compressed_bytes};
    tr_group_sum(world, bytes, TR_COUNT(bytes));
    stats->bytes = bytes[0];
    stats->raw_bytes = bytes[1];
    stats->compressed_bytes = bytes[2];
    stats->count = figures[COUNT];
    action->fired = figures[FIRED];
    stats->blocked_seconds = 1e-9 * (double)figures[BLOCKED];
    stats->background_seconds = 1e-9 * (double)figures[BACKGROUND];
    for (int p = 0; p < TR_PHASE_COUNT; p++) stats->seconds[p] = 1e-9 * (double)figures[PHASES + p];
}

static void put_run(tr_json *j, tr_io *io) {
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING] = "none";
    int length;
    if (io->services.files.has_mpi) MPI_Get_library_version(mpi, &length);
    mpi[strcspn(mpi, "\n")] = '\0';
    tr_json_integer(j, "tailrace_report", 1);
    tr_json_string(j, "version", tr_version());
    tr_json_integer(j, "ranks", io->world.size);
    tr_json_integer(j, "nodes", io->world.nodes);
    tr_json_string(j, "mpi", mpi);
    put_seconds(j, "seconds", nanoseconds(tr_seconds() - io->started));
    if (io->services.link) tr_json_integer(j, "servers", io->everyone.size - io->world.size);
    if (!io->has_background) return;
    int64_t peak_bytes = 0, spilled_bytes = 0;
    if (io->services.files.queue)
        tr_queue_usage(io->services.files.queue, &peak_bytes, &spilled_bytes);
    if (io->services.link) tr_link_add_usage(io->services.link, &peak_bytes, &spilled_bytes);
    tr_json_open(j, "staging", '{');
    tr_json_integer(j, "peak_bytes", peak_bytes);
    tr_json_integer(j, "spilled_bytes", spilled_bytes);
    tr_json_close(j, '}');
}

/* Sizes come from these, so `tailrace tune` can rebuild the job from a report. */
static void put_metadata(tr_json *j, const tr_io *io) {
    tr_json_open(j, "metadata", '{');
    for (size_t slot = 0; slot < io->strategy->symbol_count; slot++) {
        const tr_name *name = io->slots[slot];
        if (!name->cached_shape || !name->cached_shape->dense) continue;
        const tr_type *whole = name->cached_shape->type;
        const tr_type *element = whole->kind == TR_ARRAY ? whole->element : whole;
        if (!tr_kind_is_integer(element->kind) || element->kind == TR_CHAR) continue;
        int64_t count = whole->bytes / element->bytes, values[TR_MAX_DIMS];
        tr_row to = {(char *)values, tr_scalar_type(TR_INT64), sizeof *values};
        tr_row from = {name->cached, element, element->bytes};
        tr_error too_large;
        if (count > TR_MAX_DIMS || tr_convert(to, from, count, 0, &too_large) != TR_OK) continue;
        tr_json_open(j, name->text, '[');
        for (int64_t i = 0; i < count; i++) tr_json_integer(j, NULL, values[i]);
        tr_json_close(j, ']');
    }
    tr_json_close(j, '}');
}

static void put_strategy(tr_json *j, const tr_io *io) {
    char *path = realpath(io->strategy->settings->where.file, NULL);
    if (path) tr_json_string(j, "strategy", path);
    free(path);
}

static void put_site(tr_json *j, const tr_setting *site) {
    const char *hash = tr_setting_at(site, "profile_hash")->text;
    tr_json_open(j, "site", '{');
    tr_json_string(j, "name", tr_setting_at(site, "site")->text);
    if (hash) tr_json_string(j, "profile_hash", hash);
    tr_json_string(j, "defaults", site->where.file);
    tr_json_close(j, '}');
}

static void put_report(tr_json *j, tr_io *io) {
    tr_json_open(j, NULL, '{');
    put_run(j, io);
    put_strategy(j, io);
    put_metadata(j, io);
    if (io->site) put_site(j, io->site);
    for (int checkpoints = 0; checkpoints < 2; checkpoints++) {
        tr_json_open(j, checkpoints ? "checkpoints" : "streams", '{');
        for (tr_action *action = io->actions; action; action = action->next)
            if (action->is_checkpoint == checkpoints) put_action(j, action);
        tr_json_close(j, '}');
    }
    tr_json_open(j, "undeclared", '[');
    for (size_t i = 0; i <= io->names.mask; i++) {
        const tr_name *name = io->names.table[i];
        if (name && name->was_shared && !name->symbol) tr_json_string(j, NULL, name->text);
    }
    tr_json_close(j, ']');
    tr_json_open(j, "never_fired", '[');
    for (const tr_action *action = io->actions; action; action = action->next)
        if (!action->fired) tr_json_string(j, NULL, action->name);
    tr_json_close(j, ']');
    tr_json_close(j, '}');
    (void)fputc('\n', j->file);
}

/* TAILRACE_REPORT wins over the strategy. */
static tr_status name_report(tr_io *io, const char *given, const tr_expr *named, const char **path,
                             tr_error *err) {
    *path = given;
    tr_status rc = given ? TR_OK : tr_expr_text(named, &io->scope, &io->arena, path, err);
    /* The program's own handle may have taken the name from the same strategy. */
    static _Atomic bool taken;
    if (!io->report_suffix) taken = true;
    if (rc != TR_OK || !*path || !io->report_suffix) return rc;
    const char *suffix = taken && !given && !*io->report_suffix ? "-attached" : io->report_suffix;
    const char *dot = strrchr(tr_path_name(*path), '.');
    size_t stem = dot ? (size_t)(dot - *path) : strlen(*path);
    *path = tr_arena_printf(&io->arena, "%.*s%s%s", (int)stem, *path, suffix, *path + stem);
    return *path ? TR_OK : tr_fail_memory(err);
}

tr_status tr_report_write(tr_io *io, tr_error *err) {
    static const tr_backend plain_file;
    const tr_expr *named = tr_setting_at(io->strategy->settings, "report")->expr;
    const char *given = io->attaching ? getenv("TAILRACE_REPORT") : NULL;
    bool wanted = named || (given && *given);
    if (io->attaching) tr_group_broadcast(&io->world, &wanted, sizeof wanted);
    for (tr_action *action = io->actions; wanted && action; action = action->next)
        combine(&io->world, action);
    tr_status rc = wanted ? tr_totals_gather(io, err) : TR_OK;
    if (!wanted || io->world.rank != 0) return TR_OK;
    const char *path = NULL;
    tr_tempfile temp = {0};
    tr_lock lock = {0};
    if (rc == TR_OK) rc = name_report(io, given && *given ? given : NULL, named, &path, err);
    if (rc == TR_OK) rc = tr_lock_take(&lock, path, false, err);
    if (rc == TR_OK)
        rc = tr_tempfile_create(&temp, path, &(tr_tempfile_options){.backend = &plain_file}, err);
    tr_json j = {
        .file = rc == TR_OK ? fopen(temp.path.text, "we") : NULL, .indent = 2, .levels = INT_MAX};
    if (j.file) put_report(&j, io);
    bool failed = !j.file || ferror(j.file);
    if (j.file) failed |= fclose(j.file) != 0;
    if (rc == TR_OK)
        rc = failed ? tr_fail_system(err, errno, "write", path)
                    : tr_tempfile_publish(&temp, NULL, err);
    tr_tempfile_discard(&temp);
    tr_lock_release(&lock);
    return rc == TR_OK ? rc : tr_fail_within(err, "the report");
}
