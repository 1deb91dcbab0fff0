/* A node is an array or a group. Its zarr.json is kept as it was parsed, so that what other
 * programs have put there survives an append. */
#ifndef TR_ZARR_NODE_H
#define TR_ZARR_NODE_H

#include "support/pool.h"
#include "zarr/layout.h"
#include "zarr/names.h"
#include "zarr/values.h"

/* The root's attribute that names the dimension along which the store is appended. */
#define TR_ZARR_RECORD_ATTRIBUTE "tailrace_record_dimension"

typedef struct tr_zarr_node {
    struct tr_zarr_node *next;
    const char *path;
    tr_json_document document;
    bool is_array;
    bool appended; /* Its first size is the store's count of records, whatever `document` says. */
    bool apart;    /* It is in another program's group, and has records of its own. */
    bool is_new;   /* It has no zarr.json yet. */
    bool changed;  /* Its zarr.json has other attributes. */
    /* Of an array, after tr_zarr_parse_array(). */
    const tr_type *type;
    tr_zarr_layout layout;
} tr_zarr_node;

static inline const tr_json_node *tr_zarr_member(const tr_zarr_node *node, const char *key) {
    return tr_json_member(node->document.root, key);
}

static inline const tr_json_node *tr_zarr_attribute(const tr_zarr_node *node, const char *name) {
    return tr_json_member(tr_zarr_member(node, "attributes"), name);
}

/* parse.c */

/* Make `text` the node's document, if it is the zarr.json of an array or a group. */
tr_status tr_zarr_parse_node(tr_zarr_node *node, const char *text, size_t bytes, tr_error *err);
/* Find its type and layout, or refuse what Tailrace cannot read. */
tr_status tr_zarr_parse_array(tr_zarr_node *node, tr_pool *pool, tr_error *err);
/* These need only the document. The name is NULL if there is none. */
int64_t tr_zarr_first_size(const tr_zarr_node *array);
const char *tr_zarr_dimension(const tr_zarr_node *array, int d);

/* print.c */

/* A zarr.json that is being printed to memory. */
typedef struct tr_zarr_text {
    tr_json json;
    char *data;
    size_t bytes;
} tr_zarr_text;

tr_status tr_zarr_text_begin(tr_zarr_text *text, tr_error *err);
/* After success, the caller frees `data`. */
tr_status tr_zarr_text_end(tr_zarr_text *text, tr_error *err);
/* End the text, and make it the node's document. */
tr_status tr_zarr_text_adopt(tr_zarr_text *text, tr_zarr_node *node, tr_error *err);

/* These print members of an object that is open. */
void tr_zarr_print_group(tr_json *json);
void tr_zarr_print_array(tr_json *json, const tr_type *type, const tr_zarr_layout *layout,
                         const char *const *dimensions);
void tr_zarr_print_member(tr_json *json, const tr_json_node *object, size_t position);
/* All but consolidated metadata, which would be out of date. */
void tr_zarr_print_node(tr_json *json, const tr_zarr_node *node, int64_t records);

/* attributes.c */

/* Refuse what JSON cannot hold. */
tr_status tr_zarr_check_attribute(const tr_attribute *attribute, tr_error *err);
/* Add to the node's, or replace them. Of two with one name, the later counts. */
tr_status tr_zarr_set_attributes(tr_zarr_node *node, const tr_attribute *attributes, size_t count,
                                 tr_error *err);
tr_status tr_zarr_get_attribute(tr_zarr_node *node, const char *name, tr_pool *pool,
                                tr_attribute *attribute, tr_error *err);

#endif
