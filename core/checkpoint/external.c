/* Saving and restoring through another engine, which gets each rank's serialized state in one
 * buffer. It keeps its own records; the manifest beside them tells a lost checkpoint from none. */
#include "checkpoint/state.h"

#include "comm/route.h"
#include "comm/tags.h"

#include <inttypes.h>

/* Follows the serialized state. */
typedef struct trailer {
    uint64_t level, checksum;
} trailer;

static uint64_t seal(const char *serialized, int64_t bytes, uint64_t level) {
    return tr_checksum(tr_checksum(0, serialized, bytes), &level, sizeof level);
}

static tr_level highest(unsigned levels) {
    tr_level level = TR_GLOBAL;
    while (level > TR_LOCAL && !tr_levels_have(levels, level)) level--;
    return level;
}

tr_status tr_external_begin(tr_checkpoint_set *set, tr_serialized_state *serialized,
                            unsigned levels, tr_error *err) {
    const tr_external_library *external = set->config.external;
    tr_bytes bytes = tr_serialized_bytes(serialized);
    tr_status rc = TR_OK;
    int64_t total = bytes.size + (int64_t)sizeof(trailer);
    if (total > external->engine->most_bytes)
        rc = tr_fail(err, TR_ERR_VALUE,
                     "this rank has %" PRId64 " bytes, and engine '%s' stops below 2 GiB; use more "
                     "ranks, or `engine: builtin`",
                     bytes.size, external->name);
    if (rc == TR_OK) rc = tr_pages_reserve(&set->block, total, err);
    if (rc == TR_OK) rc = bytes.read(bytes.context, 0, set->block.data, bytes.size, err);
    rc = tr_group_agree(set->group, rc, err);
    if (rc != TR_OK) return rc;
    trailer end = {highest(levels), seal(set->block.data, bytes.size, highest(levels))};
    memcpy(set->block.data + bytes.size, &end, sizeof end);
    tr_stats_enter(set->stats, TR_PHASE_WRITE);
    rc = external->engine->save(external->state, set->save.sequence, highest(levels),
                                set->block.data, total, err);
    rc = tr_group_agree(set->group, rc, err);
    if (rc != TR_OK) external->engine->conclude(external->state, false);
    set->external_levels = rc == TR_OK ? 1U << highest(levels) : 0;
    return rc;
}

tr_status tr_external_progress(tr_checkpoint_set *set, bool wait, tr_error *err) {
    const tr_external_library *external = set->config.external;
    bool done = false;
    tr_status rc = external->engine->settle(external->state, wait, &done, err);
    int64_t busy = !done;
    tr_group_max(set->group, &busy, 1);
    if (busy) return TR_OK;
    tr_manifest manifest = tr_checkpoint_set_manifest(set, set->external_levels, external->name);
    set->external_levels = 0;
    rc = tr_group_agree(set->group, rc, err);
    external->engine->conclude(external->state, rc == TR_OK);
    if (rc != TR_OK) return rc;
    if (set->group->rank == 0) rc = tr_manifest_write(external->folder.text, &manifest, 0, err);
    rc = tr_group_agree(set->group, rc, err);
    if (rc == TR_OK)
        tr_checkpoint_set_log(set, TR_LOG_INFO, "save %" PRId64 " is committed by engine '%s'",
                              set->save.sequence, external->name);
    return rc;
}

typedef struct note {
    int to, from;
    int64_t bytes;
} note;

/* An engine that follows hosts gives a rank the serialized state of the one that ran on its host
 * before. */
static tr_status send_home(const tr_group *group, int64_t owner, tr_pages *serialized,
                           int64_t *bytes, tr_error *err) {
    int64_t strays = owner != group->rank;
    tr_group_max(group, &strays, 1);
    if (!strays) return TR_OK;
    tr_message notes = {0};
    note own_note = {(int)owner, group->rank, *bytes}, arriving = {0};
    if (owner >= 0 && owner < group->size) tr_message_append(&notes, &own_note, sizeof own_note);
    tr_route(group, &notes, sizeof own_note);
    tr_pages own = {0};
    if (TR_ITEM_COUNT(notes, note) == 1) arriving = *TR_ITEMS(notes, note);
    tr_status rc = notes.failed ? tr_fail_memory(err) : tr_pages_reserve(&own, arriving.bytes, err);
    if (rc == TR_OK && !arriving.bytes)
        rc = tr_fail(err, TR_ERR_CORRUPT, "its parts are not one for each rank");
    tr_message_free(&notes);
    rc = tr_group_agree(group, rc, err);
    if (rc == TR_OK)
        MPI_Sendrecv(serialized->data, (int)*bytes, MPI_BYTE, (int)owner, TR_TAG_CHECKPOINT,
                     own.data, (int)arriving.bytes, MPI_BYTE, arriving.from, TR_TAG_CHECKPOINT,
                     group->comm, MPI_STATUS_IGNORE);
    tr_pages_free(serialized);
    *serialized = own;
    *bytes = arriving.bytes;
    return rc;
}

/* Check the trailer, and take it off. */
static tr_status unseal(const char *serialized, int64_t *bytes, trailer *end, tr_error *err) {
    *bytes -= (int64_t)sizeof *end;
    if (*bytes > 0) memcpy(end, serialized + *bytes, sizeof *end);
    if (*bytes > 0 && end->level < TR_LEVELS &&
        end->checksum == seal(serialized, *bytes, end->level))
        return TR_OK;
    return tr_fail(err, TR_ERR_CORRUPT, "what it recovered does not match its checksum");
}

static tr_status load(const tr_checkpoint_set *set, tr_pages *serialized, int64_t *bytes,
                      tr_serialized_header *header, trailer *end, tr_error *err) {
    const tr_external_library *external = set->config.external;
    const tr_group *group = set->group;
    tr_status rc = tr_pages_reserve(serialized, *bytes, err);
    if (rc == TR_OK) rc = external->engine->load(external->state, serialized->data, *bytes, err);
    if (rc == TR_OK) rc = unseal(serialized->data, bytes, end, err);
    tr_bytes stored = tr_bytes_at(serialized->data, *bytes);
    if (rc == TR_OK) rc = tr_serialized_read_header(&stored, header, err);
    rc = tr_group_agree(group, rc, err);
    if (rc != TR_OK) return rc;
    int64_t sequences[2] = {header->sequence, ~header->sequence};
    tr_group_max(group, sequences, 2);
    if (sequences[0] != ~sequences[1])
        return tr_fail(err, TR_ERR_CORRUPT, "its parts come from several saves");
    return send_home(group, header->rank, serialized, bytes, err);
}

tr_status tr_external_recover(tr_checkpoint_set *set, tr_pages *serialized, int64_t *bytes,
                              tr_error *err) {
    const tr_external_library *external = set->config.external;
    *bytes = external->engine->stored(external->state);
    int64_t absent = *bytes == 0;
    tr_group_max(set->group, &absent, 1);
    if (absent) return TR_OK;
    tr_serialized_header header = {0};
    trailer end = {0};
    tr_status rc = load(set, serialized, bytes, &header, &end, err);
    if (rc == TR_ERR_MEMORY) return rc;
    if (rc != TR_OK) {
        tr_checkpoint_set_log(set, TR_LOG_WARN, "engine '%s': %s", external->name, err->message);
        return TR_OK;
    }
    /* The manifest's entry stays if it is newer: it is what was lost. */
    tr_catalogue *c = &set->catalogue;
    tr_entry entry = tr_checkpoint_set_entry(set, TR_FOLDER_ENGINE, 1U << end.level);
    entry.save = (tr_save){header.sequence, INT64_MAX};
    entry.holder = -1;
    for (size_t i = 0; i < c->count; i++) {
        tr_save noted = c->entries[i].save;
        if (c->entries[i].kind != TR_FOLDER_ENGINE || noted.sequence > header.sequence) continue;
        if (noted.sequence == header.sequence) entry.save = noted;
        memmove(c->entries + i, c->entries + i + 1, (--c->count - i) * sizeof *c->entries);
    }
    return tr_group_agree(set->group, tr_catalogue_add(c, &entry, err), err);
}

tr_status tr_external_restore(tr_checkpoint_set *set, const tr_entry *entry,
                              const tr_pages *serialized, int64_t bytes, tr_attempt *attempt,
                              tr_error *err) {
    attempt->source = tr_level_names[highest(entry->levels)];
    if (entry->holder < 0)
        return tr_attempt_unpack(set, attempt, tr_bytes_at(serialized->data, bytes), err);
    if (entry->ranks && entry->ranks != set->group->size)
        return tr_attempt_fail_ranks(set, attempt, entry->ranks, err);
    return tr_fail(err, TR_ERR_CORRUPT,
                   "engine '%s' cannot recover it: it is damaged, or the nodes, `group` or "
                   "`servers` have changed",
                   set->config.external->name);
}
