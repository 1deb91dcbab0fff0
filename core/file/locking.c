#include "file/locking.h"

#include "file/discovery.h"
#include "storage/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

/* Asking for the number alone spares Lustre a question to every OST. */
static int inode_of(const tr_file_access *a, uint64_t *inode) {
    struct statx facts;
    const char *path = a->appended.path.text;
    if (!tr_fs_is_coherent(a->filesystem.kind)) tr_cache_drop_name(path);
    if (statx(AT_FDCWD, path, 0, STATX_INO, &facts) != 0) return errno;
    /* Not every FUSE file system keeps a file's number. */
    *inode = a->filesystem.kind == TR_FS_OTHER ? 1 : facts.stx_ino;
    return 0;
}

void tr_appended_note(tr_file_access *a) {
    if (a->appended.path.text[0] && a->group->rank == 0) (void)inode_of(a, &a->appended.inode);
}

tr_status tr_appended_check(tr_file_access *a, tr_error *err) {
    tr_appended *file = &a->appended;
    uint64_t inode = file->inode;
    int code = inode ? inode_of(a, &inode) : 0;
    bool is_there = code != ENOENT && code != ESTALE && inode == file->inode;
    if (is_there && !tr_lease_is_lost(file->lock.lease)) return TR_OK;
    file->inode = 0;
    tr_lock_release(&file->lock);
    if (is_there)
        return tr_fail(
            err, TR_ERR_IO,
            "another job took the file over while this one did not answer, as when it is "
            "suspended; give each job a file name of its own");
    return tr_fail(err, TR_ERR_IO,
                   "the file or its folder was removed, renamed or replaced while records were "
                   "being appended, so the earlier ones are not there; leave both alone while the "
                   "job runs");
}

void tr_appended_release(tr_file_access *a) {
    tr_lock_release(&a->appended.lock);
    a->appended.path.text[0] = '\0';
    a->appended.inode = 0;
}

tr_status tr_output_lock(tr_output *o, const tr_output_policy *policy, bool *busy, tr_error *err) {
    tr_file_access *a = o->access;
    const char *path = o->path.text;
    tr_lock *lock = a->settings.record_dimension ? &a->appended.lock : &o->lock;
    tr_status rc = tr_appended_check(a, err);
    tr_refresh(a, path);
    if (rc == TR_OK && !lock->held) {
        rc = tr_lock_take(lock, path, a->settings.hints.durable || a->context->defers_sync, err);
        *busy = lock->busy;
        if (lock->busy && a->settings.record_dimension)
            tr_fail(err, rc,
                    "another stream or program is writing it; give each stream, rank and job that "
                    "appends a file name of its own, or wait for the other to end");
        if (rc == TR_OK) rc = tr_remove_tempfiles(a->backend, path, lock, err);
    }
    if (rc == TR_OK) rc = policy->decide(policy->context, &o->mode, err);
    if (rc != TR_OK) return rc;
    if (!o->mode.fresh) tr_appended_note(a);
    if (!tr_mode_has_tempfile(&o->mode)) return TR_OK;
    o->mode.tempfile_number =
        a->group->nodes > 1 && !tr_access_splits(a) ? tr_tempfile_number() : 0;
    tr_lock_note(lock, o->mode.tempfile_number);
    return TR_OK;
}
