/* Nodes to YAML text. */
#include "strategy/compiler.h"

#include <stdio.h>
#include <string.h>
#include <yaml.h>

enum { WIDTH = 100 };

static size_t flow_width(const tr_node *node, size_t room) {
    size_t width = strchr(node->text, '\n') ? room : strnlen(node->text, room) + 3;
    for (size_t i = 0; i < node->count && width < room; i++)
        width += flow_width(node->items[i], room - width) +
                 (node->kind == TR_NODE_MAP ? strlen(node->keys[i]->text) + 2 : 0);
    return width;
}

static bool emit_scalar(yaml_emitter_t *emitter, const tr_node *node) {
    const char *text = *node->text || node->quoted ? node->text : "~";
    yaml_scalar_style_t style = strchr(text, '\n') ? YAML_LITERAL_SCALAR_STYLE
                                : node->quoted     ? YAML_SINGLE_QUOTED_SCALAR_STYLE
                                                   : YAML_PLAIN_SCALAR_STYLE;
    yaml_event_t event;
    return yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)text, -1, 1, 1, style) &&
           yaml_emitter_emit(emitter, &event);
}

/* An item of a list goes with its only key. */
static bool is_ignored(const tr_node *node, size_t i) {
    if (node->kind == TR_NODE_MAP) return node->keys[i]->ignored;
    const tr_node *item = node->items[i];
    return item->kind == TR_NODE_MAP && item->count == 1 && item->keys[0]->ignored;
}

/* Below the sections, whatever fits on a line goes in brackets. */
static bool emit(yaml_emitter_t *emitter, const tr_node *node, size_t depth) {
    if (node->kind == TR_NODE_SCALAR) return emit_scalar(emitter, node);
    size_t room = WIDTH - 20 > 2 * depth ? WIDTH - 20 - 2 * depth : 1;
    bool map = node->kind == TR_NODE_MAP, flow = depth > 1 && flow_width(node, room) < room;
    yaml_event_t event;
    if (map)
        yaml_mapping_start_event_initialize(
            &event, NULL, NULL, 1, flow ? YAML_FLOW_MAPPING_STYLE : YAML_ANY_MAPPING_STYLE);
    else
        yaml_sequence_start_event_initialize(
            &event, NULL, NULL, 1, flow ? YAML_FLOW_SEQUENCE_STYLE : YAML_ANY_SEQUENCE_STYLE);
    bool sound = yaml_emitter_emit(emitter, &event);
    for (size_t i = 0; sound && i < node->count; i++)
        if (!is_ignored(node, i))
            sound = (!map || emit_scalar(emitter, node->keys[i])) &&
                    emit(emitter, node->items[i], depth + 1);
    event = (yaml_event_t){.type = map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT};
    return sound && yaml_emitter_emit(emitter, &event);
}

static bool emit_document(yaml_emitter_t *emitter, const tr_node *root) {
    yaml_event_t events[4];
    yaml_stream_start_event_initialize(&events[0], YAML_UTF8_ENCODING);
    yaml_document_start_event_initialize(&events[1], NULL, NULL, NULL, 1);
    yaml_document_end_event_initialize(&events[2], 1);
    yaml_stream_end_event_initialize(&events[3]);
    return yaml_emitter_emit(emitter, &events[0]) && yaml_emitter_emit(emitter, &events[1]) &&
           emit(emitter, root, 0) && yaml_emitter_emit(emitter, &events[2]) &&
           yaml_emitter_emit(emitter, &events[3]);
}

const char *tr_document_text(tr_compiler *c, const tr_node *root) {
    char *text = NULL;
    size_t bytes = 0;
    yaml_emitter_t emitter;
    FILE *out = tr_need(c, open_memstream(&text, &bytes));
    bool sound = yaml_emitter_initialize(&emitter);
    if (sound) {
        yaml_emitter_set_output_file(&emitter, out);
        yaml_emitter_set_unicode(&emitter, 1);
        yaml_emitter_set_width(&emitter, -1);
        sound = emit_document(&emitter, root);
        yaml_emitter_delete(&emitter);
    }
    sound &= fclose(out) == 0;
    char *kept = sound ? tr_arena_text(c->arena, text) : NULL;
    free(text);
    return tr_need(c, kept);
}
