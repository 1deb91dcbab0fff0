/* The cells of an unstructured mesh, and the vertices without which viewers do not draw particles.
 *
 * A rank numbers its own points. Unless the mesh is `partitioned`, the file has one piece, so those
 * numbers, and the cells' offsets, are shifted past the ones of the ranks before. */
#include "runtime/mesh/mesh.h"

#include <inttypes.h>

/* In the order of the choices of `mesh.cell`. */
static const struct {
    uint8_t type;
    int points;
} shapes[] = {{1, 1}, {3, 2}, {5, 3}, {7, 0}, {9, 4}, {10, 4}, {12, 8}, {13, 6}, {14, 5}};

enum { VTK_VERTEX = 1, VTK_POLYHEDRON = 42 };

typedef struct cells {
    tr_mesh *mesh;
    bool concatenated, partitioned;
    tr_range points;    /* Those that this rank's numbers count. */
    int64_t count, ids; /* This rank's cells, and entries of `connectivity`. */
    int64_t ids_before, all_ids;
    int64_t *connectivity, *offsets; /* The second has one entry more than there are cells. */
    uint8_t *types;
    tr_compression compress;
} cells;

static tr_status copy_as(const cells *c, const tr_item *item, tr_kind kind, void **copy,
                         tr_error *err) {
    const tr_type *type = tr_scalar_type(kind);
    *copy =
        tr_arena_array(c->mesh->request->arena, (size_t)item->view.size + 1, (size_t)type->bytes);
    if (!*copy) return tr_fail_memory(err);
    bool risky = false;
    tr_packer packer = tr_packer_make(&item->view, type, TR_CONVERT_EXACTLY);
    tr_status rc = tr_convertible(type, item->view.element, &risky, err);
    if (rc == TR_OK) rc = tr_packer_copy(&packer, TR_PACK, 0, item->view.size, *copy, err);
    return rc == TR_OK ? rc : tr_fail_within(err, "'%s'", item->symbol);
}

static tr_status make_vertices(cells *c, tr_error *err) {
    const tr_group *group = c->mesh->access->group;
    int64_t all = c->all_ids = c->mesh->geometry[TR_ASSOCIATION_X]->variable.shape[0];
    c->ids_before = c->partitioned ? 0 : tr_share_start(all, group->size, group->rank);
    c->count = c->ids = c->partitioned
                            ? tr_length(c->points)
                            : tr_share_start(all, group->size, group->rank + 1) - c->ids_before;
    c->connectivity = c->offsets = TR_NEW(c->mesh->request->arena, int64_t, c->count + 1);
    c->types = TR_NEW(c->mesh->request->arena, uint8_t, c->count);
    if (!c->offsets || !c->types) return tr_fail_memory(err);
    for (int64_t i = 0; i <= c->count; i++) c->offsets[i] = c->ids_before + i;
    memset(c->types, VTK_VERTEX, (size_t)c->count);
    return TR_OK;
}

static tr_status take_connectivity(cells *c, const tr_item *item, tr_error *err) {
    const tr_variable *v = &item->variable;
    tr_range rows;
    if (v->rank > 2 || !tr_mesh_own_rows(item, &rows))
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' is neither a row for each cell nor one list; check its size",
                       item->symbol);
    c->ids = item->view.size;
    c->all_ids = tr_variable_size(v);
    c->ids_before = c->partitioned ? 0 : rows.first * (v->rank == 2 ? v->shape[1] : 1);
    tr_status rc = copy_as(c, item, TR_INT64, (void **)&c->connectivity, err);
    int64_t base = tr_setting_at(c->mesh->settings, "base")->integer;
    for (int64_t i = 0; rc == TR_OK && i < c->ids; i++) {
        int64_t point = c->connectivity[i];
        if (point < base || point - base >= tr_length(c->points))
            return tr_fail(err, TR_ERR_VALUE,
                           "'%s' has the point %" PRId64
                           " on rank %d, where the points are %" PRId64 " to %" PRId64
                           "; check it, and `mesh.base`",
                           item->symbol, point, c->mesh->access->group->rank, base,
                           tr_length(c->points) - 1 + base);
        c->connectivity[i] += (c->partitioned ? 0 : c->points.first) - base;
    }
    return rc;
}

static tr_status take_offsets(cells *c, const tr_item *item, tr_error *err) {
    tr_status rc = copy_as(c, item, TR_INT64, (void **)&c->offsets, err);
    if (rc != TR_OK) return rc;
    c->count = tr_max(0, item->view.size - 1);
    int64_t first = c->offsets[0];
    bool sound = (first == 0 || first == 1) && c->offsets[c->count] == first + c->ids;
    for (int64_t i = 0; sound && i < c->count; i++) sound = c->offsets[i] <= c->offsets[i + 1];
    for (int64_t i = 0; sound && i <= c->count; i++) c->offsets[i] += c->ids_before - first;
    if (sound) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "'%s' does not rise from 0 or 1 by the %" PRId64 " entries of rank %d's "
                   "connectivity; give it one entry for each cell, and one for the end",
                   item->symbol, c->ids, c->mesh->access->group->rank);
}

static tr_status space_offsets(cells *c, const tr_item *connectivity, int64_t points,
                               tr_error *err) {
    if (connectivity->variable.rank == 2) points = connectivity->variable.shape[1];
    if (points == 0 || c->ids % points != 0)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' does not divide into cells; give it a row for each, or add "
                       "`mesh.offsets`",
                       connectivity->symbol);
    c->count = c->ids / points;
    c->offsets = TR_NEW(c->mesh->request->arena, int64_t, c->count + 1);
    for (int64_t i = 0; c->offsets && i <= c->count; i++)
        c->offsets[i] = c->ids_before + i * points;
    return c->offsets ? TR_OK : tr_fail_memory(err);
}

/* VTK reads past the end of a cell that has too few points for its shape. */
static tr_status check_shapes(const cells *c, tr_error *err) {
    int points[UINT8_MAX + 1] = {[VTK_POLYHEDRON] = -1};
    for (size_t i = 0; i < TR_COUNT(shapes); i++) points[shapes[i].type] = shapes[i].points;
    for (int64_t i = 0; i < c->count; i++) {
        int64_t wanted = points[c->types[i]], given = c->offsets[i + 1] - c->offsets[i];
        if (wanted < 0)
            return tr_fail(
                err, TR_ERR_VALUE,
                "polyhedra (type 42) need lists of faces, which `mesh` lacks; split them "
                "into other cells");
        if (wanted && wanted != given)
            return tr_fail(err, TR_ERR_VALUE,
                           "cell %" PRId64 " of rank %d has %" PRId64 " points, and its shape has "
                           "%" PRId64 "; check `mesh.cell` or `mesh.types`",
                           i, c->mesh->access->group->rank, given, wanted);
    }
    return TR_OK;
}

static tr_status take_cells(cells *c, tr_error *err) {
    tr_item *const *geometry = c->mesh->geometry;
    const tr_item *connectivity = geometry[TR_ASSOCIATION_CONNECTIVITY],
                  *offsets = geometry[TR_ASSOCIATION_OFFSETS],
                  *types = geometry[TR_ASSOCIATION_TYPES];
    int64_t shape = tr_setting_at(c->mesh->settings, "cell")->integer;
    tr_status rc = take_connectivity(c, connectivity, err);
    if (rc == TR_OK)
        rc = offsets ? take_offsets(c, offsets, err)
                     : space_offsets(c, connectivity, types ? 0 : shapes[shape].points, err);
    if (rc != TR_OK) return rc;
    if (types && types->view.size != c->count)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' has %" PRId64 " entries for %" PRId64 " cells; give each cell one",
                       types->symbol, types->view.size, c->count);
    if (!types) c->types = TR_NEW(c->mesh->request->arena, uint8_t, c->count);
    if (types)
        rc = copy_as(c, types, TR_UINT8, (void **)&c->types, err);
    else if (c->types)
        memset(c->types, shapes[shape].type, (size_t)c->count);
    else
        rc = tr_fail_memory(err);
    for (tr_association role = TR_ASSOCIATION_CONNECTIVITY; role < TR_ASSOCIATIONS; role++)
        if (geometry[role]) geometry[role]->variable.name = NULL;
    return rc == TR_OK ? check_shapes(c, err) : rc;
}

static tr_status make_own(cells *c, tr_error *err) {
    const tr_mesh *m = c->mesh;
    const tr_item *points = m->geometry[TR_ASSOCIATION_X],
                  *connectivity = m->geometry[TR_ASSOCIATION_CONNECTIVITY];
    bool is_particles = m->spec->mesh == TR_MESH_PARTICLES;
    if (!is_particles && !connectivity)
        return tr_fail(err, TR_ERR_VALUE,
                       "the mesh's cells are not shared; share them in each step");
    c->concatenated = is_particles || tr_mesh_is_concatenated(m, connectivity);
    c->compress = (is_particles ? points : connectivity)->variable.compress;
    c->compress.chunk = NULL;
    bool is_local = c->concatenated && points->decomp.kind == TR_DECOMP_BOX &&
                    (!is_particles || tr_mesh_is_concatenated(m, points)) &&
                    tr_mesh_own_rows(points, &c->points);
    if (!is_local) c->points = (tr_range){0, points->variable.shape[0]};
    c->partitioned =
        tr_setting_at(m->settings, "partitioned")->integer && m->access->group->size > 1;
    if (c->partitioned && !(is_local && tr_mesh_is_concatenated(m, points)))
        return tr_fail(err, TR_ERR_VALUE,
                       "a `partitioned` mesh has each rank's own points and cells; give them "
                       "`global: concatenate`");
    return is_particles ? make_vertices(c, err) : take_cells(c, err);
}

static tr_status add_topology(const cells *c, int64_t all_cells, tr_error *err) {
    tr_mesh *m = c->mesh;
    static const char *const names[] = {"VTKHDF/NumberOfPoints", "VTKHDF/NumberOfCells",
                                        "VTKHDF/NumberOfConnectivityIds"};
    const int64_t own[] = {tr_length(c->points), c->count, c->ids},
                  all[] = {m->geometry[TR_ASSOCIATION_X]->variable.shape[0], all_cells, c->all_ids};
    tr_status rc = TR_OK;
    m->topology.first = (int64_t)m->request->item_count;
    for (size_t i = 0; rc == TR_OK && i < TR_COUNT(names); i++)
        rc = tr_mesh_add_rows(
            m, names[i], TR_INT64,
            tr_arena_copy(m->request->arena, c->partitioned ? &own[i] : &all[i], sizeof *own), 1, 0,
            c->partitioned, err);
    /* A piece's offsets begin with one 0. */
    bool continues = c->concatenated && !c->partitioned && m->access->group->rank > 0;
    if (rc == TR_OK)
        rc = tr_mesh_add_rows(m, "VTKHDF/Offsets", TR_INT64, c->offsets + continues,
                              c->count + !continues, 0, c->concatenated, err);
    if (rc == TR_OK)
        rc = tr_mesh_add_rows(m, "VTKHDF/Types", TR_UINT8, c->types, c->count, 0, c->concatenated,
                              err);
    if (rc == TR_OK)
        rc = tr_mesh_add_rows(m, "VTKHDF/Connectivity", TR_INT64, c->connectivity, c->ids, 0,
                              c->concatenated, err);
    m->topology.end = (int64_t)m->request->item_count;
    /* A step's compressed rows begin a chunk. VTK finds those of the others by adding up counts. */
    if (rc == TR_OK) m->request->items[m->topology.end - 1].variable.compress = c->compress;
    return rc;
}

static tr_status take_array(const cells *c, tr_item *item, int64_t all_cells, tr_error *err) {
    const tr_mesh *m = c->mesh;
    const tr_item *points = m->geometry[TR_ASSOCIATION_X];
    const tr_variable *v = &item->variable;
    bool of_points = tr_mesh_association(m, item) == TR_ASSOCIATION_POINT;
    int64_t wanted = of_points ? points->variable.shape[0] : all_cells, given = 0;
    if (v->rank > 0) given = v->shape[0];
    tr_range rows;
    if (given == wanted && tr_mesh_is_concatenated(m, item) && tr_mesh_own_rows(item, &rows) &&
        c->concatenated && (!of_points || tr_mesh_is_concatenated(m, points))) {
        wanted = of_points ? tr_length(c->points) : c->count;
        given = tr_length(rows);
    }
    if (v->rank < 1 || v->rank > 2 || given != wanted)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' has %" PRId64 " rows for %" PRId64 " %s; give each one value or one "
                       "row, or set its `association`",
                       item->symbol, given, wanted, of_points ? "points" : "cells");
    tr_mesh_make_ragged(m, item, false);
    return tr_mesh_file_under(m, item, of_points ? "PointData/" : "CellData/", err);
}

tr_status tr_mesh_make_cells(tr_mesh *m, tr_status rc, tr_error *err) {
    const tr_group *group = m->access->group;
    cells c = {.mesh = m};
    if (rc == TR_OK) rc = make_own(&c, err);
    tr_total all = {c.concatenated || group->rank == 0 ? c.count : 0, rc != TR_OK};
    tr_group_total(group, &all, 1);
    if (all.max || rc != TR_OK) return tr_group_agree(group, rc, err);
    TR_EACH_GIVEN(item, m) {
        if (rc == TR_OK && tr_mesh_is_array(m, item)) rc = take_array(&c, item, all.sum, err);
    }
    return rc == TR_OK ? add_topology(&c, all.sum, err) : rc;
}
