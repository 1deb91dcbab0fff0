/* The fields through Tailrace, by strategy.yaml. */
#include "data.h"

#include <tailrace.h>

static tr_io *io;
static bench_fields fields;

static void check(tr_status status) {
    if (status != TR_OK) bench_fail("Tailrace", tr_last_error());
}

static void write_file(bench *b, const char *path) {
    check(tr_begin(io, "write"));
    check(tr_expose(io, "path", path));
    for (int f = 0; f < fields.count; f++)
        check(tr_expose(io, bench_field_name(f), bench_field(b, &fields, f)));
    check(tr_end(io));
}

static void read_file(bench *b, const char *path) {
    check(tr_begin(io, "read"));
    check(tr_expose(io, "path", path));
    for (int f = 0; f < fields.count; f++)
        check(tr_import(io, bench_field_name(f), bench_field(b, &fields, f)));
    check(tr_end(io));
}

int main(int argc, char **argv) {
    bench b = bench_open(argc, argv);
    fields = bench_make_fields(&b);
    MPI_Comm world = MPI_COMM_WORLD;
    check(tr_init(&io, "strategy.yaml", &world));
    check(tr_expose(io, "whole", b.whole));
    check(tr_expose(io, "local", b.local));
    check(tr_expose(io, "offset", b.offset));
    bench_run_fields(&b, &fields, write_file, read_file);
    check(tr_finalize(io));
    bench_close(&b);
    return 0;
}
