#include "adios2/directory.h"

#include "support/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_numbered(const char *name, const char *stem) {
    size_t length = strlen(stem);
    return strncmp(name, stem, length) == 0 && name[length] &&
           !name[length + strspn(name + length, "0123456789")];
}

static bool is_own(const char *name) {
    return is_numbered(name, "data.") || is_numbered(name, "md.") || is_numbered(name, "mmd.") ||
           strcmp(name, "md.idx") == 0 || strcmp(name, "profiling.json") == 0 ||
           strcmp(name, ".bpversion") == 0;
}

static const char *next_name(DIR *listing) {
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

tr_status tr_bp_check_replaceable(const char *path, tr_error *err) {
    DIR *listing = opendir(path);
    if (!listing) return errno == ENOENT ? TR_OK : tr_fail_system(err, errno, "look at", path);
    int fd = dirfd(listing);
    bool foreign = fd < 0 || (next_name(listing) && faccessat(fd, "md.idx", F_OK, 0) != 0);
    closedir(listing);
    if (!foreign) return TR_OK;
    return tr_fail(err, TR_ERR_IO,
                   "the directory %s is not ADIOS2 output; move it, or choose another name", path);
}

/* Delete BP's files, move any others to `heir` if there is one, and remove the directory. */
static int dissolve(const char *path, const char *heir) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    int code = listing || errno == ENOENT ? 0 : errno;
    if (!listing) {
        if (fd >= 0) close(fd);
        return code;
    }
    for (const char *name; !code && (name = next_name(listing));) {
        char target[2 * PATH_MAX];
        if (is_own(name)) {
            code = unlinkat(fd, name, 0) == 0 ? 0 : errno;
        } else if (heir) {
            (void)snprintf(target, sizeof target, "%s/%s", heir, name);
            code = renameat(fd, name, AT_FDCWD, target) == 0 ? 0 : errno;
        }
    }
    closedir(listing);
    return code || rmdir(path) == 0 ? code : errno;
}

tr_status tr_bp_remove(const char *path, tr_error *err) {
    int code = dissolve(path, NULL);
    if (code != ENOTEMPTY) return code ? tr_fail_system(err, code, "remove", path) : TR_OK;
    return tr_fail(err, TR_ERR_IO, "%s holds files that are not ADIOS2's; move them away", path);
}

static int sync_all(const char *path) {
    DIR *listing = opendir(path);
    if (!listing) return errno;
    int code = 0;
    for (const char *name; !code && (name = next_name(listing));) {
        char file[2 * PATH_MAX];
        (void)snprintf(file, sizeof file, "%s/%s", path, name);
        if (is_own(name)) code = tr_file_sync(file);
    }
    closedir(listing);
    return code ? code : tr_file_sync(path);
}

/* Lustre and NFS cannot exchange two names. There the old output is NAME.replaced for a moment. */
static int replace_in_two_steps(const char *from, const char *to) {
    char aside[PATH_MAX + 16];
    (void)snprintf(aside, sizeof aside, "%s.replaced", to);
    int code = dissolve(aside, to);
    if (code || rename(to, aside) != 0) return code ? code : errno;
    if (rename(from, to) != 0) {
        code = errno;
        (void)rename(aside, to);
        return code;
    }
    dissolve(aside, to);
    return 0;
}

tr_status tr_bp_rename(const char *from, const char *to, bool durable, tr_error *err) {
    int code = durable ? sync_all(from) : 0;
    if (code) return tr_fail_system(err, code, "sync", from);
    if (rename(from, to) == 0) return TR_OK;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return tr_fail_system(err, errno, "give its name to", to);
    tr_status rc = tr_bp_check_replaceable(to, err);
    if (rc != TR_OK) return rc;
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_EXCHANGE) == 0)
        dissolve(from, to); /* The output is in place, and the next write removes what is left. */
    else
        code = replace_in_two_steps(from, to);
    return code ? tr_fail_system(err, code, "give its name to", to) : TR_OK;
}
