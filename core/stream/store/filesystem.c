#include "stream/store/filesystem.h"

#include "stream/store/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

enum { FUSE_MAGIC = 0x65735546 };

static tr_fs_kind kind_of(uint32_t magic) {
    switch (magic) {
    case 0x0BD00BD0: return TR_FS_LUSTRE;
    case 0x47504653: return TR_FS_GPFS;
    case 0xDA05AD10: return TR_FS_DAOS;
    case 0x6969: return TR_FS_NFS;
    case 0xEF53:     /* ext2 to ext4 */
    case 0x58465342: /* XFS */
    case 0x9123683E: /* Btrfs */
    case 0x2FC12FC1: /* ZFS */
    case 0x01021994: /* tmpfs */
    case 0x794C7630: /* overlay */ return TR_FS_LOCAL;
    default: return TR_FS_OTHER;
    }
}

/* The kernel gives every FUSE file system the same number, so the table of mounts has to tell. Of
 * the mounts on the way to a directory, the last one listed is the one that is seen. */
static bool is_dfuse(const char *directory) {
    tr_path real;
    FILE *table = realpath(directory, real.text) ? setmntent("/proc/self/mounts", "re") : NULL;
    if (!table) return false;
    bool found = false;
    struct mntent mount;
    char line[2 * PATH_MAX];
    while (getmntent_r(table, &mount, line, sizeof line)) {
        size_t length = strcmp(mount.mnt_dir, "/") == 0 ? 0 : strlen(mount.mnt_dir);
        if (strncmp(real.text, mount.mnt_dir, length) == 0 && strchr("/", real.text[length]))
            found = strcmp(mount.mnt_type, "fuse.daos") == 0;
    }
    endmntent(table);
    return found;
}

const char *tr_fs_name(tr_fs_kind kind) {
    static const char *const names[] = {"local", "lustre", "gpfs", "nfs", "daos", "other"};
    return names[kind];
}

bool tr_path_is_coherent(const char *path) {
    tr_path parent;
    tr_path_directory(path, &parent);
    struct statfs facts;
    if (statfs(parent.text, &facts) == 0) return tr_fs_is_coherent(kind_of((uint32_t)facts.f_type));
    return strcmp(parent.text, path) != 0 && tr_path_is_coherent(parent.text);
}

tr_filesystem tr_filesystem_of(const char *directory) {
    struct statfs facts;
    if (statfs(directory, &facts) != 0) {
        tr_path parent;
        tr_path_directory(directory, &parent);
        if (strcmp(parent.text, directory) != 0) return tr_filesystem_of(parent.text);
        return (tr_filesystem){.kind = TR_FS_OTHER};
    }
    tr_filesystem found = {.kind = kind_of((uint32_t)facts.f_type)};
    if (facts.f_type == FUSE_MAGIC && is_dfuse(directory)) found.kind = TR_FS_DAOS;
    if (found.kind == TR_FS_GPFS) found.stripe_bytes = facts.f_bsize;
    if (found.kind == TR_FS_LUSTRE && tr_lustre_layout(directory, &found.layout))
        found.stripe_bytes = found.layout.stripe_bytes;
    return found;
}

tr_status tr_path_printf(tr_path *path, tr_error *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vsnprintf(path->text, sizeof path->text, format, args);
    va_end(args);
    if (length >= 0 && (size_t)length < sizeof path->text) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE, "the path %.80s... is too long; shorten it", path->text);
}

const char *tr_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void tr_path_directory(const char *path, tr_path *directory) {
    int length = (int)(tr_path_name(path) - path);
    while (length > 1 && path[length - 1] == '/') length--;
    (void)snprintf(directory->text, sizeof directory->text, "%.*s", length ? length : 1,
                   length ? path : ".");
}

tr_status tr_follow_links(const char *start, tr_path *path, tr_error *err) {
    enum { MOST_LINKS = 40 };
    tr_status rc = tr_path_printf(path, err, "%s", start);
    for (int links = 0; rc == TR_OK && links < MOST_LINKS; links++) {
        tr_path from = *path, target;
        int length = (int)readlink(from.text, target.text, sizeof target.text);
        if (length <= 0) return TR_OK;
        while (length > 1 && target.text[length - 1] == '/') length--;
        int directory = target.text[0] == '/' ? 0 : (int)(tr_path_name(from.text) - from.text);
        rc = tr_path_printf(path, err, "%.*s%.*s", directory, from.text, length, target.text);
    }
    return rc == TR_OK ? tr_fail_system(err, ELOOP, "create", start) : rc;
}

bool tr_may_create_again(const char *path, int code, int *tries) {
    enum { MOST_TRIES = 30 };
    if (code != ENOENT || ++*tries > MOST_TRIES || tr_path_is_coherent(path)) return false;
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    tr_path directory;
    tr_path_directory(path, &directory);
    tr_cache_drop_name(directory.text);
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
    do code = mkdir(directory, 0777) == 0 ? 0 : errno;
    while (tr_may_create_again(directory, code, &tries));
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
