/* A *cell* is a block of the array, which becomes one mean. A cell that lies within one box is
 * finished by the box's rank. The sums of any other cell travel to a rank that follows from the
 * cell's index, so no rank needs to know another's boxes. */
#include "file/coarsen.h"

#include "base/error.h"
#include "base/type.h"
#include "comm/route.h"
#include "file/subset.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>

enum { AT_ONCE = 1024 };

typedef struct sum {
    double value, count;
} sum;

typedef struct partial_sum {
    int rank;
    int64_t index;
    sum sum;
} partial_sum;

typedef struct coarsening {
    const tr_group *group;
    const tr_item *item;
    const int64_t *factors, *shape; /* That of the means. */
    int ndims;
    tr_view plain; /* The item's, without its packing and rounding. */
    tr_packer packer;
    double missing;
    tr_message sums;           /* Of the box in hand. */
    tr_message starts, counts; /* Of the boxes of finished cells. */
    tr_message means;          /* Theirs, and then those of the cells that this rank is sent. */
    tr_message partial;
} coarsening;

static double mean_of(const coarsening *c, sum s) {
    return s.count > 0 ? s.value / s.count : c->missing;
}

/* A place in a row: the cell in hand, and its elements that are still to come. */
typedef struct cursor {
    sum *cell;
    int64_t left;
} cursor;

static void add_values(const coarsening *c, const double *values, int64_t count, cursor *at) {
    bool masked = c->item->subset->masked, is_nan = isnan(c->missing);
    for (int64_t i = 0; i < count;) {
        int64_t end = tr_min(count, i + at->left);
        sum s = *at->cell;
        for (at->left -= end - i; i < end; i++) {
            if (masked && (is_nan ? isnan(values[i]) : values[i] == c->missing)) continue;
            s.value += values[i];
            s.count++;
        }
        *at->cell = s;
        if (at->left == 0) *at = (cursor){at->cell + 1, c->factors[c->ndims - 1]};
    }
}

static bool next_place(int ndims, const int64_t *count, int64_t *at) {
    for (int d = ndims - 1; d >= 0; at[d--] = 0)
        if (++at[d] < count[d]) return true;
    return false;
}

/* Add a box's elements, from number `local` on, to the sums of the box of `cells`. */
static tr_status add_box(coarsening *c, const tr_selection *box, const tr_selection *cells,
                         tr_error *err) {
    int last = tr_last_dimension(c->ndims);
    int64_t at[TR_MAX_DIMS] = {0}, local = box->local, row = box->count[last];
    do {
        int64_t cell = 0;
        for (int d = 0; d <= last; d++)
            cell =
                cell * cells->count[d] + (box->start[d] + at[d]) / c->factors[d] - cells->start[d];
        cursor place = {TR_ITEMS(c->sums, sum) + cell,
                        c->factors[last] - box->start[last] % c->factors[last]};
        for (int64_t done = 0; done < row; done += AT_ONCE) {
            double room[AT_ONCE];
            int64_t count = tr_min(AT_ONCE, row - done);
            if (tr_packer_copy(&c->packer, TR_PACK, local + done, count, (char *)room, err) !=
                TR_OK)
                return err->status;
            add_values(c, room, count, &place);
        }
        local += row;
    } while (next_place(last, box->count, at));
    return TR_OK;
}

static void sort_out(coarsening *c, const tr_selection *cells, const tr_range *finished) {
    int64_t at[TR_MAX_DIMS] = {0}, size = tr_product(c->ndims, c->shape);
    const sum *s = TR_ITEMS(c->sums, sum);
    do {
        bool inside = true;
        int64_t index = 0;
        for (int d = 0; d < c->ndims; d++) {
            int64_t cell = cells->start[d] + at[d];
            inside &= cell >= finished[d].first && cell < finished[d].end;
            index = index * c->shape[d] + cell;
        }
        if (inside)
            tr_message_append(&c->means, &(double){mean_of(c, *s)}, sizeof(double));
        else
            tr_message_append(
                &c->partial,
                &(partial_sum){(int)tr_share_of(size, c->group->size, index), index, *s},
                sizeof(partial_sum));
        s++;
    } while (next_place(c->ndims, cells->count, at));
}

static tr_status take_box(coarsening *c, tr_selection box, bool may_finish, tr_error *err) {
    static const int64_t origin[TR_MAX_DIMS];
    if (!box.start) box.start = origin;
    int64_t first[TR_MAX_DIMS], count[TR_MAX_DIMS];
    tr_range finished[TR_MAX_DIMS] = {{0, 0}};
    for (int d = 0; d < c->ndims; d++) {
        int64_t factor = c->factors[d], end = box.start[d] + box.count[d];
        first[d] = box.start[d] / factor;
        count[d] = tr_divide_up(end, factor) - first[d];
        finished[d] = (tr_range){tr_divide_up(box.start[d], factor),
                                 end == box.shape[d] ? c->shape[d] : end / factor};
        may_finish &= tr_length(finished[d]) > 0;
    }
    if (!may_finish) finished[0] = (tr_range){0, 0};
    for (int d = 0; may_finish && d < c->ndims; d++) {
        tr_message_put(&c->starts, finished[d].first);
        tr_message_put(&c->counts, tr_length(finished[d]));
    }
    tr_selection cells = tr_selection_box(c->ndims, c->shape, first, count);
    if (!tr_message_reserve(&c->sums, (size_t)cells.size * sizeof(sum))) return tr_fail_memory(err);
    memset(c->sums.data, 0, (size_t)cells.size * sizeof(sum));
    tr_status rc = add_box(c, &box, &cells, err);
    if (rc == TR_OK) sort_out(c, &cells, finished);
    return rc;
}

static tr_status take_item(coarsening *c, tr_error *err) {
    const tr_item *item = c->item;
    tr_status rc = TR_OK;
    if (!item->decomp.map) {
        for (tr_decomp_walk walk =
                 tr_decomp_begin(&item->decomp, c->ndims, item->variable.shape, 0);
             rc == TR_OK && tr_decomp_next(&walk);)
            rc = take_box(c, walk.selection, true, err);
        return rc;
    }
    int64_t count[TR_MAX_DIMS];
    for (int d = 0; d < c->ndims; d++) count[d] = 1;
    tr_row_walk walk;
    tr_row_walk_begin(&walk, item);
    for (tr_span piece; rc == TR_OK && tr_row_walk_next(&walk, &piece);) {
        count[tr_last_dimension(c->ndims)] = piece.count;
        tr_selection row = tr_selection_box(c->ndims, item->variable.shape, walk.at, count);
        row.local = piece.local;
        rc = take_box(c, row, false, err);
    }
    return rc;
}

/* The order of a cell's sums depends on their bits alone, and not on when they arrive. */
static int by_cell(const void *x, const void *y) {
    const partial_sum *a = x, *b = y;
    int64_t bits[2];
    memcpy(&bits[0], &a->sum.value, sizeof *bits);
    memcpy(&bits[1], &b->sum.value, sizeof *bits);
    return a->index != b->index ? tr_compare(a->index, b->index) : tr_compare(bits[0], bits[1]);
}

static void merge_cells(tr_message *partial) {
    partial_sum *all = TR_ITEMS(*partial, partial_sum);
    size_t count = TR_ITEM_COUNT(*partial, partial_sum), kept = 0;
    if (count) qsort(all, count, sizeof *all, by_cell);
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || all[kept - 1].index != all[i].index) {
            all[kept++] = all[i];
            continue;
        }
        all[kept - 1].sum.value += all[i].sum.value;
        all[kept - 1].sum.count += all[i].sum.count;
    }
    partial->size = kept * sizeof *all;
}

/* The item has the finished boxes and all the means. Those of the `partial` cells come last. */
static tr_status map_cells(const coarsening *c, tr_arena *arena, tr_item *item, tr_error *err) {
    const partial_sum *cells = TR_ITEMS(c->partial, partial_sum);
    int64_t count = (int64_t)TR_ITEM_COUNT(c->partial, partial_sum);
    tr_spans spans = {0};
    bool complete = true;
    tr_row_walk walk;
    tr_row_walk_begin(&walk, item);
    for (tr_span piece; complete && tr_row_walk_next(&walk, &piece);)
        complete = tr_spans_add(&spans, piece);
    for (int64_t i = 0, end; complete && i < count; i = end) {
        for (end = i + 1; end < count && cells[end].index == cells[i].index + end - i;) end++;
        complete =
            tr_spans_add(&spans, (tr_span){cells[i].index, item->view.size - count + i, end - i});
    }
    return tr_item_remap(arena, item, &spans, complete, err);
}

/* Floats stay floats, so that their fill value and their packing apply as before. */
static tr_status take_means(coarsening *c, tr_arena *arena, tr_item *item, tr_error *err) {
    for (size_t i = 0; i < TR_ITEM_COUNT(c->partial, partial_sum); i++)
        tr_message_append(&c->means,
                          &(double){mean_of(c, TR_ITEMS(c->partial, partial_sum)[i].sum)},
                          sizeof(double));
    const tr_type *type =
        tr_kind_is_real(item->view.element->kind) ? item->view.element : c->packer.stored;
    int64_t size = (int64_t)TR_ITEM_COUNT(c->means, double), *numbers = TR_NEW(arena, int64_t, 2);
    char *values = tr_arena_array(arena, (size_t)size, (size_t)type->bytes);
    const int64_t *starts = tr_arena_copy(arena, c->starts.data, c->starts.size),
                  *counts = tr_arena_copy(arena, c->counts.data, c->counts.size);
    if (!numbers || !values || !starts || !counts || c->means.failed || c->starts.failed ||
        c->counts.failed || c->partial.failed)
        return tr_fail_memory(err);
    tr_view means = tr_view_dense(values, type, size, numbers);
    tr_view_adopt(&item->view, &means);
    item->owned = false;
    item->variable.shape = c->shape;
    if (item->decomp.kind != TR_DECOMP_REPLICATED)
        item->decomp = (tr_decomp){TR_DECOMP_BOXES, starts, counts,
                                   TR_ITEM_COUNT(c->starts, int64_t) / (size_t)c->ndims, NULL};
    return tr_convert((tr_row){values, type, type->bytes},
                      (tr_row){c->means.data, c->packer.stored, sizeof(double)}, size, 0, err);
}

static tr_status begin(coarsening *c, tr_arena *arena, tr_error *err) {
    const tr_item *item = c->item;
    if (!tr_kind_is_integer_or_real(item->view.element->kind))
        return tr_fail(
            err, TR_ERR_VALUE,
            "only integers and real numbers have a mean, and it is a %s; remove `coarsen`",
            tr_kind_name(item->view.element->kind));
    int64_t *shape = TR_NEW(arena, int64_t, c->ndims);
    if (!shape) return tr_fail_memory(err);
    for (int d = 0; d < c->ndims; d++)
        shape[d] = tr_divide_up(item->variable.shape[d], c->factors[d]);
    c->shape = shape;
    c->plain = item->view;
    c->plain.packing = NULL;
    c->plain.rounding = NULL;
    c->packer = tr_packer_make(&c->plain, tr_scalar_type(TR_FLOAT64), 0);
    c->missing = item->view.element->kind == TR_FLOAT32 ? (float)item->subset->missing
                                                        : item->subset->missing;
    return TR_OK;
}

tr_status tr_item_coarsen(const tr_group *group, tr_arena *arena, tr_item *item, tr_error *err) {
    coarsening c = {.group = group,
                    .item = item,
                    .factors = item->subset->factors,
                    .ndims = item->variable.rank};
    /* The data may hold NaN and infinities, on which an application may trap. */
    fenv_t environment;
    feholdexcept(&environment);
    tr_status rc = begin(&c, arena, err);
    if (c.shape) rc = take_item(&c, err);
    int64_t shares_cells = c.partial.size > 0;
    tr_group_max(group, &shares_cells, 1);
    if (shares_cells) {
        merge_cells(&c.partial);
        tr_route(group, &c.partial, sizeof(partial_sum));
        merge_cells(&c.partial);
    }
    if (rc == TR_OK && c.shape) rc = take_means(&c, arena, item, err);
    fesetenv(&environment);
    if (rc == TR_OK && shares_cells) rc = map_cells(&c, arena, item, err);
    item->subset->coarsens = false;
    tr_message *lists[] = {&c.sums, &c.starts, &c.counts, &c.means, &c.partial};
    for (size_t i = 0; i < TR_COUNT(lists); i++) tr_message_free(lists[i]);
    return tr_group_agree(group, rc, err);
}
