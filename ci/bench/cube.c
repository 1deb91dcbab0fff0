#include "cube.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bench_cube *cube;
static int64_t *order, across; /* Of all blocks; and how many lie along an edge. */

static void *allocate(int64_t count, size_t bytes) {
    void *memory = calloc((size_t)count + 1, bytes);
    if (!memory) bench_fail("the cube", "out of memory");
    return memory;
}

static void fill(const int64_t *start, const int64_t *size, double *values) {
    for (int64_t z = start[0]; z < start[0] + size[0]; z++)
        for (int64_t y = start[1]; y < start[1] + size[1]; y++)
            for (int64_t x = start[2]; x < start[2] + size[2]; x++)
                *values++ = (double)((z * cube->side + y) * cube->side + x);
}

static void deal(bench *b, const char *path) {
    static unsigned short seed[3]; /* The same on all ranks. */
    if (b->rank == 0) unlink(path);
    if (bench_number("slabs", 0)) return;
    for (int64_t i = 0; i < across * across * across; i++) {
        int64_t other = nrand48(seed) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (int64_t i = 0; i < cube->count; i++) {
        int64_t rest = order[i * b->ranks + b->rank];
        for (int d = 2; d >= 0; d--, rest /= across)
            cube->starts[i][d] = rest % across * BLOCK_SIDE;
        fill(cube->starts[i], cube->sizes[i], cube->blocks[i]);
    }
}

void bench_write_cube(bench *b, bench_cube *made, bench_work write) {
    across = lround(cbrt(16.0 * (double)bench_number("mib", 256)));
    int64_t side = across * BLOCK_SIDE, all = across * across * across;
    bool slabs = bench_number("slabs", 0);
    cube = made;
    *cube =
        (bench_cube){.side = side, .count = slabs ? 1 : (all + b->ranks - 1 - b->rank) / b->ranks};
    order = allocate(all, sizeof *order);
    cube->starts = allocate(cube->count, sizeof *cube->starts);
    cube->sizes = allocate(cube->count, sizeof *cube->sizes);
    cube->blocks = (double **)allocate(cube->count, sizeof *cube->blocks);
    for (int64_t i = 0; i < cube->count; i++) {
        int64_t *size = cube->sizes[i];
        size[0] = size[1] = size[2] = slabs ? side : BLOCK_SIDE;
        if (slabs) cube->starts[i][0] = side * b->rank / b->ranks;
        if (slabs) size[0] = side * (b->rank + 1) / b->ranks - cube->starts[i][0];
        cube->blocks[i] = allocate(size[0] * size[1] * size[2], sizeof(double));
        fill(cube->starts[i], size, cube->blocks[i]);
    }
    bench_memory_mark();
    for (int round = 0; round < 2; round++) { /* A virtual machine's memory is slow at first. */
        deal(b, b->file);
        (void)bench_time(b, write, b->file);
    }
    bench_repeat(b, deal, write);
    for (int64_t i = 0; i < cube->count; i++) free(cube->blocks[i]);
    free((void *)cube->blocks);
    free((void *)cube->starts);
    free((void *)cube->sizes);
    free(order);
}
