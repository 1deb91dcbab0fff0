/* The application's elements as a sequence, whatever ghost cells and strides lie between them. */
#ifndef TR_FILTER_VIEW_H
#define TR_FILTER_VIEW_H

#include "device/gpu.h"
#include "filter/rounding.h"
#include "filter/scaling.h"

#include <string.h>

/* The elements from local number `first` on: dense ones at `data`, or those of a view. */
typedef struct tr_view_part {
    int64_t first;
    char *data;
    const struct tr_view *strided; /* Or NULL. It has no parts. */
} tr_view_part;

typedef struct tr_view {
    char *data; /* The first element. */
    const tr_type *element;
    int ndims; /* At least 1. Dimensions that follow on in memory are merged. */
    const int64_t *count, *stride;
    int64_t size;
    /* In place of `data`, for one dimension in several buffers; ends with `first` = size. */
    const tr_view_part *parts;
    size_t part_count;
    const tr_packing *packing;   /* How its values are stored, or NULL for as they are. */
    const tr_rounding *rounding; /* What then becomes of them, or NULL. */
    /* Set if the elements are in GPU memory. Only a packer may then touch them. */
    const struct tr_view_device *device;
} tr_view;

/* The block of a value from `start` (counted from the first element that is not a ghost) with
 * `count` elements a dimension. Either may be NULL, for all of it. The caller checks the bounds. */
tr_status tr_view_make(tr_arena *arena, void *data, const tr_type *type, const int64_t *start,
                       const int64_t *count, tr_view *view, tr_error *err);

/* One row of `size` elements. `numbers` is room for two, which the view points to. */
static inline tr_view tr_view_dense(void *data, const tr_type *element, int64_t size,
                                    int64_t *numbers) {
    numbers[0] = size;
    numbers[1] = element->bytes;
    return (tr_view){.data = data,
                     .element = element,
                     .ndims = 1,
                     .count = &numbers[0],
                     .stride = &numbers[1],
                     .size = size};
}

/* Make one view of `count` of them, none of which is empty or has parts. They must last. */
tr_status tr_view_join(tr_arena *arena, const tr_type *element, const tr_view *views, size_t count,
                       tr_view *joined, tr_error *err);

/* Have `view` stand for the memory of `other`, and keep what becomes of its values. */
static inline void tr_view_adopt(tr_view *view, const tr_view *other) {
    tr_view before = *view;
    *view = *other;
    view->packing = before.packing;
    view->rounding = before.rounding;
}

/* Evenly spaced elements of a box. */
typedef struct tr_lattice {
    int64_t first[TR_MAX_DIMS + 1], count[TR_MAX_DIMS + 1], step[TR_MAX_DIMS + 1];
} tr_lattice;

/* The `lattice` of a view, or of its part `part`, whose elements are a box of `shape`. */
tr_status tr_view_select(tr_arena *arena, const tr_view *view, size_t part, int ndims,
                         const int64_t *shape, const tr_lattice *lattice, tr_view *selected,
                         tr_error *err);

/* Where an element lies, and those that follow it at constant distances. */
typedef struct tr_view_place {
    char *data;
    int64_t stride, in_row; /* This one and the others that are left in its row. */
    int64_t row, more_rows, row_stride;
} tr_view_place;

tr_view_place tr_view_locate(const tr_view *view, int64_t local);

/* A view, and the type that its elements have on their way to or from the file. */
typedef struct tr_packer {
    const tr_view *view;
    const tr_type *stored;
    bool verbatim; /* The types are the same bytes. */
    bool dense;    /* So is the whole view. */
    unsigned how;  /* For tr_convert(). */
} tr_packer;

tr_packer tr_packer_make(const tr_view *view, const tr_type *stored, unsigned how);

/* TR_PACK_STREAMING: what is packed is not read soon; see tr_copy_streaming(). */
typedef enum { TR_PACK, TR_PACK_STREAMING, TR_UNPACK } tr_direction;

/* A GPU that views lie on; see bounce/. That calls back here for each piece on the host. */
typedef struct tr_view_device {
    tr_status (*copy)(const tr_packer *packer, tr_direction direction, int64_t local, int64_t count,
                      char *packed, tr_error *err);
    tr_gpu gpu;
    struct tr_bounce_buffers *bounce;
    struct tr_view_device *next;
} tr_view_device;

/* Copy elements [local, local + count) to dense `packed` ones, or back. */
tr_status tr_packer_copy(const tr_packer *packer, tr_direction direction, int64_t local,
                         int64_t count, char *packed, tr_error *err);

/* Runs of elements, at constant distances both in a view and where they are packed. */
typedef struct tr_packed_runs {
    int64_t local, count, repeat, local_stride;
    char *packed;
    int64_t packed_stride;
} tr_packed_runs;

/* tr_packer_copy() for each. */
tr_status tr_packer_copy_runs(const tr_packer *packer, tr_direction direction, tr_packed_runs runs,
                              tr_error *err);

/* Where those elements already lie as they would be packed, or NULL. */
char *tr_packer_in_place(const tr_packer *packer, int64_t local, int64_t count);

#endif
