#include "server/forwarded.h"

#include "base/error.h"
#include "base/pages.h"
#include "file/serialize.h"

#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 64 };

static int64_t aligned(int64_t bytes) { return tr_divide_up(bytes, LINE_BYTES) * LINE_BYTES; }

static bool is_replicated(const tr_item *item) { return item->decomp.kind == TR_DECOMP_REPLICATED; }

static int64_t elements_sent(const tr_forwarded *forwarded, const tr_item *item) {
    return is_replicated(item) && !forwarded->is_first ? 0 : item->view.size;
}

/* The number of the first item that has the same map; after its own, the runs. */
static void put_map(tr_message *message, const tr_request *request, const tr_item *item) {
    const tr_map *map = item->decomp.map;
    const tr_item *twin = request->items;
    while (twin->decomp.map != map) twin++;
    tr_message_put(message, twin - request->items);
    if (twin != item) return;
    tr_message_put(message, (int64_t)map->run_count);
    tr_message_put_bytes(message, map->runs, (map->run_count + 1) * sizeof *map->runs);
}

tr_status tr_forwarded_describe(tr_forwarded *forwarded, tr_error *err) {
    const tr_request *request = forwarded->request;
    tr_message *message = &forwarded->description;
    tr_message_put_text(message, request->path);
    tr_message_put_bytes(message, &request->history, sizeof request->history);
    tr_message_put_attributes(message, request->attributes, request->attribute_count);
    tr_message_put(message, request->key ? request->key - request->items : -1);
    tr_message_put(message, forwarded->with_maps);
    tr_message_put(message, (int64_t)request->item_count);
    int64_t bytes = 0;
    for (const tr_item *item = request->items; item < request->items + request->item_count;
         item++) {
        size_t boxes = tr_decomp_boxes(&item->decomp);
        size_t dims_bytes = boxes * (size_t)item->variable.rank * sizeof(int64_t);
        tr_message_put_text(message, item->symbol);
        tr_message_put_variable(message, &item->variable);
        tr_message_put(message, is_replicated(item) || item->decomp.map ? item->decomp.kind
                                                                        : TR_DECOMP_BOXES);
        tr_message_put(message, item->partial);
        tr_message_put(message, item->physical && !item->view.packing);
        tr_message_put(message, (int64_t)boxes);
        tr_message_put_bytes(message, item->decomp.start, dims_bytes);
        tr_message_put_bytes(message, item->decomp.count, dims_bytes);
        tr_message_put(message, elements_sent(forwarded, item));
        if (forwarded->with_maps && item->decomp.map) put_map(message, request, item);
        bytes += aligned(elements_sent(forwarded, item) * item->variable.type->bytes);
    }
    forwarded->bytes = LINE_BYTES + aligned((int64_t)message->size) + bytes;
    return message->failed ? tr_fail_memory(err) : TR_OK;
}

tr_status tr_forwarded_fill(const tr_forwarded *forwarded, char *payload, tr_error *err) {
    const tr_message *message = &forwarded->description;
    memcpy(payload, &message->size, sizeof message->size);
    memcpy(payload + LINE_BYTES, message->data, message->size);
    payload += LINE_BYTES + aligned((int64_t)message->size);
    for (size_t i = 0; i < forwarded->request->item_count; i++) {
        const tr_item *item = &forwarded->request->items[i];
        tr_packer packer = tr_packer_make(&item->view, item->variable.type, 0);
        int64_t count = elements_sent(forwarded, item);
        if (tr_packer_copy(&packer, TR_PACK_STREAMING, 0, count, payload, err) != TR_OK)
            return tr_fail_within(err, "'%s'", item->symbol);
        payload += aligned(count * packer.stored->bytes);
    }
    tr_copy_streaming_end();
    return TR_OK;
}

/* One client's share of an item. */
typedef struct share {
    char *data;
    int64_t size, twin, run_count;
    const tr_run *runs;
} share;

typedef struct opened {
    tr_request request;
    bool with_maps;
    share *shares;
} opened;

static tr_status open_payload(char *payload, tr_arena *arena, opened *o, tr_error *err) {
    tr_message message = {.data = payload + LINE_BYTES};
    memcpy(&message.size, payload, sizeof message.size);
    char *data = message.data + aligned((int64_t)message.size);
    tr_request *request = &o->request;
    request->arena = arena;
    request->path = tr_message_get_bytes(&message);
    memcpy(&request->history, tr_message_get_bytes(&message), sizeof request->history);
    request->attributes = tr_message_get_attributes(&message, arena, &request->attribute_count);
    int64_t key = tr_message_get(&message);
    o->with_maps = tr_message_get(&message);
    request->item_count = (size_t)tr_message_get(&message);
    request->items = TR_NEW(arena, tr_item, request->item_count);
    o->shares = TR_NEW(arena, share, request->item_count);
    if (!request->items || !o->shares) return tr_fail_memory(err);
    if (key >= 0) request->key = &request->items[key];
    for (size_t i = 0; i < request->item_count && !message.failed; i++) {
        tr_item *item = &request->items[i];
        share *s = &o->shares[i];
        item->symbol = tr_message_get_bytes(&message);
        item->variable = tr_message_get_variable(&message, arena);
        item->decomp.kind = (tr_decomp_kind)tr_message_get(&message);
        item->partial = tr_message_get(&message);
        item->physical = tr_message_get(&message);
        item->decomp.box_count = (size_t)tr_message_get(&message);
        item->decomp.start = tr_message_get_bytes(&message);
        item->decomp.count = tr_message_get_bytes(&message);
        *s = (share){.data = data, .size = tr_message_get(&message), .twin = -1};
        data += aligned(s->size * item->variable.type->bytes);
        if (o->with_maps && item->decomp.kind == TR_DECOMP_MAPPED)
            s->twin = tr_message_get(&message);
        if (s->twin != (int64_t)i) continue;
        s->run_count = tr_message_get(&message);
        s->runs = tr_message_get_bytes(&message);
    }
    return message.failed ? tr_fail_memory(err) : TR_OK;
}

static tr_map *merge_maps(const opened *all, int count, size_t item) {
    tr_spans spans = {0};
    int64_t first = 0;
    bool fits = true;
    for (const opened *o = all; o < all + count; first += o++->shares[item].size) {
        const share *s = &o->shares[o->shares[item].twin];
        for (int64_t i = 0; fits && i < s->run_count; i++)
            fits = tr_spans_add(&spans, (tr_span){s->runs[i].index, first + s->runs[i].local,
                                                  s->runs[i + 1].position - s->runs[i].position});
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

static tr_status renew_maps(const opened *all, int count, tr_forwarded_maps *kept, tr_error *err) {
    tr_forwarded_maps_free(kept);
    size_t items = all->request.item_count;
    kept->maps = calloc(items + 1, sizeof(tr_map *));
    if (!kept->maps) return tr_fail_memory(err);
    for (size_t i = 0; i < items; kept->count = ++i) {
        if (all->request.items[i].decomp.kind != TR_DECOMP_MAPPED) continue;
        size_t twin = common_twin(all, count, i);
        kept->maps[i] = twin == i ? merge_maps(all, count, i) : tr_map_hold(kept->maps[twin]);
        if (!kept->maps[i]) return tr_fail_memory(err);
    }
    return TR_OK;
}

static tr_status merge_view(const opened *all, int count, size_t i, tr_item *item, tr_error *err) {
    tr_view_part *parts = TR_NEW(all->request.arena, tr_view_part, count + 1);
    int64_t *numbers = TR_NEW(all->request.arena, int64_t, 2), size = 0;
    if (!parts || !numbers) return tr_fail_memory(err);
    size_t used = 0;
    for (const opened *o = all; o < all + count; size += o++->shares[i].size)
        if (o->shares[i].size > 0) parts[used++] = (tr_view_part){size, o->shares[i].data, NULL};
    parts[used].first = numbers[0] = size;
    numbers[1] = item->variable.type->bytes;
    item->view = (tr_view){.data = parts->data,
                           .element = item->variable.type,
                           .ndims = 1,
                           .count = &numbers[0],
                           .stride = &numbers[1],
                           .size = size,
                           .parts = used > 1 ? parts : NULL,
                           .part_count = used};
    return TR_OK;
}

static tr_status merge_boxes(const opened *all, int count, size_t i, tr_error *err) {
    tr_item *item = &all->request.items[i];
    size_t ndims = (size_t)item->variable.rank, most = 0, boxes = 0;
    for (const opened *o = all; o < all + count; o++) most += o->request.items[i].decomp.box_count;
    int64_t *starts = TR_NEW(all->request.arena, int64_t, 2 * most * ndims);
    if (!starts) return tr_fail_memory(err);
    int64_t *counts = starts + most * ndims;
    for (const opened *o = all; o < all + count; o++) {
        const tr_decomp *own = &o->request.items[i].decomp;
        if (o->shares[i].size == 0) continue;
        for (size_t at = 0; at < own->box_count * ndims; at++) {
            starts[boxes * ndims + at] = own->start ? own->start[at] : 0;
            counts[boxes * ndims + at] = own->count ? own->count[at] : item->variable.shape[at];
        }
        boxes += own->box_count;
    }
    item->decomp =
        (tr_decomp){.kind = TR_DECOMP_BOXES, .start = starts, .count = counts, .box_count = boxes};
    return TR_OK;
}

tr_status tr_forwarded_merge(const tr_payloads *payloads, tr_forwarded_maps *kept,
                             tr_request *request, tr_error *err) {
    int count = payloads->count;
    opened *all = TR_NEW(request->arena, opened, count);
    if (!all) return tr_fail_memory(err);
    tr_status rc = TR_OK;
    for (int c = 0; rc == TR_OK && c < count; c++)
        rc = open_payload(payloads->items[c], request->arena, &all[c], err);
    if (rc == TR_OK && all->with_maps) rc = renew_maps(all, count, kept, err);
    /* Maps that could not be kept must not be mistaken for older ones by the next payloads. */
    if (rc == TR_OK && kept->count != all->request.item_count) rc = tr_fail_memory(err);
    if (rc != TR_OK) {
        tr_forwarded_maps_free(kept);
        return rc;
    }
    *request = all->request;
    for (size_t i = 0; rc == TR_OK && i < request->item_count; i++) {
        request->items[i].decomp.map = kept->maps[i];
        rc = merge_view(all, count, i, &request->items[i], err);
        if (rc == TR_OK && request->items[i].decomp.kind == TR_DECOMP_BOXES)
            rc = merge_boxes(all, count, i, err);
    }
    return rc;
}

void tr_forwarded_maps_free(tr_forwarded_maps *kept) {
    for (size_t i = 0; i < kept->count; i++) tr_map_drop(kept->maps[i]);
    free((void *)kept->maps);
    *kept = (tr_forwarded_maps){0};
}
