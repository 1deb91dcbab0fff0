/* From a zarr.json to an array's type and layout. */
#include "zarr/node.h"

#include <endian.h>
#include <inttypes.h>

/* An index of this many entries has 1 GiB. */
enum { DEEPEST_JSON = 200, MOST_INDEX_ENTRIES = 1 << 26 };

typedef struct file_name {
    char text[256];
} file_name;

static file_name name_of(const tr_zarr_node *node) {
    file_name name;
    (void)snprintf(name.text, sizeof name.text, "%.200s%s" TR_ZARR_METADATA, node->path,
                   *node->path ? "/" : "");
    return name;
}

static tr_status fail_invalid(const tr_zarr_node *node, const char *key, tr_error *err) {
    const tr_json_node *at = tr_zarr_member(node, key);
    if (at)
        tr_fail(err, TR_ERR_CORRUPT, "line %zu of %s: `%s` is not valid Zarr; restore that file",
                at->line, name_of(node).text, key);
    else
        tr_fail(err, TR_ERR_CORRUPT, "%s has no `%s`; restore that file", name_of(node).text, key);
    return TR_ERR_CORRUPT;
}

static tr_status fail_unknown(const tr_zarr_node *node, const tr_json_node *at, const char *what,
                              const char *remedy, tr_error *err) {
    tr_fail(err, TR_ERR_VALUE, "line %zu of %s: Tailrace cannot read the %s '%.100s'; %s", at->line,
            name_of(node).text, what, at->text, remedy);
    return TR_ERR_VALUE;
}

/* The parser also takes YAML, whose aliases could make printing the document endless. */
static bool is_tree(const tr_json_node *node, int depth, size_t *left) {
    if (depth > DEEPEST_JSON || (*left)-- == 0) return false;
    for (size_t i = 0; i < node->count; i++)
        if ((node->keys && !node->keys[i]->is_string) || !is_tree(node->items[i], depth + 1, left))
            return false;
    return node->kind != TR_JSON_SCALAR || node->is_string || *node->text;
}

static bool parse_sizes(const tr_json_node *list, int64_t least, int64_t *sizes) {
    bool valid = list && list->kind == TR_JSON_LIST && list->count <= TR_ZARR_MAX_DIMS;
    for (size_t d = 0; valid && d < list->count; d++)
        valid = tr_zarr_parse_integer(list->items[d], &sizes[d]) && sizes[d] >= least;
    return valid;
}

tr_status tr_zarr_parse_node(tr_zarr_node *node, const char *text, size_t bytes, tr_error *err) {
    tr_json_free(&node->document);
    tr_status rc = tr_json_parse(text, bytes, name_of(node).text, &node->document, err);
    if (rc != TR_OK) return rc;
    const tr_json_node *root = node->document.root;
    if (!root || root->kind != TR_JSON_OBJECT ||
        !is_tree(root, 0, &(size_t){node->document.node_count}))
        return tr_fail(err, TR_ERR_CORRUPT, "%s is not a JSON object; restore that file",
                       name_of(node).text);
    const tr_json_node *version = tr_zarr_member(node, "zarr_format");
    int64_t sizes[TR_ZARR_MAX_DIMS];
    if (!tr_zarr_parse_integer(version, sizes)) return fail_invalid(node, "zarr_format", err);
    if (*sizes != 3)
        return fail_unknown(node, version, "Zarr version", "write the store in version 3", err);
    node->is_array = tr_zarr_is(tr_zarr_member(node, "node_type"), "array");
    if (!node->is_array && !tr_zarr_is(tr_zarr_member(node, "node_type"), "group"))
        return fail_invalid(node, "node_type", err);
    if (node->is_array && !parse_sizes(tr_zarr_member(node, "shape"), 0, sizes))
        return fail_invalid(node, "shape", err);
    return TR_OK;
}

int64_t tr_zarr_first_size(const tr_zarr_node *array) {
    const tr_json_node *shape = tr_zarr_member(array, "shape");
    int64_t size = 0;
    if (shape->count) tr_zarr_parse_integer(shape->items[0], &size);
    return size;
}

const char *tr_zarr_dimension(const tr_zarr_node *array, int d) {
    const tr_json_node *names = tr_zarr_member(array, "dimension_names");
    bool has =
        names && (size_t)d < names->count && (size_t)d < tr_zarr_member(array, "shape")->count;
    return has && names->items[d]->is_string && *names->items[d]->text ? names->items[d]->text
                                                                       : NULL;
}

/* An extension, such as a codec, is its name alone or an object with a name and a configuration. */
static const tr_json_node *extension_name(const tr_json_node *extension) {
    const tr_json_node *name =
        extension && extension->is_string ? extension : tr_json_member(extension, "name");
    return name && name->is_string ? name : NULL;
}

static const tr_json_node *configured(const tr_json_node *extension, const char *key) {
    return tr_json_member(tr_json_member(extension, "configuration"), key);
}

static tr_status check_fields(const tr_zarr_node *node, tr_error *err) {
    static const char *const known[] = {
        "zarr_format",         "node_type",  "shape",  "data_type",  "chunk_grid",
        "chunk_key_encoding",  "fill_value", "codecs", "attributes", "dimension_names",
        "storage_transformers"};
    static const char remedy[] = "copy the array without it";
    const tr_json_node *root = node->document.root;
    for (size_t i = 0; i < root->count; i++) {
        bool fine = tr_zarr_is(tr_json_member(root->items[i], "must_understand"), "false");
        for (size_t k = 0; k < TR_COUNT(known); k++) fine |= tr_zarr_is(root->keys[i], known[k]);
        if (!fine) return fail_unknown(node, root->keys[i], "field", remedy, err);
    }
    const tr_json_node *transformers = tr_zarr_member(node, "storage_transformers");
    if (!transformers || !transformers->count) return TR_OK;
    const tr_json_node *name = extension_name(transformers->items[0]);
    return name ? fail_unknown(node, name, "storage transformer", remedy, err)
                : fail_invalid(node, "storage_transformers", err);
}

static tr_status parse_type(const tr_zarr_node *node, tr_type *type, tr_error *err) {
    const tr_json_node *given = tr_zarr_member(node, "data_type"), *name = extension_name(given);
    if (!name) return fail_invalid(node, "data_type", err);
    if (tr_zarr_is(name, TR_ZARR_STRING)) {
        *type = (tr_type){.kind = TR_STRING, .alignment = 1};
        bool valid = tr_zarr_parse_integer(configured(given, "length_bytes"), &type->bytes) &&
                     type->bytes > 0 && type->bytes <= TR_ZARR_LARGEST_CHUNK_BYTES;
        return valid ? TR_OK : fail_invalid(node, "data_type", err);
    }
    tr_kind kind = tr_zarr_kind_named(name->text);
    if (kind == TR_OPAQUE)
        return fail_unknown(node, name, "data type",
                            "copy the array as integers, as reals of 32 or 64 bits, or as bytes "
                            "of a fixed length",
                            err);
    const tr_json_node *meant = tr_zarr_attribute(node, TR_ZARR_TYPE_ATTRIBUTE);
    if (kind == TR_UINT8 && tr_zarr_is(meant, tr_kind_name(TR_CHAR))) kind = TR_CHAR;
    if (kind == TR_UINT8 && tr_zarr_is(meant, tr_kind_name(TR_BYTE))) kind = TR_BYTE;
    *type = *tr_scalar_type(kind);
    return TR_OK;
}

static tr_status parse_keys(tr_zarr_node *node, tr_error *err) {
    const tr_json_node *encoding = tr_zarr_member(node, "chunk_key_encoding");
    const tr_json_node *name = extension_name(encoding), *mark = configured(encoding, "separator");
    if (!name || (mark && !tr_zarr_is(mark, ".") && !tr_zarr_is(mark, "/")))
        return fail_invalid(node, "chunk_key_encoding", err);
    node->layout.bare_keys = tr_zarr_is(name, "v2");
    node->layout.separator = *(mark ? mark->text : node->layout.bare_keys ? "." : "/");
    if (node->layout.bare_keys || tr_zarr_is(name, "default")) return TR_OK;
    return fail_unknown(node, name, "chunk key encoding", "copy the array with the default", err);
}

/* `width` is that of the numbers whose byte order the first codec gives. */
static tr_status parse_codecs(const tr_zarr_node *node, const tr_json_node *list, int width,
                              tr_zarr_codecs *codecs, tr_error *err) {
    static const char *const compressors[] = {
        [TR_ZARR_GZIP] = "gzip", [TR_ZARR_ZSTD] = "zstd", [TR_ZARR_BLOSC] = "blosc"};
    if (!list || list->kind != TR_JSON_LIST || !list->count)
        return fail_invalid(node, "codecs", err);
    for (size_t i = 0; i < list->count; i++) {
        const tr_json_node *codec = list->items[i], *name = extension_name(codec);
        if (!name) return fail_invalid(node, "codecs", err);
        tr_zarr_compressor compressor = TR_ZARR_BLOSC;
        while (compressor && !tr_zarr_is(name, compressors[compressor])) compressor--;
        if (i == 0 && tr_zarr_is(name, "bytes")) {
            const tr_json_node *order = configured(codec, "endian");
            bool big = tr_zarr_is(order, "big");
            if (width > 1 && !big && !tr_zarr_is(order, "little"))
                return fail_invalid(node, "codecs", err);
            codecs->swapped_bytes = width > 1 && big != (BYTE_ORDER == BIG_ENDIAN) ? width : 0;
        } else if (i > 0 && tr_zarr_is(name, "crc32c") && !codecs->outer_crc) {
            codecs->outer_crc = true;
        } else if (compressor == TR_ZARR_BLOSC && !tr_zarr_has_blosc()) {
            return fail_unknown(node, name, "codec",
                                "build Tailrace with c-blosc, or copy the array with zstd", err);
        } else if (i > 0 && compressor && !codecs->compressor) {
            int level = 1;
            if (configured(codec, "level"))
                tr_zarr_parse_element(configured(codec, "level"), tr_scalar_type(TR_INT32), false,
                                      &level);
            *codecs = (tr_zarr_codecs){.swapped_bytes = codecs->swapped_bytes,
                                       .inner_crc = codecs->outer_crc,
                                       .compressor = compressor,
                                       .level = level};
        } else {
            return fail_unknown(node, name, "codec",
                                "copy the array with `bytes` and then at most one of zstd, gzip "
                                "and blosc, in one level of shards or none",
                                err);
        }
    }
    return TR_OK;
}

/* Gives the codecs of a chunk. With shards, the grid's cells are those, and chunks are smaller. */
static tr_status parse_sharding(tr_zarr_node *node, const tr_json_node **codecs, tr_error *err) {
    tr_zarr_layout *layout = &node->layout;
    const tr_json_node *list = *codecs = tr_zarr_member(node, "codecs");
    const tr_json_node *first = list && list->count ? list->items[0] : NULL;
    layout->sharded = tr_zarr_is(extension_name(first), "sharding_indexed");
    if (!first || !layout->sharded) return TR_OK;
    if (list->count > 1 && extension_name(list->items[1]))
        return fail_unknown(node, extension_name(list->items[1]), "codec of whole shards",
                            "copy the array with that codec inside the shards", err);
    const tr_json_node *shape = configured(first, "chunk_shape");
    const tr_json_node *location = configured(first, "index_location");
    int64_t chunk[TR_ZARR_MAX_DIMS] = {0};
    layout->index_first = tr_zarr_is(location, "start");
    if (list->count > 1 || !parse_sizes(shape, 1, chunk) || shape->count != (size_t)layout->ndims ||
        (location && !layout->index_first && !tr_zarr_is(location, "end")))
        return fail_invalid(node, "codecs", err);
    for (int d = 0; d < layout->ndims; d++) {
        tr_zarr_axis *axis = &layout->axes[d];
        if (axis->chunk % chunk[d]) return fail_invalid(node, "codecs", err);
        *axis = (tr_zarr_axis){axis->size, chunk[d], axis->chunk / chunk[d]};
    }
    *codecs = configured(first, "codecs");
    tr_status rc = parse_codecs(node, configured(first, "index_codecs"), sizeof(uint64_t),
                                &layout->index_codecs, err);
    return rc == TR_OK && layout->index_codecs.compressor ? fail_invalid(node, "codecs", err) : rc;
}

static tr_status parse_grid(tr_zarr_node *node, tr_error *err) {
    const tr_json_node *grid = tr_zarr_member(node, "chunk_grid"), *name = extension_name(grid);
    const tr_json_node *shape = tr_zarr_member(node, "shape");
    const tr_json_node *cell = configured(grid, "chunk_shape");
    if (name && !tr_zarr_is(name, "regular"))
        return fail_unknown(node, name, "chunk grid", "copy the array with equal chunks", err);
    int64_t sizes[TR_ZARR_MAX_DIMS] = {0}, chunk[TR_ZARR_MAX_DIMS] = {0};
    if (!name || !parse_sizes(shape, 0, sizes) || !parse_sizes(cell, 1, chunk) ||
        cell->count != shape->count)
        return fail_invalid(node, "chunk_grid", err);
    node->layout.ndims = (int)shape->count;
    for (size_t d = 0; d < shape->count; d++)
        node->layout.axes[d] = (tr_zarr_axis){sizes[d], chunk[d], 1};
    return TR_OK;
}

/* In doubles, since the products may pass 64 bits. */
static tr_status check_sizes(const tr_zarr_node *node, tr_error *err) {
    double bytes = (double)node->layout.element_bytes, chunk_bytes = bytes, entries = 1;
    for (int d = 0; d < node->layout.ndims; d++) {
        const tr_zarr_axis *axis = &node->layout.axes[d];
        bytes *= (double)axis->size + (double)axis->chunk - 1;
        if (bytes < 1) bytes = 1;
        chunk_bytes *= (double)axis->chunk;
        entries *= (double)axis->shard;
    }
    bool too_many = entries > (double)MOST_INDEX_ENTRIES;
    if (too_many || chunk_bytes > (double)TR_ZARR_LARGEST_CHUNK_BYTES)
        return tr_fail(err, TR_ERR_VALUE, "'%s' has %s; give the array smaller ones", node->path,
                       too_many ? "shards of over 67 million chunks" : "chunks of over 512 MiB");
    return bytes < 0x1p61 ? TR_OK : fail_invalid(node, "shape", err);
}

tr_status tr_zarr_parse_array(tr_zarr_node *node, tr_pool *pool, tr_error *err) {
    if (node->type) return TR_OK;
    tr_type *type = TR_POOL_NEW(pool, tr_type, 1);
    const tr_json_node *codecs = NULL, *given = tr_zarr_member(node, "fill_value");
    tr_status rc = type ? check_fields(node, err) : tr_pool_exhausted(err);
    if (rc == TR_OK) rc = parse_type(node, type, err);
    if (rc != TR_OK) return rc;
    void *fill = tr_pool_array(pool, 1, (size_t)type->bytes);
    if (!fill) return tr_pool_exhausted(err);
    if (!given || !tr_zarr_parse_element(given, type, false, fill))
        return fail_invalid(node, "fill_value", err);
    node->layout = (tr_zarr_layout){.element_bytes = type->bytes, .fill = fill, .path = node->path};
    int64_t width =
        type->kind == TR_STRING ? 1 : tr_scalar_type(tr_zarr_part_kind(type->kind))->bytes;
    rc = parse_keys(node, err);
    if (rc == TR_OK) rc = parse_grid(node, err);
    if (rc == TR_OK) rc = parse_sharding(node, &codecs, err);
    if (rc == TR_OK) rc = parse_codecs(node, codecs, (int)width, &node->layout.codecs, err);
    if (rc == TR_OK) rc = check_sizes(node, err);
    if (rc == TR_OK) node->type = type;
    return rc;
}
