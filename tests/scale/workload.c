/* Writes one of the workloads of cases.py three times, reads it back twice, and prints the counts
 * of each step as a line of JSON. It calls only what the first release had.
 *
 *     tailrace-scale SHAPE FIELDS RANKS_PER_NODE OSTS STRIPE_BYTES
 *
 * A node has the same part of the data however many ranks share it. Element i of field f, in C
 * order, is i + f / 1024 + step * 2^32. */
#include "counters.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace.h>

enum { NDIMS = 3, NODE_CELLS = 1 << 15, NODE_PARTICLES = 1 << 14, WRITES = 3, SCATTER = 1000003 };

typedef struct workload {
    const char *shape;
    machine modelled;
    int rank, ranks, fields;
    int64_t whole[NDIMS], first[NDIMS], size[NDIMS], count;
    int64_t *indices;
    double *values;
} workload;

static bool is(const workload *w, const char *shape) { return strcmp(w->shape, shape) == 0; }

/* Cut the box into `parts`, a power of two, by halving each axis in turn. Keep part `which`. */
static void halve(workload *w, int parts, int which) {
    for (int axis = 0; parts > 1; axis = (axis + 1) % NDIMS) {
        parts /= 2;
        w->size[axis] /= 2;
        w->first[axis] += which / parts * w->size[axis];
        which %= parts;
    }
}

static void place_box(workload *w, const int64_t node_box[NDIMS]) {
    int per_node = w->modelled.ranks_per_node, nodes = w->ranks / per_node;
    memcpy(w->whole, node_box, sizeof w->whole);
    for (int axis = 0, left = nodes; left > 1; left /= 2, axis = (axis + 1) % NDIMS)
        w->whole[axis] *= 2;
    memcpy(w->size, w->whole, sizeof w->size);
    memset(w->first, 0, sizeof w->first);
    halve(w, nodes, w->rank / per_node);
    halve(w, per_node, w->rank % per_node);
    w->count = w->size[0] * w->size[1] * w->size[2];
}

/* A rank's particles change in number from step to step. */
static int64_t particles_of(const workload *w, int rank, int step) {
    return NODE_PARTICLES / w->modelled.ranks_per_node + (rank * 7 + step * 3) % 11 - 5;
}

static void place(workload *w, int step) {
    if (is(w, "box")) place_box(w, (int64_t[]){32, 64, 64});
    if (is(w, "tile")) place_box(w, (int64_t[]){4, 4, 4});
    if (is(w, "map")) {
        w->count = NODE_CELLS / w->modelled.ranks_per_node;
        w->whole[0] = w->count * w->ranks;
    }
    if (is(w, "particles")) {
        w->count = particles_of(w, w->rank, step);
        w->first[0] = 0;
        for (int rank = 0; rank < w->rank; rank++) w->first[0] += particles_of(w, rank, step);
    }
    if (is(w, "scalar")) w->count = 1, w->first[0] = w->rank;
}

static int64_t index_of(const workload *w, int64_t i) {
    if (is(w, "map")) return (w->rank * w->count + i) * SCATTER % w->whole[0];
    if (is(w, "particles") || is(w, "scalar")) return w->first[0] + i;
    int64_t z = i / (w->size[1] * w->size[2]), y = i / w->size[2] % w->size[1];
    return ((w->first[0] + z) * w->whole[1] + w->first[1] + y) * w->whole[2] + w->first[2] +
           i % w->size[2];
}

static double value_of(const workload *w, int64_t i, int step) {
    int64_t field = i / w->count;
    return (double)w->indices[i % w->count] + (double)field / 1024 + step * 0x1p32;
}

static void prepare(workload *w, int step) {
    place(w, step);
    free(w->indices);
    free(w->values);
    w->indices = calloc((size_t)w->count, sizeof *w->indices);
    w->values = calloc((size_t)(w->count * w->fields), sizeof *w->values);
    for (int64_t i = 0; i < w->count; i++) w->indices[i] = index_of(w, i);
    for (int64_t i = 0; i < w->count * w->fields; i++) w->values[i] = value_of(w, i, step);
}

static void describe(tr_io *io, const workload *w) {
    tr_expose(io, "whole", w->whole);
    tr_expose(io, "first", w->first);
    tr_expose(io, "size", w->size);
    tr_expose(io, "count", &w->count);
    if (is(w, "map")) tr_expose(io, "indices", w->indices);
}

static void move(tr_io *io, const workload *w, const char *event, tr_mode mode) {
    char name[16];
    for (int i = 0; i < 2 * w->fields; i++) {
        if (i == w->fields) tr_event(io, event);
        (void)snprintf(name, sizeof name, "f%d", i % w->fields);
        if (i < w->fields) tr_share(io, name, w->values + i * w->count, mode);
        if (i >= w->fields) tr_reclaim(io, name);
    }
}

static void report(const workload *w, const char *step, counts own, int64_t wrong) {
    int64_t most[] = {own.collectives, own.posted, own.memory_bytes, own.blocks};
    int64_t sums[] = {own.messages, own.cpu_ns, wrong, own.blocks};
    MPI_Allreduce(MPI_IN_PLACE, most, 4, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, sums, 4, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    /* For each OST, a bit for each node that wrote to it. */
    int node = w->rank / w->modelled.ranks_per_node, most_nodes = 0;
    int words = w->ranks / w->modelled.ranks_per_node / 32 + 1, osts = w->modelled.osts;
    unsigned *writers = calloc((size_t)osts * (size_t)words, sizeof *writers);
    for (int ost = 0; ost < osts; ost++)
        writers[ost * words + node / 32] = (unsigned)own.wrote_to[ost] << node % 32;
    MPI_Allreduce(MPI_IN_PLACE, writers, osts * words, MPI_UNSIGNED, MPI_BOR, MPI_COMM_WORLD);
    for (int ost = 0; ost < osts; ost++) {
        int nodes = 0;
        for (int i = 0; i < words; i++) nodes += __builtin_popcount(writers[ost * words + i]);
        if (nodes > most_nodes) most_nodes = nodes;
    }
    free(writers);
    if (w->rank > 0) return;
    printf("{\"step\": \"%s\", \"collectives\": %ld, \"posted\": %ld, \"memory_bytes\": %ld, "
           "\"most_blocks\": %ld, \"messages\": %ld, \"mean_cpu_ns\": %ld, \"wrong\": %ld, "
           "\"mean_blocks\": %ld, \"nodes_an_ost\": %d}\n",
           step, most[0], most[1], most[2], most[3], sums[0], sums[1] / w->ranks, sums[2],
           sums[3] / w->ranks, most_nodes);
    (void)fflush(stdout);
}

static void run(workload *w) {
    static const char *const steps[] = {"first", "second", "steady", "first read", "read"};
    tr_io *io;
    MPI_Comm world = MPI_COMM_WORLD;
    counters_start(w->modelled);
    tr_init(&io, "strategy.yaml", &world);
    report(w, "init", counters_stop(), 0);
    for (int step = 0; step < WRITES + 2; step++) {
        bool writing = step < WRITES;
        if (writing) prepare(w, step);
        int64_t total = w->count * w->fields, wrong = 0;
        if (!writing) memset(w->values, 0, (size_t)total * sizeof *w->values);
        counters_start(w->modelled);
        if (writing) tr_expose(io, "step", &step);
        if (step == 0 || (writing && is(w, "particles"))) describe(io, w);
        move(io, w, writing ? "write" : "read", writing ? TR_OUT : TR_IN);
        counts counted = counters_stop();
        for (int64_t i = 0; !writing && i < total; i++)
            wrong += w->values[i] != value_of(w, i, WRITES - 1);
        report(w, steps[step], counted, wrong);
    }
    tr_finalize(io);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    if (argc != 6) MPI_Abort(MPI_COMM_WORLD, 2);
    workload w = {.shape = argv[1],
                  .fields = (int)strtol(argv[2], NULL, 10),
                  .modelled = {(int)strtol(argv[3], NULL, 10), (int)strtol(argv[4], NULL, 10),
                               strtol(argv[5], NULL, 10)}};
    MPI_Comm_rank(MPI_COMM_WORLD, &w.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &w.ranks);
    run(&w);
    free(w.indices);
    free(w.values);
    MPI_Finalize();
    return 0;
}
