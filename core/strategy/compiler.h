/* What the parts of the compiler share.
 *
 * A part that meets a problem reports it and carries on with what it can, so that one run finds
 * every error. Running out of memory or passing a limit ends the run at once, with longjmp():
 * everything is in two arenas, so there is nothing to unwind. */
#ifndef TR_STRATEGY_COMPILER_H
#define TR_STRATEGY_COMPILER_H

#include "strategy/describe.h"
#include "strategy/guess.h"

#include <setjmp.h>

enum { TR_MAX_NESTING = 64, TR_MAX_NODES = 1000000 };
enum { TR_PATTERN_WEIGHT = 16 }; /* The nodes that compiling a regular expression counts as. */

typedef enum { TR_NODE_SCALAR, TR_NODE_LIST, TR_NODE_MAP } tr_node_kind;

/* How a scalar is read as an expression. */
typedef enum { TR_AS_NUMBER, TR_AS_TEMPLATE, TR_AS_VALUE } tr_reading;

/* A YAML node. An alias is its anchor's node, and merge keys are already applied. */
typedef struct tr_node tr_node;
struct tr_node {
    tr_node_kind kind;
    bool quoted;
    bool blamed;   /* An error was reported here. */
    bool ignored;  /* A key that PDI passes over, and that is left out of converted text. */
    int height;    /* The levels of nesting below it. */
    size_t weight; /* The nodes in it, aliases expanded. */
    tr_where where;
    const tr_node *parent;
    const char *key; /* In its parent, or NULL in a list. A key's own node has it too. */
    size_t position;
    const char *text; /* Of a scalar; otherwise "". */
    size_t count;
    tr_node **keys, **items;
    tr_expr *compiled[TR_AS_VALUE + 1]; /* So that an alias is parsed once. */
};

/* A hash table from names to pointers. A zeroed one is empty. */
typedef struct tr_names {
    size_t count, capacity;
    struct tr_name {
        const char *name;
        void *value;
    } *entries;
} tr_names;

/* A growing array of pointers. A zeroed one is empty. */
typedef struct tr_list {
    size_t count, capacity;
    void **items;
} tr_list;

/* What the compiler knows of a symbol beyond tr_symbol. */
typedef struct tr_declaration {
    tr_symbol *symbol;
    tr_node *node;
    int slot;
    bool fortran;
    int64_t length; /* As tr_written_length() gives it. */
    bool used, used_as_map;
    int last_reader; /* 1 + the slot whose `reads` it was last added to. */
} tr_declaration;

typedef struct tr_compiler {
    const tr_source *source;
    tr_strategy *strategy;
    tr_arena *arena;  /* The strategy's. */
    tr_arena scratch; /* Freed when compiling ends. */
    jmp_buf stop;
    bool out_of_memory;
    tr_list diagnostics;
    size_t error_count, plugin_error_count, blamed_count;
    size_t node_count;
    tr_names symbols; /* To tr_declaration. */
    tr_declaration *declarations;
    tr_names types, plugins;
    int type_nesting;
    bool has_clock;
    const tr_time_axis *axis; /* The clock's, if it is known before the run. */
    tr_list expressions;      /* Checked once every symbol has its type. */

    /* Of a PDI file, which may use names that it does not declare. */
    tr_node *undeclared;     /* The section that such names are added to. */
    bool expects_undeclared; /* They draw a warning only if they look misspelt. */
    bool ignores_keys;       /* Here PDI passes over a key that it does not know. */
    tr_status pdi_status; /* What PDI_init gives for an error so far, if PDI has a status for it. */
    size_t symbol_capacity;
    tr_list other_types; /* Nodes that describe variables in files, and are only checked. */
} tr_compiler;

/* names.c. Allocations are zeroed and never NULL. */
void *tr_need(tr_compiler *c, void *allocated);
#define TR_KEEP(c, type, count) ((type *)tr_need(c, TR_NEW((c)->arena, type, count)))
#define TR_SCRATCH(c, type, count) ((type *)tr_need(c, TR_NEW(&(c)->scratch, type, count)))
#define TR_TEXT(c, ...) ((const char *)tr_need(c, tr_arena_printf(&(c)->scratch, __VA_ARGS__)))
void tr_list_add(tr_compiler *c, tr_list *list, void *item);
void *tr_names_find(const tr_names *names, const char *name);
/* Returns the value that the name has already, and keeps it; or NULL. */
void *tr_names_add(tr_compiler *c, tr_names *names, const char *name, void *value);

/* diagnostics.c */
void tr_error_at(tr_compiler *c, const tr_node *node, const char *rule, const char *format, ...)
    TR_PRINTF(4, 5);
void tr_warning_at(tr_compiler *c, const tr_node *node, const char *rule, const char *format, ...)
    TR_PRINTF(4, 5);
_Noreturn void tr_stop(tr_compiler *c);
void tr_deliver_diagnostics(tr_compiler *c);

void tr_guess_offer_names(const tr_compiler *c, tr_guess *guess, const tr_names *names);
/* Report "unknown WHAT 'word'", with the best guess, or else with `remedy`. */
void tr_unknown(tr_compiler *c, const tr_node *node, const char *rule, const char *what,
                const tr_guess *guess, const char *remedy);
/* "a, b or c", from words that end with NULL. */
const char *tr_join(tr_compiler *c, const char *const *words);

/* document.c */
/* Parse YAML. A syntax error stops the compiler. An empty document is an empty scalar. */
tr_node *tr_document_parse(tr_compiler *c, const char *file, const char *text, size_t bytes);
/* Count nodes against the limit. */
void tr_count_nodes(tr_compiler *c, const tr_node *at, size_t count);
/* A map's value, or NULL. `map` may be NULL or not a map. */
tr_node *tr_node_get(const tr_node *map, const char *key);
/* The key at a dotted path, or the nearest above it that exists: the place for a diagnostic. */
const tr_node *tr_node_near(const tr_node *node, const char *path);
bool tr_node_is_empty(const tr_node *node);
/* A list's items; a lone item counts as a list of one, and NULL or nothing as a list of none. */
size_t tr_node_count(const tr_node *node);
tr_node *tr_node_item(tr_node *node, size_t index);
/* Report a node of another kind. An empty node passes for a list or a map. */
bool tr_node_expect(tr_compiler *c, const tr_node *node, tr_node_kind kind);

/* include.c. The strategy's top-level map, with its includes merged in. */
tr_node *tr_load_strategy(tr_compiler *c);

/* emit.c. YAML that lives as long as the strategy. */
const char *tr_document_text(tr_compiler *c, const tr_node *root);

/* pdi/translate.c */
/* Set `from_pdi`, and give the part of the first file that counts. */
tr_node *tr_pdi_recognize(tr_compiler *c, tr_node *root);
/* A file's top level, without the application's own keys. */
tr_node *tr_pdi_select_keys(tr_compiler *c, const tr_node *root, bool included);
/* The strategy that does what the merged files ask. */
tr_node *tr_pdi_translate(tr_compiler *c, const tr_node *root);
/* Declare `guess->word` as `any`, at the end of `undeclared`. */
void tr_pdi_imply(tr_compiler *c, const tr_node *at, const tr_guess *guess);

/* settings.c */
/* Check `node` against `option`. NULL gives the defaults. */
void tr_read_setting(tr_compiler *c, const tr_option *option, tr_node *node, tr_setting *setting);
tr_setting *tr_read_settings(tr_compiler *c, const tr_option *option, tr_node *node);
const tr_option *tr_find_field(const tr_option *fields, const char *key);
/* A setting that the compiler is still completing. */
tr_setting *tr_edit_setting(tr_setting *section, const char *key);
void tr_unknown_key(tr_compiler *c, const tr_node *key, const tr_option *fields,
                    const tr_option *more_fields);

/* expr_compile.c. After an error these give NULL, or no dimensions. */
const tr_expr *tr_compile_expr(tr_compiler *c, tr_node *node, tr_reading reading);
tr_dims tr_compile_dims(tr_compiler *c, tr_node *node, bool reversed);
void tr_check_expressions(tr_compiler *c);
/* The value of an expression that depends on nothing. */
bool tr_constant(const tr_expr *expr, int64_t *value);
/* Evaluating a constant needs no real scope. */
extern const tr_scope tr_no_scope;

/* type_compile.c */
void tr_declare_types(tr_compiler *c, const tr_node *types);
void tr_compile_named_types(tr_compiler *c, const tr_node *types);
/* NULL for `any`, and after an error. */
const tr_type_spec *tr_compile_symbol_type(tr_compiler *c, tr_node *node);
bool tr_is_fortran_order(const tr_node *node);
/* The length of a 1-D array that is written as a number, or -1. Compiles nothing. */
int64_t tr_written_length(tr_compiler *c, const tr_node *type);

/* symbols.c */
void tr_declare_symbols(tr_compiler *c, const tr_node *root);
void tr_compile_symbols(tr_compiler *c);
void tr_mark_maps(tr_compiler *c);
/* The slot of a name that something reads or writes, or -1 after reporting it at `node`. */
int tr_use_symbol(tr_compiler *c, const tr_node *node, const char *name);
/* The variable's rank in a shared file, or -1 when its type is left open. */
int tr_file_ndims(const tr_symbol *symbol);

/* blocks.c */
bool tr_declares_blocks(const tr_compiler *c, const tr_node *node);
void tr_compile_blocks(tr_compiler *c, tr_declaration *declared);

/* subsets.c: `select` and `coarsen`. */
void tr_compile_subset(tr_compiler *c, const tr_node *node, bool fortran, tr_transfer *transfer);
/* Also sets whether the stream `derives`. `transfers` holds each one's node. */
void tr_check_subsets(tr_compiler *c, tr_stream_spec *stream, const tr_list *transfers);

/* mesh.c */
/* The node of the name that plays `role` in the `mesh` of the stream at `node`, or NULL. */
tr_node *tr_mesh_member(const tr_node *node, tr_association role);
void tr_check_mesh(tr_compiler *c, const tr_node *node, const tr_stream_spec *stream,
                   const tr_list *transfers);

/* plugins.c. NULL when the plugin is unknown. */
const tr_plugin_info *tr_resolve_plugin(tr_compiler *c, const tr_node *node, tr_plugin_kind kind);
void tr_read_plugin_options(tr_compiler *c, const tr_plugin_info *info, tr_node *node,
                            tr_setting *setting);
void tr_require_ability(tr_compiler *c, const tr_node *node, const tr_plugin_info *backend,
                        unsigned ability, const char *what);
void tr_compile_hooks(tr_compiler *c, const tr_node *plugins);

/* clock.c */

void tr_compile_clock(tr_compiler *c, const tr_node *node);
void tr_compile_period(tr_compiler *c, const tr_node *node, tr_stream_spec *stream);
/* How the stream's period and the clock bear on its keys. `transfers` holds each one's node. */
void tr_check_times(tr_compiler *c, const tr_node *node, const tr_stream_spec *stream,
                    const tr_list *transfers);

/* precision.c */

/* The `precision` among `settings`, or NULL if it asks for nothing. */
const tr_setting *tr_compile_precision(tr_compiler *c, const tr_node *node,
                                       const tr_setting *settings);
void tr_check_precision(tr_compiler *c, const tr_node *node, const tr_stream_spec *stream,
                        const tr_list *transfers);

/* streams.c, backends.c, stream_checks.c, shared_files.c, checkpoints.c */
/* The backend that a file's extension selects, or NULL. For .nc that depends on what the keys at
 * `node` ask for, and on `transfers`, a list of them that may be NULL. */
const tr_plugin_info *tr_backend_for(const tr_compiler *c, const char *file, const tr_node *node,
                                     const tr_list *transfers);
/* The backend that does what the `options` of the stream at `node` ask of `named`. */
const tr_plugin_info *tr_backend_with_engine(const tr_plugin_info *named, const tr_node *node);
/* NULL if it asks for nothing. `chunk` gets one item a dimension, in C order. */
const tr_setting *tr_compile_compress(tr_compiler *c, const tr_setting *compress,
                                      const tr_node *node, bool fortran);
void tr_compile_streams(tr_compiler *c, const tr_node *streams);
/* `transfers` holds the node of each of the stream's transfers. */
void tr_check_stream(tr_compiler *c, const tr_node *node, const tr_stream_spec *stream,
                     const tr_list *transfers);
void tr_check_shared_files(tr_compiler *c, const tr_node *streams);
void tr_check_servers(tr_compiler *c, const tr_node *node, const tr_setting *settings);
void tr_compile_checkpoints(tr_compiler *c, const tr_node *checkpoints);

/* file_rules.c */
void tr_check_file_rules(tr_compiler *c, const tr_node *node);

#endif
