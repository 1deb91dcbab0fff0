/* The origin and the spacing of a regular grid. */
#include "runtime/mesh/mesh.h"

#include "base/type.h"

#include <math.h>

/* One number stands for all axes, and gives a `count` of 0. */
static tr_status evaluate_vector(const tr_mesh *m, const char *key, double *values, int *count,
                                 tr_error *err) {
    const tr_expr *expr = tr_setting_at(m->settings, key)->expr;
    *count = 0;
    if (!expr) return TR_OK;
    tr_value value;
    tr_view view;
    tr_status rc = tr_expr_value(expr, &m->io->scope, m->request->arena, &value, err);
    if (rc == TR_OK)
        rc = tr_view_make(m->request->arena, value.data, value.type, NULL, NULL, &view, err);
    if (rc != TR_OK) return rc;
    bool is_list = value.type->kind == TR_RECORD; /* Of numbers of several types. */
    int64_t size = is_list ? value.type->count : view.size;
    bool sound = size >= 1 && size <= TR_AXES;
    for (int i = 0; sound && i < size; i++) {
        const tr_member *member = is_list ? &value.type->members[i] : NULL;
        tr_row from = member ? (tr_row){(char *)value.data + member->offset, member->type, 0}
                             : (tr_row){tr_view_locate(&view, i).data, view.element, 0};
        tr_row to = {(char *)&values[i], tr_scalar_type(TR_FLOAT64), 0};
        sound = tr_kind_is_integer_or_real(from.type->kind) &&
                tr_convert(to, from, 1, 0, err) == TR_OK && isfinite(values[i]);
    }
    if (!sound)
        return tr_fail(err, TR_ERR_VALUE,
                       "`mesh.%s` is not one to three finite numbers; give them with x first", key);
    if (is_list || value.type->kind == TR_ARRAY) *count = (int)size;
    for (int i = 1; !*count && i < TR_AXES; i++) values[i] = values[0];
    return TR_OK;
}

tr_status tr_grid_evaluate(const tr_mesh *m, tr_grid *grid, tr_error *err) {
    *grid = (tr_grid){.spacing = {1, 1, 1}};
    int origins = 0, spacings = 0;
    tr_status rc = evaluate_vector(m, "origin", grid->origin, &origins, err);
    if (rc == TR_OK) rc = evaluate_vector(m, "spacing", grid->spacing, &spacings, err);
    if (rc != TR_OK) return rc;
    if (!(grid->spacing[0] > 0 && grid->spacing[1] > 0 && grid->spacing[2] > 0))
        return tr_fail(err, TR_ERR_VALUE, "`mesh.spacing` must be above 0; correct it");
    grid->ndims = spacings ? spacings : TR_AXES;
    bool has_arrays = false;
    TR_EACH_GIVEN(item, m) {
        if (!tr_mesh_is_array(m, item)) continue;
        has_arrays = true;
        grid->ndims = (int)tr_min(grid->ndims, item->variable.rank);
    }
    if (!has_arrays || grid->ndims == 0)
        return tr_fail(
            err, TR_ERR_VALUE,
            "the mesh takes its size from its point and cell data, which must be arrays; "
            "write one in every step");
    TR_EACH_GIVEN(item, m) {
        if (tr_mesh_is_array(m, item) && item->variable.rank > grid->ndims + 1)
            return tr_fail(err, TR_ERR_VALUE,
                           "'%s' has %d dimensions, and the mesh has %d and one for components; "
                           "write it with a stream of its own, or add `association: none`",
                           item->symbol, item->variable.rank, grid->ndims);
    }
    return TR_OK;
}

tr_grid tr_grid_of_item(tr_grid grid, const tr_item *item, bool of_points) {
    const tr_subset *s = item->subset;
    for (int axis = 0, d = grid.ndims - 1; s && d >= 0; axis++, d--) {
        double stride = (double)s->stride[d], factor = (double)s->factors[d];
        /* A mean of points lies in their middle, and one of cells covers them. */
        double shift = (double)s->start[d] + (of_points ? (factor - 1) / 2 * stride : 0);
        grid.origin[axis] += shift * grid.spacing[axis];
        grid.spacing[axis] *= stride * factor;
    }
    return grid;
}

bool tr_grid_same(const double *a, const double *b) {
    for (int axis = 0; axis < TR_AXES; axis++)
        if (fabs(a[axis] - b[axis]) > 1e-12 * fmax(fabs(a[axis]), fabs(b[axis]))) return false;
    return true;
}
