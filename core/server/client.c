#include "server/client.h"

#include "base/error.h"
#include "file/items.h"
#include "server/forwarded.h"
#include "server/state.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_UNANSWERED = 64 };

struct tr_call {
    tr_call *next;
    tr_client *client; /* NULL for a task. */
    tr_command command;
    int64_t room_bytes, payload_bytes;
    bool answered; /* Its room is free again. */
    MPI_Request requests[2];
    tr_reply reply;
    void (*finished)(void *context, tr_status status);
    void *context;
};

/* Local: by now every client has given the same command, so the servers need none of them. */
static bool collect(tr_link *link, tr_call *call, bool wait) {
    if (call->answered) return true;
    int done = 1;
    MPI_Status statuses[2];
    if (wait) /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): post() starts them. */
        MPI_Waitall(2, call->requests, statuses);
    else
        MPI_Testall(2, call->requests, &done, statuses);
    if (done)
        tr_staging_release(&link->members->staging[call->command.kind], call->command.offset,
                           call->room_bytes);
    call->answered = done;
    return done;
}

/* The lowest free range, so that the same few pages are used again and again. */
static bool find_room(tr_link *link, int kind, tr_call *wanted) {
    tr_staging *s = &link->members->staging[kind];
    int64_t offset = 0;
    for (const tr_call *e = link->calls; e;) {
        bool in_the_way = !e->answered && e->command.kind == kind &&
                          e->command.offset < offset + wanted->room_bytes &&
                          offset < e->command.offset + e->room_bytes;
        if (in_the_way) offset = e->command.offset + e->room_bytes;
        e = in_the_way ? link->calls : e->next;
    }
    wanted->command.kind = kind;
    wanted->command.offset = offset;
    return wanted->room_bytes <= s->capacity - offset &&
           tr_staging_allocate(s, offset, wanted->room_bytes);
}

static bool wait_for_room(tr_link *link, tr_call *wanted) {
    for (;;) {
        tr_call *oldest = NULL;
        int unanswered = 0;
        for (tr_call *e = link->calls; e; e = e->next) {
            if (!oldest && !collect(link, e, false)) oldest = e; /* Answers come in order. */
            unanswered += !e->answered;
        }
        for (int kind = 0; kind < TR_STAGING_KINDS && unanswered < MOST_UNANSWERED; kind++)
            if (find_room(link, kind, wanted)) return true;
        if (!oldest) return false;
        collect(link, oldest, true);
    }
}

/* Local. */
static tr_status stage(tr_client *client, const tr_request *request, tr_call *call, bool *placed,
                       tr_error *err) {
    tr_link *link = client->link;
    tr_forwarded forwarded = {
        .request = request, .is_first = link->rank == 1, .with_maps = !client->maps_known};
    tr_status rc = tr_forwarded_describe(&forwarded, err);
    call->room_bytes = tr_pages_size(forwarded.bytes);
    tr_stats_enter(client->access->stats, TR_PHASE_WRITE);
    *placed = rc == TR_OK && wait_for_room(link, call);
    tr_stats_enter(client->access->stats, TR_PHASE_REARRANGE);
    const tr_staging *staging = &link->members->staging[call->command.kind];
    if (*placed) rc = tr_forwarded_fill(&forwarded, staging->data + call->command.offset, err);
    if (*placed) tr_staging_filled(staging, call->command.offset, call->room_bytes);
    tr_message_free(&forwarded.description);
    return rc;
}

static void post(tr_link *link, tr_call *call) {
    tr_call **last = &link->calls;
    while (*last) last = &(*last)->next;
    *last = call;
    if (call->command.kind == TR_STAGING_SPILL) link->spilled_bytes += call->room_bytes;
    atomic_thread_fence(memory_order_release);
    MPI_Irecv(&call->reply, (int)sizeof call->reply, MPI_BYTE, 0, TR_TAG_OUTCOME, link->comm,
              &call->requests[0]);
    MPI_Isend(&call->command, (int)sizeof call->command, MPI_BYTE, 0, TR_TAG_COMMAND, link->comm,
              &call->requests[1]);
}

tr_status tr_client_send(tr_client *client, tr_request *request, bool *sent, tr_error *err) {
    tr_link *link = client->link;
    if (request->changed) client->maps_known = false;
    tr_call *call = calloc(1, sizeof *call);
    bool placed = false;
    tr_status rc = call ? stage(client, request, call, &placed, err) : tr_fail_memory(err);
    int64_t votes[2] = {rc != TR_OK, !placed};
    tr_group_max(client->access->group, votes, 2);
    *sent = call && !votes[0] && !votes[1];
    if (!*sent) {
        if (placed)
            tr_staging_release(&link->members->staging[call->command.kind], call->command.offset,
                               call->room_bytes);
        free(call);
        return votes[0] ? tr_group_agree(client->access->group, rc, err) : TR_OK;
    }
    call->client = client;
    call->command.verb = TR_COMMAND_WRITE;
    call->command.stream = client->number;
    call->payload_bytes = tr_request_bytes(client->access, request);
    call->finished = request->finished;
    call->context = request->context;
    request->finished = NULL;
    client->maps_known = client->busy = client->unsynced = true;
    post(link, call);
    return TR_OK; /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): collect() waits. */
}

tr_status tr_client_sync(tr_client *client, tr_error *err) {
    if (!client->unsynced) return TR_OK;
    tr_call *call = calloc(1, sizeof *call);
    tr_status rc = tr_group_agree(client->access->group, call ? TR_OK : tr_fail_memory(err), err);
    if (rc != TR_OK) {
        free(call);
        return rc;
    }
    call->client = client;
    call->command = (tr_command){.verb = TR_COMMAND_SYNC, .stream = client->number};
    client->unsynced = false;
    post(client->link, call);
    return TR_OK; /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): collect() waits. */
}

static tr_status finish(tr_call *call, tr_error *err) {
    tr_client *client = call->client;
    tr_status rc = call->reply.error.status;
    client->access->stats->background_seconds += call->reply.seconds;
    if (rc == TR_OK) {
        client->access->stats->count += call->command.verb == TR_COMMAND_WRITE;
        client->access->stats->bytes += call->payload_bytes;
    } else {
        client->maps_known = false;
        *err = call->reply.error;
        tr_fail_within(err, "on the servers");
    }
    if (call->finished) call->finished(call->context, rc);
    free(call);
    return rc;
}

tr_status tr_client_progress(tr_client *client, bool wait, tr_error *err) {
    tr_link *link = client->link;
    int64_t pending = 0, complete = 0; /* The second is negated, for the minimum. */
    tr_stats_enter(client->access->stats, TR_PHASE_WRITE);
    for (tr_call *e = link->calls; e; e = e->next)
        if (e->client == client && pending++ == -complete && collect(link, e, wait)) complete--;
    if (pending && !wait) tr_group_max(client->access->group, &complete, 1);
    tr_status rc = TR_OK;
    for (tr_call **at = &link->calls, *e; complete < 0 && (e = *at);) {
        if (e->client != client) {
            at = &e->next;
            continue;
        }
        *at = e->next;
        complete++;
        tr_error later;
        tr_status outcome = finish(e, rc == TR_OK ? err : &later);
        if (rc == TR_OK)
            rc = outcome;
        else if (outcome != TR_OK)
            tr_access_warn(client->access, "%s", later.message);
    }
    tr_stats_enter(client->access->stats, TR_PHASE_IDLE);
    return rc;
}

tr_status tr_client_flush(tr_client *client, tr_error *err) {
    tr_link *link = client->link;
    tr_status rc = tr_client_progress(client, true, err);
    if (!client->busy) return rc;
    client->busy = false;
    tr_summary *summary = &link->summary;
    tr_command command = {.verb = TR_COMMAND_FLUSH, .stream = client->number};
    tr_stats_enter(client->access->stats, TR_PHASE_CLOSE);
    MPI_Sendrecv(&command, (int)sizeof command, MPI_BYTE, 0, TR_TAG_COMMAND, summary,
                 (int)sizeof *summary, MPI_BYTE, 0, TR_TAG_SUMMARY, link->comm, MPI_STATUS_IGNORE);
    tr_stats_enter(client->access->stats, TR_PHASE_IDLE);
    for (size_t i = 0; i < summary->entry_count; i++)
        tr_stats_adopt(client->access->stats, &summary->entries[i]);
    if (link->rank == 1) { /* One client speaks for each server. */
        client->access->stats->raw_bytes += summary->raw_bytes;
        client->access->stats->compressed_bytes += summary->compressed_bytes;
    }
    if (rc != TR_OK || summary->error.status == TR_OK) return rc;
    *err = summary->error;
    return tr_fail_within(err, "on the servers");
}

tr_call *tr_call_reserve(tr_link *link, int64_t bytes, char **room) {
    tr_call wanted = {.command.verb = TR_COMMAND_TASK, .room_bytes = tr_pages_size(bytes)};
    tr_call *call = malloc(sizeof *call);
    if (!call || !wait_for_room(link, &wanted)) {
        free(call);
        return NULL;
    }
    *call = wanted;
    *room = link->members->staging[wanted.command.kind].data + wanted.command.offset;
    return call;
}

void tr_call_post(tr_link *link, tr_call *call) {
    tr_staging_filled(&link->members->staging[call->command.kind], call->command.offset,
                      call->room_bytes);
    post(link, call);
}

void tr_call_cancel(tr_link *link, tr_call *call) {
    if (call)
        tr_staging_release(&link->members->staging[call->command.kind], call->command.offset,
                           call->room_bytes);
    free(call);
}

bool tr_call_answered(tr_link *link, tr_call *call, bool wait) { return collect(link, call, wait); }

tr_status tr_call_finish(tr_link *link, tr_call *call, double *seconds, tr_error *err) {
    collect(link, call, true);
    tr_call **at = &link->calls;
    while (*at != call) at = &(*at)->next;
    *at = call->next;
    *seconds += call->reply.seconds;
    *err = call->reply.error;
    free(call);
    return err->status == TR_OK ? TR_OK : tr_fail_within(err, "on the servers");
}
