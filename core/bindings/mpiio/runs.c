/* Runs are counted without an exchange of pieces, by a count sketch. Each piece adds its start and
 * takes away its end, so those that adjoin cancel, whichever ranks have them. The sum of the
 * counters' squares estimates how many are left, which is two for each run. */
#include "layout.h"

enum { COUNTER_BITS = 6, COUNTERS = 1 << COUNTER_BITS };

static void add_offset(int64_t *counters, int64_t offset, int sign) {
    uint64_t hash = (uint64_t)offset * UINT64_C(0x9E3779B97F4A7C15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xBF58476D1CE4E5B9);
    counters[hash >> (64 - COUNTER_BITS)] += hash >> 40 & 1 ? sign : -sign;
}

static void add_pieces(int64_t *counters, tr_pieces p) {
    for (int64_t i = 0; p.stride && i < p.stride->count; i++)
        add_pieces(counters, (tr_pieces){p.offset + i * p.stride->bytes, p.bytes, p.stride->inner});
    if (p.stride) return;
    add_offset(counters, p.offset, 1);
    add_offset(counters, p.offset + p.bytes, -1);
}

int64_t mpiio_estimate_runs(const mpiio_layout *layout, MPI_Comm comm) {
    int64_t counters[COUNTERS] = {0}, squares = 0;
    for (size_t i = 0; i < layout->count; i++) add_pieces(counters, layout->items[i]);
    PMPI_Allreduce(MPI_IN_PLACE, counters, COUNTERS, MPI_INT64_T, MPI_SUM, comm);
    for (int i = 0; i < COUNTERS; i++) squares += counters[i] * counters[i];
    return squares / 2;
}
