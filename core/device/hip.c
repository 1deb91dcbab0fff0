/* AMD's GPUs, through the HIP runtime. */
#include "device/vendor.h"

/* The values and the layout of hip_runtime_api.h. */
enum { INVALID_VALUE = 1, NOT_INITIALIZED = 3, DEINITIALIZED = 4, INSUFFICIENT_DRIVER = 35 };
enum { NO_DEVICE = 100, INVALID_DEVICE = 101 };
enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2 };
enum { REGISTER_PORTABLE = 1 };

typedef struct pointer_attributes {
    int type, device;
    void *device_pointer, *host_pointer;
    int is_managed;
    unsigned allocation_flags;
} pointer_attributes;

#define FUNCTIONS(X)                                                                               \
    X(hipPointerGetAttributes, int, pointer_attributes *, const void *)                            \
    X(hipMemGetAddressRange, int, void **, size_t *, const void *)                                 \
    X(hipGetDevice, int, int *)                                                                    \
    X(hipSetDevice, int, int)                                                                      \
    X(hipDeviceSynchronize, int, void)                                                             \
    X(hipMemcpyAsync, int, void *, const void *, size_t, int, void *)                              \
    X(hipMemcpy2DAsync, int, void *, size_t, const void *, size_t, size_t, size_t, int, void *)    \
    X(hipStreamSynchronize, int, void *)                                                           \
    X(hipHostRegister, int, void *, size_t, unsigned)                                              \
    X(hipHostUnregister, int, void *)                                                              \
    X(hipGetLastError, int, void)                                                                  \
    X(hipGetErrorString, const char *, int)

enum { FUNCTIONS(TR_GPU_NUMBER) };
FUNCTIONS(TR_GPU_TYPE)
static const char *const symbols[] = {FUNCTIONS(TR_GPU_NAME) NULL};
_Static_assert(TR_COUNT(symbols) - 1 <= TR_MOST_GPU_FUNCTIONS, "raise TR_MOST_GPU_FUNCTIONS");

/* The application's next hipGetLastError() must not blame its own kernel for our failure. */
static int forget(const tr_gpu_runtime *runtime, int code) {
    if (code) TR_GPU_CALL(runtime, hipGetLastError)();
    return code;
}

/* HIP 5 fails for plain host memory, and every version fails on a node without a GPU. */
static bool means_unknown(int code) {
    return code == INVALID_VALUE || code == NOT_INITIALIZED || code == DEINITIALIZED ||
           code == INSUFFICIENT_DRIVER || code == NO_DEVICE || code == INVALID_DEVICE;
}

/* HIP 6 renumbered the values of `type`, so the two pointers tell the kind instead. */
static int query(tr_gpu_runtime *runtime, const void *address, tr_allocation *found) {
    pointer_attributes a = {0};
    int code = forget(runtime, TR_GPU_CALL(runtime, hipPointerGetAttributes)(&a, address));
    if (code || (!a.device_pointer && !a.host_pointer)) return means_unknown(code) ? 0 : code;
    tr_memory_kind kind = a.host_pointer ? TR_MEMORY_PINNED : TR_MEMORY_DEVICE;
    tr_allocation known = {.kind = a.is_managed ? TR_MEMORY_MANAGED : kind,
                           .gpu = {.runtime = runtime, .ordinal = a.device}};
    void *first = NULL;
    size_t bytes = 0;
    if (tr_allocation_on_gpu(&known))
        code =
            forget(runtime, TR_GPU_CALL(runtime, hipMemGetAddressRange)(&first, &bytes, address));
    known.first = (uintptr_t)first;
    known.end = known.first + bytes;
    if (!code) *found = known;
    return code;
}

static int enter(const tr_gpu *gpu, int *previous) {
    int code = TR_GPU_CALL(gpu->runtime, hipGetDevice)(previous);
    if (!code && *previous != gpu->ordinal)
        code = TR_GPU_CALL(gpu->runtime, hipSetDevice)(gpu->ordinal);
    return forget(gpu->runtime, code);
}

static void leave(const tr_gpu *gpu, int previous) {
    if (previous != gpu->ordinal) TR_GPU_CALL(gpu->runtime, hipSetDevice)(previous);
}

static int synchronize(const tr_gpu_runtime *runtime) {
    return forget(runtime, TR_GPU_CALL(runtime, hipDeviceSynchronize)());
}

static int copy(const tr_gpu_runtime *runtime, const tr_gpu_rows *rows,
                tr_copy_direction direction) {
    bool down = direction == TR_TO_HOST;
    char *to = down ? rows->host : rows->device, *from = down ? rows->device : rows->host;
    int kind = down ? DEVICE_TO_HOST : HOST_TO_DEVICE;
    size_t width = (size_t)rows->width;
    if (rows->height == 1)
        return forget(runtime, TR_GPU_CALL(runtime, hipMemcpyAsync)(to, from, width, kind, NULL));
    size_t to_pitch = (size_t)(down ? rows->host_pitch : rows->device_pitch),
           from_pitch = (size_t)(down ? rows->device_pitch : rows->host_pitch);
    return forget(runtime,
                  TR_GPU_CALL(runtime, hipMemcpy2DAsync)(to, to_pitch, from, from_pitch, width,
                                                         (size_t)rows->height, kind, NULL));
}

static int wait_for_copies(const tr_gpu_runtime *runtime) {
    return forget(runtime, TR_GPU_CALL(runtime, hipStreamSynchronize)(NULL));
}

static int pin(const tr_gpu_runtime *runtime, void *memory, size_t bytes) {
    return forget(runtime, TR_GPU_CALL(runtime, hipHostRegister)(memory, bytes, REGISTER_PORTABLE));
}

static int unpin(const tr_gpu_runtime *runtime, void *memory) {
    return forget(runtime, TR_GPU_CALL(runtime, hipHostUnregister)(memory));
}

static const char *explain(const tr_gpu_runtime *runtime, int code) {
    return TR_GPU_CALL(runtime, hipGetErrorString)(code);
}

const tr_gpu_vendor tr_hip = {.name = "HIP",
                              .library = "libamdhip64",
                              .symbols = symbols,
                              .query = query,
                              .enter = enter,
                              .leave = leave,
                              .synchronize = synchronize,
                              .copy = copy,
                              .wait = wait_for_copies,
                              .pin = pin,
                              .unpin = unpin,
                              .explain = explain};
