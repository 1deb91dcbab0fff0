/* Data types and single elements, as Zarr spells them in JSON. */
#ifndef TR_ZARR_VALUES_H
#define TR_ZARR_VALUES_H

#include <tailrace/json.h>

/* Zarr has no characters or meaningless bytes, so they are uint8, and this attribute tells. */
#define TR_ZARR_TYPE_ATTRIBUTE "tailrace_type"
/* The one extension type: text of a fixed length, which NumPy calls S. */
#define TR_ZARR_STRING "null_terminated_bytes"

const char *tr_zarr_type_name(tr_kind kind);
/* A bool or a number; TR_OPAQUE for any other name. */
tr_kind tr_zarr_kind_named(const char *name);
/* The kind of a complex number's two parts, and any other kind itself. */
tr_kind tr_zarr_part_kind(tr_kind kind);

/* As a `fill_value`. With `base64`, reals are as xarray wants them in `_FillValue`. */
void tr_zarr_print_element(tr_json *json, const char *key, const tr_type *type, const void *element,
                           bool base64);
/* False if `node` is not exactly one such element. With `base64`, reals may be in either form. */
bool tr_zarr_parse_element(const tr_json_node *node, const tr_type *type, bool base64,
                           void *element);

static inline bool tr_zarr_parse_integer(const tr_json_node *node, int64_t *number) {
    return node && tr_zarr_parse_element(node, tr_scalar_type(TR_INT64), false, number);
}

static inline bool tr_zarr_is(const tr_json_node *node, const char *text) {
    return node && __builtin_strcmp(node->text, text) == 0;
}

#endif
