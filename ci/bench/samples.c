/* Samples of the array, added up using=tailrace, by strategy.yaml, or using=loop. A timing has as
 * many as make 1 GiB. With land=1, a third of the cells hold -1. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>
#include <tailrace.h>

static tr_io *io;
static double *sums;
static int64_t samples;

static void check(tr_status status) {
    if (status != TR_OK) bench_fail("Tailrace", tr_last_error());
}

static __attribute__((noinline)) void add(double *restrict sum, const double *restrict x,
                                          int64_t count) {
    for (int64_t i = 0; i < count; i++) sum[i] += x[i];
}

static void take_samples(bench *b, const char *path) {
    (void)path;
    for (int64_t i = 0; i < samples; i++) {
        if (io)
            check(tr_expose(io, "field", b->data));
        else
            add(sums, b->data, b->local[0] * b->local[1]);
    }
}

static void nothing(bench *b, const char *path) { (void)b, (void)path; }

int main(int argc, char **argv) {
    enum { MIB_A_TIMING = 1024, COAST = 100 };
    bench b = bench_open(argc, argv);
    bench_array(&b);
    int64_t count = bench_array_bytes(&b) / (int64_t)sizeof(double);
    samples = 1 + MIB_A_TIMING / (bench_number("mib", 256) + 1);
    for (int64_t i = 0, land = bench_number("land", 0); land && i < count; i++)
        if (i / COAST % 3 == 0) b.data[i] = -1;
    if (strcmp(bench_text("using", "tailrace"), "loop") == 0) {
        sums = calloc((size_t)count, sizeof *sums);
        if (!sums) bench_fail("the sums", "out of memory");
    } else {
        MPI_Comm world = MPI_COMM_WORLD;
        check(tr_init(&io, "strategy.yaml", &world));
        check(tr_expose(io, "whole", b.whole));
        check(tr_expose(io, "local", b.local));
        check(tr_expose(io, "offset", b.offset));
        check(tr_expose(io, "ghost", &b.ghost));
    }
    take_samples(&b, NULL);
    bench_repeat(&b, nothing, take_samples);
    if (io) check(tr_finalize(io));
    free(sums);
    bench_close(&b);
    return 0;
}
