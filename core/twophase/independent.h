/* A pass in which each rank stores or fetches its own elements, so that nothing travels. */
#ifndef TR_TWOPHASE_INDEPENDENT_H
#define TR_TWOPHASE_INDEPENDENT_H

#include "twophase/transfer.h"

enum { TR_INDEPENDENT_BLOCKS = 512 };

/* The blocks for the driver's next call. */
typedef struct tr_independent {
    tr_transfer_state *transfer;
    int64_t buffer_bytes;
    char *buffer;
    int64_t used_bytes, lasting_bytes;
    size_t count;
    tr_block blocks[TR_INDEPENDENT_BLOCKS];
    tr_selection selections[TR_INDEPENDENT_BLOCKS];
} tr_independent;

/* `buffer_bytes` is at least the size of any element. */
void tr_independent_begin(tr_independent *pass, tr_transfer_state *transfer, int64_t buffer_bytes);
void tr_independent_add(tr_independent *pass, size_t operand, const tr_selection *selection);
void tr_independent_end(tr_independent *pass);

#endif
