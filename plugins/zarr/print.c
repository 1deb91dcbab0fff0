/* The text of a zarr.json. */
#include "zarr/node.h"

#include <endian.h>
#include <stdlib.h>

tr_status tr_zarr_text_begin(tr_zarr_text *text, tr_error *err) {
    *text = (tr_zarr_text){.json = {.indent = 1, .levels = 1}};
    text->json.file = open_memstream(&text->data, &text->bytes);
    if (!text->json.file) return tr_pool_exhausted(err);
    tr_json_open(&text->json, NULL, '{');
    return TR_OK;
}

tr_status tr_zarr_text_end(tr_zarr_text *text, tr_error *err) {
    tr_json_close(&text->json, '}');
    bool failed = fputc('\n', text->json.file) == EOF || ferror(text->json.file);
    if (fclose(text->json.file) == 0 && !failed) return TR_OK;
    free(text->data);
    return tr_pool_exhausted(err);
}

tr_status tr_zarr_text_adopt(tr_zarr_text *text, tr_zarr_node *node, tr_error *err) {
    tr_status rc = tr_zarr_text_end(text, err);
    if (rc != TR_OK) return rc;
    rc = tr_zarr_parse_node(node, text->data, text->bytes, err);
    free(text->data);
    return rc;
}

static void print_head(tr_json *json, const char *node_type) {
    tr_json_integer(json, "zarr_format", 3);
    tr_json_string(json, "node_type", node_type);
}

void tr_zarr_print_group(tr_json *json) { print_head(json, "group"); }

static void begin_extension(tr_json *json, const char *key, const char *name) {
    tr_json_open(json, key, '{');
    tr_json_string(json, "name", name);
    tr_json_open(json, "configuration", '{');
}

static void end_extension(tr_json *json) {
    tr_json_close(json, '}');
    tr_json_close(json, '}');
}

static void print_codecs(tr_json *json, const char *key, const tr_zarr_codecs *codecs) {
    tr_json_open(json, key, '[');
    begin_extension(json, NULL, "bytes");
    tr_json_string(json, "endian", BYTE_ORDER == BIG_ENDIAN ? "big" : "little");
    end_extension(json);
    if (codecs->compressor) {
        begin_extension(json, NULL, codecs->compressor == TR_ZARR_ZSTD ? "zstd" : "gzip");
        tr_json_integer(json, "level", codecs->level);
        if (codecs->compressor == TR_ZARR_ZSTD) tr_json_literal(json, "checksum", "false");
        end_extension(json);
    }
    if (codecs->outer_crc) tr_json_literal(json, NULL, "{\"name\": \"crc32c\"}");
    tr_json_close(json, ']');
}

static void print_chunk_shape(tr_json *json, const tr_zarr_layout *layout, bool of_shard) {
    tr_json_open(json, "chunk_shape", '[');
    for (const tr_zarr_axis *axis = layout->axes; axis < layout->axes + layout->ndims; axis++)
        tr_json_integer(json, NULL, axis->chunk * (of_shard ? axis->shard : 1));
    tr_json_close(json, ']');
}

void tr_zarr_print_array(tr_json *json, const tr_type *type, const tr_zarr_layout *layout,
                         const char *const *dimensions) {
    print_head(json, "array");
    tr_json_open(json, "shape", '[');
    for (int d = 0; d < layout->ndims; d++) tr_json_integer(json, NULL, layout->axes[d].size);
    tr_json_close(json, ']');
    tr_json_open(json, "dimension_names", '[');
    for (int d = 0; d < layout->ndims; d++) tr_json_string(json, NULL, dimensions[d]);
    tr_json_close(json, ']');
    if (type->kind == TR_STRING) {
        begin_extension(json, "data_type", TR_ZARR_STRING);
        tr_json_integer(json, "length_bytes", type->bytes);
        end_extension(json);
    } else {
        tr_json_string(json, "data_type", tr_zarr_type_name(type->kind));
    }
    tr_zarr_print_element(json, "fill_value", type, layout->fill, false);
    begin_extension(json, "chunk_grid", "regular");
    print_chunk_shape(json, layout, true);
    end_extension(json);
    /* With the usual "/", each record would need directories of its own. */
    begin_extension(json, "chunk_key_encoding", "default");
    tr_json_string(json, "separator", ".");
    end_extension(json);
    if (layout->sharded) {
        tr_json_open(json, "codecs", '[');
        begin_extension(json, NULL, "sharding_indexed");
        print_chunk_shape(json, layout, false);
        print_codecs(json, "codecs", &layout->codecs);
        print_codecs(json, "index_codecs", &layout->index_codecs);
        tr_json_string(json, "index_location", "end");
        end_extension(json);
        tr_json_close(json, ']');
    } else {
        print_codecs(json, "codecs", &layout->codecs);
    }
    if (type->kind != TR_CHAR && type->kind != TR_BYTE) return;
    tr_json_open(json, "attributes", '{');
    tr_json_string(json, TR_ZARR_TYPE_ATTRIBUTE, tr_kind_name(type->kind));
    tr_json_close(json, '}');
}

void tr_zarr_print_member(tr_json *json, const tr_json_node *object, size_t position) {
    const char *key = object->keys ? object->keys[position]->text : NULL;
    const tr_json_node *value = object->items[position];
    if (value->is_string) {
        tr_json_string(json, key, value->text);
    } else if (value->kind == TR_JSON_SCALAR) {
        tr_json_literal(json, key, "%s", value->text);
    } else {
        const char *brackets = value->kind == TR_JSON_LIST ? "[]" : "{}";
        tr_json_open(json, key, brackets[0]);
        for (size_t i = 0; i < value->count; i++) tr_zarr_print_member(json, value, i);
        tr_json_close(json, brackets[1]);
    }
}

void tr_zarr_print_node(tr_json *json, const tr_zarr_node *node, int64_t records) {
    const tr_json_node *root = node->document.root;
    for (size_t i = 0; i < root->count; i++) {
        if (node->appended && tr_zarr_is(root->keys[i], "shape")) {
            tr_json_open(json, "shape", '[');
            tr_json_integer(json, NULL, records);
            for (size_t d = 1; d < root->items[i]->count; d++)
                tr_zarr_print_member(json, root->items[i], d);
            tr_json_close(json, ']');
        } else if (!tr_zarr_is(root->keys[i], "consolidated_metadata")) {
            tr_zarr_print_member(json, root, i);
        }
    }
}
