/* What the strategy compiler knows of the null backend. */
#include <tailrace/options.h>

static const tr_option fields[] = {
    {0},
};
static const tr_option options = {.type = TR_OPT_SECTION, .fields = fields};

const tr_plugin_info tr_null_info = {
    .name = "null",
    .kind = TR_PLUGIN_BACKEND,
    .help = "Moves the data and stores nothing, to measure the rest.",
    .options = &options,
    .abilities =
        TR_CAN_APPEND | TR_CAN_UPDATE | TR_CAN_SPLIT | TR_CAN_DEFLATE | TR_CAN_ZSTD | TR_CAN_SERIAL,
    .traits = TR_DISCARDS | TR_SPLITS_ITSELF,
};
