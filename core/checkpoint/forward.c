/* `async: server` for the node-local levels. A rank only copies its serialized state to the memory
 * that it shares with its server. The servers sum, write, exchange copies and parity, and commit.
 */
#include "checkpoint/state.h"

#include <stdlib.h>

/* A message is this, the manifest without its rank files, and the serialized state. */
typedef struct label {
    int rank, node;
    bool keeps_manifest;
    size_t manifest_bytes;
    int64_t serialized_offset, serialized_bytes;
    tr_path folder;
} label;

static tr_status pack(tr_checkpoint_set *set, tr_error *err) {
    const tr_save_client *client = &set->client;
    label head = {.rank = client->rank,
                  .node = client->node,
                  .keeps_manifest = client->keeps_manifest,
                  .serialized_bytes = client->serialized.size,
                  .folder = set->state.folder};
    char *text = NULL, *room = NULL;
    tr_status rc = tr_manifest_format(&set->state.manifest, &text, &head.manifest_bytes, err);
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

tr_status tr_forward_save(tr_checkpoint_set *set, tr_status rc, tr_error *err) {
    if (rc == TR_OK) rc = pack(set, err);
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

static tr_status unpack(tr_save_state *state, char *const *messages, int count, tr_error *err) {
    tr_save_client *clients = TR_NEW(&state->arena, tr_save_client, count);
    if (!clients) return tr_fail_memory(err);
    for (int i = 0; i < count; i++) {
        const label *head = (const label *)messages[i];
        clients[i] =
            (tr_save_client){.rank = head->rank,
                             .node = head->node,
                             .folder = head->folder.text,
                             .serialized = tr_bytes_at(messages[i] + head->serialized_offset,
                                                       head->serialized_bytes),
                             .keeps_manifest = head->keeps_manifest};
    }
    state->clients = clients;
    state->client_count = (size_t)count;
    const label *first = (const label *)messages[0];
    return tr_manifest_parse((const char *)(first + 1), first->manifest_bytes, &state->arena,
                             &state->manifest, err);
}

tr_status tr_checkpoint_set_serve(const tr_group *servers, char *const *payloads, int count,
                                  tr_error *err) {
    tr_pages block = {0}, messages = {0};
    tr_stats stats = {0};
    tr_save_state state = {.group = servers, .block = &block, .messages = &messages};
    tr_status rc = tr_save_state_save(&state, unpack(&state, payloads, count, err), &stats, err);
    rc = tr_save_state_commit(&state, rc, &stats.background_seconds, err);
    tr_pages_free(&block);
    tr_pages_free(&messages);
    tr_arena_free(&state.arena);
    return rc;
}
