#include "storage/unsynced.h"

#include "storage/directory.h"

#include "base/error.h"
#include "storage/cache.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

tr_status tr_unsynced_reserve(tr_unsynced *list, tr_fs_kind kind, size_t count, tr_error *err) {
    return list->count + count > TR_MOST_UNSYNCED ? tr_unsynced_sync(list, kind, err) : TR_OK;
}

tr_status tr_unsynced_add(tr_unsynced *list, const char *path, const char *suffix, tr_error *err) {
    tr_path whole;
    tr_status rc = tr_path_printf(&whole, err, "%s%s", path, suffix);
    if (rc != TR_OK) return rc;
    for (size_t i = list->count; i > 0; i--)
        if (strcmp(list->paths[i - 1], whole.text) == 0) return TR_OK;
    char *copy = strdup(whole.text);
    if (!copy) return tr_fail_memory(err);
    list->paths[list->count++] = copy;
    return rc;
}

tr_status tr_unsynced_sync(tr_unsynced *list, tr_fs_kind kind, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; i < list->count; i++) {
        tr_cache_drop_names(kind, list->paths[i]);
        /* Users do move finished files away while a job runs. */
        if (access(list->paths[i], F_OK) != 0 && errno == ENOENT) continue;
        TR_ALSO(rc, err, tr_sync_path(list->paths[i], next));
    }
    tr_unsynced_free(list);
    return rc;
}

void tr_unsynced_free(tr_unsynced *list) {
    while (list->count > 0) free(list->paths[--list->count]);
}
