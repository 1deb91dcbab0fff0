/* Variables of several blocks on a rank: what a caller lends, and the item that follows. */
#include "runtime/evaluate.h"

#include "base/type.h"
#include "runtime/device.h"
#include "strategy/type_spec.h"

#include <inttypes.h>
#include <stdlib.h>

/* The caller's own buffer, while a row of pointers stands in for it. */
static void release_original(void *pointers, void *context) {
    (void)pointers;
    const tr_shared_buffer *original = context;
    if (original->deleter)
        original->deleter(original->data, original->context);
    else
        free(original->data);
}

/* One array, whose slowest dimension counts the blocks. */
static tr_status split_array(const tr_buffer *layout, const tr_type *element, tr_arena *arena,
                             tr_shared_buffer *shared, tr_block_buffer *blocks, tr_error *err) {
    if (layout->rank > TR_MAX_BLOCK_DIMS + 1)
        return tr_fail(err, TR_ERR_VALUE, "its blocks have more than %d dimensions; merge some",
                       TR_MAX_BLOCK_DIMS);
    const tr_type *wanted = NULL, *type = NULL;
    tr_status rc = tr_type_array(arena, element, layout->rank, layout->shape, &wanted, err);
    if (rc == TR_OK) rc = tr_layout_type(layout, wanted, arena, shared, &type, err);
    for (int64_t i = 0; rc == TR_OK && i < layout->shape[0]; i++) {
        blocks[i].data = shared->data ? (char *)shared->data + i * type->axes[0].stride : NULL;
        blocks[i].rank = layout->rank - 1;
        for (int d = 1; d < layout->rank; d++) {
            blocks[i].shape[d - 1] = type->axes[d].size;
            blocks[i].strides[d - 1] = type->axes[d].stride;
        }
    }
    return rc;
}

static tr_status copy_list(const tr_buffer *layout, const tr_type *element, tr_arena *arena,
                           const char *list, int64_t count, tr_block_buffer *blocks,
                           tr_error *err) {
    int64_t stride =
        layout->rank == 1 && layout->strides[0] ? layout->strides[0] : (int64_t)sizeof *blocks;
    for (int64_t i = 0; i < count; i++) {
        const tr_block_buffer *b = memcpy(&blocks[i], list + i * stride, sizeof *b);
        if (b->rank < 1 || b->rank > TR_MAX_BLOCK_DIMS)
            return tr_fail(err, TR_ERR_VALUE,
                           "block %" PRId64 " is not an array of 1 to %d dimensions; set it", i,
                           TR_MAX_BLOCK_DIMS);
        if (i > 0 && b->element == b[-1].element && b->element_bytes == b[-1].element_bytes)
            continue;
        tr_buffer one = {.size = sizeof one,
                         .element = b->element,
                         .element_bytes = b->element_bytes,
                         .flags = layout->flags & TR_BUFFER_FORTRAN};
        const tr_type *type = NULL;
        if (tr_layout_type(&one, element, arena, &(tr_shared_buffer){0}, &type, err) != TR_OK)
            return tr_fail_within(err, "block %" PRId64, i);
    }
    return TR_OK;
}

tr_status tr_blocks_describe(const tr_buffer *layout, const tr_type *declared,
                             const tr_symbol *symbol, tr_shared_buffer *shared, tr_shape *shape,
                             tr_error *err) {
    tr_arena *arena = &shape->arena;
    int64_t count = declared->axes[0].size, given = layout->rank > 0 ? layout->shape[0] : 1;
    if (layout->rank > 1 && layout->rank != symbol->global.size.ndims + 1)
        return tr_fail(
            err, TR_ERR_VALUE,
            "an array of its blocks has %d dimensions, the slowest of which counts them, "
            "and this one has %d; correct it, or share a list of blocks",
            symbol->global.size.ndims + 1, layout->rank);
    if (layout->rank >= 0 && given != count)
        return tr_fail(err, TR_ERR_VALUE,
                       "it has %" PRId64 " blocks, but `count` is %" PRId64
                       "; expose the new count first, and share just those blocks",
                       given, count);
    const tr_type *type = tr_type_copy(arena, declared);
    tr_block_buffer *blocks = TR_NEW(arena, tr_block_buffer, count);
    void **pointers = TR_NEW(arena, void *, count);
    tr_shared_buffer *original = tr_arena_copy(arena, shared, sizeof *shared);
    if (!type || !blocks || !pointers || !original) return tr_fail_memory(err);
    if (layout->rank <= 1 && count > 0 && !shared->data)
        return tr_fail(err, TR_ERR_VALUE, "the list of blocks is NULL; pass it, or a count of 0");
    const tr_type *element = type->element->element;
    tr_status rc = layout->rank > 1
                       ? split_array(layout, element, arena, original, blocks, err)
                       : copy_list(layout, element, arena, shared->data, count, blocks, err);
    if (rc != TR_OK) return rc;
    for (int64_t i = 0; i < count; i++) pointers[i] = blocks[i].data;
    tr_shape_set(shape, type);
    shape->blocks = blocks;
    shared->data = (void *)pointers;
    shared->deleter = release_original;
    shared->context = original;
    return TR_OK;
}

typedef struct placing {
    tr_io *io;
    const tr_symbol *symbol;
    const tr_type *element;
    int ndims;
    int64_t count, ghost[TR_MAX_BLOCK_DIMS];
    int64_t *shape, *starts, *sizes;
} placing;

/* Rows beyond the count are room for more blocks. */
static tr_status read_table(const placing *p, int slot, int64_t *rows, tr_error *err) {
    const tr_name *name = p->io->slots[slot];
    tr_value value = {0};
    tr_view view;
    tr_status rc = tr_name_host_value(p->io, p->io->slots[slot], TR_FOR_COPYING, &value, err);
    if (rc == TR_OK)
        rc = tr_view_make(&p->io->request_arena, value.data, value.type, NULL, NULL, &view, err);
    if (rc != TR_OK) return rc;
    const tr_type *type = value.type;
    bool has_rows = type->kind == TR_ARRAY &&
                    (type->count == 1 || (type->count == 2 && type->axes[1].subsize == p->ndims));
    if (!has_rows || !tr_kind_is_integer(view.element->kind) || view.size < p->count * p->ndims)
        return tr_fail(err, TR_ERR_VALUE,
                       "'%s' does not hold %" PRId64 " rows of %d integers, one for each block; "
                       "expose it after the count, with that shape",
                       name->text, p->count, p->ndims);
    tr_packer packer = tr_packer_make(&view, tr_scalar_type(TR_INT64), 0);
    rc = tr_packer_copy(&packer, TR_PACK, 0, p->count * p->ndims, (char *)rows, err);
    for (int64_t i = 0; p->symbol->type->fortran && i < p->count; i++, rows += p->ndims)
        for (int low = 0, high = p->ndims - 1; low < high; low++, high--) {
            int64_t kept = rows[low];
            rows[low] = rows[high];
            rows[high] = kept;
        }
    return rc;
}

static tr_status evaluate_geometry(placing *p, tr_error *err) {
    const tr_global *global = &p->symbol->global;
    tr_status rc = tr_dims_evaluate(p->io, &global->size, p->ndims, "global.size", p->shape, err);
    if (rc == TR_OK)
        rc = tr_dims_evaluate(p->io, &global->ghost, global->ghost.ndims, "ghost", p->ghost, err);
    for (int d = 0; rc == TR_OK && d < p->ndims; d++) {
        if (global->ghost.ndims == 1) p->ghost[d] = p->ghost[0];
        if (p->ghost[d] < 0 || p->ghost[d] > INT32_MAX)
            rc = tr_fail(err, TR_ERR_VALUE, "`ghost` is %" PRId64 "; check its metadata",
                         p->ghost[d]);
    }
    if (rc != TR_OK || p->count == 0) return rc;
    rc = read_table(p, global->starts_slot, p->starts, err);
    return rc == TR_OK ? read_table(p, global->sizes_slot, p->sizes, err) : rc;
}

/* As the strategy counts it. */
static int dimension_number(const placing *p, int d) {
    return p->symbol->type->fortran ? p->ndims - 1 - d : d;
}

/* `given` may be NULL. As for an array, one dimension may stand for any shape. */
static tr_status lay_out_block(const placing *p, int64_t block, const tr_block_buffer *given,
                               tr_axis *axes, tr_error *err) {
    const int64_t *start = p->starts + block * p->ndims, *size = p->sizes + block * p->ndims;
    bool is_flat = !given || (given->rank == 1 && p->ndims > 1);
    if (!is_flat && given->rank != p->ndims)
        return tr_fail(err, TR_ERR_VALUE,
                       "it has %d dimensions, and `global.size` has %d; correct it", given->rank,
                       p->ndims);
    int64_t elements = 1, unit = given && is_flat ? given->strides[0] : p->element->bytes, bytes;
    int ndims =
        p->ndims; /* The strategy's compiler has checked it, which the analyser cannot see. */
    if (ndims < 1 || ndims > TR_MAX_BLOCK_DIMS) __builtin_trap();
    for (int d = ndims - 1; d >= 0; d--) {
        if (start[d] < 0 || size[d] < 0 || size[d] > p->shape[d] ||
            start[d] > p->shape[d] - size[d])
            return tr_fail(err, TR_ERR_VALUE,
                           "it is outside the array in dimension %d: it starts at %" PRId64
                           " and has %" PRId64 " elements, but the size is %" PRId64
                           "; check `starts`, which count from 0, and `sizes`",
                           dimension_number(p, d), start[d], size[d], p->shape[d]);
        axes[d] = (tr_axis){.start = p->ghost[d],
                            .subsize = size[d],
                            .stride = is_flat ? elements * unit : given->strides[d]};
        if (__builtin_add_overflow(size[d], 2 * p->ghost[d], &axes[d].size) ||
            __builtin_mul_overflow(elements, axes[d].size, &elements) ||
            __builtin_mul_overflow(elements, unit, &bytes))
            return tr_fail(err, TR_ERR_VALUE, "its size overflows 64 bits; check `sizes`");
        if (!is_flat && given->shape[d] != axes[d].size)
            return tr_fail(err, TR_ERR_VALUE,
                           "it has %" PRId64 " elements in dimension %d, but `sizes` and `ghost` "
                           "make that %" PRId64 "; change one of them",
                           given->shape[d], dimension_number(p, d), axes[d].size);
    }
    if (!given || !is_flat || given->shape[0] == elements) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "it has %" PRId64 " elements, but `sizes` and `ghost` make that %" PRId64
                   "; change one of them",
                   given->shape[0], elements);
}

/* Empty blocks are left out. `value` has no data where only its declared shape is asked for. */
static tr_status view_blocks(const placing *p, tr_value value, const tr_block_buffer *given,
                             tr_view *views, size_t *kept, tr_error *err) {
    size_t ndims = (size_t)p->ndims;
    for (int64_t i = 0; i < p->count; i++) {
        const int64_t *size = p->sizes + (size_t)i * ndims;
        bool is_empty = false;
        for (size_t d = 0; d < ndims; d++) is_empty |= size[d] == 0;
        if (is_empty) continue;
        void *data = NULL;
        if (value.data)
            memcpy((void *)&data, (char *)value.data + i * value.type->axes[0].stride, sizeof data);
        tr_axis axes[TR_MAX_BLOCK_DIMS];
        tr_type block = {.kind = TR_ARRAY, .count = p->ndims, .element = p->element, .axes = axes};
        tr_status rc = lay_out_block(p, i, given ? &given[i] : NULL, axes, err);
        if (rc == TR_OK && value.data && !data)
            rc = tr_fail(err, TR_ERR_VALUE, "its pointer is NULL; point it at the data");
        if (rc == TR_OK)
            rc = tr_view_make(&p->io->request_arena, data, &block, NULL, NULL, &views[*kept], err);
        if (rc != TR_OK)
            return tr_fail_within(err, "block %" PRId64 " of rank %d", i, p->io->world.rank);
        memmove(p->starts + *kept * ndims, p->starts + (size_t)i * ndims, ndims * sizeof *size);
        memmove(p->sizes + (*kept)++ * ndims, size, ndims * sizeof *size);
    }
    return TR_OK;
}

tr_status tr_blocks_place(tr_io *io, int slot, tr_value value, tr_item *item, tr_error *err) {
    const tr_name *name = io->slots[slot];
    const tr_type *type = value.type;
    if (type->kind != TR_ARRAY || type->count != 1 || type->element->kind != TR_POINTER)
        return tr_fail(err, TR_ERR_VALUE, "it is not shared as blocks; share a pointer to each");
    tr_arena *arena = &io->request_arena;
    placing p = {.io = io,
                 .symbol = name->symbol,
                 .element = type->element->element,
                 .ndims = name->symbol->global.size.ndims,
                 .count = type->axes[0].subsize};
    p.shape = TR_NEW(arena, int64_t, p.ndims);
    p.starts = tr_arena_array(arena, (size_t)p.count, (size_t)p.ndims * sizeof *p.starts);
    p.sizes = tr_arena_array(arena, (size_t)p.count, (size_t)p.ndims * sizeof *p.sizes);
    tr_view *views = TR_NEW(arena, tr_view, p.count);
    if (!p.shape || !p.starts || !p.sizes || !views) return tr_fail_memory(err);
    const tr_shared_buffer *owner = value.data ? tr_name_owner(name) : NULL;
    size_t kept = 0;
    tr_status rc = evaluate_geometry(&p, err);
    if (rc == TR_OK)
        rc = view_blocks(&p, value, owner ? owner->shape->blocks : NULL, views, &kept, err);
    *item = (tr_item){.symbol = name->symbol->name,
                      .variable = {.name = name->symbol->name,
                                   .rank = p.ndims,
                                   .shape = p.shape,
                                   .flags = TR_VARIABLE_SPARSE},
                      .decomp = {TR_DECOMP_BOXES, p.starts, p.sizes, kept, NULL}};
    if (rc == TR_OK) rc = tr_view_join(arena, p.element, views, kept, &item->view, err);
    return rc == TR_OK ? tr_view_find_device(&io->gpus, &item->view, err) : rc;
}
