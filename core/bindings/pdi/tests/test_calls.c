/* The store and the error handlers, through <pdi.h>. */
#define PDI_WITH_DEPRECATED
#include <pdi.h>

#include <pthread.h>
#include <setjmp.h>
#include <stddef.h>

#include <cmocka.h>

#define OK(call) assert_int_equal(call, PDI_OK)
#define FAILS(call, status) assert_int_equal(call, status)

_Static_assert(PDI_IN == 1 && PDI_OUT == 2 && PDI_INOUT == 3, "The modes are part of the ABI.");
_Static_assert(PDI_ERR_CONFIG == 2 && PDI_ERR_RIGHT == 8 && PDI_NB_STATUSES_DEFINED == 12,
               "So are the statuses.");

static const char specification[] =
    "metadata:\n"
    "  n: int\n"
    "  ticks: int\n"
    "  row: {type: array, subtype: int, size: 4, start: 1, subsize: 2}\n"
    "data:\n"
    "  m: int\n"
    "  cells: {type: array, subtype: int, size: $m}\n"
    "plugins:\n"
    "  set_value:\n"
    "    on_init: [{expose: [{ticks: 0}]}]\n"
    "    on_event: {tick: [{expose: [{ticks: $ticks + $m}]}]}\n";

static int failures;

static void count_failure(PDI_status_t status, const char *message, void *context) {
    size_t length = strlen(PDI_STATUS_MSG[status]);
    assert_true(strncmp(message, PDI_STATUS_MSG[status], length) == 0 && message[length] == ':');
    assert_string_equal(message, PDI_errmsg());
    ++*(int *)context;
}

static PDI_status_t init_from(const char *text) {
    PC_tree_t tree = PC_parse_string(text);
    PDI_status_t status = PDI_init(tree);
    PC_tree_destroy(&tree);
    return status;
}

static int start(void **state) {
    (void)state;
    failures = 0;
    PDI_errhandler((PDI_errhandler_t){count_failure, &failures});
    return (int)init_from(specification);
}

static int finish(void **state) {
    (void)state;
    return (int)PDI_finalize();
}

static int *peek(const char *name) {
    void *buffer = NULL;
    OK(PDI_access(name, &buffer, PDI_IN));
    OK(PDI_release(name));
    return buffer;
}

static void the_newest_share_wins_and_names_are_independent(void **state) {
    (void)state;
    int first = 1, second = 2, other = 3;
    OK(PDI_share("m", &first, PDI_OUT));
    OK(PDI_share("n", &other, PDI_OUT));
    OK(PDI_share("m", &second, PDI_OUT));
    assert_ptr_equal(peek("m"), &second);
    OK(PDI_reclaim("m"));
    assert_ptr_equal(peek("m"), &first);
    OK(PDI_reclaim("m"));
    OK(PDI_reclaim("n"));
    FAILS(PDI_reclaim("m"), PDI_ERR_STATE);
    FAILS(PDI_release("m"), PDI_ERR_STATE);
    FAILS(PDI_access("m", &(void *){NULL}, PDI_IN), PDI_ERR_VALUE);
    assert_int_equal(failures, 3);
}

static void metadata_is_copied_at_reclaim_without_ghost_cells(void **state) {
    (void)state;
    int row[] = {-1, 10, 20, -1};
    OK(PDI_share("row", row, PDI_INOUT));
    assert_ptr_equal(peek("row"), row);
    row[2] = 21;
    OK(PDI_reclaim("row"));
    row[1] = 0;
    assert_memory_equal(peek("row"), ((int[]){10, 21}), 2 * sizeof(int));
    FAILS(PDI_access("row", &(void *){NULL}, PDI_OUT), PDI_ERR_PERMISSION);
}

static void a_released_buffer_is_freed_and_its_metadata_kept(void **state) {
    (void)state;
    int *n = malloc(sizeof *n);
    *n = 5;
    OK(PDI_share("n", n, PDI_OUT)); /* NOLINT(clang-analyzer-unix.Malloc): PDI frees it. */
    OK(PDI_release("n"));
    assert_int_equal(*peek("n"), 5);
}

static void an_access_may_end_with_reclaim(void **state) {
    (void)state;
    int n = 4;
    OK(PDI_share("n", &n, PDI_OUT));
    OK(PDI_access("n", &(void *){NULL}, PDI_IN));
    OK(PDI_reclaim("n"));
    assert_ptr_equal(peek("n"), &n);
    OK(PDI_reclaim("n"));
    assert_int_equal(*peek("n"), 4);
}

static void whoever_reclaims_an_access_owns_the_buffer(void **state) {
    (void)state;
    int *n = malloc(sizeof *n);
    *n = 6;
    OK(PDI_share("n", n, PDI_OUT));
    OK(PDI_access("n", &(void *){NULL}, PDI_IN));
    OK(PDI_reclaim("n"));
    free(n);
    OK(PDI_release("n"));
    assert_int_equal(*peek("n"), 6);
}

static void a_buffer_has_many_readers_or_one_writer(void **state) {
    (void)state;
    int m = 0;
    void *buffer;
    OK(PDI_share("m", &m, PDI_OUT));
    FAILS(PDI_access("m", &buffer, PDI_OUT), PDI_ERR_PERMISSION);
    OK(PDI_share("m", &m, PDI_IN));
    FAILS(PDI_access("m", &buffer, PDI_IN), PDI_ERR_PERMISSION);
    OK(PDI_share("m", &m, PDI_INOUT));
    OK(PDI_access("m", &buffer, PDI_IN));
    OK(PDI_access("m", &buffer, PDI_IN));
    FAILS(PDI_access("m", &buffer, PDI_OUT), PDI_ERR_PERMISSION);
    OK(PDI_release("m"));
    OK(PDI_release("m"));
    OK(PDI_access("m", &buffer, PDI_OUT));
    FAILS(PDI_access("m", &buffer, PDI_IN), PDI_ERR_PERMISSION);
    for (int i = 0; i < 4; i++) OK(PDI_reclaim("m"));
}

static void null_suits_undeclared_names_and_empty_arrays(void **state) {
    (void)state;
    OK(PDI_expose("anything", NULL, PDI_OUT));
    OK(PDI_event("anything"));
    OK(PDI_multi_expose("e", "m", &(int){0}, PDI_OUT, "cells", NULL, PDI_OUT, NULL));
    FAILS(PDI_multi_expose("e", "m", &(int){1}, PDI_OUT, "cells", NULL, PDI_OUT, NULL),
          PDI_ERR_TYPE);
    FAILS(PDI_expose("m", NULL, PDI_OUT), PDI_ERR_TYPE);
    FAILS(PDI_reclaim("m"), PDI_ERR_STATE);
}

static void multi_expose_stops_at_the_first_failure(void **state) {
    (void)state;
    int m = 2, cells[2] = {0};
    OK(PDI_multi_expose("tick", "m", &m, PDI_OUT, "cells", cells, PDI_OUT, NULL));
    assert_int_equal(*peek("ticks"), 2);
    FAILS(
        PDI_multi_expose("tick", "n", &m, PDI_OUT, "cells", cells, PDI_OUT, "m", &m, PDI_OUT, NULL),
        PDI_ERR_VALUE);
    assert_int_equal(failures, 1);
    assert_int_equal(*peek("ticks"), 2);
    FAILS(PDI_reclaim("n"), PDI_ERR_STATE);
}

static void a_transaction_postpones_reclaims(void **state) {
    (void)state;
    int m = 3;
    OK(PDI_transaction_begin("tick"));
    FAILS(PDI_transaction_begin("inner"), PDI_ERR_STATE);
    OK(PDI_expose("m", &m, PDI_OUT));
    assert_int_equal(*peek("ticks"), 0);
    OK(PDI_multi_expose("tick", "m", &(int){10}, PDI_OUT, NULL));
    assert_int_equal(failures, 1);
    OK(PDI_transaction_end());
    assert_int_equal(*peek("ticks"), 13);
    FAILS(PDI_reclaim("m"), PDI_ERR_STATE);
    FAILS(PDI_transaction_end(), PDI_ERR_STATE);
}

static void calls_need_init_and_cycles_repeat(void **state) {
    (void)state;
    FAILS(init_from(""), PDI_ERR_STATE);
    OK(PDI_finalize());
    FAILS(PDI_event("e"), PDI_ERR_STATE);
    FAILS(PDI_expose("m", &(int){0}, PDI_OUT), PDI_ERR_STATE);
    FAILS(PDI_access("m", &(void *){NULL}, PDI_IN), PDI_ERR_STATE);
    FAILS(PDI_multi_expose("e", "m", &(int){0}, PDI_OUT, NULL), PDI_ERR_STATE);
    FAILS(PDI_finalize(), PDI_ERR_STATE);
    FAILS(init_from("include: absent.yml"), PDI_ERR_SYSTEM);
    assert_non_null(strstr(PDI_errmsg(), "absent.yml"));
    FAILS(init_from("plugins: {my_cxx_plugin: ~}"), PDI_ERR_PLUGIN);
    assert_non_null(strstr(PDI_errmsg(), "my_cxx_plugin"));
    FAILS(init_from("own: 1\n\ndata:\n  x:   dubble\n"), PDI_ERR_SPECTREE);
    assert_non_null(strstr(PDI_errmsg(), "<string>:4:8"));
    FAILS(init_from("&loop {data: *loop}"), PDI_ERR_SPECTREE);
    OK(init_from(""));
}

static void *fail_in_another_thread(void *previous) {
    *(PDI_errhandler_t *)previous = PDI_errhandler(PDI_NULL_HANDLER);
    return PDI_version(NULL, 2UL << 24) == PDI_ERR_PLUGIN ? previous : NULL;
}

static void each_thread_has_its_handler_and_message(void **state) {
    (void)state;
    PDI_errhandler_t previous;
    pthread_t thread;
    void *result = NULL;
    FAILS(PDI_reclaim("m"), PDI_ERR_STATE);
    pthread_create(&thread, NULL, fail_in_another_thread, &previous);
    pthread_join(thread, &result);
    assert_true(result && previous.func == PDI_ASSERT_HANDLER.func);
    assert_non_null(strstr(PDI_errmsg(), "'m'"));
    assert_int_equal(failures, 1);
}

static void the_version_is_known_before_init(void **state) {
    (void)state;
    unsigned long version = 0;
    PDI_errhandler(PDI_NULL_HANDLER);
    OK(PDI_version(&version, 1UL << 24 | 10UL << 16));
    assert_int_equal(version, 0x010C0000);
    FAILS(PDI_version(NULL, 1UL << 24 | 13UL << 16), PDI_ERR_PLUGIN);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_version_is_known_before_init),
        TEST(the_newest_share_wins_and_names_are_independent),
        TEST(metadata_is_copied_at_reclaim_without_ghost_cells),
        TEST(a_released_buffer_is_freed_and_its_metadata_kept),
        TEST(an_access_may_end_with_reclaim),
        TEST(whoever_reclaims_an_access_owns_the_buffer),
        TEST(a_buffer_has_many_readers_or_one_writer),
        TEST(null_suits_undeclared_names_and_empty_arrays),
        TEST(multi_expose_stops_at_the_first_failure),
        TEST(a_transaction_postpones_reclaims),
        TEST(calls_need_init_and_cycles_repeat),
        TEST(each_thread_has_its_handler_and_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
