/* Two collectives for which SimGrid 3.32 sends a message between every pair of ranks. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { SCAN_TAG = 30000 };

/* The hosts are named "node-0" and so on. */
int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made) {
    (void)type, (void)info;
    char host[MPI_MAX_PROCESSOR_NAME];
    int length;
    PMPI_Get_processor_name(host, &length);
    return PMPI_Comm_split(comm, (int)strtol(strchr(host, '-') + 1, NULL, 10), key, made);
}

/* Recursive doubling, for operations that commute. */
int MPI_Exscan(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    int rank, size, element_bytes;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    PMPI_Type_size(type, &element_bytes);
    size_t bytes = (size_t)count * (size_t)element_bytes;
    char *subcube = malloc(2 * bytes + 1), *theirs = subcube + bytes;
    memcpy(subcube, in == MPI_IN_PLACE ? out : in, bytes);
    for (int bit = 1; bit < size; bit *= 2) {
        if ((rank ^ bit) >= size) continue;
        PMPI_Sendrecv(subcube, count, type, rank ^ bit, SCAN_TAG, theirs, count, type, rank ^ bit,
                      SCAN_TAG, comm, MPI_STATUS_IGNORE);
        PMPI_Reduce_local(theirs, subcube, count, type, op);
        if (rank & bit && rank % bit == 0) memcpy(out, theirs, bytes);
        if (rank & bit && rank % bit != 0) PMPI_Reduce_local(theirs, out, count, type, op);
    }
    free(subcube);
    return MPI_SUCCESS;
}
