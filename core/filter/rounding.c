#include "filter/rounding.h"

#include "filter/vectors.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <string.h>

/* For numbers of a binary exponent: the power of ten that may lie among them, and the exponents of
 * the quantum up to it and above it. */
typedef struct decade {
    int exponent;
    double boundary;
    int quantum[2];
} decade;

enum { DECADES = 64, NO_EXPONENT = INT32_MIN };

static decade decade_of(int exponent, int digits) {
    double above = floor(exponent * log10(2)) + 1;
    return (decade){
        exponent,
        pow(10, above),
        {(int)floor(log2(10) * (above - digits)), (int)floor(log2(10) * (above + 1 - digits))}};
}

/* The sizes of numbers order as their bits do, and compilers vectorise the maximum of integers.
 * The loops copy with memcpy(), since packed elements need not be aligned. */
#define DEFINE_ROUNDING(real, word, signed_word, MANTISSA, BIAS, LARGEST, absolute, nearest)       \
    static inline word bits_of_##real(real value) {                                                \
        word bits;                                                                                 \
        memcpy(&bits, &value, sizeof bits);                                                        \
        return bits;                                                                               \
    }                                                                                              \
    static inline real real##_of(word bits) {                                                      \
        real value;                                                                                \
        memcpy(&value, &bits, sizeof value);                                                       \
        return value;                                                                              \
    }                                                                                              \
    static inline real drop_##real(real value, int bits) {                                         \
        word unit = (word)1 << bits;                                                               \
        return real##_of((bits_of_##real(value) + unit / 2) & ~(unit - 1));                        \
    }                                                                                              \
    static inline signed_word store_##real(char *to, real value, real rounded, real fill,          \
                                           real missing, signed_word largest) {                    \
        bool keeps = !(absolute(value) <= (LARGEST)) | !(absolute(rounded) <= (LARGEST)) |         \
                     (value == fill) | (rounded == fill) | (value == missing) |                    \
                     (rounded == missing);                                                         \
        real stored = keeps ? value : rounded;                                                     \
        memcpy(to, &stored, sizeof stored);                                                        \
        signed_word change = keeps ? 0 : (signed_word)bits_of_##real(absolute(rounded - value));   \
        return change > largest ? change : largest;                                                \
    }                                                                                              \
    TR_VECTORISED static real round_##real##s(const tr_rounding *r, char *data, int64_t count) {   \
        real fill = (real)r->fill, missing = (real)r->missing, value;                              \
        signed_word largest = 0;                                                                   \
        char *end = data + count * (int64_t)sizeof value;                                          \
        if (r->kind == TR_ROUND_BITS) {                                                            \
            int dropped = r->amount < (MANTISSA) ? (MANTISSA) - (int)r->amount : 0;                \
            for (char *at = data; at < end; at += sizeof value) {                                  \
                memcpy(&value, at, sizeof value);                                                  \
                largest =                                                                          \
                    store_##real(at, value, drop_##real(value, dropped), fill, missing, largest);  \
            }                                                                                      \
        } else if (r->kind == TR_ROUND_ERROR) {                                                    \
            int exponent = ilogb(r->amount) + 1;                                                   \
            real quantum = (real)ldexp(1, exponent < (BIAS) ? exponent : (BIAS) - 1);              \
            for (char *at = data; at < end; at += sizeof value) {                                  \
                memcpy(&value, at, sizeof value);                                                  \
                largest = store_##real(at, value, nearest(value / quantum) * quantum + 0, fill,    \
                                       missing, largest);                                          \
            }                                                                                      \
        } else {                                                                                   \
            decade known[DECADES];                                                                 \
            for (int i = 0; i < DECADES; i++) known[i].exponent = NO_EXPONENT;                     \
            for (char *at = data; at < end; at += sizeof value) {                                  \
                memcpy(&value, at, sizeof value);                                                  \
                int biased = (int)(bits_of_##real(absolute(value)) >> (MANTISSA)),                 \
                    exponent = biased - (BIAS);                                                    \
                if (biased == 0 || exponent > (BIAS)) continue;                                    \
                decade *d = &known[biased % DECADES];                                              \
                if (d->exponent != exponent) *d = decade_of(exponent, (int)r->amount);             \
                int dropped = d->quantum[absolute(value) > d->boundary] - exponent + (MANTISSA);   \
                if (dropped > 0)                                                                   \
                    largest = store_##real(at, value, drop_##real(value, dropped), fill, missing,  \
                                           largest);                                               \
            }                                                                                      \
        }                                                                                          \
        return real##_of((word)largest);                                                           \
    }

DEFINE_ROUNDING(float, uint32_t, int32_t, FLT_MANT_DIG - 1, FLT_MAX_EXP - 1, FLT_MAX, fabsf, rintf)
DEFINE_ROUNDING(double, uint64_t, int64_t, DBL_MANT_DIG - 1, DBL_MAX_EXP - 1, DBL_MAX, fabs, rint)

void tr_round_values(const tr_rounding *rounding, tr_kind kind, char *data, int64_t count) {
    /* An application may trap on the NaN and the overflows that are handled here. */
    fenv_t environment;
    feholdexcept(&environment);
    double error = kind == TR_FLOAT32 ? round_floats(rounding, data, count)
                                      : round_doubles(rounding, data, count);
    fesetenv(&environment);
    if (error > *rounding->largest_error) *rounding->largest_error = error;
}
