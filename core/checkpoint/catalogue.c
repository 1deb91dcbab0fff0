/* Finding the committed checkpoints. One rank reads the global directory, and one on each node the
 * local one. A manifest on any node commits a checkpoint, since none is written before all of its
 * rank files are safe. */
#include "checkpoint/state.h"

#include <stdio.h>
#include <stdlib.h>

static int compare_saves(tr_save a, tr_save b) {
    if (a.sequence != b.sequence) return a.sequence > b.sequence ? -1 : 1;
    return (a.time_ns < b.time_ns) - (a.time_ns > b.time_ns);
}

/* Of one save, the global level comes last, as it is the slowest to read. */
static bool precedes(const tr_entry *a, const tr_entry *b) {
    int order = compare_saves(a->save, b->save);
    return order ? order < 0 : a->kind != TR_FOLDER_GLOBAL && b->kind == TR_FOLDER_GLOBAL;
}

tr_status tr_catalogue_reserve(tr_catalogue *c, size_t more, tr_error *err) {
    if (c->count + more <= c->capacity) return TR_OK;
    size_t capacity = 2 * c->count + more + 8;
    tr_entry *entries = realloc(c->entries, capacity * sizeof *entries);
    if (!entries) return tr_fail_memory(err);
    c->entries = entries;
    c->capacity = capacity;
    return TR_OK;
}

tr_status tr_catalogue_add(tr_catalogue *c, const tr_entry *entry, tr_error *err) {
    tr_status rc = tr_catalogue_reserve(c, 1, err);
    if (rc != TR_OK) return rc;
    size_t at = c->count++;
    for (; at > 0 && precedes(entry, &c->entries[at - 1]); at--)
        c->entries[at] = c->entries[at - 1];
    c->entries[at] = *entry;
    return TR_OK;
}

typedef struct scan {
    tr_checkpoint_set *set;
    tr_arena arena; /* For one manifest at a time. */
    tr_catalogue own, moved;
    tr_catalogue settled; /* Other owners' that were written in this very directory. */
    const char *place;
    char foreign[512]; /* One of their ids. */
} scan;

/* Whether another directory's default id ends as this one does, in the name and the ranks. */
static bool is_same_member(const tr_checkpoint_set_config *config, const char *id) {
    size_t directory =
        strlen(config->first_id ? config->first_id : config->id) - strlen(config->name);
    const char *end = config->id + directory;
    return strlen(id) >= strlen(end) && strcmp(id + strlen(id) - strlen(end), end) == 0;
}

/* `entry` comes with what the folder's name tells. */
static tr_status scan_folder(scan *s, tr_entry entry, tr_error *err) {
    const tr_checkpoint_set_config *config = &s->set->config;
    tr_path path;
    tr_manifest m;
    tr_arena_reset(&s->arena);
    tr_status rc = tr_checkpoint_set_folder(s->set, &entry, &path, err);
    tr_folder folder = {.owner = entry.owner, .sequence = entry.save.sequence, .kind = entry.kind};
    if (rc == TR_OK) rc = tr_manifest_read_of(path.text, &folder, &s->arena, &m, err);
    bool own = entry.owner == s->set->folder.owner;
    if (rc == TR_ERR_NOT_FOUND || (rc != TR_OK && !own)) return TR_OK;
    if (rc != TR_OK && rc != TR_ERR_CORRUPT) return rc;
    entry.holder = s->set->group->rank;
    entry.levels = entry.kind == TR_FOLDER_GLOBAL ? TR_GLOBAL_BIT : 1U << TR_LOCAL;
    entry.damaged = rc != TR_OK;
    if (entry.damaged) return tr_catalogue_add(&s->own, &entry, err);
    entry.save = (tr_save){m.sequence, m.time_ns};
    entry.run_id = m.run_id;
    entry.levels = m.levels;
    entry.ranks = m.ranks;
    if (own) return tr_catalogue_add(&s->own, &entry, err);
    if (strcmp(m.name, config->name) != 0) return TR_OK;
    if (!m.named && config->first_id &&
        strncmp(m.id, config->first_id, strlen(config->first_id)) == 0) {
        (void)snprintf(s->set->rival, sizeof s->set->rival, "%s", m.id);
        return TR_OK;
    }
    (void)snprintf(s->foreign, sizeof s->foreign, "%s", m.id);
    if (m.named || config->named || !s->place || !is_same_member(config, m.id)) return TR_OK;
    return tr_catalogue_add(strcmp(m.place, s->place) ? &s->moved : &s->settled, &entry, err);
}

static tr_status scan_directory(scan *s, const char *directory, tr_folder_kind kind,
                                tr_error *err) {
    const tr_folder *own = &s->set->folder;
    tr_arena arena = {0};
    const char **names = NULL;
    size_t count = 0;
    tr_status rc = tr_directory_list(directory, &arena, &names, &count, err);
    while (rc == TR_OK && count-- > 0) {
        tr_folder found;
        if (!tr_folder_recognise(names[count], &found) || found.kind != kind ||
            strcmp(found.stem, own->stem) != 0 ||
            (kind == TR_FOLDER_LOCAL && found.owner != own->owner && !s->set->config.first_id))
            continue;
        rc = scan_folder(
            s, (tr_entry){.save.sequence = found.sequence, .owner = found.owner, .kind = kind},
            err);
    }
    tr_arena_free(&arena);
    return rc;
}

static bool has_run_id(const tr_catalogue *c, uint64_t run_id) {
    for (size_t i = 0; i < c->count; i++)
        if (c->entries[i].run_id == run_id) return true;
    return false;
}

/* The default id holds the working directory, so it changes when a run is moved. Checkpoints that
 * were written elsewhere are then this run's, unless their owner has gone on writing here. */
static tr_status adopt(scan *s, tr_error *err) {
    tr_checkpoint_set *set = s->set;
    uint64_t run_id = 0;
    for (size_t i = 0; !run_id && i < s->own.count; i++) run_id = s->own.entries[i].run_id;
    bool decided = run_id != 0;
    for (const tr_entry *e = s->moved.entries; !decided && e < s->moved.entries + s->moved.count;
         e++) {
        if (has_run_id(&s->settled, e->run_id)) continue;
        if (run_id && run_id != e->run_id)
            return tr_fail(
                err, TR_ERR_STATE,
                "%s was moved here with the checkpoints of several simulations; set `id` "
                "to one that `tailrace-checkpoint list` shows",
                set->config.global_dir);
        run_id = e->run_id;
    }
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < s->moved.count; i++)
        if (s->moved.entries[i].run_id == run_id)
            rc = tr_catalogue_add(&s->own, &s->moved.entries[i], err);
    if (s->own.count == 0 && s->foreign[0])
        tr_checkpoint_set_log(
            set, TR_LOG_WARN,
            "%s holds checkpoints of another simulation, which are left alone; to "
            "continue from them, set `id: '%s'`",
            set->config.global_dir, s->foreign);
    if (run_id) set->run_id = run_id;
    return rc;
}

static tr_status list_shared(tr_checkpoint_set *set, tr_error *err) {
    const tr_checkpoint_set_config *config = &set->config;
    tr_path place;
    scan s = {.set = set, .own = set->catalogue};
    tr_status rc = TR_OK;
    if (config->global_dir) {
        s.place = realpath(config->global_dir, place.text);
        rc = scan_directory(&s, config->global_dir, TR_FOLDER_GLOBAL, err);
        if (rc == TR_OK) rc = adopt(&s, err);
    }
    if (rc == TR_OK && config->external)
        rc = scan_folder(&s, (tr_entry){.owner = set->folder.owner, .kind = TR_FOLDER_ENGINE}, err);
    set->catalogue = s.own;
    tr_arena_free(&s.arena);
    free(s.moved.entries);
    free(s.settled.entries);
    return rc;
}

static tr_status scan_shared(tr_checkpoint_set *set, tr_error *err) {
    const tr_group *group = set->group;
    tr_catalogue *c = &set->catalogue;
    tr_message message = {0};
    tr_status rc = group->rank == 0 ? list_shared(set, err) : TR_OK;
    tr_message_put(&message, (int64_t)set->run_id);
    tr_message_put(&message, (int64_t)c->count);
    tr_message_put_bytes(&message, c->entries, c->count * sizeof *c->entries);
    rc = tr_group_share(group, rc, &message, err);
    if (rc == TR_OK && group->rank != 0) {
        set->run_id = (uint64_t)tr_message_get(&message);
        int64_t count = tr_message_get(&message);
        const tr_entry *entries = tr_message_get_bytes(&message);
        for (int64_t i = 0; rc == TR_OK && i < count; i++)
            rc = tr_catalogue_add(c, &entries[i], err);
    }
    tr_message_free(&message);
    return rc;
}

/* Merge the nodes' lists, taking the newest entry that is left on any of them each time. */
static tr_status merge(tr_checkpoint_set *set, const tr_catalogue *own, tr_status rc,
                       tr_error *err) {
    const tr_group *group = set->group;
    for (size_t next = 0;;) {
        tr_entry entry = next < own->count ? own->entries[next] : (tr_entry){.save = {-1, -1}};
        tr_save newest = entry.save;
        tr_group_max(group, &newest.sequence, 1);
        if (newest.sequence < 0) return rc;
        if (entry.save.sequence != newest.sequence) newest.time_ns = -1;
        tr_group_max(group, &newest.time_ns, 1);
        bool mine = compare_saves(entry.save, newest) == 0;
        int64_t holder = mine ? group->rank : -1;
        tr_group_max(group, &holder, 1);
        if (group->size > 1) MPI_Bcast(&entry, sizeof entry, MPI_BYTE, (int)holder, group->comm);
        if (rc == TR_OK) rc = tr_catalogue_add(&set->catalogue, &entry, err);
        next += mine;
    }
}

static tr_status scan_all(tr_checkpoint_set *set, tr_error *err) {
    const tr_checkpoint_set_config *config = &set->config;
    set->rival[0] = '\0';
    set->run_id = set->folder.owner;
    tr_status rc = tr_group_agree(set->group, scan_shared(set, err), err);
    if (rc != TR_OK) return rc;
    scan s = {.set = set};
    tr_error trouble;
    tr_status seen = config->local_dir && set->node_rank == 0
                         ? scan_directory(&s, config->local_dir, TR_FOLDER_LOCAL, &trouble)
                         : TR_OK;
    rc = tr_group_agree(set->group, merge(set, &s.own, TR_OK, err), err);
    tr_arena_free(&s.arena);
    free(s.own.entries);
    if (rc != TR_OK) return rc;
    set->catalogue.complete = tr_group_agree(set->group, seen, &trouble) == TR_OK;
    if (!set->catalogue.complete) *err = trouble;
    return TR_OK;
}

/* Only a restore finds damage in the data, so what it found is kept. */
tr_status tr_catalogue_scan(tr_checkpoint_set *set, tr_error *err) {
    tr_catalogue old = set->catalogue, *c = &set->catalogue;
    *c = (tr_catalogue){0};
    tr_status rc = scan_all(set, err);
    for (size_t i = 0; i < old.count; i++)
        for (size_t k = 0; old.entries[i].damaged && k < c->count; k++)
            c->entries[k].damaged |= c->entries[k].save.sequence == old.entries[i].save.sequence &&
                                     c->entries[k].kind == old.entries[i].kind &&
                                     c->entries[k].owner == old.entries[i].owner;
    free(old.entries);
    return rc;
}

tr_status tr_manifest_share(const tr_group *group, int holder, tr_status rc, tr_arena *arena,
                            tr_manifest *manifest, tr_error *err) {
    if (group->size == 1) return rc;
    bool holds = group->rank == holder;
    char *text = NULL;
    size_t bytes = 0;
    if (rc == TR_OK && holds) rc = tr_manifest_format(manifest, &text, &bytes, err);
    MPI_Bcast(&bytes, sizeof bytes, MPI_BYTE, holder, group->comm);
    if (!holds) text = malloc(bytes + 1);
    if (rc == TR_OK && !text) rc = tr_fail_memory(err);
    rc = tr_group_agree(group, rc, err);
    if (rc == TR_OK) {
        MPI_Bcast(text, (int)bytes, MPI_BYTE, holder, group->comm);
        rc = tr_group_agree(group, tr_manifest_parse(text, bytes, arena, manifest, err), err);
    }
    free(text);
    return rc;
}

tr_status tr_catalogue_manifest(const tr_checkpoint_set *set, const tr_entry *entry,
                                tr_arena *arena, tr_manifest *manifest, tr_error *err) {
    tr_path path;
    tr_status rc = tr_checkpoint_set_folder(set, entry, &path, err);
    if (rc == TR_OK && set->group->rank == entry->holder) {
        rc = tr_manifest_read(path.text, arena, manifest, err);
        if (rc == TR_OK && manifest->time_ns != entry->save.time_ns)
            rc = tr_fail(err, TR_ERR_CORRUPT, "%s has another checkpoint's manifest", path.text);
    }
    return tr_manifest_share(set->group, entry->holder, rc, arena, manifest, err);
}
