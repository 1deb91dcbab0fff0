/* Completing a rank file whose unchanged blocks were left out. It uses no MPI, so the background
 * thread can do it. */
#ifndef TR_CHECKPOINT_SHARING_H
#define TR_CHECKPOINT_SHARING_H

#include "checkpoint/block_table.h"

/* `own` is the new file, open and with `own_bytes` in it. The other blocks of `table` still name
 * their layers in `old`. Make those layers of the new file, and end it with its index. Afterwards
 * `table` describes the new file. `old` may be NULL if no block was left out. */
tr_status tr_share_blocks(tr_block_table *table, const tr_block_table *old, tr_storage *own,
                          int64_t own_bytes, tr_error *err);

#endif
