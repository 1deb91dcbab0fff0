#include "file/chunk_writer.h"

#include "base/error.h"
#include "plan/tiling.h"

#include <stdlib.h>
#include <string.h>

/* What an aggregator compresses before it asks for addresses. */
#define STORE_BYTES (32 * TR_MIB)

/* Chunks on their way: one round's in the background, and otherwise all since the last store. */
typedef struct tr_chunk_batch {
    struct tr_chunk_batch *next;
    tr_chunk_writer *writer;
    tr_pages data; /* In the background: the blocks, and then their chunks. */
    int64_t used_bytes, charged_bytes;
    tr_message entries;
    size_t block_count;
    tr_block blocks[];
} batch;

static int64_t chunk_size(const tr_variable *v) { return tr_product(v->rank, v->compress.chunk); }

static int64_t raw_bytes(const tr_chunk_writer *w, const tr_block *block) {
    return tr_length(block->positions) * w->variables[block->variable].type->bytes;
}

/* Make room for `more` bytes after those that are used. */
static tr_status grow(tr_pages *pages, int64_t used, int64_t more, tr_error *err) {
    if (used + more <= pages->bytes) return TR_OK;
    tr_pages larger = {0};
    tr_status rc = tr_pages_reserve(&larger, 2 * used + more, err);
    if (rc != TR_OK) return rc;
    if (used > 0) memcpy(larger.data, pages->data, (size_t)used);
    tr_pages_free(pages);
    *pages = larger;
    return TR_OK;
}

/* Add the blocks' chunks to the writer's `packed`. */
static tr_status compress(batch *b, const tr_block *blocks, size_t count, tr_error *err) {
    tr_chunk_writer *w = b->writer;
    tr_status rc = TR_OK;
    for (const tr_block *block = blocks; block < blocks + count; block++) {
        const tr_variable *v = &w->variables[block->variable];
        int64_t size = chunk_size(v), bytes = v->type->bytes;
        for (int64_t done = 0; rc == TR_OK && done < tr_length(block->positions); done += size) {
            if (block->trimmed && tr_elements_are(block->data + done * bytes, size, v->fill, bytes))
                continue;
            tr_chunk_entry entry = {
                (int64_t)block->variable, (block->positions.first + done) / size, {0, 0}};
            rc = grow(&w->packed, b->used_bytes, tr_compress_bound(size * bytes), err);
            if (rc == TR_OK)
                rc = tr_compress(&w->compressor, &v->compress, block->data + done * bytes, size,
                                 bytes, w->packed.data + b->used_bytes, &entry.place.bytes, err);
            b->used_bytes += entry.place.bytes;
            tr_message_append(&b->entries, &entry, sizeof entry);
        }
    }
    return rc == TR_OK && b->entries.failed ? tr_fail_memory(err) : rc;
}

/* The chunks replace what was compressed, so the batch keeps within what it was charged. */
static tr_status compress_in_background(void *context, tr_error *err) {
    batch *b = context;
    tr_status rc = compress(b, b->blocks, b->block_count, err);
    if (rc == TR_OK) rc = tr_pages_reserve(&b->data, b->used_bytes, err);
    if (rc == TR_OK && b->used_bytes)
        memcpy(b->data.data, b->writer->packed.data, (size_t)b->used_bytes);
    return rc;
}

static tr_status hand_over(batch *b, const tr_block *blocks, size_t count, tr_error *err) {
    const tr_chunk_writer *w = b->writer;
    int64_t bytes = 0;
    for (size_t i = 0; i < count; i++) bytes += raw_bytes(w, &blocks[i]);
    b->charged_bytes = tr_pages_size(bytes);
    tr_queue_charge(w->queued->queue, b->charged_bytes);
    tr_status rc = tr_pages_reserve(&b->data, bytes, err);
    for (char *copy = b->data.data; rc == TR_OK && b->block_count < count; blocks++) {
        b->blocks[b->block_count] = *blocks;
        b->blocks[b->block_count++].data = memcpy(copy, blocks->data, (size_t)raw_bytes(w, blocks));
        copy += raw_bytes(w, blocks);
    }
    return rc == TR_OK ? tr_queue_run(w->queued, compress_in_background, b, err) : rc;
}

static void free_batches(tr_chunk_writer *w) {
    for (batch *b; (b = w->batches);) {
        w->batches = b->next;
        if (b->charged_bytes) tr_queue_charge(w->queued->queue, -b->charged_bytes);
        tr_pages_free(&b->data);
        tr_message_free(&b->entries);
        free(b);
    }
    w->last = &w->batches;
}

static tr_status reserve(void *context, tr_chunk_entry *entry, tr_error *err) {
    const tr_chunk_writer *w = context;
    const tr_variable *v = &w->variables[entry->variable];
    int64_t start[TR_MAX_DIMS];
    tr_chunk_start(v->rank, v->shape, v->compress.chunk, entry->number, start);
    tr_status rc = w->backend->reserve(w->file, (size_t)entry->variable, start, entry->place.bytes,
                                       &entry->place.offset, err);
    int64_t bytes = v->type->bytes;
    for (int d = 0; d < v->rank; d++) bytes *= tr_min(v->compress.chunk[d], v->shape[d] - start[d]);
    if (v->compress.codec != TR_CODEC_STORED) {
        w->stats->raw_bytes += bytes;
        w->stats->compressed_bytes += entry->place.bytes;
    }
    if (rc == TR_OK && w->checksum)
        tr_data_checksum_place(w->checksum, entry->place.offset, entry->place.bytes);
    return rc;
}

/* Chunks that are neighbours in the file go in one write. */
static tr_status write_batch(const batch *b, const tr_chunk_entry *entries, size_t count,
                             tr_error *err) {
    tr_status rc = TR_OK;
    char *data = b->data.data ? b->data.data : b->writer->packed.data;
    for (size_t i = 0; rc == TR_OK && i < count && entries[i].place.offset >= 0;) {
        int64_t offset = entries[i].place.offset, bytes = 0;
        while (i < count && entries[i].place.offset == offset + bytes)
            bytes += entries[i++].place.bytes;
        rc = tr_storage_transfer(b->writer->storage, offset, data, bytes, err);
        data += bytes;
    }
    return rc;
}

tr_status tr_chunk_writer_store(tr_chunk_writer *w, tr_status rc, tr_error *err) {
    tr_message all = {0};
    for (const batch *b = w->batches; rc == TR_OK && b; b = b->next)
        tr_message_append(&all, b->entries.data, b->entries.size);
    if (all.failed) rc = tr_fail_memory(err);
    tr_chunk_entry *entries = TR_ITEMS(all, tr_chunk_entry);
    size_t count = rc == TR_OK ? TR_ITEM_COUNT(all, tr_chunk_entry) : 0;
    TR_ALSO(rc, err, tr_chunk_index_ask(&w->index, entries, count, next));
    for (const batch *b = w->batches; rc == TR_OK && b; b = b->next) {
        rc = write_batch(b, entries, TR_ITEM_COUNT(b->entries, tr_chunk_entry), err);
        entries += TR_ITEM_COUNT(b->entries, tr_chunk_entry);
    }
    tr_message_free(&all);
    free_batches(w);
    return rc;
}

static tr_status take(tr_chunk_writer *w, const tr_block *blocks, size_t count, tr_error *err) {
    if (w->batches && !w->queued) return compress(w->batches, blocks, count, err);
    batch *b = calloc(1, sizeof *b + (w->queued ? count * sizeof *blocks : 0));
    if (!b) return tr_fail_memory(err);
    b->writer = w;
    *w->last = b;
    w->last = &b->next;
    return w->queued ? hand_over(b, blocks, count, err) : compress(b, blocks, count, err);
}

static tr_status transfer(tr_driver *driver, const tr_block *blocks, size_t count, tr_error *err) {
    tr_chunk_writer *w = (tr_chunk_writer *)driver;
    tr_status rc = count > 0 ? take(w, blocks, count, err) : TR_OK;
    if (w->queued) return rc;
    if (rc != TR_OK) free_batches(w);
    return ++w->rounds % w->rounds_a_store == 0 ? tr_chunk_writer_store(w, rc, err) : rc;
}

static tr_status finish(tr_driver *driver, tr_error *err) {
    tr_chunk_writer *w = (tr_chunk_writer *)driver;
    return w->queued || w->rounds % w->rounds_a_store == 0 ? TR_OK
                                                           : tr_chunk_writer_store(w, TR_OK, err);
}

void tr_chunk_writer_begin(tr_chunk_writer *w, int64_t buffer_bytes) {
    w->driver = (tr_driver){.transfer = transfer, .finish = finish, .lockstep = true};
    w->index = (tr_chunk_index){.look_up = reserve, .context = w};
    w->rounds = 0;
    w->rounds_a_store = tr_max(1, STORE_BYTES / buffer_bytes);
    w->last = &w->batches;
}

void tr_chunk_writer_free(tr_chunk_writer *w) {
    free_batches(w);
    tr_compressor_free(&w->compressor);
    tr_pages_free(&w->packed);
}
