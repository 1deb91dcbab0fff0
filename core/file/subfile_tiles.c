#include "file/subfile_tiles.h"

#include "base/error.h"
#include "comm/route.h"
#include "file/subfile_folder.h"

#include <stdlib.h>
#include <string.h>

/* A tile travels as a row: 0, which is the rank that it is for; then a box with one more leading
 * dimension, which stands for the subfile. Boxes of different subfiles never touch in that one. */
static size_t row_numbers(int ndims) { return 1 + 2 * (size_t)(ndims + 1); }

static void put_row(tr_message *rows, int ndims, int part, const int64_t *start,
                    const int64_t *count) {
    tr_message_put(rows, 0);
    tr_message_put(rows, 2 * (int64_t)part);
    for (int d = 0; d < ndims; d++) tr_message_put(rows, start ? start[d] : 0);
    tr_message_put(rows, 1);
    tr_message_append(rows, count, (size_t)ndims * sizeof *count);
}

static void merge(tr_message *rows, int ndims) {
    size_t stride = row_numbers(ndims), count = TR_ITEM_COUNT(*rows, int64_t) / stride;
    rows->size = tr_boxes_merge(ndims + 1, TR_ITEMS(*rows, int64_t), count, stride, 1) * stride *
                 sizeof(int64_t);
}

static int by_subfile_and_start(const void *x, const void *y, void *context) {
    const int64_t *a = x, *b = y;
    int i = 1, last = 1 + *(const int *)context;
    while (i < last && a[i] == b[i]) i++;
    return tr_compare(a[i], b[i]);
}

/* Collective. Rank 0 gets the rows. */
static void gather_boxes(const tr_file_access *a, const tr_item *item, int part, tr_message *rows) {
    const tr_variable *v = &item->variable;
    int ndims = v->rank;
    size_t row_bytes = row_numbers(ndims) * sizeof(int64_t);
    for (tr_decomp_walk walk = tr_decomp_begin(&item->decomp, ndims, v->shape, a->group->rank);
         tr_decomp_next(&walk);)
        put_row(rows, ndims, part, walk.selection.start, walk.selection.count);
    rows->size -= rows->size % row_bytes; /* After a failure. */
    tr_route_gather(a->group, rows);
    merge(rows, ndims);
    tr_route_deliver(a->group, rows, row_bytes);
    merge(rows, ndims);
    if (rows->size)
        qsort_r(rows->data, rows->size / row_bytes, row_bytes, by_subfile_and_start, &ndims);
}

/* Small variables are not spread thinly. */
static void cut_ranges(const tr_variable *v, int parts, tr_message *rows) {
    enum { LEAST_ELEMENTS = 512 };
    int64_t size = tr_variable_size(v), units = tr_divide_up(size, LEAST_ELEMENTS);
    for (int part = 0; part < tr_min(parts, units); part++) {
        int64_t first = tr_share_start(units, parts, part) * LEAST_ELEMENTS;
        int64_t end = tr_min(size, tr_share_start(units, parts, part + 1) * LEAST_ELEMENTS);
        int64_t starts[2 * TR_MAX_DIMS * TR_MAX_DIMS], sizes[2 * TR_MAX_DIMS * TR_MAX_DIMS];
        size_t boxes = tr_range_boxes(v->rank, v->shape, first, end - first, starts, sizes);
        for (size_t at = 0; boxes-- > 0; at += (size_t)v->rank)
            put_row(rows, v->rank, part, starts + at, sizes + at);
    }
}

/* Whether an earlier variable has this key. The first is then put in the message. */
static bool put_first_with(tr_message *message, tr_message *seen, uint64_t key) {
    size_t count = TR_ITEM_COUNT(*seen, uint64_t), first = 0;
    while (first < count && TR_ITEMS(*seen, uint64_t)[first] != key) first++;
    tr_message_put(seen, (int64_t)key);
    tr_message_put(message, (int64_t)first);
    message->failed |= seen->failed;
    return first < count;
}

static void put_rows(tr_message *message, int ndims, tr_message *rows) {
    tr_message_put(message, ndims);
    tr_message_put(message, (int64_t)(TR_ITEM_COUNT(*rows, int64_t) / row_numbers(ndims)));
    tr_message_append(message, rows->data, rows->size);
    message->failed |= rows->failed;
    tr_message_free(rows);
}

static uint64_t key_of(const tr_item *item) {
    return tr_mix_all(item->coverage.signature, item->variable.shape, (size_t)item->variable.rank);
}

/* It is found without memory, since every rank must make the same exchanges. */
static size_t first_alike(const tr_request *request, const tr_item *item) {
    const tr_item *first = request->items;
    while (first->repeats || first->coverage.signature != item->coverage.signature ||
           key_of(first) != key_of(item))
        first++;
    return first->number;
}

tr_status tr_tiles_choose(tr_file_access *a, const tr_request *request,
                          const tr_aggregators *aggregators, tr_error *err) {
    uint64_t key = 1;
    TR_EACH_ITEM(item, request) key = tr_mix(key + item->repeats, (int64_t)key_of(item));
    tr_message *message = &a->tilings;
    message->cursor = 0;
    if (key == a->tiled) return TR_OK;
    tr_message_clear(message);
    TR_EACH_ITEM(item, request) {
        if (item->repeats) continue;
        size_t first = first_alike(request, item);
        tr_message_put(message, (int64_t)first);
        if (first < item->number) continue;
        tr_message rows = {0};
        bool replicated = item->decomp.kind == TR_DECOMP_REPLICATED;
        if (item->coverage.tiles && !item->decomp.map && !replicated)
            gather_boxes(a, item, tr_aggregator_before(aggregators, a->group->rank), &rows);
        else if (a->group->rank == 0)
            cut_ranges(&item->variable, replicated ? 1 : aggregators->count, &rows);
        put_rows(message, item->variable.rank, &rows);
    }
    tr_status rc = tr_group_share(a->group, TR_OK, message, err);
    a->tiled = rc == TR_OK ? key : 0;
    return rc;
}

void tr_tiles_put(tr_message *message, tr_message *seen, int ndims, const tr_parts *parts) {
    tr_message rows = {0};
    for (size_t i = 0; i < parts->count; i++) {
        const tr_part *part = &parts->parts[i];
        put_row(&rows, ndims, tr_subfile_number(part->file), part->start, part->size);
    }
    uint64_t key =
        tr_mix_all((uint64_t)ndims, TR_ITEMS(rows, int64_t), TR_ITEM_COUNT(rows, int64_t));
    if (!put_first_with(message, seen, key)) put_rows(message, ndims, &rows);
    tr_message_free(&rows);
}

static bool get_tiles(tr_message *message, int own, tr_arena *arena, tr_stored_tiles *stored) {
    int ndims = (int)tr_message_get(message);
    size_t count = (size_t)tr_message_get(message), numbers = count * row_numbers(ndims);
    int64_t *row = TR_NEW(arena, int64_t, numbers), size = 0;
    tr_tile *tiles = TR_NEW(arena, tr_tile, count);
    if (!row || !tiles) return false;
    memcpy(row, message->data + message->cursor, numbers * sizeof *row);
    message->cursor += numbers * sizeof *row;
    *stored = (tr_stored_tiles){.tiling = {count, tiles}, .digest = tr_mix_all(0, row, numbers)};
    for (size_t i = 0; i < count; i++, row += row_numbers(ndims)) {
        int part = (int)(row[1] / 2);
        if (i > 0 && part != tiles[i - 1].part) size = 0;
        tiles[i] = (tr_tile){row + 2, row + ndims + 3, part, size};
        size += tr_product(ndims, tiles[i].count);
        stored->size = tr_max(stored->size, size);
        if (part == own) stored->own_size = size;
    }
    return true;
}

tr_stored_tiles *tr_tiles_get(tr_message *message, size_t count, int own, tr_arena *arena) {
    tr_stored_tiles *all = TR_NEW(arena, tr_stored_tiles, count);
    for (size_t i = 0; all && i < count; i++) {
        size_t first = (size_t)tr_message_get(message);
        if (first < i)
            all[i] = all[first];
        else if (!get_tiles(message, own, arena, &all[i]))
            return NULL;
    }
    return all;
}
