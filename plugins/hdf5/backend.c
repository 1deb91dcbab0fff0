/* The hdf5 backend's entry points. */
#include "hdf5_common/file.h"
#include "hdf5_common/quiet.h"

#include <tailrace/plugin.h>

/* clang-format off */
H5_QUIET_FILES
H5_QUIET_VARIABLES(h5)
H5_QUIETLY(write_index, h5_write_index,
           (const tr_open *how, const tr_schema *schema, const tr_parts *parts, tr_error *err),
           (how, schema, parts, err))
/* clang-format on */

static const tr_backend backend = {H5_QUIET_ENTRIES, .write_index = quiet_write_index};

extern const tr_plugin_info tr_hdf5_info;
TR_PLUGIN(hdf5) = {.abi = TR_PLUGIN_ABI, .info = &tr_hdf5_info, .backend = &backend};
