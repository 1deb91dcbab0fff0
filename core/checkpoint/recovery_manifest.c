#include "checkpoint/recovery.h"

#include "base/error.h"
#include "comm/route.h"
#include "comm/tags.h"

#include <stdlib.h>
#include <string.h>

/* A node offers a manifest to each rank in it, and a rank asks for it with the same record. */
typedef struct offer {
    int to, from;
    int64_t number, bytes; /* Among those that the node holds. */
} offer;

typedef struct held {
    char *text;
    size_t bytes;
    int64_t group_number;
} held;

static bool belongs(const tr_recovery *recovery, const tr_manifest *m) {
    return m->time_ns == recovery->time_ns && m->ranks == recovery->everyone->size;
}

static bool take(tr_recovery *recovery) {
    const tr_manifest *m = &recovery->redundancy.manifest;
    int64_t index = belongs(recovery, m) ? tr_manifest_find(m, recovery->everyone->rank) : -1;
    recovery->client.place.index = (int)index;
    return recovery->has_manifest = index >= 0;
}

/* The names of the manifests in the folder. One that cannot be read offers none. */
static tr_status list_manifests(tr_recovery *recovery, const char ***names, size_t *count,
                                tr_error *err) {
    size_t all = 0;
    *count = 0;
    tr_status rc =
        tr_directory_list(recovery->client.folder, &recovery->redundancy.arena, names, &all, err);
    for (size_t i = 0; i < all; i++)
        if (tr_is_manifest_name((*names)[i])) (*names)[(*count)++] = (*names)[i];
    return rc == TR_ERR_MEMORY ? rc : TR_OK;
}

static tr_status look_in_own_folder(tr_recovery *recovery, tr_error *err) {
    tr_redundancy *r = &recovery->redundancy;
    const char *folder = recovery->client.folder, **names = NULL;
    size_t count = 0;
    if (tr_manifest_read(folder, &r->arena, &r->manifest, err) == TR_OK && take(recovery))
        return TR_OK;
    tr_status rc = list_manifests(recovery, &names, &count, err);
    for (size_t i = 0; rc == TR_OK && i < count && !recovery->has_manifest; i++) {
        tr_status read = tr_manifest_read_at(folder, names[i], &r->arena, &r->manifest, err);
        if (read == TR_OK) take(recovery);
        if (read == TR_ERR_MEMORY) rc = read;
    }
    return rc;
}

static bool is_held(const tr_message *texts, int group_number) {
    for (size_t i = 0; i < TR_ITEM_COUNT(*texts, held); i++)
        if (TR_ITEMS(*texts, held)[i].group_number == group_number) return true;
    return false;
}

static tr_status offer_manifest(const tr_manifest *m, int from, tr_arena *arena, tr_message *texts,
                                tr_message *offers, tr_error *err) {
    held one = {.group_number = m->group_number};
    char *text = NULL;
    tr_status rc = tr_manifest_format(m, &text, &one.bytes, err);
    if (rc == TR_OK) one.text = tr_arena_copy(arena, text, one.bytes);
    free(text);
    if (!one.text) return tr_fail_memory(err);
    offer each = {
        .from = from, .number = (int64_t)TR_ITEM_COUNT(*texts, held), .bytes = (int64_t)one.bytes};
    tr_message_append(texts, &one, sizeof one);
    for (size_t i = 0; !texts->failed && i < m->data_count; i++) {
        each.to = (int)m->rank_files[i].number;
        tr_message_append(offers, &each, sizeof each);
    }
    return texts->failed ? tr_fail_memory(err) : TR_OK;
}

static tr_status make_offers(tr_recovery *recovery, tr_message *texts, tr_message *offers,
                             tr_error *err) {
    tr_arena *arena = &recovery->redundancy.arena;
    const char **names = NULL;
    size_t count = 0;
    tr_status rc = list_manifests(recovery, &names, &count, err);
    for (size_t i = 0; rc == TR_OK && i < count; i++) {
        tr_manifest m;
        tr_status read = tr_manifest_read_at(recovery->client.folder, names[i], arena, &m, err);
        if (read == TR_ERR_MEMORY) rc = read;
        if (read == TR_OK && belongs(recovery, &m) && !is_held(texts, m.group_number))
            rc = offer_manifest(&m, recovery->everyone->rank, arena, texts, offers, err);
    }
    return rc;
}

/* `chosen` has no bytes on a rank that wants nothing. */
static tr_status deliver(tr_recovery *recovery, const tr_message *texts, offer chosen, tr_status rc,
                         tr_error *err) {
    const tr_group *everyone = recovery->everyone;
    tr_redundancy *r = &recovery->redundancy;
    tr_message requests = {0};
    char *text = TR_NEW(&r->arena, char, chosen.bytes);
    if (chosen.bytes)
        tr_message_append(&requests,
                          &(offer){chosen.from, everyone->rank, chosen.number, chosen.bytes},
                          sizeof chosen);
    tr_route(everyone, &requests, sizeof chosen);
    rc = tr_group_agree(everyone,
                        rc == TR_OK && (!text || requests.failed) ? tr_fail_memory(err) : rc, err);
    MPI_Request receive = MPI_REQUEST_NULL;
    bool receives = rc == TR_OK && chosen.bytes;
    if (receives)
        MPI_Irecv(text, (int)chosen.bytes, MPI_BYTE, chosen.from, TR_TAG_CHECKPOINT, everyone->comm,
                  &receive);
    const held *offered = TR_ITEMS(*texts, held);
    for (size_t i = 0; rc == TR_OK && offered && i < TR_ITEM_COUNT(requests, offer); i++) {
        const offer *request = TR_ITEMS(requests, offer) + i;
        MPI_Send(offered[request->number].text, (int)request->bytes, MPI_BYTE, request->from,
                 TR_TAG_CHECKPOINT, everyone->comm);
    }
    tr_message_free(&requests);
    if (!receives) return rc;
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    rc = tr_manifest_parse(text, (size_t)chosen.bytes, &r->arena, &r->manifest, err);
    /* So that it is still found if the nodes that have it are lost next. */
    tr_error ignored;
    if (rc == TR_OK && take(recovery) && r->manifest.version > 1)
        tr_manifest_write_group(recovery->client.folder, &r->manifest, everyone->rank, &ignored);
    return rc;
}

static tr_status ask_other_nodes(tr_recovery *recovery, tr_status rc, tr_error *err) {
    tr_message texts = {0}, offers = {0};
    if (rc == TR_OK && recovery->node_rank == 0) rc = make_offers(recovery, &texts, &offers, err);
    tr_route(recovery->everyone, &offers, sizeof(offer));
    if (rc == TR_OK && offers.failed) rc = tr_fail_memory(err);
    /* Ranks choose in turn, which spreads the work over the nodes that offer. */
    size_t count = recovery->has_manifest ? 0 : TR_ITEM_COUNT(offers, offer);
    offer chosen =
        count ? TR_ITEMS(offers, offer)[(size_t)recovery->everyone->rank % count] : (offer){0};
    rc = deliver(recovery, &texts, chosen, rc, err);
    tr_message_free(&offers);
    tr_message_free(&texts);
    return tr_group_agree(recovery->everyone, rc, err);
}

static int64_t count_lacking(const tr_recovery *recovery) {
    int64_t lacking = !recovery->has_manifest;
    tr_group_sum(recovery->everyone, &lacking, 1);
    return lacking;
}

tr_status tr_recover_manifest(tr_recovery *recovery, tr_error *err) {
    tr_status rc = look_in_own_folder(recovery, err);
    if (count_lacking(recovery) == 0) return TR_OK;
    rc = ask_other_nodes(recovery, rc, err);
    int64_t lacking = rc == TR_OK ? count_lacking(recovery) : 0;
    if (lacking == 0) return rc;
    return tr_fail(err, TR_ERR_CORRUPT,
                   "the manifest of a whole redundancy group is lost, and no node can replace the "
                   "data of %d rank%s",
                   (int)lacking, lacking > 1 ? "s" : "");
}
