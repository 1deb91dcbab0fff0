#include "filter/bounce/slab.h"

#include <stdlib.h>

enum {
    LONG_ROW_BYTES = 256,
    LARGE_PLANE_BYTES = TR_SLAB_BYTES / 256, /* Each plane of rows takes a call to the driver. */
    MOST_GAP_FACTOR = 4                      /* Bytes that are copied, for each that is wanted. */
};

tr_slab_source tr_slab_source_at(const tr_view *view, int64_t local) {
    tr_slab_source source = {0, view->data, view->ndims, view->size, view->count, view->stride};
    if (!view->parts) return source;
    const tr_view_part *part = view->parts;
    part += tr_last_at_most(&part->first, sizeof *part, view->part_count, local);
    if (part->strided) source = tr_slab_source_at(part->strided, 0);
    source.first = part->first;
    source.data = part->data;
    source.size = part[1].first - part->first;
    return source;
}

/* `local` counts from the source's first element. */
static char *address_of(const tr_slab_source *source, int64_t local) {
    char *at = source->data;
    for (int d = source->ndims - 1; d > 0; local /= source->count[d--])
        at += local % source->count[d] * source->stride[d];
    return at + local * source->stride[0];
}

static bool has_long_rows(const tr_slab_source *source, int64_t element_bytes) {
    int last = source->ndims - 1;
    if (source->stride[last] != element_bytes) return false;
    if (last == 0) return true;
    int64_t row = source->count[last] * element_bytes, pitch = source->stride[last - 1];
    return row >= LONG_ROW_BYTES && pitch >= row && pitch <= TR_MOST_PITCH &&
           (last == 1 || row * source->count[last - 1] >= LARGE_PLANE_BYTES);
}

bool tr_slab_packs(const tr_view *view) {
    tr_slab_source all = tr_slab_source_at(view, 0);
    return !view->parts && has_long_rows(&all, view->element->bytes);
}

/* The largest box that begins at `first` and has at most `most` consecutive elements: some indices
 * of one dimension, and all of the faster ones. Returns that dimension. */
static int cut_box(const tr_slab_source *source, int64_t first, int64_t most, tr_slab *slab) {
    int d = source->ndims - 1;
    int64_t inner = 1;
    while (d > 0 && first % (inner * source->count[d]) == 0 && inner * source->count[d] <= most)
        inner *= source->count[d--];
    slab->host.ndims = source->ndims - d;
    memcpy(slab->count, source->count + d, (size_t)slab->host.ndims * sizeof *slab->count);
    slab->count[0] = tr_min(source->count[d] - first / inner % source->count[d], most / inner);
    slab->end = slab->first + slab->count[0] * inner;
    return d;
}

static void order_by_stride(int ndims, const int64_t *stride, int *order) {
    for (int d = 0; d < ndims; d++) {
        int at = d;
        for (; at > 0 && llabs(stride[order[at - 1]]) > llabs(stride[d]); at--)
            order[at] = order[at - 1];
        order[at] = d;
    }
}

/* Give the box its strides on the host, and return the bytes that it takes there. */
static int64_t lay_out_box(tr_slab *slab, const int64_t *stride, char *origin, bool gaps) {
    int order[TR_MAX_DIMS + 1];
    order_by_stride(slab->host.ndims, stride, order);
    int64_t bytes = slab->host.element->bytes, wanted = bytes, below_origin = 0;
    slab->run_bytes = bytes;
    slab->loop_count = 0;
    slab->lowest_device = origin;
    for (int i = 0; i < slab->host.ndims; i++) {
        int d = order[i];
        int64_t count = slab->count[d], step = llabs(stride[d]);
        int64_t merged = bytes + (count - 1) * step;
        wanted *= count;
        bool merges =
            count == 1 || (slab->loop_count == 0 &&
                           (step <= bytes || (gaps && merged <= MOST_GAP_FACTOR * wanted)));
        int64_t host_step = merges ? step : bytes;
        if (!merges) slab->loops[slab->loop_count++] = (struct tr_slab_loop){count, step, bytes};
        bytes += (count - 1) * host_step;
        if (slab->loop_count == 0) slab->run_bytes = bytes;
        slab->stride[d] = stride[d] < 0 ? -host_step : host_step;
        if (stride[d] < 0) slab->lowest_device -= (count - 1) * step;
        if (stride[d] < 0) below_origin += (count - 1) * host_step;
    }
    slab->host.data = slab->lowest_host + tr_min(below_origin, TR_SLAB_BYTES);
    return bytes;
}

void tr_slab_plan(tr_slab *slab, const tr_view *view, int64_t first, int64_t end, char *memory,
                  bool gaps) {
    const tr_slab_source source = tr_slab_source_at(view, first);
    const int64_t local = first - source.first;
    int64_t most =
        tr_min(tr_min(end - first, source.size - local), TR_SLAB_BYTES / view->element->bytes);
    slab->first = first;
    slab->end = first + most;
    slab->lowest_host = memory;
    slab->count[0] = most;
    slab->stride[0] = view->element->bytes;
    slab->host = (tr_view){.data = memory,
                           .element = view->element,
                           .ndims = 1,
                           .count = slab->count,
                           .stride = slab->stride};
    slab->is_box = !has_long_rows(&source, view->element->bytes);
    while (slab->is_box) {
        const int64_t *stride = source.stride + cut_box(&source, local, most, slab);
        int64_t bytes = lay_out_box(slab, stride, address_of(&source, local), gaps);
        if (bytes <= TR_SLAB_BYTES) break;
        most = tr_max(1, (slab->end - first) * TR_SLAB_BYTES / bytes);
    }
    slab->host.size = slab->end - first;
}

/* The driver makes the longest loop, and this function the others. */
static tr_status copy_box(const tr_slab *slab, const tr_gpu *gpu, tr_copy_direction direction,
                          tr_error *err) {
    const struct tr_slab_loop *loops = slab->loops, *longest = NULL;
    int64_t calls = 1;
    for (const struct tr_slab_loop *l = loops; l < loops + slab->loop_count; l++) {
        calls *= l->count;
        if (l->device_step <= TR_MOST_PITCH && (!longest || l->count > longest->count)) longest = l;
    }
    struct tr_slab_loop rows = longest ? *longest : (struct tr_slab_loop){.count = 1};
    tr_status rc = TR_OK;
    for (int64_t call = 0; rc == TR_OK && call < calls / rows.count; call++) {
        tr_gpu_rows copy = {slab->lowest_device, slab->lowest_host, slab->run_bytes,
                            rows.count,          rows.device_step,  rows.host_step};
        int64_t rest = call;
        for (const struct tr_slab_loop *l = loops; l < loops + slab->loop_count; l++) {
            if (l == longest) continue;
            copy.device += rest % l->count * l->device_step;
            copy.host += rest % l->count * l->host_step;
            rest /= l->count;
        }
        rc = tr_gpu_copy(gpu, &copy, direction, err);
    }
    return rc;
}

/* One call for each plane's whole rows, and one for a part of a row at either end. */
static tr_status copy_rows(const tr_slab *slab, const tr_view *view, tr_copy_direction direction,
                           tr_error *err) {
    const tr_slab_source source = tr_slab_source_at(view, slab->first);
    const int last = source.ndims - 1;
    const int64_t bytes = view->element->bytes, row = source.count[last];
    tr_status rc = TR_OK;
    for (int64_t done = 0; rc == TR_OK && done < slab->host.size;) {
        int64_t local = slab->first - source.first + done, left = slab->host.size - done;
        int64_t count = tr_min(row - local % row, left);
        tr_gpu_rows copy = {.device = address_of(&source, local),
                            .host = slab->host.data + done * bytes,
                            .width = count * bytes,
                            .height = 1,
                            .host_pitch = count * bytes};
        if (last > 0 && count == row) {
            int64_t plane = source.count[last - 1];
            copy.height = tr_min(plane - local / row % plane, left / row);
            copy.device_pitch = source.stride[last - 1];
        }
        rc = tr_gpu_copy(&view->device->gpu, &copy, direction, err);
        done += count * copy.height;
    }
    return rc;
}

tr_status tr_slab_copy(const tr_slab *slab, const tr_view *view, tr_copy_direction direction,
                       tr_error *err) {
    return slab->is_box ? copy_box(slab, &view->device->gpu, direction, err)
                        : copy_rows(slab, view, direction, err);
}
