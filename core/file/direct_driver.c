#include "file/direct_driver.h"

/* Bytes that follow each other both in memory and in the file, and so take one call. */
typedef struct run {
    int64_t offset, bytes;
    char *data;
} run;

static tr_status issue(const tr_direct_driver *d, const run *r, tr_error *err) {
    if (r->bytes == 0) return TR_OK;
    return d->queued ? tr_queue_write(d->queued, r->offset, r->data, r->bytes, err)
                     : tr_storage_transfer(d->storage, r->offset, r->data, r->bytes, err);
}

static tr_status extend(const tr_direct_driver *d, run *open, run next, tr_error *err) {
    if (open->bytes > 0 && open->offset + open->bytes == next.offset &&
        open->data + open->bytes == next.data) {
        open->bytes += next.bytes;
        return TR_OK;
    }
    tr_status rc = issue(d, open, err);
    *open = next;
    return rc;
}

static const tr_type *type_of(const tr_direct_driver *d, const tr_block *block) {
    return d->request->operands[block->operand].packer.stored;
}

/* Elements whose indices follow one another, and that lie `at` bytes into the block. */
static tr_status add_piece(const tr_direct_driver *d, const tr_block *block, tr_span piece,
                           int64_t at, run *open, tr_error *err) {
    const tr_location *location = &d->request->locations[block->variable];
    const int64_t bytes = type_of(d, block)->bytes,
                  end = tr_length(block->positions) * bytes - block->tail;
    const tr_extent *e = location->extents;
    tr_status rc = TR_OK;
    for (e += tr_last_at_most(&e->first, sizeof *e, location->count, piece.index);
         rc == TR_OK && piece.count > 0; e++) {
        int64_t count = tr_min(piece.count, e->first + e->count - piece.index),
                first = tr_max(at, block->head);
        int64_t offset = e->offset + (piece.index - e->first) * bytes + first - at;
        at += count * bytes;
        rc = extend(d, open, (run){offset, tr_min(at, end) - first, block->data + first}, err);
        piece.index += count;
        piece.count -= count;
    }
    return rc;
}

static tr_status add_block(const tr_direct_driver *d, const tr_block *block, run *open,
                           tr_error *err) {
    tr_span piece = {block->positions.first, 0, tr_length(block->positions)};
    if (!block->where) return add_piece(d, block, piece, 0, open, err);
    tr_status rc = TR_OK;
    tr_walk walk;
    tr_walk_begin(&walk, block->where, block->positions);
    for (int64_t at = 0; rc == TR_OK && tr_walk_next_piece(&walk, &piece);
         at += piece.count * type_of(d, block)->bytes)
        rc = add_piece(d, block, piece, at, open, err);
    return rc;
}

static void swap(const tr_direct_driver *d, const tr_block *blocks, size_t count) {
    for (const tr_block *block = blocks; block < blocks + count; block++)
        if (d->request->locations[block->variable].swapped)
            tr_swap_bytes(type_of(d, block), block->data, tr_length(block->positions));
}

static tr_status transfer(tr_driver *driver, const tr_block *blocks, size_t count, tr_error *err) {
    const tr_direct_driver *d = (tr_direct_driver *)driver;
    if (!d->storage->reading) swap(d, blocks, count);
    tr_status rc = TR_OK;
    run open = {0};
    for (size_t i = 0; rc == TR_OK && i < count; i++) rc = add_block(d, &blocks[i], &open, err);
    if (rc == TR_OK) rc = issue(d, &open, err);
    if (d->storage->reading) swap(d, blocks, count);
    return rc;
}

static char *buffer(tr_driver *driver, int64_t bytes) {
    return tr_queue_buffer(((tr_direct_driver *)driver)->queued, bytes);
}

static tr_status wait_for_thread(tr_driver *driver, tr_error *err) {
    tr_direct_driver *d = (tr_direct_driver *)driver;
    tr_queue_submit(d->queued);
    return tr_queue_request_wait(d->queued, err);
}

tr_direct_driver tr_direct_driver_make(const tr_request *request, tr_storage *storage,
                                       tr_queue_request *queued, bool waits) {
    tr_direct_driver d = {{.transfer = transfer,
                           .finish = queued && waits ? wait_for_thread : NULL,
                           .buffer = queued ? buffer : NULL,
                           .keeps = queued && !waits,
                           .uncached = storage->uncached},
                          request,
                          storage,
                          queued};
    for (size_t i = 0; i < request->variable_count; i++)
        d.driver.changes |= request->locations[i].swapped;
    return d;
}
