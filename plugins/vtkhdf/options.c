/* What the strategy compiler knows of the vtkhdf backend. */
#include "../hdf5_common/options.h"

const tr_plugin_info tr_vtkhdf_info = {
    .name = "vtkhdf",
    .kind = TR_PLUGIN_BACKEND,
    .help = "Meshes in VTKHDF, which ParaView and VTK open.",
    .options = &options,
    .extensions = (const char *const[]){".vtkhdf", NULL},
    /* VTK has no filter for zstd. */
    .abilities = TR_CAN_DIRECT | TR_CAN_READ | TR_CAN_APPEND | TR_CAN_DEFLATE | TR_CAN_SERIAL,
    .traits = TR_OMITS_CHUNKS | TR_HOLDS_MESHES,
    .needs_library = needs_library,
    .needs_one_writer = needs_one_writer,
};
