/* The array in GPU memory, of the library that TAILRACE_TEST_GPU names. mode=write passes it
 * through Tailrace, by strategy.yaml; mode=copy makes one plain copy to pinned memory instead. */
#include "bench.h"
#include "gpu.h"

#include <string.h>
#include <tailrace.h>

static tr_io *io;
static double *device;

static void check(tr_status status) {
    if (status != TR_OK) bench_fail("Tailrace", tr_last_error());
}

static size_t allocated_bytes(const bench *b) { return (size_t)bench_array_bytes(b); }

static void write_file(bench *b, const char *path) {
    (void)b;
    check(tr_begin(io, "write"));
    check(tr_expose(io, "path", path));
    check(tr_expose(io, "field", device));
    check(tr_end(io));
}

static void copy_to_host(bench *b, const char *path) {
    (void)path;
    gpu_download(b->data, device, allocated_bytes(b));
}

static void write_through_tailrace(bench *b) {
    MPI_Comm world = MPI_COMM_WORLD;
    check(tr_init(&io, "strategy.yaml", &world));
    check(tr_expose(io, "whole", b->whole));
    check(tr_expose(io, "local", b->local));
    check(tr_expose(io, "offset", b->offset));
    check(tr_expose(io, "ghost", &b->ghost));
    bench_write(b, write_file);
    check(tr_finalize(io));
}

int main(int argc, char **argv) {
    bench b = bench_open(argc, argv);
    bench_array(&b);
    gpu_open(b.rank);
    device = gpu_allocate(GPU_DEVICE, allocated_bytes(&b));
    gpu_pin(b.data, allocated_bytes(&b));
    gpu_upload(device, b.data, allocated_bytes(&b));
    copy_to_host(&b, NULL);
    bench_memory_mark(); /* The driver's own memory is not Tailrace's. */
    if (strcmp(bench_text("mode", "write"), "copy") == 0)
        bench_repeat(&b, copy_to_host, copy_to_host);
    else
        write_through_tailrace(&b);
    gpu_unpin(b.data);
    gpu_free(device);
    bench_close(&b);
    return 0;
}
