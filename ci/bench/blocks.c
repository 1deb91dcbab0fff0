/* cube.h's cube through Tailrace, by strategy.yaml. */
#include "cube.h"

#include <tailrace.h>

static tr_io *io;
static bench_cube cube;

static void check(tr_status status) {
    if (status != TR_OK) bench_fail("Tailrace", tr_last_error());
}

static void write_file(bench *b, const char *path) {
    (void)b;
    check(tr_expose(io, "side", &cube.side));
    check(tr_expose(io, "count", &cube.count));
    check(tr_expose(io, "starts", cube.starts));
    check(tr_expose(io, "sizes", cube.sizes));
    check(tr_expose(io, "path", path));
    check(tr_expose(io, "field", bench_number("slabs", 0) ? cube.blocks[0] : (void *)cube.blocks));
}

int main(int argc, char **argv) {
    bench b = bench_open(argc, argv);
    MPI_Comm world = MPI_COMM_WORLD;
    check(tr_init(&io, "strategy.yaml", &world));
    bench_write_cube(&b, &cube, write_file);
    check(tr_finalize(io));
    bench_close(&b);
    return 0;
}
