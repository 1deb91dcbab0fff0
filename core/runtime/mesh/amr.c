/* AMR levels. VTK wants a list of each level's boxes, and their cells one box after another, which
 * is how they lie in a view of blocks. So no cell has to find its place in a global array. */
#include "runtime/mesh/mesh.h"

#include "file/analysis.h"

enum { BOX_NUMBERS = 2 * TR_AXES };

static int level_of(const tr_item *item) { return ((const tr_transfer *)item->origin)->level; }

static bool is_on(const tr_mesh *m, const tr_item *item, int level) {
    return tr_mesh_is_array(m, item) && level_of(item) == level;
}

static tr_item *find_on(const tr_mesh *m, int level, const char *name) {
    TR_EACH_GIVEN(item, m) {
        if (is_on(m, item, level) && (!name || strcmp(item->variable.name, name) == 0)) return item;
    }
    return NULL;
}

static int count_levels(const tr_mesh *m) {
    int levels = 0;
    TR_EACH_GIVEN(item, m) {
        if (tr_mesh_is_array(m, item)) levels = (int)tr_max(levels, level_of(item) + 1);
    }
    return levels;
}

tr_status tr_mesh_check_levels(const tr_mesh *m, tr_error *err) {
    for (int level = 0, levels = count_levels(m); level < levels; level++) {
        TR_EACH_GIVEN(item, m) {
            if (tr_mesh_is_array(m, item) && !find_on(m, level, item->variable.name))
                return tr_fail(err, TR_ERR_VALUE,
                               "level %d has no array '%s', and VTK needs the same on every level; "
                               "give each level's variable that name with `as`",
                               level, item->variable.name);
        }
        const tr_item *first = find_on(m, level, NULL);
        if (first && tr_analysis_refuse_overlap(m->access, first, err) != TR_OK)
            return tr_fail_within(err, "'%s'", first->symbol);
    }
    return TR_OK;
}

/* Each box's first and last cell along x, y and z. VTK's reader takes only boxes of three
 * dimensions, so an axis that the mesh lacks has one cell. */
static tr_status list_boxes(const tr_mesh *m, const tr_item *item, int ndims, int32_t **boxes,
                            int64_t *count, tr_error *err) {
    const tr_variable *v = &item->variable;
    if (item->decomp.map)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' does not consist of boxes; declare it as `blocks`, whose starts and "
                       "sizes are multiples of `coarsen`",
                       item->symbol);
    int32_t *box = *boxes =
        TR_NEW(m->request->arena, int32_t, BOX_NUMBERS *tr_decomp_boxes(&item->decomp));
    if (!box) return tr_fail_memory(err);
    *count = 0;
    for (tr_decomp_walk walk = tr_decomp_begin(&item->decomp, v->rank, v->shape, 0);
         tr_decomp_next(&walk); ++*count) {
        const tr_selection *s = &walk.selection;
        bool sound = v->rank == ndims || s->count[ndims] == v->shape[ndims];
        for (int d = ndims - 1; d >= ndims - TR_AXES; d--) {
            int64_t first = d >= 0 && s->start ? s->start[d] : 0;
            sound &= d < 0 || v->shape[d] <= INT32_MAX;
            *box++ = (int32_t)first;
            *box++ = (int32_t)(first + (d >= 0 ? s->count[d] : 1) - 1);
        }
        if (!sound)
            return tr_fail(err, TR_ERR_VALUE,
                           "a box of '%s' lacks some components, or its level has over 2^31 cells "
                           "along an axis, which VTK cannot hold; check its sizes",
                           item->symbol);
    }
    return TR_OK;
}

static const int64_t *whole_of(const tr_item *item) {
    return item->subset ? item->subset->whole : item->variable.shape;
}

/* All levels span the same space, so their sizes tell how fine each is. */
static tr_grid grid_of(tr_grid coarsest, const int64_t *coarsest_shape, const tr_item *item) {
    for (int axis = 0, d = coarsest.ndims - 1; d >= 0; axis++, d--)
        coarsest.spacing[axis] *= (double)coarsest_shape[d] / (double)tr_max(1, whole_of(item)[d]);
    return tr_grid_of_item(coarsest, item, false);
}

/* Tailrace reads the cells back as the global array whose shape the attribute keeps. */
static tr_status flatten(const tr_mesh *m, tr_item *item, int ndims, const char *group,
                         tr_error *err) {
    tr_arena *arena = m->request->arena;
    tr_variable *v = &item->variable;
    tr_attribute shape = tr_attribute_values(arena, "tailrace_shape", TR_INT64, v->shape, v->rank);
    int64_t width = v->rank > ndims ? v->shape[ndims] : 0;
    tr_status rc = tr_attributes_add(arena, &v->attributes, &v->attribute_count, &shape, 1, err);
    if (rc == TR_OK)
        rc = tr_mesh_make_rows(m, item, item->view.size / tr_max(1, width), width,
                               item->decomp.kind != TR_DECOMP_REPLICATED, err);
    tr_mesh_make_ragged(m, item, false);
    return rc == TR_OK ? tr_mesh_file_under(m, item, group, err) : rc;
}

typedef struct hierarchy {
    tr_grid given;
    const int64_t *coarsest_shape;
    double origin[TR_AXES]; /* Of what is selected. */
} hierarchy;

static tr_status make_level(const tr_mesh *m, const hierarchy *h, int level, tr_error *err) {
    tr_arena *arena = m->request->arena;
    const tr_item *first = find_on(m, level, NULL);
    int ndims = h->given.ndims;
    tr_grid grid = grid_of(h->given, h->coarsest_shape, first);
    if (!tr_grid_same(grid.origin, h->origin))
        return tr_fail(err, TR_ERR_VALUE,
                       "what is selected of '%s' begins at another place than level 0; scale "
                       "`select.start` by the refinement",
                       first->symbol);
    int32_t *boxes = NULL, *others = NULL;
    int64_t count = 0, other_count = 0;
    const char *group = tr_arena_printf(arena, "Level%d/CellData/", level);
    tr_status rc = group ? list_boxes(m, first, ndims, &boxes, &count, err) : tr_fail_memory(err);
    if (rc == TR_OK)
        rc = tr_mesh_add_rows(m, tr_arena_printf(arena, "VTKHDF/Level%d/AMRBox", level), TR_INT32,
                              boxes, count, BOX_NUMBERS, first->decomp.kind != TR_DECOMP_REPLICATED,
                              err);
    TR_EACH_GIVEN(item, m) {
        if (rc != TR_OK || !is_on(m, item, level)) continue;
        tr_grid own = grid_of(h->given, h->coarsest_shape, item);
        rc = list_boxes(m, item, ndims, &others, &other_count, err);
        if (rc == TR_OK &&
            (other_count != count || !tr_grid_same(own.origin, grid.origin) ||
             !tr_grid_same(own.spacing, grid.spacing) ||
             (boxes && others &&
              memcmp(boxes, others, (size_t)count * BOX_NUMBERS * sizeof *boxes) != 0)))
            rc = tr_fail(err, TR_ERR_VALUE,
                         "'%s' and '%s' are on level %d, but have other boxes; give them the same "
                         "`starts`, `sizes` and `global.size`",
                         first->symbol, item->symbol, level);
        if (rc == TR_OK) rc = flatten(m, item, ndims, group, err);
    }
    const char *name = tr_arena_printf(arena, "VTKHDF/Level%d/Spacing", level);
    if (rc == TR_OK && !name) rc = tr_fail_memory(err);
    return rc == TR_OK
               ? tr_mesh_describe(
                     m, tr_attribute_values(arena, name, TR_FLOAT64, grid.spacing, TR_AXES), err)
               : rc;
}

tr_status tr_mesh_make_levels(tr_mesh *m, tr_error *err) {
    hierarchy h;
    tr_status rc = tr_grid_evaluate(m, &h.given, err);
    if (rc != TR_OK) return rc;
    for (int axis = h.given.ndims; axis < TR_AXES; axis++)
        h.given.spacing[axis] = h.given.spacing[0];
    const tr_item *coarsest = find_on(m, 0, NULL);
    h.coarsest_shape = whole_of(coarsest);
    memcpy(h.origin, grid_of(h.given, h.coarsest_shape, coarsest).origin, sizeof h.origin);
    for (int level = 0, levels = count_levels(m); rc == TR_OK && level < levels; level++)
        rc = make_level(m, &h, level, err);
    tr_attribute origin =
        tr_attribute_values(m->request->arena, "VTKHDF/Origin", TR_FLOAT64, h.origin, TR_AXES);
    return rc == TR_OK ? tr_mesh_describe(m, origin, err) : rc;
}
