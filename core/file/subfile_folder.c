#include "file/subfile_folder.h"

#include "base/error.h"
#include "file/discovery.h"
#include "file/method.h"
#include "storage/tempfile.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

tr_status tr_subfile_folder(const char *index, tr_path *folder, tr_error *err) {
    return tr_path_printf(folder, err, "%s.parts", index);
}

tr_status tr_subfile_name(const char *index, int64_t generation, int number, tr_path *path,
                          tr_error *err) {
    const char *extension = strrchr(tr_path_name(index), '.');
    bool is_table = number == TR_SUBFILE_TABLE;
    return tr_path_printf(path, err, "%s.parts/%" PRId64 "-%d%s%s", index, generation,
                          is_table ? 0 : number, is_table ? "-table" : "",
                          extension ? extension : "");
}

int64_t tr_subfile_generation(const char *path) {
    char *end;
    int64_t generation = strtoll(tr_path_name(path), &end, 10);
    return generation > 0 && end[0] == '-' && end[1] >= '0' && end[1] <= '9' ? generation : 0;
}

int tr_subfile_number(const char *path) {
    if (tr_subfile_generation(path) == 0) return 0;
    char *end;
    long number = strtol(strchr(tr_path_name(path), '-') + 1, &end, 10);
    return end[0] == '-' ? TR_SUBFILE_TABLE : (int)tr_min(number, INT_MAX);
}

/* An index that was renamed with its folder still names the old folder, so its own comes first. */
tr_status tr_subfile_find(const tr_file_access *a, const char *index, const char *name,
                          tr_path *path, tr_error *err) {
    tr_status rc = tr_path_printf(path, err, "%s.parts/%s", index, tr_path_name(name));
    if (rc != TR_OK) return rc;
    tr_refresh(a, path->text);
    if (access(path->text, F_OK) == 0) return TR_OK;
    int directory = name[0] == '/' ? 0 : (int)(tr_path_name(index) - index);
    rc = tr_path_printf(path, err, "%.*s%s", directory, index, name);
    if (rc != TR_OK) return rc;
    tr_refresh(a, path->text);
    return access(path->text, F_OK) == 0 ? TR_OK : tr_subfile_fail(path->text, "is missing", err);
}

tr_status tr_subfile_fail(const char *path, const char *why, tr_error *err) {
    return tr_fail(err, TR_ERR_CORRUPT,
                   "its part %s %s; keep an index and its .parts folder together", path, why);
}

/* The table names the subfiles beside it, and the index may call their folder otherwise. */
static tr_status rebase(tr_parts *parts, const char *table, tr_arena *arena, tr_error *err) {
    tr_part *all = tr_arena_copy(arena, parts->parts, parts->count * sizeof *all);
    for (size_t i = 0; all && i < parts->count; i++) {
        all[i].file = tr_arena_printf(arena, "%.*s%s", (int)(tr_path_name(table) - table), table,
                                      all[i].file);
        if (!all[i].file) return tr_fail_memory(err);
    }
    parts->parts = all;
    return all ? TR_OK : tr_fail_memory(err);
}

tr_status tr_subfile_table_follow(tr_subfile_table *table, const tr_file_access *a,
                                  const char *index, const char *variable, tr_parts *parts,
                                  tr_error *err) {
    if (parts->count != 1 || tr_subfile_number(parts->parts->file) != TR_SUBFILE_TABLE)
        return TR_OK;
    const char *name = parts->parts->file;
    tr_path path;
    table->access = a;
    tr_status rc = table->file ? TR_OK : tr_subfile_find(a, index, name, &path, err);
    if (rc == TR_OK && !table->file) rc = tr_access_peek(a, path.text, &table->file, err);
    tr_stored stored = {0};
    if (rc == TR_OK) rc = a->backend->inquire(table->file, variable, 0, &stored, err);
    if (rc != TR_OK) return rc;
    *parts = stored.parts;
    return parts->count ? rebase(parts, name, &table->arena, err)
                        : tr_subfile_fail(name, "does not hold what the index says", err);
}

void tr_subfile_table_close(tr_subfile_table *table) {
    tr_error ignored;
    if (table->file) table->access->backend->close(table->file, &ignored);
    tr_arena_free(&table->arena);
    table->file = NULL;
}

static DIR *list_parts(const char *index, tr_path *folder) {
    tr_error ignored;
    return tr_subfile_folder(index, folder, &ignored) == TR_OK ? opendir(folder->text) : NULL;
}

/* A generation is the time, so that an index that was moved away never finds a later run's parts
 * under the names of its own. */
int64_t tr_subfiles_next_generation(const char *index) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t next = now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
    tr_path folder;
    DIR *listing = list_parts(index, &folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        next = tr_max(next, tr_min(tr_subfile_generation(entry->d_name), INT64_MAX - 1) + 1);
    if (listing) closedir(listing);
    return next;
}

/* The generation from whose time the newest backup of `index` is, or 0. It needs older ones. */
static int64_t last_backup(DIR *listing) {
    int64_t last = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char *end;
        int64_t generation = strtoll(entry->d_name, &end, 10);
        if (strcmp(end, ".backup") == 0) last = tr_max(last, generation);
    }
    rewinddir(listing);
    return last;
}

tr_status tr_subfiles_note_backup(const char *index, int64_t generation, tr_error *err) {
    tr_path note;
    tr_status rc = tr_path_printf(&note, err, "%s.parts/%" PRId64 ".backup", index, generation);
    int fd = rc == TR_OK ? open(note.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (fd >= 0) close(fd);
    return rc != TR_OK || fd >= 0 ? rc : tr_fail_system(err, errno, "create", note.text);
}

void tr_subfiles_purge(const tr_backend *backend, const char *index, int64_t end) {
    tr_path folder, file;
    tr_error ignored;
    DIR *listing = list_parts(index, &folder);
    if (!listing) return;
    int64_t first = tr_max(1, last_backup(listing));
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int64_t generation = tr_subfile_generation(entry->d_name);
        if (generation >= first && generation < end &&
            tr_path_printf(&file, &ignored, "%s/%s", folder.text, entry->d_name) == TR_OK)
            tr_remove_output(backend, file.text, &ignored);
    }
    closedir(listing);
}
