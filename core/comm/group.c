#include "comm/group.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { MESSAGE_LIMIT_BYTES = 1 << 30 };

tr_status tr_agree(MPI_Comm comm, tr_status status, tr_error *err) {
    if (comm == MPI_COMM_NULL) return status;
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int votes[2] = {status == TR_OK ? 0 : size - rank, status == TR_OK};
    MPI_Allreduce(MPI_IN_PLACE, votes, 2, MPI_INT, MPI_MAX, comm);
    if (votes[0] == 0) return TR_OK;
    int first = size - votes[0];
    if (rank == first) err->status = status;
    if (rank == first && votes[1]) tr_fail_within(err, "rank %d", rank);
    MPI_Bcast(err, (int)sizeof *err, MPI_BYTE, first, comm);
    return err->status;
}

tr_group tr_group_self(void) {
    static const int node_start[] = {0, 1};
    return (tr_group){
        .comm = MPI_COMM_NULL,
        .size = 1,
        .nodes = 1,
        .first_on_node = true,
        .topology = {.ranks = 1, .nodes = 1, .fewest_ranks = 1, .node_start = node_start}};
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's. */
static void combine_totals(void *from, void *into, int *count, MPI_Datatype *type) {
    (void)type;
    const tr_total *a = from;
    tr_total *b = into;
    for (int i = 0; i < *count; i++)
        b[i] = (tr_total){(int64_t)((uint64_t)a[i].sum + (uint64_t)b[i].sum),
                          tr_max(a[i].max, b[i].max)};
}

/* Takes `comm` over. */
static tr_group adopt(MPI_Comm comm) {
    tr_group group = {.comm = comm};
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(comm, &group.rank);
    MPI_Comm_size(comm, &group.size);
    if (group.size == 1) {
        MPI_Comm_free(&comm);
        return tr_group_self();
    }
    MPI_Type_contiguous(2, MPI_INT64_T, &group.total_type);
    MPI_Type_commit(&group.total_type);
    MPI_Op_create(combine_totals, true, &group.total_op);
    return group;
}

/* `place` is this rank's among those of its node. */
static void fill_topology(tr_group *group, int place, int node_size, bool in_order, int *tables) {
    tr_topology *topology = &group->topology;
    *topology = (tr_topology){group->size, group->nodes, group->size, tables, NULL, NULL};
    tables[group->node + 1] = node_size;
    MPI_Allreduce(MPI_IN_PLACE, tables, group->nodes + 1, MPI_INT, MPI_MAX, group->comm);
    for (int node = 0; node < group->nodes; node++) {
        if (node < group->nodes - 1)
            topology->fewest_ranks = (int)tr_min(topology->fewest_ranks, tables[node + 1]);
        tables[node + 1] += tables[node];
    }
    if (in_order) return;
    int *position_of = tables + group->nodes + 1, *rank_at = position_of + group->size;
    int position = tables[group->node] + place;
    MPI_Allgather(&position, 1, MPI_INT, position_of, 1, MPI_INT, group->comm);
    for (int rank = 0; rank < group->size; rank++) rank_at[position_of[rank]] = rank;
    topology->position_of = position_of;
    topology->rank_at = rank_at;
}

static tr_status find_nodes(tr_group *group, tr_error *err) {
    if (group->size <= 1) return TR_OK;
    MPI_Comm node;
    int place, node_size;
    MPI_Comm_split_type(group->comm, MPI_COMM_TYPE_SHARED, group->rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place);
    MPI_Comm_size(node, &node_size);
    group->first_on_node = place == 0;
    int64_t first[2] = {group->first_on_node, group->rank}; /* Its node's number, and its rank. */
    tr_group_sum_before(group, first, 1);
    MPI_Bcast(first, 2, MPI_INT64_T, 0, node);
    MPI_Comm_free(&node);
    tr_total all = {group->first_on_node, group->rank != first[1] + place};
    tr_group_total(group, &all, 1);
    group->node = (int)first[0];
    group->nodes = (int)all.sum;
    int *tables = calloc((size_t)(all.sum + 1 + 2 * all.max * group->size), sizeof *tables);
    tr_status rc = tr_group_agree(group, tables ? TR_OK : tr_fail_memory(err), err);
    if (rc == TR_OK) {
        fill_topology(group, place, node_size, !all.max, tables);
        return TR_OK;
    }
    free(tables);
    tr_group_close(group);
    return rc;
}

tr_status tr_group_open(MPI_Comm comm, tr_group *group, tr_error *err) {
    MPI_Comm copy;
    *group = tr_group_self();
    int code = MPI_Comm_dup(comm, &copy), length;
    if (code == MPI_SUCCESS) {
        *group = adopt(copy);
        return find_nodes(group, err);
    }
    char reason[MPI_MAX_ERROR_STRING];
    MPI_Error_string(code, reason, &length);
    return tr_fail(err, TR_ERR_STATE,
                   "MPI cannot duplicate the communicator: %.*s; pass a valid one, and free those "
                   "that are no longer used",
                   (int)strcspn(reason, "\n"), reason);
}

tr_group tr_group_select(const tr_group *group, bool member) {
    MPI_Comm comm = MPI_COMM_NULL;
    if (group->size > 1)
        MPI_Comm_split(group->comm, member ? 0 : MPI_UNDEFINED, group->rank, &comm);
    if (!member) return (tr_group){.comm = MPI_COMM_NULL, .rank = -1};
    return comm == MPI_COMM_NULL ? tr_group_self() : adopt(comm);
}

tr_group tr_group_divide(const tr_group *group, int colour, int key) {
    if (group->size == 1) return tr_group_self();
    MPI_Comm comm;
    MPI_Comm_split(group->comm, colour, key, &comm);
    return adopt(comm);
}

tr_status tr_group_split(const tr_group *group, bool member, tr_group *part, tr_error *err) {
    *part = tr_group_select(group, member);
    tr_status rc = tr_group_agree(group, find_nodes(part, err), err);
    if (rc != TR_OK) tr_group_close(part);
    return rc;
}

void tr_group_close(tr_group *group) {
    int ended = 0;
    if (group->size > 1) {
        free((void *)group->topology.node_start);
        MPI_Finalized(&ended);
    }
    if (group->size > 1 && !ended) {
        MPI_Op_free(&group->total_op);
        MPI_Type_free(&group->total_type);
        MPI_Comm_free(&group->comm);
    }
    *group = tr_group_self();
}

MPI_Comm tr_group_communicator(const tr_group *group, MPI_Comm model) {
    MPI_Comm copy;
    MPI_Errhandler handler;
    MPI_Comm_dup(group->size > 1 ? group->comm : MPI_COMM_SELF, &copy);
    MPI_Comm_get_errhandler(model, &handler);
    MPI_Comm_set_errhandler(copy, handler);
    MPI_Errhandler_free(&handler);
    return copy;
}

tr_status tr_group_follow(const tr_group *group, tr_status status, tr_error *err) {
    bool failed = status != TR_OK;
    tr_group_broadcast(group, &failed, sizeof failed);
    return failed ? tr_group_agree(group, status, err) : status;
}

void tr_group_max(const tr_group *group, int64_t *values, size_t count) {
    if (group->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_MAX, group->comm);
}

void tr_group_sum(const tr_group *group, int64_t *values, size_t count) {
    if (group->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_UINT64_T, MPI_SUM, group->comm);
}

void tr_group_or(const tr_group *group, uint64_t *values, size_t count) {
    if (group->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_UINT64_T, MPI_BOR, group->comm);
}

void tr_group_xor(const tr_group *group, uint64_t *values, size_t count) {
    if (group->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_UINT64_T, MPI_BXOR, group->comm);
}

void tr_group_total(const tr_group *group, tr_total *values, size_t count) {
    if (group->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, group->total_type, group->total_op,
                      group->comm);
}

void tr_group_sum_before(const tr_group *group, int64_t *values, size_t count) {
    if (group->size > 1)
        MPI_Exscan(MPI_IN_PLACE, values, (int)count, MPI_UINT64_T, MPI_SUM, group->comm);
    if (group->rank == 0) memset(values, 0, count * sizeof *values);
}

void tr_group_broadcast(const tr_group *group, void *data, size_t bytes) {
    for (size_t done = 0; group->size > 1 && done < bytes; done += MESSAGE_LIMIT_BYTES) {
        size_t piece = bytes - done < MESSAGE_LIMIT_BYTES ? bytes - done : MESSAGE_LIMIT_BYTES;
        MPI_Bcast((char *)data + done, (int)piece, MPI_BYTE, 0, group->comm);
    }
}

tr_status tr_group_share(const tr_group *group, tr_status status, tr_message *message,
                         tr_error *err) {
    if (status == TR_OK && message->failed) status = tr_fail_memory(err);
    /* One reduction tells of a failure, the size, and whether some rank must allocate first. */
    int64_t facts[3] = {status != TR_OK, group->rank == 0 ? (int64_t)message->size : 0,
                        -(int64_t)message->capacity};
    tr_group_max(group, facts, 3);
    if (facts[0]) return tr_group_agree(group, status, err);
    size_t size = (size_t)facts[1];
    if (facts[1] > -facts[2]) {
        status = tr_message_reserve(message, size) ? TR_OK : tr_fail_memory(err);
        status = tr_group_agree(group, status, err);
        if (status != TR_OK) return status;
    }
    tr_group_broadcast(group, message->data, size);
    message->size = size;
    message->cursor = 0;
    return TR_OK;
}

tr_status tr_group_expect(tr_message *message, size_t expected, tr_error *err) {
    return tr_message_reserve(message, expected + sizeof(int64_t)) ? TR_OK : tr_fail_memory(err);
}

/* The size follows the expected bytes, and is negative if the message did not come with them. */
tr_status tr_group_share_expected(const tr_group *group, tr_status status, tr_message *message,
                                  size_t expected, tr_error *err) {
    if (group->size == 1) return tr_group_share(group, status, message, err);
    bool fits = status == TR_OK && !message->failed && message->size <= expected;
    int64_t size = fits ? (int64_t)message->size : -1, covered;
    char *end = message->data + expected;
    if (fits && group->rank == 0) memset(message->data + size, 0, expected - message->size);
    memcpy(&covered, end, sizeof covered);
    memcpy(end, &size, sizeof size);
    tr_group_broadcast(group, message->data, expected + sizeof size);
    memcpy(&size, end, sizeof size);
    memcpy(end, &covered, sizeof covered);
    if (size < 0) return tr_group_share(group, status, message, err);
    message->size = (size_t)size;
    message->cursor = 0;
    return TR_OK;
}
