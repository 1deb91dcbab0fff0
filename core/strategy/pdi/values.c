/* Scalars that PDI and a strategy read differently: values, names, patterns and log settings. */
#include "strategy/expr_tree.h"
#include "strategy/literals.h"
#include "strategy/pdi/translate.h"

#include <string.h>

/* To PDI quotes mean nothing: '1' is a number, and true is text. */
tr_node *pdi_value(tr_compiler *c, tr_node *node) {
    if (!node) return NULL;
    if (node->kind != TR_NODE_SCALAR) {
        tr_node *copy = node->kind == TR_NODE_MAP ? pdi_map(c, node) : pdi_list(c, node);
        for (size_t i = 0; i < node->count; i++) {
            tr_node *item = pdi_value(c, node->items[i]);
            if (node->kind == TR_NODE_MAP)
                pdi_put_key(c, copy, node->keys[i], item);
            else
                pdi_append(c, copy, item);
        }
        return copy;
    }
    const char *digits = node->text + (*node->text == '-');
    tr_literal number;
    bool truth;
    size_t length = tr_scan_number(digits, 0, &number);
    bool numeric = length && !digits[length];
    if (node->quoted ? !numeric : !tr_parse_bool(node->text, &truth)) return node;
    tr_node *copy = pdi_text(c, node, "%s", node->text);
    copy->quoted = !node->quoted;
    return copy;
}

static bool is_number(const pdi_translation *t, const tr_expr *expr) {
    if (expr->op == TR_OP_SYMBOL) return pdi_shape_of_name(t, expr->text).ndims == 0;
    if (expr->op >= TR_OP_MULTIPLY && expr->op <= TR_OP_REMAINDER)
        return is_number(t, expr->left) && is_number(t, expr->right);
    return expr->op == TR_OP_INTEGER || expr->op == TR_OP_INDEX;
}

/* A name that is arithmetic from end to end, such as $step/10, is worked out. */
tr_node *pdi_template(const pdi_translation *t, tr_node *node) {
    if (!node) return NULL;
    tr_origin origin = {node->text, node->where};
    tr_expr *expr = NULL;
    tr_error err;
    bool computed = tr_parse_operation(&t->c->scratch, &origin, &expr, &err) == TR_OK &&
                    expr->reads && !tr_op_is_reference(expr->op) && is_number(t, expr);
    return computed ? pdi_text(t->c, node, "$(%s)", node->text) : node;
}

static const char *character_class(char letter) {
    switch (letter | ' ') {
    case 'd': return "0-9";
    case 'w': return "[:alnum:]_";
    case 's': return "[:space:]";
    default: return NULL;
    }
}

const char *pdi_pattern(tr_compiler *c, const tr_node *node) {
    char *pattern = TR_SCRATCH(c, char, 8 * strlen(node->text) + 1), *end = pattern;
    bool in_set = false, quantified = false;
    for (const char *at = node->text; *at; at++) {
        bool lazy = quantified && *at == '?';
        quantified = !in_set && !lazy && strchr("*+?}", *at);
        if (lazy) continue; /* Whether a whole name matches does not depend on greed. */
        const char *class = *at == '\\' && tr_is_letter(at[1]) ? character_class(at[1]) : NULL;
        if (class) {
            bool negated = *++at < 'a';
            if (!in_set) end = stpcpy(end, negated ? "[^" : "[");
            end = stpcpy(stpcpy(end, class), in_set ? "" : "]");
        } else if (*at == '\\' && at[1] && in_set) {
            end = stpcpy(end, "[.");
            *end++ = *++at;
            end = stpcpy(end, ".]");
        } else if (*at == '\\' && at[1]) {
            *end++ = *at++;
            *end++ = *at;
        } else {
            *end++ = *at;
            in_set = in_set ? *at != ']' : *at == '[';
            if (!in_set && strncmp(at, "(?:", 3) == 0) at += 2;
        }
    }
    bool matched;
    tr_count_nodes(c, node, TR_PATTERN_WEIGHT);
    tr_error err;
    if (tr_pattern_match(pattern, "", &matched, &err) == TR_OK) return pattern;
    tr_error_at(c, node, "bad-value", "%s", err.message);
    return NULL;
}

/* At `info` Tailrace's core tells of every write, where PDI's is all but silent. */
tr_node *pdi_log_level(tr_compiler *c, tr_node *node, bool core) {
    return node && core && strcmp(node->text, "info") == 0 ? pdi_text(c, node, "warn") : node;
}

/* %{name:format} becomes a reference, and the marks for colour go. */
tr_node *pdi_log_pattern(tr_compiler *c, const tr_node *node) {
    if (!node) return NULL;
    char *pattern = TR_SCRATCH(c, char, 2 * strlen(node->text) + 1), *end = pattern;
    for (const char *at = node->text; *at; at++) {
        if (*at == '%' && (at[1] == '^' || at[1] == '$')) {
            at++;
        } else if (*at == '%' && at[1] == '{') {
            *end++ = '$';
        } else {
            if (*at == '$' || *at == '\\') *end++ = '\\';
            if (*at == '%' && at[1] == '%') *end++ = *at++;
            *end++ = *at;
        }
    }
    return pdi_text(c, node, "%s", pattern);
}

static tr_node *level_of(tr_node *logging) {
    if (!logging || tr_node_is_empty(logging)) return NULL;
    return logging->kind == TR_NODE_SCALAR ? logging : tr_node_get(logging, "level");
}

tr_node *pdi_logging(const pdi_translation *t, const tr_node *origin, tr_node *node, tr_node *outer,
                     bool core) {
    tr_compiler *c = t->c;
    if (node && node->kind != TR_NODE_SCALAR)
        pdi_note_keys(c, node, WORDS("level", "pattern", "output"), NULL);
    tr_node *logging = pdi_map(c, node ? node : origin);
    tr_node *level = level_of(node) ? level_of(node) : level_of(outer);
    pdi_put(c, logging, "level",
            pdi_log_level(c, level ? level : pdi_text(c, origin, "info"), core));
    tr_node *pattern = pdi_log_pattern(c, pdi_get(c, node, "pattern", TR_NODE_SCALAR));
    if (!pattern && core)
        pattern = pdi_text(c, origin, "[%%T]%s[%%n] *** %%l: %%v",
                           t->has_mpi ? "[MPI ${MPI_COMM_WORLD_rank:06d}]" : "");
    pdi_put(c, logging, "pattern", pattern);
    tr_node *output = tr_node_get(node, "output"), *file = tr_node_get(output, "file");
    if (output) pdi_note_keys(c, output, WORDS("file", "console"), NULL);
    pdi_put(c, logging, "file", file);
    if (output || core)
        pdi_put_word(c, logging, "console",
                     pdi_constant(c, tr_node_get(output, "console"), !file) ? "stdout" : "off");
    return logging;
}
