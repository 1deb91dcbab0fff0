#include "support/directory.h"

#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const struct dirent *tr_directory_next(DIR *listing) {
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) return entry;
    return NULL;
}

bool tr_directory_entry_is_directory(DIR *listing, const struct dirent *entry) {
    if (entry->d_type != DT_UNKNOWN) return entry->d_type == DT_DIR;
    struct stat facts;
    int fd = dirfd(listing);
    return fd >= 0 && fstatat(fd, entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(facts.st_mode);
}

tr_status tr_directory_check_replaceable(const tr_directory_format *format, const char *path,
                                         tr_error *err) {
    DIR *listing = opendir(path);
    if (!listing) return errno == ENOENT ? TR_OK : tr_fail_system(err, errno, "look at", path);
    int fd = dirfd(listing);
    bool foreign =
        fd < 0 || (tr_directory_next(listing) && faccessat(fd, format->marker, F_OK, 0) != 0);
    closedir(listing);
    if (!foreign) return TR_OK;
    return tr_fail(err, TR_ERR_IO,
                   "the directory %s is not %s output; move it, or choose another name", path,
                   format->name);
}

static bool join(char *path, const char *directory, const char *name) {
    return snprintf(path, PATH_MAX, "%s/%s", directory, name) < PATH_MAX;
}

/* The new output may lack the subdirectory that the file was in. */
static int move_file(const char *from, char *to) {
    if (rename(from, to) == 0) return 0;
    if (errno != ENOENT) return errno;
    for (char *slash = to; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        (void)mkdir(to, 0777);
    }
    return rename(from, to) == 0 ? 0 : errno;
}

/* Delete the format's files, move any others to `heir` if there is one, and remove the directory.
 */
static int dissolve(const tr_directory_format *format, const char *path, const char *heir) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    int code = listing || errno == ENOENT ? 0 : errno;
    if (!listing) {
        if (fd >= 0) close(fd);
        return code;
    }
    for (const struct dirent *entry; !code && (entry = tr_directory_next(listing));) {
        char source[PATH_MAX], target[PATH_MAX];
        if (!join(source, path, entry->d_name) || (heir && !join(target, heir, entry->d_name)))
            code = ENAMETOOLONG;
        else if (format->nested && tr_directory_entry_is_directory(listing, entry))
            code = dissolve(format, source, heir ? target : NULL);
        else if (format->is_own(entry->d_name))
            code = unlinkat(fd, entry->d_name, 0) == 0 ? 0 : errno;
        else if (heir)
            code = move_file(source, target);
    }
    closedir(listing);
    return code || rmdir(path) == 0 ? code : errno;
}

tr_status tr_directory_remove(const tr_directory_format *format, const char *path, tr_error *err) {
    int code = dissolve(format, path, NULL);
    if (code != ENOTEMPTY) return code ? tr_fail_system(err, code, "remove", path) : TR_OK;
    return tr_fail(err, TR_ERR_IO, "%s holds files that are not %s's; move them away", path,
                   format->name);
}

static int sync_all(const tr_directory_format *format, const char *path) {
    DIR *listing = opendir(path);
    if (!listing) return errno;
    int code = 0;
    for (const struct dirent *entry; !code && (entry = tr_directory_next(listing));) {
        char file[PATH_MAX];
        if (!join(file, path, entry->d_name))
            code = ENAMETOOLONG;
        else if (format->nested && tr_directory_entry_is_directory(listing, entry))
            code = sync_all(format, file);
        else if (format->is_own(entry->d_name))
            code = tr_file_sync(file);
    }
    closedir(listing);
    return code ? code : tr_file_sync(path);
}

/* Lustre and NFS cannot exchange two names. There the old output is NAME.replaced for a moment. */
static int replace_in_two_steps(const tr_directory_format *format, const char *from,
                                const char *to) {
    char aside[PATH_MAX + 16];
    (void)snprintf(aside, sizeof aside, "%s.replaced", to);
    int code = dissolve(format, aside, to);
    if (code || rename(to, aside) != 0) return code ? code : errno;
    if (rename(from, to) != 0) {
        code = errno;
        (void)rename(aside, to);
        return code;
    }
    dissolve(format, aside, to);
    return 0;
}

tr_status tr_directory_rename(const tr_directory_format *format, const char *from, const char *to,
                              bool durable, tr_error *err) {
    int code = durable ? sync_all(format, from) : 0;
    if (code) return tr_fail_system(err, code, "sync", from);
    if (rename(from, to) == 0) return TR_OK;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return tr_fail_system(err, errno, "give its name to", to);
    tr_status rc = tr_directory_check_replaceable(format, to, err);
    if (rc != TR_OK) return rc;
    /* Once the output is in place, the next write removes what is left of the old. */
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_EXCHANGE) == 0)
        dissolve(format, from, to);
    else
        code = replace_in_two_steps(format, from, to);
    return code ? tr_fail_system(err, code, "give its name to", to) : TR_OK;
}
