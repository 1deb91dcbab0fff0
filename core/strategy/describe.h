/* What a strategy may say, as data, and questions about a compiled one. The JSON Schema, the web
 * forms, the reference page and the configurator's size estimates are made from these. */
#ifndef TR_STRATEGY_DESCRIBE_H
#define TR_STRATEGY_DESCRIBE_H

#include "strategy/strategy.h"

/* The option tables, each a TR_OPT_SECTION. A TR_OPT_CUSTOM key that has an `item` is a map from
 * names to that item (`data`, `streams`, `write`, ...); one that has `fields` is a map of those
 * keys, or one of its `choices` (`global`). */
extern const tr_option tr_strategy_option; /* The top level. */
extern const tr_option tr_type_option;     /* A type's keys. A type may also be just a name. */
extern const tr_option tr_symbol_option;   /* The keys that `data` and `metadata` add to a type. */
extern const tr_option tr_stream_option;
extern const tr_option tr_transfer_option;
extern const tr_option tr_checkpoint_option;
extern const tr_option tr_file_rule_option;

/* Every plugin of this source tree, by name. Ends with NULL. */
extern const tr_plugin_info *const tr_catalogue[];
const tr_plugin_info *tr_catalogue_find(const char *name);

typedef struct tr_type_name {
    const char *name;
    tr_kind kind; /* For a Fortran name, the default kind's. */
} tr_type_name;

/* The scalar types. Ends with an entry without a name. */
extern const tr_type_name tr_type_names[];

/* What an expression depends on, besides symbols. */
enum {
    TR_READS_SYMBOL = 1 << 0,
    TR_READS_ENV = 1 << 1,
    TR_READS_RANK = 1 << 2, /* ${tr.rank} or ${tr.node}: it differs between ranks. */
    TR_READS_JOB = 1 << 3,  /* ${tr.ranks} or ${tr.nodes}. */
    TR_READS_PERIOD = 1 << 4
};

/* The TR_READS_ flags of `expr`: 0 for a constant, and for NULL. */
unsigned tr_expr_reads(const tr_expr *expr);

/* Call `visit` for each reference to a symbol, repeats included. `expr` may be NULL. */
void tr_expr_slots(const tr_expr *expr, void (*visit)(int slot, void *context), void *context);

/* The slot of a bare reference such as `$x` or `$x[0].y`, or -1 for any other expression. */
int tr_expr_reference(const tr_expr *expr);

/* The expression as it was written; "" for a list or a map. */
const char *tr_expr_source(const tr_expr *expr);

/* The number of dimensions, nested arrays counted: 0 for anything but an array, -1 for NULL. */
int tr_type_spec_ndims(const tr_type_spec *spec);

/* The kind of one element, or of a type that is not an array. TR_OPAQUE for NULL. */
tr_kind tr_type_spec_element(const tr_type_spec *spec);

/* A transfer's name in the file, or "" if that is known only at run time. */
const char *tr_stored_name(const tr_strategy *strategy, const tr_transfer *transfer);

/* Whether a POSIX extended regular expression matches the whole of `text`. */
tr_status tr_pattern_match(const char *pattern, const char *text, bool *matched, tr_error *err);

/* Read a count of bytes such as "4MiB" or "1.9 GB", or a duration such as "1h30min". */
bool tr_parse_bytes(const char *text, int64_t *bytes);
bool tr_parse_duration(const char *text, double *seconds);

#endif
