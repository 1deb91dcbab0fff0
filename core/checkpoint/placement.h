/* Which rank keeps which redundancy, as a pure function of the node that each rank was on.
 *
 * A rank's partner is on the next node. For parity, neighbouring nodes form groups, and the
 * k-th ranks of a group's nodes form a *set*. A set has one *member* on each node: the data
 * of its rank, and a share of the set's parity. A node with too few ranks still has its member,
 * with no data, so every set survives the same losses. */
#ifndef TR_CHECKPOINT_PLACEMENT_H
#define TR_CHECKPOINT_PLACEMENT_H

#include "checkpoint/manifest.h"

typedef struct tr_set_member {
    int rank;
    bool has_data;
} tr_set_member;

typedef struct tr_redundancy_set {
    int first_member, size;
    int64_t chunk_bytes; /* Data is cut into `size - parity` chunks; a member has `parity` more. */
} tr_redundancy_set;

typedef struct tr_placement {
    int ranks, parity;
    int *partners; /* By rank. */
    int set_count, member_count;
    tr_redundancy_set *sets;
    tr_set_member *members; /* Member s has rank file `ranks + s`. */
} tr_placement;

/* From the data files. With `whole`, the manifest's parity files must fit it as well.
 */
tr_status tr_placement_make(const tr_manifest *manifest, bool whole, tr_arena *arena,
                            tr_placement *placement, tr_error *err);

/* The rank that reads a rank file in a restore. */
static inline int tr_placement_user(const tr_placement *placement, size_t rank_file) {
    size_t ranks = (size_t)placement->ranks;
    return rank_file < ranks ? (int)rank_file : placement->members[rank_file - ranks].rank;
}

/* Each `member` of a set holds symbol t of stripe (member - t) mod size. The first `size -
 * parity` symbols of a stripe are data. This says whether one can be read, given which rank files
 * can. */
bool tr_redundancy_set_has_symbol(const tr_placement *placement, const tr_redundancy_set *set,
                                  const bool *present, int stripe, int symbol);

/* Whether every rank's data is present or can be rebuilt. */
bool tr_placement_recovers(const tr_placement *placement, const bool *present);

#endif
