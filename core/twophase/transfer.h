/* One pass of a write or a read on this rank, and the copies between its memory and buffers. */
#ifndef TR_TWOPHASE_TRANSFER_H
#define TR_TWOPHASE_TRANSFER_H

#include "base/stats.h"
#include "comm/group.h"
#include "plan/offset_list.h"
#include "twophase/buffers.h"
#include "twophase/driver.h"

typedef enum {
    TR_WRITING,
    TR_READING,
    /* For these two, only the offset lists travel. */
    TR_FILLING, /* Write the elements that no rank has. */
    TR_CHECKING /* Find an element that has two owners. */
} tr_purpose;

typedef struct tr_transfer_state {
    const tr_group *group;
    tr_purpose purpose;
    const tr_operand *operands;
    tr_driver *driver; /* NULL on a rank that does not reach the file. */
    tr_buffers *buffers;
    tr_stats *stats;
    struct tr_bounce_buffers *bounce; /* Set once GPU memory has been copied. */
    int64_t overlap; /* When checking: lowered to each index with two owners that is found. */
    /* A rank that has failed, now or before, still plays its part; the caller agrees on this. */
    tr_status status;
    tr_error *err;
} tr_transfer_state;

/* Copy a slice's elements between the application's memory and `buffer`. There they lie at their
 * offsets if it is a window, and otherwise one after another. */
void tr_transfer_copy(tr_transfer_state *t, const tr_slice *slice, char *buffer, bool is_window,
                      tr_direction direction);
/* Where the application holds the slice as the driver can take it, or NULL. */
char *tr_transfer_in_place(const tr_transfer_state *t, const tr_slice *slice);
/* How many of the slice's elements the driver can take from the pinned memory that a GPU copies
 * them to. Borrowing a slice of no more than those saves the CPU's copy. The memory is valid until
 * the next copy of any slice, and is NULL after a failure. */
int64_t tr_transfer_borrowable(const tr_transfer_state *t, const tr_slice *slice);
char *tr_transfer_borrow(tr_transfer_state *t, const tr_slice *slice);
/* The driver's memory for the next blocks, if it has any, and otherwise `fallback`. */
char *tr_transfer_buffer(tr_transfer_state *t, int64_t bytes, char *fallback);
/* How to copy to that memory, or from it. */
tr_direction tr_transfer_direction(const tr_transfer_state *t);
/* Hand blocks to the driver. */
void tr_transfer_blocks(tr_transfer_state *t, const tr_block *blocks, size_t count);
void tr_transfer_finish(tr_transfer_state *t);

#endif
