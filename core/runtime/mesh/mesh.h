/* A stream's `mesh`: from the application's arrays to the variables of VTK's data model, under the
 * names that VTKHDF gives them. The backend adds what depends on the file's earlier steps. */
#ifndef TR_RUNTIME_MESH_MESH_H
#define TR_RUNTIME_MESH_MESH_H

#include "runtime/evaluate.h"

typedef struct tr_mesh_source {
    tr_io *io;
    const tr_stream_spec *spec;
} tr_mesh_source;

/* A tr_derivation, whose context is a tr_mesh_source. */
tr_status tr_mesh_derive(void *source, tr_file_access *access, tr_request *request, tr_error *err);

/* The rest is private to this folder. Its functions are local, unless noted. */

enum { TR_AXES = 3 };

typedef struct tr_mesh {
    tr_io *io;
    const tr_stream_spec *spec;
    const tr_setting *settings; /* Of `mesh`. */
    tr_file_access *access;
    tr_request *request;
    size_t given; /* The request's first so many items are the application's. */
    tr_item *geometry[TR_ASSOCIATIONS];
    tr_range topology; /* Items that a step can only share with the one before all together. */
} tr_mesh;

#define TR_EACH_GIVEN(item, mesh)                                                                  \
    for (tr_item * (item) = (mesh)->request->items;                                                \
         (item) < (mesh)->request->items + (mesh)->given; (item)++)

/* mesh.c */

/* Never TR_ASSOCIATION_AUTO. */
tr_association tr_mesh_association(const tr_mesh *mesh, const tr_item *item);
/* Whether it is point or cell data. */
bool tr_mesh_is_array(const tr_mesh *mesh, const tr_item *item);
bool tr_mesh_is_concatenated(const tr_mesh *mesh, const tr_item *item);
/* Put the item into `group`, which lies below the mesh's own and ends in a slash. */
tr_status tr_mesh_file_under(const tr_mesh *mesh, tr_item *item, const char *group, tr_error *err);
/* Make the item `count` of this rank's rows of `width` elements, or of single ones if that is 0. */
tr_status tr_mesh_make_rows(const tr_mesh *mesh, tr_item *item, int64_t count, int64_t width,
                            bool concatenated, tr_error *err);
/* Add such rows at `data`, which must last. They are stored again only if they change. */
tr_status tr_mesh_add_rows(const tr_mesh *mesh, const char *name, tr_kind kind, void *data,
                           int64_t count, int64_t width, bool concatenated, tr_error *err);
/* Have each step add the item's rows to the earlier ones, if they `may_repeat` only if they differ.
 */
void tr_mesh_make_ragged(const tr_mesh *mesh, tr_item *item, bool may_repeat);
tr_status tr_mesh_describe(const tr_mesh *mesh, tr_attribute attribute, tr_error *err);

/* grid.c: what images and AMR levels share. Axes are x first. */

typedef struct tr_grid {
    int ndims; /* Of the arrays, components aside. */
    double origin[TR_AXES], spacing[TR_AXES];
} tr_grid;

tr_status tr_grid_evaluate(const tr_mesh *mesh, tr_grid *grid, tr_error *err);
/* The grid of what is selected and coarsened of an array. */
tr_grid tr_grid_of_item(tr_grid whole, const tr_item *item, bool of_points);
bool tr_grid_same(const double *a, const double *b);

/* image.c, amr.c, points.c and cells.c */

tr_status tr_mesh_make_image(tr_mesh *mesh, tr_error *err);
/* Collective, before the next. */
tr_status tr_mesh_check_levels(const tr_mesh *mesh, tr_error *err);
tr_status tr_mesh_make_levels(tr_mesh *mesh, tr_error *err);

/* The rows that this rank has of an item that the ranks share by rows; false for any other. */
bool tr_mesh_own_rows(const tr_item *item, tr_range *rows);
/* Leaves one item of the positions, at TR_ASSOCIATION_X. */
tr_status tr_mesh_make_points(tr_mesh *mesh, tr_error *err);
/* Collective, and passes on `status`. */
tr_status tr_mesh_make_cells(tr_mesh *mesh, tr_status status, tr_error *err);

#endif
