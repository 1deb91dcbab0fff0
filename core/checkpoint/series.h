/* A series of checkpoints with one name and id: this folder's whole interface. Its calls are
 * collective over its group, and give every rank the same status and message. */
#ifndef TR_CHECKPOINT_SERIES_H
#define TR_CHECKPOINT_SERIES_H

#include "checkpoint/guest.h"
#include "stream/stream.h"

#include <tailrace/hook.h>

/* All that it points to must outlive the series. */
typedef struct tr_series_config {
    const char *name, *id;
    bool named; /* The strategy gave the id. */
    /* With a default id, on ranks that do not begin MPI_COMM_WORLD: the id of those that do, which
     * `id` extends by this group's place. Otherwise NULL. */
    const char *first_id;
    bool lenient;
    const char *local_dir, *global_dir; /* Each may be NULL. */
    int group, parity;                  /* Of the erasure level; at most the number of nodes. */
    int64_t keep;
    bool background; /* Write through the services' stage. */
    bool forwarded;  /* Rather through their relay; the global level to the stream of `number`. */
    int number;
    const tr_plugin *plugin;   /* The global level's backend, and */
    const tr_setting *options; /* its settings. */
    tr_guest *guest; /* An engine that takes the place of the node-local levels, or NULL. */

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
} tr_series_config;

typedef struct tr_series tr_series;

tr_status tr_series_open(const tr_series_config *config, const tr_group *group,
                         tr_services *services, tr_stats *stats, tr_series **series, tr_error *err);
/* Finish, and free the series, also on failure. */
tr_status tr_series_close(tr_series *series, tr_error *err);

/* On the servers: the settings of a global level's stream, and the chore of saving to the others.
 */
tr_stream_config tr_series_writer(const tr_plugin *plugin, const tr_setting *options);
tr_status tr_series_serve(const tr_group *servers, char *const *parcels, int count, tr_error *err);

/* Lock the series, and take the number of the next save, which follows all that are stored. */
tr_status tr_series_next(tr_series *series, int64_t *sequence, tr_error *err);

/* Save the request's items under that number. Items without a `global` are TR_DECOMP_REPLICATED,
 * but may differ between ranks. `portable` makes the global level a file of the backend's even with
 * a guest engine. No earlier save may be pending. */
tr_status tr_series_save(tr_series *series, tr_request *request, unsigned levels, bool portable,
                         tr_error *err);

/* Remove every save of this id. None may be pending. */
tr_status tr_series_clear(tr_series *series, tr_error *err);

bool tr_series_pending(const tr_series *series);
/* Commit a background save if it is complete, or with `wait` once it is. Sends no message when none
 * is pending. */
tr_status tr_series_progress(tr_series *series, bool wait, tr_error *err);

/* One save, at whatever levels. A zeroed one is none. */
typedef struct tr_save {
    int64_t sequence, time_ns;
} tr_save;

/* Fill the request's items from the newest checkpoint that verifies, or else from `save` if that
 * is set, and say there which it was: none, if nothing is stored. `unusable` is why the request
 * could not be made, or NULL. It matters only if there is something to restore. */
tr_status tr_series_restore(tr_series *series, tr_request *request, const tr_error *unusable,
                            tr_save *save, tr_error *err);

#endif
