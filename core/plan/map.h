/* Index maps, kept as runs: a map is as large as its data, and its runs are usually far fewer. */
#ifndef TR_PLAN_MAP_H
#define TR_PLAN_MAP_H

#include "plan/selection.h"

/* A growing list of spans. Zeroed, it is empty. */
typedef struct tr_spans {
    tr_span *items;
    size_t count, capacity;
} tr_spans;

bool tr_spans_add(tr_spans *spans, tr_span span);
/* Sort by index, in time linear in their number. */
bool tr_spans_sort(tr_spans *spans);
/* The runs of sorted spans that do not overlap. `runs` has room for one more than there are. */
void tr_spans_to_runs(const tr_spans *spans, tr_run *runs);
void tr_spans_free(tr_spans *spans);

enum { TR_MAP_BOX_DIMS = 6 };

/* Entries at regular strides: the corner of an array of its own shape, whose first index is `base`.
 */
typedef struct tr_map_box {
    int64_t base, local;
    int ndims;
    int64_t shape[TR_MAP_BOX_DIMS], count[TR_MAP_BOX_DIMS];
} tr_map_box;

/* A rank's map, sorted. It does not change, and is shared by counting references. */
typedef struct tr_map {
    int references;
    uint64_t digest;
    int64_t length; /* Entries, skipped ones included. */
    int base;       /* For messages: `runs` counts from 0. */
    tr_run *runs;
    size_t run_count;
    tr_spans repeats; /* Entries whose index an entry in `runs` has too. */
    /* Further entries, only in a map of an attached file's bytes. */
    tr_map_box *boxes;
    size_t box_count;
    int64_t box_elements;
} tr_map;

/* Append `count` integers of `kind`, which are entries `local` onwards, to `spans`: rising values
 * become one span, whose `index` is the first of them. Negative values are left out. */
bool tr_spans_encode(tr_spans *spans, tr_kind kind, const void *values, int64_t local,
                     int64_t count);

/* The map of encoded `entries`, counted from `base`; those below it are skipped. */
tr_map *tr_map_create(const tr_spans *entries, int64_t length, int base);
tr_map *tr_map_hold(tr_map *map);
void tr_map_drop(tr_map *map);

#endif
