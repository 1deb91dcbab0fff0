/* Which run of each variable's elements a part of a split file holds. */
#include "stream/output.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

static tr_range range_in(const tr_load *load, const tr_partition *partition, int part) {
    if (load->replicated)
        return (tr_range){0,
                          part == 0 ? tr_product(load->selection.rank, load->selection.shape) : 0};
    return part < partition->parts ? tr_partition_part(partition, part) : (tr_range){0, 0};
}

tr_range tr_part_range(const tr_convoy *convoy, int part) {
    return range_in(&convoy->plan.load, &convoy->plan.passes[0].partition, part);
}

static int64_t small_unit(int64_t element_bytes) {
    return tr_max(1, TR_SMALL_UNIT_BYTES / tr_max(1, element_bytes));
}

static int64_t unit_of(const tr_convoy *convoy) {
    const tr_load *load = &convoy->plan.load;
    return load->part_unit ? load->part_unit : small_unit(load->element_bytes);
}

/* The convoys may have been made for another file's variables, hence the bounds. */
void tr_part_units_keep(const tr_stream *stream, const tr_request *request) {
    for (const tr_convoy *c = stream->convoys; c < stream->convoys + stream->convoy_count; c++)
        for (int64_t v = 0; v < c->plan.load.variables && c->items[v] < request->item_count; v++) {
            tr_item *item = &request->items[c->items[v]];
            if (!item->part_unit)
                item->part_unit = tr_min(unit_of(c), small_unit(item->variable.type->bytes));
        }
}

tr_status tr_part_units_follow(tr_stream *stream, const tr_request *request, bool direct,
                               tr_error *err) {
    int64_t *units = TR_NEW(request->arena, int64_t, request->item_count);
    tr_status rc = tr_group_agree(stream->group, units ? TR_OK : tr_fail_memory(err), err);
    if (rc != TR_OK || !units) return rc;
    for (size_t i = 0; i < request->item_count; i++) units[i] = request->items[i].part_unit;
    tr_group_broadcast(stream->group, units, request->item_count * sizeof *units);
    bool differs = false;
    for (const tr_convoy *c = stream->convoys; c < stream->convoys + stream->convoy_count; c++)
        for (const size_t *i = c->items; i < c->items + c->plan.load.variables; i++) {
            request->items[*i].part_unit = units[*i];
            differs |= units[*i] && units[*i] != unit_of(c);
        }
    return differs ? tr_convoys_update(stream, request, true, direct, err) : TR_OK;
}

static bool same_parts(const tr_stream *stream, const tr_load *load, const tr_partition *partition,
                       const tr_parts *parts) {
    size_t found = 0;
    for (int k = 0; k < stream->io_count; k++) {
        tr_range range = range_in(load, partition, k);
        if (range.end == range.first) continue;
        if (found == parts->count) return false;
        const tr_part *part = &parts->parts[found++];
        const char *number = strchr(tr_path_name(part->file), '-');
        if (part->first != range.first || part->count != range.end - range.first || !number ||
            strtol(number + 1, NULL, 10) != k)
            return false;
    }
    return found == parts->count;
}

/* The unit that gives these parts, or 0. It came from the largest element among the variables that
 * shared a plan in the file's first record, and other boxes may since have grouped them otherwise.
 */
static int64_t stored_unit(const tr_stream *stream, const tr_convoy *convoy, const tr_item *item,
                           const tr_parts *parts) {
    const tr_load *load = &convoy->plan.load;
    const tr_partition *planned = &convoy->plan.passes[0].partition;
    if (same_parts(stream, load, planned, parts)) return unit_of(convoy);
    if (load->replicated || load->unit) return 0;
    tr_demand demand = planned->demand;
    for (int64_t unit = small_unit(item->variable.type->bytes); unit > 0; unit--) {
        demand.unit = unit;
        tr_partition partition = tr_partition_make(demand);
        if (same_parts(stream, load, &partition, parts)) return unit;
    }
    return 0;
}

tr_status tr_part_ranges_check(const tr_stream *stream, const tr_request *request, void *index,
                               const char **part, tr_error *err) {
    for (const tr_convoy *c = stream->convoys; c < stream->convoys + stream->convoy_count; c++)
        for (int64_t v = 0; v < c->plan.load.variables; v++) {
            tr_item *item = &request->items[c->items[v]];
            tr_stored stored = {0};
            tr_status rc = stream->backend->inquire(index, item->variable.name, 0, &stored, err);
            if (rc != TR_OK) return rc;
            item->part_unit = stored_unit(stream, c, item, &stored.parts);
            if (!item->part_unit)
                return tr_fail(err, TR_ERR_VALUE,
                               "'%s' was split differently in the earlier records; set `files` to "
                               "the number that they have, or append to a new file",
                               item->variable.name);
            if (stored.parts.count) *part = stored.parts.parts[0].file;
        }
    return TR_OK;
}

static tr_parts list_parts(const tr_stream *stream, const tr_convoy *convoy, char *const *names,
                           tr_arena *arena) {
    tr_part *parts = TR_NEW(arena, tr_part, stream->io_count);
    size_t count = 0;
    for (int k = 0; parts && k < stream->io_count; k++) {
        tr_range range = tr_part_range(convoy, k);
        if (range.end > range.first)
            parts[count++] = (tr_part){names[k], range.first, range.end - range.first};
    }
    return (tr_parts){count, parts};
}

tr_status tr_part_ranges_describe(const tr_stream *stream, const tr_request *request,
                                  char *const *names, tr_output *output, tr_error *err) {
    tr_arena *arena = &output->arena;
    size_t count = output->schema.variable_count;
    tr_variable *variables = TR_NEW(arena, tr_variable, count);
    int64_t *sizes = TR_NEW(arena, int64_t, 2 * count);
    output->parts = TR_NEW(arena, tr_parts, count);
    if (!variables || !sizes || !output->parts) return tr_fail_memory(err);
    for (const tr_convoy *c = stream->convoys; c < stream->convoys + stream->convoy_count; c++) {
        tr_range range = tr_part_range(c, stream->io_index);
        tr_parts parts = names ? list_parts(stream, c, names, arena) : (tr_parts){0};
        if (names && !parts.parts) return tr_fail_memory(err);
        for (int64_t v = 0; v < c->plan.load.variables; v++) {
            size_t n = request->items[c->items[v]].number;
            const tr_variable *whole = &output->schema.variables[n];
            int64_t *size = &sizes[2 * n], *chunk = size + 1;
            *size = range.end - range.first;
            variables[n] =
                (tr_variable){.name = whole->name, .type = whole->type, .rank = 1, .shape = size};
            output->parts[n] = parts;
            if (!whole->compress.codec || *size == 0) continue;
            *chunk = tr_min(*size, tr_product(whole->rank, whole->compress.chunk));
            variables[n].compress = whole->compress;
            variables[n].compress.chunk = chunk;
        }
    }
    output->file_schema = (tr_schema){.variable_count = count, .variables = variables};
    return TR_OK;
}

static tr_status transfer(tr_port *port, const tr_slab *slabs, size_t count, tr_error *err) {
    tr_part_port *part = (tr_part_port *)port;
    for (size_t i = 0; i < count; i++) {
        part->slabs[i] = slabs[i];
        part->slabs[i].where = &part->where;
        part->slabs[i].first = slabs[i].count ? slabs[i].first - part->first : 0;
    }
    return part->inner->transfer(part->inner, part->slabs, count, err);
}

static char *room(tr_port *port, int64_t bytes) {
    tr_port *inner = ((tr_part_port *)port)->inner;
    return inner->room(inner, bytes);
}

tr_port *tr_part_port_make(tr_arena *arena, tr_port *inner, const tr_convoy *convoy, int number) {
    tr_part_port *part = TR_NEW(arena, tr_part_port, 1);
    tr_slab *slabs = TR_NEW(arena, tr_slab, convoy->plan.load.variables);
    if (!part || !slabs) return NULL;
    tr_range range = tr_part_range(convoy, number);
    *part = (tr_part_port){.port = *inner,
                           .inner = inner,
                           .first = range.first,
                           .size = range.end - range.first,
                           .slabs = slabs};
    part->port.transfer = transfer;
    part->port.room = inner->room ? room : NULL;
    part->where = tr_selection_box(1, &part->size, NULL, &part->size);
    return &part->port;
}
