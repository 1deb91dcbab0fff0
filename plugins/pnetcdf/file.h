#ifndef TR_PNETCDF_FILE_H
#define TR_PNETCDF_FILE_H

#include "netcdf_common/dataset.h"
#include "support/files.h"

typedef struct tr_pnetcdf_file {
    tr_nc_dataset set; /* Its id is -1 while the library does not have the file open. */
    const char *path;
    tr_open_mode mode;
    bool direct, draft, durable;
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
    int64_t data_offset; /* Of the first variable, or INT64_MAX. */
    char *next_header;   /* Of `header_bytes`, to be written at the commit; or NULL. */
} tr_pnetcdf_file;

extern const tr_nc_library tr_pnetcdf_library;

static inline int64_t tr_pnetcdf_bytes_from(const tr_nc_variable *variable, int first_dimension) {
    return tr_element_count(variable->ndims - first_dimension, variable->shape + first_dimension) *
           tr_nc_type(variable->code)->bytes;
}

/* header.c. Collective. */
tr_status tr_pnetcdf_attach(tr_pnetcdf_file *file, const char *path, tr_error *err);
/* Takes back what is being defined. Returns the library's status. */
int tr_pnetcdf_detach(tr_pnetcdf_file *file);
/* Local. Learn the file's layout from the library. */
tr_status tr_pnetcdf_measure(tr_pnetcdf_file *file, tr_error *err);
/* Make the header agree with a new schema, and drop the surplus records. */
tr_status tr_pnetcdf_change_header(tr_pnetcdf_file *file, const tr_schema *schema, tr_error *err);

/* transfer.c: the library path. Collective. */
tr_status tr_pnetcdf_write(void *file, const tr_blocks *blocks, size_t count, tr_error *err);
tr_status tr_pnetcdf_read(void *file, const tr_blocks *blocks, size_t count, tr_error *err);

#endif
