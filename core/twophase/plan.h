/* A plan: a schedule with all the memory that running it takes, so that nothing can keep a rank
 * from playing its part. */
#ifndef TR_TWOPHASE_PLAN_H
#define TR_TWOPHASE_PLAN_H

#include "plan/schedule.h"
#include "twophase/transfer.h"

/* A clear-to-send: the receive for this contribution is posted. */
typedef struct tr_grant {
    int tag;        /* Of the reply. */
    bool failed;    /* What a read gets is not the file's data. */
    bool is_window; /* Otherwise the message itself goes to `offset` of the segment. */
    tr_segment_handle
        segment; /* A source that can reach it copies there, and replies with no bytes. */
    int64_t offset;
} tr_grant;

/* One posted receive of an aggregator or a leader. */
typedef struct tr_slot {
    const tr_contribution *contribution;
    char *data;
    bool answering; /* Its request is now the send of what a read asked for. */
    tr_grant grant;
    MPI_Request granting;
} tr_slot;

/* A rank's requests. The slots of the aggregator follow, and then those of the leader. */
enum {
    TR_SOURCE_GRANT,
    TR_SOURCE_OUT,
    TR_SOURCE_IN,
    TR_LEADER_GRANT,
    TR_LEADER_OUT,
    TR_LEADER_IN,
    TR_FIRST_SLOT
};

typedef struct tr_plan {
    tr_arena arena; /* Also holds the regions and the selections. */
    tr_schedule schedule;
    int aggregator_slots, leader_slots;
    int64_t receive_bytes, node_bytes;
    tr_slot *slots; /* Indexed as the requests are. */
    MPI_Request *requests;
    tr_block *blocks;
    tr_selection *selections;
    /* Of a sparse pass, or NULL: a mark for each `rounds_a_mark` rounds in which some aggregator
     * has a window. Aggregators in lockstep pass over the others. */
    uint64_t *busy;
    int64_t rounds_a_mark;
} tr_plan;

enum { TR_BUSY_MARKS = 1 << 16 };

/* Collective, and ends by agreeing on `t->status`. The plan's pass is set but not laid out, unless
 * this rank has failed. */
void tr_plan_build(tr_plan *plan, const tr_selections *selections, int max_pending,
                   tr_transfer_state *t);
void tr_plan_free(tr_plan *plan);

#endif
