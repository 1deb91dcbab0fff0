/* What the strategy compiler knows of the mpiio backend. */
#include "../raw_common/options.h"

const tr_plugin_info tr_mpiio_info = {
    .name = "mpiio",
    .kind = TR_PLUGIN_BACKEND,
    .help = "Raw binary in global order, with a file beside it that describes it.",
    .options = &options,
    .extensions = (const char *const[]){".bin", NULL},
    .abilities =
        TR_CAN_DIRECT | TR_CAN_READ | TR_CAN_APPEND | TR_CAN_UPDATE | TR_CAN_SPLIT | TR_CAN_SERIAL,
    .check = check,
    .traits = TR_RECORDS_ALIKE,
};
