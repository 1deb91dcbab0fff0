/* Which checkpoints stay. Nothing is removed before a newer one is committed, nothing of another
 * owner's, nothing that the run never tried to restore, and no file that Tailrace did not write. */
#include "checkpoint/state.h"

#include "file/subfile_folder.h"
#include "storage/tempfile.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_directory(const char *a, const char *b) {
    struct stat x, y;
    return a && b && stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev &&
           x.st_ino == y.st_ino;
}

static tr_status lock_in(const tr_checkpoint_set *set, const char *directory, tr_lock *lock,
                         tr_error *err) {
    tr_path path;
    if (!directory || lock->held) return TR_OK;
    tr_status rc = tr_path_printf(&path, err, "%s/.%s-%016" PRIx64, directory, set->folder.stem,
                                  set->folder.owner);
    if (rc == TR_OK) (void)tr_lock_take(lock, path.text, true, err);
    /* A directory that cannot be written costs only the levels that use it. */
    if (!lock->busy) return rc;
    return tr_fail(
        err, TR_ERR_IO,
        "another job is saving checkpoints with the id '%s' in %s; give each job an `id` "
        "of its own, or wait for that one to end",
        set->config.id, directory);
}

tr_status tr_retention_lock(tr_checkpoint_set *set, tr_error *err) {
    if (set->locked) return TR_OK;
    const char *local = set->config.local_dir, *global = set->config.global_dir;
    if (set->config.external && !global) global = ".";
    tr_status rc = TR_OK;
    if (set->group->rank == 0) {
        rc = lock_in(set, global, &set->locks[1], err);
        if (rc == TR_OK && !is_same_directory(local, global))
            rc = lock_in(set, local, &set->locks[0], err);
        if (rc != TR_OK) tr_lock_release(&set->locks[1]);
    }
    rc = tr_group_agree(set->group, rc, err);
    set->locked = rc == TR_OK;
    set->catalogue.complete = false; /* Another job may have saved since it was made. */
    return rc;
}

static bool is_inherited(const tr_checkpoint_set *set, const tr_entry *entry) {
    return entry->save.sequence > set->tried && entry->save.sequence <= set->inherited;
}

tr_status tr_retention_check(tr_checkpoint_set *set, tr_error *err) {
    const tr_catalogue *c = &set->catalogue;
    const tr_entry *newest = NULL;
    for (const tr_entry *e = c->entries; c->count && e < c->entries + c->count; e++) {
        if (!is_inherited(set, e)) continue;
        if (!newest) newest = e;
        if (e->kind == TR_FOLDER_ENGINE && !set->config.lenient)
            return tr_fail(err, TR_ERR_STATE,
                           "engine '%s' would overwrite save %" PRId64 ", which this run never "
                           "tried to restore; raise `restore_on` first, or change `id`",
                           set->config.external->name, e->save.sequence);
    }
    if (newest && !set->told_of_inherited)
        tr_checkpoint_set_log(
            set, TR_LOG_WARN,
            "this run never tried to restore save %" PRId64 ", so that and the older ones "
            "stay, and its own saves follow them; check `restore_on`, or remove them",
            newest->save.sequence);
    set->told_of_inherited = true;
    return TR_OK;
}

/* A damaged checkpoint takes no one's place, and goes once enough sound ones are newer. */
static void drop_old_entries(tr_checkpoint_set *set, tr_folder_kind kind) {
    tr_catalogue *c = &set->catalogue;
    int64_t newer[TR_LEVELS] = {0};
    size_t kept = 0;
    for (size_t i = 0; i < c->count; i++) {
        const tr_entry *entry = &c->entries[i];
        bool stays = entry->kind != kind || is_inherited(set, entry);
        for (tr_level level = 0; entry->kind == kind && level < TR_LEVELS; level++) {
            if (!tr_levels_have(entry->levels, level)) continue;
            stays |= newer[level] < set->config.keep;
            newer[level] += !entry->damaged;
        }
        if (stays) c->entries[kept++] = *entry;
    }
    c->count = kept;
}

static int by_sequence(const void *sequence, const void *entry) {
    int64_t a = *(const int64_t *)sequence, b = ((const tr_entry *)entry)->save.sequence;
    return (a < b) - (a > b);
}

static bool is_kept(const tr_catalogue *c, const tr_folder *folder) {
    const tr_entry *e = bsearch(&folder->sequence, c->entries, c->count, sizeof *e, by_sequence);
    while (e && e > c->entries && e[-1].save.sequence == folder->sequence) e--;
    for (; e && e < c->entries + c->count && e->save.sequence == folder->sequence; e++)
        if (e->kind == folder->kind && e->owner == folder->owner) return true;
    return false;
}

/* Those of a save that was never committed are in no manifest. */
static tr_status remove_subfiles(const tr_backend *backend, const char *file, tr_error *err) {
    tr_path folder;
    tr_subfiles_purge(backend, file, INT64_MAX);
    tr_status rc = tr_subfile_folder(file, &folder, err);
    if (rc == TR_OK) (void)rmdir(folder.text);
    return rc;
}

tr_status tr_retention_remove_global(const tr_checkpoint_set *set, const char *folder,
                                     tr_error *err) {
    if (access(folder, F_OK) != 0) return TR_OK;
    tr_arena arena = {0};
    tr_manifest manifest;
    bool listed = tr_manifest_read(folder, &arena, &manifest, err) == TR_OK;
    tr_status rc = tr_manifest_remove(folder, err);
    if (rc == TR_OK && listed) rc = tr_folder_remove_listed(folder, &manifest, err);
    tr_arena_free(&arena);
    tr_path file;
    tr_lock lock = {0};
    const tr_backend *backend = set->config.global.plugin->backend;
    if (rc == TR_OK) rc = tr_global_file(set, folder, &file, err);
    if (rc == TR_OK) rc = tr_remove_output(backend, file.text, err);
    if (rc == TR_OK && !listed) rc = remove_subfiles(backend, file.text, err);
    if (rc == TR_OK && !listed) rc = tr_lock_take(&lock, file.text, false, err);
    if (rc == TR_OK) rc = tr_remove_tempfiles(backend, file.text, &lock, err);
    tr_lock_release(&lock);
    return rc == TR_OK ? tr_folder_remove(folder, err) : rc;
}

static tr_status remove_folder(const tr_checkpoint_set *set, const char *directory,
                               const tr_folder *folder, bool manifest_only, tr_error *err) {
    tr_path path;
    tr_status rc = tr_folder_path(directory, folder, &path, err);
    if (rc != TR_OK) return rc;
    if (folder->kind == TR_FOLDER_GLOBAL) return tr_retention_remove_global(set, path.text, err);
    return manifest_only ? tr_manifest_remove(path.text, err) : tr_folder_remove(path.text, err);
}

/* Remove the checkpoint set's folders up to the current save that the catalogue lacks: those that
 * were dropped, and those that a failed or killed save left. */
static tr_status purge(const tr_checkpoint_set *set, tr_folder_kind kind, bool manifests_only,
                       tr_error *err) {
    bool global = kind == TR_FOLDER_GLOBAL;
    if ((global ? set->group->rank : set->node_rank) != 0) return TR_OK;
    const char *directory = global ? set->config.global_dir : set->config.local_dir;
    tr_arena arena = {0};
    const char **names = NULL;
    size_t count = 0;
    tr_status rc = tr_directory_list(directory, &arena, &names, &count, err);
    for (size_t i = 0; i < count; i++) {
        tr_folder found;
        if (!tr_folder_recognise(names[i], &found) || found.kind != kind ||
            found.owner != set->folder.owner || strcmp(found.stem, set->folder.stem) != 0 ||
            found.sequence > set->save.sequence || is_kept(&set->catalogue, &found))
            continue;
        TR_ALSO(rc, err, remove_folder(set, directory, &found, manifests_only, next));
    }
    tr_arena_free(&arena);
    return rc;
}

/* On the rank that met the problem, since the others do not wait for it. */
static void warn_of_leftover(const tr_checkpoint_set *set, const tr_error *problem) {
    char text[sizeof problem->message + 64];
    (void)snprintf(text, sizeof text, "an old checkpoint stays for now: %s", problem->message);
    set->config.log(set->config.context, TR_LOG_WARN, text);
}

tr_status tr_retention_complete(tr_checkpoint_set *set, const tr_entry *entry, tr_status rc,
                                tr_error *err) {
    if (rc == TR_OK) rc = tr_catalogue_add(&set->catalogue, entry, err);
    if (rc == TR_OK) drop_old_entries(set, entry->kind);
    /* No node commits an old save any more before a rank file goes, so that a kill leaves nothing
     * that looks damaged. */
    tr_error problem;
    if (entry->kind == TR_FOLDER_LOCAL &&
        tr_group_agree(set->group, purge(set, entry->kind, true, &problem), &problem) != TR_OK) {
        if (set->group->rank == 0) warn_of_leftover(set, &problem);
    } else if (purge(set, entry->kind, false, &problem) != TR_OK) {
        warn_of_leftover(set, &problem);
    }
    /* It may have been committed on some nodes, so the next save looks again. */
    if (rc != TR_OK) set->catalogue.complete = false;
    return rc;
}

tr_status tr_checkpoint_set_clear(tr_checkpoint_set *set, tr_error *err) {
    int64_t sequence;
    tr_status rc = tr_checkpoint_set_next(set, &sequence, err);
    if (rc != TR_OK) return rc;
    set->save.sequence = sequence;
    set->catalogue.count = 0;
    set->catalogue.complete = false;
    for (int pass = 0; rc == TR_OK && set->config.local_dir && pass < 2; pass++)
        rc = tr_group_agree(set->group, purge(set, TR_FOLDER_LOCAL, pass == 0, err), err);
    if (rc != TR_OK || !set->config.global_dir) return rc;
    return tr_group_agree(set->group, purge(set, TR_FOLDER_GLOBAL, false, err), err);
}
