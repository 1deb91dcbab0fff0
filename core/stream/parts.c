/* Split output. I/O rank k keeps its part of every variable, as a 1-D variable, in
 * FILE.parts/GENERATION-k.EXT. FILE is an index over them, and is renamed last: until then readers
 * see the old generation whole. */
#include "stream/output.h"

#include "base/error.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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

/* The highest generation beside `index`. Removes those below `oldest_kept`. */
static int64_t sweep(const tr_backend *backend, const char *index, int64_t oldest_kept) {
    tr_path folder, file;
    tr_error ignored;
    DIR *listing =
        tr_path_printf(&folder, &ignored, "%s.parts", index) == TR_OK ? opendir(folder.text) : NULL;
    int64_t highest = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        int64_t generation = generation_of(entry->d_name);
        highest = tr_max(highest, generation);
        if (generation == 0 || generation >= oldest_kept ||
            tr_path_printf(&file, &ignored, "%s/%s", folder.text, entry->d_name) != TR_OK)
            continue;
        tr_remove_output(backend, file.text, &ignored);
    }
    if (listing) closedir(listing);
    return highest;
}

tr_status tr_parts_decide(const tr_stream *stream, const tr_request *request, void *index,
                          tr_intent *intent, tr_error *err) {
    intent->generation = index ? 0 : sweep(stream->backend, request->path, 0) + 1;
    const char *part = NULL;
    tr_status rc = index ? tr_part_ranges_check(stream, request, index, &part, err) : TR_OK;
    if (part) intent->generation = generation_of(tr_path_name(part));
    intent->generation = tr_max(1, intent->generation);
    return rc;
}

tr_status tr_parts_describe(const tr_stream *stream, const tr_request *request, tr_output *output,
                            tr_error *err) {
    tr_arena *arena = &output->arena;
    int listed = stream->group->rank == 0 ? stream->io_count : 0;
    const char *mine =
        part_path(arena, output->path.text, output->intent.generation, stream->io_index);
    char **names = TR_NEW(arena, char *, listed);
    if (!mine || !names) return tr_fail_memory(err);
    for (int k = 0; k < listed; k++) {
        names[k] = part_path(arena, tr_path_name(output->path.text), output->intent.generation, k);
        if (!names[k]) return tr_fail_memory(err);
    }
    tr_status rc = tr_part_ranges_describe(stream, request, listed ? names : NULL, output, err);
    return rc == TR_OK ? tr_path_printf(&output->file_path, err, "%s", mine) : rc;
}

tr_status tr_parts_publish(const tr_stream *stream, const tr_output *output, int64_t records,
                           tr_path *backup, tr_error *err) {
    const tr_stream_config *config = &stream->config;
    tr_draft draft;
    tr_status rc =
        tr_draft_create(&draft, stream->backend, output->path.text, NULL, config->durable, err);
    tr_open how =
        tr_site_open(stream, &stream->self, draft.path.text, TR_OPEN_CREATE, output->direct);
    how.name = output->path.text;
    how.records = records;
    if (rc == TR_OK) rc = stream->backend->write_index(&how, &output->schema, output->parts, err);
    if (rc == TR_OK) rc = tr_draft_publish(&draft, config->durable, backup, err);
    tr_draft_discard(&draft);
    /* Under `extend`, an older generation may belong to a backup. */
    if (rc == TR_OK && output->intent.fresh && !backup && config->exists == TR_EXISTS_REPLACE)
        sweep(stream->backend, output->path.text, output->intent.generation);
    return rc;
}
