/* The buffers of the exchange. One pool serves every file of a handle, and only grows, so a plan
 * that once had its room always has it. A zeroed tr_buffers is empty. */
#ifndef TR_TWOPHASE_BUFFERS_H
#define TR_TWOPHASE_BUFFERS_H

#include "base/message.h"
#include "base/pages.h"
#include "storage/segment.h"

enum { TR_MOST_ATTACHED = 16 };

typedef struct tr_buffers {
    tr_pages window, receive, send, node, marks, bounce;
    tr_message runs;
    /* In place of `window` and `node`, where the other ranks of the node can use them. */
    tr_segment shared_window, shared_node;
    /* Those of other ranks. They stay mapped, since mapping costs as much as a copy. */
    tr_segment attached[TR_MOST_ATTACHED];
    unsigned attachments;
} tr_buffers;

/* Another rank's segment, or NULL if the handle is empty or cannot be reached. */
char *tr_buffers_attach(tr_buffers *buffers, const tr_segment_handle *handle);
void tr_buffers_free(tr_buffers *buffers);

#endif
