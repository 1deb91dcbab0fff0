/* Lending buffers and taking them back: each name has a stack of them. */
#include "runtime/device.h"

#include "base/type.h"

#include <stdlib.h>
#include <string.h>

/* The host copies a temporary, and measures text that has no size, as soon as it is shared. */
static bool is_out_of_reach(tr_io *io, const void *data) {
    if (tr_gpu_runtimes_know_host(&io->gpus.runtimes, data)) return false;
    tr_memory_kind kind = tr_memory_at(io, data);
    if (kind != TR_MEMORY_HOST) return kind == TR_MEMORY_DEVICE;
    tr_error ignored; /* After a fault, a runtime no longer claims its own addresses. */
    if (io->gpus.runtimes.count > 0 &&
        tr_gpu_runtimes_probe(&io->gpus.runtimes, data, &ignored) != TR_OK)
        return true;
    tr_gpu_runtimes_note_host(&io->gpus.runtimes, data);
    return false;
}

static tr_status fail_device_text(tr_error *err) {
    return tr_fail(err, TR_ERR_VALUE, "it is text in GPU memory; copy it to the host");
}

/* Fortran's compilers make no temporaries on a GPU, so there the flag only says that it is small.
 */
static tr_status device_temporary_type(tr_io *io, tr_name *name, const tr_buffer *given,
                                       const tr_type *declared, tr_arena *arena,
                                       tr_shared_buffer *shared, const tr_type **type,
                                       tr_error *err) {
    if (given->element == TR_STRING && given->rank == 0) return fail_device_text(err);
    tr_buffer lasting = *given;
    lasting.flags &= ~(unsigned)TR_BUFFER_TEMPORARY;
    tr_status rc = tr_layout_type(&lasting, declared, arena, shared, type, err);
    if (rc != TR_OK || given->flags & TR_BUFFER_FORTRAN) return rc;
    tr_value value = {shared->data, *type, false};
    rc = tr_name_fetch(io, name, TR_FOR_COPYING, &value, err);
    tr_shared_buffer copied = {.data = value.data, .mode = TR_OUT};
    if (rc == TR_OK) rc = tr_layout_type(given, declared, arena, &copied, type, err);
    if (rc != TR_OK || copied.data == value.data) return rc; /* It is not dense. */
    shared->data = copied.data;
    shared->deleter = copied.deleter;
    return TR_OK;
}

static tr_status shape_for(tr_io *io, tr_name *name, tr_shared_buffer *shared,
                           const tr_buffer *layout, const tr_type *type, tr_shape **shape,
                           tr_error *err) {
    const tr_type *declared = NULL;
    if (layout && tr_layout_check(layout, err) != TR_OK) return err->status;
    if (layout && layout->space != TR_HOST && shared->data &&
        tr_device_check(io, shared->data, err) != TR_OK)
        return err->status;
    bool own_type = type || (layout && layout->flags & TR_BUFFER_OWN_TYPE);
    if (!own_type && name->symbol && name->symbol->type) {
        tr_status rc = tr_name_shape(io, name, shape, err);
        if (rc != TR_OK) return rc;
        declared = (*shape)->type;
        if (!layout && declared->bytes >= 0) return TR_OK;
    }
    *shape = tr_name_spare_shape(name);
    if (!*shape) return tr_fail_memory(err);
    tr_arena *arena = &(*shape)->arena;
    if (declared && name->symbol->global.kind == TR_GLOBAL_BLOCKS && layout &&
        tr_layout_has_blocks(layout))
        return tr_blocks_describe(layout, declared, name->symbol, shared, *shape, err);
    if (declared && declared->bytes < 0 && (!layout || tr_layout_is_untyped(layout))) {
        if (is_out_of_reach(io, shared->data)) return fail_device_text(err);
        /* A string with no size. It keeps its NUL, so that hooks can use it as a C string. */
        type = tr_type_string(arena, shared->data ? (int64_t)strlen(shared->data) + 1 : 1);
    } else if (layout) {
        bool copied = layout->flags & TR_BUFFER_TEMPORARY && shared->mode == TR_OUT;
        tr_status rc =
            copied && is_out_of_reach(io, shared->data)
                ? device_temporary_type(io, name, layout, declared, arena, shared, &type, err)
                : tr_layout_type(layout, declared, arena, shared, &type, err);
        if (rc != TR_OK) return rc;
    } else {
        type = tr_type_copy(arena, type ? type : tr_scalar_type(TR_OPAQUE));
    }
    if (!type) return tr_fail_memory(err);
    tr_shape_set(*shape, type);
    return TR_OK;
}

static tr_status push(tr_name *name, tr_shared_buffer shared, tr_error *err) {
    if (name->depth == name->capacity) {
        tr_shared_buffer *stack =
            realloc(name->shared, (size_t)(2 * name->capacity + 2) * sizeof *stack);
        if (!stack) return tr_fail_memory(err);
        name->shared = stack;
        name->capacity = 2 * name->capacity + 2;
    }
    shared.shape->references++;
    name->shared[name->depth++] = shared;
    return TR_OK;
}

static void dispose(const tr_shared_buffer *shared) {
    if (shared->owned)
        tr_owned_drop(shared->owned);
    else if (shared->deleter)
        shared->deleter(shared->data, shared->context);
    else
        free(shared->data);
}

/* Whoever needs the value later gets this failure, never an older value. */
static tr_status note_failure(tr_name *name, tr_error *err) {
    tr_fail_within(err, "cannot share '%s'", name->text);
    if (!name->failure) name->failure = malloc(sizeof *name->failure);
    if (name->failure) *name->failure = *err;
    if (name->cached_shape) name->cached_shape->references--;
    name->cached_shape = NULL;
    name->version++;
    return err->status;
}

static bool has_action(const tr_name *name, tr_trigger trigger) {
    const tr_listener *listener = name ? name->listeners[trigger] : NULL;
    while (listener && !listener->action) listener = listener->next;
    return listener != NULL;
}

/* The transaction's event sees only the newest buffer of each name. */
static void note_repetition(tr_io *io, tr_name *name) {
    bool repeated = name->transaction == io->transactions;
    name->transaction = io->transactions;
    if (!repeated || name->was_repeated || !name->symbol || has_action(name, TR_ON_SHARE) ||
        !has_action(tr_registry_find(&io->names, io->event), TR_ON_EVENT))
        return;
    name->was_repeated = true;
    tr_log(io, TR_LOG_WARN,
           "'%s' is shared more than once in the transaction of '%s', and only the last buffer "
           "counts; give each buffer a name or a transaction of its own",
           name->text, io->event);
}

tr_status tr_name_share(tr_io *io, tr_name *name, tr_shared_buffer shared, const tr_buffer *layout,
                        const tr_type *type, tr_error *err) {
    name->was_shared = true;
    if (io->transaction) note_repetition(io, name);
    tr_status rc = (unsigned)shared.mode <= TR_INOUT
                       ? shape_for(io, name, &shared, layout, type, &shared.shape, err)
                       : tr_fail(err, TR_ERR_VALUE,
                                 "its mode is not a tr_mode; use TR_OUT, TR_IN or TR_INOUT");
    if (rc == TR_OK && !shared.data && shared.shape->type->bytes > 0 && name->symbol)
        rc = tr_fail(err, TR_ERR_VALUE,
                     "the buffer is NULL, but it is not empty; pass the data, or a size of 0");
    if (rc == TR_OK) rc = push(name, shared, err);
    bool pushed = rc == TR_OK;
    if (!pushed) note_failure(name, err);
    if (pushed && name->failure) name->failure->status = TR_OK;
    int depth = name->depth;
    rc = tr_trigger_run(io, TR_ON_SHARE, name, name->text, shared.mode, rc, err);
    if (rc == TR_OK) return TR_OK;
    if (pushed && name->depth >= depth) { /* Unless a hook has ended the share itself. */
        shared = name->shared[depth - 1];
        tr_error ignored; /* Hooks end what they began at the share. */
        tr_trigger_run(io, TR_ON_RECLAIM, name, name->text, TR_NONE, TR_OK, &ignored);
        while (name->depth >= depth) name->shared[--name->depth].shape->references--;
        /* A failed write does not make the application's value any less true. */
        if (name->symbol && name->symbol->metadata && shared.mode == TR_OUT && depth == 1)
            tr_name_remember(io, name, shared.data, shared.shape, &ignored);
        if (name->host_copy) tr_host_copy_end(io, name, shared.data);
    }
    if (shared.exported) dispose(&shared);
    return rc;
}

static void tell_of_access(tr_io *io, tr_trigger trigger, const tr_name *name) {
    tr_error ignored;
    if (name->listeners[trigger] || io->catch_all[trigger])
        tr_trigger_run(io, trigger, name, name->text, TR_NONE, TR_OK, &ignored);
}

/* Whoever reclaims a buffer may free it, so a later release must neither read nor free it. */
static void give_up(tr_io *io, tr_name *name) {
    tr_shared_buffer *owner = (tr_shared_buffer *)tr_name_owner(name);
    tr_error ignored;
    if (!owner || owner->deleter || owner->exported) return;
    owner->taken = true;
    if (name->symbol && name->symbol->metadata)
        tr_name_remember(io, name, owner->data, owner->shape, &ignored);
}

tr_status tr_take_back(tr_io *io, tr_name *name, bool release, bool keep, tr_error *err) {
    tr_status rc = TR_OK;
    if (name->depth > 0 && !name->shared[name->depth - 1].borrowed)
        rc = tr_trigger_run(io, TR_ON_RECLAIM, name, name->text, TR_NONE, TR_OK, err);
    if (name->depth == 0)
        return tr_fail(err, TR_ERR_STATE, "'%s' is not shared; end each share exactly once",
                       name->text);
    if (io->lent_copies) TR_ALSO(rc, err, tr_host_copies_store(io, next));
    tr_shared_buffer shared = name->shared[--name->depth];
    if (shared.borrowed && !release && io->as_pdi) give_up(io, name);
    if (shared.taken && release) keep = release = false;
    if (!shared.borrowed && keep && name->symbol && name->symbol->metadata &&
        shared.mode != TR_NONE) {
        tr_error spare;
        tr_error *cause = rc == TR_OK ? err : &spare;
        if (tr_name_remember(io, name, shared.data, shared.shape, cause) != TR_OK)
            note_failure(name, cause);
        if (rc == TR_OK && name->failure) rc = name->failure->status;
    }
    shared.shape->references--;
    free(shared.old_cached);
    if (shared.borrowed) tell_of_access(io, TR_ON_ACCESS_END, name);
    if (!shared.borrowed && name->host_copy) tr_host_copy_end(io, name, shared.data);
    if (!shared.borrowed && release && !shared.deleter && !shared.exported &&
        tr_memory_at(io, shared.data) != TR_MEMORY_HOST)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' belongs to a GPU runtime, so it is reclaimed but not freed; use "
                       "tr_reclaim, or share it with a `deleter`",
                       name->text);
    if (!shared.borrowed && (release || shared.exported)) dispose(&shared);
    return rc;
}

static tr_status borrow(tr_name *name, void **buffer, tr_mode mode, tr_error *err) {
    tr_value value = {0};
    tr_status rc = tr_name_value(name, &value, err);
    if (rc != TR_OK) return rc;
    int owner = name->depth - 1;
    for (; owner >= 0 && name->shared[owner].borrowed; owner--)
        if (mode != TR_NONE && name->shared[owner].mode != TR_NONE &&
            ((name->shared[owner].mode | mode) & TR_OUT))
            return tr_fail(
                err, TR_ERR_STATE,
                "'%s' is already borrowed, and one of the two would write; release it first",
                name->text);
    bool readable = owner < 0 || name->shared[owner].mode & TR_OUT;
    if (((mode & TR_IN) && !readable) || ((mode & TR_OUT) && !value.writable))
        return tr_fail(err, TR_ERR_STATE, "'%s' may not be %s; share it with TR_INOUT", name->text,
                       (mode & TR_IN) && !readable ? "read" : "written");
    *buffer = value.data;
    tr_shape *shape = owner < 0 ? name->cached_shape : name->shared[owner].shape;
    return push(
        name,
        (tr_shared_buffer){.data = value.data, .shape = shape, .mode = mode, .borrowed = true},
        err);
}

tr_status tr_access(tr_io *io, const char *text, void **buffer, tr_mode mode) {
    tr_error err;
    tr_name *name = NULL;
    if (!buffer) {
        tr_fail(&err, TR_ERR_VALUE, "tr_access needs a place for the pointer");
        return tr_failed(io, &err);
    }
    tr_status rc = tr_name_for(io, text, &name, &err);
    if (rc == TR_OK) rc = tr_host_copies_return(io, &err);
    if (rc == TR_OK) rc = borrow(name, buffer, mode, &err);
    if (rc == TR_OK) tell_of_access(io, TR_ON_ACCESS, name);
    return tr_return(io, rc, &err);
}

tr_status tr_describe(tr_io *io, const char *text, tr_buffer *layout) {
    tr_error err;
    tr_name *name = NULL;
    tr_value value = {0};
    if (!layout || layout->size < sizeof *layout) {
        tr_fail(&err, TR_ERR_VALUE, "tr_describe needs a tr_buffer whose `size` is set");
        return tr_failed(io, &err);
    }
    tr_status rc = tr_name_for(io, text, &name, &err);
    if (rc != TR_OK) return tr_failed(io, &err);
    rc = tr_name_value(name, &value, &err);
    if (rc != TR_OK && name->symbol && name->symbol->type) {
        tr_shape *shape = NULL;
        rc = tr_name_shape(io, name, &shape, &err);
        if (rc == TR_OK) value.type = shape->type;
    }
    if (rc == TR_OK) tr_layout_describe(value.type, layout);
    if (rc == TR_OK && tr_memory_at(io, value.data) == TR_MEMORY_DEVICE) layout->space = TR_DEVICE;
    return tr_return(io, rc, &err);
}
