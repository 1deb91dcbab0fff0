/* Saving to the node-local levels: by the ranks themselves, or else by their servers (parcel.c). */
#include "checkpoint/state.h"

#include <inttypes.h>

static tr_status prepare(tr_series *series, tr_image *image, unsigned levels, tr_error *err) {
    tr_workshop *shop = &series->shop;
    tr_arena_reset(&shop->arena);
    series->ward = (tr_ward){.rank = series->group->rank,
                             .node = series->group->node,
                             .folder = shop->folder.text,
                             .image = tr_image_bytes(image),
                             .keeps_manifest = series->crew_rank == 0};
    *shop = (tr_workshop){.group = series->group,
                          .arena = shop->arena,
                          .manifest = tr_series_manifest(series, levels, "builtin"),
                          .stage = series->config.background ? series->services->files.queue : NULL,
                          .wards = &series->ward,
                          .ward_count = 1,
                          .block = &series->block,
                          .messages = &series->messages};
    if (tr_levels_have(levels, TR_ERASURE)) {
        shop->manifest.group = series->config.group;
        shop->manifest.parity = series->config.parity;
    }
    tr_entry entry = tr_series_entry(series, TR_FOLDER_LOCAL, levels);
    return tr_series_folder(series, &entry, &shop->folder, err);
}

static tr_status conclude(tr_series *series, tr_status rc, tr_error *err) {
    tr_workshop *shop = &series->shop;
    double *seconds = &series->stats->background_seconds;
    rc = series->call ? tr_call_finish(series->services->link, series->call, seconds, err)
                      : tr_workshop_commit(shop, rc, seconds, err);
    series->call = NULL;
    series->local_pending = false;
    tr_entry entry = tr_series_entry(series, TR_FOLDER_LOCAL, shop->manifest.levels);
    rc = tr_retention_conclude(series, &entry, rc, err);
    if (rc == TR_OK)
        tr_series_log(series, TR_LOG_INFO, "save %" PRId64 " is committed in %s",
                      series->save.sequence, shop->folder.text);
    return rc;
}

tr_status tr_local_begin(tr_series *series, tr_image *image, unsigned levels, tr_error *err) {
    tr_status rc = prepare(series, image, levels, err);
    if (series->config.forwarded) rc = tr_parcel_send(series, rc, err);
    if (!series->call) rc = tr_workshop_save(&series->shop, rc, series->stats, err);
    series->ward.image = (tr_bytes){0};
    series->local_pending = true;
    return rc == TR_OK ? rc : conclude(series, rc, err);
}

bool tr_local_ready(tr_series *series, bool wait) {
    if (!series->shop.stage) return true;
    if (wait) tr_workshop_wait(&series->shop);
    int64_t busy = series->call ? !tr_call_answered(series->services->link, series->call, wait)
                                : !tr_workshop_done(&series->shop);
    tr_group_max(series->group, &busy, 1);
    return !busy;
}

tr_status tr_local_commit(tr_series *series, tr_error *err) { return conclude(series, TR_OK, err); }
