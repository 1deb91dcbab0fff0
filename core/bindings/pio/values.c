/* Values that are not distributed: put_var, get_var and their kin. Rank 0's are written. */
#include "state.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */

typedef enum { WHOLE, ELEMENT, SECTION } extent;

typedef struct section {
    size_t start[TR_MAX_DIMS], count[TR_MAX_DIMS], size;
    ptrdiff_t stride[TR_MAX_DIMS];
    bool is_valid;      /* It has elements, and lies within the dimensions that cannot grow. */
    bool fills_records; /* It has all of each record from its first to its last. */
} section;

static section section_of(const pio_file *f, const pio_variable *v, extent kind,
                          const PIO_Offset *start, const PIO_Offset *count,
                          const PIO_Offset *stride) {
    section s;
    s.size = 1;
    s.is_valid = s.fills_records = true;
    for (int d = 0; d < v->is.ndims; d++) {
        const pio_dimension *axis = pio_axis(f, v, d);
        PIO_Offset first = kind == WHOLE ? 0 : start[d], step = stride ? stride[d] : 1, last = 0;
        PIO_Offset many = kind == WHOLE ? axis->shown : kind == ELEMENT ? 1 : count[d];
        s.is_valid &=
            first >= 0 && many > 0 && step > 0 && !__builtin_mul_overflow(many - 1, step, &last) &&
            !__builtin_add_overflow(last, first, &last) && (axis->unlimited || last < axis->length);
        s.fills_records &= axis->unlimited ? step == 1 || many == 1 : many == axis->length;
        s.start[d] = (size_t)first;
        s.size *= s.count[d] = (size_t)many;
        s.stride[d] = step;
    }
    return s;
}

static int64_t end_of(const section *s, int d) {
    return (int64_t)(s->start[d] + (s->count[d] - 1) * (size_t)s->stride[d] + 1);
}

static int transfer_on_root(int id, int varid, const section *s, bool writing, nc_type memory,
                            void *values) {
    switch (memory) {
#define CASE(suffix, type, code)                                                                   \
    case code:                                                                                     \
        return writing ? nc_put_vars##suffix(id, varid, s->start, s->count, s->stride, values)     \
                       : nc_get_vars##suffix(id, varid, s->start, s->count, s->stride, values);
        PIO_MEMORY_TYPES(CASE)
#undef CASE
    default: return NC_EBADTYPE;
    }
}

static int put(pio_file *f, pio_variable *v, const section *s, nc_type memory, void *values) {
    bool will_pass = s->is_valid && f->writable && (memory == NC_CHAR) == (v->is.type == NC_CHAR);
    if (will_pass)
        pio_fill_before(f, v, v->is_record ? (int64_t)s->start[0] : 0,
                        v->is_record ? end_of(s, 0) : 1, s->fills_records);
    int status = v->pending ? pio_flush(f) : PIO_NOERR;
    if (!status)
        status = PIO_CHANGE(f, transfer_on_root(f->set.id, v->is.id, s, true, memory, values));
    for (int d = 0; will_pass && (!status || status == NC_ERANGE) && d < v->is.ndims; d++) {
        pio_dimension *axis = pio_axis(f, v, d);
        if (axis->length < end_of(s, d)) axis->length = end_of(s, d);
        if (axis->shown < end_of(s, d) && f->iotype != PIO_IOTYPE_PNETCDF)
            axis->shown = end_of(s, d);
    }
    return status;
}

static int get(pio_file *f, pio_variable *v, const section *s, nc_type memory, void *values) {
    pio_fill_variable(f, v);
    int status = v->pending ? pio_flush(f) : PIO_NOERR;
    size_t bytes = memory == PIO_LONG_INTERNAL ? sizeof(long) : (size_t)tr_nc_type(memory)->bytes;
    return status ? status
                  : pio_share(
                        f,
                        PIO_ROOT(f, false,
                                 transfer_on_root(f->set.id, v->is.id, s, false, memory, values)),
                        values, s->size * bytes);
}

static int transfer(pio_file *f, int varid, bool writing, extent kind, const PIO_Offset *start,
                    const PIO_Offset *count, const PIO_Offset *stride, nc_type memory,
                    const void *values) {
    pio_variable *v = NULL;
    int status = values ? pio_variable_now(f, varid, &v) : PIO_EINVAL;
    if (status) return status;
    if (v->is.ndims > 0 && kind != WHOLE && (!start || (kind == SECTION && !count)))
        return PIO_EINVAL;
    if (v->is.type > NC_UINT64) return PIO_EBADTYPE; /* Strings would be pointers on rank 0. */
    status = pio_leave_define_mode(f);
    if (status) return status;
    section s = section_of(f, v, kind, start, count, stride);
    return (writing ? put : get)(f, v, &s, memory ? memory : v->is.type, (void *)values);
}

#define DEFINE_ONE_WAY(verb, writing, suffix, memory, code)                                        \
    int PIOc_##verb##_var##suffix(int ncid, int varid, memory *values) {                           \
        PIO_ON_FILE(transfer(f, varid, writing, WHOLE, NULL, NULL, NULL, code, values));           \
    }                                                                                              \
    int PIOc_##verb##_var1##suffix(int ncid, int varid, const PIO_Offset *index, memory *value) {  \
        PIO_ON_FILE(transfer(f, varid, writing, ELEMENT, index, NULL, NULL, code, value));         \
    }                                                                                              \
    int PIOc_##verb##_vara##suffix(int ncid, int varid, const PIO_Offset *start,                   \
                                   const PIO_Offset *count, memory *values) {                      \
        PIO_ON_FILE(transfer(f, varid, writing, SECTION, start, count, NULL, code, values));       \
    }                                                                                              \
    int PIOc_##verb##_vars##suffix(int ncid, int varid, const PIO_Offset *start,                   \
                                   const PIO_Offset *count, const PIO_Offset *stride,              \
                                   memory *values) {                                               \
        PIO_ON_FILE(transfer(f, varid, writing, SECTION, start, count, stride, code, values));     \
    }
#define DEFINE(suffix, type, code)                                                                 \
    DEFINE_ONE_WAY(put, true, suffix, const type, code)                                            \
    DEFINE_ONE_WAY(get, false, suffix, type, code)
PIO_MEMORY_TYPES(DEFINE)

/* NOLINTEND(bugprone-macro-parentheses) */
