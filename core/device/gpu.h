/* One GPU, as CUDA or HIP shows it: its allocations, and copies to and from it. */
#ifndef TR_DEVICE_GPU_H
#define TR_DEVICE_GPU_H

#include <tailrace/types.h>

typedef struct tr_gpu {
    struct tr_gpu_runtime *runtime;
    int ordinal;
    void *context; /* CUDA's. NULL for memory that belongs to none, such as a pool's. */
} tr_gpu;

static inline bool tr_gpu_equal(const tr_gpu *a, const tr_gpu *b) {
    return a->runtime == b->runtime && a->ordinal == b->ordinal && a->context == b->context;
}

typedef enum {
    TR_MEMORY_HOST,    /* No GPU runtime knows it. */
    TR_MEMORY_PINNED,  /* Host memory that one has registered. */
    TR_MEMORY_MANAGED, /* The host can reach it once the GPU is idle, but slowly. */
    TR_MEMORY_DEVICE   /* The host cannot reach it. */
} tr_memory_kind;

typedef struct tr_allocation {
    tr_memory_kind kind;
    tr_gpu gpu;           /* Unless it is TR_MEMORY_HOST. */
    uintptr_t first, end; /* If it is on a GPU. */
} tr_allocation;

static inline bool tr_allocation_on_gpu(const tr_allocation *a) {
    return a->kind >= TR_MEMORY_MANAGED;
}

/* `height` rows of `width` bytes. The pitches count only if there are several rows, and are then at
 * least `width` and at most TR_MOST_PITCH. */
typedef struct tr_gpu_rows {
    char *device, *host;
    int64_t width, height, device_pitch, host_pitch;
} tr_gpu_rows;

/* CUDA reports its limit as an int. */
#define TR_MOST_PITCH INT32_MAX

typedef enum { TR_TO_HOST, TR_TO_DEVICE } tr_copy_direction;

/* Each of these leaves the calling thread's current context or device as it was. */

/* Wait for all work that the application has given to the GPU, on any stream. */
tr_status tr_gpu_synchronize(const tr_gpu *gpu, tr_error *err);
/* Start a copy. It is complete after tr_gpu_wait(). */
tr_status tr_gpu_copy(const tr_gpu *gpu, const tr_gpu_rows *rows, tr_copy_direction direction,
                      tr_error *err);
tr_status tr_gpu_wait(const tr_gpu *gpu, tr_error *err);
/* Page-lock host memory for all GPUs. Copies also work without that, at a lower speed. */
bool tr_gpu_pin(const tr_gpu *gpu, void *memory, int64_t bytes);
void tr_gpu_unpin(struct tr_gpu_runtime *runtime, void *memory);

#endif
