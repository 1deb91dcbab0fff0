/* A bit for each byte of a window, which says that some rank has contributed it. */
#ifndef TR_TWOPHASE_MARKS_H
#define TR_TWOPHASE_MARKS_H

#include "base/arith.h"

#include <stdbool.h>

/* Set bits [first, end). Returns the first that was set already, or INT64_MAX. */
static inline int64_t tr_marks_set(uint64_t *bits, int64_t first, int64_t end) {
    int64_t twice = INT64_MAX;
    for (int64_t word = first / 64; word * 64 < end; word++) {
        uint64_t mask = ~UINT64_C(0);
        if (word * 64 < first) mask <<= first % 64;
        if (word * 64 + 64 > end) mask &= ~UINT64_C(0) >> (64 - end % 64);
        if (bits[word] & mask)
            twice = tr_min(twice, word * 64 + __builtin_ctzll(bits[word] & mask));
        bits[word] |= mask;
    }
    return twice;
}

static inline int64_t tr_marks_find(const uint64_t *bits, int64_t at, int64_t end, bool set) {
    for (; at < end; at += 64 - at % 64) {
        uint64_t word = (set ? bits[at / 64] : ~bits[at / 64]) >> at % 64;
        if (word) return tr_min(end, at + __builtin_ctzll(word));
    }
    return end;
}

/* Move `run` on to the next run of set bits before `end`; false if there is none. */
static inline bool tr_marks_next(const uint64_t *bits, tr_range *run, int64_t end) {
    run->first = tr_marks_find(bits, run->end, end, true);
    run->end = tr_marks_find(bits, run->first, end, false);
    return run->first < end;
}

#endif
