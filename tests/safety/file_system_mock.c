/* A library to preload, which makes every folder named "shared" another kind of file system.
 *
 * MOCK_MAGIC is what statfs() says of it, and MOCK_MOUNTS a file that stands for the table of
 * mounts. With MOCK_FLOCK, every flock() and lock of an open file fails with that errno, or with 0
 * succeeds without locking. With MOCK_MKDIR, a process's first mkdir() of each directory in it is
 * taken back, and has that errno. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define NEXT(name)                                                                                 \
    static __typeof__(name) *next;                                                                 \
    if (!next) *(void **)&next = dlsym(RTLD_NEXT, #name)

int statfs64(const char *path, struct statfs64 *facts) {
    NEXT(statfs64);
    char real[PATH_MAX];
    const char *magic = getenv("MOCK_MAGIC");
    int result = next(path, facts);
    if (result == 0 && magic && realpath(path, real) && strstr(real, "/shared"))
        facts->f_type = strtol(magic, NULL, 0);
    return result;
}

FILE *setmntent(const char *path, const char *mode) {
    NEXT(setmntent);
    const char *mounts = getenv("MOCK_MOUNTS");
    return next(mounts ? mounts : path, mode);
}

int mkdir(const char *path, mode_t mode) {
    NEXT(mkdir);
    static char lost[1 << 16];
    char line[PATH_MAX];
    const char *code = getenv("MOCK_MKDIR");
    (void)snprintf(line, sizeof line, "<%s>", path);
    int result = next(path, mode);
    if (result != 0 || !code || !strstr(path, "shared/") || strstr(lost, line)) return result;
    rmdir(path);
    strncat(lost, line, sizeof lost - strlen(lost) - 1);
    errno = (int)strtol(code, NULL, 10);
    return errno ? -1 : 0;
}

int flock(int fd, int operation) {
    NEXT(flock);
    const char *code = getenv("MOCK_FLOCK");
    if (!code) return next(fd, operation);
    errno = (int)strtol(code, NULL, 10);
    return errno ? -1 : 0;
}

int fcntl64(int fd, int command, ...) {
    NEXT(fcntl64);
    if (command == F_OFD_SETLK && getenv("MOCK_FLOCK")) return flock(fd, LOCK_EX);
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    return next(fd, command, argument);
}
