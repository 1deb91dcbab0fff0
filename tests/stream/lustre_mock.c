/* A library to preload, which makes the folder "lustre" answer as Lustre's client does.
 *
 * A layout is the bytes of lustre_user.h's structures, kept in .job/layouts/INODE. A file without
 * one has the folder's, .job/layouts/default. There are 12 targets, and one pool, "flash". */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#define NEXT(name)                                                                                 \
    static __typeof__(name) *next;                                                                 \
    if (!next) *(void **)&next = dlsym(RTLD_NEXT, #name)

enum { TARGETS = 12, SIZE_AT = 24, COUNT_AT = 28, POOL_AT = 32, V3_BYTES = 48 };
enum { OVERSTRIPING = 0x200 };

static int undecided = -1; /* The file that was created with O_LOV_DELAY_CREATE. */

static bool on_lustre(const char *path) {
    char here[4096];
    if (getcwd(here, sizeof here) && strncmp(path, here, strlen(here)) == 0 && path[strlen(here)])
        path += strlen(here) + 1;
    return strncmp(path, "lustre", strlen("lustre")) == 0;
}

static const char *layout_of(const struct stat *facts) {
    static char path[64];
    (void)snprintf(path, sizeof path, ".job/layouts/%ju", (uintmax_t)facts->st_ino);
    return path;
}

static int fail(int code) {
    errno = code;
    return -1;
}

int statfs64(const char *path, struct statfs64 *facts) {
    NEXT(statfs64);
    int result = next(path, facts);
    if (result == 0 && on_lustre(path)) facts->f_type = 0x0BD00BD0;
    return result;
}

int open64(const char *path, int flags, ...) {
    NEXT(open64);
    va_list rest;
    va_start(rest, flags);
    int fd = next(path, flags, flags & O_CREAT ? va_arg(rest, mode_t) : 0);
    va_end(rest);
    struct stat facts;
    if (fd < 0 || !on_lustre(path) || fstat(fd, &facts) != 0) return fd;
    if (flags & O_EXCL) unlink(layout_of(&facts)); /* Its inode may have been another file's. */
    if (flags & (O_WRONLY | O_RDWR))
        undecided = (flags & (O_NOCTTY | FASYNC)) == (O_NOCTTY | FASYNC) ? fd : -1;
    return fd;
}

static int set_stripe(int fd, const char *request) {
    uint32_t magic, size;
    uint16_t count;
    memcpy(&magic, request, sizeof magic);
    memcpy(&size, request + SIZE_AT, sizeof size);
    memcpy(&count, request + COUNT_AT, sizeof count);
    bool pooled = magic == 0x0BD30BD0;
    struct stat facts;
    if (fstat(fd, &facts) != 0) return -1;
    if (fd != undecided && !S_ISDIR(facts.st_mode)) return fail(EEXIST);
    if ((!pooled && magic != 0x0BD10BD0) || size % 65536 != 0) return fail(EINVAL);
    if (pooled && strcmp(request + POOL_AT, "flash") != 0) return fail(EINVAL);
    size = size ? size : 1 << 20;
    uint32_t pattern;
    memcpy(&pattern, request + sizeof magic, sizeof pattern);
    count = count > TARGETS && !(pattern & OVERSTRIPING) ? TARGETS : count ? count : 1;
    char layout[V3_BYTES];
    size_t bytes = pooled ? V3_BYTES : POOL_AT;
    memcpy(layout, request, bytes);
    memcpy(layout + SIZE_AT, &size, sizeof size);
    memcpy(layout + COUNT_AT, &count, sizeof count);
    FILE *file = fopen(layout_of(&facts), "we");
    if (!file) return -1;
    (void)fwrite(layout, 1, bytes, file);
    return fclose(file);
}

int ioctl(int fd, unsigned long request, ...) {
    NEXT(ioctl);
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    return request == _IOW('f', 154, long) ? set_stripe(fd, argument) : next(fd, request, argument);
}

/* As on Lustre and NFS, these are record locks over the whole file. */
int flock(int fd, int operation) {
    int type = operation & LOCK_UN ? F_UNLCK : operation & LOCK_EX ? F_WRLCK : F_RDLCK;
    struct flock whole = {.l_type = (short)type, .l_whence = SEEK_SET};
    return fcntl(fd, operation & LOCK_NB ? F_OFD_SETLK : F_OFD_SETLKW, &whole);
}

ssize_t getxattr(const char *path, const char *name, void *value, size_t size) {
    NEXT(getxattr);
    if (!on_lustre(path) || strcmp(name, "lustre.lov") != 0) return next(path, name, value, size);
    struct stat facts;
    if (stat(path, &facts) != 0) return -1;
    FILE *file = fopen(layout_of(&facts), "re");
    if (!file) file = fopen(".job/layouts/default", "re");
    if (!file) return fail(ENODATA);
    size_t bytes = fread(value, 1, size, file);
    (void)fclose(file);
    return (ssize_t)bytes;
}
