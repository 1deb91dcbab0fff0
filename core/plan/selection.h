/* A set of an array's elements: a box, or a list of runs.
 *
 * Three numbers name an element. Its *index* is its place in the array, in C order. Its *position*
 * is its place among the selected elements, in the same order. Its *local* number is its place in
 * the owner's memory, ghost cells left out. Since positions rise with indices, the part of a
 * selection inside any range of the array is one range of positions: that is all a plan needs. */
#ifndef TR_PLAN_SELECTION_H
#define TR_PLAN_SELECTION_H

#include "base/arith.h"

#include <tailrace/types.h>

/* Its length is the next run's position minus its own, so a list ends with one extra entry. */
typedef struct tr_run {
    int64_t index, local, position;
} tr_run;

typedef struct tr_selection {
    int ndims;
    const int64_t *shape;         /* Of the array. */
    const int64_t *start, *count; /* Of the box, unless there are runs. A NULL start is all 0. */
    const tr_run *runs;           /* Rising, not overlapping. */
    size_t run_count;
    int64_t size; /* One more than the last position. */
    /* For a box that is a part of something larger, such as one chunk's share of a rank's box. */
    int64_t base;               /* The index of the array's first element. */
    int64_t local;              /* The local number of the box's first element. */
    const int64_t *local_shape; /* Of the memory that it lies in; NULL for `count`. */
} tr_selection;

/* Elements whose indices and local numbers both follow one another. */
typedef struct tr_span {
    int64_t index, local, count;
} tr_span;

/* `repeat` spans of one length, at constant distances. */
typedef struct tr_rows {
    tr_span first;
    int64_t repeat, index_stride, local_stride;
} tr_rows;

tr_selection tr_selection_box(int ndims, const int64_t *shape, const int64_t *start,
                              const int64_t *count);
tr_selection tr_selection_runs(int ndims, const int64_t *shape, const tr_run *runs, size_t count);

/* The position of the first selected element whose index is at least `index`. */
int64_t tr_selection_below(const tr_selection *selection, int64_t index);
/* The positions of the selected elements among `indices`. */
static inline tr_range tr_selection_within(const tr_selection *selection, tr_range indices) {
    return (tr_range){tr_selection_below(selection, indices.first),
                      tr_selection_below(selection, indices.end)};
}
/* The index of the element at `position`. */
int64_t tr_selection_index(const tr_selection *selection, int64_t position);
/* The run that holds `position`. */
size_t tr_selection_run_at(const tr_selection *selection, int64_t position);
/* In how many separate pieces the selection lies in the array. */
int64_t tr_selection_pieces(const tr_selection *selection);
/* The local number of the first of `positions`, if the others follow it in memory; otherwise -1. */
int64_t tr_selection_span(const tr_selection *selection, tr_range positions);

/* Visits a range of positions in order. */
typedef struct tr_walk {
    const tr_selection *selection;
    int64_t position, end;
    const tr_run *run;
    int outer;            /* A box's dimensions that lie outside its rows. */
    int64_t row, column;  /* The row's length, and the place in it. */
    int64_t index, local; /* Of the row's first element. */
    int64_t at[TR_MAX_DIMS + 1], step[TR_MAX_DIMS + 1], local_step[TR_MAX_DIMS + 1];
} tr_walk;

void tr_walk_begin(tr_walk *walk, const tr_selection *selection, tr_range positions);

/* Move on by `rows` rows, all but the last of which lie in the same plane. */
static inline void tr_walk_skip_rows(tr_walk *walk, int64_t rows) {
    walk->column = 0;
    for (int d = walk->outer - 1; d >= 0; d--, rows = 1) {
        walk->index += rows * walk->step[d];
        walk->local += rows * walk->local_step[d];
        walk->at[d] += rows;
        if (walk->at[d] < walk->selection->count[d]) break;
        walk->index -= walk->at[d] * walk->step[d];
        walk->local -= walk->at[d] * walk->local_step[d];
        walk->at[d] = 0;
    }
}

static inline bool tr_walk_next(tr_walk *walk, tr_span *span) {
    if (walk->position >= walk->end) return false;
    if (walk->run) {
        const tr_run *run = walk->run++;
        int64_t skipped = walk->position - run->position;
        *span = (tr_span){run->index + skipped, run->local + skipped,
                          tr_min(run[1].position, walk->end) - walk->position};
    } else {
        *span = (tr_span){walk->index + walk->column, walk->local + walk->column,
                          tr_min(walk->row - walk->column, walk->end - walk->position)};
        tr_walk_skip_rows(walk, 1);
    }
    walk->position += span->count;
    return true;
}

/* As tr_walk_next(), but takes all the whole rows that are left in a box's plane at once. */
static inline bool tr_walk_next_rows(tr_walk *walk, tr_rows *rows) {
    int d = walk->outer - 1;
    if (d < 0 || walk->column > 0 || walk->end - walk->position < walk->row) {
        *rows = (tr_rows){.repeat = 1};
        return tr_walk_next(walk, &rows->first);
    }
    int64_t repeat =
        tr_min((walk->end - walk->position) / walk->row, walk->selection->count[d] - walk->at[d]);
    *rows = (tr_rows){
        {walk->index, walk->local, walk->row}, repeat, walk->step[d], walk->local_step[d]};
    tr_walk_skip_rows(walk, repeat);
    walk->position += repeat * walk->row;
    return true;
}

/* As tr_walk_next(), but joins runs that are neighbours in the array; `local` means nothing. */
bool tr_walk_next_piece(tr_walk *walk, tr_span *piece);

#endif
