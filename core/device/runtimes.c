#include "device/runtimes.h"

#include "device/vendor.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static int count_loads(struct dl_phdr_info *library, size_t size, void *loads) {
    (void)size;
    *(unsigned long long *)loads = library->dlpi_adds;
    return 1;
}

typedef struct search {
    int skipped; /* The matches that are passed over. */
    const tr_gpu_vendor *vendor;
    char path[PATH_MAX];
} search;

static int match(struct dl_phdr_info *library, size_t size, void *context) {
    (void)size;
    static const tr_gpu_vendor *const vendors[] = {&tr_cuda, &tr_hip};
    search *s = context;
    const char *slash = strrchr(library->dlpi_name, '/');
    const char *name = slash ? slash + 1 : library->dlpi_name;
    for (size_t i = 0; i < TR_COUNT(vendors); i++) {
        const char *wanted = vendors[i]->library;
        if (strncmp(name, wanted, strlen(wanted)) != 0 || s->skipped-- > 0) continue;
        s->vendor = vendors[i];
        (void)snprintf(s->path, sizeof s->path, "%s", library->dlpi_name);
        return 1;
    }
    return 0;
}

static bool resolve(tr_gpu_runtime *runtime) {
    const char *const *symbols = runtime->vendor->symbols;
    for (size_t i = 0; symbols[i]; i++) {
        void *address = dlsym(runtime->library, symbols[i]);
        if (!address) return false;
        memcpy((void *)&runtime->functions[i], (const void *)&address, sizeof address);
    }
    return true;
}

/* False if memory has run out, so that it is worth another try. */
static bool adopt(tr_gpu_runtimes *runtimes, const search *found) {
    tr_gpu_runtime runtime = {.vendor = found->vendor,
                              .library = dlopen(found->path, RTLD_LAZY | RTLD_NOLOAD)};
    if (!runtime.library) return true;
    bool wanted = runtimes->count < TR_MOST_GPU_RUNTIMES && resolve(&runtime);
    for (int i = 0; i < runtimes->count; i++) wanted &= runtimes->at[i]->library != runtime.library;
    tr_gpu_runtime *kept = wanted ? malloc(sizeof *kept) : NULL;
    if (!kept) {
        dlclose(runtime.library);
        return !wanted;
    }
    *kept = runtime;
    runtimes->at[runtimes->count++] = kept;
    return true;
}

/* dlopen() within dl_iterate_phdr() could deadlock with another thread, hence one walk a match. */
static __attribute__((noinline)) void look_again(tr_gpu_runtimes *runtimes) {
    for (int matches = 0;; matches++) {
        search s = {.skipped = matches};
        if (!dl_iterate_phdr(match, &s)) return;
        if (!adopt(runtimes, &s)) runtimes->loads = 0;
    }
}

bool tr_gpu_runtimes_present(tr_gpu_runtimes *runtimes) {
    unsigned long long before = runtimes->loads;
    dl_iterate_phdr(count_loads, &runtimes->loads);
    if (runtimes->loads != before) look_again(runtimes);
    return runtimes->count > 0;
}

/* A runtime that fails is passed over, so that host buffers can be saved after a GPU's fault. */
tr_allocation tr_gpu_runtimes_find(const tr_gpu_runtimes *runtimes, const void *address) {
    tr_allocation found = {0};
    for (int i = 0; i < runtimes->count && !tr_allocation_on_gpu(&found); i++)
        runtimes->at[i]->vendor->query(runtimes->at[i], address, &found);
    return found;
}

/* Where a sandbox forbids the system call, every address passes. */
static bool is_readable(const void *address) {
    char byte;
    struct iovec to = {&byte, 1}, from = {(void *)address, 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

tr_status tr_gpu_runtimes_probe(const tr_gpu_runtimes *runtimes, const void *address,
                                tr_error *err) {
    if (is_readable(address)) return TR_OK;
    for (int i = 0; i < runtimes->count; i++) {
        tr_gpu_runtime *runtime = runtimes->at[i];
        int code = runtime->vendor->query(runtime, address, &(tr_allocation){0});
        const char *text = code ? runtime->vendor->explain(runtime, code) : NULL;
        if (code)
            return tr_fail(err, TR_ERR_IO,
                           "cannot find the GPU of the address %p: %s (%s error %d); check the "
                           "program's own kernels, since a fault in one shows in later calls",
                           address, text ? text : "unknown error", runtime->vendor->name, code);
    }
    return tr_fail(err, TR_ERR_VALUE,
                   "the address %p is in neither host nor GPU memory; check that the buffer is "
                   "allocated, and has not been freed",
                   address);
}

void tr_gpu_runtimes_close(tr_gpu_runtimes *runtimes) {
    for (int i = 0; i < runtimes->count; i++) {
        tr_gpu_runtime *runtime = runtimes->at[i];
        if (runtime->vendor->close) runtime->vendor->close(runtime);
        dlclose(runtime->library);
        free(runtime);
    }
    *runtimes = (tr_gpu_runtimes){0};
}
