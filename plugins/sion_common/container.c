/* Several files cannot be renamed in one step. So a container that replaces another of several
 * files first becomes NAME.pending, and from there its files take their names one by one. After a
 * kill, whoever comes next finishes that, and never reads a mixture of the two. */
#include "sion_common/container.h"

#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How a physical file begins, from version 3 of the format. Two numbers for each task follow, and
 * then an `ending`. */
typedef struct __attribute__((packed)) header {
    char magic[4];
    int32_t endianness, version, patch_level, format, block_bytes, tasks, files, file;
    int64_t flags[2];
    char prefix[1024];
} header;

/* At `offset` lie each task's count of chunks and their sizes. The first of several files then has
 * the count of all tasks, and each one's place. */
typedef struct __attribute__((packed)) ending {
    int32_t chunks;
    int64_t offset;
} ending;

tr_status tr_sion_file_name(const char *path, int file, tr_sion_path *name, tr_error *err) {
    int length = snprintf(name->text, sizeof name->text, file ? "%s.%06d" : "%s", path, file);
    if (length >= 0 && strlen(path) < sizeof name->text - sizeof ".000001") return TR_OK;
    return tr_fail(err, TR_ERR_IO, "SIONlib takes paths of about 1,000 bytes; use a shorter one");
}

/* ENODATA if the file ends early, and EILSEQ if it is something else. */
static int read_header(int fd, header *h) {
    struct stat facts;
    int code = fstat(fd, &facts) == 0 ? tr_file_read(fd, 0, h, sizeof *h) : errno;
    if (code && code != ENODATA) return code;
    bool big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    if (memcmp(h->magic, "sion", 4) != 0 || (h->endianness & 1) != big) return EILSEQ;
    if (code) return code;
    if (h->format < 3 || h->block_bytes < 1 || h->tasks < 1 || h->files < 1) return EILSEQ;
    ending end;
    code = tr_file_read(fd, (int64_t)sizeof *h + 16 * (int64_t)h->tasks, &end, sizeof end);
    if (code) return code;
    if (end.chunks < 1 || end.offset < (int64_t)sizeof *h || end.offset > facts.st_size ||
        (int64_t)h->tasks * (1 + (int64_t)end.chunks) > (facts.st_size - end.offset) / 8)
        return ENODATA;
    if (h->files == 1 || h->file != 0) return 0;
    int64_t map = end.offset + 8 * (int64_t)h->tasks * (1 + (int64_t)end.chunks);
    int32_t all_tasks = 0;
    code = tr_file_read(fd, map, &all_tasks, sizeof all_tasks);
    return code || facts.st_size >= map + 4 + 8 * (int64_t)all_tasks ? code : ENODATA;
}

static int look_at(const char *name, header *h) {
    *h = (header){0};
    int fd = open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) return errno;
    int code = read_header(fd, h);
    close(fd);
    return code;
}

static tr_status judge(int code, const char *name, tr_error *err) {
    if (code == EILSEQ)
        return tr_fail(err, TR_ERR_CORRUPT,
                       "%s is not a SIONlib file in this machine's byte order; check the name and "
                       "`backend`",
                       name);
    if (code == ENODATA) return tr_fail(err, TR_ERR_CORRUPT, "%s was cut short; restore it", name);
    return code ? tr_fail_system(err, code, "read", name) : TR_OK;
}

tr_status tr_sion_check_file(const char *name, tr_error *err) {
    header h;
    return judge(look_at(name, &h), name, err);
}

/* 0 if there is no container. */
static int count_files(const char *path) {
    header h;
    int code = look_at(path, &h);
    return code && code != ENODATA ? 0 : h.files;
}

/* Remove the files from `first` up to `end`, and those that follow them without a gap. */
static tr_status remove_files(const char *path, int first, int end, tr_error *err) {
    for (int file = first;; file++) {
        tr_sion_path name;
        if (tr_sion_file_name(path, file, &name, err) != TR_OK) return TR_OK;
        if (unlink(name.text) == 0) continue;
        if (errno != ENOENT) return tr_fail_system(err, errno, "remove", name.text);
        if (file + 1 >= end) return TR_OK;
    }
}

tr_status tr_sion_remove(const char *path, tr_error *err) {
    int files = count_files(path);
    if (unlink(path) != 0 && errno != ENOENT) return tr_fail_system(err, errno, "remove", path);
    return remove_files(path, 1, files, err);
}

static int sync_directory(const char *path) {
    const char *slash = strrchr(path, '/');
    char directory[PATH_MAX] = ".";
    if (slash) (void)snprintf(directory, sizeof directory, "%.*s/", (int)(slash - path), path);
    return tr_file_sync(directory);
}

/* The first file goes last, since it is the one that readers open. */
static tr_status move(const char *from, const char *to, bool durable, tr_error *err) {
    int files = count_files(from), old_files = count_files(to);
    struct stat facts;
    if (stat(from, &facts) != 0) return tr_fail_system(err, errno, "rename", from);
    for (int file = 1; file < files; file++) {
        tr_sion_path old, new;
        if (tr_sion_file_name(from, file, &old, err) != TR_OK ||
            tr_sion_file_name(to, file, &new, err) != TR_OK)
            return err->status;
        (void)chmod(old.text, facts.st_mode & 07777);
        if (rename(old.text, new.text) != 0 && errno != ENOENT)
            return tr_fail_system(err, errno, "rename", old.text);
    }
    int code = durable && files > 1 ? sync_directory(to) : 0;
    tr_status rc =
        code ? tr_fail_system(err, code, "sync", to) : tr_publish(from, to, durable, err);
    return rc == TR_OK && old_files > files && files > 0 ? remove_files(to, files, old_files, err)
                                                         : rc;
}

typedef struct pending {
    char text[PATH_MAX + sizeof ".pending"];
} pending;

static pending pending_of(const char *path) {
    pending name;
    (void)snprintf(name.text, sizeof name.text, "%s.pending", path);
    return name;
}

/* A reader may finish the renaming while the writer is at it. */
static tr_status finish_renaming(const char *path, bool durable, tr_error *err) {
    pending from = pending_of(path);
    tr_status rc = count_files(from.text) > 1 ? move(from.text, path, durable, err) : TR_OK;
    return rc == TR_OK || count_files(from.text) == 0 ? TR_OK : rc;
}

tr_status tr_sion_rename(const char *from, const char *to, bool durable, tr_error *err) {
    tr_status rc = finish_renaming(to, true, err);
    if (rc != TR_OK) return rc;
    if (count_files(from) <= 1 || count_files(to) <= 1) return move(from, to, durable, err);
    rc = move(from, pending_of(to).text, durable, err);
    return rc == TR_OK ? finish_renaming(to, durable, err) : rc;
}

tr_status tr_sion_find(const char *path, tr_sion_path *name, int *tasks, tr_error *err) {
    /* The other files lie beside the first, and not beside a link to it. */
    char real[PATH_MAX];
    struct stat facts;
    if (lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode) && realpath(path, real)) path = real;
    header h = {0};
    tr_status rc = tr_sion_file_name(path, 0, name, err);
    if (rc == TR_OK) rc = finish_renaming(path, true, err);
    if (rc == TR_OK) rc = judge(look_at(path, &h), path, err);
    if (rc == TR_OK && h.files > 1 && h.file != 0)
        rc = tr_fail(err, TR_ERR_VALUE, "%s is one of a container's files; name the first", path);
    *tasks = h.tasks;
    for (int file = 1, files = h.files; rc == TR_OK && file < files; file++) {
        tr_sion_path other;
        tr_sion_file_name(path, file, &other, err);
        int code = look_at(other.text, &h);
        if (code == ENOENT || (!code && (h.files != files || h.file != file)))
            return tr_fail(err, TR_ERR_CORRUPT,
                           "its file %s is missing, or is another container's; restore it",
                           other.text);
        rc = judge(code, other.text, err);
        *tasks += h.tasks;
    }
    return rc;
}
