#include "checkpoint/folder.h"

#include "base/error.h"
#include "checkpoint/file.h"
#include "storage/cache.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FOLDER_NAME "%s-%016" PRIx64 "-%06" PRId64 ".%s"

static const char *const suffixes[TR_FOLDER_KINDS] = {"local", "global", "engine"};
static const char decimal[] = "0123456789";
enum { MOST_DIGITS = 19 };

tr_folder tr_folder_of(const char *name, const char *id) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    tr_folder folder = {.owner = tr_checksum(tr_checksum(0, name, (int64_t)strlen(name) + 1), id,
                                             (int64_t)strlen(id))};
    (void)snprintf(folder.stem, sizeof folder.stem, "%s", *name ? name : "_");
    for (char *c = folder.stem; *(c += strspn(c, plain)); c++) *c = '_';
    return folder;
}

tr_status tr_folder_path(const char *directory, const tr_folder *folder, tr_path *path,
                         tr_error *err) {
    return tr_path_printf(path, err, "%s/" FOLDER_NAME, directory, folder->stem, folder->owner,
                          folder->sequence, suffixes[folder->kind]);
}

bool tr_folder_recognise(const char *name, tr_folder *folder) {
    size_t length = strcspn(name, "-");
    if (!name[length] || length >= sizeof folder->stem) return false;
    *folder = (tr_folder){0};
    memcpy(folder->stem, name, length);
    char *rest, again[NAME_MAX + 1];
    folder->owner = strtoull(name + length + 1, &rest, 16);
    folder->sequence = *rest ? strtoll(rest + 1, NULL, 10) : -1;
    if (folder->sequence < 0 || folder->sequence > INT64_MAX / 2) return false;
    for (folder->kind = 0; folder->kind < TR_FOLDER_KINDS; folder->kind++) {
        (void)snprintf(again, sizeof again, FOLDER_NAME, folder->stem, folder->owner,
                       folder->sequence, suffixes[folder->kind]);
        if (strcmp(again, name) == 0) return true;
    }
    return false;
}

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

tr_status tr_directory_list(const char *directory, tr_arena *arena, const char ***names,
                            size_t *count, tr_error *err) {
    struct dirent **entries = NULL;
    tr_cache_refresh_names(directory);
    int found = scandir(directory, &entries, is_child, by_name);
    *count = 0;
    if (found < 0)
        return errno == ENOENT || errno == ENOTDIR ? TR_OK
                                                   : tr_fail_system(err, errno, "list", directory);
    *names = TR_NEW(arena, const char *, found);
    bool failed = !*names;
    for (int i = 0; i < found; i++) {
        if (!failed) (*names)[i] = tr_arena_text(arena, entries[i]->d_name);
        failed = failed || !(*names)[i];
        free(entries[i]);
    }
    free(entries);
    if (failed) return tr_fail_memory(err);
    *count = (size_t)found;
    return TR_OK;
}

static const char *const kind_names[TR_FILE_KINDS] = {"data", "copy", "parity"};

tr_status tr_rank_file_path(const char *folder, tr_rank_file_name name, tr_path *path,
                            tr_error *err) {
    return tr_path_printf(path, err, "%s/%s-%" PRId64, folder, kind_names[name.kind], name.number);
}

/* What follows "STEM-NUMBER" in `text`, or NULL if it does not begin so. */
static const char *after_number(const char *text, const char *stem) {
    size_t length = strlen(stem);
    if (strncmp(text, stem, length) != 0 || text[length] != '-') return NULL;
    size_t digits = strspn(text + length + 1, decimal);
    return digits > 0 && digits < MOST_DIGITS ? text + length + 1 + digits : NULL;
}

bool tr_rank_file_recognise(const char *text, tr_rank_file_name *name) {
    for (name->kind = 0; name->kind < TR_FILE_KINDS; name->kind++) {
        const char *rest = after_number(text, kind_names[name->kind]);
        if (!rest || *rest) continue;
        name->number = strtoll(strchr(text, '-') + 1, NULL, 10);
        return true;
    }
    return false;
}

bool tr_is_manifest_name(const char *name) {
    const char *rest = after_number(name, "group");
    return rest ? !*rest : strcmp(name, "manifest") == 0;
}

tr_status tr_manifest_read(const char *folder, tr_arena *arena, tr_manifest *manifest,
                           tr_error *err) {
    return tr_manifest_read_at(folder, "manifest", arena, manifest, err);
}

tr_status tr_manifest_read_at(const char *folder, const char *name, tr_arena *arena,
                              tr_manifest *manifest, tr_error *err) {
    tr_path path;
    tr_stored_file file = {0};
    tr_status rc = tr_path_printf(&path, err, "%s/%s", folder, name);
    if (rc == TR_OK) rc = tr_stored_file_open(&file, path.text, -1, err);
    if (rc != TR_OK) return rc;
    bool fits = file.bytes <= TR_MANIFEST_MAX_BYTES;
    char *data = fits ? TR_NEW(arena, char, file.bytes + 1) : NULL;
    if (!fits)
        rc = tr_fail(err, TR_ERR_CORRUPT, "%s is too large for a manifest", path.text);
    else if (!data)
        rc = tr_fail_memory(err);
    if (rc == TR_OK) rc = tr_stored_file_read(&file, 0, data, file.bytes, err);
    tr_stored_file_close(&file);
    if (rc != TR_OK) return rc;
    rc = tr_manifest_parse(data, (size_t)file.bytes, arena, manifest, err);
    return rc == TR_OK ? rc : tr_fail_within(err, "%s", path.text);
}

tr_status tr_manifest_read_of(const char *path, const tr_folder *folder, tr_arena *arena,
                              tr_manifest *m, tr_error *err) {
    tr_status rc = tr_manifest_read(path, arena, m, err);
    if (rc != TR_OK || (tr_folder_of(m->name, m->id).owner == folder->owner &&
                        (folder->kind == TR_FOLDER_ENGINE || m->sequence == folder->sequence)))
        return rc;
    return tr_fail(err, TR_ERR_CORRUPT, "%s has another checkpoint's manifest", path);
}

static tr_status write_text(tr_storage *storage, const tr_manifest *manifest, tr_error *err) {
    char *text = NULL;
    size_t bytes = 0;
    tr_status rc = tr_manifest_format(manifest, &text, &bytes, err);
    if (rc == TR_OK) rc = tr_temporary_create(storage, 0, err);
    if (rc == TR_OK) rc = tr_storage_transfer(storage, 0, text, (int64_t)bytes, err);
    free(text);
    return rc;
}

static tr_status write_durably(const char *folder, const char *name, const tr_manifest *manifest,
                               int writer, tr_error *err) {
    tr_path path, temporary;
    tr_status rc = tr_path_printf(&path, err, "%s/%s", folder, name);
    if (rc == TR_OK) rc = tr_path_printf(&temporary, err, "%s/manifest-%d.partial", folder, writer);
    if (rc != TR_OK) return rc;
    tr_storage storage = {.path = temporary.text, .name = path.text};
    rc = write_text(&storage, manifest, err);
    if (rc == TR_OK) rc = tr_temporary_publish(&storage, err);
    if (rc != TR_OK) tr_temporary_abandon(&storage);
    return rc;
}

tr_status tr_manifest_write_note(const char *folder, const char *name, const tr_manifest *manifest,
                                 tr_error *err) {
    tr_path path;
    tr_storage storage = {.path = path.text, .name = path.text};
    tr_status rc = tr_path_printf(&path, err, "%s/%s", folder, name);
    if (rc == TR_OK) rc = write_text(&storage, manifest, err);
    TR_ALSO(rc, err, tr_storage_close(&storage, next));
    return rc;
}

tr_status tr_manifest_write(const char *folder, const tr_manifest *manifest, int writer,
                            tr_error *err) {
    return write_durably(folder, "manifest", manifest, writer, err);
}

tr_status tr_manifest_write_group(const char *folder, const tr_manifest *manifest, int writer,
                                  tr_error *err) {
    char name[32];
    (void)snprintf(name, sizeof name, "group-%d", manifest->group_number);
    return write_durably(folder, name, manifest, writer, err);
}

static tr_status remove_in(const char *folder, const char *name, tr_path *path, tr_error *err) {
    tr_status rc = tr_path_printf(path, err, "%s/%s", folder, name);
    if (rc != TR_OK || unlink(path->text) == 0 || errno == ENOENT || errno == ENOTDIR) return rc;
    return tr_fail_system(err, errno, "remove", path->text);
}

tr_status tr_manifest_remove(const char *folder, tr_error *err) {
    tr_path path;
    return remove_in(folder, "manifest", &path, err);
}

static bool is_ours(const char *name) {
    static const char *const stems[] = {"data", "copy", "parity", "manifest", "group"};
    for (size_t i = 0; i < TR_COUNT(stems); i++) {
        const char *rest = after_number(name, stems[i]);
        if (!rest) continue;
        size_t layer_digits = *rest == '.' ? strspn(rest + 1, decimal) : 0;
        if (layer_digits == 1 || layer_digits == 2) rest += 1 + layer_digits;
        return !*rest || strcmp(rest, ".partial") == 0;
    }
    return false;
}

tr_status tr_folder_remove(const char *folder, tr_error *err) {
    tr_arena arena = {0};
    const char **names = NULL;
    size_t count = 0;
    tr_path path;
    tr_status rc = tr_manifest_remove(folder, err);
    if (rc == TR_OK) rc = tr_directory_list(folder, &arena, &names, &count, err);
    for (size_t i = 0; rc == TR_OK && i < count; i++)
        if (is_ours(names[i])) rc = remove_in(folder, names[i], &path, err);
    tr_arena_free(&arena);
    (void)rmdir(folder);
    return rc;
}

tr_status tr_folder_remove_listed(const char *folder, const tr_manifest *manifest, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < manifest->file_count; i++) {
        tr_path path;
        rc = remove_in(folder, manifest->files[i].path, &path, err);
        for (char *slash; rc == TR_OK && (slash = strrchr(path.text + strlen(folder) + 1, '/'));) {
            *slash = '\0';
            (void)rmdir(path.text);
        }
    }
    return rc;
}
