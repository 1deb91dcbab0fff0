/* Finding out where a file is, and seeing it as it is now. */
#ifndef TR_FILE_DISCOVERY_H
#define TR_FILE_DISCOVERY_H

#include "file/access.h"

typedef struct tr_discovery {
    tr_filesystem filesystem;
    bool is_hdf5;
    bool is_news; /* It is another file system, or needs another backend. */
} tr_discovery;

/* On rank 0. If the file that is there is to be `opened`, its content may choose the backend. */
tr_discovery tr_discovery_look(tr_file_access *access, const char *path, bool opened);
/* On all ranks, with what rank 0 found. Collective if it is news. */
tr_status tr_discovery_adopt(tr_file_access *access, const char *path, const tr_discovery *found,
                             tr_error *err);
/* Both, with a broadcast between them. */
tr_status tr_discover(tr_file_access *access, const char *path, bool opened, tr_error *err);

/* Local. Have this node see the output at `path` as other nodes have left it. */
void tr_refresh(const tr_file_access *access, const char *path);
/* Collective. Once rank 0 has refreshed the file, have every node see the one that it sees. */
tr_status tr_refresh_others(const tr_file_access *access, const char *path, tr_error *err);

/* Whether some rank may see a file otherwise than rank 0 does. */
static inline bool tr_access_spans_caches(const tr_file_access *access) {
    return access->group->nodes > 1 && !tr_fs_is_coherent(access->filesystem.kind);
}

#endif
