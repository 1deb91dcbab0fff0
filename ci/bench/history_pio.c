/* A program of ParallelIO's.
 * work=history: a record of the history file of E3SM's atmosphere, with columns= and 72 levels.
 * work=small: 10,000 inquiries, attributes and scalars. */
#include "parallelio.h"

#include <stdio.h>
#include <stdlib.h>

enum { LEVELS = 72, SURFACE_FIELDS = 321, VOLUME_FIELDS = 63, SMALL_VARIABLES = 30 };
enum { FIELDS = SURFACE_FIELDS + VOLUME_FIELDS, SMALL_ROUNDS = 1000 };

static int system_id, surface, volume, columns, own_columns, format = PIO_IOTYPE_PNETCDF;
static float *values;

/* Columns are dealt in turn, as the model's physics does. An element holds its flat index. */
static void decompose(const bench *b) {
    own_columns = (columns - b->rank + b->ranks - 1) / b->ranks;
    PIO_Offset *map = malloc(sizeof *map * LEVELS * (size_t)own_columns);
    values = malloc(sizeof *values * LEVELS * (size_t)own_columns);
    if (!map || !values) bench_fail("malloc", "out of memory");
    for (int i = 0; i < LEVELS * own_columns; i++) {
        map[i] = i / own_columns * columns + i % own_columns * b->ranks + b->rank + 1;
        values[i] = (float)(map[i] - 1);
    }
    int shape[] = {LEVELS, columns};
    check(PIOc_InitDecomp(system_id, PIO_FLOAT, 1, &columns, own_columns, map, &surface, NULL, NULL,
                          NULL));
    check(PIOc_InitDecomp(system_id, PIO_FLOAT, 2, shape, LEVELS * own_columns, map, &volume, NULL,
                          NULL, NULL));
    free(map);
}

static int define(int file, int number, int type, int rank, const int *dimensions) {
    char name[16];
    int id;
    (void)snprintf(name, sizeof name, "f%d", number);
    check(PIOc_def_var(file, name, type, rank, dimensions, &id));
    check(PIOc_put_att_text(file, id, "units", 5, "kg/m2"));
    check(PIOc_put_att_text(file, id, "long_name", 16, "Some mean amount"));
    check(PIOc_put_att_text(file, id, "cell_methods", 10, "time: mean"));
    return id;
}

static int create(const char *path) {
    int file, before;
    check(PIOc_createfile(system_id, &file, &format, path, PIO_CLOBBER | PIO_64BIT_DATA));
    check(PIOc_set_fill(file, NC_NOFILL, &before));
    return file;
}

static void write_history(bench *b, const char *path) {
    (void)b;
    int file = create(path), time, level, column;
    check(PIOc_def_dim(file, "time", PIO_UNLIMITED, &time));
    check(PIOc_def_dim(file, "lev", LEVELS, &level));
    check(PIOc_def_dim(file, "ncol", columns, &column));
    for (int i = 0; i < FIELDS + SMALL_VARIABLES; i++)
        if (i < SURFACE_FIELDS)
            define(file, i, PIO_FLOAT, 2, (int[]){time, column});
        else if (i < FIELDS)
            define(file, i, PIO_FLOAT, 3, (int[]){time, level, column});
        else
            define(file, i, PIO_DOUBLE, 1, &time);
    check(PIOc_enddef(file));
    for (int i = FIELDS; i < FIELDS + SMALL_VARIABLES; i++)
        check(PIOc_put_var1_double(file, i, (PIO_Offset[]){0}, (double[]){0}));
    for (int i = 0; i < FIELDS; i++) {
        bool is_flat = i < SURFACE_FIELDS;
        check(PIOc_setframe(file, i, 0));
        check(PIOc_write_darray(file, i, is_flat ? surface : volume,
                                (PIO_Offset)own_columns * (is_flat ? 1 : LEVELS), values, NULL));
    }
    check(PIOc_closefile(file));
}

/* Ten calls for each variable, of which define() makes four. */
static void write_small(bench *b, const char *path) {
    (void)b;
    int file = create(path);
    for (int i = 0; i < SMALL_ROUNDS; i++) define(file, i, PIO_INT, 0, NULL);
    check(PIOc_enddef(file));
    for (int i = 0, id, rank; i < SMALL_ROUNDS; i++) {
        char name[PIO_MAX_NAME + 1], units[5];
        PIO_Offset length;
        nc_type type;
        (void)snprintf(name, sizeof name, "f%d", i);
        check(PIOc_inq_varid(file, name, &id));
        check(PIOc_inq_varndims(file, id, &rank));
        check(PIOc_inq_vartype(file, id, &type));
        check(PIOc_inq_attlen(file, id, "units", &length));
        check(PIOc_get_att_text(file, id, "units", units));
        check(PIOc_put_var_int(file, id, &i));
    }
    check(PIOc_closefile(file));
}

int main(int argc, char **argv) {
    bench b = bench_open(argc, argv);
    system_id = start_parallelio(&b);
    columns = (int)bench_number("columns", 866);
    decompose(&b);
    bench_write(&b, strcmp(bench_text("work", "history"), "small") ? write_history : write_small);
    check(PIOc_freedecomp(system_id, surface));
    check(PIOc_freedecomp(system_id, volume));
    check(PIOc_free_iosystem(system_id));
    free(values);
    bench_close(&b);
    return 0;
}
