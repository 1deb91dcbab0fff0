/* Evaluating one transfer: its block of memory, and where that lies in the file's variable. */
#include "runtime/evaluate.h"

#include "base/type.h"
#include "file/items.h"
#include "file/subset.h"
#include "runtime/device.h"

#include <inttypes.h>
#include <string.h>

/* Room for one more dimension than any array has, which `per_rank` adds. */
typedef struct box {
    int ndims;
    int64_t shape[TR_MAX_DIMS + 1], start[TR_MAX_DIMS + 1], count[TR_MAX_DIMS + 1];
} box;

tr_status tr_dims_evaluate(tr_io *io, const tr_dims *dims, int ndims, const char *key,
                           int64_t *values, tr_error *err) {
    if (dims->ndims && dims->ndims != ndims)
        return tr_fail(err, TR_ERR_VALUE, "`%s` has %d dimensions where %d are needed; correct it",
                       key, dims->ndims, ndims);
    tr_status rc = TR_OK;
    for (int d = 0; rc == TR_OK && d < dims->ndims; d++)
        rc = tr_expr_integer(dims->at[d], &io->scope, &values[d], err);
    return rc;
}

tr_status tr_transfer_value(tr_io *io, const tr_transfer *transfer, bool reading, tr_value *value,
                            tr_error *err) {
    tr_name *name = io->slots[transfer->slot];
    tr_status rc = tr_name_value(name, value, err);
    if (rc != TR_OK) return rc;
    const tr_shared_buffer *owner = tr_name_owner(name);
    if (reading ? !value->writable : owner && !(owner->mode & TR_OUT))
        return tr_fail(
            err, TR_ERR_STATE, "it is not shared for %s",
            reading
                ? "input; use tr_import or tr_exchange, between tr_begin and tr_end for an event"
                : "output; use tr_expose or tr_exchange");
    if (tr_name_fetch_for_transfer(io, name, transfer, reading, value, err) != TR_OK)
        return err->status;
    while (value->type->kind == TR_POINTER) {
        if (value->data) memcpy(&value->data, value->data, sizeof value->data);
        value->type = value->type->element;
        if (!value->data && value->type->bytes > 0)
            return tr_fail(err, TR_ERR_VALUE, "it is a null pointer; point it at the data");
    }
    return TR_OK;
}

/* The block that `memory` selects, counted from the first element that is not a ghost. */
static tr_status select_memory(tr_io *io, const tr_transfer *transfer, const tr_type *type, box *b,
                               tr_error *err) {
    b->ndims = type->kind == TR_ARRAY ? type->count : 0;
    memset(b->start, 0, sizeof b->start);
    tr_status rc =
        tr_dims_evaluate(io, &transfer->memory_start, b->ndims, "memory.start", b->start, err);
    for (int d = 0; d < b->ndims; d++) b->count[d] = type->axes[d].subsize - tr_max(0, b->start[d]);
    if (rc == TR_OK)
        rc = tr_dims_evaluate(io, &transfer->memory_size, b->ndims, "memory.size", b->count, err);
    for (int d = 0; rc == TR_OK && d < b->ndims; d++) {
        const tr_axis *axis = &type->axes[d];
        if (b->count[d] < 0 || b->count[d] > axis->size || b->start[d] < -axis->start ||
            b->start[d] > axis->size - axis->start - b->count[d])
            rc = tr_fail(err, TR_ERR_VALUE,
                         "`memory` starts at %" PRId64 " with %" PRId64
                         " elements, outside the %" PRId64 " of dimension %d; correct it",
                         b->start[d], b->count[d], axis->subsize, d);
    }
    return rc;
}

static tr_status add_starts(box *b, const int64_t *starts, tr_error *err) {
    for (int d = 0; d < b->ndims; d++)
        if (__builtin_add_overflow(b->start[d], starts[d], &b->start[d]))
            return tr_fail(err, TR_ERR_VALUE, "its start overflows 64 bits; check its metadata");
    return TR_OK;
}

static tr_status distribute(tr_io *io, const tr_global *global, const tr_group *group, box *b,
                            tr_item *item, tr_error *err) {
    int64_t starts[TR_MAX_DIMS] = {0};
    if (global->kind ==
        TR_GLOBAL_BOX) { /* Selected elements keep their place in the global array. */
        item->decomp.kind = TR_DECOMP_BOX;
        tr_status rc = tr_dims_evaluate(io, &global->size, b->ndims, "global.size", b->shape, err);
        if (rc == TR_OK)
            rc = tr_dims_evaluate(io, &global->start, b->ndims, "global.start", starts, err);
        return rc == TR_OK ? add_starts(b, starts, err) : rc;
    }
    memset(b->start, 0, sizeof b->start);
    if (global->kind == TR_GLOBAL_MAP) {
        item->decomp.kind = TR_DECOMP_MAPPED;
        b->ndims = global->size.ndims;
        tr_status rc = tr_dims_evaluate(io, &global->size, b->ndims, "global.size", b->shape, err);
        return rc == TR_OK ? tr_name_map(io, io->slots[global->map_slot], global->map_base,
                                         &item->decomp.map, err)
                           : rc;
    }
    if (global->kind == TR_GLOBAL_PER_RANK)
        memmove(b->count + 1, b->count, (size_t)b->ndims++ * sizeof *b->count);
    memcpy(b->shape, b->count, (size_t)b->ndims * sizeof *b->count);
    if (global->kind == TR_GLOBAL_PER_RANK) {
        item->decomp.kind = TR_DECOMP_BOX;
        b->shape[0] = group->size;
        b->start[0] = group->rank;
        b->count[0] = 1;
    }
    if (global->kind == TR_GLOBAL_CONCATENATE) item->decomp.kind = TR_DECOMP_CONCATENATED;
    if (b->ndims > TR_MAX_DIMS || (b->ndims == 0 && global->kind == TR_GLOBAL_CONCATENATE))
        return tr_fail(err, TR_ERR_VALUE, "its `global` needs 1 to %d dimensions; correct it",
                       TR_MAX_DIMS);
    return TR_OK;
}

/* A distributed array goes into the region whole; only dimensions of size 1 may come or go. */
static tr_status embed(const box *inner, box *region, tr_error *err) {
    int d = inner->ndims - 1;
    /* NOLINTBEGIN(clang-analyzer-security.ArrayBound): the compiler limits ranks. */
    for (int r = region->ndims - 1; r >= 0; r--) {
        while (d >= 0 && inner->shape[d] == 1 && region->count[r] != 1) d--;
        if (region->count[r] == 1 && (d < 0 || inner->shape[d] != 1)) continue;
        if (d < 0 || inner->shape[d] != region->count[r])
            return tr_fail(
                err, TR_ERR_VALUE,
                "`into.size` is not its global size, but for dimensions of 1; correct it");
        /* NOLINTEND(clang-analyzer-security.ArrayBound) */
        if (inner->count[d] > 0 &&
            (inner->start[d] < 0 || inner->start[d] > inner->shape[d] - inner->count[d]))
            return tr_fail(
                err, TR_ERR_VALUE,
                "its box is outside the array in dimension %d; check its start and sizes", d);
        region->count[r] = inner->count[d];
        if (__builtin_add_overflow(region->start[r], inner->start[d--], &region->start[r]))
            return tr_fail(err, TR_ERR_VALUE, "its start overflows 64 bits; check its metadata");
    }
    /* The box may be empty in a dimension that has gone. */
    if (tr_product(inner->ndims, inner->count) == 0) region->count[0] = 0;
    return TR_OK;
}

static tr_status place(tr_io *io, const tr_transfer *transfer, box *b, tr_item *item,
                       tr_error *err) {
    if (item->decomp.kind == TR_DECOMP_CONCATENATED || item->decomp.map)
        return tr_fail(err, TR_ERR_VALUE,
                       "`into` cannot place concatenated or mapped data; remove it");
    box region = {.ndims =
                      (int)tr_max(transfer->into_shape.ndims,
                                  tr_max(transfer->into_start.ndims, transfer->into_size.ndims))};
    if (region.ndims == 0) region.ndims = b->ndims;
    for (int r = 0, d = b->ndims - region.ndims; r < region.ndims; r++, d++)
        region.count[r] = d < 0 ? 1 : b->shape[d];
    tr_status rc =
        tr_dims_evaluate(io, &transfer->into_shape, region.ndims, "into.shape", region.shape, err);
    if (rc == TR_OK)
        rc = tr_dims_evaluate(io, &transfer->into_start, region.ndims, "into.start", region.start,
                              err);
    if (rc == TR_OK)
        rc = tr_dims_evaluate(io, &transfer->into_size, region.ndims, "into.size", region.count,
                              err);
    if (rc == TR_OK && item->decomp.kind == TR_DECOMP_BOX) rc = embed(b, &region, err);
    bool grows = tr_setting_at(transfer->settings, "into.grows")->integer;
    for (int r = 0; grows && r < transfer->into_shape.ndims; r++) {
        if (region.shape[r] != 0) continue;
        item->variable.unlimited |= UINT32_C(1) << r;
        if (__builtin_add_overflow(region.start[r], region.count[r], &region.shape[r]))
            region.shape[r] = INT64_MAX;
    }
    if (item->decomp.kind == TR_DECOMP_REPLICATED) item->decomp.kind = TR_DECOMP_PLACED;
    item->partial = true;
    *b = region;
    return rc;
}

static tr_status keep_box(tr_arena *arena, const box *b, bool shaped, tr_item *item,
                          tr_error *err) {
    size_t ndims = (size_t)b->ndims;
    int64_t *kept = TR_NEW(arena, int64_t, 3 * ndims);
    if (!kept) return tr_fail_memory(err);
    item->variable.rank = b->ndims;
    item->variable.shape = shaped ? memcpy(kept, b->shape, ndims * sizeof *kept) : NULL;
    if (item->decomp.kind == TR_DECOMP_REPLICATED || item->decomp.map) return TR_OK;
    item->decomp.start = memcpy(kept + ndims, b->start, ndims * sizeof *kept);
    item->decomp.count = memcpy(kept + 2 * ndims, b->count, ndims * sizeof *kept);
    return TR_OK;
}

/* netCDF's default fill values; zeros for the types that it lacks. */
static void default_fill(const tr_type *type, void *fill) {
    static const int8_t i8 = -127;
    static const int16_t i16 = -32767;
    static const int32_t i32 = -2147483647;
    static const int64_t i64 = -9223372036854775806;
    static const uint64_t ones = UINT64_MAX, u64 = UINT64_MAX - 1;
    static const float f32 = (float)TR_DEFAULT_REAL_FILL;
    static const double f64 = TR_DEFAULT_REAL_FILL;
    static const void *const values[TR_POINTER + 1] = {
        [TR_INT8] = &i8,     [TR_INT16] = &i16,   [TR_INT32] = &i32,   [TR_INT64] = &i64,
        [TR_UINT8] = &ones,  [TR_UINT16] = &ones, [TR_UINT32] = &ones, [TR_UINT64] = &u64,
        [TR_FLOAT32] = &f32, [TR_FLOAT64] = &f64};
    if (values[type->kind]) memcpy(fill, values[type->kind], (size_t)type->bytes);
}

static tr_status evaluate_fill(tr_io *io, const tr_transfer *transfer, tr_item *item,
                               tr_error *err) {
    const tr_symbol *symbol = &io->strategy->symbols[transfer->slot];
    if (!symbol->fill && !item->decomp.map) return TR_OK;
    if (item->partial)
        return tr_fail(err, TR_ERR_VALUE,
                       "`into` leaves the rest alone, so there is nothing to `fill`; remove one");
    tr_value fill = {TR_NEW(&io->request_arena, char, item->variable.type->bytes),
                     item->variable.type, true};
    if (!fill.data) return tr_fail_memory(err);
    item->variable.fill = fill.data;
    tr_status rc = symbol->fill
                       ? tr_expr_assign(symbol->fill, &io->scope, &io->request_arena, fill, err)
                       : TR_OK;
    /* The floats that mark missing data in memory do not widen to the double in the strategy. */
    if (symbol->fill && item->view.element->kind == TR_FLOAT32 && fill.type->kind == TR_FLOAT64)
        *(double *)fill.data = (float)*(double *)fill.data;
    /* A physical value such as 1e20 marks the gaps in memory, and the packed type has its own. */
    if (symbol->fill &&
        (rc != TR_ERR_VALUE || !item->physical || !tr_transfer_is_packed(io, transfer)))
        return rc;
    default_fill(fill.type, fill.data);
    return TR_OK;
}

/* A stream's `chunk` applies to the variables that have as many dimensions. */
static tr_status evaluate_compression(tr_io *io, const tr_setting *settings, tr_variable *variable,
                                      tr_error *err) {
    if (!settings) return TR_OK;
    variable->compress.checksum = tr_setting_at(settings, "checksum")->integer;
    if (!tr_setting_is(settings, "codec", "none")) {
        variable->compress.codec =
            tr_setting_is(settings, "codec", "zstd") ? TR_CODEC_ZSTD : TR_CODEC_DEFLATE;
        variable->compress.level = (int)tr_setting_at(settings, "level")->integer;
        variable->compress.shuffle = tr_setting_at(settings, "shuffle")->integer;
    }
    const tr_setting *sizes = tr_setting_at(settings, "chunk");
    if (sizes->count == 0 || sizes->count != (size_t)variable->rank) return TR_OK;
    int64_t *chunk = TR_NEW(&io->request_arena, int64_t, sizes->count);
    tr_status rc = chunk ? TR_OK : tr_fail_memory(err);
    for (size_t d = 0; rc == TR_OK && d < sizes->count; d++) {
        rc = tr_expr_integer(sizes->items[d].expr, &io->scope, &chunk[d], err);
        if (rc == TR_OK && chunk[d] < 1)
            rc = tr_fail(err, TR_ERR_VALUE, "a chunk's sizes must be at least 1; correct `chunk`");
    }
    variable->compress.chunk = chunk;
    return rc;
}

static void note_policy(const tr_setting *settings, tr_item *item) {
    if (tr_setting_is(settings, "exists", "replace")) item->variable.flags |= TR_VARIABLE_REPLACES;
    if (tr_setting_is(settings, "exists", "skip")) item->collision = TR_COLLISION_SKIP;
    if (tr_setting_is(settings, "exists", "error")) item->collision = TR_COLLISION_FAIL;
    item->warns = tr_setting_at(settings, "warn_if_exists")->integer;
}

static tr_status evaluate_names(tr_io *io, const tr_setting *settings, bool reading,
                                tr_variable *variable, tr_error *err) {
    tr_arena *arena = &io->request_arena;
    const tr_setting *given = tr_setting_at(settings, "dimensions");
    const tr_expr *type_name = tr_setting_at(settings, "type_name")->expr;
    tr_status rc =
        type_name ? tr_expr_text(type_name, &io->scope, arena, &variable->type_name, err) : TR_OK;
    if (rc != TR_OK || !given->count || (reading && given->count != (size_t)variable->rank))
        return rc;
    if (given->count != (size_t)variable->rank)
        return tr_fail(err, TR_ERR_VALUE,
                       "`dimensions` has %zu names where %d are needed; correct it", given->count,
                       variable->rank);
    const char **names = TR_NEW(arena, const char *, given->count);
    if (!names) return tr_fail_memory(err);
    for (size_t d = 0; rc == TR_OK && d < given->count; d++)
        rc = tr_expr_text(given->items[d].expr, &io->scope, arena, &names[d], err);
    variable->dimensions = names;
    return rc;
}

static tr_status describe_variable(tr_io *io, const tr_transfer *transfer, const tr_symbol *symbol,
                                   tr_item *item, tr_error *err) {
    tr_variable *variable = &item->variable;
    bool risky = false;
    if (!variable->shape)
        return tr_fail(err, TR_ERR_STRATEGY,
                       "the size of the whole dataset is unknown; add `into.shape`, or in a PDI "
                       "file declare the dataset under `datasets`");
    bool is_fraction = transfer->coarsen.ndims && tr_kind_is_integer(item->view.element->kind);
    tr_kind stored = is_fraction && !transfer->stored ? TR_FLOAT64 : transfer->stored;
    tr_status rc =
        tr_stored_type(&io->request_arena, item->view.element, stored, &variable->type, err);
    if (rc == TR_OK && variable->type != item->view.element)
        rc = tr_convertible(variable->type, item->view.element, &risky, err);
    if (transfer->settings) note_policy(transfer->settings, item);
    if (rc == TR_OK) rc = evaluate_fill(io, transfer, item, err);
    if (rc == TR_OK) rc = evaluate_compression(io, transfer->compress, variable, err);
    if (rc != TR_OK) return rc;
    return tr_attributes_evaluate(io, symbol->attributes, transfer->attributes,
                                  &variable->attributes, &variable->attribute_count, err);
}

static tr_status select_view(tr_io *io, const tr_transfer *transfer, tr_value value, box *b,
                             tr_item *item, tr_error *err) {
    const char *name = io->strategy->symbols[transfer->slot].name;
    *item = (tr_item){.symbol = name, .variable.name = name};
    tr_status rc = select_memory(io, transfer, value.type, b, err);
    if (rc == TR_OK)
        rc = tr_view_make(&io->request_arena, value.data, value.type, b->start, b->count,
                          &item->view, err);
    return rc == TR_OK ? tr_view_find_device(&io->gpus, &item->view, err) : rc;
}

/* A read's selection waits for the file's shape, and that of concatenated rows for their places. */
static tr_status take_subset(tr_io *io, const tr_transfer *transfer, bool reading, int rank,
                             tr_item *item, tr_error *err) {
    tr_status rc = tr_subset_evaluate(io, transfer, item, err);
    if (rc != TR_OK || !transfer->selects || reading || item->decomp.kind == TR_DECOMP_CONCATENATED)
        return rc;
    rc = tr_item_check_on(item, rank, false, err);
    return rc == TR_OK ? tr_item_select(&io->request_arena, item, err) : rc;
}

static void load_box(const tr_item *item, box *b) {
    for (int d = 0; d < b->ndims; d++) {
        b->shape[d] = item->variable.shape[d];
        b->start[d] = item->decomp.start ? item->decomp.start[d] : 0;
        b->count[d] = item->decomp.count ? item->decomp.count[d] : b->shape[d];
    }
}

static tr_status place_item(tr_io *io, const tr_transfer *transfer, tr_value value, bool reading,
                            const tr_group *group, bool global, tr_item *item, tr_error *err) {
    static const tr_global none = {.kind = TR_GLOBAL_NONE};
    const tr_global *declared = &io->strategy->symbols[transfer->slot].global;
    if (declared->kind == TR_GLOBAL_BLOCKS) {
        tr_status rc = tr_blocks_place(io, transfer->slot, value, item, err);
        return rc == TR_OK ? take_subset(io, transfer, reading, group->rank, item, err) : rc;
    }
    box b;
    tr_status rc = select_view(io, transfer, value, &b, item, err);
    if (rc == TR_OK) rc = distribute(io, global ? declared : &none, group, &b, item, err);
    if (rc == TR_OK) rc = keep_box(&io->request_arena, &b, true, item, err);
    if (rc == TR_OK) rc = take_subset(io, transfer, reading, group->rank, item, err);
    if (rc != TR_OK || !transfer->into) return rc;
    load_box(item, &b);
    rc = place(io, transfer, &b, item, err);
    return rc == TR_OK ? keep_box(&io->request_arena, &b, transfer->into_shape.ndims > 0, item, err)
                       : rc;
}

tr_status tr_item_place(tr_io *io, const tr_transfer *transfer, tr_value value,
                        const tr_group *group, bool global, tr_item *item, tr_error *err) {
    return place_item(io, transfer, value, false, group, global, item, err);
}

tr_status tr_item_describe(tr_io *io, const tr_transfer *transfer, bool reading, tr_item *item,
                           tr_error *err) {
    const tr_symbol *symbol = &io->strategy->symbols[transfer->slot];
    tr_status rc = transfer->as ? tr_expr_text(transfer->as, &io->scope, &io->request_arena,
                                               &item->variable.name, err)
                                : TR_OK;
    if (rc == TR_OK && reading && transfer->level > 0)
        item->variable.name = tr_arena_printf(&io->request_arena, "Level%d/CellData/%s",
                                              transfer->level, item->variable.name);
    if (!item->variable.name) return tr_fail_memory(err);
    if (symbol->dimension_count && symbol->dimension_count == item->variable.rank)
        item->variable.dimensions = symbol->dimensions;
    if (rc == TR_OK && transfer->settings)
        rc = evaluate_names(io, transfer->settings, reading, &item->variable, err);
    item->physical = rc == TR_OK && transfer->scales && tr_kind_is_real(item->view.element->kind);
    if (item->physical) rc = tr_missing_evaluate(io, transfer, item, err);
    return rc == TR_OK && !reading ? describe_variable(io, transfer, symbol, item, err) : rc;
}

tr_status tr_item_evaluate(tr_io *io, const tr_transfer *transfer, bool reading,
                           const tr_group *group, bool global, tr_item *item, tr_error *err) {
    tr_value value = {0};
    tr_status rc = tr_transfer_value(io, transfer, reading, &value, err);
    if (rc == TR_OK && transfer->size_of) {
        box b;
        rc = select_view(io, transfer, value, &b, item, err);
        item->decomp.kind = TR_DECOMP_SIZES;
        if (rc == TR_OK)
            rc = tr_expr_text(transfer->size_of, &io->scope, &io->request_arena,
                              &item->variable.name, err);
    } else if (rc == TR_OK) {
        rc = place_item(io, transfer, value, reading, group, global, item, err);
        if (rc == TR_OK) rc = tr_item_describe(io, transfer, reading, item, err);
    }
    return rc == TR_OK ? TR_OK : tr_fail_within(err, "'%s'", io->slots[transfer->slot]->text);
}
