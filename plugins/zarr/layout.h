/* Where an array's chunks lie. An array without shards counts as one with a chunk in each. */
#ifndef TR_ZARR_LAYOUT_H
#define TR_ZARR_LAYOUT_H

#include "zarr/codecs.h"

#include <limits.h>
#include <tailrace/backend.h>

enum { TR_ZARR_MAX_DIMS = TR_MAX_DIMS + 1, TR_ZARR_LARGEST_CHUNK_BYTES = 512 << 20 };

typedef struct tr_zarr_axis {
    int64_t size, chunk; /* In elements. */
    int64_t shard;       /* In chunks. */
} tr_zarr_axis;

typedef struct tr_zarr_layout {
    int ndims;
    int64_t element_bytes;
    int64_t record; /* Chunks are numbered in this slice of the first dimension; or -1. */
    tr_zarr_codecs codecs, index_codecs;
    bool sharded, index_first;
    bool bare_keys; /* As in version 2, without the "c". */
    char separator;
    /* A description holds what is above as it is, and only the used part of the rest. */
    tr_zarr_axis axes[TR_ZARR_MAX_DIMS];
    const void *fill; /* One element. */
    const char *path; /* Within the store. */
} tr_zarr_layout;

/* A shard's index has one for each chunk. */
typedef struct tr_zarr_entry {
    uint64_t offset, bytes;
} tr_zarr_entry;
#define TR_ZARR_ABSENT UINT64_MAX

int64_t tr_zarr_chunk_bytes(const tr_zarr_layout *layout);
int64_t tr_zarr_shard_chunks(const tr_zarr_layout *layout);

/* Give each record shards of its own that are runs of chunks, about one for each writer. */
void tr_zarr_choose_shards(tr_zarr_layout *layout, bool appended, int writers);
/* Whether the array is laid out so that tr_zarr_put() can add a record. */
bool tr_zarr_takes_records(const tr_zarr_layout *layout);

typedef struct tr_zarr_place {
    char key[PATH_MAX]; /* The shard's path within the store. */
    int64_t slot;       /* The chunk's entry in its index. */
} tr_zarr_place;

tr_status tr_zarr_find_chunk(const tr_zarr_layout *layout, int64_t number, tr_zarr_place *place,
                             tr_error *err);

/* What the core needs of the layout, and a description for the I/O ranks. It all lies in `room`. */
tr_status tr_zarr_describe(const tr_zarr_layout *layout, tr_zarr_buffer *room,
                           tr_location *location, tr_error *err);
/* Its `fill` and `path` point into the description. */
void tr_zarr_undescribe(const void *description, tr_zarr_layout *layout);

#endif
