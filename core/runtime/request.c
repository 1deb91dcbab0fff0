/* Evaluating a stream as a whole: its file, attributes and transfers. */
#include "runtime/evaluate.h"

#include "runtime/device.h"
#include "strategy/describe.h"

#include <stdlib.h>
#include <string.h>

tr_request tr_request_begin(tr_io *io) {
    io->firing++;
    tr_arena_reset(&io->request_arena);
    return (tr_request){.arena = &io->request_arena, .path = "nowhere"};
}

/* Without an `object`, a name "a/b" is attribute b of object a. */
static tr_status make_wanted(tr_io *io, const char *object, const char *name, tr_value value,
                             tr_attribute_request *wanted, tr_error *err) {
    tr_arena *arena = &io->request_arena;
    const char *slash = object ? NULL : strrchr(name, '/');
    wanted->name = slash ? slash + 1 : name;
    wanted->object =
        object ? object : tr_arena_printf(arena, "/%.*s", slash ? (int)(slash - name) : 0, name);
    if (!wanted->object) return tr_fail_memory(err);
    if (!value.writable)
        return tr_fail(err, TR_ERR_STATE,
                       "its value is not shared for input; use tr_import or tr_exchange");
    tr_status rc = tr_view_make(arena, value.data, value.type, NULL, NULL, &wanted->view, err);
    return rc == TR_OK ? tr_view_find_device(&io->gpus, &wanted->view, err) : rc;
}

static tr_status want(tr_io *io, const tr_stream_spec *spec, const char *object,
                      const tr_setting *attributes, tr_attribute_request *wanted, size_t *count,
                      tr_error *err) {
    for (size_t i = 0; i < attributes->count; i++) {
        const tr_setting *a = &attributes->items[i];
        tr_value value;
        tr_status rc = tr_expr_value(a->expr, &io->scope, &io->request_arena, &value, err);
        if (rc == TR_OK) tr_host_copy_trace(io, &value);
        if (rc == TR_OK && !value.writable && spec->lenient) continue;
        const char *key = NULL;
        if (rc == TR_OK) rc = tr_attribute_name(io, a, &key, err);
        if (rc == TR_OK) rc = make_wanted(io, object, key, value, &wanted[(*count)++], err);
        if (rc != TR_OK) return tr_fail_within(err, "attribute '%s'", a->key);
    }
    return TR_OK;
}

static void drop_owned(void *context, tr_status status) {
    (void)status;
    for (tr_owned_buffer **owned = context; *owned; owned++) tr_owned_drop(*owned);
    free(context);
}

/* Without memory for the list, the buffers are simply copied like any other. */
static void take_owned(tr_io *io, tr_request *request) {
    size_t count = 0;
    for (tr_item *item = request->items; item < request->items + request->item_count; item++) {
        tr_name *name = tr_registry_find(&io->names, item->symbol);
        if (name->depth == 0 || !name->shared[name->depth - 1].exported ||
            name->shared[name->depth - 1].shape->type->kind == TR_POINTER ||
            name->symbol->global.kind == TR_GLOBAL_BLOCKS)
            continue;
        if (!request->context)
            request->context = calloc(request->item_count + 1, sizeof(tr_owned_buffer *));
        if (!request->context) return;
        request->finished = drop_owned;
        tr_owned_buffer *owned = tr_name_owned(name);
        if (owned) ((tr_owned_buffer **)request->context)[count++] = owned;
        item->owned = owned != NULL;
    }
}

static tr_status evaluate_file(tr_io *io, const tr_stream_spec *spec, tr_attribute_request *wanted,
                               tr_attribute *made, tr_request *request, tr_error *err) {
    const tr_setting *attributes = tr_setting_at(spec->settings, "attributes");
    tr_status rc = spec->file
                       ? tr_expr_text(spec->file, &io->scope, request->arena, &request->path, err)
                       : TR_OK;
    if (rc == TR_OK && (!request->path[0] || request->path[strlen(request->path) - 1] == '/'))
        rc = tr_fail(err, TR_ERR_VALUE, "`file` is '%s', which names no file; correct it",
                     request->path);
    request->one_record = spec->record != NULL;
    if (rc == TR_OK && spec->record)
        rc = tr_expr_integer(spec->record, &io->scope, &request->record, err);
    if (rc != TR_OK) return rc;
    if (spec->reading)
        return want(io, spec, NULL, attributes, wanted, &request->attribute_request_count, err);
    const tr_attribute *own = NULL;
    size_t count = 0;
    rc = tr_attributes_evaluate(io, attributes, NULL, &own, &count, err);
    for (size_t i = 0; rc == TR_OK && i < count; i++) made[request->attribute_count++] = own[i];
    return rc;
}

tr_status tr_condition_evaluate(tr_io *io, const tr_stream_spec *spec, const tr_expr *condition,
                                int64_t *value, tr_error *err) {
    tr_status rc = tr_expr_integer(condition, &io->scope, value, err);
    if (rc != TR_ERR_VALUE || !spec->lenient) return rc;
    /* After a failed share this rank alone may lack the value, and the others would wait. */
    for (size_t i = 0; spec->ranks != TR_RANKS_SELF && i < io->strategy->symbol_count; i++)
        if (io->slots[i]->failure && io->slots[i]->failure->status != TR_OK) return rc;
    tr_log(io, TR_LOG_WARN, "'%s': a condition counts as false: %s", spec->name, err->message);
    *value = 0;
    return TR_OK;
}

/* Why a lenient stream skips the name, or NULL. Data that is not shared at all stays an error. */
static const char *unavailable(const tr_name *name, bool reading) {
    const tr_shared_buffer *owner = tr_name_owner(name);
    if (!owner && (!name->symbol->metadata || (name->failure && name->failure->status != TR_OK)))
        return NULL;
    if (!owner && name->version == 0) return "was never exposed";
    if (reading) return owner && (owner->mode & TR_IN) ? NULL : "is not shared for input";
    return !owner || (owner->mode & TR_OUT) ? NULL : "is not shared for output";
}

static tr_status match_name(tr_io *io, const tr_transfer *transfer, int64_t *selected,
                            tr_error *err) {
    const char *pattern = tr_setting_at(transfer->settings, "matches")->text;
    const tr_setting *others = tr_setting_at(transfer->settings, "unless_matches");
    if (!pattern && !others->count) return TR_OK;
    const char *name = io->slots[transfer->slot]->text, *first = NULL;
    bool matched = true;
    tr_status rc = transfer->as
                       ? tr_expr_text(transfer->as, &io->scope, &io->request_arena, &name, err)
                       : TR_OK;
    if (rc == TR_OK && pattern) rc = tr_pattern_match(pattern, name, &matched, err);
    *selected = matched;
    for (size_t i = 0; rc == TR_OK && i < others->count; i++) {
        rc = tr_pattern_match(others->items[i].text, name, &matched, err);
        if (rc != TR_OK || !matched) continue;
        if (first)
            return tr_fail(err, TR_PDI_INVALID_ACTION,
                           "'%s' matches both '%s' and '%s'; make them differ", name, first,
                           others->items[i].text);
        first = others->items[i].text;
        *selected = 0;
    }
    return rc;
}

tr_status tr_transfer_select(tr_io *io, const tr_stream_spec *spec, const tr_transfer *transfer,
                             int64_t *selected, tr_error *err) {
    const tr_name *name = io->slots[transfer->slot];
    tr_status rc =
        transfer->when ? tr_condition_evaluate(io, spec, transfer->when, selected, err) : TR_OK;
    if (rc == TR_OK && *selected && transfer->settings)
        rc = match_name(io, transfer, selected, err);
    const char *reason = spec->lenient ? unavailable(name, spec->reading) : NULL;
    if (rc != TR_OK || !*selected || !reason) return rc;
    tr_log(io, TR_LOG_WARN, "'%s': '%s' %s, and is skipped", spec->name, name->text, reason);
    *selected = 0;
    return TR_OK;
}

bool tr_request_is_wanted(tr_io *io, const tr_stream_spec *spec) {
    for (size_t i = 0; i < spec->transfer_count; i++) {
        int64_t selected = 1;
        tr_error ignored;
        if (tr_transfer_select(io, spec, &spec->transfers[i], &selected, &ignored) != TR_OK ||
            selected)
            return true;
    }
    return spec->transfer_count == 0;
}

static tr_status add_attribute(tr_io *io, const tr_transfer *transfer, tr_attribute_request *wanted,
                               tr_attribute *made, tr_request *request, tr_error *err) {
    const char *name = NULL;
    tr_value value = {0};
    tr_status rc = tr_transfer_value(io, transfer, wanted != NULL, &value, err);
    if (rc == TR_OK) rc = tr_expr_text(transfer->attribute, &io->scope, request->arena, &name, err);
    if (rc != TR_OK) return tr_fail_within(err, "'%s'", io->slots[transfer->slot]->text);
    name += strspn(name, "/");
    rc = wanted
             ? make_wanted(io, NULL, name, value, &wanted[request->attribute_request_count++], err)
             : tr_attribute_make(request->arena, name, value, TR_OPAQUE,
                                 &made[request->attribute_count++], err);
    return rc == TR_OK ? rc : tr_fail_within(err, "attribute '%s'", name);
}

static tr_status add_item(tr_io *io, const tr_stream_spec *spec, const tr_evaluation *how,
                          const tr_transfer *transfer, tr_request *request, tr_error *err) {
    tr_item *item = &request->items[request->item_count++];
    tr_status rc = how->make ? how->make(how->context, transfer, item, err)
                             : tr_item_evaluate(io, transfer, spec->reading, how->group,
                                                spec->ranks != TR_RANKS_SELF, item, err);
    item->origin = transfer;
    if (spec->lenient) item->variable.flags |= TR_VARIABLE_ADAPTS;
    /* A reader that joins a stream of steps late needs such a variable too. */
    if (transfer->once && (spec->append || spec->reading) && !(spec->backend->traits & TR_STREAMS))
        item->variable.flags |= TR_VARIABLE_FIXED;
    if (transfer - spec->transfers == spec->key_transfer) request->key = item;
    return rc;
}

static tr_status complete_write(tr_io *io, const tr_stream_spec *spec, const tr_evaluation *how,
                                tr_request *request, tr_error *err) {
    size_t count = request->item_count;
    tr_status rc = tr_conventions_apply(spec, request, err);
    if (rc == TR_OK && how->owned_buffers) take_owned(io, request);
    for (tr_item *item = request->items; rc == TR_OK && item < request->items + count; item++) {
        const tr_transfer *transfer = item->origin;
        if (transfer->precision)
            rc = tr_precision_apply(io, transfer, &how->largest_errors[transfer - spec->transfers],
                                    request, item, err);
    }
    return rc;
}

tr_status tr_request_evaluate(tr_io *io, const tr_stream_spec *spec, const tr_evaluation *how,
                              tr_request *request, tr_error *err) {
    size_t attributes = tr_setting_at(spec->settings, "attributes")->count;
    for (const tr_transfer *t = spec->transfers; t < spec->transfers + spec->transfer_count; t++)
        attributes += (t->attribute != NULL) + (spec->reading ? t->attributes->count : 0);
    tr_attribute_request *wanted =
        TR_NEW(request->arena, tr_attribute_request, spec->reading ? attributes : 0);
    tr_attribute *made = TR_NEW(request->arena, tr_attribute, spec->reading ? 0 : attributes);
    request->attribute_requests = wanted;
    request->attributes = made;
    request->items = TR_NEW(request->arena, tr_item, spec->transfer_count + TR_ADDED_ITEMS);
    tr_status rc = request->items && wanted && made ? TR_OK : tr_fail_memory(err);
    for (size_t i = 0; rc == TR_OK && i < spec->transfer_count; i++) {
        const tr_transfer *transfer = &spec->transfers[i];
        int64_t selected = 1;
        if (how->has && !transfer->attribute)
            selected = how->has(how->context, transfer);
        else
            rc = tr_transfer_select(io, spec, transfer, &selected, err);
        if (rc != TR_OK || !selected) continue;
        if (transfer->attribute) {
            rc = add_attribute(io, transfer, spec->reading ? wanted : NULL, made, request, err);
            continue;
        }
        rc = add_item(io, spec, how, transfer, request, err);
        if (rc == TR_OK && spec->reading)
            rc = want(io, spec, request->items[request->item_count - 1].variable.name,
                      transfer->attributes, wanted, &request->attribute_request_count, err);
    }
    if (rc != TR_OK || (tr_request_is_empty(request) && spec->transfer_count > 0 && !how->has))
        return rc;
    if (spec->key_transfer >= 0 && !request->key)
        return tr_fail(err, TR_ERR_VALUE,
                       "every record needs its key; remove the key's own `when`");
    rc = evaluate_file(io, spec, wanted, made, request, err);
    return rc == TR_OK && !spec->reading ? complete_write(io, spec, how, request, err) : rc;
}

tr_item *tr_request_add(tr_request *request, const char *name, tr_kind kind, const void *values,
                        int64_t count) {
    const tr_type *type = tr_scalar_type(kind);
    int64_t *numbers = TR_NEW(request->arena, int64_t, 2);
    void *data = tr_arena_copy(request->arena, values, (size_t)(count * type->bytes));
    if (!name || !numbers || !data) return NULL;
    tr_item *item = &request->items[request->item_count++];
    *item = (tr_item){.symbol = name,
                      .variable = {.name = name, .type = type, .rank = count > 1, .shape = numbers},
                      .view = tr_view_dense(data, type, count, numbers)};
    return item;
}

tr_item *tr_request_find(const tr_request *request, const char *name) {
    TR_EACH_ITEM(item, request) {
        if (strcmp(item->variable.name + (*item->variable.name == '/'), name) == 0) return item;
    }
    return NULL;
}
