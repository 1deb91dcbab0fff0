/* A decomposition: which of an array's elements this rank has, and what all ranks have together. */
#ifndef TR_PLAN_DECOMP_H
#define TR_PLAN_DECOMP_H

#include "plan/map.h"

typedef enum {
    TR_DECOMP_REPLICATED,   /* The same on all ranks, so rank 0's count. */
    TR_DECOMP_BOX,          /* `start` and `count`. */
    TR_DECOMP_BOXES,        /* `box_count` rows of those, whose elements follow one another. */
    TR_DECOMP_PLACED,       /* One box, which is replicated if all ranks give the same. */
    TR_DECOMP_CONCATENATED, /* `count`; the file layer works out `start` and the first size. */
    TR_DECOMP_MAPPED,       /* `map`. */
    TR_DECOMP_SIZES         /* Reading only: memory receives the variable's shape. */
} tr_decomp_kind;

typedef struct tr_decomp {
    tr_decomp_kind kind;
    const int64_t *start, *count; /* NULL: from 0, and the whole shape. */
    size_t box_count;
    tr_map *map;
} tr_decomp;

/* The rows of `start` and `count`. */
static inline size_t tr_decomp_boxes(const tr_decomp *decomp) {
    return decomp->kind == TR_DECOMP_BOXES ? decomp->box_count : 1;
}

/* Visits a rank's selections that are not empty: its map, or each of its boxes. */
typedef struct tr_decomp_walk {
    const tr_decomp *decomp;
    size_t next, count;
    tr_selection selection;
} tr_decomp_walk;

tr_decomp_walk tr_decomp_begin(const tr_decomp *decomp, int ndims, const int64_t *shape, int rank);
bool tr_decomp_next(tr_decomp_walk *walk);

/* Of all that this rank's selections depend on. */
uint64_t tr_decomp_digest(const tr_decomp *decomp, int ndims, const int64_t *shape);

/* What the ranks have together. It is the same on all of them. */
typedef struct tr_coverage {
    uint64_t signature; /* Equal for two decompositions that are equal on every rank. */
    int64_t elements;   /* Counted once an owner. */
    int64_t pieces;     /* Runs of the array that the ranks have. */
    int64_t selections;
    tr_range hull; /* From the lowest index to the highest. */
    bool tiles;    /* Every element has exactly one owner. */
    bool uniform;  /* All ranks give the same selections. */
    bool overlaps; /* Some element has two owners. Only an exchange can tell, so it starts false. */
} tr_coverage;

enum { TR_COVERAGE_TOTALS = 6 };

/* This rank's share of the totals from which, once they are reduced, the coverage follows. */
void tr_coverage_count(const tr_decomp *decomp, int ndims, const int64_t *shape, int rank,
                       tr_total totals[TR_COVERAGE_TOTALS]);
tr_coverage tr_coverage_of(const tr_decomp *decomp, int ndims, const int64_t *shape,
                           const tr_total totals[TR_COVERAGE_TOTALS]);

#endif
