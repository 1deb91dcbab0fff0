/* One rank's state in a round of the exchange, and its three roles. Private to this folder.
 *
 * A rank leaves a round only when it has played all its roles in it, and no role waits for another
 * round. So a rank that is in a blocking or collective write owes nobody anything. */
#ifndef TR_TWOPHASE_ROUND_H
#define TR_TWOPHASE_ROUND_H

#include "twophase/plan.h"
#include "twophase/window.h"

#include <stdatomic.h>

/* The contributions that a rank sends, one at a time, as a source or as a leader. */
typedef struct tr_sender {
    const tr_contribution *next, *end;
    const tr_contribution *current; /* NULL when all of the round are through. */
    tr_grant grant;
} tr_sender;

/* The contributions that a rank pulls, as an aggregator or as a leader. */
typedef struct tr_collector {
    const tr_contribution *next, *end;
    int first_slot, slots, pending;
    char *buffer;
    int64_t used_bytes;
} tr_collector;

typedef struct tr_round {
    const tr_plan *plan;
    tr_transfer_state *transfer;
    int64_t number;
    tr_sender source, leader;
    tr_collector window, node;
    enum { TR_NODE_COLLECTING, TR_NODE_FORWARDING, TR_NODE_ANSWERING } node_step;
    tr_segment_handle node_segment;
    tr_open_window open;
} tr_round;

/* Each role has a function that starts what it can, and one for a request that is complete. */
void tr_source_advance(tr_round *round);
void tr_source_completed(tr_round *round, int request);
void tr_leader_advance(tr_round *round);
void tr_aggregator_advance(tr_round *round);
void tr_collector_completed(tr_round *round, int request, int bytes);

/* Begin the round's next contribution, unless one is on its way or none is left. */
static inline bool tr_sender_take(tr_sender *sender, const tr_round *round) {
    if (sender->current) return false;
    while (sender->next < sender->end && sender->next->round == round->number && !sender->current) {
        if (sender->next->destination != sender->next->source) sender->current = sender->next;
        sender->next++;
    }
    return sender->current != NULL;
}

/* MPI promises no order for shared memory that is not its own. */
static inline void tr_order_memory(void) {
#ifndef __SANITIZE_THREAD__ /* It cannot model a fence, and GCC warns of that. */
    atomic_thread_fence(memory_order_seq_cst);
#endif
}

#endif
