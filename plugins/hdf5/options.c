/* What the strategy compiler knows of the hdf5 backend. */
#include "../hdf5_common/options.h"

const tr_plugin_info tr_hdf5_info = {
    .name = "hdf5",
    .kind = TR_PLUGIN_BACKEND,
    .help = "HDF5 files.",
    .options = &options,
    .extensions = (const char *const[]){".h5", ".hdf5", NULL},
    .abilities = TR_CAN_DIRECT | TR_CAN_READ | TR_CAN_APPEND | TR_CAN_UPDATE | TR_CAN_SPLIT |
                 TR_CAN_DEFLATE | TR_CAN_ZSTD | TR_CAN_SERIAL,
    .traits = TR_OMITS_CHUNKS,
    .needs_library = needs_library,
    .needs_one_writer = needs_one_writer,
};
