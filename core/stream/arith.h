/* Arithmetic on counts and offsets, which are never negative. */
#ifndef TR_STREAM_ARITH_H
#define TR_STREAM_ARITH_H

#include <stddef.h>
#include <stdint.h>

#define TR_KIB INT64_C(1024)
#define TR_MIB (1024 * TR_KIB)
#define TR_GIB (1024 * TR_MIB)

static inline int64_t tr_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t tr_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t tr_divide_up(int64_t a, int64_t b) { return a / b + (a % b != 0); }

/* Where the `k`th of `shares` near-equal shares of `total` begins, without overflow. */
static inline int64_t tr_share_start(int64_t total, int64_t shares, int64_t k) {
    return total / shares * k + tr_min(k, total % shares);
}

static inline int64_t tr_product(int rank, const int64_t *sizes) {
    uint64_t product = 1; /* Unsigned: large sizes may wrap before a 0 is reached. */
    for (int d = 0; d < rank; d++) product *= (uint64_t)sizes[d];
    return (int64_t)product;
}

/* The last of `count` structures, `stride` bytes apart, whose rising `key` is at most `value`; or
 * else the first. */
static inline size_t tr_last_at_most(const int64_t *key, size_t stride, size_t count,
                                     int64_t value) {
    size_t low = 0, high = count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (*(const int64_t *)((const char *)key + middle * stride) <= value)
            low = middle;
        else
            high = middle;
    }
    return low;
}

#endif
