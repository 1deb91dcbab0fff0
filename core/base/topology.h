/* Which ranks share a node. Nodes are numbered in the order of their lowest ranks, and a rank's
 * *position* is its place when the ranks are listed node by node. */
#ifndef TR_BASE_TOPOLOGY_H
#define TR_BASE_TOPOLOGY_H

typedef struct tr_topology {
    int ranks, nodes;
    int fewest_ranks;      /* On any node but the last, which a launcher may leave part empty. */
    const int *node_start; /* Each node's first position, and then `ranks`. */
    /* NULL where ranks are their own positions, as launchers place them by default. */
    const int *rank_at, *position_of;
} tr_topology;

static inline int tr_topology_rank(const tr_topology *topology, int position) {
    return topology->rank_at ? topology->rank_at[position] : position;
}

static inline int tr_topology_position(const tr_topology *topology, int rank) {
    return topology->position_of ? topology->position_of[rank] : rank;
}

static inline int tr_topology_node_size(const tr_topology *topology, int node) {
    return topology->node_start[node + 1] - topology->node_start[node];
}

static inline int tr_topology_node(const tr_topology *topology, int rank) {
    int position = tr_topology_position(topology, rank), low = 0, high = topology->nodes;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        *(topology->node_start[middle] <= position ? &low : &high) = middle;
    }
    return low;
}

/* The rank that exchanges a node's messages with other nodes. It is the last, which is the least
 * likely to be an aggregator and so to be held up in a write. */
static inline int tr_topology_leader(const tr_topology *topology, int node) {
    return tr_topology_rank(topology, topology->node_start[node + 1] - 1);
}

#endif
