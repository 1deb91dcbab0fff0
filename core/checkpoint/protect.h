/* Making all the rank files of one save, and committing it. The ranks themselves do this, or their
 * servers. Copies and parity are exchanged in the calling thread; only writing goes to a queue. */
#ifndef TR_CHECKPOINT_PROTECT_H
#define TR_CHECKPOINT_PROTECT_H

#include "base/stats.h"
#include "checkpoint/redundancy.h"

/* It lasts from save to save, for the same clients. Zeroed, it is ready. */
typedef struct tr_protection {
    tr_redundancy redundancy;
    bool is_open;
    tr_rank_file *rank_files;
    bool *present;
    int64_t *parity_sums;
    tr_copies sends, receives;
} tr_protection;

typedef struct tr_local_save {
    const tr_group *everyone; /* All processes that save. */
    tr_manifest manifest;     /* Without its rank files. */
    const tr_save_client *clients;
    size_t client_count;
    tr_queue *queue; /* Or NULL. */
    bool afresh;     /* Nothing is to be shared with the last save. */
    int chain;       /* See tr_writers. */
} tr_local_save;

/* Both are collective and agreed. */

/* Make the rank files of the manifest's levels. `status` is a failure that this process has already
 * met. If this succeeds a commit must follow, and the clients must last until then. */
tr_status tr_protection_save(tr_protection *p, const tr_local_save *save, tr_status status,
                             tr_stats *stats, tr_error *err);
/* Wait for the files, and write the manifests if all went well. `flag` becomes true on all
 * processes if it is on any, which spares the caller a reduction. */
tr_status tr_protection_commit(tr_protection *p, const tr_group *everyone, bool *flag,
                               double *seconds, tr_error *err);

#endif
