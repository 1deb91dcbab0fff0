#include "checkpoint/placement.h"

#include "base/arith.h"
#include "base/error.h"

#include <limits.h>

/* The ranks of node n are ranks[first[n]] to ranks[first[n + 1] - 1]. */
typedef struct node_map {
    int *first, *ranks;
} node_map;

static int population(const node_map *r, int node) { return r->first[node + 1] - r->first[node]; }

static int rank_in(const node_map *r, int node, int place) {
    return r->ranks[r->first[node] + place % population(r, node)];
}

static tr_status fail_shape(tr_error *err) {
    tr_fail(err, TR_ERR_CORRUPT, "its pieces do not fit its nodes");
    return TR_ERR_CORRUPT;
}

static tr_status make_node_map(const tr_manifest *m, tr_arena *arena, node_map *r, tr_error *err) {
    r->first = TR_NEW(arena, int, (size_t)m->nodes + 2);
    r->ranks = TR_NEW(arena, int, m->ranks);
    if (!r->first || !r->ranks) return tr_fail_memory(err);
    for (int rank = 0; rank < m->ranks; rank++) r->first[m->rank_files[rank].node + 2]++;
    for (int node = 0; node < m->nodes; node++) {
        if (r->first[node + 2] == 0) return fail_shape(err);
        r->first[node + 2] += r->first[node + 1];
    }
    for (int rank = 0; rank < m->ranks; rank++)
        r->ranks[r->first[m->rank_files[rank].node + 1]++] = rank;
    return TR_OK;
}

static void member_set(const tr_manifest *m, const node_map *r, int first_node, int place,
                       tr_placement *p, tr_redundancy_set *set) {
    int64_t largest = 0;
    for (int i = 0; i < set->size; i++) {
        tr_set_member *member = &p->members[set->first_member + i];
        *member = (tr_set_member){rank_in(r, first_node + i, place),
                                  place < population(r, first_node + i)};
        if (member->has_data) largest = tr_max(largest, m->rank_files[member->rank].bytes);
    }
    /* Whole pages, so that parity can be written past the page cache. */
    set->chunk_bytes = tr_divide_up(tr_divide_up(largest, set->size - m->parity), 4096) * 4096;
}

/* Counts the sets and members, and fills them in if there is room. Nodes that are left over make
 * the groups larger. */
static bool member_groups(const tr_manifest *m, const node_map *r, tr_placement *p) {
    int groups = m->group ? m->nodes / m->group : 0;
    p->set_count = p->member_count = 0;
    for (int g = 0; g < groups; g++) {
        int first = (int)tr_share_start(m->nodes, groups, g), places = 0;
        int size = (int)tr_share_start(m->nodes, groups, g + 1) - first;
        for (int i = 0; i < size; i++) places = (int)tr_max(places, population(r, first + i));
        for (int place = 0; place < places; place++, p->set_count++, p->member_count += size) {
            if (p->member_count > INT_MAX - m->ranks - size) return false;
            if (!p->sets) continue;
            p->sets[p->set_count] =
                (tr_redundancy_set){.first_member = p->member_count, .size = size};
            member_set(m, r, first, place, p, &p->sets[p->set_count]);
        }
    }
    return true;
}

static bool parity_fits(const tr_manifest *m, const tr_placement *p) {
    for (const tr_redundancy_set *set = p->sets; set < p->sets + p->set_count; set++)
        for (int i = 0; i < set->size; i++) {
            int64_t bytes = m->rank_files[m->ranks + set->first_member + i].bytes;
            if (bytes % m->parity || bytes / m->parity != set->chunk_bytes) return false;
        }
    return true;
}

tr_status tr_placement_make(const tr_manifest *m, bool whole, tr_arena *arena, tr_placement *p,
                            tr_error *err) {
    *p = (tr_placement){.ranks = m->ranks, .parity = m->parity};
    node_map r;
    tr_status rc =
        m->rank_file_count < (size_t)m->ranks ? fail_shape(err) : make_node_map(m, arena, &r, err);
    if (rc != TR_OK) return rc;
    if (!member_groups(m, &r, p) ||
        (whole && m->rank_file_count != (size_t)m->ranks + (size_t)p->member_count))
        return fail_shape(err);
    p->partners = TR_NEW(arena, int, m->ranks);
    p->sets = TR_NEW(arena, tr_redundancy_set, p->set_count);
    p->members = TR_NEW(arena, tr_set_member, p->member_count);
    if (!p->partners || !p->sets || !p->members) return tr_fail_memory(err);
    for (int node = 0; node < m->nodes; node++)
        for (int place = 0; place < population(&r, node); place++)
            p->partners[rank_in(&r, node, place)] = rank_in(&r, (node + 1) % m->nodes, place);
    member_groups(m, &r, p);
    return !whole || parity_fits(m, p) ? TR_OK : fail_shape(err);
}

bool tr_redundancy_set_has_symbol(const tr_placement *p, const tr_redundancy_set *set,
                                  const bool *present, int stripe, int symbol) {
    int member = set->first_member + (stripe + symbol) % set->size;
    if (symbol >= set->size - p->parity) return present[p->ranks + member];
    return !p->members[member].has_data || present[p->members[member].rank];
}

bool tr_placement_recovers(const tr_placement *p, const bool *present) {
    for (int rank = 0; p->set_count == 0 && rank < p->ranks; rank++)
        if (!present[rank]) return false;
    for (const tr_redundancy_set *set = p->sets; set < p->sets + p->set_count; set++)
        for (int stripe = 0; stripe < set->size; stripe++) {
            int lost = 0;
            for (int symbol = 0; symbol < set->size; symbol++)
                lost += !tr_redundancy_set_has_symbol(p, set, present, stripe, symbol);
            if (lost > p->parity) return false;
        }
    return true;
}
