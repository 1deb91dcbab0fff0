/* A plan: one rank's part in moving the variables that share a decomposition. */
#ifndef TR_STREAM_PLAN_PLAN_H
#define TR_STREAM_PLAN_PLAN_H

#include "stream/group.h"
#include "stream/plan/map.h"
#include "stream/plan/partition.h"

/* In the order of the choices of `rearrange.method`. */
typedef enum { TR_METHOD_AUTO, TR_METHOD_BOX, TR_METHOD_SUBSET, TR_METHOD_NONE } tr_method;

/* What a stream lets its plans do. */
typedef struct tr_policy {
    const tr_group *group;
    const int *io_ranks; /* Rising, from rank 0. */
    int io_count;
    tr_method method;
    int64_t buffer_bytes, unit_bytes;
    int64_t long_bytes; /* Pieces this long are stored as well by their owner as by an I/O rank. */
    bool reading;
    bool teams;        /* I/O ranks may work on different variables at a time. */
    bool any_rank;     /* Ranks other than the I/O ranks can reach the file. */
    bool keeps_blocks; /* The format stores any box as it is. */
    bool whole_parts;  /* Each I/O rank has a file of its own, so it needs the same part of all. */
    bool overlaps;     /* Boxes may overlap when writing. Any of the owners wins. */
} tr_policy;

/* What is to be moved. */
typedef struct tr_load {
    tr_selection selection;
    tr_map *map; /* Holds the selection's runs, or NULL. */
    int64_t element_bytes, variables;
    bool replicated;      /* Rank 0 selects it all, and the others nothing. */
    bool fills;           /* Elements that no rank owns are written too. */
    int64_t unit, period; /* As in tr_demand, to keep chunks whole; 0 otherwise. */
    int64_t part_unit;    /* Without a `unit`: what a split file's parts are cut at, or 0. */
} tr_load;

/* A rank whose elements this one stores, with indices counted within the `where` of the pass. */
typedef struct tr_supplier {
    int rank;
    tr_selection selection;
} tr_supplier;

/* An I/O rank that stores some of this rank's elements. */
typedef struct tr_route {
    int rank, team, part;
    const int64_t *cuts; /* The position at which each window begins; NULL: ask the partition. */
} tr_route;

/* Rounds in which ranks store the positions of `where` that their part of `partition` names. */
typedef struct tr_pass {
    tr_selection where;
    tr_partition partition;
    int team, part; /* A negative part: this rank stores nothing. */
    bool own;       /* `where` is this rank's own selection, so nothing travels. */
    size_t supplier_count, route_count;
    tr_supplier *suppliers;
    tr_route *routes;
} tr_pass;

typedef struct tr_plan {
    tr_arena arena;
    tr_load load;
    tr_method method;
    int64_t unowned; /* Elements of the array that no rank writes. */
    int pass_count;
    tr_pass passes[2]; /* The data; then, if the first cannot fill them, the gaps. */
} tr_plan;

/* Collective. Fails on all ranks if two own an element that is to be written. */
tr_status tr_plan_build(const tr_policy *policy, const tr_load *load, tr_plan *plan, tr_error *err);
/* The most that one round holds, which is the same on all ranks. */
int64_t tr_pass_window_bytes(const tr_plan *plan, const tr_pass *pass);
void tr_plan_free(tr_plan *plan);

#endif
