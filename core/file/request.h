/* One write or read, with every expression evaluated: all that the data path knows of it. */
#ifndef TR_FILE_REQUEST_H
#define TR_FILE_REQUEST_H

#include "plan/decomp.h"
#include "twophase/driver.h"

#include <tailrace/backend.h>

/* What becomes of an item whose variable is in the file that is updated. */
typedef enum { TR_COLLISION_WRITE, TR_COLLISION_SKIP, TR_COLLISION_FAIL } tr_collision;

/* The part of a global array that is moved. The numbers are the same on all ranks. */
typedef struct tr_subset {
    int ndims;
    int64_t start[TR_MAX_DIMS], stride[TR_MAX_DIMS];
    int64_t size[TR_MAX_DIMS];    /* The extent that is spanned; negative for the rest. */
    int64_t factors[TR_MAX_DIMS]; /* The shape of the blocks whose means are written. */
    int64_t whole[TR_MAX_DIMS];   /* The global array's shape. */
    bool selects, coarsens;       /* Each is cleared once the item holds the result. */
    bool masked;                  /* Elements that equal `missing` do not count in a mean. */
    double missing;
} tr_subset;

/* `subset` may be NULL. */
static inline uint64_t tr_subset_digest(const tr_subset *subset) {
    if (!subset) return 0;
    const int64_t *lists[] = {subset->start, subset->stride, subset->size, subset->factors};
    uint64_t digest = 0;
    for (size_t i = 0; i < TR_COUNT(lists); i++)
        digest = tr_mix_all(digest, lists[i], (size_t)subset->ndims);
    return digest;
}

/* A variable, or a part of one, and the memory that holds this rank's elements. */
typedef struct tr_item {
    const char *symbol; /* The application's name for it. */
    /* When reading, only its name, rank, shape and dimensions count; a NULL shape is taken from the
     * file. When writing, a NULL chunk is chosen by the file layer. */
    tr_variable variable;
    tr_view view;
    tr_decomp decomp;
    tr_subset *subset; /* Or NULL. */
    bool partial;      /* The rest of the variable is meant to be left alone. */
    bool owned;        /* The view's memory is kept until the request's `finished` is called. */
    bool physical;     /* Memory holds physical values, as floating-point numbers; see scaling.h. */
    double missing;    /* Among those: what stands for missing data. */
    tr_collision collision;
    bool warns;  /* Of a collision. */
    bool *found; /* Set for an item that a checkpoint may lack: a restore says whether it has it. */

    const void *origin; /* The client's own: what the item was made from. */

    /* Set by the file layer. */
    size_t number; /* Its variable's. When writing, items that are placed `into` one share it. */
    bool repeats;  /* An earlier item is of the same variable. */
    tr_coverage coverage;
} tr_item;

/* An attribute to be read. */
typedef struct tr_attribute_request {
    const char *object, *name;
    tr_view view;
} tr_attribute_request;

/* What the rest of the run means for a write's file. Only a stream's policy looks at it. */
typedef struct tr_history {
    unsigned marks; /* Of written.h. The stream adds those that its process knows of. */
    bool repeats;   /* The run has gone back to a checkpoint, and is repeating what followed it. */
    /* Another stream names this file, and writes it, appends to it, or keeps the records of earlier
     * runs in it. Each implies the one before. */
    bool others_write, others_append, others_extend;
    /* The record stands for a span of keys that begins after `span_start`, and supersedes every
     * record within it. */
    bool spans;
    double span_start;
} tr_history;

typedef struct tr_request {
    tr_arena *arena; /* Holds the request; the data path may add to it. */
    const char *path;
    size_t item_count;
    tr_item *items;

    size_t attribute_count;
    const tr_attribute *attributes;
    const tr_item *key; /* The item that holds `append.key`, or NULL. */
    tr_history history;
    bool replaces; /* Set by the stream: for once, the file is replaced. */
    /* Optional. Called exactly once, when the write is committed or has failed, which with
     * `async` is in a later call. */
    void (*finished)(void *context, tr_status status);
    void *context;

    bool one_record;
    int64_t record; /* Negative: from the end. */
    size_t attribute_request_count;
    const tr_attribute_request *attribute_requests;

    /* Set by the file layer, which allocates before the ranks first agree. */
    bool changed;        /* Some rank's decompositions are not those of the last request. */
    int64_t total_bytes; /* In the memory of all ranks, replicated data counted once. */
    size_t variable_count;
    tr_operand *operands;   /* One for each item. */
    tr_location *locations; /* One for each variable, on the direct path. */
} tr_request;

#define TR_EACH_ITEM(item, request)                                                                \
    for (tr_item * (item) = (request)->items; (item) < (request)->items + (request)->item_count;   \
         (item)++)

static inline int64_t tr_variable_size(const tr_variable *variable) {
    return tr_product(variable->rank, variable->shape);
}

#endif
