#include "stream/move/exchange.h"

#include "stream/tags.h"

#include <stdatomic.h>

/* Parcels go in waves that fill a box, which is reused when the whole wave is through. Nothing can
 * stall: a send starts only after its receive is posted, so it needs nothing more from the peer. */
typedef struct wave {
    int64_t used;
    int started, pending;
} wave;

static bool fits(const tr_exchange_round *round, wave *w, const tr_parcel *parcel) {
    if (w->pending == 0) w->used = 0;
    return w->pending < round->max_pending && w->used + parcel->bytes <= round->box_bytes;
}

static void place(wave *w, char *box, tr_parcel *parcel) {
    parcel->data = box + w->used;
    w->used += (parcel->bytes + 63) & ~INT64_C(63);
    w->started++;
    w->pending++;
}

/* MPI promises no order for shared memory that is not its own. */
static void order_memory(void) {
#ifndef __SANITIZE_THREAD__ /* It cannot model a fence, and GCC warns of that. */
    atomic_thread_fence(memory_order_seq_cst);
#endif
}

static void invite(const tr_exchange_round *round, wave *in) {
    while (in->started < round->take_count && fits(round, in, &round->takes[in->started])) {
        MPI_Request *request = &round->requests[round->give_count + in->started];
        tr_parcel *parcel = &round->takes[in->started];
        place(in, round->inbox, parcel);
        MPI_Irecv(parcel->data, (int)parcel->bytes, MPI_BYTE, parcel->peer, TR_TAG_DATA,
                  round->group->comm, request);
        MPI_Request go_ahead; /* The data's arrival proves that it got there. */
        MPI_Isend(&round->offer, sizeof round->offer, MPI_BYTE, parcel->peer, TR_TAG_GO_AHEAD,
                  round->group->comm, &go_ahead);
        MPI_Request_free(&go_ahead);
    }
}

static void give(const tr_exchange_round *round, wave *out, int i) {
    tr_parcel *parcel = &round->gives[i];
    place(out, round->outbox, parcel);
    bool delivered = round->deliver && round->deliver(round->context, parcel);
    if (!delivered) round->pack(round->context, parcel);
    order_memory();
    MPI_Isend(parcel->data, delivered ? 0 : (int)parcel->bytes, MPI_BYTE, parcel->peer, TR_TAG_DATA,
              round->group->comm, &round->requests[i]);
}

void tr_exchange_run(const tr_exchange_round *round) {
    int total = round->give_count + round->take_count;
    for (int i = 0; i < total; i++) round->requests[i] = MPI_REQUEST_NULL;
    for (int i = 0; i < round->give_count; i++) {
        round->gives[i].data = NULL;
        MPI_Irecv(&round->gives[i].offer, sizeof(tr_offer), MPI_BYTE, round->gives[i].peer,
                  TR_TAG_GO_AHEAD, round->group->comm, &round->requests[i]);
    }
    order_memory();
    wave in = {0}, out = {0};
    bool waited = false;
    int asked = 0; /* Gives whose go-ahead has come. */
    for (int finished = 0; finished < total;) {
        invite(round, &in);
        for (int i = 0; out.started < asked && i < round->give_count; i++)
            if (!round->gives[i].data && round->requests[i] == MPI_REQUEST_NULL &&
                fits(round, &out, &round->gives[i]))
                give(round, &out, i);
        int i, bytes, arrived = 0;
        MPI_Status status;
        const int active = round->give_count + in.started;
        if (!waited) MPI_Testany(active, round->requests, &i, &arrived, &status);
        if (!waited && !arrived) round->meanwhile(round->context);
        waited |= !arrived;
        if (!arrived) MPI_Waitany(active, round->requests, &i, &status);
        order_memory();
        if (i >= round->give_count) {
            MPI_Get_count(&status, MPI_BYTE, &bytes);
            if (bytes > 0) round->unpack(round->context, &round->takes[i - round->give_count]);
            in.pending--;
            finished++;
        } else if (round->gives[i].data) {
            out.pending--;
            finished++;
        } else {
            asked++;
        }
    }
    if (!waited) round->meanwhile(round->context);
}
