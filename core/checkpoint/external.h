/* An engine other than `builtin`, running. */
#ifndef TR_CHECKPOINT_EXTERNAL_H
#define TR_CHECKPOINT_EXTERNAL_H

#include "checkpoint/engine.h"
#include "storage/filesystem.h"

typedef struct tr_external_library {
    const char *name;
    const tr_engine *engine;
    void *state;
    MPI_Comm comm;
    tr_path folder; /* Shared. Its manifest names the last save that the engine finished. */
} tr_external_library;

#endif
