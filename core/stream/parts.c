/* Split output. I/O rank k keeps its part of every variable, as a 1-D variable, in
 * FILE.parts/GENERATION-k.EXT. FILE is an index over them, and is renamed last: until then readers
 * see the old generation whole. */
#include "stream/output.h"

#include "base/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Of `index` itself, or relative to its directory if that is only its name. */
static char *part_path(tr_arena *arena, const char *index, int64_t generation, int part) {
    const char *extension = strrchr(tr_path_name(index), '.');
    return tr_arena_printf(arena, "%s.parts/%" PRId64 "-%d%s", index, generation, part,
                           extension ? extension : "");
}

/* 0 for a name that Tailrace did not make. */
static int64_t generation_of(const char *name) {
    char *end;
    int64_t generation = strtoll(name, &end, 10);
    return generation > 0 && end[0] == '-' && end[1] >= '0' && end[1] <= '9' ? generation : 0;
}

static DIR *list_parts(const char *index, tr_path *folder) {
    tr_error ignored;
    return tr_path_printf(folder, &ignored, "%s.parts", index) == TR_OK ? opendir(folder->text)
                                                                        : NULL;
}

/* A generation is the time, so that an index that was moved away never finds a later run's parts
 * under the names of its own. */
static int64_t next_generation(const char *index) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t next = now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
    tr_path folder;
    DIR *listing = list_parts(index, &folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        next = tr_max(next, tr_min(generation_of(entry->d_name), INT64_MAX - 1) + 1);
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

static tr_status note_backup(const char *index, int64_t generation, tr_error *err) {
    tr_path note;
    tr_status rc = tr_path_printf(&note, err, "%s.parts/%" PRId64 ".backup", index, generation);
    int fd = rc == TR_OK ? open(note.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (fd >= 0) close(fd);
    return rc != TR_OK || fd >= 0 ? rc : tr_fail_system(err, errno, "create", note.text);
}

static void remove_generations_before(const tr_backend *backend, const char *index, int64_t end) {
    tr_path folder, file;
    tr_error ignored;
    DIR *listing = list_parts(index, &folder);
    if (!listing) return;
    int64_t first = tr_max(1, last_backup(listing));
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int64_t generation = generation_of(entry->d_name);
        if (generation >= first && generation < end &&
            tr_path_printf(&file, &ignored, "%s/%s", folder.text, entry->d_name) == TR_OK)
            tr_remove_output(backend, file.text, &ignored);
    }
    closedir(listing);
}

tr_status tr_parts_decide(const tr_stream *stream, const tr_request *request, void *index,
                          tr_intent *intent, tr_error *err) {
    const char *part = NULL;
    tr_status rc = index ? tr_part_ranges_check(stream, request, index, &part, err) : TR_OK;
    intent->generation = index ? tr_max(1, part ? generation_of(tr_path_name(part)) : 0)
                               : next_generation(request->path);
    return rc;
}

tr_status tr_parts_path(const tr_stream *stream, const char *index, int64_t generation,
                        tr_path *path, tr_error *err) {
    tr_arena arena = {0};
    const char *text = part_path(&arena, index, generation, stream->io_index);
    tr_status rc = text ? tr_path_printf(path, err, "%s", text) : tr_fail_memory(err);
    tr_arena_free(&arena);
    return rc;
}

tr_status tr_parts_describe(const tr_stream *stream, const tr_request *request, tr_output *output,
                            tr_error *err) {
    tr_arena *arena = &output->arena;
    int listed = stream->group->rank == 0 ? stream->io_count : 0;
    char **names = TR_NEW(arena, char *, listed);
    if (!names) return tr_fail_memory(err);
    for (int k = 0; k < listed; k++) {
        names[k] = part_path(arena, tr_path_name(output->path.text), output->intent.generation, k);
        if (!names[k]) return tr_fail_memory(err);
    }
    tr_status rc = tr_part_ranges_describe(stream, request, listed ? names : NULL, output, err);
    return rc == TR_OK ? tr_parts_path(stream, output->path.text, output->intent.generation,
                                       &output->file_path, err)
                       : rc;
}

tr_status tr_parts_publish(tr_stream *stream, const tr_output *output, int64_t records,
                           tr_path *backup, tr_error *err) {
    const tr_intent *intent = &output->intent;
    const char *index = output->path.text;
    tr_draft draft;
    tr_draft_options options = {.backend = stream->backend, .durable = output->durable};
    tr_status rc = tr_draft_create(&draft, index, &options, err);
    tr_open how =
        tr_site_open(stream, &stream->self, draft.path.text, TR_OPEN_CREATE, output->direct);
    how.name = index;
    how.draft = true;
    how.durable = output->durable;
    how.records = records;
    if (rc == TR_OK) rc = stream->backend->write_index(&how, &output->schema, output->parts, err);
    if (rc == TR_OK && backup) rc = note_backup(index, intent->generation, err);
    if (rc == TR_OK) rc = tr_draft_publish(&draft, backup, err);
    tr_draft_discard(&draft);
    tr_appended_note(stream);
    /* Under `extend`, an older generation may belong to a backup that left no note. */
    if (rc == TR_OK && intent->fresh && !backup && stream->config.exists == TR_EXISTS_REPLACE)
        remove_generations_before(stream->backend, index, intent->generation);
    return rc;
}
