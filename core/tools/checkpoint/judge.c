/* Checking one checkpoint's files against its manifest, as a restore would. */
#include "tool.h"

#include "checkpoint/file_sums.h"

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
        tr_manifest alone = {
            .version = v->manifest.version, .file_count = 1, .files = &v->manifest.files[i]};
        if (rc == TR_OK && how.checksums)
            rc = tr_files_sum(folder, &alone, (tr_sum_share){.shares = 1}, &sum, &problem);
        if (rc == TR_OK && how.checksums && tr_file_checksum(&alone, 0, sum) != saved->checksum)
            rc = tr_fail_checksum(path.text, &problem);
        if (rc != TR_OK) note_problem(v, &problem);
    }
    if (v->problem_count) v->state = DAMAGED;
}

tr_status judge(const sighting *folders, size_t count, scrutiny how, tr_arena *arena, decision *v,
                tr_error *err) {
    *v = (decision){0};
    for (const sighting *s = folders; s < folders + count; s++) {
        tr_error problem;
        if (s->status == TR_OK || s->status == TR_ERR_NOT_FOUND) continue;
        tr_fail(&problem, s->status, "%s", s->problem);
        note_problem(v, &problem);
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
    if (v->state == DAMAGED) note_problem(v, err);
    return TR_OK;
}
