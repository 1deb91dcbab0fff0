/* A rank file as it is stored. Nothing here uses MPI.
 *
 * If it shares nothing with earlier saves, the file NAME is simply its bytes. Otherwise NAME has
 * the blocks that changed, and then an index. The others lie in its *layers*, NAME.1, NAME.2 and so
 * on, which are hard links to the files of earlier saves. No file is ever changed, and a folder has
 * all that it needs, so removing an old save cannot harm a newer one. */
#ifndef TR_CHECKPOINT_LAYERS_H
#define TR_CHECKPOINT_LAYERS_H

#include "checkpoint/file.h"
#include "filter/fingerprint.h"

/* Both are part of the stored format. Layer 0 is NAME itself. */
enum { TR_BLOCK_BYTES = 64 << 10, TR_MOST_LAYERS = 16 };

/* An entry of the index. It reaches to where the next begins. */
typedef struct tr_layer_extent {
    int64_t first; /* In the rank file. */
    int64_t layer, offset;
} tr_layer_extent;

/* Follows the index, and ends the file. */
typedef struct tr_index_trailer {
    int64_t extent_count;
    uint64_t magic;
} tr_index_trailer;

#define TR_INDEX_MAGIC UINT64_C(0x325845444E495254) /* "TRINDEX2", in little-endian order. */

tr_status tr_layer_path(const char *path, int64_t layer, tr_path *layer_path, tr_error *err);

/* A rank file's checksum, which is taken a block at a time. */
typedef struct tr_block_sum {
    int version;
    int64_t blocks;
    uint64_t value;
} tr_block_sum;

/* Returns the block's fingerprint, but for version 1. */
tr_fingerprint tr_block_sum_add(tr_block_sum *sum, const char *block, int64_t bytes);

/* A rank file that is open for reading. */
typedef struct tr_layered_file tr_layered_file;

/* As tr_stored_file_open(). `bytes` is the size of the rank file, not that of a layer. */
tr_status tr_layered_open(const char *path, int64_t bytes, tr_layered_file **file, tr_error *err);
tr_bytes tr_layered_bytes(tr_layered_file *file);
/* Read all of it, into `copy` unless that is NULL, and compare its checksum. */
tr_status tr_layered_verify(tr_layered_file *file, int version, uint64_t checksum, char *copy,
                            tr_error *err);
/* `file` may be NULL. */
void tr_layered_close(tr_layered_file *file);

/* Open, verify and close. */
tr_status tr_rank_file_verify(const char *path, int version, const tr_rank_file *rank_file,
                              tr_error *err);

#endif
