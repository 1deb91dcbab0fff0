/* What a run has done to each of its files, which decides what a later write may do to it. It takes
 * 16 to 32 bytes a file, and holds only those for which that matters. */
#ifndef TR_STREAM_WRITTEN_H
#define TR_STREAM_WRITTEN_H

#include <tailrace/types.h>

enum {
    TR_WRITTEN = 1,  /* By a stream that appends, or that shares its file with one. */
    TR_APPENDED = 2, /* It has records of this run. */
    TR_RENEWED = 4   /* A stream with `exists: renew` has had its first write to it. */
};

/* Zeroed, it is empty. */
typedef struct tr_written {
    uint64_t *slots; /* A path's digest, with the marks in its lowest bits. At most half full. */
    size_t capacity, count;
} tr_written;

/* The same for "./a//b" as for "a/b". */
uint64_t tr_written_digest(const char *path);
unsigned tr_written_marks(const tr_written *written, uint64_t digest);
/* Make sure that the next tr_written_mark() cannot fail. */
tr_status tr_written_reserve(tr_written *written, tr_error *err);
tr_status tr_written_mark(tr_written *written, uint64_t digest, unsigned marks, tr_error *err);
void tr_written_free(tr_written *written);

#endif
