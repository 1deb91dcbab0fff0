/* The files that this process has written, and has not put on stable storage. Syncing them later,
 * when a checkpoint is about to count, costs far less than syncing every write. */
#ifndef TR_STORAGE_UNSYNCED_H
#define TR_STORAGE_UNSYNCED_H

#include "storage/filesystem.h"

enum { TR_MOST_UNSYNCED = 256 };

/* Zeroed, it is empty. */
typedef struct tr_unsynced {
    size_t count;
    char *paths[TR_MOST_UNSYNCED];
} tr_unsynced;

/* Make room for `count` more, by syncing the list if need be. */
tr_status tr_unsynced_reserve(tr_unsynced *list, tr_fs_kind kind, size_t count, tr_error *err);
/* Add the file or directory `path` + `suffix`, for which there is room. */
tr_status tr_unsynced_add(tr_unsynced *list, const char *path, const char *suffix, tr_error *err);
/* Sync all that still exist, and empty the list. */
tr_status tr_unsynced_sync(tr_unsynced *list, tr_fs_kind kind, tr_error *err);
void tr_unsynced_free(tr_unsynced *list);

#endif
