/* Strided pieces of a file and of memory, as one item: an array of bytes with a map. */
#include "runtime/attach/state.h"

#include "base/type.h"

#include <stdlib.h>

/* Fewer pieces take less memory as runs than as a box. */
enum { LEAST_BOX_PIECES = 16 };

typedef struct mapping {
    tr_message runs, boxes;
    int64_t local, position;
    uint64_t digest;
} mapping;

static void add_run(mapping *m, int64_t index, int64_t bytes) {
    tr_message_append(&m->runs, &(tr_run){index, m->local, m->position}, sizeof(tr_run));
    m->digest = tr_mix(tr_mix(m->digest, index), bytes);
    m->local += bytes;
    m->position += bytes;
}

/* They are a box if each stride is a multiple of the next. */
static bool add_box(mapping *m, tr_pieces p) {
    tr_map_box box = {.base = p.offset, .local = m->local, .shape = {p.stride->count}};
    for (const tr_stride *s = p.stride; s; s = s->inner) {
        if (box.ndims + 1 == TR_MAP_BOX_DIMS || (s->inner && s->bytes % s->inner->bytes))
            return false;
        box.count[box.ndims++] = s->count;
        box.shape[box.ndims] = s->inner ? s->bytes / s->inner->bytes : s->bytes;
    }
    if (tr_product(box.ndims, box.count) < LEAST_BOX_PIECES) return false;
    box.count[box.ndims++] = p.bytes;
    tr_message_append(&m->boxes, &box, sizeof box);
    m->digest = tr_mix_all(tr_mix(m->digest, ~box.base), box.shape, (size_t)box.ndims);
    m->digest = tr_mix_all(m->digest, box.count, (size_t)box.ndims);
    m->local += tr_product(box.ndims, box.count);
    return true;
}

static void add_to_map(mapping *m, tr_pieces p) {
    if (!p.stride)
        add_run(m, p.offset, p.bytes);
    else if (!add_box(m, p))
        for (int64_t i = 0; i < p.stride->count && !m->runs.failed; i++)
            add_to_map(m, (tr_pieces){p.offset + i * p.stride->bytes, p.bytes, p.stride->inner});
}

static tr_map *map_of(const tr_bytes *bytes) {
    mapping m = {0};
    for (const tr_pieces *p = bytes->file; p < bytes->file + bytes->file_count; p++)
        add_to_map(&m, (tr_pieces){p->offset - bytes->first, p->bytes, p->stride});
    add_run(&m, 0, 0);
    tr_map *map = m.runs.failed || m.boxes.failed ? NULL : malloc(sizeof *map);
    if (!map) {
        tr_message_free(&m.runs);
        tr_message_free(&m.boxes);
        return NULL;
    }
    *map = (tr_map){.references = 1,
                    .digest = m.digest,
                    .length = m.local,
                    .runs = TR_ITEMS(m.runs, tr_run),
                    .run_count = TR_ITEM_COUNT(m.runs, tr_run) - 1,
                    .boxes = TR_ITEMS(m.boxes, tr_map_box),
                    .box_count = TR_ITEM_COUNT(m.boxes, tr_map_box),
                    .box_elements = m.local - m.position};
    return map;
}

static char *address_of(const tr_bytes *bytes, int64_t offset) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): from a NULL base, an offset is an address. */
    return (char *)((uintptr_t)bytes->data + (uintptr_t)offset);
}

static void add_parts(const tr_bytes *bytes, tr_pieces p, tr_message *parts, int64_t *size) {
    for (int64_t i = 0; p.stride && i < p.stride->count && !parts->failed; i++)
        add_parts(bytes, (tr_pieces){p.offset + i * p.stride->bytes, p.bytes, p.stride->inner},
                  parts, size);
    if (p.stride) return;
    tr_view_part part = {.first = *size, .data = address_of(bytes, p.offset)};
    tr_message_append(parts, &part, sizeof part);
    *size += p.bytes;
}

static bool make_view(const tr_bytes *bytes, tr_arena *arena, tr_message *parts, tr_view *view) {
    const tr_pieces *only = bytes->memory_count == 1 ? bytes->memory : NULL;
    int ndims = 1;
    for (const tr_stride *s = only ? only->stride : NULL; s; s = s->inner) ndims++;
    int64_t *count = TR_NEW(arena, int64_t, ndims), *stride = TR_NEW(arena, int64_t, ndims);
    if (!count || !stride) return false;
    *view = (tr_view){
        .element = tr_scalar_type(TR_UINT8), .ndims = ndims, .count = count, .stride = stride};
    for (const tr_stride *s = only ? only->stride : NULL; s; s = s->inner) {
        *count++ = s->count;
        *stride++ = s->bytes;
    }
    *stride = 1;
    if (only) {
        view->data = address_of(bytes, only->offset);
        *count = only->bytes;
    } else {
        for (size_t i = 0; bytes->memory && i < bytes->memory_count; i++)
            add_parts(bytes, bytes->memory[i], parts, count);
        view->part_count = TR_ITEM_COUNT(*parts, tr_view_part);
        tr_message_append(parts, &(tr_view_part){.first = *count}, sizeof(tr_view_part));
        view->parts = TR_ITEMS(*parts, tr_view_part);
    }
    view->size = tr_product(ndims, view->count);
    return !parts->failed;
}

tr_status tr_attachment_move_bytes(tr_attachment *f, const tr_bytes *bytes) {
    tr_error err;
    tr_request request;
    tr_message parts = {0};
    int64_t size = bytes->end - bytes->first;
    tr_map *map = map_of(bytes);
    tr_status rc = tr_attached_request(f, 1, &request, &err);
    if (rc == TR_OK) {
        *request.items = (tr_item){.symbol = "bytes",
                                   .variable = {.name = "bytes", .rank = 1, .shape = &size},
                                   .decomp = {.kind = TR_DECOMP_MAPPED, .map = map}};
        if (!bytes->reading) request.items->variable.type = tr_scalar_type(TR_UINT8);
        if (!map || !make_view(bytes, &f->arena, &parts, &request.items->view))
            rc = tr_fail_memory(&err);
    }
    rc = (bytes->reading ? tr_attached_read : tr_attached_write)(f, &request, rc, &err);
    tr_message_free(&parts);
    tr_map_drop(map);
    return rc;
}
