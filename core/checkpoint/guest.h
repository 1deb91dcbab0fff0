/* An engine other than `builtin`, running. */
#ifndef TR_CHECKPOINT_GUEST_H
#define TR_CHECKPOINT_GUEST_H

#include "checkpoint/engine.h"
#include "storage/filesystem.h"

typedef struct tr_guest {
    const char *name;
    const tr_engine *engine;
    void *state;
    MPI_Comm comm;
    tr_path folder; /* Shared. Its manifest names the last save that the engine finished. */
} tr_guest;

#endif
