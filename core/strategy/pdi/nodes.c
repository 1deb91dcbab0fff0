/* Making nodes, and reading those of PDI's keys that have no counterpart for the compiler to check.
 */
#include "strategy/expr_tree.h"
#include "strategy/literals.h"
#include "strategy/pdi/translate.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static tr_node *make(tr_compiler *c, const tr_node *origin, tr_node_kind kind) {
    tr_count_nodes(c, origin, 1);
    tr_node *node = TR_SCRATCH(c, tr_node, 1);
    *node = (tr_node){.kind = kind,
                      .where = origin->where,
                      .parent = origin->parent,
                      .key = origin->key,
                      .position = origin->position,
                      .text = ""};
    return node;
}

tr_node *pdi_map(tr_compiler *c, const tr_node *origin) { return make(c, origin, TR_NODE_MAP); }
tr_node *pdi_list(tr_compiler *c, const tr_node *origin) { return make(c, origin, TR_NODE_LIST); }

tr_node *pdi_text(tr_compiler *c, const tr_node *origin, const char *format, ...) {
    tr_node *node = make(c, origin, TR_NODE_SCALAR);
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    const char *kept = length < 0 ? NULL : tr_arena_text(c->arena, text);
    if (length >= 0) free(text);
    node->text = tr_need(c, (void *)kept);
    tr_count_nodes(c, origin, (size_t)length / 64);
    return node;
}

/* The array doubles whenever its count reaches a power of two. */
static void push(tr_compiler *c, tr_node ***array, size_t count, tr_node *node) {
    if ((count & (count - 1)) == 0) {
        tr_node **larger = TR_SCRATCH(c, tr_node *, count ? 2 * count : 1);
        if (count) memcpy((void *)larger, (void *)*array, count * sizeof(tr_node *));
        *array = larger;
    }
    (*array)[count] = node;
}

void pdi_append(tr_compiler *c, tr_node *list, tr_node *value) {
    if (!value) return;
    tr_count_nodes(c, list, value->weight);
    push(c, &list->items, list->count++, value);
}

void pdi_put_key(tr_compiler *c, tr_node *map, tr_node *key, tr_node *value) {
    if (!value) return;
    push(c, &map->keys, map->count, key);
    pdi_append(c, map, value);
}

void pdi_put(tr_compiler *c, tr_node *map, const char *key, tr_node *value) {
    if (value) pdi_put_key(c, map, pdi_text(c, value, "%s", key), value);
}

void pdi_put_word(tr_compiler *c, tr_node *map, const char *key, const char *word) {
    pdi_put(c, map, key, pdi_text(c, map, "%s", word));
}

bool pdi_is_one_of(const char *word, const char *const *words) {
    for (; words && *words; words++)
        if (strcmp(*words, word) == 0) return true;
    return false;
}

tr_node *pdi_copy(tr_compiler *c, const tr_node *origin, const tr_node *map,
                  const char *const *left_out) {
    tr_node *copy = pdi_map(c, map ? map : origin);
    for (size_t i = 0; map && map->kind == TR_NODE_MAP && i < map->count; i++)
        if (!pdi_is_one_of(map->keys[i]->text, left_out))
            pdi_put_key(c, copy, map->keys[i], map->items[i]);
    return copy;
}

bool pdi_check_keys(tr_compiler *c, const tr_node *map, const char *const *keys,
                    const char *const *more) {
    if (!tr_node_expect(c, map, TR_NODE_MAP)) return false;
    size_t errors = c->error_count;
    for (size_t i = 0; i < map->count; i++) {
        tr_guess guess = {.word = map->keys[i]->text};
        if (pdi_is_one_of(guess.word, keys) || pdi_is_one_of(guess.word, more)) continue;
        for (size_t k = 0; keys[k]; k++) tr_guess_offer(&guess, keys[k]);
        for (size_t k = 0; more && more[k]; k++) tr_guess_offer(&guess, more[k]);
        tr_unknown(c, map->keys[i], "unknown-key", "key", &guess,
                   TR_TEXT(c, "use %s", tr_join(c, keys)));
    }
    return c->error_count == errors;
}

bool pdi_note_keys(tr_compiler *c, const tr_node *map, const char *const *keys,
                   const char *const *more) {
    c->ignores_keys = true;
    bool sound = pdi_check_keys(c, map, keys, more);
    c->ignores_keys = false;
    return sound;
}

tr_node *pdi_get(tr_compiler *c, const tr_node *map, const char *key, tr_node_kind kind) {
    tr_node *value = tr_node_get(map, key);
    return value && tr_node_expect(c, value, kind) ? value : NULL;
}

int pdi_choose(tr_compiler *c, const tr_node *node, const char *const *words) {
    tr_guess guess = {.word = node->text};
    for (int i = 0; words[i]; i++) {
        if (strcasecmp(words[i], node->text) == 0) return i;
        tr_guess_offer(&guess, words[i]);
    }
    tr_unknown(c, node, "bad-value", "value", &guess, TR_TEXT(c, "use %s", tr_join(c, words)));
    return -1;
}

int64_t pdi_constant(tr_compiler *c, const tr_node *node, int64_t absent) {
    bool truth;
    if (!node) return absent;
    if (tr_parse_bool(node->text, &truth)) return truth;
    tr_origin origin = {node->text, node->where};
    tr_expr *expr = NULL;
    tr_error err;
    int64_t value;
    const char *key = node->key ? node->key : "this";
    if (tr_parse_operation(&c->scratch, &origin, &expr, &err) != TR_OK) {
        tr_error_at(c, node, "bad-value", "`%s` must be a number; write one, such as 1", key);
        return absent;
    }
    if (tr_constant(expr, &value)) return value;
    /* None of these settings changes the values that are stored. */
    tr_warning_at(c, node, "unsupported",
                  "`%s` is fixed before the run, so it is taken to be 1; write the number itself",
                  key);
    return 1;
}
