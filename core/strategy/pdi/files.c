/* From a file entry's transfers to streams. A stream either writes or reads, on one communicator,
 * and without an event it has one variable; so an entry may become several. */
#include "strategy/pdi/translate.h"

#include <string.h>

const char *const pdi_tuning_keys[] = {"layout", "hints",   "rearrange", "path",    "transport",
                                       "async",  "durable", "compress",  "options", NULL};

pdi_entry *pdi_entry_open(pdi_translation *t, tr_node *node, const char *plugin, size_t index,
                          const char *const *keys) {
    tr_compiler *c = t->c;
    bool strict = strcmp(plugin, "decl_hdf5") == 0;
    bool sound = (strict ? pdi_check_keys : pdi_note_keys)(c, node, keys, pdi_tuning_keys);
    if (sound && !tr_node_get(node, "file"))
        tr_error_at(c, node, "missing-key", "`file` is missing; add it");
    if (!tr_node_get(node, "file")) return NULL;
    if (sound && !tr_node_get(node, "write") && !tr_node_get(node, "read"))
        tr_warning_at(c, node, "idle-entry",
                      "this entry neither writes nor reads; add `write` or `read`, or remove it");
    pdi_entry *entry = TR_SCRATCH(c, pdi_entry, 1);
    *entry = (pdi_entry){.t = t,
                         .node = node,
                         .name = TR_TEXT(c, "%s_%zu", plugin, index + 1),
                         .backend = plugin + strlen("decl_"),
                         .extra = {pdi_map(c, node), pdi_map(c, node)}};
    return entry;
}

static void list_transfer(const pdi_entry *entry, const char *const *keys, tr_list *list,
                          tr_node *name, tr_node *details) {
    tr_compiler *c = entry->t->c;
    if (!tr_node_expect(c, name, TR_NODE_SCALAR)) return;
    if (details && details->kind == TR_NODE_SCALAR && !tr_node_is_empty(details)) {
        if (pdi_is_one_of(name->text, keys) && !tr_names_find(&entry->t->symbols, name->text)) {
            tr_warning_at(c, name, "no-effect",
                          "`%s` is ignored here, as in PDI; indent it under a data's name",
                          name->text);
            return;
        }
        tr_warning_at(c, details, "no-effect",
                      "'%.200s' is ignored, as in PDI; give '%.200s' a map of settings, or nothing",
                      details->text, name->text);
        details = NULL;
    }
    if (details && !tr_node_expect(c, details, TR_NODE_MAP)) return;
    pdi_transfer *transfer = TR_SCRATCH(c, pdi_transfer, 1);
    *transfer = (pdi_transfer){.name = name,
                               .details = tr_node_is_empty(details) ? pdi_map(c, name) : details};
    tr_list_add(c, list, transfer);
}

tr_list pdi_read_transfers(const pdi_entry *entry, bool reading, const char *const *keys) {
    tr_node *all = tr_node_get(entry->node, reading ? "read" : "write");
    tr_list list = {0};
    for (size_t i = 0; i < tr_node_count(all); i++) {
        tr_node *item = tr_node_item(all, i);
        if (item->kind != TR_NODE_MAP) list_transfer(entry, keys, &list, item, NULL);
        for (size_t k = 0; item->kind == TR_NODE_MAP && k < item->count; k++) {
            size_t count = tr_node_count(item->items[k]);
            if (!count) list_transfer(entry, keys, &list, item->keys[k], NULL);
            for (size_t n = 0; n < count; n++)
                list_transfer(entry, keys, &list, item->keys[k], tr_node_item(item->items[k], n));
        }
    }
    return list;
}

void pdi_add_transfer(pdi_entry *entry, const pdi_transfer *transfer, bool reading) {
    tr_compiler *c = entry->t->c;
    tr_list_add(c, &entry->transfers[reading],
                tr_need(c, tr_arena_copy(&c->scratch, transfer, sizeof *transfer)));
}

static bool matches(tr_compiler *c, const tr_node *at, const char *pattern, const char *name) {
    bool matched = false;
    tr_error err;
    tr_count_nodes(c, at, TR_PATTERN_WEIGHT);
    return pattern && tr_pattern_match(pattern, name, &matched, &err) == TR_OK && matched;
}

/* False only if the plain beginnings of the pattern and of the template differ. */
static bool could_match(const char *pattern, const char *template) {
    if (!pattern || strchr(pattern, '|')) return pattern != NULL;
    size_t plain = strcspn(pattern, ".[()*+?{^$\\"), fixed = strcspn(template, "$\\");
    if (plain && pattern[plain]) plain--; /* It may be optional. */
    return strncmp(pattern, template, plain < fixed ? plain : fixed) == 0;
}

static void add_placed(pdi_entry *entry, pdi_transfer transfer, tr_node *declaration,
                       const char *key, tr_node *patterns, bool reading) {
    tr_compiler *c = entry->t->c;
    transfer.native = pdi_copy(c, transfer.details, transfer.native, NULL);
    pdi_put(c, transfer.native, key, patterns);
    entry->place(entry, &transfer, declaration, reading);
    pdi_add_transfer(entry, &transfer, reading);
}

/* PDI fails only when it comes to write such a name, and so does the transfer. */
static bool is_ambiguous(const pdi_entry *entry, const tr_node *name) {
    tr_compiler *c = entry->t->c;
    const tr_node *first = NULL, *declared = entry->declared;
    for (size_t i = 0; declared && i < declared->count; i++) {
        if (!could_match(entry->patterns[i], name->text) ||
            !matches(c, name, entry->patterns[i], name->text))
            continue;
        if (first) {
            tr_warning_at(c, name, "conflict",
                          "'%s' matches the declarations on lines %d and %d, so writing it will "
                          "fail; make them differ",
                          name->text, first->where.line, declared->keys[i]->where.line);
            return true;
        }
        first = declared->keys[i];
    }
    return false;
}

void pdi_add_variable(pdi_entry *entry, pdi_transfer transfer, tr_node *stored, bool reading) {
    tr_compiler *c = entry->t->c;
    const tr_node *name = stored ? stored : transfer.name, *declared = entry->declared;
    bool computed = (stored && strchr(stored->text, '$')) || is_ambiguous(entry, name);
    tr_node *found = NULL, *candidates = pdi_list(c, name);
    pdi_put(c, transfer.native, "as", pdi_template(entry->t, stored));
    for (size_t i = 0; declared && i < declared->count; i++) {
        const char *pattern = entry->patterns[i];
        if (!could_match(pattern, name->text)) continue;
        if (computed) {
            tr_node *text = pdi_text(c, declared->keys[i], "%s", pattern);
            pdi_append(c, candidates, text);
            add_placed(entry, transfer, declared->items[i], "matches", text, reading);
        } else if (matches(c, name, pattern, name->text)) {
            found = declared->items[i];
        }
    }
    add_placed(entry, transfer, found, "unless_matches", candidates->count ? candidates : NULL,
               reading);
}

static tr_node *communicator_of(const pdi_entry *entry, tr_node *given) {
    tr_compiler *c = entry->t->c;
    if (!given) return pdi_text(c, entry->node, "self");
    const char *name = given->text + strspn(given->text, "${ ");
    name = TR_TEXT(c, "%.*s", (int)strcspn(name, "} "), name);
    if (*given->text != '$') {
        tr_error_at(c, given, "bad-value",
                    "a communicator is a reference; write it as $MPI_COMM_WORLD or $name");
        return pdi_text(c, given, "self");
    }
    bool world = pdi_is_one_of(name, WORDS("MPI_COMM_WORLD", "MPI_COMM_WORLD_F"));
    bool self = pdi_is_one_of(name, WORDS("MPI_COMM_SELF", "MPI_COMM_SELF_F"));
    if ((world || self) && !tr_names_find(&entry->t->symbols, name))
        tr_error_at(c, given, "unknown-name",
                    "%s comes from the mpi plugin; add `mpi:` to `plugins`", name);
    return world || self ? pdi_text(c, given, world ? "world" : "self") : given;
}

/* The entry's own tuning wins over `defaults`, which apply only where they can have an effect. */
static void add_tuning(const pdi_entry *entry, tr_node *stream, bool reading) {
    bool alone = strcmp(tr_node_get(stream, "communicator")->text, "self") == 0;
    for (const char *const *key = pdi_tuning_keys; *key; key++) {
        tr_node *value = tr_node_get(entry->node, *key);
        if (!value && !(alone && strcmp(*key, "rearrange") == 0))
            value = tr_node_get(entry->t->defaults, *key);
        if (!reading || !pdi_is_one_of(*key, WORDS("layout", "async", "durable", "compress")))
            pdi_put(entry->t->c, stream, *key, value);
    }
}

static tr_node *both(tr_compiler *c, tr_node *first, tr_node *second) {
    if (!first || !second) return first ? first : second;
    return pdi_text(c, second, "(%s) && (%s)", first->text, second->text);
}

static tr_node *list_transfers(tr_compiler *c, const tr_node *origin, const tr_list *transfers,
                               bool with_when) {
    tr_node *list = pdi_list(c, origin);
    for (size_t i = 0; i < transfers->count; i++) {
        const pdi_transfer *transfer = transfers->items[i];
        if (with_when) pdi_put(c, transfer->native, "when", transfer->when);
        tr_node *item = transfer->native->count ? pdi_map(c, transfer->name) : transfer->name;
        if (transfer->native->count) pdi_put_key(c, item, transfer->name, transfer->native);
        pdi_append(c, list, item);
    }
    return list;
}

static void add_stream(const pdi_entry *entry, const char *name, const tr_list *transfers,
                       bool reading) {
    tr_compiler *c = entry->t->c;
    const pdi_transfer *first = transfers->items[0];
    bool one_condition = true;
    for (size_t i = 1; i < transfers->count; i++)
        one_condition &= ((const pdi_transfer *)transfers->items[i])->when == first->when;
    tr_node *stream = pdi_map(c, entry->node);
    pdi_put(c, stream, "on_event", tr_node_get(entry->node, "on_event"));
    pdi_put(c, stream, "when", both(c, entry->when, one_condition ? first->when : NULL));
    pdi_put(c, stream, "file", pdi_template(entry->t, tr_node_get(entry->node, "file")));
    pdi_put_word(c, stream, "backend", entry->backend);
    pdi_put(c, stream, "communicator", communicator_of(entry, first->communicator));
    pdi_put_word(c, stream, "lenient", "true");
    const tr_node *extra = entry->extra[reading];
    for (size_t i = 0; i < extra->count; i++)
        pdi_put_key(c, stream, extra->keys[i], extra->items[i]);
    add_tuning(entry, stream, reading);
    const char *direction = reading ? "read" : "write";
    pdi_put(c, stream, direction,
            list_transfers(c, tr_node_get(entry->node, direction), transfers, !one_condition));
    pdi_put(c, entry->t->streams, name, stream);
}

static void add_streams(const pdi_entry *entry, bool reading) {
    tr_compiler *c = entry->t->c;
    bool on_event = tr_node_get(entry->node, "on_event");
    tr_names by_name = {0};
    tr_list names = {0};
    for (size_t i = 0; i < entry->transfers[reading].count; i++) {
        pdi_transfer *transfer = entry->transfers[reading].items[i];
        const char *name = TR_TEXT(c, "%s%s", entry->name, reading ? "_read" : "");
        if (!on_event) name = TR_TEXT(c, "%s_%s", name, transfer->name->text);
        if (transfer->communicator) name = TR_TEXT(c, "%s_%zu", name, i + 1);
        if (!transfer->communicator)
            transfer->communicator = tr_node_get(entry->node, "communicator");
        tr_list *group = tr_names_find(&by_name, name);
        if (!group) {
            group = TR_SCRATCH(c, tr_list, 1);
            tr_names_add(c, &by_name, name, group);
            tr_list_add(c, &names, (void *)name);
        }
        tr_list_add(c, group, transfer);
    }
    for (size_t i = 0; i < names.count; i++)
        add_stream(entry, names.items[i], tr_names_find(&by_name, names.items[i]), reading);
}

void pdi_entry_close(pdi_entry *entry) {
    add_streams(entry, false);
    add_streams(entry, true);
}
