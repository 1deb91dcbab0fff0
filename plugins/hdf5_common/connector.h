/* Needs no HDF5, since the option table asks too. */
#ifndef TR_HDF5_CONNECTOR_H
#define TR_HDF5_CONNECTOR_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Whether the environment puts a VOL connector between HDF5 and the file. */
static inline bool h5_uses_connector(void) {
    const char *connector = getenv("HDF5_VOL_CONNECTOR");
    return connector && *connector && strcmp(connector, "native") != 0;
}

#endif
