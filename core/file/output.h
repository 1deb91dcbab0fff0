/* A file that is being written: from its opening to its commit, or across appends. Calls are
 * collective over the access's group, and give every rank the same outcome unless they say
 * otherwise.
 *
 *     (tr_request_check  tr_output_define  tr_output_transfer  tr_output_commit)... tr_output_close
 *
 * A steady write takes one reduction to check, one broadcast to define, and one reduction and one
 * broadcast to commit. */
#ifndef TR_FILE_OUTPUT_H
#define TR_FILE_OUTPUT_H

#include "file/chunk_writer.h"
#include "file/passes.h"
#include "file/shard_driver.h"
#include "storage/tempfile.h"

/* What is to be done about what is already there. */
typedef struct tr_output_mode {
    bool fresh;      /* A new file, in place of any old one. */
    bool copies;     /* The write goes to a copy of the old one, which then takes its place. */
    bool replaces;   /* In either case: there is an old one. */
    bool backup;     /* It is kept under another name. */
    bool purges;     /* The subfiles that it had are removed. */
    int64_t records; /* The records that come before this write's. */
    int64_t dropped; /* Those that followed them. */
    bool has_fixed;  /* The file has the values of the write's fixed variables already. */
    /* Set by the file layer. */
    int64_t generation, old_generation; /* Of the subfiles, and of those that they copy. */
    uint32_t tempfile_number;
} tr_output_mode;

static inline bool tr_mode_has_tempfile(const tr_output_mode *mode) {
    return mode->fresh || mode->copies;
}

/* The client's say in opening a file. */
typedef struct tr_output_policy {
    bool keeps_existing; /* A file that is there may be opened. */
    /* On rank 0, which holds the file's lock: look at what is there, and fill in `mode`. */
    tr_status (*decide)(void *context, tr_output_mode *mode, tr_error *err);
    /* Optional and collective. The lock is taken: close this process's outputs that may have it. */
    tr_status (*make_way)(void *context, tr_error *err);
    void *context;
} tr_output_policy;

/* Zeroed but for `access`, it is closed. */
typedef struct tr_output {
    tr_file_access *access;
    const tr_backend *backend;
    tr_path path;
    tr_output_mode mode;
    tr_lock lock; /* On rank 0, unless the access appends. */
    tr_choice choice;
    tr_striping striping;
    bool durable, opened;
    bool stays_open;  /* After the commit, for the next record. */
    tr_error failure; /* This rank's, until the ranks next agree. */

    /* A copy of what is being written, since the request does not last. */
    tr_message described;
    tr_arena arena;
    tr_schema schema;

    tr_arena tile_arena;
    const tr_stored_tiles *tiles; /* Of subfiles: one for each variable. */
    bool has_table;               /* On rank 0: see subfiles.h. */

    /* The file, or this rank's subfile, as the backend has it. */
    const tr_group *openers; /* NULL on the ranks that do not have it open. */
    tr_path file_path, working_path;
    tr_schema file_schema;
    tr_tempfile tempfile;
    void *file;

    tr_passes passes;
    tr_storage storage;
    tr_queue_request queued; /* Has a queue while the write is in the background. */
    tr_chunk_writer chunks;
    tr_shard_driver shards;
    bool wrote; /* This rank has stored some of the write in hand. */
} tr_output;

/* Open the file if need be, define the checked request's variables, and plan. After a failure the
 * output is closed. */
tr_status tr_output_define(tr_output *output, const tr_request *request,
                           const tr_output_policy *policy, tr_error *err);
/* Move the data. The status is this rank's own, unless the write has gone to the background. */
tr_status tr_output_transfer(tr_output *output, const tr_request *request, tr_error *err);
/* Commit, if every rank's `status` is good. Unless it `stays_open`, the output is then closed.
 * After a failure it is closed in any case. */
tr_status tr_output_commit(tr_output *output, tr_status status, tr_error *err);
/* Take back what is not committed. The output can be used again. */
tr_status tr_output_close(tr_output *output, tr_error *err);

/* Local. */
static inline bool tr_output_in_background(const tr_output *output) { return output->queued.queue; }
/* Local. Have the thread sync and close the file after the writes that are queued. */
tr_status tr_output_queue_end(tr_output *output, tr_error *err);

#endif
