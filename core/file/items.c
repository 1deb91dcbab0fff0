#include "file/items.h"

#include "base/error.h"
#include "filter/digest.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static tr_status check_map(const tr_item *item, int rank, bool may_repeat, tr_error *err) {
    const tr_map *map = item->decomp.map;
    int64_t size = tr_variable_size(&item->variable);
    if (map->length != item->view.size)
        return tr_fail(err, TR_ERR_VALUE,
                       "rank %d has %" PRId64 " elements but %" PRId64 " entries in its map; give "
                       "every element one entry",
                       rank, item->view.size, map->length);
    const tr_run *last = &map->runs[map->run_count ? map->run_count - 1 : 0];
    int64_t end = map->run_count ? last->index + last[1].position - last->position : 0;
    if (end > size)
        return tr_fail(err, TR_ERR_VALUE,
                       "rank %d's map has index %" PRId64 ", but the last is %" PRId64
                       "; check the "
                       "map, its `base` and `global.size`",
                       rank, end - 1 + map->base, size - 1 + map->base);
    if (map->repeats.count && !may_repeat)
        return tr_fail(err, TR_ERR_VALUE,
                       "rank %d's map has index %" PRId64 " twice; mark one entry as skipped", rank,
                       map->repeats.items[0].index + map->base);
    return TR_OK;
}

static tr_status check_box(const tr_item *item, int rank, size_t box, int64_t *selected,
                           tr_error *err) {
    const tr_variable *variable = &item->variable;
    const tr_decomp *decomp = &item->decomp;
    size_t at = box * (size_t)variable->rank;
    const int64_t *counts = decomp->count ? decomp->count + at : variable->shape;
    int64_t size = tr_product(variable->rank, counts);
    bool is_empty = decomp->kind == TR_DECOMP_BOXES ? size == 0 : item->view.size == 0;
    for (int d = 0; !is_empty && d < variable->rank; d++) {
        int64_t whole = variable->shape[d],
                start = decomp->start ? decomp->start[at + (size_t)d] : 0;
        if (start < 0 || counts[d] < 0 || counts[d] > whole || start > whole - counts[d])
            return tr_fail(
                err, TR_ERR_VALUE,
                "rank %d's box is outside the array in dimension %d: it starts at %" PRId64
                " and has %" PRId64 " elements, but the size is %" PRId64
                "; check its start and sizes",
                rank, d, start, counts[d], whole);
    }
    *selected += size;
    return TR_OK;
}

tr_status tr_item_check_on(const tr_item *item, int rank, bool may_repeat, tr_error *err) {
    const tr_variable *variable = &item->variable;
    int64_t bytes = variable->type ? tr_max(1, variable->type->bytes) : 1, selected = 0;
    for (int d = 0; d < variable->rank; d++) {
        if (variable->shape[d] < 0)
            return tr_fail(err, TR_ERR_VALUE,
                           "dimension %d has the size %" PRId64 "; check its metadata", d,
                           variable->shape[d]);
        if (__builtin_mul_overflow(bytes, tr_max(1, variable->shape[d]), &bytes) ||
            bytes > INT64_MAX / 4)
            return tr_fail(err, TR_ERR_VALUE,
                           "its global size overflows 64 bits; check its metadata");
    }
    if (item->decomp.map) return check_map(item, rank, may_repeat, err);
    tr_status rc = TR_OK;
    size_t boxes = tr_decomp_boxes(&item->decomp);
    for (size_t box = 0; rc == TR_OK && box < boxes; box++)
        rc = check_box(item, rank, box, &selected, err);
    if (rc != TR_OK || selected == item->view.size) return rc;
    return tr_fail(err, TR_ERR_VALUE,
                   "%" PRId64 " elements in memory do not fill a selection of %" PRId64
                   "; make `memory` and `into` match",
                   item->view.size, selected);
}

typedef struct shown {
    char text[256];
} shown;

static shown list(int ndims, const char *const *names) {
    shown s = {""};
    for (int d = 0; d < ndims; d++) {
        size_t used = strlen(s.text);
        (void)snprintf(s.text + used, sizeof s.text - used, "%s%s", d ? ", " : "",
                       names[d] ? names[d] : "?");
    }
    return s;
}

/* Names that the two do not share may be other words for the same thing. */
tr_status tr_dimensions_check(const tr_variable *variable, const char *const *names,
                              tr_error *err) {
    const char *const *ours = variable->dimensions;
    for (int d = 0; ours && d < variable->rank; d++)
        for (int other = 0; other < variable->rank; other++) {
            if (!names[other] || strcmp(names[other], ours[d]) != 0 ||
                (names[d] && strcmp(names[d], ours[d]) == 0))
                continue;
            return tr_fail(
                err, TR_ERR_VALUE,
                "the file has %s(%s), and the strategy has the dimensions [%s], slowest "
                "first; Tailrace does not transpose, so declare them in the file's order",
                variable->name, list(variable->rank, names).text, list(variable->rank, ours).text);
        }
    return TR_OK;
}

static tr_status number_items(tr_request *request, bool reading, tr_error *err) {
    size_t slots = 2 * request->item_count + 1;
    const tr_item **table = TR_NEW(request->arena, const tr_item *, slots);
    if (!table) return tr_fail_memory(err);
    request->variable_count = 0;
    TR_EACH_ITEM(item, request) {
        const char *name = item->variable.name;
        size_t at = tr_digest(0, name, strlen(name)) % slots;
        while (table[at] && strcmp(table[at]->variable.name, name) != 0) at = (at + 1) % slots;
        item->repeats = table[at];
        item->number = table[at] && !reading ? table[at]->number : request->variable_count++;
        if (!table[at]) table[at] = item;
    }
    return TR_OK;
}

static bool is_sharded(const tr_file_access *a) { return tr_access_traits(a) & TR_KEEPS_SHARDS; }

/* Whether it is moved chunk by chunk, also without a codec. */
static bool needs_chunks(const tr_file_access *a, const tr_variable *variable) {
    return is_sharded(a) || (variable->flags & TR_VARIABLE_SPARSE &&
                             tr_access_traits(a) & TR_OMITS_CHUNKS && !tr_access_splits(a));
}

/* The shapes are not final yet, so this only makes room for the chunk. 0 stands for the default. */
static tr_status copy_chunk(const tr_file_access *a, tr_arena *arena, tr_variable *variable,
                            tr_error *err) {
    tr_compression *compress = &variable->compress;
    if (!compress->codec && !compress->chunk && !compress->checksum && !needs_chunks(a, variable))
        return TR_OK;
    int64_t *chunk = TR_NEW(arena, int64_t, variable->rank + 1);
    for (int d = 0; chunk && compress->chunk && d < variable->rank; d++)
        chunk[d] = compress->chunk[d];
    compress->chunk = chunk;
    return chunk ? TR_OK : tr_fail_memory(err);
}

/* Its first size, and where this rank's rows begin, are filled in later. */
static tr_status copy_box(tr_arena *arena, tr_item *item, tr_error *err) {
    size_t bytes = (size_t)item->variable.rank * sizeof(int64_t);
    item->variable.shape = tr_arena_copy(arena, item->decomp.count, bytes);
    item->decomp.start = TR_NEW(arena, int64_t, item->variable.rank);
    return item->variable.shape && item->decomp.start ? TR_OK : tr_fail_memory(err);
}

tr_status tr_items_prepare(const tr_file_access *a, tr_request *request, tr_error *err) {
    tr_arena *arena = request->arena;
    request->operands = TR_NEW(arena, tr_operand, request->item_count);
    request->locations = TR_NEW(arena, tr_location, request->item_count);
    tr_status rc = request->operands && request->locations
                       ? number_items(request, a->settings.reading, err)
                       : tr_fail_memory(err);
    TR_EACH_ITEM(item, request) {
        if (rc == TR_OK && item->decomp.kind == TR_DECOMP_CONCATENATED)
            rc = copy_box(arena, item, err);
        if (rc != TR_OK || a->settings.reading) continue;
        rc = copy_chunk(a, arena, &item->variable, err);
        if (!(item->variable.flags & TR_VARIABLE_REPLACES) || !item->partial) continue;
        const void **zero = &request->operands[item - request->items].fill; /* For clear_rest(). */
        *zero = TR_NEW(arena, char, item->variable.type->bytes);
        if (!*zero) rc = tr_fail_memory(err);
    }
    return rc;
}

static tr_status check_repeat(const tr_request *request, const tr_item *item, tr_error *err) {
    const tr_item *first = request->items;
    while (first->number != item->number) first++;
    const tr_variable *a = &first->variable, *b = &item->variable;
    if (first->partial && item->partial && a->rank == b->rank && tr_type_equal(a->type, b->type) &&
        (a->rank == 0 || memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) == 0))
        return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "'%s' and '%s' are both stored as '%s'; rename one with `as`, or place both "
                   "`into` the same shape and type",
                   first->symbol, item->symbol, b->name);
}

/* A cube wastes the least at the edges of what has data, and this size suits usual blocks. */
static void choose_cube(const tr_variable *variable, int64_t *chunk) {
    enum { MOST_ELEMENTS = 32 * 32 * 32 };
    for (int d = 0; d < variable->rank; d++) chunk[d] = 1;
    for (bool grown = true; grown;) {
        grown = false;
        for (int d = variable->rank - 1; d >= 0; d--) {
            if (chunk[d] >= variable->shape[d] ||
                2 * tr_product(variable->rank, chunk) > MOST_ELEMENTS)
                continue;
            chunk[d] = tr_min(2 * chunk[d], variable->shape[d]);
            grown = true;
        }
    }
}

/* Every record gets the same chunk, however many rows it has. */
static void choose_rows(const tr_variable *variable, int64_t *chunk) {
    int64_t bytes = variable->type->bytes, most = 256 * TR_KIB;
    tr_default_chunk(variable->rank - 1, variable->shape + 1, bytes, most, chunk + 1);
    int64_t row = bytes * tr_product(variable->rank - 1, variable->shape + 1);
    chunk[0] = tr_max(1, most / tr_max(1, row));
}

static tr_status settle_chunks(const tr_file_access *a, tr_item *item, tr_error *err) {
    tr_variable *variable = &item->variable;
    tr_compression *compress = &variable->compress;
    bool ragged = variable->flags & TR_VARIABLE_RAGGED;
    if (!is_sharded(a) && !ragged &&
        (variable->rank == 0 || tr_variable_size(variable) * variable->type->bytes == 0))
        *compress = (tr_compression){0};
    int64_t *chunk = (int64_t *)compress->chunk; /* This request's own copy. */
    if (!chunk) return TR_OK;
    /* Later records may have gaps that this one lacks. */
    if (item->coverage.tiles && !a->settings.record_dimension && chunk[0] == 0)
        variable->flags &= ~(unsigned)TR_VARIABLE_SPARSE;
    if (needs_chunks(a, variable) && !compress->codec && !compress->checksum)
        compress->codec = TR_CODEC_STORED;
    if (chunk[0] == 0 && !compress->codec && !compress->checksum) {
        compress->chunk = NULL;
        return TR_OK;
    }
    if (chunk[0] == 0 && ragged)
        choose_rows(variable, chunk);
    else if (chunk[0] == 0 && needs_chunks(a, variable) && variable->flags & TR_VARIABLE_SPARSE)
        choose_cube(variable, chunk);
    else if (chunk[0] == 0)
        tr_default_chunk(variable->rank, variable->shape, variable->type->bytes, TR_MIB, chunk);
    for (int d = ragged; d < variable->rank; d++)
        chunk[d] = tr_max(1, tr_min(chunk[d], variable->shape[d]));
    /* Such output is always new, so the rest of a placed variable has nothing to keep. */
    if (is_sharded(a)) item->partial = false;
    if (tr_product(variable->rank, chunk) * variable->type->bytes < 4 * TR_GIB) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "a chunk must be smaller than 4 GiB; leave `chunk` out, or shrink it");
}

/* A backend may reuse the room of a variable that it replaces, so what the item leaves is zeroed.
 */
static void clear_rest(const tr_request *request, tr_item *item) {
    if (!(item->variable.flags & TR_VARIABLE_REPLACES) || !item->partial ||
        item->decomp.kind == TR_DECOMP_REPLICATED || item->variable.compress.chunk)
        return;
    TR_EACH_ITEM(other, request) {
        if (other != item && other->number == item->number) return;
    }
    item->partial = false;
    item->variable.fill = request->operands[item - request->items].fill;
}

tr_status tr_items_complete(const tr_file_access *a, tr_request *request, tr_error *err) {
    const tr_plugin_info *info = a->settings.plugin->info;
    TR_EACH_ITEM(item, request) {
        tr_variable *variable = &item->variable;
        if (item->repeats && check_repeat(request, item, err) != TR_OK) return err->status;
        tr_status rc = settle_chunks(a, item, err);
        clear_rest(request, item);
        if (rc == TR_OK && info->check && a->settings.given)
            rc = info->check(a->settings.given, variable->name, variable->type->kind,
                             tr_variable_size(variable) * variable->type->bytes, err);
        if (rc != TR_OK) return tr_fail_within(err, "'%s'", item->symbol);
    }
    return TR_OK;
}

void tr_items_bind(const tr_request *request, unsigned how) {
    TR_EACH_ITEM(item, request) {
        if (item->decomp.kind == TR_DECOMP_SIZES) continue;
        request->operands[item - request->items] =
            (tr_operand){.variable = item->number,
                         .name = item->symbol,
                         .packer = tr_packer_make(&item->view, item->variable.type, how),
                         .fill = item->variable.fill,
                         .owned = item->owned};
    }
}

int64_t tr_item_bytes(const tr_file_access *a, const tr_item *item) {
    const tr_decomp *decomp = &item->decomp;
    if (decomp->kind == TR_DECOMP_SIZES ||
        (decomp->kind == TR_DECOMP_REPLICATED && a->group->rank != 0))
        return 0;
    const tr_type *type = item->variable.type ? item->variable.type : item->view.element;
    const tr_map *map = decomp->map;
    return (map ? map->runs[map->run_count].position + map->box_elements : item->view.size) *
           type->bytes;
}

int64_t tr_request_bytes(const tr_file_access *a, const tr_request *request) {
    int64_t bytes = 0;
    TR_EACH_ITEM(item, request) bytes += tr_item_bytes(a, item);
    return bytes;
}
