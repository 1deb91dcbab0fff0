/* `async: server` for the node-local levels. A rank only copies its image to the memory that it
 * shares with its server. The servers sum, write, exchange copies and parity, and commit. */
#include "checkpoint/state.h"

#include <stdlib.h>

/* A parcel is this, the manifest without its pieces, and the image. */
typedef struct label {
    int rank, node;
    bool keeps_manifest;
    size_t manifest_bytes;
    int64_t image_offset, image_bytes;
    tr_path folder;
} label;

static tr_status pack(tr_series *series, tr_error *err) {
    const tr_ward *ward = &series->ward;
    label head = {.rank = ward->rank,
                  .node = ward->node,
                  .keeps_manifest = ward->keeps_manifest,
                  .image_bytes = ward->image.size,
                  .folder = series->shop.folder};
    char *text = NULL, *room = NULL;
    tr_status rc = tr_manifest_format(&series->shop.manifest, &text, &head.manifest_bytes, err);
    head.image_offset = tr_divide_up((int64_t)(sizeof head + head.manifest_bytes), 64) * 64;
    tr_stats_enter(series->stats, TR_PHASE_WRITE);
    if (rc == TR_OK)
        series->call =
            tr_call_reserve(series->services->link, head.image_offset + head.image_bytes, &room);
    tr_stats_enter(series->stats, TR_PHASE_REARRANGE);
    if (room) {
        memcpy(room, &head, sizeof head);
        memcpy(room + sizeof head, text, head.manifest_bytes);
        rc = ward->image.read(ward->image.context, 0, room + head.image_offset, head.image_bytes,
                              err);
    }
    free(text);
    return rc;
}

tr_status tr_parcel_send(tr_series *series, tr_status rc, tr_error *err) {
    if (rc == TR_OK) rc = pack(series, err);
    int64_t stays = rc != TR_OK || !series->call;
    tr_group_max(series->group, &stays, 1);
    tr_stats_text(series->stats, "async", stays ? "thread" : "server");
    if (!stays) {
        tr_call_post(series->services->link, series->call);
        return TR_OK;
    }
    tr_call_cancel(series->services->link, series->call);
    series->call = NULL;
    static const char reason[] = "a save was larger than a rank's share of `staging.memory`, so a "
                                 "thread wrote it; raise that, or set `staging.dir`";
    if (rc == TR_OK && tr_stats_text(series->stats, "notes.async", reason))
        tr_series_log(series, TR_LOG_WARN, "`async` did not take effect: %s", reason);
    return rc;
}

static tr_status unpack(tr_workshop *shop, char *const *parcels, int count, tr_error *err) {
    tr_ward *wards = TR_NEW(&shop->arena, tr_ward, count);
    if (!wards) return tr_fail_memory(err);
    for (int i = 0; i < count; i++) {
        const label *head = (const label *)parcels[i];
        wards[i] =
            (tr_ward){.rank = head->rank,
                      .node = head->node,
                      .folder = head->folder.text,
                      .image = tr_bytes_at(parcels[i] + head->image_offset, head->image_bytes),
                      .keeps_manifest = head->keeps_manifest};
    }
    shop->wards = wards;
    shop->ward_count = (size_t)count;
    const label *first = (const label *)parcels[0];
    return tr_manifest_parse((const char *)(first + 1), first->manifest_bytes, &shop->arena,
                             &shop->manifest, err);
}

tr_status tr_series_serve(const tr_group *servers, char *const *parcels, int count, tr_error *err) {
    tr_pages block = {0}, messages = {0};
    tr_stats stats = {0};
    tr_workshop shop = {.group = servers, .block = &block, .messages = &messages};
    tr_status rc = tr_workshop_save(&shop, unpack(&shop, parcels, count, err), &stats, err);
    rc = tr_workshop_commit(&shop, rc, &stats.background_seconds, err);
    tr_pages_free(&block);
    tr_pages_free(&messages);
    tr_arena_free(&shop.arena);
    return rc;
}
