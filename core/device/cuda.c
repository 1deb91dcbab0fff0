/* NVIDIA's GPUs, through the CUDA driver API. CUDA's runtime, OpenACC, OpenMP and Kokkos all
 * allocate through that. */
#include "device/vendor.h"

/* The values and the layout of cuda.h. */
enum { INVALID_VALUE = 1, NOT_INITIALIZED = 3, DEINITIALIZED = 4, STUB_LIBRARY = 34 };
enum { NO_DEVICE = 100, INVALID_DEVICE = 101, INVALID_CONTEXT = 201 };
enum {
    CONTEXT = 1,
    MEMORY_TYPE = 2,
    IS_MANAGED = 8,
    ORDINAL = 9,
    RANGE_START = 11,
    RANGE_SIZE = 12
};
enum { MEMORY_HOST = 1, MEMORY_UNIFIED = 4 };
enum { REGISTER_PORTABLE = 1 };

typedef unsigned long long device_address;

typedef struct copy_side {
    size_t x_bytes, y;
    int memory_type;
    void *host;
    device_address device;
    void *array;
    size_t pitch;
} copy_side;

typedef struct copy_2d {
    copy_side from, to;
    size_t width_bytes, height;
} copy_2d;

#define FUNCTIONS(X)                                                                               \
    X(cuPointerGetAttributes, int, unsigned, int *, void **, device_address)                       \
    X(cuDeviceGet, int, int *, int)                                                                \
    X(cuDevicePrimaryCtxRetain, int, void **, int)                                                 \
    X(cuDevicePrimaryCtxRelease_v2, int, int)                                                      \
    X(cuCtxPushCurrent_v2, int, void *)                                                            \
    X(cuCtxPopCurrent_v2, int, void **)                                                            \
    X(cuCtxSynchronize, int, void)                                                                 \
    X(cuMemcpyDtoHAsync_v2, int, void *, device_address, size_t, void *)                           \
    X(cuMemcpyHtoDAsync_v2, int, device_address, const void *, size_t, void *)                     \
    X(cuMemcpy2DAsync_v2, int, const copy_2d *, void *)                                            \
    X(cuStreamSynchronize, int, void *)                                                            \
    X(cuMemHostRegister_v2, int, void *, size_t, unsigned)                                         \
    X(cuMemHostUnregister, int, void *)                                                            \
    X(cuGetErrorString, int, int, const char **)

enum { FUNCTIONS(TR_GPU_NUMBER) };
FUNCTIONS(TR_GPU_TYPE)
static const char *const symbols[] = {FUNCTIONS(TR_GPU_NAME) NULL};
_Static_assert(TR_COUNT(symbols) - 1 <= TR_MOST_GPU_FUNCTIONS, "raise TR_MOST_GPU_FUNCTIONS");

/* A driver that the program has not started cannot have allocated anything. */
static bool means_unknown(int code) {
    return code == INVALID_VALUE || code == NOT_INITIALIZED || code == DEINITIALIZED ||
           code == STUB_LIBRARY || code == NO_DEVICE || code == INVALID_CONTEXT;
}

static int query(tr_gpu_runtime *runtime, const void *address, tr_allocation *found) {
    tr_gpu gpu = {.runtime = runtime};
    unsigned type = 0, managed = 0;
    device_address first = 0;
    size_t bytes = 0;
    int asked[] = {CONTEXT, MEMORY_TYPE, IS_MANAGED, ORDINAL, RANGE_START, RANGE_SIZE};
    void *answers[] = {&gpu.context, &type, &managed, &gpu.ordinal, &first, &bytes};
    int code = TR_GPU_CALL(runtime, cuPointerGetAttributes)(TR_COUNT(asked), asked, answers,
                                                            (uintptr_t)address);
    if (code || (!type && !managed)) return means_unknown(code) ? 0 : code;
    tr_memory_kind kind = type == MEMORY_HOST ? TR_MEMORY_PINNED : TR_MEMORY_DEVICE;
    *found = (tr_allocation){managed ? TR_MEMORY_MANAGED : kind, gpu, first, first + bytes};
    return 0;
}

static int primary_context(const tr_gpu *gpu, void **context) {
    if (gpu->ordinal < 0 || gpu->ordinal >= TR_MOST_GPUS) return INVALID_DEVICE;
    void **kept = &gpu->runtime->primary_contexts[gpu->ordinal];
    int device = 0,
        code = *kept ? 0 : TR_GPU_CALL(gpu->runtime, cuDeviceGet)(&device, gpu->ordinal);
    if (!code && !*kept) code = TR_GPU_CALL(gpu->runtime, cuDevicePrimaryCtxRetain)(kept, device);
    *context = *kept;
    return code;
}

static int enter(const tr_gpu *gpu, int *previous) {
    *previous = 0; /* The driver keeps a stack. */
    void *context = gpu->context;
    int code = context ? 0 : primary_context(gpu, &context);
    return code ? code : TR_GPU_CALL(gpu->runtime, cuCtxPushCurrent_v2)(context);
}

static void leave(const tr_gpu *gpu, int previous) {
    (void)previous;
    TR_GPU_CALL(gpu->runtime, cuCtxPopCurrent_v2)(&(void *){NULL});
}

static int synchronize(const tr_gpu_runtime *runtime) {
    return TR_GPU_CALL(runtime, cuCtxSynchronize)();
}

/* On the default stream, since a stream of our own would dangle after a cudaDeviceReset(). */
static int copy(const tr_gpu_runtime *runtime, const tr_gpu_rows *rows,
                tr_copy_direction direction) {
    device_address address = (uintptr_t)rows->device;
    size_t width = (size_t)rows->width;
    if (rows->height == 1 && direction == TR_TO_HOST)
        return TR_GPU_CALL(runtime, cuMemcpyDtoHAsync_v2)(rows->host, address, width, NULL);
    if (rows->height == 1)
        return TR_GPU_CALL(runtime, cuMemcpyHtoDAsync_v2)(address, rows->host, width, NULL);
    copy_side host = {
        .memory_type = MEMORY_HOST, .host = rows->host, .pitch = (size_t)rows->host_pitch};
    copy_side device = {
        .memory_type = MEMORY_UNIFIED, .device = address, .pitch = (size_t)rows->device_pitch};
    copy_2d both = {direction == TR_TO_HOST ? device : host,
                    direction == TR_TO_HOST ? host : device, width, (size_t)rows->height};
    return TR_GPU_CALL(runtime, cuMemcpy2DAsync_v2)(&both, NULL);
}

static int wait_for_copies(const tr_gpu_runtime *runtime) {
    return TR_GPU_CALL(runtime, cuStreamSynchronize)(NULL);
}

static int pin(const tr_gpu_runtime *runtime, void *memory, size_t bytes) {
    return TR_GPU_CALL(runtime, cuMemHostRegister_v2)(memory, bytes, REGISTER_PORTABLE);
}

static int unpin(const tr_gpu_runtime *runtime, void *memory) {
    return TR_GPU_CALL(runtime, cuMemHostUnregister)(memory);
}

static const char *explain(const tr_gpu_runtime *runtime, int code) {
    const char *text = NULL;
    TR_GPU_CALL(runtime, cuGetErrorString)(code, &text);
    return text;
}

static void release_contexts(tr_gpu_runtime *runtime) {
    for (int ordinal = 0, device = 0; ordinal < TR_MOST_GPUS; ordinal++)
        if (runtime->primary_contexts[ordinal] &&
            TR_GPU_CALL(runtime, cuDeviceGet)(&device, ordinal) == 0)
            TR_GPU_CALL(runtime, cuDevicePrimaryCtxRelease_v2)(device);
}

const tr_gpu_vendor tr_cuda = {.name = "CUDA",
                               .library = "libcuda.so",
                               .symbols = symbols,
                               .query = query,
                               .enter = enter,
                               .leave = leave,
                               .synchronize = synchronize,
                               .copy = copy,
                               .wait = wait_for_copies,
                               .pin = pin,
                               .unpin = unpin,
                               .explain = explain,
                               .close = release_contexts};
