/* A hash that is strong enough to stand for the bytes. A CRC is not: data that ends in its own CRC
 * always has the same one. */
#ifndef TR_FILTER_FINGERPRINT_H
#define TR_FILTER_FINGERPRINT_H

#include <stdint.h>

typedef struct tr_fingerprint {
    uint64_t low, high;
} tr_fingerprint;

/* XXH3 with 128 bits. */
tr_fingerprint tr_fingerprint_of(const void *data, int64_t bytes);
/* The same, only on an x86-64 with AVX2. */
tr_fingerprint tr_fingerprint_avx2(const void *data, int64_t bytes);

#endif
