/* The set of checkpoints with one name and id: this folder's whole interface. Its calls
 * are collective over its group, and give every rank the same status and message. */
#ifndef TR_CHECKPOINT_SET_H
#define TR_CHECKPOINT_SET_H

#include "checkpoint/external.h"
#include "stream/stream.h"

#include <tailrace/hook.h>

/* All that it points to must outlive the checkpoint set. */
typedef struct tr_checkpoint_set_config {
    const char *name, *id;
    bool named; /* The strategy gave the id. */
    /* With a default id, on ranks that do not begin MPI_COMM_WORLD: the id of those that do, which
     * `id` extends by this group's place. Otherwise NULL. */
    const char *first_id;
    bool lenient;
    const char *local_dir, *global_dir; /* Each may be NULL. */
    int group, parity;                  /* Of the erasure level; at most the number of nodes. */
    int64_t keep;
    bool background; /* Write through the services' queue. */
    bool forwarded;  /* Rather through their relay; the global level to the stream of `number`. */
    int number;
    const tr_plugin *plugin;   /* The global level's backend, and */
    const tr_setting *options; /* its settings. */
    tr_external_library
        *external; /* An engine that takes the place of the node-local levels, or NULL. */

    /* Commit and sync the output that was made before the checkpoint, which a restart would not
     * repeat. Without `wait`, what went the same way as the checkpoint is known to be ahead of it.
     * Collective. */
    tr_status (*commit_output)(void *context, bool wait, tr_error *err);
    tr_status (*find_backend)(void *context, const char *name, const tr_plugin **plugin,
                              tr_error *err);
    void (*log)(void *context, tr_log_level level, const char *text); /* Called on rank 0. */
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

/* On the servers: the settings of a global level's stream, and the task of saving to the others.
 */
tr_stream_config tr_checkpoint_set_writer(const tr_plugin *plugin, const tr_setting *options);
tr_status tr_checkpoint_set_serve(const tr_group *servers, char *const *payloads, int count,
                                  tr_error *err);

/* Lock the checkpoint set, and take the number of the next save, which follows all that are stored.
 */
tr_status tr_checkpoint_set_next(tr_checkpoint_set *set, int64_t *sequence, tr_error *err);

/* Save the request's items under that number. Items without a `global` are TR_DECOMP_REPLICATED,
 * but may differ between ranks. `portable` makes the global level a file of the backend's even with
 * an external library. No earlier save may be pending. */
tr_status tr_checkpoint_set_save(tr_checkpoint_set *set, tr_request *request, unsigned levels,
                                 bool portable, tr_error *err);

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

/* Fill the request's items from the newest checkpoint that verifies, or else from `save` if that
 * is set, and say there which it was: none, if nothing is stored. `unusable` is why the request
 * could not be made, or NULL. It matters only if there is something to restore. */
tr_status tr_checkpoint_set_restore(tr_checkpoint_set *set, tr_request *request,
                                    const tr_error *unusable, tr_save *save, tr_error *err);

#endif
