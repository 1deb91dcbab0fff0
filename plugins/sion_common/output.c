/* SIONlib does not report every failure, and a rank that meets one leaves its collective calls
 * early. So the ranks try their files first, and look at the outcome themselves. */
#include "sion_common/container.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sion.h>
#include <unistd.h>

void tr_sion_describe(char *text, size_t size) {
    int major = 0, minor = 0, patch = 0, format = 0;
    sion_get_version(&major, &minor, &patch, &format);
    (void)snprintf(text, size, "SIONlib %d.%d.%d", major, minor, patch);
}

static tr_status try_file(const char *name, int flags, tr_error *err) {
    int fd = open(name, O_RDWR | O_CLOEXEC | flags, 0666);
    if (fd < 0) return tr_fail_system(err, errno, "create", name);
    close(fd);
    return TR_OK;
}

/* Consecutive ranks share a file. SIONlib numbers the files in the order of their first ranks. */
static tr_status prepare(tr_sion_output *out, const char *path, tr_status rc, tr_error *err) {
    int rank = 0, ranks = 1;
    if (out->comm != MPI_COMM_NULL) MPI_Comm_rank(out->comm, &rank);
    if (out->comm != MPI_COMM_NULL) MPI_Comm_size(out->comm, &ranks);
    out->files = out->files < 1 ? 1 : out->files > ranks ? ranks : out->files;
    int file = (int)((int64_t)rank * out->files / ranks);
    out->leads = rank == 0 || (int64_t)(rank - 1) * out->files / ranks != file;
    if (rc == TR_OK) rc = tr_sion_file_name(path, file, &out->name, err);
    if (rc == TR_OK && out->leads) rc = try_file(out->name.text, O_CREAT, err);
    rc = tr_agree(out->comm, rc, err);
    if (rc == TR_OK) rc = tr_agree(out->comm, try_file(out->name.text, 0, err), err);
    if (rc == TR_OK && out->files > 1) MPI_Comm_split(out->comm, file, rank, &out->neighbours);
    return rc;
}

tr_status tr_sion_create(tr_sion_output *out, const char *path, tr_status status, tr_error *err) {
    out->neighbours = MPI_COMM_NULL;
    tr_status rc = prepare(out, path, status, err);
    if (rc != TR_OK) return rc;
    const char *mode = out->keyed ? "w,keyval=inline" : "w";
    sion_int64 chunk_bytes = out->bytes > 0 ? out->bytes : 1, *chunks = &chunk_bytes;
    sion_int32 block_bytes = -1; /* The file system's. */
    int task = 0, *tasks = &task, count = 1, files = out->files > 1 ? -1 : 1;
    if (out->comm == MPI_COMM_NULL)
        out->id =
            sion_open(out->name.text, mode, &count, &files, &chunks, &block_bytes, &tasks, NULL);
    else
        out->id = sion_paropen_mpi(path, mode, &files, out->comm, &out->neighbours, &chunk_bytes,
                                   &block_bytes, &task, NULL, NULL);
    if (out->id < 0)
        rc =
            tr_fail(err, TR_ERR_IO, "SIONlib cannot create %s; see its message, and the free space",
                    out->name.text);
    rc = tr_agree(out->comm, rc, err);
    if (rc != TR_OK && out->neighbours != MPI_COMM_NULL) MPI_Comm_free(&out->neighbours);
    return rc;
}

tr_status tr_sion_write(const tr_sion_output *out, uint64_t key, const void *data, size_t bytes,
                        tr_error *err) {
    if (bytes == 0) return TR_OK;
    errno = 0;
    size_t written = out->keyed ? sion_fwrite_key(data, key, bytes, 1, out->id)
                                : sion_fwrite(data, bytes, 1, out->id);
    return written == 1 ? TR_OK : tr_fail_system(err, errno ? errno : EIO, "write", "the file");
}

/* On a network file system a full disk may show only when a descriptor is closed. */
static int flush(const tr_sion_output *out) {
    FILE *stream = sion_get_fp(out->id);
    if (!stream) return EIO;
    if (fflush(stream) != 0) return errno;
    if (ferror(stream)) return EIO;
    if (out->durable && fdatasync(fileno(stream)) != 0) return errno;
    int copy = dup(fileno(stream));
    return copy >= 0 && close(copy) == 0 ? 0 : errno;
}

tr_status tr_sion_finish(tr_sion_output *out, tr_status status, tr_error *err) {
    int code = status == TR_OK ? flush(out) : 0;
    int closed = out->comm == MPI_COMM_NULL ? sion_close(out->id) : sion_parclose_mpi(out->id);
    if (out->neighbours != MPI_COMM_NULL) MPI_Comm_free(&out->neighbours);
    if (status == TR_OK && !code && closed != SION_SUCCESS) code = EIO;
    /* The first task has just written the table at the end of the file. */
    if (status == TR_OK && !code && out->leads) {
        if (tr_sion_check_file(out->name.text, err) != TR_OK)
            status = tr_fail(err, TR_ERR_IO,
                             "SIONlib could not complete %s; check the free space and the quota",
                             out->name.text);
        else if (out->durable)
            code = tr_file_sync(out->name.text);
    }
    return tr_agree(out->comm, code ? tr_fail_system(err, code, "write", "the file") : status, err);
}
