/* Storing a value in typed memory. Stores are collected and made only once all have been worked
 * out, so a failure changes nothing, and a new value may be made from the old one. */
#include "base/error.h"
#include "base/type.h"
#include "strategy/expr_tree.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct store {
    struct store *next;
    char *to;
    size_t bytes;
    char data[];
} store;

typedef struct batch {
    tr_arena *arena;
    store *first;
    tr_error *err;
} batch;

/* Store `bytes` bytes: `given` of them from `data`, and then zeros. */
static tr_status add_store(batch *stores, char *to, int64_t bytes, const void *data, size_t given) {
    if (bytes == 0) return TR_OK;
    store *added = tr_arena_array(stores->arena, 1, sizeof *added + (size_t)bytes);
    if (!added) return tr_fail_memory(stores->err);
    added->next = stores->first;
    added->to = to;
    added->bytes = (size_t)bytes;
    memcpy(added->data, data, given);
    stores->first = added;
    return TR_OK;
}

static void commit(const batch *stores) {
    for (const store *at = stores->first; at; at = at->next) memcpy(at->to, at->data, at->bytes);
}

static tr_status store_text(batch *stores, tr_scalar text, tr_place target) {
    bool row = target.type->kind == TR_ARRAY;
    int64_t room = row ? tr_place_length(target) : target.type->bytes;
    if (room < 0 || text.length > (size_t)room)
        return tr_fail(stores->err, TR_ERR_VALUE,
                       "the text has %zu bytes, and there is room for %" PRId64
                       "; declare a larger size",
                       text.length, room < 0 ? 0 : room);
    char *to = row ? tr_place_item(target, 0).data : target.data;
    return add_store(stores, to, room, text.text, text.length);
}

static tr_status store_integer(batch *stores, int64_t value, tr_place target) {
    tr_kind kind = target.type->kind;
    int64_t bytes = target.type->bytes;
    bool is_signed = kind >= TR_INT8 && kind <= TR_INT64;
    int64_t most = bytes == 8 ? INT64_MAX : ((int64_t)1 << (8 * bytes - is_signed)) - 1;
    if (value > most || value < (is_signed ? -most - 1 : 0))
        return tr_fail(stores->err, TR_ERR_VALUE,
                       "%" PRId64 " does not fit type %s; declare a wider type", value,
                       tr_kind_name(kind));
    uint8_t one = (uint8_t)value;
    uint16_t two = (uint16_t)value;
    uint32_t four = (uint32_t)value;
    const void *by_size[] = {[1] = &one, [2] = &two, [4] = &four, [8] = &value};
    return add_store(stores, target.data, bytes, by_size[bytes], (size_t)bytes);
}

static tr_status store_scalar(batch *stores, tr_scalar value, tr_place target) {
    tr_error *err = stores->err;
    tr_kind kind = target.type->kind;
    if (value.kind == TR_SCALAR_TEXT && tr_place_is_text(target))
        return store_text(stores, value, target);
    if (value.kind == TR_SCALAR_TEXT && kind == TR_CHAR && value.length == 1)
        return add_store(stores, target.data, 1, value.text, 1);
    if (kind < TR_BYTE || kind > TR_COMPLEX128)
        return tr_fail(err, TR_ERR_VALUE, "one value cannot fill this %s; give a list or a map",
                       tr_kind_name(kind));
    if (tr_scalar_to_number(&value, err) != TR_OK) return err->status;

    double real = value.kind == TR_SCALAR_REAL ? value.real : (double)value.integer;
    if (kind == TR_FLOAT64 || kind == TR_COMPLEX128)
        return add_store(stores, target.data, target.type->bytes, &real, sizeof real);
    if (kind == TR_FLOAT32 || kind == TR_COMPLEX64) {
        float single = (float)real;
        if (isfinite(real) && isinf(single))
            return tr_fail(err, TR_ERR_VALUE, "%g does not fit a float; declare a double", real);
        return add_store(stores, target.data, target.type->bytes, &single, sizeof single);
    }
    int64_t integer = real != 0;
    if (kind != TR_BOOL && tr_scalar_to_integer(value, &integer, err) != TR_OK) return err->status;
    return store_integer(stores, integer, target);
}

/* Arrays, records and complex numbers are all rows of parts. -1 for anything else. */
static int64_t count_parts(tr_place place) {
    tr_kind kind = place.type->kind;
    if (kind == TR_ARRAY) return tr_place_length(place);
    if (kind == TR_RECORD) return place.type->count;
    return tr_kind_is_complex(kind) ? 2 : -1;
}

static tr_place part_of(tr_place place, int64_t index) {
    if (place.type->kind == TR_ARRAY) return tr_place_item(place, index);
    if (place.type->kind == TR_RECORD) return tr_place_member(place, (int)index);
    const tr_type *half =
        tr_scalar_type(place.type->kind == TR_COMPLEX64 ? TR_FLOAT32 : TR_FLOAT64);
    return (tr_place){place.data + index * half->bytes, half, 0, place.writable};
}

static tr_status check_parts(int64_t given, tr_place target, tr_error *err) {
    int64_t wanted = count_parts(target);
    if (given == wanted) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE, "%" PRId64 " values are given, and this %s holds %" PRId64,
                   given, tr_kind_name(target.type->kind), wanted < 0 ? 1 : wanted);
}

static tr_status find_member(tr_place record, const char *name, tr_place *member, tr_error *err) {
    for (int i = 0; record.type->kind == TR_RECORD && i < record.type->count; i++) {
        if (strcmp(record.type->members[i].name, name) != 0) continue;
        *member = tr_place_member(record, i);
        return TR_OK;
    }
    tr_fail(err, TR_ERR_VALUE, "this %s has no member '%s'; check its type",
            tr_kind_name(record.type->kind), name);
    return TR_ERR_VALUE;
}

static bool is_dense_row(tr_place place) {
    const tr_type *type = place.type;
    return type->kind == TR_ARRAY && place.axis == type->count - 1 &&
           type->axes[place.axis].stride == type->element->bytes;
}

static tr_status copy(batch *stores, tr_place source, tr_place target) {
    int64_t parts = count_parts(source);
    tr_kind kind = source.type->kind;
    if ((kind <= TR_COMPLEX128 || kind == TR_POINTER) && source.data &&
        tr_type_equal(source.type, target.type))
        return add_store(stores, target.data, target.type->bytes, source.data,
                         (size_t)target.type->bytes);
    bool same_rows = is_dense_row(source) && is_dense_row(target) && parts == count_parts(target) &&
                     tr_type_equal(source.type->element, target.type->element);
    if (same_rows) {
        int64_t bytes = parts * source.type->element->bytes;
        return add_store(stores, part_of(target, 0).data, bytes, part_of(source, 0).data,
                         (size_t)bytes);
    }
    if (parts < 0 || (tr_place_is_text(source) && tr_place_is_text(target))) {
        tr_scalar value;
        tr_status status = tr_place_load(source, &value, stores->err);
        return status == TR_OK ? store_scalar(stores, value, target) : status;
    }
    tr_status status = check_parts(parts, target, stores->err);
    for (int64_t i = 0; status == TR_OK && i < parts; i++)
        status = copy(stores, part_of(source, i), part_of(target, i));
    return status;
}

tr_status tr_place_copy(tr_place source, tr_place target, tr_arena *arena, tr_error *err) {
    batch stores = {.arena = arena, .err = err};
    tr_status status = copy(&stores, source, target);
    if (status == TR_OK) commit(&stores);
    return status;
}

static tr_status assign_single(batch *stores, const tr_expr *expr, const tr_scope *scope,
                               tr_place target) {
    tr_status status;
    bool wants_text = tr_place_is_text(target);
    if (tr_op_is_reference(expr->op)) {
        tr_place source;
        status = tr_eval_place(expr, scope, &source, stores->err);
        if (status != TR_OK) return status;
        tr_kind kind = source.type->kind;
        bool is_number = tr_kind_is_integer_or_real(kind);
        if (!(wants_text && is_number)) return copy(stores, source, target);
    }
    tr_scalar value = {.kind = TR_SCALAR_TEXT, .text = ""};
    if (wants_text || expr->op == TR_OP_TEMPLATE) {
        status = tr_eval_text(expr, scope, stores->arena, &value.text, stores->err);
        value.length = strlen(value.text);
    } else {
        if (expr->op == TR_OP_STRING && expr->left) expr = expr->left;
        status = tr_eval_scalar(expr, scope, &value, stores->err);
    }
    return status == TR_OK ? store_scalar(stores, value, target) : status;
}

static tr_status assign(batch *stores, const tr_expr *expr, const tr_scope *scope,
                        tr_place target) {
    tr_error *err = stores->err;
    if (expr->op != TR_OP_LIST && expr->op != TR_OP_MAP)
        return assign_single(stores, expr, scope, target) == TR_OK ? TR_OK
                                                                   : tr_expr_blame(expr, err);
    if (expr->op == TR_OP_LIST && check_parts((int64_t)expr->count, target, err) != TR_OK)
        return tr_expr_blame(expr, err);
    for (size_t i = 0; i < expr->count; i++) {
        tr_place part;
        if (expr->op == TR_OP_LIST)
            part = part_of(target, (int64_t)i);
        else if (find_member(target, expr->keys[i], &part, err) != TR_OK)
            return tr_expr_blame(expr, err);
        tr_status status = assign(stores, expr->items[i], scope, part);
        if (status != TR_OK) return status;
    }
    return TR_OK;
}

tr_status tr_expr_assign(const tr_expr *expr, const tr_scope *scope, tr_arena *arena,
                         tr_value target, tr_error *err) {
    if (!target.writable || (!target.data && target.type->bytes != 0)) {
        tr_fail(err, TR_ERR_VALUE, "the target cannot be changed; share it as TR_IN or TR_INOUT");
        return tr_expr_blame(expr, err);
    }
    batch stores = {.arena = arena, .err = err};
    tr_status status = assign(&stores, expr, scope, tr_place_of(target));
    if (status == TR_OK) commit(&stores);
    return status;
}
