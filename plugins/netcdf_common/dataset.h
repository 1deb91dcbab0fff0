/* netCDF's data model, over either library: how types, dimensions and attributes are stored. */
#ifndef TR_NETCDF_COMMON_DATASET_H
#define TR_NETCDF_COMMON_DATASET_H

#include "netcdf_common/formats.h"
#include "support/pool.h"

#include <tailrace/backend.h>

/* Numbers that the libraries share. Their headers cannot both be included. */
enum {
    TR_NC_BYTE = 1,
    TR_NC_CHAR,
    TR_NC_SHORT,
    TR_NC_INT,
    TR_NC_FLOAT,
    TR_NC_DOUBLE,
    TR_NC_UBYTE,
    TR_NC_USHORT,
    TR_NC_UINT,
    TR_NC_INT64,
    TR_NC_UINT64,
    TR_NC_STRING
};
enum {
    TR_NC_GLOBAL = -1,
    TR_NC_ENOMEM = -61,
    TR_NC_EVARSIZE = -62,
    TR_NC_MAX_DIMS = TR_MAX_DIMS + 2 /* With the record's and a string's. */
};

typedef struct tr_nc_variable {
    int group, id;
    int code;             /* The netCDF type. */
    int64_t record_bytes; /* Of an element, if that is a compound. */
    int ndims;            /* In the file, so with the record's and a string's dimension. */
    int64_t shape[TR_NC_MAX_DIMS];
    bool unlimited; /* In its first dimension. */
    bool text;      /* Its last dimension runs over a string's bytes. */
    bool is_new;    /* The last schema made it. */
} tr_nc_variable;

/* Each returns the library's status. Those in the first block are the library's own functions. */
typedef struct tr_nc_library {
    const char *(*explain)(int status);
    int (*redef)(int file);
    int (*inq_nvars)(int group, int *count);
    int (*inq_varid)(int group, const char *name, int *id);
    int (*inq_varndims)(int group, int id, int *ndims);
    int (*inq_var)(int group, int id, char *name, int *code, int *ndims, int *dimensions,
                   int *attributes);
    int (*inq_dimid)(int group, const char *name, int *id);
    int (*def_var)(int group, const char *name, int code, int ndims, const int *dimensions,
                   int *id);
    int (*get_att)(int group, int id, const char *name, void *data);

    int (*inq_dim)(int group, int id, char *name, int64_t *length, bool *unlimited);
    int (*def_dim)(int group, const char *name, int64_t length, int *id);
    int (*inq_att)(int group, int id, const char *name, int *code, int64_t *count);
    int (*put_att)(int group, int id, const char *name, int code, int64_t count, const void *data);

    /* For netCDF-4 alone. */
    int (*inq_grp_ncid)(int parent, const char *name, int *id);
    int (*inq_grps)(int parent, int *count, int *ids);
    int (*def_grp)(int parent, const char *name, int *id);
    int (*free_string)(size_t count, char **strings);
    int (*arrange)(const tr_nc_variable *made, const tr_variable *variable); /* Chunks, filters. */
    int (*define_compound)(int group, const char *name, const tr_type *type, int *code);
    int (*describe_compound)(int group, int code, tr_pool *pool, const tr_type **type);
    int (*measure_strings)(const tr_nc_variable *variable, size_t *longest);
} tr_nc_library;

/* A variable along the record dimension. Nothing is prefilled, so the backend has to store `fill`
 * in records [gap_first, gap_end), which no write will reach. */
typedef struct tr_nc_series {
    tr_nc_variable variable;
    bool present; /* In the schema, as variable */
    size_t number;
    int64_t gap_first, gap_end;
    int64_t fill; /* Its first bytes hold one value, in this machine's order. */
} tr_nc_series;

/* Where a classic file has a variable, or its first record. */
typedef struct tr_nc_place {
    int64_t offset, bytes;
    bool is_record;
} tr_nc_place;

/* What a file's header says. Of netCDF-4, only the format. */
typedef struct tr_nc_header {
    tr_nc_format format;
    int64_t bytes, file_bytes;
    int64_t data_offset; /* Of the first variable, or INT64_MAX. */
    int64_t records, record_bytes, record_variables;
    int64_t variable_count;
    tr_nc_place *places; /* By variable id. */
} tr_nc_header;

typedef struct tr_nc_dimension {
    bool known, unlimited;
    int64_t length;
    char name[TR_NC_MAX_NAME + 1];
} tr_nc_dimension;

typedef struct tr_nc_dataset {
    const tr_nc_library *library;
    int id;
    tr_nc_format format;
    tr_nc_header header; /* As last read; zeroed on a rank that has not read it. */
    bool defining;
    /* What the last schema adds to the header: at most so many bytes, and so many variables. */
    int64_t added_bytes, added_variables;
    /* By id. netCDF-C looks at every variable to find the length of an unlimited dimension. */
    tr_nc_dimension *dimensions;
    size_t dimension_count;
    tr_pool dimension_pool;
    const char *record_dimension; /* Set when appending. */
    int64_t records;              /* Committed. */
    tr_nc_variable *variables;    /* By the core's numbers. */
    size_t variable_count;
    tr_nc_series *series;
    size_t series_count;
    tr_pool pool;        /* Until the file is closed. */
    tr_pool schema_pool; /* Until the next schema. */
} tr_nc_dataset;

/* dataset.c */

/* TR_OK if `status` is; otherwise "cannot ACTION 'NAME'" and the library's reason. */
tr_status tr_nc_result(const tr_nc_dataset *set, int status, const char *action, const char *name,
                       tr_error *err);
/* 0 for a kind that netCDF lacks. */
int tr_nc_code(tr_kind kind);
/* NULL unless `code` is a number or a character. */
const tr_type *tr_nc_type(int code);
static inline int64_t tr_nc_element_bytes(const tr_nc_variable *variable) {
    const tr_type *type = tr_nc_type(variable->code);
    return type ? type->bytes : variable->record_bytes;
}
/* Returns the library's status. For netCDF-4 the answer is kept until tr_nc_forget_dimensions(). */
int tr_nc_describe_dimension(tr_nc_dataset *set, int group, int id, tr_nc_dimension *dimension);
void tr_nc_forget_dimensions(tr_nc_dataset *set);
/* The group that holds `path`, and the name in it. Nonzero if it is absent and not to be made. */
int tr_nc_parent(const tr_nc_dataset *set, const char *path, bool make, int *group,
                 const char **leaf);
tr_status tr_nc_find(tr_nc_dataset *set, const char *path, tr_nc_variable *found, tr_error *err);
tr_status tr_nc_remember(tr_nc_dataset *set, size_t number, const tr_nc_variable *variable,
                         tr_error *err);
tr_status tr_nc_inquire(tr_nc_dataset *set, const char *name, size_t number, tr_stored *stored,
                        tr_error *err);
/* Fill `series` with the variables whose first dimension is `record_dimension`; or, if that is not
 * set, is unlimited. */
tr_status tr_nc_list_series(tr_nc_dataset *set, tr_error *err);
tr_status tr_nc_count_records(tr_nc_dataset *set, int64_t *records, tr_error *err);
/* Box `box` of `blocks` in the file's dimensions; `record` is -1 if none. Returns its bytes. */
int64_t tr_nc_box(const tr_nc_variable *variable, const tr_blocks *blocks, size_t box,
                  int64_t record, int64_t *start, int64_t *size);
static inline bool tr_nc_has_records(const tr_nc_dataset *set, const tr_variable *variable) {
    return set->record_dimension && !tr_variable_is_fixed(variable);
}
/* The record of the variable that a write goes to, or -1. */
static inline int64_t tr_nc_next_record(const tr_nc_dataset *set, const tr_nc_variable *variable) {
    return set->record_dimension && variable->unlimited ? set->records : -1;
}
void tr_nc_free(tr_nc_dataset *set);

/* define.c */

/* Check the schema, then make the file agree with it and work out the gaps. Sets `defining` if the
 * header changed: the backend must then leave define mode. Collective over `writers`, unless that
 * is MPI_COMM_NULL; they have yet to agree on the result. */
tr_status tr_nc_define(tr_nc_dataset *set, const tr_schema *schema, MPI_Comm writers,
                       tr_error *err);
int tr_nc_enter_define_mode(tr_nc_dataset *set);
/* Whether leaving define mode might move the data of an existing classic file. */
static inline bool tr_nc_outgrows_header(const tr_nc_dataset *set) {
    return set->added_bytes > set->header.data_offset - set->header.bytes;
}

/* At least what a classic header needs for a name, with its type and a length. */
static inline int64_t tr_nc_entry_bytes(const char *name) { return (int64_t)strlen(name) + 32; }

/* attributes.c */

/* `owner` is the variable that has them, or NULL for the file's. */
tr_status tr_nc_check_attributes(const tr_nc_dataset *set, const tr_variable *owner,
                                 const tr_attribute *attributes, size_t count, tr_error *err);
tr_status tr_nc_put_attribute(tr_nc_dataset *set, const tr_nc_variable *owner,
                              const tr_attribute *attribute, tr_error *err);
tr_status tr_nc_read_attribute(tr_nc_dataset *set, const char *object, const char *name,
                               tr_attribute *attribute, tr_error *err);
/* The variable's _FillValue, or else its type's default. */
void tr_nc_fill_value(const tr_nc_dataset *set, const tr_nc_variable *variable, void *fill);

/* classic.c: the first bytes of a file, of which neither library tells or lets one change enough.
 */

tr_status tr_nc_read_header(int fd, tr_pool *pool, tr_nc_header *header, tr_error *err);
/* Fail if the file ends before variable `id` does, or with -1 before any. Both libraries would read
 * the rest as zeros. */
tr_status tr_nc_check_length(const tr_nc_header *header, int id, tr_error *err);
/* These return 0 or an errno. */
int tr_nc_write_empty_header(int fd, tr_nc_format format);
int tr_nc_write_record_count(int fd, tr_nc_format format, int64_t records);
void tr_nc_to_big_endian(void *value, size_t bytes);

#endif
