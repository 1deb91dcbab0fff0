#include "runtime/device.h"

#include "filter/digest.h"

#include <inttypes.h>
#include <stdlib.h>

/* A copy up to this size is cheap. It is also kept, so that a time loop does not allocate. */
#define SMALL_BYTES TR_MIB

tr_memory_kind tr_memory_at(tr_io *io, const void *address) {
    tr_gpu_runtimes *runtimes = &io->gpus.runtimes;
    return address && tr_gpu_runtimes_present(runtimes)
               ? tr_gpu_runtimes_find(runtimes, address).kind
               : TR_MEMORY_HOST;
}

tr_status tr_request_find_devices(tr_io *io, const tr_request *request, tr_error *err) {
    TR_EACH_ITEM(item, request) {
        if (tr_view_find_device(&io->gpus, &item->view, err) != TR_OK)
            return tr_fail_within(err, "'%s'", item->symbol);
    }
    return TR_OK;
}

static tr_reach reach_of(const tr_type *type) {
    if (type->kind != TR_ARRAY) return (tr_reach){0, type->bytes};
    tr_reach reach = {0, type->element->bytes};
    for (int d = 0; d < type->count; d++)
        tr_reach_add(&reach, type->axes[d].size, type->axes[d].stride);
    return reach;
}

static uint64_t digest_of(const tr_host_copy *copy) {
    return tr_digest(0, copy->rows.host, (size_t)copy->rows.width);
}

static tr_status transfer(const tr_host_copy *copy, tr_copy_direction direction, tr_error *err) {
    tr_status rc = tr_gpu_copy(&copy->gpu, &copy->rows, direction, err);
    return rc == TR_OK ? tr_gpu_wait(&copy->gpu, err) : rc;
}

static void unlist(tr_io *io, tr_name *name) {
    tr_name **link = &io->lent_copies;
    while (*link && *link != name) link = &(*link)->host_copy->next;
    if (*link) *link = name->host_copy->next;
    name->host_copy->lent = false;
}

tr_status tr_host_copies_store(tr_io *io, tr_error *err) {
    tr_status rc = TR_OK;
    for (tr_name *name = io->lent_copies, *following; name; name = following) {
        tr_host_copy *copy = name->host_copy;
        following = copy->next;
        uint64_t digest = digest_of(copy);
        if (digest != copy->digest)
            TR_ALSO(rc, err,
                    transfer(copy, TR_TO_DEVICE, next) == TR_OK
                        ? TR_OK
                        : tr_fail_within(next, "'%s'", name->text));
        copy->digest = digest;
        bool borrowed = name->depth > 0 && name->shared[name->depth - 1].borrowed;
        if (io->hook_depth == 0 && !borrowed) unlist(io, name);
    }
    return rc;
}

static tr_status copy_to_host(tr_io *io, tr_name *name, const tr_gpu *gpu, bool lends,
                              tr_value *value, tr_error *err) {
    if (!name->host_copy) name->host_copy = calloc(1, sizeof *name->host_copy);
    tr_host_copy *copy = name->host_copy;
    if (!copy) return tr_fail_memory(err);
    tr_reach reach = reach_of(value->type);
    tr_status rc = tr_host_copies_return(io, err);
    /* A hook that holds the copy may go on writing to it. */
    bool stays_lent = lends || (copy->lent && copy->of == value->data);
    unlist(io, name);
    if (rc == TR_OK) rc = tr_pages_reserve(&copy->pages, reach.below + reach.above, err);
    if (rc != TR_OK) return rc;
    copy->of = value->data;
    copy->gpu = *gpu;
    copy->rows = (tr_gpu_rows){.device = (char *)value->data - reach.below,
                               .host = copy->pages.data,
                               .width = reach.below + reach.above,
                               .height = 1};
    rc = transfer(copy, TR_TO_HOST, err);
    if (rc != TR_OK) return rc;
    *value = (tr_value){copy->pages.data + reach.below, value->type, lends};
    if (!stays_lent) return TR_OK;
    copy->digest = digest_of(copy);
    copy->lent = true;
    copy->next = io->lent_copies;
    io->lent_copies = name;
    return TR_OK;
}

static tr_status fetch_from_gpu(tr_io *io, tr_name *name, tr_host_use use,
                                const tr_allocation *found, tr_value *value, tr_error *err) {
    bool is_data = !name->symbol || !name->symbol->metadata;
    if (found->kind == TR_MEMORY_DEVICE && use == TR_FOR_EXPRESSION && is_data &&
        value->type->bytes > SMALL_BYTES)
        return tr_fail(err, TR_ERR_VALUE,
                       "its %" PRId64
                       " bytes are in GPU memory, and all of them would be copied to "
                       "the host; share the values that are needed here as metadata",
                       value->type->bytes);
    tr_status rc = tr_gpu_synchronize(&found->gpu, err);
    if (rc != TR_OK || found->kind == TR_MEMORY_MANAGED) return rc;
    return copy_to_host(io, name, &found->gpu, use == TR_FOR_HOOK && value->writable, value, err);
}

tr_status tr_name_fetch(tr_io *io, tr_name *name, tr_host_use use, tr_value *value, tr_error *err) {
    tr_gpu_runtimes *runtimes = &io->gpus.runtimes;
    if (!value->data || value->type->bytes <= 0) return TR_OK;
    bool known = tr_gpu_runtimes_know_host(runtimes, value->data);
    bool follows = use != TR_FOR_COPYING && tr_type_has_pointers(value->type);
    if (known && !follows) return TR_OK;
    bool present = tr_gpu_runtimes_present(runtimes);
    tr_allocation found = {0};
    tr_status rc = present
                       ? tr_array_locate(runtimes, value->data, reach_of(value->type), &found, err)
                       : TR_OK;
    if (rc != TR_OK) return rc;
    if (tr_allocation_on_gpu(&found))
        rc = fetch_from_gpu(io, name, use, &found, value, err);
    else if (value->type->bytes <= 64 * TR_KIB)
        tr_gpu_runtimes_note_host(runtimes, value->data);
    return rc == TR_OK && present && follows
               ? tr_pointers_check(runtimes, value->data, value->type, err)
               : rc;
}

tr_status tr_name_host_value(tr_io *io, tr_name *name, tr_host_use use, tr_value *value,
                             tr_error *err) {
    tr_status rc = tr_name_value(name, value, err);
    if (rc != TR_OK || name->depth == 0 || tr_name_on_host(io, name, use, value, err) == TR_OK)
        return rc;
    return tr_fail_within(err, "'%s'", name->text);
}

tr_status tr_name_fetch_for_transfer(tr_io *io, tr_name *name, const tr_transfer *transfer,
                                     bool reading, tr_value *value, tr_error *err) {
    const tr_type *type = value->type, *element = type->kind == TR_ARRAY ? type->element : type;
    bool is_small = transfer->attribute || type->bytes <= (int64_t)sizeof(int64_t);
    if (name->depth == 0 || (element->kind != TR_POINTER && (reading || !is_small))) return TR_OK;
    tr_value fetched = *value;
    tr_host_use use = transfer->attribute && !reading ? TR_FOR_EXPRESSION : TR_FOR_COPYING;
    tr_status rc = tr_name_on_host(io, name, use, &fetched, err);
    value->data = fetched.data;
    return rc;
}

void tr_host_copy_trace(const tr_io *io, tr_value *value) {
    for (size_t i = 0; io->gpus.runtimes.count > 0 && i < io->strategy->symbol_count; i++) {
        const tr_host_copy *copy = io->slots[i]->host_copy;
        const tr_shared_buffer *owner = tr_name_owner(io->slots[i]);
        if (!copy || !owner || owner->data != copy->of) continue;
        uintptr_t offset = (uintptr_t)value->data - (uintptr_t)copy->rows.host;
        if (offset < (uintptr_t)copy->rows.width)
            *value = (tr_value){copy->rows.device + offset, value->type, owner->mode & TR_IN};
    }
}

void tr_host_copy_end(tr_io *io, tr_name *name, const void *data) {
    tr_host_copy *copy = name->host_copy;
    if (copy->of == data) unlist(io, name);
    if (name->depth == 0 && copy->pages.bytes > SMALL_BYTES) tr_pages_free(&copy->pages);
}

tr_status tr_device_check(tr_io *io, const void *data, tr_error *err) {
    tr_gpu_runtimes *runtimes = &io->gpus.runtimes;
    if (!tr_gpu_runtimes_present(runtimes))
        return tr_fail(err, TR_ERR_VALUE,
                       "it is said to be in device memory, but the program has loaded neither CUDA "
                       "nor HIP; copy it to the host");
    tr_allocation found = tr_gpu_runtimes_find(runtimes, data);
    /* Pinned memory is used like any on the host, but a kernel may still be filling it. */
    if (found.kind == TR_MEMORY_PINNED) return tr_gpu_synchronize(&found.gpu, err);
    if (found.kind != TR_MEMORY_HOST) return TR_OK;
    if (tr_gpu_runtimes_probe(runtimes, data, err) != TR_OK) return err->status;
    return tr_fail(err, TR_ERR_VALUE,
                   "it is said to be in device memory, but no GPU has the address %p; pass the "
                   "device's pointer, or leave `space` at TR_HOST",
                   data);
}
