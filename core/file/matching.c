#include "file/matching.h"

#include "file/items.h"
#include "file/subset.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct shape_text {
    char text[160];
} shape_text;

static shape_text print_shape(int ndims, const int64_t *shape) {
    shape_text out = {"["};
    for (int d = 0; d <= ndims; d++) {
        size_t used = strlen(out.text);
        if (d < ndims)
            (void)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64, d ? ", " : "",
                           shape[d]);
        if (d == ndims) (void)snprintf(out.text + used, sizeof out.text - used, "]");
    }
    return out;
}

/* Data of another rank that is not placed anywhere takes the whole variable, if that fills it. */
static void take_whole(tr_item *item, const tr_stored *stored) {
    tr_variable *variable = &item->variable;
    if (variable->rank == stored->rank || item->decomp.map || item->decomp.kind == TR_DECOMP_BOX ||
        item->decomp.kind == TR_DECOMP_BOXES ||
        item->view.size != tr_product(stored->rank, stored->shape))
        return;
    for (int d = 0; item->decomp.start && d < variable->rank; d++)
        if (item->decomp.start[d] != 0) return;
    item->decomp.kind = TR_DECOMP_REPLICATED;
    item->decomp.start = item->decomp.count = variable->shape = NULL;
    variable->rank = stored->rank;
}

static bool same_shape(int ndims, const int64_t *a, const int64_t *b) {
    return memcmp(a, b, (size_t)ndims * sizeof *a) == 0;
}

/* Whether the file has the shape but for its dimensions of size 1, as it has a plane of an image.
 */
static bool is_squeezed(int ndims, const int64_t *shape, const tr_stored *stored) {
    int kept = 0;
    for (int d = 0; d < ndims; d++) {
        if (shape[d] == 1) continue;
        if (kept == stored->rank || stored->shape[kept] != shape[d]) return false;
        kept++;
    }
    return kept == stored->rank && kept > 0 && kept < ndims;
}

/* The stored shape with the dimensions of size 1 that `v` has, if those make up for its rank. */
static tr_stored unsqueeze(const tr_variable *v, tr_stored stored) {
    int64_t shape[TR_MAX_DIMS];
    int kept = 0;
    for (int d = 0; v->shape && d < v->rank; d++) {
        if (v->shape[d] != 1 && kept == stored.rank) return stored;
        shape[d] = v->shape[d] == 1 ? 1 : stored.shape[kept++];
    }
    if (kept == 0 || kept != stored.rank) return stored;
    stored.rank = v->rank;
    memcpy(stored.shape, shape, (size_t)v->rank * sizeof *shape);
    return stored;
}

/* The smaller of the two arrays is the selection of the larger. */
static tr_status match_selection(tr_arena *arena, tr_item *item, const tr_stored *stored,
                                 tr_error *err) {
    const tr_variable *v = &item->variable;
    int64_t selected[TR_MAX_DIMS];
    tr_error other;
    if (v->rank == stored->rank &&
        tr_subset_shape(item->subset, stored->shape, selected, &other) == TR_OK &&
        same_shape(v->rank, selected, v->shape))
        return tr_item_spread(arena, item, stored->shape, err);
    if (v->rank == stored->rank &&
        tr_product(v->rank, v->shape) < tr_product(stored->rank, stored->shape))
        return tr_fail(err, TR_ERR_VALUE,
                       "`select` does not take an array of %s out of the file's %s; correct it",
                       print_shape(v->rank, v->shape).text,
                       print_shape(stored->rank, stored->shape).text);
    return tr_item_select(arena, item, err);
}

static tr_status match_shape(tr_item *item, const tr_stored *stored, bool one_record,
                             const char *remedy, tr_error *err) {
    tr_variable *variable = &item->variable;
    bool single = item->decomp.kind == TR_DECOMP_REPLICATED && !item->decomp.count &&
                  item->view.size == 1 && tr_product(stored->rank, stored->shape) == 1;
    if (single ||
        (variable->rank == stored->rank &&
         (!variable->shape || same_shape(stored->rank, variable->shape, stored->shape)))) {
        variable->rank = stored->rank;
        variable->shape = stored->shape;
        return TR_OK;
    }
    return tr_fail(err, TR_ERR_VALUE, "the file has the shape %s, but %s is expected; %s",
                   print_shape(stored->rank, stored->shape).text,
                   variable->shape ? print_shape(variable->rank, variable->shape).text
                                   : "another number of dimensions",
                   stored->appended && !one_record ? "choose one record with `record`"
                   : remedy                        ? remedy
                                                   : "read the shape first with `size_of`");
}

/* Fill a view from a few dense elements that every rank has. */
static tr_status deliver(const tr_view *view, const tr_type *type, const void *data, int64_t count,
                         unsigned how, tr_error *err) {
    bool risky = false;
    if (count != view->size)
        return tr_fail(err, TR_ERR_VALUE,
                       "the file gives %" PRId64 " values, and the buffer holds %" PRId64
                       "; change its size",
                       count, view->size);
    tr_status rc = tr_convertible(view->element, type, &risky, err);
    tr_packer packer = tr_packer_make(view, type, how | TR_CONVERT_EXACTLY);
    return rc == TR_OK ? tr_packer_copy(&packer, TR_UNPACK, 0, count, (char *)data, err) : rc;
}

tr_status tr_input_deliver(const tr_input *input, const tr_request *request, unsigned how,
                           tr_error *err) {
    for (size_t i = 0; i < request->item_count; i++) {
        const tr_stored *stored = &input->inquiries[i].stored;
        if (request->items[i].decomp.kind == TR_DECOMP_SIZES &&
            deliver(&request->items[i].view, tr_scalar_type(TR_INT64), stored->shape, stored->rank,
                    how, err) != TR_OK)
            return tr_fail_within(err, "'%s'", request->items[i].symbol);
    }
    for (size_t i = 0; i < request->attribute_request_count; i++) {
        const tr_attribute *found = input->attributes[i];
        if (deliver(&request->attribute_requests[i].view, found->type, found->data,
                    tr_product(found->rank, found->shape), how, err) != TR_OK)
            return tr_fail_within(err, "attribute '%s'", request->attribute_requests[i].name);
    }
    return TR_OK;
}

/* PDI's decl_netcdf reads a scalar only into a buffer of its size, and an integer only into one of
 * its sign. */
static tr_status match_scalar(const tr_file_access *a, const tr_item *item, tr_error *err) {
    const tr_type *ours = item->view.element, *theirs = item->variable.type;
    bool is_integer = ours->kind >= TR_INT8 && ours->kind <= TR_UINT64;
    if (!a->settings.lenient || item->variable.rank > 0 || ours->kind > TR_FLOAT64 ||
        strcmp(a->configured->info->name, "netcdf") != 0 ||
        (ours->bytes == theirs->bytes &&
         (!is_integer || ours->bytes == 1 || ours->kind == theirs->kind)))
        return TR_OK;
    return tr_fail(
        err, TR_PDI_TYPE,
        "the file has a scalar of type %s, and the buffer is %s; declare it as in the file",
        tr_kind_name(theirs->kind), tr_kind_name(ours->kind));
}

tr_status tr_input_match(const tr_input *input, const tr_request *request, bool *risky,
                         tr_error *err) {
    const tr_file_access *a = input->access;
    TR_EACH_ITEM(item, request) {
        tr_inquiry *found = &input->inquiries[item->number];
        item->variable.type = found->stored.type;
        if (item->decomp.kind == TR_DECOMP_SIZES) continue;
        if (item->physical && found->packed) {
            found->packing.missing = item->missing;
            item->view.packing = &found->packing;
        }
        tr_variable *v = &item->variable;
        tr_stored unsqueezed; /* Until match_shape(), the item may point to its shape. */
        const tr_stored *whole = &found->stored;
        if (item->subset && tr_access_traits(a) & TR_HOLDS_MESHES) {
            unsqueezed = unsqueeze(v, found->stored);
            whole = &unsqueezed;
        }
        tr_status rc = item->subset ? match_selection(request->arena, item, whole, err) : TR_OK;
        if (a->settings.lenient) take_whole(item, &found->stored);
        if (rc == TR_OK && tr_access_traits(a) & TR_HOLDS_MESHES && v->shape &&
            is_squeezed(v->rank, v->shape, &found->stored))
            rc = tr_item_squeeze(request->arena, item, v->rank, err);
        v->compress = request->locations[item->number].compress;
        if (rc == TR_OK)
            rc = match_shape(item, &found->stored, request->one_record, a->settings.shape_remedy,
                             err);
        if (rc == TR_OK) rc = match_scalar(a, item, err);
        if (rc == TR_OK) rc = tr_item_check(a, item, err);
        if (rc == TR_OK) rc = tr_convertible(item->view.element, found->stored.type, risky, err);
        if (rc != TR_OK) return tr_fail_within(err, "'%s'", item->symbol);
    }
    return tr_input_deliver(input, request, TR_CONVERT_DRY, err);
}
