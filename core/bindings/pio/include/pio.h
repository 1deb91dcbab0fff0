/** @file
 *  ParallelIO's C interface, as of its release 2.6, served by Tailrace. ParallelIO's own manual
 *  describes the calls, and docs/from-parallelio.md what differs here. */
#ifndef TAILRACE_PIO_H
#define TAILRACE_PIO_H

/* Programs rely on ParallelIO's header to include these. */
#include <mpi.h>
#include <netcdf.h>
#include <netcdf_meta.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PIO_VERSION_MAJOR 2
#define PIO_VERSION_MINOR 6
#define PIO_VERSION_PATCH 9

#define PIO_Offset MPI_Offset
#define PIO_OFFSET MPI_OFFSET
#define PIO_DEFAULT (-1)
#define PIO_REARR_COMM_UNLIMITED_PEND_REQ (-1)

enum PIO_IOTYPE {
    PIO_IOTYPE_PNETCDF = 1,
    PIO_IOTYPE_NETCDF,
    PIO_IOTYPE_NETCDF4C,
    PIO_IOTYPE_NETCDF4P
};
enum PIO_REARRANGERS { PIO_REARR_BOX = 1, PIO_REARR_SUBSET };
enum PIO_ERROR_HANDLERS { PIO_RETURN_ERROR = -53, PIO_BCAST_ERROR, PIO_INTERNAL_ERROR };
enum PIO_REARR_COMM_TYPE { PIO_REARR_COMM_P2P, PIO_REARR_COMM_COLL };
enum PIO_REARR_COMM_FC_DIR {
    PIO_REARR_COMM_FC_2D_ENABLE,
    PIO_REARR_COMM_FC_1D_COMP2IO,
    PIO_REARR_COMM_FC_1D_IO2COMP,
    PIO_REARR_COMM_FC_2D_DISABLE
};

typedef struct rearr_comm_fc_opt {
    bool hs, isend;
    int max_pend_req;
} rearr_comm_fc_opt_t;

typedef struct rearr_opt {
    int comm_type, fcd;
    rearr_comm_fc_opt_t comp2io, io2comp;
} rearr_opt_t;

#include <pio_constants.h>

/** X(suffix, C type, netCDF's code) for the types of numbers. `long` has no code of its own. */
#define PIO_LONG_INTERNAL 13
/* clang-format off */
#define PIO_NUMBER_TYPES(X) \
    X(_schar, signed char, NC_BYTE) \
    X(_uchar, unsigned char, NC_UBYTE) \
    X(_short, short, NC_SHORT) \
    X(_ushort, unsigned short, NC_USHORT) \
    X(_int, int, NC_INT) \
    X(_uint, unsigned, NC_UINT) \
    X(_long, long, PIO_LONG_INTERNAL) \
    X(_longlong, long long, NC_INT64) \
    X(_ulonglong, unsigned long long, NC_UINT64) \
    X(_float, float, NC_FLOAT) \
    X(_double, double, NC_DOUBLE)
/* clang-format on */
/** Those, text, and the calls without a suffix, whose memory has the type that is stored. */
#define PIO_MEMORY_TYPES(X) PIO_NUMBER_TYPES(X) X(_text, char, NC_CHAR) X(, void, NC_NAT)

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* I/O systems */
int PIOc_Init_Intracomm(MPI_Comm comm, int io_tasks, int stride, int base, int rearranger,
                        int *iosysid);
int PIOc_Init_Intracomm_from_F90(int comm, int io_tasks, int stride, int base, int rearranger,
                                 rearr_opt_t *options, int *iosysid);
int PIOc_finalize(int iosysid);
int PIOc_free_iosystem(int iosysid);
int PIOc_iosystem_is_active(int iosysid, bool *active);
int PIOc_get_numiotasks(int iosysid, int *io_tasks);
int PIOc_iam_iotask(int iosysid, bool *is_one);
int PIOc_iotask_rank(int iosysid, int *rank);
int PIOc_iotype_available(int iotype);
int PIOc_set_hint(int iosysid, const char *key, const char *value);
int PIOc_set_rearr_opts(int iosysid, int comm_type, int fcd, bool handshake_out, bool isend_out,
                        int pending_out, bool handshake_in, bool isend_in, int pending_in);
int PIOc_set_blocksize(int bytes);
PIO_Offset PIOc_set_buffer_size_limit(PIO_Offset bytes);

/* Asynchronous I/O systems are refused. */
int PIOc_init_async(MPI_Comm world, int io_tasks, int *io_ranks, int components, int *sizes,
                    int **ranks, MPI_Comm *io_comm, MPI_Comm *comms, int rearranger, int *iosysids);
int PIOc_init_async_from_comms(MPI_Comm world, int components, MPI_Comm *comms, MPI_Comm io_comm,
                               int rearranger, int *iosysids);
int PIOc_init_async_from_F90(int world, int io_tasks, int *io_ranks, int components, int *sizes,
                             int *ranks, int *io_comm, int *comms, int rearranger, int *iosysids);
int PIOc_init_async_comms_from_F90(int world, int components, int *comms, int io_comm,
                                   int rearranger, int *iosysids);

/* Errors and logging */
int PIOc_strerror(int code, char *text);
int PIOc_set_iosystem_error_handling(int iosysid, int method, int *old_method);
int PIOc_Set_IOSystem_Error_Handling(int iosysid, int method);
int PIOc_Set_File_Error_Handling(int ncid, int method);
int PIOc_set_log_level(int level);
int PIOc_set_global_log_level(int iosysid, int level);

/* Decompositions */
int PIOc_InitDecomp(int iosysid, int type, int ndims, const int *shape, int length,
                    const PIO_Offset *map, int *ioid, const int *rearranger,
                    const PIO_Offset *iostart, const PIO_Offset *iocount);
int PIOc_InitDecomp_ReadOnly(int iosysid, int type, int ndims, const int *shape, int length,
                             const PIO_Offset *map, int *ioid, const int *rearranger,
                             const PIO_Offset *iostart, const PIO_Offset *iocount);
int PIOc_init_decomp(int iosysid, int type, int ndims, const int *shape, int length,
                     const PIO_Offset *map, int *ioid, int rearranger, const PIO_Offset *iostart,
                     const PIO_Offset *iocount);
int PIOc_InitDecomp_bc(int iosysid, int type, int ndims, const int *shape, const long *start,
                       const long *count, int *ioid);
int PIOc_freedecomp(int iosysid, int ioid);
int PIOc_get_local_array_size(int ioid);
int PIOc_writemap(const char *path, int ndims, const int *shape, PIO_Offset length, PIO_Offset *map,
                  MPI_Comm comm);
int PIOc_writemap_from_f90(const char *path, int ndims, const int *shape, PIO_Offset length,
                           const PIO_Offset *map, int comm);
int PIOc_readmap(const char *path, int *ndims, int **shape, PIO_Offset *length, PIO_Offset **map,
                 MPI_Comm comm);
int PIOc_readmap_from_f90(const char *path, int *ndims, int **shape, PIO_Offset *length,
                          PIO_Offset **map, int comm);
int PIOc_write_decomp(const char *path, int iosysid, int ioid, MPI_Comm comm);
int PIOc_write_nc_decomp(int iosysid, const char *path, int mode, int ioid, char *title,
                         char *history, int fortran_order);
int PIOc_read_nc_decomp(int iosysid, const char *path, int *ioid, MPI_Comm comm, int type,
                        char *title, char *history, int *fortran_order);

/* Files */
int PIOc_createfile(int iosysid, int *ncid, int *iotype, const char *path, int mode);
int PIOc_create(int iosysid, const char *path, int mode, int *ncid);
int PIOc_openfile(int iosysid, int *ncid, int *iotype, const char *path, int mode);
int PIOc_openfile2(int iosysid, int *ncid, int *iotype, const char *path, int mode);
int PIOc_open(int iosysid, const char *path, int mode, int *ncid);
int PIOc_File_is_Open(int ncid);
int PIOc_redef(int ncid);
int PIOc_enddef(int ncid);
int PIOc_sync(int ncid);
int PIOc_closefile(int ncid);
int PIOc_deletefile(int iosysid, const char *path);
int PIOc_inq(int ncid, int *ndims, int *nvars, int *natts, int *unlimited);
int PIOc_inq_ndims(int ncid, int *ndims);
int PIOc_inq_nvars(int ncid, int *nvars);
int PIOc_inq_natts(int ncid, int *natts);
int PIOc_inq_unlimdim(int ncid, int *dimid);
int PIOc_inq_unlimdims(int ncid, int *count, int *dimids);
int PIOc_inq_format(int ncid, int *format);
int PIOc_inq_type(int ncid, nc_type type, char *name, PIO_Offset *bytes);

/* Dimensions and variables */
int PIOc_def_dim(int ncid, const char *name, PIO_Offset length, int *dimid);
int PIOc_rename_dim(int ncid, int dimid, const char *name);
int PIOc_inq_dim(int ncid, int dimid, char *name, PIO_Offset *length);
int PIOc_inq_dimid(int ncid, const char *name, int *dimid);
int PIOc_inq_dimname(int ncid, int dimid, char *name);
int PIOc_inq_dimlen(int ncid, int dimid, PIO_Offset *length);
int PIOc_def_var(int ncid, const char *name, nc_type type, int ndims, const int *dimids,
                 int *varid);
int PIOc_rename_var(int ncid, int varid, const char *name);
int PIOc_inq_var(int ncid, int varid, char *name, nc_type *type, int *ndims, int *dimids,
                 int *natts);
int PIOc_inq_varid(int ncid, const char *name, int *varid);
int PIOc_inq_varname(int ncid, int varid, char *name);
int PIOc_inq_vartype(int ncid, int varid, nc_type *type);
int PIOc_inq_varndims(int ncid, int varid, int *ndims);
int PIOc_inq_vardimid(int ncid, int varid, int *dimids);
int PIOc_inq_varnatts(int ncid, int varid, int *natts);
int PIOc_set_fill(int ncid, int mode, int *old_mode);
int PIOc_def_var_fill(int ncid, int varid, int mode, const void *value);
int PIOc_inq_var_fill(int ncid, int varid, int *no_fill, void *value);

/* Storage in netCDF-4 */
int PIOc_def_var_chunking(int ncid, int varid, int storage, const PIO_Offset *chunk);
int PIOc_inq_var_chunking(int ncid, int varid, int *storage, PIO_Offset *chunk);
int PIOc_def_var_deflate(int ncid, int varid, int shuffle, int deflate, int level);
int PIOc_inq_var_deflate(int ncid, int varid, int *shuffle, int *deflate, int *level);
int PIOc_def_var_zstandard(int ncid, int varid, int level);
int PIOc_inq_var_zstandard(int ncid, int varid, int *has_filter, int *level);
int PIOc_def_var_bzip2(int ncid, int varid, int level);
int PIOc_inq_var_bzip2(int ncid, int varid, int *has_filter, int *level);
int PIOc_def_var_szip(int ncid, int varid, int options, int pixels_per_block);
int PIOc_def_var_filter(int ncid, int varid, unsigned filter, size_t count, unsigned *parameters);
int PIOc_inq_var_filter_ids(int ncid, int varid, size_t *count, unsigned *filters);
int PIOc_inq_var_filter_info(int ncid, int varid, unsigned filter, size_t *count,
                             unsigned *parameters);
int PIOc_inq_filter_avail(int ncid, unsigned filter);
int PIOc_def_var_quantize(int ncid, int varid, int mode, int amount);
int PIOc_inq_var_quantize(int ncid, int varid, int *mode, int *amount);
int PIOc_def_var_endian(int ncid, int varid, int endian);
int PIOc_inq_var_endian(int ncid, int varid, int *endian);
int PIOc_set_chunk_cache(int iosysid, int iotype, PIO_Offset bytes, PIO_Offset slots,
                         float preemption);
int PIOc_get_chunk_cache(int iosysid, int iotype, PIO_Offset *bytes, PIO_Offset *slots,
                         float *preemption);
int PIOc_set_var_chunk_cache(int ncid, int varid, PIO_Offset bytes, PIO_Offset slots,
                             float preemption);
int PIOc_get_var_chunk_cache(int ncid, int varid, PIO_Offset *bytes, PIO_Offset *slots,
                             float *preemption);

/* Attributes */
int PIOc_inq_att(int ncid, int varid, const char *name, nc_type *type, PIO_Offset *length);
int PIOc_inq_attid(int ncid, int varid, const char *name, int *number);
int PIOc_inq_attlen(int ncid, int varid, const char *name, PIO_Offset *length);
int PIOc_inq_atttype(int ncid, int varid, const char *name, nc_type *type);
int PIOc_inq_attname(int ncid, int varid, int number, char *name);
int PIOc_rename_att(int ncid, int varid, const char *name, const char *new_name);
int PIOc_del_att(int ncid, int varid, const char *name);
int PIOc_put_att(int ncid, int varid, const char *name, nc_type type, PIO_Offset length,
                 const void *values);
int PIOc_put_att_text(int ncid, int varid, const char *name, PIO_Offset length, const char *text);

/* Distributed arrays */
int PIOc_setframe(int ncid, int varid, int frame);
int PIOc_advanceframe(int ncid, int varid);
int PIOc_write_darray(int ncid, int varid, int ioid, PIO_Offset length, void *array, void *fill);
int PIOc_write_darray_multi(int ncid, const int *varids, int ioid, int nvars, PIO_Offset length,
                            void *arrays, const int *frames, void **fills, bool flush);
int PIOc_read_darray(int ncid, int varid, int ioid, PIO_Offset length, void *array);

/* For each type of memory: PIOc_put_att_int(), PIOc_get_vara_double(), and so on. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PIO_DECLARE(suffix, type, code)                                                            \
    int PIOc_put_att##suffix(int ncid, int varid, const char *name, nc_type stored,                \
                             PIO_Offset length, const type *values);
PIO_NUMBER_TYPES(PIO_DECLARE)
#undef PIO_DECLARE

#define PIO_DECLARE_ONE_WAY(verb, suffix, memory)                                                  \
    int PIOc_##verb##_var##suffix(int ncid, int varid, memory *values);                            \
    int PIOc_##verb##_var1##suffix(int ncid, int varid, const PIO_Offset *index, memory *value);   \
    int PIOc_##verb##_vara##suffix(int ncid, int varid, const PIO_Offset *start,                   \
                                   const PIO_Offset *count, memory *values);                       \
    int PIOc_##verb##_vars##suffix(int ncid, int varid, const PIO_Offset *start,                   \
                                   const PIO_Offset *count, const PIO_Offset *stride,              \
                                   memory *values);                                                \
    int PIOc_##verb##_vard##suffix(int ncid, int varid, int ioid, PIO_Offset frame, memory *array);
#define PIO_DECLARE(suffix, type, code)                                                            \
    int PIOc_get_att##suffix(int ncid, int varid, const char *name, type *values);                 \
    PIO_DECLARE_ONE_WAY(put, suffix, const type) PIO_DECLARE_ONE_WAY(get, suffix, type)
PIO_MEMORY_TYPES(PIO_DECLARE)
#undef PIO_DECLARE
#undef PIO_DECLARE_ONE_WAY
/* NOLINTEND(bugprone-macro-parentheses) */

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
