/* References, arithmetic and conditions. This runs on every event, and allocates nothing. */
#include "base/type.h"
#include "strategy/expr_tree.h"
#include "strategy/literals.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define COLD __attribute__((cold, noinline))

COLD tr_status tr_expr_blame(const tr_expr *expr, tr_error *err) {
    const tr_origin *origin = expr->origin;
    if (err->status != TR_ERR_MEMORY) err->status = TR_ERR_VALUE;
    if (!*origin->text)
        return tr_fail_within(err, "%s:%d:%d", origin->where.file, origin->where.line,
                              origin->where.column);
    return tr_fail_within(err, "%s:%d:%d: in '%.200s'", origin->where.file, origin->where.line,
                          origin->where.column, origin->text);
}

COLD static tr_status refuse(tr_error *err, const char *message) {
    tr_fail(err, TR_ERR_VALUE, "%s", message);
    return TR_ERR_VALUE;
}

static tr_status overflow(tr_error *err) {
    return refuse(err, "the value overflows a 64-bit integer; check the values that it is made of");
}

tr_place tr_place_item(tr_place array, int64_t index) {
    const tr_axis *axis = &array.type->axes[array.axis];
    if (array.data) array.data += (axis->start + index) * axis->stride;
    if (++array.axis < array.type->count) return array;
    return (tr_place){array.data, array.type->element, 0, array.writable};
}

bool tr_place_is_text(tr_place place) {
    const tr_type *type = place.type;
    if (type->kind != TR_ARRAY) return type->kind == TR_STRING;
    tr_kind element = type->element->kind;
    return place.axis == type->count - 1 && type->axes[place.axis].stride == 1 &&
           (element == TR_CHAR || element == TR_INT8 || element == TR_UINT8);
}

static tr_status follow_pointers(tr_place *place, tr_error *err) {
    while (place->data && place->type->kind == TR_POINTER) {
        void *target;
        memcpy((void *)&target, place->data, sizeof target);
        place->data = target;
        place->type = place->type->element;
        if (!place->data) return refuse(err, "a pointer is null; set it before sharing its holder");
    }
    return TR_OK;
}

static tr_status select_index(const tr_expr *expr, const tr_scope *scope, tr_place *place,
                              tr_error *err) {
    tr_scalar scalar;
    int64_t index = 0;
    tr_status status = tr_eval_scalar(expr->right, scope, &scalar, err);
    if (status == TR_OK) status = tr_scalar_to_integer(scalar, &index, err);
    if (status != TR_OK) return status;
    const tr_type *type = place->type;
    if (type->kind != TR_ARRAY && type->kind != TR_RECORD)
        return tr_fail(err, TR_ERR_VALUE, "a value of type %s has no elements; remove the index",
                       tr_kind_name(type->kind));
    int64_t length = type->kind == TR_ARRAY ? tr_place_length(*place) : type->count;
    if (index < 0 || index >= length)
        return tr_fail(err, TR_ERR_VALUE,
                       "index %" PRId64 " is outside the %" PRId64 " elements; indices start at 0",
                       index, length);
    *place =
        type->kind == TR_ARRAY ? tr_place_item(*place, index) : tr_place_member(*place, (int)index);
    return TR_OK;
}

static tr_status select_member(const char *name, tr_place *place, tr_error *err) {
    for (int i = 0; place->type->kind == TR_RECORD && i < place->type->count; i++) {
        if (strcmp(place->type->members[i].name, name) != 0) continue;
        *place = tr_place_member(*place, i);
        return TR_OK;
    }
    return tr_fail(err, TR_ERR_VALUE,
                   "this %s has no member '%s'; if that is text, write ${name}.%s",
                   tr_kind_name(place->type->kind), name, name);
}

tr_status tr_eval_place(const tr_expr *expr, const tr_scope *scope, tr_place *place,
                        tr_error *err) {
    if (expr->op == TR_OP_SYMBOL) {
        tr_value value;
        tr_status status = scope->lookup(scope->context, expr->slot, &value, err);
        if (status == TR_OK) *place = tr_place_of(value);
        return status;
    }
    tr_status status = tr_eval_place(expr->left, scope, place, err);
    if (status == TR_OK) status = follow_pointers(place, err);
    if (status != TR_OK) return status;
    return expr->op == TR_OP_INDEX ? select_index(expr, scope, place, err)
                                   : select_member(expr->text, place, err);
}

static tr_status load_other(tr_place place, tr_scalar *scalar, tr_error *err) {
    if (!tr_place_is_text(place))
        return tr_fail(err, TR_ERR_VALUE, "a value of type %s is neither a number nor text%s",
                       tr_kind_name(place.type->kind),
                       place.type->kind == TR_ARRAY ? "; choose one element, as in $name[0]" : "");
    bool row = place.type->kind == TR_ARRAY;
    int64_t bytes = row ? tr_place_length(place) : place.type->bytes;
    const char *text = !place.data ? "" : row ? tr_place_item(place, 0).data : place.data;
    *scalar = (tr_scalar){.kind = TR_SCALAR_TEXT, .text = text};
    scalar->length = bytes < 0 ? strlen(text) : strnlen(text, (size_t)bytes);
    return TR_OK;
}

/* Members of a `record` may be unaligned, hence memcpy(). */
#define LOAD(c_type, field)                                                                        \
    do {                                                                                           \
        c_type loaded;                                                                             \
        memcpy(&loaded, place.data, sizeof loaded);                                                \
        scalar->field = loaded;                                                                    \
    } while (0)

tr_status tr_place_load(tr_place place, tr_scalar *scalar, tr_error *err) {
    if (place.type->kind == TR_POINTER && follow_pointers(&place, err) != TR_OK) return err->status;
    tr_kind kind = place.type->kind;
    if (kind < TR_CHAR || kind > TR_FLOAT64) return load_other(place, scalar, err);
    if (!place.data) return refuse(err, "the value was shared as a null pointer");
    scalar->kind = kind >= TR_FLOAT32 ? TR_SCALAR_REAL : TR_SCALAR_INTEGER;
    switch (kind) {
    case TR_BOOL: scalar->integer = *place.data != 0; break;
    case TR_INT8: scalar->integer = (int64_t)*(const int8_t *)place.data; break;
    case TR_INT16: LOAD(int16_t, integer); break;
    case TR_INT32: LOAD(int32_t, integer); break;
    case TR_INT64: LOAD(int64_t, integer); break;
    case TR_UINT16: LOAD(uint16_t, integer); break;
    case TR_UINT32: LOAD(uint32_t, integer); break;
    case TR_UINT64: LOAD(int64_t, integer); return scalar->integer < 0 ? overflow(err) : TR_OK;
    case TR_FLOAT32: LOAD(float, real); break;
    case TR_FLOAT64: LOAD(double, real); break;
    default: LOAD(uint8_t, integer); break;
    }
    return TR_OK;
}

tr_status tr_scalar_to_number(tr_scalar *scalar, tr_error *err) {
    if (scalar->kind != TR_SCALAR_TEXT) return TR_OK;
    char text[64] = "";
    tr_literal number;
    bool truth;
    if (scalar->length < sizeof text) memcpy(text, scalar->text, scalar->length);
    size_t length = tr_scan_number(text, 10, &number);
    if (tr_parse_bool(text, &truth))
        *scalar = (tr_scalar){.integer = truth};
    else if (!length || text[length] || number.overflows)
        return tr_fail(err, TR_ERR_VALUE, "the text '%.*s' is neither a number nor true or false",
                       scalar->length < 80 ? (int)scalar->length : 80, scalar->text);
    else if (number.is_real)
        *scalar = (tr_scalar){.kind = TR_SCALAR_REAL, .real = number.real};
    else
        *scalar = (tr_scalar){.integer = number.integer};
    return TR_OK;
}

tr_status tr_scalar_to_integer(tr_scalar scalar, int64_t *integer, tr_error *err) {
    if (scalar.kind == TR_SCALAR_TEXT && tr_scalar_to_number(&scalar, err) != TR_OK)
        return err->status;
    if (scalar.kind == TR_SCALAR_REAL && !(scalar.real >= -0x1p63 && scalar.real < 0x1p63))
        return tr_fail(err, TR_ERR_VALUE, "%g does not fit a 64-bit integer", scalar.real);
    *integer = scalar.kind == TR_SCALAR_REAL ? (int64_t)scalar.real : scalar.integer;
    return TR_OK;
}

static tr_status give(tr_scalar *scalar, int64_t integer) {
    scalar->kind = TR_SCALAR_INTEGER;
    scalar->integer = integer;
    return TR_OK;
}

static tr_status give_text(tr_scalar *scalar, const char *text) {
    *scalar = (tr_scalar){.kind = TR_SCALAR_TEXT, .text = text, .length = strlen(text)};
    return TR_OK;
}

static tr_status divided_by_zero(tr_error *err) {
    return refuse(err, "division by zero; guard it, as in '$n > 0 && $step % $n = 0'");
}

static inline tr_status combine_integers(tr_op op, int64_t a, int64_t b, tr_scalar *out,
                                         tr_error *err) {
    int64_t *result = &out->integer;
    out->kind = TR_SCALAR_INTEGER;
    switch (op) {
    case TR_OP_MULTIPLY: return __builtin_mul_overflow(a, b, result) ? overflow(err) : TR_OK;
    case TR_OP_ADD: return __builtin_add_overflow(a, b, result) ? overflow(err) : TR_OK;
    case TR_OP_SUBTRACT: return __builtin_sub_overflow(a, b, result) ? overflow(err) : TR_OK;
    case TR_OP_DIVIDE:
        if (b == 0) return divided_by_zero(err);
        return a == INT64_MIN && b == -1 ? overflow(err) : give(out, a / b);
    case TR_OP_REMAINDER: return b == 0 ? divided_by_zero(err) : give(out, b == -1 ? 0 : a % b);
    case TR_OP_LESS: return give(out, a < b);
    case TR_OP_LESS_EQUAL: return give(out, a <= b);
    case TR_OP_GREATER: return give(out, a > b);
    case TR_OP_GREATER_EQUAL: return give(out, a >= b);
    case TR_OP_EQUAL: return give(out, a == b);
    default: return give(out, a != b);
    }
}

static tr_status combine_reals(tr_op op, double a, double b, tr_scalar *out, tr_error *err) {
    out->kind = TR_SCALAR_REAL;
    switch (op) {
    case TR_OP_MULTIPLY: out->real = a * b; return TR_OK;
    case TR_OP_ADD: out->real = a + b; return TR_OK;
    case TR_OP_SUBTRACT: out->real = a - b; return TR_OK;
    case TR_OP_DIVIDE:
        if (b == 0) return divided_by_zero(err);
        out->real = a / b;
        return TR_OK;
    case TR_OP_REMAINDER: return refuse(err, "'%' needs integers; use a step number, not a time");
    case TR_OP_LESS: return give(out, a < b);
    case TR_OP_LESS_EQUAL: return give(out, a <= b);
    case TR_OP_GREATER: return give(out, a > b);
    case TR_OP_GREATER_EQUAL: return give(out, a >= b);
    case TR_OP_EQUAL: return give(out, a == b);
    default: return give(out, a != b);
    }
}

static double real_of(tr_scalar number) {
    return number.kind == TR_SCALAR_REAL ? number.real : (double)number.integer;
}

COLD static tr_status combine_mixed(tr_op op, tr_scalar a, tr_scalar b, tr_scalar *out,
                                    tr_error *err) {
    if (a.kind == TR_SCALAR_TEXT && b.kind == TR_SCALAR_TEXT && op >= TR_OP_LESS) {
        int order = memcmp(a.text, b.text, a.length < b.length ? a.length : b.length);
        if (order == 0) order = (a.length > b.length) - (a.length < b.length);
        return combine_integers(op, order, 0, out, err);
    }
    if (tr_scalar_to_number(&a, err) != TR_OK || tr_scalar_to_number(&b, err) != TR_OK)
        return err->status;
    if (a.kind == TR_SCALAR_INTEGER && b.kind == TR_SCALAR_INTEGER)
        return combine_integers(op, a.integer, b.integer, out, err);
    return combine_reals(op, real_of(a), real_of(b), out, err);
}

static tr_status eval_number(const tr_expr *expr, const tr_scope *scope, tr_scalar *out,
                             tr_error *err) {
    tr_status status = tr_eval_scalar(expr, scope, out, err);
    return status == TR_OK ? tr_scalar_to_number(out, err) : status;
}

static tr_status eval_logic(const tr_expr *expr, const tr_scope *scope, tr_scalar *out,
                            tr_error *err) {
    tr_status status = eval_number(expr->left, scope, out, err);
    if (status != TR_OK) return status;
    bool truth = real_of(*out) != 0;
    if (expr->op == TR_OP_NOT) return give(out, !truth);
    if (truth == (expr->op == TR_OP_OR)) return give(out, truth);
    status = eval_number(expr->right, scope, out, err);
    return status == TR_OK ? give(out, real_of(*out) != 0) : status;
}

static tr_status eval_env(const tr_expr *expr, const tr_scope *scope, tr_scalar *out,
                          tr_error *err) {
    const char *text = scope->getenv ? scope->getenv(scope->context, expr->text) : NULL;
    if (expr->left && (!text || !*text)) text = expr->left->text;
    if (text) return give_text(out, text);
    tr_fail(err, TR_ERR_VALUE,
            "the environment variable %s is not set; set it, or give a default: ${env.%s:-value}",
            expr->text, expr->text);
    return TR_ERR_VALUE;
}

COLD static tr_status eval_period(const tr_expr *expr, const tr_date *date, tr_scalar *out,
                                  tr_error *err) {
    if (!date)
        return refuse(err, "there is no period here; use it in the file's name or the attributes "
                           "of a stream that appends");
    const int64_t parts[] = {date->year, date->month, date->day, date->hour};
    return give(out, parts[expr->integer]);
}

/* tr_eval_scalar(), with the commonest operands inline: a literal, and a plain int or int64. */
static inline tr_status eval_operand(const tr_expr *expr, const tr_scope *scope, tr_scalar *scalar,
                                     tr_error *err) {
    if (expr->op == TR_OP_INTEGER) return give(scalar, expr->integer);
    if (expr->op != TR_OP_SYMBOL) return tr_eval_scalar(expr, scope, scalar, err);
    tr_value value;
    tr_status status = scope->lookup(scope->context, expr->slot, &value, err);
    if (status != TR_OK) return status;
    tr_place place = tr_place_of(value);
    scalar->kind = TR_SCALAR_INTEGER;
    if (place.data && place.type->kind == TR_INT32)
        LOAD(int32_t, integer);
    else if (place.data && place.type->kind == TR_INT64)
        LOAD(int64_t, integer);
    else
        return tr_place_load(place, scalar, err);
    return TR_OK;
}

tr_status tr_eval_scalar(const tr_expr *expr, const tr_scope *scope, tr_scalar *scalar,
                         tr_error *err) {
    tr_status status;
    switch (expr->op) {
    case TR_OP_INTEGER:
    case TR_OP_BOOL: return give(scalar, expr->integer);
    case TR_OP_REAL:
        *scalar = (tr_scalar){.kind = TR_SCALAR_REAL, .real = expr->real};
        return TR_OK;
    case TR_OP_STRING: return give_text(scalar, expr->text);
    case TR_OP_ENV: return eval_env(expr, scope, scalar, err);
    case TR_OP_RANK: return give(scalar, scope->rank);
    case TR_OP_RANKS: return give(scalar, scope->ranks);
    case TR_OP_NODE: return give(scalar, scope->node);
    case TR_OP_NODES: return give(scalar, scope->nodes);
    case TR_OP_PERIOD: return eval_period(expr, scope->period, scalar, err);
    case TR_OP_SYMBOL:
    case TR_OP_INDEX:
    case TR_OP_MEMBER: {
        tr_place place;
        status = tr_eval_place(expr, scope, &place, err);
        return status == TR_OK ? tr_place_load(place, scalar, err) : status;
    }
    case TR_OP_NEGATE:
        status = eval_number(expr->left, scope, scalar, err);
        if (status != TR_OK) return status;
        if (scalar->kind == TR_SCALAR_INTEGER)
            return scalar->integer == INT64_MIN ? overflow(err) : give(scalar, -scalar->integer);
        scalar->real = -scalar->real;
        return TR_OK;
    case TR_OP_NOT:
    case TR_OP_AND:
    case TR_OP_OR: return eval_logic(expr, scope, scalar, err);
    case TR_OP_FORMAT: return tr_eval_scalar(expr->left, scope, scalar, err);
    case TR_OP_TEMPLATE: return refuse(err, "this is text, where a number is needed");
    case TR_OP_LIST:
    case TR_OP_MAP: return refuse(err, "this is a list or a map, where one value is needed");
    default: break;
    }
    tr_scalar left, right;
    status = eval_operand(expr->left, scope, &left, err);
    if (status == TR_OK) status = eval_operand(expr->right, scope, &right, err);
    if (status != TR_OK) return status;
    if (left.kind == TR_SCALAR_INTEGER && right.kind == TR_SCALAR_INTEGER)
        return combine_integers(expr->op, left.integer, right.integer, scalar, err);
    return combine_mixed(expr->op, left, right, scalar, err);
}

tr_status tr_expr_integer(const tr_expr *expr, const tr_scope *scope, int64_t *value,
                          tr_error *err) {
    tr_scalar scalar;
    if (expr->op == TR_OP_STRING && expr->left) expr = expr->left;
    if (tr_eval_scalar(expr, scope, &scalar, err) != TR_OK) return tr_expr_blame(expr, err);
    if (scalar.kind != TR_SCALAR_INTEGER)
        return tr_scalar_to_integer(scalar, value, err) == TR_OK ? TR_OK : tr_expr_blame(expr, err);
    *value = scalar.integer;
    return TR_OK;
}

tr_status tr_expr_real(const tr_expr *expr, const tr_scope *scope, double *value, tr_error *err) {
    tr_scalar scalar;
    if (expr->op == TR_OP_STRING && expr->left) expr = expr->left;
    if (eval_number(expr, scope, &scalar, err) != TR_OK) return tr_expr_blame(expr, err);
    *value = real_of(scalar);
    return TR_OK;
}
