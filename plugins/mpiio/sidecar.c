/* NAME and NAME.json cannot be renamed in one step. So while data files change their names, their
 * sidecars are parked under the data's inode numbers, which renaming does not change. NAME.json
 * thus never describes another file, and where a kill left none, the parked one is found. */
#include "mpiio/sidecar.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SIDECAR_BYTES = 1 << 30, SUFFIX_BYTES = 64 };

typedef struct names {
    char directory[PATH_MAX + SUFFIX_BYTES], sidecar[PATH_MAX + SUFFIX_BYTES];
    char temporary[PATH_MAX + SUFFIX_BYTES], parked[PATH_MAX + SUFFIX_BYTES];
    bool exists;
} names;

/* The sidecar lies beside the data, and not beside a link to it. */
static names names_of(const char *path) {
    names out;
    char real[PATH_MAX];
    struct stat facts = {0};
    out.exists = realpath(path, real) && stat(real, &facts) == 0;
    if (out.exists) path = real;
    const char *slash = strrchr(path, '/');
    int folder = slash ? (int)(slash + 1 - path) : 0;
    (void)snprintf(out.directory, sizeof out.directory, "%.*s.", folder, path);
    (void)snprintf(out.sidecar, sizeof out.sidecar, "%s.json", path);
    (void)snprintf(out.temporary, sizeof out.temporary, "%s.json.partial", path);
    (void)snprintf(out.parked, sizeof out.parked, "%.*s.tailrace-%llu.json", folder, path,
                   (unsigned long long)facts.st_ino);
    return out;
}

tr_status tr_raw_load(const char *path, char **text, size_t *bytes, tr_error *err) {
    names name = names_of(path);
    int fd = open(name.sidecar, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT) fd = open(name.parked, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return tr_fail(err, TR_ERR_CORRUPT,
                       "%s, which describes the raw file, is missing; keep the two together",
                       name.sidecar);
    struct stat facts = {0};
    int code = fd < 0 || fstat(fd, &facts) != 0 ? errno : 0;
    if (facts.st_size > MAX_SIDECAR_BYTES) code = EFBIG;
    *bytes = (size_t)facts.st_size;
    *text = code ? NULL : malloc(*bytes + 1);
    if (!code) code = *text ? tr_file_read(fd, 0, *text, facts.st_size) : ENOMEM;
    if (fd >= 0) close(fd);
    return code ? tr_fail_system(err, code, "read", name.sidecar) : TR_OK;
}

/* A sidecar holds attributes, so it is as private as the one that it replaces, or else as the data.
 * A file system that has no permissions may refuse. */
static void inherit_permissions(const char *path, const char *old, const char *data) {
    struct stat facts;
    if (stat(old, &facts) != 0 && stat(data, &facts) != 0) return;
    (void)chown(path, (uid_t)-1, facts.st_gid);
    (void)chmod(path, facts.st_mode & 0666);
}

static int write_text(const char *path, const char *text, size_t bytes) {
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0) return errno;
    int code = tr_file_write(fd, 0, text, (int64_t)bytes);
    return close(fd) != 0 && !code ? errno : code;
}

tr_status tr_raw_save(const char *path, const tr_raw_description *description, bool durable,
                      tr_error *err) {
    names name = names_of(path);
    char *text;
    size_t bytes = 0;
    tr_status rc = tr_raw_print(description, &text, &bytes, err);
    int code = rc == TR_OK ? write_text(name.temporary, text, bytes) : 0;
    free(text);
    if (rc != TR_OK) return rc;
    if (!code) inherit_permissions(name.temporary, name.sidecar, path);
    rc = code ? tr_fail_system(err, code, "write", name.sidecar)
              : tr_publish(name.temporary, name.sidecar, durable, err);
    if (rc != TR_OK) unlink(name.temporary);
    return rc;
}

static int move_if_present(const char *from, const char *to) {
    return rename(from, to) == 0 || errno == ENOENT ? 0 : errno;
}

static int remove_if_present(const char *path) {
    return unlink(path) == 0 || errno == ENOENT ? 0 : errno;
}

tr_status tr_raw_rename(const char *from, const char *to, bool durable, tr_error *err) {
    names fresh = names_of(from), old = names_of(to);
    if (old.exists) inherit_permissions(fresh.sidecar, old.sidecar, to);
    int code = move_if_present(fresh.sidecar, fresh.parked);
    if (!code)
        code =
            old.exists ? move_if_present(old.sidecar, old.parked) : remove_if_present(old.sidecar);
    if (!code && durable) code = tr_file_sync(old.directory);
    if (!code && rename(from, to) != 0) code = errno;
    if (code) {
        move_if_present(fresh.parked, fresh.sidecar);
        if (old.exists) move_if_present(old.parked, old.sidecar);
        return tr_fail_system(err, code, "give its name to", to);
    }
    code = move_if_present(fresh.parked, old.sidecar);
    if (old.exists) remove_if_present(old.parked);
    return code ? tr_fail_system(err, code, "give its name to", old.sidecar) : TR_OK;
}

tr_status tr_raw_remove(const char *path, tr_error *err) {
    struct stat facts;
    int code = 0;
    if (lstat(path, &facts) != 0 || !S_ISLNK(facts.st_mode)) {
        names name = names_of(path);
        remove_if_present(name.temporary);
        if (name.exists) remove_if_present(name.parked);
        code = remove_if_present(name.sidecar);
    }
    if (!code) code = remove_if_present(path);
    return code ? tr_fail_system(err, code, "remove", path) : TR_OK;
}
