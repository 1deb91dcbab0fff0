/* Images: global arrays, which are stored as they are. */
#include "runtime/mesh/mesh.h"

#include "file/subset.h"

typedef struct image {
    tr_grid grid;
    int32_t extent[2 * TR_AXES];
} image;

static tr_status image_of(tr_grid whole, const tr_item *item, bool of_points, image *found,
                          tr_error *err) {
    *found = (image){.grid = tr_grid_of_item(whole, item, of_points)};
    bool sound = true, spans = false;
    for (int axis = 0, d = whole.ndims - 1; d >= 0; axis++, d--) {
        int64_t size = item->variable.shape[d];
        sound &= size > 0 && size < INT32_MAX;
        found->extent[2 * axis + 1] = (int32_t)(size - of_points);
        spans |= size > of_points;
    }
    if (sound && spans) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "'%s' is no image, which has two points or more, and under 2^31 along an axis; "
                   "check its size, or add `association: none`",
                   item->symbol);
}

/* Put a column of `value` before a table's others. */
static bool add_column(tr_arena *arena, const int64_t **table, size_t rows, size_t columns,
                       int64_t value) {
    if (!*table) return true;
    int64_t *wider = TR_NEW(arena, int64_t, rows *(columns + 1));
    for (size_t row = 0; wider && row < rows; row++) {
        wider[row * (columns + 1)] = value;
        memcpy(wider + row * (columns + 1) + 1, *table + row * columns, columns * sizeof *wider);
    }
    return (*table = wider);
}

/* An array that is stored once is one row of a ragged variable, to which the later steps point. */
static tr_status store_once(const tr_mesh *m, tr_item *item, tr_error *err) {
    tr_arena *arena = m->request->arena;
    tr_variable *v = &item->variable;
    size_t boxes = tr_decomp_boxes(&item->decomp), ndims = (size_t)v->rank++;
    tr_mesh_make_ragged(m, item, true);
    v->compress.chunk = NULL;
    return add_column(arena, &v->shape, 1, ndims, 1) &&
                   add_column(arena, &item->decomp.start, boxes, ndims, 0) &&
                   add_column(arena, &item->decomp.count, boxes, ndims, 1)
               ? TR_OK
               : tr_fail_memory(err);
}

static tr_status take_array(const tr_mesh *m, tr_item *item, int ndims, bool of_points,
                            tr_error *err) {
    tr_status rc = tr_mesh_file_under(m, item, of_points ? "PointData/" : "CellData/", err);
    /* VTK expects no dimension for an axis along which the image is flat. */
    if (rc == TR_OK && of_points) rc = tr_item_squeeze(m->request->arena, item, ndims, err);
    return rc == TR_OK && tr_variable_is_fixed(&item->variable) ? store_once(m, item, err) : rc;
}

static tr_status describe(const tr_mesh *m, const image *found, tr_error *err) {
    static const double identity[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    tr_arena *arena = m->request->arena;
    const tr_attribute attributes[] = {
        tr_attribute_values(arena, "VTKHDF/WholeExtent", TR_INT32, found->extent,
                            TR_COUNT(found->extent)),
        tr_attribute_values(arena, "VTKHDF/Origin", TR_FLOAT64, found->grid.origin, TR_AXES),
        tr_attribute_values(arena, "VTKHDF/Spacing", TR_FLOAT64, found->grid.spacing, TR_AXES),
        tr_attribute_values(arena, "VTKHDF/Direction", TR_FLOAT64, identity, TR_COUNT(identity))};
    return tr_attributes_add(arena, &m->request->attributes, &m->request->attribute_count,
                             attributes, TR_COUNT(attributes), err);
}

tr_status tr_mesh_make_image(tr_mesh *m, tr_error *err) {
    tr_grid whole;
    image first = {0}, own;
    const char *first_name = NULL;
    tr_status rc = tr_grid_evaluate(m, &whole, err);
    TR_EACH_GIVEN(item, m) {
        if (rc != TR_OK || !tr_mesh_is_array(m, item)) continue;
        bool of_points = tr_mesh_association(m, item) == TR_ASSOCIATION_POINT;
        rc = image_of(whole, item, of_points, &own, err);
        if (!first_name) first = own;
        if (!first_name) first_name = item->symbol;
        if (rc == TR_OK && (memcmp(own.extent, first.extent, sizeof own.extent) != 0 ||
                            !tr_grid_same(own.grid.origin, first.grid.origin) ||
                            !tr_grid_same(own.grid.spacing, first.grid.spacing)))
            rc = tr_fail(err, TR_ERR_VALUE,
                         "'%s' and '%s' do not lie on one image, where point data has one element "
                         "more along each axis than cell data; check their sizes, `association`, "
                         "`select` and `coarsen`, or write two streams",
                         first_name, item->symbol);
        if (rc == TR_OK) rc = take_array(m, item, whole.ndims, of_points, err);
    }
    return rc == TR_OK ? describe(m, &first, err) : rc;
}
