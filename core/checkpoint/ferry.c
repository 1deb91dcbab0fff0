/* Copying pieces between ranks, a block at a time. Each rank sends one piece and receives one at
 * once, both in rising order. So the lowest piece that is left can always move. */
#include "checkpoint/pieces.h"

#include "comm/tags.h"

typedef struct lane {
    bool sends;
    size_t piece;
    int64_t offset, length; /* Of the block in flight. */
    char *block;
    tr_spring *spring;
    tr_sink *sink;
    uint64_t sum;
} lane;

static bool is_mine(const tr_trip *route, const lane *l, int rank) {
    return route->from >= 0 && (l->sends ? route->from : route->to) == rank;
}

static void start_block(tr_workshop *shop, const tr_trip *routes, size_t count, lane *l,
                        MPI_Request *request) {
    const tr_group *group = shop->group;
    while (l->piece < count && !is_mine(&routes[l->piece], l, group->rank)) l->piece++;
    if (l->piece == count) return;
    const tr_trip *route = &routes[l->piece];
    l->length = tr_min(TR_BLOCK_BYTES, shop->manifest.pieces[l->piece].bytes - l->offset);
    if (l->sends) {
        if (l->offset == 0) l->spring = tr_spring_open(shop, l->piece, route->from_copy);
        tr_spring_read(shop, l->spring, l->offset, l->block, l->length);
        MPI_Isend(l->block, (int)l->length, MPI_BYTE, route->to, TR_TAG_CHECKPOINT, group->comm,
                  request);
    } else {
        if (l->offset == 0) l->sink = tr_sink_open(shop, l->piece, route->to_copy);
        l->block = tr_sink_room(shop, l->sink, l->length);
        MPI_Irecv(l->block, (int)l->length, MPI_BYTE, route->from, TR_TAG_CHECKPOINT, group->comm,
                  request);
    }
}

static void end_block(tr_workshop *shop, lane *l) {
    if (!l->sends) {
        l->sum = tr_checksum(l->sum, l->block, l->length);
        tr_sink_put(shop, l->sink, l->block, l->length);
    }
    l->offset += l->length;
    if (l->offset < shop->manifest.pieces[l->piece].bytes) return;
    tr_spring_close(l->spring);
    tr_sink_close(shop, l->sink, l->sum, true);
    *l = (lane){.sends = l->sends, .piece = l->piece + 1, .block = l->block};
}

void tr_ferry(tr_workshop *shop, const tr_trip *routes, size_t count) {
    if (shop->group->size == 1) return; /* One rank made no copies. */
    lane lanes[2] = {{.sends = false}, {.sends = true, .block = shop->messages->data}};
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    for (int i = 0; i < 2; i++) start_block(shop, routes, count, &lanes[i], &requests[i]);
    for (;;) {
        int i;
        MPI_Waitany(2, requests, &i, MPI_STATUS_IGNORE);
        if (i == MPI_UNDEFINED) return;
        end_block(shop, &lanes[i]);
        start_block(shop, routes, count, &lanes[i], &requests[i]);
    }
}
