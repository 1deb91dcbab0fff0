/* Checking one checkpoint's files against its manifest, as a restore would. */
#include "tool.h"

#include "checkpoint/file.h"
#include "checkpoint/placement.h"

static void note(decision *v, const tr_error *problem) {
    if (v->problem_count < SHOWN_PROBLEMS) v->problems[v->problem_count] = *problem;
    v->problem_count++;
}

static void judge_global(const char *folder, scrutiny how, decision *v) {
    v->source = TR_GLOBAL;
    for (size_t i = 0; i < v->manifest.file_count; i++) {
        const tr_saved_file *saved = &v->manifest.files[i];
        tr_error problem;
        tr_path path;
        tr_stored_file file = {0};
        uint64_t sum = 0;
        v->bytes += saved->bytes;
        tr_status rc = tr_path_printf(&path, &problem, "%s/%s", folder, saved->path);
        if (rc == TR_OK) rc = tr_stored_file_open(&file, path.text, saved->bytes, &problem);
        tr_stored_file_close(&file);
        if (rc == TR_OK && how.checksums) rc = tr_files_sum(folder, saved, 1, 0, 1, &sum, &problem);
        if (rc == TR_OK && how.checksums && sum != saved->checksum)
            rc = tr_fail_checksum(path.text, &problem);
        if (rc != TR_OK) note(v, &problem);
    }
    if (v->problem_count) v->state = DAMAGED;
}

/* Each is by rank file, and then whether it is the partner's copy. */
typedef struct listing {
    bool seen[2], sound[2];
} listing;

static void take_listing(const char *folder, scrutiny how, tr_arena *arena, listing *listings,
                         decision *v) {
    const tr_manifest *m = &v->manifest;
    const char **names = NULL;
    size_t count = 0, rank_file;
    bool copy;
    tr_error problem;
    if (tr_directory_list(folder, arena, &names, &count, &problem) != TR_OK) note(v, &problem);
    for (size_t i = 0; i < count; i++) {
        if (!tr_rank_file_recognise(names[i], m, &rank_file, &copy)) continue;
        tr_path path;
        tr_stored_file file = {0};
        tr_status rc = tr_rank_file_path(folder, m->ranks, rank_file, copy, &path, &problem);
        if (rc == TR_OK)
            rc = how.checksums
                     ? tr_stored_file_verify(&file, path.text, &m->rank_files[rank_file], &problem)
                     : tr_stored_file_open(&file, path.text, m->rank_files[rank_file].bytes,
                                           &problem);
        tr_stored_file_close(&file);
        listings[rank_file].seen[copy] = true;
        listings[rank_file].sound[copy] |= rc == TR_OK;
        if (rc != TR_OK) note(v, &problem);
    }
}

static void note_missing(const tr_placement *placement, const listing *listings, decision *v) {
    const tr_manifest *m = &v->manifest;
    for (size_t rank_file = 0; rank_file < m->rank_file_count; rank_file++) {
        bool copied = rank_file < (size_t)m->ranks && tr_levels_have(m->levels, TR_PARTNER);
        for (int copy = 0; copy <= copied; copy++) {
            tr_path name;
            tr_error problem;
            if (listings[rank_file].seen[copy] ||
                tr_rank_file_path("", m->ranks, rank_file, copy, &name, &problem) != TR_OK)
                continue;
            tr_fail(
                &problem, TR_ERR_NOT_FOUND, "%s, which node %lld wrote, is missing", name.text + 1,
                (long long)m->rank_files[copy ? (size_t)placement->partners[rank_file] : rank_file]
                    .node);
            note(v, &problem);
        }
    }
}

static tr_status judge_local(const sighting *folders, size_t count, scrutiny how, tr_arena *arena,
                             decision *v, tr_error *err) {
    const tr_manifest *m = &v->manifest;
    tr_placement placement;
    listing *listings = TR_NEW(arena, listing, m->rank_file_count);
    bool *present = TR_NEW(arena, bool, m->rank_file_count);
    tr_status rc = listings && present ? tr_placement_make(m, true, arena, &placement, err)
                                       : tr_fail_memory(err);
    if (rc != TR_OK) return rc;
    for (size_t i = 0; i < count; i++) take_listing(folders[i].path, how, arena, listings, v);
    if (!how.one_node) note_missing(&placement, listings, v);
    for (size_t rank_file = 0; rank_file < m->rank_file_count; rank_file++) {
        const listing *s = &listings[rank_file];
        present[rank_file] = s->sound[0] || s->sound[1];
        if (rank_file >= (size_t)m->ranks) continue;
        tr_level needed = s->sound[0] ? TR_LOCAL : s->sound[1] ? TR_PARTNER : TR_ERASURE;
        if (needed > v->source && !how.one_node) v->source = needed;
        if (__builtin_add_overflow(v->bytes, m->rank_files[rank_file].bytes, &v->bytes))
            v->bytes = 0;
    }
    if (v->problem_count)
        v->state = !how.one_node && tr_placement_recovers(&placement, present) ? DEGRADED : DAMAGED;
    return TR_OK;
}

tr_status judge(const sighting *folders, size_t count, scrutiny how, tr_arena *arena, decision *v,
                tr_error *err) {
    *v = (decision){0};
    for (const sighting *s = folders; s < folders + count; s++) {
        tr_error problem;
        if (s->status == TR_OK || s->status == TR_ERR_NOT_FOUND) continue;
        tr_fail(&problem, s->status, "%s", s->problem);
        note(v, &problem);
    }
    if (folders->status != TR_OK) { /* Those with a manifest come first. */
        v->state = v->problem_count ? DAMAGED : UNCOMMITTED;
        return TR_OK;
    }
    tr_status rc = tr_manifest_read(folders->path, arena, &v->manifest, err);
    if (rc == TR_OK && folders->folder.kind == TR_FOLDER_ENGINE) v->state = UNCHECKED;
    if (rc == TR_OK && folders->folder.kind == TR_FOLDER_GLOBAL)
        judge_global(folders->path, how, v);
    if (rc == TR_OK && folders->folder.kind == TR_FOLDER_LOCAL)
        rc = judge_local(folders, count, how, arena, v, err);
    if (rc == TR_OK || rc == TR_ERR_MEMORY) return rc;
    v->state = rc == TR_ERR_NOT_FOUND ? UNCOMMITTED : DAMAGED; /* A running job may remove it. */
    if (v->state == DAMAGED) note(v, err);
    return TR_OK;
}
