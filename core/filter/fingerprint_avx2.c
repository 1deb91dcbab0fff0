/* libxxhash is packaged for baseline x86-64. Its header, compiled for AVX2, gives the same hashes
 * three times as fast while the data is in the processor's cache. */
#include "filter/fingerprint.h"

#ifndef __clang_analyzer__ /* It may have only GCC's headers, whose intrinsics it cannot read. */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

tr_fingerprint tr_fingerprint_avx2(const void *data, int64_t bytes) {
    XXH128_hash_t hash = XXH3_128bits(data, (size_t)bytes);
    return (tr_fingerprint){hash.low64, hash.high64};
}
