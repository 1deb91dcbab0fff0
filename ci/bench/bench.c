#include "bench.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { COLUMNS = 8192, ROWS_A_MIB = (1 << 20) / (COLUMNS * sizeof(double)) };

enum { MOST_REPEATS = 5 };
#define ENOUGH_SECONDS 0.5

static MPI_Comm world = MPI_COMM_WORLD;
static char **arguments;
static double marked_bytes;

const char *bench_text(const char *key, const char *otherwise) {
    size_t length = strlen(key);
    for (char **argument = arguments; *argument; argument++)
        if (strncmp(*argument, key, length) == 0 && (*argument)[length] == '=')
            return *argument + length + 1;
    return otherwise;
}

int64_t bench_number(const char *key, int64_t otherwise) {
    const char *text = bench_text(key, NULL);
    return text ? strtoll(text, NULL, 10) : otherwise;
}

MPI_Info bench_hints(void) {
    MPI_Info info;
    MPI_Info_create(&info);
    char text[1024], *rest = text;
    (void)snprintf(text, sizeof text, "%s", bench_text("hints", ""));
    for (char *hint; (hint = strsep(&rest, ",")) && *hint;) {
        const char *key = strsep(&hint, ":");
        MPI_Info_set(info, key, hint);
    }
    return info;
}

void bench_fail(const char *what, const char *why) {
    (void)fprintf(stderr, "%s: %s\n", what, why);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

void bench_figure(const char *key, double value) {
    int rank;
    MPI_Comm_rank(world, &rank);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, world);
    if (rank == 0) printf("figure %s %.9g\n", key, value);
}

double bench_memory_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return 1024.0 * (double)usage.ru_maxrss - marked_bytes;
}

void bench_memory_mark(void) { marked_bytes += bench_memory_bytes(); }

void bench_use(bench *b, MPI_Comm comm) {
    world = comm;
    MPI_Comm_rank(world, &b->rank);
    MPI_Comm_size(world, &b->ranks);
}

bench bench_open(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    arguments = argv + 1;
    bench b = {.file = bench_text("file", "out")};
    bench_use(&b, MPI_COMM_WORLD);
    bench_memory_mark();
    return b;
}

void bench_close(bench *b) {
    free(b->data);
    MPI_Finalize();
}

int64_t bench_array_bytes(const bench *b) {
    return (b->local[0] + 2 * b->ghost) * (b->local[1] + 2 * b->ghost) * (int64_t)sizeof(double);
}

/* Set every cell, ghosts to -1, or else count those that differ. */
static int64_t paint(const bench *b, bool compare) {
    double *cell = b->data;
    int64_t wrong = 0;
    for (int64_t y = -b->ghost; y < b->local[0] + b->ghost; y++)
        for (int64_t x = -b->ghost; x < b->local[1] + b->ghost; x++, cell++) {
            bool inside = y >= 0 && y < b->local[0] && x >= 0 && x < b->local[1];
            double value = inside ? (double)((b->offset[0] + y) * COLUMNS + b->offset[1] + x) : -1;
            if (compare)
                wrong += *cell != value;
            else
                *cell = value;
        }
    return wrong;
}

void bench_array(bench *b) {
    int axis = strcmp(bench_text("split", "slow"), "fast") == 0;
    b->ghost = bench_number("ghost", 0);
    b->local[0] = b->whole[0] = bench_number("mib", 256) * ROWS_A_MIB;
    b->local[1] = b->whole[1] = COLUMNS;
    b->offset[axis] = b->whole[axis] * b->rank / b->ranks;
    b->local[axis] = b->whole[axis] * (b->rank + 1) / b->ranks - b->offset[axis];
    b->data = malloc((size_t)bench_array_bytes(b));
    if (!b->data) bench_fail("the array", "out of memory");
    paint(b, false);
    bench_memory_mark();
}

double bench_time(bench *b, bench_work work, const char *path) {
    MPI_Barrier(world);
    double start = MPI_Wtime();
    work(b, path);
    return MPI_Wtime() - start;
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static int by_size(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void bench_repeat(bench *b, bench_work prepare, bench_work work) {
    double times[MOST_REPEATS], spent = 0;
    int64_t count = 0, wanted = bench_number("repeats", MOST_REPEATS);
    while (count < wanted && count < MOST_REPEATS && (spent < ENOUGH_SECONDS || count % 2 == 0)) {
        prepare(b, b->file);
        times[count] = bench_time(b, work, b->file);
        MPI_Allreduce(MPI_IN_PLACE, &times[count], 1, MPI_DOUBLE, MPI_MAX, world);
        spent += times[count++];
    }
    qsort(times, (size_t)count, sizeof *times, by_size);
    bench_figure("seconds", times[count / 2]);
    bench_figure("memory", bench_memory_bytes());
}

static void remove_output(bench *b, const char *path) {
    if (b->rank == 0) nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

static void drop_from_cache(const char *path) {
    int fd = open(path, O_RDONLY);
    if (fd < 0 || fdatasync(fd) != 0 || posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) != 0)
        bench_fail(path, "cannot be dropped from the cache");
    close(fd);
}

static void clear_array(bench *b, const char *path) {
    if (bench_number("cold", 0)) drop_from_cache(path);
    for (int64_t i = 0; i < bench_array_bytes(b) / (int64_t)sizeof(double); i++) b->data[i] = -1;
}

void bench_write(bench *b, bench_work write) {
    char warm[4200];
    (void)snprintf(warm, sizeof warm, "warm-%s", b->file);
    bench_figure("first", bench_time(b, write, warm));
    remove_output(b, warm);
    bench_repeat(b, remove_output, write);
}

void bench_change(bench *b, int64_t piece, double by) {
    int64_t all = bench_array_bytes(b) / (int64_t)sizeof(double);
    int64_t count = all / 100 * bench_number("changed", 100);
    if (bench_number("changed", 100) == 100) count = all;
    for (int64_t i = 0; i < count; i++) b->data[(piece * count + i) % all] += by;
}

void bench_save(bench *b, bench_work save) {
    double times[MOST_REPEATS];
    int64_t count = bench_number("repeats", MOST_REPEATS);
    for (int64_t i = 0; i < count; i++) bench_change(b, i, -1);
    bench_figure("first", bench_time(b, save, b->file));
    for (int64_t i = 0; i < count; i++) {
        bench_change(b, i, 1);
        times[i] = bench_time(b, save, b->file);
        MPI_Allreduce(MPI_IN_PLACE, &times[i], 1, MPI_DOUBLE, MPI_MAX, world);
    }
    qsort(times, (size_t)count, sizeof *times, by_size);
    bench_figure("seconds", times[count / 2]);
    bench_figure("memory", bench_memory_bytes());
}

void bench_read(bench *b, bench_work write, bench_work read) {
    write(b, b->file);
    bench_figure("first", bench_time(b, read, b->file));
    bench_repeat(b, clear_array, read);
    if (paint(b, true) > 0) bench_fail(b->file, "wrong values were read");
}
