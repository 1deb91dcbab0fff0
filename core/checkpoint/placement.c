#include "checkpoint/placement.h"

#include "base/error.h"

#include <limits.h>

enum { MOST_MEMBERS = 255 }; /* Of a Reed-Solomon code over bytes. */

tr_group_place tr_group_place_of(const tr_topology *topology, int groups, int rank) {
    tr_group_place place = {.rank = rank, .node = tr_topology_node(topology, rank)};
    for (int node = place.node % groups; node < topology->nodes; node += groups) {
        if (node == place.node)
            place.index = place.data_count + tr_topology_position(topology, rank) -
                          topology->node_start[node];
        place.data_count += tr_topology_node_size(topology, node);
    }
    return place;
}

/* The indices on the group's node n are indices[first[n]] to indices[first[n + 1] - 1]. */
typedef struct node_map {
    int nodes;
    int *first, *indices;
} node_map;

static int population(const node_map *map, int node) {
    return map->first[node + 1] - map->first[node];
}

static int index_in(const node_map *map, int node, int place) {
    return map->indices[map->first[node] + place % population(map, node)];
}

static tr_status fail_shape(tr_error *err) {
    tr_fail(err, TR_ERR_CORRUPT, "its pieces do not fit its nodes");
    return TR_ERR_CORRUPT;
}

static tr_status make_node_map(const tr_manifest *m, tr_arena *arena, node_map *map,
                               tr_error *err) {
    int count = (int)m->data_count;
    map->nodes = (int)tr_divide_up(m->nodes - m->group_number, m->groups);
    if (count < map->nodes) return fail_shape(err);
    map->first = TR_NEW(arena, int, (size_t)map->nodes + 2);
    map->indices = TR_NEW(arena, int, count);
    if (!map->first || !map->indices) return tr_fail_memory(err);
    for (int i = 0; i < count; i++) map->first[m->rank_files[i].node / m->groups + 2]++;
    for (int node = 0; node < map->nodes; node++) {
        if (map->first[node + 2] == 0) return fail_shape(err);
        map->first[node + 2] += map->first[node + 1];
    }
    for (int i = 0; i < count; i++)
        map->indices[map->first[m->rank_files[i].node / m->groups + 1]++] = i;
    return TR_OK;
}

/* A share's number tells its rank, so that any node can offer it to that rank. */
static void fill_set(const tr_manifest *m, const node_map *map, int first_node, int place,
                     tr_placement *p) {
    const tr_redundancy_set *set = &p->sets[p->set_count];
    for (int i = 0; i < set->size; i++) {
        int index = index_in(map, first_node + i, place),
            turn = place / population(map, first_node + i);
        int64_t number = m->version == 1 ? set->first_member + i
                                         : m->rank_files[index].number + (int64_t)turn * m->ranks;
        p->members[set->first_member + i] = (tr_set_member){index, turn == 0, number};
    }
}

/* Counts the sets and members, and fills them in if there is room. */
static bool form_sets(const tr_manifest *m, const node_map *map, tr_placement *p) {
    int parts = m->group && m->version == 1 ? m->nodes / m->group : m->group > 0;
    p->set_count = p->member_count = 0;
    for (int part = 0; part < parts; part++) {
        int first = (int)tr_share_start(map->nodes, parts, part), places = 0;
        int size = (int)tr_share_start(map->nodes, parts, part + 1) - first;
        if (size <= m->parity || size > MOST_MEMBERS) return false;
        for (int i = 0; i < size; i++) places = (int)tr_max(places, population(map, first + i));
        for (int place = 0; place < places; place++, p->set_count++, p->member_count += size) {
            if (p->member_count > INT_MAX - p->data_count - size) return false;
            if (!p->sets) continue;
            p->sets[p->set_count] =
                (tr_redundancy_set){.first_member = p->member_count, .size = size};
            fill_set(m, map, first, place, p);
        }
    }
    return true;
}

tr_status tr_placement_make(const tr_manifest *m, tr_arena *arena, tr_placement *p, tr_error *err) {
    *p = (tr_placement){.data_count = (int)m->data_count};
    node_map map;
    tr_status rc = make_node_map(m, arena, &map, err);
    if (rc != TR_OK) return rc;
    if (!form_sets(m, &map, p)) return fail_shape(err);
    p->partners = TR_NEW(arena, int, p->data_count);
    p->sets = TR_NEW(arena, tr_redundancy_set, p->set_count);
    p->members = TR_NEW(arena, tr_set_member, p->member_count);
    if (!p->partners || !p->sets || !p->members) return tr_fail_memory(err);
    int distance = m->version == 1 ? 1 : map.nodes / 2;
    for (int node = 0; node < map.nodes; node++)
        for (int place = 0; place < population(&map, node); place++)
            p->partners[index_in(&map, node, place)] =
                index_in(&map, (node + distance) % map.nodes, place);
    form_sets(m, &map, p);
    return TR_OK;
}

void tr_placement_measure(tr_placement *p, const tr_manifest *m) {
    p->parity = m->parity;
    for (tr_redundancy_set *set = p->sets; set < p->sets + p->set_count; set++) {
        int64_t largest = 0;
        for (int i = set->first_member; i < set->first_member + set->size; i++)
            if (p->members[i].has_data)
                largest = tr_max(largest, m->rank_files[p->members[i].index].bytes);
        set->chunk_bytes = tr_round_up(tr_divide_up(largest, set->size - m->parity), 4 * TR_KIB);
    }
}

tr_rank_file tr_placement_share(const tr_placement *p, const tr_manifest *m,
                                const tr_redundancy_set *set, int member) {
    return (tr_rank_file){.node = m->rank_files[p->members[member].index].node,
                          .bytes = set->chunk_bytes * p->parity,
                          .number = p->members[member].number};
}

tr_status tr_placement_recall(const tr_manifest *m, tr_arena *arena, tr_placement *p,
                              tr_error *err) {
    tr_status rc = tr_placement_make(m, arena, p, err);
    if (rc != TR_OK) return rc;
    if (m->rank_file_count != m->data_count + (size_t)p->member_count) return fail_shape(err);
    tr_placement_measure(p, m);
    for (const tr_redundancy_set *set = p->sets; set < p->sets + p->set_count; set++)
        for (int member = set->first_member; member < set->first_member + set->size; member++) {
            tr_rank_file wanted = tr_placement_share(p, m, set, member);
            const tr_rank_file *found = &m->rank_files[p->data_count + member];
            if (found->bytes != wanted.bytes || found->number != wanted.number)
                return fail_shape(err);
        }
    return TR_OK;
}

bool tr_redundancy_set_has_symbol(const tr_placement *p, const tr_redundancy_set *set,
                                  const bool *present, int stripe, int symbol) {
    int member = set->first_member + (stripe + symbol) % set->size;
    if (symbol >= set->size - p->parity) return present[p->data_count + member];
    return !p->members[member].has_data || present[p->members[member].index];
}

bool tr_placement_recovers(const tr_placement *p, const bool *present) {
    for (int index = 0; p->set_count == 0 && index < p->data_count; index++)
        if (!present[index]) return false;
    for (const tr_redundancy_set *set = p->sets; set < p->sets + p->set_count; set++)
        for (int stripe = 0; stripe < set->size; stripe++) {
            int lost = 0;
            for (int symbol = 0; symbol < set->size; symbol++)
                lost += !tr_redundancy_set_has_symbol(p, set, present, stripe, symbol);
            if (lost > p->parity) return false;
        }
    return true;
}
