/* The vtkhdf backend's entry points. */
#include "hdf5_common/quiet.h"
#include "vtkhdf/vtkhdf.h"

#include <tailrace/plugin.h>

/* clang-format off */
H5_QUIET_FILES
H5_QUIET_VARIABLES(vtk)
H5_QUIETLY(record_shape, vtk_record_shape,
           (void *file, size_t number, int64_t record, int64_t *shape, tr_error *err),
           (file, number, record, shape, err))
/* clang-format on */

static const tr_backend backend = {H5_QUIET_ENTRIES, .record_shape = quiet_record_shape};

extern const tr_plugin_info tr_vtkhdf_info;
TR_PLUGIN(vtkhdf) = {.abi = TR_PLUGIN_ABI, .info = &tr_vtkhdf_info, .backend = &backend};
