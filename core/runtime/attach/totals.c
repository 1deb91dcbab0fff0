/* The report's figures for attached files. A rank knows only the families that it took part in, so
 * they are joined by name on their way up a binomial tree. */
#include "runtime/attach/state.h"

#include "comm/tags.h"
#include "strategy/literals.h"

#include <math.h>
#include <string.h>

/* Any further families count as one, so that a message stays small. */
enum { MOST_TOTALS = 128, MOST_ENTRIES = 40 };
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
        size_t at = 0;
        while (at < s->entry_count && strcmp(to->entries[at].key, e->key) != 0) at++;
        if (at == s->entry_count && at < MOST_ENTRIES) to->entries[s->entry_count++] = *e;
    }
}

void tr_totals_add(tr_io *io, tr_family *f) {
    for (int i = 0; i < TR_DIRECTIONS; i++) {
        tr_stats stats = f->stats[i];
        total *t = stats.count || stats.bytes ? find(&io->attaching->totals, f->name, i) : NULL;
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
