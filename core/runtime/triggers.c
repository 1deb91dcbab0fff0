/* Who listens to a share, a reclaim or an event, and in what order they hear of it. */
#include "runtime/device.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST_HOOKS = 64 };

static tr_status listen_to(tr_io *io, tr_trigger trigger, const char *text, tr_listener wanted,
                           tr_error *err) {
    tr_name *name = text ? tr_registry_add(&io->names, text) : NULL;
    tr_listener *listener = tr_arena_copy(&io->arena, &wanted, sizeof wanted);
    if (!listener || (text && !name)) return tr_fail_memory(err);
    tr_listener **link = name ? &name->listeners[trigger] : &io->catch_all[trigger];
    for (; *link && (wanted.action || !(*link)->action); link = &(*link)->next)
        if (wanted.action && (*link)->action == wanted.action) return TR_OK;
    listener->next = *link;
    *link = listener;
    return TR_OK;
}

tr_status tr_subscribe(tr_io *io, tr_trigger trigger, const char *name, tr_callback callback,
                       void *context, tr_error *err) {
    if ((unsigned)trigger > TR_ON_EVENT || !callback)
        return tr_fail(err, TR_ERR_PLUGIN,
                       "tr_subscribe needs a trigger and a callback; correct the hook");
    tr_listener listener = {.callback = callback, .context = context};
    if (io->hook_count < io->strategy->hook_count) /* That hook's init is running. */
        listener.seconds = &io->hooks[io->hook_count].seconds;
    return listen_to(io, trigger, name, listener, err);
}

tr_status tr_action_listen(tr_action *action, tr_trigger trigger, const char *name, tr_error *err) {
    /* Room for the event's name now: if tr_begin() failed on one rank, the others would wait. */
    tr_io *io = action->io;
    if (trigger == TR_ON_EVENT && strlen(name) >= io->event_capacity) {
        char *room = realloc(io->event, strlen(name) + 1);
        if (!room) return tr_fail_memory(err);
        io->event = room;
        io->event_capacity = strlen(name) + 1;
    }
    return listen_to(io, trigger, name, (tr_listener){.action = action}, err);
}

void tr_action_add(tr_io *io, tr_action *action) {
    tr_action **last = &io->actions;
    while (*last) last = &(*last)->next;
    action->io = io;
    *last = action;
}

static tr_status call_hook(tr_io *io, const tr_listener *listener, const char *text,
                           tr_error *err) {
    if (io->hook_depth == DEEPEST_HOOKS)
        return tr_fail(err, TR_ERR_STATE,
                       "hooks keep triggering one another at '%s'; break the cycle", text);
    bool transaction = io->transaction; /* A hook's own exposes end at once. */
    io->transaction = false;
    io->hook_depth++;
    double before = listener->seconds ? *listener->seconds - tr_seconds() : 0;
    tr_status rc = listener->callback(io, text, listener->context, err);
    if (listener->seconds)
        *listener->seconds = before + tr_seconds(); /* Nested calls count once. */
    if (--io->hook_depth == 0) tr_arena_reset(&io->hook_arena);
    io->transaction = transaction;
    if (rc != TR_OK) err->status = rc;
    if (io->lent_copies) TR_ALSO(rc, err, tr_host_copies_store(io, next));
    return rc;
}

tr_status tr_trigger_run(tr_io *io, tr_trigger trigger, const tr_name *name, const char *text,
                         tr_mode mode, tr_status status, tr_error *err) {
    /* Hooks hear of nothing that did not happen, but actions must not leave other ranks waiting. An
     * action's failure is the same on all its ranks, so it is returned before any local one. */
    tr_status local = status, rc = TR_OK;
    tr_error agreed;
    for (const tr_listener *l = name ? name->listeners[trigger] : NULL; l; l = l->next) {
        if (!l->action) {
            if (status == TR_OK) TR_ALSO(local, err, call_hook(io, l, text, next));
            continue;
        }
        tr_error spare, *own = rc == TR_OK ? &agreed : &spare;
        if (local == TR_OK) local = tr_host_copies_return(io, err);
        if (local != TR_OK) *own = *err;
        tr_status outcome = l->action->fire(l->action, name, mode, local, own);
        if (io->gpus.busy) tr_bounce_forget(&io->gpus);
        if (rc == TR_OK)
            rc = outcome;
        else if (outcome != TR_OK && io->world.rank == 0)
            tr_log(io, TR_LOG_ERROR, "%s", own->message);
    }
    for (const tr_listener *l = io->catch_all[trigger]; status == TR_OK && l; l = l->next)
        TR_ALSO(local, err, call_hook(io, l, text, next));
    if (rc == TR_OK) return local;
    *err = agreed;
    return rc;
}

static tr_status progress_all(tr_io *io, bool world, bool wait, tr_error *err) {
    tr_status rc = TR_OK;
    for (tr_action *action = io->actions; action; action = action->next)
        TR_ALSO(rc, err, action->progress(action, world, wait, next));
    return rc;
}

tr_status tr_actions_progress(tr_io *io, bool world, bool wait, tr_error *err) {
    if (!io->has_background) return TR_OK;
    tr_status rc = progress_all(io, world, wait, err);
    return world ? tr_group_agree(&io->world, rc, err) : rc;
}

tr_status tr_actions_poll(tr_io *io, bool world, tr_error *err) {
    return io->has_background ? progress_all(io, world, false, err) : TR_OK;
}
