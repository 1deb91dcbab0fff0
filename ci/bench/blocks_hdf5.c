/* cube.h's cube through hand-written parallel HDF5, into a dataset that is never filled.
 * how=independent writes each block with a call. how=chunked does too, into a dataset that has a
 * chunk for each block. how=collective sorts the rows, and writes them all with one call. */
#include "cube.h"

#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

static bench_cube cube;
static const hsize_t BLOCK[3] = {BLOCK_SIDE, BLOCK_SIDE, BLOCK_SIDE};

static hid_t check(hid_t result) {
    if (result < 0) bench_fail("HDF5", "a call failed");
    return result;
}

static void select_block(hid_t space, H5S_seloper_t how, const int64_t *at) {
    const hsize_t start[3] = {(hsize_t)at[0], (hsize_t)at[1], (hsize_t)at[2]};
    check(H5Sselect_hyperslab(space, how, start, NULL, BLOCK, NULL));
}

static void write_each(hid_t dataset, hid_t space) {
    hid_t memory = H5Screate_simple(3, BLOCK, NULL);
    for (int64_t i = 0; i < cube.count; i++) {
        select_block(space, H5S_SELECT_SET, cube.starts[i]);
        check(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory, space, H5P_DEFAULT, cube.blocks[i]));
    }
    H5Sclose(memory);
}

static void write_together(hid_t dataset, hid_t space) {
    static double *packed; /* Kept, as an application would. */
    int64_t across = cube.side / BLOCK_SIDE;
    hsize_t count = (hsize_t)cube.count * BLOCK_SIDE * BLOCK_SIDE * BLOCK_SIDE;
    double **at = (double **)calloc((size_t)(across * across * across), sizeof *at);
    if (!packed) packed = malloc(count * sizeof *packed + 1);
    if (!at || !packed) bench_fail("HDF5", "out of memory");
    check(H5Sselect_none(space));
    for (int64_t i = 0; i < cube.count; i++) {
        const int64_t *s = cube.starts[i];
        at[((s[0] * across + s[1]) * across + s[2]) / BLOCK_SIDE] = cube.blocks[i];
        select_block(space, H5S_SELECT_OR, s);
    }
    double *end = packed;
    for (int64_t row = 0; row < cube.side * cube.side; row++) {
        int64_t z = row / cube.side, y = row % cube.side;
        double **block = at + (z / BLOCK_SIDE * across + y / BLOCK_SIDE) * across;
        int64_t inside = (z % BLOCK_SIDE * BLOCK_SIDE + y % BLOCK_SIDE) * BLOCK_SIDE;
        for (int64_t x = 0; x < across; x++)
            if (block[x]) end = mempcpy(end, block[x] + inside, BLOCK_SIDE * sizeof *end);
    }
    hid_t memory = H5Screate_simple(1, &count, NULL), transfer = H5Pcreate(H5P_DATASET_XFER);
    check(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    check(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory, space, transfer, packed));
    H5Pclose(transfer);
    H5Sclose(memory);
    free((void *)at);
}

static void write_file(bench *b, const char *path) {
    (void)b;
    const char *how = bench_text("how", "independent");
    MPI_Info info = bench_hints();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = H5Pcreate(H5P_DATASET_CREATE);
    check(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, info));
    check(H5Pset_coll_metadata_write(access, true));
    check(H5Pset_alignment(access, 1 << 18, 1 << 18));
    hid_t file = check(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    hsize_t side = (hsize_t)cube.side;
    hid_t space = H5Screate_simple(3, (hsize_t[]){side, side, side}, NULL);
    check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    if (strcmp(how, "chunked") == 0) check(H5Pset_chunk(creation, 3, BLOCK));
    hid_t dataset = check(
        H5Dcreate2(file, "field", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    (strcmp(how, "collective") == 0 ? write_together : write_each)(dataset, space);
    check(H5Dclose(dataset));
    H5Sclose(space);
    H5Pclose(creation);
    H5Pclose(access);
    MPI_Info_free(&info);
    check(H5Fclose(file));
}

int main(int argc, char **argv) {
    bench b = bench_open(argc, argv);
    check(H5open());
    bench_write_cube(&b, &cube, write_file);
    bench_close(&b);
    return 0;
}
