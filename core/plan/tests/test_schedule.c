/* Schedules of large jobs with the default settings, made a node at a time. */
#include "plan/schedule.h"
#include "plan/tests/support.h"

enum { MOST_FIELDS = 400 };

/* Fields of one shape, which `grid` cuts into a box for each rank. */
typedef struct job {
    int per_node, osts, fields;
    int64_t element_bytes, grid[3], box[3];
} job;

typedef struct costs {
    int64_t messages; /* Of data, to other nodes. */
    int64_t bytes;    /* That the ranks contribute. */
    int64_t most_schedule_bytes, rounds;
} costs;

static void add_node(const job *j, const tr_pass *pass, const int64_t *shape, int node, costs *c) {
    const tr_topology *topology = pass->aggregators.topology;
    tr_selections selections[MOST_FIELDS];
    tr_message records = {0};
    for (int rank = topology->node_start[node]; rank < topology->node_start[node + 1]; rank++) {
        int64_t start[3] = {rank / (j->grid[1] * j->grid[2]) * j->box[0],
                            rank / j->grid[2] % j->grid[1] * j->box[1],
                            rank % j->grid[2] * j->box[2]};
        tr_tiled own = {0, tr_selection_box(3, shape, start, j->box)};
        for (int f = 0; f < j->fields; f++) selections[f] = (tr_selections){1, &own};
        tr_schedule s = {.pass = *pass, .rank = rank};
        tr_schedule_cut(&s, selections, &records);
        if (rank == tr_topology_leader(topology, node)) tr_schedule_join(&s, &records);
        for (size_t i = 0; i < TR_ITEM_COUNT(s.outgoing, tr_contribution); i++)
            c->bytes += TR_ITEMS(s.outgoing, tr_contribution)[i].payload_bytes;
        size_t held = s.slices.size + s.outgoing.size + s.members.size + s.joined.size;
        c->most_schedule_bytes = tr_max(c->most_schedule_bytes, (int64_t)held);
        assert_false(tr_schedule_failed(&s));
        tr_schedule_free(&s);
    }
    for (size_t i = 0; i < TR_ITEM_COUNT(records, tr_contribution); i++)
        c->messages +=
            tr_topology_node(topology, TR_ITEMS(records, tr_contribution)[i].destination) != node;
    tr_message_free(&records);
}

/* Of every `nth` node. */
static costs costs_of(job j, int nth) {
    static tr_region regions[MOST_FIELDS];
    int64_t shape[3] = {j.grid[0] * j.box[0], j.grid[1] * j.box[1], j.grid[2] * j.box[2]};
    int64_t size = tr_product(3, shape), bytes = size * j.element_bytes;
    int ranks = (int)tr_product(3, j.grid);
    tr_job facts = lustre_job(ranks, j.per_node, j.osts);
    tr_workload work = scattered(bytes * j.fields);
    tr_choice choice = tr_plan_predict(&facts, &(tr_hints){0}, &work);
    tr_topology topology = blocks_of(ranks, j.per_node);
    for (int f = 0; f < j.fields; f++)
        regions[f] = (tr_region){(size_t)f, {0, size}, j.element_bytes, 1, .address = f * bytes};
    tr_pass pass = {.domains = choice.domains,
                    .aggregators = aggregators_of(&topology, &choice),
                    .region_count = (size_t)j.fields,
                    .regions = regions};
    tr_pass_lay_out(&pass);
    costs c = {.rounds = tr_domains_rounds(&pass.domains)};
    int64_t counted = 0;
    for (int node = 0; node < topology.nodes; node += nth) {
        add_node(&j, &pass, shape, node, &c);
        counted += tr_topology_node_size(&topology, node);
    }
    assert_int_equal(c.bytes, counted * (bytes / ranks) * j.fields);
    assert_int_equal(c.rounds, choice.rounds);
    free((void *)topology.node_start);
    return c;
}

/* An atmosphere model's surface fields: 777,600 columns of floats. */
static void many_small_fields_take_few_messages(void **state) {
    (void)state;
    const job jobs[] = {{128, 64, 400, 4, {1, 1, 21600}, {1, 1, 36}},
                        {56, 8, 400, 4, {1, 1, 21600}, {1, 1, 36}}};
    for (size_t i = 0; i < TR_COUNT(jobs); i++) {
        costs c = costs_of(jobs[i], 1);
        print_message("%d ranks a node: %ld messages\n", jobs[i].per_node, c.messages);
        assert_between(c.messages, 1, 50000);
    }
}

static void a_node_sends_as_many_messages_however_many_ranks_share_it(void **state) {
    (void)state;
    costs one = costs_of((job){1, 16, 2, 8, {4, 4, 4}, {128, 128, 256}}, 1);
    costs many = costs_of((job){32, 16, 2, 8, {4, 4, 128}, {128, 128, 8}}, 1);
    assert_between(many.messages, 1, one.messages);
}

static void a_ranks_schedule_stays_small_up_to_a_million_ranks(void **state) {
    (void)state;
    for (int64_t side = 10; side <= 100; side += 30) {
        costs c = costs_of((job){128, 450, 1, 8, {side, side, side}, {64, 64, 64}}, 97);
        /* A leader lists its node's contributions, of which a rank has one for a plane or two. */
        assert_between(c.most_schedule_bytes, 1, 4 * TR_MIB);
    }
}

static void a_scalar_of_a_million_ranks_takes_a_message_a_node(void **state) {
    (void)state;
    costs c = costs_of((job){128, 1, 1, 8, {1, 1, 1000000}, {1, 1, 1}}, 1);
    assert_int_equal(c.messages, tr_divide_up(1000000, 128) - 1);
    assert_int_equal(c.rounds, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_small_fields_take_few_messages),
        cmocka_unit_test(a_node_sends_as_many_messages_however_many_ranks_share_it),
        cmocka_unit_test(a_ranks_schedule_stays_small_up_to_a_million_ranks),
        cmocka_unit_test(a_scalar_of_a_million_ranks_takes_a_message_a_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
