/* Reading: an array is found by the name that VTK shows, and a step is a record. */
#include "vtkhdf/vtkhdf.h"

#include <stdio.h>

vtk_rows vtk_read_rows(h5_calls *calls, hid_t table, int64_t record) {
    vtk_rows rows = {0};
    int64_t count = sizeof rows / sizeof(int64_t);
    hid_t space = h5_own(calls, H5Dget_space(table));
    h5_select(calls, space, record, 1, 1, 1, &(int64_t){0}, &count);
    h5_check(calls, H5Dread(table, H5T_NATIVE_INT64, h5_own(calls, h5_space(-1, 1, &count)), space,
                            H5P_DEFAULT, &rows));
    return rows;
}

hid_t vtk_open_rows(h5_calls *calls, const h5_file *file, const char *path) {
    char name[VTK_PATH_BYTES];
    if (!vtk_member(path)) return H5I_INVALID_HID;
    (void)snprintf(name, sizeof name, VTK_ROWS "%s", vtk_member(path));
    return vtk_exists(file, name) ? h5_own(calls, H5Dopen2(file->id, name, H5P_DEFAULT))
                                  : H5I_INVALID_HID;
}

/* `name` itself if no group has it. */
static const char *resolve(const h5_file *file, const char *name, char path[VTK_PATH_BYTES]) {
    static const char *const groups[] = {VTK_SERIES "PointData/",
                                         VTK_SERIES "CellData/",
                                         VTK_ROOT "PointData/",
                                         VTK_ROOT "CellData/",
                                         VTK_ROOT "Level0/CellData/",
                                         VTK_ROOT "FieldData/",
                                         VTK_SERIES,
                                         VTK_ROOT};
    for (size_t i = 0; name[0] != '/' && i < sizeof groups / sizeof *groups; i++)
        if (snprintf(path, VTK_PATH_BYTES, "%s%s", groups[i], name) < VTK_PATH_BYTES &&
            vtk_exists(file, path))
            return path;
    return name;
}

tr_status vtk_inquire(void *handle, const char *name, size_t variable, tr_stored *stored,
                      tr_error *err) {
    h5_file *file = handle;
    char path[VTK_PATH_BYTES];
    tr_status rc = h5_inquire(file, resolve(file, name, path), variable, stored, err);
    if (rc != TR_OK) return rc;
    h5_dataset *dataset = file->variables[variable];
    h5_calls calls = h5_begin(err, "read", name);
    int level_rank = vtk_level_shape(&calls, dataset, stored->shape);
    if (level_rank) stored->rank = level_rank;
    dataset->rows = (int64_t)dataset->shape[0];
    h5_dataset table = {.id = vtk_open_rows(&calls, file, dataset->name)};
    if (table.id < 0) return h5_end(&calls);
    h5_read_layout(&calls, &table);
    /* A ragged array of an image has one row a step, which is all of the array. */
    if (!vtk_is_image(file) && stored->rank <= TR_MAX_DIMS)
        memmove(stored->shape + 1, stored->shape, (size_t)stored->rank++ * sizeof *stored->shape);
    stored->shape[0] = (int64_t)table.shape[0];
    stored->appended = stored->varies = dataset->ragged = true;
    dataset->appended = false;
    return h5_end(&calls);
}

static bool is_level(h5_calls *calls, const h5_dataset *dataset) {
    int64_t shape[TR_MAX_DIMS];
    return vtk_level_shape(calls, dataset, shape) > 0;
}

tr_status vtk_record_shape(void *handle, size_t variable, int64_t record, int64_t *shape,
                           tr_error *err) {
    h5_file *file = handle;
    h5_dataset *dataset = file->variables[variable];
    h5_calls calls = h5_begin(err, "find the step of", dataset->name);
    vtk_rows rows = vtk_read_rows(&calls, vtk_open_rows(&calls, file, dataset->name), record);
    if (rows.first < 0 || rows.count < 0 || rows.count > (int64_t)dataset->shape[0] - rows.first)
        h5_refuse(&calls, TR_ERR_CORRUPT, "its rows lie outside it; read another `record`");
    dataset->first_row = rows.first;
    dataset->rows = rows.count;
    if (!vtk_is_image(file) && !is_level(&calls, dataset)) shape[0] = rows.count;
    return h5_end(&calls);
}

tr_status vtk_locate(void *handle, size_t variable, int64_t record, tr_location *location,
                     tr_error *err) {
    h5_file *file = handle;
    const h5_dataset *dataset = file->variables[variable];
    h5_calls calls = h5_begin(err, "locate", dataset->name);
    bool by_boxes = file->how.mode == TR_OPEN_READ && is_level(&calls, dataset);
    tr_status rc = h5_end(&calls);
    *location = (tr_location){0};
    return rc == TR_OK && !by_boxes ? h5_locate(file, variable, record, location, err) : rc;
}

static tr_status read_one(h5_file *file, tr_blocks blocks, tr_error *err) {
    const h5_dataset *dataset = file->variables[blocks.variable];
    h5_calls calls = h5_begin(err, "read", dataset->name);
    bool by_boxes = is_level(&calls, dataset);
    if (h5_end(&calls) != TR_OK) return calls.status;
    if (by_boxes) return vtk_read_level(file, &blocks, err);
    if (dataset->ragged) blocks.record = vtk_is_image(file) ? 0 : -1;
    return h5_read(file, &blocks, 1, err);
}

tr_status vtk_read(void *file, const tr_blocks *blocks, size_t count, tr_error *err) {
    tr_status rc = TR_OK;
    tr_error later;
    for (size_t i = 0; i < count; i++) {
        tr_status outcome = read_one(file, blocks[i], rc == TR_OK ? err : &later);
        if (rc == TR_OK) rc = outcome;
    }
    return rc;
}

tr_status vtk_read_attribute(void *file, const char *object, const char *name,
                             tr_attribute *attribute, tr_error *err) {
    char path[VTK_PATH_BYTES];
    return h5_read_attribute(file, resolve(file, object, path), name, attribute, err);
}
