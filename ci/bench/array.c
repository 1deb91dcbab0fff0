/* The array through Tailrace, by strategy.yaml: mode=write, save, read, or background. servers=1
 * says that the strategy takes some ranks for servers. */
#include "bench.h"

#include <string.h>
#include <tailrace.h>

static tr_io *io;

static void check(tr_status status) {
    if (status != TR_OK) bench_fail("Tailrace", tr_last_error());
}

static void start_write(bench *b, const char *path) {
    check(tr_begin(io, "write"));
    check(tr_expose(io, "path", path));
    check(tr_expose(io, "field", b->data));
    check(tr_end(io));
}

static void write_file(bench *b, const char *path) {
    start_write(b, path);
    check(tr_flush(io));
}

static void read_file(bench *b, const char *path) {
    check(tr_begin(io, "read"));
    check(tr_expose(io, "path", path));
    check(tr_import(io, "field", b->data));
    check(tr_end(io));
}

/* A step that keeps both the core and the memory busy, and leaves the array as it is. */
static void compute(bench *b, const char *path) {
    (void)path;
    const int64_t count = bench_array_bytes(b) / (int64_t)sizeof(double);
    double sums[4] = {0};
    for (int64_t sweep = bench_number("sweeps", 20); sweep > 0; sweep--)
        for (int64_t i = 0; i + 4 <= count; i += 4)
            for (int k = 0; k < 4; k++) sums[k] = 0.5 * sums[k] + b->data[i + k];
    volatile double result = sums[0] + sums[1] + sums[2] + sums[3];
    (void)result;
}

static void flush(bench *b, const char *path) {
    (void)b, (void)path;
    check(tr_flush(io));
}

static void overlap(bench *b) {
    bench_change(b, 0, -1); /* A checkpoint would share what did not change. */
    write_file(b, "warm.h5");
    bench_change(b, 0, 1);
    bench_figure("alone", bench_time(b, compute, NULL));
    double blocked = bench_time(b, start_write, b->file);
    bench_figure("beside", bench_time(b, compute, NULL));
    bench_figure("seconds", blocked + bench_time(b, flush, NULL));
    bench_figure("memory", bench_memory_bytes());
}

int main(int argc, char **argv) {
    bench b = bench_open(argc, argv);
    bool has_servers = bench_number("servers", 0);
    if (!has_servers) bench_array(&b); /* Before tr_init(), so that its memory counts. */
    MPI_Comm world = MPI_COMM_WORLD;
    check(tr_init(&io, "strategy.yaml", &world));
    bench_use(&b, world);
    if (has_servers) bench_array(&b);
    check(tr_expose(io, "whole", b.whole));
    check(tr_expose(io, "local", b.local));
    check(tr_expose(io, "offset", b.offset));
    check(tr_expose(io, "ghost", &b.ghost));
    const char *mode = bench_text("mode", "write");
    if (strcmp(mode, "read") == 0)
        bench_read(&b, write_file, read_file);
    else if (strcmp(mode, "save") == 0)
        bench_save(&b, write_file);
    else if (strcmp(mode, "background") == 0)
        overlap(&b);
    else
        bench_write(&b, write_file);
    check(tr_finalize(io));
    bench_close(&b);
    return 0;
}
