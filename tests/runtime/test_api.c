/* The C API's rules for sharing, in a program that never starts MPI. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define OK(call) assert_int_equal(call, TR_OK)
#define FAILS(call, status, words)                                                                 \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        if (!strstr(tr_last_error(), words)) fail_msg("%s", tr_last_error());                      \
    } while (0)

static const char strategy[] =
    "logging: off\n"
    "metadata:\n"
    "  n: int\n"
    "  name: string\n"
    "  inner: {type: array, subtype: int, size: 4, start: 1, subsize: 2}\n"
    "  list: {type: array, subtype: int, size: $n}\n"
    "data:\n"
    "  x: double\n"
    "  m: int\n"
    "  open: any\n"
    "  grid: {type: array, subtype: double, size: [$n, 3]}\n"
    "  row: {type: array, subtype: float, size: $m}\n";

static tr_io *io;
static int failures_handled, buffers_deleted;

static void handle(tr_status status, const char *message, void *context) {
    assert_int_not_equal(status, TR_OK);
    assert_string_equal(message, tr_last_error());
    ++*(int *)context;
}

static void count_deletion(void *buffer, void *context) {
    assert_ptr_equal(buffer, context);
    buffers_deleted++;
}

static tr_options options_for(const char *text) {
    return (tr_options){.size = sizeof(tr_options),
                        .strategy_text = text,
                        .on_error = handle,
                        .context = &failures_handled};
}

static int set_up(void **state) {
    (void)state;
    failures_handled = buffers_deleted = 0;
    tr_options options = options_for(strategy);
    return (int)tr_init_with(&io, &options);
}

static int tear_down(void **state) {
    (void)state;
    return (int)tr_finalize(io);
}

static void *peek(const char *name) {
    void *buffer = NULL;
    OK(tr_access(io, name, &buffer, TR_IN));
    OK(tr_release(io, name));
    return buffer;
}

static tr_buffer describe(const char *name) {
    tr_buffer layout = {.size = sizeof layout};
    OK(tr_describe(io, name, &layout));
    return layout;
}

TEST(data_is_lent_without_a_copy_and_forgotten) {
    double x = 1;
    OK(tr_share(io, "x", &x, TR_OUT));
    assert_ptr_equal(peek("x"), &x);
    OK(tr_reclaim(io, "x"));
    FAILS(tr_access(io, "x", &(void *){0}, TR_IN), TR_ERR_VALUE, "'x' is not shared");
    FAILS(tr_reclaim(io, "x"), TR_ERR_STATE, "'x' is not shared");
    FAILS(tr_release(io, "x"), TR_ERR_STATE, "'x' is not shared");
    assert_int_equal(failures_handled, 3);
}

TEST(the_newest_share_counts_and_names_end_in_any_order) {
    double older = 1, newer = 2;
    int m = 3;
    OK(tr_share(io, "x", &older, TR_OUT));
    OK(tr_share(io, "x", &newer, TR_OUT));
    OK(tr_share(io, "m", &m, TR_OUT));
    assert_ptr_equal(peek("x"), &newer);
    OK(tr_reclaim(io, "x"));
    assert_ptr_equal(peek("x"), &older);
    OK(tr_reclaim(io, "x"));
    assert_ptr_equal(peek("m"), &m);
    OK(tr_reclaim(io, "m"));
}

TEST(metadata_is_copied_at_reclaim_without_its_ghost_cells) {
    FAILS(tr_access(io, "inner", &(void *){0}, TR_IN), TR_ERR_VALUE, "never exposed");
    int inner[] = {-1, 5, 6, -1};
    OK(tr_share(io, "inner", inner, TR_INOUT));
    inner[2] = 7;
    OK(tr_reclaim(io, "inner"));
    inner[1] = 0;
    assert_memory_equal(peek("inner"), ((int[]){5, 7}), 2 * sizeof(int));
    FAILS(tr_access(io, "inner", &(void *){0}, TR_OUT), TR_ERR_STATE, "may not be written");
    OK(tr_expose(io, "name", "a longer one"));
    OK(tr_expose(io, "name", "short"));
    assert_string_equal(peek("name"), "short");
}

TEST(borrowed_metadata_outlasts_a_new_value) {
    OK(tr_expose(io, "name", "old"));
    void *borrowed;
    OK(tr_access(io, "name", &borrowed, TR_IN));
    OK(tr_expose(io, "name", "new"));
    assert_string_equal(peek("name"), "new");
    OK(tr_expose(io, "name", "a new and much longer one"));
    assert_string_equal(borrowed, "old");
    OK(tr_release(io, "name"));
    assert_string_equal(peek("name"), "a new and much longer one");
}

TEST(access_needs_the_right_and_admits_readers_or_one_writer) {
    double x = 1;
    void *buffer;
    OK(tr_share(io, "x", &x, TR_OUT));
    FAILS(tr_access(io, "x", &buffer, TR_OUT), TR_ERR_STATE, "may not be written");
    OK(tr_share(io, "x", &x, TR_IN));
    FAILS(tr_access(io, "x", &buffer, TR_IN), TR_ERR_STATE, "may not be read");
    OK(tr_share(io, "x", &x, TR_INOUT));
    OK(tr_access(io, "x", &buffer, TR_IN));
    assert_ptr_equal(peek("x"), &x);
    FAILS(tr_access(io, "x", &buffer, TR_OUT), TR_ERR_STATE, "already borrowed");
    OK(tr_release(io, "x"));
    OK(tr_access(io, "x", &buffer, TR_OUT));
    FAILS(tr_access(io, "x", &buffer, TR_IN), TR_ERR_STATE, "already borrowed");
    OK(tr_release(io, "x"));
    for (int shares = 3; shares > 0; shares--) OK(tr_reclaim(io, "x"));
}

TEST(sizes_are_fixed_when_the_buffer_is_shared) {
    double grid[4][3];
    FAILS(tr_share(io, "grid", grid, TR_OUT), TR_ERR_VALUE, "'n' was never exposed");
    FAILS(tr_reclaim(io, "grid"), TR_ERR_STATE, "not shared");
    OK(tr_expose(io, "n", &(int){2}));
    OK(tr_share(io, "grid", grid, TR_OUT));
    OK(tr_expose(io, "n", &(int){4}));
    assert_int_equal(describe("grid").shape[0], 2);
    OK(tr_reclaim(io, "grid"));
    tr_buffer expected = describe("grid");
    assert_int_equal(expected.element, TR_FLOAT64);
    assert_int_equal(expected.rank, 2);
    assert_memory_equal(expected.shape, ((int64_t[]){4, 3}), 2 * sizeof(int64_t));
    assert_memory_equal(expected.strides, ((int64_t[]){24, 8}), 2 * sizeof(int64_t));
}

TEST(a_size_may_read_data_while_that_is_shared) {
    int m = 2;
    OK(tr_share(io, "m", &m, TR_OUT));
    assert_int_equal(describe("row").shape[0], 2);
    m = 5;
    assert_int_equal(describe("row").shape[0], 5);
    OK(tr_reclaim(io, "m"));
    FAILS(tr_expose(io, "row", (float[5]){0}), TR_ERR_VALUE, "'m' is not shared");
}

TEST(only_an_empty_buffer_may_be_null) {
    OK(tr_expose(io, "n", &(int){0}));
    OK(tr_expose(io, "grid", NULL));
    OK(tr_expose(io, "n", &(int){1}));
    FAILS(tr_expose(io, "grid", NULL), TR_ERR_VALUE, "NULL");
    OK(tr_expose(io, "n", &(int){-1}));
    FAILS(tr_expose(io, "grid", &(double){0}), TR_ERR_VALUE, "'grid'");
}

TEST(metadata_whose_share_failed_does_not_keep_its_older_value) {
    OK(tr_expose(io, "n", &(int){2}));
    FAILS(tr_expose(io, "n", NULL), TR_ERR_VALUE, "cannot share 'n'");
    FAILS(tr_expose(io, "list", ((int[]){1, 2})), TR_ERR_VALUE, "cannot share 'n'");
    OK(tr_expose(io, "n", &(int){2}));
    OK(tr_expose(io, "list", ((int[]){1, 2})));
    assert_memory_equal(peek("list"), ((int[]){1, 2}), 2 * sizeof(int));
}

TEST(released_and_exported_buffers_are_freed_once) {
    double x = 1;
    tr_buffer layout = {
        .size = sizeof layout, .rank = -1, .deleter = count_deletion, .context = &x};
    OK(tr_share_as(io, "x", &x, TR_OUT, &layout));
    OK(tr_reclaim(io, "x"));
    OK(tr_share_as(io, "x", &x, TR_OUT, &layout));
    peek("x");
    assert_int_equal(buffers_deleted, 0);
    OK(tr_release(io, "x"));
    assert_int_equal(buffers_deleted, 1);
    /* LeakSanitizer sees to the rest. */
    OK(tr_export(io, "name", strdup("kept")));
    assert_string_equal(peek("name"), "kept");
    OK(tr_export(io, "undeclared", malloc(8)));
    FAILS(tr_export(io, "grid", malloc(8)), TR_ERR_VALUE, "never exposed");
    FAILS(tr_export(NULL, "x", malloc(8)), TR_ERR_STATE, "NULL");
}

TEST(a_transaction_keeps_its_shares_until_the_end) {
    double x = 1;
    int n = 2;
    FAILS(tr_end(io), TR_ERR_STATE, "tr_begin");
    OK(tr_begin(io, "first"));
    FAILS(tr_begin(io, "second"), TR_ERR_STATE, "inside another");
    OK(tr_expose(io, "x", &x));
    OK(tr_exchange(io, "n", &n));
    OK(tr_export(io, "m", calloc(1, sizeof(int))));
    assert_ptr_equal(peek("x"), &x);
    assert_int_equal(*(int *)peek("m"), 0);
    n = 3;
    OK(tr_end(io));
    assert_int_equal(*(int *)peek("n"), 3);
    FAILS(tr_reclaim(io, "x"), TR_ERR_STATE, "not shared");
}

TEST(a_transaction_returns_the_first_failure_of_its_shares) {
    OK(tr_begin(io, "save"));
    FAILS(tr_expose(io, "grid", &(double){0}), TR_ERR_VALUE, "'grid'");
    FAILS(tr_expose(io, "x", NULL), TR_ERR_VALUE, "'x'");
    FAILS(tr_end(io), TR_ERR_VALUE, "'grid'");
    OK(tr_begin(io, "save"));
    OK(tr_end(io));
}

TEST(finalize_ends_an_open_transaction_and_says_so) {
    OK(tr_begin(io, "save"));
    OK(tr_export(io, "x", calloc(1, sizeof(double))));
    tr_buffer layout = {.size = sizeof layout, .rank = -1, .deleter = count_deletion};
    OK(tr_share_as(io, "undeclared", NULL, TR_OUT, &layout));
    FAILS(tr_finalize(io), TR_ERR_STATE, "'save' was never ended");
    assert_int_equal(buffers_deleted, 0);
    OK(set_up(NULL));
}

TEST(a_description_is_checked_and_types_an_open_name) {
    double grid[2][3];
    OK(tr_expose(io, "n", &(int){2}));
    tr_buffer layout = {.size = sizeof layout, .element = TR_FLOAT64, .rank = 2, .shape = {2, 3}};
    OK(tr_expose_as(io, "grid", grid, TR_OUT, &layout));
    layout.shape[1] = 2;
    FAILS(tr_share_as(io, "grid", grid, TR_OUT, &layout), TR_ERR_VALUE, "(2, 2)");
    layout.element = TR_INT64;
    FAILS(tr_share_as(io, "grid", grid, TR_OUT, &layout), TR_ERR_VALUE, "holds int64");
    OK(tr_share_as(io, "open", grid, TR_OUT, &layout));
    assert_int_equal(describe("open").element, TR_INT64);
    assert_int_equal(describe("open").shape[1], 2);
    OK(tr_reclaim(io, "open"));
    layout.space = TR_DEVICE;
    FAILS(tr_share_as(io, "open", grid, TR_OUT, &layout), TR_ERR_VALUE, "neither CUDA nor HIP");
    layout.size = 0;
    FAILS(tr_share_as(io, "open", grid, TR_OUT, &layout), TR_ERR_VALUE, "set `size`");
    FAILS(tr_describe(io, "x", &layout), TR_ERR_VALUE, "`size`");
}

TEST(strides_are_followed_and_a_temporary_is_copied) {
    int values[] = {1, 2, 3, 4, 5};
    OK(tr_expose(io, "n", &(int){3}));
    tr_buffer layout = {
        .size = sizeof layout, .element = TR_INT32, .rank = 1, .shape = {3}, .strides = {-8}};
    OK(tr_expose_as(io, "list", &values[4], TR_OUT, &layout));
    assert_memory_equal(peek("list"), ((int[]){5, 3, 1}), 3 * sizeof(int));
    layout.strides[0] = 0;
    layout.flags = TR_BUFFER_TEMPORARY;
    OK(tr_share_as(io, "list", values, TR_OUT, &layout));
    values[0] = -1;
    OK(tr_reclaim(io, "list"));
    assert_memory_equal(peek("list"), ((int[]){1, 2, 3}), 3 * sizeof(int));
}

TEST(any_number_of_undeclared_names_do_nothing) {
    for (int i = 0; i < 2000; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "name%d", i);
        OK(tr_expose(io, name, &i));
        OK(tr_event(io, name));
    }
    OK(tr_expose(io, "n", &(int){7}));
    assert_int_equal(*(int *)peek("n"), 7);
}

TEST(wrong_arguments_are_errors) {
    double x = 0;
    FAILS(tr_expose(NULL, "x", &x), TR_ERR_STATE, "NULL");
    FAILS(tr_import(io, NULL, &x), TR_ERR_STATE, "NULL");
    FAILS(tr_share(NULL, "x", &x, TR_OUT), TR_ERR_STATE, "NULL");
    FAILS(tr_share(io, "x", &x, (tr_mode)7), TR_ERR_VALUE, "tr_mode"); /* NOLINT: on purpose. */
    FAILS(tr_reclaim(io, NULL), TR_ERR_STATE, "NULL");
    FAILS(tr_access(io, "x", NULL, TR_IN), TR_ERR_VALUE, "pointer");
    FAILS(tr_describe(io, "x", NULL), TR_ERR_VALUE, "tr_buffer");
    FAILS(tr_event(io, NULL), TR_ERR_STATE, "NULL");
    FAILS(tr_begin(NULL, "save"), TR_ERR_STATE, "NULL");
    FAILS(tr_end(NULL), TR_ERR_STATE, "transaction");
    FAILS(tr_flush(NULL), TR_ERR_STATE, "NULL");
    FAILS(tr_finalize(NULL), TR_ERR_STATE, "handle");
    OK(tr_flush(io));
}

TEST(a_failed_init_gives_no_handle) {
    tr_io *other = io;
    MPI_Comm world = MPI_COMM_WORLD;
    FAILS(tr_init(&other, "no/such.yaml", NULL), TR_ERR_STRATEGY, "no/such.yaml");
    assert_null(other);
    FAILS(tr_init(&other, NULL, NULL), TR_ERR_STRATEGY, "TAILRACE_STRATEGY");
    FAILS(tr_init(&other, "any.yaml", &world), TR_ERR_STATE, "MPI_Init");
    FAILS(tr_init(NULL, "any.yaml", NULL), TR_ERR_VALUE, "handle");
    FAILS(tr_init_with(&other, &(tr_options){0}), TR_ERR_VALUE, "`size`");
    tr_options options = options_for("data: {x: duble}");
    FAILS(tr_init_with(&other, &options), TR_ERR_STRATEGY, "<text>:1:11");
    assert_int_equal(failures_handled, 1);
}

TEST(handles_share_nothing) {
    tr_io *other;
    tr_options options = options_for(strategy);
    OK(tr_init_with(&other, &options));
    OK(tr_expose(io, "n", &(int){1}));
    OK(tr_expose(other, "n", &(int){2}));
    OK(tr_finalize(other));
    assert_int_equal(*(int *)peek("n"), 1);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(data_is_lent_without_a_copy_and_forgotten),
        CASE(the_newest_share_counts_and_names_end_in_any_order),
        CASE(metadata_is_copied_at_reclaim_without_its_ghost_cells),
        CASE(borrowed_metadata_outlasts_a_new_value),
        CASE(access_needs_the_right_and_admits_readers_or_one_writer),
        CASE(sizes_are_fixed_when_the_buffer_is_shared),
        CASE(a_size_may_read_data_while_that_is_shared),
        CASE(only_an_empty_buffer_may_be_null),
        CASE(metadata_whose_share_failed_does_not_keep_its_older_value),
        CASE(released_and_exported_buffers_are_freed_once),
        CASE(a_transaction_keeps_its_shares_until_the_end),
        CASE(a_transaction_returns_the_first_failure_of_its_shares),
        CASE(finalize_ends_an_open_transaction_and_says_so),
        CASE(a_description_is_checked_and_types_an_open_name),
        CASE(strides_are_followed_and_a_temporary_is_copied),
        CASE(any_number_of_undeclared_names_do_nothing),
        CASE(wrong_arguments_are_errors),
        CASE(a_failed_init_gives_no_handle),
        CASE(handles_share_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
