/* Reading chunks from shards of any shape, or from files of their own. */
#include "zarr/shards.h"

#include "support/files.h"
#include "support/pool.h"
#include "zarr/paths.h"

#include <stdlib.h>
#include <sys/stat.h>

void tr_zarr_forget_shard(tr_zarr_shard *shard) {
    if (shard->key && shard->fd >= 0) close(shard->fd);
    free(shard->key);
    shard->key = NULL;
}

static tr_status fail_damaged(const tr_zarr_shard *shard, const char *part, const char *cause,
                              tr_error *err) {
    return tr_fail(err, TR_ERR_CORRUPT,
                   "%s in %s %s; that file is damaged or cut short, so restore it", part,
                   shard->key, cause);
}

static tr_status fetch(tr_zarr_store *store, const tr_zarr_shard *shard, const char *part,
                       const tr_zarr_codecs *codecs, tr_zarr_entry at, char *out, int64_t bytes,
                       tr_error *err) {
    uint64_t end = (uint64_t)shard->file_bytes;
    if (at.offset > end || at.bytes > end - at.offset)
        return fail_damaged(shard, part, "passes the end", err);
    int64_t stored = (int64_t)at.bytes;
    if (stored > tr_zarr_encoded_bound(bytes))
        return fail_damaged(shard, part, "is too long for its shape", err);
    bool in_place = codecs->compressor == TR_ZARR_PLAIN && stored == bytes;
    tr_status rc = in_place ? TR_OK : tr_zarr_reserve(&store->encoded, stored, err);
    if (rc != TR_OK) return rc;
    char *in = in_place ? out : store->encoded.data;
    int code = tr_file_read(shard->fd, (int64_t)at.offset, in, stored);
    if (code) return tr_fail_system(err, code, "read", shard->key);
    tr_error cause;
    rc = tr_zarr_decode(&store->coder, codecs, in, stored, out, bytes, &cause);
    if (rc == TR_ERR_CORRUPT) return fail_damaged(shard, part, cause.message, err);
    return rc == TR_OK ? rc : (*err = cause).status;
}

/* Whether a shard that has no file stands for fill values. */
static tr_status check_absent(const tr_zarr_store *store, const tr_zarr_layout *layout,
                              const char *key, tr_error *err) {
    char folder[PATH_MAX], marker[PATH_MAX];
    tr_status rc = tr_zarr_join(folder, store->how.path, layout->path, "", err);
    if (rc == TR_OK) rc = tr_zarr_join(marker, folder, TR_ZARR_DENSE, "", err);
    if (rc != TR_OK) return rc;
    if (store->how.synchronous) tr_zarr_refresh(marker, folder);
    if (access(marker, F_OK) == 0)
        return tr_fail(
            err, TR_ERR_CORRUPT,
            "the shard %s is missing; restore it, or delete %s to read it as fill values", key,
            marker);
    if (access(folder, X_OK) == 0) return TR_OK;
    return tr_fail(err, TR_ERR_IO, "this rank cannot see %s; use a directory that all nodes share",
                   folder);
}

static tr_status load_shard(tr_zarr_store *store, const tr_zarr_layout *layout,
                            tr_zarr_shard *shard, tr_error *err) {
    char path[PATH_MAX];
    struct stat facts;
    tr_status rc = tr_zarr_join(path, store->how.path, shard->key, "", err);
    if (rc != TR_OK) return rc;
    if (store->how.synchronous) tr_zarr_refresh(path, store->how.path);
    shard->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (shard->fd < 0 && errno == ENOENT) return check_absent(store, layout, shard->key, err);
    if (shard->fd < 0 || fstat(shard->fd, &facts) != 0)
        return tr_fail_system(err, errno, "open", shard->key);
    shard->file_bytes = facts.st_size;
    if (!layout->sharded) return TR_OK;
    int64_t bytes = tr_zarr_shard_chunks(layout) * (int64_t)sizeof(tr_zarr_entry);
    int64_t stored = bytes + (layout->index_codecs.outer_crc ? (int64_t)sizeof(uint32_t) : 0);
    if (stored > shard->file_bytes) return fail_damaged(shard, "the index", "passes the end", err);
    tr_zarr_entry at = {layout->index_first ? 0 : (uint64_t)(shard->file_bytes - stored),
                        (uint64_t)stored};
    rc = tr_zarr_reserve(&shard->index, bytes, err);
    return rc == TR_OK ? fetch(store, shard, "the index", &layout->index_codecs, at,
                               shard->index.data, bytes, err)
                       : rc;
}

static tr_status find_shard(tr_zarr_store *store, const tr_zarr_layout *layout, const char *key,
                            tr_zarr_shard **found, tr_error *err) {
    for (size_t age = 0; age < TR_ZARR_OPEN_SHARDS; age++) {
        *found = &store->shards[(store->newest - age) % TR_ZARR_OPEN_SHARDS];
        if ((*found)->key && strcmp((*found)->key, key) == 0) return TR_OK;
    }
    /* A file with one chunk is not needed again. */
    store->newest += tr_zarr_shard_chunks(layout) > 1;
    tr_zarr_shard *shard = *found = &store->shards[store->newest % TR_ZARR_OPEN_SHARDS];
    tr_zarr_forget_shard(shard);
    shard->fd = -1;
    shard->key = strdup(key);
    tr_status rc = shard->key ? load_shard(store, layout, shard, err) : tr_pool_exhausted(err);
    if (rc != TR_OK) tr_zarr_forget_shard(shard);
    return rc;
}

tr_status tr_zarr_get(void *opened, const void *description, int64_t number, void *chunk,
                      tr_error *err) {
    tr_zarr_store *store = opened;
    tr_zarr_layout layout;
    tr_zarr_place place;
    tr_zarr_shard *shard = NULL;
    tr_zarr_undescribe(description, &layout);
    tr_status rc = tr_zarr_find_chunk(&layout, number, &place, err);
    if (rc == TR_OK) rc = find_shard(store, &layout, place.key, &shard, err);
    if (rc != TR_OK) return rc;
    int64_t records = layout.record >= 0 ? layout.axes[0].chunk : 1;
    int64_t bytes = tr_zarr_chunk_bytes(&layout), wanted = bytes / records;
    tr_zarr_entry at = {0, (uint64_t)shard->file_bytes};
    if (shard->fd >= 0 && layout.sharded) at = ((tr_zarr_entry *)shard->index.data)[place.slot];
    if (shard->fd < 0 || (at.offset == TR_ZARR_ABSENT && at.bytes == TR_ZARR_ABSENT)) {
        tr_repeat_element(chunk, layout.fill, (size_t)layout.element_bytes,
                          (size_t)(wanted / layout.element_bytes));
        return TR_OK;
    }
    if (records == 1) return fetch(store, shard, "a chunk", &layout.codecs, at, chunk, bytes, err);
    rc = tr_zarr_reserve(&store->records, bytes, err);
    if (rc == TR_OK)
        rc = fetch(store, shard, "a chunk", &layout.codecs, at, store->records.data, bytes, err);
    if (rc == TR_OK)
        memcpy(chunk, store->records.data + layout.record % records * wanted, (size_t)wanted);
    return rc;
}
