/* Seeded random views, once in host memory and once in a stand-in's, must pack and unpack alike. */
#include "filter/bounce/copy.h"
#include "filter/bounce/locate.h"
#include "gpu.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ELEMENTS = 1 << 16, BYTES = ELEMENTS * sizeof(int32_t), MOST_PARTS = 5 };

static uint64_t seed;
static tr_bounce_buffers bounce;
static int32_t *device, host[ELEMENTS], uploaded[ELEMENTS], downloaded[ELEMENTS];
static int64_t wanted[ELEMENTS], got[ELEMENTS];
static tr_error err;

static int64_t below(int64_t limit) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(seed >> 33) % limit;
}

typedef struct pair {
    tr_view on_host, on_device;
    int64_t count[4], stride[4];
    tr_view_part parts[2][MOST_PARTS + 1];
    bool repeats; /* Elements share memory, so it cannot be unpacked to. */
} pair;

/* Dimensions in any order in memory, with ghost cells, steps and reversals. */
static int64_t choose_strides(pair *p, int ndims) {
    static const int64_t longest[] = {20000, 170, 28, 11};
    int order[] = {3, 2, 1, 0};
    for (int i = 3; i > 4 - ndims && below(2); i--) {
        int other = 4 - ndims + (int)below(ndims), swapped = order[i];
        order[i] = order[other];
        order[other] = swapped;
    }
    int64_t step = below(3) ? 1 : 1 + below(7), origin = 0;
    for (int i = 4 - ndims; i < 4; i++) {
        int d = order[i];
        p->count[d] = 1 + below(i == 4 - ndims && below(2) ? 300 : longest[ndims - 1]);
        if (step * (p->count[d] + 3) > ELEMENTS) p->count[d] = 1;
        bool reversed = below(6) == 0, broadcast = below(25) == 0;
        p->stride[d] = (broadcast ? 0 : reversed ? -step : step) * (int64_t)sizeof *host;
        p->repeats |= broadcast;
        if (reversed) origin += (p->count[d] - 1) * step;
        if (p->count[d] > 1) step *= p->count[d] + below(2) * below(4);
    }
    return origin;
}

static void choose_parts(pair *p) {
    tr_view *views[] = {&p->on_host, &p->on_device};
    int32_t *memory[] = {host, device};
    size_t count = 1 + (size_t)below(MOST_PARTS);
    int64_t size = 0, room = ELEMENTS / MOST_PARTS;
    for (size_t i = 0; i <= count; size += i++ < count ? 1 + below(room - 9) : 0) {
        int64_t at = i < count ? (int64_t)(MOST_PARTS - 1 - i) * room + below(9) : 0;
        for (int side = 0; side < 2; side++)
            p->parts[side][i] = (tr_view_part){.first = size, .data = (char *)(memory[side] + at)};
    }
    p->count[0] = size;
    p->stride[0] = sizeof *host;
    for (int side = 0; side < 2; side++) {
        views[side]->parts = p->parts[side];
        views[side]->part_count = count;
    }
}

static void choose(pair *p) {
    *p = (pair){0};
    int ndims = (int)below(5);
    int64_t origin = ndims ? choose_strides(p, ndims) : 0;
    p->on_host = p->on_device = (tr_view){.element = tr_scalar_type(TR_INT32),
                                          .ndims = ndims ? ndims : 1,
                                          .count = p->count,
                                          .stride = p->stride};
    if (!ndims) choose_parts(p);
    p->on_host.data = (char *)(host + origin);
    p->on_device.data = (char *)(device + origin);
    p->on_host.size = p->on_device.size = tr_product(p->on_host.ndims, p->count);
    for (int32_t i = 0; i < ELEMENTS; i++) host[i] = uploaded[i] = i ^ (int32_t)(seed >> 48);
    gpu_upload(device, uploaded, BYTES);
    if (tr_view_find_device(&bounce, &p->on_device, &err) != TR_OK) fail_msg("%s", err.message);
    assert_non_null(p->on_device.device);
}

/* Ranges that do not overlap, in a scrambled order: alone, or in a batch. */
static void copy_both(const pair *p, tr_direction direction) {
    const tr_type *stored = tr_scalar_type(below(2) ? TR_INT32 : TR_INT64);
    tr_packer plain = tr_packer_make(&p->on_host, stored, 0),
              staged = tr_packer_make(&p->on_device, stored, 0);
    tr_device_batch batch = {.packer = &staged, .direction = direction};
    const int64_t size = p->on_host.size, cells = 1 + below(below(2) ? 4 : 300),
                  cell = tr_divide_up(size, cells), jump = below(2) ? 1 : 307;
    const bool batched = below(2), full = below(2);
    for (int64_t i = 0; i < size; i++) wanted[i] = got[i] = -i;
    for (int64_t i = 0; i < cells; i++) {
        int64_t first = i * jump % cells * cell + (full ? 0 : below(cell));
        int64_t count = tr_min(size, (first / cell + 1) * cell) - first;
        if (count <= 0) continue;
        if (!full) count = 1 + below(count);
        char *to = (char *)got + first * stored->bytes, *borrowed = NULL;
        assert_int_equal(TR_OK, tr_packer_copy(&plain, direction, first, count,
                                               (char *)wanted + first * stored->bytes, &err));
        bool borrows =
            !batched && direction == TR_PACK && count <= tr_device_most_borrowed(&staged);
        tr_status rc = batched   ? tr_device_batch_add(&batch, first, count, to, &err)
                       : borrows ? tr_device_borrow(&staged, first, count, &borrowed, &err)
                                 : tr_packer_copy(&staged, direction, first, count, to, &err);
        if (rc != TR_OK) fail_msg("%s", err.message);
        if (borrowed) memcpy(to, borrowed, (size_t)(count * stored->bytes));
    }
    assert_int_equal(tr_device_batch_flush(&batch, &err), TR_OK);
    if (batched) assert_int_equal(tr_bounce_wait(&bounce, &err), TR_OK);
    assert_true(memcmp(wanted, got, (size_t)size * sizeof *got) == 0);
}

static void device_views_pack_and_unpack_as_host_views_do(void **state) {
    (void)state;
    const char *rounds = getenv("TAILRACE_ROUNDS");
    for (long round = rounds ? strtol(rounds, NULL, 10) : 1000; round > 0; round--) {
        pair p;
        seed = (uint64_t)round;
        choose(&p);
        for (int i = 0; i < 3; i++) copy_both(&p, p.repeats || below(2) ? TR_PACK : TR_UNPACK);
        gpu_download(downloaded, device, BYTES);
        if (memcmp(downloaded, host, BYTES) != 0)
            fail_msg("the memory differs in round %ld", round);
        tr_bounce_forget(&bounce);
    }
}

static void parts_must_lie_in_one_place_and_within_their_allocations(void **state) {
    (void)state;
    int64_t numbers[2];
    tr_view_part parts[] = {{.first = 0, .data = (char *)device}, {.first = 4}, {.first = 8}};
    tr_view view = tr_view_dense(device, tr_scalar_type(TR_INT32), 8, numbers);
    view.parts = parts;
    view.part_count = 2;
    parts[1].data = (char *)host;
    assert_int_equal(tr_view_find_device(&bounce, &view, &err), TR_ERR_VALUE);
    assert_non_null(strstr(err.message, "on a GPU and on the host"));
    parts[1].data = (char *)(device + ELEMENTS - 3);
    assert_int_equal(tr_view_find_device(&bounce, &view, &err), TR_ERR_VALUE);
    assert_non_null(strstr(err.message, "bytes 262132 to 262148 of its allocation on GPU 1"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(device_views_pack_and_unpack_as_host_views_do),
        cmocka_unit_test(parts_must_lie_in_one_place_and_within_their_allocations)};
    setenv("TAILRACE_TEST_GPU", STANDIN, 1);
    gpu_open(1);
    device = gpu_allocate(GPU_DEVICE, BYTES);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tr_bounce_close(&bounce);
    gpu_free(device);
    return failures;
}
