/* Attributes are plain JSON, which has no types: they come back as text, bools, or 64-bit numbers.
 * Only `_FillValue` has its array's type. */
#include "zarr/node.h"

#include "support/files.h"

#define FILL_ATTRIBUTE "_FillValue"

static bool is_fill(const tr_zarr_node *node, const char *name) {
    return node->is_array && strcmp(name, FILL_ATTRIBUTE) == 0;
}

/* The last dimension of characters is one text. Gives the bytes of a text, or 0 for numbers. */
static size_t text_bytes(const tr_attribute *a, int *ndims) {
    bool joined = a->type->kind == TR_CHAR && a->rank > 0;
    *ndims = a->rank - joined;
    if (joined) return (size_t)a->shape[*ndims];
    return a->type->kind == TR_CHAR || a->type->kind == TR_STRING ? (size_t)a->type->bytes : 0;
}

tr_status tr_zarr_check_attribute(const tr_attribute *a, tr_error *err) {
    tr_kind kind = a->type->kind;
    if (kind > TR_STRING || tr_zarr_part_kind(kind) != kind)
        return tr_fail(err, TR_ERR_VALUE,
                       "the attribute '%s' is a %s, which JSON lacks; give each of its parts an "
                       "attribute, or use hdf5",
                       a->name, tr_kind_name(kind));
    int ndims;
    size_t bytes = text_bytes(a, &ndims);
    bool valid = tr_utf8_valid(a->name, strlen(a->name));
    for (int64_t i = 0; valid && bytes && i < tr_element_count(ndims, a->shape); i++) {
        const char *text = (const char *)a->data + (size_t)i * bytes;
        valid = tr_utf8_valid(text, strnlen(text, bytes));
    }
    if (valid) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "the attribute '%s' is not UTF-8, which JSON needs; convert it, or use hdf5",
                   a->name);
}

/* Returns the data that follows. */
static const char *print_values(tr_json *json, const char *key, const tr_attribute *a, int d,
                                const char *data, bool base64) {
    int ndims;
    size_t bytes = text_bytes(a, &ndims);
    if (d < ndims) {
        tr_json_open(json, key, '[');
        for (int64_t i = 0; i < a->shape[d]; i++)
            data = print_values(json, NULL, a, d + 1, data, base64);
        tr_json_close(json, ']');
        return data;
    }
    if (a->type->kind == TR_CHAR || a->type->kind == TR_STRING) {
        tr_json_text(json, key, bytes ? data : "", bytes);
        return data + bytes;
    }
    tr_zarr_print_element(json, key, a->type, data, base64);
    return data + a->type->bytes;
}

static bool is_among(const char *name, const tr_attribute *attributes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(attributes[i].name, name) == 0) return true;
    return false;
}

tr_status tr_zarr_set_attributes(tr_zarr_node *node, const tr_attribute *attributes, size_t count,
                                 tr_error *err) {
    if (count == 0) return TR_OK;
    tr_zarr_text text;
    tr_status rc = tr_zarr_text_begin(&text, err);
    if (rc != TR_OK) return rc;
    const tr_json_node *root = node->document.root, *old = tr_zarr_member(node, "attributes");
    for (size_t i = 0; i < root->count; i++)
        if (!tr_zarr_is(root->keys[i], "attributes") &&
            !tr_zarr_is(root->keys[i], "consolidated_metadata"))
            tr_zarr_print_member(&text.json, root, i);
    tr_json_open(&text.json, "attributes", '{');
    for (size_t i = 0; old && old->keys && i < old->count; i++)
        if (!is_among(old->keys[i]->text, attributes, count))
            tr_zarr_print_member(&text.json, old, i);
    for (size_t i = 0; i < count; i++) {
        const tr_attribute *a = &attributes[i];
        if (!is_among(a->name, a + 1, count - i - 1))
            print_values(&text.json, a->name, a, 0, a->data, is_fill(node, a->name));
    }
    tr_json_close(&text.json, '}');
    node->changed = true;
    return tr_zarr_text_adopt(&text, node, err);
}

/* The values of nested lists, in C order. */
typedef struct leaves {
    int ndims;
    int64_t *shape;
    size_t count;
    const tr_json_node **items;
} leaves;

static bool gather(leaves *all, const tr_json_node *node, int d) {
    if (d == all->ndims) {
        if (all->items) all->items[all->count] = node;
        all->count++;
        return node->kind == TR_JSON_SCALAR;
    }
    bool regular = node->kind == TR_JSON_LIST && (int64_t)node->count == all->shape[d];
    for (size_t i = 0; regular && i < node->count; i++)
        regular = gather(all, node->items[i], d + 1);
    return regular;
}

/* The first type that holds them all. `data` has room for them as 64-bit numbers. */
static const tr_type *parse_numbers(const leaves *all, char *data) {
    static const tr_kind kinds[] = {TR_INT64, TR_UINT64, TR_FLOAT64, TR_BOOL};
    for (size_t k = 0; k < TR_COUNT(kinds); k++) {
        const tr_type *type = tr_scalar_type(kinds[k]);
        size_t i = 0; /* Only a fill value is a number in hexadecimal. */
        while (i < all->count && strncmp(all->items[i]->text, "0x", 2) != 0 &&
               (kinds[k] >= TR_FLOAT64 || !strchr(all->items[i]->text, '.')) &&
               tr_zarr_parse_element(all->items[i], type, false, data + i * (size_t)type->bytes))
            i++;
        if (i == all->count) return type;
    }
    return NULL;
}

static tr_status fail_unreadable(const tr_zarr_node *node, const char *name, tr_error *err) {
    return tr_fail(err, TR_ERR_VALUE,
                   "the attribute '%s' of '/%s' is not text, numbers, or a regular list of either; "
                   "read another",
                   name, node->path);
}

static tr_status parse_texts(const tr_zarr_node *node, const leaves *all, tr_pool *pool,
                             tr_attribute *attribute, tr_error *err) {
    size_t bytes = 1;
    for (size_t i = 0; i < all->count; i++) {
        if (!all->items[i]->is_string) return fail_unreadable(node, attribute->name, err);
        if (strlen(all->items[i]->text) > bytes) bytes = strlen(all->items[i]->text);
    }
    tr_type type = {.kind = TR_STRING, .bytes = (int64_t)bytes, .alignment = 1};
    char *data = tr_pool_array(pool, all->count, bytes);
    attribute->type = tr_pool_copy(pool, &type, sizeof type);
    attribute->data = data;
    if (!data || !attribute->type) return tr_pool_exhausted(err);
    for (size_t i = 0; i < all->count; i++)
        memcpy(data + i * bytes, all->items[i]->text, strlen(all->items[i]->text));
    return TR_OK;
}

tr_status tr_zarr_get_attribute(tr_zarr_node *node, const char *name, tr_pool *pool,
                                tr_attribute *attribute, tr_error *err) {
    const tr_json_node *value = tr_zarr_attribute(node, name);
    if (!value)
        return tr_fail(err, TR_ERR_NOT_FOUND, "'/%s' has no attribute '%s'; see its zarr.json",
                       node->path, name);
    leaves all = {.shape = TR_POOL_NEW(pool, int64_t, TR_MAX_DIMS)};
    *attribute = (tr_attribute){.name = tr_pool_text(pool, name), .shape = all.shape};
    if (!all.shape || !attribute->name) return tr_pool_exhausted(err);
    if (is_fill(node, name)) {
        tr_status rc = tr_zarr_parse_array(node, pool, err);
        if (rc != TR_OK) return rc;
        void *fill = tr_pool_array(pool, 1, (size_t)node->type->bytes);
        if (!fill) return tr_pool_exhausted(err);
        attribute->type = node->type;
        attribute->data = fill;
        if (tr_zarr_parse_element(value, node->type, true, fill)) return TR_OK;
    }
    for (const tr_json_node *at = value; at->kind == TR_JSON_LIST && all.ndims < TR_MAX_DIMS;
         at = at->items[0]) {
        all.shape[all.ndims++] = (int64_t)at->count;
        if (at->count == 0) break;
    }
    if (!gather(&all, value, 0)) return fail_unreadable(node, name, err);
    char *numbers = tr_pool_array(pool, all.count + 1, sizeof(int64_t));
    all.items = TR_POOL_NEW(pool, const tr_json_node *, all.count + 1);
    if (!numbers || !all.items) return tr_pool_exhausted(err);
    all.count = 0;
    gather(&all, value, 0);
    attribute->rank = all.ndims;
    attribute->data = numbers;
    attribute->type = parse_numbers(&all, numbers);
    return attribute->type ? TR_OK : parse_texts(node, &all, pool, attribute, err);
}
