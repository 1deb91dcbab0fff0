#include "runtime/names.h"

#include <stdlib.h>

static void insert(tr_registry *names, tr_name *name) {
    size_t at = name->hash;
    while (names->table[at & names->mask]) at++;
    names->table[at & names->mask] = name;
}

static bool resize(tr_registry *names, size_t size) {
    tr_name **old = names->table, **table = calloc(size, sizeof(tr_name *));
    if (!table) return false;
    size_t old_size = old ? names->mask + 1 : 0;
    names->table = table;
    names->mask = size - 1;
    for (size_t i = 0; i < old_size; i++)
        if (old[i]) insert(names, old[i]);
    free(old);
    return true;
}

bool tr_registry_open(tr_registry *names) { return resize(names, 256); }

tr_name *tr_registry_add(tr_registry *names, const char *text) {
    tr_name *name = tr_registry_find(names, text);
    if (name) return name;
    if (2 * names->count > names->mask && !resize(names, 4 * (names->mask + 1))) return NULL;
    name = TR_NEW(&names->arena, tr_name, 1);
    const char *copy = tr_arena_text(&names->arena, text);
    if (!name || !copy) return NULL;
    *name = (tr_name){.text = copy, .hash = tr_name_hash(text)};
    insert(names, name);
    names->count++;
    return name;
}

void tr_registry_close(tr_registry *names) {
    for (size_t i = 0; names->table && i <= names->mask; i++) {
        tr_name *name = names->table[i];
        if (!name) continue;
        for (tr_shape *shape; (shape = name->shapes); free(shape)) {
            name->shapes = shape->next;
            tr_arena_free(&shape->arena);
        }
        for (int d = 0; d < name->depth; d++) {
            free(name->shared[d].owned);
            free(name->shared[d].old_cached);
        }
        free(name->shared);
        if (name->host_copy) tr_pages_free(&name->host_copy->pages);
        free(name->host_copy);
        free(name->failure);
        free(name->cached);
        tr_spans_free(&name->entries);
        tr_map_drop(name->maps[0]);
        tr_map_drop(name->maps[1]);
    }
    free(names->table);
    tr_arena_free(&names->arena);
}
