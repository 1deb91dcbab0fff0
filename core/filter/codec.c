#include "filter/codec.h"

#include "base/arith.h"
#include "base/error.h"
#include "filter/vectors.h"

#include <endian.h>
#include <isa-l/igzip_lib.h>
#include <string.h>
#include <zstd.h>

int64_t tr_compress_bound(int64_t bytes) { return bytes + bytes / 128 + 1024; }

static inline __attribute__((always_inline)) void
transpose(const char *restrict in, char *restrict out, int64_t count, int64_t width) {
    for (int64_t i = 0; i < count; i++)
        for (int64_t byte = 0; byte < width; byte++) out[byte * count + i] = in[i * width + byte];
}

/* All first bytes, then all second bytes, and so on. Constant widths let the compiler vectorise,
 * and a block at a time keeps the planes, whose distance is a power of two, out of one cache set.
 */
TR_VECTORISED static void shuffle(const char *restrict in, char *restrict out, int64_t count,
                                  int64_t width) {
    enum { BLOCK = 256 };
    int64_t done = 0;
    for (; (width == 4 || width == 8) && done + BLOCK <= count; done += BLOCK) {
        char planes[8][BLOCK];
        if (width == 4) transpose(in + done * 4, planes[0], BLOCK, 4);
        if (width == 8) transpose(in + done * 8, planes[0], BLOCK, 8);
        for (int64_t byte = 0; byte < width; byte++)
            __builtin_memcpy(out + byte * count + done, planes[byte], BLOCK);
    }
    for (int64_t byte = 0; byte < width; byte++)
        for (int64_t i = done; i < count; i++) out[byte * count + i] = in[i * width + byte];
}

/* A zlib stream in the making. Its pieces end on whole bytes, so that they can be joined. */
typedef struct deflater {
    struct isal_zstream *stream;
    uint32_t level, table_bytes;
    uint8_t *at, *end;
    int code;
} deflater;

static void deflate_piece(deflater *d, const char *in, int64_t bytes, bool last) {
    struct isal_zstream *stream = d->stream;
    isal_deflate_stateless_init(stream);
    stream->level = d->level;
    stream->level_buf = (uint8_t *)(stream + 1);
    stream->level_buf_size = d->table_bytes;
    stream->flush = last ? NO_FLUSH : FULL_FLUSH;
    stream->end_of_stream = last;
    stream->next_in = (uint8_t *)in;
    stream->avail_in = (uint32_t)bytes;
    stream->next_out = d->at;
    stream->avail_out = (uint32_t)tr_min(d->end - d->at, UINT32_MAX);
    if (d->code == COMP_OK) d->code = isal_deflate_stateless(stream);
    d->at = stream->next_out;
}

/* RFC 1951's stored blocks. */
static void store_piece(deflater *d, const char *in, int64_t bytes, bool last) {
    for (int64_t done = 0, size; done < bytes; done += size) {
        size = tr_min(bytes - done, UINT16_MAX);
        const uint8_t header[] = {last && done + size == bytes, (uint8_t)size, (uint8_t)(size >> 8),
                                  (uint8_t)~size, (uint8_t)(~size >> 8)};
        d->at = mempcpy(d->at, header, sizeof header);
        d->at = mempcpy(d->at, in + done, (size_t)size);
    }
}

/* The low bytes of measured or computed numbers are noise, on which deflate is slowest and gains
 * nothing. Samples from all over a plane tell. */
static bool is_noise(deflater trial, const char *plane, int64_t bytes) {
    enum { SAMPLES = 16, SAMPLE_BYTES = 512 };
    char samples[SAMPLES][SAMPLE_BYTES];
    for (int64_t i = 0; i < SAMPLES; i++)
        memcpy(samples[i], plane + (bytes - SAMPLE_BYTES) * i / (SAMPLES - 1), SAMPLE_BYTES);
    const uint8_t *start = trial.at;
    deflate_piece(&trial, samples[0], sizeof samples, true);
    return trial.code == COMP_OK && trial.at - start >= (int64_t)sizeof samples;
}

/* `in` is `planes` runs of bytes of like significance, and each gets codes of its own. */
static tr_status deflate(tr_compressor *compressor, int level, const char *in, int64_t bytes,
                         int64_t planes, char *out, int64_t *out_bytes, tr_error *err) {
    static const uint32_t table_bytes[] = {ISAL_DEF_LVL1_DEFAULT, ISAL_DEF_LVL2_DEFAULT,
                                           ISAL_DEF_LVL3_DEFAULT};
    int effort = (level - 1) / 3; /* zlib's nine levels, on ISA-L's three. */
    tr_status rc = tr_pages_reserve(
        &compressor->tables, (int64_t)sizeof(struct isal_zstream) + table_bytes[effort], err);
    if (rc != TR_OK) return rc;
    deflater d = {.stream = (void *)compressor->tables.data,
                  .level = (uint32_t)effort + 1,
                  .table_bytes = table_bytes[effort],
                  .at = mempcpy(out, "\x78\x01", 2), /* RFC 1950: deflate, 32 KiB window. */
                  .end = (uint8_t *)out + tr_compress_bound(bytes) - sizeof(uint32_t)};
    if (bytes / planes < 64 * TR_KIB) planes = 1;
    for (int64_t p = 0, size = bytes / planes; p < planes && d.code == COMP_OK; p++)
        (planes > 1 && is_noise(d, in + p * size, size) ? store_piece : deflate_piece)(
            &d, in + p * size, size, p == planes - 1);
    if (d.code != COMP_OK)
        return tr_fail(err, TR_ERR_IO, "ISA-L cannot deflate a chunk (%d); use `path: library`",
                       d.code);
    uint32_t sum = htobe32(isal_adler32(1, (const uint8_t *)in, (uint64_t)bytes));
    *out_bytes = (char *)mempcpy(d.at, &sum, sizeof sum) - out;
    return TR_OK;
}

static tr_status zstd(tr_compressor *compressor, int level, const char *in, int64_t bytes,
                      char *out, int64_t *out_bytes, tr_error *err) {
    if (!compressor->zstd) compressor->zstd = ZSTD_createCCtx();
    if (!compressor->zstd) return tr_fail_memory(err);
    size_t used = ZSTD_compressCCtx(compressor->zstd, out, (size_t)tr_compress_bound(bytes), in,
                                    (size_t)bytes, level);
    if (ZSTD_isError(used))
        return tr_fail(err, TR_ERR_IO, "zstd cannot compress a chunk: %s; lower its level",
                       ZSTD_getErrorName(used));
    *out_bytes = (int64_t)used;
    return TR_OK;
}

tr_status tr_compress(tr_compressor *compressor, const tr_compression *how, const char *chunk,
                      int64_t count, int64_t element_bytes, char *out, int64_t *out_bytes,
                      tr_error *err) {
    int64_t bytes = count * element_bytes;
    if (how->codec == TR_CODEC_STORED) {
        memcpy(out, chunk, (size_t)(*out_bytes = bytes));
        return TR_OK;
    }
    if (how->shuffle && element_bytes > 1) {
        tr_status rc = tr_pages_reserve(&compressor->shuffled, bytes, err);
        if (rc != TR_OK) return rc;
        shuffle(chunk, compressor->shuffled.data, count, element_bytes);
        chunk = compressor->shuffled.data;
    }
    return how->codec == TR_CODEC_ZSTD
               ? zstd(compressor, how->level, chunk, bytes, out, out_bytes, err)
               : deflate(compressor, how->level, chunk, bytes, how->shuffle ? element_bytes : 1,
                         out, out_bytes, err);
}

void tr_compressor_free(tr_compressor *compressor) {
    tr_pages_free(&compressor->shuffled);
    tr_pages_free(&compressor->tables);
    ZSTD_freeCCtx(compressor->zstd);
    ZSTD_freeDCtx(compressor->zstd_decoder);
    compressor->zstd = compressor->zstd_decoder = NULL;
}
