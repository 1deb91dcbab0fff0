/* The CRC-64/XZ of a file whose parts pass through many ranks, in any order.
 *
 * A CRC is linear, so each part gives a *term*, and the terms combine by exclusive or. A part that
 * is left out counts as zeros. */
#ifndef TR_FILTER_CRC_H
#define TR_FILTER_CRC_H

#include <stdint.h>

uint64_t tr_crc_term(int64_t offset, const void *data, int64_t bytes);
/* The CRC of a file of `bytes`, from its combined terms. */
uint64_t tr_crc_of_terms(uint64_t terms, int64_t bytes);

#endif
