/* The inside of an expression, shared by its parser and its evaluators. */
#ifndef TR_STRATEGY_EXPR_TREE_H
#define TR_STRATEGY_EXPR_TREE_H

#include "strategy/describe.h"

typedef enum {
    TR_OP_INTEGER,
    TR_OP_BOOL,
    TR_OP_REAL,
    TR_OP_STRING, /* `left`, if set, is what the text means where a number is wanted. */
    TR_OP_ENV,    /* `left`, if set, is the default. */
    TR_OP_RANK,
    TR_OP_RANKS,
    TR_OP_NODE,
    TR_OP_NODES,
    TR_OP_PERIOD, /* `integer` is 0 for the year, and then the month, the day and the hour. */
    TR_OP_SYMBOL,
    TR_OP_INDEX,
    TR_OP_MEMBER,
    TR_OP_NEGATE,
    TR_OP_NOT,
    TR_OP_MULTIPLY,
    TR_OP_DIVIDE,
    TR_OP_REMAINDER,
    TR_OP_ADD,
    TR_OP_SUBTRACT,
    TR_OP_LESS,
    TR_OP_LESS_EQUAL,
    TR_OP_GREATER,
    TR_OP_GREATER_EQUAL,
    TR_OP_EQUAL,
    TR_OP_UNEQUAL,
    TR_OP_AND,
    TR_OP_OR,
    TR_OP_FORMAT,
    TR_OP_TEMPLATE,
    TR_OP_LIST,
    TR_OP_MAP
} tr_op;

/* [[fill]align][sign][#][0][width][.precision][conversion]. What is absent is 0; precision, -1. */
typedef struct tr_format {
    char fill, align, sign, conversion;
    bool prefix, zeros;
    int width, precision;
} tr_format;

/* The text that an expression came from. All its nodes share one. */
typedef struct tr_origin {
    const char *text;
    tr_where where;
} tr_origin;

struct tr_expr {
    tr_op op;
    int slot;
    unsigned reads; /* TR_READS_ flags, its operands' included. */
    int depth;
    union {
        int64_t integer;
        double real;
        const char *text; /* A string, or the name of a symbol, member or environment variable. */
        const tr_format *format;
        const char *const *keys; /* Of a map. */
    };
    tr_expr *left, *right;
    size_t count;
    tr_expr **items;
    const tr_origin *origin;
};

static inline bool tr_op_is_reference(tr_op op) { return op >= TR_OP_SYMBOL && op <= TR_OP_MEMBER; }

enum { TR_FORMAT_MAX_WIDTH = 255 };

/* Parse `origin->text`, leaving each symbol's slot at -1. A syntax error is TR_ERR_STRATEGY. */
tr_status tr_parse_operation(tr_arena *arena, const tr_origin *origin, tr_expr **expr,
                             tr_error *err);
tr_status tr_parse_template(tr_arena *arena, const tr_origin *origin, tr_expr **expr,
                            tr_error *err);

/* Part of a buffer. With `axis` above 0 it is the array that remains after that many indices. */
typedef struct tr_place {
    char *data;
    const tr_type *type;
    int axis;
    bool writable;
} tr_place;

/* The number of elements along an array's next axis, and one of them. Ghost cells do not count. */
static inline int64_t tr_place_length(tr_place array) {
    return array.type->axes[array.axis].subsize;
}
tr_place tr_place_item(tr_place array, int64_t index);

static inline tr_place tr_place_member(tr_place record, int index) {
    const tr_member *member = &record.type->members[index];
    return (tr_place){record.data + member->offset, member->type, 0, record.writable};
}

static inline tr_place tr_place_of(tr_value value) {
    return (tr_place){value.data, value.type, 0, value.writable};
}

/* Whether it is a string, or a row of 1-byte integers. */
bool tr_place_is_text(tr_place place);

typedef enum { TR_SCALAR_INTEGER, TR_SCALAR_REAL, TR_SCALAR_TEXT } tr_scalar_kind;

/* An operand. Text need not end with a NUL. */
typedef struct tr_scalar {
    tr_scalar_kind kind;
    union {
        int64_t integer;
        double real;
        const char *text;
    };
    size_t length;
} tr_scalar;

/* These leave the expression and its place out of their messages; tr_expr_blame() adds them. */
tr_status tr_eval_place(const tr_expr *expr, const tr_scope *scope, tr_place *place, tr_error *err);
tr_status tr_eval_scalar(const tr_expr *expr, const tr_scope *scope, tr_scalar *scalar,
                         tr_error *err);
tr_status tr_eval_text(const tr_expr *expr, const tr_scope *scope, tr_arena *arena,
                       const char **text, tr_error *err);
tr_status tr_place_load(tr_place place, tr_scalar *scalar, tr_error *err);
/* Turn text into the number or truth value that it spells. */
tr_status tr_scalar_to_number(tr_scalar *scalar, tr_error *err);
tr_status tr_scalar_to_integer(tr_scalar scalar, int64_t *integer, tr_error *err);
/* Copy `source` to `target`, converting. */
tr_status tr_place_copy(tr_place source, tr_place target, tr_arena *arena, tr_error *err);

tr_status tr_expr_blame(const tr_expr *expr, tr_error *err);

#endif
