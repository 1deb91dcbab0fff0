#include "base/type.h"

#include "base/error.h"

#include <string.h>

#define SCALAR(name, size, align) [name] = {.kind = (name), .bytes = (size), .alignment = (align)}
static const tr_type scalars[] = {
    SCALAR(TR_OPAQUE, 0, 1),      SCALAR(TR_BYTE, 1, 1),    SCALAR(TR_CHAR, 1, 1),
    SCALAR(TR_BOOL, 1, 1),        SCALAR(TR_INT8, 1, 1),    SCALAR(TR_INT16, 2, 2),
    SCALAR(TR_INT32, 4, 4),       SCALAR(TR_INT64, 8, 8),   SCALAR(TR_UINT8, 1, 1),
    SCALAR(TR_UINT16, 2, 2),      SCALAR(TR_UINT32, 4, 4),  SCALAR(TR_UINT64, 8, 8),
    SCALAR(TR_FLOAT32, 4, 4),     SCALAR(TR_FLOAT64, 8, 8), SCALAR(TR_COMPLEX64, 8, 4),
    SCALAR(TR_COMPLEX128, 16, 8),
};

const tr_type *tr_scalar_type(tr_kind kind) {
    return (size_t)kind < TR_COUNT(scalars) ? &scalars[kind] : NULL;
}

const char *tr_kind_name(tr_kind kind) {
    static const char *const names[] = {"opaque",     "byte",   "char",  "bool",   "int8",
                                        "int16",      "int32",  "int64", "uint8",  "uint16",
                                        "uint32",     "uint64", "float", "double", "complex64",
                                        "complex128", "string", "array", "record", "pointer"};
    return (size_t)kind < TR_COUNT(names) ? names[kind] : "unknown";
}

bool tr_type_equal(const tr_type *a, const tr_type *b) {
    if (a == b) return true;
    if (a->kind != b->kind || a->bytes != b->bytes || a->count != b->count) return false;
    if (a->kind == TR_ARRAY && memcmp(a->axes, b->axes, (size_t)a->count * sizeof *a->axes) != 0)
        return false;
    for (int i = 0; a->kind == TR_RECORD && i < a->count; i++) {
        const tr_member *x = &a->members[i], *y = &b->members[i];
        if (x->offset != y->offset || strcmp(x->name, y->name) != 0 ||
            !tr_type_equal(x->type, y->type))
            return false;
    }
    return !a->element || tr_type_equal(a->element, b->element);
}

const tr_type *tr_type_copy(tr_arena *arena, const tr_type *type) {
    if (type == tr_scalar_type(type->kind)) return type;
    tr_type *copy = tr_arena_copy(arena, type, sizeof *type);
    if (!copy) return NULL;
    if (type->element) {
        copy->element = tr_type_copy(arena, type->element);
        if (!copy->element) return NULL;
    }
    if (type->kind == TR_ARRAY) {
        copy->axes = tr_arena_copy(arena, type->axes, (size_t)type->count * sizeof *type->axes);
        if (!copy->axes) return NULL;
    }
    if (type->kind == TR_RECORD) {
        tr_member *members = TR_NEW(arena, tr_member, type->count);
        if (!members) return NULL;
        for (int i = 0; i < type->count; i++) {
            members[i].name = tr_arena_text(arena, type->members[i].name);
            members[i].offset = type->members[i].offset;
            members[i].type = tr_type_copy(arena, type->members[i].type);
            if (!members[i].name || !members[i].type) return NULL;
        }
        copy->members = members;
    }
    return copy;
}

tr_status tr_type_array(tr_arena *arena, const tr_type *element, int ndims, const int64_t *shape,
                        const tr_type **array, tr_error *err) {
    tr_type *type = TR_NEW(arena, tr_type, 1);
    tr_axis *axes = TR_NEW(arena, tr_axis, ndims);
    if (!type || !axes) return tr_fail_memory(err);
    int64_t bytes = element->bytes;
    for (int d = ndims - 1; d >= 0; d--) {
        axes[d] = (tr_axis){.size = shape[d], .subsize = shape[d], .stride = bytes};
        if (__builtin_mul_overflow(bytes, shape[d], &bytes))
            return tr_fail(err, TR_ERR_VALUE,
                           "the array's size overflows 64 bits; check its sizes");
    }
    *type = (tr_type){.kind = TR_ARRAY,
                      .count = ndims,
                      .bytes = bytes,
                      .alignment = element->alignment,
                      .element = element,
                      .axes = axes};
    *array = type;
    return TR_OK;
}

const tr_type *tr_type_string(tr_arena *arena, int64_t bytes) {
    tr_type string = {.kind = TR_STRING, .bytes = bytes, .alignment = 1};
    return tr_arena_copy(arena, &string, sizeof string);
}
