/* The ranks that work together. A group of one never calls MPI, so serial programs need none.
 *
 * MPI's errors on a group's communicator end the job, whatever handler the application has set: a
 * rank that went on after one would store wrong bytes, or leave the others waiting. */
#ifndef TR_COMM_GROUP_H
#define TR_COMM_GROUP_H

#include "base/arith.h"
#include "base/message.h"
#include "base/topology.h"

#include <tailrace/backend.h>

typedef struct tr_group {
    MPI_Comm comm; /* Tailrace's own; MPI_COMM_NULL in a group of one. */
    int rank, size;
    int node, nodes;
    bool first_on_node;
    tr_topology topology;
    MPI_Datatype total_type;
    MPI_Op total_op;
} tr_group;

tr_group tr_group_self(void);

/* The functions below are collective. */

/* A group on a duplicate of `comm`. After a failure it is a group of one. */
tr_status tr_group_open(MPI_Comm comm, tr_group *group, tr_error *err);
/* The ranks of `group` that pass `member`. The others get a group of size 0. */
tr_status tr_group_split(const tr_group *group, bool member, tr_group *part, tr_error *err);
/* The same without the nodes, so that it serves only for agreeing and for reductions. */
tr_group tr_group_select(const tr_group *group, bool member);
/* Likewise the ranks that pass the same `colour`, in the order of their `key`s. */
tr_group tr_group_divide(const tr_group *group, int colour, int key);
void tr_group_close(tr_group *group);
/* A new communicator of its ranks for the application, with the error handler of `model`. */
MPI_Comm tr_group_communicator(const tr_group *group, MPI_Comm model);

/* tr_agree(), written so that a reader, or an analyser, sees that a failure stays one. */
static inline tr_status tr_group_agree(const tr_group *group, tr_status status, tr_error *err) {
    tr_status agreed = tr_agree(group->comm, status, err);
    return agreed != TR_OK ? agreed : status;
}
/* The same in one broadcast, where only rank 0 can have failed. */
tr_status tr_group_follow(const tr_group *group, tr_status status, tr_error *err);

void tr_group_max(const tr_group *group, int64_t *values, size_t count);
/* Sums wrap round, which suits hashes. */
void tr_group_sum(const tr_group *group, int64_t *values, size_t count);
void tr_group_or(const tr_group *group, uint64_t *values, size_t count);
void tr_group_xor(const tr_group *group, uint64_t *values, size_t count);
/* A sum and a maximum in one reduction. */
void tr_group_total(const tr_group *group, tr_total *values, size_t count);
/* The sums over the ranks before this one. */
void tr_group_sum_before(const tr_group *group, int64_t *values, size_t count);
void tr_group_broadcast(const tr_group *group, void *data, size_t bytes);

/* Agree on `status`, and if all is well give every rank what rank 0 put in `message`. */
tr_status tr_group_share(const tr_group *group, tr_status status, tr_message *message,
                         tr_error *err);
/* The same where only rank 0 can have failed. A message of at most `expected` bytes takes one
 * broadcast. All ranks must have called tr_group_expect() with success, and agreed on that. */
tr_status tr_group_share_expected(const tr_group *group, tr_status status, tr_message *message,
                                  size_t expected, tr_error *err);
/* Local. */
tr_status tr_group_expect(tr_message *message, size_t expected, tr_error *err);

#endif
