/* HDF5's filter 32015: a chunk is one zstd frame, and the first parameter is the level. */
#include "hdf5_common/file.h"

#include <zstd.h>

static size_t filter(unsigned flags, size_t count, const unsigned values[], size_t bytes,
                     size_t *capacity, void **chunk) {
    bool reading = flags & H5Z_FLAG_REVERSE;
    unsigned long long room =
        reading ? ZSTD_getFrameContentSize(*chunk, bytes) : ZSTD_compressBound(bytes);
    void *out =
        room <= UINT32_MAX ? H5allocate_memory(room, false) : NULL; /* Also if it is unknown. */
    if (!out) return 0;
    size_t used = reading ? ZSTD_decompress(out, room, *chunk, bytes)
                          : ZSTD_compress(out, room, *chunk, bytes,
                                          count ? (int)values[0] : ZSTD_CLEVEL_DEFAULT);
    H5free_memory(ZSTD_isError(used) ? out : *chunk);
    if (ZSTD_isError(used)) return 0;
    *chunk = out;
    *capacity = room;
    return used;
}

void h5_provide_zstd(void) {
    static const H5Z_class2_t zstd = {.version = H5Z_CLASS_T_VERS,
                                      .id = H5_FILTER_ZSTD,
                                      .encoder_present = 1,
                                      .decoder_present = 1,
                                      .name = "zstd",
                                      .filter = filter};
    if (H5Zfilter_avail(H5_FILTER_ZSTD) <= 0) H5Zregister(&zstd);
}
