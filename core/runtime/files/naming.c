/* A new file that takes several writes is complete before it gets its name, as any other is. */
#include "runtime/files/state.h"

#include "file/discovery.h"

#include <unistd.h>

tr_status tr_file_withhold(tr_file *f, tr_error *err) {
    tr_file_access *a = &f->accesses[TR_ACCESS_FIXED];
    struct {
        uint32_t number;
        bool replaces;
    } found = {0};
    tr_status rc = tr_discover(a, f->path, false, err);
    if (rc == TR_OK && f->group->rank == 0) {
        tr_refresh(a, f->path);
        found.number = tr_tempfile_number();
        found.replaces = access(f->path, F_OK) == 0;
        rc = tr_lock_take(&f->lock, f->path, a->settings.hints.durable, err);
        if (rc == TR_OK) rc = tr_remove_tempfiles(a->backend, f->path, &f->lock, err);
        if (rc == TR_OK) tr_lock_note(&f->lock, found.number);
        if (rc == TR_OK) rc = tr_tempfile_name(f->path, found.number, &f->current_path, err);
        if (rc != TR_OK) tr_lock_release(&f->lock);
    }
    rc = tr_group_agree(f->group, rc, err);
    if (rc != TR_OK) return rc;
    tr_group_broadcast(f->group, &found, sizeof found);
    tr_group_broadcast(f->group, &f->current_path, sizeof f->current_path);
    f->tempfile_number = found.number;
    f->unnamed = true;
    /* Otherwise a power cut could leave the name with neither file's bytes. */
    for (int i = 0; i < TR_ACCESSES; i++) f->accesses[i].syncs_always = found.replaces;
    return TR_OK;
}

static tr_status publish(const tr_file *f, tr_error *err) {
    const tr_file_access *a = &f->accesses[TR_ACCESS_FIXED];
    tr_tempfile temp = {0};
    tr_tempfile_options options = {.backend = a->backend,
                                   .is_directory = tr_access_traits(a) & TR_IS_DIRECTORY,
                                   .number = f->tempfile_number,
                                   .durable = a->settings.hints.durable || a->context->defers_sync,
                                   .written = true};
    tr_status rc = tr_tempfile_create(&temp, f->path, &options, err);
    if (rc == TR_OK) rc = tr_tempfile_publish(&temp, NULL, err);
    tr_tempfile_discard(&temp);
    return rc;
}

tr_status tr_file_release(tr_file *f, tr_status rc, tr_error *err) {
    TR_ALSO(rc, err, tr_file_pause(f, next));
    for (int i = 0; i < TR_ACCESSES; i++) {
        TR_ALSO(rc, err, tr_access_sync(&f->accesses[i], next));
        f->accesses[i].syncs_always = false;
    }
    rc = tr_group_agree(f->group, rc, err);
    if (f->group->rank == 0) {
        tr_error ignored; /* The next run removes what is left. */
        if (rc == TR_OK) rc = publish(f, err);
        if (rc != TR_OK) tr_remove_output(f->accesses->backend, f->current_path.text, &ignored);
        tr_lock_release(&f->lock);
    }
    rc = tr_group_follow(f->group, rc, err);
    f->unnamed = false;
    f->exists = rc == TR_OK;
    TR_ALSO(rc, err, tr_path_printf(&f->current_path, next, "%s", f->path));
    return rc;
}
