/* Where a dataset's chunks lie, so that the core can read and decode them. */
#include "hdf5_common/file.h"

#include <stdlib.h>

/* Before this release, H5Dchunk_iter() gave other coordinates, or did not exist. */
#if H5_VERSION_GE(1, 14, 1)

/* HDF5 reads many smaller ones faster, and a table of them would be large. */
enum { LEAST_PLAIN_CHUNK_BYTES = 4096 };

/* False for any pipeline but none, or an optional shuffle and then deflate or zstd. */
static bool read_filters(h5_calls *calls, const h5_dataset *dataset, tr_compression *compress) {
    hid_t creation = h5_own(calls, H5Dget_create_plist(dataset->id));
    int count = H5Pget_nfilters(creation);
    unsigned options = 0, width = 0;
    size_t values = 1;
    if (count == 0) {
        hsize_t bytes = (hsize_t)dataset->element_bytes;
        for (int d = 0; d < dataset->ndims; d++) bytes *= dataset->chunk[d];
        compress->codec = TR_CODEC_STORED;
        return bytes >= LEAST_PLAIN_CHUNK_BYTES;
    }
    if (count < 0 || count > 2 || H5Pget_chunk_opts(creation, &options) < 0 || options)
        return false;
    compress->shuffle = count == 2;
    if (compress->shuffle &&
        (H5Pget_filter2(creation, 0, NULL, &values, &width, 0, NULL, NULL) != H5Z_FILTER_SHUFFLE ||
         width != dataset->element_bytes))
        return false;
    H5Z_filter_t last =
        H5Pget_filter2(creation, (unsigned)count - 1, NULL, NULL, NULL, 0, NULL, NULL);
    compress->codec = last == H5Z_FILTER_DEFLATE ? TR_CODEC_DEFLATE : TR_CODEC_ZSTD;
    return last == H5Z_FILTER_DEFLATE || last == H5_FILTER_ZSTD;
}

typedef struct numbered {
    int64_t number;
    tr_chunk chunk;
} numbered;

typedef struct listing {
    const h5_dataset *dataset;
    int64_t record;
    numbered *found;
    size_t count, room;
    bool undecodable; /* A filter was skipped on one of them. */
} listing;

static int note_chunk(const hsize_t *at, unsigned skipped_filters, haddr_t offset, hsize_t bytes,
                      void *context) {
    listing *l = context;
    const h5_dataset *dataset = l->dataset;
    hsize_t number = 0;
    if (l->record >= 0 && at[0] != (hsize_t)l->record) return H5_ITER_CONT;
    for (int d = l->record >= 0; d < dataset->ndims; d++) {
        if (at[d] >= dataset->shape[d]) return H5_ITER_CONT;
        number = number * ((dataset->shape[d] + dataset->chunk[d] - 1) / dataset->chunk[d]) +
                 at[d] / dataset->chunk[d];
    }
    l->undecodable = skipped_filters || l->count == l->room;
    if (l->undecodable) return H5_ITER_STOP;
    l->found[l->count++] = (numbered){(int64_t)number, {(int64_t)offset, (int64_t)bytes}};
    return H5_ITER_CONT;
}

static int by_number(const void *x, const void *y) {
    const numbered *a = x, *b = y;
    return (a->number > b->number) - (a->number < b->number);
}

/* What the chunks hold that were never written. */
static const void *read_fill(h5_calls *calls, h5_file *file, const h5_dataset *dataset) {
    if (!dataset->has_fill) return NULL;
    void *fill = h5_keep(calls, file, 1, (size_t)dataset->element_bytes);
    if (fill)
        h5_check(calls, H5Pget_fill_value(h5_own(calls, H5Dget_create_plist(dataset->id)),
                                          h5_own(calls, H5Dget_type(dataset->id)), fill));
    return fill;
}

static void keep_chunks(h5_calls *calls, h5_file *file, const listing *l, bool are_all,
                        tr_location *location) {
    tr_chunk *chunks = h5_keep(calls, file, l->count, sizeof *chunks);
    int64_t *numbers = h5_keep(calls, file, l->count, sizeof *numbers);
    if (!chunks || !numbers) return;
    qsort(l->found, l->count, sizeof *l->found, by_number);
    for (size_t i = 0; i < l->count; i++) {
        chunks[i] = l->found[i].chunk;
        numbers[i] = l->found[i].number;
    }
    location->known = true;
    location->chunk_count = l->count;
    location->chunks = chunks;
    location->chunk_numbers = are_all ? NULL : numbers;
    location->fill = are_all ? NULL : read_fill(calls, file, l->dataset);
}

void h5_locate_compressed(h5_calls *calls, h5_file *file, const h5_dataset *dataset, int64_t record,
                          tr_location *location) {
    int lead = record >= 0;
    tr_compression compress = {0};
    hsize_t count = 1, stored = 0;
    *location = (tr_location){0};
    /* In the newest format, HDF5 1.14 mixes up the chunks of a dataset that widens. */
    if (dataset->ndims == lead || (lead && dataset->chunk[0] != 1) || dataset->widens ||
        dataset->ragged || !read_filters(calls, dataset, &compress))
        return;
    for (int d = lead; d < dataset->ndims; d++)
        count *= (dataset->shape[d] + dataset->chunk[d] - 1) / dataset->chunk[d];
    hid_t space = h5_own(calls, H5Dget_space(dataset->id));
    if (!h5_check(calls, H5Dget_num_chunks(dataset->id, space, &stored))) return;
    int64_t *chunk = h5_keep(calls, file, (size_t)dataset->ndims, sizeof *chunk);
    listing l = {.dataset = dataset, .record = record, .room = stored < count ? stored : count};
    l.found = h5_allocate(calls, l.room + 1, sizeof *l.found);
    if (chunk && l.found &&
        (stored == 0 || h5_check(calls, H5Dchunk_iter(dataset->id, H5P_DEFAULT, note_chunk, &l))) &&
        !l.undecodable) {
        for (int d = lead; d < dataset->ndims; d++) chunk[d - lead] = (int64_t)dataset->chunk[d];
        compress.chunk = chunk;
        location->compress = compress;
        keep_chunks(calls, file, &l, l.count == count, location);
    }
    free(l.found);
}

#else

void h5_locate_compressed(h5_calls *calls, h5_file *file, const h5_dataset *dataset, int64_t record,
                          tr_location *location) {
    (void)calls, (void)file, (void)dataset, (void)record;
    *location = (tr_location){0};
}

#endif
