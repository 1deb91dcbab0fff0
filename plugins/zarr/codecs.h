/* One chunk, to and from the bytes that Zarr's codecs give. */
#ifndef TR_ZARR_CODECS_H
#define TR_ZARR_CODECS_H

#include <tailrace/types.h>

typedef enum { TR_ZARR_PLAIN, TR_ZARR_GZIP, TR_ZARR_ZSTD, TR_ZARR_BLOSC } tr_zarr_compressor;

/* The codecs, in the order in which a writer applies them. */
typedef struct tr_zarr_codecs {
    int swapped_bytes; /* The width of the numbers if their byte order is not this machine's. */
    bool inner_crc;
    tr_zarr_compressor compressor;
    int level;
    bool outer_crc;
} tr_zarr_codecs;

typedef struct tr_zarr_buffer {
    char *data;
    int64_t room;
} tr_zarr_buffer;

/* It keeps its contents. */
tr_status tr_zarr_reserve(tr_zarr_buffer *buffer, int64_t bytes, tr_error *err);

/* The libraries' state, kept between chunks. Zeroed, it is ready. */
typedef struct tr_zarr_coder {
    void *zstd_encoder, *zstd_decoder;
    tr_zarr_buffer isal, checked;
} tr_zarr_coder;

bool tr_zarr_has_blosc(void);
void tr_zarr_describe_codecs(char *text, size_t size);

bool tr_zarr_can_encode(const tr_zarr_codecs *codecs);
/* The most that any writer makes of so many bytes. */
int64_t tr_zarr_encoded_bound(int64_t bytes);
/* `out` has room for that bound. */
tr_status tr_zarr_encode(tr_zarr_coder *coder, const tr_zarr_codecs *codecs, const void *in,
                         int64_t bytes, char *out, int64_t *out_bytes, tr_error *err);
/* TR_ERR_CORRUPT, with the cause alone, unless `in` gives exactly `bytes`. It may be `out` if there
 * is nothing but numbers in it. */
tr_status tr_zarr_decode(tr_zarr_coder *coder, const tr_zarr_codecs *codecs, const char *in,
                         int64_t in_bytes, char *out, int64_t bytes, tr_error *err);
void tr_zarr_coder_free(tr_zarr_coder *coder);

#endif
