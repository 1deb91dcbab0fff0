/* How a stream's `mesh` goes with its backend and its variables. */
#include "base/type.h"
#include "strategy/compiler.h"

#include <string.h>

enum { AXES = 3 };

typedef struct checker {
    tr_compiler *c;
    const tr_stream_spec *stream;
    const tr_node *mesh;
} checker;

tr_node *tr_mesh_member(const tr_node *node, tr_association role) {
    static const char *const keys[] = {"connectivity", "offsets", "types"};
    const tr_node *mesh = tr_node_get(node, "mesh");
    if (role >= TR_ASSOCIATION_CONNECTIVITY)
        return tr_node_get(mesh, keys[role - TR_ASSOCIATION_CONNECTIVITY]);
    tr_node *points = tr_node_get(mesh, "points");
    size_t axis = (size_t)(role - TR_ASSOCIATION_X);
    return axis < tr_node_count(points) ? tr_node_item(points, axis) : NULL;
}

static bool has(const checker *k, const char *key) { return tr_node_get(k->mesh, key); }

static void check_keys(const checker *k) {
    enum {
        GRIDS = 1 << TR_MESH_IMAGE | 1 << TR_MESH_AMR,
        CELLS = 1 << TR_MESH_UNSTRUCTURED,
        POINTS = CELLS | 1 << TR_MESH_PARTICLES
    };
    static const struct {
        const char *key;
        unsigned kinds;
        bool required;
    } keys[] = {
        {"origin", GRIDS, false},       {"spacing", GRIDS, false}, {"points", POINTS, true},
        {"partitioned", POINTS, false}, {"offsets", CELLS, false}, {"connectivity", CELLS, true},
        {"cell", CELLS, false},         {"types", CELLS, false},   {"base", CELLS, false}};
    const char *kind = tr_setting_at(k->stream->settings, "mesh.kind")->text;
    for (size_t i = 0; i < TR_COUNT(keys); i++) {
        bool applies = keys[i].kinds >> k->stream->mesh & 1;
        if (has(k, keys[i].key) && !applies)
            tr_error_at(k->c, tr_node_near(k->mesh, keys[i].key), "conflict",
                        "a mesh of the kind %s has no `%s`; remove it, or change `kind`", kind,
                        keys[i].key);
        if (!has(k, keys[i].key) && applies && keys[i].required)
            tr_error_at(k->c, k->mesh, "missing-key",
                        "`%s` is missing; a mesh of the kind %s needs the name of that array",
                        keys[i].key, kind);
    }
    if (k->stream->mesh == TR_MESH_UNSTRUCTURED && has(k, "cell") == has(k, "types"))
        tr_error_at(k->c, k->mesh, "missing-key",
                    "give the shape of all cells with `cell`, or that of each with `types`");
    if (tr_node_count(tr_node_get(k->mesh, "points")) > AXES)
        tr_error_at(k->c, tr_node_near(k->mesh, "points"), "bad-value",
                    "points have at most three axes; name one array, or those for x, y and z");
}

static void check_geometry(const checker *k, const tr_node *node, const tr_transfer *t) {
    const tr_symbol *symbol = &k->c->strategy->symbols[t->slot];
    tr_kind kind = tr_type_spec_element(symbol->type);
    bool is_topology = t->association >= TR_ASSOCIATION_CONNECTIVITY;
    if (symbol->type && kind != TR_POINTER &&
        !(is_topology ? tr_kind_is_integer(kind) : tr_kind_is_integer_or_real(kind)))
        tr_error_at(k->c, node, "bad-type", "the mesh needs %s in '%s', which holds a %s",
                    is_topology ? "integers" : "numbers", symbol->name, tr_kind_name(kind));
    if (is_topology && symbol->global.kind && symbol->global.kind != TR_GLOBAL_CONCATENATE)
        tr_error_at(k->c, node, "conflict",
                    "each rank lists its own cells; give '%s' `global: concatenate`", symbol->name);
    if (t->coarsen.ndims && t->association == TR_ASSOCIATION_Y)
        tr_error_at(k->c, node, "conflict",
                    "points with an array for each axis cannot be coarsened; use `select`");
    if (t->when || t->into || t->attribute ||
        (k->stream->mesh == TR_MESH_UNSTRUCTURED && (t->selects || t->coarsen.ndims)))
        tr_error_at(k->c, node, "conflict",
                    "every step needs all of '%s' for its mesh; remove `when`, `into`, "
                    "`attribute`, `select` and `coarsen` from it",
                    symbol->name);
}

static void check_transfer(const checker *k, const tr_node *node, const tr_transfer *t) {
    tr_mesh_kind mesh = k->stream->mesh;
    if (t->association >= TR_ASSOCIATION_X) check_geometry(k, node, t);
    if (tr_node_get(node, "association") && !mesh)
        tr_error_at(k->c, tr_node_near(node, "association"), "conflict",
                    "`association` is for writing a `mesh`; remove it");
    bool reads_levels = k->stream->reading && k->stream->backend->traits & TR_HOLDS_MESHES;
    if (tr_node_get(node, "level") && mesh != TR_MESH_AMR && !reads_levels)
        tr_error_at(k->c, tr_node_near(node, "level"), "conflict",
                    "`level` is for `mesh: {kind: amr}`; remove it");
    if ((mesh == TR_MESH_PARTICLES && t->association == TR_ASSOCIATION_CELL) ||
        (mesh == TR_MESH_AMR && t->association == TR_ASSOCIATION_POINT))
        tr_error_at(k->c, tr_node_near(node, "association"), "conflict",
                    "particles have point data, and AMR has cell data; remove `association`");
    if (mesh && t->into && t->association != TR_ASSOCIATION_NONE)
        tr_error_at(k->c, tr_node_near(node, "into"), "conflict",
                    "the mesh places its arrays; remove `into`, or add `association: none`");
}

void tr_check_mesh(tr_compiler *c, const tr_node *node, const tr_stream_spec *stream,
                   const tr_list *transfers) {
    if (!stream->backend) return;
    const checker k = {c, stream, tr_node_get(node, "mesh")};
    bool takes = stream->backend->traits & TR_HOLDS_MESHES && !stream->reading;
    if (k.mesh && !takes && strcmp(stream->backend->name, "null") != 0)
        tr_error_at(c, tr_node_near(node, "mesh"), "conflict",
                    "`mesh` is for writing VTKHDF; remove it, or write to a file that ends in "
                    ".vtkhdf");
    if (!k.mesh && takes)
        tr_error_at(c, node, "missing-key",
                    "`mesh` is missing; add it, as in `mesh: {kind: image}`, or use .h5");
    if (k.mesh && !stream->mesh) return;
    if (k.mesh) check_keys(&k);
    for (size_t i = 0; i < stream->transfer_count; i++)
        check_transfer(&k, transfers->items[i], &stream->transfers[i]);
}
