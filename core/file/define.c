#include "file/define.h"

#include "base/error.h"
#include "file/discovery.h"
#include "file/locking.h"
#include "file/method.h"
#include "file/report.h"
#include "file/serialize.h"
#include "file/subfiles.h"

#include <string.h>
#include <unistd.h>

static void encode_schema(const tr_request *request, tr_message *message) {
    tr_message_clear(message);
    tr_message_put(message, (int64_t)request->variable_count);
    TR_EACH_ITEM(item, request) {
        if (!item->repeats) tr_message_put_variable(message, &item->variable);
    }
    tr_message_put_attributes(message, request->attributes, request->attribute_count);
}

static tr_status decode_schema(tr_message *message, tr_arena *arena, tr_schema *schema,
                               tr_error *err) {
    *schema = (tr_schema){.variable_count = (size_t)tr_message_get(message)};
    tr_variable *variables =
        tr_message_allocate(message, arena, schema->variable_count, sizeof *variables);
    for (size_t i = 0; !message->failed && i < schema->variable_count; i++)
        variables[i] = tr_message_get_variable(message, arena);
    schema->variables = variables;
    if (!message->failed)
        schema->attributes = tr_message_get_attributes(message, arena, &schema->attribute_count);
    return message->failed ? tr_fail_memory(err) : TR_OK;
}

static tr_status replace_schema(tr_output *o, tr_message *encoded, tr_error *err) {
    tr_arena arena = {0};
    tr_schema schema;
    tr_status rc = decode_schema(encoded, &arena, &schema, err);
    if (rc != TR_OK) {
        tr_arena_free(&arena);
        return rc;
    }
    tr_message old = o->described;
    o->described = *encoded;
    *encoded = old;
    tr_arena_free(&o->arena);
    o->arena = arena;
    o->file_schema = o->schema = schema;
    o->file_path = o->path;
    return o->tiles ? tr_subfiles_describe(o, err) : TR_OK;
}

tr_status tr_output_describe(tr_output *o, const tr_request *request, tr_error *err) {
    tr_message encoded = {0};
    (void)tr_message_reserve(&encoded, o->described.size);
    encode_schema(request, &encoded);
    o->file_schema.repeated = o->opened && encoded.size == o->described.size && !encoded.failed &&
                              memcmp(encoded.data, o->described.data, encoded.size) == 0;
    tr_status rc = o->file_schema.repeated ? TR_OK : replace_schema(o, &encoded, err);
    tr_message_free(&encoded);
    return rc;
}

static tr_status create_tempfile(tr_output *o, tr_error *err) {
    const tr_file_access *a = o->access;
    tr_layout layout;
    tr_tempfile_options options = {.backend = o->backend,
                                   .is_directory = tr_access_traits(a) & TR_IS_DIRECTORY,
                                   .number = o->mode.tempfile_number,
                                   .layout = tr_access_layout(a, &layout),
                                   .model = o->path.text,
                                   .durable = o->tiles ? o->durable : a->settings.hints.durable};
    tr_status rc = tr_tempfile_create(&o->tempfile, o->file_path.text, &options, err);
    o->working_path = o->tempfile.path;
    if (rc != TR_OK || !o->mode.copies) return rc;
    tr_path source = o->tempfile.final;
    if (o->tiles) rc = tr_subfile_path(o, o->mode.old_generation, &source, err);
    if (rc == TR_OK && o->tiles) tr_refresh(a, source.text);
    return rc == TR_OK ? tr_tempfile_copy(&o->tempfile, source.text, err) : rc;
}

static tr_status open_file(tr_output *o, tr_error *err) {
    tr_status rc = TR_OK;
    tr_file_access *a = o->access;
    bool touches_files = !(tr_access_traits(a) & TR_DISCARDS);
    o->working_path = o->file_path;
    if (o->tiles) tr_refresh(a, o->file_path.text);
    if (tr_mode_has_tempfile(&o->mode) && o->openers->rank == 0 && touches_files)
        rc = create_tempfile(o, err);
    rc = tr_group_follow(o->openers, rc, err);
    if (rc != TR_OK) return rc;
    tr_group_broadcast(o->openers, &o->working_path, sizeof o->working_path);
    if (o->openers->size > 1 && touches_files)
        rc = tr_openers_check(o->openers, o->working_path.text, W_OK, err);
    if (rc != TR_OK) return rc;
    tr_open how = tr_choice_open(a, &o->choice, o->openers, o->working_path.text,
                                 o->mode.fresh ? TR_OPEN_CREATE : TR_OPEN_UPDATE);
    how.name = o->file_path.text;
    how.draft = tr_mode_has_tempfile(&o->mode);
    /* Closing sends the structure. Syncing it would make a server sync all the data as well. */
    if (how.draft && o->access->filesystem.kind != TR_FS_NFS) how.synchronous = false;
    how.durable = o->durable;
    how.records = o->mode.records;
    void *file = NULL;
    /* If only some ranks opened it, closing would wait for the others for ever: it is let go. */
    rc = tr_group_agree(o->openers, o->backend->open(&how, &file, err), err);
    if (rc != TR_OK) return rc;
    o->file = file;
    tr_report_opened(a, &o->choice, o->openers, how.path, o->tempfile.layout_errno);
    return TR_OK;
}

/* Blocks taken in one piece are written faster, and a full disk shows before anything is moved. */
static tr_status allocate(tr_output *o, const tr_request *request, tr_range bytes, int64_t used,
                          tr_error *err) {
    if (o->access->filesystem.kind != TR_FS_LOCAL || used < TR_MIB || tr_length(bytes) > 2 * used)
        return TR_OK;
    TR_EACH_ITEM(item, request) {
        if (!item->coverage.tiles && tr_item_gaps(o->access, item) != TR_GAPS_FILLED) return TR_OK;
    }
    return tr_storage_allocate(&o->storage, bytes.first, tr_length(bytes), err);
}

/* Of a progressive layout, the component in which the write ends has most of its bytes. */
static void find_striping(tr_output *o, int64_t end) {
    const tr_file_access *a = o->access;
    tr_layout layout;
    if (o->opened && !a->filesystem.layout.components) return;
    bool known = a->filesystem.kind == TR_FS_LUSTRE &&
                 tr_lustre_striping(o->working_path.text, tr_max(0, end - 1), &layout);
    o->striping =
        known ? (tr_striping){layout.stripe_count, layout.stripe_bytes} : tr_access_striping(a);
}

static tr_status locate(tr_output *o, const tr_request *request, tr_message *locations,
                        tr_error *err) {
    tr_range bytes = {INT64_MAX, 0};
    int64_t used = 0;
    for (size_t i = 0; i < o->file_schema.variable_count; i++) {
        int64_t element_bytes = o->file_schema.variables[i].type->bytes;
        bool is_there = o->mode.has_fixed && tr_variable_is_fixed(&o->file_schema.variables[i]);
        tr_location location = {.known = is_there};
        tr_status rc = is_there ? TR_OK : o->backend->locate(o->file, i, -1, &location, err);
        if (rc != TR_OK) return rc;
        tr_message_put_location(locations, &location, o->file_schema.variables[i].rank,
                                element_bytes);
        if (o->access->settings.checksums)
            tr_data_checksum_locate(&o->access->checksum, &location, element_bytes);
        for (size_t k = 0; k < location.count; k++) {
            const tr_extent *e = &location.extents[k];
            used += e->count * element_bytes;
            bytes = (tr_range){tr_min(bytes.first, e->offset),
                               tr_max(bytes.end, e->offset + e->count * element_bytes)};
        }
    }
    find_striping(o, bytes.end);
    return locations->failed ? tr_fail_memory(err) : allocate(o, request, bytes, used, err);
}

tr_status tr_output_create(tr_output *o, const tr_request *request, tr_status rc,
                           tr_message *locations, tr_error *err) {
    /* Unlike a lock, a lease can be lost between two records. */
    if (rc == TR_OK && o->access->appended.lock.lease) rc = tr_appended_check(o->access, err);
    rc = tr_group_agree(o->openers, rc, err);
    if (rc == TR_OK && !o->opened) rc = open_file(o, err);
    if (rc == TR_OK) rc = o->backend->define(o->file, &o->file_schema, err);
    /* A backend that opens the file for each record is the first to miss it. */
    if (rc != TR_OK && tr_appended_check(o->access, err) != TR_OK) rc = TR_ERR_IO;
    return rc == TR_OK && !o->choice.library_because ? locate(o, request, locations, err) : rc;
}
