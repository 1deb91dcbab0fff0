/* Atomic changes to a file that one process has open, whatever its format.
 *
 * Format libraries update their structures in place, so a kill in the middle of a flush can cost
 * the whole file. The journal holds such updates back until the commit. It then records them in
 * FILE.journal and applies them. Whoever opens the file next finishes a commit that was cut short.
 *
 *     open  ((write | read)...  commit | discard)...  close
 *
 * The owner keeps `allocated_bytes` at the length that the file is to have. */
#ifndef TR_SUPPORT_JOURNAL_H
#define TR_SUPPORT_JOURNAL_H

#include <tailrace/backend.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The priority of a write that is never held back, such as an array's values. */
enum { TR_JOURNAL_BYPASS = -1 };

typedef struct tr_journal_change {
    int64_t offset, bytes;
    size_t at;    /* Of its new bytes in the journal's `held`. */
    int priority; /* Lower ones are applied first. */
} tr_journal_change;

/* Zeroed, it is closed. */
typedef struct tr_journal {
    char *path, *log_path;
    int fd, log_fd; /* A draft has no FILE.journal, as no one sees it before it is complete. */
    bool durable, is_new;
    int64_t allocated_bytes;
    int64_t committed_bytes; /* The same at the last commit: what lies beyond is not in use. */
    int64_t file_bytes;
    /* An errno, which the commit returns. Libraries cannot recover from failed writes, so they are
     * never told. */
    int failure;

    tr_journal_change *changes;
    size_t change_count, change_capacity;
    char *held, *log;
    size_t held_bytes, held_capacity, log_capacity;

    bool unfinished; /* A commit failed half way. */
    bool abandoned;  /* The owner sets this to have writes dropped, before it closes the library. */
} tr_journal;

/* Open `how->path` to create or update it, and finish a commit that was cut short. With `locking`,
 * fail if another program is writing it. Close the journal also after a failure. */
tr_status tr_journal_open(tr_journal *journal, const tr_open *how, bool locking, tr_error *err);
/* If it is abandoned, this cuts off what was written and not committed. */
void tr_journal_close(tr_journal *journal);

/* Between commits. If another job has taken the file over and changed its length, drop all further
 * writes, and leave the file and its journal to that job. Returns whether it has. */
bool tr_journal_yield(tr_journal *journal);

/* A write past the committed end goes to the file at once. Choose priorities so that a reader who
 * knows of no journal can use the file after each step. A commit that shortens the file applies
 * them in the opposite order. */
void tr_journal_write(tr_journal *journal, int priority, int64_t offset, const void *data,
                      size_t bytes);
/* Sees the writes that are held back, and zeros past the end. */
bool tr_journal_read(tr_journal *journal, int64_t offset, void *data, size_t bytes);
tr_status tr_journal_commit(tr_journal *journal, tr_error *err);
/* Without a commit, give the file the length that is allocated, so that a library can open it
 * again. That length must not be less than the committed one. */
tr_status tr_journal_resize(tr_journal *journal, tr_error *err);
/* Go back to the last commit, and take writes again. */
tr_status tr_journal_discard(tr_journal *journal, tr_error *err);

/* Finish the commit that a dead process left, if there is one. Call it on one rank before the file
 * is read or replaced. */
tr_status tr_journal_repair(const char *path, tr_error *err);

#ifdef __cplusplus
}
#endif
#endif
