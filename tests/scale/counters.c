/* A library to preload, which counts what a rank asks of MPI, the file system and the allocator.
 *
 * Simulated ranks share one thread, and change places only within MPI calls that can wait. So
 * `running` is the rank that last returned from one. */
#include "counters.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <time.h>
#include <unistd.h>

#undef clock_gettime /* SMPI's gives simulated time. */

#define NEXT(name)                                                                                 \
    static __typeof__(name) *next;                                                                 \
    if (!next) *(void **)&next = dlsym(RTLD_NEXT, #name)

enum { MOST_RANKS = 1 << 14, MOST_POSTED = 1 << 13, LEAST_DATA_BYTES = 4096 };

typedef struct rank_state {
    counts counted;
    int rank, ranks, posted_count;
    int64_t memory_bytes, resumed_ns;
    MPI_Request posted[MOST_POSTED];
} rank_state;

static machine model;
static rank_state *states[MOST_RANKS], *running;

static int64_t cpu_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static rank_state *suspend(void) {
    rank_state *self = running;
    running = NULL;
    if (self) self->counted.cpu_ns += cpu_now() - self->resumed_ns;
    return self;
}

static void resume(rank_state *self) {
    if (self) self->resumed_ns = cpu_now();
    running = self;
}

void counters_start(machine modelled) {
    int rank, ranks;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (!states[rank]) states[rank] = calloc(1, sizeof(rank_state));
    rank_state *self = states[rank];
    model = modelled;
    self->rank = rank;
    self->ranks = ranks;
    self->counted = (counts){.memory_bytes = self->memory_bytes};
    resume(self);
}

counts counters_stop(void) { return suspend()->counted; }

static int node_of(const rank_state *self, MPI_Comm comm, int rank) {
    int size, in_world = rank;
    PMPI_Comm_size(comm, &size);
    if (size < self->ranks) {
        MPI_Group group, world;
        PMPI_Comm_group(comm, &group);
        PMPI_Comm_group(MPI_COMM_WORLD, &world);
        PMPI_Group_translate_ranks(group, 1, &rank, world, &in_world);
        PMPI_Group_free(&group);
        PMPI_Group_free(&world);
    }
    return in_world / model.ranks_per_node;
}

static void note_collective(rank_state *self, MPI_Comm comm) {
    int size;
    PMPI_Comm_size(comm, &size);
    self->counted.collectives += node_of(self, comm, 0) != node_of(self, comm, size - 1);
}

static void note_send(rank_state *self, MPI_Comm comm, int to) {
    self->counted.messages +=
        to != MPI_PROC_NULL && node_of(self, comm, to) != self->rank / model.ranks_per_node;
}

static void note_posted(rank_state *self, MPI_Request request) {
    if (self->posted_count == MOST_POSTED) abort();
    self->posted[self->posted_count++] = request;
    if (self->posted_count > self->counted.posted) self->counted.posted = self->posted_count;
}

static void note_completed(rank_state *self, int count, const MPI_Request *before,
                           const MPI_Request *after) {
    for (int i = 0; i < count; i++)
        for (int k = 0; before[i] != after[i] && k < self->posted_count; k++)
            if (self->posted[k] == before[i]) self->posted[k] = self->posted[--self->posted_count];
}

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
#define WRAP(name, parameters, arguments, before, after)                                           \
    int name parameters {                                                                          \
        rank_state *self = suspend();                                                              \
        NEXT(name);                                                                                \
        before;                                                                                    \
        int code = next arguments;                                                                 \
        if (self) after;                                                                           \
        resume(self);                                                                              \
        return code;                                                                               \
    }
#define PLAIN(name, parameters, arguments) WRAP(name, parameters, arguments, , (void)0)
#define COLLECTIVE(name, parameters, arguments)                                                    \
    WRAP(name, parameters, arguments, , note_collective(self, c))
#define SEND(name, parameters, arguments)                                                          \
    WRAP(name, parameters, arguments, , note_send(self, c, to))
#define COMPLETION(name, parameters, arguments, count)                                             \
    WRAP(name, parameters, arguments, MPI_Request were[(count) + 1];                               \
         memcpy(were, r, (size_t)(count) * sizeof *r), note_completed(self, count, were, r))

#define SENT const void *a, int n, MPI_Datatype t
#define RECEIVED void *b, int m, MPI_Datatype u
#define REDUCED const void *a, void *b, int n, MPI_Datatype t, MPI_Op op

COLLECTIVE(MPI_Allreduce, (REDUCED, MPI_Comm c), (a, b, n, t, op, c))
COLLECTIVE(MPI_Exscan, (REDUCED, MPI_Comm c), (a, b, n, t, op, c))
COLLECTIVE(MPI_Reduce, (REDUCED, int root, MPI_Comm c), (a, b, n, t, op, root, c))
COLLECTIVE(MPI_Bcast, (RECEIVED, int root, MPI_Comm c), (b, m, u, root, c))
COLLECTIVE(MPI_Barrier, (MPI_Comm c), (c))
COLLECTIVE(MPI_Ibarrier, (MPI_Comm c, MPI_Request *r), (c, r))
COLLECTIVE(MPI_Allgather, (SENT, RECEIVED, MPI_Comm c), (a, n, t, b, m, u, c))
COLLECTIVE(MPI_Alltoall, (SENT, RECEIVED, MPI_Comm c), (a, n, t, b, m, u, c))
COLLECTIVE(MPI_Gather, (SENT, RECEIVED, int root, MPI_Comm c), (a, n, t, b, m, u, root, c))
COLLECTIVE(MPI_Gatherv,
           (SENT, void *b, const int *m, const int *at, MPI_Datatype u, int root, MPI_Comm c),
           (a, n, t, b, m, at, u, root, c))
COLLECTIVE(MPI_Comm_dup, (MPI_Comm c, MPI_Comm *made), (c, made))
COLLECTIVE(MPI_Comm_split, (MPI_Comm c, int colour, int key, MPI_Comm *made),
           (c, colour, key, made))
COLLECTIVE(MPI_Comm_split_type, (MPI_Comm c, int type, int key, MPI_Info info, MPI_Comm *made),
           (c, type, key, info, made))
SEND(MPI_Send, (SENT, int to, int tag, MPI_Comm c), (a, n, t, to, tag, c))
SEND(MPI_Isend, (SENT, int to, int tag, MPI_Comm c, MPI_Request *r), (a, n, t, to, tag, c, r))
SEND(MPI_Issend, (SENT, int to, int tag, MPI_Comm c, MPI_Request *r), (a, n, t, to, tag, c, r))
WRAP(MPI_Irecv, (RECEIVED, int from, int tag, MPI_Comm c, MPI_Request *r),
     (b, m, u, from, tag, c, r), , note_posted(self, *r))
PLAIN(MPI_Recv, (RECEIVED, int from, int tag, MPI_Comm c, MPI_Status *s),
      (b, m, u, from, tag, c, s))
PLAIN(MPI_Iprobe, (int from, int tag, MPI_Comm c, int *found, MPI_Status *s),
      (from, tag, c, found, s))
PLAIN(MPI_Comm_free, (MPI_Comm * c), (c))
COMPLETION(MPI_Wait, (MPI_Request * r, MPI_Status *s), (r, s), 1)
COMPLETION(MPI_Test, (MPI_Request * r, int *done, MPI_Status *s), (r, done, s), 1)
COMPLETION(MPI_Waitall, (int n, MPI_Request *r, MPI_Status *s), (n, r, s), n)
COMPLETION(MPI_Testall, (int n, MPI_Request *r, int *done, MPI_Status *s), (n, r, done, s), n)
COMPLETION(MPI_Waitany, (int n, MPI_Request *r, int *i, MPI_Status *s), (n, r, i, s), n)
COMPLETION(MPI_Testany, (int n, MPI_Request *r, int *i, int *done, MPI_Status *s),
           (n, r, i, done, s), n)

/* A shorter write is a format's own structure, or a lock's. */
ssize_t pwrite64(int fd, const void *data, size_t bytes, off64_t offset) {
    rank_state *self = suspend();
    NEXT(pwrite64);
    int64_t end = offset + (int64_t)bytes;
    for (int64_t at = offset; self && bytes >= LEAST_DATA_BYTES && at < end;
         at += model.stripe_bytes - at % model.stripe_bytes)
        self->counted.wrote_to[at / model.stripe_bytes % model.osts] = 1;
    ssize_t written = next(fd, data, bytes, offset);
    resume(self);
    return written;
}

#define UNTIMED(type, name, parameters, arguments)                                                 \
    type name parameters {                                                                         \
        rank_state *self = suspend();                                                              \
        NEXT(name);                                                                                \
        type result = next arguments;                                                              \
        resume(self);                                                                              \
        return result;                                                                             \
    }

UNTIMED(ssize_t, pread64, (int fd, void *data, size_t n, off64_t at), (fd, data, n, at))
UNTIMED(int, fallocate64, (int fd, int mode, off64_t at, off64_t n), (fd, mode, at, n))
UNTIMED(int, ftruncate64, (int fd, off64_t n), (fd, n))
UNTIMED(int, rename, (const char *from, const char *to), (from, to))
UNTIMED(int, unlink, (const char *path), (path))
UNTIMED(int, close, (int fd), (fd))

/* All is counted in the calling thread, and SMPI allows no other. Tailrace does without one. */
int pthread_create(pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *data) {
    NEXT(pthread_create);
    return running ? EAGAIN : next(thread, how, run, data);
}

#ifdef SMPI_H
/* NOLINTBEGIN(bugprone-reserved-identifier): these names are glibc's and GCC's. */
void *__libc_malloc(size_t bytes), *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *block, size_t bytes), *__libc_memalign(size_t alignment, size_t bytes);
void __libc_free(void *block);

/* The simulated library is compiled to call this in each of its basic blocks. */
void __sanitizer_cov_trace_pc(void) {
    if (running) running->counted.blocks++;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void note_memory(int64_t bytes) {
    if (!running) return;
    running->memory_bytes += bytes;
    if (running->memory_bytes > running->counted.memory_bytes)
        running->counted.memory_bytes = running->memory_bytes;
}

static void *noted(void *block) {
    note_memory((int64_t)malloc_usable_size(block));
    return block;
}

void *malloc(size_t bytes) { return noted(__libc_malloc(bytes)); }
void *calloc(size_t count, size_t bytes) { return noted(__libc_calloc(count, bytes)); }
void *aligned_alloc(size_t unit, size_t bytes) { return noted(__libc_memalign(unit, bytes)); }

void *realloc(void *block, size_t bytes) {
    note_memory(-(int64_t)malloc_usable_size(block));
    return noted(__libc_realloc(block, bytes));
}

void free(void *block) {
    note_memory(-(int64_t)malloc_usable_size(block));
    __libc_free(block);
}

/* A segment counts for the rank that made it, and for as long as the job runs. */
int shmget(key_t key, size_t bytes, int flags) {
    NEXT(shmget);
    note_memory((int64_t)bytes);
    return next(key, bytes, flags);
}
#endif
/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
