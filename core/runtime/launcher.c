/* An MPI that cannot talk to the launcher starts each process as rank 0 of 1. The copies then
 * overwrite one another's files, and nothing fails. This is the usual mistake with containers. */
#include "runtime/site.h"

#include <stdlib.h>
#include <string.h>

/* Each counts the processes of one launch, never those of the allocation. The first that is set
 * decides: mpiexec may start its own helpers with the scheduler's launcher. */
static const char *const counts[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PALS_LOCAL_SIZE",
                                     "SLURM_STEP_NUM_TASKS"};

static long number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

tr_status tr_launcher_check(tr_error *err) {
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char *meant = getenv("TAILRACE_SINGLE_RANK");
    if (ranks > 1 || (meant && *meant && strcmp(meant, "0") != 0)) return TR_OK;
    for (size_t i = 0; i < TR_COUNT(counts); i++) {
        const char *source = counts[i];
        long started = number_in(source);
        /* PALS counts only this node's. With one on each, all but the first know by their number.
         */
        bool is_partial = started == 1 && strcmp(source, "PALS_LOCAL_SIZE") == 0;
        if (is_partial) started += number_in(source = "PALS_RANKID");
        if (started == 1) break;
        if (started > 1)
            return tr_fail(
                err, TR_ERR_STATE,
                "the launcher started %s%ld processes (%s), but MPI sees a world of 1 rank, so "
                "each "
                "would run the whole job and overwrite the others' files. The program's MPI does "
                "not match the launcher: use that MPI's own mpiexec, choose its PMI (srun --mpi=), "
                "or give a container the host's MPI. If separate one-rank jobs are meant, set "
                "TAILRACE_SINGLE_RANK=1",
                is_partial ? "at least " : "", started, source);
    }
    return TR_OK;
}
