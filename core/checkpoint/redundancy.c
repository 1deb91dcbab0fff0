#include "checkpoint/redundancy.h"

#include <string.h>

tr_status tr_redundancy_reserve(tr_redundancy *r, tr_error *err) {
    bool exchanges = r->manifest.nodes > 1 || !r->writers.saving;
    return tr_pages_reserve(&r->messages, exchanges ? 2 * TR_MESSAGE_BYTES : TR_BLOCK_BYTES, err);
}

const tr_save_client *tr_redundancy_client(const tr_redundancy *r, int index) {
    for (size_t i = 0; i < r->client_count; i++)
        if (r->clients[i].place.index == index) return &r->clients[i];
    return NULL;
}

void tr_redundancy_free(tr_redundancy *r) {
    tr_group_close(&r->group);
    tr_writers_free(&r->writers);
    tr_pages_free(&r->messages);
    tr_arena_free(&r->arena);
}

void tr_file_source_open(tr_file_source *source, const tr_save_client *client,
                         tr_rank_file_name name, int64_t bytes) {
    *source = (tr_file_source){.bytes = client->serialized};
    if (source->bytes.read) return;
    tr_path path;
    tr_error *err = &source->failure;
    if (tr_rank_file_path(client->folder, name, &path, err) == TR_OK &&
        tr_layered_open(path.text, bytes, &source->file, err) == TR_OK)
        source->bytes = tr_layered_bytes(source->file);
}

void tr_file_source_read(tr_file_source *source, int64_t offset, char *data, int64_t bytes) {
    int64_t real = tr_max(0, tr_min(bytes, source->bytes.size - offset));
    if (source->failure.status != TR_OK ||
        (real > 0 &&
         source->bytes.read(source->bytes.context, offset, data, real, &source->failure) != TR_OK))
        real = 0;
    memset(data + real, 0, (size_t)(bytes - real));
}

void tr_file_source_close(tr_file_source *source) {
    tr_layered_close(source->file);
    source->file = NULL;
}
