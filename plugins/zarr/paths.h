/* The paths of a store's files. */
#ifndef TR_ZARR_PATHS_H
#define TR_ZARR_PATHS_H

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <tailrace/types.h>
#include <unistd.h>

/* An empty file in the directory of an array that was given all its shards. Zarr takes a missing
 * shard for fill values, and this tells when one is lost. An attribute would not do, since xarray
 * copies those to stores in which it leaves shards out. */
#define TR_ZARR_DENSE ".tailrace-dense"
/* Likewise in that of an array with records. The root's attribute says the same, but xarray
 * replaces the root's attributes when it adds an array. */
#define TR_ZARR_APPENDED ".tailrace-appended"

/* `path` has PATH_MAX bytes. Either of `node` and `file` may be "". */
static inline tr_status tr_zarr_join(char *path, const char *store, const char *node,
                                     const char *file, tr_error *err) {
    int length = snprintf(path, PATH_MAX, "%s%s%s%s%s", store, *node ? "/" : "", node,
                          *file ? "/" : "", file);
    return length < PATH_MAX ? TR_OK : tr_fail_system(err, ENAMETOOLONG, "open", store);
}

/* Have the server asked about each name that `path` has below `store`, since another node may have
 * made or replaced it, and a shard that seems absent reads as the fill value. Linux does not trust
 * its cache for a name that is to be created, and linking a directory fails after that lookup. */
static inline void tr_zarr_refresh(char *path, const char *store) {
    for (char *end = path + strlen(store); *end;) {
        end += 1 + strcspn(end + 1, "/");
        char kept = *end;
        *end = '\0';
        (void)!linkat(AT_FDCWD, ".", AT_FDCWD, path, 0);
        *end = kept;
    }
}

#endif
