/* A datatype, or a part of a view, flattened: its bytes in their order, as strided pieces. */
#ifndef MPIIO_LAYOUT_H
#define MPIIO_LAYOUT_H

#include <tailrace/attach.h>

/* The strides of some layouts, which share them. Zeroed, it is empty. */
typedef struct mpiio_pool {
    struct mpiio_strides *newest;
    /* Memory ran out, or a datatype was unknown or had too many pieces. It stays set. */
    bool failed;
} mpiio_pool;

/* With only `pool` set, it is empty. */
typedef struct mpiio_layout {
    mpiio_pool *pool;
    tr_pieces *items;
    size_t count, capacity;
    int64_t bytes;
    tr_stride *growing; /* The last item's, while a further piece may lengthen it. */
} mpiio_layout;

void mpiio_pool_free(mpiio_pool *pool);
void mpiio_layout_free(mpiio_layout *layout);

void mpiio_layout_add(mpiio_layout *to, int64_t offset, int64_t bytes);
/* Add `count` copies of `from`, `stride` bytes apart, the first at `offset`. */
void mpiio_layout_repeat(mpiio_layout *to, const mpiio_layout *from, int64_t offset, int64_t count,
                         int64_t stride);
/* Of endless such copies, add `bytes` that follow the first `skipped`. */
void mpiio_layout_tile(mpiio_layout *to, const mpiio_layout *from, int64_t offset, int64_t stride,
                       int64_t skipped, int64_t bytes);

/* Whether its pieces rise from 0 or more and do not overlap. If so, `end` is the last one's. */
bool mpiio_layout_rises(const mpiio_layout *layout, int64_t *end);

int64_t mpiio_layout_pieces(const mpiio_layout *layout);

/* runs.c. Collective. About how many runs the ranks' pieces form together. */
int64_t mpiio_estimate_runs(const mpiio_layout *layout, MPI_Comm comm);

/* datatypes.c. Fill an empty layout with one element of the type, and return its extent. */
int64_t mpiio_flatten(mpiio_layout *to, MPI_Datatype type);
/* Free a type that MPI has handed out, unless it is predefined. */
void mpiio_release_type(MPI_Datatype type);

#endif
