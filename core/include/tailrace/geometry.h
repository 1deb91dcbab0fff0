/** @file
 *  Ranges, boxes and chunks of arrays. Needs no MPI. */
#ifndef TAILRACE_GEOMETRY_H
#define TAILRACE_GEOMETRY_H

#include <tailrace/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A run of a variable's elements, in C order, that lies in one piece in a file. */
typedef struct tr_extent {
    int64_t first, count;
    int64_t offset; /**< In bytes from the start of the file. */
} tr_extent;

/** Cover elements [first, first + count) of an array, in C order, with at most 2 * rank - 1 boxes
 *  (one for rank 0), written as rows of @p rank numbers. @return How many. */
TR_API size_t tr_range_boxes(int rank, const int64_t *shape, int64_t first, int64_t count,
                             int64_t *starts, int64_t *sizes);

/** Choose a chunk of at most @p bytes (or one element) that is one run in the array's C order. */
TR_API void tr_default_chunk(int rank, const int64_t *shape, int64_t element_bytes, int64_t bytes,
                             int64_t *chunk);

#ifdef __cplusplus
}
#endif
#endif
