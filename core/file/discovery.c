#include "file/discovery.h"

#include "storage/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The signature is at the start, or after a user block of 512 bytes times a power of two. */
static bool is_hdf5(const char *path) {
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char start[8];
    bool found = false;
    for (off_t at = 0; !found && fd >= 0 && pread(fd, start, sizeof start, at) == sizeof start;
         at = at ? 2 * at : 512) {
        if (at == 0 && memcmp(start, "CDF", 3) == 0) break;
        found = memcmp(start, "\211HDF\r\n\032\n", sizeof start) == 0;
    }
    if (fd >= 0) close(fd);
    return found;
}

/* The file's own name may be a link to another file system. */
static tr_path directory_of(const char *path) {
    tr_path target, directory;
    tr_error ignored; /* Opening the file will tell. */
    tr_path_directory(tr_follow_links(path, &target, &ignored) == TR_OK ? target.text : path,
                      &directory);
    return directory;
}

tr_discovery tr_discovery_look(tr_file_access *a, const char *path, bool opened) {
    tr_path directory = directory_of(path);
    tr_discovery found = {.filesystem = a->filesystem};
    if (!a->discovered || strcmp(a->directory.text, directory.text) != 0) {
        found.filesystem = tr_filesystem_of(directory.text);
        found.is_news = !a->discovered || found.filesystem.id != a->filesystem.id;
        if (!found.is_news) found.filesystem.kind = a->filesystem.kind;
        a->directory = directory;
    }
    if (opened && a->settings.hdf5_backend) {
        tr_cache_drop(found.filesystem.kind, path);
        found.is_hdf5 = is_hdf5(path);
    }
    found.is_news |= found.is_hdf5 != (a->settings.plugin != a->configured);
    return found;
}

/* Rank 0's node may be the one that serves its own disk to the others. */
static tr_fs_kind kind_on_other_nodes(const tr_group *group, const char *path) {
    int64_t kind =
        group->first_on_node ? tr_filesystem_of(directory_of(path).text).kind : TR_FS_LOCAL;
    tr_group_max(group, &kind, 1);
    return (tr_fs_kind)kind;
}

static tr_status choose_backend(tr_file_access *a, bool for_hdf5, tr_error *err) {
    const tr_plugin *plugin = a->configured;
    if (for_hdf5 == (a->settings.plugin != plugin)) return TR_OK;
    tr_status rc = for_hdf5 ? a->context->find_backend(a->context->context,
                                                       a->settings.hdf5_backend, &plugin, err)
                            : TR_OK;
    rc = tr_group_agree(a->group, rc, err);
    if (rc == TR_OK) tr_access_use(a, plugin);
    return rc;
}

/* ROMIO fills the gaps of a write by reading the range and writing all of it back. A node that does
 * not see what the others wrote, or how long the file is, would put old bytes or garbage there. */
static void forbid_rewriting_gaps(const tr_file_access *a) {
    MPI_Info_set(a->info, "romio_cb_write", "disable");
    MPI_Info_set(a->info, "romio_ds_write", "disable");
}

tr_status tr_discovery_adopt(tr_file_access *a, const char *path, const tr_discovery *found,
                             tr_error *err) {
    a->filesystem = found->filesystem;
    if (!found->is_news) return TR_OK;
    a->discovered = true;
    if (a->filesystem.kind == TR_FS_LOCAL && a->group->nodes > 1)
        a->filesystem.kind = kind_on_other_nodes(a->group, path);
    if (tr_access_spans_caches(a)) forbid_rewriting_gaps(a);
    tr_stats_text(a->stats, "filesystem", tr_fs_name(a->filesystem.kind));
    return choose_backend(a, found->is_hdf5, err);
}

tr_status tr_discover(tr_file_access *a, const char *path, bool opened, tr_error *err) {
    tr_discovery found = {0};
    if (a->group->rank == 0) found = tr_discovery_look(a, path, opened);
    tr_group_broadcast(a->group, &found, sizeof found);
    return tr_discovery_adopt(a, path, &found, err);
}

void tr_refresh(const tr_file_access *a, const char *path) {
    tr_fs_kind kind = a->filesystem.kind;
    if (tr_fs_is_coherent(kind)) return;
    tr_cache_drop(kind, path);
    tr_path target, beside;
    tr_error ignored; /* Opening the file will tell. */
    if (tr_follow_links(path, &target, &ignored) != TR_OK) return;
    const char *suffixes[] = {a->backend->sidecar_suffix, ".journal"};
    for (size_t i = 0; i < TR_COUNT(suffixes); i++)
        if (suffixes[i] &&
            tr_path_printf(&beside, &ignored, "%s%s", target.text, suffixes[i]) == TR_OK)
            tr_cache_drop_file(kind, beside.text);
}

typedef struct identity {
    int code; /* An errno, if there is no such file. */
    uint64_t inode;
    struct timespec modified;
} identity;

static identity identify(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 ? (identity){0, facts.st_ino, facts.st_mtim}
                                   : (identity){.code = errno};
}

/* Not every FUSE file system gives a file one number on all nodes, so its time counts too. */
static bool is_same_file(identity a, identity b) {
    return a.inode == b.inode || (!a.code && a.modified.tv_sec == b.modified.tv_sec &&
                                  a.modified.tv_nsec == b.modified.tv_nsec);
}

/* A FUSE daemon may answer a lookup from a cache of its own, which nothing but time clears. */
tr_status tr_refresh_others(const tr_file_access *a, const char *path, tr_error *err) {
    enum { MOST_SECONDS = 60, TRIES_A_SECOND = 20 };
    const tr_group *group = a->group;
    if (!tr_access_spans_caches(a)) return TR_OK;
    identity wanted = group->rank == 0 ? identify(path) : (identity){0};
    tr_group_broadcast(group, &wanted, sizeof wanted);
    tr_status rc = TR_OK;
    for (int tries = 0; group->rank > 0 && group->first_on_node && rc == TR_OK; tries++) {
        tr_refresh(a, path);
        identity seen = identify(path);
        /* If there is no file, opening it says so. */
        if (wanted.code || seen.code == ENOENT || is_same_file(seen, wanted)) break;
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / TRIES_A_SECOND}, NULL);
        if (tries == MOST_SECONDS * TRIES_A_SECOND)
            rc = tr_fail(err, TR_ERR_IO,
                         "after %d s this node still sees another file of that name than rank 0 "
                         "does; use a directory that all nodes share, and that no other job writes",
                         MOST_SECONDS);
    }
    return tr_group_agree(group, rc, err);
}
