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

static tr_status read_memory(void *from, int64_t offset, char *data, int64_t bytes, tr_error *err) {
    (void)err;
    memcpy(data, (char *)from + offset, (size_t)bytes);
    return TR_OK;
}

static const char *find_in_memory(void *from, int64_t offset, int64_t bytes) {
    (void)bytes;
    return (char *)from + offset;
}

tr_bytes tr_bytes_at(char *memory, int64_t size) {
    return (tr_bytes){read_memory, memory, size, find_in_memory};
}

tr_status tr_fail_size(const char *path, int64_t found, int64_t wanted, tr_error *err) {
    return tr_fail(err, TR_ERR_CORRUPT, "%s has %" PRId64 " bytes instead of %" PRId64, path, found,
                   wanted);
}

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
        rc = tr_fail_size(path, facts.st_size, bytes, err);
    else
        file->bytes = facts.st_size;
    if (rc != TR_OK) tr_stored_file_close(file);
    return rc;
}

tr_status tr_stored_file_read(tr_stored_file *file, int64_t offset, char *data, int64_t bytes,
                              tr_error *err) {
    return tr_storage_transfer(&file->storage, offset, data, bytes, err);
}

void tr_stored_file_close(tr_stored_file *file) {
    tr_error ignored; /* Nothing was written. */
    tr_storage_close(&file->storage, &ignored);
}

tr_status tr_fail_checksum(const char *path, tr_error *err) {
    return tr_fail(err, TR_ERR_CORRUPT, "%s does not match its checksum", path);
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
