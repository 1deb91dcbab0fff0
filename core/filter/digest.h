/* Digests, by which ranks compare what they have. They are never stored. */
#ifndef TR_FILTER_DIGEST_H
#define TR_FILTER_DIGEST_H

#include <tailrace/types.h>

/* A 64-bit digest, continued from `seed`. Not linear, so sums of digests tell sets apart. */
uint64_t tr_digest(uint64_t seed, const void *data, size_t bytes);

#endif
