/* Redundancy groups of jobs of any size, without MPI. */
#include "checkpoint/placement.h"
#include "plan/tests/support.h"

#include <string.h>

typedef struct job {
    tr_topology topology;
    int group, parity;
} job;

static int groups_of(const job *j) { return tr_group_count(j->topology.nodes, j->group); }

/* The manifest that a node of this group writes, as it is read back. */
static tr_manifest stored_manifest(const job *j, int number, tr_arena *arena, size_t *text_bytes) {
    const tr_topology *t = &j->topology;
    int groups = groups_of(j),
        count = tr_group_place_of(t, groups, t->node_start[number]).data_count;
    tr_manifest m = {.version = TR_MANIFEST_VERSION,
                     .sequence = 1,
                     .time_ns = 1,
                     .levels = 1U << TR_ERASURE,
                     .ranks = t->ranks,
                     .nodes = t->nodes,
                     .group = j->group,
                     .parity = j->parity,
                     .groups = groups,
                     .group_number = number,
                     .data_count = (size_t)count,
                     .rank_files =
                         TR_NEW(arena, tr_rank_file, count + 2 * j->group * t->node_start[1])};
    for (int node = number; node < t->nodes; node += groups)
        for (int rank = t->node_start[node]; rank < t->node_start[node + 1]; rank++)
            m.rank_files[tr_group_place_of(t, groups, rank).index] =
                (tr_rank_file){node, TR_GIB, 0, rank};
    tr_placement p;
    tr_error err;
    assert_int_equal(tr_placement_make(&m, arena, &p, &err), TR_OK);
    tr_placement_measure(&p, &m);
    m.rank_file_count = m.data_count;
    for (const tr_redundancy_set *set = p.sets; set < p.sets + p.set_count; set++)
        for (int member = set->first_member; member < set->first_member + set->size; member++)
            m.rank_files[m.rank_file_count++] = tr_placement_share(&p, &m, set, member);
    char *text;
    tr_manifest stored;
    assert_int_equal(tr_manifest_format(&m, &text, text_bytes, &err), TR_OK);
    assert_int_equal(tr_manifest_parse(text, *text_bytes, arena, &stored, &err), TR_OK);
    free(text);
    return stored;
}

static void a_manifest_and_its_tables_do_not_grow_with_the_job(void **state) {
    (void)state;
    static const int ranks[] = {256, 4096, 100096, 1000064};
    size_t first_bytes = 0;
    for (size_t i = 0; i < TR_COUNT(ranks); i++) {
        job j = {blocks_of(ranks[i], 32), 4, 1};
        tr_arena arena = {0};
        size_t bytes;
        tr_manifest m = stored_manifest(&j, groups_of(&j) - 1, &arena, &bytes);
        tr_placement p;
        tr_error err;
        assert_int_equal(tr_placement_recall(&m, &arena, &p, &err), TR_OK);
        assert_int_equal(m.rank_file_count, 2 * 4 * 32);
        assert_int_equal(p.member_count, 4 * 32);
        if (i == 0) first_bytes = bytes;
        assert_between(bytes, first_bytes, first_bytes * 5 / 4); /* Only the numbers get longer. */
        tr_arena_free(&arena);
        free((void *)j.topology.node_start);
    }
}

/* Whether the group survives the loss of the nodes in `lost` by its partners, and by its parity. */
static void lose(const tr_manifest *m, const tr_placement *p, tr_range lost, bool *partners,
                 bool *parity) {
    bool *present = calloc(m->rank_file_count, sizeof *present);
    for (size_t i = 0; i < m->rank_file_count; i++)
        present[i] = m->rank_files[i].node < lost.first || m->rank_files[i].node >= lost.end;
    for (size_t i = 0; i < m->data_count && i < m->rank_file_count; i++)
        *partners &= present[i] || present[p->partners[i]];
    *parity &= tr_placement_recovers(p, present);
    free(present);
}

static void check_losses(const job *j) {
    int nodes = j->topology.nodes, groups = groups_of(j), ranks = 0;
    int by_partners = tr_partner_survives(nodes, groups),
        by_parity = tr_erasure_survives(groups, j->parity);
    bool partners = true, parity = true, one_more = true, ignored;
    for (int number = 0; number < groups; number++) {
        tr_arena arena = {0};
        tr_manifest m = stored_manifest(j, number, &arena, &(size_t){0});
        tr_placement p;
        tr_error err;
        assert_int_equal(tr_placement_recall(&m, &arena, &p, &err), TR_OK);
        ranks += p.data_count;
        for (int first = 0; first < nodes; first++) {
            ignored = true;
            lose(&m, &p, (tr_range){first, first + by_partners}, &partners, &ignored);
            lose(&m, &p, (tr_range){first, first + by_parity}, &ignored, &parity);
            lose(&m, &p, (tr_range){first, first + by_parity + 1}, &ignored, &one_more);
        }
        tr_arena_free(&arena);
    }
    assert_int_equal(ranks, j->topology.ranks);
    assert_true(partners && parity);
    assert_false(one_more);
    assert_true(3 * by_partners >= nodes - j->group);
}

static void adjacent_nodes_may_be_lost_as_far_as_is_promised(void **state) {
    (void)state;
    for (int trial = 0; trial < 300; trial++) {
        int per_node = 1 + (int)random_below(4), nodes = 2 + (int)random_below(40);
        job j = {.topology = blocks_of(nodes * per_node - (int)random_below(per_node), per_node)};
        j.group = 2 + (int)random_below(tr_min(nodes - 1, 8));
        j.parity = 1 + (int)random_below(j.group - 1);
        check_losses(&j);
        free((void *)j.topology.node_start);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_manifest_and_its_tables_do_not_grow_with_the_job),
        cmocka_unit_test(adjacent_nodes_may_be_lost_as_far_as_is_promised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
