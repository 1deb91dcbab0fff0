/* Making a write count, or taking it back. */
#include "stream/output.h"

#include "stream/store/cache.h"

#include <inttypes.h>
#include <stdlib.h>

/* An appended file keeps its descriptors. On a network file system, only closing is sure to send
 * the bytes. */
static tr_status settle(void *context, tr_error *err) {
    tr_output *output = context;
    tr_status rc = output->durable ? tr_storage_sync(&output->storage, err) : TR_OK;
    return rc == TR_OK && (!output->stays_open || output->storage.mpiio || output->storage.closes)
               ? tr_storage_close(&output->storage, err)
               : rc;
}

tr_status tr_output_seal(tr_output *output, tr_error *err) {
    tr_stage_seal(&output->ticket);
    return output->compresses ? TR_OK : tr_stage_run(&output->ticket, settle, output, err);
}

/* Local, but for the addresses of chunks that the thread compressed. */
static tr_status finish_bytes(tr_stream *stream, tr_output *output, tr_status rc, tr_error *err) {
    if (output->ticket.stage) {
        tr_error later;
        tr_status background = tr_ticket_wait(&output->ticket, rc == TR_OK ? err : &later);
        if (rc == TR_OK) rc = background;
        stream->tally->background_seconds += output->ticket.busy_seconds;
        output->ticket.busy_seconds = 0;
        output->storage.bounce = &stream->services->workspace.bounce;
        if (!output->compresses) return rc;
        if (stream->io_index >= 0) rc = tr_chunks_store(&output->chunk_port, rc, err);
    }
    return rc == TR_OK ? settle(output, err) : rc;
}

/* Collective over the keepers. */
static tr_status commit_file(const tr_stream *stream, tr_output *output, tr_path *backup,
                             tr_error *err) {
    tr_status rc = tr_group_agree(output->keepers, stream->backend->commit(output->file, err), err);
    if (rc != TR_OK || output->stays_open) return rc;
    rc = tr_group_agree(output->keepers, stream->backend->close(output->file, err), err);
    output->file = NULL;
    if (rc == TR_OK && output->draft.exists)
        rc = tr_draft_publish(&output->draft, stream->split ? NULL : backup, err);
    return rc;
}

/* Local. Each rank lists what may lie in its own node's cache. */
static tr_status defer_sync(tr_stream *stream, const tr_output *output, tr_error *err) {
    if (!stream->services->defers_sync || stream->config.durable ||
        !tr_output_touches_files(stream))
        return TR_OK;
    const char *paths[] = {output->keepers || output->storage.used ? output->file_path.text : NULL,
                           stream->group->rank == 0 ? output->path.text : NULL};
    const char *sidecar = stream->backend->sidecar_suffix;
    tr_fs_kind kind = stream->filesystem.kind;
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < TR_COUNT(paths); i++) {
        tr_path file, directory;
        if (!paths[i]) continue;
        rc = tr_follow_links(paths[i], &file, err);
        if (rc == TR_OK) rc = tr_unsynced_add(&stream->unsynced, kind, file.text, "", err);
        if (rc != TR_OK || !output->keepers || output->keepers->rank != 0) continue;
        if (sidecar) rc = tr_unsynced_add(&stream->unsynced, kind, file.text, sidecar, err);
        tr_path_directory(file.text, &directory);
        if (rc == TR_OK) rc = tr_unsynced_add(&stream->unsynced, kind, directory.text, "", err);
    }
    return rc;
}

static void tell_of_backup(const tr_stream *stream, const tr_output *output, const char *backup) {
    if (output->intent.dropped)
        tr_stream_warn(stream,
                       "the key is not above the last %" PRId64 " of the records of %s, and no "
                       "checkpoint restored it, so that file is kept as %s",
                       output->intent.dropped, output->path.text, backup);
    else
        tr_stream_warn(stream, "another stream appends to %s, so what was there is kept as %s",
                       output->path.text, backup);
}

tr_status tr_output_commit(tr_stream *stream, tr_output *output, tr_status rc, tr_error *err) {
    tr_intent *intent = &output->intent;
    tr_tally_enter(stream->tally, TR_PHASE_WRITE);
    rc = finish_bytes(stream, output, rc, err);
    /* A removal is also the cause of a write's failure, if there was one. */
    if ((rc == TR_OK || rc == TR_ERR_IO) && tr_appended_check(stream, err) != TR_OK) rc = TR_ERR_IO;
    if (rc == TR_OK)
        rc = tr_written_mark(&stream->services->written, tr_written_digest(output->path.text),
                             output->marks, err);
    rc = tr_group_agree(stream->group, rc, err);
    if (rc != TR_OK) return rc;
    tr_tally_enter(stream->tally, TR_PHASE_CLOSE);
    tr_path kept, *backup = intent->backup ? &kept : NULL;
    if (output->keepers) rc = commit_file(stream, output, backup, err);
    if (!stream->split && output->draft.backend) tr_appended_note(stream);
    if (rc == TR_OK) rc = defer_sync(stream, output, err);
    rc = tr_group_agree(stream->group, rc, err);
    if (rc == TR_OK && stream->split) {
        if (stream->group->rank == 0)
            rc = tr_parts_publish(stream, output, intent->records + 1, backup, err);
        rc = tr_group_agree(stream->group, rc, err);
    }
    if (rc != TR_OK) return rc;
    if (backup && stream->group->rank == 0) tell_of_backup(stream, output, kept.text);
    /* Reading the file's structure has cached what lay around it before other nodes wrote there,
     * which the next program on this node would take for the data. */
    if (stream->group->rank == 0 && stream->group->nodes > 1 && tr_output_touches_files(stream))
        tr_cache_drop_file(stream->filesystem.kind, output->path.text);
    intent->records++;
    return TR_OK;
}

tr_status tr_output_close(tr_stream *stream, tr_output *output, tr_error *err) {
    if (!output) return TR_OK;
    tr_error later;
    if (output->ticket.stage) {
        tr_stage_seal(&output->ticket);
        tr_ticket_wait(&output->ticket, &later);
    }
    tr_status rc = tr_storage_close(&output->storage, err);
    if (output->file) {
        tr_status closed = stream->backend->close(output->file, rc == TR_OK ? err : &later);
        if (rc == TR_OK) rc = closed;
    }
    tr_draft_discard(&output->draft);
    tr_lock_release(&output->lock);
    tr_chunk_port_free(&output->chunk_port);
    tr_arena_free(&output->library_port.arena);
    tr_arena_free(&output->arena);
    tr_wire_free(&output->described);
    tr_wire_free(&output->places);
    free(output);
    return tr_group_agree(stream->group, rc, err);
}
