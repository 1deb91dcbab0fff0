/* The one handle, which lasts from MPI_Init to MPI_Finalize. */
#include "state.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

tr_io *mpiio_io;
bool mpiio_serves_all;

static pthread_mutex_t engine = PTHREAD_MUTEX_INITIALIZER;
static bool has_threads;
static char report_suffix[8];

/* The handles of the two families differ in size, so not even a call could be passed on. */
void mpiio_check_library(void) {
#ifdef OPEN_MPI
    const bool ours = true;
#else
    const bool ours = false;
#endif
    static char version[8192 + MPI_MAX_LIBRARY_VERSION_STRING]; /* Room for either family's. */
    int length;
    PMPI_Get_library_version(version, &length);
    if (ours == (strstr(version, "Open MPI") != NULL) ||
        !strstr(version, ours ? "MPICH" : "Open MPI"))
        return;
    (void)fprintf(stderr,
                  "tailrace-run: the program uses %s, and this Tailrace was built for %s; use one "
                  "that was built with the program's MPI\n",
                  ours ? "MPICH" : "Open MPI", ours ? "Open MPI" : "MPICH");
    exit(1);
}

static int finish(MPI_Comm comm, int key, void *value, void *context) {
    (void)comm, (void)key, (void)value, (void)context;
    /* The report's own name is then that of the ParallelIO library. */
    if (dlopen("libtailrace_pioc.so", RTLD_LAZY | RTLD_NOLOAD)) memcpy(report_suffix, "-mpiio", 7);
    mpiio_close_all();
    tr_io *io = mpiio_io;
    mpiio_io = NULL;
    tr_finalize(io);
    return MPI_SUCCESS;
}

void mpiio_start(void) {
    const char *serve = getenv("TAILRACE_SERVE");
    int level, key;
    PMPI_Query_thread(&level);
    tr_status status = tr_init_attaching(&mpiio_io, MPI_COMM_WORLD, report_suffix);
    if (status != TR_OK && getenv("TAILRACE_STRATEGY")) {
        PMPI_Finalize(); /* All ranks have the failure, and an abort could lose its message. */
        exit(1);
    }
    if (status != TR_OK) return;
    int wishes[] = {level == MPI_THREAD_MULTIPLE, serve && strcmp(serve, "all") == 0};
    PMPI_Allreduce(MPI_IN_PLACE, wishes, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    has_threads = wishes[0];
    mpiio_serves_all = wishes[1];
    /* MPI_Finalize first deletes these attributes, the oldest last, in every language. */
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

/* The caller has seen that all ranks are here, so the mutex is never held while a rank is awaited
 * whose other thread needs it. Two files that have each got it on some ranks both let go. */
void mpiio_lock(MPI_Comm comm) {
    if (!has_threads || comm == MPI_COMM_NULL) {
        pthread_mutex_lock(&engine);
        return;
    }
    for (;;) {
        int has = pthread_mutex_trylock(&engine) == 0, all_have;
        PMPI_Allreduce(&has, &all_have, 1, MPI_INT, MPI_MIN, comm);
        if (all_have) return;
        if (has) mpiio_unlock();
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        nanosleep(&(struct timespec){.tv_nsec = now.tv_nsec % 1009 * 1000}, NULL);
    }
}

void mpiio_unlock(void) { pthread_mutex_unlock(&engine); }
