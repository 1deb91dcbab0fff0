#include "checkpoint/layers.h"

#include "base/error.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

struct tr_layered_file {
    int64_t bytes;
    size_t extent_count;
    tr_layer_extent *extents; /* NULL if it has no index. */
    tr_stored_file layers[TR_MOST_LAYERS];
};

tr_status tr_layer_path(const char *path, int64_t layer, tr_path *layer_path, tr_error *err) {
    return layer ? tr_path_printf(layer_path, err, "%s.%" PRId64, path, layer)
                 : tr_path_printf(layer_path, err, "%s", path);
}

tr_fingerprint tr_block_sum_add(tr_block_sum *sum, const char *block, int64_t bytes) {
    if (sum->version == 1) {
        sum->value = tr_checksum(sum->value, block, bytes);
        return (tr_fingerprint){0};
    }
    tr_fingerprint fingerprint = tr_fingerprint_of(block, bytes);
    sum->value += tr_checksum_at(sum->blocks++, fingerprint.low);
    return fingerprint;
}

static int64_t end_of(const tr_layered_file *file, size_t extent) {
    return extent + 1 < file->extent_count ? file->extents[extent + 1].first : file->bytes;
}

/* An index that is wrong but fits its layers is found out by the checksum. */
static tr_status open_layers(tr_layered_file *file, tr_error *err) {
    const char *path = file->layers->path.text;
    for (size_t i = 0; i < file->extent_count; i++) {
        const tr_layer_extent *e = &file->extents[i];
        if ((i == 0 && e->first != 0) || e->first >= end_of(file, i) || e->offset < 0 ||
            e->layer < 0 || e->layer >= TR_MOST_LAYERS)
            return tr_fail_checksum(path, err);
        tr_stored_file *layer = &file->layers[e->layer];
        tr_path name;
        tr_status rc = layer->storage.opened ? TR_OK : tr_layer_path(path, e->layer, &name, err);
        if (rc == TR_OK && !layer->storage.opened)
            rc = tr_stored_file_open(layer, name.text, -1, err);
        if (rc != TR_OK) return rc;
        if (end_of(file, i) - e->first > layer->bytes - e->offset)
            return tr_fail(err, TR_ERR_CORRUPT, "%s ends before its data does", layer->path.text);
    }
    return TR_OK;
}

static tr_status read_index(tr_layered_file *file, tr_error *err) {
    tr_stored_file *own = file->layers;
    tr_index_trailer end = {0};
    int64_t room = own->bytes - (int64_t)sizeof end, entry_bytes = sizeof *file->extents;
    tr_status rc = room < 0 ? TR_OK : tr_stored_file_read(own, room, (char *)&end, sizeof end, err);
    if (rc != TR_OK) return rc;
    if (end.magic != TR_INDEX_MAGIC || end.extent_count < 1 ||
        end.extent_count > room / entry_bytes)
        return tr_fail_size(own->path.text, own->bytes, file->bytes, err);
    int64_t index_bytes = end.extent_count * entry_bytes;
    file->extent_count = (size_t)end.extent_count;
    file->extents = malloc((size_t)index_bytes);
    if (!file->extents) return tr_fail_memory(err);
    rc = tr_stored_file_read(own, room - index_bytes, (char *)file->extents, index_bytes, err);
    return rc == TR_OK ? open_layers(file, err) : rc;
}

tr_status tr_layered_open(const char *path, int64_t bytes, tr_layered_file **opened,
                          tr_error *err) {
    tr_layered_file *file = calloc(1, sizeof *file);
    *opened = NULL;
    if (!file) return tr_fail_memory(err);
    file->bytes = bytes;
    tr_status rc = tr_stored_file_open(file->layers, path, -1, err);
    if (rc == TR_OK && file->layers->bytes != bytes) rc = read_index(file, err);
    if (rc == TR_OK)
        *opened = file;
    else
        tr_layered_close(file);
    return rc;
}

static tr_status read_layers(void *context, int64_t offset, char *data, int64_t bytes,
                             tr_error *err) {
    tr_layered_file *file = context;
    if (!file->extents) return tr_stored_file_read(file->layers, offset, data, bytes, err);
    tr_status rc = TR_OK;
    size_t i =
        tr_last_at_most(&file->extents->first, sizeof *file->extents, file->extent_count, offset);
    for (int64_t done = 0, length; rc == TR_OK && done < bytes; done += length, i++) {
        const tr_layer_extent *e = &file->extents[i];
        length = tr_min(bytes - done, end_of(file, i) - offset - done);
        rc = tr_stored_file_read(&file->layers[e->layer], e->offset + offset + done - e->first,
                                 data + done, length, err);
    }
    return rc;
}

tr_bytes tr_layered_bytes(tr_layered_file *file) {
    return (tr_bytes){.read = read_layers, .context = file, .size = file->bytes};
}

tr_status tr_layered_verify(tr_layered_file *file, int version, uint64_t checksum, char *copy,
                            tr_error *err) {
    for (const tr_stored_file *layer = file->layers; layer < file->layers + TR_MOST_LAYERS; layer++)
        if (layer->storage.opened)
            (void)posix_fadvise(layer->storage.fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    tr_pages buffer = {0};
    tr_block_sum sum = {.version = version};
    tr_status rc =
        copy ? TR_OK : tr_pages_reserve(&buffer, tr_min(file->bytes, TR_STEP_BYTES), err);
    for (int64_t at = 0; rc == TR_OK && at < file->bytes; at += TR_STEP_BYTES) {
        int64_t step = tr_min(TR_STEP_BYTES, file->bytes - at);
        char *data = copy ? copy + at : buffer.data;
        rc = read_layers(file, at, data, step, err);
        for (int64_t done = 0; rc == TR_OK && done < step; done += TR_BLOCK_BYTES)
            tr_block_sum_add(&sum, data + done, tr_min(TR_BLOCK_BYTES, step - done));
    }
    tr_pages_free(&buffer);
    if (rc != TR_OK || sum.value == checksum) return rc;
    tr_fail_checksum(file->layers->path.text, err);
    return file->extents
               ? tr_fail(err, TR_ERR_CORRUPT,
                         "%s, with the files that it shares with earlier saves", err->message)
               : TR_ERR_CORRUPT;
}

void tr_layered_close(tr_layered_file *file) {
    if (!file) return;
    for (int layer = 0; layer < TR_MOST_LAYERS; layer++) tr_stored_file_close(&file->layers[layer]);
    free(file->extents);
    free(file);
}

tr_status tr_rank_file_verify(const char *path, int version, const tr_rank_file *rank_file,
                              tr_error *err) {
    tr_layered_file *file;
    tr_status rc = tr_layered_open(path, rank_file->bytes, &file, err);
    if (rc == TR_OK) rc = tr_layered_verify(file, version, rank_file->checksum, NULL, err);
    tr_layered_close(file);
    return rc;
}
