#include "filter/digest.h"

#include "base/arith.h"

#include <isa-l/crc64.h>

uint64_t tr_digest(uint64_t seed, const void *data, size_t bytes) {
    return tr_mix(bytes ? crc64_ecma_refl(seed, data, bytes) : seed, (int64_t)bytes);
}
