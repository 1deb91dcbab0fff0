/* The tr_shard_store: what an I/O rank does with whole chunks. */
#ifndef TR_ZARR_SHARDS_H
#define TR_ZARR_SHARDS_H

#include "zarr/layout.h"

typedef struct tr_zarr_shard {
    char *key; /* Its path within the store; NULL if this holds no shard. */
    int fd;    /* Negative if the shard has no file. */
    int64_t file_bytes, entry_count;
    tr_zarr_buffer index; /* Of tr_zarr_entry. */
} tr_zarr_shard;

/* Chunks come in C order, which goes back and forth between the shards of another shape. */
enum { TR_ZARR_OPEN_SHARDS = 32 };

typedef struct tr_zarr_store {
    tr_open how;
    tr_zarr_coder coder;
    tr_zarr_buffer encoded;
    /* When writing: the first shard is the open one, and its last bytes are still in `encoded`. */
    tr_zarr_shard shards[TR_ZARR_OPEN_SHARDS];
    int64_t pending_bytes;
    tr_zarr_codecs index_codecs;
    /* When reading. */
    size_t newest;
    tr_zarr_buffer records; /* A decoded chunk of which one record is wanted. */
} tr_zarr_store;

tr_status tr_zarr_put(void *store, const void *description, int64_t number, const void *chunk,
                      int64_t *stored_bytes, tr_error *err);
/* Add the index to the shard that is being written, if there is one, and close it. */
tr_status tr_zarr_complete_shard(tr_zarr_store *store, tr_error *err);

tr_status tr_zarr_get(void *store, const void *description, int64_t number, void *chunk,
                      tr_error *err);
/* Close it, and keep only its index's memory. */
void tr_zarr_forget_shard(tr_zarr_shard *shard);

#endif
