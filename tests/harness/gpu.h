/* GPU memory for tests and benchmarks, through the library that TAILRACE_TEST_GPU names: CUDA's
 * driver, HIP's runtime, or a stand-in for either. Any failure ends the process. */
#ifndef HARNESS_GPU_H
#define HARNESS_GPU_H

#include <stddef.h>

typedef enum { GPU_DEVICE, GPU_MANAGED, GPU_POOLED } gpu_memory;

/* Load the library and choose a GPU, modulo their number. It is current only within these calls. */
void gpu_open(int number);
void *gpu_allocate(gpu_memory kind, size_t bytes);
void gpu_free(void *device);
/* On a stream of its own, and without waiting, as a kernel would produce the values. */
void gpu_upload(void *device, const void *host, size_t bytes);
/* On that stream too, so it does not wait for Tailrace's copies. */
void gpu_download(void *host, const void *device, size_t bytes);
void gpu_pin(void *host, size_t bytes);
void gpu_unpin(void *host);
/* A function of the library, or NULL. */
void (*gpu_function(const char *name))(void);

#endif
