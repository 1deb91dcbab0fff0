#include "file/subfile_direct.h"

#include "filter/convert.h"

#include <string.h>

static tr_status read_extents(tr_subfile_direct *d, const tr_location *location, int64_t bytes,
                              tr_range elements, char *data, tr_error *err) {
    tr_status rc = TR_OK;
    tr_data_checksum_observe(d->checksum, &d->storage);
    for (size_t i = 0; rc == TR_OK && i < location->count; i++) {
        const tr_extent *e = &location->extents[i];
        tr_range part = {tr_max(elements.first, e->first),
                         tr_min(elements.end, e->first + e->count)};
        if (part.first < part.end)
            rc = tr_storage_transfer(&d->storage, e->offset + (part.first - e->first) * bytes,
                                     data + (part.first - elements.first) * bytes,
                                     tr_length(part) * bytes, err);
    }
    return rc;
}

static tr_status read_chunks(tr_subfile_direct *d, const tr_location *location, int64_t bytes,
                             tr_range elements, char *data, tr_error *err) {
    int64_t size = location->compress.chunk[0];
    tr_status rc = tr_pages_reserve(&d->chunk, size * bytes, err);
    for (int64_t first = elements.first / size * size; rc == TR_OK && first < elements.end;
         first += size) {
        const tr_chunk *chunk = &location->chunks[first / size];
        tr_range part = {tr_max(elements.first, first), tr_min(elements.end, first + size)};
        /* A chunk that two ranks need counts for the one that has its beginning. */
        tr_data_checksum_observe(d->checksum, &d->storage);
        if (first < elements.first) d->storage.observe = NULL;
        rc = tr_pages_reserve(&d->packed, chunk->bytes, err);
        if (rc == TR_OK)
            rc = tr_storage_transfer(&d->storage, chunk->offset, d->packed.data, chunk->bytes, err);
        if (rc == TR_OK)
            rc = tr_decompress(&d->compressor, &location->compress, d->packed.data, chunk->bytes,
                               d->chunk.data, size, bytes, err);
        if (rc == TR_OK)
            memcpy(data + (part.first - elements.first) * bytes,
                   d->chunk.data + (part.first - first) * bytes, (size_t)(tr_length(part) * bytes));
    }
    return rc;
}

tr_status tr_subfile_direct_read(tr_subfile_direct *d, const tr_location *location,
                                 const tr_type *type, tr_range elements, char *data,
                                 tr_error *err) {
    tr_status rc = (location->compress.codec ? read_chunks : read_extents)(d, location, type->bytes,
                                                                           elements, data, err);
    if (rc == TR_OK && location->swapped) tr_swap_bytes(type, data, tr_length(elements));
    return rc;
}

void tr_subfile_direct_free(tr_subfile_direct *d) {
    tr_compressor_free(&d->compressor);
    tr_pages_free(&d->packed);
    tr_pages_free(&d->chunk);
}
