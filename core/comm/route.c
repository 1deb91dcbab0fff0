#include "comm/route.h"

#include "comm/tags.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { NOBODY = -1 };

static void send_receive(const tr_group *group, int to, const void *out, size_t out_bytes, int from,
                         void *in, size_t in_bytes) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (from != NOBODY)
        MPI_Irecv(in, (int)in_bytes, MPI_BYTE, from, TR_TAG_ROUTE, group->comm, &request);
    if (to != NOBODY) MPI_Send(out, (int)out_bytes, MPI_BYTE, to, TR_TAG_ROUTE, group->comm);
    if (from != NOBODY) MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Send `out` to one rank, and add what another sends to `in`. The bytes follow only once their
 * receiver has made room for them. */
static void shift(const tr_group *group, int to, const char *out, size_t out_bytes, int from,
                  tr_message *in) {
    size_t in_bytes = 0;
    send_receive(group, to, &out_bytes, sizeof out_bytes, from, &in_bytes, sizeof in_bytes);
    if (out_bytes == 0) to = NOBODY;
    if (in_bytes == 0) from = NOBODY;
    bool accepts = in_bytes <= INT_MAX && tr_message_reserve(in, in->size + in_bytes);
    bool accepted = false;
    in->failed |= !accepts;
    send_receive(group, from, &accepts, sizeof accepts, to, &accepted, sizeof accepted);
    if (!accepts) in_bytes = 0;
    send_receive(group, accepted ? to : NOBODY, out, out_bytes, in_bytes ? from : NOBODY,
                 in_bytes ? in->data + in->size : NULL, in_bytes);
    in->size += in_bytes;
}

/* The ranks of this node but for its leader, by position. */
static tr_range members_of(const tr_group *group) {
    const int *start = &group->topology.node_start[group->node];
    return (tr_range){start[0], start[1] - 1};
}

void tr_route_gather(const tr_group *group, tr_message *records) {
    int leader = tr_topology_leader(&group->topology, group->node);
    if (group->rank != leader) {
        shift(group, leader, records->data, records->size, NOBODY, records);
        records->size = 0;
        return;
    }
    tr_range members = members_of(group);
    for (int64_t at = members.first; at < members.end; at++)
        shift(group, NOBODY, NULL, 0, tr_topology_rank(&group->topology, (int)at), records);
}

static int destination(const void *record) { return *(const int *)record; }

static int by_destination(const void *a, const void *b) { return destination(a) - destination(b); }

static void between_nodes(const tr_group *group, tr_message *records, size_t record_bytes) {
    const tr_topology *topology = &group->topology;
    int nodes = group->nodes;
    tr_message out = {0};
    for (int step = 1; step < nodes; step *= 2) {
        size_t kept = 0;
        out.size = 0;
        for (size_t at = 0; at < records->size; at += record_bytes) {
            const char *record = records->data + at;
            int node = tr_topology_node(topology, destination(record));
            if ((node - group->node + nodes) % nodes & step) {
                tr_message_append(&out, record, record_bytes);
            } else {
                memmove(records->data + kept, record, record_bytes);
                kept += record_bytes;
            }
        }
        records->size = kept;
        shift(group, tr_topology_leader(topology, (group->node + step) % nodes), out.data, out.size,
              tr_topology_leader(topology, (group->node - step + nodes) % nodes), records);
    }
    records->failed |= out.failed;
    tr_message_free(&out);
}

/* A node's ranks rise with their positions, and the leader is the last. */
static void hand_out(const tr_group *group, tr_message *records, size_t record_bytes) {
    if (records->size)
        qsort(records->data, records->size / record_bytes, record_bytes, by_destination);
    tr_range members = members_of(group);
    size_t first = 0;
    for (int64_t at = members.first; at < members.end; at++) {
        int rank = tr_topology_rank(&group->topology, (int)at);
        size_t end = first;
        while (end < records->size && destination(records->data + end) == rank) end += record_bytes;
        shift(group, rank, end > first ? records->data + first : NULL, end - first, NOBODY,
              records);
        first = end;
    }
    records->size -= first;
    if (first) memmove(records->data, records->data + first, records->size);
}

void tr_route_deliver(const tr_group *group, tr_message *records, size_t record_bytes) {
    int leader = tr_topology_leader(&group->topology, group->node);
    if (group->rank != leader) {
        shift(group, NOBODY, NULL, 0, leader, records);
        return;
    }
    between_nodes(group, records, record_bytes);
    hand_out(group, records, record_bytes);
}
