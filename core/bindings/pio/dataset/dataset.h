/* A netCDF file as rank 0 has it. netCDF-C keeps its structure and its small values. For
 * distributed arrays it is a backend that says where they lie, and netCDF-C then closes the file,
 * since it would write back what it has cached. Everything here is local, and returns netCDF's
 * codes. */
#ifndef TR_PIO_DATASET_H
#define TR_PIO_DATASET_H

#include "netcdf4_common/netcdf4.h"

#include <tailrace/attach.h>

/* Where in a variable a distributed array lies. */
typedef struct pio_slab {
    int varid;
    nc_type type;
    char name[NC_MAX_NAME + 24]; /* The variable's, and the frame, so that no other has it. */
    int ndims;                   /* The variable's. */
    int array_ndims;             /* The array has the variable's last dimensions, or all of them. */
    int64_t frame;               /* Where it starts in the first dimension. */
    bool has_frame;              /* It is all of that one index of the first dimension. */
    bool is_whole;               /* It is that, or all of the variable. */
    bool needs_library;
    int64_t shape[TR_MAX_DIMS], chunk[TR_MAX_DIMS];
    int64_t fill; /* Its first bytes hold one value. */
    tr_precision precision;
} pio_slab;

typedef struct pio_dataset {
    char *path;
    int id; /* -1 while netCDF-C does not have the file open. */
    bool writable, is_netcdf4;
    bool changed;  /* netCDF-C may hold changes. */
    bool has_data; /* There is some that a kill must not cost. */
    int fill_mode;
    tr_error failure; /* The cause of the last NC_EIO. */

    /* Of a classic file. */
    tr_pool pool;
    tr_nc_header header; /* It has no places while it is not known. */

    /* Of netCDF-4. */
    h5_file *hdf5;
    h5_dataset **datasets; /* By variable id, while HDF5 has the file. */
    int dataset_count;

    /* The write or the read in hand. */
    pio_slab *slabs;
    int64_t records; /* That the file has after it. */
} pio_dataset;

/* dataset.c. The dataset is zeroed before the first two, and is closed also after they fail. */

int pio_dataset_create(pio_dataset *set, const char *path, int flags);
int pio_dataset_open(pio_dataset *set, const char *path, bool writable);
int pio_dataset_close(pio_dataset *set);
/* Have netCDF-C open the file, if it has not. */
int pio_dataset_acquire(pio_dataset *set);
/* Have it close the file, with all its changes stored. */
int pio_dataset_release(pio_dataset *set);
/* NC_EIO for a status that is not good, whose cause is in `failure`. */
static inline int pio_stored(tr_status status) { return status == TR_OK ? NC_NOERR : NC_EIO; }

/* backend.c */

extern const tr_plugin pio_plugin;

/* classic.c */

/* With `grows`, variables were added. */
int pio_classic_enddef(pio_dataset *set, bool grows);
tr_status pio_classic_prepare(pio_dataset *set, bool writing, tr_error *err);
tr_status pio_classic_locate(pio_dataset *set, const pio_slab *slab, bool writing,
                             tr_location *location, tr_error *err);

/* netcdf4.c */

/* Choose the chunks and the compression of a new variable, where the program has not. */
int pio_netcdf4_arrange(const pio_dataset *set, int varid, bool has_chunks, tr_compression wish);
tr_status pio_netcdf4_detach(pio_dataset *set, tr_error *err);
/* `variable` is NULL for a read. */
tr_status pio_netcdf4_bind(pio_dataset *set, size_t number, const tr_variable *variable,
                           tr_error *err);
tr_status pio_netcdf4_locate(pio_dataset *set, size_t number, bool writing, tr_location *location,
                             tr_error *err);
tr_status pio_netcdf4_reserve(pio_dataset *set, size_t number, const int64_t *start, int64_t bytes,
                              int64_t *offset, tr_error *err);
/* What a variable's attributes say of its rounding. */
tr_precision pio_netcdf4_precision(const pio_dataset *set, int varid, bool *needs_library);

#endif
