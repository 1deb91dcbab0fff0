#include "stream/output.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *final_path(const tr_output *output) { return output->file_path.text; }

static bool touches_files(const tr_stream *stream) {
    return !(stream->backend->traits & TR_DISCARDS);
}

static void encode_schema(const tr_request *request, tr_wire *wire) {
    size_t count = 0;
    for (size_t i = 0; i < request->item_count; i++) count += request->items[i].number == count;
    tr_wire_clear(wire);
    tr_wire_put(wire, (int64_t)count);
    for (size_t i = 0, next = 0; i < request->item_count; i++)
        if (request->items[i].number == next) {
            tr_wire_put_variable(wire, &request->items[i].variable);
            next++;
        }
    tr_wire_put_attributes(wire, request->attributes, request->attribute_count);
}

static tr_status check_split(const tr_schema *before, const tr_schema *now, tr_error *err) {
    bool same = before->variable_count == now->variable_count;
    for (size_t i = 0; same && i < now->variable_count; i++)
        same = strcmp(before->variables[i].name, now->variables[i].name) == 0;
    if (same) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "every record of a split file needs the same variables; use `files: shared`");
}

/* Copy the request's schema, unless the last record had the same. */
static tr_status describe(tr_stream *stream, tr_output *output, const tr_request *request,
                          tr_error *err) {
    encode_schema(request, &stream->wire);
    if (stream->wire.failed) return tr_fail_memory(err);
    tr_wire *wire = &output->described;
    output->file_schema.repeated = output->opened && wire->size == stream->wire.size &&
                                   memcmp(wire->data, stream->wire.data, wire->size) == 0;
    if (output->file_schema.repeated) return TR_OK;
    tr_wire fresh = stream->wire;
    stream->wire = *wire;
    *wire = fresh;
    tr_schema before = output->schema, *schema = &output->schema;
    tr_arena old = output->arena;
    output->arena = (tr_arena){0};
    schema->variable_count = (size_t)tr_wire_get(wire);
    tr_variable *variables = TR_NEW(&output->arena, tr_variable, schema->variable_count);
    output->compresses = false;
    for (size_t i = 0; variables && i < schema->variable_count; i++) {
        variables[i] = tr_wire_get_variable(wire, &output->arena);
        output->compresses |= variables[i].compress.codec != TR_CODEC_NONE;
    }
    schema->variables = variables;
    if (variables)
        schema->attributes = tr_wire_get_attributes(wire, &output->arena, &schema->attribute_count);
    tr_status rc = variables && !wire->failed ? TR_OK : tr_fail_memory(err);
    if (rc == TR_OK && stream->split && output->opened) rc = check_split(&before, schema, err);
    tr_arena_free(&old);
    output->file_schema = *schema;
    output->file_path = output->path;
    return rc == TR_OK && stream->split && stream->io_index >= 0
               ? tr_parts_describe(stream, request, output, err)
               : rc;
}

static const tr_group *keepers_of(const tr_stream *stream, bool direct) {
    if (stream->io_index < 0) return NULL;
    if (stream->split) return &stream->self;
    if (direct) return stream->group->rank == 0 ? &stream->self : NULL;
    return &stream->io;
}

/* Collective over the keepers. */
static tr_status open_file(tr_stream *stream, tr_output *output, tr_status rc, tr_error *err) {
    const tr_group *keepers = output->keepers;
    const tr_intent *intent = &output->intent;
    output->working_path = output->file_path;
    if (rc == TR_OK && intent->fresh && keepers->rank == 0 && touches_files(stream)) {
        tr_layout layout;
        rc = tr_draft_create(&output->draft, stream->backend, final_path(output),
                             tr_site_layout(stream, &layout), stream->config.durable, err);
        output->working_path = output->draft.path;
    }
    rc = tr_group_agree(keepers, rc, err);
    if (rc != TR_OK) return rc;
    tr_group_broadcast(keepers, &output->working_path, sizeof output->working_path);
    if (keepers->size > 1 && touches_files(stream))
        rc = tr_site_check_shared(keepers, output->working_path.text, W_OK, err);
    if (rc != TR_OK) return rc;
    tr_open how = tr_site_open(stream, keepers, output->working_path.text,
                               intent->fresh ? TR_OPEN_CREATE : TR_OPEN_UPDATE, output->direct);
    how.name = final_path(output);
    how.records = intent->records;
    void *file = NULL;
    rc = stream->backend->open(&how, &file, err);
    /* If only some ranks opened it, closing would wait for the others for ever: it is let go. */
    rc = tr_group_agree(keepers, rc, err);
    if (rc != TR_OK) return rc;
    output->file = file;
    tr_site_report(stream, keepers, how.path, output->direct, output->draft.layout_errno);
    return TR_OK;
}

/* Blocks taken in one piece are written faster, and a full disk shows before anything is moved. */
static tr_status allocate(const tr_stream *stream, tr_output *output, tr_range bytes, int64_t used,
                          tr_error *err) {
    if (stream->filesystem.kind != TR_FS_LOCAL || used < TR_MIB ||
        bytes.end - bytes.first > 2 * used)
        return TR_OK;
    for (const tr_convoy *c = stream->convoys; c < stream->convoys + stream->convoy_count; c++)
        if (c->plan.unowned > 0 && !c->plan.load.fills) return TR_OK;
    return tr_storage_allocate(&output->storage, bytes.first, bytes.end - bytes.first, err);
}

static tr_status locate(const tr_stream *stream, tr_output *output, tr_error *err) {
    tr_range bytes = {INT64_MAX, 0};
    int64_t used = 0;
    if (!output->opened) tr_wire_put_text(&output->places, output->working_path.text);
    for (size_t i = 0; i < output->file_schema.variable_count; i++) {
        const tr_variable *variable = &output->file_schema.variables[i];
        tr_location location = {0};
        tr_status rc = stream->backend->locate(output->file, i, -1, &location, err);
        if (rc != TR_OK) return rc;
        tr_wire_put_location(&output->places, &location);
        for (const tr_extent *e = location.extents;
             location.count && e < location.extents + location.count; e++) {
            used += e->count * variable->type->bytes;
            bytes = (tr_range){tr_min(bytes.first, e->offset),
                               tr_max(bytes.end, e->offset + e->count * variable->type->bytes)};
        }
    }
    return allocate(stream, output, bytes, used, err);
}

static tr_status make_direct_ports(tr_stream *stream, tr_output *output, tr_arena *arena,
                                   bool *reachable, tr_error *err) {
    const tr_schema *schema = &output->file_schema;
    tr_location *locations = TR_NEW(arena, tr_location, schema->variable_count);
    tr_status rc = locations ? TR_OK : tr_fail_memory(err);
    if (rc == TR_OK && !output->opened)
        rc = tr_path_printf(&output->working_path, err, "%s",
                            (char *)tr_wire_get_bytes(&output->places));
    for (size_t i = 0; rc == TR_OK && i < schema->variable_count; i++) {
        locations[i] = tr_wire_get_location(&output->places);
        *reachable &= locations[i].known;
    }
    if (rc != TR_OK) return rc;
    tr_ticket *ticket = output->ticket.stage ? &output->ticket : NULL;
    tr_direct_port_init(&output->direct_port, schema->variables, locations, schema->variable_count,
                        &output->storage, ticket);
    tr_chunk_port *chunks = &output->chunk_port;
    tr_chunk_port_init(chunks);
    chunks->backend = stream->backend;
    chunks->file = output->file;
    chunks->group = stream->split ? &stream->self : &stream->io;
    chunks->variables = schema->variables;
    chunks->storage = &output->storage;
    chunks->ticket = ticket;
    return TR_OK;
}

static tr_status prepare_file(tr_stream *stream, tr_output *output, tr_status rc, tr_error *err) {
    if (!output->opened)
        rc = open_file(stream, output, rc, err);
    else
        rc = tr_group_agree(output->keepers, rc, err);
    if (rc == TR_OK) rc = stream->backend->define(output->file, &output->file_schema, err);
    return rc == TR_OK && output->direct ? locate(stream, output, err) : rc;
}

tr_status tr_output_begin(tr_stream *stream, tr_output *output, const tr_request *request,
                          tr_status rc, bool *reachable, tr_error *err) {
    if (rc == TR_OK) rc = describe(stream, output, request, err);
    if (!output->opened) {
        output->keepers = keepers_of(stream, output->direct);
        output->storage = tr_site_storage(stream, output->working_path.text, final_path(output));
        if (rc == TR_OK && output->intent.fresh && stream->group->rank == 0 &&
            touches_files(stream))
            rc = tr_claim_take(&output->claim, output->path.text, stream->config.durable, err);
        /* The index goes first, so that it never promises records that the parts have dropped. */
        if (rc == TR_OK && stream->split && output->intent.rewinds && !output->intent.fresh &&
            stream->group->rank == 0)
            rc = tr_parts_publish(stream, output, output->intent.records, NULL, err);
        rc = tr_group_agree(stream->group, rc, err);
    }
    /* Copying into the page cache would take the cores from the application. */
    output->storage.uncached = stream->config.durable || output->ticket.stage;
    output->ticket.storage = &output->storage;
    tr_wire_clear(&output->places);
    if (output->keepers) rc = prepare_file(stream, output, rc, err);
    if (output->direct && !stream->split)
        rc = tr_group_announce(stream->group, rc, &output->places, err);
    if (rc == TR_OK && output->places.failed) rc = tr_fail_memory(err);
    *reachable = true;
    if (rc == TR_OK && output->direct && output->places.size > 0)
        rc = make_direct_ports(stream, output, request->arena, reachable, err);
    if (output->keepers && !output->direct)
        tr_library_port_init(&output->library_port, stream->backend, output->file, output->keepers,
                             NULL);
    output->opened = true;
    int64_t votes[2] = {rc != TR_OK, !*reachable};
    tr_group_max(stream->group, votes, 2);
    *reachable = !votes[1];
    return votes[0] ? tr_group_agree(stream->group, rc, err) : TR_OK;
}

tr_port *tr_output_port(const tr_stream *stream, tr_output *output, const tr_convoy *convoy) {
    bool stores = stream->io_index >= 0;
    if (!output->direct) return stores ? &output->library_port.port : NULL;
    if (convoy->plan.load.unit && stores) return &output->chunk_port.port;
    return stores || (!stream->split && !convoy->plan.load.unit) ? &output->direct_port.port : NULL;
}

/* An appended file keeps its descriptors. Through MPI-IO, only closing makes the bytes visible. */
static tr_status settle(void *context, tr_error *err) {
    tr_output *output = context;
    tr_status rc = output->durable ? tr_storage_sync(&output->storage, err) : TR_OK;
    return rc == TR_OK && (!output->stays_open || output->storage.mpiio)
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
        rc = tr_draft_publish(&output->draft, stream->config.durable, stream->split ? NULL : backup,
                              err);
    return rc;
}

tr_status tr_output_commit(tr_stream *stream, tr_output *output, tr_status rc, tr_error *err) {
    tr_tally_enter(stream->tally, TR_PHASE_WRITE);
    rc = finish_bytes(stream, output, rc, err);
    rc = tr_group_agree(stream->group, rc, err);
    if (rc != TR_OK) return rc;
    tr_tally_enter(stream->tally, TR_PHASE_CLOSE);
    tr_path kept, *backup = output->intent.backup ? &kept : NULL;
    if (output->keepers) rc = commit_file(stream, output, backup, err);
    rc = tr_group_agree(stream->group, rc, err);
    if (rc == TR_OK && stream->split) {
        if (stream->group->rank == 0)
            rc = tr_parts_publish(stream, output, output->intent.records + 1, backup, err);
        rc = tr_group_agree(stream->group, rc, err);
    }
    if (rc != TR_OK) return rc;
    if (backup && stream->group->rank == 0)
        tr_stream_warn(stream, "the key is not above any record of %s, so that file is kept as %s",
                       output->path.text, kept.text);
    output->intent.records++;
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
    tr_claim_release(&output->claim);
    tr_chunk_port_free(&output->chunk_port);
    tr_arena_free(&output->library_port.arena);
    tr_arena_free(&output->arena);
    tr_wire_free(&output->described);
    tr_wire_free(&output->places);
    free(output);
    return tr_group_agree(stream->group, rc, err);
}
