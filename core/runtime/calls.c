/* The calls that an application makes in its time loop. One that triggers nothing allocates nothing
 * and sends no message. */
#include "runtime/device.h"

#include <stdlib.h>
#include <string.h>

static tr_shared_buffer shared_of(void *buffer, tr_mode mode, const tr_buffer *layout) {
    bool complete = layout && layout->size >= sizeof *layout;
    return (tr_shared_buffer){.data = buffer,
                              .mode = mode,
                              .deleter = complete ? layout->deleter : NULL,
                              .context = complete ? layout->context : NULL};
}

tr_status tr_share_as(tr_io *io, const char *text, void *buffer, tr_mode mode,
                      const tr_buffer *layout) {
    tr_error err;
    tr_name *name = NULL;
    tr_status rc = tr_name_for(io, text, &name, &err);
    if (rc == TR_OK)
        rc = tr_name_share(io, name, shared_of(buffer, mode, layout), layout, NULL, &err);
    return tr_return(io, rc, &err);
}

tr_status tr_share(tr_io *io, const char *name, void *buffer, tr_mode mode) {
    return tr_share_as(io, name, buffer, mode, NULL);
}

static tr_status end_share(tr_io *io, const char *text, bool release) {
    tr_error err;
    tr_name *name = NULL;
    tr_status rc = tr_name_for(io, text, &name, &err);
    if (rc == TR_OK) rc = tr_take_back(io, name, release, true, &err);
    return tr_return(io, rc, &err);
}

tr_status tr_reclaim(tr_io *io, const char *name) { return end_share(io, name, false); }
tr_status tr_release(tr_io *io, const char *name) { return end_share(io, name, true); }

static tr_status postpone(tr_io *io, tr_name *name, tr_error *err) {
    if (io->postponed_count == io->postponed_capacity) {
        size_t capacity = 2 * io->postponed_capacity + 16;
        tr_name **postponed = realloc(io->postponed, capacity * sizeof(tr_name *));
        if (!postponed) return tr_fail_memory(err);
        io->postponed = postponed;
        io->postponed_capacity = capacity;
    }
    io->postponed[io->postponed_count++] = name;
    return TR_OK;
}

static __attribute__((noinline)) tr_status lend_briefly(tr_io *io, const char *text,
                                                        tr_shared_buffer shared,
                                                        const tr_buffer *layout) {
    tr_error err;
    tr_name *name = NULL;
    tr_status rc = tr_name_for(io, text, &name, &err);
    if (rc == TR_OK && layout && io->transaction)
        layout = tr_temporary_keep(io, name, layout, &shared);
    if (rc == TR_OK) rc = tr_name_share(io, name, shared, layout, NULL, &err);
    bool shared_now = rc == TR_OK, lasts = io && io->transaction;
    if (shared_now && lasts) rc = postpone(io, name, &err);
    if (shared_now && (!lasts || rc != TR_OK))
        TR_ALSO(rc, &err, tr_take_back(io, name, false, true, next));
    if (rc != TR_OK && lasts && io->transaction_failure.status == TR_OK)
        io->transaction_failure = err;
    return tr_return(io, rc, &err);
}

static __attribute__((noinline)) bool measure_and_remember(tr_io *io, tr_name *name, void *buffer) {
    tr_error ignored;
    tr_shape *shape;
    if (!name->symbol->type || tr_name_shape(io, name, &shape, &ignored) != TR_OK) return false;
    return !name->symbol->metadata ||
           (shape->type->bytes >= 0 &&
            tr_name_remember(io, name, buffer, shape, &ignored) == TR_OK);
}

/* With a constant size, the comparison and the copy are one instruction each. */
static inline __attribute__((always_inline)) bool remember_number(tr_name *name, const void *buffer,
                                                                  size_t bytes) {
    name->version += memcmp(name->cached, buffer, bytes) != 0;
    memmove(name->cached, buffer, bytes);
    return true;
}

/* When no one could see the share, all that is left of it is to check the size, and to remember
 * metadata. False if it takes the long way, which also reports any failure. */
static inline __attribute__((always_inline)) bool expose_unseen(tr_io *io, const char *text,
                                                                void *buffer) {
    if (!io || !text || !buffer || io->transaction || io->catch_all[TR_ON_SHARE] ||
        io->catch_all[TR_ON_RECLAIM])
        return false;
    tr_name *name = tr_registry_recall(&io->names, text);
    if (!name || name->listeners[TR_ON_SHARE] || name->listeners[TR_ON_RECLAIM] || name->failure)
        return false;
    if (!name->symbol) return name->was_shared;
    if (name->cached_shape && name->cached_shape == name->declared &&
        name->symbol->read_count == 0 && name->depth == 0 &&
        tr_gpu_runtimes_know_host(&io->gpus.runtimes, buffer)) {
        if (name->declared->type->bytes == 4) return remember_number(name, buffer, 4);
        if (name->declared->type->bytes == 8) return remember_number(name, buffer, 8);
    }
    return measure_and_remember(io, name, buffer);
}

tr_status tr_expose(tr_io *io, const char *name, const void *buffer) {
    if (expose_unseen(io, name, (void *)buffer)) return TR_OK;
    return lend_briefly(io, name, shared_of((void *)buffer, TR_OUT, NULL), NULL);
}

tr_status tr_expose_as(tr_io *io, const char *name, void *buffer, tr_mode mode,
                       const tr_buffer *layout) {
    if (!layout && mode >= TR_IN && mode <= TR_INOUT && expose_unseen(io, name, buffer))
        return TR_OK;
    return lend_briefly(io, name, shared_of(buffer, mode, layout), layout);
}

tr_status tr_import(tr_io *io, const char *name, void *buffer) {
    return tr_expose_as(io, name, buffer, TR_IN, NULL);
}

tr_status tr_exchange(tr_io *io, const char *name, void *buffer) {
    return tr_expose_as(io, name, buffer, TR_INOUT, NULL);
}

/* For a call that may have no handle, and so no list of the GPU runtimes. */
static void free_if_on_host(void *buffer) {
    tr_gpu_runtimes runtimes = {0};
    if (buffer && (!tr_gpu_runtimes_present(&runtimes) ||
                   tr_gpu_runtimes_find(&runtimes, buffer).kind == TR_MEMORY_HOST))
        free(buffer);
    tr_gpu_runtimes_close(&runtimes);
}

tr_status tr_export(tr_io *io, const char *name, void *buffer) {
    if (!io || !name) free_if_on_host(buffer);
    if (io && name && tr_memory_at(io, buffer) != TR_MEMORY_HOST) {
        tr_buffer refused = {.size = sizeof refused,
                             .refusal = "it belongs to a GPU runtime, so Tailrace cannot free it; "
                                        "use tr_expose, and free it yourself"};
        return tr_expose_as(io, name, buffer, TR_OUT, &refused);
    }
    return lend_briefly(
        io, name,
        (tr_shared_buffer){.data = io && name ? buffer : NULL, .mode = TR_OUT, .exported = true},
        NULL);
}

static __attribute__((noinline)) tr_status fail_state(tr_io *io, const char *message) {
    tr_error err;
    tr_fail(&err, TR_ERR_STATE, "%s", message);
    return tr_failed(io, &err);
}

static const char null_argument[] = "the handle or the event is NULL; check the status of tr_init";

static __attribute__((noinline)) tr_status raise_event(tr_io *io, const tr_name *name,
                                                       const char *event) {
    tr_error err;
    return tr_return(io, tr_trigger_run(io, TR_ON_EVENT, name, event, TR_INOUT, TR_OK, &err), &err);
}

tr_status tr_event(tr_io *io, const char *event) {
    if (!io || !event) return fail_state(io, null_argument);
    const tr_name *name = tr_event_note(io, event);
    if ((!name || !name->listeners[TR_ON_EVENT]) && !io->catch_all[TR_ON_EVENT]) return TR_OK;
    return raise_event(io, name, event);
}

tr_status tr_begin(tr_io *io, const char *event) {
    if (!io || !event) return fail_state(io, null_argument);
    if (io->transaction || io->hook_depth > 0)
        return fail_state(
            io, "a transaction cannot begin inside another, or in a hook; call tr_end first");
    size_t size = strlen(event) + 1;
    if (size > io->event_capacity) {
        tr_error err;
        char *room = realloc(io->event, size);
        if (!room) return tr_return(io, tr_fail_memory(&err), &err);
        io->event = room;
        io->event_capacity = size;
    }
    memcpy(io->event, event, size);
    io->transaction = true;
    io->transactions++;
    io->transaction_failure.status = TR_OK;
    return TR_OK;
}

tr_status tr_end_shares(tr_io *io, tr_status rc, tr_error *err) {
    bool happened = rc == TR_OK;
    while (io->postponed_count > 0) {
        tr_name *name = io->postponed[--io->postponed_count];
        /* What a failed read was to fill holds nothing worth remembering. */
        bool keep = happened || (name->depth > 0 && name->shared[name->depth - 1].mode & TR_OUT);
        TR_ALSO(rc, err, tr_take_back(io, name, false, keep, next));
    }
    if (io->temporaries) tr_temporaries_free(io);
    return rc;
}

tr_status tr_end(tr_io *io) {
    if (!io || !io->transaction)
        return fail_state(io, "no transaction is open; call tr_begin first");
    io->transaction = false;
    tr_error err;
    tr_status rc = io->transaction_failure.status;
    if (rc != TR_OK) err = io->transaction_failure;
    if (io->temporaries) rc = tr_temporaries_check(io, rc, &err);
    rc = tr_trigger_run(io, TR_ON_EVENT, tr_event_note(io, io->event), io->event, TR_INOUT, rc,
                        &err);
    return tr_return(io, tr_end_shares(io, rc, &err), &err);
}

tr_status tr_flush(tr_io *io) {
    if (!io) return fail_state(io, null_argument);
    tr_error err;
    tr_status rc = io->checking ? tr_check_same(&io->world, &err, "called tr_flush") : TR_OK;
    if (rc == TR_OK) rc = tr_actions_progress(io, true, true, &err);
    io->agreed = rc != TR_OK;
    return tr_return(io, rc, &err);
}
