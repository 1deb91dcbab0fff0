/* What the strategy compiler knows of the zarr backend. */
#include "names.h"

#include <tailrace/options.h>

static const tr_option options = {.type = TR_OPT_SECTION, .fields = (const tr_option[]){{0}}};

static tr_status check(const tr_setting *stream, const char *name, tr_kind kind, int64_t bytes,
                       tr_error *err) {
    (void)bytes;
    if (name && kind == TR_RECORD)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' is a record, which Zarr version 3 lacks; write its members as "
                       "separate variables, or use hdf5 or mpiio",
                       *name ? name : "this variable");
    if (name) return *name ? tr_zarr_check_name(name, err) : TR_OK;
    if (tr_setting_at(stream, "path")->given && tr_setting_is(stream, "path", "library"))
        return tr_fail(err, TR_ERR_VALUE,
                       "Tailrace moves Zarr's chunks without a library; remove `path`");
    if (tr_setting_at(stream, "transport")->given && tr_setting_is(stream, "transport", "mpiio"))
        return tr_fail(err, TR_ERR_VALUE,
                       "each of Zarr's shards has one writer, which needs no MPI-IO; remove "
                       "`transport`");
    return TR_OK;
}

const tr_plugin_info tr_zarr_info = {
    .name = "zarr",
    .kind = TR_PLUGIN_BACKEND,
    .help = "Zarr version 3, in shards that each have one writer.",
    .options = &options,
    .extensions = (const char *const[]){".zarr", NULL},
    .abilities =
        TR_CAN_DIRECT | TR_CAN_READ | TR_CAN_APPEND | TR_CAN_DEFLATE | TR_CAN_ZSTD | TR_CAN_SERIAL,
    .check = check,
    .traits = TR_IS_DIRECTORY | TR_KEEPS_SHARDS | TR_OMITS_CHUNKS,
};
