/* Which rank keeps which redundancy, as a pure function of the node that each rank was on.
 *
 * Nodes are dealt to *redundancy groups* in turn, so neighbours, which may share a blade or a power
 * supply, are in different groups. A rank's partner is half-way round its group. For parity, the
 * k-th ranks of a group's nodes form a *set*. A set has one *member* on each node: the data of its
 * rank, and a share of the set's parity. A node with too few ranks still has its member, with no
 * data, so every set survives the same losses.
 *
 * In version 1 a partner is on the next node, and neighbouring nodes form the sets.
 *
 * Ranks are named here by their *index*: the place of their data among the manifest's rank files.
 */
#ifndef TR_CHECKPOINT_PLACEMENT_H
#define TR_CHECKPOINT_PLACEMENT_H

#include "base/topology.h"
#include "checkpoint/manifest.h"

/* Nodes that are left over make the groups larger than `size`. */
static inline int tr_group_count(int nodes, int size) { return (int)tr_max(1, nodes / size); }

/* The most adjacent nodes whose loss the partner level always survives, and the erasure level. */
static inline int tr_partner_survives(int nodes, int groups) { return nodes / groups / 2 * groups; }
static inline int tr_erasure_survives(int groups, int parity) { return groups * parity; }

typedef struct tr_group_place {
    int rank, node;
    int index, data_count; /* The latter is the number of ranks in its group. */
} tr_group_place;

tr_group_place tr_group_place_of(const tr_topology *topology, int groups, int rank);

typedef struct tr_set_member {
    int index;
    bool has_data;
    int64_t number; /* Of its share of the parity. */
} tr_set_member;

typedef struct tr_redundancy_set {
    int first_member, size;
    int64_t chunk_bytes; /* Data is cut into `size - parity` chunks; a member has `parity` more. */
} tr_redundancy_set;

typedef struct tr_placement {
    int data_count, parity;
    int *partners; /* By index. */
    int set_count, member_count;
    tr_redundancy_set *sets;
    tr_set_member *members; /* Member s has rank file `data_count + s`. */
} tr_placement;

/* From the nodes of the data files. */
tr_status tr_placement_make(const tr_manifest *manifest, tr_arena *arena, tr_placement *placement,
                            tr_error *err);
/* Size the sets' chunks for the manifest's data and its `parity`, which is not 0. */
void tr_placement_measure(tr_placement *placement, const tr_manifest *manifest);
/* All of a member's share of the parity but its checksum. */
tr_rank_file tr_placement_share(const tr_placement *placement, const tr_manifest *manifest,
                                const tr_redundancy_set *set, int member);
/* Of a manifest that was stored, whose parity files must fit it. */
tr_status tr_placement_recall(const tr_manifest *manifest, tr_arena *arena, tr_placement *placement,
                              tr_error *err);

/* The index of the rank that reads a rank file in a restore. */
static inline int tr_placement_user(const tr_placement *placement, size_t rank_file) {
    size_t count = (size_t)placement->data_count;
    return rank_file < count ? (int)rank_file : placement->members[rank_file - count].index;
}

/* Each `member` of a set holds symbol t of stripe (member - t) mod size. The first `size - parity`
 * symbols of a stripe are data. This says whether one can be read, given which rank files can. */
bool tr_redundancy_set_has_symbol(const tr_placement *placement, const tr_redundancy_set *set,
                                  const bool *present, int stripe, int symbol);
/* Whether every rank's data is present or can be rebuilt. */
bool tr_placement_recovers(const tr_placement *placement, const bool *present);

#endif
