#include "gpu.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *library, *context, *stream;
static bool is_hip;
static int ordinal;

static void require(bool holds, const char *what) {
    if (holds) return;
    (void)fprintf(stderr, "the test's own GPU call failed: %s\n", what);
    abort();
}

void (*gpu_function(const char *name))(void) {
    void *address = dlsym(library, name);
    void (*function)(void);
    memcpy((void *)&function, (const void *)&address, sizeof address);
    return function;
}

/* CUDA's device pointers are 64-bit integers, which are passed as pointers are. */
#define CALL(name, parameters, ...)                                                                \
    require(gpu_function(name) && ((int(*) parameters)gpu_function(name))(__VA_ARGS__) == 0, name)

static void enter(void) {
    if (is_hip)
        CALL("hipSetDevice", (int), ordinal);
    else
        CALL("cuCtxPushCurrent_v2", (void *), context);
}

static void leave(void) {
    if (is_hip)
        CALL("hipSetDevice", (int), 0);
    else
        CALL("cuCtxPopCurrent_v2", (void **), &(void *){NULL});
}

void gpu_open(int number) {
    if (library) return;
    const char *path = getenv("TAILRACE_TEST_GPU");
    require(path, "TAILRACE_TEST_GPU is not set");
    library = dlopen(path, RTLD_NOW);
    require(library, path);
    is_hip = gpu_function("hipMalloc");
    int count = 1, device = 0;
    if (!is_hip) CALL("cuInit", (unsigned), 0);
    CALL(is_hip ? "hipGetDeviceCount" : "cuDeviceGetCount", (int *), &count);
    ordinal = number % count;
    if (!is_hip) CALL("cuDeviceGet", (int *, int), &device, ordinal);
    if (!is_hip) CALL("cuDevicePrimaryCtxRetain", (void **, int), &context, device);
    enter();
    CALL(is_hip ? "hipStreamCreateWithFlags" : "cuStreamCreate", (void **, unsigned), &stream, 1);
    leave();
}

void *gpu_allocate(gpu_memory kind, size_t bytes) {
    void *device = NULL;
    enter();
    if (kind == GPU_DEVICE)
        CALL(is_hip ? "hipMalloc" : "cuMemAlloc_v2", (void **, size_t), &device, bytes);
    else if (kind == GPU_MANAGED)
        CALL(is_hip ? "hipMallocManaged" : "cuMemAllocManaged", (void **, size_t, unsigned),
             &device, bytes, 1);
    else
        CALL(is_hip ? "hipMallocAsync" : "cuMemAllocAsync", (void **, size_t, void *), &device,
             bytes, stream);
    leave();
    return device;
}

void gpu_free(void *device) {
    enter();
    CALL(is_hip ? "hipFree" : "cuMemFree_v2", (void *), device);
    leave();
}

static void copy(void *to, const void *from, size_t bytes, bool up) {
    if (is_hip)
        CALL("hipMemcpyAsync", (void *, const void *, size_t, int, void *), to, from, bytes,
             up ? 1 : 2, stream);
    else
        CALL(up ? "cuMemcpyHtoDAsync_v2" : "cuMemcpyDtoHAsync_v2",
             (void *, const void *, size_t, void *), to, from, bytes, stream);
}

void gpu_upload(void *device, const void *host, size_t bytes) {
    enter();
    copy(device, host, bytes, true);
    leave();
}

void gpu_download(void *host, const void *device, size_t bytes) {
    const char *wait = is_hip ? "hipStreamSynchronize" : "cuStreamSynchronize";
    enter();
    CALL(wait, (void *), stream); /* An upload may yet read `host`. */
    copy(host, device, bytes, false);
    CALL(wait, (void *), stream);
    leave();
}

void gpu_pin(void *host, size_t bytes) {
    enter();
    CALL(is_hip ? "hipHostRegister" : "cuMemHostRegister_v2", (void *, size_t, unsigned), host,
         bytes, 1);
    leave();
}

void gpu_unpin(void *host) {
    enter();
    CALL(is_hip ? "hipHostUnregister" : "cuMemHostUnregister", (void *), host);
    leave();
}
