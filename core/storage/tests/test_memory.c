/* The memory that is left, on machines that are only folders of text. */
#include "storage/directory.h"
#include "storage/memory.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

static void put(const char *root, const char *name, const char *text) {
    tr_path path, folder;
    tr_error err;
    assert_int_equal(tr_path_printf(&path, &err, "%s/%s", root, name), TR_OK);
    tr_path_directory(path.text, &folder);
    assert_int_equal(tr_make_directories(folder.text, false, &err), TR_OK);
    FILE *file = fopen(path.text, "we");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static void the_tightest_limit_counts(void **state) {
    (void)state;
    char root[] = "machine-XXXXXX";
    assert_non_null(mkdtemp(root));
    assert_true(tr_memory_available(root) == INT64_MAX);
    put(root, "proc/meminfo", "MemTotal:  900 kB\nMemFree: 1 kB\nMemAvailable:     800 kB\n");
    put(root, "proc/self/cgroup", "4:cpu,cpuacct:/job\n3:memory:/job\n0::/job/step/task\n");
    assert_int_equal(tr_memory_available(root), 800 * 1024);
    put(root, "sys/fs/cgroup/job/step/task/memory.max", "max\n");
    put(root, "sys/fs/cgroup/job/memory.max", "500000\n");
    put(root, "sys/fs/cgroup/job/memory.stat", "anon_thp 7\nanon 100000\nfile 390000\n");
    assert_int_equal(tr_memory_available(root), 400000);
    put(root, "sys/fs/cgroup/memory.max", "300000\n");
    assert_int_equal(tr_memory_available(root), 300000);
    put(root, "sys/fs/cgroup/memory/job/memory.stat",
        "hierarchical_memory_limit 9000\ntotal_rss 2000\ntotal_rss_huge 5\n");
    assert_int_equal(tr_memory_available(root), 7000);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_tightest_limit_counts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
