/* Paths as text. */
#ifndef TR_STORAGE_PATH_H
#define TR_STORAGE_PATH_H

#include <limits.h>
#include <tailrace/types.h>

typedef struct tr_path {
    char text[PATH_MAX];
} tr_path;

tr_status tr_path_printf(tr_path *path, tr_error *err, const char *format, ...) TR_PRINTF(3, 4);
/* The directory that holds `path`: "." for a bare name. */
void tr_path_directory(const char *path, tr_path *directory);
const char *tr_path_name(const char *path);
/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
tr_status tr_follow_links(const char *start, tr_path *path, tr_error *err);

#endif
