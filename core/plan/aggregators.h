/* Which ranks are the aggregators, or I/O ranks. They are spread evenly over nodes and within each,
 * and rank 0 is the first. No rank needs a table of them. */
#ifndef TR_PLAN_AGGREGATORS_H
#define TR_PLAN_AGGREGATORS_H

#include "base/topology.h"

typedef struct tr_aggregators {
    const tr_topology *topology;
    int count;
    int nodes;  /* The most that they are spread over. */
    int stride; /* If it is not 0, aggregator i is simply rank i * stride. */
} tr_aggregators;

int tr_aggregator_rank(const tr_aggregators *aggregators, int index);
/* The aggregator that `rank` is, or else the last one before it. */
int tr_aggregator_before(const tr_aggregators *aggregators, int rank);
/* The aggregator that `rank` is, or -1. */
int tr_aggregator_index(const tr_aggregators *aggregators, int rank);

#endif
