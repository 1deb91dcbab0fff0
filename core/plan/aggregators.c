#include "plan/aggregators.h"

#include "base/arith.h"

/* It rises with `index`. */
static int position_of(const tr_aggregators *a, int64_t index) {
    const tr_topology *topology = a->topology;
    int64_t nodes = tr_min(a->count, a->nodes);
    int64_t fewest = topology->fewest_ranks;
    if (nodes == topology->nodes) /* Only then is the last one used. */
        fewest = tr_min(fewest, tr_topology_node_size(topology, topology->nodes - 1));
    /* Where a node is too small for an equal number, the nodes get them by their ranks. */
    if (tr_divide_up(a->count, nodes) > fewest) return (int)(index * topology->ranks / a->count);
    int64_t used = tr_share_of(a->count, nodes, index),
            first = tr_share_start(a->count, nodes, used);
    int64_t on_node = tr_share_start(a->count, nodes, used + 1) - first;
    int node = (int)(used * topology->nodes / nodes);
    return topology->node_start[node] +
           (int)((index - first) * tr_topology_node_size(topology, node) / on_node);
}

int tr_aggregator_rank(const tr_aggregators *a, int index) {
    return a->stride ? index * a->stride : tr_topology_rank(a->topology, position_of(a, index));
}

int tr_aggregator_before(const tr_aggregators *a, int rank) {
    if (a->stride) return (int)tr_min(rank / a->stride, a->count - 1);
    int position = tr_topology_position(a->topology, rank), low = 0, high = a->count;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        *(position_of(a, middle) <= position ? &low : &high) = middle;
    }
    return low;
}

int tr_aggregator_index(const tr_aggregators *a, int rank) {
    int index = tr_aggregator_before(a, rank);
    return tr_aggregator_rank(a, index) == rank ? index : -1;
}
