/* The variables and attributes of a file, as JSON. It is the sidecar of a raw file, whose text
 * docs/formats.md gives. Formats that have no place for types or attributes embed one. */
#ifndef TR_RAW_COMMON_DESCRIPTION_H
#define TR_RAW_COMMON_DESCRIPTION_H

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
    bool varies;    /* Its records differ in shape, and `shape` is the last one's. */
    int64_t offset; /* In a record, or in the file if it is fixed. */
    tr_parts parts;
} tr_raw_variable;

/* A file that is not appended to is one record. */
typedef struct tr_raw_description {
    /* The format knows where the values lie, so there are no offsets. A variable may then start in
     * any record, and change its shape. */
    bool embedded;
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
/* As a backend's read_attribute(). */
tr_status tr_raw_read_attribute(tr_raw_description *description, const char *object,
                                const char *name, tr_attribute *attribute, tr_error *err);
/* As a backend's inquire(). */
tr_stored tr_raw_stored(const tr_raw_description *description, const tr_raw_variable *variable);
/* Its `_FillValue`, or NULL. */
const void *tr_raw_fill(const tr_raw_variable *variable);
/* Set elements to what those that no one wrote are read as: the fill value, or else zero. */
void tr_raw_set_missing(const tr_raw_variable *variable, void *data, int64_t count);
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

tr_status tr_raw_parse(const char *text, size_t bytes, bool embedded,
                       tr_raw_description *description, tr_error *err);

#endif
