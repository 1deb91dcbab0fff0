#include "device/gpu.h"

#include "device/vendor.h"

static tr_status outcome(const tr_gpu *gpu, int code, const char *action, tr_error *err) {
    if (!code) return TR_OK;
    const tr_gpu_vendor *vendor = gpu->runtime->vendor;
    const char *text = vendor->explain(gpu->runtime, code);
    return tr_fail(err, TR_ERR_IO,
                   "cannot %s GPU %d: %s (%s error %d); check the program's own kernels, since a "
                   "fault in one shows in later calls",
                   action, gpu->ordinal, text ? text : "unknown error", vendor->name, code);
}

static int call_on(const tr_gpu *gpu, int (*function)(const tr_gpu_runtime *)) {
    int previous = 0, code = gpu->runtime->vendor->enter(gpu, &previous);
    if (code) return code;
    code = function(gpu->runtime);
    gpu->runtime->vendor->leave(gpu, previous);
    return code;
}

tr_status tr_gpu_synchronize(const tr_gpu *gpu, tr_error *err) {
    return outcome(gpu, call_on(gpu, gpu->runtime->vendor->synchronize), "wait for", err);
}

tr_status tr_gpu_wait(const tr_gpu *gpu, tr_error *err) {
    return outcome(gpu, call_on(gpu, gpu->runtime->vendor->wait), "finish a copy on", err);
}

tr_status tr_gpu_copy(const tr_gpu *gpu, const tr_gpu_rows *rows, tr_copy_direction direction,
                      tr_error *err) {
    const tr_gpu_vendor *vendor = gpu->runtime->vendor;
    tr_gpu_rows joined = *rows;
    if (rows->device_pitch == rows->width && rows->host_pitch == rows->width) {
        joined.width *= rows->height;
        joined.height = 1;
    }
    int previous = 0, code = vendor->enter(gpu, &previous);
    if (!code) {
        code = vendor->copy(gpu->runtime, &joined, direction);
        vendor->leave(gpu, previous);
    }
    return outcome(gpu, code, direction == TR_TO_HOST ? "copy from" : "copy to", err);
}

bool tr_gpu_pin(const tr_gpu *gpu, void *memory, int64_t bytes) {
    const tr_gpu_vendor *vendor = gpu->runtime->vendor;
    int previous = 0;
    if (vendor->enter(gpu, &previous)) return false;
    int code = vendor->pin(gpu->runtime, memory, (size_t)bytes);
    vendor->leave(gpu, previous);
    return !code;
}

/* The program may have destroyed the context by now, which has unpinned the memory too. */
void tr_gpu_unpin(tr_gpu_runtime *runtime, void *memory) {
    tr_allocation found = {0};
    int previous = 0;
    runtime->vendor->query(runtime, memory, &found);
    if (found.kind != TR_MEMORY_PINNED || runtime->vendor->enter(&found.gpu, &previous)) return;
    runtime->vendor->unpin(runtime, memory);
    runtime->vendor->leave(&found.gpu, previous);
}
