/* VTKHDF is a layout of HDF5, so an open file is an h5_file. The core names the variables as VTK
 * does, and this backend adds the tables that tell where each step's rows are. */
#ifndef TR_VTKHDF_VTKHDF_H
#define TR_VTKHDF_VTKHDF_H

#include "hdf5_common/file.h"

#include <string.h>

#define VTK_ROOT "VTKHDF/"
#define VTK_SHAPE "tailrace_shape" /* The attribute that has an AMR level's global shape. */
/* Below this group, each ragged dataset has a table of the same name with a vtk_rows a record. */
#define VTK_ROWS "Tailrace/Rows/"
/* In a series of images, this group has PointData and CellData; see image.c. */
#define VTK_SERIES "Tailrace/Series/"

enum { VTK_PATH_BYTES = 1024 };

typedef struct vtk_rows {
    int64_t first, count, digest;
} vtk_rows;

/* What follows `prefix` in `text`, or NULL. */
static inline const char *vtk_after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* The name that VTK has for the dataset at `path`, below its own group; or NULL. */
static inline const char *vtk_member(const char *path) {
    return vtk_after(path, vtk_after(path, VTK_SERIES) ? VTK_SERIES : VTK_ROOT);
}

/* H5Lexists() fails, rather than says no, if a group on the way is missing. */
static inline bool vtk_exists(const h5_file *file, const char *path) {
    return H5Lexists(file->id, path, H5P_DEFAULT) > 0;
}

static inline bool vtk_is_image(const h5_file *file) {
    return H5Aexists_by_name(file->id, VTK_ROOT, "WholeExtent", H5P_DEFAULT) > 0;
}

/* image.c: let VTK find the open arrays of a series of so many images. */
tr_status vtk_show_images(const h5_file *file, int64_t steps, tr_error *err);

/* header.c */
/* Refuse a step whose mesh is not of the file's kind, or lies on another grid. */
tr_status vtk_check_header(h5_file *file, const tr_schema *schema, tr_error *err);
tr_status vtk_write_type(h5_file *file, const tr_attribute *type, tr_error *err);
tr_status vtk_write_step_count(h5_file *file, int64_t steps, tr_error *err);

/* steps.c */
tr_status vtk_define(void *file, const tr_schema *schema, tr_error *err);

/* reader.c */
tr_status vtk_inquire(void *file, const char *name, size_t variable, tr_stored *stored,
                      tr_error *err);
tr_status vtk_record_shape(void *file, size_t variable, int64_t record, int64_t *shape,
                           tr_error *err);
tr_status vtk_locate(void *file, size_t variable, int64_t record, tr_location *location,
                     tr_error *err);
tr_status vtk_read(void *file, const tr_blocks *blocks, size_t count, tr_error *err);
tr_status vtk_read_attribute(void *file, const char *object, const char *name,
                             tr_attribute *attribute, tr_error *err);
/* One record of a table of vtk_rows. */
vtk_rows vtk_read_rows(h5_calls *calls, hid_t table, int64_t record);
/* The table of the dataset at `path`, which `calls` owns; negative if it has none. */
hid_t vtk_open_rows(h5_calls *calls, const h5_file *file, const char *path);

/* amr.c: the cells of an AMR level, read as the global array that they came from. */
/* That array's number of dimensions, or 0 for any other dataset. */
int vtk_level_shape(h5_calls *calls, const h5_dataset *dataset, int64_t *shape);
tr_status vtk_read_level(h5_file *file, const tr_blocks *blocks, tr_error *err);

#endif
