#include "file/replicate.h"

#include "base/error.h"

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

/* Move on by one batch, and return its size. It is copied if there is a `buffer`. */
static int64_t next_batch(const tr_file_access *a, const tr_request *request,
                          const tr_operand *operands, cursor *at, tr_direction direction,
                          char *buffer) {
    int64_t used = 0;
    tr_error impossible;
    for (; at->item < request->item_count; *at = (cursor){at->item + 1, 0}) {
        const tr_packer *packer = &operands[at->item].packer;
        if (!is_broadcast(a, &request->items[at->item]) || packer->stored->bytes == 0) continue;
        int64_t room = tr_divide_up(tr_max(0, BATCH_BYTES - used), packer->stored->bytes);
        int64_t count = tr_min(packer->view->size - at->local, room);
        if (buffer) tr_packer_copy(packer, direction, at->local, count, buffer + used, &impossible);
        used += count * packer->stored->bytes;
        at->local += count;
        if (at->local < packer->view->size) break;
    }
    return used;
}

static void copy_within(const tr_packer *packer, int64_t from, int64_t to, int64_t size,
                        char *buffer) {
    tr_error impossible;
    int64_t step = tr_max(1, BATCH_BYTES / tr_max(1, packer->stored->bytes));
    for (int64_t done = 0; done < size; done += step) {
        tr_packer_copy(packer, TR_PACK, from + done, tr_min(step, size - done), buffer,
                       &impossible);
        tr_packer_copy(packer, TR_UNPACK, to + done, tr_min(step, size - done), buffer,
                       &impossible);
    }
}

static void fill_repeats(const tr_map *map, const tr_packer *packer, char *buffer) {
    tr_selection unique = tr_selection_runs(0, NULL, map->runs, map->run_count);
    for (size_t i = 0; i < map->repeats.count; i++) {
        tr_span repeat = map->repeats.items[i];
        tr_walk walk;
        tr_walk_begin(
            &walk, &unique,
            tr_selection_within(&unique, (tr_range){repeat.index, repeat.index + repeat.count}));
        for (tr_span span; tr_walk_next(&walk, &span); repeat.local += span.count)
            copy_within(packer, span.local, repeat.local, span.count, buffer);
    }
}

void tr_replicate(const tr_file_access *a, const tr_request *request, const tr_operand *operands) {
    char *buffer = a->context->buffers.window.data;
    bool sends = a->group->rank == 0;
    for (cursor at = {0, 0}; at.item < request->item_count;) {
        cursor start = at;
        int64_t bytes = next_batch(a, request, operands, &at, TR_PACK, sends ? buffer : NULL);
        tr_group_broadcast(a->group, buffer, (size_t)bytes);
        if (!sends && bytes > 0) next_batch(a, request, operands, &start, TR_UNPACK, buffer);
    }
    TR_EACH_ITEM(item, request) {
        if (has_repeats(item))
            fill_repeats(item->decomp.map, &operands[item->number].packer, buffer);
    }
}
