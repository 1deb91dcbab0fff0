#include "checkpoint/protect.h"

#include "base/error.h"

#include <string.h>

/* Each entry is zero on all processes of the group but one. */
static void exchange_rank_files(tr_redundancy *r) {
    tr_group_sum(&r->group, (int64_t *)r->manifest.rank_files,
                 r->manifest.data_count * (sizeof(tr_rank_file) / sizeof(int64_t)));
}

static tr_rank_file data_of(const tr_save_client *client, uint64_t checksum) {
    return (tr_rank_file){client->place.node, client->serialized.size, checksum,
                          client->place.rank};
}

static tr_status allocate(tr_protection *p, tr_error *err) {
    tr_redundancy *r = &p->redundancy;
    tr_manifest with_sets = r->manifest; /* For the saves that have the erasure level. */
    with_sets.group = with_sets.nodes > 1;
    with_sets.parity = 0;
    tr_status rc = tr_placement_make(&with_sets, &r->arena, &r->placement, err);
    if (rc != TR_OK) return rc;
    size_t data = r->manifest.data_count, members = (size_t)r->placement.member_count, copies = 0;
    for (size_t i = 0; i < data; i++) copies += r->hosts[r->placement.partners[i]] == r->group.rank;
    p->rank_files = TR_NEW(&r->arena, tr_rank_file, data + members);
    p->present = TR_NEW(&r->arena, bool, data + members);
    p->parity_sums = TR_NEW(&r->arena, int64_t, members);
    p->sends.items = TR_NEW(&r->arena, tr_copy, r->client_count);
    p->receives.items = TR_NEW(&r->arena, tr_copy, copies);
    if (!p->rank_files || !p->present || !p->parity_sums || !p->sends.items || !p->receives.items)
        return tr_fail_memory(err);
    memset(p->present, true, data);
    return tr_redundancy_reserve(r, err);
}

/* All that can be known and allocated once is, so that later saves need not agree on it. */
static tr_status open_group(tr_protection *p, const tr_group *everyone, tr_error *err) {
    tr_redundancy *r = &p->redundancy;
    tr_manifest *m = &r->manifest;
    tr_arena_reset(&r->arena);
    m->rank_files = TR_NEW(&r->arena, tr_rank_file, m->data_count);
    r->hosts = TR_NEW(&r->arena, int64_t, m->data_count);
    tr_status rc =
        tr_group_agree(everyone, m->rank_files && r->hosts ? TR_OK : tr_fail_memory(err), err);
    if (rc != TR_OK) return rc;
    r->group = tr_group_divide(everyone, m->group_number, everyone->rank);
    for (const tr_save_client *client = r->clients; client < r->clients + r->client_count;
         client++) {
        m->rank_files[client->place.index] = data_of(client, 0);
        r->hosts[client->place.index] = r->group.rank;
    }
    exchange_rank_files(r);
    tr_group_sum(&r->group, r->hosts, m->data_count);
    rc = tr_group_agree(everyone, allocate(p, err), err);
    p->is_open = rc == TR_OK;
    if (rc != TR_OK) tr_group_close(&r->group);
    return rc;
}

static void write_data(tr_redundancy *r) {
    tr_manifest *m = &r->manifest;
    memset(m->rank_files, 0, m->data_count * sizeof *m->rank_files);
    for (const tr_save_client *client = r->clients; client < r->clients + r->client_count;
         client++) {
        tr_writer *writer = tr_writer_open(&r->writers, client->folder,
                                           (tr_rank_file_name){TR_FILE_DATA, client->place.rank},
                                           client->serialized.size);
        tr_writer_append_all(writer, &client->serialized, r->messages.data);
        m->rank_files[client->place.index] = data_of(client, tr_writer_checksum(writer));
        tr_writer_close(writer, true);
    }
}

static void copy_to_partners(tr_protection *p) {
    tr_redundancy *r = &p->redundancy;
    p->sends.count = p->receives.count = 0;
    for (int i = 0; i < r->placement.data_count; i++) {
        int partner = r->placement.partners[i];
        const tr_rank_file *file = &r->manifest.rank_files[i];
        bool sends = r->hosts[i] == r->group.rank;
        if (!sends && r->hosts[partner] != r->group.rank) continue;
        tr_copies *list = sends ? &p->sends : &p->receives;
        list->items[list->count++] =
            (tr_copy){.peer = (int)r->hosts[sends ? partner : i],
                      .client = tr_redundancy_client(r, sends ? i : partner),
                      .name = {TR_FILE_COPY, file->number},
                      .bytes = file->bytes,
                      .checksum = file->checksum};
    }
    tr_partner_copy(r, &r->group, p->sends, p->receives);
    for (const tr_copy *copy = p->receives.items; copy < p->receives.items + p->receives.count;
         copy++) {
        tr_error err;
        if (!copy->intact)
            tr_writers_note(&r->writers,
                            tr_fail(&err, TR_ERR_CORRUPT,
                                    "the data of rank %d changed while it was being saved; leave "
                                    "the buffers alone until the event returns",
                                    (int)copy->name.number),
                            &err);
    }
}

static void add_parity(tr_protection *p) {
    tr_redundancy *r = &p->redundancy;
    tr_placement *placement = &r->placement;
    tr_rank_file *shares = r->manifest.rank_files + r->manifest.data_count;
    size_t count = (size_t)placement->member_count;
    r->manifest.rank_file_count += count;
    tr_placement_measure(placement, &r->manifest);
    for (const tr_redundancy_set *set = placement->sets;
         set < placement->sets + placement->set_count; set++)
        for (int member = set->first_member; member < set->first_member + set->size; member++)
            shares[member] = tr_placement_share(placement, &r->manifest, set, member);
    tr_erasure_complete(r, p->present);
    for (size_t member = 0; member < count; member++)
        p->parity_sums[member] = (int64_t)shares[member].checksum;
    tr_group_sum(&r->group, p->parity_sums, count);
    for (size_t member = 0; member < count; member++)
        shares[member].checksum = (uint64_t)p->parity_sums[member];
}

tr_status tr_protection_save(tr_protection *p, const tr_local_save *save, tr_status status,
                             tr_stats *stats, tr_error *err) {
    tr_redundancy *r = &p->redundancy;
    tr_manifest *m = &r->manifest;
    *m = save->manifest;
    m->group_number = save->clients->place.node % m->groups;
    m->data_count = m->rank_file_count = (size_t)save->clients->place.data_count;
    r->clients = save->clients;
    r->client_count = save->client_count;
    r->writers.version = m->version;
    r->writers.saving = true;
    r->writers.chain = save->chain;
    r->writers.queue = save->queue;
    tr_error problem;
    if (!p->is_open && open_group(p, save->everyone, &problem) != TR_OK)
        return tr_fail_as(err, &problem);
    m->rank_files = p->rank_files;
    if (save->afresh) tr_writers_forget(&r->writers);
    tr_writers_note(&r->writers, status, err);
    tr_stats_enter(stats, TR_PHASE_WRITE);
    write_data(r);
    tr_stats_enter(stats, TR_PHASE_REARRANGE);
    exchange_rank_files(r);
    if (tr_levels_have(m->levels, TR_PARTNER)) copy_to_partners(p);
    if (tr_levels_have(m->levels, TR_ERASURE)) add_parity(p);
    return TR_OK;
}

static tr_status write_manifests(const tr_redundancy *r, bool commits, tr_error *err) {
    tr_status rc = TR_OK;
    for (const tr_save_client *client = r->clients; client < r->clients + r->client_count; client++)
        if (rc == TR_OK && client->keeps_manifest)
            rc = (commits ? tr_manifest_write : tr_manifest_write_group)(
                client->folder, &r->manifest, client->place.rank, err);
    return rc;
}

tr_status tr_protection_commit(tr_protection *p, const tr_group *everyone, bool *flag,
                               double *seconds, tr_error *err) {
    enum { FAILED, CAUSED, FLAG, VOTES };
    tr_redundancy *r = &p->redundancy;
    tr_status rc = tr_writers_finish(&r->writers, seconds, err);
    if (rc == TR_OK) rc = write_manifests(r, false, err);
    /* What a failed rank sends does not match its checksum, so its own error is the cause. */
    bool caused = rc != TR_OK && rc != TR_ERR_CORRUPT;
    int64_t votes[VOTES] = {rc != TR_OK, caused, *flag};
    tr_group_max(everyone, votes, VOTES);
    *flag = votes[FLAG];
    if (votes[CAUSED] && !caused) rc = TR_OK;
    return tr_group_agree(everyone, votes[FAILED] ? rc : write_manifests(r, true, err), err);
}
