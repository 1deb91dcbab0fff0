#include "file/subset.h"

#include "base/error.h"
#include "file/items.h"

#include <inttypes.h>
#include <string.h>

tr_status tr_subset_shape(const tr_subset *s, const int64_t *whole, int64_t *selected,
                          tr_error *err) {
    for (int d = 0; d < s->ndims; d++) {
        int64_t room = whole[d] - s->start[d], size = s->size[d] < 0 ? room : s->size[d];
        /* Without a size it takes at least one element, unless the array has none. */
        if (room < 0 || size > room || (s->size[d] < 0 && room == 0 && whole[d] > 0))
            return tr_fail(err, TR_ERR_VALUE,
                           "`select` starts at %" PRId64 " and spans %" PRId64
                           ", outside the %" PRId64 " elements of dimension %d; correct it",
                           s->start[d], s->size[d] < 0 ? 1 : size, whole[d], d);
        selected[d] = tr_divide_up(size, s->stride[d]);
    }
    return TR_OK;
}

void tr_row_walk_begin(tr_row_walk *w, const tr_item *item) {
    w->selections = tr_decomp_begin(&item->decomp, item->variable.rank, item->variable.shape, 0);
    tr_walk_begin(&w->walk, &w->selections.selection, (tr_range){0, 0});
    w->repeats = 0;
    w->rest = (tr_span){0};
}

static bool next_span(tr_row_walk *w) {
    const tr_map *map = w->selections.decomp->map;
    while (!tr_walk_next(&w->walk, &w->rest)) {
        if (!tr_decomp_next(&w->selections)) {
            if (!map || w->repeats == map->repeats.count) return false;
            w->rest = map->repeats.items[w->repeats++];
            return true;
        }
        tr_walk_begin(&w->walk, &w->selections.selection,
                      (tr_range){0, w->selections.selection.size});
    }
    return true;
}

bool tr_row_walk_next(tr_row_walk *w, tr_span *piece) {
    if (w->rest.count == 0 && !next_span(w)) return false;
    const tr_selection *s = &w->selections.selection;
    int64_t index = w->rest.index, row = s->shape[s->ndims - 1];
    for (int d = s->ndims - 1; d >= 0; index /= s->shape[d--]) w->at[d] = index % s->shape[d];
    *piece = w->rest;
    piece->count = tr_min(piece->count, row - piece->index % row);
    w->rest = (tr_span){piece->index + piece->count, piece->local + piece->count,
                        w->rest.count - piece->count};
    return true;
}

static void drop_map(void *map) { tr_map_drop(map); }

tr_status tr_item_remap(tr_arena *arena, tr_item *item, tr_spans *spans, bool complete,
                        tr_error *err) {
    tr_map *map = complete ? tr_map_create(spans, item->view.size, 0) : NULL;
    tr_spans_free(spans);
    if (!map || !tr_arena_defer(arena, drop_map, map)) return tr_fail_memory(err);
    item->decomp = (tr_decomp){.kind = TR_DECOMP_MAPPED, .map = map};
    return TR_OK;
}

/* Those of the `selected` indices of a dimension that lie among `count` of the array's. */
static tr_range selected_within(const tr_subset *s, int d, int64_t selected, int64_t first,
                                int64_t count) {
    int64_t bounds[] = {first, first + count};
    for (size_t i = 0; i < TR_COUNT(bounds); i++)
        bounds[i] =
            tr_min(selected, tr_divide_up(tr_max(0, bounds[i] - s->start[d]), s->stride[d]));
    return (tr_range){bounds[0], bounds[1]};
}

/* Add `count` elements, whose indices and local numbers lie `step` apart. */
static bool add_steps(tr_spans *spans, tr_span first, tr_span step) {
    if (step.index == 1 && step.local == 1) return first.count == 0 || tr_spans_add(spans, first);
    bool added = true;
    for (int64_t i = 0; added && i < first.count; i++)
        added = tr_spans_add(
            spans, (tr_span){first.index + i * step.index, first.local + i * step.local, 1});
    return added;
}

static tr_status select_map(tr_arena *arena, tr_item *item, const int64_t *shape, tr_error *err) {
    const tr_subset *s = item->subset;
    int last = tr_last_dimension(s->ndims);
    tr_spans spans = {0};
    bool complete = true;
    tr_row_walk walk;
    tr_row_walk_begin(&walk, item);
    for (tr_span piece; complete && tr_row_walk_next(&walk, &piece);) {
        tr_range taken = {0, 1};
        int64_t index = 0;
        for (int d = 0; d <= last && tr_length(taken) > 0; d++) {
            taken = selected_within(s, d, shape[d], walk.at[d], d == last ? piece.count : 1);
            index = index * shape[d] + taken.first;
        }
        if (tr_length(taken) == 0) continue;
        int64_t skipped = s->start[last] + taken.first * s->stride[last] - walk.at[last];
        complete = add_steps(&spans, (tr_span){index, piece.local + skipped, tr_length(taken)},
                             (tr_span){1, s->stride[last], 0});
    }
    return tr_item_remap(arena, item, &spans, complete, err);
}

static tr_status select_boxes(tr_arena *arena, tr_item *item, const int64_t *shape, tr_error *err) {
    const tr_subset *s = item->subset;
    size_t ndims = (size_t)s->ndims, most = tr_decomp_boxes(&item->decomp), kept = 0, part = 0;
    int64_t *starts = TR_NEW(arena, int64_t, 2 * most * ndims);
    tr_view *views = TR_NEW(arena, tr_view, most);
    if (!starts || !views) return tr_fail_memory(err);
    int64_t *counts = starts + most * ndims;
    tr_status rc = TR_OK;
    for (tr_decomp_walk walk = tr_decomp_begin(&item->decomp, s->ndims, item->variable.shape, 0);
         rc == TR_OK && tr_decomp_next(&walk); part++) {
        const tr_selection *box = &walk.selection;
        tr_lattice lattice;
        for (int d = 0; d < s->ndims; d++) {
            int64_t own = box->start ? box->start[d] : 0;
            tr_range taken = selected_within(s, d, shape[d], own, box->count[d]);
            starts[kept * ndims + (size_t)d] = taken.first;
            counts[kept * ndims + (size_t)d] = lattice.count[d] = tr_length(taken);
            lattice.first[d] =
                lattice.count[d] ? s->start[d] + taken.first * s->stride[d] - own : 0;
            lattice.step[d] = s->stride[d];
        }
        if (tr_product(s->ndims, lattice.count) > 0)
            rc = tr_view_select(arena, &item->view, part, s->ndims, box->count, &lattice,
                                &views[kept++], err);
    }
    tr_view selected;
    if (rc == TR_OK) rc = tr_view_join(arena, item->view.element, views, kept, &selected, err);
    if (rc != TR_OK) return rc;
    tr_view_adopt(&item->view, &selected);
    if (item->decomp.kind == TR_DECOMP_REPLICATED) return TR_OK;
    item->decomp = (tr_decomp){item->decomp.kind, starts, counts, kept, NULL};
    return TR_OK;
}

tr_status tr_item_select(tr_arena *arena, tr_item *item, tr_error *err) {
    tr_subset *s = item->subset;
    int64_t *shape = TR_NEW(arena, int64_t, s->ndims);
    if (!shape) return tr_fail_memory(err);
    memcpy(s->whole, item->variable.shape, (size_t)s->ndims * sizeof *shape);
    tr_status rc = tr_subset_shape(s, s->whole, shape, err);
    if (rc == TR_OK) rc = (item->decomp.map ? select_map : select_boxes)(arena, item, shape, err);
    item->variable.shape = shape;
    s->selects = false;
    return rc;
}

static tr_status shift_boxes(tr_arena *arena, tr_item *item, tr_error *err) {
    tr_decomp *decomp = &item->decomp;
    size_t ndims = (size_t)item->variable.rank, numbers = tr_decomp_boxes(decomp) * ndims;
    int64_t *starts = TR_NEW(arena, int64_t, numbers);
    if (!starts) return tr_fail_memory(err);
    for (size_t at = 0; at < numbers; at++)
        starts[at] = (decomp->start ? decomp->start[at] : 0) + item->subset->start[at % ndims];
    decomp->start = starts;
    if (!decomp->count) decomp->count = item->variable.shape;
    return TR_OK;
}

static tr_status spread_rows(tr_arena *arena, tr_item *item, const int64_t *whole, tr_error *err) {
    const tr_subset *s = item->subset;
    tr_spans spans = {0};
    bool complete = true;
    tr_row_walk walk;
    tr_row_walk_begin(&walk, item);
    for (tr_span piece; complete && tr_row_walk_next(&walk, &piece);) {
        piece.index = 0;
        for (int d = 0; d < s->ndims; d++)
            piece.index = piece.index * whole[d] + s->start[d] + walk.at[d] * s->stride[d];
        complete =
            add_steps(&spans, piece, (tr_span){s->stride[tr_last_dimension(s->ndims)], 1, 0});
    }
    return tr_item_remap(arena, item, &spans, complete, err);
}

tr_status tr_item_spread(tr_arena *arena, tr_item *item, const int64_t *whole, tr_error *err) {
    tr_subset *s = item->subset;
    bool adjoins = !item->decomp.map;
    for (int d = 0; d < s->ndims; d++) adjoins &= s->stride[d] == 1 || item->variable.shape[d] <= 1;
    tr_status rc = adjoins ? shift_boxes(arena, item, err) : spread_rows(arena, item, whole, err);
    item->variable.shape = whole;
    s->selects = false;
    return rc;
}

/* Copy `rows` rows of numbers or pointers without the columns that are `dropped`. */
static bool drop_columns(tr_arena *arena, const void **table, size_t item_bytes, size_t rows,
                         int columns, uint64_t dropped) {
    if (!*table) return true;
    const char *from = *table;
    char *to = tr_arena_array(arena, rows * (size_t)columns, item_bytes);
    *table = to;
    for (size_t at = 0; to && at < rows * (size_t)columns; at++, from += item_bytes)
        if (!(dropped >> at % (size_t)columns & 1)) to = mempcpy(to, from, item_bytes);
    return *table;
}

tr_status tr_item_squeeze(tr_arena *arena, tr_item *item, int ndims, tr_error *err) {
    tr_variable *v = &item->variable;
    tr_decomp *decomp = &item->decomp;
    uint64_t dropped = 0;
    for (int d = 0; d < ndims; d++) dropped |= (uint64_t)(v->shape[d] == 1) << d;
    if (!dropped) return TR_OK;
    size_t boxes = tr_decomp_boxes(decomp), bytes = sizeof(int64_t);
    if (!drop_columns(arena, (const void **)&v->shape, bytes, 1, v->rank, dropped) ||
        !drop_columns(arena, (const void **)&v->compress.chunk, bytes, 1, v->rank, dropped) ||
        !drop_columns(arena, (const void **)&v->dimensions, sizeof(char *), 1, v->rank, dropped) ||
        !drop_columns(arena, (const void **)&decomp->start, bytes, boxes, v->rank, dropped) ||
        !drop_columns(arena, (const void **)&decomp->count, bytes, boxes, v->rank, dropped))
        return tr_fail_memory(err);
    v->rank -= __builtin_popcountll(dropped);
    if (decomp->kind != TR_DECOMP_BOX && decomp->kind != TR_DECOMP_PLACED) return TR_OK;
    /* A box may have been empty in a dimension that has gone. */
    decomp->kind = TR_DECOMP_BOXES;
    decomp->box_count = item->view.size > 0;
    return TR_OK;
}
