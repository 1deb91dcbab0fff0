/* What kind of file system holds a directory. */
#ifndef TR_STORAGE_FILESYSTEM_H
#define TR_STORAGE_FILESYSTEM_H

#include "base/filesystem_kind.h"
#include "storage/lustre.h"
#include "storage/path.h"

typedef struct tr_filesystem {
    tr_fs_kind kind;
    uint64_t id;          /* Tells it from others of its kind. */
    int64_t stripe_bytes; /* The directory's stripe or block size; 0 if it has none. */
    tr_layout layout;     /* The directory's default, on Lustre. */
} tr_filesystem;

/* Of `directory`, or of the nearest of its ancestors that exists. */
tr_filesystem tr_filesystem_of(const char *directory);
/* tr_fs_is_coherent() of the file system that holds, or would hold, `path`. */
bool tr_path_is_coherent(const char *path);
/* Whether other nodes share the directory, but do not see the locks that this one takes there. */
bool tr_locks_are_local(const char *directory);

#endif
