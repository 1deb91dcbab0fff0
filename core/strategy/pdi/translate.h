/* Rewriting PDI's specification tree as a strategy, between loading and compiling.
 *
 * The result reuses the user's own nodes wherever it can, and a new node takes the place and path
 * of the one that it stands for. So the compiler's messages, and the runtime's, point at the user's
 * lines. */
#ifndef TR_STRATEGY_PDI_TRANSLATE_H
#define TR_STRATEGY_PDI_TRANSLATE_H

#include "strategy/compiler.h"

#define WORDS(...)                                                                                 \
    (const char *const[]) { __VA_ARGS__, NULL }

typedef struct pdi_translation {
    tr_compiler *c;
    const tr_node *defaults;
    tr_node *metadata, *data, *streams, *checkpoints;
    tr_names types, symbols; /* To their types' nodes. */
    tr_names sources;        /* From a target of `serialize` to its source's name. */
    bool has_mpi, has_plugin_path;
} pdi_translation;

/* nodes.c. A new node stands for `origin`. */
tr_node *pdi_map(tr_compiler *c, const tr_node *origin);
tr_node *pdi_list(tr_compiler *c, const tr_node *origin);
tr_node *pdi_text(tr_compiler *c, const tr_node *origin, const char *format, ...) TR_PRINTF(3, 4);
/* These add nothing if `value` is NULL. */
void pdi_append(tr_compiler *c, tr_node *list, tr_node *value);
void pdi_put_key(tr_compiler *c, tr_node *map, tr_node *key, tr_node *value);
void pdi_put(tr_compiler *c, tr_node *map, const char *key, tr_node *value);
void pdi_put_word(tr_compiler *c, tr_node *map, const char *key, const char *word);
/* A copy of a map, which may be NULL or empty, less the keys in `left_out`, which may be NULL. */
tr_node *pdi_copy(tr_compiler *c, const tr_node *origin, const tr_node *map,
                  const char *const *left_out);
bool pdi_is_one_of(const char *word, const char *const *words);
/* Report what is not a map, and keys in neither list. `more` may be NULL. */
bool pdi_check_keys(tr_compiler *c, const tr_node *map, const char *const *keys,
                    const char *const *more);
/* The same where PDI passes over other keys, which then draw a warning. */
bool pdi_note_keys(tr_compiler *c, const tr_node *map, const char *const *keys,
                   const char *const *more);
/* A key's value if it is given and of this kind; another kind is reported. */
tr_node *pdi_get(tr_compiler *c, const tr_node *map, const char *key, tr_node_kind kind);
/* The position of a word among `words`, in any letter case. -1 after reporting another. */
int pdi_choose(tr_compiler *c, const tr_node *node, const char *const *words);
/* A number or truth value that must be known now, and is 1 with a warning if it is not. `absent` if
 * `node` is NULL, or after an error. */
int64_t pdi_constant(tr_compiler *c, const tr_node *node, int64_t absent);

/* values.c: where PDI reads a scalar differently. Each gives NULL for NULL. */
tr_node *pdi_value(tr_compiler *c, tr_node *node);
tr_node *pdi_template(const pdi_translation *t, tr_node *node);
/* An ECMAScript regular expression as a POSIX one; NULL after an error. */
const char *pdi_pattern(tr_compiler *c, const tr_node *node);
/* `logging`, with what it leaves open taken from `outer`. Both may be NULL. */
tr_node *pdi_logging(const pdi_translation *t, const tr_node *origin, tr_node *node, tr_node *outer,
                     bool core);
tr_node *pdi_log_level(tr_compiler *c, tr_node *node, bool core);
tr_node *pdi_log_pattern(tr_compiler *c, const tr_node *node);

/* shapes.c: what can be told of a type before it is compiled. */
typedef struct pdi_shape {
    int ndims;                                      /* -1: unknown. */
    tr_node *sizes, *subsizes;                      /* Lists of `rank` items. */
    tr_node *element;                               /* A scalar type's name, or NULL. */
    tr_kind kind;                                   /* Of `element`; otherwise TR_OPAQUE. */
    const tr_node *definition, *element_definition; /* Where `+attributes` are. */
} pdi_shape;
pdi_shape pdi_shape_of(const pdi_translation *t, tr_node *type);
pdi_shape pdi_shape_of_name(const pdi_translation *t, const char *name);
/* Leave the type of `name` open, unless it is declared. */
void pdi_declare(pdi_translation *t, tr_node *name);
void pdi_declare_metadata(pdi_translation *t, const char *name, tr_node *type);

/* files.c: what decl_hdf5 and decl_netcdf have in common. */
extern const char *const pdi_tuning_keys[];

typedef struct pdi_transfer {
    tr_node *name;
    tr_node *details;      /* As the user wrote them; an empty map if not. */
    tr_node *when;         /* Its whole condition, or NULL. */
    tr_node *communicator; /* Or NULL. */
    tr_node *native;       /* The transfer that it becomes, without its `when`. */
} pdi_transfer;

typedef struct pdi_entry {
    pdi_translation *t;
    tr_node *node;
    const char *name, *backend;
    tr_node *when;         /* Gates every transfer, or NULL. */
    tr_node *extra[2];     /* Further keys of its streams that write, and that read. */
    tr_list transfers[2];  /* Likewise. */
    tr_node *declared;     /* Its `datasets` or `variables`, or NULL. */
    const char **patterns; /* One for each of those; NULL after an error. */
    /* Complete `native` for a variable declared as `declaration`, which may be NULL. */
    void (*place)(struct pdi_entry *entry, const pdi_transfer *transfer, tr_node *declaration,
                  bool reading);
} pdi_entry;

/* NULL after an error. */
pdi_entry *pdi_entry_open(pdi_translation *t, tr_node *node, const char *plugin, size_t index,
                          const char *const *keys);
/* The transfers under `write` or `read`, as pdi_transfer, with `name` and `details` set. `keys` are
 * those of a transfer. */
tr_list pdi_read_transfers(const pdi_entry *entry, bool reading, const char *const *keys);
void pdi_add_transfer(pdi_entry *entry, const pdi_transfer *transfer, bool reading);
/* Add a transfer of the variable `stored` (NULL: named as the data). A name that is known only at
 * run time gives one transfer for each declaration that it could match. */
void pdi_add_variable(pdi_entry *entry, pdi_transfer transfer, tr_node *stored, bool reading);
void pdi_entry_close(pdi_entry *entry);

/* One for each plugin that is not a hook. */
void pdi_translate_hdf5(pdi_translation *t, tr_node *config);
void pdi_translate_netcdf(pdi_translation *t, tr_node *config);
/* Gives the settings of the `pdi_fti` hook, which does what a checkpoint cannot. */
tr_node *pdi_translate_fti(pdi_translation *t, tr_node *config);

/* hooks.c: the strategy's `plugins`. Adds the streams and checkpoints of the other plugins. */
tr_node *pdi_translate_plugins(pdi_translation *t, const tr_node *plugins, tr_node *logging);

#endif
