/* Reading split output. Tailrace opens the parts itself: through the index, a missing part would
 * read as zeros, and parallel HDF5 cannot follow one at all. */
#include "stream/input.h"

#include <string.h>
#include <unistd.h>

/* An index that was renamed with its folder still names the old folder, so its own comes first. */
static tr_status path_of(const tr_stream *stream, const char *index, const char *part,
                         tr_path *path, tr_error *err) {
    tr_status rc = tr_path_printf(path, err, "%s.parts/%s", index, tr_path_name(part));
    if (rc != TR_OK) return rc;
    tr_refresh(stream, path->text);
    if (access(path->text, F_OK) == 0) return TR_OK;
    int directory = part[0] == '/' ? 0 : (int)(tr_path_name(index) - index);
    rc = tr_path_printf(path, err, "%.*s%s", directory, index, part);
    if (rc == TR_OK) tr_refresh(stream, path->text);
    return rc;
}

static tr_status fail_part(const char *part, const char *why, tr_error *err) {
    return tr_fail(err, TR_ERR_CORRUPT,
                   "its part %s %s; keep an index and its .parts folder together", part, why);
}

tr_status tr_parts_present(const tr_stream *stream, const char *index, const tr_parts *parts,
                           tr_error *err) {
    for (size_t k = 0; k < parts->count; k++) {
        tr_path path;
        tr_status rc = path_of(stream, index, parts->parts[k].file, &path, err);
        if (rc != TR_OK) return rc;
        if (access(path.text, F_OK) != 0) return fail_part(path.text, "is missing", err);
    }
    return TR_OK;
}

void tr_joining_port_close(tr_joining_port *joining) {
    tr_error ignored;
    if (joining->file) joining->stream->backend->close(joining->file, &ignored);
    joining->file = NULL;
}

static tr_status open_part(tr_joining_port *joining, const char *part, tr_error *err) {
    if (joining->file && strcmp(joining->part, part) == 0) return TR_OK;
    tr_joining_port_close(joining);
    const tr_stream *stream = joining->stream;
    tr_path path;
    tr_status rc = path_of(stream, joining->request->path, part, &path, err);
    tr_open how = tr_site_open(stream, &stream->self, path.text, TR_OPEN_READ, false);
    joining->part = part;
    void *file = NULL;
    if (rc == TR_OK) rc = stream->backend->open(&how, &file, err);
    if (rc == TR_OK) joining->file = file;
    return rc == TR_ERR_NOT_FOUND ? fail_part(path.text, "is missing", err) : rc;
}

static tr_status read_part(tr_joining_port *joining, size_t variable, const tr_part *part,
                           int64_t record, tr_span span, char *data, tr_error *err) {
    const tr_backend *backend = joining->stream->backend;
    const char *name = joining->request->items[variable].variable.name;
    tr_stored stored = {0};
    tr_status rc = open_part(joining, part->file, err);
    if (rc == TR_OK) rc = backend->inquire(joining->file, name, 0, &stored, err);
    if (rc != TR_OK && rc != TR_ERR_NOT_FOUND) return rc;
    if (rc != TR_OK || stored.rank != 1 + (record >= 0) ||
        stored.shape[stored.rank - 1] != part->count ||
        (record >= 0 && record >= stored.shape[0]) ||
        !tr_type_equal(stored.type, joining->input->found[variable].stored.type))
        return fail_part(part->file, "does not hold what the index says", err);
    tr_blocks block = {
        .record = record, .count = 1, .starts = &span.index, .sizes = &span.count, .data = data};
    return backend->read(joining->file, &block, 1, err);
}

static tr_status read_slab(tr_joining_port *joining, const tr_slab *slab, tr_error *err) {
    const tr_found *found = &joining->input->found[slab->variable];
    const tr_parts *parts = &found->stored.parts;
    if (slab->count == 0) return TR_OK;
    if (parts->count == 0)
        return tr_fail(err, TR_ERR_VALUE,
                       "only some of the variables are split; read the others in another stream");
    const tr_part *last = &parts->parts[parts->count - 1];
    int64_t record_size = last->first + last->count;
    tr_status rc = TR_OK;
    char *data = slab->data;
    tr_walk walk;
    tr_walk_begin(&walk, slab->where, slab->first, slab->count);
    const tr_part *part = parts->parts;
    for (tr_span piece; rc == TR_OK && tr_walk_next_piece(&walk, &piece);)
        while (rc == TR_OK && piece.count > 0) {
            int64_t index = piece.index % record_size;
            int64_t record = found->record < 0 && found->stored.appended ? piece.index / record_size
                                                                         : found->record;
            if (index < part->first) part = parts->parts;
            while (index >= part->first + part->count) part++;
            tr_span span = {index - part->first, 0,
                            tr_min(piece.count, part->first + part->count - index)};
            rc = read_part(joining, slab->variable, part, record, span, data, err);
            data += span.count * found->stored.type->bytes;
            piece.index += span.count;
            piece.count -= span.count;
        }
    return rc;
}

static tr_status transfer(tr_port *port, const tr_slab *slabs, size_t count, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < count; i++)
        rc = read_slab((tr_joining_port *)port, &slabs[i], err);
    return rc;
}

tr_joining_port tr_joining_port_make(const tr_stream *stream, const tr_request *request,
                                     const tr_input *input) {
    return (tr_joining_port){
        .port = {.transfer = transfer}, .stream = stream, .request = request, .input = input};
}
