/* Two imaginary GPUs, behind cuda.c or hip.c. They are as strict as real ones may be: device memory
 * faults on any host access, a copy happens only when it is waited for, and it must stay within one
 * allocation. Misuse that a real driver would not report ends the process. */
#ifndef STANDIN_H
#define STANDIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* CUDA and HIP agree on these codes. */
enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_CONTEXT = 201, ILLEGAL_ADDRESS = 700 };
enum { GPUS = 2 };

typedef enum { DEVICE, POOLED, MANAGED, REGISTERED } memory_kind;

typedef struct allocation {
    struct allocation *next;
    memory_kind kind;
    int gpu;
    char *address, *contents; /* They differ where the host may not look. */
    size_t bytes;
} allocation;

typedef struct rows {
    char *device, *host;
    size_t device_pitch, host_pitch, width, height;
    bool to_device;
} rows;

const allocation *allocation_at(const void *address);
int allocate(memory_kind kind, int gpu, size_t bytes, void **address);
int register_host(int gpu, void *address, size_t bytes);
int release(void *address);
/* A NULL stream is the default one. */
int enqueue(int gpu, void *stream, rows copy);
int wait_for_stream(int gpu, void *stream);
int wait_for_gpu(int gpu);
/* Each call that can fail begins with this, and returns its result unless that is 0. */
int injected_failure(void);
const char *text_of(int code);
void die(const char *why) __attribute__((noreturn));

/* For the tests. */

/* Let `calls` calls pass. Then fail one, or if `sticky` all from there on. -1: fail none. */
void standin_fail(long calls, bool sticky);
/* Since the last call: the copies on the default stream, their bytes, those of them that did not
 * use registered memory, and the failures that were injected. */
void standin_count(int64_t counts[4]);

#endif
