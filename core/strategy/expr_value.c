/* Expressions as typed data, for attributes and hooks. */
#include "base/error.h"
#include "base/type.h"
#include "strategy/expr_tree.h"
#include "strategy/type_spec.h"

#include <string.h>

static tr_status give(tr_arena *arena, const tr_type *type, const void *data, size_t bytes,
                      tr_value *value, tr_error *err) {
    *value = (tr_value){.data = tr_arena_copy(arena, data, bytes), .type = type};
    return type && value->data ? TR_OK : tr_fail_memory(err);
}

static tr_status reference_value(const tr_expr *expr, const tr_scope *scope, tr_arena *arena,
                                 tr_value *value, tr_error *err) {
    tr_place place;
    tr_status status = tr_eval_place(expr, scope, &place, err);
    if (status != TR_OK) return status;
    *value = (tr_value){place.data, place.type, place.writable};
    if (place.type->bytes < 0) {
        value->type = tr_type_string(arena, place.data ? (int64_t)strlen(place.data) + 1 : 0);
        return value->type ? TR_OK : tr_fail_memory(err);
    }
    if (place.axis == 0) return TR_OK;
    tr_type *rest = tr_arena_copy(arena, place.type, sizeof *rest);
    if (!rest) return tr_fail_memory(err);
    rest->axes += place.axis;
    rest->count -= place.axis;
    rest->bytes = rest->element->bytes;
    for (int d = 0; d < rest->count; d++) rest->bytes *= rest->axes[d].size;
    value->type = rest;
    return TR_OK;
}

static tr_status single_value(const tr_expr *expr, const tr_scope *scope, tr_arena *arena,
                              tr_value *value, tr_error *err) {
    tr_op op = expr->op;
    if (tr_op_is_reference(op)) return reference_value(expr, scope, arena, value, err);
    if (op == TR_OP_STRING || op == TR_OP_ENV || op == TR_OP_FORMAT || op == TR_OP_TEMPLATE) {
        const char *text = "";
        tr_status status = tr_eval_text(expr, scope, arena, &text, err);
        size_t bytes = strlen(text) + 1;
        if (status != TR_OK) return status;
        return give(arena, tr_type_string(arena, (int64_t)bytes), text, bytes, value, err);
    }
    tr_scalar scalar;
    tr_status status = tr_eval_scalar(expr, scope, &scalar, err);
    if (status != TR_OK) return status;
    if (op == TR_OP_BOOL)
        return give(arena, tr_scalar_type(TR_BOOL), &(bool){scalar.integer}, 1, value, err);
    if (scalar.kind == TR_SCALAR_REAL)
        return give(arena, tr_scalar_type(TR_FLOAT64), &scalar.real, sizeof(double), value, err);
    return give(arena, tr_scalar_type(TR_INT64), &scalar.integer, sizeof(int64_t), value, err);
}

static int ndims_of(const tr_type *type) { return type->kind == TR_ARRAY ? type->count : 0; }

static const tr_type *element_of(const tr_type *type) {
    return type->kind == TR_ARRAY ? type->element : type;
}

static bool same_shape(const tr_type *a, const tr_type *b) {
    if (ndims_of(a) != ndims_of(b)) return false;
    for (int d = 0; d < ndims_of(a); d++)
        if (a->axes[d].subsize != b->axes[d].subsize) return false;
    return true;
}

static bool is_number(tr_kind kind) {
    return (tr_kind_is_integer(kind) && kind != TR_BOOL) || tr_kind_is_real(kind);
}

/* A type that holds the values of both, or NULL. */
static const tr_type *widen(const tr_type *a, const tr_type *b) {
    if (tr_type_equal(a, b)) return a;
    if (a->kind == TR_STRING && b->kind == TR_STRING) return a->bytes > b->bytes ? a : b;
    if (!is_number(a->kind) || !is_number(b->kind)) return NULL;
    bool real = tr_kind_is_real(a->kind) || tr_kind_is_real(b->kind);
    return tr_scalar_type(real ? TR_FLOAT64 : TR_INT64);
}

/* The array of a list's items, or NULL in `*type` when they are not alike. */
static tr_status array_of(const tr_value *items, size_t count, tr_arena *arena,
                          const tr_type **type, tr_error *err) {
    const tr_type *first = count ? items[0].type : tr_scalar_type(TR_INT64);
    const tr_type *element = element_of(first);
    for (size_t i = 1; element && i < count; i++)
        element =
            same_shape(first, items[i].type) ? widen(element, element_of(items[i].type)) : NULL;
    *type = NULL;
    if (!element || ndims_of(first) == TR_MAX_DIMS) return TR_OK;
    int64_t shape[TR_MAX_DIMS] = {(int64_t)count};
    for (int d = 0; d < ndims_of(first); d++) shape[d + 1] = first->axes[d].subsize;
    return tr_type_array(arena, element, ndims_of(first) + 1, shape, type, err);
}

static tr_status record_of(const tr_expr *expr, const tr_value *items, tr_arena *arena,
                           const tr_type **type, tr_error *err) {
    tr_type *record = TR_NEW(arena, tr_type, 1);
    tr_member *members = TR_NEW(arena, tr_member, expr->count);
    if (!record || !members) return tr_fail_memory(err);
    for (size_t i = 0; i < expr->count; i++) {
        const tr_type *item = items[i].type;
        members[i].name = expr->op == TR_OP_MAP ? expr->keys[i] : tr_arena_printf(arena, "%zu", i);
        members[i].type = item;
        if (!members[i].name) return tr_fail_memory(err);
        if (item->kind != TR_ARRAY) continue;
        int64_t shape[TR_MAX_DIMS];
        for (int d = 0; d < item->count; d++) shape[d] = item->axes[d].subsize;
        if (tr_type_array(arena, item->element, item->count, shape, &members[i].type, err) != TR_OK)
            return err->status;
    }
    *type = record;
    return tr_lay_out_struct(record, members, (int)expr->count, err);
}

static tr_status gather(const tr_expr *expr, const tr_value *items, tr_arena *arena,
                        tr_value *value, tr_error *err) {
    const tr_type *type = NULL;
    tr_status status = TR_OK;
    if (expr->op == TR_OP_LIST) status = array_of(items, expr->count, arena, &type, err);
    if (status == TR_OK && !type) status = record_of(expr, items, arena, &type, err);
    if (status != TR_OK || !type) return status;
    *value = (tr_value){.data = TR_NEW(arena, char, type->bytes), .type = type};
    if (!value->data) return tr_fail_memory(err);
    tr_place whole = tr_place_of(*value);
    for (size_t i = 0; status == TR_OK && i < expr->count; i++) {
        tr_place part = type->kind == TR_ARRAY ? tr_place_item(whole, (int64_t)i)
                                               : tr_place_member(whole, (int)i);
        status = tr_place_copy(tr_place_of(items[i]), part, arena, err);
    }
    return status;
}

tr_status tr_expr_value(const tr_expr *expr, const tr_scope *scope, tr_arena *arena,
                        tr_value *value, tr_error *err) {
    if (expr->op != TR_OP_LIST && expr->op != TR_OP_MAP)
        return single_value(expr, scope, arena, value, err) == TR_OK ? TR_OK
                                                                     : tr_expr_blame(expr, err);
    tr_value *items = TR_NEW(arena, tr_value, expr->count);
    if (!items) return tr_fail_memory(err);
    for (size_t i = 0; i < expr->count; i++) {
        tr_status status = tr_expr_value(expr->items[i], scope, arena, &items[i], err);
        if (status != TR_OK) return status;
    }
    return gather(expr, items, arena, value, err) == TR_OK ? TR_OK : tr_expr_blame(expr, err);
}

const tr_expr *tr_expr_typed(const tr_expr *expr, tr_kind *kind) {
    if (expr->op != TR_OP_MAP || expr->count != 2) return expr;
    size_t named = strcmp(expr->keys[1], "type") == 0;
    if (strcmp(expr->keys[named], "type") != 0 || strcmp(expr->keys[!named], "value") != 0 ||
        expr->items[named]->op != TR_OP_STRING)
        return expr;
    const tr_type *type = tr_type_named(expr->items[named]->text, 0);
    if (!type || type->kind == TR_OPAQUE) return expr;
    *kind = type->kind;
    return expr->items[!named];
}
