/* Streams and their transfers. stream_checks.c judges how their keys combine. */
#include "base/type.h"
#include "strategy/compiler.h"
#include "strategy/expr_tree.h"
#include "strategy/type_spec.h"

#include <string.h>
#include <strings.h>

static const tr_setting no_attributes = {.key = "attributes"};

typedef struct stream_builder {
    tr_compiler *c;
    tr_node *node;
    tr_stream_spec *stream;
    tr_list transfers, nodes;
    const tr_setting *compress[2]; /* The stream's, for variables in C and in Fortran order. */
    const tr_setting *precision;
} stream_builder;

const tr_setting *tr_compile_compress(tr_compiler *c, const tr_setting *compress,
                                      const tr_node *node, bool fortran) {
    tr_node *sizes = tr_node_get(node, "chunk");
    if (!compress->integer || (tr_setting_is(compress, "codec", "none") && !sizes &&
                               !tr_setting_at(compress, "checksum")->integer))
        return NULL;
    if (!sizes) return compress;
    tr_setting *copy = tr_need(c, tr_arena_copy(c->arena, compress, sizeof *compress));
    copy->items = tr_need(c, tr_arena_copy(c->arena, copy->items, copy->count * sizeof *copy));
    tr_setting *chunk = tr_edit_setting(copy, "chunk");
    tr_dims dims = tr_compile_dims(c, sizes, fortran);
    tr_setting *items = TR_KEEP(c, tr_setting, dims.ndims);
    for (int d = 0; d < dims.ndims; d++)
        items[d] = (tr_setting){.option = chunk->option->item,
                                .where = chunk->where,
                                .given = true,
                                .text = tr_expr_source(dims.at[d]),
                                .expr = dims.at[d]};
    chunk->items = items;
    chunk->count = (size_t)dims.ndims;
    return copy;
}

const char *tr_stored_name(const tr_strategy *strategy, const tr_transfer *transfer) {
    if (!transfer->as) return strategy->symbols[transfer->slot].name;
    return transfer->as->op == TR_OP_STRING ? transfer->as->text : "";
}

static void read_transfer(tr_compiler *c, tr_node *node, bool fortran, tr_transfer *transfer) {
    const tr_setting *settings = tr_read_settings(c, &tr_transfer_option, node);
    const tr_setting *compress = tr_setting_at(settings, "compress");
    const tr_node *memory = tr_node_get(node, "memory"), *into = tr_node_get(node, "into");
    transfer->settings = settings;
    transfer->attribute = tr_setting_at(settings, "attribute")->expr;
    transfer->as = tr_setting_at(settings, "as")->expr;
    transfer->when = tr_setting_at(settings, "when")->expr;
    transfer->size_of = tr_setting_at(settings, "size_of")->expr;
    transfer->stored = (tr_kind)tr_setting_at(settings, "type")->integer;
    transfer->attributes = tr_setting_at(settings, "attributes");
    if (tr_setting_at(settings, "packed")->given)
        transfer->scales = tr_setting_is(settings, "packed", "auto");
    if (compress->given)
        transfer->compress =
            tr_compile_compress(c, compress, tr_node_get(node, "compress"), fortran);
    if (tr_setting_at(settings, "precision")->given)
        transfer->precision = tr_compile_precision(c, node, settings);
    transfer->once = tr_setting_at(settings, "once")->integer;
    transfer->reduce = (tr_reduce)tr_setting_at(settings, "reduce")->integer;
    transfer->memory_start = tr_compile_dims(c, tr_node_get(memory, "start"), fortran);
    transfer->memory_size = tr_compile_dims(c, tr_node_get(memory, "size"), fortran);
    tr_compile_subset(c, node, fortran, transfer);
    const tr_setting *association = tr_setting_at(settings, "association");
    if (association->chosen)
        transfer->association = (tr_association)(TR_ASSOCIATION_POINT + association->integer);
    transfer->level = (int)tr_setting_at(settings, "level")->integer;
    transfer->into = into != NULL;
    transfer->into_shape = tr_compile_dims(c, tr_node_get(into, "shape"), fortran);
    transfer->into_start = tr_compile_dims(c, tr_node_get(into, "start"), fortran);
    transfer->into_size = tr_compile_dims(c, tr_node_get(into, "size"), fortran);
}

/* `details` may be NULL. */
static void add_transfer(stream_builder *b, tr_node *name, tr_node *details) {
    tr_compiler *c = b->c;
    if (!tr_node_expect(c, name, TR_NODE_SCALAR)) return;
    tr_transfer *transfer = TR_SCRATCH(c, tr_transfer, 1);
    *transfer = (tr_transfer){.slot = tr_use_symbol(c, name, name->text),
                              .where = name->where,
                              .scales = !b->stream->lenient,
                              .attributes = &no_attributes,
                              .precision = b->precision};
    bool fortran = transfer->slot >= 0 && c->declarations[transfer->slot].fortran;
    transfer->compress = b->compress[fortran];
    if (details) read_transfer(c, details, fortran, transfer);
    if (transfer->slot < 0) return;
    tr_list_add(c, &b->transfers, transfer);
    tr_list_add(c, &b->nodes, details ? details : name);
}

/* Names, or maps from a name to nothing, one transfer or several. */
static void add_transfers(stream_builder *b, tr_node *list) {
    for (size_t i = 0; i < tr_node_count(list); i++) {
        tr_node *item = tr_node_item(list, i);
        if (item->kind != TR_NODE_MAP) add_transfer(b, item, NULL);
        for (size_t k = 0; item->kind == TR_NODE_MAP && k < item->count; k++) {
            const char *key = item->keys[k]->text;
            size_t count = tr_node_count(item->items[k]);
            if (tr_find_field(tr_stream_option.fields, key) &&
                !tr_names_find(&b->c->symbols, key)) {
                tr_error_at(b->c, item->keys[k], "unknown-key",
                            "unknown name '%s'; as a key it belongs one level up: indent it less",
                            key);
                continue;
            }
            if (!count) add_transfer(b, item->keys[k], NULL);
            for (size_t t = 0; t < count; t++)
                add_transfer(b, item->keys[k], tr_node_item(item->items[k], t));
        }
    }
}

/* An array that the mesh names is written, also if it is not listed. A transfer of it that says
 * nothing of its `association` gives its settings. */
static void add_geometry(stream_builder *b) {
    const tr_setting *kind = tr_setting_at(b->stream->settings, "mesh.kind");
    if (!kind->chosen || b->stream->reading) return;
    b->stream->mesh = (tr_mesh_kind)(TR_MESH_IMAGE + kind->integer);
    b->stream->derives = true;
    for (tr_association role = TR_ASSOCIATION_X; role < TR_ASSOCIATIONS; role++) {
        tr_node *name = tr_mesh_member(b->node, role);
        const tr_declaration *declared = name ? tr_names_find(&b->c->symbols, name->text) : NULL;
        if (!declared) continue;
        tr_transfer *found = NULL;
        for (size_t i = 0; !found && i < b->transfers.count; i++) {
            tr_transfer *t = b->transfers.items[i];
            if (t->slot == declared->slot && !t->association) found = t;
        }
        if (!found) add_transfer(b, name, NULL);
        if (!found) found = b->transfers.items[b->transfers.count - 1];
        found->association = role;
        if (!tr_setting_at(found->settings, "precision")->given) found->precision = NULL;
    }
}

static void check_trigger(const stream_builder *b) {
    tr_transfer *const *transfers = (tr_transfer *const *)b->transfers.items;
    for (size_t i = 1; !b->stream->event_count && i < b->transfers.count; i++) {
        if (transfers[i]->slot == transfers[0]->slot) continue;
        tr_error_at(b->c, b->node, "missing-key",
                    "`on_event` is missing; a stream of several variables needs an event at which "
                    "all are shared");
        return;
    }
}

static bool is_number(const tr_type_spec *type) {
    return !type || tr_kind_is_integer_or_real(type->kind);
}

static void add_key(stream_builder *b) {
    const tr_setting *key = tr_setting_at(b->stream->settings, "append.key");
    if (!key->text || b->stream->reading) return;
    tr_node *node = tr_node_get(tr_node_get(b->node, "append"), "key");
    const tr_symbol *symbol = &b->c->strategy->symbols[key->integer];
    if (!is_number(symbol->type) || symbol->global.kind != TR_GLOBAL_NONE)
        tr_error_at(b->c, node, "bad-value",
                    "'%s' cannot be a key; use one number that all ranks share, such as the step",
                    symbol->name);
    b->stream->key_slot = (int)key->integer;
    if (b->stream->period.unit) return; /* It is the clock, and `time` is the key. */
    tr_transfer *const *transfers = (tr_transfer *const *)b->transfers.items;
    size_t index = 0;
    while (index < b->transfers.count && transfers[index]->slot != key->integer) index++;
    if (index == b->transfers.count)
        add_transfer(b, node, NULL);
    else if (transfers[index]->when)
        tr_error_at(b->c, tr_node_near(b->nodes.items[index], "when"), "conflict",
                    "every record needs its key; move this `when` up to the stream");
    b->stream->key_transfer = (int)index;
}

static void compile_communicator(const stream_builder *b) {
    tr_stream_spec *stream = b->stream;
    const tr_setting *setting = tr_setting_at(stream->settings, "communicator");
    tr_node *node = tr_node_get(b->node, "communicator");
    if (setting->chosen) stream->ranks = (tr_ranks)setting->integer;
    if (setting->chosen || !setting->text) return;
    stream->ranks = TR_RANKS_NAMED;
    if (*setting->text != '$') {
        tr_guess guess = {.word = setting->text};
        tr_guess_offer(&guess, "world");
        tr_guess_offer(&guess, "self");
        tr_unknown(b->c, node, "bad-value", "communicator", &guess, "use world, self or $NAME");
        return;
    }
    stream->communicator = tr_compile_expr(b->c, node, TR_AS_VALUE);
    if (!stream->communicator) return;
    int slot = tr_expr_reference(stream->communicator);
    /* The type of an element or a member is checked when the stream fires. */
    bool is_whole = stream->communicator->op == TR_OP_SYMBOL;
    const tr_type_spec *type = is_whole ? b->c->strategy->symbols[slot].type : NULL;
    if (slot < 0 ||
        (type && type->kind != TR_OPAQUE && type->kind != TR_INT32 && type->kind != TR_INT64))
        tr_error_at(b->c, node, "bad-value",
                    "'%.200s' is not a communicator; declare it as MPI_Comm or MPI_Comm_f",
                    setting->text + 1);
}

static void compile_backend(const stream_builder *b, tr_setting *settings, bool misspelt) {
    tr_compiler *c = b->c;
    tr_setting *name = tr_edit_setting(settings, "backend");
    const tr_setting *file = tr_setting_at(settings, "file");
    const tr_plugin_info *backend = NULL;
    if (name->text) {
        backend = tr_resolve_plugin(c, tr_node_get(b->node, "backend"), TR_PLUGIN_BACKEND);
    } else if (!name->given && file->text) {
        backend = tr_backend_for(c, file->text, b->node, &b->transfers);
        if (!backend && !misspelt)
            tr_error_at(c, tr_node_get(b->node, "file"), "missing-key",
                        "the file's extension selects no backend; end it in .h5, .nc, .zarr, "
                        ".vtkhdf, .bp or .bin, or add `backend`");
    }
    if (!file->given && !misspelt && !(backend && strcmp(backend->name, "null") == 0))
        tr_error_at(c, b->node, "missing-key", "`file` is missing; add it, or use `backend: null`");
    if (!backend) return;
    b->stream->backend = backend = tr_backend_with_engine(backend, b->node);
    name->text = backend->name;
    tr_read_plugin_options(c, backend, tr_node_get(b->node, "options"),
                           tr_edit_setting(settings, "options"));
}

static void compile_events(const stream_builder *b) {
    const tr_setting *list = tr_setting_at(b->stream->settings, "on_event");
    const char **events = TR_KEEP(b->c, const char *, list->count);
    tr_names seen = {0};
    b->stream->events = events;
    for (size_t i = 0; i < list->count; i++) {
        const char *event = list->items[i].text ? list->items[i].text : "";
        if (!tr_names_add(b->c, &seen, event, events)) events[b->stream->event_count++] = event;
    }
    if (list->given && !list->count)
        tr_error_at(b->c, tr_node_near(b->node, "on_event"), "bad-value",
                    "`on_event` is empty; name an event, or remove the key");
}

static bool has_unknown_key(const tr_node *node) {
    for (size_t i = 0; i < node->count; i++)
        if (!tr_find_field(tr_stream_option.fields, node->keys[i]->text)) return true;
    return false;
}

static void compile_stream(tr_compiler *c, tr_node *node, tr_stream_spec *stream) {
    if (!tr_node_expect(c, node, TR_NODE_MAP)) return;
    tr_setting *settings = tr_read_settings(c, &tr_stream_option, node);
    /* A key that seems to be missing is then most likely the misspelt one. */
    bool misspelt = has_unknown_key(node);
    tr_node *write = tr_node_get(node, "write"), *read = tr_node_get(node, "read");
    stream->settings = settings;
    stream->when = tr_setting_at(settings, "when")->expr;
    stream->file = tr_setting_at(settings, "file")->expr;
    stream->record = tr_setting_at(settings, "record")->expr;
    stream->lenient = tr_setting_at(settings, "lenient")->integer;
    stream->reading = read && !write;
    tr_compile_period(c, node, stream);
    stream->append = tr_setting_at(settings, "append")->integer || stream->period.unit;
    stream->timed = !stream->reading && (stream->period.unit || (stream->append && c->has_clock));
    if (stream->append)
        stream->record_dimension = tr_setting_at(settings, "append.dimension")->text;

    stream_builder b = {.c = c,
                        .node = node,
                        .stream = stream,
                        .precision = tr_compile_precision(c, node, settings)};
    for (int order = 0; !stream->reading && order < 2; order++)
        b.compress[order] = tr_compile_compress(c, tr_setting_at(settings, "compress"),
                                                tr_node_get(node, "compress"), order);
    compile_events(&b);
    compile_communicator(&b);
    if (read && write)
        tr_error_at(c, tr_node_near(node, "read"), "conflict",
                    "a stream either reads or writes; move `read` to a stream of its own");
    size_t errors = c->error_count;
    add_transfers(&b, write ? write : read);
    add_geometry(&b);
    if (!b.transfers.count && !misspelt && c->error_count == errors)
        tr_error_at(c, node, "missing-key",
                    "the stream has no variables; name some under `write` or `read`");
    if (!misspelt) check_trigger(&b);
    add_key(&b);
    compile_backend(&b, settings, misspelt);

    tr_transfer *transfers = TR_KEEP(c, tr_transfer, b.transfers.count);
    for (size_t i = 0; i < b.transfers.count; i++)
        transfers[i] = *(const tr_transfer *)b.transfers.items[i];
    stream->transfers = transfers;
    stream->transfer_count = b.transfers.count;
    tr_check_stream(c, node, stream, &b.nodes);
    tr_check_subsets(c, stream, &b.nodes);
    tr_check_mesh(c, node, stream, &b.nodes);
    tr_check_times(c, node, stream, &b.nodes);
    tr_check_precision(c, node, stream, &b.nodes);
}

void tr_compile_streams(tr_compiler *c, const tr_node *streams) {
    if (!streams) return;
    tr_stream_spec *specs = TR_KEEP(c, tr_stream_spec, streams->count);
    c->strategy->streams = specs;
    c->strategy->stream_count = streams->count;
    for (size_t i = 0; i < streams->count; i++) {
        specs[i] = (tr_stream_spec){.name = streams->keys[i]->text,
                                    .where = streams->keys[i]->where,
                                    .key_transfer = -1,
                                    .key_slot = -1};
        compile_stream(c, streams->items[i], &specs[i]);
    }
    tr_check_shared_files(c, streams);
}
