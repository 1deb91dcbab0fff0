#include "guard.h"

#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <isa-l/crc64.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The journal, in this machine's byte order: a header, then for each change an entry, its old bytes
 * and its new bytes. A header of zeros means that there is nothing to finish. */
static const char MAGIC[8] = "TRJRNL1";

typedef struct header {
    char magic[8];
    uint64_t bytes, checksum; /* Of what follows. */
} header;

typedef struct entry {
    int64_t offset, bytes;
} entry;

enum { SECTOR_BYTES = 512 }; /* Neither a kill nor a power cut tears a write within one. */

/* Past the end of the file, zeros. */
static int read_all(int fd, char *data, size_t bytes, int64_t offset) {
    for (size_t done = 0; done < bytes;) {
        ssize_t moved = pread(fd, data + done, bytes - done, offset + (int64_t)done);
        if (moved < 0 && errno != EINTR) return errno;
        if (moved == 0) memset(data + done, 0, bytes - done);
        if (moved >= 0) done = moved ? done + (size_t)moved : bytes;
    }
    return 0;
}

static bool grow(void *pointer, size_t *capacity, size_t needed, size_t item_bytes) {
    if (needed <= *capacity) return true;
    void *grown = realloc(*(void **)pointer, 2 * needed * item_bytes);
    if (grown) *(void **)pointer = grown;
    if (grown) *capacity = 2 * needed;
    return grown != NULL;
}

static int apply(int fd, const char *entries, size_t bytes) {
    int code = 0;
    entry e;
    for (size_t at = 0; !code && at < bytes; at += sizeof e + 2 * (size_t)e.bytes) {
        memcpy(&e, entries + at, sizeof e);
        code = tr_file_write(fd, e.offset, entries + at + sizeof e + e.bytes, e.bytes);
    }
    return code;
}

/* Whether the file is between the journal's old and new state. It is not if it has been replaced,
 * or changed by another program, since the kill. */
static bool belongs_to(int fd, const char *entries, size_t bytes) {
    entry e;
    for (size_t at = 0; at < bytes; at += sizeof e + 2 * (size_t)e.bytes) {
        if (bytes - at < sizeof e) return false;
        memcpy(&e, entries + at, sizeof e);
        if (e.bytes <= 0 || (size_t)e.bytes > (bytes - at - sizeof e) / 2) return false;
        const char *before = entries + at + sizeof e, *after = before + e.bytes;
        char *now = malloc((size_t)e.bytes);
        bool between = now && read_all(fd, now, (size_t)e.bytes, e.offset) == 0;
        for (int64_t i = 0; between && i < e.bytes; i++)
            between = now[i] == before[i] || now[i] == after[i];
        free(now);
        if (!between) return false;
    }
    return true;
}

static int replay(int journal_fd, const char *path) {
    header h;
    struct stat facts;
    int code = read_all(journal_fd, (char *)&h, sizeof h, 0);
    if (code || memcmp(h.magic, MAGIC, sizeof MAGIC) != 0) return code;
    if (fstat(journal_fd, &facts) != 0) return errno;
    if (h.bytes > (uint64_t)facts.st_size) return 0;
    char *entries = malloc(h.bytes + 1);
    code = entries ? read_all(journal_fd, entries, h.bytes, sizeof h) : ENOMEM;
    /* A torn journal means that the file itself had not been touched yet. */
    if (!code && crc64_ecma_refl(0, (unsigned char *)entries, h.bytes) == h.checksum) {
        int fd = open(path, O_RDWR | O_CLOEXEC);
        if (fd < 0 && errno != ENOENT) code = errno;
        if (fd >= 0 && belongs_to(fd, entries, h.bytes)) code = apply(fd, entries, h.bytes);
        if (fd >= 0 && !code && fdatasync(fd) != 0) code = errno;
        if (fd >= 0) close(fd);
    }
    free(entries);
    return code ? code : tr_file_write(journal_fd, 0, &(header){0}, sizeof h);
}

static char *journal_of(const char *path) {
    char *name;
    return asprintf(&name, "%s.journal", path) < 0 ? NULL : name;
}

tr_status h5_guard_repair(const char *path, tr_error *err) {
    char *name = journal_of(path);
    if (!name) return tr_fail_system(err, ENOMEM, "repair", path);
    /* Without permission to repair, the order of the changes still lets it be read. A held lock
     * means that the writer is alive, and where there are no locks no one can tell. */
    int fd = open(name, O_RDWR | O_CLOEXEC), code = 0;
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0) {
        code = replay(fd, path);
        if (!code) unlink(name);
    }
    if (fd >= 0) close(fd);
    free(name);
    return code ? tr_fail_system(err, code, "repair", path) : TR_OK;
}

/* Viewers hold shared locks and HDF5's writers exclusive ones, so a shared lock on the file keeps
 * only the latter out. Other Tailrace writers are kept out by the journal's. */
static tr_status lock(const h5_guard *guard, bool journal_only, tr_error *err) {
    if ((flock(guard->journal_fd, LOCK_EX | LOCK_NB) == 0 &&
         (journal_only || flock(guard->fd, LOCK_SH | LOCK_NB) == 0)) ||
        errno == ENOSYS)
        return TR_OK;
    if (errno == EWOULDBLOCK)
        return tr_fail(err, TR_ERR_IO,
                       "file locking shows that another stream or program is writing it; end that "
                       "one, or write to another file");
    return tr_fail(err, TR_ERR_IO, "file locking failed: %s; set `options: {locking: false}`",
                   strerror(errno));
}

tr_status h5_guard_open(h5_guard *guard, const tr_open *how, bool locking, tr_error *err) {
    const char *path = how->path;
    bool durable = how->durable;
    *guard = (h5_guard){.path = strdup(path), .fd = -1, .journal_fd = -1, .durable = durable};
    if (!guard->path) return tr_fail_system(err, ENOMEM, "open", path);
    guard->fd = open(path, O_RDWR | O_CLOEXEC | (how->via_mpiio ? O_DSYNC : 0));
    if (guard->fd < 0) return tr_fail_system(err, errno, "open", path);
    if (how->mode == TR_OPEN_CREATE) return TR_OK;
    char *journal = journal_of(path);
    if (!journal) return tr_fail_system(err, ENOMEM, "open", path);
    guard->journal_fd = open(journal, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (guard->journal_fd < 0) {
        tr_status rc = tr_fail_system(err, errno, "create", journal);
        free(journal);
        return rc;
    }
    tr_status rc = locking ? lock(guard, how->via_mpiio, err) : TR_OK;
    /* Where locks work after all, this keeps readers from taking the journal for a dead one's. */
    if (!locking) (void)flock(guard->journal_fd, LOCK_EX | LOCK_NB);
    int code = rc == TR_OK ? replay(guard->journal_fd, path) : 0;
    struct stat facts = {0};
    if (rc == TR_OK && !code && fstat(guard->fd, &facts) != 0) code = errno;
    if (rc == TR_OK && !code && durable && fsync(guard->journal_fd) != 0) code = errno;
    if (code) rc = tr_fail_system(err, code, "repair", path);
    guard->file_bytes = guard->committed_bytes = facts.st_size;
    if (rc == TR_OK)
        guard->journal_path = journal; /* Ours to remove. */
    else
        free(journal);
    return rc;
}

void h5_guard_close(h5_guard *guard) {
    /* After a failed commit the journal may be needed, and the bytes that it refers to as well. */
    if (guard->journal_path && !guard->unfinished) {
        if (guard->abandoned && ftruncate(guard->fd, guard->committed_bytes) != 0)
            guard->failure = errno;
        unlink(guard->journal_path);
    }
    if (guard->path && guard->journal_fd >= 0) close(guard->journal_fd);
    if (guard->path && guard->fd >= 0) close(guard->fd);
    free(guard->path);
    free(guard->journal_path);
    free(guard->changes);
    free(guard->held);
    free(guard->journal);
    *guard = (h5_guard){0};
}

/* The superblock first, so that new blocks lie within the file. B-tree nodes from the root down, so
 * that a split node's entries are reachable elsewhere before they leave it. Object headers last,
 * since a dataset's size is what makes a record visible. */
static int priority_of(H5FD_mem_t kind, const char *data, size_t bytes) {
    enum { LEVEL_AT = 5, NODES = 2, HEADERS = NODES + 257 };
    if (kind == H5FD_MEM_SUPER) return 0;
    if (kind == H5FD_MEM_OHDR) return HEADERS;
    if (kind != H5FD_MEM_BTREE) return 1;
    bool node = bytes > LEVEL_AT && memcmp(data, "TREE", 4) == 0;
    return NODES + (node ? 255 - (unsigned char)data[LEVEL_AT] : 256);
}

/* Copy what two ranges of the file have in common. */
static void overlay(char *to, int64_t to_offset, int64_t to_bytes, const char *from,
                    int64_t from_offset, int64_t from_bytes) {
    int64_t first = to_offset > from_offset ? to_offset : from_offset;
    int64_t end = to_offset + to_bytes < from_offset + from_bytes ? to_offset + to_bytes
                                                                  : from_offset + from_bytes;
    if (first < end)
        memcpy(to + (first - to_offset), from + (first - from_offset), (size_t)(end - first));
}

void h5_guard_write(h5_guard *guard, H5FD_mem_t kind, int64_t offset, const char *data,
                    size_t bytes) {
    if (data == guard->decoy) guard->decoy_offset = offset;
    if (data == guard->decoy || guard->abandoned || guard->failure) return;
    for (const h5_change *c = guard->changes;
         guard->change_count && c < guard->changes + guard->change_count; c++)
        overlay(guard->held + c->at, c->offset, c->bytes, data, offset, (int64_t)bytes);
    if (offset >= guard->committed_bytes || (kind == H5FD_MEM_DRAW && guard->writes_data)) {
        guard->failure = tr_file_write(guard->fd, offset, data, (int64_t)bytes);
    } else if (grow(&guard->changes, &guard->change_capacity, guard->change_count + 1,
                    sizeof *guard->changes) &&
               grow(&guard->held, &guard->held_capacity, guard->held_bytes + bytes, 1)) {
        guard->changes[guard->change_count++] =
            (h5_change){offset, (int64_t)bytes, guard->held_bytes, priority_of(kind, data, bytes)};
        memcpy(guard->held + guard->held_bytes, data, bytes);
        guard->held_bytes += bytes;
    } else {
        guard->failure = ENOMEM;
    }
}

bool h5_guard_read(h5_guard *guard, int64_t offset, char *data, size_t bytes) {
    int code = read_all(guard->fd, data, bytes, offset);
    if (code && !guard->failure) guard->failure = code;
    if (code) return false;
    for (const h5_change *c = guard->changes;
         guard->change_count && c < guard->changes + guard->change_count; c++)
        overlay(data, offset, (int64_t)bytes, guard->held + c->at, c->offset, c->bytes);
    return true;
}

static int by_priority(const void *a, const void *b) {
    return ((const h5_change *)a)->priority - ((const h5_change *)b)->priority;
}

/* List the bytes that really change, after the journal's header. `atomic`: one write does it all.
 */
static int list_changes(h5_guard *guard, size_t *bytes, bool *atomic) {
    if (!grow(&guard->journal, &guard->journal_capacity,
              sizeof(header) + guard->change_count * sizeof(entry) + 2 * guard->held_bytes, 1))
        return ENOMEM;
    qsort(guard->changes, guard->change_count, sizeof *guard->changes, by_priority);
    bool shrinks =
        guard->allocated_bytes < guard->committed_bytes; /* Then it is all undone, backwards. */
    for (size_t i = 0; i < guard->change_count; i++) {
        const h5_change *c = &guard->changes[shrinks ? guard->change_count - 1 - i : i];
        char *before = guard->journal + sizeof(header) + *bytes + sizeof(entry);
        const char *after = guard->held + c->at;
        int code = read_all(guard->fd, before, (size_t)c->bytes, c->offset);
        if (code) return code;
        int64_t first = 0, end = c->bytes;
        while (first < end && before[first] == after[first]) first++;
        while (first < end && before[end - 1] == after[end - 1]) end--;
        if (first == end) continue;
        entry e = {c->offset + first, end - first};
        memcpy(before - sizeof e, &e, sizeof e);
        memmove(before, before + first, (size_t)e.bytes);
        memcpy(before + e.bytes, after + first, (size_t)e.bytes);
        *atomic = *bytes == 0 && e.offset / SECTOR_BYTES == (e.offset + e.bytes - 1) / SECTOR_BYTES;
        *bytes += sizeof e + 2 * (size_t)e.bytes;
    }
    return 0;
}

static int sync_if_durable(const h5_guard *guard, int fd) {
    return guard->durable && fdatasync(fd) != 0 ? errno : 0;
}

static int apply_changes(h5_guard *guard) {
    size_t bytes = 0;
    bool atomic = true;
    int code = guard->change_count ? list_changes(guard, &bytes, &atomic) : 0;
    if (code || bytes == 0) return code;
    const char *entries = guard->journal + sizeof(header);
    code = sync_if_durable(guard, guard->fd); /* The new blocks, before anything points to them. */
    if (!code && !atomic) {
        header h = {.bytes = bytes,
                    .checksum = crc64_ecma_refl(0, (const unsigned char *)entries, bytes)};
        memcpy(h.magic, MAGIC, sizeof MAGIC);
        memcpy(guard->journal, &h, sizeof h);
        code = tr_file_write(guard->journal_fd, 0, guard->journal, (int64_t)(sizeof h + bytes));
        if (!code) code = sync_if_durable(guard, guard->journal_fd);
    }
    if (code) return code;
    guard->unfinished = true;
    code = apply(guard->fd, entries, bytes);
    if (!code) code = sync_if_durable(guard, guard->fd);
    if (!code && !atomic) code = tr_file_write(guard->journal_fd, 0, &(header){0}, sizeof(header));
    guard->unfinished = code != 0;
    return code;
}

static int resize(h5_guard *guard) {
    guard->file_bytes = guard->allocated_bytes;
    return ftruncate(guard->fd, guard->file_bytes) == 0 ? 0 : errno;
}

tr_status h5_guard_commit(h5_guard *guard, tr_error *err) {
    /* HDF5 refuses a file that is shorter than its superblock says. */
    int code = guard->failure;
    if (!code && guard->allocated_bytes > guard->file_bytes) code = resize(guard);
    if (!code) code = apply_changes(guard);
    if (!code) guard->committed_bytes = guard->journal_path ? guard->allocated_bytes : 0;
    if (!code && guard->allocated_bytes < guard->file_bytes) code = resize(guard);
    guard->change_count = guard->held_bytes = 0;
    guard->failure = code;
    return code ? tr_fail_system(err, code, "write", "the file") : TR_OK;
}
