#include "checkpoint/file.h"

#include "storage/directory.h"

#include "base/arith.h"
#include "base/error.h"
#include "storage/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tailrace/backend.h>
#include <unistd.h>

/* Part of the stored format: a global file's checksum is a sum over blocks of this size. */
#define SUM_BLOCK_BYTES (4 * TR_MIB)

static tr_status read_memory(void *from, int64_t offset, char *data, int64_t bytes, tr_error *err) {
    (void)err;
    memcpy(data, (char *)from + offset, (size_t)bytes);
    return TR_OK;
}

tr_bytes tr_bytes_at(char *memory, int64_t size) { return (tr_bytes){read_memory, memory, size}; }

tr_status tr_stored_file_open(tr_stored_file *file, const char *path, int64_t bytes,
                              tr_error *err) {
    file->storage = (tr_storage){0};
    tr_status rc = tr_path_printf(&file->path, err, "%s", path);
    if (rc != TR_OK) return rc;
    if (!tr_path_is_coherent(path)) tr_cache_drop(TR_FS_OTHER, path);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* A pipe must not stop the job. */
    if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
        return tr_fail(err, TR_ERR_NOT_FOUND, "%s is missing", path);
    if (fd < 0) return tr_fail_system(err, errno, "open", path);
    file->storage = (tr_storage){
        .name = file->path.text, .reading = true, .opened = true, .fd = fd, .direct_fd = -1};
    struct stat facts;
    if (fstat(fd, &facts) != 0)
        rc = tr_fail_system(err, errno, "look at", path);
    else if (!S_ISREG(facts.st_mode))
        rc = tr_fail(err, TR_ERR_CORRUPT, "%s is not a regular file", path);
    else if (bytes >= 0 && facts.st_size != bytes)
        rc = tr_fail(err, TR_ERR_CORRUPT, "%s has %" PRId64 " bytes instead of %" PRId64, path,
                     (int64_t)facts.st_size, bytes);
    else
        file->bytes = facts.st_size;
    if (rc != TR_OK) tr_stored_file_close(file);
    return rc;
}

tr_status tr_stored_file_read(tr_stored_file *file, int64_t offset, char *data, int64_t bytes,
                              tr_error *err) {
    return tr_storage_transfer(&file->storage, offset, data, bytes, err);
}

static tr_status read_file(void *file, int64_t offset, char *data, int64_t bytes, tr_error *err) {
    return tr_stored_file_read(file, offset, data, bytes, err);
}

tr_bytes tr_stored_file_bytes(tr_stored_file *file) {
    return (tr_bytes){read_file, file, file->bytes};
}

void tr_stored_file_close(tr_stored_file *file) {
    tr_error ignored; /* Nothing was written. */
    tr_storage_close(&file->storage, &ignored);
}

static tr_status sum_range(tr_stored_file *file, int64_t offset, int64_t bytes, uint64_t *sum,
                           tr_error *err) {
    tr_pages buffer = {0};
    tr_status rc = tr_pages_reserve(&buffer, tr_min(bytes, TR_STEP_BYTES), err);
    *sum = 0;
    for (int64_t done = 0; rc == TR_OK && done < bytes; done += TR_STEP_BYTES) {
        int64_t step = tr_min(TR_STEP_BYTES, bytes - done);
        rc = tr_stored_file_read(file, offset + done, buffer.data, step, err);
        if (rc == TR_OK) *sum = tr_checksum(*sum, buffer.data, step);
    }
    tr_pages_free(&buffer);
    return rc;
}

tr_status tr_fail_checksum(const char *path, tr_error *err) {
    return tr_fail(err, TR_ERR_CORRUPT, "%s does not match its checksum", path);
}

tr_status tr_stored_file_verify(tr_stored_file *file, const char *path,
                                const tr_rank_file *rank_file, tr_error *err) {
    tr_status rc = tr_stored_file_open(file, path, rank_file->bytes, err);
    if (rc != TR_OK) return rc;
    (void)posix_fadvise(file->storage.fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    uint64_t sum;
    rc = sum_range(file, 0, rank_file->bytes, &sum, err);
    if (rc == TR_OK && sum != rank_file->checksum) rc = tr_fail_checksum(path, err);
    if (rc != TR_OK) tr_stored_file_close(file);
    return rc;
}

static tr_status sum_blocks(const char *folder, const tr_saved_file *saved, int64_t first,
                            int64_t end, uint64_t *total, tr_error *err) {
    tr_path path;
    tr_stored_file file = {0};
    tr_status rc = tr_path_printf(&path, err, "%s/%s", folder, saved->path);
    if (rc == TR_OK) rc = tr_stored_file_open(&file, path.text, saved->bytes, err);
    for (int64_t block = first; rc == TR_OK && block < end; block++) {
        int64_t offset = block * SUM_BLOCK_BYTES;
        uint64_t sum;
        rc = sum_range(&file, offset, tr_min(SUM_BLOCK_BYTES, saved->bytes - offset), &sum, err);
        *total += tr_checksum_at(block, sum);
    }
    tr_stored_file_close(&file);
    return rc;
}

tr_status tr_files_sum(const char *folder, const tr_saved_file *files, size_t count, int share,
                       int shares, uint64_t *sums, tr_error *err) {
    int64_t blocks = 0;
    for (size_t i = 0; i < count; i++) blocks += tr_divide_up(files[i].bytes, SUM_BLOCK_BYTES);
    int64_t first = tr_share_start(blocks, shares, share);
    int64_t end = tr_share_start(blocks, shares, share + 1);
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < count; i++, first -= blocks, end -= blocks) {
        blocks = tr_divide_up(files[i].bytes, SUM_BLOCK_BYTES);
        int64_t from = tr_max(0, first), to = tr_min(blocks, end);
        if (from < to || share == 0) rc = sum_blocks(folder, &files[i], from, to, &sums[i], err);
    }
    return rc;
}

tr_status tr_temporary_create(tr_storage *storage, int64_t bytes, tr_error *err) {
    tr_path directory;
    tr_path_directory(storage->path, &directory);
    tr_status rc = tr_make_directories(directory.text, true, err);
    if (rc != TR_OK) return rc;
    storage->direct_fd = -1;
    int code, tries = 0;
    do {
        storage->fd =
            open(storage->path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
        code = storage->fd < 0 ? errno : 0;
    } while (tr_may_create_again(storage->path, code, &tries));
    if (code) {
        tr_fail_system(err, code, "create", storage->name);
        return err->status = TR_ERR_IO;
    }
    storage->opened = true;
    return bytes > 0 ? tr_storage_allocate(storage, 0, bytes, err) : TR_OK;
}

tr_status tr_temporary_publish(tr_storage *storage, tr_error *err) {
    tr_status rc = tr_storage_sync(storage, err);
    if (rc == TR_OK) rc = tr_storage_close(storage, err);
    if (rc == TR_OK) rc = tr_publish(storage->path, storage->name, false, err);
    return rc == TR_OK ? tr_sync_name(storage->name, err) : rc;
}

void tr_temporary_abandon(tr_storage *storage) {
    tr_error ignored;
    tr_storage_close(storage, &ignored);
    (void)unlink(storage->path);
}
