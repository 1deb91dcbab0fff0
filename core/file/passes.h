/* A request as passes of the exchange. Most requests take one; see tr_pass_kind. */
#ifndef TR_FILE_PASSES_H
#define TR_FILE_PASSES_H

#include "file/access.h"
#include "twophase/plan.h"

typedef enum {
    TR_PASS_INDEPENDENT, /* Owners reach the file themselves. */
    TR_PASS_CHOSEN,      /* By the box or the subset method, and the domains that were chosen. */
    TR_PASS_GAPS,   /* The fill values of variables whose data went by another method than box. */
    TR_PASS_REST,   /* What those cannot move, such as subfiles, or boxes that overlap. */
    TR_PASS_CHUNKS, /* Compressed, on the direct path. */
    TR_PASS_KINDS
} tr_pass_kind;

/* How a variable lies in subfiles. */
typedef struct tr_stored_tiles {
    tr_tiling tiling;
    uint64_t digest;
    int64_t size;     /* The most elements that an aggregator's addresses must hold. */
    int64_t own_size; /* When writing: the elements of this rank's subfile. */
} tr_stored_tiles;

typedef struct tr_passes {
    tr_file_access *access;
    const tr_request *request;
    tr_choice choice;
    const tr_stored_tiles *tiles; /* One for each variable; or NULL. */
    bool skips_fixed;
    bool is_new; /* The file has nothing of an earlier write. */

    bool used[TR_PASS_KINDS];
    const tr_plan *plans[TR_PASS_KINDS];
} tr_passes;

/* With the first six fields set: find or make the plans. `status` is a failure that this rank has
 * met. Making a plan is collective, and returns what the ranks agree on; otherwise it is TR_OK. */
tr_status tr_passes_plan(tr_passes *passes, tr_status status, tr_error *err);

/* Collective. The drivers are NULL on a rank that cannot reach the file. A rank that has failed,
 * now or before, still plays its part, and the caller agrees on the outcome. */
tr_status tr_passes_run(const tr_passes *passes, tr_driver *plain, tr_driver *chunks,
                        tr_status status, tr_error *err);

#endif
