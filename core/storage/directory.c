#include "storage/directory.h"

#include "storage/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tailrace/backend.h>
#include <time.h>
#include <unistd.h>

/* GlusterFS takes a mkdir() back if another node looks the name up meanwhile. Both nodes then
 * believe that the directory exists. If this fails, the caller's next try says why. */
static void make_again(const char *directory) {
    struct stat facts;
    tr_path parent;
    tr_error ignored;
    tr_path_directory(directory, &parent);
    if (stat(directory, &facts) == 0 || strcmp(parent.text, directory) == 0) return;
    make_again(parent.text);
    if (mkdir(directory, 0777) == 0) (void)tr_sync_path(parent.text, &ignored);
}

bool tr_may_create_again(const char *path, int code, int *tries) {
    enum { MOST_TRIES = 30 };
    if (code != ENOENT && code != ESTALE) return false;
    if (++*tries > MOST_TRIES || tr_path_is_coherent(path)) return false;
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    tr_path directory;
    tr_path_directory(path, &directory);
    tr_cache_drop_names(TR_FS_OTHER, directory.text);
    make_again(directory.text);
    return true;
}

static int make_directory(const char *directory) {
    struct stat facts;
    if (mkdir(directory, 0777) == 0) return 0;
    if (errno != EEXIST) return errno;
    /* Another node has just made it, and this one remembers that it was not there. */
    tr_cache_drop_name(directory);
    return lstat(directory, &facts) == 0 ? 0 : errno;
}

tr_status tr_make_directories(const char *directory, bool durable, tr_error *err) {
    struct stat facts;
    if (stat(directory, &facts) == 0) return TR_OK;
    tr_path parent;
    tr_path_directory(directory, &parent);
    if (strcmp(parent.text, directory) != 0) {
        tr_status rc = tr_make_directories(parent.text, durable, err);
        if (rc != TR_OK) return rc;
    }
    int code, tries = 0;
    do code = make_directory(directory);
    while (tr_may_create_again(directory, code, &tries));
    if (code) {
        tr_fail_system(err, code, "create the directory", directory);
        return err->status = TR_ERR_IO;
    }
    return durable ? tr_sync_path(parent.text, err) : TR_OK;
}

tr_status tr_make_scratch_file(const char *directory, tr_path *name, int *fd, tr_error *err) {
    tr_status rc = tr_make_directories(directory, false, err);
    if (rc != TR_OK) return rc;
    int code, tries = 0;
    do {
        rc = tr_path_printf(name, err, "%s/tailrace-staging-XXXXXX", directory);
        if (rc != TR_OK) return rc;
        *fd = mkostemp(name->text, O_CLOEXEC);
        code = *fd < 0 ? errno : 0;
    } while (tr_may_create_again(name->text, code, &tries));
    return code ? tr_fail_system(err, code, "create a file for staging in", directory) : TR_OK;
}

tr_status tr_sync_path(const char *path, tr_error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    /* EINVAL: this file system has no way to sync a directory. */
    int code = fd < 0 || (fsync(fd) != 0 && errno != EINVAL) ? errno : 0;
    if (fd >= 0) close(fd);
    return code ? tr_fail_system(err, code, "sync", path) : TR_OK;
}

tr_status tr_sync_name(const char *path, tr_error *err) {
    tr_path directory;
    tr_path_directory(path, &directory);
    return tr_sync_path(directory.text, err);
}

tr_status tr_publish(const char *from, const char *to, bool durable, tr_error *err) {
    tr_status rc = durable ? tr_sync_path(from, err) : TR_OK;
    if (rc == TR_OK && rename(from, to) != 0)
        rc = tr_fail_system(err, errno, "give its name to", to);
    return rc == TR_OK && durable ? tr_sync_name(to, err) : rc;
}
