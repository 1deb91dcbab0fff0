#include "server/server.h"

#include "server/state.h"

#include <stdatomic.h>
#include <time.h>

enum { SHORTEST_NAP_NANOSECONDS = 10000, LONGEST_NAP_NANOSECONDS = 1000000 };

/* MPI would spin while it waits, and take a core's power, or a shared core, from the clients. */
static tr_command await_command(const tr_link *link, int client) {
    for (int64_t nap = SHORTEST_NAP_NANOSECONDS;; nap = tr_min(2 * nap, LONGEST_NAP_NANOSECONDS)) {
        int arrived;
        MPI_Iprobe(client, TR_TAG_COMMAND, link->comm, &arrived, MPI_STATUS_IGNORE);
        if (arrived) break;
        nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
    }
    tr_command command;
    MPI_Recv(&command, (int)sizeof command, MPI_BYTE, client, TR_TAG_COMMAND, link->comm,
             MPI_STATUS_IGNORE);
    atomic_thread_fence(memory_order_acquire);
    return command;
}

static void answer(const tr_link *link, int tag, const void *data, size_t bytes) {
    for (int client = 1; client < link->size; client++)
        MPI_Send(data, (int)bytes, MPI_BYTE, client, tag, link->comm);
}

tr_command tr_server_await(tr_link *link, tr_payloads *payloads) {
    tr_command command = {.verb = TR_COMMAND_STOP};
    for (int client = 1; client < link->size; client++) {
        command = await_command(link, client);
        link->payloads[client - 1] =
            link->members[client - 1].staging[command.kind].data + command.offset;
    }
    *payloads = (tr_payloads){link->payloads, link->size - 1};
    return command;
}

void tr_server_reply(const tr_link *link, const tr_reply *reply) {
    answer(link, TR_TAG_OUTCOME, reply, sizeof *reply);
}

void tr_server_summarise(tr_link *link, const tr_error *outcome, tr_stats *stats) {
    tr_summary *summary = &link->summary;
    summary->error = *outcome;
    summary->raw_bytes = stats->raw_bytes;
    summary->compressed_bytes = stats->compressed_bytes;
    stats->raw_bytes = stats->compressed_bytes = 0;
    summary->entry_count = (size_t)tr_min((int64_t)stats->entry_count, TR_COUNT(summary->entries));
    for (size_t i = 0; i < summary->entry_count; i++) summary->entries[i] = stats->entries[i];
    answer(link, TR_TAG_SUMMARY, summary, sizeof *summary);
}
