#include "plan/tiling.h"

#include "plan/map.h"

#include <stdlib.h>
#include <string.h>

/* `shape` is the tile's stored one, which `count` may not fill. */
static void select_box(const tr_tile *tile, const int64_t *shape, const tr_selection *box,
                       tr_arena *arena, tr_message *found) {
    int64_t numbers[2 * (TR_MAX_DIMS + 1)], local = 0;
    int ndims = box->ndims;
    for (int d = 0; d < ndims; d++) {
        int64_t own = box->start ? box->start[d] : 0, first = tr_max(own, tile->start[d]);
        numbers[d] = first - tile->start[d];
        numbers[ndims + d] = tr_min(own + box->count[d], tile->start[d] + tile->count[d]) - first;
        if (numbers[ndims + d] <= 0) return;
        local = local * box->count[d] + first - own;
    }
    int64_t *kept = tr_message_allocate(found, arena, 2 * (size_t)ndims, sizeof *kept);
    if (!kept) return;
    memcpy(kept, numbers, 2 * (size_t)ndims * sizeof *kept);
    tr_tiled tiled = {tile->part, tr_selection_box(ndims, shape, kept, kept + ndims)};
    tiled.selection.base = tile->base;
    tiled.selection.local = box->local + local;
    tiled.selection.local_shape = box->count;
    tr_message_append(found, &tiled, sizeof tiled);
}

/* The map and the tile skip ahead of each other, so the time follows the sparser of the two. */
static bool add_spans(const tr_tile *tile, const int64_t *shape, const tr_selection *map,
                      tr_spans *spans) {
    tr_selection in_array = tr_selection_box(map->ndims, map->shape, tile->start, tile->count);
    tr_selection in_tile = tr_selection_box(map->ndims, shape, NULL, tile->count);
    for (int64_t position = 0; position < in_array.size;) {
        tr_walk walk;
        tr_span row = {0}, stored = {0};
        tr_walk_begin(&walk, &in_array, (tr_range){position, in_array.size});
        tr_walk_next(&walk, &row);
        tr_walk_begin(&walk, &in_tile, (tr_range){position, position + row.count});
        tr_walk_next(&walk, &stored);
        tr_range own = tr_selection_within(map, (tr_range){row.index, row.index + stored.count});
        tr_walk_begin(&walk, map, own);
        for (tr_span span; tr_walk_next(&walk, &span);) {
            span.index += tile->base + stored.index - row.index;
            if (!tr_spans_add(spans, span)) return false;
        }
        if (own.end == map->size) break;
        position = tr_selection_below(&in_array, tr_selection_index(map, own.end));
    }
    return true;
}

static void keep_spans(tr_spans *spans, int part, tr_arena *arena, tr_message *found) {
    tr_run *runs =
        spans->count ? tr_message_allocate(found, arena, spans->count + 1, sizeof *runs) : NULL;
    if (runs) {
        tr_spans_to_runs(spans, runs);
        tr_tiled tiled = {part, tr_selection_runs(1, NULL, runs, spans->count)};
        tr_message_append(found, &tiled, sizeof tiled);
    }
    tr_spans_free(spans);
}

void tr_tiling_select(const tr_tiling *tiling, const tr_selection *selection, tr_arena *arena,
                      tr_message *found) {
    tr_spans spans = {0};
    for (size_t i = 0; i < tiling->count; i++) {
        const tr_tile *tile = &tiling->tiles[i];
        if (!selection->runs)
            select_box(tile, tile->count, selection, arena, found);
        else
            found->failed |= !add_spans(tile, tile->count, selection, &spans);
        if (i + 1 == tiling->count || tile[1].part != tile->part)
            keep_spans(&spans, tile->part, arena, found);
    }
}

/* Whether the stored order is the array's own, but for padding at its very end. */
static bool keeps_order(int ndims, const int64_t *shape, const int64_t *chunk) {
    if (ndims == 0) return true;
    int cut = ndims - 1;
    while (cut > 0 && chunk[cut] == shape[cut]) cut--;
    return tr_product(cut, chunk) == 1 &&
           (shape[cut] % chunk[cut] == 0 || tr_product(cut, shape) == 1);
}

/* The chunks that a selection may touch, as a box of the grid of chunks. */
static void bound_chunks(const int64_t *chunk, const tr_selection *s, int64_t *grid, int64_t *first,
                         int64_t *count) {
    for (int d = 0; d < s->ndims; d++) {
        int64_t start = s->start ? s->start[d] : 0,
                end = s->runs ? s->shape[d] : start + s->count[d];
        if (s->runs && d == 0) {
            int64_t inner = tr_product(s->ndims - 1, s->shape + 1);
            start = tr_selection_index(s, 0) / inner;
            end = tr_selection_index(s, s->size - 1) / inner + 1;
        }
        grid[d] = tr_divide_up(s->shape[d], chunk[d]);
        first[d] = start / chunk[d];
        count[d] = tr_divide_up(end, chunk[d]) - first[d];
    }
}

void tr_chunks_select(const int64_t *chunk, const tr_selection *s, tr_arena *arena,
                      tr_message *found) {
    if (keeps_order(s->ndims, s->shape, chunk)) {
        tr_message_append(found, &(tr_tiled){0, *s}, sizeof(tr_tiled));
        return;
    }
    int64_t grid[TR_MAX_DIMS + 1], first[TR_MAX_DIMS + 1], count[TR_MAX_DIMS + 1];
    bound_chunks(chunk, s, grid, first, count);
    tr_selection touched = tr_selection_box(s->ndims, grid, first, count);
    tr_spans spans = {0};
    tr_walk walk;
    tr_walk_begin(&walk, &touched, (tr_range){0, touched.size});
    for (tr_span row; !found->failed && tr_walk_next(&walk, &row);)
        for (int64_t number = row.index; number < row.index + row.count; number++) {
            int64_t start[TR_MAX_DIMS + 1], inside[TR_MAX_DIMS + 1];
            tr_chunk_start(s->ndims, s->shape, chunk, number, start);
            for (int d = 0; d < s->ndims; d++) inside[d] = tr_min(chunk[d], s->shape[d] - start[d]);
            tr_tile tile = {start, inside, 0, number * tr_product(s->ndims, chunk)};
            if (s->runs)
                found->failed |= !add_spans(&tile, chunk, s, &spans);
            else
                select_box(&tile, chunk, s, arena, found);
        }
    keep_spans(&spans, 0, arena, found);
}

int64_t tr_chunks_count(int ndims, const int64_t *shape, const int64_t *chunk) {
    int64_t count = 1;
    for (int d = 0; d < ndims; d++) count *= tr_divide_up(shape[d], chunk[d]);
    return count;
}

void tr_chunk_start(int ndims, const int64_t *shape, const int64_t *chunk, int64_t number,
                    int64_t *start) {
    for (int d = ndims - 1; d >= 0; d--) {
        int64_t across = tr_divide_up(shape[d], chunk[d]);
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): `ndims` was checked on entry. */
        start[d] = number % across * chunk[d];
        number /= across;
    }
}

tr_range tr_chunks_hull(int ndims, const int64_t *shape, const int64_t *chunk, tr_range indices) {
    int64_t size = tr_product(ndims, chunk);
    if (keeps_order(ndims, shape, chunk))
        return (tr_range){indices.first / size * size, tr_round_up(indices.end, size)};
    int64_t in_array = chunk[0] * tr_product(ndims - 1, shape + 1);
    int64_t stored = size * tr_chunks_count(ndims - 1, shape + 1, chunk + 1);
    return (tr_range){indices.first / in_array * stored,
                      tr_divide_up(indices.end, in_array) * stored};
}

int64_t tr_chunks_slab(int ndims, const int64_t *shape, const int64_t *chunk) {
    int d = 0;
    while (d < ndims - 1 && chunk[d] == 1) d++;
    bool repeats = d == 0 || shape[d] % chunk[d] == 0;
    return (repeats ? chunk[d] : shape[d]) * tr_product(ndims - d - 1, shape + d + 1);
}

typedef struct box_order {
    int ndims, along;
    size_t boxes;
} box_order;

/* Boxes are equal by this if they differ only along one dimension. */
static int compare_across(const int64_t *a, const int64_t *b, const box_order *order) {
    for (int i = 0; i < 2 * order->ndims; i++)
        if (i % order->ndims != order->along && a[i] != b[i]) return tr_compare(a[i], b[i]);
    return 0;
}

static int compare_boxes(const void *x, const void *y, void *context) {
    const box_order *order = context;
    const int64_t *a = (const int64_t *)x + order->boxes, *b = (const int64_t *)y + order->boxes;
    int across = compare_across(a, b, order);
    return across ? across : tr_compare(a[order->along], b[order->along]);
}

size_t tr_boxes_merge(int ndims, int64_t *rows, size_t count, size_t stride, size_t boxes) {
    for (int d = ndims - 1; d >= 0 && count > 1; d--) {
        box_order order = {ndims, d, boxes};
        qsort_r(rows, count, stride * sizeof *rows, compare_boxes, &order);
        size_t kept = 1;
        for (size_t i = 1; i < count; i++) {
            int64_t *last = rows + (kept - 1) * stride + boxes, *box = rows + i * stride + boxes;
            if (compare_across(last, box, &order) == 0 && last[d] + last[ndims + d] == box[d])
                last[ndims + d] += box[ndims + d];
            else
                memmove(rows + kept++ * stride, rows + i * stride, stride * sizeof *rows);
        }
        count = kept;
    }
    return count;
}
