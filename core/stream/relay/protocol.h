/* What a client and its server say to each other. They are a *crew*: a communicator in which the
 * server is rank 0. Messages are small, so none waits for a client that is busy computing; all
 * that is large lies on the client's shelves. */
#ifndef TR_STREAM_RELAY_PROTOCOL_H
#define TR_STREAM_RELAY_PROTOCOL_H

#include "stream/relay/shelf.h"
#include "stream/tally.h"

enum { TR_SHELF_MEMORY, TR_SHELF_SPILL, TR_SHELVES };
enum { TR_TAG_SHELVES = 1, TR_TAG_ORDER, TR_TAG_RECEIPT, TR_TAG_SUMMARY };

/* All clients of all servers give the same orders, in the same sequence. */
typedef struct tr_order {
    enum { TR_ORDER_WRITE, TR_ORDER_CHORE, TR_ORDER_SYNC, TR_ORDER_REST, TR_ORDER_STOP } verb;
    int stream;
    int shelf; /* Where a write's parcel is. */
    int64_t offset;
} tr_order;

/* The answer to a write, a chore or a sync. Its error is the same from all servers. */
typedef struct tr_receipt {
    double seconds;
    tr_error error;
} tr_receipt;

/* The answer to TR_ORDER_REST. */
typedef struct tr_summary {
    tr_error error;
    size_t fact_count;
    tr_fact facts[64];
} tr_summary;

#endif
