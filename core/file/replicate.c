#include "file/replicate.h"

#include "base/error.h"
#include "filter/bounce/copy.h"

#define BATCH_BYTES TR_MIB

static bool is_broadcast(const tr_file_access *a, const tr_item *item) {
    return item->decomp.kind == TR_DECOMP_REPLICATED && a->group->size > 1;
}

static bool has_repeats(const tr_item *item) {
    return item->decomp.map && item->decomp.map->repeats.count;
}

tr_status tr_replicate_prepare(const tr_file_access *a, const tr_request *request,
                               tr_operand **operands, tr_error *err) {
    *operands = TR_NEW(request->arena, tr_operand, request->item_count);
    if (!*operands) return tr_fail_memory(err);
    int64_t total = 0, largest = 0;
    TR_EACH_ITEM(item, request) {
        if (!is_broadcast(a, item) && !has_repeats(item)) continue;
        const tr_type *type = NULL;
        tr_view *view = tr_arena_copy(request->arena, &item->view, sizeof *view);
        if (!view) return tr_fail_memory(err);
        if (tr_stored_type(request->arena, view->element, TR_OPAQUE, &type, err) != TR_OK)
            return err->status;
        view->packing = NULL;
        (*operands)[item->number].packer = tr_packer_make(view, type, 0);
        total += view->size * type->bytes;
        largest = tr_max(largest, type->bytes);
    }
    return total ? tr_pages_reserve(&a->context->buffers.window,
                                    tr_min(total, BATCH_BYTES + largest), err)
                 : TR_OK;
}

/* A place among the replicated elements of all items. */
typedef struct cursor {
    size_t item;
    int64_t local;
} cursor;

typedef struct replication {
    const tr_file_access *access;
    const tr_request *request;
    const tr_operand *operands;
    char *buffer;
    tr_status status; /* Only a GPU's copy can fail, and the rank still joins each broadcast. */
    tr_error *err;
} replication;

static void note(replication *r, size_t item, tr_status rc) {
    if (rc != TR_OK) r->status = tr_fail_within(r->err, "'%s'", r->request->items[item].symbol);
}

/* Move on by one batch, and return its size. */
static int64_t next_batch(replication *r, cursor *at, tr_direction direction, bool copies) {
    int64_t used = 0;
    for (; at->item < r->request->item_count; *at = (cursor){at->item + 1, 0}) {
        const tr_packer *packer = &r->operands[at->item].packer;
        if (!is_broadcast(r->access, &r->request->items[at->item]) || packer->stored->bytes == 0)
            continue;
        int64_t room = tr_divide_up(tr_max(0, BATCH_BYTES - used), packer->stored->bytes);
        int64_t count = tr_min(packer->view->size - at->local, room);
        if (copies && r->status == TR_OK)
            note(r, at->item,
                 tr_packer_copy(packer, direction, at->local, count, r->buffer + used, r->err));
        used += count * packer->stored->bytes;
        at->local += count;
        if (at->local < packer->view->size) break;
    }
    return used;
}

/* Copies within a view, which wait until they fill the buffer so that a GPU gets them together. */
typedef struct repeats {
    const tr_packer *packer;
    int64_t elements, most_elements;
    int count;
    struct {
        int64_t from, to, count;
    } at[512];
} repeats;

static tr_status copy_side(const repeats *list, tr_direction direction, char *buffer,
                           tr_error *err) {
    const tr_view_device *device = list->packer->view->device;
    tr_device_batch batch = {.packer = list->packer, .direction = direction};
    tr_status rc = TR_OK;
    for (int i = 0; rc == TR_OK && i < list->count; i++) {
        int64_t local = direction == TR_UNPACK ? list->at[i].to : list->at[i].from;
        rc = device
                 ? tr_device_batch_add(&batch, local, list->at[i].count, buffer, err)
                 : tr_packer_copy(list->packer, direction, local, list->at[i].count, buffer, err);
        buffer += list->at[i].count * list->packer->stored->bytes;
    }
    if (rc == TR_OK && device) rc = tr_device_batch_flush(&batch, err);
    return rc == TR_OK && device ? tr_bounce_wait(device->bounce, err) : rc;
}

static tr_status flush_repeats(repeats *list, char *buffer, tr_error *err) {
    tr_status rc = copy_side(list, TR_PACK, buffer, err);
    if (rc == TR_OK) rc = copy_side(list, TR_UNPACK, buffer, err);
    list->count = 0;
    list->elements = 0;
    return rc;
}

static tr_status add_repeat(repeats *list, int64_t from, int64_t to, int64_t size, char *buffer,
                            tr_error *err) {
    tr_status rc = TR_OK;
    for (int64_t done = 0, count; rc == TR_OK && done < size; done += count) {
        count = tr_min(size - done, list->most_elements - list->elements);
        list->at[list->count].from = from + done;
        list->at[list->count].to = to + done;
        list->at[list->count++].count = count;
        list->elements += count;
        if (list->count == TR_COUNT(list->at) || list->elements == list->most_elements)
            rc = flush_repeats(list, buffer, err);
    }
    return rc;
}

static tr_status fill_repeats(const tr_map *map, const tr_packer *packer, char *buffer,
                              tr_error *err) {
    tr_selection unique = tr_selection_runs(0, NULL, map->runs, map->run_count);
    repeats list = {.packer = packer,
                    .most_elements = tr_max(1, BATCH_BYTES / tr_max(1, packer->stored->bytes))};
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < map->repeats.count; i++) {
        tr_span repeat = map->repeats.items[i];
        tr_walk walk;
        tr_walk_begin(
            &walk, &unique,
            tr_selection_within(&unique, (tr_range){repeat.index, repeat.index + repeat.count}));
        for (tr_span span; rc == TR_OK && tr_walk_next(&walk, &span); repeat.local += span.count)
            rc = add_repeat(&list, span.local, repeat.local, span.count, buffer, err);
    }
    return rc == TR_OK ? flush_repeats(&list, buffer, err) : rc;
}

tr_status tr_replicate(const tr_file_access *a, const tr_request *request,
                       const tr_operand *operands, tr_error *err) {
    replication r = {a, request, operands, a->context->buffers.window.data, TR_OK, err};
    bool sends = a->group->rank == 0;
    for (cursor at = {0, 0}; at.item < request->item_count;) {
        cursor start = at;
        int64_t bytes = next_batch(&r, &at, TR_PACK, sends);
        tr_group_broadcast(a->group, r.buffer, (size_t)bytes);
        if (!sends && bytes > 0) next_batch(&r, &start, TR_UNPACK, true);
    }
    TR_EACH_ITEM(item, request) {
        if (has_repeats(item) && r.status == TR_OK)
            note(&r, (size_t)(item - request->items),
                 fill_repeats(item->decomp.map, &operands[item->number].packer, r.buffer, err));
    }
    return r.status;
}
