#include "netcdf4_common/netcdf4.h"

#include <stdio.h>

h5_dataset *tr_netcdf4_dataset(h5_calls *calls, h5_file *file, const char *group_name,
                               const char *name) {
    /* netCDF's name for a variable that is called like a dimension but is not its coordinate. */
    char other[NC_MAX_NAME + 17];
    (void)snprintf(other, sizeof other, "_nc4_non_coord_%s", name);
    hid_t group = h5_own(calls, H5Gopen2(file->id, group_name, H5P_DEFAULT));
    const char *leaf = h5_exists(calls, group, other) ? other : name;
    h5_dataset *dataset = h5_adopt(calls, file, name, H5Dopen2(group, leaf, H5P_DEFAULT));
    if (dataset) h5_read_layout(calls, dataset);
    return dataset;
}

/* netCDF leaves that to the first write, and reads a dataset without any room as stray memory. */
void tr_netcdf4_allocate(h5_calls *calls, h5_file *file, const h5_dataset *dataset) {
    if (dataset->chunk[0] || H5Dget_storage_size(dataset->id) > 0) return;
    int64_t origin[TR_NC_MAX_DIMS] = {0}, ones[TR_NC_MAX_DIMS];
    for (int d = 0; d < dataset->ndims; d++) ones[d] = dataset->shape[d] > 0;
    hid_t space = h5_own(calls, H5Dget_space(dataset->id));
    hid_t stored = h5_own(calls, H5Dget_type(dataset->id));
    int64_t count = h5_select(calls, space, -1, 0, dataset->ndims, 1, origin, ones);
    file->io.placeholder = h5_keep(calls, file, 1, H5Tget_size(stored));
    file->io.writes_data = true; /* A fill value may come first. */
    if (count && file->io.placeholder)
        h5_check(calls, H5Dwrite(dataset->id, stored, h5_own(calls, h5_space(-1, 1, &count)), space,
                                 H5P_DEFAULT, file->io.placeholder));
    file->io.writes_data = false;
}
