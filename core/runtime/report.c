/* The report: what each stream moved, where the time went, and which settings took effect. */
#include "runtime/io.h"

#include "base/type.h"
#include "runtime/site.h"
#include "stream/move/convert.h"
#include "stream/relay/relay.h"
#include "stream/store/draft.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT, FIRED, BLOCKED, BACKGROUND, PHASES };
enum { FIGURES = PHASES + TR_PHASE_COUNT };

typedef struct json {
    FILE *file;
    int depth;
    bool empty; /* The innermost object or list, so far. */
} json;

static void put_text(json *j, const char *text, size_t length) {
    (void)fputc('"', j->file);
    for (const unsigned char *c = (const unsigned char *)text; *c && length--; c++)
        (void)fprintf(j->file, *c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    (void)fputc('"', j->file);
}

/* Begin a member; in a list, `key` is NULL. */
static void put_key(json *j, const char *key, size_t length) {
    (void)fprintf(j->file, "%s\n%*s", j->empty ? "" : ",", 2 * j->depth, "");
    j->empty = false;
    if (key) put_text(j, key, length);
    if (key) (void)fputs(": ", j->file);
}

static void put_string(json *j, const char *key, const char *text) {
    put_key(j, key, SIZE_MAX);
    put_text(j, text, SIZE_MAX);
}

static void put_integer(json *j, const char *key, int64_t value) {
    put_key(j, key, SIZE_MAX);
    (void)fprintf(j->file, "%" PRId64, value);
}

/* From integers, so that the application's locale cannot put a comma in. */
static void put_seconds(json *j, const char *key, int64_t nanoseconds) {
    put_integer(j, key, nanoseconds / 1000000000);
    (void)fprintf(j->file, ".%09" PRId64, nanoseconds % 1000000000);
}

static void open_nest(json *j, const char *key, size_t length, char bracket) {
    put_key(j, key, length);
    (void)fputc(bracket, j->file);
    j->depth++;
    j->empty = true;
}

static void close_nest(json *j, char bracket) {
    j->depth--;
    (void)fprintf(j->file, "%s%*s%c", j->empty ? "" : "\n", j->empty ? 0 : 2 * j->depth, "",
                  bracket);
    j->empty = false;
}

static void put_setting(json *j, const char *key, const tr_setting *setting) {
    tr_option_type type = setting->option ? setting->option->type : TR_OPT_CUSTOM;
    if (type == TR_OPT_SECTION || type == TR_OPT_MAP || type == TR_OPT_LIST ||
        (!setting->text && setting->count)) {
        open_nest(j, key, SIZE_MAX, type == TR_OPT_LIST ? '[' : '{');
        for (size_t i = 0; i < setting->count; i++)
            if (setting->items[i].given && !(setting->items[i].key && j->depth == 4 &&
                                             (!strcmp(setting->items[i].key, "write") ||
                                              !strcmp(setting->items[i].key, "read"))))
                put_setting(j, type == TR_OPT_LIST ? NULL : setting->items[i].key,
                            &setting->items[i]);
        close_nest(j, type == TR_OPT_LIST ? ']' : '}');
    } else if (type == TR_OPT_BOOL) {
        put_key(j, key, SIZE_MAX);
        (void)fputs(setting->integer ? "true" : "false", j->file);
    } else if ((type == TR_OPT_INTEGER || type == TR_OPT_BYTES) && !setting->chosen) {
        put_integer(j, key, setting->integer);
    } else if (setting->text) {
        put_string(j, key, setting->text);
    }
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const tr_fact *)a)->key, ((const tr_fact *)b)->key);
}

/* A key's first dot, if it has one, opens an object. */
static void put_facts(json *j, const char *key, tr_tally *tally) {
    if (tally->fact_count) qsort(tally->facts, tally->fact_count, sizeof *tally->facts, by_key);
    open_nest(j, key, SIZE_MAX, '{');
    for (size_t i = 0; i < tally->fact_count; i++) {
        const tr_fact *fact = &tally->facts[i];
        const char *dot = strchr(fact->key, '.');
        size_t prefix = dot ? (size_t)(dot - fact->key) + 1 : 0;
        if (dot && (i == 0 || strncmp(fact[-1].key, fact->key, prefix) != 0))
            open_nest(j, fact->key, prefix - 1, '{');
        put_key(j, fact->key + prefix, SIZE_MAX);
        if (fact->literal)
            (void)fputs(fact->text, j->file);
        else
            put_text(j, fact->text, SIZE_MAX);
        if (dot && (i + 1 == tally->fact_count || strncmp(fact[1].key, fact->key, prefix) != 0))
            close_nest(j, '}');
    }
    close_nest(j, '}');
}

static int64_t nanoseconds(double seconds) { return (int64_t)(seconds * 1e9); }

static void put_actor(json *j, tr_actor *actor) {
    static const char *const phases[] = {NULL, "plan", "create", "rearrange", "write", "close"};
    tr_tally *tally = &actor->tally;
    open_nest(j, actor->name, SIZE_MAX, '{');
    put_string(j, "direction", actor->direction);
    put_integer(j, "count", tally->count);
    put_integer(j, "bytes", tally->bytes);
    open_nest(j, "seconds", SIZE_MAX, '{');
    put_seconds(j, "blocked", nanoseconds(tally->blocked_seconds));
    for (int p = TR_PHASE_PLAN; p < TR_PHASE_COUNT; p++)
        put_seconds(j, phases[p], nanoseconds(tally->seconds[p]));
    put_seconds(j, "background", nanoseconds(tally->background_seconds));
    close_nest(j, '}');
    put_setting(j, "requested", actor->settings);
    tr_tally origins = tr_origins_take(actor);
    put_facts(j, "effective", tally);
    put_facts(j, "origins", &origins);
    tr_tally_free(&origins);
    close_nest(j, '}');
}

/* Sum the bytes, and take the slowest rank's times. */
static void combine(const tr_group *world, tr_actor *actor) {
    tr_tally *tally = &actor->tally;
    int64_t figures[FIGURES] = {[COUNT] = tally->count,
                                [FIRED] = actor->fired,
                                [BLOCKED] = nanoseconds(tally->blocked_seconds),
                                [BACKGROUND] = nanoseconds(tally->background_seconds)};
    for (int p = 0; p < TR_PHASE_COUNT; p++) figures[PHASES + p] = nanoseconds(tally->seconds[p]);
    tr_group_max(world, figures, FIGURES);
    tr_group_sum(world, &tally->bytes, 1);
    tally->count = figures[COUNT];
    actor->fired = figures[FIRED];
    tally->blocked_seconds = 1e-9 * (double)figures[BLOCKED];
    tally->background_seconds = 1e-9 * (double)figures[BACKGROUND];
    for (int p = 0; p < TR_PHASE_COUNT; p++) tally->seconds[p] = 1e-9 * (double)figures[PHASES + p];
}

static void put_run(json *j, tr_io *io) {
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING] = "none";
    int length;
    if (io->services.has_mpi) MPI_Get_library_version(mpi, &length);
    mpi[strcspn(mpi, "\n")] = '\0';
    put_integer(j, "tailrace_report", 1);
    put_string(j, "version", tr_version());
    put_integer(j, "ranks", io->world.size);
    put_integer(j, "nodes", io->world.nodes);
    put_string(j, "mpi", mpi);
    put_seconds(j, "seconds", nanoseconds(tr_seconds() - io->started));
    if (io->services.relay) put_integer(j, "servers", io->everyone.size - io->world.size);
    if (!io->has_background) return;
    int64_t peak_bytes = 0, spilled_bytes = 0;
    if (io->services.stage) tr_stage_usage(io->services.stage, &peak_bytes, &spilled_bytes);
    if (io->services.relay) tr_relay_add_usage(io->services.relay, &peak_bytes, &spilled_bytes);
    open_nest(j, "staging", SIZE_MAX, '{');
    put_integer(j, "peak_bytes", peak_bytes);
    put_integer(j, "spilled_bytes", spilled_bytes);
    close_nest(j, '}');
}

/* Sizes come from these, so `tailrace tune` can rebuild the job from a report. */
static void put_metadata(json *j, const tr_io *io) {
    open_nest(j, "metadata", SIZE_MAX, '{');
    for (size_t slot = 0; slot < io->strategy->symbol_count; slot++) {
        const tr_name *name = io->slots[slot];
        if (!name->memo_shape || !name->memo_shape->dense) continue;
        const tr_type *whole = name->memo_shape->type;
        const tr_type *element = whole->kind == TR_ARRAY ? whole->element : whole;
        if (!tr_kind_is_integer(element->kind) || element->kind == TR_CHAR) continue;
        int64_t count = whole->bytes / element->bytes, values[TR_MAX_DIMS];
        tr_row to = {(char *)values, tr_scalar_type(TR_INT64), sizeof *values};
        tr_row from = {name->memo, element, element->bytes};
        tr_error too_large;
        if (count > TR_MAX_DIMS || tr_convert(to, from, count, 0, &too_large) != TR_OK) continue;
        open_nest(j, name->text, SIZE_MAX, '[');
        for (int64_t i = 0; i < count; i++) put_integer(j, NULL, values[i]);
        close_nest(j, ']');
    }
    close_nest(j, '}');
}

static void put_strategy(json *j, const tr_io *io) {
    char *path = realpath(io->strategy->settings->where.file, NULL);
    if (path) put_string(j, "strategy", path);
    free(path);
}

static void put_site(json *j, const tr_setting *site) {
    const char *hash = tr_setting_at(site, "profile_hash")->text;
    open_nest(j, "site", SIZE_MAX, '{');
    put_string(j, "name", tr_setting_at(site, "site")->text);
    if (hash) put_string(j, "profile_hash", hash);
    put_string(j, "defaults", site->where.file);
    close_nest(j, '}');
}

static void put_report(json *j, tr_io *io) {
    (void)fputc('{', j->file);
    put_run(j, io);
    put_strategy(j, io);
    put_metadata(j, io);
    if (io->site) put_site(j, io->site);
    for (int checkpoints = 0; checkpoints < 2; checkpoints++) {
        open_nest(j, checkpoints ? "checkpoints" : "streams", SIZE_MAX, '{');
        for (tr_actor *actor = io->actors; actor; actor = actor->next)
            if (actor->is_checkpoint == checkpoints) put_actor(j, actor);
        close_nest(j, '}');
    }
    open_nest(j, "undeclared", SIZE_MAX, '[');
    for (size_t i = 0; i <= io->names.mask; i++) {
        const tr_name *name = io->names.table[i];
        if (name && name->was_shared && !name->symbol) put_string(j, NULL, name->text);
    }
    close_nest(j, ']');
    open_nest(j, "never_fired", SIZE_MAX, '[');
    for (const tr_actor *actor = io->actors; actor; actor = actor->next)
        if (!actor->fired) put_string(j, NULL, actor->name);
    close_nest(j, ']');
    close_nest(j, '}');
    (void)fputc('\n', j->file);
}

tr_status tr_report_write(tr_io *io, tr_error *err) {
    static const tr_backend plain_file;
    const tr_expr *named = tr_setting_at(io->strategy->settings, "report")->expr;
    for (tr_actor *actor = io->actors; named && actor; actor = actor->next)
        combine(&io->world, actor);
    if (!named || io->world.rank != 0) return TR_OK;
    const char *path = NULL;
    tr_draft draft = {0};
    tr_lock lock = {0};
    tr_status rc = tr_expr_text(named, &io->scope, &io->arena, &path, err);
    if (rc == TR_OK) rc = tr_lock_take(&lock, path, false, err);
    if (rc == TR_OK)
        rc = tr_draft_create(&draft, path, &(tr_draft_options){.backend = &plain_file}, err);
    json j = {.file = rc == TR_OK ? fopen(draft.path.text, "we") : NULL, .depth = 1, .empty = true};
    if (j.file) put_report(&j, io);
    bool failed = !j.file || ferror(j.file);
    if (j.file) failed |= fclose(j.file) != 0;
    if (rc == TR_OK)
        rc = failed ? tr_fail_system(err, errno, "write", path)
                    : tr_draft_publish(&draft, NULL, err);
    tr_draft_discard(&draft);
    tr_lock_release(&lock);
    return rc == TR_OK ? rc : tr_fail_within(err, "the report");
}
