/* The values behind names: their evaluated types, and what is remembered of metadata. */
#include "runtime/device.h"

#include "base/type.h"

#include <stdlib.h>
#include <string.h>

tr_status tr_name_value(const tr_name *name, tr_value *value, tr_error *err) {
    for (int d = name->depth - 1; d >= 0; d--) {
        const tr_shared_buffer *shared = &name->shared[d];
        if (shared->borrowed) continue;
        *value = (tr_value){shared->data, shared->shape->type, shared->mode & TR_IN};
        return TR_OK;
    }
    if (name->failure && name->failure->status != TR_OK) {
        *err = *name->failure;
        return err->status;
    }
    if (name->cached_shape) {
        *value = (tr_value){name->cached, name->cached_shape->type, false};
        return TR_OK;
    }
    bool metadata = name->symbol && name->symbol->metadata;
    if (metadata && name->version > 0)
        return tr_fail(err, TR_ERR_VALUE, "'%s' is kept only as an index map; share it again",
                       name->text);
    if (metadata)
        return tr_fail(err, TR_ERR_VALUE, "metadata '%s' was never exposed; expose it first",
                       name->text);
    return tr_fail(
        err, TR_ERR_VALUE,
        "'%s' is not shared; share it before the event, or expose it between tr_begin and tr_end",
        name->text);
}

tr_shape *tr_name_spare_shape(tr_name *name) {
    tr_shape *shape = name->shapes;
    while (shape && (shape->references > 0 || shape == name->declared)) shape = shape->next;
    if (!shape) {
        shape = calloc(1, sizeof *shape);
        if (!shape) return NULL;
        shape->next = name->shapes;
        name->shapes = shape;
    }
    tr_arena_reset(&shape->arena);
    return shape;
}

void tr_shape_set(tr_shape *shape, const tr_type *type) {
    shape->type = type;
    shape->blocks = NULL;
    shape->dense = true;
    int64_t stride = type->kind == TR_ARRAY ? type->element->bytes : 0;
    for (int d = type->count - 1; type->kind == TR_ARRAY && d >= 0; stride *= type->axes[d--].size)
        shape->dense &=
            type->axes[d].subsize == type->axes[d].size && type->axes[d].stride == stride;
}

tr_status tr_name_evaluate(tr_io *io, tr_name *name, tr_shape **shape, tr_error *err) {
    name->declared = NULL;
    const tr_type *type = NULL;
    *shape = tr_name_spare_shape(name);
    if (!*shape) return tr_fail_memory(err);
    tr_status rc = tr_type_evaluate(name->symbol->type, &io->scope, &(*shape)->arena, &type, err);
    if (rc != TR_OK) return rc;
    tr_shape_set(*shape, type);
    name->declared = *shape;
    return TR_OK;
}

static tr_status encode(tr_io *io, tr_name *name, tr_value value, tr_error *err) {
    tr_arena arena = {0};
    tr_view view;
    tr_spans entries = {0};
    tr_status rc = tr_view_make(&arena, value.data, value.type, NULL, NULL, &view, err);
    if (rc == TR_OK) rc = tr_view_find_device(&io->gpus, &view, err);
    if (rc == TR_OK && !tr_kind_is_integer(view.element->kind))
        rc = tr_fail(err, TR_ERR_VALUE, "the map '%s' must hold integers", name->text);
    int64_t block[512]; /* For a map with ghost cells or strides, or on a GPU. */
    for (int64_t done = 0, count; rc == TR_OK && done < view.size; done += count) {
        tr_packer packer = tr_packer_make(&view, view.element, 0);
        count = packer.dense ? view.size : tr_min(view.size - done, TR_COUNT(block));
        if (!packer.dense) rc = tr_packer_copy(&packer, TR_PACK, done, count, (char *)block, err);
        if (!tr_spans_encode(&entries, view.element->kind, packer.dense ? (void *)view.data : block,
                             done, count))
            rc = tr_fail_memory(err);
    }
    if (rc == TR_OK && (view.size != name->entry_count || entries.count != name->entries.count ||
                        (entries.count && memcmp(entries.items, name->entries.items,
                                                 entries.count * sizeof(tr_span)) != 0))) {
        tr_spans old = name->entries;
        name->entries = entries;
        entries = old;
        name->entry_count = view.size;
        for (int base = 0; base < 2; base++) {
            tr_map_drop(name->maps[base]);
            name->maps[base] = NULL;
        }
    }
    tr_bounce_forget(&io->gpus);
    tr_spans_free(&entries);
    tr_arena_free(&arena);
    return rc;
}

tr_status tr_name_map(tr_io *io, tr_name *name, int base, tr_map **map, tr_error *err) {
    bool failed = name->failure && name->failure->status != TR_OK;
    bool current = name->depth > 0
                       ? name->encoded_firing == io->firing
                       : name->version > 0 && name->encoded_version == name->version && !failed;
    if (!current) {
        tr_value value = {0};
        tr_status rc = tr_name_value(name, &value, err);
        if (rc == TR_OK) rc = encode(io, name, value, err);
        if (rc != TR_OK) return rc;
        name->encoded_firing = io->firing;
        name->encoded_version = name->depth > 0 ? 0 : name->version;
    }
    if (!name->maps[base])
        name->maps[base] = tr_map_create(&name->entries, name->entry_count, base);
    *map = name->maps[base];
    return *map ? TR_OK : tr_fail_memory(err);
}

static tr_status replace_cached(tr_name *name, tr_shape *shape, tr_error *err) {
    size_t bytes = (size_t)shape->type->bytes;
    if (bytes > name->cached_capacity) {
        void *cached = malloc(bytes);
        if (!cached) return tr_fail_memory(err);
        free(name->cached);
        name->cached = cached;
        name->cached_capacity = bytes;
    }
    shape->references++;
    if (name->cached_shape) name->cached_shape->references--;
    name->cached_shape = shape;
    return TR_OK;
}

/* Ghost cells are dropped. Pointers are copied, not followed. */
static tr_status remember_packed(tr_name *name, void *data, tr_shape *shape, tr_error *err) {
    const tr_type *type = shape->type, *packed = NULL;
    int64_t sizes[TR_MAX_DIMS];
    for (int d = 0; d < type->count; d++) sizes[d] = type->axes[d].subsize;
    shape->references++;
    tr_shape *dense = tr_name_spare_shape(name);
    shape->references--;
    const tr_type *element = dense ? tr_type_copy(&dense->arena, type->element) : NULL;
    if (!element) return tr_fail_memory(err);
    tr_view view;
    tr_status rc = tr_type_array(&dense->arena, element, type->count, sizes, &packed, err);
    if (rc == TR_OK) rc = tr_view_make(&dense->arena, data, type, NULL, NULL, &view, err);
    if (rc != TR_OK) return rc;
    tr_shape_set(dense, packed);
    rc = replace_cached(name, dense, err);
    tr_packer packer = {.view = &view, .stored = element, .verbatim = true};
    return rc == TR_OK ? tr_packer_copy(&packer, TR_PACK, 0, view.size, name->cached, err) : rc;
}

/* Whoever has borrowed the remembered value keeps it until tr_release(). */
static void leave_cached_to_borrower(tr_name *name) {
    for (int d = 0; d < name->depth && name->cached; d++) {
        if (!name->shared[d].borrowed || name->shared[d].data != name->cached) continue;
        name->shared[d].old_cached = name->cached;
        if (name->cached_shape) name->cached_shape->references--;
        name->cached_shape = NULL;
        name->cached = NULL;
        name->cached_capacity = 0;
    }
}

tr_status tr_name_remember(tr_io *io, tr_name *name, void *data, tr_shape *shape, tr_error *err) {
    leave_cached_to_borrower(name);
    size_t bytes = (size_t)shape->type->bytes;
    if (name->symbol->map_only) {
        name->encoded_version = ++name->version;
        return encode(io, name, (tr_value){data, shape->type, false}, err);
    }
    tr_value value = {data, shape->type, false};
    if (tr_name_on_host(io, name, TR_FOR_COPYING, &value, err) != TR_OK) return err->status;
    data = value.data;
    if (!shape->dense) {
        name->version++;
        return remember_packed(name, data, shape, err);
    }
    if (name->cached_shape != shape &&
        !(name->cached_shape && tr_type_equal(name->cached_shape->type, shape->type))) {
        tr_status rc = replace_cached(name, shape, err);
        if (rc != TR_OK) return rc;
    } else if (bytes == 0 || memcmp(name->cached, data, bytes) == 0) {
        return TR_OK;
    }
    if (bytes > 0) memmove(name->cached, data, bytes);
    name->version++;
    return TR_OK;
}

tr_owned_buffer *tr_name_owned(tr_name *name) {
    tr_shared_buffer *shared = name->depth ? &name->shared[name->depth - 1] : NULL;
    if (!shared || !shared->exported) return NULL;
    if (!shared->owned) {
        shared->owned = malloc(sizeof *shared->owned);
        if (!shared->owned) return NULL;
        *shared->owned = (tr_owned_buffer){1, shared->data, shared->deleter, shared->context};
    }
    shared->owned->references++;
    return shared->owned;
}

void tr_owned_drop(tr_owned_buffer *owned) {
    if (--owned->references > 0) return;
    if (owned->deleter)
        owned->deleter(owned->data, owned->context);
    else
        free(owned->data);
    free(owned);
}
