#include "blocks_common/boxes.h"

#include "support/files.h"

#include <stdlib.h>
#include <string.h>

int64_t tr_box_elements(const tr_boxes *boxes, size_t i) {
    return tr_element_count(boxes->ndims, tr_box_size(boxes, i));
}

int64_t tr_boxes_elements(const tr_boxes *boxes) {
    int64_t elements = 0;
    for (size_t i = 0; i < boxes->count; i++) elements += tr_box_elements(boxes, i);
    return elements;
}

bool tr_boxes_append(tr_boxes *boxes, const int64_t *start, const int64_t *size) {
    if (tr_element_count(boxes->ndims, size) == 0) return true;
    if (boxes->count >= boxes->capacity) {
        size_t capacity = 2 * boxes->count + 1, numbers = 2 * (size_t)boxes->ndims * capacity;
        int64_t *rows = realloc(boxes->rows, (numbers + 1) * sizeof *rows);
        if (!rows) return false;
        boxes->rows = rows;
        boxes->capacity = capacity;
    }
    for (int d = 0; d < boxes->ndims; d++) {
        tr_box_start(boxes, boxes->count)[d] = start[d];
        tr_box_size(boxes, boxes->count)[d] = size[d];
    }
    boxes->count++;
    return true;
}

/* Two boxes make one if they meet along a dimension, have one index in those before it, and are
 * equal in those after it. */
static bool join_last(tr_boxes *boxes) {
    size_t last = boxes->count - 1;
    const int64_t *start = tr_box_start(boxes, last - 1), *next = tr_box_start(boxes, last);
    int64_t *size = tr_box_size(boxes, last - 1), *next_size = tr_box_size(boxes, last);
    int axis = 0;
    while (axis < boxes->ndims && start[axis] == next[axis] && size[axis] * next_size[axis] == 1)
        axis++;
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the caller has two boxes. */
    if (axis == boxes->ndims || start[axis] + size[axis] != next[axis]) return false;
    for (int d = axis + 1; d < boxes->ndims; d++)
        if (start[d] != next[d] || size[d] != next_size[d]) return false;
    size[axis] += next_size[axis];
    boxes->count--;
    return true;
}

bool tr_boxes_extend(tr_boxes *boxes, const int64_t *start, const int64_t *size) {
    if (!tr_boxes_append(boxes, start, size)) return false;
    while (boxes->count > 1 && join_last(boxes)) continue;
    return true;
}

bool tr_boxes_of_read(tr_boxes *boxes, int ndims, const tr_blocks *read) {
    *boxes = (tr_boxes){.ndims = ndims};
    size_t first = read->record >= 0, given = (size_t)ndims - first;
    int64_t start[TR_MAX_DIMS + 1] = {read->record}, size[TR_MAX_DIMS + 1] = {1};
    for (size_t i = 0; i < read->count; i++) {
        for (size_t d = 0; d < given; d++) {
            start[first + d] = read->starts[i * given + d];
            size[first + d] = read->sizes[i * given + d];
        }
        if (!tr_boxes_extend(boxes, start, size)) return false;
    }
    return true;
}

/* A box from `low` up to, and not including, `high`. */
typedef struct bounds {
    int64_t low[TR_MAX_DIMS + 1], high[TR_MAX_DIMS + 1];
} bounds;

static bool intersect(const tr_boxes *boxes, size_t i, const bounds *other, bounds *common) {
    const int64_t *start = tr_box_start(boxes, i), *size = tr_box_size(boxes, i);
    for (int d = 0; d < boxes->ndims; d++) {
        int64_t end = start[d] + size[d];
        common->low[d] = start[d] > other->low[d] ? start[d] : other->low[d];
        common->high[d] = end < other->high[d] ? end : other->high[d];
        if (common->low[d] >= common->high[d]) return false;
    }
    return true;
}

static bounds hull_of(const tr_boxes *boxes) {
    bounds hull = {0};
    for (size_t i = 0; i < boxes->count; i++)
        for (int d = 0; d < boxes->ndims; d++) {
            int64_t start = tr_box_start(boxes, i)[d], end = start + tr_box_size(boxes, i)[d];
            if (i == 0 || start < hull.low[d]) hull.low[d] = start;
            if (end > hull.high[d]) hull.high[d] = end;
        }
    return hull;
}

static int64_t position_in(const tr_boxes *boxes, size_t i, const int64_t *index) {
    int64_t position = 0;
    for (int d = 0; d < boxes->ndims; d++)
        position = position * tr_box_size(boxes, i)[d] + index[d] - tr_box_start(boxes, i)[d];
    return position;
}

/* Fetch `common` in the longest runs that are contiguous in both boxes. */
static tr_status copy_common(const tr_box_source *source, size_t from, const tr_boxes *wanted,
                             size_t to, const bounds *common, char *data, tr_error *err) {
    int outer = wanted->ndims;
    int64_t bytes = source->element_bytes, run_bytes = bytes;
    for (bool whole = true; whole && outer > 0;) {
        outer--;
        int64_t length = common->high[outer] - common->low[outer];
        run_bytes *= length;
        whole = length == tr_box_size(source->boxes, from)[outer] &&
                length == tr_box_size(wanted, to)[outer];
    }
    int64_t index[TR_MAX_DIMS + 1];
    memcpy(index, common->low, sizeof index);
    for (;;) {
        tr_status rc =
            source->fetch(source->context, from, position_in(source->boxes, from, index) * bytes,
                          data + position_in(wanted, to, index) * bytes, run_bytes, err);
        int d = outer - 1;
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): `ndims` was checked on entry. */
        for (; d >= 0 && ++index[d] == common->high[d]; d--) index[d] = common->low[d];
        if (rc != TR_OK || d < 0) return rc;
    }
}

tr_status tr_boxes_read(const tr_box_source *source, const tr_boxes *wanted, char *data,
                        tr_error *err) {
    bounds hull = hull_of(wanted), near = {0}, common = {0};
    tr_status rc = TR_OK;
    for (size_t from = 0; rc == TR_OK && from < source->boxes->count; from++) {
        if (!intersect(source->boxes, from, &hull, &near)) continue;
        char *target = data;
        for (size_t to = 0; rc == TR_OK && to < wanted->count; to++) {
            if (intersect(wanted, to, &near, &common))
                rc = copy_common(source, from, wanted, to, &common, target, err);
            target += tr_box_elements(wanted, to) * source->element_bytes;
        }
    }
    return rc;
}
