#include "filter/fingerprint.h"

#include <xxhash.h>

tr_fingerprint tr_fingerprint_of(const void *data, int64_t bytes) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) return tr_fingerprint_avx2(data, bytes);
#endif
    XXH128_hash_t hash = XXH3_128bits(data, (size_t)bytes);
    return (tr_fingerprint){hash.low64, hash.high64};
}
