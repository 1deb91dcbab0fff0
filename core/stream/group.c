#include "stream/group.h"

#include "base/error.h"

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

/* Takes `comm` over. */
static tr_group adopt(MPI_Comm comm) {
    tr_group group = {.comm = comm};
    MPI_Comm_rank(comm, &group.rank);
    MPI_Comm_size(comm, &group.size);
    if (group.size == 1) {
        MPI_Comm_free(&comm);
        return tr_group_self();
    }
    MPI_Comm node;
    int rank_in_node;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, group.rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_in_node);
    group.leads_node = rank_in_node == 0;
    int64_t leaders = group.leads_node;
    group.node = (int)tr_group_sum_before(&group, leaders);
    MPI_Bcast(&group.node, 1, MPI_INT, 0, node);
    MPI_Comm_free(&node);
    tr_group_sum(&group, &leaders, 1);
    group.nodes = (int)leaders;
    return group;
}

tr_group tr_group_open(MPI_Comm comm) {
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    return adopt(copy);
}

tr_group tr_group_select(const tr_group *group, bool member) {
    MPI_Comm comm = MPI_COMM_NULL;
    if (group->size > 1)
        MPI_Comm_split(group->comm, member ? 0 : MPI_UNDEFINED, group->rank, &comm);
    if (!member) return (tr_group){.comm = MPI_COMM_NULL, .rank = -1};
    return comm == MPI_COMM_NULL ? tr_group_self() : adopt(comm);
}

void tr_group_close(tr_group *group) {
    int ended = 0;
    if (group->size > 1) MPI_Finalized(&ended);
    if (group->size > 1 && !ended) MPI_Comm_free(&group->comm);
    *group = tr_group_self();
}

MPI_Comm tr_group_communicator(const tr_group *group) {
    MPI_Comm copy;
    MPI_Comm_dup(group->size > 1 ? group->comm : MPI_COMM_SELF, &copy);
    return copy;
}

void tr_group_max(const tr_group *group, int64_t *values, size_t count) {
    if (group->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_MAX, group->comm);
}

void tr_group_sum(const tr_group *group, int64_t *values, size_t count) {
    if (group->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_UINT64_T, MPI_SUM, group->comm);
}

int64_t tr_group_sum_before(const tr_group *group, int64_t value) {
    int64_t before = 0;
    if (group->size > 1) MPI_Exscan(&value, &before, 1, MPI_UINT64_T, MPI_SUM, group->comm);
    return group->rank == 0 ? 0 : before;
}

void tr_group_broadcast(const tr_group *group, void *data, size_t bytes) {
    for (size_t done = 0; group->size > 1 && done < bytes; done += MESSAGE_LIMIT_BYTES) {
        size_t piece = bytes - done < MESSAGE_LIMIT_BYTES ? bytes - done : MESSAGE_LIMIT_BYTES;
        MPI_Bcast((char *)data + done, (int)piece, MPI_BYTE, 0, group->comm);
    }
}

tr_status tr_group_announce(const tr_group *group, tr_status status, tr_wire *wire, tr_error *err) {
    if (status == TR_OK && wire->failed) status = tr_fail_memory(err);
    /* One reduction tells of a failure, the size, and whether some rank must allocate first. */
    int64_t facts[3] = {status != TR_OK, group->rank == 0 ? (int64_t)wire->size : 0,
                        -(int64_t)wire->capacity};
    tr_group_max(group, facts, 3);
    if (facts[0]) return tr_group_agree(group, status, err);
    size_t size = (size_t)facts[1];
    if (facts[1] > -facts[2]) {
        status = tr_wire_reserve(wire, size) ? TR_OK : tr_fail_memory(err);
        status = tr_group_agree(group, status, err);
        if (status != TR_OK) return status;
    }
    tr_group_broadcast(group, wire->data, size);
    wire->size = size;
    wire->cursor = 0;
    return TR_OK;
}
