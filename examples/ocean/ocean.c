/* ocean STRATEGY [NX NY NZ [VARIABLES]]: the POPD benchmark. It writes fields that are decomposed
 * as in the POP ocean model, reads them back and checks them. */
#include <stdio.h>
#include <stdlib.h>
#include <tailrace.h>

enum { BLOCK_X = 30, BLOCK_Y = 20 };

typedef struct ocean {
    int64_t whole[3]; /* Levels, rows and columns. */
    int64_t cells;    /* On this rank. */
    int64_t *map;     /* Each cell's place in the whole, from 1; 0 pads a block at the edge. */
    float *field;
} ocean;

/* Tailrace has logged the cause, and all ranks have the same status, so all can stop in order. */
static void check(tr_status status) {
    if (status == TR_OK) return;
    MPI_Finalize();
    exit(1);
}

static bool is_land(int64_t block_y, int64_t block_x) { return (block_y + 2 * block_x) % 7 == 3; }

static void map_block(ocean *o, int64_t top, int64_t left) {
    int64_t *entry = o->map + o->cells;
    for (int64_t z = 0; z < o->whole[0]; z++)
        for (int64_t y = top; y < top + BLOCK_Y; y++)
            for (int64_t x = left; x < left + BLOCK_X; x++)
                *entry++ = y < o->whole[1] && x < o->whole[2]
                               ? (z * o->whole[1] + y) * o->whole[2] + x + 1
                               : 0;
}

/* Blocks of land belong to no rank, and the others are dealt in turn. Without a map, only count. */
static void deal_blocks(ocean *o, int rank, int ranks) {
    int64_t dealt = 0;
    o->cells = 0;
    for (int64_t top = 0; top < o->whole[1]; top += BLOCK_Y)
        for (int64_t left = 0; left < o->whole[2]; left += BLOCK_X) {
            if (is_land(top / BLOCK_Y, left / BLOCK_X) || dealt++ % ranks != rank) continue;
            if (o->map) map_block(o, top, left);
            o->cells += o->whole[0] * BLOCK_Y * BLOCK_X;
        }
}

static float value_at(int64_t entry, int variable) { return (float)(entry % 9973 + variable); }

/* Raise `event` with the field shared, and return the seconds that this rank waited. */
static double transfer(tr_io *io, MPI_Comm world, const char *event, int variable, float *field) {
    MPI_Barrier(world);
    double start = MPI_Wtime();
    tr_begin(io, event);
    tr_expose(io, "variable", &variable);
    tr_exchange(io, "field", field);
    check(tr_end(io));
    check(tr_flush(io));
    return MPI_Wtime() - start;
}

/* Adds to `seconds` (writing, reading), and returns how many cells came back wrong. */
static int64_t write_and_read(tr_io *io, MPI_Comm world, const ocean *o, int variables,
                              double seconds[2]) {
    int64_t wrong = 0;
    for (int v = 0; v < variables; v++) {
        for (int64_t i = 0; i < o->cells; i++) o->field[i] = value_at(o->map[i], v);
        seconds[0] += transfer(io, world, "write", v, o->field);
    }
    for (int v = 0; v < variables; v++) {
        for (int64_t i = 0; i < o->cells; i++) o->field[i] = -1;
        seconds[1] += transfer(io, world, "read", v, o->field);
        for (int64_t i = 0; i < o->cells; i++)
            wrong += o->map[i] && o->field[i] != value_at(o->map[i], v);
    }
    return wrong;
}

int main(int argc, char **argv) {
    long numbers[4] = {360, 240, 40, 10};
    bool usable = argc == 2 || argc == 5 || argc == 6;
    for (int i = 2; usable && i < argc; i++) {
        char *end;
        numbers[i - 2] = strtol(argv[i], &end, 10);
        usable = !*end && numbers[i - 2] >= 1 && numbers[i - 2] <= 100000;
    }
    if (!usable) {
        (void)fputs("usage: ocean STRATEGY [NX NY NZ [VARIABLES]], each from 1 to 100000\n",
                    stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    int rank, ranks, variables = (int)numbers[3];
    MPI_Comm world = MPI_COMM_WORLD;
    tr_io *io;
    check(tr_init(&io, argv[1], &world));
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);

    ocean o = {.whole = {numbers[2], numbers[1], numbers[0]}};
    deal_blocks(&o, rank, ranks);
    o.map = calloc((size_t)o.cells + 1, sizeof *o.map);
    o.field = calloc((size_t)o.cells + 1, sizeof *o.field);
    if (!o.map || !o.field) {
        (void)fputs("ocean: out of memory; use more ranks or a smaller grid\n", stderr);
        tr_abort(1);
        abort();
    }
    deal_blocks(&o, rank, ranks);
    check(tr_expose(io, "whole", o.whole));
    check(tr_expose(io, "cells", &o.cells));
    check(tr_expose(io, "map", o.map));

    double seconds[2] = {0};
    int64_t wrong = write_and_read(io, world, &o, variables, seconds);
    MPI_Allreduce(MPI_IN_PLACE, seconds, 2, MPI_DOUBLE, MPI_MAX, world);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT64_T, MPI_SUM, world);
    double mb = 1e-6 * (double)(o.whole[0] * o.whole[1] * o.whole[2]) * sizeof(float) * variables;
    if (rank == 0)
        printf("%.1f MB: written at %.0f MB/s, read at %.0f MB/s, %lld wrong values\n", mb,
               mb / seconds[0], mb / seconds[1], (long long)wrong);

    check(tr_finalize(io));
    free(o.field);
    free(o.map);
    MPI_Finalize();
    return wrong > 0;
}
