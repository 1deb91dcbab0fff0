/* Making all the rank files of one save, and committing it. The ranks themselves do this, or their
 * servers. Copies and parity are exchanged in the calling thread; only writing goes to a queue. */
#include "checkpoint/rank_files.h"

#include "base/error.h"

static tr_status copy_to_partners(tr_save_state *state, tr_error *err) {
    int ranks = state->manifest.ranks;
    tr_copy_route *routes = TR_NEW(&state->arena, tr_copy_route, ranks);
    tr_status rc = tr_group_agree(state->group, routes ? TR_OK : tr_fail_memory(err), err);
    if (rc != TR_OK) return rc;
    for (int rank = 0; rank < ranks; rank++)
        routes[rank] =
            (tr_copy_route){.from = tr_save_state_host(state, rank),
                            .to = tr_save_state_host(state, state->placement.partners[rank]),
                            .to_copy = true};
    tr_partner_copy(state, routes, (size_t)ranks);
    return TR_OK;
}

static tr_status add_parity(tr_save_state *state, tr_error *err) {
    tr_manifest *manifest = &state->manifest;
    const tr_placement *placement = &state->placement;
    size_t ranks = (size_t)manifest->ranks, members = (size_t)placement->member_count;
    tr_rank_file *rank_files = TR_NEW(&state->arena, tr_rank_file, ranks + members);
    bool *present = TR_NEW(&state->arena, bool, ranks + members);
    int64_t *sums = TR_NEW(&state->arena, int64_t, members);
    tr_status rc = rank_files && present && sums ? TR_OK : tr_fail_memory(err);
    rc = tr_group_agree(state->group, rc, err);
    if (rc != TR_OK) return rc;
    manifest->rank_files = memcpy(rank_files, manifest->rank_files, ranks * sizeof *rank_files);
    manifest->rank_file_count = ranks + members;
    memset(present, true, ranks);
    for (const tr_redundancy_set *set = placement->sets;
         set < placement->sets + placement->set_count; set++)
        for (int member = set->first_member; member < set->first_member + set->size; member++)
            rank_files[ranks + (size_t)member] =
                (tr_rank_file){rank_files[placement->members[member].rank].node,
                               set->chunk_bytes * manifest->parity, 0};
    tr_erasure_complete(state, present, true);
    for (size_t member = 0; member < members; member++)
        sums[member] = (int64_t)rank_files[ranks + member].checksum;
    tr_group_sum(state->group, sums, members);
    for (size_t member = 0; member < members; member++)
        rank_files[ranks + member].checksum = (uint64_t)sums[member];
    return TR_OK;
}

static tr_status prepare(tr_save_state *state, tr_error *err) {
    tr_manifest *manifest = &state->manifest;
    manifest->rank_file_count = (size_t)manifest->ranks;
    manifest->rank_files = TR_NEW(&state->arena, tr_rank_file, manifest->ranks);
    state->hosts = TR_NEW(&state->arena, int64_t, manifest->ranks);
    if (!manifest->rank_files || !state->hosts) return tr_fail_memory(err);
    for (const tr_save_client *client = state->clients;
         client < state->clients + state->client_count; client++) {
        manifest->rank_files[client->rank] =
            (tr_rank_file){client->node, client->serialized.size, 0};
        state->hosts[client->rank] = state->group->rank;
    }
    return tr_save_state_reserve(state, err);
}

tr_status tr_save_state_save(tr_save_state *state, tr_status rc, tr_stats *stats, tr_error *err) {
    const tr_group *group = state->group;
    tr_manifest *manifest = &state->manifest;
    rc = tr_group_agree(group, rc == TR_OK ? prepare(state, err) : rc, err);
    if (rc != TR_OK) return rc;
    tr_stats_enter(stats, TR_PHASE_WRITE);
    for (size_t i = 0; i < state->client_count; i++)
        tr_save_state_write_serialized(state, &state->clients[i]);
    /* Each entry is zero on all ranks but one. */
    tr_group_sum(group, (int64_t *)manifest->rank_files,
                 manifest->rank_file_count * (sizeof(tr_rank_file) / sizeof(int64_t)));
    if (manifest->levels == 1U << TR_LOCAL) return TR_OK;
    tr_stats_enter(stats, TR_PHASE_REARRANGE);
    tr_group_sum(group, state->hosts, (size_t)manifest->ranks);
    rc = tr_placement_make(manifest, false, &state->arena, &state->placement, err);
    if (rc == TR_OK && state->failure.status != TR_OK) rc = (*err = state->failure).status;
    rc = tr_group_agree(group, rc, err);
    if (rc == TR_OK && tr_levels_have(manifest->levels, TR_PARTNER))
        rc = copy_to_partners(state, err);
    if (rc == TR_OK && tr_levels_have(manifest->levels, TR_ERASURE)) rc = add_parity(state, err);
    return rc;
}

tr_status tr_save_state_commit(tr_save_state *state, tr_status rc, double *seconds, tr_error *err) {
    tr_error own;
    tr_status finished = tr_save_state_finish(state, seconds, &own);
    rc = tr_group_agree(state->group, rc, err);
    if (rc == TR_OK && finished != TR_OK) rc = (*err = own).status;
    for (const tr_save_client *client = state->clients;
         client < state->clients + state->client_count; client++)
        if (rc == TR_OK && client->keeps_manifest)
            rc = tr_manifest_write(client->folder, &state->manifest, client->rank, err);
    return tr_group_agree(state->group, rc, err);
}
