/* What all kinds of mesh share: names, field data, time, and finding what has not changed. */
#include "runtime/mesh/mesh.h"

#include "base/type.h"
#include "file/consistency.h"

/* A time, and either the counts and the cells of an unstructured mesh or each level's boxes. */
enum { MOST_ADDED = 7 };

static bool is_number(const tr_variable *v) {
    return v->type->kind >= TR_INT8 && v->type->kind <= TR_FLOAT64;
}

tr_association tr_mesh_association(const tr_mesh *m, const tr_item *item) {
    const tr_transfer *transfer = item->origin;
    if (!transfer) return TR_ASSOCIATION_NONE;
    if (transfer->association) return transfer->association;
    const tr_symbol *symbol = &m->io->strategy->symbols[transfer->slot];
    const tr_variable *v = &item->variable;
    bool is_amr = m->spec->mesh == TR_MESH_AMR;
    if (v->rank > 0 && !symbol->metadata && symbol->global.kind != TR_GLOBAL_PER_RANK)
        return is_amr ? TR_ASSOCIATION_CELL : TR_ASSOCIATION_POINT;
    /* VTK reads no field data of the steps of an AMR mesh. */
    return is_number(v) && v->rank <= 1 && !is_amr && symbol->global.kind == TR_GLOBAL_NONE
               ? TR_ASSOCIATION_FIELD
               : TR_ASSOCIATION_NONE;
}

bool tr_mesh_is_array(const tr_mesh *m, const tr_item *item) {
    return tr_mesh_association(m, item) <= TR_ASSOCIATION_CELL;
}

bool tr_mesh_is_concatenated(const tr_mesh *m, const tr_item *item) {
    const tr_transfer *transfer = item->origin;
    return item->decomp.kind != TR_DECOMP_REPLICATED &&
           m->io->strategy->symbols[transfer->slot].global.kind == TR_GLOBAL_CONCATENATE;
}

tr_status tr_mesh_file_under(const tr_mesh *m, tr_item *item, const char *group, tr_error *err) {
    tr_variable *v = &item->variable;
    if (strchr(v->name, '/'))
        return tr_fail(err, TR_ERR_VALUE,
                       "the name '%s' has a slash, which VTK's arrays cannot; change it with `as`, "
                       "or add `association: none`",
                       v->name);
    if (!is_number(v))
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' holds a %s, and VTK's arrays hold integers or real numbers; set its "
                       "`type`, or add `association: none`",
                       item->symbol, tr_kind_name(v->type->kind));
    v->name = tr_arena_printf(m->request->arena, "VTKHDF/%s%s", group, v->name);
    v->dimensions = NULL; /* VTK would take their scales for arrays. */
    return v->name ? TR_OK : tr_fail_memory(err);
}

void tr_mesh_make_ragged(const tr_mesh *m, tr_item *item, bool may_repeat) {
    tr_variable *v = &item->variable;
    if (!m->spec->append) return;
    v->digest = may_repeat || tr_variable_is_fixed(v);
    v->flags =
        (v->flags & ~(unsigned)(TR_VARIABLE_FIXED | TR_VARIABLE_SPARSE)) | TR_VARIABLE_RAGGED;
    if (!v->compress.codec) v->compress.chunk = NULL;
}

tr_status tr_mesh_make_rows(const tr_mesh *m, tr_item *item, int64_t count, int64_t width,
                            bool concatenated, tr_error *err) {
    int64_t *shape = TR_NEW(m->request->arena, int64_t, 2);
    if (!shape) return tr_fail_memory(err);
    shape[0] = count;
    shape[1] = width;
    item->variable.rank = width ? 2 : 1;
    item->variable.shape = shape;
    item->variable.dimensions = NULL;
    item->variable.compress.chunk = NULL;
    item->variable.flags &= ~(unsigned)TR_VARIABLE_SPARSE;
    item->decomp = concatenated ? (tr_decomp){.kind = TR_DECOMP_CONCATENATED, .count = shape}
                                : (tr_decomp){.kind = TR_DECOMP_REPLICATED};
    return TR_OK;
}

tr_status tr_mesh_add_rows(const tr_mesh *m, const char *name, tr_kind kind, void *data,
                           int64_t count, int64_t width, bool concatenated, tr_error *err) {
    tr_request *request = m->request;
    const tr_type *type = tr_scalar_type(kind);
    int64_t *numbers = TR_NEW(request->arena, int64_t, 2);
    if (!name || !data || !numbers) return tr_fail_memory(err);
    tr_item *item = &request->items[request->item_count++];
    *item = (tr_item){.symbol = name,
                      .variable = {.name = name, .type = type},
                      .view = tr_view_dense(data, type, count * tr_max(1, width), numbers)};
    tr_mesh_make_ragged(m, item, true);
    return tr_mesh_make_rows(m, item, count, width, concatenated, err);
}

tr_status tr_mesh_describe(const tr_mesh *m, tr_attribute attribute, tr_error *err) {
    tr_request *request = m->request;
    return tr_attributes_add(request->arena, &request->attributes, &request->attribute_count,
                             &attribute, 1, err);
}

static tr_status add_time(const tr_mesh *m, tr_error *err) {
    const tr_expr *given = tr_setting_at(m->settings, "time")->expr;
    const tr_item *source = m->request->key;
    TR_EACH_GIVEN(item, m) {
        if (!item->origin && strcmp(item->variable.name, m->spec->record_dimension) == 0)
            source = item;
    }
    if (!given && !source) return TR_OK;
    double time = 0;
    tr_status rc = TR_OK;
    if (given) {
        rc = tr_expr_real(given, &m->io->scope, &time, err);
    } else {
        tr_packer packer = tr_packer_make(&source->view, tr_scalar_type(TR_FLOAT64), 0);
        rc = tr_packer_copy(&packer, TR_PACK, 0, tr_min(1, source->view.size), (char *)&time, err);
    }
    if (rc != TR_OK) return rc;
    return tr_request_add(m->request, "VTKHDF/Steps/Values", TR_FLOAT64, &time, 1)
               ? TR_OK
               : tr_fail_memory(err);
}

static tr_status take_field(const tr_mesh *m, tr_item *item, tr_error *err) {
    tr_variable *v = &item->variable;
    if (v->rank > 1 || m->spec->mesh == TR_MESH_AMR)
        return tr_fail(
            err, TR_ERR_VALUE,
            "'%s' cannot be field data, which is a number or a row of them and which AMR "
            "lacks; use `association: none`",
            item->symbol);
    v->flags &= ~(unsigned)TR_VARIABLE_FIXED;
    item->origin = NULL; /* It is settled, and as a row it would pass for point data. */
    tr_status rc =
        v->rank == 0 && !m->spec->append ? tr_mesh_make_rows(m, item, 1, 0, false, err) : TR_OK;
    return rc == TR_OK ? tr_mesh_file_under(m, item, "FieldData/", err) : rc;
}

/* Make room for what is added, and settle all but the mesh's own arrays. */
static tr_status begin(tr_mesh *m, tr_error *err) {
    static const char *const types[] = {[TR_MESH_IMAGE] = "ImageData",
                                        [TR_MESH_PARTICLES] = "UnstructuredGrid",
                                        [TR_MESH_UNSTRUCTURED] = "UnstructuredGrid",
                                        [TR_MESH_AMR] = "OverlappingAMR"};
    tr_request *request = m->request;
    tr_item *items = TR_NEW(request->arena, tr_item, 2 * m->given + MOST_ADDED);
    if (!items) return tr_fail_memory(err);
    memcpy(items, request->items, m->given * sizeof *items);
    if (request->key) request->key = items + (request->key - request->items);
    request->items = items;
    tr_status rc = m->spec->append ? add_time(m, err) : TR_OK;
    TR_EACH_GIVEN(item, m) {
        tr_association association = tr_mesh_association(m, item);
        if (association >= TR_ASSOCIATION_X) m->geometry[association] = item;
        if (rc == TR_OK && association == TR_ASSOCIATION_FIELD) rc = take_field(m, item, err);
    }
    /* Version 2.3 corrected the names of the offsets of AMR's steps. */
    static const int32_t version[] = {2, 3};
    if (rc == TR_OK)
        rc = tr_mesh_describe(
            m, tr_attribute_values(request->arena, "VTKHDF/Version", TR_INT32, version, 2), err);
    return rc == TR_OK
               ? tr_mesh_describe(
                     m, tr_attribute_text(request->arena, "VTKHDF/Type", types[m->spec->mesh]), err)
               : rc;
}

/* Those that have been replaced have no name. */
static void drop_replaced(tr_request *request) {
    size_t kept = 0;
    TR_EACH_ITEM(item, request) {
        if (!item->variable.name) continue;
        if (request->key == item) request->key = &request->items[kept];
        request->items[kept++] = *item;
    }
    request->item_count = kept;
}

static tr_status digest_own(const tr_mesh *m, int64_t *digests, tr_error *err) {
    int rank = m->access->group->rank;
    for (size_t i = 0; i < m->request->item_count; i++) {
        const tr_item *item = &m->request->items[i];
        const tr_variable *v = &item->variable;
        if (!v->name || !v->digest || (item->decomp.kind == TR_DECOMP_REPLICATED && rank > 0))
            continue;
        uint64_t digest = tr_mix(tr_decomp_digest(&item->decomp, v->rank, v->shape), rank);
        if (tr_item_digest(m->access, item, &digest, err) != TR_OK)
            return tr_fail_within(err, "'%s'", item->symbol);
        digests[i] = (int64_t)digest;
    }
    return TR_OK;
}

/* Collective, and agrees on `rc`. The backend compares the digests with those of the last step. */
static tr_status digest_repeatable(const tr_mesh *m, tr_status rc, tr_error *err) {
    const tr_group *group = m->access->group;
    tr_request *request = m->request;
    int64_t *digests = TR_NEW(request->arena, int64_t, request->item_count);
    if (rc == TR_OK) rc = digests ? digest_own(m, digests, err) : tr_fail_memory(err);
    rc = tr_group_agree(group, rc, err);
    if (rc != TR_OK || !m->spec->append) return rc;
    tr_group_sum(group, digests, request->item_count);
    uint64_t topology = tr_mix_all(0, digests + m->topology.first, (size_t)tr_length(m->topology));
    for (int64_t i = 0; i < (int64_t)request->item_count; i++) {
        bool is_topology = i >= m->topology.first && i < m->topology.end;
        tr_variable *v = &request->items[i].variable;
        if (v->digest) v->digest = (is_topology ? topology : (uint64_t)digests[i]) | 1;
    }
    return TR_OK;
}

tr_status tr_mesh_derive(void *context, tr_file_access *access, tr_request *request,
                         tr_error *err) {
    const tr_mesh_source *source = context;
    tr_mesh m = {.io = source->io,
                 .spec = source->spec,
                 .settings = tr_setting_at(source->spec->settings, "mesh"),
                 .access = access,
                 .request = request,
                 .given = request->item_count};
    tr_mesh_kind kind = m.spec->mesh;
    tr_status rc = kind == TR_MESH_AMR ? tr_mesh_check_levels(&m, err) : TR_OK;
    if (rc != TR_OK) return rc;
    rc = begin(&m, err);
    if (rc == TR_OK)
        rc = kind == TR_MESH_IMAGE ? tr_mesh_make_image(&m, err)
             : kind == TR_MESH_AMR ? tr_mesh_make_levels(&m, err)
                                   : tr_mesh_make_points(&m, err);
    if (kind == TR_MESH_PARTICLES || kind == TR_MESH_UNSTRUCTURED)
        rc = tr_mesh_make_cells(&m, rc, err);
    rc = digest_repeatable(&m, rc, err);
    if (rc == TR_OK) drop_replaced(request);
    return rc;
}
