#include "plan/pass.h"
#include "plan/tests/support.h"

#include <string.h>

/* The most nodes that write to one OST, for a variable that begins at `offset` in its file. */
static int most_nodes_an_ost(int ranks, int per_node, int osts, int io_ranks, int64_t bytes,
                             int64_t offset) {
    tr_job job = lustre_job(ranks, per_node, osts);
    tr_workload work = scattered(bytes);
    tr_choice choice = tr_plan_choose(&job, &(tr_hints){.io_ranks = io_ranks}, &work);
    tr_topology topology = blocks_of(ranks, per_node);
    tr_aggregators aggregators = aggregators_of(&topology, &choice);
    tr_region all = {.indices = {0, bytes}, .element_bytes = 1, .grain = 1, .address = offset};
    tr_domains_lay_out(&choice.domains, &all, 1);
    bool *writes = calloc((size_t)osts * (size_t)topology.nodes, sizeof *writes);
    int *nodes = calloc((size_t)osts, sizeof *nodes), most = 0;
    for (int64_t at = 0; at < bytes; at += TR_MIB) {
        tr_stripe stripe = tr_domains_locate(&choice.domains, 0, all.address + at);
        int node = tr_topology_node(&topology, tr_aggregator_rank(&aggregators, stripe.aggregator));
        int64_t ost = (offset + at) / TR_MIB % osts;
        nodes[ost] += !writes[ost * topology.nodes + node];
        writes[ost * topology.nodes + node] = true;
        most = (int)tr_max(most, nodes[ost]);
    }
    free(writes);
    free(nodes);
    free((void *)topology.node_start);
    return most;
}

static void one_node_writes_to_an_ost_by_default(void **state) {
    (void)state;
    assert_int_equal(most_nodes_an_ost(1000000, 128, 450, 0, 1024 * TR_GIB, 0), 1);
    assert_int_equal(most_nodes_an_ost(21600, 56, 64, 0, 1024 * TR_GIB, 2048), 1);
    for (int trial = 0; trial < 500; trial++) {
        int nodes = 1 + (int)random_below(400), per_node = 2 + (int)random_below(127);
        int osts = 1 + (int)random_below(200);
        int missing = nodes > osts ? (int)random_below(per_node) : 0;
        assert_int_equal(most_nodes_an_ost(nodes * per_node - missing, per_node, osts, 0,
                                           1 + random_below(4 * TR_GIB), random_below(TR_GIB)),
                         1);
    }
}

static void and_with_any_count_of_io_ranks_up_to_the_osts(void **state) {
    (void)state;
    for (int io_ranks = 1; io_ranks <= 60; io_ranks++)
        assert_int_equal(most_nodes_an_ost(4096, 64, 60, io_ranks, TR_GIB, 5 * TR_MIB + 7), 1);
}

static void aggregators_are_distinct_and_spread_over_nodes(void **state) {
    (void)state;
    for (int trial = 0; trial < 2000; trial++) {
        int ranks = 1 + (int)random_below(300);
        tr_topology topology = blocks_of(ranks, 1 + (int)random_below(40));
        tr_aggregators a = {&topology, 1 + (int)random_below(ranks), topology.nodes, 0};
        int on_node[300] = {0}, found = 0, most = 0;
        for (int rank = 0; rank < ranks; rank++) {
            int index = tr_aggregator_index(&a, rank);
            if (index < 0) continue;
            assert_int_equal(tr_aggregator_rank(&a, index), rank);
            most = (int)tr_max(most, ++on_node[tr_topology_node(&topology, rank)]);
            found++;
        }
        assert_int_equal(found, a.count);
        assert_int_equal(tr_aggregator_rank(&a, 0), 0);
        if (a.count <= topology.nodes * tr_topology_node_size(&topology, topology.nodes - 1))
            assert_int_equal(most, tr_divide_up(a.count, topology.nodes));
        free((void *)topology.node_start);
    }
}

enum { MOST_REGIONS = 4, MOST_REGION_BYTES = 300 * 24 };

static size_t random_regions(tr_region *regions) {
    size_t count = 1 + (size_t)random_below(MOST_REGIONS);
    int64_t offset = 0;
    for (size_t i = 0; i < count; i++) {
        offset += random_below(2) * random_below(3000);
        regions[i] = (tr_region){.variable = i,
                                 .indices = {0, 1 + random_below(300)},
                                 .element_bytes = 1 + random_below(24),
                                 .grain = 1,
                                 .address = offset};
        offset += tr_region_bytes(&regions[i]);
    }
    return count;
}

static void every_byte_is_in_one_window_and_within_its_buffer(void **state) {
    (void)state;
    static char owners[MOST_REGIONS][MOST_REGION_BYTES];
    for (int trial = 0; trial < 3000; trial++) {
        tr_region regions[MOST_REGIONS];
        tr_pass pass = {.domains = {.kind = trial % 2 ? TR_DOMAINS_CYCLIC : TR_DOMAINS_CONTIGUOUS,
                                    .aggregators = 1 + (int)random_below(9),
                                    .unit_bytes = 32 << random_below(5),
                                    .stripe_count = 1 + random_below(7),
                                    .buffer_bytes = 32 + random_below(2000)},
                        .region_count = random_regions(regions),
                        .regions = regions};
        tr_pass_lay_out(&pass);
        memset(owners, 0, sizeof owners);
        for (int a = 0; a < pass.domains.aggregators; a++)
            for (int64_t round = 0; round < tr_domains_rounds_of(&pass.domains, a); round++) {
                tr_window_walk walk = tr_window_begin(&pass, a, round);
                int64_t used = 0;
                for (tr_window_part part; tr_window_next(&walk, &part);) {
                    int64_t size = part.region->element_bytes;
                    int64_t first = part.indices.first * size, end = part.indices.end * size;
                    assert_true(part.origin + first >= used);
                    used = part.origin + end;
                    for (int64_t at = first + part.head; at < end - part.tail; at++)
                        owners[part.region->variable][at]++;
                }
                assert_true(used <= tr_domains_window_bytes(&pass.domains));
            }
        for (size_t i = 0; i < pass.region_count; i++)
            for (int64_t at = 0; at < tr_region_bytes(&regions[i]); at++)
                assert_int_equal(owners[regions[i].variable][at], 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_node_writes_to_an_ost_by_default),
        cmocka_unit_test(and_with_any_count_of_io_ranks_up_to_the_osts),
        cmocka_unit_test(aggregators_are_distinct_and_spread_over_nodes),
        cmocka_unit_test(every_byte_is_in_one_window_and_within_its_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
