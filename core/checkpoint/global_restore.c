/* Restoring from the global level: check every byte of its files, then read as a stream does. */
#include "checkpoint/state.h"

#include "checkpoint/file.h"

static tr_status verify(const tr_group *group, const char *folder, const tr_manifest *manifest,
                        tr_arena *arena, tr_error *err) {
    size_t count = manifest->file_count;
    uint64_t *sums = TR_NEW(arena, uint64_t, count);
    tr_status rc =
        sums ? tr_files_sum(folder, manifest->files, count, group->rank, group->size, sums, err)
             : tr_fail_memory(err);
    rc = tr_group_agree(group, rc, err);
    if (rc != TR_OK) return rc;
    tr_group_sum(group, (int64_t *)sums, count);
    for (size_t i = 0; i < count; i++)
        if (sums[i] != manifest->files[i].checksum)
            return tr_fail(err, TR_ERR_CORRUPT, "%s/%s does not match its checksum", folder,
                           manifest->files[i].path);
    return TR_OK;
}

static tr_status read_items(tr_checkpoint_set *set, const tr_manifest *manifest,
                            tr_request *request, tr_status rc, tr_error *err) {
    const tr_checkpoint_set_config *config = &set->config;
    tr_stream_config reading = {
        .file = {.plugin = config->plugin, .hints.options = config->options, .reading = true}};
    if (rc == TR_OK && strcmp(manifest->writer, config->plugin->info->name) != 0) {
        reading.file.hints.options = tr_setting_at(config->options, "-"); /* None. */
        rc = config->find_backend(config->context, manifest->writer, &reading.file.plugin, err);
    }
    rc = tr_group_agree(set->group, rc, err);
    tr_stream *reader = NULL;
    tr_stats stats = {0};
    if (rc == TR_OK)
        rc =
            tr_stream_open(config->name, &reading, set->group, set->services, &stats, &reader, err);
    if (rc == TR_OK) rc = tr_stream_read(reader, request, TR_OK, err);
    tr_error ignored;
    tr_stream_close(reader, &ignored);
    tr_stats_free(&stats);
    return rc;
}

tr_status tr_global_restore(tr_checkpoint_set *set, const tr_entry *entry, tr_attempt *attempt,
                            tr_error *err) {
    const tr_group *group = set->group;
    tr_request request = *attempt->request; /* The distributions and the stream change its items. */
    tr_manifest manifest;
    tr_path folder, file;
    tr_status rc = tr_catalogue_manifest(set, entry, request.arena, &manifest, err);
    if (rc == TR_OK) rc = tr_checkpoint_set_folder(set, entry, &folder, err);
    if (rc == TR_OK) rc = tr_path_printf(&file, err, "%s/%s", folder.text, manifest.data_file);
    if (rc == TR_OK) rc = verify(group, folder.text, &manifest, request.arena, err);
    if (rc != TR_OK) return rc;
    request.path = file.text;
    request.items =
        tr_arena_copy(request.arena, request.items, request.item_count * sizeof *request.items);
    rc = tr_group_agree(group, request.items ? TR_OK : tr_fail_memory(err), err);
    if (rc == TR_OK)
        rc = tr_distributions_follow(group, &manifest, &request, &attempt->serialized, err);
    rc = read_items(set, &manifest, &request, rc, err);
    attempt->source = tr_level_names[TR_GLOBAL];
    attempt->touched |= rc == TR_ERR_IO;
    if (rc == TR_ERR_VALUE && manifest.ranks != group->size)
        tr_fail_within(err, "saved by %d ranks, restored by %d", manifest.ranks, group->size);
    return rc;
}
