/* long_run STRATEGY STEPS BYTES: raise "save" at each step with `count` doubles in `u`, which rank
 * 0 has BYTES of and the others 8, then read them back at "load". After each tenth of the steps,
 * each rank adds what it holds to the file held-RANK: "HEAP_BYTES OPEN_FILES COMMUNICATOR TYPE". */
#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace.h>

static void require(bool good) {
    if (good) return;
    (void)fprintf(stderr, "failed: %s\n", tr_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

static void measure(FILE *log) {
    long held[4] = {0};
    struct mallinfo2 heap = mallinfo2();
    held[0] = (long)(heap.uordblks + heap.hblkhd);
    DIR *files = opendir("/proc/self/fd");
    while (files && readdir(files)) held[1]++;
    if (files) closedir(files);
    /* Handles are reused, so the highest of many new ones rises only if others are still alive. */
    MPI_Comm probes[32];
    for (size_t i = 0; i < TR_COUNT(probes); i++) MPI_Comm_dup(MPI_COMM_SELF, &probes[i]);
    for (size_t i = 0; i < TR_COUNT(probes); i++) {
        long number = MPI_Comm_c2f(probes[i]) & 0xFFFF;
        if (number > held[2]) held[2] = number;
        MPI_Comm_free(&probes[i]);
    }
    MPI_Datatype types[32];
    for (size_t i = 0; i < TR_COUNT(types); i++) MPI_Type_contiguous(2, MPI_INT, &types[i]);
    for (size_t i = 0; i < TR_COUNT(types); i++) {
        long number = MPI_Type_c2f(types[i]) & 0xFFFF;
        if (number > held[3]) held[3] = number;
        MPI_Type_free(&types[i]);
    }
    (void)fprintf(log, "%ld %ld %ld %ld\n", held[0], held[1], held[2], held[3]);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    require(argc == 4);
    int rank, ranks, steps = (int)strtol(argv[2], NULL, 10);
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);
    int64_t most = strtoll(argv[3], NULL, 10) / 8, whole = most + ranks - 1;
    int64_t count = rank ? 1 : most, first = rank ? most + rank - 1 : 0;
    double *u = malloc((size_t)count * sizeof *u);
    tr_io *io = NULL;
    require(u && tr_init(&io, argv[1], &world) == TR_OK);
    require(!tr_expose(io, "count", &count) && !tr_expose(io, "first", &first) &&
            !tr_expose(io, "whole", &whole));
    char name[32];
    (void)snprintf(name, sizeof name, "held-%d", rank);
    FILE *log = fopen(name, "we");
    require(log);
    for (int step = 0; step < steps; step++) {
        for (int64_t i = 0; i < count; i++) u[i] = (double)(first + i) + 1000.0 * step;
        require(!tr_begin(io, "save") && !tr_expose(io, "step", &step) && !tr_expose(io, "u", u) &&
                !tr_end(io));
        if ((step + 1) * 10L % steps == 0) measure(log);
    }
    (void)fclose(log);
    memset(u, 0, (size_t)count * sizeof *u);
    require(!tr_begin(io, "load") && !tr_import(io, "u", u) && !tr_end(io));
    for (int64_t i = 0; i < count; i++) require(u[i] == (double)(first + i) + 1000.0 * (steps - 1));
    require(!tr_finalize(io));
    free(u);
    MPI_Finalize();
    return 0;
}
