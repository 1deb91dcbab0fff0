#include "storage/storage.h"

#include "base/arith.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_CALL_BYTES TR_GIB
#define SMALLEST_UNCACHED_BYTES (256 * TR_KIB)
#define BOUNCE_BYTES (8 * TR_MIB)

static const char *verb(const tr_storage *storage) { return storage->reading ? "read" : "write"; }

static tr_status fail_mpi(const tr_storage *storage, int code, const char *action, tr_error *err) {
    char reason[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, reason, &length);
    for (char *c = reason; (c = strchr(c, '\n'));) *c = ' ';
    return tr_fail(err, TR_ERR_IO, "cannot %s %s through MPI-IO: %s; check the file system", action,
                   storage->name, reason);
}

static tr_status fail_short(const tr_storage *storage, tr_error *err) {
    if (!storage->reading) return tr_fail_system(err, ENOSPC, "write", storage->name);
    return tr_fail(err, TR_ERR_CORRUPT, "%s ends before its data does; restore it from a copy",
                   storage->name);
}

static tr_status open_storage(tr_storage *storage, tr_error *err) {
    if (storage->opened) return TR_OK;
    storage->fd = storage->direct_fd = -1;
    if (storage->mpiio) {
        int code = MPI_File_open(MPI_COMM_SELF, storage->path,
                                 storage->reading ? MPI_MODE_RDONLY : MPI_MODE_RDWR, storage->hints,
                                 &storage->file);
        if (code != MPI_SUCCESS) return fail_mpi(storage, code, "open", err);
    } else {
        int writing = O_WRONLY | (storage->synchronous ? O_DSYNC : 0);
        storage->fd = open(storage->path, (storage->reading ? O_RDONLY : writing) | O_CLOEXEC);
        if (storage->fd < 0 && errno == ENOENT)
            return tr_fail(err, TR_ERR_IO,
                           "this rank cannot see %s; use a directory that all nodes share",
                           storage->name);
        if (storage->fd < 0) return tr_fail_system(err, errno, "open", storage->name);
    }
    storage->opened = storage->used = true;
    return TR_OK;
}

/* A call has moved `bytes` more, from or to `piece`. The observer sees them now, since a bounce
 * buffer is then still in the processor's cache. */
static void advance(const tr_storage *storage, int64_t offset, const char *piece, int64_t bytes,
                    int64_t *done) {
    if (storage->observe) storage->observe(storage->observer, offset + *done, piece, bytes);
    *done += bytes;
}

static tr_status through_mpi(tr_storage *storage, int64_t offset, char *data, int64_t bytes,
                             tr_error *err) {
    for (int64_t done = 0; done < bytes;) {
        int piece = (int)tr_min(bytes - done, LARGEST_CALL_BYTES), moved = 0;
        MPI_Status status;
        int code = storage->reading ? MPI_File_read_at(storage->file, offset + done, data + done,
                                                       piece, MPI_BYTE, &status)
                                    : MPI_File_write_at(storage->file, offset + done, data + done,
                                                        piece, MPI_BYTE, &status);
        if (code != MPI_SUCCESS) return fail_mpi(storage, code, verb(storage), err);
        MPI_Get_count(&status, MPI_BYTE, &moved);
        if (moved <= 0) return fail_short(storage, err);
        advance(storage, offset, data + done, moved, &done);
    }
    return TR_OK;
}

static tr_status cached(tr_storage *storage, int64_t offset, char *data, int64_t bytes,
                        tr_error *err) {
    for (int64_t done = 0; done < bytes;) {
        size_t piece = (size_t)tr_min(bytes - done, LARGEST_CALL_BYTES);
        ssize_t moved = storage->reading ? pread(storage->fd, data + done, piece, offset + done)
                                         : pwrite(storage->fd, data + done, piece, offset + done);
        if (moved == 0) return fail_short(storage, err);
        if (moved < 0 && errno != EINTR)
            return tr_fail_system(err, errno, verb(storage), storage->name);
        if (moved > 0) advance(storage, offset, data + done, moved, &done);
    }
    return TR_OK;
}

/* Write whole pages with O_DIRECT, and say how many bytes that was. If the file system refuses or
 * stops short, the page cache takes the rest. */
static tr_status uncached(tr_storage *storage, int64_t offset, const char *data, int64_t bytes,
                          int64_t page, int64_t *done, tr_error *err) {
    if (storage->direct_fd < 0)
        storage->direct_fd = open(storage->path, O_WRONLY | O_DIRECT | O_CLOEXEC);
    if (storage->direct_fd < 0) storage->uncached = false;
    bool aligned = (uintptr_t)data % (uintptr_t)page == 0;
    if (storage->uncached && !aligned) {
        tr_status rc = tr_pages_reserve(storage->bounce, tr_min(bytes, BOUNCE_BYTES), err);
        if (rc != TR_OK) return rc;
    }
    while (storage->uncached && *done < bytes) {
        size_t piece = (size_t)tr_min(bytes - *done, aligned ? LARGEST_CALL_BYTES : BOUNCE_BYTES);
        const char *from =
            aligned ? data + *done : memcpy(storage->bounce->data, data + *done, piece);
        ssize_t moved = pwrite(storage->direct_fd, from, piece, offset + *done);
        if (moved < 0 && errno != EINVAL && errno != EINTR)
            return tr_fail_system(err, errno, "write", storage->name);
        if (moved > 0) advance(storage, offset, from, moved, done);
        if (moved != (ssize_t)piece) storage->uncached = false;
    }
    return TR_OK;
}

tr_status tr_storage_transfer(tr_storage *storage, int64_t offset, char *data, int64_t bytes,
                              tr_error *err) {
    if (bytes == 0) return TR_OK;
    tr_status rc = open_storage(storage, err);
    if (rc != TR_OK) return rc;
    if (storage->mpiio) return through_mpi(storage, offset, data, bytes, err);
    if (!storage->uncached || bytes < SMALLEST_UNCACHED_BYTES)
        return cached(storage, offset, data, bytes, err);
    /* Ragged ends are cached, so no page is ever written both ways, or by two ranks directly. */
    int64_t page = sysconf(_SC_PAGESIZE), head = (page - offset % page) % page, body = 0;
    rc = uncached(storage, offset + head, data + head, (bytes - head) / page * page, page, &body,
                  err);
    if (rc == TR_OK) rc = cached(storage, offset, data, head, err);
    if (rc != TR_OK) return rc;
    return cached(storage, offset + head + body, data + head + body, bytes - head - body, err);
}

tr_status tr_storage_allocate(tr_storage *storage, int64_t offset, int64_t bytes, tr_error *err) {
    if (storage->mpiio) return TR_OK;
    tr_status rc = open_storage(storage, err);
    if (rc == TR_OK && fallocate(storage->fd, 0, offset, bytes) != 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        rc = tr_fail_system(err, errno, "write", storage->name);
    return rc;
}

tr_status tr_storage_sync(tr_storage *storage, tr_error *err) {
    if (!storage->opened) return TR_OK;
    if (!storage->mpiio)
        return fdatasync(storage->fd) == 0 ? TR_OK
                                           : tr_fail_system(err, errno, "sync", storage->name);
    int code = MPI_File_sync(storage->file);
    return code == MPI_SUCCESS ? TR_OK : fail_mpi(storage, code, "sync", err);
}

tr_status tr_storage_close(tr_storage *storage, tr_error *err) {
    if (!storage->opened) return TR_OK;
    storage->opened = false;
    if (storage->mpiio) {
        int code = MPI_File_close(&storage->file);
        return code == MPI_SUCCESS ? TR_OK : fail_mpi(storage, code, "close", err);
    }
    int code = storage->direct_fd >= 0 && close(storage->direct_fd) != 0 ? errno : 0;
    if (close(storage->fd) != 0) code = errno;
    return code ? tr_fail_system(err, code, "close", storage->name) : TR_OK;
}
