/* Reading a strategy's files and merging their top levels. */
#include "strategy/compiler.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_INCLUDES = 1000 };

typedef struct inclusion {
    bool open;
} inclusion;

typedef struct loader {
    tr_compiler *c;
    tr_names included; /* From path and subtree to an inclusion. */
    tr_list roots;     /* Each after those that it includes. */
} loader;

/* Drop "." and "x/.." from a path, so that two spellings of a file count as one. */
static const char *normalize(tr_compiler *c, const char *path) {
    char *result = TR_SCRATCH(c, char, strlen(path) + 2), *end = result;
    int removable = 0;
    for (const char *at = path; *at; at += strspn(at, "/")) {
        size_t length = strcspn(at, "/");
        bool up = length == 2 && at[0] == '.' && at[1] == '.';
        if (up && removable) {
            end--;
            while (end > result && end[-1] != '/') end--;
            removable--;
        } else if (length != 1 || *at != '.') {
            end = (char *)memcpy(end, at, length) + length;
            *end++ = '/';
            removable += length && !up;
        }
        at += length;
    }
    *end = '\0';
    return result;
}

static const char *path_beside(tr_compiler *c, const char *file, const char *path) {
    const char *slash = *path == '/' ? NULL : strrchr(file, '/');
    int length = slash ? (int)(slash - file) + 1 : 0;
    return tr_need(c, tr_arena_printf(c->arena, "%.*s%s", length, file, path));
}

static tr_node *read_file(tr_compiler *c, const tr_node *at, const char *path) {
    const tr_source *source = c->source;
    tr_error err = {.message = "other files cannot be read here; paste in what it holds"};
    char *text = NULL;
    size_t bytes = 0;
    if (!source->read || source->read(source->context, path, &text, &bytes, &err) != TR_OK) {
        tr_error_at(c, at, "unreadable-file", "%s%s%s", source->read ? "" : path,
                    source->read ? "" : ": ", err.message);
        return NULL;
    }
    char *copy = tr_arena_copy(&c->scratch, text, bytes);
    free(text);
    return tr_document_parse(c, path, tr_need(c, copy), bytes);
}

/* A subtree is a chain of `.key` and `[index]`. */
static tr_node *find_subtree(tr_compiler *c, tr_node *node, const char *steps) {
    while (node && *steps) {
        if (*steps == '[') {
            char *end;
            size_t index = strtoul(steps + 1, &end, 10);
            if (*end != ']' || node->kind != TR_NODE_LIST || index >= node->count) return NULL;
            node = node->items[index];
            steps = end + 1;
        } else {
            steps += *steps == '.';
            size_t length = strcspn(steps, ".[");
            if (length) node = tr_node_get(node, TR_TEXT(c, "%.*s", (int)length, steps));
            steps += length;
        }
    }
    return node;
}

static const char *inclusion_key(tr_compiler *c, const char *path, const char *subtree) {
    return TR_TEXT(c, "%s\n%s", normalize(c, path), subtree);
}

static bool is_readable(const loader *l, const char *path, const char *subtree) {
    if (tr_names_find(&l->included, inclusion_key(l->c, path, subtree))) return true;
    const tr_source *source = l->c->source;
    tr_error ignored;
    char *text = NULL;
    size_t bytes = 0;
    if (!source->read || source->read(source->context, path, &text, &bytes, &ignored) != TR_OK)
        return false;
    free(text);
    return true;
}

static void add_root(loader *l, tr_node *root, int depth);

static void include(loader *l, tr_node *item, int depth) {
    tr_compiler *c = l->c;
    const tr_option *option = tr_find_field(tr_strategy_option.fields, "include")->item;
    const tr_setting *settings = tr_read_settings(c, option, item);
    const char *name = tr_setting_at(settings, "file")->text;
    const char *subtree = tr_setting_at(settings, "subtree")->text;
    if (!name) return;
    if (!subtree) subtree = "";
    const char *path = path_beside(c, item->where.file, name);
    /* PDI looks in the working directory. */
    if (c->strategy->from_pdi && strcmp(name, path) != 0 && is_readable(l, name, subtree))
        path = name;

    inclusion *entry = TR_SCRATCH(c, inclusion, 1);
    const inclusion *earlier =
        tr_names_add(c, &l->included, inclusion_key(c, path, subtree), entry);
    if (earlier && earlier->open)
        tr_error_at(c, item, "include-cycle", "%s ends up including itself; remove this include",
                    path);
    if (earlier) return;
    if (depth >= TR_MAX_NESTING || l->included.count > MAX_INCLUDES) {
        tr_error_at(c, item, "limit", "includes nest more than 64 deep, or number more than 1000");
        tr_stop(c);
    }
    tr_node *document = read_file(c, item, path);
    tr_node *root = document ? find_subtree(c, document, subtree) : NULL;
    if (document && !root)
        tr_error_at(c, item, "bad-value", "%s has no subtree '%s'; write it as .key or .key[0]",
                    path, subtree);
    /* Without the file, every name that it declares would be reported as unknown. */
    if (!root) c->pdi_status = TR_ERR_NOT_FOUND;
    if (!root) tr_stop(c);
    entry->open = true;
    add_root(l, root, depth + 1);
    entry->open = false;
}

static void add_root(loader *l, tr_node *root, int depth) {
    if (!tr_node_expect(l->c, root, TR_NODE_MAP)) return;
    if (l->c->strategy->from_pdi) root = tr_pdi_select_keys(l->c, root, depth > 0);
    tr_node *includes = tr_node_get(root, "include");
    for (size_t i = 0; i < tr_node_count(includes); i++)
        include(l, tr_node_item(includes, i), depth);
    tr_list_add(l->c, &l->roots, root);
}

/* One top-level key, across all files. */
typedef struct section {
    tr_node *key, *last;
    tr_list keys, items;
    tr_names seen;
} section;

static void merge_entries(tr_compiler *c, section *into, const tr_node *map) {
    for (size_t i = 0; tr_node_expect(c, map, TR_NODE_MAP) && i < map->count; i++) {
        const tr_node *first = tr_names_add(c, &into->seen, map->keys[i]->text, map->keys[i]);
        if (first) {
            tr_error_at(c, map->keys[i], "duplicate-key",
                        "'%s' is also defined at %s:%d; keep one of them", first->text,
                        first->where.file, first->where.line);
            if (strcmp(into->key->text, "types") == 0) c->pdi_status = TR_PDI_TYPE;
            continue;
        }
        tr_list_add(c, &into->keys, map->keys[i]);
        tr_list_add(c, &into->items, map->items[i]);
    }
}

/* Maps of definitions and lists are joined. Of any other key the including file's value counts. */
static tr_node_kind merged_kind(const char *key) {
    const tr_option *field = tr_find_field(tr_strategy_option.fields, key);
    if (field && (field->type == TR_OPT_CUSTOM || field->type == TR_OPT_MAP)) return TR_NODE_MAP;
    return field && field->type == TR_OPT_LIST ? TR_NODE_LIST : TR_NODE_SCALAR;
}

static void merge_root(tr_compiler *c, const tr_node *root, tr_names *by_key, tr_list *sections) {
    for (size_t i = 0; i < root->count; i++) {
        const char *key = root->keys[i]->text;
        tr_node *value = root->items[i];
        /* Keys that start with "x-" exist to hold anchors. */
        if (strncmp(key, "x-", 2) == 0 || strcmp(key, "include") == 0) continue;
        section *into = tr_names_find(by_key, key);
        if (!into) {
            into = TR_SCRATCH(c, section, 1);
            tr_names_add(c, by_key, key, into);
            tr_list_add(c, sections, into);
        }
        tr_node_kind kind = merged_kind(key);
        const tr_option *field = tr_find_field(tr_strategy_option.fields, key);
        if (into->last && field && kind == TR_NODE_SCALAR) tr_read_settings(c, field, into->last);
        into->key = root->keys[i];
        into->last = value;
        if (kind == TR_NODE_MAP) merge_entries(c, into, value);
        for (size_t k = 0; kind == TR_NODE_LIST && k < tr_node_count(value); k++)
            tr_list_add(c, &into->items, tr_node_item(value, k));
    }
}

static tr_node *merge_roots(tr_compiler *c, const tr_list *roots, tr_where where) {
    tr_names by_key = {0};
    tr_list sections = {0};
    for (size_t i = 0; i < roots->count; i++) merge_root(c, roots->items[i], &by_key, &sections);
    tr_node *merged = TR_SCRATCH(c, tr_node, 1);
    *merged = (tr_node){.kind = TR_NODE_MAP, .where = where, .text = "", .count = sections.count};
    merged->keys = TR_SCRATCH(c, tr_node *, sections.count);
    merged->items = TR_SCRATCH(c, tr_node *, sections.count);
    for (size_t i = 0; i < sections.count; i++) {
        const section *from = sections.items[i];
        tr_node_kind kind = merged_kind(from->key->text);
        merged->keys[i] = from->key;
        merged->items[i] = from->last;
        if (kind == TR_NODE_SCALAR) continue;
        tr_node *joined = merged->items[i] = TR_SCRATCH(c, tr_node, 1);
        *joined = *from->key;
        joined->kind = kind;
        joined->text = "";
        joined->count = from->items.count;
        joined->keys = (tr_node **)from->keys.items;
        joined->items = (tr_node **)from->items.items;
    }
    return merged;
}

tr_node *tr_load_strategy(tr_compiler *c) {
    const tr_source *source = c->source;
    const char *path =
        tr_need(c, tr_arena_text(c->arena, source->path ? source->path : "strategy"));
    tr_node start = {.where = {path, 1, 1}};
    tr_node *root = source->text ? tr_document_parse(c, path, source->text, source->text_bytes)
                                 : read_file(c, &start, path);
    if (!root) tr_stop(c);
    if (tr_node_is_empty(root))
        tr_warning_at(c, &start, "empty-file", "the file is empty, so nothing will be written");
    loader l = {.c = c};
    inclusion *self = TR_SCRATCH(c, inclusion, 1);
    self->open = true;
    tr_names_add(c, &l.included, inclusion_key(c, path, ""), self);
    add_root(&l, tr_pdi_recognize(c, root), 0);
    return merge_roots(c, &l.roots, start.where);
}
