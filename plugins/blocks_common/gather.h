/* Every rank's boxes of several variables, on rank 0 or on all ranks. Variables with one shape and
 * the same boxes on every rank have one decomposition, which is sent once. */
#ifndef TR_BLOCKS_COMMON_GATHER_H
#define TR_BLOCKS_COMMON_GATHER_H

#include "blocks_common/boxes.h"

typedef struct tr_decomposition {
    size_t model;  /* The first variable that has it. The rest is set only for that one. */
    int64_t first; /* How many boxes the ranks before this one have. */
    tr_boxes all;  /* The ranks' boxes, in the order of the ranks. */
    int *counts;   /* How many each rank has. */
} tr_decomposition;

/* Collective, unless `comm` is MPI_COMM_NULL; `status` is this rank's so far. `own` has this rank's
 * boxes for each variable of the schema, and so has the result. Free that also after a failure. */
tr_status tr_decompositions_gather(MPI_Comm comm, bool to_all, tr_status status,
                                   const tr_schema *schema, const tr_boxes *own,
                                   tr_decomposition **result, tr_error *err);
void tr_decompositions_free(tr_decomposition *decompositions, size_t count);

#endif
