/* What an engine other than `builtin` provides. It is a library `libtailrace_NAME.so` that defines
 * `tr_NAME_engine`, and it stores one run of bytes for each rank. Calls are collective. */
#ifndef TR_CHECKPOINT_ENGINE_H
#define TR_CHECKPOINT_ENGINE_H

#include "checkpoint/manifest.h"

#include <mpi.h>

typedef struct tr_engine_setup {
    /* Ranks in the order of their nodes, a node's head first. It outlasts the engine. */
    MPI_Comm comm;
    int nodes, fewest_ranks, most_ranks; /* On one node, heads included. */
    bool heads;
    bool simulated; /* Nodes share a host name. */
    unsigned levels;
    int group, parity;          /* Of the erasure level. */
    const char *local, *shared; /* Directories that are the engine's alone. */
    /* Local. Have this node see the names on a path as other nodes have left them. */
    void (*refresh)(const char *path);
} tr_engine_setup;

typedef struct tr_engine {
    const char *version; /* Of Tailrace, which must be the library's own. */
    int64_t most_bytes;  /* For one rank. */
    /* Heads stay in this call, and end their process once the others have closed. */
    tr_status (*open)(const tr_engine_setup *setup, void **state, tr_error *err);
    /* At the highest of its levels. With heads, the work may go on until settle() says so. */
    tr_status (*save)(void *state, int64_t sequence, tr_level level, char *data, int64_t bytes,
                      tr_error *err);
    /* Local. Without `wait`, `done` may come back false. */
    tr_status (*settle)(void *state, bool wait, bool *done, tr_error *err);
    /* Once the ranks have agreed on whether the save succeeded. If not, the last one is put back.
     */
    void (*conclude)(void *state, bool succeeded);
    /* Local. The size of this rank's part of the newest intact save; 0 if there is none. */
    int64_t (*stored)(void *state);
    /* Local. It may be the part that another rank saved. */
    tr_status (*load)(void *state, char *data, int64_t bytes, tr_error *err);
    /* Leaves the checkpoints where they are. */
    void (*close)(void *state);
} tr_engine;

#endif
