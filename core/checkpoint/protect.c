/* Making all the pieces of one save, and committing it. The ranks themselves do this, or their
 * servers. Copies and parity are exchanged in the calling thread; only writing goes to a stage. */
#include "checkpoint/pieces.h"

#include "base/error.h"

static tr_status copy_to_partners(tr_workshop *shop, tr_error *err) {
    int ranks = shop->manifest.ranks;
    tr_trip *routes = TR_NEW(&shop->arena, tr_trip, ranks);
    tr_status rc = tr_group_agree(shop->group, routes ? TR_OK : tr_fail_memory(err), err);
    if (rc != TR_OK) return rc;
    for (int rank = 0; rank < ranks; rank++)
        routes[rank] = (tr_trip){.from = tr_workshop_host(shop, rank),
                                 .to = tr_workshop_host(shop, shop->placement.partners[rank]),
                                 .to_copy = true};
    tr_ferry(shop, routes, (size_t)ranks);
    return TR_OK;
}

static tr_status add_parity(tr_workshop *shop, tr_error *err) {
    tr_manifest *manifest = &shop->manifest;
    const tr_placement *placement = &shop->placement;
    size_t ranks = (size_t)manifest->ranks, seats = (size_t)placement->seat_count;
    tr_piece *pieces = TR_NEW(&shop->arena, tr_piece, ranks + seats);
    bool *present = TR_NEW(&shop->arena, bool, ranks + seats);
    int64_t *sums = TR_NEW(&shop->arena, int64_t, seats);
    tr_status rc = pieces && present && sums ? TR_OK : tr_fail_memory(err);
    rc = tr_group_agree(shop->group, rc, err);
    if (rc != TR_OK) return rc;
    manifest->pieces = memcpy(pieces, manifest->pieces, ranks * sizeof *pieces);
    manifest->piece_count = ranks + seats;
    memset(present, true, ranks);
    for (const tr_set *set = placement->sets; set < placement->sets + placement->set_count; set++)
        for (int seat = set->first_seat; seat < set->first_seat + set->size; seat++)
            pieces[ranks + (size_t)seat] = (tr_piece){pieces[placement->seats[seat].rank].node,
                                                      set->chunk_bytes * manifest->parity, 0};
    tr_erasure_complete(shop, present, true);
    for (size_t seat = 0; seat < seats; seat++) sums[seat] = (int64_t)pieces[ranks + seat].checksum;
    tr_group_sum(shop->group, sums, seats);
    for (size_t seat = 0; seat < seats; seat++)
        pieces[ranks + seat].checksum = (uint64_t)sums[seat];
    return TR_OK;
}

static tr_status prepare(tr_workshop *shop, tr_error *err) {
    tr_manifest *manifest = &shop->manifest;
    manifest->piece_count = (size_t)manifest->ranks;
    manifest->pieces = TR_NEW(&shop->arena, tr_piece, manifest->ranks);
    shop->hosts = TR_NEW(&shop->arena, int64_t, manifest->ranks);
    if (!manifest->pieces || !shop->hosts) return tr_fail_memory(err);
    for (const tr_ward *ward = shop->wards; ward < shop->wards + shop->ward_count; ward++) {
        manifest->pieces[ward->rank] = (tr_piece){ward->node, ward->image.size, 0};
        shop->hosts[ward->rank] = shop->group->rank;
    }
    return tr_workshop_reserve(shop, err);
}

tr_status tr_workshop_save(tr_workshop *shop, tr_status rc, tr_stats *stats, tr_error *err) {
    const tr_group *group = shop->group;
    tr_manifest *manifest = &shop->manifest;
    rc = tr_group_agree(group, rc == TR_OK ? prepare(shop, err) : rc, err);
    if (rc != TR_OK) return rc;
    tr_stats_enter(stats, TR_PHASE_WRITE);
    for (size_t i = 0; i < shop->ward_count; i++) tr_workshop_write_image(shop, &shop->wards[i]);
    /* Each entry is zero on all ranks but one. */
    tr_group_sum(group, (int64_t *)manifest->pieces,
                 manifest->piece_count * (sizeof(tr_piece) / sizeof(int64_t)));
    if (manifest->levels == 1U << TR_LOCAL) return TR_OK;
    tr_stats_enter(stats, TR_PHASE_REARRANGE);
    tr_group_sum(group, shop->hosts, (size_t)manifest->ranks);
    rc = tr_placement_make(manifest, false, &shop->arena, &shop->placement, err);
    if (rc == TR_OK && shop->failure.status != TR_OK) rc = (*err = shop->failure).status;
    rc = tr_group_agree(group, rc, err);
    if (rc == TR_OK && tr_levels_have(manifest->levels, TR_PARTNER))
        rc = copy_to_partners(shop, err);
    if (rc == TR_OK && tr_levels_have(manifest->levels, TR_ERASURE)) rc = add_parity(shop, err);
    return rc;
}

tr_status tr_workshop_commit(tr_workshop *shop, tr_status rc, double *seconds, tr_error *err) {
    tr_error own;
    tr_status finished = tr_workshop_finish(shop, seconds, &own);
    rc = tr_group_agree(shop->group, rc, err);
    if (rc == TR_OK && finished != TR_OK) rc = (*err = own).status;
    for (const tr_ward *ward = shop->wards; ward < shop->wards + shop->ward_count; ward++)
        if (rc == TR_OK && ward->keeps_manifest)
            rc = tr_manifest_write(ward->folder, &shop->manifest, ward->rank, err);
    return tr_group_agree(shop->group, rc, err);
}
