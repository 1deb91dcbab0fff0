#include "stream/store/direct.h"

#include "stream/move/convert.h"

static const tr_extent *extent_at(const tr_location *location, int64_t index) {
    const tr_extent *all = location->extents;
    return all + tr_last_at_most(&all->first, sizeof *all, location->count, index);
}

/* Bytes that follow each other both in memory and in the file, and so take one call. */
typedef struct stretch {
    int64_t offset, bytes;
    char *data;
} stretch;

static tr_status send(const tr_direct_port *direct, const stretch *s, tr_error *err) {
    if (s->bytes == 0) return TR_OK;
    return direct->ticket ? tr_stage_write(direct->ticket, s->offset, s->data, s->bytes, err)
                          : tr_storage_transfer(direct->storage, s->offset, s->data, s->bytes, err);
}

static tr_status extend(const tr_direct_port *direct, stretch *open, stretch next, tr_error *err) {
    if (open->bytes > 0 && open->offset + open->bytes == next.offset &&
        open->data + open->bytes == next.data) {
        open->bytes += next.bytes;
        return TR_OK;
    }
    tr_status rc = send(direct, open, err);
    *open = next;
    return rc;
}

static tr_status add_slab(const tr_direct_port *direct, const tr_slab *slab, stretch *open,
                          tr_error *err) {
    const tr_location *location = &direct->locations[slab->variable];
    const int64_t bytes = direct->variables[slab->variable].type->bytes;
    tr_status rc = TR_OK;
    char *data = slab->data;
    tr_walk walk;
    tr_walk_begin(&walk, slab->where, slab->first, slab->count);
    for (tr_span piece; rc == TR_OK && tr_walk_next_piece(&walk, &piece);)
        for (const tr_extent *e = extent_at(location, piece.index); rc == TR_OK && piece.count;
             e++) {
            int64_t count = tr_min(piece.count, e->first + e->count - piece.index);
            int64_t offset = e->offset + (piece.index - e->first) * bytes;
            rc = extend(direct, open, (stretch){offset, count * bytes, data}, err);
            data += count * bytes;
            piece.index += count;
            piece.count -= count;
        }
    return rc;
}

static void swap(const tr_direct_port *direct, const tr_slab *slabs, size_t count) {
    for (const tr_slab *slab = slabs; slab < slabs + count; slab++)
        if (direct->locations[slab->variable].swapped)
            tr_swap_bytes(direct->variables[slab->variable].type, slab->data, slab->count);
}

static tr_status transfer(tr_port *port, const tr_slab *slabs, size_t count, tr_error *err) {
    const tr_direct_port *direct = (tr_direct_port *)port;
    if (!direct->storage->reading) swap(direct, slabs, count);
    tr_status rc = TR_OK;
    stretch open = {0};
    for (size_t i = 0; rc == TR_OK && i < count; i++) rc = add_slab(direct, &slabs[i], &open, err);
    if (rc == TR_OK) rc = send(direct, &open, err);
    if (direct->storage->reading) swap(direct, slabs, count);
    return rc;
}

static char *room(tr_port *port, int64_t bytes) {
    return tr_stage_room(((tr_direct_port *)port)->ticket, bytes);
}

void tr_direct_port_init(tr_direct_port *direct, const tr_variable *variables,
                         const tr_location *locations, size_t count, tr_storage *storage,
                         tr_ticket *ticket) {
    *direct = (tr_direct_port){{.transfer = transfer,
                                .room = ticket ? room : NULL,
                                .keeps = ticket,
                                .uncached = storage->uncached},
                               variables,
                               locations,
                               storage,
                               ticket};
    for (size_t i = 0; i < count; i++) direct->port.changes |= locations[i].swapped;
}

void tr_wire_put_location(tr_wire *wire, const tr_location *location) {
    tr_wire_put(wire, location->known);
    tr_wire_put(wire, location->swapped);
    tr_wire_put(wire, (int64_t)location->count);
    tr_wire_put_bytes(wire, location->extents, location->count * sizeof *location->extents);
}

tr_location tr_wire_get_location(tr_wire *wire) {
    tr_location location = {.known = tr_wire_get(wire)};
    location.swapped = tr_wire_get(wire);
    location.count = (size_t)tr_wire_get(wire);
    location.extents = tr_wire_get_bytes(wire);
    return location;
}
