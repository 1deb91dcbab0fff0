/* What the strategy compiler knows of the sionlib backend. */
#include "../raw_common/options.h"

const tr_plugin_info tr_sionlib_info = {
    .name = "sionlib",
    .kind = TR_PLUGIN_BACKEND,
    .help = "SIONlib containers, with a chunk for each rank that writes.",
    .options = &options,
    .extensions = (const char *const[]){".sion", NULL},
    .abilities = TR_CAN_READ | TR_CAN_SPLIT | TR_CAN_SERIAL,
    .check = check,
    .traits = TR_KEEPS_BLOCKS | TR_SPLITS_ITSELF,
};
