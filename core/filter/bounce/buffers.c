#include "filter/bounce/buffers.h"

#include "base/error.h"

#include <stdlib.h>

static tr_status reserve(tr_bounce_buffers *b, const tr_gpu *gpu, tr_error *err) {
    if (!b->buffers) b->buffers = calloc(2, sizeof *b->buffers);
    if (!b->buffers) return tr_fail_memory(err);
    if (b->pinned.data) return TR_OK;
    tr_status rc = tr_pages_reserve(&b->pinned, 2 * TR_SLAB_BYTES, err);
    if (rc == TR_OK && tr_gpu_pin(gpu, b->pinned.data, b->pinned.bytes))
        b->pinned_by = gpu->runtime;
    return rc;
}

static void invalidate(tr_bounce_buffers *b) {
    if (b->buffers) b->buffers[0].source.device = b->buffers[1].source.device = NULL;
}

tr_status tr_bounce_wait(tr_bounce_buffers *b, tr_error *err) {
    tr_status rc = b->busy ? tr_gpu_wait(b->busy, err) : TR_OK;
    b->busy = NULL;
    b->storing = false;
    if (rc != TR_OK) invalidate(b);
    return rc;
}

void tr_bounce_forget(tr_bounce_buffers *b) {
    tr_error ignored; /* Nothing depends on a read-ahead that was not used. */
    tr_bounce_wait(b, &ignored);
    invalidate(b);
}

/* The copies of one slab at a time are in flight, so that a wait is for just those. */
static tr_status start(const tr_view *view, const tr_slab *slab, tr_copy_direction direction,
                       tr_error *err) {
    tr_bounce_buffers *b = view->device->bounce;
    tr_status rc = tr_bounce_wait(b, err);
    if (rc != TR_OK) return rc;
    b->busy = &view->device->gpu;
    b->storing = direction == TR_TO_DEVICE;
    rc = tr_slab_copy(slab, view, direction, err);
    if (rc != TR_OK) tr_bounce_forget(b);
    return rc;
}

static tr_bounce_buffer *plan_spare(const tr_view *view, int64_t first, int64_t end, bool gaps) {
    tr_bounce_buffers *b = view->device->bounce;
    tr_bounce_buffer *spare = &b->buffers[!b->current];
    char *memory = b->pinned.data + !b->current * TR_SLAB_BYTES;
    tr_slab_plan(&spare->slab, view, first, end, memory, gaps);
    return spare;
}

static tr_status load_spare(const tr_view *view, int64_t first, int64_t end, tr_error *err) {
    tr_bounce_buffer *spare = plan_spare(view, first, end, true);
    spare->source = *view;
    memcpy(spare->count, view->count, (size_t)view->ndims * sizeof *view->count);
    memcpy(spare->stride, view->stride, (size_t)view->ndims * sizeof *view->stride);
    return start(view, &spare->slab, TR_TO_HOST, err);
}

static bool is_of(const tr_bounce_buffer *buffer, const tr_view *view) {
    const tr_view *source = &buffer->source;
    if (source->device != view->device || source->data != view->data ||
        source->parts != view->parts || source->element != view->element ||
        source->ndims != view->ndims)
        return false;
    bool same = true;
    for (int d = 0; d < view->ndims; d++)
        same &= buffer->count[d] == view->count[d] && buffer->stride[d] == view->stride[d];
    return same;
}

static bool holds(const tr_bounce_buffer *buffer, const tr_view *view, int64_t first, int64_t end) {
    return buffer->slab.first <= first && end <= buffer->slab.end && is_of(buffer, view);
}

/* As a file system does, read further ahead the longer the access stays sequential. A rank that
 * serves many aggregators jumps about, and then copies only what it sends. */
static int64_t elements_ahead(const tr_bounce_buffers *b, const tr_view *view, int64_t first,
                              int64_t end, bool whole) {
    const tr_slab *slab = &b->buffers[b->current].slab;
    const tr_bounce_buffer *previous = &b->buffers[!b->current];
    bool sequential =
        slab->first == 0 || (is_of(previous, view) && previous->slab.end == slab->first);
    int64_t ahead = tr_max(end - slab->end, sequential ? 2 * (slab->end - slab->first) : 0);
    ahead = tr_min(ahead, TR_SLAB_BYTES / view->element->bytes);
    if (whole) ahead -= ahead % (end - first);
    return tr_min(ahead, view->size - slab->end);
}

tr_status tr_bounce_fetch(const tr_view *view, int64_t first, int64_t end, bool whole,
                          const tr_slab **slab, tr_error *err) {
    tr_bounce_buffers *b = view->device->bounce;
    tr_status rc = reserve(b, &view->device->gpu, err);
    if (rc != TR_OK) return rc;
    int64_t needed = whole ? end : first + 1;
    *slab = &b->buffers[b->current].slab;
    if (holds(&b->buffers[b->current], view, first, needed)) return TR_OK;
    /* A map visits most of a small array again and again, so that is fetched once, as a whole. */
    bool all = view->size * view->element->bytes <= TR_SLAB_BYTES &&
               4 * (end - first) >= view->size && tr_slab_packs(view);
    if (!holds(&b->buffers[!b->current], view, first, needed))
        rc = load_spare(view, all ? 0 : first, all ? view->size : end, err);
    if (rc == TR_OK) rc = tr_bounce_wait(b, err);
    if (rc != TR_OK) return rc;
    b->current = !b->current;
    *slab = &b->buffers[b->current].slab;
    int64_t ahead = elements_ahead(b, view, first, end, whole);
    return ahead > 0 ? load_spare(view, (*slab)->end, (*slab)->end + ahead, err) : TR_OK;
}

tr_status tr_bounce_prepare(const tr_view *view, int64_t first, int64_t end, bool preserve,
                            const tr_slab **slab, tr_error *err) {
    tr_bounce_buffers *b = view->device->bounce;
    tr_status rc = reserve(b, &view->device->gpu, err);
    if (rc != TR_OK) return rc;
    /* A store leaves from the current buffer, but a read-ahead would land in the spare one. */
    if (!b->storing) tr_bounce_forget(b);
    *slab = &plan_spare(view, first, end, false)->slab;
    if (preserve) rc = start(view, *slab, TR_TO_HOST, err);
    return rc == TR_OK && preserve ? tr_bounce_wait(b, err) : rc;
}

tr_status tr_bounce_store(const tr_view *view, tr_error *err) {
    tr_bounce_buffers *b = view->device->bounce;
    b->current = !b->current;
    return start(view, &b->buffers[b->current].slab, TR_TO_DEVICE, err);
}

void tr_bounce_close(tr_bounce_buffers *b) {
    tr_bounce_forget(b);
    if (b->pinned_by) tr_gpu_unpin(b->pinned_by, b->pinned.data);
    for (tr_view_device *device; (device = b->devices); free(device)) b->devices = device->next;
    tr_pages_free(&b->pinned);
    tr_pages_free(&b->pieces);
    free(b->buffers);
    tr_gpu_runtimes_close(&b->runtimes);
    *b = (tr_bounce_buffers){0};
}
