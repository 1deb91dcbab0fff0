/* What the contenders share. Arguments are KEY=VALUE; figures are printed as "figure KEY VALUE". */
#ifndef BENCH_H
#define BENCH_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bench {
    int rank, ranks;
    const char *file; /* file=: what the timed run writes or reads. */
    /* This rank's box of a 2-D array of doubles, each holding its own flat index. Set by
     * bench_array(), from mib= (in all), split=slow|fast and ghost= (cells a side). */
    int64_t whole[2], local[2], offset[2], ghost;
    double *data;
} bench;

/* Starts MPI. */
bench bench_open(int argc, char **argv);
/* Go on with only these ranks. */
void bench_use(bench *b, MPI_Comm comm);
void bench_close(bench *b);
void bench_array(bench *b);
int64_t bench_array_bytes(const bench *b);

const char *bench_text(const char *key, const char *otherwise);
int64_t bench_number(const char *key, int64_t otherwise);
/* From hints=KEY:VALUE,KEY:VALUE. The caller frees it. */
MPI_Info bench_hints(void);
/* End the job with a message. */
void bench_fail(const char *what, const char *why) __attribute__((noreturn));
/* Collective: print the largest of the ranks' values. */
void bench_figure(const char *key, double value);

/* The memory that this process has had at most, beyond what it had at bench_memory_mark(), which
 * bench_open() and bench_array() call. */
void bench_memory_mark(void);
double bench_memory_bytes(void);

typedef void (*bench_work)(bench *b, const char *path);
/* Time one call, from a barrier to this rank's return. */
double bench_time(bench *b, bench_work work, const char *path);
/* Time `work` five times, or `repeats` times, each after `prepare`; slow work less often.
 * Figures: seconds (the median), memory. */
void bench_repeat(bench *b, bench_work prepare, bench_work work);
/* Add to that piece of the array. */
void bench_change(bench *b, int64_t piece, double by);
/* Time saves of an array of which the argument `changed`, in percent, is new each time. The new
 * part is one piece, which moves on from save to save. The array ends as it began. */
void bench_save(bench *b, bench_work save);
/* Write another file to warm up, remove it, and write `file`. Figures: first, seconds, memory. */
void bench_write(bench *b, bench_work write);
/* Write `file` and read it to warm up; clear the array, read, and check it. The same figures.
 * With cold=1, the file is first dropped from the page cache. */
void bench_read(bench *b, bench_work write, bench_work read);

#ifdef __cplusplus
}
#endif
#endif
