/* From YAML nodes to expressions whose names are resolved and checked. */
#include "base/type.h"
#include "strategy/compiler.h"
#include "strategy/expr_tree.h"
#include "strategy/literals.h"
#include "strategy/type_spec.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

const tr_scope tr_no_scope = {0};

typedef struct pending {
    const tr_node *node;
    const tr_expr *expr;
    bool single; /* It must give a number or text. */
} pending;

static tr_expr *new_expr(tr_compiler *c, tr_op op, const tr_origin *origin) {
    tr_expr *expr = TR_KEEP(c, tr_expr, 1);
    *expr = (tr_expr){.op = op, .slot = -1, .origin = origin};
    return expr;
}

/* Without a clock, `period` may be a struct of the user's. */
static bool is_period(const tr_compiler *c, const tr_expr *expr) {
    return expr->op == TR_OP_MEMBER && expr->left->op == TR_OP_SYMBOL &&
           strcmp(expr->left->text, "period") == 0 && !c->strategy->from_pdi &&
           (c->has_clock || !tr_names_find(&c->symbols, "period"));
}

static bool resolve_period(tr_compiler *c, const tr_node *node, tr_expr *expr) {
    static const char *const parts[] = {"year", "month", "day", "hour"};
    tr_guess guess = {.word = expr->text};
    for (size_t i = 0; i < TR_COUNT(parts); i++) {
        tr_guess_offer(&guess, parts[i]);
        if (strcmp(parts[i], guess.word) != 0) continue;
        *expr = (tr_expr){.op = TR_OP_PERIOD,
                          .slot = -1,
                          .reads = TR_READS_PERIOD,
                          .integer = (int64_t)i,
                          .origin = expr->origin};
        return true;
    }
    tr_unknown(c, node, "unknown-member", "part of `period`", &guess,
               "use year, month, day or hour");
    return false;
}

static bool resolve(tr_compiler *c, const tr_node *node, tr_expr *expr) {
    if (!(tr_expr_reads(expr) & TR_READS_SYMBOL)) return true;
    if (is_period(c, expr)) return resolve_period(c, node, expr);
    if (expr->op == TR_OP_SYMBOL) return (expr->slot = tr_use_symbol(c, node, expr->text)) >= 0;
    bool known = resolve(c, node, expr->left);
    known &= resolve(c, node, expr->right);
    expr->reads |= tr_expr_reads(expr->left) | tr_expr_reads(expr->right);
    for (size_t i = 0; i < expr->count; i++) {
        known &= resolve(c, node, expr->items[i]);
        expr->reads |= expr->items[i]->reads;
    }
    return known;
}

static tr_expr *parse(tr_compiler *c, const tr_origin *origin, bool operation, tr_error *err) {
    tr_expr *expr = NULL;
    tr_status status = operation ? tr_parse_operation(c->arena, origin, &expr, err)
                                 : tr_parse_template(c->arena, origin, &expr, err);
    if (status == TR_ERR_MEMORY) tr_need(c, NULL);
    return status == TR_OK ? expr : NULL;
}

/* Without a '$', only what YAML itself takes for a number or a truth value is one. So 2024-01-31,
 * 007 and '1' stay text, and give their number only where one is needed. */
static bool is_plain_literal(const tr_node *node, const tr_expr *operation) {
    const char *digits = node->text + (*node->text == '-');
    if (node->quoted || *digits == '(') return false;
    if (operation->op == TR_OP_BOOL)
        return strcasecmp(digits, "true") == 0 || strcasecmp(digits, "false") == 0;
    return operation->op == TR_OP_REAL ||
           (operation->op == TR_OP_INTEGER && !(digits[0] == '0' && tr_is_digit(digits[1])));
}

static tr_expr *parse_scalar(tr_compiler *c, const tr_node *node, const tr_origin *origin,
                             tr_reading reading, tr_error *err) {
    bool truth;
    if (reading == TR_AS_NUMBER && tr_parse_bool(node->text, &truth)) {
        tr_expr *word = new_expr(c, TR_OP_BOOL, origin);
        word->integer = truth;
        return word;
    }
    if (reading != TR_AS_VALUE) return parse(c, origin, reading == TR_AS_NUMBER, err);
    tr_expr *operation = parse(c, origin, true, err);
    if (operation && (operation->reads || is_plain_literal(node, operation))) return operation;
    if (operation && *node->text == '$') return operation;
    tr_expr *text = parse(c, origin, false, err);
    if (text && text->op == TR_OP_STRING) text->left = operation;
    return text;
}

static tr_expr *compile(tr_compiler *c, tr_node *node, tr_reading reading);

static tr_expr *compile_collection(tr_compiler *c, const tr_node *node, const tr_origin *origin) {
    tr_expr *expr = new_expr(c, node->kind == TR_NODE_MAP ? TR_OP_MAP : TR_OP_LIST, origin);
    const char **keys = node->kind == TR_NODE_MAP ? TR_KEEP(c, const char *, node->count) : NULL;
    bool complete = true;
    expr->keys = keys;
    expr->count = node->count;
    expr->items = TR_KEEP(c, tr_expr *, node->count);
    for (size_t i = 0; i < node->count; i++) {
        if (keys) keys[i] = node->keys[i]->text;
        expr->items[i] = compile(c, node->items[i], TR_AS_VALUE);
        expr->reads |= tr_expr_reads(expr->items[i]);
        complete &= expr->items[i] != NULL;
    }
    return complete ? expr : NULL;
}

static void check_later(tr_compiler *c, const tr_node *node, const tr_expr *expr, bool single) {
    pending *check = TR_SCRATCH(c, pending, 1);
    *check = (pending){node, expr, single};
    tr_list_add(c, &c->expressions, check);
}

static tr_expr *compile(tr_compiler *c, tr_node *node, tr_reading reading) {
    if (node->compiled[reading]) return node->compiled[reading];
    if (reading != TR_AS_VALUE && !tr_node_expect(c, node, TR_NODE_SCALAR)) return NULL;
    tr_origin *origin = TR_KEEP(c, tr_origin, 1);
    *origin = (tr_origin){node->text, node->where};
    if (node->kind != TR_NODE_SCALAR)
        return node->compiled[reading] = compile_collection(c, node, origin);

    tr_error err;
    tr_scalar value = {.kind = TR_SCALAR_TEXT};
    tr_expr *expr = parse_scalar(c, node, origin, reading, &err);
    if (!expr) {
        tr_error_at(c, node, "bad-expression", "cannot read '%.200s': %s", node->text, err.message);
        return NULL;
    }
    if (!expr->reads && expr->op != TR_OP_TEMPLATE &&
        (tr_eval_scalar(expr, &tr_no_scope, &value, &err) != TR_OK ||
         (reading == TR_AS_NUMBER && tr_scalar_to_number(&value, &err) != TR_OK))) {
        tr_error_at(c, node, "bad-expression", "in '%.200s': %s", node->text, err.message);
        return NULL;
    }
    if (!expr->reads && reading == TR_AS_NUMBER && value.kind == TR_SCALAR_INTEGER)
        *expr =
            (tr_expr){.op = TR_OP_INTEGER, .slot = -1, .integer = value.integer, .origin = origin};
    if (!resolve(c, node, expr)) return NULL;
    if (reading == TR_AS_VALUE) check_later(c, node, expr, false);
    return node->compiled[reading] = expr;
}

const tr_expr *tr_compile_expr(tr_compiler *c, tr_node *node, tr_reading reading) {
    const tr_expr *expr = compile(c, node, reading);
    if (reading != TR_AS_VALUE && tr_expr_reads(expr)) check_later(c, node, expr, true);
    return expr;
}

bool tr_constant(const tr_expr *expr, int64_t *value) {
    tr_error err;
    return expr && !expr->reads && tr_expr_integer(expr, &tr_no_scope, value, &err) == TR_OK;
}

/* Add an item's dimensions: its own, or one for each element of an array such as `$local`. */
static bool add_dims(tr_compiler *c, tr_node *item, tr_list *dims) {
    tr_expr *expr = compile(c, item, TR_AS_NUMBER);
    if (!expr) return false;
    int64_t length = expr->op == TR_OP_SYMBOL ? c->declarations[expr->slot].length : -1;
    if (length < 0) tr_list_add(c, dims, (void *)tr_compile_expr(c, item, TR_AS_NUMBER));
    for (int64_t i = 0; i < length && i <= TR_MAX_DIMS; i++) {
        tr_expr *element = new_expr(c, TR_OP_INDEX, expr->origin);
        element->reads = expr->reads;
        element->left = expr;
        element->right = new_expr(c, TR_OP_INTEGER, expr->origin);
        element->right->integer = i;
        tr_list_add(c, dims, element);
    }
    return true;
}

tr_dims tr_compile_dims(tr_compiler *c, tr_node *node, bool reversed) {
    tr_list dims = {0};
    bool complete = node != NULL;
    for (size_t i = 0; i < tr_node_count(node) && dims.count <= TR_MAX_DIMS; i++)
        complete &= add_dims(c, tr_node_item(node, i), &dims);
    if (!complete) return (tr_dims){0};
    if (dims.count == 0 || dims.count > TR_MAX_DIMS) {
        tr_error_at(c, node, dims.count ? "limit" : "bad-value",
                    "give from 1 to 32 values, one for each dimension");
        return (tr_dims){0};
    }
    const tr_expr **at = TR_KEEP(c, const tr_expr *, dims.count);
    for (size_t d = 0; d < dims.count; d++) at[d] = dims.items[reversed ? dims.count - 1 - d : d];
    return (tr_dims){(int)dims.count, at};
}

/* What a reference selects: `type`, less its first `axis` dimensions. NULL: it cannot be told. */
typedef struct selection {
    const tr_type_spec *type;
    int axis;
} selection;

static selection check(tr_compiler *c, const tr_node *node, const tr_expr *expr, bool single);

static selection select_member(tr_compiler *c, const tr_node *node, const tr_expr *expr,
                               const tr_type_spec *type) {
    tr_guess guess = {.word = expr->text};
    /* The search is linear, so in a huge record it counts against the limit. */
    tr_count_nodes(c, node, (size_t)type->member_count / 64);
    for (int i = 0; i < type->member_count; i++)
        if (strcmp(type->members[i].name, expr->text) == 0)
            return (selection){type->members[i].type, 0};
    for (int i = 0; i < type->member_count; i++) tr_guess_offer(&guess, type->members[i].name);
    const char *name = c->strategy->symbols[tr_expr_reference(expr)].name;
    tr_unknown(
        c, node, "unknown-member", "member", &guess,
        TR_TEXT(c, "if '.%.200s' is text, write ${%s}.%.200s", expr->text, name, expr->text));
    return (selection){0};
}

static selection select_index(tr_compiler *c, const tr_node *node, const tr_expr *expr,
                              selection from) {
    const tr_type_spec *type = from.type;
    int64_t index = 0, length = type->member_count;
    bool known = tr_constant(expr->right, &index);
    if (type->kind == TR_ARRAY) {
        const tr_dims *sizes = type->subsize.ndims ? &type->subsize : &type->size;
        known = known && tr_constant(sizes->at[from.axis], &length);
    } else if (type->kind != TR_RECORD) {
        tr_error_at(c, node, "bad-expression",
                    "in '%.200s': a %s has no elements; remove the index", node->text,
                    tr_kind_name(type->kind));
        return (selection){0};
    }
    if (known && (index < 0 || index >= length)) {
        tr_error_at(c, node, "bad-expression",
                    "in '%.200s': index %" PRId64 " is outside the %" PRId64
                    " elements; indices start at 0",
                    node->text, index, length);
        return (selection){0};
    }
    if (type->kind == TR_RECORD) return (selection){known ? type->members[index].type : NULL, 0};
    if (++from.axis < type->size.ndims) return from;
    return (selection){type->element, 0};
}

static selection follow_pointers(selection selected) {
    while (selected.type && selected.type->kind == TR_POINTER)
        selected.type = selected.type->element;
    return selected;
}

static bool is_single(selection selected) {
    tr_kind kind = tr_type_spec_element(selected.type);
    int ndims = tr_type_spec_ndims(selected.type) - selected.axis;
    if (ndims == 1) return kind == TR_CHAR || kind == TR_INT8 || kind == TR_UINT8;
    return ndims == 0 && (tr_kind_is_integer_or_real(kind) || kind == TR_STRING);
}

static selection check(tr_compiler *c, const tr_node *node, const tr_expr *expr, bool single) {
    selection selected = {0};
    if (!(tr_expr_reads(expr) & TR_READS_SYMBOL)) return selected;
    selection left = check(c, node, expr->left, !tr_op_is_reference(expr->op));
    check(c, node, expr->right, true);
    for (size_t i = 0; i < expr->count; i++) check(c, node, expr->items[i], true);
    if (expr->op == TR_OP_SYMBOL) selected.type = c->strategy->symbols[expr->slot].type;
    if (selected.type && selected.type->blocks) {
        tr_error_at(c, node, "bad-expression",
                    "in '%.200s': blocks have no value in an expression; write them with a stream",
                    node->text);
        return (selection){0};
    }
    if (expr->op == TR_OP_MEMBER && left.type) selected = select_member(c, node, expr, left.type);
    if (expr->op == TR_OP_INDEX && left.type) selected = select_index(c, node, expr, left);
    selected = follow_pointers(selected);
    if (single && selected.type && !is_single(selected))
        tr_error_at(c, node, "bad-expression",
                    "in '%.200s': a value of type %s is neither a number nor text%s", node->text,
                    tr_kind_name(selected.type->kind),
                    selected.type->kind == TR_ARRAY ? "; choose one element, as in $name[0]" : "");
    return selected;
}

void tr_check_expressions(tr_compiler *c) {
    for (size_t i = 0; i < c->expressions.count; i++) {
        const pending *next = c->expressions.items[i];
        check(c, next->node, next->expr, next->single);
    }
}
