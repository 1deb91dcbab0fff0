/* What the strategy compiler knows of the hdf5 backend. */
#include "../hdf5_common/connector.h"

#include <tailrace/options.h>

static const tr_option fields[] = {
    {.key = "locking",
     .type = TR_OPT_BOOL,
     .initial = "true",
     .help = "Lock the file. Turn it off where the file system has no locks."},
    {0},
};
static const tr_option options = {.type = TR_OPT_SECTION, .fields = fields};

static const char *needs_library(const tr_setting *given) {
    (void)given;
    return h5_uses_connector() ? "a VOL connector is in use" : NULL;
}

/* Parallel HDF5 changes its structures in place, out of the journal's reach. */
static const char *needs_one_writer(bool updates) {
    return updates && !h5_uses_connector()
               ? "a kill could damage an HDF5 file that several ranks change through the library"
               : NULL;
}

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
