/* The part of the CUDA driver API that Tailrace and its tests use. A context is the address of its
 * GPU's count of retains. */
#include "standin.h"

enum { NOT_INITIALIZED = 3, MEMORY_HOST = 1, MEMORY_DEVICE = 2, MEMORY_UNIFIED = 4 };

typedef struct memcpy_2d {
    struct side {
        size_t x_bytes, y;
        int memory_type;
        char *host, *device;
        void *array;
        size_t pitch;
    } from, to;
    size_t width_bytes, height;
} memcpy_2d;

static bool initialized;
static int retains[GPUS];
static _Thread_local int stack[8], depth;

#define CURRENT (stack[depth - 1])
#define WITH_CONTEXT(result) (depth == 0 ? INVALID_CONTEXT : (result))

int cuInit(unsigned flags) {
    initialized = true;
    return flags ? INVALID_VALUE : 0;
}

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return ordinal >= 0 && ordinal < GPUS ? 0 : INVALID_VALUE;
}

int cuDeviceGetCount(int *count) {
    *count = GPUS;
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    retains[device]++;
    *context = &retains[device];
    return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    if (--retains[device] < 0) die("a context is released too often");
    return 0;
}

int cuCtxPushCurrent_v2(const int *context) {
    if (!context || *context == 0) return INVALID_CONTEXT;
    if (depth == 8) die("contexts are pushed and not popped");
    stack[depth++] = (int)(context - retains);
    return 0;
}

int cuCtxPopCurrent_v2(void **context) {
    if (depth == 0) die("no context is left to pop");
    *context = &retains[stack[--depth]];
    return 0;
}

int cuCtxSynchronize(void) {
    int code = injected_failure();
    return code ? code : WITH_CONTEXT(wait_for_gpu(CURRENT));
}

int cuStreamCreate(void **stream, unsigned flags) {
    static char streams[GPUS];
    if (depth > 0) *stream = &streams[CURRENT];
    return WITH_CONTEXT(flags == 1 ? 0 : INVALID_VALUE);
}

int cuStreamSynchronize(void *stream) { return WITH_CONTEXT(wait_for_stream(CURRENT, stream)); }

int cuMemAlloc_v2(void **address, size_t bytes) {
    return WITH_CONTEXT(allocate(DEVICE, CURRENT, bytes, address));
}

int cuMemAllocAsync(void **address, size_t bytes, void *stream) {
    (void)stream;
    return WITH_CONTEXT(allocate(POOLED, CURRENT, bytes, address));
}

int cuMemAllocManaged(void **address, size_t bytes, unsigned flags) {
    return WITH_CONTEXT(flags == 1 ? allocate(MANAGED, CURRENT, bytes, address) : INVALID_VALUE);
}

int cuMemFree_v2(void *address) { return WITH_CONTEXT(release(address)); }

int cuMemHostRegister_v2(void *address, size_t bytes, unsigned flags) {
    if (flags != 1) die("memory is registered for one context only");
    int code = injected_failure();
    return code ? code : WITH_CONTEXT(register_host(CURRENT, address, bytes));
}

int cuMemHostUnregister(void *address) { return WITH_CONTEXT(release(address)); }

int cuPointerGetAttributes(unsigned count, const int *asked, void **answers, const void *address) {
    int code = initialized ? injected_failure() : NOT_INITIALIZED;
    const allocation *a = allocation_at(address), none = {.gpu = -2};
    for (unsigned i = 0; !code && i < count; i++) {
        const allocation *known = a ? a : &none;
        void *answer = answers[i];
        switch (asked[i]) {
        case 1: *(void **)answer = a && a->kind != POOLED ? &retains[a->gpu] : NULL; break;
        case 2:
            *(int *)answer = !a ? 0 : a->kind == REGISTERED ? MEMORY_HOST : MEMORY_DEVICE;
            break;
        case 8: *(unsigned *)answer = known->kind == MANAGED; break;
        case 9: *(int *)answer = known->gpu; break;
        case 11: *(void **)answer = known->address; break;
        case 12: *(size_t *)answer = known->bytes; break;
        default: code = INVALID_VALUE;
        }
    }
    return code;
}

static int copy(void *stream, rows what) {
    int code = injected_failure();
    return code ? code : WITH_CONTEXT(enqueue(CURRENT, stream, what));
}

int cuMemcpyDtoHAsync_v2(void *host, void *device, size_t bytes, void *stream) {
    return copy(stream, (rows){device, host, 0, 0, bytes, 1, false});
}

int cuMemcpyHtoDAsync_v2(void *device, void *host, size_t bytes, void *stream) {
    return copy(stream, (rows){device, host, 0, 0, bytes, 1, true});
}

int cuMemcpy2DAsync_v2(const memcpy_2d *c, void *stream) {
    bool up = c->from.memory_type == MEMORY_HOST;
    const struct side *host = up ? &c->from : &c->to, *device = up ? &c->to : &c->from;
    if (host->memory_type != MEMORY_HOST || host->x_bytes || host->y || device->x_bytes ||
        device->y ||
        (device->memory_type != MEMORY_DEVICE && device->memory_type != MEMORY_UNIFIED))
        return INVALID_VALUE;
    return copy(stream, (rows){device->device, host->host, device->pitch, host->pitch,
                               c->width_bytes, c->height, up});
}

int cuGetErrorString(int code, const char **text) {
    *text = text_of(code);
    return 0;
}

/* A test retains each context once, and keeps it. */
static __attribute__((destructor)) void check_contexts(void) {
    if (depth > 1) die("a context is still pushed");
    for (int gpu = 0; gpu < GPUS; gpu++)
        if (retains[gpu] > 1) die("a context is still retained");
}
