/* Restoring from the node-local levels. A rank whose data is not intact in its own folder gets it
 * there first. Only the manifest's checksums say what is intact. */
#include "checkpoint/state.h"

#include "checkpoint/recovery.h"

#include <inttypes.h>

typedef struct restoring {
    tr_checkpoint_set *set;
    tr_save save;
    tr_recovery recovery;
    tr_layered_file *file; /* Open if the data is intact, and is not staged. */
} restoring;

/* Data that fits in the staging memory is kept there, and so is read only once. */
static tr_status verify_own(restoring *r, tr_error *err) {
    tr_staged *staged = &r->set->staged;
    const tr_manifest *m = &r->recovery.redundancy.manifest;
    size_t index = (size_t)r->recovery.client.place.index;
    const tr_rank_file *own = &m->rank_files[index];
    if (tr_same_save(staged->save, r->save)) return TR_OK;
    staged->save = (tr_save){0};
    tr_path path;
    tr_status rc = tr_rank_file_path(r->recovery.client.folder,
                                     tr_rank_file_name_of(m, index, false), &path, err);
    if (rc == TR_OK) rc = tr_layered_open(path.text, own->bytes, &r->file, err);
    if (rc != TR_OK) return rc;
    bool stages = tr_staged_reserve(r->set, own->bytes);
    rc = tr_layered_verify(r->file, m->version, own->checksum, stages ? staged->pages.data : NULL,
                           err);
    if (rc == TR_OK && !stages) return rc;
    if (rc == TR_OK) staged->save = r->save;
    tr_layered_close(r->file);
    r->file = NULL;
    return rc;
}

/* So that the checkpoint is still found if the nodes that committed it are lost next. */
static void commit_here(restoring *r) {
    tr_redundancy *redundancy = &r->recovery.redundancy;
    const char *folder = r->recovery.client.folder;
    tr_manifest found;
    tr_error ignored;
    if (r->set->node_rank == 0 &&
        (tr_manifest_read(folder, &redundancy->arena, &found, &ignored) != TR_OK ||
         found.time_ns != r->save.time_ns))
        tr_manifest_write(folder, &redundancy->manifest, r->set->group->rank, &ignored);
}

static tr_status obtain(restoring *r, tr_attempt *attempt, tr_error *err) {
    static const char *const sources[] = {"the node that had it", "the partner level",
                                          "the erasure level"};
    const tr_group *group = r->set->group;
    tr_status own = verify_own(r, err);
    attempt->source = tr_level_names[TR_LOCAL];
    if (tr_group_agree(group, own, err) == TR_OK) return TR_OK;
    if (err->status == TR_ERR_MEMORY) return err->status;
    tr_error cause = *err;
    tr_level source;
    tr_status rc = tr_recover_data(&r->recovery, own == TR_OK, &source, err);
    if (rc == TR_OK) rc = tr_group_agree(group, own == TR_OK ? own : verify_own(r, err), err);
    if (rc != TR_OK) return rc;
    commit_here(r);
    attempt->source = tr_level_names[source];
    tr_checkpoint_set_log(r->set, TR_LOG_WARN, "save %" PRId64 ": %s; recovered from %s",
                          r->save.sequence, cause.message, sources[source]);
    return TR_OK;
}

/* No node could read the manifest when the catalogue was made. This tells why. */
static tr_status fail_unreadable(const tr_checkpoint_set *set, const tr_entry *entry,
                                 tr_error *err) {
    tr_arena arena = {0};
    tr_manifest manifest;
    tr_status rc = tr_catalogue_manifest(set, entry, &arena, &manifest, err);
    tr_arena_free(&arena);
    return rc != TR_OK ? rc : tr_fail(err, TR_ERR_CORRUPT, "its manifest is damaged");
}

tr_status tr_local_restore(tr_checkpoint_set *set, const tr_entry *entry, tr_attempt *attempt,
                           tr_error *err) {
    if (entry->save.time_ns == 0) return fail_unreadable(set, entry, err);
    if (entry->ranks != set->group->size)
        return tr_attempt_fail_ranks(set, attempt, entry->ranks, err);
    tr_path folder;
    restoring r = {.set = set,
                   .save = entry->save,
                   .recovery = {.everyone = set->group,
                                .node_rank = set->node_rank,
                                .node_size = set->node_size,
                                .time_ns = entry->save.time_ns,
                                .client.folder = folder.text}};
    tr_status rc =
        tr_group_agree(set->group, tr_checkpoint_set_folder(set, entry, &folder, err), err);
    if (rc == TR_OK) rc = tr_recover_manifest(&r.recovery, err);
    if (rc == TR_OK) rc = obtain(&r, attempt, err);
    if (rc == TR_OK)
        rc = tr_attempt_unpack(set, attempt,
                               r.file ? tr_layered_bytes(r.file)
                                      : tr_bytes_at(set->staged.pages.data, set->staged.bytes),
                               err);
    tr_layered_close(r.file);
    tr_redundancy_free(&r.recovery.redundancy);
    return rc;
}
