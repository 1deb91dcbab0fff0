/* Lists of boxes of an array, and reading one list's elements out of another's. */
#ifndef TR_BLOCKS_COMMON_BOXES_H
#define TR_BLOCKS_COMMON_BOXES_H

#include <tailrace/backend.h>

/* Their elements follow one another in memory or in a file, each box in C order. */
typedef struct tr_boxes {
    int ndims;
    size_t count, capacity;
    int64_t *rows; /* For each box, its start and then its size. The owner frees it. */
} tr_boxes;

static inline int64_t *tr_box_start(const tr_boxes *boxes, size_t i) {
    return boxes->rows + 2 * (size_t)boxes->ndims * i;
}

static inline int64_t *tr_box_size(const tr_boxes *boxes, size_t i) {
    return tr_box_start(boxes, i) + boxes->ndims;
}

int64_t tr_box_elements(const tr_boxes *boxes, size_t i);
int64_t tr_boxes_elements(const tr_boxes *boxes);

/* These two leave out an empty box, and return false when memory runs out. */
bool tr_boxes_append(tr_boxes *boxes, const int64_t *start, const int64_t *size);
/* Also joins the last boxes, while they make one box whose elements are in the same order. */
bool tr_boxes_extend(tr_boxes *boxes, const int64_t *start, const int64_t *size);

/* The boxes of a read, in an array of `ndims` dimensions. If the read is of one record, that is an
 * index in the array's first dimension. */
bool tr_boxes_of_read(tr_boxes *boxes, int ndims, const tr_blocks *read);

/* Where stored boxes come from. */
typedef struct tr_box_source {
    const tr_boxes *boxes; /* They do not overlap. */
    int64_t element_bytes;
    /* Get bytes of a box. Within one read, boxes are asked for in their order. */
    tr_status (*fetch)(void *context, size_t box, int64_t offset, void *to, int64_t bytes,
                       tr_error *err);
    void *context;
} tr_box_source;

/* Copy into `data` the elements of `wanted` that the source has, and leave the others. */
tr_status tr_boxes_read(const tr_box_source *source, const tr_boxes *wanted, char *data,
                        tr_error *err);

#endif
