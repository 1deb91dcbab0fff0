#include "filter/view.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/pages.h"

tr_status tr_view_make(tr_arena *arena, void *data, const tr_type *type, const int64_t *start,
                       const int64_t *count, tr_view *view, tr_error *err) {
    int ndims = type->kind == TR_ARRAY ? type->count : 0, merged = 0;
    int64_t *counts = TR_NEW(arena, int64_t, 2 * (ndims + 1));
    if (!counts) return tr_fail_memory(err);
    int64_t *strides = counts + ndims + 1, offset = 0;
    const tr_type *element = ndims ? type->element : type;
    counts[0] = 1;
    strides[0] = element->bytes;
    for (int d = 0; d < ndims; d++) {
        const tr_axis *axis = &type->axes[d];
        int64_t size = count ? count[d] : axis->subsize;
        offset += (axis->start + (start ? start[d] : 0)) * axis->stride;
        if (size == 1) continue;
        if (merged > 0 && strides[merged - 1] == size * axis->stride) size *= counts[--merged];
        counts[merged] = size;
        strides[merged++] = axis->stride;
    }
    merged = merged ? merged : 1;
    *view = (tr_view){.element = element,
                      .ndims = merged,
                      .count = counts,
                      .stride = strides,
                      .size = tr_product(merged, counts)};
    if (view->size > 0 && data) view->data = (char *)data + offset;
    return TR_OK;
}

tr_packer tr_packer_make(const tr_view *view, const tr_type *stored, unsigned how) {
    bool verbatim = !view->packing && tr_verbatim(view->element, stored);
    return (tr_packer){.view = view,
                       .stored = stored,
                       .verbatim = verbatim,
                       .dense = verbatim && !view->rounding && view->ndims == 1 &&
                                view->stride[0] == stored->bytes && !view->parts && !view->device &&
                                !(how & TR_CONVERT_DRY),
                       .how = how};
}

char *tr_view_row(const tr_view *view, int64_t local, int64_t *in_row) {
    if (view->parts) {
        const tr_view_part *part = view->parts;
        part += tr_last_at_most(&part->first, sizeof *part, view->part_count, local);
        *in_row = part[1].first - local;
        return part->data + (local - part->first) * view->stride[0];
    }
    int last = view->ndims - 1;
    *in_row = view->count[last] - local % view->count[last];
    char *at = view->data;
    for (int d = last; d > 0; d--) {
        at += local % view->count[d] * view->stride[d];
        local /= view->count[d];
    }
    return at + local * view->stride[0];
}

char *tr_packer_in_place(const tr_packer *packer, int64_t local, int64_t count) {
    const tr_view *view = packer->view;
    if (!packer->verbatim || view->rounding || count == 0 || (packer->how & TR_CONVERT_DRY) ||
        view->device || view->stride[view->ndims - 1] != packer->stored->bytes)
        return NULL;
    int64_t in_row;
    char *at = tr_view_row(view, local, &in_row);
    return in_row >= count ? at : NULL;
}

static tr_status copy_row(const tr_packer *packer, tr_direction direction, tr_row to, tr_row from,
                          int64_t count, tr_error *err) {
    if (packer->view->packing)
        return (direction == TR_UNPACK ? tr_unpack_values : tr_pack_values)(
            packer->view->packing, to, from, count, packer->how, err);
    if (!packer->verbatim) return tr_convert(to, from, count, packer->how, err);
    if (packer->how & TR_CONVERT_DRY) return TR_OK;
    size_t bytes = (size_t)to.type->bytes;
    if (to.stride == from.stride && direction == TR_PACK_STREAMING)
        tr_copy_streaming(to.data, from.data, count * to.type->bytes);
    else if (to.stride == from.stride)
        memcpy(to.data, from.data, (size_t)count * bytes);
    else if (bytes == sizeof(double)) /* A constant size makes the copy one instruction. */
        for (int64_t i = 0; i < count; i++)
            memcpy(to.data + i * to.stride, from.data + i * from.stride, sizeof(double));
    else
        for (int64_t i = 0; i < count; i++)
            memcpy(to.data + i * to.stride, from.data + i * from.stride, bytes);
    return TR_OK;
}

static tr_status copy_rows(const tr_packer *packer, tr_direction direction, int64_t local,
                           int64_t count, char *packed, tr_error *err) {
    const tr_view *view = packer->view;
    int64_t bytes = packer->stored->bytes;
    /* Padding must not carry stray memory into the file, nor make equal records differ. */
    if (direction != TR_UNPACK && !packer->verbatim && packer->stored->kind > TR_STRING &&
        count > 0)
        memset(packed, 0, (size_t)(count * bytes));
    tr_status rc = TR_OK;
    for (int64_t done = 0, length; rc == TR_OK && done < count; done += length) {
        tr_row memory = {tr_view_row(view, local + done, &length), view->element,
                         view->stride[view->ndims - 1]};
        tr_row dense = {packed + done * bytes, packer->stored, bytes};
        length = tr_min(length, count - done);
        rc = direction == TR_UNPACK ? copy_row(packer, direction, memory, dense, length, err)
                                    : copy_row(packer, direction, dense, memory, length, err);
    }
    return rc;
}

tr_status tr_packer_copy(const tr_packer *packer, tr_direction direction, int64_t local,
                         int64_t count, char *packed, tr_error *err) {
    enum { CACHED = 8192 }; /* Elements that are rounded while they are still in the cache. */
    const tr_view_device *device = packer->view->device;
    if (device) return device->copy(packer, direction, local, count, packed, err);
    const tr_rounding *rounding = packer->view->rounding;
    if (!rounding) return copy_rows(packer, direction, local, count, packed, err);
    tr_status rc = TR_OK;
    for (int64_t done = 0; rc == TR_OK && done < count; done += CACHED) {
        char *piece = packed + done * packer->stored->bytes;
        rc = copy_rows(packer, TR_PACK, local + done, tr_min(CACHED, count - done), piece, err);
        if (rc == TR_OK)
            tr_round_values(rounding, packer->stored->kind, piece, tr_min(CACHED, count - done));
    }
    return rc;
}
