/* The report's figures for attached files. A rank knows only the families that it took part in, so
 * they are joined by name on their way up a binomial tree. */
#include "runtime/attach/state.h"

#include "comm/tags.h"
#include "strategy/literals.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Any further families count as one, so that a message stays small. */
enum { MOST_TOTALS = 128, MOST_ENTRIES = 64 };
static const char THE_REST[] = "other files";

typedef struct total {
    char name[TR_FAMILY_NAME_BYTES];
    int direction;
    double largest_error;
    tr_stats stats; /* Its `entries` are these: */
    tr_stats_entry entries[MOST_ENTRIES];
} total;

static total *find(tr_message *totals, const char *name, int direction) {
    for (size_t i = 0; i < TR_ITEM_COUNT(*totals, total); i++) {
        total *t = TR_ITEMS(*totals, total) + i;
        if (t->direction == direction && strcmp(t->name, name) == 0) return t;
    }
    if (TR_ITEM_COUNT(*totals, total) >= MOST_TOTALS && strcmp(name, THE_REST) != 0)
        return find(totals, THE_REST, direction);
    total made = {.direction = direction, .largest_error = -1};
    (void)snprintf(made.name, sizeof made.name, "%s", name);
    tr_message_append(totals, &made, sizeof made);
    return totals->failed ? NULL : TR_ITEMS(*totals, total) + TR_ITEM_COUNT(*totals, total) - 1;
}

/* Unlike a setting, such an entry adds up over ranks and files. */
static bool is_sum(const char *key) {
    return strncmp(key, "sums.", 5) == 0 || strncmp(key, "passed_", 7) == 0;
}

/* The position of the entry with that key, or `count`. */
static size_t entry_at(const tr_stats_entry *entries, size_t count, const char *key) {
    size_t at = 0;
    while (at < count && strcmp(entries[at].key, key) != 0) at++;
    return at;
}

static void add_to_entry(tr_stats_entry *entry, int64_t amount) {
    amount += strtoll(entry->text, NULL, 10);
    (void)snprintf(entry->text, sizeof entry->text, "%" PRId64, amount);
}

static void add_to_sum(tr_stats *stats, const char *group, const char *name, int64_t amount) {
    char key[sizeof stats->entries->key];
    (void)snprintf(key, sizeof key, "%s.%s", group, name);
    size_t at = entry_at(stats->entries, stats->entry_count, key);
    if (at < stats->entry_count)
        add_to_entry(&stats->entries[at], amount);
    else
        tr_stats_number(stats, key, amount);
}

void tr_totals_note(tr_attachment *f, int direction, const tr_request *request) {
    int64_t pieces = 0;
    f->used[direction] = 1;
    TR_EACH_ITEM(item, request) pieces += item->coverage.pieces;
    if (f->family->group->rank == 0)
        add_to_sum(&f->family->stats[direction], "sums", "pieces", pieces);
}

void tr_attachment_count(tr_attachment *f, const tr_passed *passed) {
    int direction = passed->reading ? TR_READS : TR_WRITES;
    tr_stats *stats = &f->family->stats[direction];
    f->used[direction] = 1;
    stats->count += passed->calls;
    stats->bytes += passed->bytes;
    stats->blocked_seconds += passed->seconds;
    stats->seconds[TR_PHASE_WRITE] += passed->seconds;
    add_to_sum(stats, "passed_calls", passed->reason, passed->calls);
    add_to_sum(stats, "passed_bytes", passed->reason, passed->bytes);
}

void tr_totals_count_file(tr_attachment *f) {
    const tr_group *group = f->family->group;
    tr_group_max(group, f->used, TR_DIRECTIONS);
    for (int i = 0; group->rank == 0 && i < TR_DIRECTIONS; i++) f->family->files[i] += f->used[i];
}

static double sum(double a, double b) { return a + b; }

/* One rank's times add up, and of several ranks the slowest counts. */
static void join(total *to, const tr_stats *from, const tr_stats_entry *entries,
                 double (*times)(double, double)) {
    tr_stats *s = &to->stats;
    s->count += from->count;
    s->bytes += from->bytes;
    s->raw_bytes += from->raw_bytes;
    s->compressed_bytes += from->compressed_bytes;
    s->blocked_seconds = times(s->blocked_seconds, from->blocked_seconds);
    s->background_seconds = times(s->background_seconds, from->background_seconds);
    for (int p = 0; p < TR_PHASE_COUNT; p++) s->seconds[p] = times(s->seconds[p], from->seconds[p]);
    for (const tr_stats_entry *e = entries; e && e < entries + from->entry_count; e++) {
        size_t at = entry_at(to->entries, s->entry_count, e->key);
        if (at < s->entry_count && is_sum(e->key))
            add_to_entry(&to->entries[at], strtoll(e->text, NULL, 10));
        if (at == s->entry_count && at < MOST_ENTRIES) to->entries[s->entry_count++] = *e;
    }
}

void tr_totals_add(tr_io *io, tr_family *f) {
    for (int i = 0; i < TR_DIRECTIONS; i++) {
        if (f->files[i]) {
            tr_stats_number(&f->stats[i], "sums.files", f->files[i]);
            tr_stats_number(&f->stats[i], "ranks", f->group->size);
        }
        tr_stats stats = f->stats[i];
        bool is_used = stats.count || stats.bytes || f->files[i];
        total *t = is_used ? find(&io->attaching->totals, f->name, i) : NULL;
        if (!t) continue;
        if (f->group->rank > 0) stats.count = 0;
        join(t, &stats, stats.entries, sum);
        if (i == TR_WRITES) t->largest_error = fmax(t->largest_error, f->largest_error);
    }
}

static void gather(const tr_group *world, tr_message *totals) {
    for (int step = 1; step < world->size; step *= 2) {
        int64_t count = (int64_t)TR_ITEM_COUNT(*totals, total);
        if (world->rank & step) {
            MPI_Send(&count, 1, MPI_INT64_T, world->rank - step, TR_TAG_REPORT, world->comm);
            for (int64_t i = 0; i < count; i++)
                MPI_Send(TR_ITEMS(*totals, total) + i, sizeof(total), MPI_BYTE, world->rank - step,
                         TR_TAG_REPORT, world->comm);
            return;
        }
        if (world->rank + step >= world->size) continue;
        MPI_Recv(&count, 1, MPI_INT64_T, world->rank + step, TR_TAG_REPORT, world->comm,
                 MPI_STATUS_IGNORE);
        for (total other; count-- > 0;) {
            MPI_Recv(&other, sizeof other, MPI_BYTE, world->rank + step, TR_TAG_REPORT, world->comm,
                     MPI_STATUS_IGNORE);
            total *t = find(totals, other.name, other.direction);
            if (t) join(t, &other.stats, other.entries, fmax);
            if (t) t->largest_error = fmax(t->largest_error, other.largest_error);
        }
    }
}

static bool add_action(tr_io *io, const total *t) {
    tr_action *action = TR_NEW(&io->arena, tr_action, 1);
    const char *name = tr_arena_printf(&io->arena, "%s%s", t->name, t->direction ? " (read)" : "");
    if (!action || !name) return false;
    *action = (tr_action){.io = io,
                          .name = name,
                          .direction = t->direction ? "read" : "write",
                          .settings = tr_file_rule(io, t->name, NULL),
                          .stats = t->stats,
                          .fired = true};
    action->stats.count = tr_max(1, t->stats.count); /* Rank 0 may have made no call. */
    action->stats.entry_count = 0;
    action->stats.entries = NULL;
    for (size_t i = 0; i < t->stats.entry_count; i++)
        tr_stats_adopt(&action->stats, &t->entries[i]);
    tr_stats_entry error = {.key = "precision.largest_error", .literal = true};
    tr_print_real(error.text, sizeof error.text, 'g', 17, t->largest_error);
    if (t->largest_error >= 0) tr_stats_adopt(&action->stats, &error);
    tr_action_add(io, action);
    return true;
}

tr_status tr_totals_gather(tr_io *io, tr_error *err) {
    if (!io->attaching) return TR_OK;
    tr_message *totals = &io->attaching->totals;
    gather(&io->world, totals);
    bool fits = !totals->failed;
    for (size_t i = 0; io->world.rank == 0 && i < TR_ITEM_COUNT(*totals, total); i++)
        fits &= add_action(io, TR_ITEMS(*totals, total) + i);
    return fits ? TR_OK : tr_fail_memory(err);
}

tr_status tr_attaching_open(tr_io *io, tr_error *err) {
    io->attaching = TR_NEW(&io->arena, tr_attaching, 1);
    return io->attaching ? TR_OK : tr_fail_memory(err);
}

void tr_attaching_close(tr_io *io) {
    if (io->attaching) tr_message_free(&io->attaching->totals);
}
