/* libyaml, which Tailrace needs anyway, keeps each number's digits and line. But YAML 1.1 reads
 * only most of JSON: it differs on tabs, on long keys, on a line break before a colon, on surrogate
 * pairs and on some characters in strings. These are spelled here as it wants them. */
#include <tailrace/json.h>

#include "base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tailrace/utf8.h>
#include <yaml.h>

/* The UTF-16 unit of an escape at `at`, or 0. */
static uint32_t escaped_unit(const char *at, const char *end) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return 0;
    return (uint32_t)strtoul((char[]){at[2], at[3], at[4], at[5], 0}, NULL, 16);
}

static void respell_string(FILE *out, const char *at, const char *end) {
    while (at < end) {
        uint32_t code = escaped_unit(at, end), low = code ? escaped_unit(at + 6, end) : 0;
        size_t length = 1;
        if (code >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10) {
            (void)fprintf(out, "\\U%08" PRIx32, 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff)));
            length = 12;
        } else if (code >= 0xd800 && code < 0xe000) {
            (void)fputs("\\ufffd", out);
            length = 6;
        } else if (*at == '\\' && end - at > 1) {
            (void)fwrite(at, 1, length = 2, out);
        } else if ((unsigned char)*at >= 0x7f && tr_utf8_next(at, (size_t)(end - at), &code) > 0) {
            length = tr_utf8_next(at, (size_t)(end - at), &code);
            (void)fprintf(out, "\\U%08" PRIx32, code);
        } else {
            (void)fputc(*at, out);
        }
        at += length;
    }
}

static char *respell(const char *json, size_t *bytes) {
    const char *end = json + *bytes;
    char *text = NULL;
    FILE *out = open_memstream(&text, bytes);
    if (!out) return NULL;
    for (const char *at = json; at < end;) {
        if (*at != '"') {
            (void)fputc(*at == '\t' ? ' ' : *at, out);
            at++;
            continue;
        }
        const char *stop = at + 1;
        while (stop < end && *stop != '"') stop += *stop == '\\' && end - stop > 1 ? 2 : 1;
        const char *next = stop += stop < end;
        while (next < end && strchr(" \t\r\n", *next)) next++;
        if (next < end && *next == ':') (void)fputs("? ", out);
        respell_string(out, at, stop);
        at = stop;
    }
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed) return text;
    free(text);
    return NULL;
}

typedef struct memory {
    yaml_document_t document; /* Holds the texts. */
    tr_json_node *nodes;
    const tr_json_node **links;
} memory;

static size_t links_of(const yaml_node_t *node) {
    if (node->type == YAML_MAPPING_NODE)
        return 2 * (size_t)(node->data.mapping.pairs.top - node->data.mapping.pairs.start);
    return node->type == YAML_SEQUENCE_NODE
               ? (size_t)(node->data.sequence.items.top - node->data.sequence.items.start)
               : 0;
}

/* libyaml numbers its nodes from 1. */
static tr_json_node convert(const yaml_node_t *from, const tr_json_node *nodes,
                            const tr_json_node **links) {
    tr_json_node node = {
        .line = from->start_mark.line + 1, .text = "", .count = links_of(from), .items = links};
    if (from->type == YAML_SCALAR_NODE) {
        node.text = (const char *)from->data.scalar.value;
        node.is_string = from->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    }
    if (from->type == YAML_SEQUENCE_NODE) node.kind = TR_JSON_LIST;
    if (from->type == YAML_MAPPING_NODE) {
        node.kind = TR_JSON_OBJECT;
        node.count /= 2;
        node.keys = links + node.count;
    }
    for (size_t i = 0; i < node.count; i++) {
        if (node.keys) node.keys[i] = &nodes[from->data.mapping.pairs.start[i].key - 1];
        links[i] = &nodes[(node.keys ? from->data.mapping.pairs.start[i].value
                                     : from->data.sequence.items.start[i]) -
                          1];
    }
    return node;
}

static bool convert_all(memory *m, tr_json_document *document) {
    const yaml_node_t *all = m->document.nodes.start;
    size_t count = document->node_count = (size_t)(m->document.nodes.top - all), links = 0;
    for (size_t i = 0; i < count; i++) links += links_of(&all[i]);
    m->nodes = calloc(count + 1, sizeof *m->nodes);
    m->links = (const tr_json_node **)calloc(links + 1, sizeof(void *));
    if (!m->nodes || !m->links) return false;
    for (size_t i = 0, used = 0; i < count; used += links_of(&all[i++]))
        m->nodes[i] = convert(&all[i], m->nodes, m->links + used);
    document->root = count ? m->nodes : NULL;
    return true;
}

tr_status tr_json_parse(const char *text, size_t bytes, const char *name,
                        tr_json_document *document, tr_error *err) {
    memory *m = calloc(1, sizeof *m);
    *document = (tr_json_document){.memory = m};
    char *respelled = respell(text, &bytes);
    yaml_parser_t parser;
    tr_status rc = m && respelled && yaml_parser_initialize(&parser) ? TR_OK : tr_fail_memory(err);
    if (rc == TR_OK) {
        yaml_parser_set_input_string(&parser, (const unsigned char *)respelled, bytes);
        if (!yaml_parser_load(&parser, &m->document))
            rc = tr_fail(err, TR_ERR_CORRUPT, "line %zu of %s: %s; restore that file",
                         parser.problem_mark.line + 1, name,
                         parser.problem ? parser.problem : "too large");
        else if (!convert_all(m, document))
            rc = tr_fail_memory(err);
        yaml_parser_delete(&parser);
    }
    free(respelled);
    if (rc != TR_OK) tr_json_free(document);
    return rc;
}

void tr_json_free(tr_json_document *document) {
    memory *m = document->memory;
    *document = (tr_json_document){0};
    if (!m) return;
    yaml_document_delete(&m->document);
    free(m->nodes);
    free((void *)m->links);
    free(m);
}

const tr_json_node *tr_json_member(const tr_json_node *object, const char *key) {
    for (size_t i = object && object->keys ? object->count : 0; i-- > 0;)
        if (strcmp(object->keys[i]->text, key) == 0) return object->items[i];
    return NULL;
}
