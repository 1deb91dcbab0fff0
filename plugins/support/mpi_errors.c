#include "support/mpi_errors.h"

#include <tailrace.h>

#include <stdio.h>
#include <string.h>

/* MPI gives a handler no context. It is empty between the backend's calls. */
static _Thread_local char noted[MPI_MAX_ERROR_STRING];

void tr_end_unless_held(const char *cause) {
#ifdef MPICH
    (void)cause;
#else
    (void)fprintf(stderr,
                  "tailrace: MPI-IO failed: %s. With this MPI, parallel HDF5 cannot go on after "
                  "that, so the job ends; check the free space, or use `path: direct`\n",
                  cause);
    tr_abort(1);
#endif
}

static void note(MPI_File *file, int *code, ...) {
    (void)file;
    int length;
    if (!noted[0]) MPI_Error_string(*code, noted, &length);
    tr_end_unless_held(noted);
    *code = MPI_SUCCESS;
}

void tr_hold_mpi_errors(MPI_File file) {
    MPI_Errhandler handler;
    MPI_File_create_errhandler(note, &handler);
    MPI_File_set_errhandler(file, handler);
    MPI_Errhandler_free(&handler);
}

tr_status tr_take_mpi_error(tr_status status, tr_error *err) {
    if (!noted[0]) return status;
    const char *innermost = strrchr(noted, '\n'); /* MPICH lists a stack of calls. */
    tr_fail(err, TR_ERR_IO, "MPI-IO failed: %s; check the free space and the file system",
            innermost ? innermost + 1 : noted);
    noted[0] = '\0';
    return TR_ERR_IO;
}
