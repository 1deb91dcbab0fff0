/* Copying rank files between ranks, a block at a time. Each rank sends one rank file and receives
 * one at once, both in rising order. So the lowest rank file that is left can always move. */
#include "checkpoint/rank_files.h"

#include "comm/tags.h"

typedef struct channel {
    bool sends;
    size_t rank_file;
    int64_t offset, length; /* Of the block in flight. */
    char *block;
    tr_rank_file_reader *reader;
    tr_rank_file_writer *writer;
    uint64_t sum;
} channel;

static bool is_mine(const tr_copy_route *route, const channel *l, int rank) {
    return route->from >= 0 && (l->sends ? route->from : route->to) == rank;
}

static void start_block(tr_save_state *state, const tr_copy_route *routes, size_t count, channel *l,
                        MPI_Request *request) {
    const tr_group *group = state->group;
    while (l->rank_file < count && !is_mine(&routes[l->rank_file], l, group->rank)) l->rank_file++;
    if (l->rank_file == count) return;
    const tr_copy_route *route = &routes[l->rank_file];
    l->length = tr_min(TR_BLOCK_BYTES, state->manifest.rank_files[l->rank_file].bytes - l->offset);
    if (l->sends) {
        if (l->offset == 0) l->reader = tr_reader_open(state, l->rank_file, route->from_copy);
        tr_reader_read(state, l->reader, l->offset, l->block, l->length);
        MPI_Isend(l->block, (int)l->length, MPI_BYTE, route->to, TR_TAG_CHECKPOINT, group->comm,
                  request);
    } else {
        if (l->offset == 0) l->writer = tr_writer_open(state, l->rank_file, route->to_copy);
        l->block = tr_writer_buffer(state, l->writer, l->length);
        MPI_Irecv(l->block, (int)l->length, MPI_BYTE, route->from, TR_TAG_CHECKPOINT, group->comm,
                  request);
    }
}

static void end_block(tr_save_state *state, channel *l) {
    if (!l->sends) {
        l->sum = tr_checksum(l->sum, l->block, l->length);
        tr_writer_put(state, l->writer, l->block, l->length);
    }
    l->offset += l->length;
    if (l->offset < state->manifest.rank_files[l->rank_file].bytes) return;
    tr_reader_close(l->reader);
    tr_writer_close(state, l->writer, l->sum, true);
    *l = (channel){.sends = l->sends, .rank_file = l->rank_file + 1, .block = l->block};
}

void tr_partner_copy(tr_save_state *state, const tr_copy_route *routes, size_t count) {
    if (state->group->size == 1) return; /* One rank made no copies. */
    channel channels[2] = {{.sends = false}, {.sends = true, .block = state->messages->data}};
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    for (int i = 0; i < 2; i++) start_block(state, routes, count, &channels[i], &requests[i]);
    for (;;) {
        int i;
        MPI_Waitany(2, requests, &i, MPI_STATUS_IGNORE);
        if (i == MPI_UNDEFINED) return;
        end_block(state, &channels[i]);
        start_block(state, routes, count, &channels[i], &requests[i]);
    }
}
