/* Plain file access for backends. Functions return 0 or an errno. */
#ifndef TR_SUPPORT_FILES_H
#define TR_SUPPORT_FILES_H

#include <tailrace/backend.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Open MPI 4.1's collective reads leave zeros where ranks ask for the same bytes. The core has
 * gathered the requests already, so little is lost by reading independently. */
#ifdef OPEN_MPI
enum { TR_READS_ALONE = 1 };
#else
enum { TR_READS_ALONE = 0 };
#endif

int tr_file_write(int fd, int64_t offset, const void *data, int64_t bytes);
/* ENODATA when the file ends first. */
int tr_file_read(int fd, int64_t offset, void *data, int64_t bytes);
/* Write `count` copies of an element. */
int tr_file_fill(int fd, int64_t offset, const void *element, int64_t element_bytes, int64_t count);
/* Make the file at least, or with `exactly` just, this long. */
int tr_file_extend(int fd, int64_t bytes, bool exactly);
/* ROMIO writes scattered pieces by reading and rewriting the range that they span, and what it
 * could not read because the file ended becomes garbage. So a file gets its length before MPI-IO
 * writes to it. This is for HDF5, whose layout is not known in advance and which cuts off the
 * excess. Call it on one rank; a failure will show when the data is written. */
void tr_file_make_room(const char *path, const tr_schema *schema, int64_t alignment);
/* Put a file, or a directory's entries, on stable storage. */
int tr_file_sync(const char *path);
/* flock() with LOCK_SH or LOCK_EX, without waiting. EWOULDBLOCK if another holds the lock, and
 * ENOSYS for every way in which a file system says that it has no locks. */
int tr_file_lock(int fd, int kind);
/* Whether the file system that holds the file `path` says that it has no locks. */
bool tr_file_lacks_locks(const char *path);

void tr_repeat_element(void *data, const void *element, size_t element_bytes, size_t count);

static inline int64_t tr_element_count(int ndims, const int64_t *shape) {
    int64_t count = 1;
    for (int d = 0; d < ndims; d++) count *= shape[d];
    return count;
}

#ifdef __cplusplus
}
#endif
#endif
