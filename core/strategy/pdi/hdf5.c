/* decl_hdf5. */
#include "strategy/pdi/translate.h"

#include <inttypes.h>
#include <string.h>

static const char *const entry_keys[] = {"file",     "on_event", "when",      "communicator",
                                         "datasets", "write",    "read",      "collision_policy",
                                         "deflate",  "fletcher", "subfiling", "logging",
                                         NULL};
static const char *const transfer_keys[] = {
    "dataset",           "when",       "communicator",     "memory_selection",
    "dataset_selection", "attributes", "chunking",         "deflate",
    "fletcher",          "mpio",       "collision_policy", "attribute",
    "size_of",           NULL};

typedef struct policy {
    const char *exists;
    bool warns;
} policy;

static policy policy_of(tr_compiler *c, const tr_node *map) {
    static const char *const names[] = {
        "write_into", "write_into_and_warn", "replace", "replace_and_warn",
        "skip",       "skip_and_warn",       "error",   NULL};
    static const char *const natives[] = {"update", "replace", "skip", "error"};
    const tr_node *given = tr_node_get(map, "collision_policy");
    int chosen = given ? pdi_choose(c, given, names) : 0;
    return (policy){natives[chosen < 0 ? 0 : chosen / 2], chosen > 0 && chosen % 2};
}

static void put_policy(tr_compiler *c, tr_node *map, policy chosen) {
    pdi_put_word(c, map, "exists", chosen.exists);
    if (chosen.warns) pdi_put_word(c, map, "warn_if_exists", "true");
}

/* Replacing the file for each of several variables would keep only the last. */
static bool renews(const pdi_entry *entry) {
    const tr_node *write = tr_node_get(entry->node, "write");
    return !tr_node_get(entry->node, "on_event") && write && write->count > 1 &&
           strcmp(policy_of(entry->t->c, entry->node).exists, "replace") == 0;
}

static tr_node *selection_of(tr_compiler *c, const tr_node *details, const char *key) {
    tr_node *selection = tr_node_get(details, key);
    if (selection) pdi_check_keys(c, selection, WORDS("size", "start"), NULL);
    return pdi_copy(c, details, selection, NULL);
}

static bool starts_at_origin(const tr_node *selection) {
    tr_node *start = tr_node_get(selection, "start");
    for (size_t i = 0; i < tr_node_count(start); i++)
        if (strcmp(tr_node_item(start, i)->text, "0") != 0) return false;
    return true;
}

/* The type's attribute wins over the transfer's key, and that over the file's. */
static tr_node *storage_setting(const pdi_entry *entry, const pdi_transfer *transfer,
                                const pdi_shape *shape, const char *key) {
    tr_node *value = tr_node_get(shape->definition, TR_TEXT(entry->t->c, "+decl_hdf5.%s", key));
    if (!value) value = tr_node_get(transfer->details, key);
    return value ? value : tr_node_get(entry->node, key);
}

static void add_storage(const pdi_entry *entry, const pdi_transfer *transfer,
                        const pdi_shape *shape) {
    tr_compiler *c = entry->t->c;
    tr_node *chunk = storage_setting(entry, transfer, shape, "chunking");
    tr_node *deflate = storage_setting(entry, transfer, shape, "deflate");
    int64_t level = pdi_constant(c, deflate, -1);
    bool checksum = pdi_constant(c, storage_setting(entry, transfer, shape, "fletcher"), 0) > 0;
    if (shape->ndims == 0 || (!chunk && level <= 0 && !checksum)) return;
    tr_node *compress = pdi_map(c, transfer->details);
    pdi_put_word(c, compress, "codec", level > 0 ? "deflate" : "none");
    if (level > 0) pdi_put(c, compress, "level", pdi_text(c, deflate, "%" PRId64, level));
    if (level > 0) pdi_put_word(c, compress, "shuffle", "false");
    if (checksum) pdi_put_word(c, compress, "checksum", "true");
    pdi_put(c, compress, "chunk", chunk);
    pdi_put(c, transfer->native, "compress", compress);
}

static void place(pdi_entry *entry, const pdi_transfer *transfer, tr_node *declaration,
                  bool reading) {
    tr_compiler *c = entry->t->c;
    pdi_shape data = pdi_shape_of_name(entry->t, transfer->name->text);
    pdi_shape dataset = declaration ? pdi_shape_of(entry->t, declaration) : data;
    tr_node *into = selection_of(c, transfer->details, "dataset_selection");
    bool sized = tr_node_get(into, "size"), moved = !starts_at_origin(into);
    if (reading) {
        if (into->count || data.ndims != 0) pdi_put(c, transfer->native, "into", into);
        return;
    }
    if (declaration && dataset.ndims > 0) {
        pdi_put(c, into, "shape", dataset.subsizes);
        if (!sized && !moved && data.ndims >= 0 && data.ndims != dataset.ndims)
            pdi_put(c, into, "size", dataset.subsizes);
        pdi_put(c, transfer->native, "into", into);
    } else if ((sized || moved) && tr_node_get(transfer->native, "unless_matches")) {
        pdi_put(c, transfer->native, "into", into); /* It fails if no declaration matches. */
    } else if (sized) {
        tr_warning_at(c, into, "missing-key",
                      "a selection needs the shape of the whole dataset, so this write will fail; "
                      "declare it as an array under `datasets`");
        /* A transfer that depends on its name is checked only when it runs. */
        if (!tr_node_get(transfer->native, "matches"))
            pdi_put_word(c, transfer->native, "matches", ".*");
        pdi_put(c, transfer->native, "into", into);
    } else if (moved) {
        tr_warning_at(
            c, into, "no-effect",
            "`start` is ignored, as in PDI; declare the dataset as an array under `datasets`");
    }
    if (dataset.kind != data.kind) pdi_put(c, transfer->native, "type", dataset.element);
    add_storage(entry, transfer, &dataset);
}

static void add_dataset(pdi_entry *entry, pdi_transfer *transfer, bool reading) {
    tr_compiler *c = entry->t->c;
    const tr_node *details = transfer->details, *mpio = tr_node_get(details, "mpio");
    if (mpio) pdi_choose(c, mpio, WORDS("COLLECTIVE", "INDEPENDENT"));
    tr_node *memory = selection_of(c, details, "memory_selection");
    pdi_shape data = pdi_shape_of_name(entry->t, transfer->name->text);
    if (memory->count && !tr_node_get(memory, "size") && data.ndims > 0)
        pdi_put(c, memory, "size", data.subsizes);
    if (memory->count) pdi_put(c, transfer->native, "memory", memory);
    pdi_put(c, transfer->native, "attributes", pdi_value(c, tr_node_get(details, "attributes")));
    policy own = policy_of(c, details);
    const char *of_file = tr_node_get(entry->extra[0], "exists")->text;
    if (!reading && tr_node_get(details, "collision_policy") &&
        pdi_is_one_of(of_file, WORDS("update", "renew")))
        put_policy(c, transfer->native, own);
    else if (!reading && renews(entry) && !tr_node_get(details, "dataset_selection"))
        pdi_put_word(c, transfer->native, "exists", "replace");
    tr_node *dataset = pdi_get(c, details, "dataset", TR_NODE_SCALAR);
    if (reading) entry->declared = NULL;
    pdi_add_variable(entry, *transfer, dataset, reading);
}

/* `target` is path#name, or a path alone for an attribute named after the data. */
static void add_attribute(pdi_entry *entry, pdi_transfer *transfer, const tr_node *target,
                          bool reading) {
    tr_compiler *c = entry->t->c;
    const char *mark = strrchr(target->text, '#');
    int length = (int)(mark ? (size_t)(mark - target->text) : strlen(target->text));
    if (target == transfer->name) transfer->name = pdi_text(c, target, "%s", mark ? mark + 1 : "");
    if (length && target->text[length - 1] == '/') length--;
    pdi_put(c, transfer->native, "attribute",
            pdi_text(c, target, "%.*s/%s", length, target->text,
                     mark ? mark + 1 : transfer->name->text));
    pdi_add_transfer(entry, transfer, reading);
}

static void add_transfer(pdi_entry *entry, pdi_transfer *transfer, bool reading) {
    tr_compiler *c = entry->t->c;
    const tr_node *details = transfer->details;
    tr_node *attribute = pdi_get(c, details, "attribute", TR_NODE_SCALAR);
    if (!attribute && strchr(transfer->name->text, '#')) attribute = transfer->name;
    pdi_check_keys(c, details, attribute ? WORDS("attribute", "when") : transfer_keys, NULL);
    transfer->native = pdi_map(c, details);
    transfer->when = tr_node_get(details, "when");
    if (!transfer->when) transfer->when = tr_node_get(entry->node, "when");
    transfer->communicator = tr_node_get(details, "communicator");
    if (transfer->communicator && tr_node_get(entry->node, "on_event"))
        tr_error_at(c, transfer->communicator, "conflict",
                    "with `on_event` all transfers share one communicator; move it up to the file");
    if (attribute) {
        add_attribute(entry, transfer, attribute, reading);
    } else if (tr_node_get(details, "size_of")) {
        transfer->when = NULL;
        pdi_put(c, transfer->native, "size_of", tr_node_get(details, "size_of"));
        pdi_add_transfer(entry, transfer, reading);
    } else {
        add_dataset(entry, transfer, reading);
    }
}

static void check_subfiling(tr_compiler *c, const tr_node *node) {
    if (!node) return;
    bool detailed = node->kind == TR_NODE_MAP;
    if (detailed) pdi_check_keys(c, node, WORDS("count", "stripe_size", "policy"), NULL);
    const tr_node *count = detailed ? tr_node_get(node, "count") : node;
    const tr_node *choice = tr_node_get(node, "policy");
    if (choice) pdi_choose(c, choice, WORDS("STOP", "CONTINUE"));
    if (count && strcmp(count->text, "0") != 0)
        tr_warning_at(c, node, "unsupported",
                      "`subfiling` is not supported, so one ordinary file is written; a stream "
                      "with `files: per_node` does the same job");
}

static void translate_entry(pdi_entry *entry) {
    tr_compiler *c = entry->t->c;
    entry->place = place;
    entry->declared = pdi_get(c, entry->node, "datasets", TR_NODE_MAP);
    size_t count = entry->declared ? entry->declared->count : 0;
    entry->patterns = TR_SCRATCH(c, const char *, count);
    for (size_t i = 0; i < count; i++) {
        entry->patterns[i] = pdi_pattern(c, entry->declared->keys[i]);
        tr_list_add(c, &c->other_types, entry->declared->items[i]);
    }
    check_subfiling(c, tr_node_get(entry->node, "subfiling"));
    policy chosen = policy_of(c, entry->node);
    if (renews(entry)) chosen.exists = "renew";
    if (tr_node_get(entry->node, "on_event") && tr_node_count(tr_node_get(entry->node, "read")))
        chosen = (policy){"update", false}; /* What is to be read must stay. */
    put_policy(c, entry->extra[0], chosen);
    for (int reading = 0; reading < 2; reading++) {
        tr_list transfers = pdi_read_transfers(entry, reading, transfer_keys);
        for (size_t i = 0; i < transfers.count; i++)
            add_transfer(entry, transfers.items[i], reading);
    }
    pdi_entry_close(entry);
}

void pdi_translate_hdf5(pdi_translation *t, tr_node *config) {
    for (size_t i = 0; i < tr_node_count(config); i++) {
        pdi_entry *entry = pdi_entry_open(t, tr_node_item(config, i), "decl_hdf5", i, entry_keys);
        if (entry) translate_entry(entry);
    }
}
