/* Reading an AMR level, whose boxes' cells follow one another, as the global array of the level. */
#include "support/files.h"
#include "vtkhdf/vtkhdf.h"

#include <stdio.h>
#include <stdlib.h>

enum { AXES = 3, DIMS = AXES + 1 }; /* Slowest first, and then the components. */

int vtk_level_shape(h5_calls *calls, const h5_dataset *dataset, int64_t *shape) {
    if (!vtk_after(dataset->name, VTK_ROOT "Level") || H5Aexists(dataset->id, VTK_SHAPE) <= 0)
        return 0;
    hid_t attribute = h5_own(calls, H5Aopen(dataset->id, VTK_SHAPE, H5P_DEFAULT));
    hssize_t count = H5Sget_simple_extent_npoints(h5_own(calls, H5Aget_space(attribute)));
    int axes = (int)count - (dataset->ndims - 1);
    if (count > DIMS || dataset->ndims < 1 || dataset->ndims > 2 || axes < 1 || axes > AXES)
        h5_refuse(calls, TR_ERR_CORRUPT, "its attribute %s is damaged; read another file",
                  VTK_SHAPE);
    return calls->status == TR_OK && h5_check(calls, H5Aread(attribute, H5T_NATIVE_INT64, shape))
               ? (int)count
               : 0;
}

typedef struct box {
    int64_t start[DIMS], size[DIMS];
} box;

typedef struct level {
    const h5_dataset *dataset;
    int rank, axes; /* Of the global array. */
    int64_t width, count;
    int64_t (*corners)[AXES][2]; /* Each box's first and last cell, with x first. */
} level;

static void read_range(h5_calls *calls, hid_t dataset, hid_t type, int ndims, int64_t first,
                       int64_t count, int64_t width, void *data) {
    const int64_t start[] = {first, 0}, size[] = {count, width};
    hid_t space = h5_own(calls, H5Dget_space(dataset));
    h5_select(calls, space, -1, 0, ndims, 1, start, size);
    if (count > 0 && data)
        h5_check(calls, H5Dread(dataset, type, h5_own(calls, h5_space(-1, ndims, size)), space,
                                H5P_DEFAULT, data));
}

static tr_status read_boxes(const h5_file *file, int64_t record, level *l, tr_error *err) {
    char path[VTK_PATH_BYTES];
    const char *name = l->dataset->name;
    (void)snprintf(path, sizeof path, VTK_ROOT "%.*s/AMRBox",
                   (int)strcspn(vtk_after(name, VTK_ROOT), "/"), vtk_after(name, VTK_ROOT));
    h5_calls calls = h5_begin(err, "read", path);
    int64_t shape[DIMS];
    l->rank = vtk_level_shape(&calls, l->dataset, shape);
    l->axes = l->rank - (l->dataset->ndims - 1);
    l->width = l->dataset->ndims == 2 ? (int64_t)l->dataset->shape[1] : 1;
    h5_dataset boxes = {.id = h5_own(&calls, H5Dopen2(file->id, path, H5P_DEFAULT))};
    h5_read_layout(&calls, &boxes);
    vtk_rows rows = {.count = (int64_t)boxes.shape[0]};
    if (l->dataset->ragged) rows = vtk_read_rows(&calls, vtk_open_rows(&calls, file, path), record);
    if (boxes.ndims != 2 || rows.count < 0 || rows.count > (int64_t)boxes.shape[0])
        h5_refuse(&calls, TR_ERR_CORRUPT, "it is not a list of boxes; read another file");
    if (calls.status != TR_OK) return h5_end(&calls);
    l->count = rows.count;
    l->corners = h5_allocate(&calls, (size_t)l->count + 1, sizeof *l->corners);
    read_range(&calls, boxes.id, H5T_NATIVE_INT64, 2, rows.first, l->count, 2 * (int64_t)AXES,
               l->corners);
    return h5_end(&calls);
}

static box stored_box(const level *l, int64_t number) {
    box b = {.size = {1, 1, 1, l->width}};
    for (int axis = 0; axis < l->axes; axis++) {
        b.start[AXES - 1 - axis] = l->corners[number][axis][0];
        b.size[AXES - 1 - axis] = l->corners[number][axis][1] + 1 - l->corners[number][axis][0];
    }
    return b;
}

static box wanted_box(const level *l, const tr_blocks *blocks, size_t number) {
    box b = {.size = {1, 1, 1, 1}};
    size_t bytes = (size_t)l->rank * sizeof(int64_t);
    memcpy(b.start + AXES - l->axes, blocks->starts + number * (size_t)l->rank, bytes);
    memcpy(b.size + AXES - l->axes, blocks->sizes + number * (size_t)l->rank, bytes);
    return b;
}

static int64_t index_in(const box *b, const int64_t *at) {
    int64_t index = 0;
    for (int d = 0; d < DIMS; d++) index = index * b->size[d] + at[d] - b->start[d];
    return index;
}

/* Copy what `stored`, whose cells begin at the dataset's row `row`, has of `wanted`. */
static tr_status read_common(const level *l, const box *stored, int64_t row, const box *wanted,
                             char *data, tr_error *err) {
    int64_t first[DIMS], last[DIMS], at[DIMS], bytes = l->dataset->element_bytes;
    for (int d = 0; d < DIMS; d++) {
        int64_t end = stored->start[d] + stored->size[d], own = wanted->start[d] + wanted->size[d];
        at[d] = first[d] =
            stored->start[d] > wanted->start[d] ? stored->start[d] : wanted->start[d];
        last[d] = (end < own ? end : own) - 1;
        if (last[d] < first[d]) return TR_OK;
    }
    h5_calls calls = h5_begin(err, "read", l->dataset->name);
    int64_t skipped = index_in(stored, first) / l->width,
            rows = index_in(stored, last) / l->width + 1 - skipped;
    char *cells = h5_allocate(&calls, (size_t)(rows * l->width), (size_t)bytes);
    read_range(&calls, l->dataset->id, l->dataset->memory_type, l->dataset->ndims, row + skipped,
               rows, l->width, cells);
    /* With all components, a row along x is one piece. */
    int inner = last[AXES] + 1 - first[AXES] == l->width && wanted->size[AXES] == l->width
                    ? AXES - 1
                    : AXES;
    int64_t piece = (last[inner] + 1 - first[inner]) * (inner < AXES ? l->width : 1);
    for (int d = 0; cells && d >= 0;) {
        memcpy(data + index_in(wanted, at) * bytes,
               cells + (index_in(stored, at) - skipped * l->width) * bytes,
               (size_t)(piece * bytes));
        for (d = inner - 1; d >= 0 && ++at[d] > last[d]; d--) at[d] = first[d];
    }
    free(cells);
    return h5_end(&calls);
}

static tr_status fill(const level *l, char *data, int64_t count, tr_error *err) {
    h5_calls calls = h5_begin(err, "read the fill value of", l->dataset->name);
    char *value = h5_allocate(&calls, 1, (size_t)l->dataset->element_bytes);
    if (value && l->dataset->has_fill)
        h5_check(&calls, H5Pget_fill_value(h5_own(&calls, H5Dget_create_plist(l->dataset->id)),
                                           l->dataset->memory_type, value));
    if (value) tr_repeat_element(data, value, (size_t)l->dataset->element_bytes, (size_t)count);
    free(value);
    return h5_end(&calls);
}

tr_status vtk_read_level(h5_file *file, const tr_blocks *blocks, tr_error *err) {
    level l = {.dataset = file->variables[blocks->variable]};
    tr_status rc = read_boxes(file, blocks->record, &l, err);
    char *data = blocks->data;
    for (size_t i = 0; rc == TR_OK && i < blocks->count; i++) {
        box wanted = wanted_box(&l, blocks, i);
        int64_t count = tr_element_count(DIMS, wanted.size), row = l.dataset->first_row;
        rc = fill(&l, data, count, err);
        for (int64_t k = 0; rc == TR_OK && k < l.count; k++) {
            box stored = stored_box(&l, k);
            rc = read_common(&l, &stored, row, &wanted, data, err);
            row += tr_element_count(AXES, stored.size);
        }
        data += count * l.dataset->element_bytes;
    }
    free((void *)l.corners);
    return rc;
}
