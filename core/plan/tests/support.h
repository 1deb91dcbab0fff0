/* Jobs of any size, for the planner alone. */
#ifndef TR_PLAN_TESTS_SUPPORT_H
#define TR_PLAN_TESTS_SUPPORT_H

#include "plan/aggregators.h"
#include "plan/choice.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

/* cmocka 1 and 2 have no such check in common. */
#define assert_between(value, least, most) assert_true((value) >= (least) && (value) <= (most))

static const tr_plugin_info direct_format = {.abilities = TR_CAN_DIRECT};

static inline tr_job lustre_job(int ranks, int per_node, int64_t osts) {
    return (tr_job){.ranks = ranks,
                    .nodes = (int)tr_divide_up(ranks, per_node),
                    .has_mpi = true,
                    .format = &direct_format,
                    .filesystem = TR_FS_LUSTRE,
                    .striping = {osts, TR_MIB}};
}

static inline tr_workload scattered(int64_t bytes) {
    return (tr_workload){.bytes = bytes, .distributed_bytes = bytes, .pieces = bytes / 256};
}

/* The last node may have fewer ranks. The caller frees `node_start`. */
static inline tr_topology blocks_of(int ranks, int per_node) {
    int nodes = (int)tr_divide_up(ranks, per_node);
    int *start = calloc((size_t)nodes + 1, sizeof *start);
    for (int node = 0; node <= nodes; node++)
        start[node] = (int)tr_min((int64_t)node * per_node, ranks);
    return (tr_topology){ranks, nodes, start[1], start, NULL, NULL};
}

static inline tr_aggregators aggregators_of(const tr_topology *topology, const tr_choice *choice) {
    return (tr_aggregators){topology, choice->domains.aggregators, choice->aggregator_nodes,
                            choice->stride};
}

/* From 0 to `end` - 1, the same in every run. */
static inline int64_t random_below(int64_t end) {
    static uint64_t state = 1;
    state = tr_mix(state, 1);
    return (int64_t)(state >> 1) % end;
}

#endif
