/* Restoring from the global level. No library opens a file whose structure has not been verified,
 * and no buffer is touched before the data has been. Where the staging memory holds the data, it is
 * verified as it is read. Otherwise the files are read twice. */
#include "checkpoint/state.h"

#include "checkpoint/data_sums.h"
#include "checkpoint/file_sums.h"
#include "file/read.h"

typedef struct restoring {
    tr_checkpoint_set *set;
    tr_attempt *attempt;
    tr_arena *arena;
    tr_manifest manifest;
    tr_path folder, file;
    tr_file_access reader;
    tr_request request; /* With a copy of the items, which the distributions and the read change. */
    int64_t **counts;   /* By item: the values of one that holds a row count, or NULL. */
    bool verified;      /* Every byte of every file is. */
} restoring;

static tr_status verify(restoring *r, bool structure_only, tr_error *err) {
    const tr_group *group = r->set->group;
    const tr_manifest *m = &r->manifest;
    if (r->verified) return TR_OK;
    uint64_t *sums = TR_NEW(r->arena, uint64_t, m->file_count);
    tr_sum_share share = {group->rank, group->size, structure_only};
    tr_status rc = tr_group_agree(
        group, sums ? tr_files_sum(r->folder.text, m, share, sums, err) : tr_fail_memory(err), err);
    if (rc != TR_OK) return rc;
    if (m->version == 1)
        tr_group_sum(group, (int64_t *)sums, m->file_count);
    else
        tr_group_xor(group, sums, m->file_count);
    for (size_t i = 0; i < m->file_count; i++)
        if (tr_file_checksum(m, i, sums[i]) !=
            (structure_only ? m->files[i].structure_checksum : m->files[i].checksum))
            return tr_fail(err, TR_ERR_CORRUPT, "%s/%s does not match its checksum", r->folder.text,
                           m->files[i].path);
    r->verified = !structure_only;
    return TR_OK;
}

static tr_status open_reader(restoring *r, tr_stats *stats, tr_error *err) {
    const tr_checkpoint_set_config *config = &r->set->config;
    /* A `stride` is left out, since it may not fit a job of another size. */
    const tr_hints *level = &config->global.hints;
    tr_file_settings settings = {
        .plugin = config->global.plugin,
        .hints = {.options = level->options,
                  .method = level->method,
                  .domains = level->domains,
                  .io_ranks = level->io_ranks,
                  .max_pending = level->max_pending,
                  .buffer_bytes = level->buffer_bytes},
        .reading = true,
        .shape_remedy =
            "put its sizes in the checkpoint's `data`, and restore them first with `sizes_on`"};
    tr_status rc = TR_OK;
    if (strcmp(r->manifest.writer, settings.plugin->info->name) != 0) {
        settings.hints.options = tr_setting_at(settings.hints.options, "-"); /* None. */
        rc = config->find_backend(config->context, r->manifest.writer, &settings.plugin, err);
    }
    if (rc == TR_OK)
        rc = tr_access_open(&r->reader, config->name, &settings, r->set->group,
                            &r->set->services->files, stats, err);
    return tr_group_agree(r->set->group, rc, err);
}

/* Row counts are not read as they are, and are marked so. If their variables are in the request,
 * the application has sized those already, and its counts stand. */
static tr_status deal_rows(restoring *r, tr_error *err) {
    bool sized = false;
    TR_EACH_ITEM(item, &r->request) sized |= item->decomp.kind == TR_DECOMP_CONCATENATED;
    tr_status rc = TR_OK;
    TR_EACH_ITEM(item, &r->request) {
        if (rc != TR_OK || !tr_row_counts_include(&r->set->config, item) ||
            !tr_saved_variable_find(&r->manifest, item->symbol, &(size_t){0}))
            continue;
        rc = verify(r, false, err);
        if (rc == TR_OK)
            rc = tr_row_counts_deal(r->set, &r->reader, r->file.text, &r->manifest, item, !sized,
                                    r->arena, &r->counts[item - r->request.items], err);
        item->decomp.kind = TR_DECOMP_SIZES;
    }
    return rc;
}

static tr_status deliver_counts(const restoring *r, tr_error *err) {
    const tr_request *original = r->attempt->request;
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < original->item_count; i++) {
        const tr_view *view = &original->items[i].view;
        tr_packer packer = tr_packer_make(view, tr_scalar_type(TR_INT64), 0);
        if (r->counts[i])
            rc = tr_packer_copy(&packer, TR_UNPACK, 0, view->size, (char *)r->counts[i], err);
    }
    return rc;
}

static tr_status read_items(restoring *r, tr_error *err) {
    tr_request *request = &r->request;
    tr_status rc =
        tr_distributions_follow(r->set->group, &r->manifest, request, &r->attempt->serialized, err);
    size_t kept = 0;
    TR_EACH_ITEM(item, request) {
        if (item->decomp.kind != TR_DECOMP_SIZES) request->items[kept++] = *item;
    }
    request->item_count = kept;
    rc = tr_group_agree(r->set->group, rc, err);
    return rc == TR_OK && kept > 0 ? tr_request_read(&r->reader, request, TR_OK, err) : rc;
}

static tr_status read_twice(restoring *r, tr_error *err) {
    tr_status rc = verify(r, false, err);
    if (rc != TR_OK) return rc;
    rc = read_items(r, err);
    r->attempt->touched |= rc == TR_ERR_IO;
    return rc == TR_OK ? tr_group_agree(r->set->group, deliver_counts(r, err), err) : rc;
}

/* If an element was read twice or not at all, the bytes that were moved are not the file's. */
static bool each_was_read_once(const tr_request *request) {
    TR_EACH_ITEM(item, request) {
        if (!item->coverage.tiles && item->decomp.kind != TR_DECOMP_REPLICATED) return false;
    }
    return true;
}

static tr_status read_once(restoring *r, tr_error *err) {
    const tr_group *group = r->set->group;
    tr_staged *staged = &r->set->staged;
    tr_serialized_state *serialized = &r->attempt->serialized;
    tr_status rc = tr_group_agree(
        group, tr_serialized_stage(serialized, r->request.items, staged->pages.data, r->arena, err),
        err);
    if (rc == TR_OK) rc = verify(r, true, err);
    if (rc != TR_OK) return rc;
    r->reader.settings.checksums = true;
    rc = read_items(r, err);
    r->verified = rc == TR_OK && each_was_read_once(&r->request) &&
                  tr_data_sums_confirm(group, &r->reader.checksum, r->file.text, &r->manifest);
    /* Damage, if there is any, is also the cause of a read that failed. */
    tr_error damage;
    if (verify(r, false, &damage) != TR_OK) return tr_fail_as(err, &damage);
    if (rc != TR_OK) return rc;
    r->attempt->touched = true;
    tr_bytes bytes = tr_bytes_at(staged->pages.data, staged->bytes);
    return tr_group_agree(group, tr_serialized_unpack(serialized, &bytes, err), err);
}

/* Sizes are a small part of a save, and all of it must be sound before they are acted on. */
static bool can_stage(restoring *r) {
    bool has_data = false;
    for (size_t i = 0; i < r->manifest.file_count; i++)
        has_data |= tr_saved_data_bytes(&r->manifest.files[i]) > 0;
    if (!has_data || r->verified || r->attempt->for_sizes) return false;
    int64_t lacks_room = !tr_staged_reserve(r->set, r->attempt->serialized.bytes);
    tr_group_max(r->set->group, &lacks_room, 1);
    return !lacks_room;
}

static tr_status prepare(restoring *r, const tr_entry *entry, tr_error *err) {
    tr_request *request = &r->request;
    tr_status rc = tr_checkpoint_set_folder(r->set, entry, &r->folder, err);
    if (rc == TR_OK)
        rc = tr_path_printf(&r->file, err, "%s/%s", r->folder.text, r->manifest.data_file);
    request->path = r->file.text;
    request->items =
        tr_arena_copy(r->arena, request->items, request->item_count * sizeof *request->items);
    r->counts = TR_NEW(r->arena, int64_t *, request->item_count);
    return rc == TR_OK && (!request->items || !r->counts) ? tr_fail_memory(err) : rc;
}

tr_status tr_global_restore(tr_checkpoint_set *set, const tr_entry *entry, tr_attempt *attempt,
                            tr_error *err) {
    const tr_group *group = set->group;
    restoring r = {.set = set,
                   .attempt = attempt,
                   .arena = attempt->request->arena,
                   .request = *attempt->request};
    tr_stats stats = {0};
    attempt->source = tr_level_names[TR_GLOBAL];
    tr_status rc = tr_catalogue_manifest(set, entry, r.arena, &r.manifest, err);
    if (rc == TR_OK) rc = tr_group_agree(group, prepare(&r, entry, err), err);
    if (rc == TR_OK) rc = open_reader(&r, &stats, err);
    if (rc == TR_OK && r.manifest.ranks != group->size) rc = deal_rows(&r, err);
    if (rc == TR_OK) rc = can_stage(&r) ? read_once(&r, err) : read_twice(&r, err);
    if (r.reader.context) tr_access_close(&r.reader);
    tr_stats_free(&stats);
    if (rc == TR_ERR_VALUE && r.manifest.ranks != group->size)
        tr_fail_within(err, "saved by %d ranks, restored by %d", r.manifest.ranks, group->size);
    return rc;
}
