/* Checking a node-local checkpoint, one redundancy group at a time. */
#include "tool.h"

#include "base/message.h"
#include "checkpoint/layers.h"
#include "checkpoint/placement.h"

#include <stdlib.h>
#include <string.h>

typedef struct found_file {
    tr_rank_file_name name;
    const char *folder;
} found_file;

typedef struct survey {
    scrutiny how;
    decision *result;
    tr_arena *arena;
    tr_message files;     /* Of all the folders, sorted by name. */
    tr_message manifests; /* One for each group that was found. */
    bool recovers;
} survey;

static int by_name(const void *first, const void *second) {
    const tr_rank_file_name *a = first, *b = second;
    return a->kind != b->kind ? tr_compare(a->kind, b->kind) : tr_compare(a->number, b->number);
}

static int by_group(const void *a, const void *b) {
    return tr_compare(((const tr_manifest *)a)->group_number,
                      ((const tr_manifest *)b)->group_number);
}

static bool has_group(const survey *s, int number) {
    for (size_t i = 0; i < TR_ITEM_COUNT(s->manifests, tr_manifest); i++)
        if (TR_ITEMS(s->manifests, tr_manifest)[i].group_number == number) return true;
    return false;
}

/* Every node of a group has its manifest, so each is read once to look, and kept only if it is new.
 */
static void take_manifest(survey *s, const char *folder, const char *name) {
    tr_arena scratch = {0};
    tr_manifest m;
    tr_error problem;
    tr_status rc = tr_manifest_read_at(folder, name, &scratch, &m, &problem);
    bool is_new =
        rc == TR_OK && m.time_ns == s->result->manifest.time_ns && !has_group(s, m.group_number);
    tr_arena_free(&scratch);
    if (is_new) rc = tr_manifest_read_at(folder, name, s->arena, &m, &problem);
    if (is_new && rc == TR_OK) tr_message_append(&s->manifests, &m, sizeof m);
    /* That which commits the save has been judged already. */
    if (rc != TR_OK && strcmp(name, "manifest") != 0) note_problem(s->result, &problem);
}

static void take_folder(survey *s, const char *folder) {
    const char **names = NULL;
    size_t count = 0;
    tr_error problem;
    if (tr_directory_list(folder, s->arena, &names, &count, &problem) != TR_OK)
        note_problem(s->result, &problem);
    for (size_t i = 0; i < count; i++) {
        found_file file = {.folder = folder};
        if (tr_is_manifest_name(names[i])) take_manifest(s, folder, names[i]);
        if (tr_rank_file_recognise(names[i], &file.name))
            tr_message_append(&s->files, &file, sizeof file);
    }
}

static tr_status check_file(const survey *s, const found_file *found, int version,
                            const tr_rank_file *wanted, tr_error *err) {
    tr_path path;
    tr_layered_file *file = NULL;
    tr_status rc = tr_rank_file_path(found->folder, found->name, &path, err);
    if (rc == TR_OK) rc = tr_layered_open(path.text, wanted->bytes, &file, err);
    if (rc == TR_OK && s->how.checksums)
        rc = tr_layered_verify(file, version, wanted->checksum, NULL, err);
    tr_layered_close(file);
    return rc;
}

/* Whether some node has this file, sound. `node` is the one that wrote it. */
static bool is_sound(const survey *s, const tr_manifest *m, size_t rank_file, bool copy,
                     int64_t node) {
    tr_rank_file_name name = tr_rank_file_name_of(m, rank_file, copy);
    size_t count = TR_ITEM_COUNT(s->files, found_file);
    const found_file *all = TR_ITEMS(s->files, found_file),
                     *found = count ? bsearch(&name, all, count, sizeof *all, by_name) : NULL;
    tr_error problem;
    tr_path path;
    if (!found && !s->how.one_node && tr_rank_file_path("", name, &path, &problem) == TR_OK) {
        tr_fail(&problem, TR_ERR_NOT_FOUND, "%s, which node %lld wrote, is missing", path.text + 1,
                (long long)node);
        note_problem(s->result, &problem);
    }
    while (found && found > all && by_name(found - 1, &name) == 0) found--;
    bool sound = false;
    for (; found && found < all + count && by_name(found, &name) == 0; found++) {
        bool good = check_file(s, found, m->version, &m->rank_files[rank_file], &problem) == TR_OK;
        if (!good) note_problem(s->result, &problem);
        sound |= good;
    }
    return sound;
}

static tr_status judge_group(survey *s, const tr_manifest *m, tr_error *err) {
    decision *v = s->result;
    tr_placement placement;
    bool *present = TR_NEW(s->arena, bool, m->rank_file_count);
    tr_status rc =
        present ? tr_placement_recall(m, s->arena, &placement, err) : tr_fail_memory(err);
    for (size_t i = 0; rc == TR_OK && i < m->rank_file_count; i++) {
        present[i] = is_sound(s, m, i, false, m->rank_files[i].node);
        if (i >= m->data_count) continue;
        bool copied = tr_levels_have(m->levels, TR_PARTNER) &&
                      is_sound(s, m, i, true, m->rank_files[placement.partners[i]].node);
        tr_level needed = copied ? TR_PARTNER : TR_ERASURE;
        if (!present[i] && needed > v->source && !s->how.one_node) v->source = needed;
        present[i] |= copied;
        if (__builtin_add_overflow(v->bytes, m->rank_files[i].bytes, &v->bytes)) v->bytes = 0;
    }
    s->recovers &= rc == TR_OK && tr_placement_recovers(&placement, present);
    return rc;
}

tr_status judge_local(const sighting *folders, size_t count, scrutiny how, tr_arena *arena,
                      decision *v, tr_error *err) {
    survey s = {.how = how, .result = v, .arena = arena, .recovers = !how.one_node};
    for (size_t i = 0; i < count; i++) take_folder(&s, folders[i].path);
    size_t groups = TR_ITEM_COUNT(s.manifests, tr_manifest);
    tr_status rc = s.files.failed || s.manifests.failed ? tr_fail_memory(err) : TR_OK;
    if (s.files.size)
        qsort(s.files.data, TR_ITEM_COUNT(s.files, found_file), sizeof(found_file), by_name);
    if (groups) qsort(s.manifests.data, groups, sizeof(tr_manifest), by_group);
    for (size_t i = 0; rc == TR_OK && i < groups; i++)
        rc = judge_group(&s, TR_ITEMS(s.manifests, tr_manifest) + i, err);
    if (!how.one_node && groups < (size_t)v->manifest.groups) {
        tr_error problem;
        tr_fail(&problem, TR_ERR_NOT_FOUND, "%zu of its %d redundancy groups have no manifest here",
                (size_t)v->manifest.groups - groups, v->manifest.groups);
        note_problem(v, &problem);
        s.recovers = false;
    }
    if (v->problem_count) v->state = s.recovers ? DEGRADED : DAMAGED;
    tr_message_free(&s.files);
    tr_message_free(&s.manifests);
    return rc;
}
