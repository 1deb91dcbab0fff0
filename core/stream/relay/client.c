/* A client: it leaves packages on its shelves, and collects the receipts. */
#include "stream/relay/crew.h"

#include "base/error.h"
#include "stream/relay/packing.h"
#include "stream/state.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_UNANSWERED = 64 };

struct tr_errand {
    tr_errand *next;
    tr_stream *stream; /* NULL for a chore. */
    tr_order order;
    int64_t room_bytes, payload_bytes;
    bool answered; /* Its room is free again. */
    MPI_Request requests[2];
    tr_receipt receipt;
    void (*finished)(void *context, tr_status status);
    void *context;
};

static tr_relay *relay_of(const tr_stream *stream) { return stream->services->relay; }

/* Local: by now every client has given the same order, so the servers need none of them. */
static bool collect(tr_relay *relay, tr_errand *errand, bool wait) {
    if (errand->answered) return true;
    int done = 1;
    MPI_Status statuses[2];
    if (wait) /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): post() starts them. */
        MPI_Waitall(2, errand->requests, statuses);
    else
        MPI_Testall(2, errand->requests, &done, statuses);
    if (done)
        tr_shelf_vacate(&relay->members->shelves[errand->order.shelf], errand->order.offset,
                        errand->room_bytes);
    errand->answered = done;
    return done;
}

/* The lowest free range, so that the same few pages are used again and again. */
static bool find_room(tr_relay *relay, int shelf, tr_errand *wanted) {
    tr_shelf *s = &relay->members->shelves[shelf];
    int64_t offset = 0;
    for (const tr_errand *e = relay->errands; e;) {
        bool in_the_way = !e->answered && e->order.shelf == shelf &&
                          e->order.offset < offset + wanted->room_bytes &&
                          offset < e->order.offset + e->room_bytes;
        if (in_the_way) offset = e->order.offset + e->room_bytes;
        e = in_the_way ? relay->errands : e->next;
    }
    wanted->order.shelf = shelf;
    wanted->order.offset = offset;
    return wanted->room_bytes <= s->capacity - offset &&
           tr_shelf_back(s, offset, wanted->room_bytes);
}

static bool wait_for_room(tr_relay *relay, tr_errand *wanted) {
    for (;;) {
        tr_errand *oldest = NULL;
        int unanswered = 0;
        for (tr_errand *e = relay->errands; e; e = e->next) {
            if (!oldest && !collect(relay, e, false)) oldest = e; /* Answers come in order. */
            unanswered += !e->answered;
        }
        for (int shelf = 0; shelf < TR_SHELVES && unanswered < MOST_UNANSWERED; shelf++)
            if (find_room(relay, shelf, wanted)) return true;
        if (!oldest) return false;
        collect(relay, oldest, true);
    }
}

/* Local. */
static tr_status shelve(tr_stream *stream, const tr_request *request, tr_errand *errand,
                        bool *placed, tr_error *err) {
    tr_relay *relay = relay_of(stream);
    tr_package package = {
        .request = request, .leads = relay->rank == 1, .with_places = !stream->servers_know_places};
    tr_status rc = tr_package_describe(&package, err);
    errand->room_bytes = tr_pages_size(package.bytes);
    tr_tally_enter(stream->tally, TR_PHASE_WRITE);
    *placed = rc == TR_OK && wait_for_room(relay, errand);
    tr_tally_enter(stream->tally, TR_PHASE_REARRANGE);
    const tr_shelf *shelf = &relay->members->shelves[errand->order.shelf];
    if (*placed) rc = tr_package_fill(&package, shelf->data + errand->order.offset, err);
    if (*placed) tr_shelf_filled(shelf, errand->order.offset, errand->room_bytes);
    tr_wire_free(&package.description);
    return rc;
}

static void post(tr_relay *relay, tr_errand *errand) {
    tr_errand **last = &relay->errands;
    while (*last) last = &(*last)->next;
    *last = errand;
    if (errand->order.shelf == TR_SHELF_SPILL) relay->spilled_bytes += errand->room_bytes;
    atomic_thread_fence(memory_order_release);
    MPI_Irecv(&errand->receipt, (int)sizeof errand->receipt, MPI_BYTE, 0, TR_TAG_RECEIPT,
              relay->crew, &errand->requests[0]);
    MPI_Isend(&errand->order, (int)sizeof errand->order, MPI_BYTE, 0, TR_TAG_ORDER, relay->crew,
              &errand->requests[1]);
}

tr_status tr_relay_send(tr_stream *stream, tr_request *request, bool stale, bool *sent,
                        tr_error *err) {
    tr_relay *relay = relay_of(stream);
    if (stale) stream->servers_know_places = false;
    tr_errand *errand = calloc(1, sizeof *errand);
    bool placed = false;
    tr_status rc = errand ? shelve(stream, request, errand, &placed, err) : tr_fail_memory(err);
    int64_t votes[2] = {rc != TR_OK, !placed};
    tr_group_max(stream->group, votes, 2);
    *sent = errand && !votes[0] && !votes[1];
    if (!*sent) {
        if (placed)
            tr_shelf_vacate(&relay->members->shelves[errand->order.shelf], errand->order.offset,
                            errand->room_bytes);
        free(errand);
        return votes[0] ? tr_group_agree(stream->group, rc, err) : TR_OK;
    }
    errand->stream = stream;
    errand->order.verb = TR_ORDER_WRITE;
    errand->order.stream = stream->config.relay_number;
    errand->payload_bytes = tr_request_bytes(stream, request);
    errand->finished = request->finished;
    errand->context = request->context;
    request->finished = NULL;
    stream->servers_know_places = stream->servers_busy = stream->servers_unsynced = true;
    post(relay, errand);
    return TR_OK; /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): collect() waits. */
}

tr_status tr_relay_sync(tr_stream *stream, tr_error *err) {
    if (!stream->servers_unsynced) return TR_OK;
    tr_errand *errand = calloc(1, sizeof *errand);
    tr_status rc = tr_group_agree(stream->group, errand ? TR_OK : tr_fail_memory(err), err);
    if (rc != TR_OK) {
        free(errand);
        return rc;
    }
    errand->stream = stream;
    errand->order = (tr_order){.verb = TR_ORDER_SYNC, .stream = stream->config.relay_number};
    stream->servers_unsynced = false;
    post(relay_of(stream), errand);
    return TR_OK; /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): collect() waits. */
}

static tr_status conclude(tr_errand *errand, tr_error *err) {
    tr_stream *stream = errand->stream;
    tr_status rc = errand->receipt.error.status;
    stream->tally->background_seconds += errand->receipt.seconds;
    if (rc == TR_OK) {
        stream->tally->count += errand->order.verb == TR_ORDER_WRITE;
        stream->tally->bytes += errand->payload_bytes;
    } else {
        stream->servers_know_places = false;
        *err = errand->receipt.error;
        tr_fail_within(err, "on the servers");
    }
    if (errand->finished) errand->finished(errand->context, rc);
    free(errand);
    return rc;
}

tr_status tr_relay_progress(tr_stream *stream, bool wait, tr_error *err) {
    tr_relay *relay = relay_of(stream);
    int64_t pending = 0, complete = 0; /* The second is negated, for the minimum. */
    tr_tally_enter(stream->tally, TR_PHASE_WRITE);
    for (tr_errand *e = relay->errands; e; e = e->next)
        if (e->stream == stream && pending++ == -complete && collect(relay, e, wait)) complete--;
    if (pending && !wait) tr_group_max(stream->group, &complete, 1);
    tr_status rc = TR_OK;
    for (tr_errand **link = &relay->errands, *e; complete < 0 && (e = *link);) {
        if (e->stream != stream) {
            link = &e->next;
            continue;
        }
        *link = e->next;
        complete++;
        tr_error later;
        tr_status outcome = conclude(e, rc == TR_OK ? err : &later);
        if (rc == TR_OK)
            rc = outcome;
        else if (outcome != TR_OK)
            tr_stream_warn(stream, "%s", later.message);
    }
    tr_tally_enter(stream->tally, TR_PHASE_IDLE);
    return rc;
}

tr_status tr_relay_rest(tr_stream *stream, tr_error *err) {
    tr_relay *relay = relay_of(stream);
    tr_status rc = tr_relay_progress(stream, true, err);
    if (!stream->servers_busy) return rc;
    stream->servers_busy = false;
    tr_summary *summary = &relay->summary;
    tr_order order = {.verb = TR_ORDER_REST, .stream = stream->config.relay_number};
    tr_tally_enter(stream->tally, TR_PHASE_CLOSE);
    MPI_Sendrecv(&order, (int)sizeof order, MPI_BYTE, 0, TR_TAG_ORDER, summary,
                 (int)sizeof *summary, MPI_BYTE, 0, TR_TAG_SUMMARY, relay->crew, MPI_STATUS_IGNORE);
    tr_tally_enter(stream->tally, TR_PHASE_IDLE);
    for (size_t i = 0; i < summary->fact_count; i++)
        tr_tally_adopt(stream->tally, &summary->facts[i]);
    if (rc != TR_OK || summary->error.status == TR_OK) return rc;
    *err = summary->error;
    return tr_fail_within(err, "on the servers");
}

tr_errand *tr_relay_reserve(tr_relay *relay, int64_t bytes, char **room) {
    tr_errand wanted = {.order.verb = TR_ORDER_CHORE, .room_bytes = tr_pages_size(bytes)};
    tr_errand *errand = malloc(sizeof *errand);
    if (!errand || !wait_for_room(relay, &wanted)) {
        free(errand);
        return NULL;
    }
    *errand = wanted;
    *room = relay->members->shelves[wanted.order.shelf].data + wanted.order.offset;
    return errand;
}

void tr_relay_order(tr_relay *relay, tr_errand *errand) {
    tr_shelf_filled(&relay->members->shelves[errand->order.shelf], errand->order.offset,
                    errand->room_bytes);
    post(relay, errand);
}

void tr_relay_cancel(tr_relay *relay, tr_errand *errand) {
    if (errand)
        tr_shelf_vacate(&relay->members->shelves[errand->order.shelf], errand->order.offset,
                        errand->room_bytes);
    free(errand);
}

bool tr_relay_answered(tr_relay *relay, tr_errand *errand, bool wait) {
    return collect(relay, errand, wait);
}

tr_status tr_relay_receipt(tr_relay *relay, tr_errand *errand, double *seconds, tr_error *err) {
    collect(relay, errand, true);
    tr_errand **link = &relay->errands;
    while (*link != errand) link = &(*link)->next;
    *link = errand->next;
    *seconds += errand->receipt.seconds;
    *err = errand->receipt.error;
    free(errand);
    return err->status == TR_OK ? TR_OK : tr_fail_within(err, "on the servers");
}
