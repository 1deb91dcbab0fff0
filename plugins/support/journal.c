#include "support/journal.h"

#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <isa-l/crc64.h>
#include <limits.h>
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

static int replay(int log_fd, const char *path) {
    header h;
    struct stat facts;
    int code = read_all(log_fd, (char *)&h, sizeof h, 0);
    if (code || memcmp(h.magic, MAGIC, sizeof MAGIC) != 0) return code;
    if (fstat(log_fd, &facts) != 0) return errno;
    if (h.bytes > (uint64_t)facts.st_size) return 0;
    char *entries = malloc(h.bytes + 1);
    code = entries ? read_all(log_fd, entries, h.bytes, sizeof h) : ENOMEM;
    /* A torn journal means that the file itself had not been touched yet. */
    if (!code && crc64_ecma_refl(0, (unsigned char *)entries, h.bytes) == h.checksum) {
        int fd = open(path, O_RDWR | O_CLOEXEC);
        if (fd < 0 && errno != ENOENT) code = errno;
        if (fd >= 0 && belongs_to(fd, entries, h.bytes)) code = apply(fd, entries, h.bytes);
        if (fd >= 0 && !code && fdatasync(fd) != 0) code = errno;
        if (fd >= 0) close(fd);
    }
    free(entries);
    return code ? code : tr_file_write(log_fd, 0, &(header){0}, sizeof h);
}

/* It lies beside the file, and not beside a link to it. */
static char *journal_of(const char *path) {
    char *name, real[PATH_MAX];
    struct stat facts;
    bool is_link = lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode) && realpath(path, real);
    return asprintf(&name, "%s.journal", is_link ? real : path) < 0 ? NULL : name;
}

tr_status tr_journal_repair(const char *path, tr_error *err) {
    char *name = journal_of(path);
    if (!name) return tr_fail_system(err, ENOMEM, "repair", path);
    /* Without permission to repair, the order of the changes still lets it be read. A held lock
     * means that the writer is alive, and where there are no locks no one can tell. */
    int fd = open(name, O_RDWR | O_CLOEXEC), code = 0;
    if (fd >= 0 && tr_file_lock(fd, LOCK_EX) == 0) {
        code = replay(fd, path);
        if (!code) unlink(name);
    }
    if (fd >= 0) close(fd);
    free(name);
    return code ? tr_fail_system(err, code, "repair", path) : TR_OK;
}

/* Viewers hold shared locks and HDF5's writers exclusive ones, so a shared lock on the file keeps
 * only the latter out. Other Tailrace writers are kept out by the journal's. */
static tr_status lock(const tr_journal *journal, bool journal_only, tr_error *err) {
    int code = tr_file_lock(journal->log_fd, LOCK_EX);
    if (!code && !journal_only) code = tr_file_lock(journal->fd, LOCK_SH);
    if (!code || code == ENOSYS) return TR_OK;
    if (code == EWOULDBLOCK)
        return tr_fail(err, TR_ERR_IO,
                       "file locking shows that another stream or program is writing it; end that "
                       "one, or write to another file");
    return tr_fail(err, TR_ERR_IO, "file locking failed: %s; set `options: {locking: false}`",
                   strerror(code));
}

tr_status tr_journal_open(tr_journal *journal, const tr_open *how, bool locking, tr_error *err) {
    const char *path = how->path;
    bool durable = how->durable;
    *journal = (tr_journal){.path = strdup(path), .fd = -1, .log_fd = -1, .durable = durable};
    if (!journal->path) return tr_fail_system(err, ENOMEM, "open", path);
    journal->fd = open(path, O_RDWR | O_CLOEXEC | (how->synchronous ? O_DSYNC : 0));
    if (journal->fd < 0) return tr_fail_system(err, errno, "open", path);
    journal->is_new = how->mode == TR_OPEN_CREATE;
    if (journal->is_new) return TR_OK;
    struct stat facts;
    if (fstat(journal->fd, &facts) != 0) return tr_fail_system(err, errno, "look at", path);
    journal->allocated_bytes = journal->file_bytes = journal->committed_bytes = facts.st_size;
    if (how->draft) return TR_OK;
    char *log = journal_of(path);
    if (!log) return tr_fail_system(err, ENOMEM, "open", path);
    /* It holds bytes of the file, so it is no more public than that. */
    journal->log_fd = open(log, O_RDWR | O_CREAT | O_CLOEXEC, (facts.st_mode & 0666) | 0600);
    if (journal->log_fd < 0) {
        tr_status rc = tr_fail_system(err, errno, "create", log);
        free(log);
        return rc;
    }
    tr_status rc = locking ? lock(journal, how->via_mpiio, err) : TR_OK;
    /* Where locks work after all, this keeps readers from taking the journal for a dead one's. */
    if (!locking) (void)tr_file_lock(journal->log_fd, LOCK_EX);
    int code = rc == TR_OK ? replay(journal->log_fd, path) : 0;
    if (rc == TR_OK && !code && durable && fsync(journal->log_fd) != 0) code = errno;
    if (code) rc = tr_fail_system(err, code, "repair", path);
    if (rc == TR_OK)
        journal->log_path = log; /* Ours to remove. */
    else
        free(log);
    return rc;
}

void tr_journal_close(tr_journal *journal) {
    /* After a failed commit the journal may be needed, and the bytes that it refers to as well. */
    if (journal->log_path && !journal->unfinished) {
        if (journal->abandoned && ftruncate(journal->fd, journal->committed_bytes) != 0)
            journal->failure = errno;
        unlink(journal->log_path);
    }
    if (journal->path && journal->log_fd >= 0) close(journal->log_fd);
    if (journal->path && journal->fd >= 0) close(journal->fd);
    free(journal->path);
    free(journal->log_path);
    free(journal->changes);
    free(journal->held);
    free(journal->log);
    *journal = (tr_journal){0};
}

bool tr_journal_yield(tr_journal *journal) {
    /* Only opening it makes a node that caches ask for the length again. */
    int fd = journal->log_path ? open(journal->path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) return false;
    close(fd);
    struct stat facts;
    if (fstat(journal->fd, &facts) != 0 || facts.st_size == journal->file_bytes) return false;
    return journal->abandoned = journal->unfinished = true;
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

void tr_journal_write(tr_journal *journal, int priority, int64_t offset, const void *data,
                      size_t bytes) {
    if (journal->abandoned || journal->failure) return;
    for (const tr_journal_change *c = journal->changes;
         journal->change_count && c < journal->changes + journal->change_count; c++)
        overlay(journal->held + c->at, c->offset, c->bytes, data, offset, (int64_t)bytes);
    if (offset >= journal->committed_bytes || priority == TR_JOURNAL_BYPASS) {
        journal->failure = tr_file_write(journal->fd, offset, data, (int64_t)bytes);
    } else if (grow(&journal->changes, &journal->change_capacity, journal->change_count + 1,
                    sizeof *journal->changes) &&
               grow(&journal->held, &journal->held_capacity, journal->held_bytes + bytes, 1)) {
        journal->changes[journal->change_count++] =
            (tr_journal_change){offset, (int64_t)bytes, journal->held_bytes, priority};
        memcpy(journal->held + journal->held_bytes, data, bytes);
        journal->held_bytes += bytes;
    } else {
        journal->failure = ENOMEM;
    }
}

bool tr_journal_read(tr_journal *journal, int64_t offset, void *data, size_t bytes) {
    int code = read_all(journal->fd, data, bytes, offset);
    if (code && !journal->failure) journal->failure = code;
    if (code) return false;
    for (const tr_journal_change *c = journal->changes;
         journal->change_count && c < journal->changes + journal->change_count; c++)
        overlay(data, offset, (int64_t)bytes, journal->held + c->at, c->offset, c->bytes);
    return true;
}

static int by_priority(const void *a, const void *b) {
    return ((const tr_journal_change *)a)->priority - ((const tr_journal_change *)b)->priority;
}

/* List the bytes that really change, after the journal's header. `atomic`: one write does it all.
 */
static int list_changes(tr_journal *journal, size_t *bytes, bool *atomic) {
    if (!grow(&journal->log, &journal->log_capacity,
              sizeof(header) + journal->change_count * sizeof(entry) + 2 * journal->held_bytes, 1))
        return ENOMEM;
    qsort(journal->changes, journal->change_count, sizeof *journal->changes, by_priority);
    bool shrinks =
        journal->allocated_bytes < journal->committed_bytes; /* Then it is all undone, backwards. */
    for (size_t i = 0; i < journal->change_count; i++) {
        const tr_journal_change *c = &journal->changes[shrinks ? journal->change_count - 1 - i : i];
        char *before = journal->log + sizeof(header) + *bytes + sizeof(entry);
        const char *after = journal->held + c->at;
        int code = read_all(journal->fd, before, (size_t)c->bytes, c->offset);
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

static int sync_if_durable(const tr_journal *journal, int fd) {
    return journal->durable && fdatasync(fd) != 0 ? errno : 0;
}

static int apply_changes(tr_journal *journal) {
    size_t bytes = 0;
    bool atomic = true;
    int code = journal->change_count ? list_changes(journal, &bytes, &atomic) : 0;
    if (code || bytes == 0) return code;
    const char *entries = journal->log + sizeof(header);
    if (!journal->log_path) return apply(journal->fd, entries, bytes);
    code =
        sync_if_durable(journal, journal->fd); /* The new blocks, before anything points to them. */
    if (!code && !atomic) {
        header h = {.bytes = bytes,
                    .checksum = crc64_ecma_refl(0, (const unsigned char *)entries, bytes)};
        memcpy(h.magic, MAGIC, sizeof MAGIC);
        memcpy(journal->log, &h, sizeof h);
        code = tr_file_write(journal->log_fd, 0, journal->log, (int64_t)(sizeof h + bytes));
        if (!code) code = sync_if_durable(journal, journal->log_fd);
    }
    if (code) return code;
    journal->unfinished = true;
    code = apply(journal->fd, entries, bytes);
    if (!code) code = sync_if_durable(journal, journal->fd);
    if (!code && !atomic) code = tr_file_write(journal->log_fd, 0, &(header){0}, sizeof(header));
    journal->unfinished = code != 0;
    return code;
}

static int resize(tr_journal *journal) {
    journal->file_bytes = journal->allocated_bytes;
    return ftruncate(journal->fd, journal->file_bytes) == 0 ? 0 : errno;
}

tr_status tr_journal_commit(tr_journal *journal, tr_error *err) {
    /* HDF5 refuses a file that is shorter than its superblock says. */
    int code = journal->failure;
    if (!code && journal->allocated_bytes > journal->file_bytes) code = resize(journal);
    if (!code) code = apply_changes(journal);
    if (!code) journal->committed_bytes = journal->is_new ? 0 : journal->allocated_bytes;
    if (!code && journal->allocated_bytes < journal->file_bytes) code = resize(journal);
    journal->change_count = journal->held_bytes = 0;
    journal->failure = code;
    return code ? tr_fail_system(err, code, "write", "the file") : TR_OK;
}

tr_status tr_journal_discard(tr_journal *journal, tr_error *err) {
    journal->change_count = journal->held_bytes = 0;
    journal->abandoned = false;
    journal->allocated_bytes = journal->committed_bytes;
    return tr_journal_resize(journal, err);
}

tr_status tr_journal_resize(tr_journal *journal, tr_error *err) {
    if (!journal->failure) journal->failure = resize(journal);
    return journal->failure ? tr_fail_system(err, journal->failure, "write", "the file") : TR_OK;
}
