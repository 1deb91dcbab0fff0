#include "data.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIELD_COLUMNS = 256, SMOOTH_COLUMNS = 8192, MIB = 1 << 20 };

static void *allocate(size_t count, size_t bytes) {
    void *memory = calloc(count + 1, bytes);
    if (!memory) bench_fail("the data", "out of memory");
    return memory;
}

/* The finaliser of SplitMix64. suites/deflate.py has it too. */
static uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

static void split(bench *b, int64_t rows, int64_t columns) {
    int axis = strcmp(bench_text("split", "slow"), "fast") == 0;
    b->local[0] = b->whole[0] = rows;
    b->local[1] = b->whole[1] = columns;
    b->offset[axis] = b->whole[axis] * b->rank / b->ranks;
    b->local[axis] = b->whole[axis] * (b->rank + 1) / b->ranks - b->offset[axis];
}

static void paint_smooth(const bench *b, float *cell) {
    double across[SMOOTH_COLUMNS];
    for (int x = 0; x < SMOOTH_COLUMNS; x++) across[x] = 20 * sin(x / 300.0);
    for (int64_t y = b->offset[0]; y < b->offset[0] + b->local[0]; y++) {
        double down = cos((double)y / 200);
        for (int64_t x = b->offset[1]; x < b->offset[1] + b->local[1]; x++) {
            double noise = (double)(scramble((uint64_t)(y * SMOOTH_COLUMNS + x)) >> 40) / 0x1p24;
            *cell++ = (float)(280 + across[x] * down + 0.1 * noise);
        }
    }
}

static void paint_fields(const bench *b, int count) {
    double *cell = b->data;
    for (int f = 0; f < count; f++)
        for (int64_t y = b->offset[0]; y < b->offset[0] + b->local[0]; y++)
            for (int64_t x = b->offset[1]; x < b->offset[1] + b->local[1]; x++)
                *cell++ = (double)((f * b->whole[0] + y) * b->whole[1] + x);
}

bench_fields bench_make_fields(bench *b) {
    bench_fields fields = {(int)bench_number("fields", 1), bench_number("smooth", 0), 0};
    int64_t mib = bench_number("mib", 256);
    if (fields.floats)
        split(b, mib * MIB / (SMOOTH_COLUMNS * (int64_t)sizeof(float)), SMOOTH_COLUMNS);
    else if (fields.count > 1)
        split(b, mib, FIELD_COLUMNS);
    else
        bench_array(b);
    fields.bytes =
        (size_t)(b->local[0] * b->local[1]) * (fields.floats ? sizeof(float) : sizeof(double));
    if (b->data) return fields;
    void *data = b->data = allocate((size_t)fields.count, fields.bytes);
    if (fields.floats)
        paint_smooth(b, data);
    else
        paint_fields(b, fields.count);
    bench_memory_mark();
    return fields;
}

void *bench_field(const bench *b, const bench_fields *fields, int number) {
    return (char *)b->data + (size_t)number * fields->bytes;
}

static size_t fields_bytes;

static void clear_fields(bench *b, const char *path) {
    (void)path;
    memset(b->data, 0, fields_bytes);
}

void bench_run_fields(bench *b, const bench_fields *fields, bench_work write, bench_work read) {
    if (strcmp(bench_text("mode", "write"), "read") != 0) {
        bench_write(b, write);
        return;
    }
    fields_bytes = (size_t)fields->count * fields->bytes;
    void *written = memcpy(allocate(1, fields_bytes), b->data, fields_bytes);
    write(b, b->file);
    bench_figure("first", bench_time(b, read, b->file));
    bench_repeat(b, clear_fields, read);
    if (memcmp(written, b->data, fields_bytes) != 0) bench_fail(b->file, "wrong values were read");
    free(written);
}

const char *bench_field_name(int number) {
    static char name[16];
    (void)snprintf(name, sizeof name, "f%d", number);
    return name;
}

typedef struct run {
    int64_t first, count;
} run;

/* This rank's runs, in the array's order. Without `runs`, only counts them. */
static size_t deal(const bench *b, run *runs) {
    uint64_t longest = 2 * (uint64_t)bench_number("run", 80) - 1;
    size_t own = 0;
    for (int64_t first = 0, count; first < b->whole[0]; first += count) {
        uint64_t dice = scramble((uint64_t)first + 1);
        count = 1 + (int64_t)((dice >> 32) % longest);
        if (count > b->whole[0] - first) count = b->whole[0] - first;
        if ((uint32_t)dice % (uint32_t)b->ranks != (uint32_t)b->rank) continue;
        if (runs) runs[own] = (run){first, count};
        own++;
    }
    return own;
}

int64_t *bench_make_map(bench *b) {
    b->whole[0] = bench_number("mib", 256) * MIB / (int64_t)sizeof(double);
    size_t count = deal(b, NULL);
    run *runs = allocate(count, sizeof *runs);
    deal(b, runs);
    for (size_t i = 0; i < count; i++) {
        run moved = runs[i], *other = &runs[scramble(i) % (i + 1)];
        runs[i] = *other;
        *other = moved;
        b->local[0] += moved.count;
    }
    int64_t *map = allocate((size_t)b->local[0], sizeof *map), at = 0;
    b->data = allocate((size_t)b->local[0], sizeof *b->data);
    for (const run *r = runs; r < runs + count; r++)
        for (int64_t index = r->first; index < r->first + r->count; index++, at++) {
            map[at] = index + 1;
            b->data[at] = (double)index;
        }
    free(runs);
    bench_memory_mark();
    return map;
}

static void clear_mapped(bench *b, const char *path) {
    (void)path;
    memset(b->data, 0, (size_t)b->local[0] * sizeof *b->data);
}

void bench_read_mapped(bench *b, const int64_t *map, bench_work write, bench_work read) {
    write(b, b->file);
    bench_figure("first", bench_time(b, read, b->file));
    bench_repeat(b, clear_mapped, read);
    for (int64_t i = 0; i < b->local[0]; i++)
        if (b->data[i] != (double)(map[i] - 1)) bench_fail(b->file, "wrong values were read");
}
