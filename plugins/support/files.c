#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILL_BYTES = 1 << 20 };

static int transfer(int fd, bool reading, int64_t offset, char *data, int64_t bytes) {
    while (bytes > 0) {
        ssize_t done = reading ? pread(fd, data, (size_t)bytes, offset)
                               : pwrite(fd, data, (size_t)bytes, offset);
        if (done < 0 && errno == EINTR) continue;
        if (done <= 0) return done ? errno : ENODATA;
        offset += done;
        data += done;
        bytes -= done;
    }
    return 0;
}

int tr_file_write(int fd, int64_t offset, const void *data, int64_t bytes) {
    return transfer(fd, false, offset, (char *)data, bytes);
}

int tr_file_read(int fd, int64_t offset, void *data, int64_t bytes) {
    return transfer(fd, true, offset, data, bytes);
}

void tr_repeat_element(void *data, const void *element, size_t element_bytes, size_t count) {
    size_t bytes = element_bytes * count;
    if (bytes == 0) return;
    memcpy(data, element, element_bytes);
    for (size_t done = element_bytes; done < bytes; done *= 2)
        memcpy((char *)data + done, data, done < bytes - done ? done : bytes - done);
}

int tr_file_fill(int fd, int64_t offset, const void *element, int64_t element_bytes,
                 int64_t count) {
    if (count <= 0 || element_bytes <= 0) return 0;
    int64_t step = FILL_BYTES / element_bytes + 1;
    if (step > count) step = count;
    void *block = malloc((size_t)(step * element_bytes));
    if (!block) return ENOMEM;
    tr_repeat_element(block, element, (size_t)element_bytes, (size_t)step);
    int code = 0;
    for (int64_t done = 0; !code && done < count; done += step)
        code = tr_file_write(fd, offset + done * element_bytes, block,
                             (step < count - done ? step : count - done) * element_bytes);
    free(block);
    return code;
}

int tr_file_extend(int fd, int64_t bytes, bool exactly) {
    struct stat facts;
    if (fstat(fd, &facts) != 0) return errno;
    if (facts.st_size == bytes || (facts.st_size > bytes && !exactly)) return 0;
    return ftruncate(fd, bytes) == 0 ? 0 : errno;
}

void tr_file_make_room(const char *path, const tr_schema *schema, int64_t alignment) {
    enum { STRUCTURE_BYTES = 64 << 10 };
    int64_t bytes = 0;
    for (const tr_variable *v = schema->variables; v < schema->variables + schema->variable_count;
         v++)
        if (v->rank > 0 && !v->compress.chunk)
            bytes +=
                tr_element_count(v->rank, v->shape) * v->type->bytes + alignment + STRUCTURE_BYTES;
    struct stat facts;
    if (bytes > 0 && stat(path, &facts) == 0) (void)!truncate(path, facts.st_size + bytes);
}

int tr_file_sync(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return errno;
    /* Some file systems cannot sync a directory, and say so with EINVAL. */
    int code = fsync(fd) == 0 || errno == EINVAL ? 0 : errno;
    close(fd);
    return code;
}

int tr_file_lock(int fd, int kind) {
    /* Cray's DVS lets the kernel's own ENOTSUPP out. ENOLCK is NFS without a lock manager. */
    enum { KERNEL_ENOTSUPP = 524 };
    if (flock(fd, kind | LOCK_NB) == 0) return 0;
    return errno == ENOTSUP || errno == KERNEL_ENOTSUPP || errno == ENOLCK ? ENOSYS : errno;
}

bool tr_file_lacks_locks(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool lacks = fd >= 0 && tr_file_lock(fd, LOCK_SH) == ENOSYS;
    if (fd >= 0) close(fd);
    return lacks;
}
