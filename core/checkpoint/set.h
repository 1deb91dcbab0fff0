/* The set of checkpoints with one name and id: this folder's whole interface. Its calls
 * are collective over its group, and give every rank the same status and message. */
#ifndef TR_CHECKPOINT_SET_H
#define TR_CHECKPOINT_SET_H

#include "checkpoint/external.h"
#include "stream/stream.h"

#include <tailrace/hook.h>

/* An integer in the metadata that says how many rows of a concatenated variable a rank has. */
typedef struct tr_row_count {
    const char *name;
    int64_t element; /* If the metadata is an array. */
    /* It is one factor of several, so it counts the rows only if it differed between the ranks. */
    bool doubtful;
} tr_row_count;

/* All that it points to must outlive the checkpoint set. */
typedef struct tr_checkpoint_set_config {
    const char *name, *id;
    bool named; /* The strategy gave the id. */
    /* With a default id, on ranks that do not begin MPI_COMM_WORLD: the id of those that do, which
     * `id` extends by this group's place. Otherwise NULL. */
    const char *first_id;
    bool lenient;
    bool has_streams;                   /* So there may be output to commit. */
    const char *local_dir, *global_dir; /* Each may be NULL. */
    int group, parity;     /* The nodes of a redundancy group, and the erasure level's parity. */
    size_t variable_count; /* The most that a save has. */
    size_t row_count_count;
    const tr_row_count *row_counts;
    int64_t staging_bytes; /* What a restore may hold on a rank. */
    int64_t keep;
    bool alternates; /* A node-local save shares files with the last but one, and not the last. */
    bool background; /* Write through the services' queue. */
    bool forwarded;  /* Rather through their relay; the global level to the stream of `number`. */
    int number;
    tr_file_settings global; /* Of the global level. It has no plugin if there is none. */
    tr_external_library
        *external; /* An engine that takes the place of the node-local levels, or NULL. */

    /* Commit and sync the output that was made before the checkpoint, which a restart would not
     * repeat. Without `wait`, what went the same way as the checkpoint is known to be ahead of it.
     * Collective, but the status is this rank's own. */
    tr_status (*commit_output)(void *context, bool wait, tr_error *err);
    tr_status (*find_backend)(void *context, const char *name, const tr_plugin **plugin,
                              tr_error *err);
    void (*log)(void *context, tr_log_level level, const char *text); /* Called on one rank. */
    void (*announce)(void *context,
                     const char *text); /* Likewise, for a line that is no warning. */
    void *context;
} tr_checkpoint_set_config;

typedef struct tr_checkpoint_set tr_checkpoint_set;

tr_status tr_checkpoint_set_open(const tr_checkpoint_set_config *config, const tr_group *group,
                                 tr_services *services, tr_stats *stats, tr_checkpoint_set **set,
                                 tr_error *err);
/* Finish, and free the checkpoint set, also on failure. */
tr_status tr_checkpoint_set_close(tr_checkpoint_set *set, tr_error *err);

/* The settings of the stream that writes the global level, here or on the servers. */
tr_stream_config tr_checkpoint_writer(const tr_file_settings *global);

/* What a server keeps from save to save, for checkpoints with numbers below `count`. Creating it is
 * local, and gives NULL when memory runs out. */
typedef struct tr_checkpoint_server tr_checkpoint_server;
tr_checkpoint_server *tr_checkpoint_server_create(size_t count);
void tr_checkpoint_server_free(tr_checkpoint_server *server);
/* The tr_server_task that saves to the node-local levels. Its context is such a server. */
tr_status tr_checkpoint_serve(void *context, const tr_group *servers, char *const *payloads,
                              int count, tr_error *err);

/* Lock the checkpoint set, and tell the number of the next save, which follows all that are stored.
 */
tr_status tr_checkpoint_set_next(tr_checkpoint_set *set, int64_t *sequence, tr_error *err);

typedef struct tr_save_order {
    int64_t sequence;
    unsigned levels; /* With none, the save only uses up its number. */
    bool portable; /* The global level is a file of the backend's even with an external library. */
    /* This rank's failure in earlier work, which does not cost the save. The ranks agree on it. */
    tr_error earlier;
} tr_save_order;

/* Save the request's items. A rank that could not make its request passes the failure as `status`.
 * Items without a `global` are TR_DECOMP_REPLICATED, but may differ between ranks. No earlier save
 * may be pending. */
tr_status tr_checkpoint_set_save(tr_checkpoint_set *set, tr_request *request, tr_save_order *order,
                                 tr_status status, tr_error *err);

/* Remove every save of this id. None may be pending. */
tr_status tr_checkpoint_set_clear(tr_checkpoint_set *set, tr_error *err);

bool tr_checkpoint_set_pending(const tr_checkpoint_set *set);
/* Commit a background save if it is complete, or with `wait` once it is. Sends no message when none
 * is pending. */
tr_status tr_checkpoint_set_progress(tr_checkpoint_set *set, bool wait, tr_error *err);

/* One save, at whatever levels. A zeroed one is none. */
typedef struct tr_save {
    int64_t sequence, time_ns;
} tr_save;

static inline bool tr_same_save(tr_save a, tr_save b) {
    return a.sequence == b.sequence && a.time_ns == b.time_ns;
}

/* Fill the request's items from the newest checkpoint that verifies, or else from `save` if that
 * is set, and say there which it was: none, if nothing is stored. `unusable` is why the request
 * could not be made, or NULL. It matters only if there is something to restore. With `for_sizes`
 * the same save is to be restored again, with other items. */
tr_status tr_checkpoint_set_restore(tr_checkpoint_set *set, tr_request *request,
                                    const tr_error *unusable, bool for_sizes, tr_save *save,
                                    tr_error *err);

#endif
