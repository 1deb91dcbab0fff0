/* The direct path's driver for writing compressed variables. Every aggregator compresses its own
 * chunks and writes them; the rank that has the file open only hands out addresses. */
#ifndef TR_FILE_CHUNK_WRITER_H
#define TR_FILE_CHUNK_WRITER_H

#include "base/stats.h"
#include "file/checksum.h"
#include "file/chunk_index.h"
#include "filter/codec.h"
#include "storage/queue.h"
#include "twophase/driver.h"

/* Zeroed, it holds nothing. */
typedef struct tr_chunk_writer {
    tr_driver driver;
    tr_chunk_index index;
    const tr_backend *backend;
    void *file; /* On rank 0 of the index's group. */
    const tr_variable *variables;
    tr_storage *storage;
    tr_stats *stats;
    tr_data_checksum *checksum; /* Is told where the chunks lie; or NULL. */
    /* Set when a background thread compresses. Addresses need the other ranks, so the chunks then
     * wait in memory for tr_chunk_writer_store(). */
    tr_queue_request *queued;
    int64_t rounds, rounds_a_store;

    struct tr_chunk_batch *batches, **last; /* Oldest first. */
    tr_compressor compressor;
    tr_pages packed; /* The compressed chunks of the last batch. */
} tr_chunk_writer;

/* The caller then sets the index's group and aggregators, and the fields from `backend` to
 * `queued`. */
void tr_chunk_writer_begin(tr_chunk_writer *writer, int64_t buffer_bytes);

/* Write what is compressed, unless `status` is a failure. All aggregators call it. */
tr_status tr_chunk_writer_store(tr_chunk_writer *writer, tr_status status, tr_error *err);
void tr_chunk_writer_free(tr_chunk_writer *writer);

#endif
