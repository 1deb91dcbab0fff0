/* Zarr version 3. One rank keeps the zarr.json files (file.h), and each I/O rank moves the chunks
 * of its own shards (shards.h). */
#include "zarr/file.h"
#include "zarr/shards.h"

#include <stdlib.h>
#include <tailrace/plugin.h>

static tr_status close_file(void *opened, tr_error *err) {
    (void)err;
    tr_zarr_file *file = opened;
    tr_zarr_take_back(file);
    TR_ZARR_EACH(node, file) tr_json_free(&node->document);
    free(file->location.data);
    tr_pool_free(&file->pool);
    free(file);
    return TR_OK;
}

static tr_status set_up(tr_zarr_file *file, const tr_open *how, tr_error *err) {
    *file = (tr_zarr_file){.how = *how, .root.path = "", .last = &file->root};
    file->how.path = tr_pool_text(&file->pool, how->path);
    if (how->record_dimension)
        file->how.record_dimension = tr_pool_text(&file->pool, how->record_dimension);
    if (!file->how.path || (how->record_dimension && !file->how.record_dimension))
        return tr_pool_exhausted(err);
    if (how->mode == TR_OPEN_UPDATE && !how->record_dimension)
        return tr_fail(err, TR_ERR_VALUE,
                       "an existing Zarr store can only get more records; write a new one, or use "
                       "hdf5");
    if (how->mode != TR_OPEN_CREATE) return tr_zarr_load(file, err);
    /* The rename would refuse too, but only after all the data has been written. */
    tr_status rc = tr_directory_check_replaceable(&tr_zarr_format, how->name, err);
    return rc == TR_OK ? tr_zarr_make_group(&file->root, err) : rc;
}

static tr_status open_file(const tr_open *how, void **opened, tr_error *err) {
    tr_zarr_file *file = malloc(sizeof *file);
    if (!file) return tr_pool_exhausted(err);
    tr_status rc = set_up(file, how, err);
    if (rc != TR_OK) close_file(file, err);
    *opened = rc == TR_OK ? file : NULL;
    return rc;
}

static tr_status count_records(void *opened, int64_t *records, tr_error *err) {
    (void)err;
    *records = ((tr_zarr_file *)opened)->records;
    return TR_OK;
}

static tr_status rename_store(const char *from, const char *to, bool durable, tr_error *err) {
    return tr_directory_rename(&tr_zarr_format, from, to, durable, err);
}

static tr_status remove_store(const char *path, tr_error *err) {
    return tr_directory_remove(&tr_zarr_format, path, err);
}

static tr_status open_shards(const tr_open *how, void **opened, tr_error *err) {
    tr_zarr_store *store = *opened = calloc(1, sizeof *store);
    if (!store) return tr_pool_exhausted(err);
    store->how = *how;
    return TR_OK;
}

static tr_status close_shards(void *opened, tr_error *err) {
    tr_zarr_store *store = opened;
    tr_status rc = store->how.mode == TR_OPEN_READ ? TR_OK : tr_zarr_complete_shard(store, err);
    for (size_t i = 0; i < TR_COUNT(store->shards); i++) {
        tr_zarr_forget_shard(&store->shards[i]);
        free(store->shards[i].index.data);
    }
    tr_zarr_coder_free(&store->coder);
    free(store->encoded.data);
    free(store->records.data);
    free(store);
    return rc;
}

static const tr_shard_store shards = {
    .open = open_shards, .put = tr_zarr_put, .get = tr_zarr_get, .close = close_shards};

static const tr_backend backend = {.describe = tr_zarr_describe_codecs,
                                   .open = open_file,
                                   .close = close_file,
                                   .define = tr_zarr_define,
                                   .commit = tr_zarr_commit,
                                   .inquire = tr_zarr_inquire,
                                   .read_attribute = tr_zarr_read_attribute,
                                   .count_records = count_records,
                                   .locate = tr_zarr_locate,
                                   .rename = rename_store,
                                   .remove = remove_store,
                                   .shards = &shards};

extern const tr_plugin_info tr_zarr_info;
TR_PLUGIN(zarr) = {.abi = TR_PLUGIN_ABI, .info = &tr_zarr_info, .backend = &backend};
