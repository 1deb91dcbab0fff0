/* The irregular map through ParallelIO and PnetCDF, as CDF-5: mode=write or read. */
#include "data.h"
#include "parallelio.h"

#include <stdlib.h>
#include <string.h>

static int system_id, decomposition, format = PIO_IOTYPE_PNETCDF;
static int64_t *map;

static void set_up(bench *b, const char *path) {
    (void)path;
    _Static_assert(sizeof(PIO_Offset) == sizeof *map, "the map is passed as it is");
    int size = (int)b->whole[0];
    check(PIOc_InitDecomp(system_id, PIO_DOUBLE, 1, &size, (int)b->local[0], (PIO_Offset *)map,
                          &decomposition, NULL, NULL, NULL));
}

static void write_file(bench *b, const char *path) {
    int file, dimension, id;
    check(PIOc_createfile(system_id, &file, &format, path, PIO_CLOBBER | PIO_64BIT_DATA));
    check(PIOc_set_fill(file, NC_NOFILL, &id));
    check(PIOc_def_dim(file, "cell", b->whole[0], &dimension));
    check(PIOc_def_var(file, "f0", PIO_DOUBLE, 1, &dimension, &id));
    check(PIOc_enddef(file));
    /* PIOc_write_darray() would first copy the data into a buffer. */
    check(PIOc_write_darray_multi(file, &id, decomposition, 1, b->local[0], b->data, NULL, NULL,
                                  true));
    check(PIOc_closefile(file));
}

static void read_file(bench *b, const char *path) {
    int file;
    check(PIOc_openfile(system_id, &file, &format, path, PIO_NOWRITE));
    check(PIOc_read_darray(file, 0, decomposition, b->local[0], b->data));
    check(PIOc_closefile(file));
}

int main(int argc, char **argv) {
    bench b = bench_open(argc, argv);
    map = bench_make_map(&b);
    system_id = start_parallelio(&b);
    bench_figure("setup", bench_time(&b, set_up, NULL));
    if (strcmp(bench_text("mode", "write"), "read") == 0)
        bench_read_mapped(&b, map, write_file, read_file);
    else
        bench_write(&b, write_file);
    check(PIOc_freedecomp(system_id, decomposition));
    check(PIOc_free_iosystem(system_id));
    free(map);
    bench_close(&b);
    return 0;
}
