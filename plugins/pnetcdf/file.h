#ifndef TR_PNETCDF_FILE_H
#define TR_PNETCDF_FILE_H

#include "netcdf_common/dataset.h"

typedef struct tr_pnetcdf_file {
    tr_nc_dataset set; /* Its id is -1 while the library does not have the file open. */
    const char *path;
    tr_open_mode mode;
    bool direct, durable;
    MPI_Comm comm;
    MPI_Info hints;
    int fd; /* On rank 0; otherwise -1. */
    int64_t alignment;
    bool independent; /* The library is in its independent data mode. */
    bool uncommitted;

    /* The file's layout, kept because the direct path closes the library between schemas. */
    int64_t *offsets;                            /* By variable id. */
    int64_t fixed_end, record_end, record_bytes; /* `record_end` is that of the first record. */
    int64_t header_bytes, record_begin;
    int record_variables;
    bool has_gaps; /* Between fixed variables. */
    tr_extent *extents;
} tr_pnetcdf_file;

extern const tr_nc_library tr_pnetcdf_library;

/* transfer.c: the library path. Collective. */
tr_status tr_pnetcdf_write(void *file, const tr_blocks *blocks, size_t count, tr_error *err);
tr_status tr_pnetcdf_read(void *file, const tr_blocks *blocks, size_t count, tr_error *err);

#endif
