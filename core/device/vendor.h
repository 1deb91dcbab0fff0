/* What cuda.c and hip.c provide. Both declare the few functions that they use themselves, so that
 * the build needs no GPU toolkit. */
#ifndef TR_DEVICE_VENDOR_H
#define TR_DEVICE_VENDOR_H

#include "device/gpu.h"

typedef struct tr_gpu_runtime tr_gpu_runtime;

/* Functions that return an int return the vendor's own code, which is 0 for success. */
typedef struct tr_gpu_vendor {
    const char *name;
    const char *library;        /* How its file name begins. */
    const char *const *symbols; /* In the order of the runtime's `functions`. Ends with NULL. */
    /* Leaves `found` alone for an address that it does not know. */
    int (*query)(tr_gpu_runtime *runtime, const void *address, tr_allocation *found);
    /* Make the GPU current, and then the previous one again. The next five work in between. */
    int (*enter)(const tr_gpu *gpu, int *previous);
    void (*leave)(const tr_gpu *gpu, int previous);
    int (*synchronize)(const tr_gpu_runtime *runtime);
    int (*copy)(const tr_gpu_runtime *runtime, const tr_gpu_rows *rows,
                tr_copy_direction direction);
    int (*wait)(const tr_gpu_runtime *runtime);
    int (*pin)(const tr_gpu_runtime *runtime, void *memory, size_t bytes);
    int (*unpin)(const tr_gpu_runtime *runtime, void *memory);
    const char *(*explain)(const tr_gpu_runtime *runtime, int code);
    void (*close)(tr_gpu_runtime *runtime); /* Optional. */
} tr_gpu_vendor;

enum { TR_MOST_GPU_FUNCTIONS = 16, TR_MOST_GPUS = 64 };

/* A vendor's library, as the program has loaded it. */
struct tr_gpu_runtime {
    const tr_gpu_vendor *vendor;
    void *library;
    void (*functions[TR_MOST_GPU_FUNCTIONS])(void);
    void *primary_contexts[TR_MOST_GPUS]; /* CUDA's that are retained, by ordinal. */
};

extern const tr_gpu_vendor tr_cuda, tr_hip;

/* A vendor lists its functions once, as X(SYMBOL, RESULT, PARAMETERS...), and these macros make
 * their numbers, their types and their names from that list. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types. */
#define TR_GPU_NUMBER(symbol, ...) symbol##_number,
#define TR_GPU_TYPE(symbol, result, ...) typedef result (*symbol##_type)(__VA_ARGS__);
#define TR_GPU_NAME(symbol, ...) #symbol,
#define TR_GPU_CALL(runtime, symbol) ((symbol##_type)(runtime)->functions[symbol##_number])
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
