/* An open store, on the one rank that reads and writes its zarr.json files.
 *
 * Each array has its own count of records, so no single step can commit one. The store's count is
 * the least of them. The root's consolidated metadata, which zarr-python and xarray go by, is
 * replaced last when the count rises and first when it falls, so it never promises more. */
#ifndef TR_ZARR_FILE_H
#define TR_ZARR_FILE_H

#include "support/directory.h"
#include "zarr/node.h"

typedef struct tr_zarr_file {
    tr_pool pool;
    tr_open how;                  /* With its own `path` and `record_dimension`. */
    tr_zarr_node root, *last;     /* A group comes before its members. */
    const char *record_dimension; /* As the store has it, or NULL. */
    int64_t records;
    size_t variable_count;
    tr_zarr_node **variables; /* By the core's numbers. */
    tr_zarr_buffer location;
    bool rewound;     /* It has only the records that were to be kept. */
    bool uncommitted; /* It may have shards that no zarr.json reaches. */
} tr_zarr_file;

#define TR_ZARR_EACH(node, file)                                                                   \
    for (tr_zarr_node * (node) = &(file)->root; (node); (node) = (node)->next)

/* hierarchy.c */

extern const tr_directory_format tr_zarr_format;

/* Read the root, and if the store has records or is to get some, every node. */
tr_status tr_zarr_load(tr_zarr_file *file, tr_error *err);
/* Of the nodes that are in memory; or NULL. */
tr_zarr_node *tr_zarr_find(tr_zarr_file *file, const char *path);
/* Also looks in the store. `node` is NULL if there is none. */
tr_status tr_zarr_look_up(tr_zarr_file *file, const char *path, tr_zarr_node **node, tr_error *err);
/* One without a document. NULL when memory runs out. */
tr_zarr_node *tr_zarr_add(tr_zarr_file *file, const char *path);
/* Replace its zarr.json in one step. The root's tells of all nodes that are not new. */
tr_status tr_zarr_save(tr_zarr_file *file, tr_zarr_node *node, bool durable, tr_error *err);
/* Delete an array's shards from record `first` on; with -1, all, and a zarr.json not yet named. */
tr_status tr_zarr_delete_shards(const tr_zarr_file *file, const tr_zarr_node *array, int64_t first,
                                tr_error *err);

/* reader.c */

tr_status tr_zarr_number(tr_zarr_file *file, size_t variable, tr_zarr_node *array, tr_error *err);
tr_status tr_zarr_inquire(void *file, const char *name, size_t variable, tr_stored *stored,
                          tr_error *err);
tr_status tr_zarr_locate(void *file, size_t variable, int64_t record, tr_location *location,
                         tr_error *err);
tr_status tr_zarr_read_attribute(void *file, const char *object, const char *name,
                                 tr_attribute *attribute, tr_error *err);

/* schema.c */

/* Check the schema against the store, and add the nodes that it lacks, all in memory. */
tr_status tr_zarr_accept_schema(tr_zarr_file *file, const tr_schema *schema, tr_error *err);
/* Of an accepted schema; NULL if it does not have this node. */
const tr_variable *tr_zarr_variable_of(const tr_zarr_file *file, const tr_schema *schema,
                                       const tr_zarr_node *node);
/* Then give the nodes its attributes. */
tr_status tr_zarr_apply_attributes(tr_zarr_file *file, const tr_schema *schema, tr_error *err);
tr_status tr_zarr_make_group(tr_zarr_node *node, tr_error *err);

/* writer.c */

tr_status tr_zarr_define(void *file, const tr_schema *schema, tr_error *err);
tr_status tr_zarr_commit(void *file, tr_error *err);
/* Remove what was written since the last commit, as far as that is possible. */
void tr_zarr_take_back(tr_zarr_file *file);

#endif
