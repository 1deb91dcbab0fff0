/* A rank's boxes, kept from write() until commit(). Some libraries must know all that a rank will
 * store before they store any of it. */
#ifndef TR_BLOCKS_COMMON_HELD_H
#define TR_BLOCKS_COMMON_HELD_H

#include "blocks_common/boxes.h"

typedef struct tr_held_values {
    char *data;
    size_t bytes, capacity; /* With no capacity, `data` is the caller's own. */
} tr_held_values;

/* Zeroed, it is empty. The two arrays have an entry for each variable of the schema. */
typedef struct tr_held {
    const tr_schema *schema;
    size_t count;
    tr_boxes *boxes;
    tr_held_values *values;
} tr_held;

/* Forget what was held, and make ready for the variables of `schema`. */
tr_status tr_held_begin(tr_held *held, const tr_schema *schema, tr_error *err);
/* As a backend's write(). It copies the values unless they are lasting and in one piece. */
tr_status tr_held_add(tr_held *held, const tr_blocks *blocks, size_t count, tr_error *err);
void tr_held_free(tr_held *held);

#endif
