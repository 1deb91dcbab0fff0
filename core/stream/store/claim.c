#include "stream/store/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_name(int fd, const char *path) {
    struct stat own, named;
    return fstat(fd, &own) == 0 && stat(path, &named) == 0 && own.st_ino == named.st_ino;
}

tr_status tr_claim_take(tr_claim *claim, const char *path, bool durable, tr_error *err) {
    enum { MOST_TRIES = 8 };
    tr_path directory, final;
    tr_path_directory(path, &directory);
    tr_status rc = tr_make_directories(directory.text, durable, err);
    if (rc == TR_OK) rc = tr_follow_links(path, &final, err);
    if (rc == TR_OK) rc = tr_path_printf(&claim->path, err, "%s.writing", final.text);
    for (int tries = 0; rc == TR_OK && !claim->held && tries < MOST_TRIES; tries++) {
        claim->fd = open(claim->path.text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (claim->fd < 0) break; /* Creating the draft will tell why. */
        if (flock(claim->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
            rc = tr_fail_busy(final.text, err);
        /* The writer before may have removed the file between the two calls. */
        claim->held = rc == TR_OK && has_name(claim->fd, claim->path.text);
        if (!claim->held) close(claim->fd);
    }
    return rc;
}

tr_status tr_fail_busy(const char *path, tr_error *err) {
    return tr_fail(err, TR_ERR_IO,
                   "another writer is creating %s right now; give each stream, rank and job that "
                   "writes alone a file name of its own",
                   path);
}

void tr_claim_release(tr_claim *claim) {
    if (!claim->held) return;
    unlink(claim->path.text);
    close(claim->fd);
    claim->held = false;
}
