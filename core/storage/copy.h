/* Copies of files and of their permissions. */
#ifndef TR_STORAGE_COPY_H
#define TR_STORAGE_COPY_H

#include "storage/filesystem.h"

/* Give the open file or directory `fd` the group, access list and mode of `model`, if that exists.
 * Its owner can write it meanwhile. Returns the mode to set at the end if that differs, or -1. */
int tr_copy_permissions(const char *model, int fd);

/* Copy to stable storage. A file system that can share blocks, or copy on its servers, does. */
tr_status tr_copy_file(const char *from, const char *to, tr_error *err);
/* Likewise the plain files of a directory and of those below it, into another that exists. */
tr_status tr_copy_directory(const char *from, const char *to, tr_error *err);

#endif
