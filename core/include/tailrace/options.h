/** @file
 *  Option tables, and the settings that a strategy gives them. Needs no MPI.
 *
 *  A plugin declares its keys once. The compiler checks strategies against that table, and the JSON
 *  Schema, the web forms and the reference page are made from it. */
#ifndef TAILRACE_OPTIONS_H
#define TAILRACE_OPTIONS_H

#include <tailrace/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A compiled `$` expression, template, list or map. */
typedef struct tr_expr tr_expr;

typedef enum {
    TR_OPT_BOOL,     /**< `integer` is 0 or 1. */
    TR_OPT_INTEGER,  /**< `integer`, or one of `choices`. */
    TR_OPT_BYTES,    /**< `integer`, from a count or a size with a unit; or one of `choices`. */
    TR_OPT_DURATION, /**< `real`, in seconds. */
    TR_OPT_CHOICE,   /**< `text` is one of `choices`, and `integer` its position. */
    TR_OPT_TEXT,     /**< `text`, as written. */
    TR_OPT_NAME,     /**< `text` is declared under `data` or `metadata`; `integer` is its slot. */
    TR_OPT_TYPE,     /**< `text` names a scalar type; `integer` is its tr_kind. */
    TR_OPT_NUMBER,   /**< `expr` gives a number or a condition. */
    TR_OPT_TEMPLATE, /**< `expr` gives text, such as a path. */
    TR_OPT_VALUE,    /**< `expr` gives anything: also a list, a map or a whole buffer. */
    TR_OPT_SECTION,  /**< `items`, one for each of `fields` in their order, given or not. */
    TR_OPT_LIST,     /**< `items`, each an `item`. One item may be written without brackets. */
    TR_OPT_MAP,      /**< `items`, each an `item`, under keys that the user chooses. */
    TR_OPT_CUSTOM    /**< Read by the compiler itself, as types are. */
} tr_option_type;

enum {
    TR_OPT_REQUIRED = 1,
    TR_OPT_KEYS_ARE_NAMES = 2, /**< A map whose keys are declared data or metadata. */
    TR_OPT_RANGE = 4,          /**< `minimum` and `maximum` apply. */
    TR_OPT_SHORTHAND = 8,      /**< A section that may be written as its first key's value. */
    TR_OPT_SWITCH = 16,  /**< A section that may be written as true or false; `integer` tells. */
    TR_OPT_ONE_KEY = 32, /**< A section that takes exactly one of its keys. */
    TR_OPT_KEYS_ARE_TEMPLATES = 64 /**< A map whose keys may hold references; see `key_expr`. */
};

typedef struct tr_option tr_option;
struct tr_option {
    const char *key;
    tr_option_type type;
    unsigned flags;
    const char *initial; /**< The default, as it would be written; NULL for none. */
    const char *help;
    const char *const *choices; /**< Ends with NULL. */
    int64_t minimum, maximum;
    /** A section's keys, ended by an entry without a key. In a map: keys with their own meaning. */
    const tr_option *fields;
    const tr_option *item;
};

/** A place in a strategy. Lines and columns count from 1. */
typedef struct tr_where {
    const char *file;
    int line, column;
} tr_where;

/** An option's checked value. It lives as long as the strategy. */
typedef struct tr_setting tr_setting;
struct tr_setting {
    const char *key; /**< NULL in a list. */
    const tr_option *option;
    tr_where where;
    bool given;       /**< Written by someone, rather than taken from `initial`. */
    bool chosen;      /**< `text` is one of `choices`, and `integer` its position. */
    const char *text; /**< Of any scalar; NULL when neither given nor defaulted. */
    int64_t integer;
    double real;
    const tr_expr *expr;
    size_t count;
    const tr_setting *items;
    const tr_expr *key_expr; /**< Gives the key, if that holds a reference; otherwise NULL. */
};

/** The setting at a dotted @p path, such as "rearrange.io_ranks". Never NULL: what does not exist
 *  is an empty setting that is not `given`. */
TR_API const tr_setting *tr_setting_at(const tr_setting *settings, const char *path);

/** Whether the setting at @p path has the text @p word. */
TR_API bool tr_setting_is(const tr_setting *settings, const char *path, const char *word);

typedef enum { TR_PLUGIN_BACKEND, TR_PLUGIN_HOOK } tr_plugin_kind;

/** What a backend's format can do. The compiler refuses the rest. */
enum {
    TR_CAN_DIRECT = 1 << 0, /**< It tells the core where bytes lie. */
    TR_CAN_READ = 1 << 1,
    TR_CAN_APPEND = 1 << 2,
    TR_CAN_UPDATE = 1 << 3, /**< `exists: update`, and `extend` without `append`. */
    TR_CAN_SPLIT = 1 << 4,  /**< `files` other than `shared`. */
    TR_CAN_DEFLATE = 1 << 5,
    TR_CAN_ZSTD = 1 << 6,
    TR_CAN_SERIAL = 1 << 7 /**< It works in a program that never calls MPI_Init. */
};

/** How a backend differs from one that keeps arrays in one plain file. */
enum {
    TR_KEEPS_BLOCKS = 1 << 0,  /**< Any box is stored as it is, and write() and read() are local. */
    TR_SPLITS_ITSELF = 1 << 1, /**< The library writes `files` data files; no write_index(). */
    TR_IS_DIRECTORY = 1 << 2,  /**< `path` is a directory, which open() creates. */
    TR_DISCARDS = 1 << 3,      /**< Nothing is stored, so the core touches no file either. */
    TR_OMITS_CHUNKS = 1 << 4,  /**< A chunk that is never written takes no room. */
    TR_KEEPS_SHARDS = 1 << 5,  /**< Runs of chunks are files, which a tr_shard_store moves. */
    TR_HOLDS_MESHES = 1 << 6, /**< A write needs a `mesh`, and its variables have VTKHDF's names. */
    /** With TR_DISCARDS: each write is a step for a running reader, and the output stays open. */
    TR_STREAMS = 1 << 7,
    TR_RECORDS_ALIKE = 1 << 15, /**< A variable cannot begin in a later record than the first. */
};

/** What is known of a plugin without its library: plugins/NAME/options.c defines one, named
 *  `tr_NAME_info`, and the compiler's catalogue holds them all. */
typedef struct tr_plugin_info {
    const char *name;
    tr_plugin_kind kind;
    const char *help;
    const tr_option *options;      /**< A section: a stream's `options`, or a hook's entry. */
    const char *const *extensions; /**< That select this backend, such as ".h5"; ends with NULL. */
    unsigned abilities;
    /** Optional. Refuse what the checked settings of a @p stream ask and the format cannot do, for
     *  the stream itself (@p name is NULL) or for a variable stored as @p kind. @p name is "" and
     *  @p bytes is -1 where they are known only at run time. The message names an alternative. A
     *  hook is given its own settings, to refuse keys that do not go together. */
    tr_status (*check)(const tr_setting *stream, const char *name, tr_kind kind, int64_t bytes,
                       tr_error *err);
    unsigned traits;
    /** Optional, with TR_CAN_DIRECT. Why `path: auto` should not be direct here, or NULL. */
    const char *(*needs_library)(const tr_setting *options);
    /** Optional. Why only one process may create a file, or with @p updates change one, on the
     *  library path; or NULL. The core then sends all the data to that one. */
    const char *(*needs_one_writer)(bool updates);
} tr_plugin_info;

#ifdef __cplusplus
}
#endif
#endif
