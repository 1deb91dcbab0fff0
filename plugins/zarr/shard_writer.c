/* A shard is written from its first byte to its last: its chunks, and then their index. It needs
 * no temporary name, since no zarr.json reaches it before the commit. */
#include "zarr/shards.h"

#include "support/files.h"
#include "support/pool.h"
#include "zarr/paths.h"

#include <stdlib.h>

/* Smaller chunks are gathered, since a parallel file system is slow at small writes. */
enum { LEAST_WRITE_BYTES = 512 << 10 };

static tr_status result(const tr_zarr_store *store, int code, const char *action, tr_error *err) {
    if (!code) return TR_OK;
    tr_fail_system(err, code, action, store->shards->key);
    if (code == ENOENT)
        tr_fail(err, TR_ERR_IO,
                "this rank cannot see the folder of %s; use a directory that all nodes share",
                store->shards->key);
    return err->status;
}

static tr_status append(tr_zarr_store *store, const void *data, int64_t bytes, tr_error *err) {
    tr_zarr_shard *shard = store->shards;
    int code = tr_file_write(shard->fd, shard->file_bytes, data, bytes);
    shard->file_bytes += bytes;
    return result(store, code, "write", err);
}

static tr_status flush(tr_zarr_store *store, tr_error *err) {
    int64_t bytes = store->pending_bytes;
    store->pending_bytes = 0;
    return append(store, store->encoded.data, bytes, err);
}

static tr_status encode(tr_zarr_store *store, const tr_zarr_codecs *codecs, const void *data,
                        int64_t bytes, int64_t *stored_bytes, tr_error *err) {
    tr_status rc =
        tr_zarr_reserve(&store->encoded, LEAST_WRITE_BYTES + tr_zarr_encoded_bound(bytes), err);
    if (rc == TR_OK)
        rc = tr_zarr_encode(&store->coder, codecs, data, bytes,
                            store->encoded.data + store->pending_bytes, stored_bytes, err);
    if (rc != TR_OK) return rc;
    store->pending_bytes += *stored_bytes;
    return store->pending_bytes >= LEAST_WRITE_BYTES ? flush(store, err) : TR_OK;
}

tr_status tr_zarr_complete_shard(tr_zarr_store *store, tr_error *err) {
    tr_zarr_shard *shard = store->shards;
    if (!shard->key) return TR_OK;
    int64_t bytes = shard->entry_count * (int64_t)sizeof(tr_zarr_entry), stored;
    tr_status rc =
        bytes ? encode(store, &store->index_codecs, shard->index.data, bytes, &stored, err) : TR_OK;
    if (rc == TR_OK) rc = flush(store, err);
    if (rc == TR_OK && store->how.durable && fdatasync(shard->fd) != 0)
        rc = result(store, errno, "sync", err);
    if (close(shard->fd) != 0 && rc == TR_OK) rc = result(store, errno, "close", err);
    shard->fd = -1;
    tr_zarr_forget_shard(shard);
    return rc;
}

static tr_status begin_shard(tr_zarr_store *store, const tr_zarr_layout *layout, const char *key,
                             tr_error *err) {
    tr_zarr_shard *shard = store->shards;
    char path[PATH_MAX];
    shard->entry_count = layout->sharded ? tr_zarr_shard_chunks(layout) : 0;
    int64_t index_bytes = shard->entry_count * (int64_t)sizeof(tr_zarr_entry);
    tr_status rc = tr_zarr_join(path, store->how.path, key, "", err);
    if (rc == TR_OK) rc = tr_zarr_reserve(&shard->index, index_bytes, err);
    if (rc != TR_OK) return rc;
    shard->key = strdup(key);
    if (!shard->key) return tr_pool_exhausted(err);
    memset(shard->index.data, 0xff, (size_t)index_bytes); /* TR_ZARR_ABSENT. */
    shard->file_bytes = store->pending_bytes = 0;
    store->index_codecs = layout->index_codecs;
    if (store->how.synchronous) tr_zarr_refresh(path, store->how.path);
    shard->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    return result(store, shard->fd < 0 ? errno : 0, "create", err);
}

static tr_status add_chunk(tr_zarr_store *store, const tr_zarr_layout *layout, int64_t slot,
                           const void *chunk, int64_t *stored_bytes, tr_error *err) {
    tr_zarr_shard *shard = store->shards;
    int64_t offset = shard->file_bytes + store->pending_bytes, bytes = tr_zarr_chunk_bytes(layout);
    bool as_it_is = layout->codecs.compressor == TR_ZARR_PLAIN && !layout->codecs.outer_crc &&
                    bytes >= LEAST_WRITE_BYTES;
    *stored_bytes = bytes;
    tr_status rc = as_it_is ? append(store, chunk, bytes, err)
                            : encode(store, &layout->codecs, chunk, bytes, stored_bytes, err);
    if (layout->sharded)
        ((tr_zarr_entry *)shard->index.data)[slot] =
            (tr_zarr_entry){(uint64_t)offset, (uint64_t)*stored_bytes};
    return rc;
}

tr_status tr_zarr_put(void *opened, const void *description, int64_t number, const void *chunk,
                      int64_t *stored_bytes, tr_error *err) {
    tr_zarr_store *store = opened;
    tr_zarr_layout layout;
    tr_zarr_place place;
    tr_zarr_undescribe(description, &layout);
    tr_status rc = tr_zarr_find_chunk(&layout, number, &place, err);
    if (rc == TR_OK && (!store->shards->key || strcmp(store->shards->key, place.key) != 0)) {
        rc = tr_zarr_complete_shard(store, err);
        if (rc == TR_OK) rc = begin_shard(store, &layout, place.key, err);
    }
    if (rc == TR_OK) rc = add_chunk(store, &layout, place.slot, chunk, stored_bytes, err);
    if (rc != TR_OK) tr_zarr_forget_shard(store->shards);
    return rc;
}
