/* New output is written as NAME.partial and renamed when it is complete. The fixed name means that
 * what a killed run left is removed by the next; a claim keeps other live writers away. */
#ifndef TR_STREAM_STORE_DRAFT_H
#define TR_STREAM_STORE_DRAFT_H

#include "stream/store/filesystem.h"

#include <tailrace/backend.h>

typedef struct tr_draft {
    const tr_backend *backend;
    tr_path path, final;
    int fd;
    bool exists;
    int layout_errno; /* Why the layout was refused, or 0. */
} tr_draft;

/* Create the draft of `path`, and its directory. `layout` may be NULL. */
tr_status tr_draft_create(tr_draft *draft, const tr_backend *backend, const char *path,
                          const tr_layout *layout, bool durable, tr_error *err);

/* Give the closed draft its final name. With `backup`, what had that name is kept under the one
 * returned there. */
tr_status tr_draft_publish(tr_draft *draft, bool durable, tr_path *backup, tr_error *err);

/* Remove what the backend wrote at `path`, if there is anything. */
tr_status tr_remove_output(const tr_backend *backend, const char *path, tr_error *err);

/* Remove the draft, unless it was published. */
void tr_draft_discard(tr_draft *draft);

#endif
