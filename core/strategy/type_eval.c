/* Working out a type's sizes from the current metadata. */
#include "base/error.h"
#include "base/type.h"
#include "strategy/expr_tree.h"
#include "strategy/type_spec.h"

#include <inttypes.h>
#include <string.h>

static tr_status blame(const tr_type_spec *spec, tr_error *err) {
    return tr_fail_within(err, "%s:%d:%d", spec->where.file, spec->where.line, spec->where.column);
}

static tr_status overflow(tr_error *err) {
    return tr_fail(err, TR_ERR_VALUE, "the size in bytes overflows 64 bits; check the sizes");
}

static tr_status evaluate_count(const tr_expr *expr, const char *what, const tr_scope *scope,
                                int64_t *count, tr_error *err) {
    tr_status status = tr_expr_integer(expr, scope, count, err);
    if (status != TR_OK || *count >= 0) return status;
    tr_fail(err, TR_ERR_VALUE, "the %s is %" PRId64 ", and cannot be negative", what, *count);
    return tr_expr_blame(expr, err);
}

static tr_status evaluate_axis(const tr_type_spec *spec, int d, const tr_scope *scope,
                               tr_axis *axis, tr_error *err) {
    tr_status status = evaluate_count(spec->size.at[d], "size", scope, &axis->size, err);
    axis->subsize = axis->size;
    if (status == TR_OK && spec->subsize.ndims)
        status = evaluate_count(spec->subsize.at[d], "subsize", scope, &axis->subsize, err);
    if (status == TR_OK && spec->start.ndims)
        status = evaluate_count(spec->start.at[d], "start", scope, &axis->start, err);
    if (status != TR_OK || axis->start <= axis->size - axis->subsize) return status;
    tr_fail(err, TR_ERR_VALUE,
            "in dimension %d, start %" PRId64 " plus subsize %" PRId64 " passes the size %" PRId64
            "; the size must count the ghost cells",
            spec->fortran ? spec->size.ndims - 1 - d : d, axis->start, axis->subsize, axis->size);
    return blame(spec, err);
}

static tr_status evaluate_array(const tr_type_spec *spec, const tr_scope *scope, tr_arena *arena,
                                tr_type *array, tr_error *err) {
    const tr_type *inner;
    tr_status status = tr_type_evaluate(spec->element, scope, arena, &inner, err);
    if (status != TR_OK) return status;
    int ndims = spec->size.ndims, inner_ndims = inner->kind == TR_ARRAY ? inner->count : 0;
    tr_axis *axes = TR_NEW(arena, tr_axis, ndims + inner_ndims);
    if (!axes) return tr_fail_memory(err);
    if (inner_ndims) memcpy(axes + ndims, inner->axes, (size_t)inner_ndims * sizeof *axes);
    for (int d = 0; status == TR_OK && d < ndims; d++)
        status = evaluate_axis(spec, d, scope, &axes[d], err);
    if (status != TR_OK) return status;

    int64_t bytes = inner->bytes;
    for (int d = ndims - 1; d >= 0; d--) {
        axes[d].stride = bytes;
        if (__builtin_mul_overflow(bytes, axes[d].size, &bytes)) {
            overflow(err);
            return blame(spec, err);
        }
    }
    *array = (tr_type){.kind = TR_ARRAY,
                       .count = ndims + inner_ndims,
                       .bytes = bytes,
                       .alignment = inner->alignment,
                       .element = inner_ndims ? inner->element : inner,
                       .axes = axes};
    return TR_OK;
}

static bool align_up(int64_t *offset, int64_t alignment) {
    return !__builtin_add_overflow(*offset, (alignment - *offset % alignment) % alignment, offset);
}

tr_status tr_lay_out_struct(tr_type *record, tr_member *members, int count, tr_error *err) {
    *record = (tr_type){.kind = TR_RECORD, .count = count, .alignment = 1, .members = members};
    for (int i = 0; i < count; i++) {
        const tr_type *type = members[i].type;
        int64_t alignment = type->alignment > 1 ? type->alignment : 1;
        if (alignment > record->alignment) record->alignment = alignment;
        if (!align_up(&record->bytes, alignment)) return overflow(err);
        members[i].offset = record->bytes;
        if (__builtin_add_overflow(record->bytes, type->bytes, &record->bytes))
            return overflow(err);
    }
    return align_up(&record->bytes, record->alignment) ? TR_OK : overflow(err);
}

static tr_status evaluate_record(const tr_type_spec *spec, const tr_scope *scope, tr_arena *arena,
                                 tr_type *record, tr_error *err) {
    tr_member *members = TR_NEW(arena, tr_member, spec->member_count);
    if (!members) return tr_fail_memory(err);
    for (int i = 0; i < spec->member_count; i++) {
        members[i].name = spec->members[i].name;
        tr_status status =
            tr_type_evaluate(spec->members[i].type, scope, arena, &members[i].type, err);
        if (status != TR_OK) return status;
    }
    if (tr_lay_out_struct(record, members, spec->member_count, err) != TR_OK)
        return blame(spec, err);
    if (!spec->bytes) return TR_OK;

    tr_status status = evaluate_count(spec->bytes, "buffersize", scope, &record->bytes, err);
    for (int i = 0; status == TR_OK && i < spec->member_count; i++) {
        tr_member *member = &members[i];
        status = evaluate_count(spec->members[i].offset, "disp", scope, &member->offset, err);
        if (status != TR_OK || member->offset <= record->bytes - member->type->bytes) continue;
        tr_fail(err, TR_ERR_VALUE,
                "member '%s' has %" PRId64 " bytes at disp %" PRId64
                ", which passes the buffersize %" PRId64 "; check them against the C struct",
                member->name, member->type->bytes, member->offset, record->bytes);
        status = blame(spec, err);
    }
    return status;
}

tr_status tr_type_evaluate(const tr_type_spec *spec, const tr_scope *scope, tr_arena *arena,
                           const tr_type **type, tr_error *err) {
    *type = spec->fixed;
    if (spec->fixed) return TR_OK;
    tr_type *made = TR_NEW(arena, tr_type, 1);
    if (!made) return tr_fail_memory(err);
    *type = made;
    if (spec->kind == TR_ARRAY) return evaluate_array(spec, scope, arena, made, err);
    if (spec->kind == TR_RECORD) return evaluate_record(spec, scope, arena, made, err);
    if (spec->kind == TR_POINTER) {
        *made = (tr_type){.kind = TR_POINTER, .bytes = sizeof(void *), .alignment = sizeof(void *)};
        return tr_type_evaluate(spec->element, scope, arena, &made->element, err);
    }
    *made = (tr_type){.kind = TR_STRING, .bytes = -1, .alignment = 1};
    return spec->bytes ? evaluate_count(spec->bytes, "size", scope, &made->bytes, err) : TR_OK;
}

int tr_type_spec_ndims(const tr_type_spec *spec) {
    if (!spec) return -1;
    int ndims = 0;
    for (; spec->kind == TR_ARRAY; spec = spec->element) ndims += spec->size.ndims;
    return ndims;
}

tr_kind tr_type_spec_element(const tr_type_spec *spec) {
    if (spec && spec->blocks) return spec->element->element->kind;
    while (spec && spec->kind == TR_ARRAY) spec = spec->element;
    return spec ? spec->kind : TR_OPAQUE;
}
