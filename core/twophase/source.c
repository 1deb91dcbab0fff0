/* A source: it answers each grant with its contribution. */
#include "twophase/round.h"

#include "comm/tags.h"

static const tr_slice *slice_at(const tr_round *r, int64_t i) {
    return TR_ITEMS(r->plan->schedule.slices, tr_slice) + i;
}

/* Each slice's offset list, and when writing its data. Returns their size. */
static int64_t encode(const tr_round *r, char *message) {
    const tr_range slices = r->source.current->members;
    int64_t used = 0;
    for (int64_t i = slices.first; i < slices.end; i++) {
        used += tr_list_encode(slice_at(r, i), message + used);
        if (r->transfer->purpose != TR_WRITING) continue;
        tr_transfer_copy(r->transfer, slice_at(r, i), message + used, false, TR_PACK);
        used += tr_slice_data_bytes(slice_at(r, i));
    }
    return used;
}

/* A write goes past the caches: the two cores may share none, and taking over lines is slower than
 * memory. */
static void copy_with_window(const tr_round *r, char *window) {
    bool reading = r->transfer->purpose == TR_READING;
    const tr_range slices = r->source.current->members;
    for (int64_t i = slices.first; i < slices.end && !(reading && r->source.grant.failed); i++)
        tr_transfer_copy(r->transfer, slice_at(r, i), window, true,
                         reading ? TR_UNPACK : TR_PACK_STREAMING);
}

void tr_source_advance(tr_round *r) {
    if (!tr_sender_take(&r->source, r)) return;
    const tr_contribution *c = r->source.current;
    MPI_Irecv(&r->source.grant, sizeof(tr_grant), MPI_BYTE, c->via,
              c->via == c->destination ? TR_TAG_GRANT : TR_TAG_MEMBER_GRANT,
              r->transfer->group->comm, &r->plan->requests[TR_SOURCE_GRANT]);
}

static void reply(tr_round *r) {
    const tr_transfer_state *t = r->transfer;
    const tr_grant *grant = &r->source.grant;
    const tr_contribution *c = r->source.current;
    char *shared = tr_buffers_attach(t->buffers, &grant->segment), *message = t->buffers->send.data;
    int64_t bytes = 0;
    if (shared && grant->is_window)
        copy_with_window(r, shared);
    else if (shared)
        encode(r, shared + grant->offset);
    else
        bytes = encode(r, message);
    tr_order_memory();
    if (!shared && t->purpose == TR_READING)
        MPI_Irecv(message + c->list_bytes, (int)c->data_bytes, MPI_BYTE, c->via, TR_TAG_DATA,
                  t->group->comm, &r->plan->requests[TR_SOURCE_IN]);
    MPI_Isend(message, (int)bytes, MPI_BYTE, c->via, grant->tag, t->group->comm,
              &r->plan->requests[TR_SOURCE_OUT]);
}

void tr_source_completed(tr_round *r, int request) {
    if (request == TR_SOURCE_GRANT) {
        reply(r);
        return;
    }
    const tr_contribution *c = r->source.current;
    char *data = r->transfer->buffers->send.data + c->list_bytes;
    for (int64_t i = c->members.first; request == TR_SOURCE_IN && i < c->members.end; i++) {
        if (!r->source.grant.failed)
            tr_transfer_copy(r->transfer, slice_at(r, i), data, false, TR_UNPACK);
        data += tr_slice_data_bytes(slice_at(r, i));
    }
    const MPI_Request *requests = r->plan->requests;
    if (requests[TR_SOURCE_OUT] == MPI_REQUEST_NULL && requests[TR_SOURCE_IN] == MPI_REQUEST_NULL)
        r->source.current = NULL;
}
