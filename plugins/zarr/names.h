/* What Zarr allows as the path of an array or a group. It is inline, so that options.c has it. */
#ifndef TR_ZARR_NAMES_H
#define TR_ZARR_NAMES_H

#include <string.h>
#include <tailrace/types.h>
#include <tailrace/utf8.h>

#define TR_ZARR_METADATA "zarr.json"

/* Without the slash that may begin it. The root's path is "". */
static inline const char *tr_zarr_path(const char *name) { return name + (*name == '/'); }

static inline bool tr_zarr_path_is_valid(const char *path) {
    for (const char *at = path;; at++) {
        size_t length = strcspn(at, "/");
        if (strspn(at, ".") == length || strncmp(at, "__", 2) == 0 ||
            strncmp(at, TR_ZARR_METADATA, strlen(TR_ZARR_METADATA)) == 0)
            return false;
        at += length;
        if (!*at) return tr_utf8_valid(path, strlen(path));
    }
}

static inline tr_status tr_zarr_check_name(const char *name, tr_error *err) {
    if (tr_zarr_path_is_valid(tr_zarr_path(name))) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "'%.200s' is not a name in Zarr, where each part is UTF-8, is not empty or all "
                   "periods, and does not begin with __ or zarr.json; choose another with `as`",
                   name);
}

#endif
