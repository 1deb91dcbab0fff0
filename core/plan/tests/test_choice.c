#include "plan/tests/support.h"

static const tr_hints defaults;

static tr_choice choose(tr_job job, tr_workload work) {
    return tr_plan_predict(&job, &defaults, &work);
}

static void io_ranks_follow_the_bytes_the_osts_and_the_nodes(void **state) {
    (void)state;
    const struct {
        int ranks, per_node, osts;
        int64_t bytes;
        int io_ranks;
    } cases[] = {
        {1024, 64, 12, 64 * TR_GIB, 48},           /* Four on each of the OSTs' nodes. */
        {1024, 64, 12, 20 * TR_MIB, 4},            /* Few buffers, and three OSTs for each. */
        {1024, 64, 12, 800, 1},                    /* Less than a buffer. */
        {1024, 64, 256, 64 * TR_GIB, 64},          /* Four on each node. */
        {1000000, 128, 450, 4096 * TR_GIB, 1800},  /* Four for each OST. */
        {1000000, 128, 1350, 4096 * TR_GIB, 1350}, /* Two for each would be too many. */
    };
    for (size_t i = 0; i < TR_COUNT(cases); i++) {
        tr_choice c = choose(lustre_job(cases[i].ranks, cases[i].per_node, cases[i].osts),
                             scattered(cases[i].bytes));
        assert_int_equal(c.method, TR_METHOD_BOX);
        assert_int_equal(c.domains.kind, TR_DOMAINS_CYCLIC);
        assert_int_equal(c.io_ranks, cases[i].io_ranks);
    }
}

static void a_large_job_never_opens_one_file_on_all_ranks(void **state) {
    (void)state;
    for (int trial = 0; trial < 20000; trial++) {
        int ranks = 33 + (int)random_below(1 << (1 + trial % 20));
        tr_job job = lustre_job(ranks, 1 + (int)random_below(128), random_below(1400));
        job.filesystem = (tr_fs_kind)random_below(TR_FS_OTHER + 1);
        tr_workload work = scattered(1 + random_below((int64_t)1 << (10 + trial % 35)));
        work.pieces = random_below(2) ? ranks : work.pieces;
        work.reading = random_below(2);
        work.needs_library = random_below(2) ? "a reason" : NULL;
        tr_choice c = choose(job, work);
        assert_int_equal(c.method, TR_METHOD_BOX);
        assert_between(c.io_ranks, 1, tr_min(2048, tr_max(32, ranks / 2)));
    }
}

static void few_ranks_write_their_own_long_pieces(void **state) {
    (void)state;
    tr_job job = {.ranks = 4, .nodes = 1, .format = &direct_format, .filesystem = TR_FS_LOCAL};
    tr_workload work = {.bytes = TR_GIB, .distributed_bytes = TR_GIB, .pieces = 4};
    assert_int_equal(choose(job, work).method, TR_METHOD_NONE);
    assert_int_equal(choose(job, work).io_ranks, 4);
    assert_int_equal(choose(job, scattered(TR_GIB)).method, TR_METHOD_BOX);
}

static void one_server_joins_its_clients_short_pieces(void **state) {
    (void)state;
    tr_job job = {.ranks = 1, .nodes = 1, .format = &direct_format, .filesystem = TR_FS_LOCAL};
    tr_workload work = scattered(TR_GIB);
    assert_int_equal(choose(job, work).method, TR_METHOD_NONE);
    work.several_boxes = true;
    assert_int_equal(choose(job, work).method, TR_METHOD_BOX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(io_ranks_follow_the_bytes_the_osts_and_the_nodes),
        cmocka_unit_test(a_large_job_never_opens_one_file_on_all_ranks),
        cmocka_unit_test(few_ranks_write_their_own_long_pieces),
        cmocka_unit_test(one_server_joins_its_clients_short_pieces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
