/* The fields through hand-written parallel netCDF-4, with collective access and no filling. hints=;
 * deflate=LEVEL, shuffled, in chunks of rows=; bits=, for its BitRound. */
#include "data.h"

#include <netcdf.h>
#include <netcdf_par.h>

static bench_fields fields;

static void check(int status) {
    if (status != NC_NOERR) bench_fail("netCDF", nc_strerror(status));
}

static void define(const bench *b, int file) {
    int dimensions[2], id, level = (int)bench_number("deflate", 0),
                           bits = (int)bench_number("bits", 0);
    size_t chunk[2] = {(size_t)bench_number("rows", 32), (size_t)b->whole[1]};
    check(nc_def_dim(file, "y", (size_t)b->whole[0], &dimensions[0]));
    check(nc_def_dim(file, "x", (size_t)b->whole[1], &dimensions[1]));
    for (int f = 0; f < fields.count; f++) {
        check(nc_def_var(file, bench_field_name(f), fields.floats ? NC_FLOAT : NC_DOUBLE, 2,
                         dimensions, &id));
        check(nc_def_var_fill(file, id, NC_NOFILL, NULL));
        if (level) check(nc_def_var_chunking(file, id, NC_CHUNKED, chunk));
        if (level) check(nc_def_var_deflate(file, id, 1, 1, level));
#ifdef NC_QUANTIZE_BITROUND
        if (bits) check(nc_def_var_quantize(file, id, NC_QUANTIZE_BITROUND, bits));
#else
        if (bits) bench_fail("netCDF", "it has no BitRound before 4.9");
#endif
    }
    check(nc_enddef(file));
}

static void transfer(const bench *b, const char *path, bool writing) {
    int file;
    MPI_Info hints = bench_hints();
    check(writing ? nc_create_par(path, NC_CLOBBER | NC_NETCDF4, MPI_COMM_WORLD, hints, &file)
                  : nc_open_par(path, NC_NOWRITE, MPI_COMM_WORLD, hints, &file));
    MPI_Info_free(&hints);
    if (writing) define(b, file);
    size_t start[2] = {(size_t)b->offset[0], (size_t)b->offset[1]},
           count[2] = {(size_t)b->local[0], (size_t)b->local[1]};
    for (int f = 0; f < fields.count; f++) {
        check(nc_var_par_access(file, f, NC_COLLECTIVE));
        void *data = bench_field(b, &fields, f);
        check(writing ? nc_put_vara(file, f, start, count, data)
                      : nc_get_vara(file, f, start, count, data));
    }
    check(nc_close(file));
}

static void write_file(bench *b, const char *path) { transfer(b, path, true); }
static void read_file(bench *b, const char *path) { transfer(b, path, false); }

int main(int argc, char **argv) {
    bench b = bench_open(argc, argv);
    fields = bench_make_fields(&b);
    bench_run_fields(&b, &fields, write_file, read_file);
    bench_close(&b);
    return 0;
}
