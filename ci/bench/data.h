/* The data of the format suites: several fields, a smooth one, and an irregular index map. */
#ifndef BENCH_DATA_H
#define BENCH_DATA_H

#include "bench.h"

#include <stddef.h>

/* 2-D fields named f0, f1, ..., which follow one another in the bench's `data`. */
typedef struct bench_fields {
    int count;
    bool floats;
    size_t bytes; /* Of this rank's box of one. */
} bench_fields;

/* fields=N: doubles that hold their flat index, counted through all fields. One is bench_array();
 * more have `mib` rows of 256. smooth=1: one field of floats, a wave with noise. */
bench_fields bench_make_fields(bench *b);
void *bench_field(const bench *b, const bench_fields *fields, int number);
/* Valid until the next call. */
/* As bench_write(), or with mode=read as bench_read(). */
void bench_run_fields(bench *b, const bench_fields *fields, bench_work write, bench_work read);
const char *bench_field_name(int number);

/* Deal an array of `whole[0]` doubles to the ranks at random, in runs whose lengths are random too,
 * with the mean run=. Each rank holds its runs in a random order, `local[0]` elements in all, and
 * each element its own index. Returns the indices, counted from 1; the caller frees them. */
int64_t *bench_make_map(bench *b);
/* As bench_read(), for that array. */
void bench_read_mapped(bench *b, const int64_t *map, bench_work write, bench_work read);

#endif
