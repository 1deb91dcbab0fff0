#include "filter/numbers.h"

#include "base/arith.h"
#include "base/type.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Numbers pass through a block of the widest type of their class: two short loops a type in place
 * of one for every pair. Elements are copied with memcpy, since records may be packed. */
enum { BLOCK = 256 };

typedef enum { SIGNED, UNSIGNED, REAL } number_class;

typedef struct block {
    number_class class;
    int64_t count;
    union {
        int64_t integers[BLOCK];
        uint64_t naturals[BLOCK];
        double reals[BLOCK];
    };
} block;

static number_class class_of(tr_kind kind) {
    if (tr_kind_is_real(kind)) return REAL;
    return kind >= TR_INT8 && kind <= TR_INT64 ? SIGNED : UNSIGNED;
}

static uint64_t highest(tr_kind kind) {
    if (kind == TR_BOOL) return 1;
    return UINT64_MAX >> (64 - 8 * tr_scalar_type(kind)->bytes + (class_of(kind) == SIGNED));
}

static int64_t lowest(tr_kind kind) {
    return class_of(kind) == SIGNED ? -(int64_t)highest(kind) - 1 : 0;
}

bool tr_numbers_widen(tr_kind to, tr_kind from) {
    if (class_of(from) == REAL) return to == TR_FLOAT64 || to == from;
    return class_of(to) == REAL || (lowest(to) <= lowest(from) && highest(to) >= highest(from));
}

#define LOAD(type, field)                                                                          \
    for (int64_t i = 0; i < b->count; i++) {                                                       \
        type value;                                                                                \
        memcpy(&value, from.data + i * from.stride, sizeof value);                                 \
        b->field[i] = value;                                                                       \
    }

static void load(block *b, tr_row from) {
    b->class = class_of(from.type->kind);
    switch (from.type->kind) {
    /* NOLINTNEXTLINE(bugprone-signed-char-misuse,cert-str34-c): these bytes are numbers. */
    case TR_INT8: LOAD(int8_t, integers) break;
    case TR_INT16: LOAD(int16_t, integers) break;
    case TR_INT32: LOAD(int32_t, integers) break;
    case TR_INT64: LOAD(int64_t, integers) break;
    case TR_UINT16: LOAD(uint16_t, naturals) break;
    case TR_UINT32: LOAD(uint32_t, naturals) break;
    case TR_UINT64: LOAD(uint64_t, naturals) break;
    case TR_FLOAT32: LOAD(float, reals) break;
    case TR_FLOAT64: LOAD(double, reals) break;
    default: LOAD(uint8_t, naturals) break;
    }
}

/* The first value that `kind` cannot hold, or -1. */
static int64_t first_misfit(const block *b, tr_kind kind, bool exactly) {
    if (kind == TR_FLOAT32) {
        for (int64_t i = 0; i < b->count; i++)
            if (fabs(b->reals[i]) > FLT_MAX && isfinite(b->reals[i])) return i;
        return -1;
    }
    int64_t low = lowest(kind);
    uint64_t high = highest(kind);
    for (int64_t i = 0; i < b->count; i++) {
        bool fits = b->naturals[i] <= high;
        if (b->class == SIGNED && b->integers[i] < 0) fits = b->integers[i] >= low;
        if (b->class == REAL) {
            double whole = trunc(b->reals[i]);
            fits = whole >= (double)low && whole < (double)high + 1 &&
                   (!exactly || whole == b->reals[i]);
        }
        if (!fits) return i;
    }
    return -1;
}

#define STORE_FROM(type, field)                                                                    \
    for (int64_t i = 0; i < b->count; i++) {                                                       \
        type value = (type)b->field[i];                                                            \
        memcpy(to.data + i * to.stride, &value, sizeof value);                                     \
    }
#define STORE(type)                                                                                \
    if (b->class == SIGNED) STORE_FROM(type, integers)                                             \
    if (b->class == UNSIGNED) STORE_FROM(type, naturals)                                           \
    if (b->class == REAL) STORE_FROM(type, reals)

static void store(const block *b, tr_row to) {
    switch (to.type->kind) {
    case TR_INT8: STORE(int8_t) break;
    case TR_INT16: STORE(int16_t) break;
    case TR_INT32: STORE(int32_t) break;
    case TR_INT64: STORE(int64_t) break;
    case TR_UINT16: STORE(uint16_t) break;
    case TR_UINT32: STORE(uint32_t) break;
    case TR_UINT64: STORE(uint64_t) break;
    case TR_FLOAT32: STORE(float) break;
    case TR_FLOAT64: STORE(double) break;
    default: STORE(uint8_t) break;
    }
}

static tr_status fail_misfit(const block *b, int64_t i, tr_kind kind, tr_error *err) {
#define MISFIT " does not fit in %s; use a wider type"
    const char *name = tr_kind_name(kind);
    if (b->class == REAL) return tr_fail(err, TR_ERR_VALUE, "%.17g" MISFIT, b->reals[i], name);
    if (b->class == SIGNED)
        return tr_fail(err, TR_ERR_VALUE, "%" PRId64 MISFIT, b->integers[i], name);
    return tr_fail(err, TR_ERR_VALUE, "%" PRIu64 MISFIT, b->naturals[i], name);
}

tr_status tr_convert_numbers(tr_row to, tr_row from, int64_t count, unsigned how, tr_error *err) {
    bool safe = tr_numbers_widen(to.type->kind, from.type->kind);
    block b;
    for (int64_t done = 0; done < count; done += BLOCK) {
        b.count = tr_min(BLOCK, count - done);
        load(&b, (tr_row){from.data + done * from.stride, from.type, from.stride});
        int64_t misfit = safe ? -1 : first_misfit(&b, to.type->kind, how & TR_CONVERT_EXACTLY);
        if (misfit >= 0) return fail_misfit(&b, misfit, to.type->kind, err);
        if (!(how & TR_CONVERT_DRY))
            store(&b, (tr_row){to.data + done * to.stride, to.type, to.stride});
    }
    return TR_OK;
}
