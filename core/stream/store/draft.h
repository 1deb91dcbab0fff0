/* New output is written under a temporary name, and renamed when it is complete. A lock keeps other
 * live writers away, so a draft that is in the way is a killed run's, and is removed. */
#ifndef TR_STREAM_STORE_DRAFT_H
#define TR_STREAM_STORE_DRAFT_H

#include "stream/store/lock.h"

#include <tailrace/backend.h>

typedef struct tr_draft_options {
    const tr_backend *backend;
    /* With 0 the draft is NAME.partial. One that other nodes open needs a name that none of them
     * can have cached for an earlier file, which is NAME.NUMBER.partial. */
    uint32_t number;
    const tr_layout *layout; /* Or NULL. */
    const char *model;       /* The output whose permissions it takes; NULL for what it replaces. */
    bool durable;
} tr_draft_options;

typedef struct tr_draft {
    const tr_backend *backend;
    tr_path path, final;
    int fd;
    bool exists;
    bool durable;
    bool replaces; /* So it is synced, or a power cut could leave the name with neither's bytes. */
    int mode;      /* To be given at the end, or -1. */
    int layout_errno; /* Why the layout was refused, or 0. */
} tr_draft;

/* Create the draft of `path`, and its directory. */
tr_status tr_draft_create(tr_draft *draft, const char *path, const tr_draft_options *options,
                          tr_error *err);

/* Make the draft a copy of the closed output at `from`, which is to be changed next. */
tr_status tr_draft_copy(tr_draft *draft, const char *from, tr_error *err);

/* Give the closed draft its final name. With `backup`, what had that name is kept under the one
 * returned there. */
tr_status tr_draft_publish(tr_draft *draft, tr_path *backup, tr_error *err);

/* Remove the draft, unless it was published. */
void tr_draft_discard(tr_draft *draft);

/* Remove what the backend wrote at `path`, if there is anything. */
tr_status tr_remove_output(const tr_backend *backend, const char *path, tr_error *err);
/* Likewise the drafts of `path` that an earlier holder of its `lock` left. */
tr_status tr_remove_drafts(const tr_backend *backend, const char *path, const tr_lock *lock,
                           tr_error *err);

#endif
