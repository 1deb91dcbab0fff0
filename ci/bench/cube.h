/* A cube of doubles, each holding its own flat index, that is cut into blocks of 32^3. It has 16
 * blocks for each of mib=, so 4,096 for 256. With slabs=1, each rank has one box instead. */
#ifndef BENCH_CUBE_H
#define BENCH_CUBE_H

#include "bench.h"

enum { BLOCK_SIDE = 32 };

typedef struct bench_cube {
    int64_t side, count;
    int64_t (*starts)[3], (*sizes)[3];
    double **blocks;
} bench_cube;

/* Time `write`. Before each call the blocks are dealt to the ranks anew, at random. */
void bench_write_cube(bench *b, bench_cube *cube, bench_work write);

#endif
