#include "storage/lease.h"

#include "base/error.h"
#include "storage/cache.h"
#include "storage/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

/* The holder looks at the token once a second, and has several chances to answer. */
enum { WAIT_SECONDS = 5 };

struct tr_lease {
    uint64_t token;
    int64_t offset;
    tr_fs_kind kind;
    sem_t released;
    pthread_t thread;
    tr_path path;
};

/* Both open the file anew, because only then does a node that caches see another's write. */
static bool is_challenged(const tr_lease *lease) {
    tr_cache_drop_file(lease->kind, lease->path.text);
    int fd = open(lease->path.text, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0) return false;
    uint64_t found;
    bool differs = pread(fd, &found, sizeof found, lease->offset) == (ssize_t)sizeof found &&
                   found != lease->token;
    close(fd);
    return differs;
}

static void claim(const tr_lease *lease) {
    int fd = open(lease->path.text, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0) return;
    if (pwrite(fd, &lease->token, sizeof lease->token, lease->offset) > 0) (void)fdatasync(fd);
    close(fd);
}

static void *defend(void *context) {
    tr_lease *lease = context;
    for (struct timespec until; clock_gettime(CLOCK_REALTIME, &until) == 0;) {
        until.tv_sec++;
        if (sem_timedwait(&lease->released, &until) == 0) break;
        if (is_challenged(lease)) claim(lease);
    }
    return NULL;
}

static bool is_abandoned(const tr_lease *lease) {
    claim(lease);
    for (int waited = 0; waited < WAIT_SECONDS; waited++) {
        for (struct timespec rest = {.tv_sec = 1}; nanosleep(&rest, &rest) != 0;) continue;
        if (is_challenged(lease)) return false;
        if (access(lease->path.text, F_OK) != 0) break; /* Its holder has finished. */
    }
    return true;
}

tr_status tr_lease_take(const char *path, int64_t offset, bool created, tr_lease **taken,
                        tr_error *err) {
    *taken = NULL;
    tr_lease *lease = calloc(1, sizeof *lease);
    if (!lease) return tr_fail_memory(err);
    tr_path directory;
    tr_path_directory(path, &directory);
    lease->offset = offset;
    lease->kind = tr_filesystem_of(directory.text).kind;
    tr_status rc = tr_path_printf(&lease->path, err, "%s", path);
    if (rc == TR_OK && getrandom(&lease->token, sizeof lease->token, 0) < 0)
        rc = tr_fail_system(err, errno, "lock", path);
    if (rc == TR_OK && (created || is_abandoned(lease))) {
        sem_init(&lease->released, 0, 0);
        int code = tr_thread_start(&lease->thread, defend, lease);
        if (code) rc = tr_fail_system(err, code, "start the thread that guards", path);
        if (!code) *taken = lease;
    }
    if (!*taken) free(lease);
    return rc;
}

void tr_lease_release(tr_lease *lease) {
    if (!lease) return;
    sem_post(&lease->released);
    pthread_join(lease->thread, NULL);
    sem_destroy(&lease->released);
    free(lease);
}
