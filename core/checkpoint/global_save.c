/* Saving to the global level. A stream writes an ordinary file, whose checksum comes from the
 * aggregators' buffers (data_sums.c). Where a library writes the bytes, Tailrace never sees them,
 * and the ranks read the files back in shares. Either way the checksums cover the format's own
 * structures too, and can be checked by any number of ranks before a library opens the file. */
#include "checkpoint/state.h"

#include "checkpoint/data_sums.h"
#include "checkpoint/file_sums.h"
#include "checkpoint/global_files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

tr_stream_config tr_checkpoint_writer(const tr_file_settings *global) {
    tr_stream_config config = {.file = *global};
    config.file.hints.durable = config.file.checksums = true;
    config.file.published = tr_data_sums_publish;
    return config;
}

tr_status tr_global_file(const tr_checkpoint_set *set, const char *folder, tr_path *path,
                         tr_error *err) {
    const tr_plugin_info *info = set->config.global.plugin->info;
    bool known = info->extensions && info->extensions[0];
    /* netCDF-4 leaves its extension to PnetCDF, which a stream gets by default. */
    return tr_path_printf(path, err, "%s/%s%s", folder, set->folder.stem,
                          known                               ? info->extensions[0]
                          : strcmp(info->name, "netcdf") == 0 ? ".nc"
                                                              : ".data");
}

static void written(void *context, tr_status status) {
    (void)status; /* The stream's call returns it. */
    ((tr_global_save *)context)->written = true;
}

/* The ranks have agreed on `rc`. */
static tr_status conclude(tr_checkpoint_set *set, tr_status rc, tr_error *err) {
    set->global.step = TR_GLOBAL_IDLE;
    tr_entry entry = tr_checkpoint_set_entry(set, TR_FOLDER_GLOBAL, TR_GLOBAL_BIT);
    rc = tr_retention_complete(set, &entry, rc, err);
    if (rc == TR_OK)
        tr_checkpoint_set_log(set, TR_LOG_INFO, "save %" PRId64 " is committed in %s",
                              set->save.sequence, set->global.folder.text);
    return rc;
}

tr_status tr_global_begin(tr_checkpoint_set *set, tr_request *request, tr_error *err) {
    tr_global_save *save = &set->global;
    tr_arena_reset(&save->arena);
    *save = (tr_global_save){
        .step = TR_GLOBAL_WRITING,
        .arena = save->arena,
        .manifest =
            tr_checkpoint_set_manifest(set, TR_GLOBAL_BIT, set->config.global.plugin->info->name),
        .group = set->group,
        .queued.queue = set->config.background ? set->services->files.queue : NULL};
    tr_entry entry = tr_checkpoint_set_entry(set, TR_FOLDER_GLOBAL, TR_GLOBAL_BIT);
    tr_status rc = tr_distributions_choose(set->group, request, set->votes + TR_SAVE_VOTES,
                                           &save->arena, &save->manifest, err);
    if (rc == TR_OK) rc = tr_checkpoint_set_folder(set, &entry, &save->folder, err);
    if (rc == TR_OK) rc = tr_global_file(set, save->folder.text, &save->file, err);
    /* A killed save of this number may have left subfiles and checksums. */
    if (rc == TR_OK && set->group->rank == 0)
        rc = tr_retention_remove_global(set, save->folder.text, err);
    request->path = save->file.text;
    request->finished = written;
    request->context = save;
    rc = tr_stream_write(set->writer, request, rc, err);
    return rc == TR_OK ? rc : conclude(set, rc, err);
}

static tr_status describe_files(tr_checkpoint_set *set, bool *summed, tr_error *err) {
    tr_global_save *save = &set->global;
    tr_path place;
    if (!realpath(set->config.global_dir, place.text))
        return tr_fail_system(err, errno, "look at", set->config.global_dir);
    save->manifest.place = tr_arena_text(&save->arena, place.text);
    save->manifest.data_file = tr_path_name(save->file.text);
    return save->manifest.place
               ? tr_global_files_list(save->folder.text, &save->arena, &save->manifest, summed, err)
               : tr_fail_memory(err);
}

static tr_status sum_share(void *context, tr_error *err) {
    tr_global_save *save = context;
    tr_sum_share share = {.share = save->group->rank, .shares = save->group->size};
    return tr_files_sum(save->folder.text, &save->manifest, share, save->sums, err);
}

static tr_status start_reading_back(tr_checkpoint_set *set, tr_error *err) {
    tr_global_save *save = &set->global;
    tr_status rc = tr_manifest_share(set->group, 0, TR_OK, &save->arena, &save->manifest, err);
    if (rc != TR_OK) return conclude(set, rc, err);
    save->step = TR_GLOBAL_READING_BACK;
    tr_error own;
    save->sums = TR_NEW(&save->arena, uint64_t, save->manifest.file_count);
    if (!save->sums)
        rc = tr_fail_memory(&own);
    else
        rc = save->queued.queue ? tr_queue_run(&save->queued, sum_share, save, &own)
                                : sum_share(save, &own);
    if (rc != TR_OK) save->failure = own; /* Ranks agree on it at the commit. */
    return TR_OK;
}

tr_status tr_global_advance(tr_checkpoint_set *set, bool wait, bool *ready, tr_error *err) {
    tr_global_save *save = &set->global;
    if (save->step == TR_GLOBAL_WRITING) {
        tr_status rc = tr_stream_progress(set->writer, wait, err);
        *ready = rc == TR_OK && save->written;
        return rc == TR_OK ? rc : conclude(set, rc, err);
    }
    int64_t busy = save->queued.queue && !wait && !tr_queue_request_done(&save->queued, 0);
    if (save->queued.queue && !wait) tr_group_max(set->group, &busy, 1);
    *ready = !busy;
    return TR_OK;
}

static tr_status commit_read_back(tr_checkpoint_set *set, tr_error *err) {
    tr_global_save *save = &set->global;
    tr_manifest *m = &save->manifest;
    tr_status rc = tr_fail_as(err, &save->failure);
    if (save->queued.queue) TR_ALSO(rc, err, tr_queue_request_wait(&save->queued, next));
    set->stats->background_seconds += save->queued.busy_seconds;
    rc = tr_group_agree(set->group, rc, err);
    if (rc != TR_OK) return conclude(set, rc, err);
    tr_group_xor(set->group, save->sums, m->file_count);
    for (size_t i = 0; i < m->file_count; i++)
        m->files[i].checksum = m->files[i].structure_checksum =
            tr_file_checksum(m, i, save->sums[i]);
    if (set->group->rank == 0) rc = tr_manifest_write(save->folder.text, m, 0, err);
    return conclude(set, tr_group_follow(set->group, rc, err), err);
}

tr_status tr_global_commit(tr_checkpoint_set *set, tr_error *err) {
    tr_global_save *save = &set->global;
    if (save->step == TR_GLOBAL_READING_BACK) return commit_read_back(set, err);
    bool summed = true;
    tr_status rc = set->group->rank == 0 ? describe_files(set, &summed, err) : TR_OK;
    if (rc == TR_OK && summed && set->group->rank == 0)
        rc = tr_manifest_write(save->folder.text, &save->manifest, 0, err);
    bool outcome[] = {rc != TR_OK, summed};
    tr_group_broadcast(set->group, outcome, sizeof outcome);
    if (outcome[0]) return conclude(set, tr_group_agree(set->group, rc, err), err);
    tr_stats_text(set->stats, "checksums", outcome[1] ? "from the buffers" : "read back");
    return outcome[1] ? conclude(set, TR_OK, err) : start_reading_back(set, err);
}
