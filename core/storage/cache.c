#include "storage/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Linux does not trust its cache for a name that is to be created exclusively. A directory cannot
 * be linked, so this call always fails, and the lookup is all that it does. */
void tr_cache_drop_name(const char *path) { (void)!link(".", path); }

void tr_cache_drop_names(tr_fs_kind kind, const char *path) {
    if (tr_fs_is_coherent(kind)) return;
    tr_path part, target;
    tr_error ignored; /* Opening the file will tell. */
    if (tr_path_printf(&part, &ignored, "%s", path) != TR_OK) return;
    for (char *slash = part.text; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        tr_cache_drop_name(part.text);
    }
    tr_cache_drop_name(path);
    if (tr_follow_links(path, &target, &ignored) == TR_OK && strcmp(target.text, path) != 0)
        tr_cache_drop_names(kind, target.text);
}

void tr_cache_refresh_names(const char *path) {
    if (!tr_path_is_coherent(path)) tr_cache_drop_names(TR_FS_OTHER, path);
}

/* A FUSE daemon may keep attributes of its own, until a read brings newer ones from the server.
 * Returns whether the server no longer has the file. */
static bool drop_contents(int fd) {
    char byte;
    struct statx facts;
    (void)posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    (void)posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
    ssize_t found = pread(fd, &byte, 1, 0);
    bool stale = found < 0 && errno == ESTALE;
    /* A read of a file that is thought to be empty never leaves the kernel, but a sync does. */
    if (found == 0) (void)fdatasync(fd);
    (void)statx(fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &facts);
    return stale;
}

/* Takes `folder` over. */
static void drop_members(int folder) {
    DIR *listing = fdopendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (entry->d_name[0] == '.') continue;
        (void)!linkat(folder, ".", folder, entry->d_name, 0);
        int fd = openat(folder, entry->d_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (fd < 0) continue;
        drop_contents(fd);
        close(fd);
    }
    (void)(listing ? closedir(listing) : close(folder));
}

/* Returns whether the name stands for a file that the server no longer has. */
static bool drop_file(tr_fs_kind kind, const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0) return errno == ESTALE;
    /* NFS checks a file's size and bytes whenever it is opened. */
    bool regular = S_ISREG(facts.st_mode) && kind != TR_FS_NFS;
    if (!regular && !S_ISDIR(facts.st_mode)) return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return errno == ESTALE;
    if (!regular) {
        drop_members(fd);
        return false;
    }
    bool stale = drop_contents(fd);
    close(fd);
    return stale;
}

/* A FUSE daemon may answer a lookup from a cache of its own, which nothing but time clears. If the
 * name is still stale after a minute, opening the file says so. */
static void drop_until_current(tr_fs_kind kind, const char *path) {
    enum { TRIES_A_SECOND = 20, MOST_TRIES = 60 * TRIES_A_SECOND };
    for (int tries = 0; drop_file(kind, path) && tries < MOST_TRIES; tries++) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / TRIES_A_SECOND}, NULL);
        tr_cache_drop_name(path);
    }
}

void tr_cache_drop(tr_fs_kind kind, const char *path) {
    if (tr_fs_is_coherent(kind)) return;
    tr_cache_drop_names(kind, path);
    drop_until_current(kind, path);
}

void tr_cache_drop_file(tr_fs_kind kind, const char *path) {
    if (tr_fs_is_coherent(kind)) return;
    tr_cache_drop_name(path);
    drop_until_current(kind, path);
}
