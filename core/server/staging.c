#include "server/staging.h"

#include "storage/directory.h"

#include "base/arith.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Takes `fd` over. */
static tr_status map(tr_staging *staging, int fd, const char *name, tr_error *err) {
    off_t capacity = lseek(fd, 0, SEEK_END);
    void *data = capacity < 0
                     ? MAP_FAILED
                     : mmap(NULL, (size_t)capacity, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (data == MAP_FAILED) {
        tr_status rc = tr_fail_system(err, errno, "map", name);
        close(fd);
        return rc;
    }
    *staging = (tr_staging){.data = data, .capacity = capacity, .fd = fd};
    return TR_OK;
}

tr_status tr_staging_create(tr_staging *staging, const char *directory, int64_t capacity,
                            bool keeps, tr_path *name, tr_error *err) {
    int fd;
    tr_status rc = tr_make_scratch_file(directory, name, &fd, err);
    if (rc != TR_OK) {
        name->text[0] = '\0';
        return rc;
    }
    struct statvfs facts;
    if (fstatvfs(fd, &facts) == 0 && facts.f_blocks > 0)
        capacity = tr_min(capacity, (int64_t)(facts.f_blocks * facts.f_frsize));
    if (ftruncate(fd, tr_max(1, capacity)) != 0) {
        rc = tr_fail_system(err, errno, "make room in", directory);
        close(fd);
        return rc;
    }
    rc = map(staging, fd, name->text, err);
    staging->keeps = keeps;
    return rc;
}

tr_status tr_staging_attach(tr_staging *staging, const char *name, tr_error *err) {
    int fd = open(name, O_RDWR | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return tr_fail(err, TR_ERR_IO,
                       "a server cannot see %s; let the ranks of a node share that directory",
                       name);
    return fd < 0 ? tr_fail_system(err, errno, "open", name) : map(staging, fd, name, err);
}

void tr_staging_close(tr_staging *staging) {
    if (!staging->data) return;
    munmap(staging->data, (size_t)staging->capacity);
    close(staging->fd);
    *staging = (tr_staging){0};
}

bool tr_staging_allocate(tr_staging *staging, int64_t offset, int64_t bytes) {
    int64_t end = offset + bytes, from = staging->keeps ? staging->allocated : offset;
    if (end <= from) return true;
    int code = EINTR;
    while (code == EINTR) code = posix_fallocate(staging->fd, from, end - from);
    if (code == 0 && staging->keeps) staging->allocated = end;
    return code == 0;
}

void tr_staging_filled(const tr_staging *staging, int64_t offset, int64_t bytes) {
    if (!staging->keeps) (void)madvise(staging->data + offset, (size_t)bytes, MADV_DONTNEED);
}

void tr_staging_release(const tr_staging *staging, int64_t offset, int64_t bytes) {
    if (!staging->keeps)
        (void)fallocate(staging->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes);
}
