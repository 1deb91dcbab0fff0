/* A file that a stream is writing: from its opening to its commit, or across appends. Private to
 * this folder. All functions are collective over the stream's group unless they say otherwise. */
#ifndef TR_STREAM_OUTPUT_H
#define TR_STREAM_OUTPUT_H

#include "stream/key.h"
#include "stream/state.h"
#include "stream/store/chunks.h"
#include "stream/store/direct.h"
#include "stream/store/draft.h"
#include "stream/store/library.h"

/* What is to be done about what is already there. */
typedef struct tr_intent {
    bool fresh;      /* A new file, in place of any old one. */
    bool copies;     /* The write goes to a copy of the old one, which then takes its place. */
    bool replaces;   /* In either case: there is an old one. */
    bool backup;     /* It is kept under another name. */
    int64_t records; /* The records that come before this write's. */
    int64_t dropped; /* Those that followed them. */
    int64_t generation, old_generation; /* Of the part files, and of those that they copy. */
    uint32_t draft_number;
} tr_intent;

static inline bool tr_intent_drafts(const tr_intent *intent) {
    return intent->fresh || intent->copies;
}

typedef struct tr_output {
    struct tr_output *next;
    tr_path path;
    tr_intent intent;
    tr_lock lock;     /* On rank 0, unless the stream appends. */
    unsigned marks;   /* For written.h, once it is committed. */
    uint64_t meaning; /* The last record's tr_meaning_digest(). */
    bool direct, durable, opened;
    bool stays_open; /* After the commit, for the next record. */
    tr_key key;      /* Of the last record. */

    /* A copy of what is being written, since the request does not last. */
    tr_wire described;
    tr_arena arena;
    tr_schema schema;
    tr_parts *parts; /* On rank 0 of a split file. */
    bool compresses;
    int64_t bytes;
    void (*finished)(void *context, tr_status status);
    void *context;

    /* The file, or this rank's part, as the backend has it. */
    const tr_group *keepers; /* NULL on the ranks that do not have it open. */
    tr_path file_path, working_path;
    tr_schema file_schema;
    tr_draft draft;
    void *file;

    tr_wire places;
    tr_storage storage;
    tr_ticket ticket; /* Has a stage while the write is in the background. */
    tr_direct_port direct_port;
    tr_chunk_port chunk_port;
    tr_library_port library_port;
} tr_output;

/* intent.c. Local, on rank 0: look at what is there, and decide by `exists` and the key. */
tr_status tr_intent_decide(const tr_stream *stream, const tr_request *request, tr_key key,
                           tr_intent *intent, tr_error *err);

/* conflicts.c. All local. */
/* A digest of the attributes that say what the request's numbers stand for. */
uint64_t tr_meaning_digest(const tr_request *request);
/* Whether tr_conflicts_check() could find anything, so that it is worth opening the file. */
bool tr_conflicts_possible(const tr_stream *stream, const tr_request *request);
/* Fail if the request would change the meaning of what the open `file` holds. */
tr_status tr_conflicts_check(const tr_stream *stream, const tr_request *request, void *file,
                             tr_error *err);

/* ownership.c */
/* Lock the request's file, and give all ranks the output's intent. With `copies`, an existing file
 * is not changed in place. */
tr_status tr_ownership_take(tr_stream *stream, tr_request *request, tr_key key, bool copies,
                            tr_output *output, tr_error *err);
/* Local. Note which file it is that has the name that is appended to. */
void tr_appended_note(tr_stream *stream);
/* Local. Fail, once, if it no longer has that name. */
tr_status tr_appended_check(tr_stream *stream, tr_error *err);
/* Local. */
void tr_appended_release(tr_stream *stream);

/* output.c */
/* Open the file if need be, define the variables, and set the ports up. `reachable` is cleared if
 * the direct path cannot write them. */
tr_status tr_output_begin(tr_stream *stream, tr_output *output, const tr_request *request,
                          tr_status status, bool *reachable, tr_error *err);
/* Local. The port for a convoy, or NULL on a rank that cannot store it. */
tr_port *tr_output_port(const tr_stream *stream, tr_output *output, const tr_convoy *convoy);
/* Local. */
static inline bool tr_output_touches_files(const tr_stream *stream) {
    return !(stream->backend->traits & TR_DISCARDS);
}

/* commit.c */
/* Local. Have the thread sync and close the file after the writes that are queued. */
tr_status tr_output_seal(tr_output *output, tr_error *err);
/* Commit, if every rank's `status` is good. The file stays open only for further appends. */
tr_status tr_output_commit(tr_stream *stream, tr_output *output, tr_status status, tr_error *err);
/* Take back what is not committed, and free the output. */
tr_status tr_output_close(tr_stream *stream, tr_output *output, tr_error *err);

/* parts.c: output that is split into part files under an index. All local. */
/* Check that the open `index` has these parts; or with NULL, choose a new generation. On rank 0. */
tr_status tr_parts_decide(const tr_stream *stream, const tr_request *request, void *index,
                          tr_intent *intent, tr_error *err);
/* The path of this rank's part in a generation. */
tr_status tr_parts_path(const tr_stream *stream, const char *index, int64_t generation,
                        tr_path *path, tr_error *err);
/* Fill in this rank's `file_path` and `file_schema`, and on rank 0 `parts`. */
tr_status tr_parts_describe(const tr_stream *stream, const tr_request *request, tr_output *output,
                            tr_error *err);
/* On rank 0: replace the index by one with `records` records. */
tr_status tr_parts_publish(tr_stream *stream, const tr_output *output, int64_t records,
                           tr_path *backup, tr_error *err);

/* part_ranges.c: what each part holds. All local. */
/* The elements of a convoy's variables that part `part` holds. */
tr_range tr_part_range(const tr_convoy *convoy, int part);
/* On rank 0: check that the open `index` has parts that the request can write, and set the items'
 * `part_unit` to theirs. `part` becomes the name of one of them, if it has any. */
tr_status tr_part_ranges_check(const tr_stream *stream, const tr_request *request, void *index,
                               const char **part, tr_error *err);
/* Fill in this rank's `file_schema`, and with the parts' `names` also `parts`. */
tr_status tr_part_ranges_describe(const tr_stream *stream, const tr_request *request,
                                  char *const *names, tr_output *output, tr_error *err);

/* Turns a convoy's slabs into slabs of this rank's 1-D part. */
typedef struct tr_part_port {
    tr_port port;
    tr_port *inner;
    int64_t first, size;
    tr_selection where;
    tr_slab *slabs;
} tr_part_port;
tr_port *tr_part_port_make(tr_arena *arena, tr_port *inner, const tr_convoy *convoy, int part);

#endif
