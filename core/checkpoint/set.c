/* A save, from its number to its commit. Node-local levels and the global one commit apart, so a
 * failure or a kill during one does not cost the other. */
#include "checkpoint/state.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void tr_checkpoint_set_log(const tr_checkpoint_set *set, tr_log_level level, const char *format,
                           ...) {
    if (set->group->rank != 0) return;
    char text[1800];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    set->config.log(set->config.context, level, text);
}

tr_status tr_checkpoint_set_folder(const tr_checkpoint_set *set, const tr_entry *entry,
                                   tr_path *path, tr_error *err) {
    const tr_checkpoint_set_config *config = &set->config;
    if (entry->kind == TR_FOLDER_ENGINE)
        return tr_path_printf(path, err, "%s", config->external->folder.text);
    tr_folder folder = set->folder;
    folder.owner = entry->owner;
    folder.sequence = entry->save.sequence;
    folder.kind = entry->kind;
    return tr_folder_path(entry->kind == TR_FOLDER_LOCAL ? config->local_dir : config->global_dir,
                          &folder, path, err);
}

tr_entry tr_checkpoint_set_entry(const tr_checkpoint_set *set, tr_folder_kind kind,
                                 unsigned levels) {
    return (tr_entry){.save = set->save,
                      .owner = set->folder.owner,
                      .run_id = set->run_id,
                      .kind = kind,
                      .levels = levels,
                      .ranks = set->group->size};
}

tr_manifest tr_checkpoint_set_manifest(const tr_checkpoint_set *set, unsigned levels,
                                       const char *writer) {
    return (tr_manifest){.version = TR_MANIFEST_VERSION,
                         .groups = 1,
                         .name = set->config.name,
                         .id = set->config.id,
                         .named = set->config.named,
                         .run_id = set->run_id,
                         .sequence = set->save.sequence,
                         .time_ns = set->save.time_ns,
                         .levels = levels,
                         .ranks = set->group->size,
                         .nodes = set->group->nodes,
                         .writer = writer};
}

static void find_node(tr_checkpoint_set *set) {
    const tr_group *group = set->group;
    const char *directory = set->config.local_dir;
    set->node_size = 1;
    if (group->size == 1 || !directory) return;
    MPI_Comm node, sharing;
    MPI_Comm_split(group->comm, group->node, group->rank, &node);
    MPI_Comm_split(node, (int)(tr_checksum(0, directory, (int64_t)strlen(directory)) & INT_MAX), 0,
                   &sharing);
    MPI_Comm_rank(sharing, &set->node_rank);
    MPI_Comm_size(sharing, &set->node_size);
    MPI_Comm_free(&sharing);
    MPI_Comm_free(&node);
}

tr_status tr_checkpoint_set_open(const tr_checkpoint_set_config *config, const tr_group *group,
                                 tr_services *services, tr_stats *stats, tr_checkpoint_set **opened,
                                 tr_error *err) {
    tr_checkpoint_set *set = calloc(1, sizeof *set);
    tr_total *votes =
        calloc(TR_SAVE_VOTES + TR_VARIABLE_VOTES * config->variable_count, sizeof *votes);
    tr_status rc = tr_group_agree(group, set && votes ? TR_OK : tr_fail_memory(err), err);
    if (rc == TR_OK) {
        set->config = *config;
        set->group = group;
        set->services = services;
        set->stats = stats;
        set->folder = tr_folder_of(config->name, config->id);
        set->votes = votes;
        find_node(set);
        set->client = (tr_save_client){
            .place = tr_group_place_of(&group->topology,
                                       tr_group_count(group->nodes, config->group), group->rank),
            .folder = set->local_folder.text,
            .keeps_manifest = set->node_rank == 0};
    }
    tr_stream_config writing = tr_checkpoint_writer(&config->global);
    writing.file.hints.background = config->background && !config->forwarded;
    writing.forwarded = config->forwarded;
    writing.number = config->number;
    if (rc == TR_OK && config->global.plugin)
        rc = tr_stream_open(config->name, &writing, group, services, stats, &set->writer, err);
    *opened = rc == TR_OK ? set : NULL;
    if (rc == TR_OK) return rc;
    free(votes);
    free(set);
    return rc;
}

tr_status tr_checkpoint_set_close(tr_checkpoint_set *set, tr_error *err) {
    if (!set) return TR_OK;
    tr_status rc = tr_checkpoint_set_progress(set, true, err);
    TR_ALSO(rc, err, tr_stream_close(set->writer, next));
    for (size_t i = 0; i < TR_COUNT(set->locks); i++) tr_lock_release(&set->locks[i]);
    tr_redundancy_free(&set->protection.redundancy);
    tr_arena_free(&set->global.arena);
    tr_pages_free(&set->block);
    tr_staged_free(&set->staged);
    free(set->catalogue.entries);
    free(set->votes);
    free(set);
    return rc;
}

tr_status tr_checkpoint_set_next(tr_checkpoint_set *set, int64_t *sequence, tr_error *err) {
    const tr_catalogue *catalogue = &set->catalogue;
    tr_status rc = tr_retention_lock(set, err);
    if (rc == TR_OK && !catalogue->complete) rc = tr_catalogue_scan(set, err);
    if (rc != TR_OK || !catalogue->complete) return err->status;
    int64_t stored = catalogue->count ? catalogue->entries[0].save.sequence : 0;
    if (set->save.sequence == 0) set->inherited = stored;
    *sequence = tr_max(set->save.sequence, stored) + 1;
    return TR_OK;
}

bool tr_checkpoint_set_pending(const tr_checkpoint_set *set) {
    return set->local_levels || set->external_levels || set->global.step != TR_GLOBAL_IDLE;
}

static tr_status noting_failure(tr_checkpoint_set *set, tr_status rc) {
    set->save_failed |= rc != TR_OK;
    return rc;
}

/* The output that was made before a save in the background is committed now, and before any other
 * save begins. Its failure is returned, but does not cost the checkpoint. */
static tr_status commit(tr_checkpoint_set *set, tr_folder_kind kind, tr_error *err) {
    const tr_checkpoint_set_config *config = &set->config;
    tr_error earlier;
    tr_status before =
        config->background ? config->commit_output(config->context, false, &earlier) : TR_OK;
    bool failed = before != TR_OK;
    if (kind == TR_FOLDER_GLOBAL && config->background && config->has_streams)
        before = tr_group_agree(set->group, before, &earlier);
    tr_stats_enter(set->stats, TR_PHASE_CLOSE);
    tr_status rc = noting_failure(set, kind == TR_FOLDER_LOCAL ? tr_local_commit(set, &failed, err)
                                                               : tr_global_commit(set, err));
    if (kind == TR_FOLDER_LOCAL && failed) before = tr_group_agree(set->group, before, &earlier);
    if (before != TR_OK && rc != TR_OK)
        tr_checkpoint_set_log(set, TR_LOG_ERROR, "%s", earlier.message);
    return rc == TR_OK && before != TR_OK ? tr_fail_as(err, &earlier) : rc;
}

static tr_status advance(tr_checkpoint_set *set, bool wait, tr_error *err) {
    tr_status rc = TR_OK;
    tr_stats_enter(set->stats, TR_PHASE_WRITE);
    if (set->external_levels) rc = noting_failure(set, tr_external_progress(set, wait, err));
    if (set->local_levels && tr_local_ready(set, wait)) rc = commit(set, TR_FOLDER_LOCAL, err);
    for (bool ready = true; ready && set->global.step != TR_GLOBAL_IDLE;) {
        TR_ALSO(rc, err, noting_failure(set, tr_global_advance(set, wait, &ready, next)));
        if (ready) TR_ALSO(rc, err, commit(set, TR_FOLDER_GLOBAL, next));
    }
    return rc;
}

/* The global level's stream shares the stats, and counts differently. */
static tr_status leave(tr_checkpoint_set *set, tr_status rc, tr_error *err) {
    if (!tr_checkpoint_set_pending(set) && !set->save_failed) {
        set->saves++;
        set->saved_bytes += set->save_bytes;
    }
    set->stats->count = set->saves;
    set->stats->bytes = set->saved_bytes;
    tr_stats_enter(set->stats, TR_PHASE_IDLE);
    return rc == TR_OK ? rc : tr_fail_within(err, "save %" PRId64, set->save.sequence);
}

tr_status tr_checkpoint_set_progress(tr_checkpoint_set *set, bool wait, tr_error *err) {
    return tr_checkpoint_set_pending(set) ? leave(set, advance(set, wait, err), err) : TR_OK;
}

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return tr_max(1, now.tv_sec * INT64_C(1000000000) + now.tv_nsec);
}

/* Local. All that can fail before the ranks work together. */
static tr_status prepare(tr_checkpoint_set *set, const tr_request *request,
                         const tr_save_order *order, bool global, tr_serialized_state *serialized,
                         tr_error *err) {
    tr_status rc = tr_retention_check(set, err);
    if (rc == TR_OK) rc = tr_catalogue_reserve(&set->catalogue, TR_FOLDER_KINDS, err);
    if (rc == TR_OK)
        rc = tr_serialized_make(request, order->sequence, set->group->rank, serialized, err);
    if (rc == TR_OK && global)
        rc =
            tr_distributions_vote(set->group, request, serialized, set->votes + TR_SAVE_VOTES, err);
    return rc == TR_OK ? rc : tr_fail_within(err, "save %" PRId64, order->sequence);
}

/* One reduction tells of failures, sets the save's time and compares the ranks' variables. */
static tr_status vote(tr_checkpoint_set *set, tr_save_order *order, bool global, tr_status rc,
                      tr_error *err) {
    const tr_group *group = set->group;
    tr_total *votes = set->votes;
    votes[TR_VOTE_FAILED].max = rc != TR_OK;
    votes[TR_VOTE_EARLIER].max = order->earlier.status != TR_OK;
    votes[TR_VOTE_TIME].max = group->rank == 0 ? now_ns() : 0;
    tr_group_total(group, votes,
                   TR_SAVE_VOTES + (global ? TR_VARIABLE_VOTES * set->config.variable_count : 0));
    if (votes[TR_VOTE_EARLIER].max) tr_group_agree(group, order->earlier.status, &order->earlier);
    if (votes[TR_VOTE_FAILED].max || rc != TR_OK) return tr_group_agree(group, rc, err);
    set->save = (tr_save){order->sequence, votes[TR_VOTE_TIME].max};
    return TR_OK;
}

static tr_status start_levels(tr_checkpoint_set *set, tr_request *request,
                              tr_serialized_state *serialized, unsigned local, bool global,
                              tr_error *err) {
    const tr_checkpoint_set_config *config = &set->config;
    tr_status rc = TR_OK;
    if (local)
        rc = noting_failure(set, (config->external ? tr_external_begin
                                                   : tr_local_begin)(set, serialized, local, err));
    if (!config->background) TR_ALSO(rc, err, advance(set, false, next));
    if (global) TR_ALSO(rc, err, noting_failure(set, tr_global_begin(set, request, next)));
    if (global && !config->background) TR_ALSO(rc, err, advance(set, false, next));
    return rc;
}

tr_status tr_checkpoint_set_save(tr_checkpoint_set *set, tr_request *request, tr_save_order *order,
                                 tr_status rc, tr_error *err) {
    const tr_checkpoint_set_config *config = &set->config;
    unsigned global = config->external && !order->portable ? 0 : order->levels & TR_GLOBAL_BIT;
    /* The servers work in the order of their requests. */
    if (order->levels && (!config->background || config->forwarded))
        TR_ALSO(order->earlier.status, &order->earlier,
                config->commit_output(config->context, !config->forwarded, next));
    tr_stats_enter(set->stats, TR_PHASE_PLAN);
    tr_staged_free(&set->staged);
    tr_serialized_state serialized = {0};
    if (rc == TR_OK && order->levels) rc = prepare(set, request, order, global, &serialized, err);
    rc = vote(set, order, global, rc, err);
    if (rc != TR_OK || !order->levels) {
        tr_stats_enter(set->stats, TR_PHASE_IDLE);
        return rc;
    }
    set->save_failed = false;
    set->save_bytes = 0;
    for (size_t i = 0; i < serialized.count; i++) set->save_bytes += serialized.entries[i].bytes;
    return leave(set, start_levels(set, request, &serialized, order->levels & ~global, global, err),
                 err);
}
