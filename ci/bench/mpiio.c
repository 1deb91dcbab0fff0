/* The array through MPI-IO in many small calls: piece= bytes each; calls=collective or independent.
 * The file is read back and checked. */
#include "bench.h"

#include <string.h>

static void transfer(bench *b, const char *path, bool writing) {
    MPI_File file;
    MPI_Status status;
    int64_t bytes = bench_array_bytes(b), piece = bench_number("piece", 4096);
    bool together = strcmp(bench_text("calls", "collective"), "collective") == 0;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    if (!writing) MPI_File_read_at(file, b->rank * bytes, b->data, (int)bytes, MPI_BYTE, &status);
    for (int64_t at = 0; writing && at < bytes; at += piece)
        (together ? MPI_File_write_at_all : MPI_File_write_at)(
            file, b->rank * bytes + at, (char *)b->data + at, (int)piece, MPI_BYTE, &status);
    MPI_File_close(&file);
}

static void write_file(bench *b, const char *path) { transfer(b, path, true); }

int main(int argc, char **argv) {
    bench b = bench_open(argc, argv);
    bench_array(&b);
    bench_write(&b, write_file);
    memset(b.data, 0, (size_t)bench_array_bytes(&b));
    transfer(&b, b.file, false);
    for (int64_t i = 0; i < b.local[0] * b.local[1]; i++)
        if (b.data[i] != (double)(b.offset[0] * b.whole[1] + i))
            bench_fail("MPI-IO", "wrong values");
    bench_close(&b);
    return 0;
}
