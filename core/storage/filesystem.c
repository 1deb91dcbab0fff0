#include "storage/filesystem.h"

#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

enum { FUSE_MAGIC = 0x65735546 };

static tr_fs_kind kind_of(uint32_t magic) {
    switch (magic) {
    case 0x0BD00BD0: return TR_FS_LUSTRE;
    case 0x47504653: return TR_FS_GPFS;
    case 0xDA05AD10: return TR_FS_DAOS;
    case 0x6969: return TR_FS_NFS;
    case 0xEF53:     /* ext2 to ext4 */
    case 0x58465342: /* XFS */
    case 0x9123683E: /* Btrfs */
    case 0x2FC12FC1: /* ZFS */
    case 0x01021994: /* tmpfs */
    case 0x794C7630: /* overlay */ return TR_FS_LOCAL;
    default: return TR_FS_OTHER;
    }
}

/* Of the mounts on the way to a directory, the last one listed is the one that is seen. */
static bool mount_is(const char *directory, bool (*test)(const struct mntent *)) {
    tr_path real;
    FILE *table = realpath(directory, real.text) ? setmntent("/proc/self/mounts", "re") : NULL;
    if (!table) return false;
    bool found = false;
    struct mntent mount;
    char line[2 * PATH_MAX];
    while (getmntent_r(table, &mount, line, sizeof line)) {
        size_t length = strcmp(mount.mnt_dir, "/") == 0 ? 0 : strlen(mount.mnt_dir);
        if (strncmp(real.text, mount.mnt_dir, length) == 0 && strchr("/", real.text[length]))
            found = test(&mount);
    }
    endmntent(table);
    return found;
}

/* The kernel gives every FUSE file system the same number, so the table of mounts has to tell. */
static bool is_dfuse(const struct mntent *mount) {
    return strcmp(mount->mnt_type, "fuse.daos") == 0;
}

/* The first option is Lustre's, and the others are NFS's, which shows `nolock` as the last too.
 * dfuse handles no locks, so the node's kernel grants them. */
static bool locks_locally(const struct mntent *mount) {
    return hasmntopt(mount, "localflock") || hasmntopt(mount, "local_lock=flock") ||
           hasmntopt(mount, "local_lock=all") || is_dfuse(mount);
}

bool tr_locks_are_local(const char *directory) {
    struct statfs facts;
    return statfs(directory, &facts) == 0 && kind_of((uint32_t)facts.f_type) != TR_FS_LOCAL &&
           mount_is(directory, locks_locally);
}

bool tr_path_is_coherent(const char *path) {
    tr_path parent;
    tr_path_directory(path, &parent);
    struct statfs facts;
    if (statfs(parent.text, &facts) == 0) return tr_fs_is_coherent(kind_of((uint32_t)facts.f_type));
    return strcmp(parent.text, path) != 0 && tr_path_is_coherent(parent.text);
}

tr_filesystem tr_filesystem_of(const char *directory) {
    struct statfs facts;
    if (statfs(directory, &facts) != 0) {
        tr_path parent;
        tr_path_directory(directory, &parent);
        if (strcmp(parent.text, directory) != 0) return tr_filesystem_of(parent.text);
        return (tr_filesystem){.kind = TR_FS_OTHER};
    }
    tr_filesystem found = {.kind = kind_of((uint32_t)facts.f_type)};
    memcpy(&found.id, &facts.f_fsid, sizeof found.id);
    found.id ^= (uint64_t)facts.f_type; /* Many leave their id at 0. */
    if (facts.f_type == FUSE_MAGIC && mount_is(directory, is_dfuse)) found.kind = TR_FS_DAOS;
    if (found.kind == TR_FS_GPFS) found.stripe_bytes = facts.f_bsize;
    if (found.kind == TR_FS_LUSTRE && tr_lustre_layout(directory, &found.layout))
        found.stripe_bytes = found.layout.stripe_bytes;
    return found;
}
