#include "storage/copy.h"

#include "base/arith.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

int tr_copy_permissions(const char *model, int fd) {
    static const char access_list[] = "system.posix_acl_access";
    struct stat facts;
    if (stat(model, &facts) != 0) return -1;
    mode_t mode = facts.st_mode & (S_ISDIR(facts.st_mode) ? 07777 : 0777);
    char list[4096];
    ssize_t bytes = getxattr(model, access_list, list, sizeof list);
    if (bytes > 0) (void)fsetxattr(fd, access_list, list, (size_t)bytes, 0);
    /* Rights that were meant for one group must not go to another. */
    if (fchown(fd, (uid_t)-1, facts.st_gid) != 0 && errno == EPERM)
        mode &= ~(mode_t)S_IRWXG | mode << 3;
    mode_t meanwhile = mode | (S_ISDIR(facts.st_mode) ? S_IRWXU : S_IRUSR | S_IWUSR);
    (void)fchmod(fd, meanwhile);
    return meanwhile == mode ? -1 : (int)mode;
}

static int copy_bytes(int from, int to) {
    for (;;) {
        ssize_t copied = copy_file_range(from, NULL, to, NULL, TR_GIB, 0);
        if (copied == 0) return fsync(to) == 0 ? 0 : errno;
        if (copied < 0 && errno != EINTR) return errno;
    }
}

tr_status tr_copy_file(const char *from, const char *to, tr_error *err) {
    int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0) return tr_fail_system(err, errno, "copy", from);
    int target = open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int code = target < 0 ? errno : copy_bytes(source, target);
    int mode = code ? -1 : tr_copy_permissions(from, target);
    if (mode >= 0) (void)fchmod(target, (mode_t)mode);
    if (target >= 0 && close(target) != 0 && !code) code = errno;
    close(source);
    return code ? tr_fail_system(err, code, "copy", from) : TR_OK;
}

tr_status tr_copy_directory(const char *from, const char *to, tr_error *err) {
    DIR *listing = opendir(from);
    if (!listing) return tr_fail_system(err, errno, "copy", from);
    tr_status rc = TR_OK;
    for (const struct dirent *entry; rc == TR_OK && (entry = readdir(listing));) {
        tr_path source, target;
        struct stat facts;
        rc = tr_path_printf(&source, err, "%s/%s", from, entry->d_name);
        if (rc == TR_OK) rc = tr_path_printf(&target, err, "%s/%s", to, entry->d_name);
        if (rc != TR_OK || strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        if (stat(source.text, &facts) == 0 && S_ISREG(facts.st_mode))
            rc = tr_copy_file(source.text, target.text, err);
        else if (lstat(source.text, &facts) == 0 && S_ISDIR(facts.st_mode))
            rc = mkdir(target.text, (facts.st_mode & 07777) | S_IRWXU) == 0
                     ? tr_copy_directory(source.text, target.text, err)
                     : tr_fail_system(err, errno, "copy", source.text);
    }
    closedir(listing);
    return rc;
}
