#include "checkpoint/rank_files.h"

#include "base/error.h"
#include "checkpoint/file.h"

#include <stdlib.h>

struct tr_rank_file_writer {
    tr_rank_file_writer *next;
    size_t rank_file;
    int64_t bytes, offset;
    tr_storage storage;
    tr_queue_request queued;
};

struct tr_rank_file_reader {
    tr_bytes bytes; /* Of a serialized state, or of */
    tr_stored_file file;
};

tr_status tr_save_state_reserve(tr_save_state *state, tr_error *err) {
    tr_status rc = tr_pages_reserve(state->block, TR_BLOCK_BYTES, err);
    if (rc != TR_OK || state->group->size == 1) return rc;
    return tr_pages_reserve(state->messages, 2 * TR_BLOCK_BYTES, err);
}

void tr_save_state_note(tr_save_state *state, tr_status status, const tr_error *err) {
    if (status != TR_OK && state->failure.status == TR_OK) state->failure = *err;
}

static bool has_failed(const tr_save_state *state) { return state->failure.status != TR_OK; }

static void note_no_memory(tr_save_state *state) {
    tr_error err;
    tr_save_state_note(state, tr_fail_memory(&err), &err);
}

bool tr_save_state_done(const tr_save_state *state) {
    for (tr_rank_file_writer *writer = state->writers; state->queue && writer;
         writer = writer->next)
        if (!tr_queue_request_done(&writer->queued, 0)) return false;
    return true;
}

void tr_save_state_wait(tr_save_state *state) {
    tr_error err;
    for (tr_rank_file_writer *writer = state->writers; state->queue && writer;
         writer = writer->next)
        tr_save_state_note(state, tr_queue_request_wait(&writer->queued, &err), &err);
}

tr_status tr_save_state_finish(tr_save_state *state, double *seconds, tr_error *err) {
    tr_save_state_wait(state);
    for (tr_rank_file_writer *writer = state->writers; writer; writer = writer->next) {
        *seconds += writer->queued.busy_seconds;
        if (has_failed(state)) tr_temporary_abandon(&writer->storage);
    }
    state->writers = NULL;
    tr_status own = state->failure.status;
    if (own != TR_OK) *err = state->failure;
    /* What a failed rank sends does not match its checksum, so its own error is the cause. */
    tr_status rc = tr_group_agree(state->group, own == TR_ERR_CORRUPT ? TR_OK : own, err);
    return rc == TR_OK ? tr_group_agree(state->group, own, err) : rc;
}

static tr_status create(void *context, tr_error *err) {
    tr_rank_file_writer *writer = context;
    return tr_temporary_create(&writer->storage, writer->bytes, err);
}

static tr_status publish(void *context, tr_error *err) {
    return tr_temporary_publish(&((tr_rank_file_writer *)context)->storage, err);
}

static void run(tr_save_state *state, tr_rank_file_writer *writer, tr_task task) {
    tr_error err;
    if (has_failed(state)) return;
    tr_save_state_note(state,
                       state->queue ? tr_queue_run(&writer->queued, task, writer, &err)
                                    : task(writer, &err),
                       &err);
}

static const tr_save_client *find_client(const tr_save_state *state, int rank) {
    const tr_save_client *client = state->clients;
    while (client->rank != rank) client++;
    return client;
}

static const char *folder_for(const tr_save_state *state, size_t rank_file, bool copy) {
    if (!state->clients) return state->folder.text;
    if (rank_file >= (size_t)state->manifest.ranks)
        return find_client(state, tr_placement_user(&state->placement, rank_file))->folder;
    return find_client(state, copy ? state->placement.partners[rank_file] : (int)rank_file)->folder;
}

tr_rank_file_writer *tr_writer_open(tr_save_state *state, size_t rank_file, bool copy) {
    tr_error err;
    tr_path path;
    const char *folder = folder_for(state, rank_file, copy);
    tr_save_state_note(
        state, tr_rank_file_path(folder, state->manifest.ranks, rank_file, copy, &path, &err),
        &err);
    if (has_failed(state)) return NULL;
    tr_rank_file_writer *writer = TR_NEW(&state->arena, tr_rank_file_writer, 1);
    const char *name = tr_arena_text(&state->arena, path.text);
    const char *temporary = tr_arena_printf(&state->arena, "%s.partial", path.text);
    if (!writer || !name || !temporary) {
        note_no_memory(state);
        return NULL;
    }
    /* What a restore fetches is read again at once, so only a save bypasses the page cache. Blocks
     * and offsets are aligned, so it never needs a bounce buffer. */
    *writer = (tr_rank_file_writer){
        .next = state->writers,
        .rank_file = rank_file,
        .bytes = state->manifest.rank_files[rank_file].bytes,
        .storage = {.path = temporary, .name = name, .uncached = state->clients != NULL},
        .queued = {.queue = state->queue, .storage = &writer->storage}};
    state->writers = writer;
    run(state, writer, create);
    return writer;
}

char *tr_writer_buffer(tr_save_state *state, tr_rank_file_writer *writer, int64_t bytes) {
    if (!state->queue || has_failed(state)) return state->block->data;
    char *room = tr_queue_buffer(&writer->queued, bytes);
    if (!room) note_no_memory(state);
    return room ? room : state->block->data;
}

void tr_writer_put(tr_save_state *state, tr_rank_file_writer *writer, char *room, int64_t bytes) {
    tr_error err;
    if (has_failed(state)) return;
    tr_save_state_note(
        state,
        state->queue ? tr_queue_write(&writer->queued, writer->offset, room, bytes, &err)
                     : tr_storage_transfer(&writer->storage, writer->offset, room, bytes, &err),
        &err);
    writer->offset += bytes;
}

void tr_writer_close(tr_save_state *state, tr_rank_file_writer *writer, uint64_t checksum,
                     bool known) {
    if (!writer) return;
    if (state->queue) tr_queue_submit(&writer->queued);
    tr_rank_file *rank_file = &state->manifest.rank_files[writer->rank_file];
    tr_error err;
    if (!known) rank_file->checksum = checksum;
    if (rank_file->checksum != checksum)
        tr_save_state_note(state, tr_fail_checksum(writer->storage.name, &err), &err);
    run(state, writer, publish);
}

void tr_save_state_write_serialized(tr_save_state *state, const tr_save_client *client) {
    tr_rank_file_reader reader = {.bytes = client->serialized};
    tr_rank_file_writer *writer = tr_writer_open(state, (size_t)client->rank, false);
    uint64_t sum = 0;
    int64_t total = client->serialized.size;
    for (int64_t offset = 0; !has_failed(state) && offset < total; offset += TR_BLOCK_BYTES) {
        int64_t bytes = tr_min(TR_BLOCK_BYTES, total - offset);
        char *room = tr_writer_buffer(state, writer, bytes);
        for (int64_t done = 0; done < bytes; done += TR_STEP_BYTES) {
            int64_t step = tr_min(TR_STEP_BYTES, bytes - done);
            tr_reader_read(state, &reader, offset + done, room + done, step);
            sum = tr_checksum(sum, room + done, step);
        }
        tr_writer_put(state, writer, room, bytes);
    }
    tr_writer_close(state, writer, sum, false);
}

tr_rank_file_reader *tr_reader_open(tr_save_state *state, size_t rank_file, bool copy) {
    tr_rank_file_reader *reader = calloc(1, sizeof *reader);
    if (!reader) note_no_memory(state);
    if (reader && state->clients) reader->bytes = find_client(state, (int)rank_file)->serialized;
    if (!reader || state->clients) return reader;
    tr_error err;
    tr_path path;
    tr_status rc =
        tr_rank_file_path(state->folder.text, state->manifest.ranks, rank_file, copy, &path, &err);
    if (rc == TR_OK)
        rc = tr_stored_file_open(&reader->file, path.text,
                                 state->manifest.rank_files[rank_file].bytes, &err);
    if (rc == TR_OK) reader->bytes = tr_stored_file_bytes(&reader->file);
    tr_save_state_note(state, rc, &err);
    return reader;
}

void tr_reader_read(tr_save_state *state, tr_rank_file_reader *reader, int64_t offset, char *data,
                    int64_t bytes) {
    int64_t size = reader ? reader->bytes.size : 0;
    int64_t real = tr_max(0, tr_min(bytes, size - offset));
    memset(data + real, 0, (size_t)(bytes - real));
    if (real == 0) return;
    tr_error err;
    tr_save_state_note(state, reader->bytes.read(reader->bytes.context, offset, data, real, &err),
                       &err);
}

void tr_reader_close(tr_rank_file_reader *reader) {
    if (reader) tr_stored_file_close(&reader->file);
    free(reader);
}
