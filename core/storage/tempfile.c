#include "storage/tempfile.h"

#include "base/arith.h"
#include "storage/cache.h"
#include "storage/copy.h"
#include "storage/directory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

tr_status tr_remove_output(const tr_backend *backend, const char *path, tr_error *err) {
    if (backend->remove) return backend->remove(path, err);
    return unlink(path) == 0 || errno == ENOENT ? TR_OK
                                                : tr_fail_system(err, errno, "remove", path);
}

static tr_status name_tempfile(const char *final, uint32_t number, tr_path *temp, tr_error *err) {
    return number ? tr_path_printf(temp, err, "%s.%08" PRIx32 ".partial", final, number)
                  : tr_path_printf(temp, err, "%s.partial", final);
}

uint32_t tr_tempfile_number(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint32_t)tr_mix((uint64_t)now.tv_sec, now.tv_nsec) | 1;
}

tr_status tr_tempfile_name(const char *path, uint32_t number, tr_path *name, tr_error *err) {
    tr_path final;
    tr_status rc = tr_follow_links(path, &final, err);
    return rc == TR_OK ? name_tempfile(final.text, number, name, err) : rc;
}

tr_status tr_remove_tempfiles(const tr_backend *backend, const char *path, const tr_lock *lock,
                              tr_error *err) {
    if (!lock->abandoned) return TR_OK;
    tr_path temp;
    tr_status rc = tr_tempfile_name(path, lock->tempfile_number, &temp, err);
    return rc == TR_OK ? tr_remove_output(backend, temp.text, err) : rc;
}

static int reopen(tr_tempfile *temp) {
    temp->fd = open(temp->path.text, O_RDONLY | O_CLOEXEC);
    return temp->fd < 0 ? errno : 0;
}

/* A directory's layout is the default of the files that the backend creates in it. */
static int create(tr_tempfile *temp, const tr_layout *layout) {
    bool directory = temp->is_directory;
    if (directory && mkdir(temp->path.text, 0777) != 0) return errno;
    int flags = directory ? O_RDONLY | O_DIRECTORY
                          : O_RDWR | O_CREAT | O_EXCL | (layout ? TR_LUSTRE_NO_LAYOUT : 0);
    temp->fd = open(temp->path.text, flags | O_CLOEXEC, 0666);
    if (temp->fd < 0) return errno;
    /* A refused layout is reported; the backend's own open then gives the file the default. */
    if (layout) temp->layout_errno = tr_lustre_set_layout(temp->fd, layout);
    return 0;
}

/* A link keeps pointing at the output, and a device or another program's directory is not replaced.
 */
static tr_status choose_final(tr_tempfile *temp, const char *path, tr_error *err) {
    struct stat facts;
    tr_status rc = tr_follow_links(path, &temp->final, err);
    if (rc != TR_OK || stat(path, &facts) != 0) return rc;
    temp->replaces = true;
    bool directory = temp->is_directory;
    if (directory ? S_ISDIR(facts.st_mode) : S_ISREG(facts.st_mode)) return TR_OK;
    return tr_fail(err, TR_ERR_IO, "%s exists and is not a %s; choose another name", path,
                   directory ? "directory" : "regular file");
}

tr_status tr_tempfile_create(tr_tempfile *temp, const char *path,
                             const tr_tempfile_options *options, tr_error *err) {
    temp->backend = options->backend;
    temp->is_directory = options->is_directory;
    temp->fd = temp->mode = -1;
    temp->exists = temp->replaces = false;
    temp->durable = options->durable;
    temp->layout_errno = 0;
    tr_path directory;
    tr_path_directory(path, &directory);
    tr_status rc = choose_final(temp, path, err);
    if (rc == TR_OK) rc = name_tempfile(temp->final.text, options->number, &temp->path, err);
    if (rc == TR_OK) rc = tr_make_directories(directory.text, options->durable, err);
    if (rc != TR_OK) return rc;
    int code, tries = 0;
    do code = options->written ? reopen(temp) : create(temp, options->layout);
    while (tr_may_create_again(temp->path.text, code, &tries));
    if (code == EEXIST) {
        rc = tr_remove_output(temp->backend, temp->path.text, err);
        if (rc != TR_OK) return rc;
        code = create(temp, options->layout);
    }
    if (code == EEXIST) return tr_fail_busy(temp->final.text, err);
    if (code) {
        tr_fail_system(err, code, "create", path);
        return err->status = TR_ERR_IO;
    }
    temp->exists = true;
    temp->mode = tr_copy_permissions(options->model ? options->model : path, temp->fd);
    return TR_OK;
}

tr_status tr_tempfile_copy(tr_tempfile *temp, const char *from, tr_error *err) {
    const char *suffix = temp->backend->sidecar_suffix;
    if (temp->is_directory) return tr_copy_directory(from, temp->path.text, err);
    tr_path old, new;
    tr_status rc = tr_copy_file(from, temp->path.text, err);
    if (rc != TR_OK || !suffix) return rc;
    rc = tr_path_printf(&old, err, "%s%s", from, suffix);
    if (rc == TR_OK) rc = tr_path_printf(&new, err, "%s%s", temp->path.text, suffix);
    return rc == TR_OK ? tr_copy_file(old.text, new.text, err) : rc;
}

static bool syncs(const tr_tempfile *temp) { return temp->durable || temp->replaces; }

static tr_status move(const tr_tempfile *temp, const char *from, const char *to, tr_error *err) {
    if (temp->backend->rename) return temp->backend->rename(from, to, syncs(temp), err);
    return tr_publish(from, to, false, err);
}

static tr_status name_backup(const tr_tempfile *temp, tr_path *backup, tr_error *err) {
    struct stat facts;
    for (int number = 1;; number++) {
        tr_status rc = tr_path_printf(backup, err, "%s.backup-%d", temp->final.text, number);
        if (rc != TR_OK) return rc;
        if (!tr_path_is_coherent(backup->text)) tr_cache_drop_name(backup->text);
        if (lstat(backup->text, &facts) != 0) return TR_OK;
    }
}

static tr_status keep_backup(const tr_tempfile *temp, tr_path *backup, tr_error *err) {
    tr_status rc = name_backup(temp, backup, err);
    /* With a second link, the final name is never absent. */
    if (rc != TR_OK || (!temp->backend->rename && link(temp->final.text, backup->text) == 0))
        return rc;
    return move(temp, temp->final.text, backup->text, err);
}

tr_status tr_tempfile_publish(tr_tempfile *temp, tr_path *backup, tr_error *err) {
    const char *name = temp->final.text;
    tr_status rc = TR_OK;
    if (temp->mode >= 0) (void)fchmod(temp->fd, (mode_t)temp->mode);
    /* EINVAL: this file system has no way to sync a directory. */
    if (syncs(temp) && fsync(temp->fd) != 0 && errno != EINVAL)
        rc = tr_fail_system(err, errno, "sync", name);
    if (rc == TR_OK && backup) rc = keep_backup(temp, backup, err);
    if (rc == TR_OK) rc = move(temp, temp->path.text, name, err);
    if (rc != TR_OK) return rc;
    temp->exists = false;
    return temp->durable ? tr_sync_name(name, err) : TR_OK;
}

void tr_tempfile_discard(tr_tempfile *temp) {
    tr_error ignored; /* The next run removes what is left. */
    if (temp->backend && temp->fd >= 0) close(temp->fd);
    if (temp->backend && temp->exists) tr_remove_output(temp->backend, temp->path.text, &ignored);
    temp->backend = NULL;
    temp->exists = false;
}
