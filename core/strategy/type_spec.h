/* The inside of a type whose sizes are still expressions. */
#ifndef TR_STRATEGY_TYPE_SPEC_H
#define TR_STRATEGY_TYPE_SPEC_H

#include "strategy/describe.h"

typedef struct tr_member_spec {
    const char *name;
    const tr_type_spec *type;
    const tr_expr *offset; /* Given exactly when the record has `bytes`. */
} tr_member_spec;

struct tr_type_spec {
    tr_kind kind;
    tr_where where;
    const tr_type *fixed; /* The evaluated type, if it depends on nothing. */
    bool fortran;         /* It was written with `order: F`. Its lists are reversed already. */
    /* An array of pointers, each to a block of the pointer's target. Its symbol's `global` has the
     * rest. */
    bool blocks;
    int depth;
    size_t parts;                 /* How many types it is made of, repeats included. */
    const tr_expr *bytes;         /* A string's size or a record's `buffersize`, or NULL. */
    const tr_type_spec *element;  /* Of an array, or a pointer's target. */
    tr_dims size, start, subsize; /* Of an array. */
    int member_count;
    const tr_member_spec *members;
};

/* Make `record` a struct of `members`, giving them the offsets that C would. */
tr_status tr_lay_out_struct(tr_type *record, tr_member *members, int count, tr_error *err);

/* The scalar type called `name`, or NULL. A Fortran name takes `kind_bytes`, where 0 is its
 * default; any other name needs 0. */
const tr_type *tr_type_named(const char *name, int64_t kind_bytes);

#endif
