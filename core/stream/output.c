/* Opening a file for a write, and defining its variables. */
#include "stream/output.h"

#include "base/error.h"

#include <string.h>
#include <unistd.h>

static const char *final_path(const tr_output *output) { return output->file_path.text; }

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
    if (direct || stream->one_writer) return stream->group->rank == 0 ? &stream->self : NULL;
    return &stream->io;
}

static tr_status create_draft(tr_stream *stream, tr_output *output, tr_error *err) {
    const tr_intent *intent = &output->intent;
    tr_layout layout;
    tr_draft_options options = {.backend = stream->backend,
                                .number = intent->draft_number,
                                .layout = tr_site_layout(stream, &layout),
                                .model = output->path.text,
                                .durable =
                                    stream->split ? output->durable : stream->config.durable};
    tr_status rc = tr_draft_create(&output->draft, final_path(output), &options, err);
    output->working_path = output->draft.path;
    if (rc != TR_OK || !intent->copies) return rc;
    tr_path source = output->draft.final;
    if (stream->split)
        rc = tr_parts_path(stream, output->path.text, intent->old_generation, &source, err);
    if (rc == TR_OK && stream->split) tr_refresh(stream, source.text);
    return rc == TR_OK ? tr_draft_copy(&output->draft, source.text, err) : rc;
}

/* Collective over the keepers. */
static tr_status open_file(tr_stream *stream, tr_output *output, tr_status rc, tr_error *err) {
    const tr_group *keepers = output->keepers;
    const tr_intent *intent = &output->intent;
    output->working_path = output->file_path;
    if (rc == TR_OK && stream->split) tr_refresh(stream, final_path(output));
    if (rc == TR_OK && tr_intent_drafts(intent) && keepers->rank == 0 &&
        tr_output_touches_files(stream))
        rc = create_draft(stream, output, err);
    rc = tr_group_agree(keepers, rc, err);
    if (rc != TR_OK) return rc;
    tr_group_broadcast(keepers, &output->working_path, sizeof output->working_path);
    if (keepers->size > 1 && tr_output_touches_files(stream))
        rc = tr_site_check_shared(keepers, output->working_path.text, W_OK, err);
    if (rc != TR_OK) return rc;
    tr_open how = tr_site_open(stream, keepers, output->working_path.text,
                               intent->fresh ? TR_OPEN_CREATE : TR_OPEN_UPDATE, output->direct);
    how.name = final_path(output);
    how.draft = tr_intent_drafts(intent);
    how.durable = output->durable;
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
        /* The index goes first, so that it never promises records that the parts have dropped. */
        if (rc == TR_OK && stream->split && output->intent.dropped &&
            !tr_intent_drafts(&output->intent) && stream->group->rank == 0)
            rc = tr_parts_publish(stream, output, output->intent.records, NULL, err);
        rc = tr_group_agree(stream->group, rc, err);
    }
    /* Copying into the page cache would take the cores from the application. */
    output->storage.uncached = output->durable || output->ticket.stage;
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
    if (!output->direct) return output->keepers ? &output->library_port.port : NULL;
    if (convoy->plan.load.unit && stores) return &output->chunk_port.port;
    return stores || (!stream->split && !convoy->plan.load.unit) ? &output->direct_port.port : NULL;
}
