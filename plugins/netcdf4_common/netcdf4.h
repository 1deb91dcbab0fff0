/* A netCDF-4 file that netCDF-C and HDF5 take turns to have open, on one journal. */
#ifndef TR_NETCDF4_COMMON_H
#define TR_NETCDF4_COMMON_H

#include "hdf5_common/file.h"
#include "netcdf_common/dataset.h"

#include <netcdf.h>

/* Have netCDF-C open a file, or create one with `flags`. Returns its status. */
int tr_netcdf_open(const char *path, tr_open_mode mode, int flags, int *id);
/* The same through the journal of `file`, as its `how` says. `status` is netCDF-C's. */
tr_status tr_netcdf4_open(h5_file *file, int flags, int *id, int *status, tr_error *err);

/* The dataset of a variable, with its layout. */
h5_dataset *tr_netcdf4_dataset(h5_calls *calls, h5_file *file, const char *group_name,
                               const char *name);
/* Give a contiguous dataset its room in the file. */
void tr_netcdf4_allocate(h5_calls *calls, h5_file *file, const h5_dataset *dataset);

#endif
