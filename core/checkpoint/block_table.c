#include "checkpoint/block_table.h"

#include <stdlib.h>
#include <sys/stat.h>

tr_block_table *tr_block_table_create(tr_rank_file_name name, const tr_path *path, int64_t bytes) {
    tr_block_table *table = malloc(sizeof *table);
    if (!table) return NULL;
    int64_t count = tr_divide_up(bytes, TR_BLOCK_BYTES);
    *table = (tr_block_table){.name = name,
                              .path = *path,
                              .bytes = bytes,
                              .count = count,
                              .blocks = calloc((size_t)count, sizeof *table->blocks),
                              .slots = calloc(2 * (size_t)count, sizeof *table->slots)};
    if (table->blocks && table->slots) return table;
    tr_block_table_free(table);
    return NULL;
}

void tr_block_table_free(tr_block_table *table) {
    if (!table) return;
    free(table->blocks);
    free(table->slots);
    free(table);
}

static bool holds(const tr_block_table *table, int64_t block, tr_fingerprint fingerprint) {
    tr_fingerprint stored = table->blocks[block].fingerprint;
    return stored.low == fingerprint.low && stored.high == fingerprint.high;
}

/* The slot that has this fingerprint, or else the empty one where it belongs. */
static int64_t *slot_of(const tr_block_table *table, tr_fingerprint fingerprint) {
    uint64_t count = 2 * (uint64_t)table->count, at = fingerprint.high % count;
    while (table->slots[at] && !holds(table, table->slots[at] - 1, fingerprint))
        at = (at + 1) % count;
    return &table->slots[at];
}

static tr_layer look_at(const tr_block_table *table, int layer) {
    tr_path path;
    tr_error ignored;
    struct stat facts;
    bool found = tr_layer_path(table->path.text, layer, &path, &ignored) == TR_OK &&
                 lstat(path.text, &facts) == 0 && S_ISREG(facts.st_mode);
    return found ? (tr_layer){facts.st_size, facts.st_mtim} : (tr_layer){0};
}

void tr_block_table_complete(tr_block_table *table) {
    bool used[TR_MOST_LAYERS] = {false};
    for (int64_t block = 0; block < table->count; block++) {
        used[table->blocks[block].layer] = true;
        int64_t *slot = slot_of(table, table->blocks[block].fingerprint);
        if (!*slot) *slot = block + 1;
    }
    for (int layer = 0; layer < TR_MOST_LAYERS && !table->lacks_links; layer++)
        if (used[layer]) table->layers[layer] = look_at(table, layer);
}

void tr_block_table_check(tr_block_table *table) {
    for (int layer = 0; layer < TR_MOST_LAYERS; layer++) {
        tr_layer *noted = &table->layers[layer],
                 now = noted->bytes ? look_at(table, layer) : *noted;
        if (now.bytes != noted->bytes || now.modified.tv_sec != noted->modified.tv_sec ||
            now.modified.tv_nsec != noted->modified.tv_nsec)
            noted->bytes = 0;
    }
}

int64_t tr_block_table_find(const tr_block_table *table, tr_fingerprint fingerprint,
                            int64_t likely) {
    int64_t block = likely < table->count && holds(table, likely, fingerprint)
                        ? likely
                        : *slot_of(table, fingerprint) - 1;
    return block >= 0 && table->layers[table->blocks[block].layer].bytes ? block : -1;
}
