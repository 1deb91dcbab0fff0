/* The handles of <tailrace/file.h>, which turn calls into the file layer's requests. */
#ifndef TR_RUNTIME_FILES_STATE_H
#define TR_RUNTIME_FILES_STATE_H

#include "file/output.h"
#include "runtime/io.h"

#include <tailrace/file.h>

struct tr_decomposition {
    int references;
    int ndims;
    int64_t shape[TR_MAX_DIMS];
    int64_t size; /* Of its memory, in elements. */
    tr_decomp decomp;
    int64_t boxes[]; /* The starts, and then the sizes. */
};

typedef struct tr_known_variable {
    tr_variable variable;
    bool appended;
    bool stored; /* The file has it. */
} tr_known_variable;

/* A put or a get that is queued. */
typedef struct tr_operation {
    bool reading, done;
    int id;
    int64_t record;
    tr_decomposition *decomposition; /* Or NULL. */
    tr_view view;
} tr_operation;

enum { TR_ACCESS_FIXED, TR_ACCESS_APPENDING, TR_ACCESS_READING, TR_ACCESSES };

struct tr_file {
    tr_io *io;
    tr_arena arena; /* Lasts as long as the file. */
    tr_group own;
    const tr_group *group;
    const char *path;
    tr_file_mode mode;
    tr_stats stats;
    tr_file_access accesses[TR_ACCESSES];
    bool completed;     /* The site's defaults are in their settings. */
    tr_output appended; /* Stays open from one record to the next. */

    /* A new file that takes several writes has a temporary name until its first commit. */
    bool exists, unnamed, incomplete;
    tr_path current_path;
    uint32_t tempfile_number;
    tr_lock lock; /* On rank 0: that of its final name. */
    int64_t records;

    tr_message variables;    /* tr_known_variable, by id. */
    tr_message operations;   /* tr_operation */
    tr_message attributes;   /* tr_attribute */
    tr_message shifted_maps; /* Those that requests have made from the decompositions' own. */
    tr_arena queue_arena, request_arena;
    tr_error failure; /* This rank's, until the ranks next agree. */
};

static inline tr_known_variable *tr_file_known(const tr_file *file, int id) {
    return TR_ITEMS(file->variables, tr_known_variable) + id;
}

static inline int tr_file_known_count(const tr_file *file) {
    return (int)TR_ITEM_COUNT(file->variables, tr_known_variable);
}

/* End a public call: one that is collective, or one whose failure is kept for the next wait. */
static inline tr_status tr_file_return(const tr_file *file, tr_status rc, const tr_error *err) {
    file->io->agreed = rc != TR_OK && file->group == &file->io->world;
    return tr_return(file->io, rc, err);
}

static inline tr_status tr_file_return_local(tr_file *file, tr_status rc, tr_error *err) {
    if (rc == TR_OK) return rc;
    tr_fail_within(err, "%s", file->path);
    if (file->failure.status == TR_OK) file->failure = *err;
    return tr_failed(file->io, err);
}

static inline tr_status tr_fail_no_file(void) {
    tr_error err;
    return tr_return(
        NULL, tr_fail(&err, TR_ERR_STATE, "the file is NULL; check the status of tr_file_open"),
        &err);
}

/* Fail unless the backend has an ability. */
static inline tr_status tr_file_require(const tr_file *file, unsigned ability, const char *what,
                                        tr_error *err) {
    const tr_plugin_info *info = file->accesses->settings.plugin->info;
    return info->abilities & ability
               ? TR_OK
               : tr_fail(err, TR_ERR_VALUE, "the %s backend cannot %s; do without, or use hdf5",
                         info->name, what);
}

/* Whether a put goes in the write that appends the next record, or else in the one for the rest. */
static inline bool tr_file_takes(const tr_file *file, const tr_operation *op, bool appends) {
    return !op->reading && !op->done &&
           (appends ? op->record == file->records : op->record < file->records);
}

/* requests.c. These make a request of queued operations, in the file's `request_arena`. */
/* An item that only defines its variable. It gets its fill value, if it has one. */
tr_item tr_empty_item(const tr_variable *variable);

/* With `completes`, it also has the variables that were never put. A record always has. */
tr_status tr_file_request_write(tr_file *file, bool appends, bool completes, tr_request *request,
                                tr_error *err);
tr_status tr_file_request_read(tr_file *file, int64_t record, tr_request *request, tr_error *err);

/* transfers.c. All collective. */
/* Move what is queued. With `commits`, also store what was only defined, and name the file. */
tr_status tr_file_move(tr_file *file, bool commits, tr_error *err);
/* Close the file that is open for appending, so that it can be read or changed otherwise. */
tr_status tr_file_pause(tr_file *file, tr_error *err);

/* naming.c. All collective. */
/* Before a new file's first write: lock its name, and choose the temporary one. */
tr_status tr_file_withhold(tr_file *file, tr_error *err);
/* Give such a file its name if `status` is good, and otherwise remove it. */
tr_status tr_file_release(tr_file *file, tr_status status, tr_error *err);

#endif
