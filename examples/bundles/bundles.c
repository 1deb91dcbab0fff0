/* bundles STRATEGY [NX NY [STEPS]]: the output of an atmosphere model such as GEOS-5. Seven bundles
 * of 2-D and 3-D fields, 282 in all, share one 2-D decomposition. */
#include <stdio.h>
#include <stdlib.h>
#include <tailrace.h>

enum { LEVELS = 72 };

/* A bundle's fields are NAME01, NAME02 and so on, the 3-D ones first. */
static const struct bundle {
    const char *name;
    int volumes, surfaces;
} bundles[] = {{"sfc", 0, 40}, {"flx", 1, 56},  {"rad", 3, 30}, {"cld", 5, 24},
               {"trb", 8, 18}, {"mst", 12, 20}, {"dyn", 16, 49}};

typedef struct grid {
    int64_t whole[2], local[2], offset[2];
    int64_t planes;
    float *values; /* This rank's box of every plane of every field. */
} grid;

/* Tailrace has logged the cause, and all ranks have the same status, so all can stop in order. */
static void check(tr_status status) {
    if (status == TR_OK) return;
    MPI_Finalize();
    exit(1);
}

static grid make_grid(MPI_Comm world, int64_t columns, int64_t rows) {
    grid g = {.whole = {rows, columns}};
    int rank, ranks, shares[2] = {0};
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);
    MPI_Dims_create(ranks, 2, shares);
    int place[2] = {rank / shares[1], rank % shares[1]};
    for (int d = 0; d < 2; d++) {
        g.offset[d] = g.whole[d] * place[d] / shares[d];
        g.local[d] = g.whole[d] * (place[d] + 1) / shares[d] - g.offset[d];
    }
    for (const struct bundle *b = bundles; b < bundles + TR_COUNT(bundles); b++)
        g.planes += b->volumes * LEVELS + b->surfaces;
    g.values = calloc((size_t)(g.planes * g.local[0] * g.local[1]) + 1, sizeof *g.values);
    if (g.values) return g;
    (void)fputs("bundles: out of memory; use more ranks or a smaller grid\n", stderr);
    tr_abort(1);
    abort();
}

static void advance(const grid *g, int step) {
    float *cell = g->values;
    for (int64_t plane = 0; plane < g->planes; plane++)
        for (int64_t y = g->offset[0]; y < g->offset[0] + g->local[0]; y++)
            for (int64_t x = g->offset[1]; x < g->offset[1] + g->local[1]; x++)
                *cell++ = (float)(1000 * plane + (y * g->whole[1] + x + step) % 1000);
}

static void expose_fields(tr_io *io, const grid *g) {
    const float *field = g->values;
    for (const struct bundle *b = bundles; b < bundles + TR_COUNT(bundles); b++)
        for (int f = 0; f < b->volumes + b->surfaces; f++) {
            char name[32];
            (void)snprintf(name, sizeof name, "%s%02d", b->name, f + 1);
            tr_expose(io, name, field);
            field += (f < b->volumes ? LEVELS : 1) * g->local[0] * g->local[1];
        }
}

int main(int argc, char **argv) {
    long numbers[3] = {144, 91, 3};
    bool usable = argc == 2 || argc == 4 || argc == 5;
    for (int i = 2; usable && i < argc; i++) {
        char *end;
        numbers[i - 2] = strtol(argv[i], &end, 10);
        usable = !*end && numbers[i - 2] >= 1 && numbers[i - 2] <= 100000;
    }
    if (!usable) {
        (void)fputs("usage: bundles STRATEGY [NX NY [STEPS]], each from 1 to 100000\n", stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD;
    tr_io *io;
    check(tr_init(&io, argv[1], &world));

    grid g = make_grid(world, numbers[0], numbers[1]);
    check(tr_expose(io, "whole", g.whole));
    check(tr_expose(io, "local", g.local));
    check(tr_expose(io, "offset", g.offset));
    for (int step = 1; step <= numbers[2]; step++) {
        advance(&g, step);
        tr_begin(io, "step_done");
        tr_expose(io, "step", &step);
        expose_fields(io, &g);
        check(tr_end(io));
    }

    check(tr_finalize(io));
    free(g.values);
    MPI_Finalize();
    return 0;
}
