/* Arrays that are stored tile by tile: as compressed chunks, or as the boxes of subfiles. A tiling
 * turns a selection of the array into selections of the stored order, which is all that a schedule
 * then sees. */
#ifndef TR_PLAN_TILING_H
#define TR_PLAN_TILING_H

#include "base/message.h"
#include "plan/selection.h"

typedef struct tr_tile {
    const int64_t *start, *count;
    int part;     /* The subfile that holds it. Tiles rise by part, and then by base. */
    int64_t base; /* The stored index of its first element. */
} tr_tile;

typedef struct tr_tiling {
    size_t count;
    const tr_tile *tiles;
} tr_tiling;

typedef struct tr_tiled {
    int part;
    tr_selection selection;
} tr_tiled;

/* These add a tr_tiled to `found` for each part of a box, or for a map's share of each subfile.
 * What they point to lies in `arena`. A failure is kept in `found`. */
void tr_tiling_select(const tr_tiling *tiling, const tr_selection *selection, tr_arena *arena,
                      tr_message *found);
/* Chunks follow one another in C order, and those at the array's edge have their full size. */
void tr_chunks_select(const int64_t *chunk, const tr_selection *selection, tr_arena *arena,
                      tr_message *found);

int64_t tr_chunks_count(int ndims, const int64_t *shape, const int64_t *chunk);
/* The coordinates of the first element of chunk `number`. */
void tr_chunk_start(int ndims, const int64_t *shape, const int64_t *chunk, int64_t number,
                    int64_t *start);
/* The stored indices of the chunks that `indices` of the array may touch. */
tr_range tr_chunks_hull(int ndims, const int64_t *shape, const int64_t *chunk, tr_range indices);
/* The fewest elements, in C order, that hold whole chunks wherever they begin at a multiple. */
int64_t tr_chunks_slab(int ndims, const int64_t *shape, const int64_t *chunk);

/* Join boxes that together are a box, in place, and return how many are left. Each is a row of
 * `stride` numbers that has its starts, and then its counts, from `boxes` on. */
size_t tr_boxes_merge(int ndims, int64_t *rows, size_t count, size_t stride, size_t boxes);

#endif
