#include "state.h"

#include <float.h>
#include <limits.h>
#include <math.h>

/* It holds every number of the other types exactly. */
typedef long double widest;

/* clang-format off */
#define INTEGERS(X) \
    X(NC_BYTE, signed char, SCHAR_MIN, SCHAR_MAX) \
    X(NC_UBYTE, unsigned char, 0, UCHAR_MAX) \
    X(NC_SHORT, short, SHRT_MIN, SHRT_MAX) \
    X(NC_USHORT, unsigned short, 0, USHRT_MAX) \
    X(NC_INT, int, INT_MIN, INT_MAX) \
    X(NC_UINT, unsigned, 0, UINT_MAX) \
    X(NC_INT64, long long, LLONG_MIN, LLONG_MAX) \
    X(NC_UINT64, unsigned long long, 0, ULLONG_MAX)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses) */
static widest load(const void *from, nc_type type, int64_t i) {
    switch (type) {
#define CASE(code, number, least, most)                                                            \
    case code: return ((const number *)from)[i];
        INTEGERS(CASE)
#undef CASE
    case NC_FLOAT: return ((const float *)from)[i];
    default: return ((const double *)from)[i];
    }
}

static bool store(void *to, nc_type type, int64_t i, widest value, const void *fill) {
    bool fits = true;
    switch (type) {
#define CASE(code, number, least, most)                                                            \
    case code:                                                                                     \
        fits = !isnan(value) && value >= (least) && value <= (most);                               \
        ((number *)to)[i] = fits ? (number)value : *(const number *)fill;                          \
        break;
        INTEGERS(CASE)
#undef CASE
    case NC_FLOAT: ((float *)to)[i] = (float)value; break;
    default: ((double *)to)[i] = (double)value;
    }
    return fits;
}
/* NOLINTEND(bugprone-macro-parentheses) */

/* Models compute in doubles and store floats, so this one is quick. It compares bits, since a model
 * may trap on comparing a NaN. */
static int narrow(float *restrict to, const double *restrict from, int64_t count, float fill) {
    const double limits[] = {FLT_MAX, INFINITY};
    int64_t largest, infinity, misfits = 0;
    memcpy(&largest, &limits[0], sizeof largest);
    memcpy(&infinity, &limits[1], sizeof infinity);
    for (int64_t i = 0; i < count; i++) {
        int64_t bits;
        memcpy(&bits, &from[i], sizeof bits);
        bits &= INT64_MAX;
        bool misfit = (bits > largest) & (bits < infinity);
        misfits |= misfit;
        to[i] = (float)(misfit ? fill : from[i]);
    }
    return misfits ? NC_ERANGE : NC_NOERR;
}

int pio_convert(void *to, nc_type to_type, const void *from, nc_type from_type, int64_t count,
                const void *fill) {
    if (to_type == from_type && count > 0)
        memcpy(to, from, (size_t)(count * tr_nc_type(to_type)->bytes));
    if (to_type == from_type) return NC_NOERR;
    if (to_type == NC_FLOAT && from_type == NC_DOUBLE)
        return narrow(to, from, count, *(const float *)fill);
    bool all_fit = true;
    for (int64_t i = 0; i < count; i++)
        all_fit &= store(to, to_type, i, load(from, from_type, i), fill);
    return all_fit ? NC_NOERR : NC_ERANGE;
}
