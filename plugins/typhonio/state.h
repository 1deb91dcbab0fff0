/* Creating one state, with its meshes, quantities and scalars. */
#ifndef TR_TYPHONIO_STATE_H
#define TR_TYPHONIO_STATE_H

#include "blocks_common/gather.h"
#include "blocks_common/held.h"
#include "typhonio/layout.h"

/* The arrays have an entry for each variable of the schema. */
typedef struct tio_contents {
    MPI_Comm comm; /* MPI_COMM_NULL for one process alone. */
    const tr_schema *schema;
    bool appends;
    tio_folding *foldings;
    tr_boxes *chunks; /* This rank's. */
    tr_decomposition *decompositions;
    const tr_held_values *values; /* This rank's; or NULL, and then `offsets` gets their places. */
    int64_t *offsets;
    const char *description; /* On rank 0; the others have only its length. */
    int64_t description_bytes;
} tio_contents;

/* Collective. The state `once` gets the variables that have no records, and any other the rest. */
void tio_create_state(tio_calls *calls, const tio_handle *file, int64_t record,
                      const tio_contents *contents);

#endif
