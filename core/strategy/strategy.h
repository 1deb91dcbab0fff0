/* A compiled strategy. The runtime and the configurator both get theirs from tr_strategy_compile(),
 * so what passes the check loads in the job. Everything lives until tr_strategy_free(). */
#ifndef TR_STRATEGY_STRATEGY_H
#define TR_STRATEGY_STRATEGY_H

#include "base/period.h"
#include "strategy/expr.h"

/* One integer expression a dimension, slowest first. Rank 0: not given. */
typedef struct tr_dims {
    int ndims;
    const tr_expr *const *at;
} tr_dims;

typedef enum {
    TR_GLOBAL_NONE,
    TR_GLOBAL_BOX,
    TR_GLOBAL_MAP,
    TR_GLOBAL_CONCATENATE,
    TR_GLOBAL_PER_RANK,
    TR_GLOBAL_BLOCKS
} tr_global_kind;

typedef struct tr_global {
    tr_global_kind kind;
    tr_dims size, start; /* A box has both, with the array's rank. The others have `size`. */
    int map_slot, map_base;
    int starts_slot, sizes_slot; /* Of blocks. */
    tr_dims ghost;               /* Likewise: none, one for all dimensions, or one for each. */
} tr_global;

/* A name under `metadata` or `data`. Its position in the strategy is its slot. */
typedef struct tr_symbol {
    const char *name;
    tr_where where;
    bool metadata;
    bool map_only;            /* Metadata that nothing reads except as an index map. */
    const tr_type_spec *type; /* NULL for `any`: the caller describes it. */
    size_t read_count;
    const int *reads; /* The slots that evaluating `type` reads, each once. */
    tr_global global;
    int dimension_count;           /* 0, or the variable's rank in the file. */
    const char *const *dimensions; /* From `global.dimensions`, or `dimensions` beside it. */
    const tr_expr *fill;           /* Or NULL. */
    const tr_setting *attributes;  /* A map of values; never NULL. */
} tr_symbol;

/* In the order of the choices of `reduce`. */
typedef enum {
    TR_REDUCE_LAST,
    TR_REDUCE_MEAN,
    TR_REDUCE_SUM,
    TR_REDUCE_MIN,
    TR_REDUCE_MAX
} tr_reduce;

/* What a variable is in its stream's mesh. Those after the first are in the order of the choices of
 * `association`, and then of the mesh's keys. */
typedef enum {
    TR_ASSOCIATION_AUTO,
    TR_ASSOCIATION_POINT,
    TR_ASSOCIATION_CELL,
    TR_ASSOCIATION_FIELD,
    TR_ASSOCIATION_NONE,
    TR_ASSOCIATION_X, /* The positions, or their first axis. */
    TR_ASSOCIATION_Y,
    TR_ASSOCIATION_Z,
    TR_ASSOCIATION_CONNECTIVITY,
    TR_ASSOCIATION_OFFSETS,
    TR_ASSOCIATION_TYPES,
    TR_ASSOCIATIONS
} tr_association;

/* Those after the first are in the order of the choices of `mesh.kind`. */
typedef enum {
    TR_MESH_NONE,
    TR_MESH_IMAGE,
    TR_MESH_PARTICLES,
    TR_MESH_UNSTRUCTURED,
    TR_MESH_AMR
} tr_mesh_kind;

typedef struct tr_transfer {
    int slot;
    tr_where where;
    const tr_expr *as, *when, *size_of; /* Each may be NULL. */
    bool scales;                        /* `packed` is `auto`. */
    tr_kind stored;                     /* TR_OPAQUE: as in memory. */
    const tr_setting *attributes;       /* Added to the symbol's, and win. Never NULL. */
    const tr_setting *compress;         /* Its own, else the stream's. NULL: none. */
    const tr_setting *precision;        /* Likewise. */
    bool once;
    tr_reduce reduce;
    tr_dims memory_start, memory_size;
    bool selects;
    tr_dims select_start, select_size, select_stride, coarsen;
    tr_association association;
    int level;
    bool into;
    tr_dims into_shape, into_start, into_size;
    const tr_setting *settings; /* Every key of its option table; NULL for a bare name. */
    const tr_expr *attribute;   /* It is this attribute, and no variable; or NULL. */
} tr_transfer;

typedef enum { TR_RANKS_WORLD, TR_RANKS_SELF, TR_RANKS_NAMED } tr_ranks;

typedef struct tr_stream_spec {
    const char *name;
    tr_where where;
    /* Every key of the stream's option table. `options` is checked against the backend's table. */
    const tr_setting *settings;
    size_t event_count; /* 0: it fires when the symbol of its transfers is shared. */
    const char *const *events;
    const tr_expr *when, *file, *record; /* Each may be NULL; `file` only with the null backend. */
    bool reading;
    size_t transfer_count;
    const tr_transfer *transfers;
    const tr_plugin_info *backend; /* Given, or chosen by the extension. */
    bool append, lenient;
    int key_transfer; /* The transfer that stores `append.key` (added if not listed), or -1. */
    const char *record_dimension;
    tr_period period;
    /* It has a period, or it appends and there is a clock. Its records then get a time. */
    bool timed;
    tr_mesh_kind mesh;
    /* The ranks work out together what is written: a mesh, a mean over blocks, or a selection of
     * concatenated rows. */
    bool derives;
    int key_slot; /* Of `append.key`, or -1. */
    tr_ranks ranks;
    const tr_expr
        *communicator; /* With TR_RANKS_NAMED: an MPI_Comm, or an integer Fortran handle. */
} tr_stream_spec;

typedef struct tr_checkpoint_spec {
    const char *name;
    tr_where where;
    const tr_setting *settings;    /* Every key of the checkpoint's option table. */
    const tr_transfer *transfers;  /* One for each name in `data`. */
    const tr_plugin_info *backend; /* Of the `global` level, or NULL. */
    const tr_setting *global;      /* That level as the settings of a stream. */
} tr_checkpoint_spec;

typedef struct tr_hook_spec {
    const tr_plugin_info *info;
    const tr_setting *settings;
} tr_hook_spec;

typedef struct tr_clock_spec {
    const tr_expr *now, *units;      /* NULL without a clock. */
    const tr_expr *calendar, *step;  /* Each may be NULL. */
    const tr_calendar *own_calendar; /* From `month_lengths`, or NULL. */
} tr_clock_spec;

typedef struct tr_strategy {
    /* The plain top-level keys: `report`, `logging`, `on_error`, `servers`, `staging`, ... */
    const tr_setting *settings;
    size_t symbol_count, stream_count, checkpoint_count, hook_count;
    const tr_symbol *symbols;
    const tr_stream_spec *streams;
    const tr_checkpoint_spec *checkpoints;
    const tr_hook_spec *hooks; /* In the order written. */
    tr_clock_spec clock;
    bool from_pdi;
    const char *text; /* With tr_source.wants_text: as one native file. */
} tr_strategy;

typedef enum { TR_SEVERITY_ERROR, TR_SEVERITY_WARNING, TR_SEVERITY_NOTE } tr_severity;

typedef struct tr_diagnostic {
    tr_severity severity;
    const char *rule; /* Such as "unknown-key". */
    tr_where where;
    const char *path;        /* Dotted, such as "streams.history.file". */
    const char *message;     /* The cause and the remedy, without the place. */
    const char *replacement; /* The word that was probably meant, or NULL. */
} tr_diagnostic;

/* The compiler's whole view of the outside. It reads no file and no environment itself. */
typedef struct tr_source {
    const char *path; /* Names the strategy, and anchors relative includes. */
    const char *text; /* NULL: read `path`. */
    size_t text_bytes;
    bool as_pdi;     /* Take it for a PDI file, unless it has the key `tailrace`. */
    bool wants_text; /* See tr_strategy.text. */
    /* Give a file's bytes, from malloc(); more than TR_STRATEGY_MAX_BYTES + 1 need not be read. The
     * calls depend only on the bytes given so far, so they may be collective. NULL: refuse. */
    tr_status (*read)(void *context, const char *path, char **text, size_t *bytes, tr_error *err);
    /* Find a plugin that the catalogue lacks, given the `plugin_path` list. Called after the last
     * read(). NULL: such a plugin is an error, or a warning if the strategy has a `plugin_path`. */
    tr_status (*find_plugin)(void *context, const char *name, const tr_setting *plugin_path,
                             const tr_plugin_info **info, tr_error *err);
    void (*diagnose)(void *context, const tr_diagnostic *diagnostic); /* In order of place. */
    void *context;
} tr_source;

enum { TR_STRATEGY_MAX_BYTES = 4 << 20 };

/* Compile, reporting every problem. Returns TR_OK, TR_ERR_STRATEGY or TR_ERR_MEMORY, or
 * TR_ERR_PLUGIN when the only errors are plugins that find_plugin() did not find. */
tr_status tr_strategy_compile(const tr_source *source, tr_strategy **strategy);
void tr_strategy_free(tr_strategy *strategy);

/* A clock's time axis, from the texts of its `units` and its `calendar`, which may be NULL. */
tr_status tr_clock_axis(const tr_clock_spec *clock, const char *units, const char *calendar,
                        tr_time_axis *axis, tr_error *err);
/* Fail if the axis has no windows of that period. */
tr_status tr_period_check(tr_period period, const tr_time_axis *axis, tr_error *err);

#endif
