/* A library to preload. The application has asked for MPI_ERRORS_RETURN, and each send fails. */
#include <mpi.h>

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy) {
    PMPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    return PMPI_Comm_dup(comm, copy);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    return PMPI_Isend(buf, count, datatype, dest, -2 - tag, comm, request);
}
