/* decl_netcdf. */
#include "strategy/pdi/translate.h"

#include <inttypes.h>
#include <string.h>

static const char *const entry_keys[] = {"file",    "on_event",  "when",  "communicator",
                                         "groups",  "variables", "write", "read",
                                         "deflate", "logging",   NULL};
static const char *const transfer_keys[] = {"variable", "when", "variable_selection", "size_of",
                                            NULL};
static const char *const variable_keys[] = {"dimensions", "attributes", "deflate", "chunking",
                                            NULL};

/* A variable's own type, or NULL if it takes the data's. */
static tr_node *type_of(tr_compiler *c, tr_node *variable) {
    if (tr_node_is_empty(variable)) return NULL;
    if (variable->kind != TR_NODE_MAP) return variable;
    return tr_node_get(variable, "type") ? pdi_copy(c, variable, variable, variable_keys) : NULL;
}

/* On reading, only an attribute that is a reference has somewhere to go. */
static void add_attributes(tr_compiler *c, tr_node *into, const char *prefix, const tr_node *owner,
                           bool reading) {
    const tr_node *given = pdi_get(c, owner, "attributes", TR_NODE_MAP);
    for (size_t i = 0; given && i < given->count; i++) {
        const char *text = given->items[i]->text;
        if (reading && (*text != '$' || strpbrk(text + 1, "$(+-*/% :"))) continue;
        pdi_put_key(c, into, pdi_text(c, given->keys[i], "%s%s", prefix, given->keys[i]->text),
                    pdi_value(c, given->items[i]));
    }
}

static tr_node *dimensions_of(tr_compiler *c, const pdi_transfer *transfer,
                              const tr_node *declaration, int ndims) {
    tr_node *given = tr_node_get(declaration, "dimensions");
    if (given || ndims <= 0) return given;
    const tr_node *stored = tr_node_get(transfer->native, "as");
    const char *name = (stored ? stored : transfer->name)->text, *slash = strrchr(name, '/');
    tr_node *names = pdi_list(c, transfer->details);
    /* The empty text ends a reference that the name may end in. */
    for (int d = 0; d < ndims; d++)
        pdi_append(c, names,
                   pdi_text(c, names, "%s%s_%d", slash ? slash + 1 : name,
                            strchr(name, '$') ? "$(\"\")" : "", d));
    return names;
}

static void add_compression(const pdi_entry *entry, tr_node *native, const tr_node *declaration) {
    tr_compiler *c = entry->t->c;
    tr_node *deflate = tr_node_get(declaration, "deflate");
    if (!deflate) deflate = tr_node_get(entry->node, "deflate");
    int64_t level = pdi_constant(c, deflate, 0);
    if (level <= 0) return;
    tr_node *compress = pdi_map(c, deflate);
    pdi_put(c, compress, "level", pdi_text(c, deflate, "%" PRId64, level));
    pdi_put(c, compress, "chunk", tr_node_get(declaration, "chunking"));
    pdi_put(c, native, "compress", compress);
}

static bool has_unlimited(const pdi_shape *shape) {
    for (int d = 0; d < shape->ndims; d++)
        if (strcmp(shape->sizes->items[d]->text, "0") == 0) return true;
    return false;
}

static void add_selection(tr_compiler *c, const pdi_transfer *transfer, const pdi_shape *data,
                          const pdi_shape *variable, bool typed, bool reading) {
    tr_node *selection = tr_node_get(transfer->details, "variable_selection");
    if (selection) pdi_note_keys(c, selection, WORDS("start", "subsize"), NULL);
    if (!selection && (!typed || variable->ndims <= 0)) return;
    tr_node *into = pdi_map(c, selection ? selection : transfer->details);
    tr_node *size = tr_node_get(selection, "subsize");
    bool grows = typed && has_unlimited(variable);
    if (!size && typed && !grows && !selection && data->ndims != variable->ndims)
        size = variable->subsizes;
    if (!reading && variable->ndims > 0) pdi_put(c, into, "shape", variable->subsizes);
    if (!reading && grows) pdi_put_word(c, into, "grows", "true");
    pdi_put(c, into, "start", tr_node_get(selection, "start"));
    pdi_put(c, into, "size", size);
    pdi_put(c, transfer->native, "into", into);
}

static void place(pdi_entry *entry, const pdi_transfer *transfer, tr_node *declaration,
                  bool reading) {
    tr_compiler *c = entry->t->c;
    tr_node *native = transfer->native, *type = type_of(c, declaration);
    pdi_shape data = pdi_shape_of_name(entry->t, transfer->name->text);
    pdi_shape variable = type ? pdi_shape_of(entry->t, type) : data;
    add_selection(c, transfer, &data, &variable, type != NULL, reading);
    tr_node *attributes = pdi_map(c, transfer->details);
    add_attributes(c, attributes, "", declaration, reading);
    if (attributes->count) pdi_put(c, native, "attributes", attributes);
    if (reading) return;
    if (variable.kind != data.kind) pdi_put(c, native, "type", variable.element);
    pdi_put(c, native, "dimensions", dimensions_of(c, transfer, declaration, variable.ndims));
    pdi_put(c, native, "type_name", tr_node_get(variable.element_definition, "+decl_netcdf.type"));
    if (declaration && variable.ndims != 0) add_compression(entry, native, declaration);
}

static const char *path_pattern(tr_compiler *c, const char *path) {
    path += *path == '/';
    char *pattern = TR_SCRATCH(c, char, 2 * strlen(path) + sizeof "/?");
    for (char *end = stpcpy(pattern, "/?"); *path; *end++ = *path++)
        if (strchr(".[()*+?{|^$\\", *path)) *end++ = '\\';
    return pattern;
}

static void declare_variables(pdi_entry *entry) {
    tr_compiler *c = entry->t->c;
    entry->declared = pdi_get(c, entry->node, "variables", TR_NODE_MAP);
    size_t count = entry->declared ? entry->declared->count : 0;
    entry->patterns = TR_SCRATCH(c, const char *, count);
    for (size_t i = 0; i < count; i++) {
        tr_node *variable = entry->declared->items[i], *type = type_of(c, variable);
        entry->patterns[i] = path_pattern(c, entry->declared->keys[i]->text);
        if (type)
            tr_list_add(c, &c->other_types, type);
        else
            pdi_note_keys(c, variable, variable_keys, WORDS("type"));
    }
}

static void add_group_attributes(const pdi_entry *entry, bool reading) {
    tr_compiler *c = entry->t->c;
    const tr_node *groups = pdi_get(c, entry->node, "groups", TR_NODE_MAP);
    tr_node *attributes = pdi_map(c, entry->node);
    for (size_t i = 0; groups && i < groups->count; i++) {
        const char *path = groups->keys[i]->text + strspn(groups->keys[i]->text, "/");
        bool closed = !*path || path[strlen(path) - 1] == '/';
        pdi_note_keys(c, groups->items[i], WORDS("attributes"), NULL);
        add_attributes(c, attributes, TR_TEXT(c, "%s%s", path, closed ? "" : "/"), groups->items[i],
                       reading);
    }
    if (attributes->count) pdi_put(c, entry->extra[reading], "attributes", attributes);
}

static void add_transfer(pdi_entry *entry, pdi_transfer *transfer, bool reading) {
    tr_compiler *c = entry->t->c;
    const tr_node *details = transfer->details;
    pdi_note_keys(c, details, transfer_keys, NULL);
    transfer->native = pdi_map(c, details);
    transfer->when = pdi_get(c, details, "when", TR_NODE_SCALAR);
    pdi_put(c, transfer->native, "size_of", tr_node_get(details, "size_of"));
    if (transfer->native->count)
        pdi_add_transfer(entry, transfer, reading);
    else
        pdi_add_variable(entry, *transfer, pdi_get(c, details, "variable", TR_NODE_SCALAR),
                         reading);
}

void pdi_translate_netcdf(pdi_translation *t, tr_node *config) {
    for (size_t i = 0; i < tr_node_count(config); i++) {
        pdi_entry *entry = pdi_entry_open(t, tr_node_item(config, i), "decl_netcdf", i, entry_keys);
        if (!entry) continue;
        entry->place = place;
        entry->when = pdi_get(t->c, entry->node, "when", TR_NODE_SCALAR);
        declare_variables(entry);
        pdi_put_word(t->c, entry->extra[0], "exists", "update");
        for (int reading = 0; reading < 2; reading++) {
            add_group_attributes(entry, reading);
            tr_list transfers = pdi_read_transfers(entry, reading, transfer_keys);
            for (size_t k = 0; k < transfers.count; k++)
                add_transfer(entry, transfers.items[k], reading);
        }
        pdi_entry_close(entry);
    }
}
