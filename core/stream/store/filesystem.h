/* Directories, and what kind of file system holds them. */
#ifndef TR_STREAM_STORE_FILESYSTEM_H
#define TR_STREAM_STORE_FILESYSTEM_H

#include "stream/store/lustre.h"

#include <limits.h>
#include <tailrace/types.h>

typedef enum {
    TR_FS_LOCAL,
    TR_FS_LUSTRE,
    TR_FS_GPFS,
    TR_FS_NFS,
    TR_FS_DAOS,
    TR_FS_OTHER
} tr_fs_kind;

typedef struct tr_filesystem {
    tr_fs_kind kind;
    int64_t stripe_bytes; /* The directory's stripe or block size; 0 if it has none. */
    tr_layout layout;     /* The directory's default, on Lustre. */
} tr_filesystem;

/* Of `directory`, or of the nearest of its ancestors that exists. */
tr_filesystem tr_filesystem_of(const char *directory);
const char *tr_fs_name(tr_fs_kind kind);
/* Whether every process that has the file system sees the others' changes at once. */
static inline bool tr_fs_is_coherent(tr_fs_kind kind) {
    return kind == TR_FS_LOCAL || kind == TR_FS_LUSTRE || kind == TR_FS_GPFS;
}

/* The same of the file system that holds, or would hold, `path`. */
bool tr_path_is_coherent(const char *path);
/* A directory that another node is still making can be seen before it takes files. If `code` may be
 * that, this waits a moment and returns true. `tries` starts at 0. */
bool tr_may_create_again(const char *path, int code, int *tries);

typedef struct tr_path {
    char text[PATH_MAX];
} tr_path;

tr_status tr_path_printf(tr_path *path, tr_error *err, const char *format, ...) TR_PRINTF(3, 4);
/* The directory that holds `path`: "." for a bare name. */
void tr_path_directory(const char *path, tr_path *directory);
const char *tr_path_name(const char *path);
/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
tr_status tr_follow_links(const char *start, tr_path *path, tr_error *err);

/* Create `directory` and its missing ancestors, on stable storage if `durable`. */
tr_status tr_make_directories(const char *directory, bool durable, tr_error *err);
/* Put a file, or a directory's entries, on stable storage. */
tr_status tr_sync_path(const char *path, tr_error *err);

#endif
