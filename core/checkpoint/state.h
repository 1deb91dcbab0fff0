/* A checkpoint set's state, and what this folder's files ask of one another. All collective, unless
 * noted.
 */
#ifndef TR_CHECKPOINT_STATE_H
#define TR_CHECKPOINT_STATE_H

#include "base/error.h"
#include "checkpoint/protect.h"
#include "checkpoint/serialized.h"
#include "checkpoint/set.h"
#include "storage/lock.h"

#include <stdio.h>
#include <string.h>

#define TR_GLOBAL_BIT (1U << TR_GLOBAL)

/* A committed checkpoint. A save to node-local levels and to the global one makes two. */
typedef struct tr_entry {
    tr_save save; /* Its time is 0 if its manifest cannot be read. */
    uint64_t owner, run_id;
    tr_folder_kind kind;
    unsigned levels;
    int ranks;
    int holder; /* A rank that can read its manifest; -1 for what an external library has
                   recovered. */
    bool damaged;
} tr_entry;

/* The same on all ranks. */
typedef struct tr_catalogue {
    tr_entry *entries; /* Newest first. */
    size_t count, capacity;
    bool complete; /* Every directory could be read. */
} tr_catalogue;

typedef enum { TR_GLOBAL_IDLE, TR_GLOBAL_WRITING, TR_GLOBAL_READING_BACK } tr_global_step;

typedef struct tr_global_save {
    tr_global_step step;
    bool written;
    tr_error failure; /* This rank's, while reading back. */
    tr_arena arena;
    tr_path folder, file;
    tr_manifest manifest;
    uint64_t *sums;
    const tr_group *group;
    tr_queue_request queued;
} tr_global_save;

/* The memory in which a restore holds a rank's serialized state until all of it is verified. */
typedef struct tr_staged {
    tr_pages pages;
    int64_t bytes;
    tr_save save; /* Whose verified rank file it is, if it is one. */
} tr_staged;

static inline void tr_staged_free(tr_staged *staged) {
    tr_pages_free(&staged->pages);
    *staged = (tr_staged){0};
}

/* What the ranks vote on before a save. Those of the variables follow; see distributions.c. */
enum { TR_VOTE_FAILED, TR_VOTE_EARLIER, TR_VOTE_TIME, TR_SAVE_VOTES };
enum { TR_VARIABLE_VOTES = 4 };

struct tr_checkpoint_set {
    tr_checkpoint_set_config config;
    const tr_group *group;
    tr_services *services;
    tr_stats *stats;
    tr_folder folder; /* Its name and owner. */
    uint64_t run_id;
    int node_rank, node_size; /* Among the node's ranks with this local directory. */
    tr_catalogue catalogue;
    tr_total *votes;
    tr_pages block; /* For an external library. */
    tr_staged staged;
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
    bool has_restored; /* Since the last save to a node-local level. */
    int chain;         /* Of the next such save. */

    unsigned local_levels, external_levels; /* Of the save that is pending there, or 0. */
    tr_path local_folder;
    tr_protection protection;
    tr_save_client client;
    tr_call *call; /* While the servers have the node-local levels. */
    tr_global_save global;
};

/* What a restore got from one entry. */
typedef struct tr_attempt {
    tr_request *request;
    tr_serialized_state serialized;
    bool for_sizes;
    const char *source; /* The level that it came from. */
    bool elsewhere;     /* It failed because the job's ranks or decomposition differ. */
    bool touched;       /* The application's memory may have changed. */
} tr_attempt;

/* set.c. All local. */
void tr_checkpoint_set_log(const tr_checkpoint_set *set, tr_log_level level, const char *format,
                           ...) TR_PRINTF(3, 4);
tr_status tr_checkpoint_set_folder(const tr_checkpoint_set *set, const tr_entry *entry,
                                   tr_path *path, tr_error *err);
/* The entry and the manifest of the save in progress. */
tr_entry tr_checkpoint_set_entry(const tr_checkpoint_set *set, tr_folder_kind kind,
                                 unsigned levels);
tr_manifest tr_checkpoint_set_manifest(const tr_checkpoint_set *set, unsigned levels,
                                       const char *writer);

/* catalogue.c */
/* Find what is stored. A node-local directory that cannot be read leaves the catalogue incomplete,
 * and its reason in `err`. */
tr_status tr_catalogue_scan(tr_checkpoint_set *set, tr_error *err);
/* These two are local. Adding cannot fail where there is room. */
tr_status tr_catalogue_reserve(tr_catalogue *catalogue, size_t more, tr_error *err);
tr_status tr_catalogue_add(tr_catalogue *catalogue, const tr_entry *entry, tr_error *err);
/* Give every rank the manifest that `manifest` is on rank `holder`. */
tr_status tr_manifest_share(const tr_group *group, int holder, tr_status status, tr_arena *arena,
                            tr_manifest *manifest, tr_error *err);
tr_status tr_catalogue_manifest(const tr_checkpoint_set *set, const tr_entry *entry,
                                tr_arena *arena, tr_manifest *manifest, tr_error *err);

/* retention.c */
/* Take the checkpoint set for this job, until it is closed. */
tr_status tr_retention_lock(tr_checkpoint_set *set, tr_error *err);
/* Local. Before a save: say, or refuse, if it follows saves that this run did not try to restore.
 */
tr_status tr_retention_check(tr_checkpoint_set *set, tr_error *err);
/* If `status`, on which the ranks have agreed, is TR_OK, add the entry and remove what is no longer
 * kept. Otherwise remove it. */
tr_status tr_retention_complete(tr_checkpoint_set *set, const tr_entry *entry, tr_status status,
                                tr_error *err);

/* Local. Remove what Tailrace has written in a global level's folder, if there is one. */
tr_status tr_retention_remove_global(const tr_checkpoint_set *set, const char *folder,
                                     tr_error *err);

/* local_save.c, local_restore.c */
tr_status tr_local_begin(tr_checkpoint_set *set, tr_serialized_state *serialized, unsigned levels,
                         tr_error *err);
bool tr_local_ready(tr_checkpoint_set *set, bool wait);
/* `flag` is as for tr_protection_commit(). */
tr_status tr_local_commit(tr_checkpoint_set *set, bool *flag, tr_error *err);
tr_status tr_local_restore(tr_checkpoint_set *set, const tr_entry *entry, tr_attempt *attempt,
                           tr_error *err);

/* forward.c: hand the prepared save to the servers, and set `call`, unless some rank has failed or
 * has no room. Its status is this rank's own. */
tr_status tr_forward_save(tr_checkpoint_set *set, const tr_local_save *save, tr_status status,
                          tr_error *err);

/* restore.c: check a verified serialized state against the request on all ranks, and then unpack
 * it. */
tr_status tr_attempt_unpack(const tr_checkpoint_set *set, tr_attempt *attempt, tr_bytes stored,
                            tr_error *err);
/* Local. Whether `staged` can hold that many bytes. What it held is lost. */
bool tr_staged_reserve(tr_checkpoint_set *set, int64_t bytes);
tr_status tr_attempt_fail_ranks(const tr_checkpoint_set *set, tr_attempt *attempt, int ranks,
                                tr_error *err);

/* global_save.c, global_restore.c */
tr_status tr_global_begin(tr_checkpoint_set *set, tr_request *request, tr_error *err);
/* Take the save as far as it can go. `ready` is set once a commit can be tried. */
tr_status tr_global_advance(tr_checkpoint_set *set, bool wait, bool *ready, tr_error *err);
/* The save stays pending if its files must be read back first. */
tr_status tr_global_commit(tr_checkpoint_set *set, tr_error *err);
tr_status tr_global_restore(tr_checkpoint_set *set, const tr_entry *entry, tr_attempt *attempt,
                            tr_error *err);
/* The file that the configured backend writes in `folder`. Local. */
tr_status tr_global_file(const tr_checkpoint_set *set, const char *folder, tr_path *path,
                         tr_error *err);

/* distributions.c: variables without a `global`, in the global file. */
/* These two are local, and the ranks reduce the votes between them. */
tr_status tr_distributions_vote(const tr_group *group, const tr_request *request,
                                tr_serialized_state *serialized, tr_total *votes, tr_error *err);
tr_status tr_distributions_choose(const tr_group *group, tr_request *request, const tr_total *votes,
                                  tr_arena *arena, tr_manifest *manifest, tr_error *err);
/* Local. The variable of that name, or NULL. `next` is where to look first, and starts at 0. */
const tr_saved_variable *tr_saved_variable_find(const tr_manifest *manifest, const char *name,
                                                size_t *next);
/* Place the items as they were saved. Those that are TR_DECOMP_SIZES are passed over, and so
 * become those that may be missing and are. */
tr_status tr_distributions_follow(const tr_group *group, const tr_manifest *manifest,
                                  tr_request *request, const tr_serialized_state *serialized,
                                  tr_error *err);

/* row_counts.c: on another number of ranks, the rows of concatenated variables are dealt evenly. */
/* Local. Whether the item holds a row count. */
bool tr_row_counts_include(const tr_checkpoint_set_config *config, const tr_item *item);
/* Read the saved values of such an `item` from the file at `path`, and give this rank's new ones as
 * a dense array of int64, in `arena`. With `deals` false its row counts stay as they are. */
tr_status tr_row_counts_deal(const tr_checkpoint_set *set, tr_file_access *reader, const char *path,
                             const tr_manifest *manifest, const tr_item *item, bool deals,
                             tr_arena *arena, int64_t **values, tr_error *err);

/* external.c */
tr_status tr_external_begin(tr_checkpoint_set *set, tr_serialized_state *serialized,
                            unsigned levels, tr_error *err);
tr_status tr_external_progress(tr_checkpoint_set *set, bool wait, tr_error *err);
/* Have the engine recover what it can, and correct the catalogue's entry to say what that is. */
tr_status tr_external_recover(tr_checkpoint_set *set, tr_pages *serialized, int64_t *bytes,
                              tr_error *err);
tr_status tr_external_restore(tr_checkpoint_set *set, const tr_entry *entry,
                              const tr_pages *serialized, int64_t bytes, tr_attempt *attempt,
                              tr_error *err);

#endif
