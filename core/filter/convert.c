#include "filter/convert.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/type.h"
#include "filter/numbers.h"
#include "filter/vectors.h"

#include <inttypes.h>
#include <string.h>

static bool is_number(tr_kind kind) { return kind >= TR_BYTE && kind <= TR_COMPLEX128; }

/* Whether memory of this type holds nothing but its values, with or without padding. */
static bool is_plain(const tr_type *type, bool may_pad) {
    if (type->kind == TR_POINTER || type->kind == TR_OPAQUE) return false;
    if (type->kind == TR_STRING) return may_pad; /* What follows its NUL is padding. */
    if (type->kind == TR_ARRAY) {
        int64_t stride = type->element->bytes;
        for (int d = type->count - 1; d >= 0; d--) {
            if (type->axes[d].subsize != type->axes[d].size || type->axes[d].stride != stride)
                return false;
            stride *= type->axes[d].size;
        }
        return is_plain(type->element, may_pad);
    }
    if (type->kind != TR_RECORD) return true;
    int64_t used = 0;
    for (int i = 0; i < type->count; i++) {
        if (!is_plain(type->members[i].type, may_pad)) return false;
        used += type->members[i].type->bytes;
    }
    return may_pad || used == type->bytes;
}

bool tr_verbatim(const tr_type *a, const tr_type *b) {
    return tr_type_equal(a, b) && is_plain(a, false);
}

/* Pointers and arrays, taken together as one array of something else. */
static const tr_type *flatten(const tr_type *type, int *ndims, int64_t *shape) {
    for (; type->kind == TR_POINTER || type->kind == TR_ARRAY; type = type->element)
        for (int d = 0; type->kind == TR_ARRAY && d < type->count; d++, ++*ndims)
            if (*ndims < TR_MAX_DIMS) shape[*ndims] = type->axes[d].subsize;
    return type;
}

static tr_status stored_record(tr_arena *arena, const tr_type *type, const tr_type **stored,
                               tr_error *err) {
    tr_type *record = TR_NEW(arena, tr_type, 1);
    tr_member *members = TR_NEW(arena, tr_member, type->count);
    if (!record || !members) return tr_fail_memory(err);
    *record =
        (tr_type){.kind = TR_RECORD, .count = type->count, .alignment = 1, .members = members};
    for (int i = 0; i < type->count; i++) {
        members[i].name = type->members[i].name;
        tr_status rc =
            tr_stored_type(arena, type->members[i].type, TR_OPAQUE, &members[i].type, err);
        if (rc != TR_OK) return rc;
        int64_t alignment = tr_max(1, members[i].type->alignment);
        members[i].offset = tr_divide_up(record->bytes, alignment) * alignment;
        record->bytes = members[i].offset + members[i].type->bytes;
        record->alignment = tr_max(record->alignment, alignment);
    }
    record->bytes = tr_divide_up(record->bytes, record->alignment) * record->alignment;
    *stored = record;
    return TR_OK;
}

tr_status tr_stored_type(tr_arena *arena, const tr_type *type, tr_kind kind, const tr_type **stored,
                         tr_error *err) {
    *stored = type;
    if (kind == TR_OPAQUE && is_plain(type, true)) return TR_OK;
    int ndims = 0;
    int64_t shape[TR_MAX_DIMS];
    const tr_type *element = flatten(type, &ndims, shape);
    if (ndims > TR_MAX_DIMS)
        return tr_fail(err, TR_ERR_VALUE, "it has more than %d dimensions; merge some",
                       TR_MAX_DIMS);
    if (element->kind == TR_OPAQUE)
        return tr_fail(err, TR_ERR_VALUE, "an opaque value cannot be stored; declare its type");
    tr_status rc = TR_OK;
    if (kind != TR_OPAQUE)
        element = tr_scalar_type(kind);
    else if (!is_plain(element, true))
        rc = stored_record(arena, element, &element, err);
    if (!element) return tr_fail(err, TR_ERR_VALUE, "the stored `type` must be a type of number");
    *stored = element;
    return rc == TR_OK && ndims > 0 ? tr_type_array(arena, element, ndims, shape, stored, err) : rc;
}

static const tr_member *member_named(const tr_type *record, const char *name) {
    for (int i = 0; i < record->count; i++)
        if (strcmp(record->members[i].name, name) == 0) return &record->members[i];
    return NULL;
}

static const tr_type *part_type(const tr_type *type) {
    if (!tr_kind_is_complex(type->kind)) return type;
    return tr_scalar_type(type->kind == TR_COMPLEX64 ? TR_FLOAT32 : TR_FLOAT64);
}

tr_status tr_convertible(const tr_type *to, const tr_type *from, bool *risky, tr_error *err) {
    int to_ndims = 0, from_ndims = 0;
    int64_t to_shape[TR_MAX_DIMS], from_shape[TR_MAX_DIMS];
    to = flatten(to, &to_ndims, to_shape);
    from = flatten(from, &from_ndims, from_shape);
    if (to_ndims != from_ndims || to_ndims > TR_MAX_DIMS ||
        memcmp(to_shape, from_shape, (size_t)to_ndims * sizeof *to_shape) != 0)
        return tr_fail(err, TR_ERR_VALUE,
                       "the arrays inside the element differ in shape; declare "
                       "the type as it is stored");
    if (is_number(to->kind) && is_number(from->kind) &&
        tr_kind_is_complex(to->kind) >= tr_kind_is_complex(from->kind)) {
        *risky |= !tr_numbers_widen(part_type(to)->kind, part_type(from)->kind);
        return TR_OK;
    }
    if (to->kind != from->kind || (to->kind != TR_STRING && to->kind != TR_RECORD))
        return tr_fail(err, TR_ERR_VALUE, "%s cannot be converted to %s; use types that match",
                       tr_kind_name(from->kind), tr_kind_name(to->kind));
    if (to->kind == TR_STRING) *risky |= to->bytes < from->bytes;
    for (int i = 0; to->kind == TR_RECORD && i < to->count; i++) {
        const tr_member *source = member_named(from, to->members[i].name);
        if (!source)
            return tr_fail(err, TR_ERR_VALUE,
                           "the stored record has no member '%s'; check its name",
                           to->members[i].name);
        if (tr_convertible(to->members[i].type, source->type, risky, err) != TR_OK)
            return tr_fail_within(err, "member '%s'", source->name);
    }
    return TR_OK;
}

static tr_status convert_complex(tr_row to, tr_row from, int64_t count, unsigned how,
                                 tr_error *err) {
    static double zero;
    tr_row target = {to.data, part_type(to.type), to.stride};
    tr_row source = {from.data, part_type(from.type), from.stride};
    tr_status rc = tr_convert_numbers(target, source, count, how, err);
    target.data += target.type->bytes;
    source.data += source.type->bytes;
    if (source.type == from.type) source = (tr_row){(char *)&zero, tr_scalar_type(TR_FLOAT64), 0};
    return rc == TR_OK ? tr_convert_numbers(target, source, count, how, err) : rc;
}

static tr_status convert_string(tr_row to, tr_row from, unsigned how, tr_error *err) {
    size_t length = strnlen(from.data, (size_t)from.type->bytes), room = (size_t)to.type->bytes;
    if (length > room)
        return tr_fail(err, TR_ERR_VALUE,
                       "a string of %zu bytes does not fit in %zu; give the string a larger size",
                       length, room);
    if (!(how & TR_CONVERT_DRY)) {
        memcpy(to.data, from.data, length);
        memset(to.data + length, 0, room - length);
    }
    return TR_OK;
}

/* A place inside one element: `axis` of its array's dimensions are already indexed. */
typedef struct cursor {
    char *data;
    const tr_type *type;
    int axis;
} cursor;

static bool dereference(cursor *at) {
    while (at->data && (at->type->kind == TR_POINTER ||
                        (at->type->kind == TR_ARRAY && at->axis == at->type->count))) {
        if (at->type->kind == TR_POINTER) memcpy(&at->data, at->data, sizeof(void *));
        *at = (cursor){at->data, at->type->element, 0};
    }
    return at->data != NULL;
}

static tr_status convert_nested(cursor to, cursor from, unsigned how, tr_error *err) {
    if (!dereference(&to) || !dereference(&from))
        return tr_fail(err, TR_ERR_VALUE, "it holds a null pointer; point it at the data");
    if (to.type->kind != TR_ARRAY)
        return tr_convert((tr_row){to.data, to.type, 0}, (tr_row){from.data, from.type, 0}, 1, how,
                          err);
    const tr_axis *a = &to.type->axes[to.axis++], *b = &from.type->axes[from.axis++];
    to.data += a->start * a->stride;
    from.data += b->start * b->stride;
    if (to.axis == to.type->count && from.axis == from.type->count)
        return tr_convert((tr_row){to.data, to.type->element, a->stride},
                          (tr_row){from.data, from.type->element, b->stride}, a->subsize, how, err);
    tr_status rc = TR_OK;
    for (int64_t i = 0; rc == TR_OK && i < a->subsize; i++)
        rc = convert_nested((cursor){to.data + i * a->stride, to.type, to.axis},
                            (cursor){from.data + i * b->stride, from.type, from.axis}, how, err);
    return rc;
}

tr_status tr_convert(tr_row to, tr_row from, int64_t count, unsigned how, tr_error *err) {
    tr_status rc = TR_OK;
    if (is_number(to.type->kind) && is_number(from.type->kind))
        return tr_kind_is_complex(to.type->kind) ? convert_complex(to, from, count, how, err)
                                                 : tr_convert_numbers(to, from, count, how, err);
    if (to.type->kind == TR_RECORD && from.type->kind == TR_RECORD) {
        for (int i = 0; rc == TR_OK && i < to.type->count; i++) {
            const tr_member *a = &to.type->members[i], *b = member_named(from.type, a->name);
            rc = tr_convert((tr_row){to.data + a->offset, a->type, to.stride},
                            (tr_row){from.data + b->offset, b->type, from.stride}, count, how, err);
            if (rc != TR_OK) tr_fail_within(err, "member '%s'", a->name);
        }
        return rc;
    }
    for (int64_t i = 0; rc == TR_OK && i < count;
         i++, to.data += to.stride, from.data += from.stride)
        rc = to.type->kind == TR_STRING && from.type->kind == TR_STRING
                 ? convert_string(to, from, how, err)
                 : convert_nested((cursor){to.data, to.type, 0}, (cursor){from.data, from.type, 0},
                                  how, err);
    return rc;
}

#define SWAP(bits)                                                                                 \
    for (int64_t i = 0; i < count; i++) {                                                          \
        uint##bits##_t word;                                                                       \
        memcpy(&word, data + i * width, sizeof word);                                              \
        word = __builtin_bswap##bits(word);                                                        \
        memcpy(data + i * width, &word, sizeof word);                                              \
    }

TR_VECTORISED static void swap_words(char *data, int64_t width, int64_t count) {
    if (width == 2) SWAP(16)
    if (width == 4) SWAP(32)
    if (width == 8) SWAP(64)
}

void tr_swap_bytes(const tr_type *type, char *data, int64_t count) {
    if (count == 0 || type->bytes == 0 || type->kind == TR_STRING) return;
    if (type->kind == TR_RECORD) {
        for (int64_t i = 0; i < count; i++)
            for (const tr_member *m = type->members; m < type->members + type->count; m++)
                tr_swap_bytes(m->type, data + i * type->bytes + m->offset, 1);
        return;
    }
    const tr_type *part = type->kind == TR_ARRAY ? type->element : part_type(type);
    if (part == type)
        swap_words(data, type->bytes, count);
    else
        tr_swap_bytes(part, data, count * (type->bytes / part->bytes));
}

void tr_fill_elements(char *data, int64_t count, const void *element, int64_t bytes) {
    if (!element) {
        memset(data, 0, (size_t)(count * bytes));
        return;
    }
    memcpy(data, element, (size_t)bytes);
    for (int64_t done = 1; done < count; done *= 2)
        memcpy(data + done * bytes, data, (size_t)(tr_min(done, count - done) * bytes));
}

bool tr_elements_are(const char *data, int64_t count, const void *element, int64_t bytes) {
    if (!element) return *data == 0 && memcmp(data, data + 1, (size_t)(count * bytes - 1)) == 0;
    return memcmp(data, element, (size_t)bytes) == 0 &&
           memcmp(data, data + bytes, (size_t)((count - 1) * bytes)) == 0;
}
