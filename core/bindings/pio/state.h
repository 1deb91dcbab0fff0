/* The objects behind ParallelIO's ids, and what this folder's files ask of one another. Functions
 * return ParallelIO's codes. Those that take a file are collective over its I/O system.
 *
 * Rank 0 makes each of netCDF's calls and broadcasts the answer. All ranks remember what they have
 * heard of dimensions and variables, so most inquiries send no message. */
#ifndef TR_PIO_STATE_H
#define TR_PIO_STATE_H

#include "dataset/dataset.h"

#include <pio.h>

/* PnetCDF has codes of its own for these failures of the system. */
enum { PIO_PNETCDF_EACCESS = -77, PIO_PNETCDF_ENOENT = -220 };

/* Objects by id. An id is never used again. */
typedef struct pio_table {
    int first_id, count;
    void **items;
} pio_table;

/* A group of ranks with a Tailrace handle. I/O systems on the same ranks share one, which lasts
 * until MPI_Finalize. */
typedef struct pio_group {
    struct pio_group *next;
    MPI_Comm comm;
    int rank;
    tr_io *io;
    char report_suffix[32];
    struct pio_file *files; /* Those that are open, or are being closed in the background. */
} pio_group;

typedef struct pio_system {
    pio_group *group;
    int error_handler, io_tasks, io_rank;
    MPI_Info hints;
} pio_system;

typedef struct pio_decomposition {
    int references;
    nc_type type;
    int ndims;
    int64_t shape[TR_MAX_DIMS];
    int64_t length, longest; /* Of this rank's map, and of any rank's. */
    bool clears;             /* A read sets the entries that the map skips to 0. */
    tr_decomposition *elements;
} pio_decomposition;

typedef struct pio_dimension {
    char name[NC_MAX_NAME + 1];
    int id;
    bool unlimited;
    int64_t length;
    int64_t shown; /* As in ParallelIO, a record that is only buffered does not count yet. */
} pio_dimension;

/* What rank 0 knows of a variable. */
typedef struct pio_description {
    char name[NC_MAX_NAME + 1];
    int id, ndims;
    nc_type type;
    bool no_fill, needs_library;
    int64_t fill; /* Its first bytes hold one value. */
    tr_compression compress;
    tr_precision precision;
    int dimids[TR_MAX_DIMS], chunk[TR_MAX_DIMS];
} pio_description;

typedef struct pio_variable {
    pio_description is;
    bool stale; /* Its fill value or its storage may have changed since it was described. */
    bool is_record, has_own_chunks;
    int frame;
    int pending; /* Its arrays in the file's buffer. */
    /* In a classic file: whether it is filled, and the records that are still to be. */
    bool fills;
    int64_t unfilled_first, unfilled_end;
} pio_variable;

/* A distributed array that waits to be written, or fill values if it has no decomposition. */
typedef struct pio_pending {
    pio_slab slab;
    pio_decomposition *decomposition;
    size_t at;        /* In the file's buffer. */
    const void *data; /* In place of that, for an array that is written before its call returns. */
} pio_pending;

typedef struct pio_file {
    struct pio_file *next;
    int id; /* -1 once it is closed. */
    char *path;
    pio_system *system;
    pio_group *group;
    bool is_root;
    tr_attachment *attachment;
    pio_dataset set; /* On rank 0. */
    int refusal;     /* Why netCDF-C does not have the file. */

    int iotype, format;
    bool writable, defining, fills, has_fill_mode;
    int variable_count, settled_variables; /* The others are new in this define mode. */
    int64_t settled_records;               /* Those need no fill values. */
    pio_table dimensions, variables;
    void *dimension_names, *variable_names; /* Trees of tsearch(). */

    pio_pending *pending;
    size_t pending_count, pending_capacity;
    char *buffer;
    size_t buffer_bytes, buffer_capacity;
    int64_t buffered_bytes; /* On the rank that has the most, so that all ranks flush together. */
} pio_file;

static inline bool pio_is_netcdf4(const pio_file *f) {
    return f->format == NC_FORMAT_NETCDF4 || f->format == NC_FORMAT_NETCDF4_CLASSIC;
}

/* tables.c */

extern pio_table pio_systems, pio_decompositions, pio_files;
void *pio_table_get(const pio_table *table, int id);
/* Memory for these small things runs out only when the job cannot go on, so that ends it. */
void *pio_need(void *memory);
void pio_table_set(pio_table *table, int id, void *item);
int pio_table_add(pio_table *table, void *item);

/* errors.c: end a public call by the error handler. `system` may be NULL. */

extern int pio_default_handler;
int pio_return_from(const pio_system *system, const char *path, int code, const char *call);
#define PIO_RETURN(system, code) return pio_return_from(system, NULL, code, __func__)
/* The code for the result of a Tailrace call, which has logged its cause. */
int pio_code_of(tr_status status);

/* Declares `f`, the file of `ncid`, and returns `code`, which may use it. */
#define PIO_ON_FILE(code)                                                                          \
    pio_file *f = pio_table_get(&pio_files, ncid);                                                 \
    return f ? pio_return_from(f->system, f->path, code, __func__)                                 \
             : pio_return_from(NULL, NULL, PIO_EBADID, __func__)

/* root.c */

/* Whether this is rank 0 and netCDF-C has the file. It first commits a write in the background. */
bool pio_enter(pio_file *f, bool changes);
/* Give all ranks rank 0's `status`, and with one that is good or NC_ERANGE its `bytes` of `data`.
 */
int pio_share(const pio_file *f, int status, void *data, size_t bytes);
/* Rank 0's result of a netCDF call on `f->set.id`. ASK also gives all ranks its `answer`. */
#define PIO_ROOT(f, changes, call) (pio_enter(f, changes) ? (call) : (f)->refusal)
#define PIO_CHANGE(f, call) pio_share(f, PIO_ROOT(f, true, call), NULL, 0)
#define PIO_ASK(f, call, answer) pio_share(f, PIO_ROOT(f, false, call), &(answer), sizeof(answer))
static inline bool pio_is_name(const char *name) { return name && strlen(name) <= NC_MAX_NAME; }

/* files.c */

/* Close a system's files, or with NULL all of the group's, and complete those that are closed. */
int pio_files_close(pio_group *group, const pio_system *system);

/* modes.c */

/* After a definition: netCDF-4 enters define mode by itself. Passes `status` on. */
int pio_defined(pio_file *f, int status);
/* Before values are moved: it also leaves that mode by itself. */
int pio_leave_define_mode(pio_file *f);
int pio_enddef(pio_file *f);

/* dimensions.c, variables.c */

int pio_dimension_of(pio_file *f, int dimid, pio_dimension **dimension);
int pio_variable_of(pio_file *f, int varid, pio_variable **variable);
/* The same, with its dimensions known and its description up to date. */
int pio_variable_now(pio_file *f, int varid, pio_variable **variable);
static inline pio_dimension *pio_axis(const pio_file *f, const pio_variable *v, int d) {
    return pio_table_get(&f->dimensions, v->is.dimids[d]);
}
/* Local. Passes `status` on. */
int pio_variable_changed(pio_file *f, int varid, int status);

/* names.c. Local. An item begins with its name. */

void pio_name_add(void **names, void *item);
void pio_name_remove(void **names, const void *item);
void *pio_name_find(void *const *names, const char *name);
void pio_names_free(void *names, pio_table *table);

/* fill.c */

/* Before records [first, end) of a variable are written, `whole` or in part; a variable without
 * records has one. Queues the fill values that must be there first. Local. */
void pio_fill_before(pio_file *f, pio_variable *v, int64_t first, int64_t end, bool whole);
/* Queue all that is owed to one variable, or to all. */
void pio_fill_variable(pio_file *f, pio_variable *v);
int pio_fill_all(pio_file *f);

/* buffer.c */

extern PIO_Offset pio_buffer_limit;
/* Local. A new entry for the variable's slab of that shape, at `frame`. */
pio_pending *pio_pending_add(pio_file *f, pio_variable *v, const pio_slab *slab);
pio_slab pio_slab_of(const pio_file *f, const pio_variable *v, int ndims, const int64_t *shape,
                     int64_t frame);
int pio_flush(pio_file *f);

/* decompositions.c */

void pio_decomposition_drop(pio_decomposition *d);

/* convert.c. Local. As netCDF converts numbers. Those out of range become `fill`, and NC_ERANGE. */

int pio_convert(void *to, nc_type to_type, const void *from, nc_type from_type, int64_t count,
                const void *fill);

#endif
