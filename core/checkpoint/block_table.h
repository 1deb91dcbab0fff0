/* Where one save stored each block of a rank file, so that the next can share those that have not
 * changed. It is kept in memory, and a job's first save therefore writes everything. */
#ifndef TR_CHECKPOINT_BLOCK_TABLE_H
#define TR_CHECKPOINT_BLOCK_TABLE_H

#include "checkpoint/folder.h"
#include "checkpoint/layers.h"

#include <time.h>

typedef struct tr_stored_block {
    tr_fingerprint fingerprint;
    int64_t offset;
    int layer;
} tr_stored_block;

/* The layer of a block that the save in progress has written itself. */
enum { TR_NEW_BLOCK = -1 };

typedef struct tr_layer {
    int64_t bytes; /* 0 if it cannot be shared. */
    struct timespec modified;
} tr_layer;

typedef struct tr_block_table {
    struct tr_block_table *next;
    tr_rank_file_name name;
    int chain;
    tr_path path;
    int64_t bytes, count;
    tr_stored_block *blocks;
    int64_t *slots; /* A hash table of twice `count` places, each 0 or 1 + a block's number. */
    tr_layer layers[TR_MOST_LAYERS];
    bool lacks_links; /* The file system has no hard links, so nothing can be shared. */
} tr_block_table;

/* NULL when memory runs out. */
tr_block_table *tr_block_table_create(tr_rank_file_name name, const tr_path *path, int64_t bytes);
void tr_block_table_free(tr_block_table *table);

static inline int64_t tr_block_bytes(const tr_block_table *table, int64_t block) {
    return tr_min(TR_BLOCK_BYTES, table->bytes - block * TR_BLOCK_BYTES);
}

/* Once its files have their names: note what they look like, and make the blocks searchable. */
void tr_block_table_complete(tr_block_table *table);
/* Before it is searched: give up the layers that were removed or changed since. */
void tr_block_table_check(tr_block_table *table);
/* The number of a block with this fingerprint, or -1. Among equal ones `likely` is preferred. */
int64_t tr_block_table_find(const tr_block_table *table, tr_fingerprint fingerprint,
                            int64_t likely);

#endif
