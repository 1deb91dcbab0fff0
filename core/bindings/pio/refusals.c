/* What is not offered. A program that calls it still links, and is told why it cannot run. */
#include "state.h"

/* NOLINTBEGIN(readability-non-const-parameter, misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static int refuse_async(const char *call) {
    (void)fprintf(stderr,
                  "[tailrace] error: %s: asynchronous I/O systems are not offered; start an "
                  "ordinary one on the computing ranks, and give its files `async: thread` under "
                  "`file_rules`\n",
                  call);
    return pio_return_from(NULL, NULL, PIO_ENOTBUILT, call);
}

int PIOc_init_async(MPI_Comm world, int io_tasks, int *io_ranks, int components, int *sizes,
                    int **ranks, MPI_Comm *io_comm, MPI_Comm *comms, int rearranger,
                    int *iosysids) {
    return refuse_async(__func__);
}

int PIOc_init_async_from_comms(MPI_Comm world, int components, MPI_Comm *comms, MPI_Comm io_comm,
                               int rearranger, int *iosysids) {
    return refuse_async(__func__);
}

int PIOc_init_async_from_F90(int world, int io_tasks, int *io_ranks, int components, int *sizes,
                             int *ranks, int *io_comm, int *comms, int rearranger, int *iosysids) {
    return refuse_async("pio_init");
}

int PIOc_init_async_comms_from_F90(int world, int components, int *comms, int io_comm,
                                   int rearranger, int *iosysids) {
    return refuse_async("pio_init");
}
/* NOLINTEND(readability-non-const-parameter, misc-unused-parameters) */
