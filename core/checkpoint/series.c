/* A save, from its number to its commit. Node-local levels and the global one commit apart, so a
 * failure or a kill during one does not cost the other. */
#include "checkpoint/state.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void tr_series_log(const tr_series *series, tr_log_level level, const char *format, ...) {
    if (series->group->rank != 0) return;
    char text[1800];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    series->config.log(series->config.context, level, text);
}

tr_status tr_series_folder(const tr_series *series, const tr_entry *entry, tr_path *path,
                           tr_error *err) {
    const tr_series_config *config = &series->config;
    if (entry->kind == TR_FOLDER_ENGINE)
        return tr_path_printf(path, err, "%s", config->guest->folder.text);
    tr_folder folder = series->folder;
    folder.owner = entry->owner;
    folder.sequence = entry->save.sequence;
    folder.kind = entry->kind;
    return tr_folder_path(entry->kind == TR_FOLDER_LOCAL ? config->local_dir : config->global_dir,
                          &folder, path, err);
}

tr_entry tr_series_entry(const tr_series *series, tr_folder_kind kind, unsigned levels) {
    return (tr_entry){.save = series->save,
                      .owner = series->folder.owner,
                      .lineage = series->lineage,
                      .kind = kind,
                      .levels = levels,
                      .ranks = series->group->size};
}

tr_manifest tr_series_manifest(const tr_series *series, unsigned levels, const char *writer) {
    return (tr_manifest){.name = series->config.name,
                         .id = series->config.id,
                         .named = series->config.named,
                         .lineage = series->lineage,
                         .sequence = series->save.sequence,
                         .time_ns = series->save.time_ns,
                         .levels = levels,
                         .ranks = series->group->size,
                         .nodes = series->group->nodes,
                         .writer = writer};
}

static void find_crew(tr_series *series) {
    const tr_group *group = series->group;
    const char *directory = series->config.local_dir;
    series->crew_size = 1;
    if (group->size == 1 || !directory) return;
    MPI_Comm node, crew;
    MPI_Comm_split(group->comm, group->node, group->rank, &node);
    MPI_Comm_split(node, (int)(tr_checksum(0, directory, (int64_t)strlen(directory)) & INT_MAX), 0,
                   &crew);
    MPI_Comm_rank(crew, &series->crew_rank);
    MPI_Comm_size(crew, &series->crew_size);
    MPI_Comm_free(&crew);
    MPI_Comm_free(&node);
}

tr_stream_config tr_series_writer(const tr_plugin *plugin, const tr_setting *options) {
    return (tr_stream_config){
        .file = {.plugin = plugin, .hints = {.options = options, .durable = true}}};
}

tr_status tr_series_open(const tr_series_config *config, const tr_group *group,
                         tr_services *services, tr_stats *stats, tr_series **opened,
                         tr_error *err) {
    tr_series *series = calloc(1, sizeof *series);
    tr_status rc = tr_group_agree(group, series ? TR_OK : tr_fail_memory(err), err);
    if (rc == TR_OK) {
        series->config = *config;
        series->group = group;
        series->services = services;
        series->stats = stats;
        series->folder = tr_folder_of(config->name, config->id);
        find_crew(series);
    }
    tr_stream_config writing = tr_series_writer(config->plugin, config->options);
    writing.file.hints.background = config->background && !config->forwarded;
    writing.forwarded = config->forwarded;
    writing.number = config->number;
    if (rc == TR_OK && config->plugin)
        rc = tr_stream_open(config->name, &writing, group, services, stats, &series->writer, err);
    if (rc != TR_OK) free(series);
    *opened = rc == TR_OK ? series : NULL;
    return rc;
}

tr_status tr_series_close(tr_series *series, tr_error *err) {
    if (!series) return TR_OK;
    tr_status rc = tr_series_progress(series, true, err);
    tr_error later;
    rc = tr_first_failure(rc, err, tr_stream_close(series->writer, &later), &later);
    for (size_t i = 0; i < TR_COUNT(series->locks); i++) tr_lock_release(&series->locks[i]);
    tr_arena_free(&series->shop.arena);
    tr_arena_free(&series->global.arena);
    tr_pages_free(&series->block);
    tr_pages_free(&series->messages);
    free(series->catalogue.entries);
    free(series);
    return rc;
}

tr_status tr_series_next(tr_series *series, int64_t *sequence, tr_error *err) {
    const tr_catalogue *catalogue = &series->catalogue;
    tr_status rc = tr_retention_lock(series, err);
    if (rc == TR_OK && !catalogue->complete) rc = tr_catalogue_scan(series, err);
    if (rc != TR_OK || !catalogue->complete) return err->status;
    int64_t stored = catalogue->count ? catalogue->entries[0].save.sequence : 0;
    if (series->save.sequence == 0) series->inherited = stored;
    *sequence = series->save.sequence = tr_max(series->save.sequence, stored) + 1;
    return TR_OK;
}

bool tr_series_pending(const tr_series *series) {
    return series->local_pending || series->guest_pending || series->global.step != TR_GLOBAL_IDLE;
}

/* The earlier output's failure is returned, but does not cost the checkpoint. */
static tr_status commit(tr_series *series, tr_status (*level)(tr_series *, tr_error *),
                        tr_error *err) {
    const tr_series_config *config = &series->config;
    tr_error earlier;
    tr_status before = config->commit_output(config->context, !config->background, &earlier);
    tr_stats_enter(series->stats, TR_PHASE_CLOSE);
    tr_status rc = level(series, err);
    series->save_failed |= rc != TR_OK;
    if (before != TR_OK && rc != TR_OK) tr_series_log(series, TR_LOG_ERROR, "%s", earlier.message);
    return tr_first_failure(rc, err, before, &earlier);
}

static tr_status advance(tr_series *series, bool wait, tr_error *err) {
    tr_status rc = TR_OK, next = TR_OK;
    tr_error later;
    tr_stats_enter(series->stats, TR_PHASE_WRITE);
    if (series->guest_pending) rc = tr_guest_progress(series, wait, err);
    series->save_failed |= rc != TR_OK;
    if (series->local_pending && tr_local_ready(series, wait))
        rc = commit(series, tr_local_commit, err);
    bool ready = false;
    if (series->global.step != TR_GLOBAL_IDLE)
        next = tr_global_advance(series, wait, &ready, &later);
    series->save_failed |= next != TR_OK;
    if (ready) next = commit(series, tr_global_commit, &later);
    return tr_first_failure(rc, err, next, &later);
}

/* The global level's stream shares the stats, and counts differently. */
static tr_status leave(tr_series *series, tr_status rc, tr_error *err) {
    if (!tr_series_pending(series) && !series->save_failed) {
        series->saves++;
        series->saved_bytes += series->save_bytes;
    }
    series->stats->count = series->saves;
    series->stats->bytes = series->saved_bytes;
    tr_stats_enter(series->stats, TR_PHASE_IDLE);
    return rc == TR_OK ? rc : tr_fail_within(err, "save %" PRId64, series->save.sequence);
}

tr_status tr_series_progress(tr_series *series, bool wait, tr_error *err) {
    return tr_series_pending(series) ? leave(series, advance(series, wait, err), err) : TR_OK;
}

static void stamp(tr_series *series) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    series->save.time_ns = tr_max(1, now.tv_sec * INT64_C(1000000000) + now.tv_nsec);
    tr_group_broadcast(series->group, &series->save.time_ns, sizeof series->save.time_ns);
}

tr_status tr_series_save(tr_series *series, tr_request *request, unsigned levels, bool portable,
                         tr_error *err) {
    const tr_series_config *config = &series->config;
    tr_stats_enter(series->stats, TR_PHASE_PLAN);
    stamp(series);
    tr_image image = {0};
    tr_status rc = tr_retention_check(series, err);
    if (rc == TR_OK)
        rc = tr_image_make(request, series->save.sequence, series->group->rank, &image, err);
    rc = tr_group_agree(series->group, rc, err);
    series->save_failed = rc != TR_OK;
    if (rc != TR_OK) return leave(series, rc, err);
    series->save_bytes = image.bytes - image.header_bytes;
    unsigned global = config->guest && !portable ? 0 : levels & TR_GLOBAL_BIT;
    tr_error later;
    /* An engine commits by itself, and the servers work in the order of their requests. */
    if (config->guest || config->forwarded)
        rc = config->commit_output(config->context, !config->forwarded, err);
    if (levels != global) {
        tr_status next = config->guest ? tr_guest_begin(series, &image, levels & ~global, &later)
                                       : tr_local_begin(series, &image, levels & ~global, &later);
        series->save_failed = next != TR_OK;
        rc = tr_first_failure(rc, err, next, &later);
    }
    if (!config->background) rc = tr_first_failure(rc, err, advance(series, false, &later), &later);
    if (global) {
        tr_status next = tr_global_begin(series, request, &image, &later);
        series->save_failed |= next != TR_OK;
        rc = tr_first_failure(rc, err, next, &later);
    }
    if (global && !config->background)
        rc = tr_first_failure(rc, err, advance(series, false, &later), &later);
    return leave(series, rc, err);
}
