/* The positions of particles, or of an unstructured mesh's points: rows of x, y and z. */
#include "runtime/mesh/mesh.h"

bool tr_mesh_own_rows(const tr_item *item, tr_range *rows) {
    const tr_variable *v = &item->variable;
    const tr_decomp *decomp = &item->decomp;
    if (v->rank == 0 || (decomp->kind != TR_DECOMP_BOX && decomp->kind != TR_DECOMP_REPLICATED))
        return false;
    int64_t first = decomp->start ? decomp->start[0] : 0;
    int64_t count = decomp->count ? decomp->count[0] : v->shape[0];
    *rows = (tr_range){first, first + (item->view.size ? count : 0)};
    return item->view.size == tr_length(*rows) * tr_product(v->rank - 1, v->shape + 1);
}

/* Copy the columns of `source` into the `points` from column `axis` on. */
static tr_status copy_columns(const tr_item *source, int64_t width, const tr_type *type, int axis,
                              char *points, tr_error *err) {
    enum { ROWS = 512 };
    double room[ROWS * TR_AXES];
    size_t bytes = (size_t)type->bytes;
    tr_packer packer = tr_packer_make(&source->view, type, 0);
    for (int64_t done = 0, rows = source->view.size / width; done < rows; done += ROWS) {
        int64_t count = tr_min(ROWS, rows - done);
        if (tr_packer_copy(&packer, TR_PACK, done * width, count * width, (char *)room, err) !=
            TR_OK)
            return tr_fail_within(err, "'%s'", source->symbol);
        for (int64_t row = 0; row < count; row++)
            memcpy(points + (size_t)((done + row) * TR_AXES + axis) * bytes,
                   (char *)room + (size_t)(row * width) * bytes, (size_t)width * bytes);
    }
    return TR_OK;
}

static tr_status fail_axes(const tr_item *item, tr_error *err) {
    return tr_fail(
        err, TR_ERR_VALUE,
        "'%s' cannot give positions, which are rows of up to three numbers, or one array "
        "for each axis with the same rows on a rank; check its size and its `global`",
        item->symbol);
}

static tr_status interleave(tr_mesh *m, tr_item *x, tr_error *err) {
    tr_arena *arena = m->request->arena;
    tr_range rows, others;
    if (!tr_mesh_own_rows(x, &rows)) return fail_axes(x, err);
    const tr_type *type = x->variable.type;
    for (int i = 1; i < TR_AXES && m->geometry[TR_ASSOCIATION_X + i]; i++)
        if (m->geometry[TR_ASSOCIATION_X + i]->variable.type->kind != type->kind)
            type = tr_scalar_type(TR_FLOAT64);
    char *points = tr_arena_array(arena, (size_t)tr_length(rows), TR_AXES * (size_t)type->bytes);
    int64_t *shape = TR_NEW(arena, int64_t, 8);
    if (!points || !shape) return tr_fail_memory(err);
    int64_t *start = shape + 2, *count = start + 2, *numbers = count + 2;
    for (int i = 0, axis = 0; i < TR_AXES && m->geometry[TR_ASSOCIATION_X + i]; i++) {
        tr_item *item = m->geometry[TR_ASSOCIATION_X + i];
        const tr_variable *v = &item->variable;
        int64_t width = v->rank == 2 ? v->shape[1] : 1;
        if (v->rank > 2 || width < 1 || axis + width > TR_AXES ||
            !tr_mesh_own_rows(item, &others) || tr_length(others) != tr_length(rows) ||
            v->shape[0] != x->variable.shape[0] ||
            (tr_length(rows) > 0 && others.first != rows.first))
            return fail_axes(item, err);
        if (copy_columns(item, width, type, axis, points, err) != TR_OK) return err->status;
        axis += (int)width;
        if (i > 0) item->variable.name = NULL;
    }
    shape[0] = x->variable.shape[0];
    start[0] = rows.first;
    count[0] = tr_length(rows);
    shape[1] = count[1] = TR_AXES;
    if (type->kind != x->variable.type->kind) x->variable.fill = NULL;
    x->variable.type = type;
    x->variable.rank = 2;
    x->variable.shape = shape;
    x->variable.compress.chunk = NULL;
    x->view = tr_view_dense(points, type, tr_length(rows) * TR_AXES, numbers);
    x->owned = false;
    if (x->decomp.kind == TR_DECOMP_BOX)
        x->decomp = (tr_decomp){TR_DECOMP_BOX, start, count, 0, NULL};
    return TR_OK;
}

tr_status tr_mesh_make_points(tr_mesh *m, tr_error *err) {
    tr_item *x = m->geometry[TR_ASSOCIATION_X];
    if (!x)
        return tr_fail(err, TR_ERR_VALUE,
                       "the mesh's points are not shared; share them in each step");
    const tr_variable *v = &x->variable;
    x->variable.name = "Points";
    tr_status rc = tr_mesh_file_under(m, x, "", err);
    if (rc == TR_OK && (v->rank != 2 || v->shape[1] != TR_AXES || m->geometry[TR_ASSOCIATION_Y]))
        rc = interleave(m, x, err);
    tr_mesh_make_ragged(m, x, true);
    return rc;
}
