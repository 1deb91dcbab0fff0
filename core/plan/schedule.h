/* A schedule: one rank's part in a pass. A rank may have three roles. As a *source* it has
 * contributions to windows. As its node's *leader* it joins those that are for another node's
 * window into one message. As an *aggregator* it has windows.
 *
 * Within a round, a node sends to the aggregators in *steps*: first to its own, or the next one,
 * and then to each that follows. So the nodes do not all send to one at a time. And since every
 * rank keeps to the one order of rounds and steps, the earliest message can always proceed.
 *
 * The functions here are pure. Between them, the contributions travel to the leader and from there
 * to their aggregators. */
#ifndef TR_PLAN_SCHEDULE_H
#define TR_PLAN_SCHEDULE_H

#include "plan/offset_list.h"
#include "plan/pass.h"
#include "plan/tiling.h"

/* What one rank, or one node, has of one window. */
typedef struct tr_contribution {
    int destination, source;
    int via; /* The rank that it is sent to: the destination, or the source's leader. */
    int id;  /* Its place in the source's `outgoing`, or in `joined`. */
    int step;
    bool is_joined;
    int64_t round;
    tr_range members; /* Its slices, or the contributions that it joins. */
    int64_t list_bytes, data_bytes;
    int64_t payload_bytes; /* The data without its padding. */
    tr_range bytes;        /* In the buffer, from its first element to its last. */
} tr_contribution;

typedef struct tr_window {
    int64_t round;
    tr_range incoming; /* This rank's own is the first. */
    tr_range bytes;    /* In the buffer, from the first that is contributed to the last. */
    size_t parts;
    bool complete; /* The contributions fill it, each byte once. */
    bool sparse;   /* It has elements that are written only if a rank has them. */
} tr_window;

/* A variable's selections on this rank, in its stored order. */
typedef struct tr_selections {
    size_t count;
    const tr_tiled *items;
} tr_selections;

/* The arrays all rise by round. A failure to grow one is kept in it. */
typedef struct tr_schedule {
    tr_pass pass;
    int rank;
    int aggregator;                                 /* This rank's number, or -1. */
    int first_aggregator;                           /* That of this node's step 0. */
    tr_message slices;                              /* tr_slice */
    tr_message outgoing, members, joined, incoming; /* tr_contribution */
    tr_message windows;                             /* tr_window */
} tr_schedule;

/* Cut the selections, which are indexed as the regions' variables are, into `slices` and
 * `outgoing`. Add the contributions for other ranks to `records`. */
void tr_schedule_cut(tr_schedule *schedule, const tr_selections *selections, tr_message *records);
/* On a leader that has its node's `records`: fill `members` and `joined`, and put each joined
 * contribution in place of its members. Add a record for each member's source, to tell it. */
void tr_schedule_join(tr_schedule *schedule, tr_message *records);
/* With the records for this rank in `incoming`: list the windows. */
void tr_schedule_receive(tr_schedule *schedule);

bool tr_schedule_failed(const tr_schedule *schedule);
void tr_schedule_free(tr_schedule *schedule);

#endif
