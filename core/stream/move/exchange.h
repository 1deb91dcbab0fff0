/* One round of messages with flow control. A giver packs and sends only once the taker has posted
 * its receive and said so: no rank is flooded, and memory is bounded by two buffers.
 * With its go-ahead a taker may offer its window. A giver that uses it sends an empty message. */
#ifndef TR_STREAM_MOVE_EXCHANGE_H
#define TR_STREAM_MOVE_EXCHANGE_H

#include "stream/group.h"
#include "stream/move/commons.h"
#include "stream/plan/partition.h"

typedef struct tr_parcel {
    int peer;
    int64_t bytes; /* At most the buffers' size. */
    const tr_selection *selection;
    tr_range positions, variables;
    tr_range window;     /* On a route: the indices that the I/O rank has in this round, */
    tr_commons *commons; /* and where to keep its window mapped. */
    char *data;          /* These two are set by the exchange. */
    tr_offer offer;
} tr_parcel;

typedef struct tr_exchange_round {
    const tr_group *group;
    tr_parcel *gives, *takes;
    int give_count, take_count;
    char *outbox, *inbox;
    int64_t box_bytes;
    int max_pending;
    MPI_Request *requests; /* Room for one a parcel. */
    tr_offer offer;
    /* Optional. Put the parcel into the window that its taker offers, if that is possible. */
    bool (*deliver)(void *context, const tr_parcel *parcel);
    void (*pack)(void *context, const tr_parcel *parcel);
    void (*unpack)(void *context, const tr_parcel *parcel);
    /* Work that needs no peer. It is done once: at the first wait, or else at the end. */
    void (*meanwhile)(void *context);
    void *context;
} tr_exchange_round;

/* Every giver and taker of a parcel calls this, in the same order of rounds. */
void tr_exchange_run(const tr_exchange_round *round);

#endif
