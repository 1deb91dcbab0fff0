#include "storage/directory.h"

#include "storage/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <tailrace/backend.h>
#include <time.h>
#include <unistd.h>

bool tr_may_create_again(const char *path, int code, int *tries) {
    enum { MOST_TRIES = 30 };
    if (code != ENOENT && code != ESTALE) return false;
    if (++*tries > MOST_TRIES || tr_path_is_coherent(path)) return false;
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    tr_path directory;
    tr_path_directory(path, &directory);
    tr_cache_drop_names(TR_FS_OTHER, directory.text);
    return true;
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
    while ((code = mkdir(directory, 0777) == 0 ? 0 : errno) &&
           tr_may_create_again(directory, code, &tries)) {
        /* The parent may be one that this node remembered, and another has removed. */
        if (code == ESTALE) (void)tr_make_directories(parent.text, durable, err);
    }
    /* Another node has just made it, and this one remembers that it was not there. */
    if (code == EEXIST) tr_cache_drop_name(directory);
    if (code && code != EEXIST) {
        tr_fail_system(err, code, "create the directory", directory);
        return err->status = TR_ERR_IO;
    }
    return durable ? tr_sync_path(parent.text, err) : TR_OK;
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
