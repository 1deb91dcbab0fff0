/* One chunk, to and from the bytes that HDF5's shuffle, deflate and zstd filters give. */
#ifndef TR_FILTER_CODEC_H
#define TR_FILTER_CODEC_H

#include "base/pages.h"

#include <tailrace/backend.h>

/* Scratch memory, kept between chunks. Zeroed, it is ready. */
typedef struct tr_compressor {
    tr_pages shuffled, tables;
    void *zstd, *zstd_decoder;
} tr_compressor;

/* The most bytes that a chunk of `bytes` can become. */
int64_t tr_compress_bound(int64_t bytes);

/* `out` has room for tr_compress_bound(); `out_bytes` is what was used. */
tr_status tr_compress(tr_compressor *compressor, const tr_compression *how, const char *chunk,
                      int64_t count, int64_t element_bytes, char *out, int64_t *out_bytes,
                      tr_error *err);
/* Bytes that do not decode to exactly `count` elements are TR_ERR_CORRUPT. */
tr_status tr_decompress(tr_compressor *compressor, const tr_compression *how, const char *in,
                        int64_t in_bytes, char *chunk, int64_t count, int64_t element_bytes,
                        tr_error *err);
void tr_compressor_free(tr_compressor *compressor);

#endif
