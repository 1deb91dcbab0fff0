/* Saving to the node-local levels: by the ranks themselves, or else by their servers (forward.c).
 */
#include "checkpoint/state.h"

#include <inttypes.h>

static tr_status prepare(tr_checkpoint_set *set, tr_serialized_state *serialized, unsigned levels,
                         tr_error *err) {
    tr_save_state *state = &set->state;
    tr_arena_reset(&state->arena);
    set->client = (tr_save_client){.rank = set->group->rank,
                                   .node = set->group->node,
                                   .folder = state->folder.text,
                                   .serialized = tr_serialized_bytes(serialized),
                                   .keeps_manifest = set->node_rank == 0};
    *state = (tr_save_state){.group = set->group,
                             .arena = state->arena,
                             .manifest = tr_checkpoint_set_manifest(set, levels, "builtin"),
                             .queue = set->config.background ? set->services->files.queue : NULL,
                             .clients = &set->client,
                             .client_count = 1,
                             .block = &set->block,
                             .messages = &set->messages};
    if (tr_levels_have(levels, TR_ERASURE)) {
        state->manifest.group = set->config.group;
        state->manifest.parity = set->config.parity;
    }
    tr_entry entry = tr_checkpoint_set_entry(set, TR_FOLDER_LOCAL, levels);
    return tr_checkpoint_set_folder(set, &entry, &state->folder, err);
}

static tr_status complete(tr_checkpoint_set *set, tr_status rc, tr_error *err) {
    tr_save_state *state = &set->state;
    double *seconds = &set->stats->background_seconds;
    rc = set->call ? tr_call_finish(set->services->link, set->call, seconds, err)
                   : tr_save_state_commit(state, rc, seconds, err);
    set->call = NULL;
    set->local_pending = false;
    tr_entry entry = tr_checkpoint_set_entry(set, TR_FOLDER_LOCAL, state->manifest.levels);
    rc = tr_retention_complete(set, &entry, rc, err);
    if (rc == TR_OK)
        tr_checkpoint_set_log(set, TR_LOG_INFO, "save %" PRId64 " is committed in %s",
                              set->save.sequence, state->folder.text);
    return rc;
}

tr_status tr_local_begin(tr_checkpoint_set *set, tr_serialized_state *serialized, unsigned levels,
                         tr_error *err) {
    tr_status rc = prepare(set, serialized, levels, err);
    if (set->config.forwarded) rc = tr_forward_save(set, rc, err);
    if (!set->call) rc = tr_save_state_save(&set->state, rc, set->stats, err);
    set->client.serialized = (tr_bytes){0};
    set->local_pending = true;
    return rc == TR_OK ? rc : complete(set, rc, err);
}

bool tr_local_ready(tr_checkpoint_set *set, bool wait) {
    if (!set->state.queue) return true;
    if (wait) tr_save_state_wait(&set->state);
    int64_t busy = set->call ? !tr_call_answered(set->services->link, set->call, wait)
                             : !tr_save_state_done(&set->state);
    tr_group_max(set->group, &busy, 1);
    return !busy;
}

tr_status tr_local_commit(tr_checkpoint_set *set, tr_error *err) {
    return complete(set, TR_OK, err);
}
