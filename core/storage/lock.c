#include "storage/lock.h"

#include "storage/cache.h"
#include "storage/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_name(int fd, const char *path) {
    struct stat own, named;
    if (!tr_path_is_coherent(path)) tr_cache_drop_name(path);
    return fstat(fd, &own) == 0 && stat(path, &named) == 0 && own.st_ino == named.st_ino;
}

/* Some file systems refuse flock() and have byte-range locks. All their clients then use those. */
static int try_locking(int fd) {
    if (flock(fd, LOCK_EX | LOCK_NB) == 0) return 0;
    if (errno == EWOULDBLOCK) return EBUSY;
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(fd, F_OFD_SETLK, &whole) == 0) return 0;
    return errno == EAGAIN || errno == EACCES ? EBUSY : ENOSYS;
}

static tr_status contend(tr_lock *lock, const char *directory, tr_error *err) {
    int code = try_locking(lock->fd);
    lock->busy = code == EBUSY;
    if (lock->busy || (code == 0 && !tr_locks_are_local(directory))) return TR_OK;
    tr_status rc = tr_lease_take(lock->path.text, sizeof lock->tempfile_number, !lock->abandoned,
                                 &lock->lease, err);
    /* If the file is gone, its holder has just finished. */
    lock->busy = rc == TR_OK && !lock->lease && has_name(lock->fd, lock->path.text);
    return rc;
}

static int open_lock(tr_lock *lock) {
    int flags = O_RDWR | O_NOFOLLOW | O_CLOEXEC, code, tries = 0;
    do {
        lock->fd = open(lock->path.text, flags | O_CREAT | O_EXCL, 0666);
        code = lock->fd < 0 ? errno : 0;
    } while (tr_may_create_again(lock->path.text, code, &tries));
    lock->abandoned = code == EEXIST;
    if (!lock->abandoned) return code;
    lock->fd = open(lock->path.text, flags);
    return lock->fd < 0 ? errno : 0;
}

static void close_lock(tr_lock *lock) {
    tr_lease_release(lock->lease);
    close(lock->fd);
    lock->lease = NULL;
    lock->held = false;
}

tr_status tr_lock_take(tr_lock *lock, const char *path, bool durable, tr_error *err) {
    enum { MOST_TRIES = 8 };
    tr_path directory, final;
    tr_path_directory(path, &directory);
    lock->busy = false;
    lock->lease = NULL;
    tr_status rc = tr_make_directories(directory.text, durable, err);
    if (rc == TR_OK) rc = tr_follow_links(path, &final, err);
    if (rc == TR_OK) rc = tr_path_printf(&lock->path, err, "%s.writing", final.text);
    if (rc != TR_OK) return rc;
    tr_path_directory(final.text, &directory);
    for (int tries = 0; rc == TR_OK && !lock->busy && !lock->held && tries < MOST_TRIES; tries++) {
        if (open_lock(lock) == ENOENT) continue;
        if (lock->fd < 0) break; /* If the output cannot be written either, that will tell why. */
        rc = contend(lock, directory.text, err);
        /* The writer before may have removed the file between the two calls. */
        lock->held = rc == TR_OK && !lock->busy && has_name(lock->fd, lock->path.text);
        if (!lock->held) close_lock(lock);
    }
    lock->abandoned &= lock->held;
    size_t bytes = sizeof lock->tempfile_number;
    if (!lock->abandoned || pread(lock->fd, &lock->tempfile_number, bytes, 0) != (ssize_t)bytes)
        lock->tempfile_number = 0;
    return lock->busy ? tr_fail_busy(final.text, err) : rc;
}

void tr_lock_note(tr_lock *lock, uint32_t tempfile_number) {
    /* Without the note, a kill only leaves a temporary file behind. */
    if (lock->held && tempfile_number != lock->tempfile_number &&
        pwrite(lock->fd, &tempfile_number, sizeof tempfile_number, 0) > 0)
        lock->tempfile_number = tempfile_number;
}

tr_status tr_fail_busy(const char *path, tr_error *err) {
    return tr_fail(
        err, TR_ERR_IO,
        "another writer is creating or changing %s; give each stream, rank and job that writes "
        "alone a file name of its own",
        path);
}

void tr_lock_release(tr_lock *lock) {
    if (!lock->held) return;
    /* If the folder was removed meanwhile, the name may be another writer's by now. */
    if (has_name(lock->fd, lock->path.text) && !tr_lease_is_lost(lock->lease))
        unlink(lock->path.text);
    close_lock(lock);
}
