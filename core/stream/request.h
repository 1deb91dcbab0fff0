/* One write or read, with every expression evaluated: all that the data path knows of it. */
#ifndef TR_STREAM_REQUEST_H
#define TR_STREAM_REQUEST_H

#include "stream/move/view.h"
#include "stream/plan/map.h"

#include <tailrace/backend.h>

/* Which of the variable's elements a rank has. */
typedef enum {
    TR_SPREAD_REPLICATED,   /* The same on all ranks. */
    TR_SPREAD_BOX,          /* `start` and `count`. */
    TR_SPREAD_PLACED,       /* Likewise, but replicated if all ranks give the same box. */
    TR_SPREAD_CONCATENATED, /* `count`; the stream works out `start` and the first size. */
    TR_SPREAD_MAPPED,       /* `map`. */
    TR_SPREAD_SIZES         /* Reading only: the view receives the variable's shape. */
} tr_spread;

/* What becomes of an item whose variable is in the file that is updated. */
typedef enum { TR_COLLISION_WRITE, TR_COLLISION_SKIP, TR_COLLISION_FAIL } tr_collision;

typedef struct tr_item {
    const char *symbol; /* The application's name for it. */
    /* When reading, only its name, rank, shape and dimensions count; a NULL shape is taken from the
     * file. When writing, a NULL chunk is chosen by the stream. */
    tr_variable variable;
    tr_view view;
    tr_spread spread;
    const int64_t *start, *count; /* NULL: from 0, and the whole shape. */
    tr_map *map;
    bool partial;    /* The rest of the variable is meant to be left alone. */
    bool given_away; /* The view's memory is kept until the request's `finished` is called. */
    bool physical;   /* Memory holds physical values, as floating-point numbers; see scaling.h. */
    double missing;  /* Among those: what stands for missing data. */
    size_t number;   /* Set by the stream: its variable's. Items placed `into` one share it. */
    /* Set by the stream: a split file's parts begin at multiples of this many elements. */
    int64_t part_unit;
    tr_collision collision;
    bool warns; /* Of a collision. */
} tr_item;

/* An attribute to be read. */
typedef struct tr_wanted {
    const char *object, *name;
    tr_view view;
} tr_wanted;

/* What the rest of the run means for a write's file. */
typedef struct tr_history {
    unsigned marks; /* Of written.h. The stream adds those that its process knows of. */
    bool repeats;   /* The run has gone back to a checkpoint, and is repeating what followed it. */
    /* Another stream names this file, and writes it, appends to it, or keeps the records of earlier
     * runs in it. Each implies the one before. */
    bool others_write, others_append, others_extend;
} tr_history;

typedef struct tr_request {
    tr_arena *arena; /* Holds the request; the stream may add to it. */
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
    size_t wanted_count;
    const tr_wanted *wanted;
} tr_request;

#endif
