#include "file/library_driver.h"

#include "base/error.h"

enum { MOST_BOXES = 2 * (TR_MAX_DIMS + 1) };

/* The boxes of one range of a box, or of the array. Without `starts`, only counts them. */
static size_t range_boxes(int ndims, const int64_t *shape, const int64_t *origin, tr_range range,
                          int64_t *starts, int64_t *sizes) {
    int64_t spare[2][MOST_BOXES * (TR_MAX_DIMS + 1)];
    size_t boxes = tr_range_boxes(ndims, shape, range.first, tr_length(range),
                                  starts ? starts : spare[0], starts ? sizes : spare[1]);
    for (size_t i = 0; starts && origin && i < boxes * (size_t)ndims; i++)
        starts[i] += origin[i % (size_t)ndims];
    return boxes;
}

static size_t block_boxes(const tr_variable *v, const tr_block *block, int64_t *starts,
                          int64_t *sizes) {
    const tr_selection *where = block->where;
    if (!where || !where->runs)
        return range_boxes(v->rank, where ? where->count : v->shape, where ? where->start : NULL,
                           block->positions, starts, sizes);
    size_t boxes = 0;
    tr_walk walk;
    tr_walk_begin(&walk, where, block->positions);
    for (tr_span piece; tr_walk_next_piece(&walk, &piece);) {
        size_t at = boxes * (size_t)v->rank;
        boxes +=
            range_boxes(v->rank, v->shape, NULL, (tr_range){piece.index, piece.index + piece.count},
                        starts ? starts + at : NULL, starts ? sizes + at : NULL);
    }
    return boxes;
}

static tr_blocks no_boxes(const tr_library_driver *d, size_t variable) {
    return (tr_blocks){.variable = variable, .record = d->records ? d->records[variable] : -1};
}

static bool describe(tr_library_driver *d, const tr_block *block, tr_blocks *out) {
    const tr_variable *v =
        d->variables ? &d->variables[block->variable] : &d->request->items[block->operand].variable;
    *out = no_boxes(d, block->variable);
    out->count = block_boxes(v, block, NULL, NULL);
    size_t numbers = out->count * (size_t)v->rank;
    int64_t *starts = TR_NEW(&d->arena, int64_t, 2 * numbers);
    if (!starts) return false;
    block_boxes(v, block, starts, starts + numbers);
    out->starts = starts;
    out->sizes = starts + numbers;
    out->data = block->data;
    out->lasting = block->lasting;
    return true;
}

/* Spread the `count` entries at the start of `list`, which are of `blocks`, over all the items of
 * `operands`, since every rank must name the same variables. Returns how many that makes. */
static size_t pad(const tr_library_driver *d, const tr_block *blocks, size_t count,
                  tr_range operands, tr_blocks *list) {
    const tr_item *items = d->request->items;
    size_t total = 0;
    for (int64_t i = operands.first; i < operands.end; i++)
        total += items[i].decomp.kind != TR_DECOMP_SIZES;
    size_t at = total;
    for (int64_t i = operands.end; i-- > operands.first;) {
        if (count > 0 && blocks[count - 1].operand == (size_t)i)
            list[--at] = list[--count];
        else if (items[i].decomp.kind != TR_DECOMP_SIZES)
            list[--at] = no_boxes(d, items[i].number);
    }
    return total;
}

/* `busy` says whether any rank had a block. */
static tr_status call(tr_library_driver *d, const tr_block *blocks, size_t count, bool *busy,
                      tr_error *err) {
    tr_arena_reset(&d->arena);
    tr_blocks *list =
        TR_NEW(&d->arena, tr_blocks, d->driver.lockstep ? d->request->item_count : count);
    bool described = list;
    for (size_t i = 0; described && i < count; i++) described = describe(d, &blocks[i], &list[i]);
    tr_status rc = described ? TR_OK : tr_fail_memory(err);
    if (d->driver.lockstep) {
        int64_t votes[] = {!described, count ? -(int64_t)blocks->operand : -INT64_MAX,
                           count ? (int64_t)blocks[count - 1].operand + 1 : 0};
        tr_group_max(d->openers, votes, TR_COUNT(votes));
        *busy = votes[2] > 0;
        if (votes[0]) rc = tr_group_agree(d->openers, rc, err);
        if (rc == TR_OK && list)
            count = pad(d, blocks, count, (tr_range){-votes[1], votes[2]}, list);
    }
    if (rc != TR_OK || count == 0) return rc;
    return (d->records ? d->backend->read : d->backend->write)(d->file, list, count, err);
}

static tr_status transfer(tr_driver *driver, const tr_block *blocks, size_t count, tr_error *err) {
    return call((tr_library_driver *)driver, blocks, count, &(bool){false}, err);
}

/* Join the calls of the ranks that have more to move. */
static tr_status finish(tr_driver *driver, tr_error *err) {
    tr_status rc = TR_OK;
    for (bool busy = true; busy;)
        TR_ALSO(rc, err, call((tr_library_driver *)driver, NULL, 0, &busy, next));
    return rc;
}

tr_library_driver tr_library_driver_make(const tr_file_access *a, const tr_request *request,
                                         void *file, const tr_group *openers) {
    bool keeps_blocks = tr_access_traits(a) & TR_KEEPS_BLOCKS,
         lockstep = !keeps_blocks && openers->size > 1;
    return (tr_library_driver){.driver = {.transfer = transfer,
                                          .finish = lockstep ? finish : NULL,
                                          .lockstep = lockstep,
                                          .distinct = !keeps_blocks},
                               .backend = a->backend,
                               .file = file,
                               .openers = openers,
                               .request = request};
}
