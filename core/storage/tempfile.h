/* New output is written under a temporary name, and renamed when it is complete. A lock keeps other
 * live writers away, so a temporary file that is in the way is a killed run's, and is removed. */
#ifndef TR_STORAGE_TEMPFILE_H
#define TR_STORAGE_TEMPFILE_H

#include "storage/lock.h"

#include <tailrace/backend.h>

typedef struct tr_tempfile_options {
    const tr_backend *backend;
    bool is_directory;
    /* With 0 the temporary file is NAME.partial. One that other nodes open needs a name that none
     * of them can have cached for an earlier file, which is NAME.NUMBER.partial. */
    uint32_t number;
    const tr_layout *layout; /* Or NULL. */
    const char *model;       /* The output whose permissions it takes; NULL for what it replaces. */
    bool durable;
    bool written; /* It is there already, complete and closed, and is only to be published. */
} tr_tempfile_options;

typedef struct tr_tempfile {
    const tr_backend *backend;
    bool is_directory;
    tr_path path, final;
    int fd;
    bool exists;
    bool durable;
    bool replaces; /* So it is synced, or a power cut could leave the name with neither's bytes. */
    int mode;      /* To be given at the end, or -1. */
    int layout_errno; /* Why the layout was refused, or 0. */
} tr_tempfile;

/* The temporary name, with this number, of the file that `path` leads to. */
tr_status tr_tempfile_name(const char *path, uint32_t number, tr_path *name, tr_error *err);
/* A number that no node has seen before. */
uint32_t tr_tempfile_number(void);

/* Create the temporary file of `path`, and its directory. */
tr_status tr_tempfile_create(tr_tempfile *temp, const char *path,
                             const tr_tempfile_options *options, tr_error *err);

/* Make the temporary file a copy of the closed output at `from`, which is to be changed next. */
tr_status tr_tempfile_copy(tr_tempfile *temp, const char *from, tr_error *err);

/* Give the closed temporary file its final name. With `backup`, what had that name is kept under
 * the one returned there. */
tr_status tr_tempfile_publish(tr_tempfile *temp, tr_path *backup, tr_error *err);

/* Remove the temporary file, unless it was published. */
void tr_tempfile_discard(tr_tempfile *temp);

/* Remove what the backend wrote at `path`, if there is anything. */
tr_status tr_remove_output(const tr_backend *backend, const char *path, tr_error *err);
/* Likewise the temporary files of `path` that an earlier holder of its `lock` left. */
tr_status tr_remove_tempfiles(const tr_backend *backend, const char *path, const tr_lock *lock,
                              tr_error *err);

#endif
