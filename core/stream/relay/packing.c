#include "stream/relay/packing.h"

#include "base/error.h"
#include "stream/move/buffer.h"

#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 64 };

static int64_t aligned(int64_t bytes) { return tr_divide_up(bytes, LINE_BYTES) * LINE_BYTES; }

static bool is_replicated(const tr_item *item) { return item->spread == TR_SPREAD_REPLICATED; }

static int64_t elements_sent(const tr_package *package, const tr_item *item) {
    return is_replicated(item) && !package->leads ? 0 : item->view.size;
}

static bool same_dims(int rank, const int64_t *a, const int64_t *b) {
    return a && b ? memcmp(a, b, (size_t)rank * sizeof *a) == 0 : a == b;
}

static bool same_place(const tr_item *a, const tr_item *b) {
    int rank = a->variable.rank;
    return !is_replicated(a) && a->map == b->map && rank == b->variable.rank &&
           same_dims(rank, a->variable.shape, b->variable.shape) &&
           same_dims(rank, a->start, b->start) && same_dims(rank, a->count, b->count);
}

/* The number of the first item that lies in the same place; after its own, the spans. */
static void put_place(tr_wire *wire, const tr_request *request, const tr_item *item) {
    const tr_item *twin = request->items;
    while (!same_place(twin, item)) twin++;
    tr_wire_put(wire, twin - request->items);
    if (twin != item) return;
    const tr_variable *v = &item->variable;
    tr_selection mine =
        item->map ? tr_selection_runs(v->rank, v->shape, item->map->runs, item->map->run_count)
                  : tr_selection_box(v->rank, v->shape, item->start, item->count);
    tr_spans spans = {0};
    tr_walk walk;
    tr_walk_begin(&walk, &mine, 0, mine.size);
    for (tr_span span; !wire->failed && tr_walk_next(&walk, &span);)
        wire->failed = !tr_spans_add(&spans, span);
    tr_wire_put(wire, (int64_t)spans.count);
    tr_wire_put_bytes(wire, spans.items, spans.count * sizeof *spans.items);
    tr_spans_free(&spans);
}

tr_status tr_package_describe(tr_package *package, tr_error *err) {
    const tr_request *request = package->request;
    tr_wire *wire = &package->description;
    tr_wire_put_text(wire, request->path);
    tr_wire_put_bytes(wire, &request->history, sizeof request->history);
    tr_wire_put_attributes(wire, request->attributes, request->attribute_count);
    tr_wire_put(wire, request->key ? request->key - request->items : -1);
    tr_wire_put(wire, package->with_places);
    tr_wire_put(wire, (int64_t)request->item_count);
    int64_t bytes = 0;
    for (const tr_item *item = request->items; item < request->items + request->item_count;
         item++) {
        size_t dims_bytes = (size_t)item->variable.rank * sizeof(int64_t);
        tr_wire_put_text(wire, item->symbol);
        tr_wire_put_variable(wire, &item->variable);
        tr_wire_put(wire, is_replicated(item));
        tr_wire_put(wire, item->partial);
        tr_wire_put(wire, item->physical && !item->view.packing);
        tr_wire_put_bytes(wire, is_replicated(item) ? item->start : NULL, dims_bytes);
        tr_wire_put_bytes(wire, is_replicated(item) ? item->count : NULL, dims_bytes);
        tr_wire_put(wire, elements_sent(package, item));
        if (package->with_places && !is_replicated(item)) put_place(wire, request, item);
        bytes += aligned(elements_sent(package, item) * item->variable.type->bytes);
    }
    package->bytes = LINE_BYTES + aligned((int64_t)wire->size) + bytes;
    return wire->failed ? tr_fail_memory(err) : TR_OK;
}

tr_status tr_package_fill(const tr_package *package, char *room, tr_error *err) {
    const tr_wire *wire = &package->description;
    memcpy(room, &wire->size, sizeof wire->size);
    memcpy(room + LINE_BYTES, wire->data, wire->size);
    room += LINE_BYTES + aligned((int64_t)wire->size);
    for (size_t i = 0; i < package->request->item_count; i++) {
        const tr_item *item = &package->request->items[i];
        tr_packer packer = tr_packer_make(&item->view, item->variable.type, 0);
        int64_t count = elements_sent(package, item);
        if (tr_packer_copy(&packer, TR_PACK_FAR, 0, count, room, err) != TR_OK)
            return tr_fail_within(err, "'%s'", item->symbol);
        room += aligned(count * packer.stored->bytes);
    }
    tr_copy_far_end();
    return TR_OK;
}

/* One client's share of an item. */
typedef struct share {
    char *data;
    int64_t size, twin, span_count;
    const tr_span *spans;
} share;

typedef struct opened {
    tr_request request;
    bool with_places;
    share *shares;
} opened;

static tr_status open_package(char *package, tr_arena *arena, opened *o, tr_error *err) {
    tr_wire wire = {.data = package + LINE_BYTES};
    memcpy(&wire.size, package, sizeof wire.size);
    char *data = wire.data + aligned((int64_t)wire.size);
    tr_request *request = &o->request;
    request->arena = arena;
    request->path = tr_wire_get_bytes(&wire);
    memcpy(&request->history, tr_wire_get_bytes(&wire), sizeof request->history);
    request->attributes = tr_wire_get_attributes(&wire, arena, &request->attribute_count);
    int64_t key = tr_wire_get(&wire);
    o->with_places = tr_wire_get(&wire);
    request->item_count = (size_t)tr_wire_get(&wire);
    request->items = TR_NEW(arena, tr_item, request->item_count);
    o->shares = TR_NEW(arena, share, request->item_count);
    if (!request->items || !o->shares) return tr_fail_memory(err);
    if (key >= 0) request->key = &request->items[key];
    for (size_t i = 0; i < request->item_count && !wire.failed; i++) {
        tr_item *item = &request->items[i];
        share *s = &o->shares[i];
        item->symbol = tr_wire_get_bytes(&wire);
        item->variable = tr_wire_get_variable(&wire, arena);
        item->spread = tr_wire_get(&wire) ? TR_SPREAD_REPLICATED : TR_SPREAD_MAPPED;
        item->partial = tr_wire_get(&wire);
        item->physical = tr_wire_get(&wire);
        item->start = tr_wire_get_bytes(&wire);
        item->count = tr_wire_get_bytes(&wire);
        *s = (share){.data = data, .size = tr_wire_get(&wire), .twin = -1};
        data += aligned(s->size * item->variable.type->bytes);
        if (o->with_places && !is_replicated(item)) s->twin = tr_wire_get(&wire);
        if (s->twin != (int64_t)i) continue;
        s->span_count = tr_wire_get(&wire);
        s->spans = tr_wire_get_bytes(&wire);
    }
    return wire.failed ? tr_fail_memory(err) : TR_OK;
}

static tr_map *merge_places(const opened *all, int count, size_t item) {
    tr_spans spans = {0};
    int64_t first = 0;
    bool fits = true;
    for (const opened *o = all; o < all + count; first += o++->shares[item].size) {
        const share *s = &o->shares[o->shares[item].twin];
        for (int64_t i = 0; fits && i < s->span_count; i++)
            fits = tr_spans_add(
                &spans, (tr_span){s->spans[i].index, first + s->spans[i].local, s->spans[i].count});
    }
    tr_map *map = fits ? tr_map_create(&spans, first, 0) : NULL;
    tr_spans_free(&spans);
    return map;
}

/* An earlier item that all clients place as they do `item`, or else `item`. */
static size_t common_twin(const opened *all, int count, size_t item) {
    size_t twin = 0;
    for (const opened *o = all; o < all + count; o++)
        if ((size_t)o->shares[item].twin > twin) twin = (size_t)o->shares[item].twin;
    for (const opened *o = all; o < all + count; o++)
        if (o->shares[twin].twin != o->shares[item].twin) return item;
    return twin;
}

static tr_status renew_places(const opened *all, int count, tr_places *places, tr_error *err) {
    tr_places_free(places);
    size_t items = all->request.item_count;
    places->maps = calloc(items + 1, sizeof(tr_map *));
    if (!places->maps) return tr_fail_memory(err);
    for (size_t i = 0; i < items; places->count = ++i) {
        if (is_replicated(&all->request.items[i])) continue;
        size_t twin = common_twin(all, count, i);
        places->maps[i] = twin == i ? merge_places(all, count, i) : tr_map_hold(places->maps[twin]);
        if (!places->maps[i]) return tr_fail_memory(err);
    }
    return TR_OK;
}

static tr_status merge_view(const opened *all, int count, size_t i, tr_item *item, tr_error *err) {
    tr_segment *segments = TR_NEW(all->request.arena, tr_segment, count + 1);
    int64_t *numbers = TR_NEW(all->request.arena, int64_t, 2), size = 0;
    if (!segments || !numbers) return tr_fail_memory(err);
    size_t used = 0;
    for (const opened *o = all; o < all + count; size += o++->shares[i].size)
        if (o->shares[i].size > 0) segments[used++] = (tr_segment){size, o->shares[i].data};
    segments[used].first = numbers[0] = size;
    numbers[1] = item->variable.type->bytes;
    item->view = (tr_view){.data = segments->data,
                           .element = item->variable.type,
                           .rank = 1,
                           .count = &numbers[0],
                           .stride = &numbers[1],
                           .size = size,
                           .segments = used > 1 ? segments : NULL,
                           .segment_count = used};
    return TR_OK;
}

tr_status tr_packages_merge(char *const *packages, int count, tr_places *places,
                            tr_request *request, tr_error *err) {
    opened *all = TR_NEW(request->arena, opened, count);
    if (!all) return tr_fail_memory(err);
    tr_status rc = TR_OK;
    for (int c = 0; rc == TR_OK && c < count; c++)
        rc = open_package(packages[c], request->arena, &all[c], err);
    if (rc == TR_OK && all->with_places) rc = renew_places(all, count, places, err);
    /* Places that could not be kept must not be mistaken for older ones by the next packages. */
    if (rc == TR_OK && places->count != all->request.item_count) rc = tr_fail_memory(err);
    if (rc != TR_OK) {
        tr_places_free(places);
        return rc;
    }
    *request = all->request;
    for (size_t i = 0; rc == TR_OK && i < request->item_count; i++) {
        request->items[i].map = places->maps[i];
        rc = merge_view(all, count, i, &request->items[i], err);
    }
    return rc;
}

void tr_places_free(tr_places *places) {
    for (size_t i = 0; i < places->count; i++) tr_map_drop(places->maps[i]);
    free((void *)places->maps);
    *places = (tr_places){0};
}
