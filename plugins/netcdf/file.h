#ifndef TR_NETCDF_FILE_H
#define TR_NETCDF_FILE_H

#include "netcdf_common/dataset.h"

enum { TR_NETCDF_ZSTD_FILTER = 32015 };

/* Every rank reads for itself. Without `parallel`, rank 0 alone has a file open for writing. */
typedef struct tr_netcdf_file {
    tr_nc_dataset set; /* Its id is -1 on a rank that does not have the file open. */
    char *path;        /* Absolute, since netCDF takes some relative ones for URLs. */
    tr_open_mode mode;
    bool parallel, durable, uncommitted;
    MPI_Comm comm;
    MPI_Info hints;
    MPI_Comm relay; /* A copy of `comm` for sending to rank 0, or MPI_COMM_NULL. */
    int rank, ranks;
    const tr_schema *schema;
} tr_netcdf_file;

extern const tr_nc_library tr_netcdf_library;

/* transfer.c. Collective. */
tr_status tr_netcdf_write(void *file, const tr_blocks *blocks, size_t count, tr_error *err);
tr_status tr_netcdf_read(void *file, const tr_blocks *blocks, size_t count, tr_error *err);
tr_status tr_netcdf_fill_gaps(tr_netcdf_file *file, tr_error *err);

/* underneath.c: what netCDF has no call for. On one process. */

/* Keep `set.records` records of a file that is closed. */
tr_status tr_netcdf_rewind(const tr_netcdf_file *file, tr_error *err);
/* Why HDF5 could not open an existing file, which netCDF does not pass on. */
tr_status tr_netcdf_diagnose(const tr_netcdf_file *file, tr_error *err);
/* Let others read a netCDF-4 file that this process has open for writing. */
void tr_netcdf_unlock(const tr_netcdf_file *file);

#endif
