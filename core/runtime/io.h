/* A handle's state, and what the runtime's files ask of one another. */
#ifndef TR_RUNTIME_IO_H
#define TR_RUNTIME_IO_H

#include "base/error.h"
#include "filter/bounce/buffers.h"
#include "runtime/names.h"
#include "storage/filesystem.h"
#include "stream/stream.h"

#include <stdio.h>

/* A stream or a checkpoint: something that a trigger makes ranks do together. */
typedef struct tr_action tr_action;
struct tr_action {
    tr_action *next;
    tr_io *io;
    const char *name;
    bool is_checkpoint;
    const char *direction; /* For the report: "write" or "read". */
    const tr_setting *settings;
    tr_stats stats;
    bool fired;
    /* At the event `trigger`, or at its share with `mode` (TR_INOUT for an event). `status` is a
     * failure that this rank has already met: it still takes part, and then all ranks fail. */
    tr_status (*fire)(tr_action *action, const tr_name *trigger, tr_mode mode, tr_status status,
                      tr_error *err);
    /* Commit background work that is complete, or with `wait` all of it. Work on the world's ranks
     * only if `world`, since then all of them make this call. */
    tr_status (*progress)(tr_action *action, bool world, bool wait, tr_error *err);
    /* A stream's: put its committed output on stable storage. Collective over the world, which has
     * yet to agree on the status. */
    tr_status (*sync)(tr_action *action, tr_error *err);
    /* Optional. At tr_finalize(), while all actions are open: write what has been held back. */
    tr_status (*finish)(tr_action *action, tr_error *err);
    /* Finish and free all but the struct itself. Collective over the world. */
    tr_status (*close)(tr_action *action, tr_error *err);
};

typedef struct tr_running_hook {
    const tr_hook *hook;
    void *state;
    double seconds; /* In the callbacks that its init subscribed. */
} tr_running_hook;

struct tr_logger {
    tr_logger *next;
    const tr_io *io;
    const char *source;
    const tr_expr *pattern; /* Or NULL. */
    FILE *file, *console;   /* Each may be NULL. */
    bool directed;          /* Otherwise it writes where the handle's does, and that to stderr. */
    bool silent;
};

/* An event that was raised, and that the strategy does not know. It may have been misspelt there.
 */
typedef struct tr_unheard {
    uint32_t hash;
    char text[60]; /* Empty in a free entry. */
} tr_unheard;

typedef struct tr_temporary tr_temporary;

struct tr_io {
    tr_registry names;
    tr_listener *catch_all[TR_ON_EVENT + 1];
    bool transaction; /* Open, and no hook is running. */
    bool checking;    /* TAILRACE_CHECK */
    tr_name **slots;
    tr_scope scope;
    tr_strategy *strategy;
    const tr_setting *site; /* The site's defaults, or NULL. */
    tr_arena arena;         /* Lasts as long as the handle. */

    tr_group world;    /* Without server ranks; on a server, the servers that have clients. */
    tr_group everyone; /* With them, while `services` has a link. */
    bool serves;
    /* If the application's communicator does not begin with MPI_COMM_WORLD, it may be one member of
     * an ensemble. Then this is its first rank there, and otherwise 0. */
    int first_rank;
    tr_services services;
    tr_message plugin_paths;              /* See tr_plugin_search. */
    struct tr_external_library *external; /* A checkpoint engine other than `builtin`, or NULL. */
    tr_action *actions;
    struct tr_sampler *samplers; /* Of the streams whose records have a time. */
    struct tr_attaching
        *attaching; /* In a handle for attached files, which has no actions of its own. */
    const char *report_suffix;
    bool has_background;
    uint64_t firing, transactions, restores; /* Count requests, transactions and restores. */
    tr_unheard unheard[128];
    tr_arena request_arena;
    tr_bounce_buffers gpus;
    tr_name *lent_copies; /* A list; see device.h. */

    char *event; /* The open transaction's. */
    size_t event_capacity;
    tr_name **postponed;
    size_t postponed_count, postponed_capacity;
    tr_error transaction_failure;
    tr_temporary *temporaries; /* A list. */
    int64_t temporary_bytes;   /* Of their copies. */

    tr_running_hook *hooks;
    size_t hook_count;
    int hook_depth;
    tr_arena hook_arena;

    tr_log_level log_level;
    tr_logger log;  /* The hooks' own follow it. */
    tr_group apart; /* While `checking`: the world, for what is not in step with the comparisons. */
    bool leaving;
    MPI_Request all_leaving; /* Completes when every rank is `leaving`. */
    bool as_pdi;
    bool aborts;
    bool agreed; /* The failure being returned is every rank's, so one of them logs it. */
    void (*on_error)(tr_status status, const char *message, void *context);
    void *context;
    double started;
};

/* errors.c: end a public call. Records, logs and handles a failure. `io` may be NULL. */
tr_status tr_failed(tr_io *io, const tr_error *err);
static inline tr_status tr_return(tr_io *io, tr_status status, const tr_error *err) {
    return status == TR_OK ? TR_OK : tr_failed(io, err);
}

/* log.c */
tr_status tr_log_open(tr_io *io, tr_error *err);
void tr_log_close(tr_io *io);

/* store.c: values and their types. */
/* What is shared, else what is remembered. */
tr_status tr_name_value(const tr_name *name, tr_value *value, tr_error *err);
/* The declared type as it is now, and an unreferenced shape to fill. */
tr_status tr_name_evaluate(tr_io *io, tr_name *name, tr_shape **shape, tr_error *err);
tr_shape *tr_name_spare_shape(tr_name *name);
void tr_shape_set(tr_shape *shape, const tr_type *type);
tr_status tr_name_remember(tr_io *io, tr_name *name, void *data, tr_shape *shape, tr_error *err);
/* Its value as an index map, valid until it changes. */
tr_status tr_name_map(tr_io *io, tr_name *name, int base, tr_map **map, tr_error *err);
/* Keep the top share's buffer alive, if it was exported; NULL otherwise. */
tr_owned_buffer *tr_name_owned(tr_name *name);
void tr_owned_drop(tr_owned_buffer *owned);

/* The declared type, cached until a value that it reads changes. */
static inline tr_status tr_name_shape(tr_io *io, tr_name *name, tr_shape **shape, tr_error *err) {
    uint64_t stamp = 0;
    int shared = 0;
    for (size_t i = 0; i < name->symbol->read_count; i++) {
        const tr_name *read = io->slots[name->symbol->reads[i]];
        stamp += read->version;
        shared |= read->depth; /* The application may be changing it. */
    }
    *shape = name->declared;
    if (*shape && !shared && stamp == name->stamp) return TR_OK;
    name->stamp = shared ? UINT64_MAX : stamp;
    return tr_name_evaluate(io, name, shape, err);
}

/* The name that a public call was given, added if it is new. */
static inline tr_status tr_name_for(tr_io *io, const char *text, tr_name **name, tr_error *err) {
    if (!io || !text) {
        tr_fail(err, TR_ERR_STATE, "the handle or the name is NULL; check the status of tr_init");
        return TR_ERR_STATE;
    }
    *name = tr_registry_recall(&io->names, text);
    if (!*name) *name = tr_registry_add(&io->names, text);
    return *name ? TR_OK : tr_fail_memory(err);
}

/* The newest share that is not an access, or NULL. */
static inline const tr_shared_buffer *tr_name_owner(const tr_name *name) {
    for (int d = name->depth - 1; d >= 0; d--)
        if (!name->shared[d].borrowed) return &name->shared[d];
    return NULL;
}

/* layout.c: buffers that a caller describes. */
tr_status tr_layout_check(const tr_buffer *layout, tr_error *err);
static inline bool tr_layout_is_untyped(const tr_buffer *layout) {
    return layout->element == TR_OPAQUE && layout->element_bytes == 0;
}
/* The type of a checked one. `declared` may be NULL. `shared` may become a copy in `arena`. */
tr_status tr_layout_type(const tr_buffer *given, const tr_type *declared, tr_arena *arena,
                         tr_shared_buffer *shared, const tr_type **type, tr_error *err);
void tr_layout_describe(const tr_type *type, tr_buffer *layout);

/* blocks.c */
/* Whether it describes the blocks themselves, and not a row of pointers to them. */
static inline bool tr_layout_has_blocks(const tr_buffer *layout) {
    return layout->rank > 1 ||
           (layout->element == TR_RECORD && layout->element_bytes == sizeof(tr_block_buffer));
}
/* For such a layout: set `shape`, and have `shared` lend the row of pointers that is `declared`. */
tr_status tr_blocks_describe(const tr_buffer *layout, const tr_type *declared,
                             const tr_symbol *symbol, tr_shared_buffer *shared, tr_shape *shape,
                             tr_error *err);

/* sharing.c */
/* Push a buffer and run its triggers. It is typed by `type`, else by `layout` and the strategy. */
tr_status tr_name_share(tr_io *io, tr_name *name, tr_shared_buffer shared, const tr_buffer *layout,
                        const tr_type *type, tr_error *err);
/* Run the triggers and pop. Metadata is remembered if `keep`. */
tr_status tr_take_back(tr_io *io, tr_name *name, bool release, bool keep, tr_error *err);
/* End a transaction's shares, newest first. `status` is its event's, and is passed on. */
tr_status tr_end_shares(tr_io *io, tr_status status, tr_error *err);

/* temporaries.c: the open transaction's buffers with TR_BUFFER_MAYBE_TEMPORARY. */
/* Before a share. `shared` may become a copy. Returns `layout`, or a refusal in its place. */
const tr_buffer *tr_temporary_keep(tr_io *io, tr_name *name, const tr_buffer *layout,
                                   tr_shared_buffer *shared);
/* Before the event. Fails if one is gone and was not copied, and passes on `status`. */
tr_status tr_temporaries_check(tr_io *io, tr_status status, tr_error *err);
void tr_temporaries_free(tr_io *io);

/* triggers.c */
/* `name` is NULL for an event that only the catch-all hooks could care about. */
tr_status tr_trigger_run(tr_io *io, tr_trigger trigger, const tr_name *name, const char *text,
                         tr_mode mode, tr_status status, tr_error *err);
tr_status tr_action_listen(tr_action *action, tr_trigger trigger, const char *name, tr_error *err);
/* Append to the handle's actions. */
void tr_action_add(tr_io *io, tr_action *action);
/* tr_action.progress for all. With `world`, collective over it and agreed. */
tr_status tr_actions_progress(tr_io *io, bool world, bool wait, tr_error *err);

/* The same without waiting, at an event that all of the world has raised and that does nothing
 * else. It sends messages only while some work is pending. */
tr_status tr_actions_poll(tr_io *io, bool world, tr_error *err);

/* silence.c */
/* Note an event for tr_silence_warn(), and return its name if the strategy or a share made one. */
static inline tr_name *tr_event_note(tr_io *io, const char *text) {
    enum { MOST_PROBES = 4 };
    uint32_t hash = tr_name_hash(text);
    tr_name *name = tr_registry_probe(&io->names, text, hash);
    if (name) name->was_raised = true;
    for (uint32_t at = hash; !name && at < hash + MOST_PROBES; at++) {
        tr_unheard *entry = &io->unheard[at % TR_COUNT(io->unheard)];
        if (!entry->text[0]) {
            entry->hash = hash;
            (void)snprintf(entry->text, sizeof entry->text, "%s", text);
        }
        if (entry->hash == hash) break;
    }
    return name;
}
/* Warn of the streams and checkpoints that never fired. Collective over the world. */
void tr_silence_warn(tr_io *io);

/* check.c: under TAILRACE_CHECK, fail unless all of `group` are doing the same. */
tr_status tr_check_same(const tr_group *group, tr_error *err, const char *format, ...)
    TR_PRINTF(3, 4);

/* plugins.c. Only rank 0 searches directories; the others open what it has found. */
typedef struct tr_plugin_search {
    const tr_setting *plugin_path;
    const tr_scope *scope;
    tr_message paths; /* Names, each with rank 0's path for it or with NULL. */
} tr_plugin_search;
tr_plugin_search tr_plugin_search_of(const tr_io *io);
/* On rank 0: add `name` to the paths. */
void tr_plugin_locate(tr_plugin_search *search, const char *name);
/* Collective. Set `plugin_paths` for all the plugins that the strategy may need. */
tr_status tr_plugins_locate(tr_io *io, tr_error *err);
/* The rest is local. */
/* A file's settings from a stream's `keys`, with the backend that those name. */
tr_status tr_file_settings_load(const tr_io *io, const tr_setting *keys, tr_file_settings *settings,
                                tr_error *err);
tr_status tr_plugin_find(tr_plugin_search search, const char *name, const tr_plugin **plugin,
                         tr_error *err);
/* Where the installation keeps its plugins. */
tr_status tr_plugin_folder(tr_path *folder, tr_error *err);
/* The symbol `tr_NAME_KIND` of the library of that name, and where that is. */
tr_status tr_plugin_symbol(tr_plugin_search search, const char *name, const char *kind,
                           const void **symbol, tr_path *path, tr_error *err);

/* hooks.c */
tr_status tr_hooks_open(tr_io *io, tr_error *err);
tr_status tr_hooks_run(tr_io *io, bool stop, tr_error *err);
void tr_hooks_close(tr_io *io);

/* load.c: compile the strategy that rank 0 of `group` reads. Collective. */
tr_status tr_strategy_load(const tr_group *group, const tr_options *options, bool as_pdi,
                           const tr_scope *scope, tr_strategy **strategy, tr_error *err);
/* Likewise the site's defaults, into `io->site`. */
tr_status tr_defaults_load(tr_io *io, const char *path, tr_error *err);

/* Likewise rank 0's settings `text` for the file at `path`. */
tr_status tr_file_keys_load(const tr_io *io, const tr_group *group, const char *path,
                            const char *text, tr_arena *arena, const tr_setting **keys,
                            tr_error *err);

/* stream_action.c: a stream of the strategy, as an action. Collective over the world. */
tr_status tr_stream_action_open(tr_io *io, const tr_stream_spec *spec, tr_error *err);
/* Its settings for the data path. Local. */
tr_status tr_stream_action_configure(tr_io *io, const tr_stream_spec *spec,
                                     tr_stream_config *config, tr_error *err);

/* init.c: start the background thread, if it is not running. Local. */
tr_status tr_background_start(tr_io *io, tr_error *err);
/* The settings under `staging`; `directory` is NULL if there is none. */
tr_status tr_staging_settings(tr_io *io, int64_t *budget_bytes, const char **directory,
                              tr_error *err);

/* servers.c: collective over the ranks that called tr_init, and nothing without `servers:`. */
/* Decide who `serves`, and narrow the world. */
tr_status tr_servers_split(tr_io *io, tr_error *err);
/* A client returns at once, and a server when its clients dismiss it. */
tr_status tr_servers_run(tr_io *io, tr_error *err);
/* `status` is the failure of the clients' tr_init, if any; the servers then return it too. */
tr_status tr_servers_dismiss(tr_io *io, tr_status status, tr_error *err);
/* Local. Whether the servers write this stream. */
bool tr_servers_take(const tr_io *io, const tr_stream_spec *spec);

/* attach/: these do nothing without `attaching`. */

tr_status tr_attaching_open(tr_io *io, tr_error *err);
void tr_families_end(tr_io *io);
/* Collective over the world. Rank 0 gets an action for each family of files, for the report. */
tr_status tr_totals_gather(tr_io *io, tr_error *err);
void tr_attaching_close(tr_io *io);

/* report.c: collective over the world. */
tr_status tr_report_write(tr_io *io, tr_error *err);

#endif
