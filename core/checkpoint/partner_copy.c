/* Copying rank files between processes, a message at a time. */
#include "checkpoint/redundancy.h"

#include "comm/tags.h"

typedef struct channel {
    bool sends;
    tr_copies left;
    int64_t offset, length; /* Of the message in flight. */
    char *buffer;
    tr_file_source source;
    tr_writer *writer;
} channel;

static void start_message(tr_redundancy *r, const tr_group *group, channel *c,
                          MPI_Request *request) {
    if (c->left.count == 0) return;
    const tr_copy *copy = c->left.items;
    c->length = tr_min(TR_MESSAGE_BYTES, copy->bytes - c->offset);
    if (c->sends) {
        if (c->offset == 0) tr_file_source_open(&c->source, copy->client, copy->name, copy->bytes);
        tr_file_source_read(&c->source, c->offset, c->buffer, c->length);
        MPI_Isend(c->buffer, (int)c->length, MPI_BYTE, copy->peer, TR_TAG_CHECKPOINT, group->comm,
                  request);
        return;
    }
    /* A restore may fetch a rank's data from its copy. */
    tr_rank_file_name name = copy->name;
    if (!r->writers.saving && name.kind == TR_FILE_COPY) name.kind = TR_FILE_DATA;
    if (c->offset == 0)
        c->writer = tr_writer_open(&r->writers, copy->client->folder, name, copy->bytes);
    MPI_Irecv(c->buffer, (int)c->length, MPI_BYTE, copy->peer, TR_TAG_CHECKPOINT, group->comm,
              request);
}

static void end_message(channel *c) {
    tr_copy *copy = c->left.items;
    tr_writer_append(c->writer, c->buffer, c->length);
    c->offset += c->length;
    if (c->offset < copy->bytes) return;
    copy->intact = c->writer && tr_writer_checksum(c->writer) == copy->checksum;
    tr_writer_close(c->writer, copy->intact);
    tr_file_source_close(&c->source);
    c->left = (tr_copies){c->left.count - 1, copy + 1};
    c->offset = 0;
}

void tr_partner_copy(tr_redundancy *r, const tr_group *group, tr_copies sends, tr_copies receives) {
    if (sends.count + receives.count == 0) return;
    channel channels[2] = {
        {.left = receives, .buffer = r->messages.data},
        {.sends = true, .left = sends, .buffer = r->messages.data + TR_MESSAGE_BYTES}};
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    for (int i = 0; i < 2; i++) start_message(r, group, &channels[i], &requests[i]);
    for (;;) {
        int i;
        MPI_Waitany(2, requests, &i, MPI_STATUS_IGNORE);
        if (i == MPI_UNDEFINED) return;
        end_message(&channels[i]);
        start_message(r, group, &channels[i], &requests[i]);
    }
}
