/* The `fti` engine, on FTI 1.6. A rank's serialized state is FTI's one protected variable.
 *
 * FTI_Finalize() either deletes every checkpoint or copies the last to the shared file system, and
 * a strategy asks for neither. So it is never called, and the heads get its message from here. */
#include "checkpoint/fti/links.h"
#include "checkpoint/fti/previous.h"
#include "checkpoint/fti/records.h"

#include <errno.h>
#include <fcntl.h>
#include <fti.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <tailrace/backend.h>
#include <time.h>
#include <unistd.h>

/* FTI is one for the process, so its state here is too. */
typedef struct session {
    bool running;
    tr_engine_setup setup;
    tr_fti_paths paths;
    tr_fti_previous previous;
    int head;
    bool has_checkpoint;
    bool head_answers; /* The head has the last save, and sends a message when it is done. */
    int id;
    tr_level level;
} session;

static session the_session;

/* Some of FTI's failures end the call on one rank, and leave the others waiting inside it. */
static void abort_unless_all_failed(MPI_Comm comm) {
    enum { PATIENCE_SECONDS = 30 };
    MPI_Request all;
    MPI_Ibarrier(comm, &all);
    for (int done = 0, tries = 0; MPI_Test(&all, &done, MPI_STATUS_IGNORE), !done; tries++) {
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
        if (tries < 100 * PATIENCE_SECONDS) continue;
        (void)fputs("[tailrace] error: FTI could not start on some ranks, has printed why, and "
                    "holds the others; start the job again\n",
                    stderr);
        sleep(1); /* The launcher drops output that it has not passed on. */
        MPI_Abort(comm, EXIT_FAILURE);
    }
}

static int start_fti(const session *s) {
    MPI_Comm beside;
    MPI_Comm_dup(s->setup.comm, &beside);
    int result = FTI_Init(s->paths.configuration, s->setup.comm);
    if (result == FTI_NSCS) abort_unless_all_failed(beside);
    MPI_Comm_free(&beside);
    return result;
}

static void close_fti(void *state) {
    session *s = state;
    int answer, end = FTI_ENDW;
    if (s->head_answers)
        MPI_Recv(&answer, 1, MPI_INT, s->head, TR_FTI_GENERAL_TAG, s->setup.comm,
                 MPI_STATUS_IGNORE);
    if (s->setup.heads) {
        MPI_Send(&end, 1, MPI_INT, s->head, TR_FTI_FINAL_TAG, s->setup.comm);
        MPI_Barrier(s->setup.comm); /* The heads' last. */
    }
    if (s->previous.keeps_node) tr_fti_links_remove(&s->paths);
    MPI_Comm_free(&s->previous.comm);
    MPI_Comm_free(&s->setup.comm);
    s->running = false;
}

static tr_status open_fti(const tr_engine_setup *setup, void **state, tr_error *err) {
    session *s = &the_session;
    tr_status rc = s->running ? tr_fail(err, TR_ERR_STATE,
                                        "FTI already serves another handle; finalize that first")
                              : TR_OK;
    rc = tr_agree(setup->comm, rc, err);
    if (rc != TR_OK) return rc;
    *s = (session){.setup = *setup};
    rc = tr_fti_locate(&s->setup, &s->paths, err);
    if (rc != TR_OK) return rc;
    int rank;
    MPI_Comm_rank(s->setup.comm, &rank);
    s->head = rank - rank % setup->most_ranks;
    s->previous = (tr_fti_previous){s->setup.comm, &s->paths, setup->refresh, rank == s->head};
    tr_fti_refresh(&s->previous);
    tr_fti_conclude(&s->previous, !tr_fti_is_unfinished(&s->previous));
    tr_fti_refresh(&s->previous);
    rc = tr_fti_configure(&s->setup, &s->paths, err);
    if (rc == TR_OK) rc = tr_fti_await_records(&s->setup, &s->paths, err);
    if (rc == TR_OK && rank == s->head) rc = tr_fti_links_prepare(&s->paths, err);
    rc = tr_agree(s->setup.comm, rc, err);
    int result = rc == TR_OK ? start_fti(s) : FTI_NSCS;
    if (rc == TR_OK && result == FTI_NSCS)
        rc = tr_fail(
            err, TR_ERR_IO,
            "FTI could not start, and has printed why; mend that, or remove %s to start afresh",
            setup->shared);
    if (rc != TR_OK) {
        MPI_Comm_free(&s->setup.comm);
        return rc;
    }
    /* From now on the heads are FTI's. */
    MPI_Comm_split(FTI_COMM_WORLD, 0, rank, &s->previous.comm);
    s->previous.keeps_node = rank == s->head + setup->heads;
    tr_fti_note_execution(s->previous.comm, &s->paths);
    s->has_checkpoint = result == FTI_SCES && FTI_Status() != 0;
    s->running = true;
    if (s->previous.keeps_node) rc = tr_fti_links_make(&s->paths, err);
    rc = tr_agree(s->previous.comm, rc, err);
    if (rc != TR_OK) close_fti(s);
    *state = rc == TR_OK ? s : NULL;
    return rc;
}

static tr_status fail_save(const session *s, tr_error *err) {
    return tr_fail(err, TR_ERR_IO,
                   "FTI could not save at its level %d, and has printed why; check the space in %s",
                   (int)s->level + 1, s->level == TR_GLOBAL ? s->paths.global : s->paths.local);
}

/* FTI crashes when a write fails, and overlooks a failure to close. So the space is tried first.
 * Returns a descriptor that holds it, or -1. */
static int try_space(const char *directory, int64_t bytes, tr_status *rc, tr_error *err) {
    char path[TR_FTI_PATH_BYTES + 16];
    (void)snprintf(path, sizeof path, "%s/probe-XXXXXX", directory);
    int fd = *rc == TR_OK && bytes > 0 ? mkstemp(path) : -1;
    if (fd >= 0) unlink(path);
    if (*rc != TR_OK || bytes == 0) return -1;
    if (fd < 0 || (fallocate(fd, 0, 0, bytes) != 0 && errno != EOPNOTSUPP))
        *rc = tr_fail_system(err, errno, "write in", directory);
    return fd;
}

static tr_status save(void *state, int64_t sequence, tr_level level, char *data, int64_t bytes,
                      tr_error *err) {
    session *s = state;
    s->id = (int)((sequence - 1) % INT_MAX) + 1;
    s->level = level;
    tr_status rc =
        FTI_Protect(0, data, (int32_t)bytes, FTI_CHAR) == FTI_SCES ? TR_OK : fail_save(s, err);
    bool global = level == TR_GLOBAL;
    int64_t local_copies = global ? s->setup.heads : level == TR_LOCAL ? 1 : 2;
    int local = try_space(s->paths.local, local_copies * bytes, &rc, err);
    int shared = try_space(s->paths.global, global ? bytes : 0, &rc, err);
    rc = tr_agree(FTI_COMM_WORLD, rc, err);
    if (local >= 0) close(local);
    if (shared >= 0) close(shared);
    MPI_Barrier(FTI_COMM_WORLD); /* The space is free again. */
    if (rc == TR_OK) rc = tr_fti_set_aside(&s->previous, s->id, level, err);
    if (rc != TR_OK) return rc;
    tr_fti_refresh(&s->previous);
    s->head_answers = s->setup.heads && level != TR_LOCAL;
    if (FTI_Checkpoint(s->id, (int)level + 1) != FTI_DONE) return fail_save(s, err);
    s->has_checkpoint = true;
    return TR_OK;
}

/* The head's answer is left for FTI, which takes it at the next save. Its files tell the outcome.
 */
static tr_status settle(void *state, bool wait, bool *done, tr_error *err) {
    const session *s = state;
    int answered = 1;
    if (s->head_answers && wait)
        MPI_Probe(s->head, TR_FTI_GENERAL_TAG, s->setup.comm, MPI_STATUS_IGNORE);
    else if (s->head_answers)
        MPI_Iprobe(s->head, TR_FTI_GENERAL_TAG, s->setup.comm, &answered, MPI_STATUS_IGNORE);
    *done = answered;
    char path[PATH_MAX];
    if (!answered || !s->head_answers ||
        tr_fti_find_file(&s->setup, &s->paths, s->id, s->level, path))
        return TR_OK;
    return fail_save(s, err);
}

static void conclude(void *state, bool succeeded) {
    const session *s = state;
    tr_fti_conclude(&s->previous, succeeded);
    tr_fti_refresh(&s->previous);
}

static int64_t stored(void *state) {
    return ((const session *)state)->has_checkpoint ? FTI_GetStoredSize(0) : 0;
}

/* Until it takes the head's answer, FTI looks for the save before. The file is the bare serialized
 * state. */
static bool read_pending(const session *s, char *data, int64_t bytes) {
    char path[PATH_MAX];
    FILE *file =
        tr_fti_find_file(&s->setup, &s->paths, s->id, s->level, path) ? fopen(path, "re") : NULL;
    bool whole = file && fread(data, 1, (size_t)bytes, file) == (size_t)bytes;
    if (file) (void)fclose(file);
    return whole;
}

static tr_status load(void *state, char *data, int64_t bytes, tr_error *err) {
    const session *s = state;
    if (s->head_answers && read_pending(s, data, bytes)) return TR_OK;
    if (FTI_Protect(0, data, (int32_t)bytes, FTI_CHAR) == FTI_SCES && FTI_Recover() == FTI_SCES)
        return TR_OK;
    return tr_fail(err, TR_ERR_CORRUPT, "FTI could not read its checkpoint, and has printed why");
}

/* FTI counts the bytes of a variable and of a file in 32 signed bits, and rounds the latter up to
 * a whole block for its Reed-Solomon code. */
TR_API const tr_engine tr_fti_engine = {.version = TR_VERSION,
                                        .most_bytes = INT32_MAX - (2 << 20),
                                        .open = open_fti,
                                        .save = save,
                                        .settle = settle,
                                        .conclude = conclude,
                                        .stored = stored,
                                        .load = load,
                                        .close = close_fti};
