#ifndef TR_MPIIO_FILE_H
#define TR_MPIIO_FILE_H

#include "mpiio/sidecar.h"

typedef struct tr_raw_file {
    tr_raw_description description;
    char *path;
    tr_open_mode mode;
    bool durable, uncommitted;
    bool rewrites;           /* It has records, and is written without adding one. */
    int64_t committed_bytes; /* The length to go back to if `uncommitted`. */
    int64_t surplus;         /* The records that the first define() drops. */
    MPI_Comm comm;
    MPI_Info hints;
    MPI_File handle; /* When several ranks share the file. */
    int fd;          /* On rank 0; otherwise -1. */
    size_t *places;  /* In the description, by the core's numbers. */
    size_t place_count;
    bool *present; /* By place: in the schema. */
    tr_extent *extents;
    tr_pool pool;
} tr_raw_file;

/* The run of the file where a variable lies, or row `record` of its first dimension in the file. */
typedef struct tr_raw_region {
    int rank;
    int64_t shape[TR_MAX_DIMS + 1];
    int64_t strides[TR_MAX_DIMS + 1]; /* In bytes. */
    int64_t offset, element_bytes;
    bool gaps; /* Between the rows of the first dimension, which are records. */
} tr_raw_region;

/* transfer.c */

/* When writing, `record` is disregarded: the region is that of the record being written. */
tr_raw_region tr_raw_region_of(const tr_raw_file *file, size_t number, int64_t record);
/* The library path, in the direction that the file is open for. Collective. */
tr_status tr_raw_transfer(void *file, const tr_blocks *blocks, size_t count, tr_error *err);
tr_status tr_raw_mpi_result(int code, const char *action, tr_error *err);

#endif
