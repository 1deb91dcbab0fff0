#include "stream/input.h"

#include "base/error.h"
#include "stream/store/direct.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static tr_status choose_record(const tr_request *request, const char *name, tr_found *found,
                               tr_error *err) {
    tr_stored *stored = &found->stored;
    found->record = -1;
    if (!request->one_record && stored->varies)
        return tr_fail(err, TR_ERR_VALUE,
                       "the shape of '%s' changes from record to record; choose one with `record`",
                       name);
    if (!request->one_record) return TR_OK;
    int64_t records =
        stored->rank > 0 && (stored->appended || !stored->parts.count) ? stored->shape[0] : 0;
    found->record = request->record < 0 ? records + request->record : request->record;
    if (found->record < 0 || found->record >= records)
        return tr_fail(err, TR_ERR_NOT_FOUND,
                       "'%s' has %" PRId64 " records, so no record %" PRId64 "; check `record`",
                       name, records, request->record);
    memmove(stored->shape, stored->shape + 1, (size_t)--stored->rank * sizeof *stored->shape);
    memmove((void *)stored->dimensions, (const void *)(stored->dimensions + 1),
            (size_t)stored->rank * sizeof *stored->dimensions);
    return TR_OK;
}

static void put_found(tr_wire *wire, const tr_found *found) {
    tr_wire_put_bytes(wire, found, sizeof *found);
    tr_wire_put_type(wire, found->stored.type);
    for (size_t k = 0; k < found->stored.parts.count; k++) {
        const tr_part *part = &found->stored.parts.parts[k];
        tr_wire_put_text(wire, part->file);
        tr_wire_put(wire, part->first);
        tr_wire_put(wire, part->count);
    }
}

static bool get_found(tr_wire *wire, tr_arena *arena, tr_found *found) {
    memcpy(found, tr_wire_get_bytes(wire), sizeof *found);
    found->stored.type = tr_wire_get_type(wire, arena);
    tr_part *parts = TR_NEW(arena, tr_part, found->stored.parts.count);
    for (size_t k = 0; parts && k < found->stored.parts.count; k++) {
        parts[k].file = tr_wire_get_bytes(wire);
        parts[k].first = tr_wire_get(wire);
        parts[k].count = tr_wire_get(wire);
    }
    found->stored.parts.parts = parts;
    return parts && !wire->failed;
}

/* Collective over the keepers, who agree after each of the backend's calls. */
static tr_status ask(const tr_stream *stream, const tr_request *request, tr_input *input,
                     tr_error *err) {
    const tr_backend *backend = stream->backend;
    tr_status rc = TR_OK;
    size_t parts_seen = 0;
    for (size_t i = 0; rc == TR_OK && i < request->item_count; i++) {
        const tr_item *item = &request->items[i];
        tr_found found = {0};
        tr_location location = {.known = item->spread == TR_SPREAD_SIZES};
        rc = backend->inquire(input->file, item->variable.name, i, &found.stored, err);
        if (rc == TR_OK) rc = choose_record(request, item->variable.name, &found, err);
        if (rc == TR_OK && found.stored.varies)
            rc = backend->record_shape(input->file, i, found.record, found.stored.shape, err);
        if (rc == TR_OK && !stream->config.lenient && found.stored.rank == item->variable.rank)
            rc = tr_dimensions_check(&item->variable, found.stored.dimensions, err);
        if (rc == TR_OK && item->physical)
            found.packed = tr_packing_read(backend, input->file, item->variable.name,
                                           found.stored.type, &found.packing);
        if (rc == TR_OK && found.stored.parts.count > parts_seen && input->keepers->rank == 0)
            rc = tr_parts_present(stream, request->path, &found.stored.parts, err);
        parts_seen = found.stored.parts.count > parts_seen ? found.stored.parts.count : parts_seen;
        if (rc == TR_OK && input->direct && !location.known && !found.stored.parts.count)
            rc = backend->locate(input->file, i, found.record, &location, err);
        if (rc == TR_OK) put_found(&input->answers, &found);
        tr_wire_put_location(&input->answers, &location);
        rc = tr_group_agree(input->keepers, rc, err);
    }
    for (size_t i = 0; rc == TR_OK && i < request->wanted_count; i++) {
        const tr_wanted *wanted = &request->wanted[i];
        tr_attribute attribute = {0};
        rc = backend->read_attribute
                 ? backend->read_attribute(input->file, wanted->object, wanted->name, &attribute,
                                           err)
                 : tr_fail(err, TR_ERR_PLUGIN,
                           "this backend cannot read attributes; remove `attributes`");
        if (rc == TR_OK) tr_wire_put_attributes(&input->answers, &attribute, 1);
        rc = tr_group_agree(input->keepers, rc, err);
    }
    return rc;
}

static tr_status open_file(tr_stream *stream, const char *path, tr_input *input, tr_error *err) {
    const tr_group *keepers = input->keepers;
    tr_status rc = TR_OK;
    struct stat facts;
    if (keepers->rank == 0 && !(stream->backend->traits & TR_IS_DIRECTORY) &&
        stat(path, &facts) == 0 && S_ISDIR(facts.st_mode))
        rc = tr_fail_system(err, EISDIR, "open", "the file");
    rc = tr_group_agree(keepers, rc, err);
    if (rc == TR_OK) rc = tr_site_check_shared(keepers, path, R_OK, err);
    tr_open how = tr_site_open(stream, keepers, path, TR_OPEN_READ, input->direct);
    void *file = NULL;
    if (rc == TR_OK) rc = tr_group_agree(keepers, stream->backend->open(&how, &file, err), err);
    if (rc != TR_OK) return rc;
    input->file = file;
    tr_site_report(stream, keepers, path, input->direct, 0);
    return TR_OK;
}

static tr_status take_answers(const tr_request *request, tr_input *input, tr_error *err) {
    tr_wire *wire = &input->answers;
    input->found = TR_NEW(request->arena, tr_found, request->item_count);
    input->locations = TR_NEW(request->arena, tr_location, request->item_count);
    input->attributes = TR_NEW(request->arena, const tr_attribute *, request->wanted_count);
    if (!input->found || !input->locations || !input->attributes) return tr_fail_memory(err);
    input->reachable = true;
    for (size_t i = 0; i < request->item_count; i++) {
        if (!get_found(wire, request->arena, &input->found[i])) return tr_fail_memory(err);
        input->locations[i] = tr_wire_get_location(wire);
        input->reachable &= input->locations[i].known;
        input->has_parts |= input->found[i].stored.parts.count > 0;
    }
    for (size_t i = 0, count; i < request->wanted_count; i++)
        input->attributes[i] = tr_wire_get_attributes(wire, request->arena, &count);
    return wire->failed ? tr_fail_memory(err) : TR_OK;
}

tr_status tr_input_open(tr_stream *stream, const tr_request *request, tr_input *input,
                        tr_error *err) {
    input->keepers = stream->io_index < 0 ? NULL : &stream->io;
    if (input->direct) input->keepers = stream->group->rank == 0 ? &stream->self : NULL;
    tr_wire_clear(&input->answers);
    tr_status rc = input->keepers ? open_file(stream, request->path, input, err) : TR_OK;
    if (rc == TR_OK && input->keepers) rc = ask(stream, request, input, err);
    rc = tr_group_announce(stream->group, rc, &input->answers, err);
    return rc == TR_OK ? tr_group_agree(stream->group, take_answers(request, input, err), err) : rc;
}

void tr_input_close(const tr_stream *stream, tr_input *input) {
    tr_error ignored; /* Nothing was written, so nothing can be lost. */
    if (input->file) stream->backend->close(input->file, &ignored);
    input->file = NULL;
}
