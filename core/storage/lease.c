#include "storage/lease.h"

#include "base/arith.h"
#include "base/error.h"
#include "storage/cache.h"
#include "storage/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

/* The holder looks for a challenge once a second, and has several chances to answer. */
enum { WAIT_SECONDS = 5 };

/* The processes that the file names. 0 is none. */
enum { HOLDER, CHALLENGER, ROLES };

struct tr_lease {
    uint64_t process;
    int64_t offset;
    tr_fs_kind kind;
    sem_t released;
    pthread_t thread;
    tr_path path; /* Absolute, since the program may change its directory. */
};

/* Host names and process numbers repeat in containers, but the kernel's random bytes do not. */
static uint64_t this_process(void) {
    uint64_t random[2];
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the entry is an address. */
    memcpy(random, (const void *)getauxval(AT_RANDOM), sizeof random);
    return tr_mix(tr_mix(random[0], (int64_t)random[1]), getpid()) | 1;
}

/* Both open the file anew, because only then does a node that caches see another's write. */
static int load(const tr_lease *lease, uint64_t names[ROLES]) {
    names[HOLDER] = names[CHALLENGER] = 0;
    tr_cache_drop_file(lease->kind, lease->path.text);
    int fd = open(lease->path.text, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0) return errno;
    int code = pread(fd, names, ROLES * sizeof *names, lease->offset) < 0 ? errno : 0;
    close(fd);
    return code;
}

static int store(const tr_lease *lease, int role, uint64_t name) {
    int fd = open(lease->path.text, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0) return errno;
    int64_t offset = lease->offset + role * (int64_t)sizeof name;
    int code = pwrite(fd, &name, sizeof name, offset) < 0 ? errno : 0;
    return close(fd) != 0 && !code ? errno : code;
}

static void *defend(void *context) {
    tr_lease *lease = context;
    for (struct timespec until; clock_gettime(CLOCK_REALTIME, &until) == 0;) {
        until.tv_sec++;
        if (sem_timedwait(&lease->released, &until) == 0) break;
        uint64_t names[ROLES];
        if (load(lease, names) == 0 && names[HOLDER] == lease->process && names[CHALLENGER] &&
            names[CHALLENGER] != lease->process)
            store(lease, CHALLENGER, 0);
    }
    return NULL;
}

/* 0 if nobody answers, EBUSY if the holder or another challenger does, or what went wrong. */
static int challenge(const tr_lease *lease) {
    uint64_t names[ROLES];
    int code = load(lease, names);
    if (!code && names[HOLDER] == lease->process) return EBUSY; /* Another stream has it. */
    if (!code) code = store(lease, CHALLENGER, lease->process);
    for (int waited = 0; !code && waited < WAIT_SECONDS; waited++) {
        for (struct timespec rest = {.tv_sec = 1}; nanosleep(&rest, &rest) != 0;) continue;
        code = load(lease, names);
        if (!code && names[CHALLENGER] != lease->process) code = EBUSY;
    }
    return code;
}

static int begin(tr_lease *lease, const char *path, bool created) {
    if (!realpath(path, lease->path.text)) return errno;
    lease->kind = tr_filesystem_of(lease->path.text).kind;
    int code = created ? 0 : challenge(lease);
    if (!code) code = store(lease, HOLDER, lease->process);
    if (code) return code;
    sem_init(&lease->released, 0, 0);
    return tr_thread_start(&lease->thread, defend, lease);
}

tr_status tr_lease_take(const char *path, int64_t offset, bool created, tr_lease **taken,
                        tr_error *err) {
    tr_lease *lease = *taken = calloc(1, sizeof *lease);
    if (!lease) return tr_fail_memory(err);
    lease->process = this_process();
    lease->offset = offset;
    int code = begin(lease, path, created);
    if (!code) return TR_OK;
    free(lease);
    *taken = NULL;
    return code == EBUSY || code == ENOENT ? TR_OK : tr_fail_system(err, code, "write", path);
}

bool tr_lease_is_lost(const tr_lease *lease) {
    uint64_t names[ROLES];
    int code = lease ? load(lease, names) : EINVAL;
    return code == ENOENT || (!code && names[HOLDER] != lease->process);
}

void tr_lease_release(tr_lease *lease) {
    if (!lease) return;
    sem_post(&lease->released);
    pthread_join(lease->thread, NULL);
    sem_destroy(&lease->released);
    free(lease);
}
