/* An open file of the netcdf backend. One process writes it, and every rank reads for itself.
 *
 * netCDF-C writes a classic file. Of a netCDF-4 file it only makes the structure: the values go
 * through HDF5, which can tell where they lie, and all changes go through a journal. */
#ifndef TR_NETCDF_FILE_H
#define TR_NETCDF_FILE_H

#include "netcdf4_common/netcdf4.h"

typedef struct tr_netcdf_file {
    tr_nc_dataset set; /* Its id is -1 while netCDF-C does not have the file open. */
    tr_open how;       /* Its path is absolute, since netCDF takes some relative ones for URLs. */
    bool uncommitted;
    h5_file *hdf5;       /* NULL for a classic file. */
    h5_dataset **series; /* Those of `set.series`. */
    bool holds_values;   /* They too go through the journal. */
} tr_netcdf_file;

/* In the file's dimensions. */
typedef struct tr_netcdf_box {
    int64_t start[TR_NC_MAX_DIMS], size[TR_NC_MAX_DIMS];
} tr_netcdf_box;

extern const tr_nc_library tr_netcdf_library;

/* open.c: have netCDF-C open the file, or create it. */
tr_status tr_netcdf_attach(tr_netcdf_file *file, tr_error *err);

/* classic.c */
tr_status tr_classic_define(tr_netcdf_file *file, const tr_schema *schema, tr_error *err);
tr_status tr_classic_commit(tr_netcdf_file *file, tr_error *err);
tr_status tr_classic_close(tr_netcdf_file *file, tr_error *err);

/* netcdf4.c */
tr_status tr_netcdf4_define(tr_netcdf_file *file, const tr_schema *schema, tr_error *err);
tr_status tr_netcdf4_locate(tr_netcdf_file *file, size_t number, int64_t record,
                            tr_location *location, tr_error *err);

/* transfer.c: the library path. */
tr_status tr_netcdf_write(void *file, const tr_blocks *blocks, size_t count, tr_error *err);
tr_status tr_netcdf_read(void *file, const tr_blocks *blocks, size_t count, tr_error *err);
/* Store one value, or zeros for NULL, throughout a box. `dataset` is NULL in a classic file. */
tr_status tr_netcdf_fill(tr_netcdf_file *file, const tr_nc_variable *variable,
                         const h5_dataset *dataset, const tr_netcdf_box *box, const void *value,
                         tr_error *err);
/* Fill the records of each series that no write will reach. */
tr_status tr_netcdf_fill_gaps(tr_netcdf_file *file, tr_error *err);
/* Returns the library's status. */
int tr_netcdf_measure_strings(const tr_nc_variable *variable, size_t *longest);

#endif
