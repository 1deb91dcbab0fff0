/* Making a write count, or taking it back. */
#include "file/output.h"

#include "base/error.h"
#include "file/locking.h"
#include "file/subfiles.h"
#include "storage/cache.h"

#include <inttypes.h>

/* An appended file keeps its descriptors. On a network file system, only closing is sure to send
 * the bytes. */
static tr_status end_storage(void *context, tr_error *err) {
    tr_output *o = context;
    tr_status rc = o->durable ? tr_storage_sync(&o->storage, err) : TR_OK;
    return rc == TR_OK && (!o->stays_open || o->storage.mpiio || o->storage.closes)
               ? tr_storage_close(&o->storage, err)
               : rc;
}

static bool has_chunks(const tr_output *o) { return o->chunks.index.group; }

tr_status tr_output_queue_end(tr_output *o, tr_error *err) {
    tr_queue_submit(&o->queued);
    return has_chunks(o) ? TR_OK : tr_queue_run(&o->queued, end_storage, o, err);
}

/* Local, but for the addresses of chunks that the thread compressed. */
static tr_status finish_bytes(tr_output *o, tr_status rc, tr_error *err) {
    tr_file_access *a = o->access;
    if (tr_output_in_background(o)) {
        TR_ALSO(rc, err, tr_queue_request_wait(&o->queued, next));
        a->stats->background_seconds += o->queued.busy_seconds;
        o->queued.busy_seconds = 0;
        o->storage.bounce = &a->context->buffers.bounce;
        if (!has_chunks(o)) return rc;
        rc = tr_chunk_writer_store(&o->chunks, rc, err);
    }
    return rc == TR_OK ? end_storage(o, err) : rc;
}

/* Local. Each rank lists what may lie in its own node's cache. */
static tr_status defer_sync(const tr_output *o, tr_error *err) {
    tr_file_access *a = o->access;
    if (!a->context->defers_sync || a->settings.hints.durable || tr_access_traits(a) & TR_DISCARDS)
        return TR_OK;
    const char *paths[] = {o->openers || o->storage.used ? o->file_path.text : NULL,
                           a->group->rank == 0 ? o->path.text : NULL};
    const char *sidecar = o->backend->sidecar_suffix;
    tr_status rc = tr_unsynced_reserve(&a->unsynced, a->filesystem.kind, 3 * TR_COUNT(paths), err);
    for (size_t i = 0; rc == TR_OK && i < TR_COUNT(paths); i++) {
        tr_path file, directory;
        if (!paths[i]) continue;
        rc = tr_follow_links(paths[i], &file, err);
        if (rc == TR_OK) rc = tr_unsynced_add(&a->unsynced, file.text, "", err);
        if (rc != TR_OK || !o->openers || o->openers->rank != 0) continue;
        if (sidecar) rc = tr_unsynced_add(&a->unsynced, file.text, sidecar, err);
        tr_path_directory(file.text, &directory);
        if (rc == TR_OK) rc = tr_unsynced_add(&a->unsynced, directory.text, "", err);
    }
    return rc;
}

/* Every rank's data is in the file, or none of it counts. */
static tr_status agree_on_data(tr_output *o, tr_status rc, tr_error *err) {
    tr_file_access *a = o->access;
    rc = finish_bytes(o, rc, err);
    tr_shard_driver_end(&o->shards);
    /* A removal is also the cause of a write's failure, if there was one. */
    if ((rc == TR_OK || rc == TR_ERR_IO) && tr_appended_check(a, err) != TR_OK) rc = TR_ERR_IO;
    if (rc == TR_OK) rc = defer_sync(o, err);
    tr_total all = {o->wrote || (o->tiles && o->openers), rc != TR_OK};
    tr_group_total(a->group, &all, 1);
    if (all.max || rc != TR_OK) return tr_group_agree(a->group, rc, err);
    if (a->group->rank == 0) tr_stats_number(a->stats, "rearrange.io_ranks", tr_max(1, all.sum));
    return TR_OK;
}

/* Collective over the openers. */
static tr_status commit_file(tr_output *o, tr_error *err) {
    tr_status rc = tr_group_agree(o->openers, o->backend->commit(o->file, err), err);
    if (rc != TR_OK || o->stays_open) return rc;
    rc = tr_group_agree(o->openers, o->backend->close(o->file, err), err);
    o->file = NULL;
    return rc;
}

static void tell_of_backup(const tr_output *o, const char *backup) {
    if (o->mode.dropped)
        tr_access_warn(o->access,
                       "the key is not above the last %" PRId64 " of the records of %s, and no "
                       "checkpoint restored it, so that file is kept as %s",
                       o->mode.dropped, o->path.text, backup);
    else
        tr_access_warn(o->access, "another stream appends to %s, so what was there is kept as %s",
                       o->path.text, backup);
}

/* On rank 0: give the file, or the index of the subfiles, its name. */
static tr_status publish(tr_output *o, tr_error *err) {
    tr_file_access *a = o->access;
    tr_path kept, *backup = o->mode.backup ? &kept : NULL;
    bool renames = o->tiles || o->tempfile.exists;
    tr_status rc = o->tiles  ? tr_subfiles_publish(o, o->mode.records + 1, backup, err)
                   : renames ? tr_tempfile_publish(&o->tempfile, backup, err)
                             : TR_OK;
    if (renames) tr_appended_note(a);
    if (rc != TR_OK) return rc;
    if (backup) tell_of_backup(o, kept.text);
    /* Reading the file's structure has cached what lay around it before other nodes wrote there,
     * which the next program on this node would take for the data. */
    if (a->group->nodes > 1 && !(tr_access_traits(a) & TR_DISCARDS))
        tr_cache_drop_file(a->filesystem.kind, o->path.text);
    /* Before the others hear of the outcome, since one of them may be the file's next writer. */
    if (!o->stays_open) tr_lock_release(&o->lock);
    return TR_OK;
}

/* `rc` is from the openers, which have agreed on it unless each has a subfile. */
static tr_status conclude(tr_output *o, tr_status rc, tr_error *err) {
    const tr_group *group = o->access->group;
    if (o->tiles) {
        if (rc == TR_OK && o->tempfile.exists) rc = tr_tempfile_publish(&o->tempfile, NULL, err);
        rc = tr_group_agree(group, rc, err);
        if (rc != TR_OK) return rc;
    }
    if (rc == TR_OK && group->rank == 0) rc = publish(o, err);
    tr_file_access *a = o->access;
    if (a->settings.published)
        a->settings.published(group, &a->checksum, o->path.text, o->tiles,
                              rc == TR_OK && o->openers ? o->file_path.text : NULL);
    return tr_group_follow(group, rc, err);
}

/* Only now is it known what became of the steps that were still queued. */
static tr_status end_steps(const tr_output *o, tr_error *err) {
    tr_file_access *a = o->access;
    int64_t dropped = -1;
    tr_status rc = o->backend->end_steps(o->file, &dropped, err);
    if (a->group->rank != 0) return rc;
    a->dropped_steps = dropped < 0 || a->dropped_steps < 0 ? -1 : a->dropped_steps + dropped;
    if (a->dropped_steps < 0)
        tr_stats_text(a->stats, "dropped_steps", "unknown");
    else
        tr_stats_number(a->stats, "dropped_steps", a->dropped_steps);
    return rc;
}

/* Local, but for a file that the backend still has open. */
static tr_status release(tr_output *o, tr_error *err) {
    tr_error ignored; /* What the thread wrote is taken back. */
    if (tr_output_in_background(o)) {
        tr_queue_submit(&o->queued);
        tr_queue_request_wait(&o->queued, &ignored);
    }
    tr_shard_driver_end(&o->shards);
    tr_status rc = tr_storage_close(&o->storage, err);
    if (o->file && o->backend->end_steps) TR_ALSO(rc, err, end_steps(o, next));
    if (o->file) TR_ALSO(rc, err, o->backend->close(o->file, next));
    tr_tempfile_discard(&o->tempfile);
    tr_lock_release(&o->lock);
    tr_chunk_writer_free(&o->chunks);
    tr_arena_free(&o->arena);
    tr_arena_free(&o->tile_arena);
    tr_message_free(&o->described);
    *o = (tr_output){.access = o->access};
    return rc;
}

tr_status tr_output_close(tr_output *o, tr_error *err) {
    const tr_group *group = o->access->group;
    return tr_group_agree(group, release(o, err), err);
}

/* In the background, the application has moved on, and must be told which step was lost. */
static tr_status abandon(tr_output *o, tr_error *err) {
    if (!tr_output_in_background(o))
        tr_fail_within(err, "%s", o->path.text);
    else if (o->access->settings.record_dimension)
        tr_fail_within(err, "the background write of record %" PRId64 " of %s", o->mode.records,
                       o->path.text);
    else
        tr_fail_within(err, "the background write of %s", o->path.text);
    tr_error later;
    tr_output_close(o, &later);
    return err->status;
}

tr_status tr_output_commit(tr_output *o, tr_status rc, tr_error *err) {
    tr_stats *stats = o->access->stats;
    tr_stats_enter(stats, TR_PHASE_WRITE);
    if (agree_on_data(o, rc, err) != TR_OK) return abandon(o, err);
    tr_stats_enter(stats, TR_PHASE_CLOSE);
    rc = conclude(o, o->openers ? commit_file(o, err) : TR_OK, err);
    if (rc != TR_OK) return abandon(o, err);
    o->mode.records++;
    o->mode.has_fixed = true;
    o->opened = o->stays_open;
    return o->stays_open ? TR_OK : release(o, err); /* Nothing is open, so it cannot fail. */
}
