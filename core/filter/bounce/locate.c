#include "filter/bounce/locate.h"

#include "base/error.h"
#include "filter/bounce/copy.h"

#include <inttypes.h>
#include <stdlib.h>

static tr_status check_fit(const tr_allocation *a, const char *data, tr_reach reach,
                           tr_error *err) {
    int64_t offset = (int64_t)((uintptr_t)data - a->first), bytes = (int64_t)(a->end - a->first);
    if (reach.below <= offset && reach.above <= bytes - offset) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "it would cover bytes %" PRId64 " to %" PRId64
                   " of its allocation on GPU %d, which has %" PRId64
                   "; check its `size`, and the metadata that this reads",
                   offset - reach.below, offset + reach.above, a->gpu.ordinal, bytes);
}

tr_status tr_array_locate(const tr_gpu_runtimes *runtimes, const char *data, tr_reach reach,
                          tr_allocation *found, tr_error *err) {
    *found = tr_gpu_runtimes_find(runtimes, data);
    if (tr_allocation_on_gpu(found)) return check_fit(found, data, reach, err);
    return found->kind == TR_MEMORY_HOST ? tr_gpu_runtimes_probe(runtimes, data, err) : TR_OK;
}

bool tr_type_has_pointers(const tr_type *type) {
    if (type->kind == TR_ARRAY) return tr_type_has_pointers(type->element);
    for (int i = 0; type->kind == TR_RECORD && i < type->count; i++)
        if (tr_type_has_pointers(type->members[i].type)) return true;
    return type->kind == TR_POINTER;
}

tr_status tr_pointers_check(const tr_gpu_runtimes *runtimes, const char *data, const tr_type *type,
                            tr_error *err) {
    if (!data || !tr_type_has_pointers(type)) return TR_OK;
    if (type->kind == TR_POINTER) {
        const char *target;
        memcpy((void *)&target, data, sizeof target);
        if (!target) return TR_OK;
        tr_allocation found = tr_gpu_runtimes_find(runtimes, target);
        if (found.kind == TR_MEMORY_DEVICE)
            return tr_fail(err, TR_ERR_VALUE,
                           "it holds a pointer to GPU memory, which cannot be followed here; share "
                           "that array under a name of its own");
        tr_status rc =
            found.kind == TR_MEMORY_MANAGED ? tr_gpu_synchronize(&found.gpu, err) : TR_OK;
        return rc == TR_OK ? tr_pointers_check(runtimes, target, type->element, err) : rc;
    }
    if (type->kind == TR_ARRAY) {
        for (const tr_axis *axis = type->axes; axis < type->axes + type->count; axis++) {
            if (axis->subsize == 0) return TR_OK;
            data += axis->start * axis->stride;
        }
        return tr_pointers_check(runtimes, data, type->element, err);
    }
    for (const tr_member *m = type->members; m < type->members + type->count; m++)
        if (tr_pointers_check(runtimes, data + m->offset, m->type, err) != TR_OK)
            return tr_fail_within(err, "member '%s'", m->name);
    return TR_OK;
}

static bool is_beside(const tr_allocation *a, const tr_allocation *b) {
    return tr_allocation_on_gpu(a) ? tr_allocation_on_gpu(b) && tr_gpu_equal(&a->gpu, &b->gpu)
                                   : !tr_allocation_on_gpu(b);
}

/* Parts may be as small as rows, so the runtimes are asked again only in another allocation, or on
 * the host in another large page. */
static tr_status locate_parts(const tr_gpu_runtimes *runtimes, const tr_view *view,
                              tr_allocation *found, tr_error *err) {
    const uintptr_t page = 2 * TR_MIB;
    tr_allocation last = {0};
    tr_status rc = TR_OK;
    for (int64_t local = 0; rc == TR_OK && local < view->size;) {
        const tr_slab_source part = tr_slab_source_at(view, local);
        const uintptr_t address = (uintptr_t)part.data;
        tr_reach reach = {0, view->element->bytes};
        for (int d = 0; d < part.ndims; d++)
            tr_reach_add(&reach, tr_min(part.count[d], part.size), part.stride[d]);
        local += part.size;
        if (last.first <= address && address < last.end) {
            if (tr_allocation_on_gpu(&last)) rc = check_fit(&last, part.data, reach, err);
            continue;
        }
        rc = tr_array_locate(runtimes, part.data, reach, &last, err);
        if (!tr_allocation_on_gpu(&last)) {
            last.first = address / page * page;
            last.end = last.first + page;
        }
        if (part.first == 0) *found = last;
        if (rc == TR_OK && !is_beside(found, &last))
            rc =
                tr_fail(err, TR_ERR_VALUE,
                        "its blocks lie on several GPUs, or on a GPU and on the host; keep them in "
                        "one place, or share them under several names");
    }
    return rc;
}

static tr_view_device *device_for(tr_bounce_buffers *b, const tr_gpu *gpu) {
    tr_view_device *device = b->devices;
    while (device && !tr_gpu_equal(&device->gpu, gpu)) device = device->next;
    if (device) return device;
    device = malloc(sizeof *device);
    if (!device) return NULL;
    *device =
        (tr_view_device){.copy = tr_device_copy, .gpu = *gpu, .bounce = b, .next = b->devices};
    return b->devices = device;
}

/* Why the view's elements cannot be staged, or NULL. */
static const char *obstacle(const tr_type *element) {
    if (tr_type_has_pointers(element))
        return "its elements lie in GPU memory and hold pointers, which cannot be followed there; "
               "share what they point to under names of its own";
    return element->bytes > TR_SLAB_BYTES ? "it is in GPU memory, and one element of it exceeds 16 "
                                            "MiB; share the arrays inside it under their own names"
                                          : NULL;
}

tr_status tr_view_find_device(tr_bounce_buffers *b, tr_view *view, tr_error *err) {
    view->device = NULL;
    if (view->size == 0 || view->element->bytes <= 0 || (!view->data && !view->parts) ||
        !tr_gpu_runtimes_present(&b->runtimes))
        return TR_OK;
    tr_allocation found = {0};
    tr_status rc = locate_parts(&b->runtimes, view, &found, err);
    if (rc == TR_OK && tr_allocation_on_gpu(&found)) {
        tr_bounce_forget(b);
        rc = tr_gpu_synchronize(&found.gpu, err);
    }
    if (rc != TR_OK) return rc;
    const char *reason = obstacle(view->element);
    if (reason && found.kind == TR_MEMORY_DEVICE) return tr_fail(err, TR_ERR_VALUE, "%s", reason);
    /* The host can reach managed memory that cannot be staged. */
    if (reason || !tr_allocation_on_gpu(&found))
        return tr_pointers_check(&b->runtimes, tr_slab_source_at(view, 0).data, view->element, err);
    view->device = device_for(b, &found.gpu);
    return view->device ? TR_OK : tr_fail_memory(err);
}
