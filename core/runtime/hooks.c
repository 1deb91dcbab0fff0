/* The life of hooks, and the services that <tailrace/hook.h> offers them. */
#include "runtime/device.h"

#include "base/type.h"

#include <string.h>

static void enter(tr_io *io) { io->hook_depth++; }

static tr_status leave(tr_io *io, tr_status rc, const char *name, tr_error *err) {
    if (--io->hook_depth == 0) tr_arena_reset(&io->hook_arena);
    TR_ALSO(rc, err, tr_host_copies_return(io, next));
    if (rc == TR_OK) return TR_OK;
    err->status = rc;
    return tr_fail_within(err, "plugin '%s'", name);
}

tr_status tr_hooks_open(tr_io *io, tr_error *err) {
    const tr_strategy *strategy = io->strategy;
    io->hooks = TR_NEW(&io->arena, tr_running_hook, strategy->hook_count);
    tr_status rc = io->hooks ? TR_OK : tr_fail_memory(err);
    for (size_t i = 0; rc == TR_OK && i < strategy->hook_count; i++) {
        const tr_hook_spec *spec = &strategy->hooks[i];
        const tr_plugin *plugin = NULL;
        rc = tr_plugin_find(tr_plugin_search_of(io), spec->info->name, &plugin, err);
        if (rc != TR_OK) break;
        io->hooks[i].hook = plugin->hook;
        enter(io);
        rc = leave(io, plugin->hook->init(io, spec->settings, &io->hooks[i].state, err),
                   spec->info->name, err);
        io->hook_count += rc == TR_OK;
    }
    return rc;
}

tr_status tr_hooks_run(tr_io *io, bool stop, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; i < io->hook_count; i++) {
        const tr_running_hook *running = &io->hooks[i];
        tr_status (*run)(tr_io *, void *, tr_error *) =
            stop ? running->hook->stop : running->hook->start;
        if (!run) continue;
        enter(io);
        TR_ALSO(rc, err,
                leave(io, run(io, running->state, next), io->strategy->hooks[i].info->name, next));
    }
    return rc;
}

void tr_hooks_close(tr_io *io) {
    while (io->hook_count > 0) {
        const tr_running_hook *running = &io->hooks[--io->hook_count];
        if (running->hook->destroy) running->hook->destroy(running->state);
    }
}

tr_status tr_evaluate(tr_io *io, const tr_expr *expr, tr_value *value, tr_error *err) {
    return tr_expr_value(expr, &io->scope, &io->hook_arena, value, err);
}

tr_status tr_evaluate_integer(tr_io *io, const tr_expr *expr, int64_t *value, tr_error *err) {
    return tr_expr_integer(expr, &io->scope, value, err);
}

tr_status tr_evaluate_text(tr_io *io, const tr_expr *expr, const char **text, tr_error *err) {
    return tr_expr_text(expr, &io->scope, &io->hook_arena, text, err);
}

tr_status tr_evaluate_into(tr_io *io, const tr_expr *expr, tr_value target, tr_error *err) {
    return tr_expr_assign(expr, &io->scope, &io->hook_arena, target, err);
}

tr_status tr_value_of(tr_io *io, const char *text, tr_value *value, tr_error *err) {
    tr_name *name = NULL;
    tr_status rc = tr_name_for(io, text, &name, err);
    /* Its type is a row of pointers, which would pass for one element of each block. */
    if (rc == TR_OK && name->symbol && name->symbol->global.kind == TR_GLOBAL_BLOCKS)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' consists of blocks, which have no one value; write it with a stream, "
                       "or get its pointers with tr_access in C",
                       text);
    return rc == TR_OK ? tr_name_host_value(io, name, TR_FOR_HOOK, value, err) : rc;
}

tr_status tr_type_of(tr_io *io, const char *text, const tr_type **type, tr_error *err) {
    const tr_name *name = tr_registry_find(&io->names, text);
    if (!name || !name->symbol || !name->symbol->type)
        return tr_fail(err, TR_ERR_VALUE, "'%s' has no type; declare it under `data` or `metadata`",
                       text);
    if (io->hook_depth == 0) tr_arena_reset(&io->hook_arena);
    return tr_type_evaluate(name->symbol->type, &io->scope, &io->hook_arena, type, err);
}

static bool has_backend(const tr_strategy *strategy, const tr_action *action, const char *backend) {
    for (size_t i = 0; i < strategy->stream_count; i++)
        if (strategy->streams[i].settings == action->settings)
            return strcmp(strategy->streams[i].backend->name, backend) == 0;
    return false;
}

double tr_seconds_in(tr_io *io, const char *name) {
    for (size_t i = 0; i < io->strategy->hook_count; i++)
        if (strcmp(io->strategy->hooks[i].info->name, name) == 0) return io->hooks[i].seconds;
    double seconds = -1;
    for (const tr_action *action = io->actions; action; action = action->next)
        if (strcmp(action->name, name) == 0 || has_backend(io->strategy, action, name))
            seconds = (seconds < 0 ? 0 : seconds) + action->stats.blocked_seconds;
    return seconds;
}

tr_mode tr_mode_of(tr_io *io, const char *text) {
    const tr_name *name = tr_registry_find(&io->names, text);
    const tr_shared_buffer *owner = name ? tr_name_owner(name) : NULL;
    return owner ? owner->mode : TR_NONE;
}

tr_status tr_dense_type(tr_io *io, const tr_type *type, const tr_type **dense, tr_error *err) {
    return tr_stored_type(&io->hook_arena, type, TR_OPAQUE, dense, err);
}

tr_status tr_copy_value(tr_value to, tr_value from, tr_error *err) {
    bool risky = false;
    if (!to.writable) return tr_fail(err, TR_ERR_STATE, "it is read-only; share it for input");
    tr_status rc = tr_convertible(to.type, from.type, &risky, err);
    if (rc != TR_OK || to.type->bytes == 0 || from.type->bytes == 0) return rc;
    return tr_convert((tr_row){to.data, to.type, 0}, (tr_row){from.data, from.type, 0}, 1, 0, err);
}

tr_status tr_share_value(tr_io *io, const char *text, tr_value value, tr_error *err) {
    return tr_share_value_as(io, text, value, value.writable ? TR_INOUT : TR_OUT, err);
}

tr_status tr_share_value_as(tr_io *io, const char *text, tr_value value, tr_mode mode,
                            tr_error *err) {
    tr_name *name = NULL;
    tr_status rc = tr_name_for(io, text, &name, err);
    if (rc != TR_OK) return rc;
    bool was_shared = name->was_shared; /* A hook's alias is not the application's slip. */
    rc = tr_name_share(io, name, (tr_shared_buffer){.data = value.data, .mode = mode}, NULL,
                       value.type, err);
    name->was_shared = was_shared;
    return rc;
}
