/* Which rule, settings and group of ranks an attached file gets. */
#include "runtime/attach/state.h"

#include "file/discovery.h"
#include "strategy/describe.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What is kept for later files. MPI has only a few thousand communicators, and plans take memory.
 */
enum { MOST_KEPT_GROUPS = 16, MOST_IDLE_FAMILIES = 8 };

/* A file's layout is set before its size is known, so the site's rules are given this guess. */
#define GUESSED_BYTES_A_RANK (64 * TR_MIB)

static bool matches(const tr_setting *rule, const char *path) {
    const tr_setting *patterns = tr_setting_at(rule, "match");
    for (size_t i = 0; i < patterns->count; i++) {
        const char *pattern = patterns->items[i].text;
        /* A pattern that is not absolute stands for the end of a path. */
        for (const char *end = path; end; end = strchr(end, '/') ? strchr(end, '/') + 1 : NULL)
            if (fnmatch(pattern, end, FNM_PATHNAME) == 0) return true;
    }
    return false;
}

const tr_setting *tr_file_rule(const tr_io *io, const char *name, const char *path) {
    static const tr_setting none = {.option = &tr_file_rule_option};
    const tr_setting *sources[] = {io->strategy->settings, io->site};
    for (size_t s = 0; s < TR_COUNT(sources); s++) {
        const tr_setting *rules = tr_setting_at(sources[s], "file_rules");
        for (size_t i = 0; i < rules->count; i++)
            if (path ? matches(&rules->items[i], path) : strcmp(rules->items[i].key, name) == 0)
                return &rules->items[i];
    }
    return &none;
}

/* The file's name with a star for each number, but for one in its extension, as in .h5. */
static void name_family(const char *path, char name[TR_FAMILY_NAME_BYTES]) {
    const char *from = tr_path_name(path), *dot = strrchr(from, '.');
    const char *extension = dot && isalpha((unsigned char)dot[1]) ? dot : from + strlen(from);
    size_t used = 0;
    for (; *from && used + 1 < TR_FAMILY_NAME_BYTES; from++) {
        bool is_number = isdigit((unsigned char)*from) && from < extension;
        if (!is_number || used == 0 || name[used - 1] != '*')
            name[used++] = (char)(is_number ? '*' : *from);
    }
    name[used] = '\0';
}

static int64_t hint(MPI_Info hints, const char *key) {
    char value[32];
    int found = 0;
    if (hints != MPI_INFO_NULL) MPI_Info_get(hints, key, sizeof value - 1, value, &found);
    return found ? strtoll(value, NULL, 10) : 0;
}

typedef struct opening {
    tr_own_hints own;
    tr_path path;
} opening;

/* Absolute, since the program may change its directory while the file is open. */
static tr_status describe(const tr_attach_options *options, opening *o, tr_error *err) {
    o->own = (tr_own_hints){hint(options->hints, "striping_factor"),
                            tr_max(0, hint(options->hints, "striping_unit")),
                            tr_max(0, hint(options->hints, "cb_nodes")),
                            tr_max(0, hint(options->hints, "cb_buffer_size"))};
    char *here = options->path[0] == '/' ? NULL : get_current_dir_name();
    tr_status rc =
        tr_path_printf(&o->path, err, "%s%s%s", here ? here : "", here ? "/" : "", options->path);
    free(here);
    return rc;
}

static tr_status read_wishes(tr_io *io, tr_family *f, tr_error *err) {
    const tr_setting *compress = tr_setting_at(f->rule, "compress");
    const tr_setting *error = tr_setting_at(f->rule, "precision.error");
    tr_file_wishes *w = &f->wishes;
    if (compress->integer && !tr_setting_is(compress, "codec", "none"))
        w->compress = (tr_compression){
            .codec = tr_setting_is(compress, "codec", "zstd") ? TR_CODEC_ZSTD : TR_CODEC_DEFLATE,
            .level = (int)tr_setting_at(compress, "level")->integer,
            .shuffle = tr_setting_at(compress, "shuffle")->integer};
    w->durable = tr_setting_at(f->rule, "durable")->integer;
    w->precision.bits = (int)tr_setting_at(f->rule, "precision.bits")->integer;
    w->precision.digits = (int)tr_setting_at(f->rule, "precision.digits")->integer;
    w->background = w->background && tr_setting_is(f->rule, "async", "thread");
    tr_status rc = w->background ? tr_background_start(io, err) : TR_OK;
    return rc == TR_OK && error->expr
               ? tr_expr_real(error->expr, &io->scope, &w->precision.error, err)
               : rc;
}

static tr_file_settings settings_of(const tr_family *f) {
    tr_file_settings s = tr_file_settings_read(f->plugin, f->rule);
    s.hints.attached = true;
    s.hints.background = f->wishes.background;
    s.hints.path = TR_PATH_AUTO;
    if (f->own.stripe_count) s.layout.stripe_count = f->own.stripe_count;
    if (f->own.stripe_bytes) s.layout.stripe_bytes = f->own.stripe_bytes;
    if (f->own.aggregators) s.hints.io_ranks = (int)tr_min(f->own.aggregators, INT32_MAX);
    if (f->own.buffer_bytes)
        s.hints.buffer_bytes = tr_min(tr_max(f->own.buffer_bytes, 4 * TR_KIB), TR_GIB);
    /* One rule serves files on groups of any size. */
    s.hints.io_ranks = (int)tr_min(s.hints.io_ranks, f->group->size);
    if ((int64_t)(s.hints.io_ranks - 1) * s.hints.stride >= f->group->size) s.hints.stride = 0;
    return s;
}

static tr_status configure(tr_io *io, tr_family *f, const char *path, tr_error *err) {
    tr_status rc = tr_group_agree(f->group, read_wishes(io, f, err), err);
    tr_file_settings settings = settings_of(f);
    tr_first_write write = {f->group, path, f->group->size * GUESSED_BYTES_A_RANK,
                            &f->stats[TR_WRITES]};
    if (rc == TR_OK && io->services.complete)
        rc = io->services.complete(io, &write, &settings, err);
    f->wishes.hints = settings.mpi_hints;
    for (int i = 0; rc == TR_OK && i < TR_DIRECTIONS; i++) {
        settings.reading = i == TR_READS;
        rc = tr_access_open(&f->accesses[i], f->name, &settings, f->group, &io->services.files,
                            &f->stats[i], err);
    }
    return tr_group_agree(f->group, rc, err);
}

static void end_family(tr_io *io, tr_family **link) {
    tr_family *f = *link;
    *link = f->next;
    tr_totals_add(io, f);
    for (int i = 0; i < TR_DIRECTIONS; i++) {
        if (f->accesses[i].group) tr_access_close(&f->accesses[i]);
        tr_stats_free(&f->stats[i]);
    }
    free(f);
}

/* All ranks of a group have the same list, so they end the same ones. */
static void end_idle_families(tr_io *io, tr_family **link, int kept) {
    while (*link)
        if ((*link)->users == 0 && kept-- <= 0)
            end_family(io, link);
        else
            link = &(*link)->next;
}

static bool has_ranks_of(const tr_group *group, MPI_Comm comm) {
    int size, relation = MPI_UNEQUAL;
    MPI_Comm_size(comm, &size);
    if (size != group->size || size == 1) return size == group->size;
    MPI_Comm_compare(comm, group->comm, &relation);
    return relation <= MPI_CONGRUENT;
}

static tr_status find_group(tr_io *io, MPI_Comm comm, tr_shared_group **found, tr_error *err) {
    int64_t kept = 0;
    if (comm == MPI_COMM_NULL || has_ranks_of(&io->world, comm)) return TR_OK;
    for (*found = io->attaching->groups; *found; *found = (*found)->next, kept++)
        if (has_ranks_of(&(*found)->group, comm)) return TR_OK;
    tr_group group;
    tr_status rc = tr_group_open(comm, &group, err);
    if (rc != TR_OK) return rc;
    tr_shared_group *made = malloc(sizeof *made);
    tr_group_max(&group, &kept, 1);
    rc = tr_group_agree(&group, made ? TR_OK : tr_fail_memory(err), err);
    if (rc != TR_OK) {
        free(made);
        tr_group_close(&group);
        return rc;
    }
    *made = (tr_shared_group){io->attaching->groups, group, NULL, kept < MOST_KEPT_GROUPS};
    if (made->kept) io->attaching->groups = made;
    *found = made;
    return TR_OK;
}

static tr_family **families_of(const tr_attachment *file) {
    return file->shared ? &file->shared->families : &file->io->attaching->families;
}

/* It is taken out of its list. */
static tr_family *take(tr_family **link, const char *name, const tr_plugin *plugin,
                       const tr_own_hints *own) {
    for (tr_family *f; (f = *link); link = &f->next) {
        if (strcmp(f->name, name) != 0 || f->plugin != plugin ||
            memcmp(&f->own, own, sizeof *own) != 0)
            continue;
        *link = f->next;
        return f;
    }
    return NULL;
}

tr_status tr_family_join(tr_attachment *file, const tr_attach_options *options, tr_error *err) {
    tr_io *io = file->io;
    tr_status rc = find_group(io, options->comm, &file->shared, err);
    if (rc != TR_OK) return rc;
    const tr_group *group = file->shared ? &file->shared->group : &io->world;
    opening o = {0};
    rc = tr_group_follow(group, group->rank == 0 ? describe(options, &o, err) : TR_OK, err);
    if (rc != TR_OK) return rc;
    tr_group_broadcast(group, &o, sizeof o);
    file->path = o.path;

    const tr_setting *rule = tr_file_rule(io, NULL, o.path.text);
    char name[TR_FAMILY_NAME_BYTES];
    name_family(o.path.text, name);
    if (rule->key) (void)snprintf(name, sizeof name, "%s", rule->key);
    tr_family **list = families_of(file), *f = take(list, name, options->plugin, &o.own);
    bool is_new = !f;
    if (is_new) {
        f = calloc(1, sizeof *f);
        rc = tr_group_agree(group, f ? TR_OK : tr_fail_memory(err), err);
        if (rc != TR_OK) free(f);
        if (rc != TR_OK) return rc;
        memcpy(f->name, name, sizeof name);
        f->rule = rule;
        f->plugin = options->plugin;
        f->own = o.own;
        f->group = group;
        f->wishes.background = options->allows_background;
        f->largest_error = -1;
    }
    f->next = *list;
    *list = f;
    rc = is_new ? configure(io, f, o.path.text, err) : TR_OK;
    if (rc != TR_OK) end_family(io, list);
    if (rc != TR_OK) return rc;
    f->users++;
    file->family = f;
    return tr_discover(&f->accesses[TR_WRITES], o.path.text, false, err);
}

static void end_group(tr_io *io, tr_shared_group *shared) {
    while (shared->families) end_family(io, &shared->families);
    tr_group_close(&shared->group);
    free(shared);
}

void tr_family_leave(tr_attachment *file) {
    if (file->family) file->family->users--;
    end_idle_families(file->io, families_of(file), MOST_IDLE_FAMILIES);
    if (file->shared && !file->shared->kept) end_group(file->io, file->shared);
}

void tr_families_end(tr_io *io) {
    tr_attaching *a = io->attaching;
    while (a && a->families) end_family(io, &a->families);
    for (tr_shared_group *shared; a && (shared = a->groups); end_group(io, shared))
        a->groups = shared->next;
}
