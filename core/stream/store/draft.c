#include "stream/store/draft.h"

#include "stream/store/cache.h"
#include "stream/store/copy.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

tr_status tr_remove_output(const tr_backend *backend, const char *path, tr_error *err) {
    if (backend->remove) return backend->remove(path, err);
    return unlink(path) == 0 || errno == ENOENT ? TR_OK
                                                : tr_fail_system(err, errno, "remove", path);
}

static tr_status name_draft(const char *final, uint32_t number, tr_path *draft, tr_error *err) {
    return number ? tr_path_printf(draft, err, "%s.%08" PRIx32 ".partial", final, number)
                  : tr_path_printf(draft, err, "%s.partial", final);
}

tr_status tr_remove_drafts(const tr_backend *backend, const char *path, const tr_lock *lock,
                           tr_error *err) {
    if (!lock->abandoned) return TR_OK;
    tr_path final, draft;
    tr_status rc = tr_follow_links(path, &final, err);
    if (rc == TR_OK) rc = name_draft(final.text, lock->draft_number, &draft, err);
    return rc == TR_OK ? tr_remove_output(backend, draft.text, err) : rc;
}

/* A directory's layout is the default of the files that the backend creates in it. */
static int create(tr_draft *draft, const tr_layout *layout) {
    bool directory = draft->backend->traits & TR_IS_DIRECTORY;
    if (directory && mkdir(draft->path.text, 0777) != 0) return errno;
    int flags = directory ? O_RDONLY | O_DIRECTORY
                          : O_RDWR | O_CREAT | O_EXCL | (layout ? TR_LUSTRE_NO_LAYOUT : 0);
    draft->fd = open(draft->path.text, flags | O_CLOEXEC, 0666);
    if (draft->fd < 0) return errno;
    /* A refused layout is reported; the backend's own open then gives the file the default. */
    if (layout) draft->layout_errno = tr_lustre_set_layout(draft->fd, layout);
    return 0;
}

/* A link keeps pointing at the output, and a device or a stranger's directory is not replaced. */
static tr_status choose_final(tr_draft *draft, const char *path, tr_error *err) {
    struct stat facts;
    tr_status rc = tr_follow_links(path, &draft->final, err);
    if (rc != TR_OK || stat(path, &facts) != 0) return rc;
    draft->replaces = true;
    bool directory = draft->backend->traits & TR_IS_DIRECTORY;
    if (directory ? S_ISDIR(facts.st_mode) : S_ISREG(facts.st_mode)) return TR_OK;
    return tr_fail(err, TR_ERR_IO, "%s exists and is not a %s; choose another name", path,
                   directory ? "directory" : "regular file");
}

tr_status tr_draft_create(tr_draft *draft, const char *path, const tr_draft_options *options,
                          tr_error *err) {
    draft->backend = options->backend;
    draft->fd = draft->mode = -1;
    draft->exists = draft->replaces = false;
    draft->durable = options->durable;
    draft->layout_errno = 0;
    tr_path directory;
    tr_path_directory(path, &directory);
    tr_status rc = choose_final(draft, path, err);
    if (rc == TR_OK) rc = name_draft(draft->final.text, options->number, &draft->path, err);
    if (rc == TR_OK) rc = tr_make_directories(directory.text, options->durable, err);
    if (rc != TR_OK) return rc;
    int code, tries = 0;
    do code = create(draft, options->layout);
    while (tr_may_create_again(draft->path.text, code, &tries));
    if (code == EEXIST) {
        rc = tr_remove_output(draft->backend, draft->path.text, err);
        if (rc != TR_OK) return rc;
        code = create(draft, options->layout);
    }
    if (code == EEXIST) return tr_fail_busy(draft->final.text, err);
    if (code) {
        tr_fail_system(err, code, "create", path);
        return err->status = TR_ERR_IO;
    }
    draft->exists = true;
    draft->mode = tr_copy_permissions(options->model ? options->model : path, draft->fd);
    return TR_OK;
}

tr_status tr_draft_copy(tr_draft *draft, const char *from, tr_error *err) {
    const char *suffix = draft->backend->sidecar_suffix;
    if (draft->backend->traits & TR_IS_DIRECTORY)
        return tr_copy_directory(from, draft->path.text, err);
    tr_path old, new;
    tr_status rc = tr_copy_file(from, draft->path.text, err);
    if (rc != TR_OK || !suffix) return rc;
    rc = tr_path_printf(&old, err, "%s%s", from, suffix);
    if (rc == TR_OK) rc = tr_path_printf(&new, err, "%s%s", draft->path.text, suffix);
    return rc == TR_OK ? tr_copy_file(old.text, new.text, err) : rc;
}

static bool syncs(const tr_draft *draft) { return draft->durable || draft->replaces; }

static tr_status move(const tr_draft *draft, const char *from, const char *to, tr_error *err) {
    if (draft->backend->rename) return draft->backend->rename(from, to, syncs(draft), err);
    return rename(from, to) == 0 ? TR_OK : tr_fail_system(err, errno, "give its name to", to);
}

static tr_status name_backup(const tr_draft *draft, tr_path *backup, tr_error *err) {
    struct stat facts;
    for (int number = 1;; number++) {
        tr_status rc = tr_path_printf(backup, err, "%s.backup-%d", draft->final.text, number);
        if (rc != TR_OK) return rc;
        tr_cache_drop_name(backup->text);
        if (lstat(backup->text, &facts) != 0) return TR_OK;
    }
}

static tr_status keep_backup(const tr_draft *draft, tr_path *backup, tr_error *err) {
    tr_status rc = name_backup(draft, backup, err);
    /* With a second link, the final name is never absent. */
    if (rc != TR_OK || (!draft->backend->rename && link(draft->final.text, backup->text) == 0))
        return rc;
    return move(draft, draft->final.text, backup->text, err);
}

tr_status tr_draft_publish(tr_draft *draft, tr_path *backup, tr_error *err) {
    const char *name = draft->final.text;
    tr_status rc = TR_OK;
    if (draft->mode >= 0) (void)fchmod(draft->fd, (mode_t)draft->mode);
    /* EINVAL: this file system has no way to sync a directory. */
    if (syncs(draft) && fsync(draft->fd) != 0 && errno != EINVAL)
        rc = tr_fail_system(err, errno, "sync", name);
    if (rc == TR_OK && backup) rc = keep_backup(draft, backup, err);
    if (rc == TR_OK) rc = move(draft, draft->path.text, name, err);
    if (rc != TR_OK) return rc;
    draft->exists = false;
    tr_path directory;
    tr_path_directory(name, &directory);
    return draft->durable ? tr_sync_path(directory.text, err) : TR_OK;
}

void tr_draft_discard(tr_draft *draft) {
    tr_error ignored; /* The next run removes what is left. */
    if (draft->backend && draft->fd >= 0) close(draft->fd);
    if (draft->backend && draft->exists)
        tr_remove_output(draft->backend, draft->path.text, &ignored);
    draft->backend = NULL;
    draft->exists = false;
}
