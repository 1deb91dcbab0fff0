/* Choosing what to restore: the newest checkpoint that verifies and fits the job. */
#include "checkpoint/state.h"

#include "storage/memory.h"

#include <inttypes.h>
#include <time.h>

tr_status tr_attempt_fail_ranks(const tr_checkpoint_set *set, tr_attempt *attempt, int ranks,
                                tr_error *err) {
    attempt->elsewhere = true;
    return tr_fail(err, TR_ERR_VALUE,
                   "it was saved by %d ranks, and this job has %d; run on %d, or restore from a "
                   "portable `global` level",
                   ranks, set->group->size, ranks);
}

/* Reserving succeeds where using the pages would get the job killed. The application may not have
 * touched its own buffers yet, so each rank of the node may need its data twice. */
static bool node_has_room(const tr_group *group, int64_t bytes) {
    return bytes <= TR_MIB || bytes <= tr_memory_available("") / 2 /
                                           tr_topology_node_size(&group->topology, group->node);
}

bool tr_staged_reserve(tr_checkpoint_set *set, int64_t bytes) {
    tr_error ignored; /* The data is then read twice. */
    set->staged.save = (tr_save){0};
    set->staged.bytes = bytes;
    return bytes <= set->config.staging_bytes && node_has_room(set->group, bytes) &&
           tr_pages_reserve(&set->staged.pages, bytes, &ignored) == TR_OK;
}

tr_status tr_attempt_unpack(const tr_checkpoint_set *set, tr_attempt *attempt, tr_bytes stored,
                            tr_error *err) {
    bool moved = false;
    tr_status rc =
        tr_serialized_match(&attempt->serialized, attempt->request, &stored, &moved, err);
    int64_t votes[2] = {moved, rc != TR_OK && !moved};
    tr_group_max(set->group, votes, 2);
    attempt->elsewhere = votes[0] && !votes[1];
    rc = tr_group_agree(set->group, rc, err);
    if (rc != TR_OK) return rc;
    attempt->touched = true;
    return tr_group_agree(set->group, tr_serialized_unpack(&attempt->serialized, &stored, err),
                          err);
}

typedef struct search {
    tr_checkpoint_set *set;
    tr_attempt attempt;
    tr_pages recovered; /* By an external library. */
    int64_t recovered_bytes;
    bool announced; /* When its sizes were restored. */
    tr_error first; /* Why the newest was passed over. */
} search;

static tr_status try_entry(search *h, const tr_entry *entry, tr_error *err) {
    h->attempt.elsewhere = false;
    if (entry->kind == TR_FOLDER_GLOBAL) return tr_global_restore(h->set, entry, &h->attempt, err);
    if (entry->kind == TR_FOLDER_LOCAL) return tr_local_restore(h->set, entry, &h->attempt, err);
    return tr_external_restore(h->set, entry, &h->recovered, h->recovered_bytes, &h->attempt, err);
}

static void announce(const search *h, const tr_entry *entry, double started) {
    tr_checkpoint_set *set = h->set;
    tr_stats_number(set->stats, "restored.sequence", entry->save.sequence);
    tr_stats_text(set->stats, "restored.level", h->attempt.source);
    tr_stats_number(set->stats, "restored.milliseconds", (int64_t)((tr_seconds() - started) * 1e3));
    if (set->group->rank != 0 || h->announced) return;
    char when[64] = "an unknown time", text[160];
    struct tm local;
    if (entry->save.time_ns < INT64_MAX &&
        localtime_r(&(time_t){entry->save.time_ns / 1000000000}, &local))
        (void)strftime(when, sizeof when, "%F %T %z", &local);
    (void)snprintf(text, sizeof text, "restored save %" PRId64 " from the %s level, saved at %s",
                   entry->save.sequence, h->attempt.source, when);
    if (h->first.status == TR_OK)
        set->config.announce(set->config.context, text);
    else
        tr_checkpoint_set_log(set, TR_LOG_WARN, "%s", text);
}

/* Damage, or another rank count, moves on to an older save. Buffers that do not fit do not: an
 * older save that happens to fit is not what the application asked for. */
static tr_status try_entries(search *h, tr_save *save, tr_error *err) {
    tr_catalogue *c = &h->set->catalogue;
    tr_save only = *save;
    tr_error misfit = {0};
    double started = tr_seconds();
    for (tr_entry *entry = c->entries; entry < c->entries + c->count; entry++) {
        if (only.sequence && !tr_same_save(entry->save, only)) continue;
        tr_status rc = try_entry(h, entry, err);
        if (rc == TR_OK) {
            announce(h, entry, started);
            *save = entry->save;
            return TR_OK;
        }
        tr_fail_within(err, "save %" PRId64, entry->save.sequence);
        if (rc == TR_ERR_MEMORY || rc == TR_ERR_PLUGIN) return rc;
        if (rc == TR_ERR_NOT_FOUND) err->status = TR_ERR_CORRUPT;
        entry->damaged = err->status == TR_ERR_CORRUPT;
        if (rc == TR_ERR_VALUE && !h->attempt.elsewhere) {
            only = entry->save;
            if (misfit.status == TR_OK) misfit = *err;
        }
        if (h->first.status == TR_OK) h->first = *err;
        tr_checkpoint_set_log(h->set, TR_LOG_WARN, "skipping %s", err->message);
    }
    if (misfit.status != TR_OK) return (*err = misfit).status;
    if (h->first.status == TR_OK)
        return tr_fail(err, TR_ERR_CORRUPT,
                       "save %" PRId64 " has gone since its sizes were restored; start again",
                       only.sequence);
    *err = h->first;
    if (err->status != TR_ERR_CORRUPT) return err->status;
    return tr_fail(err, TR_ERR_CORRUPT,
                   "no intact checkpoint is left (%s); see `tailrace-checkpoint verify`, or change "
                   "`id` to start afresh",
                   err->message);
}

/* A manifest that is damaged on one node does not matter if another has it. */
static void drop_shadows(tr_checkpoint_set *set) {
    tr_catalogue *c = &set->catalogue;
    size_t kept = 0;
    for (size_t i = 0; i < c->count; i++) {
        const tr_entry *entry = &c->entries[i];
        bool shadow = false;
        for (size_t k = kept; k > 0 && c->entries[k - 1].save.sequence == entry->save.sequence; k--)
            shadow |= entry->save.time_ns == 0 && c->entries[k - 1].kind == entry->kind;
        if (shadow)
            tr_checkpoint_set_log(set, TR_LOG_WARN,
                                  "save %" PRId64
                                  ": its manifest is damaged on the node of rank %d; using "
                                  "another node's",
                                  entry->save.sequence, entry->holder);
        else
            c->entries[kept++] = *entry;
    }
    c->count = kept;
}

/* An ensemble's member is known only by its ranks, so when those change, it cannot tell whether it
 * is new or one of those that saved. */
static tr_status check_rivals(const tr_checkpoint_set *set, tr_error *err) {
    if (!set->config.first_id) return TR_OK;
    tr_status rc =
        set->rival[0] ? tr_fail(err, TR_ERR_STATE,
                                "these ranks are a part of MPI_COMM_WORLD and have no checkpoints, "
                                "but other ranks have, with the id '%s'; set `id`: to that to "
                                "continue from them, or else to a name for each member",
                                set->rival)
                      : TR_OK;
    return tr_group_agree(set->group, rc, err);
}

tr_status tr_checkpoint_set_restore(tr_checkpoint_set *set, tr_request *request,
                                    const tr_error *unusable, bool for_sizes, tr_save *save,
                                    tr_error *err) {
    set->has_restored = true;
    if (!save->sequence) set->staged.save = (tr_save){0};
    search h = {.set = set,
                .attempt = {.request = request, .for_sizes = for_sizes},
                .announced = save->sequence != 0};
    tr_status rc = tr_catalogue_scan(set, err);
    if (rc != TR_OK) return rc;
    if (!set->catalogue.complete) {
        h.first = *err;
        tr_checkpoint_set_log(set, TR_LOG_WARN, "%s", err->message);
    }
    drop_shadows(set);
    if (set->config.external) rc = tr_external_recover(set, &h.recovered, &h.recovered_bytes, err);
    if (rc == TR_OK && set->catalogue.count) set->tried = set->catalogue.entries[0].save.sequence;
    if (rc == TR_OK && !set->catalogue.count) rc = check_rivals(set, err);
    if (rc == TR_OK && (set->catalogue.count || save->sequence || h.first.status != TR_OK)) {
        rc = unusable
                 ? (*err = *unusable).status
                 : tr_serialized_make(request, 0, set->group->rank, &h.attempt.serialized, err);
        rc = tr_group_agree(set->group, rc, err);
        if (rc == TR_OK) rc = try_entries(&h, save, err);
        if (rc != TR_OK && h.attempt.touched)
            tr_fail_within(err, "the buffers are partly overwritten");
    }
    tr_pages_free(&h.recovered);
    if (rc != TR_OK || !for_sizes) tr_staged_free(&set->staged);
    return rc;
}
