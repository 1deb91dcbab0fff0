/* A node's caches. The clients of NFS and of FUSE file systems remember names, sizes and bytes for
 * seconds or minutes, so a node may open a file that another has long since replaced. */
#ifndef TR_STORAGE_CACHE_H
#define TR_STORAGE_CACHE_H

#include "storage/filesystem.h"

/* Have this node ask the server again what the last name of `path` stands for. */
void tr_cache_drop_name(const char *path);

/* Have this node see `path` as the server has it now: every name on the way, and the size and bytes
 * of the file, or of the files in it. Nothing is done where the file system sees to that itself. */
void tr_cache_drop(tr_fs_kind kind, const char *path);
/* The same, where the directory is known to be up to date. */
void tr_cache_drop_file(tr_fs_kind kind, const char *path);
/* The same for the names alone. */
void tr_cache_drop_names(tr_fs_kind kind, const char *path);
/* The same, for a caller that does not know the file system. */
void tr_cache_refresh_names(const char *path);

#endif
