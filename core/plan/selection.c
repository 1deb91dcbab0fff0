#include "plan/selection.h"

static int64_t start_of(const tr_selection *selection, int d) {
    return selection->start ? selection->start[d] : 0;
}

tr_selection tr_selection_box(int ndims, const int64_t *shape, const int64_t *start,
                              const int64_t *count) {
    return (tr_selection){.ndims = ndims,
                          .shape = shape,
                          .start = start,
                          .count = count,
                          .size = tr_product(ndims, count)};
}

tr_selection tr_selection_runs(int ndims, const int64_t *shape, const tr_run *runs, size_t count) {
    return (tr_selection){.ndims = ndims,
                          .shape = shape,
                          .runs = runs,
                          .run_count = count,
                          .size = runs[count].position};
}

static int64_t runs_below(const tr_selection *selection, int64_t index) {
    const tr_run *run = selection->runs;
    if (selection->run_count == 0 || index <= run->index) return run->position;
    run += tr_last_at_most(&run->index, sizeof *run, selection->run_count, index);
    return run->position + tr_min(index - run->index, run[1].position - run->position);
}

int64_t tr_selection_below(const tr_selection *selection, int64_t index) {
    if (selection->runs) return runs_below(selection, index);
    index -= selection->base;
    if (selection->size == 0 || index <= 0) return 0;
    int64_t in_array = tr_product(selection->ndims, selection->shape), in_box = selection->size;
    if (index >= in_array) return in_box;
    int64_t position = 0;
    for (int d = 0; d < selection->ndims; d++) {
        in_array /= selection->shape[d];
        in_box /= selection->count[d];
        int64_t inside = index / in_array - start_of(selection, d);
        if (inside < 0) break;
        position += tr_min(inside, selection->count[d]) * in_box;
        if (inside >= selection->count[d]) break;
        index %= in_array;
    }
    return position;
}

size_t tr_selection_run_at(const tr_selection *selection, int64_t position) {
    return tr_last_at_most(&selection->runs->position, sizeof(tr_run), selection->run_count,
                           position);
}

int64_t tr_selection_index(const tr_selection *selection, int64_t position) {
    tr_walk walk;
    tr_span span = {0};
    tr_walk_begin(&walk, selection, (tr_range){position, position + 1});
    tr_walk_next(&walk, &span);
    return span.index;
}

/* A row takes in every trailing dimension that the box covers whole, and one more. */
static int outer_dimensions(const tr_selection *box) {
    int outer = box->ndims > 0 ? box->ndims - 1 : 0;
    while (outer > 0 && box->count[outer] == box->shape[outer] &&
           (!box->local_shape || box->count[outer] == box->local_shape[outer]))
        outer--;
    return outer;
}

int64_t tr_selection_pieces(const tr_selection *selection) {
    if (selection->size == 0) return 0;
    if (!selection->runs) return tr_product(outer_dimensions(selection), selection->count);
    int64_t pieces = 1;
    for (const tr_run *run = selection->runs + 1; run < selection->runs + selection->run_count;
         run++)
        pieces += run->index - run[-1].index != run->position - run[-1].position;
    return pieces;
}

int64_t tr_selection_span(const tr_selection *selection, tr_range positions) {
    if (!selection->runs && !selection->local_shape) return selection->local + positions.first;
    tr_walk walk;
    tr_span span;
    tr_walk_begin(&walk, selection, positions);
    return tr_walk_next(&walk, &span) && span.count == tr_length(positions) ? span.local : -1;
}

void tr_walk_begin(tr_walk *walk, const tr_selection *selection, tr_range positions) {
    walk->selection = selection;
    walk->position = positions.first;
    walk->end = positions.end;
    walk->run = NULL;
    walk->outer = 0;
    walk->row = 1;
    walk->column = 0;
    walk->index = selection->base;
    walk->local = selection->local;
    if (tr_length(positions) <= 0) return;
    if (selection->runs) {
        walk->run = &selection->runs[tr_selection_run_at(selection, positions.first)];
        return;
    }
    walk->outer = outer_dimensions(selection);
    for (int d = walk->outer; d < selection->ndims; d++) walk->row *= selection->count[d];
    walk->column = positions.first % walk->row;
    const int64_t *local_shape = selection->local_shape ? selection->local_shape : selection->count;
    int64_t rows = positions.first / walk->row, step = 1, local_step = 1;
    for (int d = selection->ndims - 1; d >= 0; d--) {
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): `ndims` was checked on entry. */
        walk->step[d] = step;
        walk->local_step[d] = local_step;
        walk->at[d] = 0;
        if (d < walk->outer) {
            walk->at[d] = rows % selection->count[d];
            rows /= selection->count[d];
        }
        walk->index += (start_of(selection, d) + walk->at[d]) * step;
        walk->local += walk->at[d] * local_step;
        step *= selection->shape[d];
        local_step *= local_shape[d];
    }
}

bool tr_walk_next_piece(tr_walk *walk, tr_span *piece) {
    if (!tr_walk_next(walk, piece)) return false;
    tr_span next;
    while (walk->run && walk->position < walk->end &&
           walk->run->index == piece->index + piece->count && tr_walk_next(walk, &next))
        piece->count += next.count;
    return true;
}
