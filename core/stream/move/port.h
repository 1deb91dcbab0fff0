/* The file's side of a move: whatever stores, or fetches, the elements of a round. */
#ifndef TR_STREAM_MOVE_PORT_H
#define TR_STREAM_MOVE_PORT_H

#include "stream/plan/selection.h"

/* Positions [first, first + count) of `where`, dense and in the variable's stored type. */
typedef struct tr_slab {
    size_t variable;
    const tr_selection *where;
    int64_t first, count;
    char *data;
    bool lasting; /* It is the application's memory, which is not to be changed when writing. */
} tr_slab;

typedef struct tr_port tr_port;
struct tr_port {
    /* Store or fetch. Slabs may be empty. */
    tr_status (*transfer)(tr_port *port, const tr_slab *slabs, size_t count, tr_error *err);
    /* Optional. The memory for the next transfer, in place of the mover's own. NULL when memory
     * runs out. */
    char *(*room)(tr_port *port, int64_t bytes);
    bool lockstep; /* transfer() is collective: call it in every round, also after a failure. */
    bool changes;  /* It changes its slabs, so they must not be the application's memory. */
    bool keeps;    /* It uses them after the call, so they must be its own room or given away. */
    bool uncached; /* It writes with O_DIRECT, which is slow from the small pages of a commons. */
};

#endif
