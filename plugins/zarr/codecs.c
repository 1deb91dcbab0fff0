#include "zarr/codecs.h"

#include "support/pool.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>
#ifdef TR_HAS_BLOSC
#include <blosc.h>
#endif

enum { CRC_BYTES = 4 };

tr_status tr_zarr_reserve(tr_zarr_buffer *buffer, int64_t bytes, tr_error *err) {
    if (buffer->data && bytes <= buffer->room) return TR_OK;
    char *data = realloc(buffer->data, (size_t)bytes + 1);
    if (!data) return tr_pool_exhausted(err);
    *buffer = (tr_zarr_buffer){data, bytes};
    return TR_OK;
}

#ifdef TR_HAS_BLOSC
static const char *blosc_version(void) { return blosc_get_version_string(); }

static bool from_blosc(const char *in, int64_t in_bytes, char *out, int64_t bytes) {
    size_t promised = 0;
    return blosc_cbuffer_validate(in, (size_t)in_bytes, &promised) == 0 &&
           blosc_decompress_ctx(in, out, (size_t)bytes, 1) == bytes;
}
#else
static const char *blosc_version(void) { return NULL; }
#endif

bool tr_zarr_has_blosc(void) { return blosc_version(); }

void tr_zarr_describe_codecs(char *text, size_t size) {
    const char *blosc = blosc_version();
    (void)snprintf(text, size, "zstd %s, %s%s", ZSTD_versionString(), blosc ? "Blosc " : "no Blosc",
                   blosc ? blosc : "");
}

static uint32_t stored_crc(const char *data, int64_t bytes) {
    return htole32(~crc32_iscsi((unsigned char *)data, (int)bytes, UINT32_MAX));
}

bool tr_zarr_can_encode(const tr_zarr_codecs *codecs) {
    return !codecs->swapped_bytes && !codecs->inner_crc && codecs->compressor != TR_ZARR_BLOSC;
}

int64_t tr_zarr_encoded_bound(int64_t bytes) { return bytes + bytes / 4 + 4096; }

static tr_status to_gzip(tr_zarr_coder *coder, int level, const void *in, int64_t bytes, char *out,
                         int64_t *out_bytes, tr_error *err) {
    static const uint32_t table_bytes[] = {ISAL_DEF_LVL1_DEFAULT, ISAL_DEF_LVL2_DEFAULT,
                                           ISAL_DEF_LVL3_DEFAULT};
    int effort = (level > 3) + (level > 6); /* zlib's nine levels, on ISA-L's three. */
    struct isal_zstream *stream;
    tr_status rc =
        tr_zarr_reserve(&coder->isal, (int64_t)sizeof *stream + table_bytes[effort], err);
    if (rc != TR_OK) return rc;
    stream = (void *)coder->isal.data;
    isal_deflate_stateless_init(stream);
    stream->level = (uint32_t)effort + 1;
    stream->level_buf = (uint8_t *)(stream + 1);
    stream->level_buf_size = table_bytes[effort];
    stream->gzip_flag = IGZIP_GZIP;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)in;
    stream->avail_in = (uint32_t)bytes;
    stream->next_out = (uint8_t *)out;
    stream->avail_out = (uint32_t)(tr_zarr_encoded_bound(bytes) - CRC_BYTES);
    int code = isal_deflate_stateless(stream);
    *out_bytes = (char *)stream->next_out - out;
    if (code == COMP_OK) return TR_OK;
    return tr_fail(err, TR_ERR_IO, "ISA-L cannot deflate a chunk (%d); use `compress: zstd`", code);
}

static tr_status to_zstd(tr_zarr_coder *coder, int level, const void *in, int64_t bytes, char *out,
                         int64_t *out_bytes, tr_error *err) {
    if (!coder->zstd_encoder) coder->zstd_encoder = ZSTD_createCCtx();
    if (!coder->zstd_encoder) return tr_pool_exhausted(err);
    size_t room = (size_t)tr_zarr_encoded_bound(bytes) - CRC_BYTES;
    size_t used = ZSTD_compressCCtx(coder->zstd_encoder, out, room, in, (size_t)bytes, level);
    *out_bytes = (int64_t)used;
    if (!ZSTD_isError(used)) return TR_OK;
    return tr_fail(err, TR_ERR_IO, "zstd cannot compress a chunk: %s; lower its level",
                   ZSTD_getErrorName(used));
}

tr_status tr_zarr_encode(tr_zarr_coder *coder, const tr_zarr_codecs *codecs, const void *in,
                         int64_t bytes, char *out, int64_t *out_bytes, tr_error *err) {
    tr_status rc = TR_OK;
    if (codecs->compressor == TR_ZARR_PLAIN)
        memcpy(out, in, (size_t)(*out_bytes = bytes));
    else
        rc = (codecs->compressor == TR_ZARR_GZIP ? to_gzip : to_zstd)(coder, codecs->level, in,
                                                                      bytes, out, out_bytes, err);
    if (rc != TR_OK || !codecs->outer_crc) return rc;
    uint32_t crc = stored_crc(out, *out_bytes);
    memcpy(out + *out_bytes, &crc, CRC_BYTES);
    *out_bytes += CRC_BYTES;
    return TR_OK;
}

/* RFC 1952 allows several members, one after another. */
static bool from_gzip(struct inflate_state *state, const char *in, int64_t in_bytes, char *out,
                      int64_t bytes) {
    const char *in_end = in + in_bytes, *end = out + bytes;
    while (out < end && in < in_end) {
        isal_inflate_init(state);
        state->crc_flag = ISAL_GZIP;
        state->next_in = (uint8_t *)in;
        state->avail_in = (uint32_t)(in_end - in);
        state->next_out = (uint8_t *)out;
        state->avail_out = (uint32_t)(end - out);
        if (isal_inflate_stateless(state) != ISAL_DECOMP_OK) return false;
        in = (const char *)state->next_in;
        out = (char *)state->next_out;
    }
    return out == end;
}

static tr_status decompress(tr_zarr_coder *coder, tr_zarr_compressor compressor, const char *in,
                            int64_t in_bytes, char *out, int64_t bytes, tr_error *err) {
    bool sound = false;
    if (compressor == TR_ZARR_PLAIN) {
        sound = in_bytes == bytes;
        if (sound && in != out) memcpy(out, in, (size_t)bytes);
    } else if (compressor == TR_ZARR_GZIP) {
        tr_status rc = tr_zarr_reserve(&coder->isal, sizeof(struct inflate_state), err);
        if (rc != TR_OK) return rc;
        sound = from_gzip((void *)coder->isal.data, in, in_bytes, out, bytes);
    } else if (compressor == TR_ZARR_ZSTD) {
        if (!coder->zstd_decoder) coder->zstd_decoder = ZSTD_createDCtx();
        if (!coder->zstd_decoder) return tr_pool_exhausted(err);
        sound = ZSTD_decompressDCtx(coder->zstd_decoder, out, (size_t)bytes, in,
                                    (size_t)in_bytes) == (size_t)bytes;
    }
#ifdef TR_HAS_BLOSC
    if (compressor == TR_ZARR_BLOSC) sound = from_blosc(in, in_bytes, out, bytes);
#endif
    return sound ? TR_OK : tr_fail(err, TR_ERR_CORRUPT, "does not decode to its size");
}

/* The CRC follows the `bytes`. */
static tr_status check_crc(const char *data, int64_t bytes, tr_error *err) {
    uint32_t crc = bytes >= 0 ? stored_crc(data, bytes) : 0;
    if (bytes >= 0 && memcmp(&crc, data + bytes, CRC_BYTES) == 0) return TR_OK;
    return tr_fail(err, TR_ERR_CORRUPT, "does not match its checksum");
}

static void swap(char *data, int64_t bytes, int width) {
    for (char *number = data; number < data + bytes; number += width)
        for (int low = 0, high = width - 1; low < high; low++, high--) {
            char kept = number[low];
            number[low] = number[high];
            number[high] = kept;
        }
}

tr_status tr_zarr_decode(tr_zarr_coder *coder, const tr_zarr_codecs *codecs, const char *in,
                         int64_t in_bytes, char *out, int64_t bytes, tr_error *err) {
    tr_status rc = codecs->outer_crc ? check_crc(in, in_bytes -= CRC_BYTES, err) : TR_OK;
    if (rc == TR_OK && codecs->inner_crc) {
        tr_zarr_buffer *checked = &coder->checked;
        rc = tr_zarr_reserve(checked, bytes + CRC_BYTES, err);
        if (rc == TR_OK)
            rc = decompress(coder, codecs->compressor, in, in_bytes, checked->data,
                            bytes + CRC_BYTES, err);
        if (rc == TR_OK) rc = check_crc(checked->data, bytes, err);
        if (rc == TR_OK) memcpy(out, checked->data, (size_t)bytes);
    } else if (rc == TR_OK) {
        rc = decompress(coder, codecs->compressor, in, in_bytes, out, bytes, err);
    }
    if (rc == TR_OK && codecs->swapped_bytes) swap(out, bytes, codecs->swapped_bytes);
    return rc;
}

void tr_zarr_coder_free(tr_zarr_coder *coder) {
    ZSTD_freeCCtx(coder->zstd_encoder);
    ZSTD_freeDCtx(coder->zstd_decoder);
    free(coder->isal.data);
    free(coder->checked.data);
}
