/* The fields through hand-written parallel HDF5, with collective transfers and metadata and no
 * filling. hints=; multi=1: one H5Dwrite_multi; deflate=LEVEL, shuffled, in chunks of rows=. */
#include "data.h"

#include <hdf5.h>
#include <stdlib.h>

static bench_fields fields;

static hid_t check(hid_t result) {
    if (result < 0) bench_fail("HDF5", "a call failed");
    return result;
}

static hid_t open_file(const char *path, bool create) {
    MPI_Info hints = bench_hints();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    check(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, hints));
    check(H5Pset_all_coll_metadata_ops(access, true));
    check(H5Pset_coll_metadata_write(access, true));
    check(H5Pset_meta_block_size(access, 1 << 18));
    hid_t file = check(create ? H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access)
                              : H5Fopen(path, H5F_ACC_RDONLY, access));
    H5Pclose(access);
    MPI_Info_free(&hints);
    return file;
}

static hid_t layout(const bench *b) {
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    unsigned level = (unsigned)bench_number("deflate", 0);
    if (level == 0) return creation;
    hsize_t chunk[2] = {(hsize_t)bench_number("rows", 32), (hsize_t)b->whole[1]};
    check(H5Pset_chunk(creation, 2, chunk));
    check(H5Pset_shuffle(creation));
    check(H5Pset_deflate(creation, level));
    return creation;
}

static void write_all(const bench *b, hid_t *datasets, hid_t type, hid_t memory, hid_t stored) {
    size_t count = (size_t)fields.count;
    hid_t how = H5Pcreate(H5P_DATASET_XFER), *ids = calloc(3 * count, sizeof *ids);
    const void **buffers = (const void **)calloc(count, sizeof *buffers);
    if (!ids || !buffers) bench_fail("HDF5", "out of memory");
    check(H5Pset_dxpl_mpio(how, H5FD_MPIO_COLLECTIVE));
    for (size_t f = 0; f < count; f++) {
        ids[f] = type, ids[count + f] = memory, ids[2 * count + f] = stored;
        buffers[f] = bench_field(b, &fields, (int)f);
    }
    size_t written = 0;
#if H5_VERSION_GE(1, 14, 0)
    if (bench_number("multi", 0)) {
        check(H5Dwrite_multi(count, datasets, ids, ids + count, ids + 2 * count, how, buffers));
        written = count;
    }
#endif
    for (size_t f = written; f < count; f++)
        check(H5Dwrite(datasets[f], type, memory, stored, how, buffers[f]));
    free((void *)buffers);
    free(ids);
    H5Pclose(how);
}

static void write_file(bench *b, const char *path) {
    hsize_t start[2] = {(hsize_t)b->offset[0], (hsize_t)b->offset[1]};
    hsize_t count[2] = {(hsize_t)b->local[0], (hsize_t)b->local[1]};
    hid_t file = open_file(path, true), creation = layout(b);
    hid_t stored = H5Screate_simple(2, (hsize_t[]){(hsize_t)b->whole[0], (hsize_t)b->whole[1]}, 0);
    hid_t memory = H5Screate_simple(2, count, NULL);
    hid_t type = fields.floats ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    hid_t *datasets = calloc((size_t)fields.count, sizeof *datasets);
    if (!datasets) bench_fail("HDF5", "out of memory");
    for (int f = 0; f < fields.count; f++)
        datasets[f] = check(H5Dcreate2(file, bench_field_name(f), type, stored, H5P_DEFAULT,
                                       creation, H5P_DEFAULT));
    check(H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, NULL, count, NULL));
    write_all(b, datasets, type, memory, stored);
    for (int f = 0; f < fields.count; f++) check(H5Dclose(datasets[f]));
    free(datasets);
    H5Sclose(memory);
    H5Sclose(stored);
    H5Pclose(creation);
    check(H5Fclose(file));
}

static void read_file(bench *b, const char *path) {
    hsize_t start[2] = {(hsize_t)b->offset[0], (hsize_t)b->offset[1]};
    hsize_t count[2] = {(hsize_t)b->local[0], (hsize_t)b->local[1]};
    hid_t file = open_file(path, false), memory = H5Screate_simple(2, count, NULL);
    hid_t how = H5Pcreate(H5P_DATASET_XFER);
    check(H5Pset_dxpl_mpio(how, H5FD_MPIO_COLLECTIVE));
    for (int f = 0; f < fields.count; f++) {
        hid_t dataset = check(H5Dopen2(file, bench_field_name(f), H5P_DEFAULT));
        hid_t stored = check(H5Dget_space(dataset));
        check(H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, NULL, count, NULL));
        check(H5Dread(dataset, fields.floats ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE, memory, stored,
                      how, bench_field(b, &fields, f)));
        H5Sclose(stored);
        check(H5Dclose(dataset));
    }
    H5Pclose(how);
    H5Sclose(memory);
    check(H5Fclose(file));
}

int main(int argc, char **argv) {
    bench b = bench_open(argc, argv);
    fields = bench_make_fields(&b);
    check(H5open());
    bench_run_fields(&b, &fields, write_file, read_file);
    bench_close(&b);
    return 0;
}
