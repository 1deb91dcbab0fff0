/* The two roles that pull contributions: an aggregator for its window, and a leader for its node.
 */
#include "twophase/round.h"

#include "comm/tags.h"

/* Below this, a message is as cheap as a copy through a shared segment. */
#define LEAST_SHARED_BYTES (64 * TR_KIB)

/* What a source sends. */
static int64_t reply_bytes(const tr_round *r, const tr_contribution *c) {
    return c->list_bytes + (r->transfer->purpose == TR_WRITING ? c->data_bytes : 0);
}

static bool can_start(const tr_collector *collector) {
    return collector->next < collector->end && collector->pending < collector->slots;
}

/* Give the next contribution a free slot, and `bytes` of the buffer. */
static int start(const tr_round *r, tr_collector *collector, int64_t bytes) {
    int i = collector->first_slot;
    while (r->plan->requests[i] != MPI_REQUEST_NULL) i++;
    r->plan->slots[i] = (tr_slot){.contribution = collector->next++,
                                  .data = collector->buffer + collector->used_bytes};
    collector->used_bytes += bytes;
    collector->pending++;
    return i;
}

static void pull(const tr_round *r, int i, tr_grant grant, int tag) {
    tr_slot *slot = &r->plan->slots[i];
    const tr_contribution *c = slot->contribution;
    MPI_Comm comm = r->transfer->group->comm;
    slot->grant = grant;
    slot->grant.tag = TR_TAG_REPLY + i;
    tr_order_memory();
    MPI_Irecv(slot->data, (int)reply_bytes(r, c), MPI_BYTE, c->source, slot->grant.tag, comm,
              &r->plan->requests[i]);
    MPI_Isend(&slot->grant, sizeof grant, MPI_BYTE, c->source, tag, comm, &slot->granting);
}

static void answer(const tr_round *r, int i, const char *data) {
    tr_slot *slot = &r->plan->slots[i];
    const tr_contribution *c = slot->contribution;
    slot->answering = true;
    MPI_Isend(data, (int)c->data_bytes, MPI_BYTE, c->source,
              c->is_joined ? TR_TAG_NODE_DATA : TR_TAG_DATA, r->transfer->group->comm,
              &r->plan->requests[i]);
}

/* The receive buffer is used again when all that lies in it is through. */
void tr_aggregator_advance(tr_round *r) {
    const tr_group *group = r->transfer->group;
    tr_collector *window = &r->window;
    if (window->pending == 0) window->used_bytes = 0;
    while (can_start(window)) {
        const tr_contribution *c = window->next;
        int64_t bytes = c->list_bytes + c->data_bytes;
        if (window->used_bytes + bytes > r->plan->receive_bytes) return;
        tr_grant grant = {.failed = r->transfer->status != TR_OK, .is_window = true};
        if (tr_topology_node(&group->topology, c->source) == group->node)
            grant.segment = r->open.segment;
        pull(r, start(r, window, bytes), grant, c->is_joined ? TR_TAG_NODE_GRANT : TR_TAG_GRANT);
    }
}

static void visit_members(tr_round *r, int64_t offset) {
    const tr_contribution *members = TR_ITEMS(r->plan->schedule.members, tr_contribution);
    r->node.next = members + r->leader.current->members.first;
    r->node.end = members + r->leader.current->members.end;
    r->node.used_bytes = offset;
}

static void begin_collecting(tr_round *r) {
    tr_buffers *buffers = r->transfer->buffers;
    bool shares = r->transfer->purpose == TR_WRITING && r->plan->node_bytes >= LEAST_SHARED_BYTES;
    if (shares) tr_segment_reserve(&buffers->shared_node, r->plan->node_bytes);
    shares = shares && buffers->shared_node.data;
    r->node.buffer = shares ? buffers->shared_node.data : buffers->node.data;
    r->node_segment = shares ? buffers->shared_node.handle : (tr_segment_handle){0};
    r->node_step = TR_NODE_COLLECTING;
    visit_members(r, 0);
}

static void forward(tr_round *r) {
    const tr_contribution *c = r->leader.current;
    MPI_Comm comm = r->transfer->group->comm;
    if (r->transfer->purpose == TR_READING)
        MPI_Irecv(r->node.buffer + c->list_bytes, (int)c->data_bytes, MPI_BYTE, c->destination,
                  TR_TAG_NODE_DATA, comm, &r->plan->requests[TR_LEADER_IN]);
    MPI_Isend(r->node.buffer, (int)reply_bytes(r, c), MPI_BYTE, c->destination, r->leader.grant.tag,
              comm, &r->plan->requests[TR_LEADER_OUT]);
    r->node_step = TR_NODE_FORWARDING;
}

/* Whether the current contribution is through. A write is collected while its grant is awaited. */
static bool advance_node(tr_round *r) {
    tr_collector *node = &r->node;
    bool granted = r->plan->requests[TR_LEADER_GRANT] == MPI_REQUEST_NULL;
    if (!granted && r->transfer->purpose == TR_READING) return false;
    while (r->node_step == TR_NODE_COLLECTING && can_start(node)) {
        tr_grant grant = {.failed = granted && r->leader.grant.failed,
                          .segment = r->node_segment,
                          .offset = node->used_bytes};
        pull(r, start(r, node, reply_bytes(r, node->next)), grant, TR_TAG_MEMBER_GRANT);
    }
    if (r->node_step == TR_NODE_COLLECTING && node->pending == 0 && granted) forward(r);
    if (r->node_step == TR_NODE_FORWARDING &&
        r->plan->requests[TR_LEADER_OUT] == MPI_REQUEST_NULL &&
        r->plan->requests[TR_LEADER_IN] == MPI_REQUEST_NULL) {
        if (r->transfer->purpose != TR_READING) return true;
        r->node_step = TR_NODE_ANSWERING;
        visit_members(r, r->leader.current->list_bytes);
    }
    while (r->node_step == TR_NODE_ANSWERING && can_start(node)) {
        int i = start(r, node, node->next->data_bytes);
        answer(r, i, r->plan->slots[i].data);
    }
    return r->node_step == TR_NODE_ANSWERING && node->pending == 0;
}

void tr_leader_advance(tr_round *r) {
    if (r->leader.current && advance_node(r)) r->leader.current = NULL;
    if (!tr_sender_take(&r->leader, r) || !r->leader.current) return;
    MPI_Irecv(&r->leader.grant, sizeof(tr_grant), MPI_BYTE, r->leader.current->destination,
              TR_TAG_NODE_GRANT, r->transfer->group->comm, &r->plan->requests[TR_LEADER_GRANT]);
    begin_collecting(r);
    advance_node(r);
}

void tr_collector_completed(tr_round *r, int request, int bytes) {
    tr_slot *slot = &r->plan->slots[request];
    bool for_window = request < r->node.first_slot;
    bool replied = !slot->answering;
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): the reply proves that it has arrived.
     */
    if (replied) MPI_Wait(&slot->granting, MPI_STATUS_IGNORE);
    if (replied && for_window && bytes > 0 && r->transfer->purpose == TR_READING) {
        tr_window_gather(&r->open, slot->data, bytes, slot->data + bytes);
        answer(r, request, slot->data + bytes);
        return;
    }
    if (replied && for_window) tr_window_scatter(&r->open, slot->data, bytes);
    (for_window ? &r->window : &r->node)->pending--;
}
