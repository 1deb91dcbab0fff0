/* The ranks that work together. A group of one never calls MPI, so serial programs need none. */
#ifndef TR_STREAM_GROUP_H
#define TR_STREAM_GROUP_H

#include "stream/wire.h"

#include <tailrace/backend.h>

typedef struct tr_group {
    MPI_Comm comm; /* Tailrace's own; MPI_COMM_NULL in a group of one. */
    int rank, size;
    int node, nodes; /* Nodes are numbered in the order of their lowest ranks. */
    bool leads_node; /* It is the lowest rank of its node. */
} tr_group;

static inline tr_group tr_group_self(void) {
    return (tr_group){.comm = MPI_COMM_NULL, .size = 1, .nodes = 1, .leads_node = true};
}

/* The functions below are collective. */

/* A group on a duplicate of `comm`. */
tr_group tr_group_open(MPI_Comm comm);
/* The ranks of `group` that pass `member`. The others get a group of size 0. */
tr_group tr_group_select(const tr_group *group, bool member);
void tr_group_close(tr_group *group);
/* A new communicator of its ranks, for someone else to own. */
MPI_Comm tr_group_communicator(const tr_group *group);

/* tr_agree(), written so that a reader, or an analyser, sees that a failure stays one. */
static inline tr_status tr_group_agree(const tr_group *group, tr_status status, tr_error *err) {
    tr_status agreed = tr_agree(group->comm, status, err);
    return agreed != TR_OK ? agreed : status;
}

void tr_group_max(const tr_group *group, int64_t *values, size_t count);
/* Sums wrap round, which suits hashes. */
void tr_group_sum(const tr_group *group, int64_t *values, size_t count);
/* The sum over the ranks before this one. */
int64_t tr_group_sum_before(const tr_group *group, int64_t value);
void tr_group_broadcast(const tr_group *group, void *data, size_t bytes);
/* Agree on `status`, and if all is well give every rank what rank 0 put in `wire`, to be read. */
tr_status tr_group_announce(const tr_group *group, tr_status status, tr_wire *wire, tr_error *err);

#endif
