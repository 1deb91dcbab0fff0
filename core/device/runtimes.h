/* The GPU runtimes in this process, and which of them an address belongs to.
 *
 * A program that holds GPU memory has loaded its runtime already. So only loaded libraries are
 * looked at, which touches no file system and gets the very version that the program uses. */
#ifndef TR_DEVICE_RUNTIMES_H
#define TR_DEVICE_RUNTIMES_H

#include "device/gpu.h"

/* Python packages bring their own copies of HIP, so there may be more than one a vendor. */
enum { TR_MOST_GPU_RUNTIMES = 4 };

/* A zeroed one is ready for use. */
typedef struct tr_gpu_runtimes {
    unsigned long long
        loads; /* The loader's count of libraries that it had added when we looked. */
    int count;
    struct tr_gpu_runtime *at[TR_MOST_GPU_RUNTIMES];
    uintptr_t host_pages[64]; /* The numbers of pages that are known to be no GPU's. */
} tr_gpu_runtimes;

/* A time loop shares the same small variables again and again, and the runtimes are asked about
 * each page of them only once. Large buffers are not noted, since their pages go back to the system
 * when they are freed, and may be a GPU's next. */
static inline bool tr_gpu_runtimes_know_host(const tr_gpu_runtimes *runtimes, const void *address) {
    uintptr_t page = (uintptr_t)address / 4096;
    return runtimes->host_pages[page % TR_COUNT(runtimes->host_pages)] == page;
}

static inline void tr_gpu_runtimes_note_host(tr_gpu_runtimes *runtimes, const void *address) {
    uintptr_t page = (uintptr_t)address / 4096;
    runtimes->host_pages[page % TR_COUNT(runtimes->host_pages)] = page;
}

/* Whether there is any. Unless a library was loaded since the last call, it allocates nothing. */
bool tr_gpu_runtimes_present(tr_gpu_runtimes *runtimes);

/* The allocation that holds `address`, after the call above has returned true. */
tr_allocation tr_gpu_runtimes_find(const tr_gpu_runtimes *runtimes, const void *address);

/* For an address that no runtime claims: fail unless the host can read it. A pointer to GPU memory
 * that has been freed is then an error, and not a crash. */
tr_status tr_gpu_runtimes_probe(const tr_gpu_runtimes *runtimes, const void *address,
                                tr_error *err);

void tr_gpu_runtimes_close(tr_gpu_runtimes *runtimes);

#endif
