#include "filter/accumulator.h"

#include "base/arith.h"
#include "base/type.h"
#include "filter/bounce/buffers.h"
#include "filter/vectors.h"

#include <fenv.h>
#include <math.h>
#include <string.h>

/* Samples that are not dense floats or doubles are converted so many at a time. */
enum { BLOCK = 1024 };

static bool sums(const tr_accumulator *a) {
    return a->kind == TR_KEEP_MEAN || a->kind == TR_KEEP_SUM;
}

void tr_accumulator_keep_missed(tr_accumulator *a) {
    if (!a->has_missed) memset(a->missed.data, 0, (size_t)a->size * sizeof(double));
    a->has_missed = true;
}

static inline bool is_unseen(double sum) {
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    return bits == UINT64_C(1) << 63;
}

/* NOLINTBEGIN(misc-redundant-expression, bugprone-macro-parentheses) */

/* `value != value` is true of NaN, and also compiles for integers. */
#define IS_FILL(value) (((value) == fill) | (fill_is_nan & ((value) != (value))))

/* The main loop of a masked sum leaves out the elements whose mask has changed, which are rare.
 * Each comparison in it shows in the time, so it is compiled once for each kind of fill value. */
#define ADD_WHERE_MASK_STAYS(is_missing)                                                           \
    for (int64_t i = 0; i < count; i++) {                                                          \
        bool missing = (is_missing), unseen = is_unseen(sum[i]);                                   \
        changed |= -(int64_t)(missing ^ unseen);                                                   \
        sum[i] += (missing | unseen) ? -0.0 : w * x[i];                                            \
    }

/* Adding 0.0 turns a sample of -0.0 into 0.0. */
#define DEFINE_SUM(real)                                                                           \
    TR_VECTORISED static void sum_##real##s(tr_accumulator *a, int64_t first,                      \
                                            const real *restrict x, int64_t count, double w) {     \
        double *restrict sum = (double *)a->values.data + first;                                   \
        real fill = (real)a->fill;                                                                 \
        bool fill_is_nan = isnan(a->fill);                                                         \
        int64_t changed = 0;                                                                       \
        if (a->weight == 0 && !a->masked)                                                          \
            for (int64_t i = 0; i < count; i++) sum[i] = w * x[i];                                 \
        else if (!a->masked)                                                                       \
            for (int64_t i = 0; i < count; i++) sum[i] += w * x[i];                                \
        else if (a->weight == 0)                                                                   \
            for (int64_t i = 0; i < count; i++) sum[i] = IS_FILL(x[i]) ? -0.0 : w * x[i] + 0.0;    \
        else if (fill_is_nan)                                                                      \
            ADD_WHERE_MASK_STAYS(x[i] != x[i])                                                     \
        else                                                                                       \
            ADD_WHERE_MASK_STAYS(x[i] == fill)                                                     \
        double *missed =                                                                           \
            changed && a->kind == TR_KEEP_MEAN ? (double *)a->missed.data + first : NULL;          \
        if (missed) tr_accumulator_keep_missed(a);                                                 \
        for (int64_t i = 0; changed && i < count; i++) {                                           \
            bool missing = IS_FILL(x[i]);                                                          \
            if (missing == is_unseen(sum[i])) continue;                                            \
            if (missed) missed[i] += missing ? w : a->weight;                                      \
            if (!missing) sum[i] = w * x[i] + 0.0;                                                 \
        }                                                                                          \
    }

/* As in a sum, one NaN makes the result NaN, unless it is the fill value. */
#define EACH(number, result)                                                                       \
    for (int64_t i = 0; i < count; i++) {                                                          \
        number old = kept[i], next = x[i];                                                         \
        kept[i] = (result);                                                                        \
    }
#define EXTREME(beats) (next != next ? next : next beats old ? next : old)
#define SELECT(number, beats)                                                                      \
    if (!a->masked) {                                                                              \
        EACH(number, EXTREME(beats))                                                               \
    } else if (fill_is_nan) {                                                                      \
        EACH(number, old != old ? next : next beats old ? next : old)                              \
    } else {                                                                                       \
        for (int64_t i = 0; i < count; i++) {                                                      \
            number old = kept[i] == fill ? x[i] : kept[i], next = x[i] == fill ? old : x[i];       \
            kept[i] = EXTREME(beats);                                                              \
        }                                                                                          \
    }
#define DEFINE_SELECT(number, its_fill)                                                            \
    TR_VECTORISED static void select_##number##s(const tr_accumulator *a, int64_t first,           \
                                                 const number *restrict x, int64_t count) {        \
        number *restrict kept = (number *)a->values.data + first;                                  \
        number fill = (number)(its_fill);                                                          \
        bool fill_is_nan = isnan(a->fill);                                                         \
        if (a->weight == 0) {                                                                      \
            memcpy(kept, x, (size_t)count * sizeof *x);                                            \
        } else if (a->kind == TR_KEEP_LAST) {                                                      \
            EACH(number, IS_FILL(next) ? old : next)                                               \
        } else if (a->kind == TR_KEEP_MIN) {                                                       \
            SELECT(number, <)                                                                      \
        } else {                                                                                   \
            SELECT(number, >)                                                                      \
        }                                                                                          \
    }

DEFINE_SUM(float)
DEFINE_SUM(double)
DEFINE_SELECT(float, a->fill)
DEFINE_SELECT(double, a->fill)
DEFINE_SELECT(int64_t, a->integer_fill)
/* NOLINTEND(misc-redundant-expression, bugprone-macro-parentheses) */

static bool only_copies(const tr_accumulator *a) { return a->kind == TR_KEEP_LAST && !a->masked; }

const tr_type *tr_accumulator_type(const tr_accumulator *a, const tr_type *sample) {
    if (sums(a)) return tr_scalar_type(TR_FLOAT64);
    return only_copies(a) || tr_kind_is_real(sample->kind) ? sample : tr_scalar_type(TR_INT64);
}

tr_status tr_accumulator_reset(tr_accumulator *a, const tr_type *type, int64_t size,
                               tr_error *err) {
    a->type = type;
    a->size = size;
    a->weight = 0;
    a->has_missed = false;
    tr_status rc = tr_pages_reserve(&a->values, size * type->bytes, err);
    return rc == TR_OK && tr_accumulator_counts_missed(a)
               ? tr_pages_reserve(&a->missed, size * type->bytes, err)
               : rc;
}

static void add_run(tr_accumulator *a, tr_kind kind, int64_t first, const void *x, int64_t count,
                    double weight) {
    if (sums(a) && kind == TR_FLOAT32)
        sum_floats(a, first, x, count, weight);
    else if (sums(a))
        sum_doubles(a, first, x, count, weight);
    else if (kind == TR_FLOAT32)
        select_floats(a, first, x, count);
    else if (kind == TR_FLOAT64)
        select_doubles(a, first, x, count);
    else
        select_int64_ts(a, first, x, count);
}

/* The sample holds the elements from number `first` on. */
static tr_status add_rows(tr_accumulator *a, const tr_view *sample, int64_t first, double weight,
                          tr_error *err) {
    const tr_type *type = tr_kind_is_real(sample->element->kind) ? sample->element : a->type;
    for (int64_t done = 0, count; done < sample->size; done += count) {
        union {
            float floats[BLOCK];
            double doubles[BLOCK];
            int64_t integers[BLOCK];
        } block;
        tr_view_place place = tr_view_locate(sample, done);
        char *row = place.data;
        int64_t stride = place.stride;
        count = place.in_row;
        bool in_place = type == sample->element && stride == type->bytes &&
                        (uintptr_t)row % (size_t)stride == 0;
        if (!in_place) count = tr_min(count, BLOCK);
        if (!in_place && tr_convert((tr_row){(char *)&block, type, type->bytes},
                                    (tr_row){row, sample->element, stride}, count, 0, err) != TR_OK)
            return err->status;
        add_run(a, type->kind, first + done, in_place ? row : (char *)&block, count, weight);
    }
    return TR_OK;
}

static tr_status add_slabs(tr_accumulator *a, const tr_view *sample, double weight, tr_error *err) {
    tr_bounce_forget(sample->device->bounce); /* Then each slab begins where the last one ends. */
    const tr_slab *slab = NULL;
    for (int64_t done = 0; done < sample->size; done = slab->end)
        if (tr_bounce_fetch(sample, done, sample->size, false, &slab, err) != TR_OK ||
            add_rows(a, &slab->host, slab->first, weight, err) != TR_OK)
            return err->status;
    return TR_OK;
}

tr_status tr_accumulate(tr_accumulator *a, const tr_view *sample, double weight, tr_error *err) {
    if (a->kind != TR_KEEP_MEAN) weight = 1;
    tr_status rc = TR_OK;
    if (only_copies(a)) {
        tr_packer packer = tr_packer_make(sample, a->type, 0);
        rc = tr_packer_copy(&packer, TR_PACK, 0, a->size, a->values.data, err);
    } else {
        /* Vectors also compute with fill values and NaN, on which an application may trap. */
        fenv_t environment;
        feholdexcept(&environment);
        rc = sample->device ? add_slabs(a, sample, weight, err)
                            : add_rows(a, sample, 0, weight, err);
        fesetenv(&environment);
    }
    a->weight += weight;
    return rc;
}

void tr_accumulator_finish(tr_accumulator *a) {
    double *sum = (double *)a->values.data;
    const double *missed = a->has_missed ? (double *)a->missed.data : NULL;
    fenv_t environment;
    feholdexcept(&environment);
    for (int64_t i = 0; sums(a) && i < a->size; i++) {
        if (a->masked && is_unseen(sum[i]))
            sum[i] = a->fill;
        else if (a->kind == TR_KEEP_MEAN)
            sum[i] /= missed ? a->weight - missed[i] : a->weight;
    }
    fesetenv(&environment);
}

void tr_accumulator_free(tr_accumulator *a) {
    tr_pages_free(&a->values);
    tr_pages_free(&a->missed);
}
