/* Keeping MPI-IO's failures from parallel HDF5.
 *
 * A rank whose read or write fails leaves HDF5's function at once, and skips the collective calls
 * in which the others then wait for ever. So the file's error handler notes the failure and turns
 * it into a success, and the backend returns it when HDF5 is done. MPICH and its derivatives let a
 * handler change the code. With any other MPI, the handler ends the job. */
#ifndef TR_SUPPORT_MPI_ERRORS_H
#define TR_SUPPORT_MPI_ERRORS_H

#include <tailrace/backend.h>

void tr_hold_mpi_errors(MPI_File file);
/* After HDF5 has failed to write to a shared file. Open MPI reports a failed write as a
 * short one, which no handler sees, so the other ranks may be waiting. */
void tr_end_unless_held(const char *cause);
/* The failure that was held back since the last call, if there is one; otherwise `status`. */
tr_status tr_take_mpi_error(tr_status status, tr_error *err);

#endif
