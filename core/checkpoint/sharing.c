#include "checkpoint/sharing.h"

#include "base/error.h"
#include "base/message.h"

#include <errno.h>
#include <unistd.h>

#define COPY_BYTES (4 * TR_MIB)

typedef struct sharing {
    tr_block_table *table;
    const tr_block_table *old;
    int64_t live[TR_MOST_LAYERS]; /* The bytes that are still wanted of each old layer. */
    int linked[TR_MOST_LAYERS];   /* Its number in the new file, or 0. */
    int layers;                   /* Of the new file, so far. */
} sharing;

static tr_status link_layer(sharing *s, int layer, tr_error *err) {
    tr_path from, to;
    tr_status rc = tr_layer_path(s->old->path.text, layer, &from, err);
    if (rc == TR_OK) rc = tr_layer_path(s->table->path.text, s->layers, &to, err);
    if (rc != TR_OK) return rc;
    (void)unlink(to.text); /* A killed save may have left it. */
    if (link(from.text, to.text) == 0)
        s->linked[layer] = s->layers++;
    else if (errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS || errno == EXDEV)
        s->table->lacks_links = true;
    return TR_OK;
}

/* A link keeps a layer's dead blocks on the disk too. So a layer is linked only while a third of it
 * is wanted, and while all dead blocks together are less than two thirds of the rank file. */
static tr_status link_layers(sharing *s, tr_error *err) {
    int64_t allowance = s->table->bytes / 3 * 2;
    bool judged[TR_MOST_LAYERS] = {false};
    tr_status rc = TR_OK;
    /* The last number is kept for the blocks that are copied. */
    while (rc == TR_OK && s->layers < TR_MOST_LAYERS - 1) {
        int best = -1;
        for (int layer = 0; layer < TR_MOST_LAYERS; layer++)
            if (!judged[layer] && s->live[layer] > (best < 0 ? 0 : s->live[best])) best = layer;
        if (best < 0) break;
        judged[best] = true;
        int64_t dead = tr_max(0, s->old->layers[best].bytes - s->live[best]);
        if (dead > 2 * s->live[best] || dead > allowance) continue;
        allowance -= dead;
        rc = link_layer(s, best, err);
    }
    return rc;
}

static bool is_copied(const sharing *s, const tr_stored_block *block) {
    return block->layer != TR_NEW_BLOCK && !s->linked[block->layer];
}

static tr_status read_block(const sharing *s, int64_t number, tr_stored_file *source,
                            int *open_layer, char *data, tr_error *err) {
    const tr_stored_block *block = &s->table->blocks[number];
    int64_t bytes = tr_block_bytes(s->table, number);
    tr_status rc = TR_OK;
    if (*open_layer != block->layer) {
        tr_path path;
        tr_stored_file_close(source);
        *open_layer = block->layer;
        rc = tr_layer_path(s->old->path.text, block->layer, &path, err);
        if (rc == TR_OK) rc = tr_stored_file_open(source, path.text, -1, err);
    }
    if (rc == TR_OK) rc = tr_stored_file_read(source, block->offset, data, bytes, err);
    if (rc == TR_OK && tr_fingerprint_of(data, bytes).low != block->fingerprint.low)
        rc = tr_fail_checksum(source->path.text, err);
    if (rc == TR_OK) return rc;
    tr_fail_within(err, "the unchanged data of the last save is damaged, so save again");
    return err->status = TR_ERR_IO;
}

static tr_status copy_blocks(const sharing *s, tr_storage *layer, int64_t total, tr_error *err) {
    tr_pages buffer = {0};
    tr_stored_file source = {0};
    int open_layer = TR_NEW_BLOCK;
    int64_t written = 0, staged = 0;
    tr_status rc = tr_pages_reserve(&buffer, tr_min(total, COPY_BYTES), err);
    for (int64_t number = 0; rc == TR_OK && number < s->table->count; number++) {
        tr_stored_block *block = &s->table->blocks[number];
        if (!is_copied(s, block)) continue;
        rc = read_block(s, number, &source, &open_layer, buffer.data + staged, err);
        block->offset = written + staged;
        staged += tr_block_bytes(s->table, number);
        if (rc != TR_OK || (staged < COPY_BYTES && written + staged < total)) continue;
        rc = tr_storage_transfer(layer, written, buffer.data, staged, err);
        written += staged;
        staged = 0;
    }
    tr_stored_file_close(&source);
    tr_pages_free(&buffer);
    return rc;
}

/* What is wanted of the layers that are not linked goes to a layer of its own. There it is apart
 * from the blocks that change, so later saves can link it. */
static tr_status copy_rest(const sharing *s, tr_error *err) {
    int64_t total = 0;
    for (int layer = 0; layer < TR_MOST_LAYERS; layer++)
        total += s->linked[layer] ? 0 : s->live[layer];
    if (total == 0) return TR_OK;
    tr_path name, temporary;
    tr_status rc = tr_layer_path(s->table->path.text, s->layers, &name, err);
    if (rc == TR_OK) rc = tr_path_printf(&temporary, err, "%s.partial", name.text);
    if (rc != TR_OK) return rc;
    tr_storage layer = {.path = temporary.text, .name = name.text, .uncached = true};
    rc = tr_temporary_create(&layer, total, err);
    if (rc == TR_OK) rc = copy_blocks(s, &layer, total, err);
    if (rc == TR_OK) rc = tr_temporary_publish(&layer, err);
    if (rc != TR_OK) tr_temporary_abandon(&layer);
    return rc;
}

static tr_status write_index(const tr_block_table *table, tr_storage *own, int64_t at,
                             tr_error *err) {
    tr_message index = {0};
    tr_index_trailer end = {.magic = TR_INDEX_MAGIC};
    for (int64_t number = 0; number < table->count; number++) {
        const tr_stored_block *block = &table->blocks[number];
        if (number > 0 && block->layer == block[-1].layer &&
            block->offset == block[-1].offset + TR_BLOCK_BYTES)
            continue;
        tr_layer_extent extent = {number * TR_BLOCK_BYTES, block->layer, block->offset};
        tr_message_append(&index, &extent, sizeof extent);
        end.extent_count++;
    }
    tr_message_append(&index, &end, sizeof end);
    int64_t bytes = (int64_t)index.size;
    /* A file that has the size of the rank file is taken to have no index. */
    if (at + bytes == table->bytes) at++;
    tr_status rc = index.failed ? tr_fail_memory(err) : TR_OK;
    if (rc == TR_OK && ftruncate(own->fd, at + bytes) != 0)
        rc = tr_fail_system(err, errno, "write", own->name);
    own->uncached = false; /* The index is not aligned. */
    if (rc == TR_OK) rc = tr_storage_transfer(own, at, index.data, bytes, err);
    tr_message_free(&index);
    return rc;
}

tr_status tr_share_blocks(tr_block_table *table, const tr_block_table *old, tr_storage *own,
                          int64_t own_bytes, tr_error *err) {
    sharing s = {.table = table, .old = old, .layers = 1};
    for (int64_t number = 0; number < table->count; number++)
        if (table->blocks[number].layer != TR_NEW_BLOCK)
            s.live[table->blocks[number].layer] += tr_block_bytes(table, number);
    tr_status rc = link_layers(&s, err);
    if (rc == TR_OK) rc = copy_rest(&s, err);
    for (tr_stored_block *block = table->blocks; block < table->blocks + table->count; block++)
        if (block->layer == TR_NEW_BLOCK)
            block->layer = 0;
        else
            block->layer = s.linked[block->layer] ? s.linked[block->layer] : s.layers;
    return rc == TR_OK && own_bytes < table->bytes ? write_index(table, own, own_bytes, err) : rc;
}
