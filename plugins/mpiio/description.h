/* What the sidecar says of a raw file. docs/formats.md gives its text. */
#ifndef TR_MPIIO_DESCRIPTION_H
#define TR_MPIIO_DESCRIPTION_H

#include "support/pool.h"

#include <tailrace/backend.h>

/* A sidecar says the lowest version that has all that it needs. */
enum { TR_RAW_BOXES = 2, TR_RAW_FIXED = 3, TR_RAW_VERSION = TR_RAW_FIXED };

typedef struct tr_raw_attributes {
    size_t count;
    tr_attribute *items;
} tr_raw_attributes;

typedef struct tr_raw_variable {
    const char *name;
    const tr_type *type;
    int ndims;
    const int64_t *shape;
    const char *const *dimensions;
    tr_raw_attributes attributes;
    bool fixed;     /* It lies before the records. */
    int64_t offset; /* In a record, or in the file if it is fixed. */
    tr_parts parts;
} tr_raw_variable;

/* A file that is not appended to is one record. */
typedef struct tr_raw_description {
    const char *record_dimension;
    int64_t fixed_bytes, records, record_bytes;
    size_t count;
    tr_raw_variable *variables;
    tr_raw_attributes attributes;
    size_t last_found;
    tr_pool pool;
} tr_raw_description;

/* description.c */

/* Names are given without a leading '/'. NULL if there is none. */
tr_raw_variable *tr_raw_find(tr_raw_description *description, const char *name);
const tr_attribute *tr_raw_attribute(const tr_raw_attributes *attributes, const char *name);
int64_t tr_raw_bytes(const tr_raw_variable *variable);
/* The description with what is new in the schema, after checking the rest against it. The result
 * keeps nothing of either's memory. `parts` is NULL unless it is an index. */
tr_status tr_raw_merge(tr_raw_description *description, const tr_schema *schema,
                       const tr_parts *parts, tr_raw_description *result, tr_error *err);

/* print.c. The caller frees the text. */

tr_status tr_raw_print(const tr_raw_description *description, char **text, size_t *bytes,
                       tr_error *err);
/* numpy's name of a kind up to TR_COMPLEX128, in this machine's byte order. */
const char *tr_raw_dtype(tr_kind kind);

/* parse.c */

tr_status tr_raw_parse(const char *text, size_t bytes, tr_raw_description *description,
                       tr_error *err);

/* sidecar.c: the two files' names. On one process; `path` is the data file's. */

tr_status tr_raw_load(const char *path, char **text, size_t *bytes, tr_error *err);
tr_status tr_raw_save(const char *path, const tr_raw_description *description, bool durable,
                      tr_error *err);
tr_status tr_raw_rename(const char *from, const char *to, bool durable, tr_error *err);
tr_status tr_raw_remove(const char *path, tr_error *err);

#endif
