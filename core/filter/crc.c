#include "filter/crc.h"

#include <isa-l/crc64.h>

/* Polynomials modulo that of ECMA-182, with the constant coefficient in the highest bit. */
#define POLYNOMIAL UINT64_C(0xC96C5795D7870F42)
#define ONE (UINT64_C(1) << 63)
#define X (ONE >> 1)
#define INVERSE_OF_X (POLYNOMIAL << 1 | 1)

static uint64_t multiply(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    for (; a; a <<= 1) {
        product ^= b & -(a >> 63);
        b = b >> 1 ^ (POLYNOMIAL & -(b & 1));
    }
    return product;
}

/* `value` times `base` to the power of the bits in `bytes`. */
static uint64_t shift(uint64_t value, uint64_t base, int64_t bytes) {
    for (uint64_t bits = 8 * (uint64_t)bytes; bits; bits >>= 1, base = multiply(base, base))
        if (bits & 1) value = multiply(value, base);
    return value;
}

/* ISA-L inverts its seed and its result, which a term must not have. */
uint64_t tr_crc_term(int64_t offset, const void *data, int64_t bytes) {
    return shift(~crc64_ecma_refl(UINT64_MAX, data, (uint64_t)bytes), INVERSE_OF_X, offset + bytes);
}

uint64_t tr_crc_of_terms(uint64_t terms, int64_t bytes) { return ~shift(~terms, X, bytes); }
