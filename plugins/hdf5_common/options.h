/* What the strategy compiler knows alike of the backends that write plain HDF5 files. */
#ifndef TR_HDF5_OPTIONS_H
#define TR_HDF5_OPTIONS_H

#include "connector.h"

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

#endif
