/* A sparse exchange: records travel to ranks that do not know who will send to them.
 *
 * A node's leader gathers its ranks' records. The leaders pass them on in log2(nodes) steps with
 * one partner each, as in Bruck's all-to-all, and then hand them out. So no rank ever has more than
 * one receive posted, and the messages between nodes do not grow with the ranks. */
#ifndef TR_COMM_ROUTE_H
#define TR_COMM_ROUTE_H

#include "comm/group.h"

/* Records have `record_bytes`, a multiple of 8, and begin with the rank that they are for, as an
 * int. These calls are collective. A rank that runs out of memory drops records and has `failed`
 * set in `records`, so the caller agrees on that before it uses them. */

/* Move all records of a node to its leader. */
void tr_route_gather(const tr_group *group, tr_message *records);
/* Move the leaders' records to the ranks that they are for, in no particular order. */
void tr_route_deliver(const tr_group *group, tr_message *records, size_t record_bytes);

/* Both of those. */
static inline void tr_route(const tr_group *group, tr_message *records, size_t record_bytes) {
    tr_route_gather(group, records);
    tr_route_deliver(group, records, record_bytes);
}

#endif
