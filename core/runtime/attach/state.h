/* The handles of <tailrace/attach.h>. */
#ifndef TR_RUNTIME_ATTACH_STATE_H
#define TR_RUNTIME_ATTACH_STATE_H

#include "file/output.h"
#include "runtime/io.h"

#include <tailrace/attach.h>

enum { TR_WRITES, TR_READS, TR_DIRECTIONS };
enum { TR_FAMILY_NAME_BYTES = 128 };

/* The program's hints that Tailrace acts on; 0 for one that is absent. */
typedef struct tr_own_hints {
    int64_t stripe_count, stripe_bytes, aggregators, buffer_bytes;
} tr_own_hints;

/* The files of one rule, or whose names differ only in their numbers, on one group of ranks. They
 * share settings and plans, and are one stream in the report. */
typedef struct tr_family {
    struct tr_family *next;
    char name[TR_FAMILY_NAME_BYTES];
    const tr_setting *rule;
    const tr_plugin *plugin;
    tr_own_hints own;
    const tr_group *group;
    int users;
    int64_t files[TR_DIRECTIONS]; /* On rank 0: those that were written, and read. */
    tr_file_wishes wishes;
    tr_stats stats[TR_DIRECTIONS];
    tr_file_access accesses[TR_DIRECTIONS];
    double largest_error; /* Negative if nothing was rounded. */
} tr_family;

/* A group other than the handle's, with its families. */
typedef struct tr_shared_group {
    struct tr_shared_group *next;
    tr_group group;
    tr_family *families; /* The one that was opened last comes first. */
    bool kept;           /* For later files. Otherwise it ends with its one file. */
} tr_shared_group;

typedef struct tr_attaching {
    tr_family *families; /* On the handle's ranks. */
    tr_shared_group *groups;
    tr_message totals; /* Of the families that have ended. */
} tr_attaching;

struct tr_attachment {
    tr_io *io;
    tr_shared_group *shared; /* Or NULL. */
    tr_family *family;
    tr_path path;
    void *context;
    tr_output output;
    int64_t pending_bytes;
    bool pending, unsynced;
    int64_t used[TR_DIRECTIONS]; /* 1 once this rank has taken part in a write, or a read. */
    int layout_errno;
    tr_arena arena; /* Of the request in hand. */
};

/* families.c */

/* The rule of that name, or with `path` the first that matches it. Without one, an empty one. */
const tr_setting *tr_file_rule(const tr_io *io, const char *name, const char *path);
/* Collective. Set the attachment's `shared`, `family` and `path`. */
tr_status tr_family_join(tr_attachment *file, const tr_attach_options *options, tr_error *err);
void tr_family_leave(tr_attachment *file);

/* totals.c */

/* Local. Count a request's pieces. */
void tr_totals_note(tr_attachment *file, int direction, const tr_request *request);
/* Collective, as the file ends. */
void tr_totals_count_file(tr_attachment *file);
/* Local. Add the family's figures to the handle's. */
void tr_totals_add(tr_io *io, tr_family *family);

/* transfers.c. `status` is a failure that this rank has met. These end a public call. */
tr_status tr_attached_write(tr_attachment *file, tr_request *request, tr_status status,
                            tr_error *err);
tr_status tr_attached_read(tr_attachment *file, tr_request *request, tr_status status,
                           tr_error *err);
/* Local. An empty request with room for `count` items. */
tr_status tr_attached_request(tr_attachment *file, size_t count, tr_request *request,
                              tr_error *err);

#endif
