/* What the programs of ParallelIO's share. */
#ifndef BENCH_PARALLELIO_H
#define BENCH_PARALLELIO_H

#include "bench.h"

#include <pio.h>
#include <string.h>

static inline void check(int status) {
    char reason[PIO_MAX_NAME + 1];
    if (status == PIO_NOERR) return;
    PIOc_strerror(status, reason);
    bench_fail("ParallelIO", reason);
}

/* From rearranger=box or subset, io_ranks=, messages=collective or p2p, and hints=. */
static inline int start_parallelio(const bench *b) {
    int system_id, rearranger = strcmp(bench_text("rearranger", "box"), "box") ? PIO_REARR_SUBSET
                                                                               : PIO_REARR_BOX;
    int io_ranks = (int)bench_number("io_ranks", b->ranks);
    check(PIOc_Init_Intracomm(MPI_COMM_WORLD, io_ranks, b->ranks / io_ranks, 0, rearranger,
                              &system_id));
    if (strcmp(bench_text("messages", "collective"), "p2p") == 0)
        check(PIOc_set_rearr_opts(system_id, PIO_REARR_COMM_P2P, PIO_REARR_COMM_FC_2D_ENABLE, true,
                                  true, PIO_REARR_COMM_UNLIMITED_PEND_REQ, true, true,
                                  PIO_REARR_COMM_UNLIMITED_PEND_REQ));
    MPI_Info hints = bench_hints();
    int count;
    MPI_Info_get_nkeys(hints, &count);
    for (int i = 0, found; i < count; i++) {
        char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
        MPI_Info_get_nthkey(hints, i, key);
        MPI_Info_get(hints, key, MPI_MAX_INFO_VAL, value, &found);
        check(PIOc_set_hint(system_id, key, value));
    }
    MPI_Info_free(&hints);
    return system_id;
}

#endif
