/* A server: it takes one order from each of its clients, and carries them out as one. */
#include "stream/relay/crew.h"

#include "stream/relay/packing.h"
#include "stream/state.h"

#include <stdatomic.h>
#include <time.h>

enum { SHORTEST_NAP_NANOSECONDS = 10000, LONGEST_NAP_NANOSECONDS = 1000000 };

/* MPI would spin while it waits, and take a core's power, or a shared core, from the clients. */
static tr_order await_order(const tr_relay *relay, int client) {
    for (int64_t nap = SHORTEST_NAP_NANOSECONDS;; nap = tr_min(2 * nap, LONGEST_NAP_NANOSECONDS)) {
        int arrived;
        MPI_Iprobe(client, TR_TAG_ORDER, relay->crew, &arrived, MPI_STATUS_IGNORE);
        if (arrived) break;
        nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
    }
    tr_order order;
    MPI_Recv(&order, (int)sizeof order, MPI_BYTE, client, TR_TAG_ORDER, relay->crew,
             MPI_STATUS_IGNORE);
    atomic_thread_fence(memory_order_acquire);
    return order;
}

static void answer(const tr_relay *relay, int tag, const void *data, size_t bytes) {
    for (int client = 1; client < relay->size; client++)
        MPI_Send(data, (int)bytes, MPI_BYTE, client, tag, relay->crew);
}

static void serve_write(const tr_relay *relay, tr_stream *stream, tr_arena *arena) {
    tr_receipt receipt = {.seconds = -tr_seconds()};
    tr_arena_reset(arena);
    tr_request request = {.arena = arena, .path = "nowhere"};
    tr_status rc = tr_packages_merge(relay->packages, relay->size - 1, &stream->places, &request,
                                     &receipt.error);
    receipt.error.status = tr_stream_write(stream, &request, rc, &receipt.error);
    receipt.seconds += tr_seconds();
    answer(relay, TR_TAG_RECEIPT, &receipt, sizeof receipt);
}

static void serve_chore(const tr_relay *relay, const tr_group *servers, tr_chore chore) {
    tr_receipt receipt = {.seconds = -tr_seconds()};
    receipt.error.status = chore(servers, relay->packages, relay->size - 1, &receipt.error);
    receipt.seconds += tr_seconds();
    answer(relay, TR_TAG_RECEIPT, &receipt, sizeof receipt);
}

static void serve_sync(const tr_relay *relay, tr_stream *stream) {
    tr_receipt receipt = {.seconds = -tr_seconds()};
    tr_status rc = tr_stream_sync(stream, &receipt.error);
    receipt.error.status = tr_group_agree(stream->group, rc, &receipt.error);
    receipt.seconds += tr_seconds();
    answer(relay, TR_TAG_RECEIPT, &receipt, sizeof receipt);
}

static void serve_rest(tr_relay *relay, tr_stream *stream) {
    tr_summary *summary = &relay->summary;
    summary->error.status = tr_stream_rest(stream, &summary->error);
    summary->fact_count =
        (size_t)tr_min((int64_t)stream->tally->fact_count, TR_COUNT(summary->facts));
    for (size_t i = 0; i < summary->fact_count; i++) summary->facts[i] = stream->tally->facts[i];
    answer(relay, TR_TAG_SUMMARY, summary, sizeof *summary);
}

void tr_relay_serve(tr_relay *relay, tr_stream *const *streams, const tr_group *servers,
                    tr_chore chore) {
    tr_arena arena = {0};
    for (;;) {
        tr_order order = {.verb = TR_ORDER_STOP};
        for (int client = 1; client < relay->size; client++) {
            order = await_order(relay, client);
            relay->packages[client - 1] =
                relay->members[client - 1].shelves[order.shelf].data + order.offset;
        }
        if (order.verb == TR_ORDER_STOP) break;
        if (order.verb == TR_ORDER_WRITE)
            serve_write(relay, streams[order.stream], &arena);
        else if (order.verb == TR_ORDER_CHORE)
            serve_chore(relay, servers, chore);
        else if (order.verb == TR_ORDER_SYNC)
            serve_sync(relay, streams[order.stream]);
        else
            serve_rest(relay, streams[order.stream]);
    }
    tr_arena_free(&arena);
}
