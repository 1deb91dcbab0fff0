/* Saving to the node-local levels: by the ranks themselves, or else by their servers (forward.c).
 */
#include "checkpoint/state.h"

#include <inttypes.h>

static tr_status conclude(tr_checkpoint_set *set, tr_status rc, tr_error *err) {
    tr_entry entry = tr_checkpoint_set_entry(set, TR_FOLDER_LOCAL, set->local_levels);
    set->local_levels = 0;
    if (rc == TR_OK && set->config.alternates) set->chain = !set->chain;
    rc = tr_retention_complete(set, &entry, rc, err);
    if (rc == TR_OK)
        tr_checkpoint_set_log(set, TR_LOG_INFO, "save %" PRId64 " is committed in %s",
                              set->save.sequence, set->local_folder.text);
    return rc;
}

tr_status tr_local_begin(tr_checkpoint_set *set, tr_serialized_state *serialized, unsigned levels,
                         tr_error *err) {
    const tr_checkpoint_set_config *config = &set->config;
    tr_local_save save = {.everyone = set->group,
                          .manifest = tr_checkpoint_set_manifest(set, levels, "builtin"),
                          .clients = &set->client,
                          .client_count = 1,
                          .queue = config->background ? set->services->files.queue : NULL,
                          .afresh = set->has_restored,
                          .chain = set->chain};
    save.manifest.groups = tr_group_count(set->group->nodes, config->group);
    if (tr_levels_have(levels, TR_ERASURE)) {
        save.manifest.group = config->group;
        save.manifest.parity = config->parity;
    }
    set->client.serialized = tr_serialized_bytes(serialized);
    set->has_restored = false;
    set->local_levels = levels;
    tr_entry entry = tr_checkpoint_set_entry(set, TR_FOLDER_LOCAL, levels);
    tr_status rc = tr_checkpoint_set_folder(set, &entry, &set->local_folder, err);
    if (config->forwarded) rc = tr_forward_save(set, &save, rc, err);
    if (!set->call) rc = tr_protection_save(&set->protection, &save, rc, set->stats, err);
    set->client.serialized = (tr_bytes){0};
    return rc == TR_OK ? rc : conclude(set, rc, err);
}

bool tr_local_ready(tr_checkpoint_set *set, bool wait) {
    if (!set->config.background || wait) return true;
    int64_t busy = set->call ? !tr_call_answered(set->services->link, set->call, false)
                             : !tr_writers_done(&set->protection.redundancy.writers);
    tr_group_max(set->group, &busy, 1);
    return !busy;
}

tr_status tr_local_commit(tr_checkpoint_set *set, bool *flag, tr_error *err) {
    double *seconds = &set->stats->background_seconds;
    if (!set->call)
        return conclude(set, tr_protection_commit(&set->protection, set->group, flag, seconds, err),
                        err);
    tr_status rc = tr_call_finish(set->services->link, set->call, seconds, err);
    set->call = NULL;
    int64_t any = *flag;
    tr_group_max(set->group, &any, 1);
    *flag = any;
    return conclude(set, rc, err);
}
