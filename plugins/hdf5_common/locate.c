/* Where datasets lie in the file, for the direct path. */
#include "hdf5_common/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* H5Dget_chunk_info_by_coord() walks the whole index, so it is no way to find many chunks. */
enum { MOST_LOOKUPS = 256 };

/* HDF5 has no call that only allocates a chunk. So H5Dwrite_chunk() is given a placeholder, which
 * the driver recognises: it notes the address, and writes nothing. */
static int64_t allocate_chunk(h5_calls *calls, h5_file *file, const h5_dataset *dataset,
                              const hsize_t *at, size_t bytes) {
    if (bytes > file->zero_bytes) {
        if (file->zeros) munmap(file->zeros, file->zero_bytes);
        void *zeros =
            mmap(NULL, 2 * bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        file->zeros = zeros == MAP_FAILED ? NULL : zeros;
        file->zero_bytes = file->zeros ? 2 * bytes : 0;
    }
    file->io.placeholder = file->zeros;
    file->io.placeholder_offset = -1;
    if (!file->zeros) h5_refuse(calls, TR_ERR_MEMORY, "out of address space; use smaller chunks");
    if (file->zeros)
        h5_check(calls, H5Dwrite_chunk(dataset->id, H5P_DEFAULT, 0, at, bytes, file->zeros));
    if (file->io.placeholder_offset < 0)
        h5_refuse(calls, TR_ERR_IO,
                  "this HDF5 does not place chunks as expected; set `path: library`");
    return file->io.placeholder_offset;
}

/* Negative if it has no place yet. */
static int64_t find_chunk(h5_calls *calls, const h5_dataset *dataset, const hsize_t *at) {
    unsigned skipped_filters;
    haddr_t offset = HADDR_UNDEF;
    hsize_t bytes;
    h5_check(calls, H5Dget_chunk_info_by_coord(dataset->id, at, &skipped_filters, &offset, &bytes));
    return offset == HADDR_UNDEF ? -1 : (int64_t)offset;
}

static bool add_extent(h5_calls *calls, h5_file *file, tr_location *location, tr_extent extent,
                       int64_t element_bytes) {
    if (location->count > 0) {
        tr_extent *last = &file->extents[location->count - 1];
        if (last->offset + last->count * element_bytes == extent.offset) {
            last->count += extent.count;
            return true;
        }
    }
    if (location->count == file->extent_capacity) {
        tr_extent *extents = realloc(file->extents, (2 * location->count + 4) * sizeof *extents);
        if (!extents) h5_refuse(calls, TR_ERR_MEMORY, "out of memory; use fewer ranks a node");
        if (!extents) return false;
        file->extents = extents;
        file->extent_capacity = 2 * location->count + 4;
    }
    file->extents[location->count++] = extent;
    location->extents = file->extents;
    return true;
}

/* The dimension along which chunks are cut, if each is one run in C order; otherwise -1. */
static int cut_dimension(const h5_dataset *dataset) {
    if (dataset->ndims < 1) return -1;
    int cut = dataset->ndims - 1;
    while (cut > 0 && dataset->chunk[cut] == dataset->shape[cut]) cut--;
    for (int d = 0; d < cut; d++)
        if (dataset->chunk[d] != 1) return -1;
    return cut;
}

/* Whether the write in hand adds to its end. */
static bool grows(const h5_file *file, const h5_dataset *dataset) {
    return h5_appends(file, dataset) || (dataset->ragged && file->how.mode != TR_OPEN_READ);
}

static int64_t chunk_offset(h5_calls *calls, h5_file *file, h5_dataset *dataset, const hsize_t *at,
                            size_t bytes) {
    bool appending = grows(file, dataset), shared = dataset->chunk[0] > 1;
    if (appending && shared && dataset->known_record == (int64_t)at[0])
        return dataset->known_offset;
    bool begins_now = appending && (dataset->ragged ? (int64_t)at[0] >= dataset->first_row
                                                    : (int64_t)at[0] == file->how.records);
    int64_t offset = begins_now ? -1 : find_chunk(calls, dataset, at);
    if (offset < 0 && appending) offset = allocate_chunk(calls, file, dataset, at, bytes);
    dataset->known_record = (int64_t)at[0];
    return dataset->known_offset = offset;
}

/* Elements [first, end) of the dataset, counted from `first`. */
static bool locate_chunks(h5_calls *calls, h5_file *file, h5_dataset *dataset, int64_t first,
                          int64_t end, tr_location *location) {
    int cut = cut_dimension(dataset);
    /* In the newest format, HDF5 1.14 mixes up the chunks of a dataset that widens. */
    if (cut < 0 || dataset->widens) return false;
    int64_t inner = 1, bytes = dataset->element_bytes;
    for (int d = cut + 1; d < dataset->ndims; d++) inner *= (int64_t)dataset->shape[d];
    int64_t size = inner * (int64_t)dataset->chunk[cut],
            period = inner * (int64_t)dataset->shape[cut];
    if (!grows(file, dataset) && (end - first) / size > MOST_LOOKUPS) return false;
    for (int64_t index = first, count; index < end; index += count) {
        int64_t inside = index % period % size, rest = index - inside;
        hsize_t at[TR_MAX_DIMS + 1] = {0};
        for (int d = dataset->ndims - 1; d >= 0; rest /= (int64_t)dataset->shape[d--])
            at[d] = (hsize_t)rest % dataset->shape[d];
        count = size - inside < period - index % period ? size - inside : period - index % period;
        if (count > end - index) count = end - index;
        int64_t offset = chunk_offset(calls, file, dataset, at, (size_t)(size * bytes));
        if (offset < 0 ||
            !add_extent(calls, file, location,
                        (tr_extent){index - first, count, offset + inside * bytes}, bytes))
            return false;
    }
    return true;
}

tr_status h5_locate(void *handle, size_t variable, int64_t record, tr_location *location,
                    tr_error *err) {
    h5_file *file = handle;
    h5_dataset *dataset = file->variables[variable];
    if (dataset->is_stored) {
        *location = (tr_location){.known = true, .is_stored = true};
        return TR_OK;
    }
    if (h5_appends(file, dataset)) record = file->how.records;
    int64_t size = 1;
    for (int d = record >= 0 || dataset->ragged; d < dataset->ndims; d++)
        size *= (int64_t)dataset->shape[d];
    int64_t first = size * (dataset->ragged ? dataset->first_row : record >= 0 ? record : 0);
    if (dataset->ragged) size *= dataset->rows;
    /* HDF5's versions differ on whether a chunk's address counts a user block. */
    *location =
        (tr_location){.known = size == 0 || (dataset->plain && file->user_block_bytes == 0)};
    if (size == 0 || !location->known) return TR_OK;
    h5_calls calls = h5_begin(err, "locate", dataset->name);
    bool reading = file->how.mode == TR_OPEN_READ;
    if (dataset->filtered && reading) h5_locate_compressed(&calls, file, dataset, record, location);
    if (dataset->filtered || dataset->takes_chunks) return h5_end(&calls);
    if (dataset->chunk[0]) {
        location->known = locate_chunks(&calls, file, dataset, first, first + size, location);
        if (!location->known && reading)
            h5_locate_compressed(&calls, file, dataset, record, location);
    } else {
        haddr_t offset = H5Dget_offset(dataset->id);
        location->known =
            offset != HADDR_UNDEF &&
            add_extent(&calls, file, location,
                       (tr_extent){0, size, (int64_t)offset + first * dataset->element_bytes}, 0);
    }
    if (!location->known) location->count = 0;
    return h5_end(&calls);
}

tr_status h5_reserve(void *handle, size_t variable, const int64_t *start, int64_t bytes,
                     int64_t *offset, tr_error *err) {
    h5_file *file = handle;
    if (file->released)
        return tr_fail(err, TR_ERR_STATE,
                       "H5close() was called during a compressed write; call tr_flush before it");
    const h5_dataset *dataset = file->variables[variable];
    hsize_t at[TR_MAX_DIMS + 1] = {(hsize_t)file->how.records};
    for (int d = dataset->appended; d < dataset->ndims; d++)
        at[d] = (hsize_t)start[d - dataset->appended];
    if (dataset->ragged) at[0] += (hsize_t)dataset->first_row;
    h5_calls calls = h5_begin(err, "place a chunk of", dataset->name);
    *offset = allocate_chunk(&calls, file, dataset, at, (size_t)bytes);
    return h5_end(&calls);
}
