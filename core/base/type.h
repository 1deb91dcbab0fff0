/* Questions about types, and copies of them. */
#ifndef TR_BASE_TYPE_H
#define TR_BASE_TYPE_H

#include "base/arena.h"

static inline bool tr_kind_is_integer(tr_kind kind) { return kind >= TR_CHAR && kind <= TR_UINT64; }
static inline bool tr_kind_is_real(tr_kind kind) {
    return kind == TR_FLOAT32 || kind == TR_FLOAT64;
}
static inline bool tr_kind_is_integer_or_real(tr_kind kind) {
    return tr_kind_is_integer(kind) || tr_kind_is_real(kind);
}
static inline bool tr_kind_is_complex(tr_kind kind) {
    return kind == TR_COMPLEX64 || kind == TR_COMPLEX128;
}

/* A deep copy, or NULL when memory runs out. */
const tr_type *tr_type_copy(tr_arena *arena, const tr_type *type);

/* A dense array of a non-array `element`. TR_ERR_VALUE when its size overflows. */
tr_status tr_type_array(tr_arena *arena, const tr_type *element, int ndims, const int64_t *shape,
                        const tr_type **array, tr_error *err);

/* A string of `bytes` bytes, or NULL when memory runs out. */
const tr_type *tr_type_string(tr_arena *arena, int64_t bytes);

#endif
