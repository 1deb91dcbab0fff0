#include "filter/codec.h"

#include "base/error.h"

#include <isa-l/igzip_lib.h>
#include <string.h>
#include <zstd.h>

static inline __attribute__((always_inline)) void
interleave(const char *restrict in, char *restrict out, int64_t count, int64_t width) {
    for (int64_t i = 0; i < count; i++)
        for (int64_t byte = 0; byte < width; byte++) out[i * width + byte] = in[byte * count + i];
}

/* Constant widths let the compiler vectorise. */
static void unshuffle(const char *restrict in, char *restrict out, int64_t count, int64_t width) {
    if (width == 4)
        interleave(in, out, count, 4);
    else if (width == 8)
        interleave(in, out, count, 8);
    else
        interleave(in, out, count, width);
}

static tr_status fail_corrupt(tr_error *err) {
    return tr_fail(err, TR_ERR_CORRUPT,
                   "a compressed chunk is damaged; restore the file from a copy");
}

static tr_status inflate(tr_compressor *compressor, const char *in, int64_t in_bytes, char *out,
                         int64_t bytes, tr_error *err) {
    tr_status rc = tr_pages_reserve(&compressor->tables, sizeof(struct inflate_state), err);
    if (rc != TR_OK) return rc;
    struct inflate_state *state = (void *)compressor->tables.data;
    isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB; /* It then checks the stream's Adler-32. */
    state->next_in = (uint8_t *)in;
    state->avail_in = (uint32_t)in_bytes;
    state->next_out = (uint8_t *)out;
    state->avail_out = (uint32_t)bytes;
    return isal_inflate_stateless(state) == ISAL_DECOMP_OK && state->avail_out == 0
               ? TR_OK
               : fail_corrupt(err);
}

static tr_status unzstd(tr_compressor *compressor, const char *in, int64_t in_bytes, char *out,
                        int64_t bytes, tr_error *err) {
    if (!compressor->zstd_decoder) compressor->zstd_decoder = ZSTD_createDCtx();
    if (!compressor->zstd_decoder) return tr_fail_memory(err);
    size_t made =
        ZSTD_decompressDCtx(compressor->zstd_decoder, out, (size_t)bytes, in, (size_t)in_bytes);
    return made == (size_t)bytes ? TR_OK : fail_corrupt(err);
}

tr_status tr_decompress(tr_compressor *compressor, const tr_compression *how, const char *in,
                        int64_t in_bytes, char *chunk, int64_t count, int64_t element_bytes,
                        tr_error *err) {
    int64_t bytes = count * element_bytes;
    if (how->codec == TR_CODEC_STORED) {
        if (in_bytes != bytes) return fail_corrupt(err);
        memcpy(chunk, in, (size_t)bytes);
        return TR_OK;
    }
    bool shuffled = how->shuffle && element_bytes > 1;
    tr_status rc = shuffled ? tr_pages_reserve(&compressor->shuffled, bytes, err) : TR_OK;
    char *out = shuffled ? compressor->shuffled.data : chunk;
    if (rc == TR_OK)
        rc = (how->codec == TR_CODEC_ZSTD ? unzstd : inflate)(compressor, in, in_bytes, out, bytes,
                                                              err);
    if (rc == TR_OK && shuffled) unshuffle(out, chunk, count, element_bytes);
    return rc;
}
