/* A profiler as they are usually written. */
#include <mpi.h>
#include <stdio.h>

__attribute__((visibility("default"))) int MPI_File_write_at_all(MPI_File fh, MPI_Offset offset,
                                                                 const void *buf, int count,
                                                                 MPI_Datatype datatype,
                                                                 MPI_Status *status) {
    (void)fputs("profiled\n", stdout);
    return PMPI_File_write_at_all(fh, offset, buf, count, datatype, status);
}
