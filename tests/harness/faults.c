/* A library to preload, which fails one allocation or one call on a file.
 *
 * The driver's mark "fault:KIND:N" arms it: the Nth call from then on fails, and is noted as
 * "N FUNCTION" in .job/faults. A further ":ERRNO" stands in for EIO, and ":0" kills the process
 * there. The mark "fault:off" disarms it, and if there were only M calls notes "M passed".
 *
 * KIND is "memory" for Tailrace's own allocations, "file" for calls by anyone on files below the
 * working directory, "change" for those of them that change something, or "write" for those that
 * store or sync. */
#undef _FILE_OFFSET_BITS /* Both names of each function are defined here. */
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define NEXT(name)                                                                                 \
    static __typeof__(name) *next;                                                                 \
    if (!next) *(void **)&next = dlsym(RTLD_NEXT, #name)

enum { OFF, MEMORY, WRITES, CHANGES, FILES }; /* Each kind of file call includes the last. */
static _Atomic int kind;
static _Atomic long remaining;
static long chosen;
static int notes = -1, file_code;
static char home[PATH_MAX];

static bool strikes(const char *function, int code) {
    if (--remaining != 0) return false;
    kind = OFF;
    dprintf(notes, "%ld %s\n", chosen, function);
    if (code == 0) (void)raise(SIGKILL);
    errno = code;
    return true;
}

static bool is_tailrace(const void *caller) {
    Dl_info place;
    return kind == MEMORY && dladdr(caller, &place) && strstr(place.dli_fname, "/libtailrace");
}

static bool is_at_home(const char *path, int least_kind) {
    return kind >= least_kind && !strstr(path, ".job/") &&
           (path[0] != '/' || strncmp(path, home, strlen(home)) == 0);
}

static bool is_open_at_home(int fd, int least_kind) {
    if (kind < least_kind) return false;
    char link[32], path[PATH_MAX] = "";
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && path[0] == '/' &&
           is_at_home(path, least_kind);
}

int access(const char *path, int mode) {
    NEXT(access);
    if (strncmp(path, "fault:", strlen("fault:")) != 0) return next(path, mode);
    if (kind != OFF) dprintf(notes, "%ld passed\n", chosen - remaining);
    kind = OFF;
    if (notes < 0) notes = open(".job/faults", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (!getcwd(home, sizeof home)) abort();
    char *end;
    remaining = chosen = strtol(path + strcspn(path, "0123456789"), &end, 10);
    file_code = *end ? (int)strtol(end + 1, NULL, 10) : EIO;
    if (chosen > 0)
        kind = strstr(path, ":memory:")   ? MEMORY
               : strstr(path, ":write:")  ? WRITES
               : strstr(path, ":change:") ? CHANGES
                                          : FILES;
    return 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations. */
#define ALLOCATES(type, name, parameters, arguments)                                               \
    type name parameters {                                                                         \
        NEXT(name);                                                                                \
        if (is_tailrace(__builtin_return_address(0)) && strikes(#name, ENOMEM)) return NULL;       \
        return next arguments;                                                                     \
    }

#define FAILS(type, name, parameters, arguments, concerned)                                        \
    type name parameters {                                                                         \
        NEXT(name);                                                                                \
        return concerned && strikes(#name, file_code) ? -1 : next arguments;                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define OPENS(name)                                                                                \
    int name(const char *path, int flags, ...) {                                                   \
        NEXT(name);                                                                                \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;                                  \
        va_end(rest);                                                                              \
        return is_at_home(path, flags & (O_CREAT | O_TRUNC) ? CHANGES : FILES) &&                  \
                       strikes(#name, file_code)                                                   \
                   ? -1                                                                            \
                   : next(path, flags, mode);                                                      \
    }

/* clang-format off */
ALLOCATES(void *, malloc, (size_t bytes), (bytes))
ALLOCATES(void *, calloc, (size_t count, size_t bytes), (count, bytes))
ALLOCATES(void *, realloc, (void *old, size_t bytes), (old, bytes))
ALLOCATES(void *, aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes))
ALLOCATES(char *, strdup, (const char *text), (text))

OPENS(open)
OPENS(open64)
FAILS(ssize_t, write, (int fd, const void *p, size_t n), (fd, p, n), is_open_at_home(fd, WRITES))
FAILS(ssize_t, writev, (int fd, const struct iovec *v, int n), (fd, v, n), is_open_at_home(fd, WRITES))
FAILS(ssize_t, pwrite, (int fd, const void *p, size_t n, off_t at), (fd, p, n, at), is_open_at_home(fd, WRITES))
FAILS(ssize_t, pwrite64, (int fd, const void *p, size_t n, off64_t at), (fd, p, n, at), is_open_at_home(fd, WRITES))
FAILS(ssize_t, pread, (int fd, void *p, size_t n, off_t at), (fd, p, n, at), is_open_at_home(fd, FILES))
FAILS(ssize_t, pread64, (int fd, void *p, size_t n, off64_t at), (fd, p, n, at), is_open_at_home(fd, FILES))
FAILS(int, ftruncate, (int fd, off_t size), (fd, size), is_open_at_home(fd, WRITES))
FAILS(int, ftruncate64, (int fd, off64_t size), (fd, size), is_open_at_home(fd, WRITES))
FAILS(int, fallocate64, (int fd, int how, off64_t at, off64_t n), (fd, how, at, n), is_open_at_home(fd, WRITES))
FAILS(int, fsync, (int fd), (fd), is_open_at_home(fd, WRITES))
FAILS(int, fdatasync, (int fd), (fd), is_open_at_home(fd, WRITES))
FAILS(int, flock, (int fd, int how), (fd, how), is_open_at_home(fd, FILES))
FAILS(int, fstat64, (int fd, struct stat64 *facts), (fd, facts), is_open_at_home(fd, FILES))
FAILS(int, stat64, (const char *path, struct stat64 *facts), (path, facts), is_at_home(path, FILES))
FAILS(int, lstat64, (const char *path, struct stat64 *facts), (path, facts), is_at_home(path, FILES))
FAILS(int, mkdir, (const char *path, mode_t mode), (path, mode), is_at_home(path, CHANGES))
FAILS(int, unlink, (const char *path), (path), is_at_home(path, CHANGES))
FAILS(int, unlinkat, (int fd, const char *path, int how), (fd, path, how), is_at_home(path, CHANGES))
FAILS(int, renameat2, (int a, const char *from, int b, const char *to, unsigned how), (a, from, b, to, how), is_at_home(to, CHANGES))
FAILS(ssize_t, copy_file_range, (int a, off64_t *from, int b, off64_t *to, size_t n, unsigned how), (a, from, b, to, n, how), is_open_at_home(b, CHANGES))
FAILS(int, link, (const char *from, const char *to), (from, to), is_at_home(to, WRITES))
FAILS(int, rename, (const char *from, const char *to), (from, to), is_at_home(to, WRITES))
/* clang-format on */

/* As on Linux, it fails only for what was written, and the descriptor is gone all the same. */
int close(int fd) {
    NEXT(close);
    bool concerned = is_open_at_home(fd, FILES) && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
    int result = next(fd);
    return concerned && strikes("close", file_code) ? -1 : result;
}
