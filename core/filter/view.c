#include "filter/view.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/pages.h"

/* Elements at `strides`, of which there are `sizes`. */
static tr_status make_strided(tr_arena *arena, char *data, int64_t offset, const tr_type *element,
                              int ndims, const int64_t *sizes, const int64_t *steps, tr_view *view,
                              tr_error *err) {
    int merged = 0;
    int64_t *counts = TR_NEW(arena, int64_t, 2 * (ndims + 1));
    if (!counts) return tr_fail_memory(err);
    int64_t *strides = counts + ndims + 1;
    counts[0] = 1;
    strides[0] = element->bytes;
    for (int d = 0; d < ndims; d++) {
        int64_t size = sizes[d];
        if (size == 1) continue;
        if (merged > 0 && strides[merged - 1] == size * steps[d]) size *= counts[--merged];
        counts[merged] = size;
        strides[merged++] = steps[d];
    }
    merged = merged ? merged : 1;
    *view = (tr_view){.element = element,
                      .ndims = merged,
                      .count = counts,
                      .stride = strides,
                      .size = tr_product(merged, counts)};
    if (view->size > 0 && data) view->data = data + offset;
    return TR_OK;
}

tr_status tr_view_make(tr_arena *arena, void *data, const tr_type *type, const int64_t *start,
                       const int64_t *count, tr_view *view, tr_error *err) {
    int ndims = type->kind == TR_ARRAY ? type->count : 0;
    int64_t sizes[TR_MAX_DIMS], steps[TR_MAX_DIMS], offset = 0;
    for (int d = 0; d < ndims; d++) {
        const tr_axis *axis = &type->axes[d];
        sizes[d] = count ? count[d] : axis->subsize;
        steps[d] = axis->stride;
        offset += (axis->start + (start ? start[d] : 0)) * axis->stride;
    }
    return make_strided(arena, data, offset, ndims ? type->element : type, ndims, sizes, steps,
                        view, err);
}

tr_status tr_view_join(tr_arena *arena, const tr_type *element, const tr_view *views, size_t count,
                       tr_view *joined, tr_error *err) {
    tr_view_part *parts = TR_NEW(arena, tr_view_part, count + 1);
    int64_t *numbers = TR_NEW(arena, int64_t, 2), size = 0;
    if (!parts || !numbers) return tr_fail_memory(err);
    for (size_t i = 0; i < count; size += views[i++].size) {
        /* Finding a place in a dense part then touches only this table. */
        bool dense = views[i].ndims == 1 && views[i].stride[0] == element->bytes;
        parts[i] = (tr_view_part){size, views[i].data, dense ? NULL : &views[i]};
    }
    parts[count].first = size;
    *joined = count == 1 ? views[0] : tr_view_dense(parts->data, element, size, numbers);
    joined->device = count > 0 ? views[0].device : NULL;
    joined->parts = count > 1 ? parts : NULL;
    joined->part_count = count > 1 ? count : 0;
    return TR_OK;
}

/* In a view without parts. */
static int64_t offset_of(const tr_view *view, int64_t local) {
    int64_t offset = 0;
    for (int d = view->ndims - 1; d > 0; d--) {
        offset += local % view->count[d] * view->stride[d];
        local /= view->count[d];
    }
    return offset + local * view->stride[0];
}

tr_status tr_view_select(tr_arena *arena, const tr_view *view, size_t part, int ndims,
                         const int64_t *shape, const tr_lattice *lattice, tr_view *selected,
                         tr_error *err) {
    const tr_view_device *device = view->device;
    int64_t numbers[2];
    tr_view dense;
    if (view->parts) {
        const tr_view_part *own = &view->parts[part];
        dense = tr_view_dense(own->data, view->element, own[1].first - own->first, numbers);
        view = own->strided ? own->strided : &dense;
    }
    int64_t steps[TR_MAX_DIMS + 1], offset = 0, inner = 1;
    for (int d = ndims - 1; d >= 0; inner *= shape[d--]) {
        int64_t stride = shape[d] > 1 ? offset_of(view, inner) : 0;
        offset += lattice->first[d] * stride;
        steps[d] = lattice->count[d] > 1 ? lattice->step[d] * stride : stride;
    }
    tr_status rc = make_strided(arena, view->data, offset, view->element, ndims, lattice->count,
                                steps, selected, err);
    selected->device = device;
    return rc;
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

tr_view_place tr_view_locate(const tr_view *view, int64_t local) {
    if (view->parts) {
        const tr_view_part *part = view->parts;
        part += tr_last_at_most(&part->first, sizeof *part, view->part_count, local);
        local -= part->first;
        int64_t size = part[1].first - part->first, stride = view->stride[0];
        if (!part->strided)
            return (tr_view_place){part->data + local * stride, stride, size - local, size, 0, 0};
        view = part->strided;
    }
    int last = view->ndims - 1;
    int64_t row = view->count[last];
    tr_view_place place = {.data = view->data + offset_of(view, local),
                           .stride = view->stride[last],
                           .in_row = row - local % row,
                           .row = row};
    if (last == 0) return place;
    place.more_rows = view->count[last - 1] - 1 - local / row % view->count[last - 1];
    place.row_stride = view->stride[last - 1];
    return place;
}

static bool only_copies(const tr_packer *packer) {
    return packer->verbatim && !packer->view->rounding && !packer->view->device &&
           !(packer->how & TR_CONVERT_DRY);
}

char *tr_packer_in_place(const tr_packer *packer, int64_t local, int64_t count) {
    if (!only_copies(packer) || count == 0) return NULL;
    tr_view_place place = tr_view_locate(packer->view, local);
    return place.stride == packer->stored->bytes && place.in_row >= count ? place.data : NULL;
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
    tr_view_place place = {0};
    for (int64_t done = 0, length; rc == TR_OK && done < count; done += length) {
        if (place.more_rows-- > 0) {
            place.data += place.row_stride - (place.row - place.in_row) * place.stride;
            place.in_row = place.row;
        } else {
            place = tr_view_locate(view, local + done);
        }
        tr_row memory = {place.data, view->element, place.stride};
        tr_row dense = {packed + done * bytes, packer->stored, bytes};
        length = tr_min(place.in_row, count - done);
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

/* The bytes between the runs in memory, if each is dense and they are evenly spaced; or else 0. */
static int64_t distance_of(const tr_view_place *place, const tr_packed_runs *runs, int64_t bytes) {
    if (place->stride != bytes || place->in_row < runs->count) return 0;
    if ((runs->repeat - 1) * runs->local_stride + runs->count <= place->in_row)
        return runs->local_stride * bytes;
    return runs->local_stride == place->row && runs->repeat <= place->more_rows + 1
               ? place->row_stride
               : 0;
}

tr_status tr_packer_copy_runs(const tr_packer *packer, tr_direction direction, tr_packed_runs runs,
                              tr_error *err) {
    tr_view_place place = {0};
    int64_t distance = 0, size = runs.count * packer->stored->bytes;
    if (runs.repeat > 1 && only_copies(packer)) {
        place = tr_view_locate(packer->view, runs.local);
        distance = distance_of(&place, &runs, packer->stored->bytes);
    }
    tr_status rc = TR_OK;
    for (int64_t i = 0; rc == TR_OK && i < runs.repeat; i++) {
        char *packed = runs.packed + i * runs.packed_stride;
        if (!distance)
            rc = tr_packer_copy(packer, direction, runs.local + i * runs.local_stride, runs.count,
                                packed, err);
        else if (direction == TR_UNPACK)
            tr_copy_piece(place.data + i * distance, packed, size, false);
        else
            tr_copy_piece(packed, place.data + i * distance, size, direction == TR_PACK_STREAMING);
    }
    return rc;
}
