/* Saving to the global level. A stream writes an ordinary file, and the ranks then read it back in
 * shares to sum it. So the checksums cover the format's own structures too, suit every backend, and
 * can be checked by any number of ranks before a library opens the file. */
#include "checkpoint/state.h"

#include "checkpoint/file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

tr_status tr_global_file(const tr_checkpoint_set *set, const char *folder, tr_path *path,
                         tr_error *err) {
    const tr_plugin_info *info = set->config.plugin->info;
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

static tr_status abandon(tr_checkpoint_set *set, tr_status rc, const tr_error *err) {
    set->global.step = TR_GLOBAL_IDLE;
    tr_entry entry = tr_checkpoint_set_entry(set, TR_FOLDER_GLOBAL, TR_GLOBAL_BIT);
    tr_error agreed = *err;
    tr_retention_complete(set, &entry, rc, &agreed);
    return rc;
}

tr_status tr_global_begin(tr_checkpoint_set *set, tr_request *request,
                          tr_serialized_state *serialized, tr_error *err) {
    tr_global_save *save = &set->global;
    tr_arena_reset(&save->arena);
    *save = (tr_global_save){
        .arena = save->arena,
        .manifest = tr_checkpoint_set_manifest(set, TR_GLOBAL_BIT, set->config.plugin->info->name),
        .group = set->group,
        .queued.queue = set->config.background ? set->services->files.queue : NULL};
    tr_entry entry = tr_checkpoint_set_entry(set, TR_FOLDER_GLOBAL, TR_GLOBAL_BIT);
    tr_status rc = tr_distributions_choose(set->group, request, serialized, &save->arena,
                                           &save->manifest, err);
    if (rc == TR_OK) rc = tr_checkpoint_set_folder(set, &entry, &save->folder, err);
    if (rc == TR_OK) rc = tr_global_file(set, save->folder.text, &save->file, err);
    request->path = save->file.text;
    request->finished = written;
    request->context = save;
    rc = tr_stream_write(set->writer, request, rc, err);
    if (rc != TR_OK) return abandon(set, rc, err);
    save->step = TR_GLOBAL_WRITING;
    return TR_OK;
}

typedef struct listing {
    tr_arena *arena;
    const char *folder;
    tr_saved_file *files;
    size_t count, capacity;
} listing;

static tr_status add_file(listing *l, const char *path, int64_t bytes, tr_error *err) {
    if (l->count == l->capacity) {
        tr_saved_file *files = TR_NEW(l->arena, tr_saved_file, 2 * l->capacity + 8);
        if (!files) return tr_fail_memory(err);
        l->files = l->count ? memcpy(files, l->files, l->count * sizeof *files) : files;
        l->capacity = 2 * l->capacity + 8;
    }
    l->files[l->count].path = tr_arena_text(l->arena, path + strlen(l->folder) + 1);
    l->files[l->count].bytes = bytes;
    return l->files[l->count++].path ? TR_OK : tr_fail_memory(err);
}

/* The files under `directory` whose names begin with `prefix`: a backend may write several. */
static tr_status list_files(listing *l, const char *directory, const char *prefix, tr_error *err) {
    const char **names = NULL;
    size_t count = 0;
    tr_status rc = tr_directory_list(directory, l->arena, &names, &count, err);
    for (size_t i = 0; rc == TR_OK && i < count; i++) {
        if (strncmp(names[i], prefix, strlen(prefix)) != 0) continue;
        tr_path path;
        struct stat facts = {0};
        rc = tr_path_printf(&path, err, "%s/%s", directory, names[i]);
        if (rc == TR_OK && lstat(path.text, &facts) != 0)
            rc = tr_fail_system(err, errno, "look at", path.text);
        if (S_ISDIR(facts.st_mode)) rc = list_files(l, path.text, "", err);
        if (S_ISREG(facts.st_mode)) rc = add_file(l, path.text, facts.st_size, err);
    }
    return rc;
}

static tr_status describe_files(tr_checkpoint_set *set, tr_error *err) {
    tr_global_save *save = &set->global;
    tr_manifest *manifest = &save->manifest;
    tr_path place;
    if (!realpath(set->config.global_dir, place.text))
        return tr_fail_system(err, errno, "look at", set->config.global_dir);
    manifest->place = tr_arena_text(&save->arena, place.text);
    manifest->data_file = tr_path_name(save->file.text);
    listing l = {.arena = &save->arena, .folder = save->folder.text};
    tr_status rc =
        manifest->place ? list_files(&l, l.folder, manifest->data_file, err) : tr_fail_memory(err);
    manifest->files = l.files;
    manifest->file_count = l.count;
    if (rc != TR_OK || l.count > 0) return rc;
    return tr_fail(err, TR_ERR_IO, "backend '%s' wrote nothing at %s; choose another",
                   manifest->writer, save->file.text);
}

static tr_status sum_share(void *context, tr_error *err) {
    tr_global_save *save = context;
    return tr_files_sum(save->folder.text, save->manifest.files, save->manifest.file_count,
                        save->group->rank, save->group->size, save->sums, err);
}

static tr_status start_summing(tr_checkpoint_set *set, tr_error *err) {
    tr_global_save *save = &set->global;
    const tr_group *group = set->group;
    tr_status rc = group->rank == 0 ? describe_files(set, err) : TR_OK;
    rc = tr_manifest_share(group, 0, rc, &save->arena, &save->manifest, err);
    if (rc != TR_OK) return rc;
    save->step = TR_GLOBAL_SUMMING;
    tr_error own;
    save->sums = TR_NEW(&save->arena, uint64_t, save->manifest.file_count);
    rc = !save->sums          ? tr_fail_memory(&own)
         : save->queued.queue ? tr_queue_run(&save->queued, sum_share, save, &own)
                              : sum_share(save, &own);
    if (rc != TR_OK) save->failure = own; /* Ranks agree on it at the commit. */
    return TR_OK;
}

tr_status tr_global_advance(tr_checkpoint_set *set, bool wait, bool *ready, tr_error *err) {
    tr_global_save *save = &set->global;
    if (save->step == TR_GLOBAL_WRITING) {
        tr_status rc = tr_stream_progress(set->writer, wait, err);
        if (rc == TR_OK && !save->written) return TR_OK;
        tr_stats_enter(set->stats, TR_PHASE_CLOSE);
        if (rc == TR_OK) rc = start_summing(set, err);
        if (rc != TR_OK) return abandon(set, rc, err);
    }
    int64_t busy = 0;
    if (save->queued.queue) {
        tr_error own;
        busy = !wait && !tr_queue_request_done(&save->queued, 0);
        if (!busy && tr_queue_request_wait(&save->queued, &own) != TR_OK) save->failure = own;
        tr_group_max(set->group, &busy, 1);
    }
    *ready = !busy;
    return TR_OK;
}

tr_status tr_global_commit(tr_checkpoint_set *set, tr_error *err) {
    tr_global_save *save = &set->global;
    tr_manifest *manifest = &save->manifest;
    save->step = TR_GLOBAL_IDLE;
    set->stats->background_seconds += save->queued.busy_seconds;
    *err = save->failure;
    tr_status rc = tr_group_agree(set->group, err->status, err);
    if (rc != TR_OK) return abandon(set, rc, err);
    tr_group_sum(set->group, (int64_t *)save->sums, manifest->file_count);
    for (size_t i = 0; i < manifest->file_count; i++) manifest->files[i].checksum = save->sums[i];
    if (set->group->rank == 0) rc = tr_manifest_write(save->folder.text, manifest, 0, err);
    tr_entry entry = tr_checkpoint_set_entry(set, TR_FOLDER_GLOBAL, TR_GLOBAL_BIT);
    rc = tr_retention_complete(set, &entry, rc, err);
    if (rc == TR_OK)
        tr_checkpoint_set_log(set, TR_LOG_INFO, "save %" PRId64 " is committed in %s",
                              set->save.sequence, save->folder.text);
    return rc;
}
