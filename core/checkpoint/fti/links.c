#include "checkpoint/fti/links.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tailrace/backend.h>
#include <unistd.h>

static tr_status prepare(const char *link, tr_error *err) {
    return mkdir(link, 0777) == 0 ? TR_OK
                                  : tr_fail_system(err, errno, "create the directory", link);
}

static tr_status make(const char *link, const char *shared, tr_error *err) {
    char target[PATH_MAX];
    if (!realpath(shared, target)) return tr_fail_system(err, errno, "find", shared);
    tr_fti_remove_tree(link);
    return symlink(target, link) == 0 ? TR_OK : tr_fail_system(err, errno, "create the link", link);
}

tr_status tr_fti_links_prepare(const tr_fti_paths *paths, tr_error *err) {
    tr_fti_links_remove(paths); /* A killed job may have left them. */
    if (!paths->linked) return TR_OK;
    tr_status rc = prepare(paths->meta_link, err);
    return rc == TR_OK ? prepare(paths->global_link, err) : rc;
}

tr_status tr_fti_links_make(const tr_fti_paths *paths, tr_error *err) {
    if (!paths->linked) return TR_OK;
    tr_status rc = make(paths->meta_link, paths->meta, err);
    return rc == TR_OK ? make(paths->global_link, paths->global, err) : rc;
}

void tr_fti_links_remove(const tr_fti_paths *paths) {
    tr_fti_remove_tree(paths->meta_link);
    tr_fti_remove_tree(paths->global_link);
}
