/* Evaluating compiled expressions and types. Nothing here allocates outside the given arena. */
#ifndef TR_STRATEGY_EXPR_H
#define TR_STRATEGY_EXPR_H

#include "base/arena.h"
#include "base/calendar.h"

#include <tailrace/options.h>

/* What expressions can see. */
typedef struct tr_scope {
    /* The current value of the symbol in `slot`, or the reason why it has none. */
    tr_status (*lookup)(void *context, int slot, tr_value *value, tr_error *err);
    /* An environment variable, or NULL when it is not set. */
    const char *(*getenv)(void *context, const char *name);
    void *context;
    int64_t rank, ranks, node, nodes;
    const tr_date *period; /* The start of the record that is being written, or NULL. */
} tr_scope;

/* Failures are TR_ERR_VALUE, and their messages give the expression and its place. */

/* A number (a float is truncated) or a condition. Uses no arena: this is the hot path. */
tr_status tr_expr_integer(const tr_expr *expr, const tr_scope *scope, int64_t *value,
                          tr_error *err);
tr_status tr_expr_real(const tr_expr *expr, const tr_scope *scope, double *value, tr_error *err);
tr_status tr_expr_text(const tr_expr *expr, const tr_scope *scope, tr_arena *arena,
                       const char **text, tr_error *err);
/* A bare reference is the buffer itself. Otherwise: an int64, a double, a bool (the words true and
 * false), a string, an array (from a list of like items; int64 and double mix to double, strings
 * take the longest's size), a tuple (from any other list) or a record (from a map). */
tr_status tr_expr_value(const tr_expr *expr, const tr_scope *scope, tr_arena *arena,
                        tr_value *value, tr_error *err);
/* Of {type: T, value: V} with a scalar type: V, and that type in `kind`. Otherwise `expr`. */
const tr_expr *tr_expr_typed(const tr_expr *expr, tr_kind *kind);
/* As tr_evaluate_into() in <tailrace/hook.h>. */
tr_status tr_expr_assign(const tr_expr *expr, const tr_scope *scope, tr_arena *arena,
                         tr_value target, tr_error *err);

/* A type whose sizes are still expressions. */
typedef struct tr_type_spec tr_type_spec;

/* Work out the sizes, and check them: none negative, the block inside its ghost cells, members
 * inside their record, no overflow. Arrays of arrays become one array. A `string` without a size,
 * allowed only as a symbol's whole type, has -1 bytes. */
tr_status tr_type_evaluate(const tr_type_spec *spec, const tr_scope *scope, tr_arena *arena,
                           const tr_type **type, tr_error *err);

#endif
