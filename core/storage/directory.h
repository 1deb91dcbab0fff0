/* Making directories, and putting names on stable storage. Also defines tr_publish(). */
#ifndef TR_STORAGE_DIRECTORY_H
#define TR_STORAGE_DIRECTORY_H

#include "storage/filesystem.h"

/* A directory that another node is still making can be seen before it takes files, and one that is
 * gone can still be seen. If `code` may be either, this waits a moment, makes the directory of
 * `path` again if it is missing, and returns true. `tries` starts at 0. */
bool tr_may_create_again(const char *path, int code, int *tries);

/* Create `directory` and its missing ancestors, on stable storage if `durable`. */
tr_status tr_make_directories(const char *directory, bool durable, tr_error *err);
/* Create a file with a new name in `directory`, and that if it is missing. */
tr_status tr_make_scratch_file(const char *directory, tr_path *name, int *fd, tr_error *err);
/* Put a file, or a directory's entries, on stable storage. */
tr_status tr_sync_path(const char *path, tr_error *err);
/* Likewise the entries of the directory that holds `path`. */
tr_status tr_sync_name(const char *path, tr_error *err);

#endif
