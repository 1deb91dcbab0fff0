/* Getting a rank what its own folder lacks. No rank is assumed to be where it was, and none knows
 * of more than its redundancy group: nodes offer what they have to the ranks that it is for. */
#ifndef TR_CHECKPOINT_RECOVERY_H
#define TR_CHECKPOINT_RECOVERY_H

#include "checkpoint/redundancy.h"

/* One rank's restore of one save from the node-local levels. */
typedef struct tr_recovery {
    const tr_group *everyone;
    int node_rank, node_size; /* Among the ranks that have this folder. */
    int64_t time_ns;          /* Of the save. */
    tr_save_client client;
    tr_redundancy redundancy;
    bool has_manifest;
} tr_recovery;

/* recovery_manifest.c. Collective and agreed. Give every rank the manifest of its group, from its
 * own folder or from another node's, and set the client's index. */
tr_status tr_recover_manifest(tr_recovery *recovery, tr_error *err);

/* recovery.c. Collective and agreed. Put each rank's data in its folder unless it is `intact`
 * there: from any node that has it or its copy, and else from the parity. On entry `err` says what
 * some rank found wrong. `source` is the highest level that was needed. */
tr_status tr_recover_data(tr_recovery *recovery, bool intact, tr_level *source, tr_error *err);

#endif
