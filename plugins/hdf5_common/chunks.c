/* Where a compressed dataset's chunks lie, so that the core can read and decode them. */
#include "hdf5_common/file.h"

#include <stdlib.h>

/* Before this release, H5Dchunk_iter() gave other coordinates, or did not exist. */
#if H5_VERSION_GE(1, 14, 1)

/* False for any pipeline but an optional shuffle and then deflate or zstd. */
static bool read_filters(h5_calls *calls, const h5_dataset *dataset, tr_compression *compress) {
    hid_t creation = h5_own(calls, H5Dget_create_plist(dataset->id));
    int count = H5Pget_nfilters(creation);
    unsigned options = 0, width = 0;
    size_t values = 1;
    if (count < 1 || count > 2 || H5Pget_chunk_opts(creation, &options) < 0 || options)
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

typedef struct listing {
    const h5_dataset *dataset;
    int64_t record;
    tr_chunk *chunks;
    size_t found;
} listing;

/* A chunk on which a filter was skipped is left out, as one is that was never written. */
static int note_chunk(const hsize_t *at, unsigned skipped_filters, haddr_t offset, hsize_t bytes,
                      void *context) {
    listing *l = context;
    const h5_dataset *dataset = l->dataset;
    hsize_t number = 0;
    if (skipped_filters || (l->record >= 0 && at[0] != (hsize_t)l->record)) return H5_ITER_CONT;
    for (int d = l->record >= 0; d < dataset->ndims; d++) {
        if (at[d] >= dataset->shape[d]) return H5_ITER_CONT;
        number = number * ((dataset->shape[d] + dataset->chunk[d] - 1) / dataset->chunk[d]) +
                 at[d] / dataset->chunk[d];
    }
    l->found += l->chunks[number].bytes == 0;
    l->chunks[number] = (tr_chunk){(int64_t)offset, (int64_t)bytes};
    return H5_ITER_CONT;
}

void h5_locate_compressed(h5_calls *calls, h5_file *file, const h5_dataset *dataset, int64_t record,
                          tr_location *location) {
    int lead = record >= 0;
    tr_compression compress = {0};
    hsize_t count = 1, stored = 0;
    *location = (tr_location){0};
    /* In the newest format, HDF5 1.14 mixes up the chunks of a dataset that widens. */
    if (dataset->ndims == lead || (lead && dataset->chunk[0] != 1) || dataset->widens ||
        !read_filters(calls, dataset, &compress))
        return;
    for (int d = lead; d < dataset->ndims; d++)
        count *= (dataset->shape[d] + dataset->chunk[d] - 1) / dataset->chunk[d];
    hid_t space = h5_own(calls, H5Dget_space(dataset->id));
    if (!h5_check(calls, H5Dget_num_chunks(dataset->id, space, &stored)) || stored < count) return;
    int64_t *chunk = h5_keep(calls, file, (size_t)dataset->ndims, sizeof *chunk);
    listing l = {dataset, record, h5_keep(calls, file, count, sizeof *l.chunks), 0};
    if (!chunk || !l.chunks ||
        !h5_check(calls, H5Dchunk_iter(dataset->id, H5P_DEFAULT, note_chunk, &l)) ||
        l.found < count)
        return;
    for (int d = lead; d < dataset->ndims; d++) chunk[d - lead] = (int64_t)dataset->chunk[d];
    compress.chunk = chunk;
    *location = (tr_location){
        .known = true, .compress = compress, .chunk_count = count, .chunks = l.chunks};
}

#else

void h5_locate_compressed(h5_calls *calls, h5_file *file, const h5_dataset *dataset, int64_t record,
                          tr_location *location) {
    (void)calls, (void)file, (void)dataset, (void)record;
    *location = (tr_location){0};
}

#endif
