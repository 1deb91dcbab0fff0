/* An aggregator's collective buffer during one round. */
#ifndef TR_TWOPHASE_WINDOW_H
#define TR_TWOPHASE_WINDOW_H

#include "plan/schedule.h"
#include "twophase/transfer.h"

typedef struct tr_open_window {
    tr_transfer_state *transfer;
    const tr_schedule *schedule;
    const tr_window *window;
    tr_block *blocks; /* Room for one a part of the window, in both. */
    tr_selection *selections;

    char *data;                /* NULL if the application's memory serves. */
    const tr_slice *borrowed;  /* Then, if that is a GPU's: the one slice that fills the window. */
    tr_segment_handle segment; /* Of `data`, if the node's ranks may copy to it or from it. */
    uint64_t *marks;           /* If it is not known beforehand which bytes come. */
    tr_range marked;           /* The bytes that those are valid for. */
    int64_t twice;             /* The first byte that came twice. */
} tr_open_window;

/* With the first five fields set: find the memory, and when reading fill it from the file. */
void tr_window_open(tr_open_window *open);
/* Copy this rank's own contribution. */
void tr_window_copy_own(tr_open_window *open);
/* Take in a message of a write or a check. */
void tr_window_scatter(tr_open_window *open, const char *message, int64_t bytes);
/* Put the data that the offset lists of a read ask for in `data`. */
void tr_window_gather(const tr_open_window *open, const char *lists, int64_t bytes, char *data);
/* When writing, store it. */
void tr_window_close(tr_open_window *open);

#endif
