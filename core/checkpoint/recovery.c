#include "checkpoint/recovery.h"

#include "base/error.h"
#include "comm/route.h"

/* A node offers a rank file to the rank that uses it, which asks for it with the same record. */
typedef struct offer {
    int to, from;
    tr_rank_file_name name;
    int64_t bytes; /* In a request. An offer that was tried has it too. */
} offer;

typedef struct search {
    tr_recovery *recovery;
    tr_message offers;
    bool *present; /* By rank file: its user has it. */
    int64_t *votes;
    int64_t source; /* A tr_level. */
} search;

/* The rank that a rank file is for, or -1. */
static int64_t user_of(const tr_redundancy *r, tr_rank_file_name name) {
    const tr_manifest *m = &r->manifest;
    if (name.kind != TR_FILE_PARITY) return name.number < m->ranks ? name.number : -1;
    if (m->version > 1) return name.number % m->ranks;
    return name.number < r->placement.member_count ? r->placement.members[name.number].index : -1;
}

/* The ranks of a node take its files in turn. A folder that cannot be read offers nothing. */
static void exchange_offers(search *s) {
    tr_recovery *recovery = s->recovery;
    const char **names = NULL;
    size_t count = 0;
    tr_error err;
    s->offers.failed = tr_directory_list(recovery->client.folder, &recovery->redundancy.arena,
                                         &names, &count, &err) == TR_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        offer one = {.from = recovery->everyone->rank};
        if (!tr_rank_file_recognise(names[i], &one.name) ||
            one.name.number % recovery->node_size != recovery->node_rank)
            continue;
        one.to = (int)user_of(&recovery->redundancy, one.name);
        if (one.to >= 0) tr_message_append(&s->offers, &one, sizeof one);
    }
    tr_route(recovery->everyone, &s->offers, sizeof(offer));
}

/* An offer of this rank file that has not been tried, or NULL. Its own name goes before a copy. */
static offer *choose_offer(const search *s, size_t rank_file) {
    const tr_manifest *m = &s->recovery->redundancy.manifest;
    for (int copy = 0; copy < 2; copy++) {
        tr_rank_file_name name = tr_rank_file_name_of(m, rank_file, copy);
        for (size_t i = 0; i < TR_ITEM_COUNT(s->offers, offer); i++) {
            offer *one = TR_ITEMS(s->offers, offer) + i;
            bool is_own = !copy && one->from == one->to; /* It was found wanting already. */
            if (!one->bytes && !is_own && one->name.kind == name.kind &&
                one->name.number == name.number)
                return one;
        }
    }
    return NULL;
}

static bool is_wanted(const search *s, size_t rank_file) {
    const tr_recovery *recovery = s->recovery;
    return !s->present[rank_file] && tr_placement_user(&recovery->redundancy.placement,
                                                       rank_file) == recovery->client.place.index;
}

/* Each rank fetches the file in `wanted`, if there is one, and serves those that ask it. */
static tr_status fetch_one(search *s, tr_copies wanted, tr_error *err) {
    tr_recovery *recovery = s->recovery;
    const tr_group *everyone = recovery->everyone;
    tr_redundancy *r = &recovery->redundancy;
    tr_message requests = {0};
    for (const tr_copy *copy = wanted.items; copy < wanted.items + wanted.count; copy++)
        tr_message_append(&requests, &(offer){copy->peer, everyone->rank, copy->name, copy->bytes},
                          sizeof(offer));
    tr_route(everyone, &requests, sizeof(offer));
    tr_copies sends = {.count = TR_ITEM_COUNT(requests, offer)};
    sends.items = TR_NEW(&r->arena, tr_copy, sends.count);
    for (size_t i = 0; sends.items && i < sends.count; i++) {
        const offer *request = TR_ITEMS(requests, offer) + i;
        sends.items[i] = (tr_copy){.peer = request->from,
                                   .client = &recovery->client,
                                   .name = request->name,
                                   .bytes = request->bytes};
    }
    tr_status rc = tr_group_agree(
        everyone, requests.failed || !sends.items ? tr_fail_memory(err) : TR_OK, err);
    tr_message_free(&requests);
    if (rc != TR_OK) return rc;
    tr_partner_copy(r, everyone, sends, wanted);
    return tr_group_agree(everyone, tr_writers_finish(&r->writers, &(double){0}, err), err);
}

/* Try the offers for this rank's rank files among [first, end), until none is left on any rank. */
static tr_status fetch(search *s, size_t first, size_t end, tr_error *err) {
    tr_recovery *recovery = s->recovery;
    for (size_t file = first;;) {
        offer *next = NULL;
        while (file < end && !(is_wanted(s, file) && (next = choose_offer(s, file)))) file++;
        int64_t any = next != NULL;
        tr_group_max(recovery->everyone, &any, 1);
        if (!any) return TR_OK;
        tr_copy copy = {0};
        if (next) {
            const tr_rank_file *wanted = &recovery->redundancy.manifest.rank_files[file];
            next->bytes = wanted->bytes;
            copy = (tr_copy){next->from,    &recovery->client, next->name,
                             wanted->bytes, wanted->checksum,  false};
        }
        tr_status rc = fetch_one(s, (tr_copies){next != NULL, &copy}, err);
        if (rc != TR_OK) return rc;
        if (copy.intact) s->present[file] = true;
        if (copy.intact && copy.name.kind == TR_FILE_COPY) s->source = TR_PARTNER;
    }
}

static void tell_group(const search *s, size_t first, size_t end) {
    for (size_t file = first; file < end; file++) s->votes[file] = s->present[file];
    tr_group_max(&s->recovery->redundancy.group, s->votes + first, end - first);
    for (size_t file = first; file < end; file++) s->present[file] = s->votes[file];
}

static void verify_own_parity(const search *s) {
    const tr_manifest *m = &s->recovery->redundancy.manifest;
    for (size_t file = m->data_count; file < m->rank_file_count; file++) {
        tr_path path;
        tr_error ignored;
        s->present[file] =
            is_wanted(s, file) &&
            tr_rank_file_path(s->recovery->client.folder, tr_rank_file_name_of(m, file, false),
                              &path, &ignored) == TR_OK &&
            tr_rank_file_verify(path.text, m->version, &m->rank_files[file], &ignored) == TR_OK;
    }
}

/* Groups that have all their data only serve the others. `lost` counts the ranks beyond help. */
static tr_status rebuild(search *s, int64_t *lost, tr_error *err) {
    tr_recovery *recovery = s->recovery;
    tr_redundancy *r = &recovery->redundancy;
    size_t data = r->manifest.data_count, all = r->manifest.rank_file_count;
    r->group =
        tr_group_divide(recovery->everyone, r->manifest.group_number, recovery->client.place.index);
    tr_status rc = (size_t)r->group.size == data
                       ? TR_OK
                       : tr_fail(err, TR_ERR_CORRUPT, "its manifests do not fit each other");
    rc = tr_group_agree(recovery->everyone, rc, err);
    if (rc != TR_OK) return rc;
    tell_group(s, 0, data);
    bool needed = false;
    for (size_t file = 0; file < data; file++) needed |= !s->present[file];
    if (needed) verify_own_parity(s);
    rc = fetch(s, data, needed ? all : data, err);
    if (rc != TR_OK) return rc;
    tell_group(s, data, all);
    *lost = !s->present[recovery->client.place.index] &&
            !tr_placement_recovers(&r->placement, s->present);
    tr_group_sum(recovery->everyone, lost, 1);
    if (*lost) return TR_OK;
    if (needed) tr_erasure_complete(r, s->present);
    return tr_group_agree(recovery->everyone, tr_writers_finish(&r->writers, &(double){0}, err),
                          err);
}

static tr_status prepare(search *s, tr_error *err) {
    tr_redundancy *r = &s->recovery->redundancy;
    const tr_manifest *m = &r->manifest;
    r->clients = &s->recovery->client;
    r->client_count = 1;
    r->writers.version = m->version;
    r->hosts = TR_NEW(&r->arena, int64_t, m->data_count);
    s->present = TR_NEW(&r->arena, bool, m->rank_file_count);
    s->votes = TR_NEW(&r->arena, int64_t, m->rank_file_count);
    if (!r->hosts || !s->present || !s->votes) return tr_fail_memory(err);
    for (size_t index = 0; index < m->data_count; index++) r->hosts[index] = (int64_t)index;
    tr_status rc = tr_placement_recall(m, &r->arena, &r->placement, err);
    return rc == TR_OK ? tr_redundancy_reserve(r, err) : rc;
}

static tr_status recover(search *s, bool intact, int64_t *lost, tr_error *err) {
    const tr_group *everyone = s->recovery->everyone;
    size_t own = (size_t)s->recovery->client.place.index;
    tr_status rc = tr_group_agree(everyone, prepare(s, err), err);
    if (rc != TR_OK) return rc;
    s->present[own] = intact;
    exchange_offers(s);
    rc = tr_group_agree(everyone, s->offers.failed ? tr_fail_memory(err) : TR_OK, err);
    if (rc == TR_OK) rc = fetch(s, own, own + 1, err);
    if (rc != TR_OK) return rc;
    if (!s->present[own]) s->source = TR_ERASURE;
    tr_group_max(everyone, &s->source, 1);
    return s->source == TR_ERASURE ? rebuild(s, lost, err) : TR_OK;
}

tr_status tr_recover_data(tr_recovery *recovery, bool intact, tr_level *source, tr_error *err) {
    search s = {.recovery = recovery, .source = TR_LOCAL};
    int64_t lost = 0;
    tr_error problem;
    tr_status rc = recover(&s, intact, &lost, &problem);
    tr_message_free(&s.offers);
    *source = (tr_level)s.source;
    if (rc != TR_OK) return tr_fail_as(err, &problem);
    if (lost == 0) return TR_OK;
    return tr_fail(err, TR_ERR_CORRUPT, "%s, and no node can replace the data of %d rank%s",
                   err->message, (int)lost, lost > 1 ? "s" : "");
}
