#include "checkpoint/global_files.h"

#include "base/error.h"
#include "base/message.h"
#include "checkpoint/file_sums.h"
#include "checkpoint/folder.h"
#include "filter/crc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct listing {
    const char *folder;
    tr_arena *arena;
    tr_manifest summed; /* What the writers have left, sorted. */
    tr_message files;
} listing;

static int by_path(const void *a, const void *b) {
    return strcmp(((const tr_saved_file *)a)->path, ((const tr_saved_file *)b)->path);
}

/* Beside files that were summed, these are an index or a sidecar, which one rank can read. */
static tr_status add_unsummed(listing *l, const char *path, int64_t bytes, tr_error *err) {
    tr_saved_file saved = {.path = tr_arena_text(l->arena, path + strlen(l->folder) + 1),
                           .bytes = bytes,
                           .range_count = 1,
                           .structure =
                               tr_arena_copy(l->arena, &(tr_range){0, bytes}, sizeof(tr_range))};
    tr_status rc = saved.path && saved.structure ? TR_OK : tr_fail_memory(err);
    tr_stored_file file = {0};
    uint64_t terms = 0;
    if (rc == TR_OK && l->summed.file_count) {
        rc = tr_stored_file_open(&file, path, -1, err);
        saved.bytes = ((tr_range *)saved.structure)->end = file.bytes;
        if (rc == TR_OK) rc = tr_file_add_terms(&file, *saved.structure, &terms, err);
        tr_stored_file_close(&file);
    }
    saved.checksum = saved.structure_checksum = tr_crc_of_terms(terms, saved.bytes);
    tr_message_append(&l->files, &saved, sizeof saved);
    return rc;
}

static bool is_summed(const listing *l, const char *path) {
    tr_saved_file key = {.path = path + strlen(l->folder) + 1};
    return l->summed.file_count &&
           bsearch(&key, l->summed.files, l->summed.file_count, sizeof key, by_path);
}

static tr_status add_directory(listing *l, const char *directory, const char *prefix,
                               tr_error *err) {
    const char **names = NULL;
    size_t count = 0;
    tr_status rc = tr_directory_list(directory, l->arena, &names, &count, err);
    for (size_t i = 0; rc == TR_OK && i < count; i++) {
        if (strncmp(names[i], prefix, strlen(prefix)) != 0) continue;
        tr_path path;
        struct stat facts = {0};
        rc = tr_path_printf(&path, err, "%s/%s", directory, names[i]);
        if (rc != TR_OK || is_summed(l, path.text)) continue;
        if (lstat(path.text, &facts) != 0) rc = tr_fail_system(err, errno, "look at", path.text);
        if (S_ISDIR(facts.st_mode)) rc = add_directory(l, path.text, "", err);
        if (S_ISREG(facts.st_mode)) rc = add_unsummed(l, path.text, facts.st_size, err);
    }
    return rc;
}

static void take_checksums(listing *l) {
    tr_error ignored; /* Without them the files are read back. */
    tr_path path;
    if (tr_manifest_read_at(l->folder, TR_CHECKSUMS_NAME, l->arena, &l->summed, &ignored) != TR_OK)
        l->summed.file_count = 0;
    if (tr_path_printf(&path, &ignored, "%s/" TR_CHECKSUMS_NAME, l->folder) == TR_OK)
        (void)unlink(path.text);
    if (l->summed.file_count == 0) return;
    qsort(l->summed.files, l->summed.file_count, sizeof *l->summed.files, by_path);
    tr_message_append(&l->files, l->summed.files, l->summed.file_count * sizeof *l->summed.files);
}

tr_status tr_global_files_list(const char *folder, tr_arena *arena, tr_manifest *m, bool *summed,
                               tr_error *err) {
    listing l = {.folder = folder, .arena = arena};
    take_checksums(&l);
    *summed = l.summed.file_count > 0;
    tr_status rc = add_directory(&l, folder, m->data_file, err);
    m->file_count = TR_ITEM_COUNT(l.files, tr_saved_file);
    if (rc == TR_OK && m->file_count == 0 && !l.files.failed)
        rc = tr_fail(err, TR_ERR_IO, "backend '%s' wrote nothing in %s; choose another", m->writer,
                     folder);
    m->files = tr_arena_copy(arena, l.files.data, l.files.size);
    if (rc == TR_OK && (l.files.failed || !m->files)) rc = tr_fail_memory(err);
    tr_message_free(&l.files);
    return rc;
}
