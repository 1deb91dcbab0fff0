/* The kinds of file system that call for different treatment. */
#ifndef TR_BASE_FILESYSTEM_KIND_H
#define TR_BASE_FILESYSTEM_KIND_H

#include <stdbool.h>

typedef enum {
    TR_FS_LOCAL,
    TR_FS_LUSTRE,
    TR_FS_GPFS,
    TR_FS_NFS,
    TR_FS_DAOS,
    TR_FS_OTHER
} tr_fs_kind;

static inline const char *tr_fs_name(tr_fs_kind kind) {
    static const char *const names[] = {"local", "lustre", "gpfs", "nfs", "daos", "other"};
    return names[kind];
}

/* Whether every process that has the file system sees the others' changes at once. */
static inline bool tr_fs_is_coherent(tr_fs_kind kind) {
    return kind == TR_FS_LOCAL || kind == TR_FS_LUSTRE || kind == TR_FS_GPFS;
}

#endif
