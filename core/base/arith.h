/* Arithmetic on counts and offsets, which are never negative. */
#ifndef TR_BASE_ARITH_H
#define TR_BASE_ARITH_H

#include <stddef.h>
#include <stdint.h>

#define TR_KIB INT64_C(1024)
#define TR_MIB (1024 * TR_KIB)
#define TR_GIB (1024 * TR_MIB)

typedef struct tr_range {
    int64_t first, end;
} tr_range;

/* A pair that a reduction adds up, and takes the maximum of. */
typedef struct tr_total {
    int64_t sum, max;
} tr_total;

static inline int64_t tr_length(tr_range range) { return range.end - range.first; }
static inline int64_t tr_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t tr_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t tr_divide_up(int64_t a, int64_t b) { return a / b + (a % b != 0); }
static inline int64_t tr_round_up(int64_t a, int64_t b) { return tr_divide_up(a, b) * b; }

/* Where the `k`th of `shares` near-equal shares of `total` begins, without overflow. */
static inline int64_t tr_share_start(int64_t total, int64_t shares, int64_t k) {
    return total / shares * k + tr_min(k, total % shares);
}

/* Which of those shares holds `item`. */
static inline int64_t tr_share_of(int64_t total, int64_t shares, int64_t item) {
    int64_t small = total / shares, larger = total % shares;
    return item < larger * (small + 1) ? item / (small + 1) : (item - larger) / small;
}

/* For qsort(). */
static inline int tr_compare(int64_t a, int64_t b) { return (a > b) - (a < b); }

/* A hash of `value`, continued from `seed`, with the finalizer of SplitMix64. */
static inline uint64_t tr_mix(uint64_t seed, int64_t value) {
    uint64_t x =
        (seed ^ (uint64_t)value * UINT64_C(0xD1342543DE82EF95)) + UINT64_C(0x9E3779B97F4A7C15);
    x = (x ^ x >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    x = (x ^ x >> 27) * UINT64_C(0x94D049BB133111EB);
    return x ^ x >> 31;
}

/* Likewise of `count` values, or of none if `values` is NULL. */
static inline uint64_t tr_mix_all(uint64_t seed, const int64_t *values, size_t count) {
    for (size_t i = 0; values && i < count; i++) seed = tr_mix(seed, values[i]);
    return seed;
}

static inline int64_t tr_product(int ndims, const int64_t *sizes) {
    uint64_t product = 1; /* Unsigned: large sizes may wrap before a 0 is reached. */
    for (int d = 0; d < ndims; d++) product *= (uint64_t)sizes[d];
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
