#include "checkpoint/rank_writer.h"

#include "base/error.h"
#include "checkpoint/sharing.h"

#include <string.h>

#define BUFFER_BYTES (4 * TR_MIB)

struct tr_writer {
    tr_writer *next;
    tr_writers *all;
    tr_block_table *table, *old; /* The latter may be NULL. */
    tr_block_sum sum;
    int64_t block, likely; /* The next, and where the old table probably has it. */
    int64_t written;       /* To the file, or to the queue. */
    char *room;            /* New blocks, and after them the beginning of the next block. */
    int64_t staged, begun;
    bool kept;
    tr_storage storage;
    tr_queue_request queued;
};

void tr_writers_note(tr_writers *all, tr_status status, const tr_error *err) {
    if (status != TR_OK && all->failure.status == TR_OK) all->failure = *err;
}

static bool works(const tr_writer *w) { return w && w->all->failure.status == TR_OK; }

static void run(tr_writer *w, tr_task task) {
    tr_error err;
    if (works(w))
        tr_writers_note(
            w->all, w->all->queue ? tr_queue_run(&w->queued, task, w, &err) : task(w, &err), &err);
}

static tr_status create(void *context, tr_error *err) {
    tr_writer *w = context;
    return tr_temporary_create(&w->storage, w->table->bytes, err);
}

static tr_status publish(void *context, tr_error *err) {
    tr_writer *w = context;
    tr_status rc = tr_share_blocks(w->table, w->old, &w->storage, w->written, err);
    if (rc == TR_OK) rc = tr_temporary_publish(&w->storage, err);
    if (rc == TR_OK && w->all->saving) tr_block_table_complete(w->table);
    return rc;
}

static tr_block_table *take_table(tr_writers *all, tr_rank_file_name name) {
    for (tr_block_table **link = &all->tables, *table; (table = *link); link = &table->next) {
        if (table->name.kind != name.kind || table->name.number != name.number ||
            table->chain != all->chain)
            continue;
        *link = table->next;
        tr_block_table_check(table);
        return table;
    }
    return NULL;
}

tr_writer *tr_writer_open(tr_writers *all, const char *folder, tr_rank_file_name name,
                          int64_t bytes) {
    tr_error err;
    tr_path path;
    if (all->failure.status == TR_OK)
        tr_writers_note(all, tr_rank_file_path(folder, name, &path, &err), &err);
    if (all->failure.status != TR_OK) return NULL;
    tr_writer *w = TR_NEW(&all->arena, tr_writer, 1);
    const char *temporary = tr_arena_printf(&all->arena, "%s.partial", path.text);
    tr_block_table *table = w && temporary ? tr_block_table_create(name, &path, bytes) : NULL;
    if (!table) {
        tr_writers_note(all, tr_fail_memory(&err), &err);
        return NULL;
    }
    /* Blocks and offsets are aligned, so bypassing the page cache needs no bounce buffer. */
    *w = (tr_writer){
        .next = all->list,
        .all = all,
        .table = table,
        .old = take_table(all, name),
        .sum.version = all->version,
        .storage = {.path = temporary, .name = table->path.text, .uncached = all->saving},
        .queued = {.queue = all->queue, .storage = &w->storage}};
    table->chain = all->chain;
    table->lacks_links = w->old && w->old->lacks_links;
    all->list = w;
    run(w, create);
    return w;
}

static bool make_room(tr_writer *w) {
    tr_writers *all = w->all;
    if (w->room) return true;
    int64_t bytes = tr_min(BUFFER_BYTES, w->table->bytes - w->block * TR_BLOCK_BYTES);
    tr_error err;
    if (all->queue)
        w->room = tr_queue_buffer(&w->queued, bytes);
    else if (tr_pages_reserve(&all->buffer, bytes, &err) == TR_OK)
        w->room = all->buffer.data;
    if (!w->room) tr_writers_note(all, tr_fail_memory(&err), &err);
    return w->room;
}

static void flush(tr_writer *w) {
    tr_error err;
    if (!works(w) || w->staged == 0) return;
    tr_copy_streaming_end();
    tr_writers_note(w->all,
                    w->all->queue
                        ? tr_queue_write(&w->queued, w->written, w->room, w->staged, &err)
                        : tr_storage_transfer(&w->storage, w->written, w->room, w->staged, &err),
                    &err);
    w->written += w->staged;
    w->staged = 0;
    w->room = NULL;
}

/* `data` is the whole next block, and may be in the room already. */
static void add_block(tr_writer *w, const char *data, int64_t bytes) {
    tr_fingerprint fingerprint = tr_block_sum_add(&w->sum, data, bytes);
    int64_t same = w->old ? tr_block_table_find(w->old, fingerprint, w->likely) : -1;
    w->likely = (same >= 0 ? same : w->likely) + 1;
    if (same >= 0) {
        w->table->blocks[w->block++] = w->old->blocks[same];
        return;
    }
    if (!make_room(w)) return;
    if (data != w->room + w->staged) tr_copy_streaming(w->room + w->staged, data, bytes);
    w->table->blocks[w->block++] =
        (tr_stored_block){fingerprint, w->written + w->staged, TR_NEW_BLOCK};
    w->staged += bytes;
    if (w->staged == BUFFER_BYTES) flush(w);
}

void tr_writer_append(tr_writer *w, const char *data, int64_t bytes) {
    for (int64_t taken; works(w) && bytes > 0; data += taken, bytes -= taken) {
        int64_t length = tr_block_bytes(w->table, w->block);
        taken = tr_min(bytes, length - w->begun);
        if (taken == length) {
            add_block(w, data, length);
        } else if (make_room(w)) {
            memcpy(w->room + w->staged + w->begun, data, (size_t)taken);
            w->begun = (w->begun + taken) % length;
            if (w->begun == 0) add_block(w, w->room + w->staged, length);
        }
    }
}

void tr_writer_append_all(tr_writer *w, const tr_bytes *source, char *scratch) {
    for (int64_t at = 0; works(w) && at < source->size; at += TR_BLOCK_BYTES) {
        int64_t bytes = tr_min(TR_BLOCK_BYTES, source->size - at);
        const char *data = source->find ? source->find(source->context, at, bytes) : NULL;
        tr_error err;
        if (!data)
            tr_writers_note(w->all, source->read(source->context, at, scratch, bytes, &err), &err);
        tr_writer_append(w, data ? data : scratch, bytes);
    }
}

uint64_t tr_writer_checksum(const tr_writer *w) { return w ? w->sum.value : 0; }

void tr_writer_close(tr_writer *w, bool keep) {
    if (!w) return;
    w->kept = keep;
    if (keep) flush(w);
    if (w->all->queue) tr_queue_submit(&w->queued);
    if (keep) run(w, publish);
}

bool tr_writers_done(const tr_writers *all) {
    for (tr_writer *w = all->list; all->queue && w; w = w->next)
        if (!tr_queue_request_done(&w->queued, 0)) return false;
    return true;
}

void tr_writers_wait(tr_writers *all) {
    tr_error err;
    for (tr_writer *w = all->list; all->queue && w; w = w->next)
        tr_writers_note(all, tr_queue_request_wait(&w->queued, &err), &err);
}

tr_status tr_writers_finish(tr_writers *all, double *seconds, tr_error *err) {
    tr_writers_wait(all);
    for (tr_writer *w = all->list; w; w = w->next) {
        *seconds += w->queued.busy_seconds;
        bool stored = works(w) && w->kept;
        if (!stored) tr_temporary_abandon(&w->storage);
        tr_block_table_free(w->old);
        if (stored && all->saving) {
            w->table->next = all->tables;
            all->tables = w->table;
        } else {
            tr_block_table_free(w->table);
        }
    }
    all->list = NULL;
    tr_arena_reset(&all->arena);
    tr_status rc = tr_fail_as(err, &all->failure);
    all->failure.status = TR_OK;
    return rc;
}

void tr_writers_forget(tr_writers *all) {
    for (tr_block_table *table; (table = all->tables); tr_block_table_free(table))
        all->tables = table->next;
}

void tr_writers_free(tr_writers *all) {
    tr_writers_forget(all);
    tr_arena_free(&all->arena);
    tr_pages_free(&all->buffer);
}
