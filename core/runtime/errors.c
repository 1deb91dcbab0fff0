/* What becomes of a failure as it leaves the library. */
#include "runtime/io.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DRAIN_MS = 2000 };

static _Thread_local tr_error last;

const char *tr_last_error(void) { return last.message; }

tr_status tr_forward(tr_status status, tr_error *err) {
    return status == TR_OK ? TR_OK : tr_fail(err, status, "%s", last.message);
}

tr_status tr_raise(tr_io *io, const tr_error *err) { return tr_failed(io, err); }

static tr_status native_status(tr_status status) {
    if (status == TR_PDI_PERMISSION) return TR_ERR_STATE;
    if (status == TR_PDI_TYPE) return TR_ERR_VALUE;
    return status == TR_PDI_INVALID_ACTION ? TR_ERR_STRATEGY : status;
}

tr_status tr_failed(tr_io *io, const tr_error *err) {
    last = *err;
    if (io && !io->as_pdi) last.status = native_status(last.status);
    tr_status status = last.status;
    if (!io || io->hook_depth > 0) return status; /* The outer call deals with it. */
    if (io->aborts || (!io->as_pdi && (!io->agreed || io->world.rank == 0)))
        tr_log(io, TR_LOG_ERROR, "%s", err->message);
    bool shown = io->log_level <= TR_LOG_ERROR && (!io->log.directed || io->log.console);
    if (io->aborts && !shown) /* No job ends without a word. */
        (void)fprintf(stderr, "[tailrace] error: %s\n", err->message);
    io->agreed = false;
    if (io->on_error) io->on_error(status, err->message, io->context);
    if (io->aborts) tr_abort((int)status);
    return status;
}

/* A launcher that hears of an abort drops what is still in the rank's pipe. */
static void wait_until_read(int fd) {
    struct stat info;
    if (fstat(fd, &info) != 0 || !S_ISFIFO(info.st_mode)) return;
    int unread = 0;
    for (int ms = 0; ms < DRAIN_MS && ioctl(fd, FIONREAD, &unread) == 0 && unread > 0; ms++)
        poll(NULL, 0, 1);
}

void tr_abort(int code) {
    (void)fflush(NULL);
    int started, ended, ranks = 1;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (started && !ended) MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks > 1) { /* A rank that only exits would leave the others waiting for it. */
        wait_until_read(STDERR_FILENO);
        MPI_Abort(MPI_COMM_WORLD, code);
    }
    exit(code);
}
