#include "checkpoint/pieces.h"

#include "base/error.h"
#include "checkpoint/file.h"

#include <stdlib.h>

struct tr_sink {
    tr_sink *next;
    size_t piece;
    int64_t bytes, offset;
    tr_storage storage;
    tr_queue_request queued;
};

struct tr_spring {
    tr_bytes bytes; /* Of an image, or of */
    tr_piece_file file;
};

tr_status tr_workshop_reserve(tr_workshop *shop, tr_error *err) {
    tr_status rc = tr_pages_reserve(shop->block, TR_BLOCK_BYTES, err);
    if (rc != TR_OK || shop->group->size == 1) return rc;
    return tr_pages_reserve(shop->messages, 2 * TR_BLOCK_BYTES, err);
}

void tr_workshop_note(tr_workshop *shop, tr_status status, const tr_error *err) {
    if (status != TR_OK && shop->failure.status == TR_OK) shop->failure = *err;
}

static bool has_failed(const tr_workshop *shop) { return shop->failure.status != TR_OK; }

static void note_no_memory(tr_workshop *shop) {
    tr_error err;
    tr_workshop_note(shop, tr_fail_memory(&err), &err);
}

bool tr_workshop_done(const tr_workshop *shop) {
    for (tr_sink *sink = shop->sinks; shop->stage && sink; sink = sink->next)
        if (!tr_queue_request_done(&sink->queued, 0)) return false;
    return true;
}

void tr_workshop_wait(tr_workshop *shop) {
    tr_error err;
    for (tr_sink *sink = shop->sinks; shop->stage && sink; sink = sink->next)
        tr_workshop_note(shop, tr_queue_request_wait(&sink->queued, &err), &err);
}

tr_status tr_workshop_finish(tr_workshop *shop, double *seconds, tr_error *err) {
    tr_workshop_wait(shop);
    for (tr_sink *sink = shop->sinks; sink; sink = sink->next) {
        *seconds += sink->queued.busy_seconds;
        if (has_failed(shop)) tr_draft_abandon(&sink->storage);
    }
    shop->sinks = NULL;
    tr_status own = shop->failure.status;
    if (own != TR_OK) *err = shop->failure;
    /* What a failed rank sends does not match its checksum, so its own error is the cause. */
    tr_status rc = tr_group_agree(shop->group, own == TR_ERR_CORRUPT ? TR_OK : own, err);
    return rc == TR_OK ? tr_group_agree(shop->group, own, err) : rc;
}

static tr_status create(void *context, tr_error *err) {
    tr_sink *sink = context;
    return tr_draft_create(&sink->storage, sink->bytes, err);
}

static tr_status publish(void *context, tr_error *err) {
    return tr_draft_publish(&((tr_sink *)context)->storage, err);
}

static void run(tr_workshop *shop, tr_sink *sink, tr_task task) {
    tr_error err;
    if (has_failed(shop)) return;
    tr_workshop_note(
        shop, shop->stage ? tr_queue_run(&sink->queued, task, sink, &err) : task(sink, &err), &err);
}

static const tr_ward *find_ward(const tr_workshop *shop, int rank) {
    const tr_ward *ward = shop->wards;
    while (ward->rank != rank) ward++;
    return ward;
}

static const char *folder_for(const tr_workshop *shop, size_t piece, bool copy) {
    if (!shop->wards) return shop->folder.text;
    if (piece >= (size_t)shop->manifest.ranks)
        return find_ward(shop, tr_placement_user(&shop->placement, piece))->folder;
    return find_ward(shop, copy ? shop->placement.partners[piece] : (int)piece)->folder;
}

tr_sink *tr_sink_open(tr_workshop *shop, size_t piece, bool copy) {
    tr_error err;
    tr_path path;
    const char *folder = folder_for(shop, piece, copy);
    tr_workshop_note(shop, tr_piece_path(folder, shop->manifest.ranks, piece, copy, &path, &err),
                     &err);
    if (has_failed(shop)) return NULL;
    tr_sink *sink = TR_NEW(&shop->arena, tr_sink, 1);
    const char *name = tr_arena_text(&shop->arena, path.text);
    const char *draft = tr_arena_printf(&shop->arena, "%s.partial", path.text);
    if (!sink || !name || !draft) {
        note_no_memory(shop);
        return NULL;
    }
    /* What a restore fetches is read again at once, so only a save bypasses the page cache. Blocks
     * and offsets are aligned, so it never needs a bounce buffer. */
    *sink = (tr_sink){.next = shop->sinks,
                      .piece = piece,
                      .bytes = shop->manifest.pieces[piece].bytes,
                      .storage = {.path = draft, .name = name, .uncached = shop->wards != NULL},
                      .queued = {.queue = shop->stage, .storage = &sink->storage}};
    shop->sinks = sink;
    run(shop, sink, create);
    return sink;
}

char *tr_sink_room(tr_workshop *shop, tr_sink *sink, int64_t bytes) {
    if (!shop->stage || has_failed(shop)) return shop->block->data;
    char *room = tr_queue_buffer(&sink->queued, bytes);
    if (!room) note_no_memory(shop);
    return room ? room : shop->block->data;
}

void tr_sink_put(tr_workshop *shop, tr_sink *sink, char *room, int64_t bytes) {
    tr_error err;
    if (has_failed(shop)) return;
    tr_workshop_note(shop,
                     shop->stage
                         ? tr_queue_write(&sink->queued, sink->offset, room, bytes, &err)
                         : tr_storage_transfer(&sink->storage, sink->offset, room, bytes, &err),
                     &err);
    sink->offset += bytes;
}

void tr_sink_close(tr_workshop *shop, tr_sink *sink, uint64_t checksum, bool known) {
    if (!sink) return;
    if (shop->stage) tr_queue_submit(&sink->queued);
    tr_piece *piece = &shop->manifest.pieces[sink->piece];
    tr_error err;
    if (!known) piece->checksum = checksum;
    if (piece->checksum != checksum)
        tr_workshop_note(shop, tr_fail_checksum(sink->storage.name, &err), &err);
    run(shop, sink, publish);
}

void tr_workshop_write_image(tr_workshop *shop, const tr_ward *ward) {
    tr_spring spring = {.bytes = ward->image};
    tr_sink *sink = tr_sink_open(shop, (size_t)ward->rank, false);
    uint64_t sum = 0;
    int64_t total = ward->image.size;
    for (int64_t offset = 0; !has_failed(shop) && offset < total; offset += TR_BLOCK_BYTES) {
        int64_t bytes = tr_min(TR_BLOCK_BYTES, total - offset);
        char *room = tr_sink_room(shop, sink, bytes);
        for (int64_t done = 0; done < bytes; done += TR_STEP_BYTES) {
            int64_t step = tr_min(TR_STEP_BYTES, bytes - done);
            tr_spring_read(shop, &spring, offset + done, room + done, step);
            sum = tr_checksum(sum, room + done, step);
        }
        tr_sink_put(shop, sink, room, bytes);
    }
    tr_sink_close(shop, sink, sum, false);
}

tr_spring *tr_spring_open(tr_workshop *shop, size_t piece, bool copy) {
    tr_spring *spring = calloc(1, sizeof *spring);
    if (!spring) note_no_memory(shop);
    if (spring && shop->wards) spring->bytes = find_ward(shop, (int)piece)->image;
    if (!spring || shop->wards) return spring;
    tr_error err;
    tr_path path;
    tr_status rc = tr_piece_path(shop->folder.text, shop->manifest.ranks, piece, copy, &path, &err);
    if (rc == TR_OK)
        rc = tr_piece_file_open(&spring->file, path.text, shop->manifest.pieces[piece].bytes, &err);
    if (rc == TR_OK) spring->bytes = tr_piece_file_bytes(&spring->file);
    tr_workshop_note(shop, rc, &err);
    return spring;
}

void tr_spring_read(tr_workshop *shop, tr_spring *spring, int64_t offset, char *data,
                    int64_t bytes) {
    int64_t size = spring ? spring->bytes.size : 0;
    int64_t real = tr_max(0, tr_min(bytes, size - offset));
    memset(data + real, 0, (size_t)(bytes - real));
    if (real == 0) return;
    tr_error err;
    tr_workshop_note(shop, spring->bytes.read(spring->bytes.context, offset, data, real, &err),
                     &err);
}

void tr_spring_close(tr_spring *spring) {
    if (spring) tr_piece_file_close(&spring->file);
    free(spring);
}
