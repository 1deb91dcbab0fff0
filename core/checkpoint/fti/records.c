#include "checkpoint/fti/records.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <tailrace/backend.h>
#include <time.h>
#include <unistd.h>

enum { TRIES_A_SECOND = 20, SECONDS_IF_MISSING = 5, SECONDS_IF_STALE = 60 };

/* A bit for each level. */
typedef struct view {
    unsigned found, missing, stale;
} view;

static void name_level(const char *root, const tr_fti_paths *paths, int level,
                       char path[PATH_MAX]) {
    (void)snprintf(path, PATH_MAX, "%s/%s/l%d", root, paths->execution, level);
}

/* A head has no record of its own, so it looks at that of its node's first worker. */
static void name_record(const tr_engine_setup *setup, const tr_fti_paths *paths, int level,
                        char path[PATH_MAX]) {
    int rank;
    MPI_Comm_rank(setup->comm, &rank);
    int place = rank % setup->most_ranks;
    (void)snprintf(path, PATH_MAX, "%s/%s/l%d/sector%d-group%d.fti", paths->meta, paths->execution,
                   level, rank / setup->most_ranks / paths->group, place ? place : setup->heads);
}

/* Returns an errno value, or 0. Unlike access(), open() is not answered from a cache. */
static int try_to_open(const tr_engine_setup *setup, const char *path) {
    setup->refresh(path);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return errno;
    close(fd);
    return 0;
}

static view look(const tr_engine_setup *setup, const tr_fti_paths *paths) {
    view own = {0};
    char path[PATH_MAX];
    for (int level = 1; level <= TR_FTI_LEVELS; level++) {
        name_record(setup, paths, level, path);
        int error = try_to_open(setup, path);
        *(error ? &own.missing : &own.found) |= 1U << level;
        if (error == ESTALE) own.stale |= 1U << level;
    }
    name_level(paths->global, paths, TR_FTI_LEVELS, path);
    if (try_to_open(setup, path) == ESTALE) own.stale |= 1U << TR_FTI_LEVELS;
    return own;
}

static tr_status fail_level(const tr_engine_setup *setup, const tr_fti_paths *paths, int level,
                            tr_error *err) {
    char record[PATH_MAX], directory[PATH_MAX];
    name_record(setup, paths, level, record);
    name_level(paths->meta, paths, level, directory);
    return tr_fail(err, TR_ERR_CORRUPT,
                   "FTI's record %s cannot be opened, though other ranks have theirs; put it back, "
                   "or remove %s to do without that level",
                   record, directory);
}

tr_status tr_fti_await_records(const tr_engine_setup *setup, const tr_fti_paths *paths,
                               tr_error *err) {
    if (!paths->execution[0]) return TR_OK;
    view own, all;
    for (int tries = 0;; tries++) {
        own = look(setup, paths);
        MPI_Allreduce(&own, &all, sizeof own / sizeof own.found, MPI_UNSIGNED, MPI_BOR,
                      setup->comm);
        if (!all.stale && !(all.found & all.missing)) return TR_OK;
        if (tries >= TRIES_A_SECOND * (all.stale ? SECONDS_IF_STALE : SECONDS_IF_MISSING)) break;
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / TRIES_A_SECOND}, NULL);
    }
    unsigned lacking = own.stale | (own.missing & all.found);
    tr_status rc = lacking ? fail_level(setup, paths, __builtin_ctz(lacking), err) : TR_OK;
    return tr_agree(setup->comm, rc, err);
}
