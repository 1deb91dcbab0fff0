#include "stream/store/draft.h"

#include "stream/store/claim.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

tr_status tr_remove_output(const tr_backend *backend, const char *path, tr_error *err) {
    if (backend->remove) return backend->remove(path, err);
    return unlink(path) == 0 || errno == ENOENT ? TR_OK
                                                : tr_fail_system(err, errno, "remove", path);
}

/* Its layout is the default of the files that the backend creates in it. */
static int create_directory(tr_draft *draft, const tr_layout *layout) {
    if (mkdir(draft->path.text, 0777) != 0) return errno;
    if (!layout) return 0;
    int fd = open(draft->path.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    draft->layout_errno = fd < 0 ? errno : tr_lustre_set_layout(fd, layout);
    if (fd >= 0) close(fd);
    return 0;
}

static int create(tr_draft *draft, const tr_layout *layout) {
    if (draft->backend->traits & TR_IS_DIRECTORY) return create_directory(draft, layout);
    int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
    draft->fd = open(draft->path.text, flags | (layout ? TR_LUSTRE_NO_LAYOUT : 0), 0666);
    if (draft->fd < 0) return errno;
    /* A refused layout is reported; the backend's own open then gives the file the default. */
    if (layout) draft->layout_errno = tr_lustre_set_layout(draft->fd, layout);
    return 0;
}

/* A link keeps pointing at the output, and a device or a stranger's directory is not replaced. */
static tr_status choose_final(tr_draft *draft, const char *path, tr_error *err) {
    struct stat facts;
    tr_status rc = tr_follow_links(path, &draft->final, err);
    if (rc != TR_OK) return rc;
    bool directory = draft->backend->traits & TR_IS_DIRECTORY;
    if (stat(path, &facts) == 0 && !(directory ? S_ISDIR(facts.st_mode) : S_ISREG(facts.st_mode)))
        return tr_fail(err, TR_ERR_IO, "%s exists and is not a %s; choose another name", path,
                       directory ? "directory" : "regular file");
    return tr_path_printf(&draft->path, err, "%s.partial", draft->final.text);
}

tr_status tr_draft_create(tr_draft *draft, const tr_backend *backend, const char *path,
                          const tr_layout *layout, bool durable, tr_error *err) {
    draft->backend = backend;
    draft->fd = -1;
    draft->exists = false;
    draft->layout_errno = 0;
    tr_path directory;
    tr_path_directory(path, &directory);
    tr_status rc = choose_final(draft, path, err);
    if (rc == TR_OK) rc = tr_make_directories(directory.text, durable, err);
    if (rc != TR_OK) return rc;
    int code = create(draft, layout);
    if (code == EEXIST) {
        rc = tr_remove_output(backend, draft->path.text, err);
        if (rc != TR_OK) return rc;
        code = create(draft, layout);
    }
    if (code == EEXIST) return tr_fail_busy(draft->final.text, err);
    if (code) {
        tr_fail_system(err, code, "create", path);
        return err->status = TR_ERR_IO;
    }
    draft->exists = true;
    return TR_OK;
}

static tr_status move(const tr_draft *draft, const char *from, const char *to, bool durable,
                      tr_error *err) {
    if (draft->backend->rename) return draft->backend->rename(from, to, durable, err);
    return rename(from, to) == 0 ? TR_OK : tr_fail_system(err, errno, "give its name to", to);
}

static tr_status keep_backup(const tr_draft *draft, bool durable, tr_path *backup, tr_error *err) {
    tr_status rc = TR_OK;
    struct stat facts;
    int number = 1;
    do rc = tr_path_printf(backup, err, "%s.backup-%d", draft->final.text, number++);
    while (rc == TR_OK && lstat(backup->text, &facts) == 0);
    /* With a second link, the final name is never absent. */
    if (rc != TR_OK || (!draft->backend->rename && link(draft->final.text, backup->text) == 0))
        return rc;
    return move(draft, draft->final.text, backup->text, durable, err);
}

tr_status tr_draft_publish(tr_draft *draft, bool durable, tr_path *backup, tr_error *err) {
    tr_status rc = TR_OK;
    if (durable && draft->fd >= 0 && fsync(draft->fd) != 0)
        rc = tr_fail_system(err, errno, "sync", draft->final.text);
    if (rc == TR_OK && backup) rc = keep_backup(draft, durable, backup, err);
    if (rc == TR_OK) rc = move(draft, draft->path.text, draft->final.text, durable, err);
    if (rc != TR_OK) return rc;
    draft->exists = false;
    tr_path directory;
    tr_path_directory(draft->final.text, &directory);
    return durable ? tr_sync_path(directory.text, err) : TR_OK;
}

void tr_draft_discard(tr_draft *draft) {
    tr_error ignored; /* The next run removes what is left. */
    if (draft->exists) tr_remove_output(draft->backend, draft->path.text, &ignored);
    if (draft->backend && draft->fd >= 0) close(draft->fd);
    draft->backend = NULL;
    draft->exists = false;
}
