/* The observer of a transfer sees each byte once, whichever way it takes to the file. */
#include "storage/storage.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

/* More than two bounce buffers, with a ragged head and tail. */
enum { OFFSET = 1000, BYTES = (17 << 20) + 77 };

typedef struct seen {
    char *copy;
    int64_t bytes;
} seen;

static void keep(void *observer, int64_t offset, const char *data, int64_t bytes) {
    seen *s = observer;
    assert_true(offset >= OFFSET && offset + bytes <= OFFSET + BYTES);
    memcpy(s->copy + offset - OFFSET, data, (size_t)bytes);
    s->bytes += bytes;
}

static void transfer(tr_storage storage, char *data, const char *expected) {
    tr_error err;
    seen s = {calloc(1, BYTES), 0};
    assert_non_null(s.copy);
    storage.observe = keep;
    storage.observer = &s;
    assert_int_equal(tr_storage_transfer(&storage, OFFSET, data, BYTES, &err), TR_OK);
    assert_int_equal(tr_storage_close(&storage, &err), TR_OK);
    assert_int_equal(s.bytes, BYTES);
    assert_memory_equal(s.copy, expected, BYTES);
    free(s.copy);
}

static void each_byte_is_seen_once(void **state) {
    (void)state;
    tr_error err;
    tr_pages source = {0}, back = {0}, bounce = {0};
    assert_int_equal(tr_pages_reserve(&source, OFFSET + BYTES, &err), TR_OK);
    assert_int_equal(tr_pages_reserve(&back, BYTES, &err), TR_OK);
    for (int64_t i = 0; i < OFFSET + BYTES; i++) source.data[i] = (char)(i % 251);
    /* Data at OFFSET is aligned as the file is, so it needs no bounce buffer. */
    const struct {
        bool uncached;
        char *data;
    } ways[] = {{false, source.data}, {true, source.data}, {true, source.data + OFFSET}};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        char path[] = "observed-XXXXXX";
        assert_int_equal(close(mkstemp(path)), 0);
        transfer((tr_storage){path, path, .uncached = ways[i].uncached, .bounce = &bounce},
                 ways[i].data, ways[i].data);
        transfer((tr_storage){path, path, .reading = true}, back.data, ways[i].data);
        assert_int_equal(unlink(path), 0);
    }
    tr_pages_free(&source);
    tr_pages_free(&back);
    tr_pages_free(&bounce);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_byte_is_seen_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
