#include "standin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Real GPUs map their memory in pages of this size. */
#define PAGE_BYTES ((size_t)2 << 20)

typedef struct pending {
    struct pending *next;
    int gpu;
    void *stream;
    rows copy;
    char *contents;
} pending;

static allocation *allocations;
static pending *queue, **queue_end = &queue;
static long calls_left = -1;
static bool stays_failed;
static int64_t totals[4];

void die(const char *why) {
    (void)fprintf(stderr, "stand-in GPU: %s\n", why);
    abort();
}

const char *text_of(int code) {
    return code == ILLEGAL_ADDRESS ? "an illegal memory access was encountered"
                                   : "invalid argument";
}

void standin_fail(long calls, bool sticky) {
    calls_left = calls;
    stays_failed = sticky;
}

void standin_count(int64_t counts[4]) {
    memcpy(counts, totals, sizeof totals);
    memset(totals, 0, sizeof totals);
}

int injected_failure(void) {
    if (calls_left < 0) return 0;
    if (calls_left-- > 0) return 0;
    if (stays_failed) calls_left = 0;
    totals[3]++;
    return ILLEGAL_ADDRESS;
}

const allocation *allocation_at(const void *address) {
    const allocation *a = allocations;
    while (a && (uintptr_t)address - (uintptr_t)a->address >= a->bytes) a = a->next;
    return a;
}

static char *map(size_t bytes, int protection) {
    char *memory =
        mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) die("out of memory");
    return memory;
}

static void add(allocation made) {
    allocation *kept = malloc(sizeof made);
    if (!kept) die("out of memory");
    *kept = made;
    kept->next = allocations;
    allocations = kept;
}

int allocate(memory_kind kind, int gpu, size_t bytes, void **address) {
    if (bytes == 0) return INVALID_VALUE;
    char *contents = map(bytes, PROT_READ | PROT_WRITE), *visible = contents;
    if (kind != MANAGED) {
        visible = map(bytes + 2 * PAGE_BYTES, PROT_NONE);
        visible += -(uintptr_t)visible % PAGE_BYTES;
    }
    add((allocation){NULL, kind, gpu, visible, contents, bytes});
    *address = visible;
    return 0;
}

int register_host(int gpu, void *address, size_t bytes) {
    if (allocation_at(address)) die("memory is registered twice");
    add((allocation){NULL, REGISTERED, gpu, address, address, bytes});
    return 0;
}

/* A device address is never used again, so that a dangling pointer stays one. */
int release(void *address) {
    for (const pending *p = queue; p; p = p->next)
        if (!p->stream) die("a copy on the default stream was never waited for");
    allocation **link = &allocations;
    while (*link && (*link)->address != address) link = &(*link)->next;
    allocation *a = *link;
    if (!a) return INVALID_VALUE;
    if (a->kind != REGISTERED) wait_for_gpu(a->gpu);
    if (a->kind != REGISTERED) munmap(a->contents, a->bytes);
    *link = a->next;
    free(a);
    return 0;
}

int enqueue(int gpu, void *stream, rows copy) {
    if (copy.width == 0 || copy.height == 0) die("an empty copy");
    if (copy.height > 1 && (copy.device_pitch < copy.width || copy.host_pitch < copy.width ||
                            copy.device_pitch > INT32_MAX || copy.host_pitch > INT32_MAX))
        return INVALID_VALUE;
    const allocation *a = allocation_at(copy.device), *host = allocation_at(copy.host);
    if (!a || a->kind == REGISTERED ||
        a != allocation_at(copy.device + (copy.height - 1) * copy.device_pitch + copy.width - 1))
        return INVALID_VALUE;
    if (host &&
        host != allocation_at(copy.host + (copy.height - 1) * copy.host_pitch + copy.width - 1))
        return INVALID_VALUE;
    if (a->gpu != gpu) die("a copy is made with another GPU current");
    pending *p = malloc(sizeof *p);
    if (!p) die("out of memory");
    *p = (pending){NULL, gpu, stream, copy, a->contents + (copy.device - a->address)};
    *queue_end = p;
    queue_end = &p->next;
    /* A real copy may begin at once, so what was there is not to be relied on. */
    if (!copy.to_device) memset(copy.host, 0xA5, copy.width < 64 ? copy.width : 64);
    if (stream) return 0;
    totals[0]++;
    totals[1] += (int64_t)(copy.width * copy.height);
    totals[2] += host ? 0 : (int64_t)(copy.width * copy.height);
    return 0;
}

static void perform(const pending *p) {
    const rows *c = &p->copy;
    for (size_t row = 0; row < c->height; row++) {
        char *device = p->contents + row * c->device_pitch, *host = c->host + row * c->host_pitch;
        memcpy(c->to_device ? device : host, c->to_device ? host : device, c->width);
    }
}

static void drain(int gpu, bool all, const void *stream, bool performs) {
    for (queue_end = &queue; *queue_end;) {
        pending *p = *queue_end;
        if (p->gpu != gpu || (!all && p->stream != stream)) {
            queue_end = &p->next;
            continue;
        }
        if (performs) perform(p);
        *queue_end = p->next;
        free(p);
    }
}

/* After a failure, the copies have not happened. */
int wait_for_stream(int gpu, void *stream) {
    int code = injected_failure();
    drain(gpu, false, stream, !code);
    return code;
}

int wait_for_gpu(int gpu) {
    drain(gpu, true, NULL, true);
    return 0;
}

static __attribute__((destructor)) void check_for_leaks(void) {
    for (const allocation *a = allocations; a; a = a->next)
        if (a->kind == REGISTERED) die("memory is still registered");
}
