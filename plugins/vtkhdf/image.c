/* The arrays of a series of images. VTK takes a file of one step for no series, and then expects no
 * dimension for the steps. So the arrays live in a group of their own, and VTK's groups are links
 * to it, or hold virtual datasets of the only step. */
#include "vtkhdf/vtkhdf.h"

#include <stdio.h>
#include <stdlib.h>

static tr_status show_first_step(const h5_file *file, const h5_dataset *dataset, tr_error *err) {
    h5_calls calls = h5_begin(err, "show the step of", dataset->name);
    char name[VTK_PATH_BYTES];
    (void)snprintf(name, sizeof name, VTK_ROOT "%s", vtk_member(dataset->name));
    int ndims = dataset->ndims - 1;
    int64_t origin[TR_MAX_DIMS] = {0}, shape[TR_MAX_DIMS];
    for (int d = 0; d < ndims; d++) shape[d] = (int64_t)dataset->shape[d + 1];
    hid_t source = h5_own(&calls, H5Dget_space(dataset->id));
    h5_select(&calls, source, 0, 1, ndims, 1, origin, shape);
    hid_t space = h5_own(&calls, h5_space(-1, ndims, shape));
    hid_t creation = h5_own(&calls, H5Pcreate(H5P_DATASET_CREATE));
    hid_t links = h5_own(&calls, H5Pcreate(H5P_LINK_CREATE));
    h5_check(&calls, H5Pset_create_intermediate_group(links, 1));
    h5_check(&calls, H5Pset_obj_track_times(creation, false));
    char *escaped = h5_escaped(&calls, dataset->name);
    if (escaped) h5_check(&calls, H5Pset_virtual(creation, space, ".", escaped, source));
    free(escaped);
    h5_own(&calls, H5Dcreate2(file->id, name, h5_own(&calls, H5Dget_type(dataset->id)), space,
                              links, creation, H5P_DEFAULT));
    return tr_agree(file->how.comm, h5_end(&calls), err);
}

static tr_status link_group(const h5_file *file, const char *group, int64_t steps, tr_error *err) {
    h5_calls calls = h5_begin(err, "link", group);
    char own[64], shown[64];
    (void)snprintf(own, sizeof own, "/" VTK_SERIES "%s", group);
    (void)snprintf(shown, sizeof shown, VTK_ROOT "%s", group);
    if (!vtk_exists(file, own)) return TR_OK;
    H5L_info_t link = {.type = H5L_TYPE_ERROR};
    if (vtk_exists(file, shown)) h5_check(&calls, H5Lget_info(file->id, shown, &link, H5P_DEFAULT));
    if (link.type == H5L_TYPE_SOFT && steps != 1) return h5_end(&calls);
    if (link.type != H5L_TYPE_ERROR) h5_check(&calls, H5Ldelete(file->id, shown, H5P_DEFAULT));
    if (steps != 1)
        h5_check(&calls, H5Lcreate_soft(own, file->id, shown, H5P_DEFAULT, H5P_DEFAULT));
    return tr_agree(file->how.comm, h5_end(&calls), err);
}

tr_status vtk_show_images(const h5_file *file, int64_t steps, tr_error *err) {
    tr_status rc = link_group(file, "PointData", steps, err);
    if (rc == TR_OK) rc = link_group(file, "CellData", steps, err);
    for (size_t i = 0; rc == TR_OK && steps == 1 && i < file->dataset_count; i++)
        if (vtk_after(file->datasets[i]->name, VTK_SERIES))
            rc = show_first_step(file, file->datasets[i], err);
    return rc;
}
