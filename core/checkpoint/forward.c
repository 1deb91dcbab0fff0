/* `async: server` for the node-local levels. A rank only copies its serialized state to the memory
 * that it shares with its server. The servers sum, write, exchange copies and parity, and commit.
 */
#include "checkpoint/state.h"

#include <stdlib.h>

/* A message is this, the manifest without its rank files, and the serialized state. */
typedef struct label {
    int number; /* Of the checkpoint. */
    tr_group_place place;
    bool keeps_manifest, afresh;
    int chain;
    size_t manifest_bytes;
    int64_t serialized_offset, serialized_bytes;
    tr_path folder;
} label;

static tr_status pack(tr_checkpoint_set *set, const tr_local_save *save, tr_error *err) {
    const tr_save_client *client = save->clients;
    label head = {.number = set->config.number,
                  .place = client->place,
                  .keeps_manifest = client->keeps_manifest,
                  .afresh = save->afresh,
                  .chain = save->chain,
                  .serialized_bytes = client->serialized.size,
                  .folder = set->local_folder};
    char *text = NULL, *room = NULL;
    tr_status rc = tr_manifest_format(&save->manifest, &text, &head.manifest_bytes, err);
    head.serialized_offset = tr_divide_up((int64_t)(sizeof head + head.manifest_bytes), 64) * 64;
    tr_stats_enter(set->stats, TR_PHASE_WRITE);
    if (rc == TR_OK)
        set->call = tr_call_reserve(set->services->link,
                                    head.serialized_offset + head.serialized_bytes, &room);
    tr_stats_enter(set->stats, TR_PHASE_REARRANGE);
    if (room) {
        memcpy(room, &head, sizeof head);
        memcpy(room + sizeof head, text, head.manifest_bytes);
        rc = client->serialized.read(client->serialized.context, 0, room + head.serialized_offset,
                                     head.serialized_bytes, err);
    }
    free(text);
    return rc;
}

tr_status tr_forward_save(tr_checkpoint_set *set, const tr_local_save *save, tr_status rc,
                          tr_error *err) {
    if (rc == TR_OK) rc = pack(set, save, err);
    int64_t stays = rc != TR_OK || !set->call;
    tr_group_max(set->group, &stays, 1);
    tr_stats_text(set->stats, "async", stays ? "thread" : "server");
    if (!stays) {
        tr_call_post(set->services->link, set->call);
        return TR_OK;
    }
    tr_call_cancel(set->services->link, set->call);
    set->call = NULL;
    static const char reason[] = "a save was larger than a rank's share of `staging.memory`, so a "
                                 "thread wrote it; raise that, or set `staging.dir`";
    if (rc == TR_OK && tr_stats_text(set->stats, "notes.async", reason))
        tr_checkpoint_set_log(set, TR_LOG_WARN, "`async` did not take effect: %s", reason);
    return rc;
}

struct tr_checkpoint_server {
    size_t count;
    tr_protection protections[]; /* By the checkpoint's number. */
};

tr_checkpoint_server *tr_checkpoint_server_create(size_t count) {
    tr_checkpoint_server *server = calloc(1, sizeof *server + count * sizeof *server->protections);
    if (server) server->count = count;
    return server;
}

void tr_checkpoint_server_free(tr_checkpoint_server *server) {
    for (size_t i = 0; server && i < server->count; i++)
        tr_redundancy_free(&server->protections[i].redundancy);
    free(server);
}

static tr_status unpack(tr_local_save *save, char *const *messages, int count, tr_arena *arena,
                        tr_error *err) {
    tr_save_client *clients = TR_NEW(arena, tr_save_client, count);
    if (!clients) return tr_fail_memory(err);
    for (int i = 0; i < count; i++) {
        const label *head = (const label *)messages[i];
        clients[i] =
            (tr_save_client){.place = head->place,
                             .folder = head->folder.text,
                             .serialized = tr_bytes_at(messages[i] + head->serialized_offset,
                                                       head->serialized_bytes),
                             .keeps_manifest = head->keeps_manifest};
    }
    const label *first = (const label *)messages[0];
    save->clients = clients;
    save->client_count = (size_t)count;
    save->afresh = first->afresh;
    save->chain = first->chain;
    return tr_manifest_parse((const char *)(first + 1), first->manifest_bytes, arena,
                             &save->manifest, err);
}

tr_status tr_checkpoint_serve(void *context, const tr_group *servers, char *const *payloads,
                              int count, tr_error *err) {
    tr_protection *p =
        &((tr_checkpoint_server *)context)->protections[((const label *)payloads[0])->number];
    tr_arena arena = {0};
    tr_stats stats = {0};
    tr_local_save save = {.everyone = servers};
    tr_status rc = tr_group_agree(servers, unpack(&save, payloads, count, &arena, err), err);
    if (rc == TR_OK) rc = tr_protection_save(p, &save, TR_OK, &stats, err);
    if (rc == TR_OK)
        rc = tr_protection_commit(p, servers, &(bool){false}, &stats.background_seconds, err);
    tr_arena_free(&arena);
    return rc;
}
