/* The part of the HIP runtime that Tailrace and its tests use. With STANDIN_HIP=5 it describes
 * pointers as HIP 5 does, and otherwise as HIP 6. */
#include "standin.h"

#include <stdlib.h>

enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2, NOT_FOUND = 500 };

typedef struct pointer_attributes {
    int type, device;
    const void *device_pointer, *host_pointer;
    int is_managed;
    unsigned allocation_flags;
} pointer_attributes;

static _Thread_local int current, last_error;

static int note(int code) {
    if (code) last_error = code;
    return code;
}

int hipGetLastError(void) {
    int code = last_error;
    last_error = 0;
    return code;
}

const char *hipGetErrorString(int code) { return text_of(code); }

int hipGetDeviceCount(int *count) {
    *count = GPUS;
    return 0;
}

int hipGetDevice(int *device) {
    *device = current;
    return 0;
}

int hipSetDevice(int device) {
    if (device < 0 || device >= GPUS) return note(INVALID_VALUE);
    current = device;
    return 0;
}

int hipDeviceSynchronize(void) {
    int code = injected_failure();
    return note(code ? code : wait_for_gpu(current));
}

int hipStreamCreateWithFlags(void **stream, unsigned flags) {
    static char streams[GPUS];
    *stream = &streams[current];
    return note(flags == 1 ? 0 : INVALID_VALUE);
}

int hipStreamSynchronize(void *stream) { return note(wait_for_stream(current, stream)); }

int hipMalloc(void **address, size_t bytes) {
    return note(allocate(DEVICE, current, bytes, address));
}

int hipMallocAsync(void **address, size_t bytes, void *stream) {
    (void)stream;
    return note(allocate(POOLED, current, bytes, address));
}

int hipMallocManaged(void **address, size_t bytes, unsigned flags) {
    return note(flags == 1 ? allocate(MANAGED, current, bytes, address) : INVALID_VALUE);
}

int hipFree(void *address) { return note(release(address)); }

int hipHostRegister(void *address, size_t bytes, unsigned flags) {
    if (flags != 1) die("memory is registered for one GPU only");
    int code = injected_failure();
    return note(code ? code : register_host(current, address, bytes));
}

int hipHostUnregister(void *address) { return note(release(address)); }

int hipPointerGetAttributes(pointer_attributes *attributes, const void *address) {
    const char *version = getenv("STANDIN_HIP");
    bool old = version && *version == '5';
    const allocation *a = allocation_at(address);
    int code = injected_failure();
    if (code || (!a && old)) return note(code ? code : INVALID_VALUE);
    *attributes = (pointer_attributes){.device = -2};
    if (!a) return 0;
    bool on_host = a->kind == REGISTERED || a->kind == MANAGED;
    int type = old ? !on_host : a->kind == MANAGED ? 3 : on_host ? 1 : 2;
    *attributes = (pointer_attributes){
        type, a->gpu, address, on_host ? address : NULL, a->kind == MANAGED, 0};
    return 0;
}

int hipMemGetAddressRange(void **first, size_t *bytes, const void *address) {
    const allocation *a = allocation_at(address);
    int code = injected_failure();
    if (code || !a) return note(code ? code : NOT_FOUND);
    *first = a->address;
    *bytes = a->bytes;
    return 0;
}

int hipMemcpy2DAsync(void *to, size_t to_pitch, void *from, size_t from_pitch, size_t width,
                     size_t height, int kind, void *stream) {
    int code =
        kind == HOST_TO_DEVICE || kind == DEVICE_TO_HOST ? injected_failure() : INVALID_VALUE;
    rows up = {to, from, to_pitch, from_pitch, width, height, true};
    rows down = {from, to, from_pitch, to_pitch, width, height, false};
    return note(code ? code : enqueue(current, stream, kind == HOST_TO_DEVICE ? up : down));
}

int hipMemcpyAsync(void *to, void *from, size_t bytes, int kind, void *stream) {
    return hipMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

/* A test leaves GPU 0 current, and has no failures of its own. */
static __attribute__((destructor)) void check_thread(void) {
    if (current != 0) die("another GPU was left current");
    if (last_error) die("a failure was left for the application's hipGetLastError()");
}
