/* A series' state, and what this folder's files ask of one another. All collective, unless noted.
 */
#ifndef TR_CHECKPOINT_STATE_H
#define TR_CHECKPOINT_STATE_H

#include "base/error.h"
#include "checkpoint/pieces.h"
#include "checkpoint/series.h"
#include "storage/lock.h"

#include <stdio.h>
#include <string.h>

#define TR_GLOBAL_BIT (1U << TR_GLOBAL)

/* A committed checkpoint. A save to node-local levels and to the global one makes two. */
typedef struct tr_entry {
    tr_save save; /* Its time is 0 if its manifest cannot be read. */
    uint64_t owner, lineage;
    tr_folder_kind kind;
    unsigned levels;
    int ranks;
    int holder; /* A rank that can read its manifest; -1 for what a guest engine has recovered. */
    bool damaged;
} tr_entry;

/* The same on all ranks. */
typedef struct tr_catalogue {
    tr_entry *entries; /* Newest first. */
    size_t count, capacity;
    bool complete; /* Every directory could be read. */
} tr_catalogue;

typedef enum { TR_GLOBAL_IDLE, TR_GLOBAL_WRITING, TR_GLOBAL_SUMMING } tr_global_step;

typedef struct tr_global_save {
    tr_global_step step;
    bool written;
    tr_error failure; /* This rank's, while summing. */
    tr_arena arena;
    tr_path folder, file;
    tr_manifest manifest;
    uint64_t *sums;
    const tr_group *group;
    tr_queue_request queued;
} tr_global_save;

struct tr_series {
    tr_series_config config;
    const tr_group *group;
    tr_services *services;
    tr_stats *stats;
    tr_folder folder; /* Its name and owner. */
    uint64_t lineage;
    int crew_rank, crew_size; /* Among the node's ranks with this local directory. */
    tr_catalogue catalogue;
    tr_pages block, messages;
    tr_stream *writer;

    tr_lock locks[2]; /* On rank 0: in the local and the global directory. */
    bool locked, told_of_inherited;
    /* Saves with numbers in (tried, inherited] are an earlier run's, which this one never tried to
     * restore. */
    int64_t tried, inherited;
    char rival[512]; /* On rank 0: a default id of this directory for other ranks, or empty. */

    tr_save save; /* The last that was begun. */
    bool save_failed;
    int64_t save_bytes, saves, saved_bytes;
    bool local_pending, guest_pending;
    unsigned guest_levels;
    tr_workshop shop;
    tr_ward ward;
    tr_call *call; /* While the servers have the node-local levels. */
    tr_global_save global;
};

/* What a restore got from one entry. */
typedef struct tr_attempt {
    tr_request *request;
    tr_image image;
    const char *source; /* The level that it came from. */
    bool elsewhere;     /* It failed because the job's ranks or decomposition differ. */
    bool touched;       /* The application's memory may have changed. */
} tr_attempt;

/* series.c. All local. */
void tr_series_log(const tr_series *series, tr_log_level level, const char *format, ...)
    TR_PRINTF(3, 4);
tr_status tr_series_folder(const tr_series *series, const tr_entry *entry, tr_path *path,
                           tr_error *err);
/* The entry and the manifest of the save in progress. */
tr_entry tr_series_entry(const tr_series *series, tr_folder_kind kind, unsigned levels);
tr_manifest tr_series_manifest(const tr_series *series, unsigned levels, const char *writer);

/* catalogue.c */
/* Find what is stored. A node-local directory that cannot be read leaves the catalogue incomplete,
 * and its reason in `err`. */
tr_status tr_catalogue_scan(tr_series *series, tr_error *err);
/* Local. */
tr_status tr_catalogue_add(tr_catalogue *catalogue, const tr_entry *entry, tr_error *err);
/* Give every rank the manifest that `manifest` is on rank `holder`. */
tr_status tr_manifest_share(const tr_group *group, int holder, tr_status status, tr_arena *arena,
                            tr_manifest *manifest, tr_error *err);
tr_status tr_catalogue_manifest(const tr_series *series, const tr_entry *entry, tr_arena *arena,
                                tr_manifest *manifest, tr_error *err);

/* retention.c */
/* Take the series for this job, until it is closed. */
tr_status tr_retention_lock(tr_series *series, tr_error *err);
/* Local. Before a save: say, or refuse, if it follows saves that this run did not try to restore.
 */
tr_status tr_retention_check(tr_series *series, tr_error *err);
/* If `status` is TR_OK, add the entry and remove what is no longer kept. Otherwise remove it. */
tr_status tr_retention_conclude(tr_series *series, const tr_entry *entry, tr_status status,
                                tr_error *err);

/* local_save.c, local_restore.c */
tr_status tr_local_begin(tr_series *series, tr_image *image, unsigned levels, tr_error *err);
bool tr_local_ready(tr_series *series, bool wait);
tr_status tr_local_commit(tr_series *series, tr_error *err);
tr_status tr_local_restore(tr_series *series, const tr_entry *entry, tr_attempt *attempt,
                           tr_error *err);

/* parcel.c: hand the prepared save to the servers, and set `call`, unless some rank has failed or
 * has no room. Its status is this rank's own. */
tr_status tr_parcel_send(tr_series *series, tr_status status, tr_error *err);

/* restore.c: check a verified image against the request on all ranks, and then unpack it. */
tr_status tr_attempt_unpack(const tr_series *series, tr_attempt *attempt, tr_bytes stored,
                            tr_error *err);
tr_status tr_attempt_fail_ranks(const tr_series *series, tr_attempt *attempt, int ranks,
                                tr_error *err);

/* global_save.c, global_restore.c */
tr_status tr_global_begin(tr_series *series, tr_request *request, tr_image *image, tr_error *err);
/* Take the save as far as it can go. `ready` is set once it only remains to commit it. */
tr_status tr_global_advance(tr_series *series, bool wait, bool *ready, tr_error *err);
tr_status tr_global_commit(tr_series *series, tr_error *err);
tr_status tr_global_restore(tr_series *series, const tr_entry *entry, tr_attempt *attempt,
                            tr_error *err);
/* The file that the configured backend writes in `folder`. Local. */
tr_status tr_global_file(const tr_series *series, const char *folder, tr_path *path, tr_error *err);

/* forms.c: variables without a `global`, in the global file. */
tr_status tr_forms_choose(const tr_group *group, tr_request *request, tr_image *image,
                          tr_arena *arena, tr_manifest *manifest, tr_error *err);
tr_status tr_forms_follow(const tr_group *group, const tr_manifest *manifest, tr_request *request,
                          const tr_image *image, tr_error *err);

/* guest.c */
tr_status tr_guest_begin(tr_series *series, tr_image *image, unsigned levels, tr_error *err);
tr_status tr_guest_progress(tr_series *series, bool wait, tr_error *err);
/* Have the engine recover what it can, and correct the catalogue's entry to say what that is. */
tr_status tr_guest_recover(tr_series *series, tr_pages *image, int64_t *bytes, tr_error *err);
tr_status tr_guest_restore(tr_series *series, const tr_entry *entry, const tr_pages *image,
                           int64_t bytes, tr_attempt *attempt, tr_error *err);

/* Keep the first failure of several steps. */
static inline tr_status tr_first_failure(tr_status rc, tr_error *err, tr_status next,
                                         const tr_error *next_err) {
    if (rc == TR_OK && next != TR_OK) *err = *next_err;
    return rc == TR_OK ? next : rc;
}

#endif
