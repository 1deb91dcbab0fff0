#include "twophase/transfer.h"

#include "base/error.h"
#include "filter/bounce/copy.h"

static void copy_dense(const tr_slice *slice, char *memory, char *buffer, bool is_window,
                       tr_direction direction) {
    const int64_t bytes = slice->element_bytes;
    tr_walk walk;
    tr_walk_begin(&walk, slice->selection, slice->positions);
    int64_t at = 0;
    for (tr_rows rows; tr_walk_next_rows(&walk, &rows);) {
        int64_t size = rows.first.count * bytes, own = rows.first.local * bytes;
        int64_t step = is_window ? rows.index_stride * bytes : size;
        if (is_window) at = slice->origin + rows.first.index * bytes;
        for (int64_t i = 0; i < rows.repeat; i++, at += step, own += rows.local_stride * bytes)
            if (direction == TR_UNPACK)
                tr_copy_piece(memory + own, buffer + at, size, false);
            else
                tr_copy_piece(buffer + at, memory + own, size, direction == TR_PACK_STREAMING);
    }
}

static tr_status copy_converting(const tr_slice *slice, const tr_packer *packer, char *buffer,
                                 bool is_window, tr_direction direction, tr_error *err) {
    const int64_t bytes = slice->element_bytes;
    tr_status rc = TR_OK;
    tr_walk walk;
    tr_walk_begin(&walk, slice->selection, slice->positions);
    int64_t at = 0;
    for (tr_rows rows; rc == TR_OK && tr_walk_next_rows(&walk, &rows);) {
        int64_t step = (is_window ? rows.index_stride : rows.first.count) * bytes;
        if (is_window) at = slice->origin + rows.first.index * bytes;
        tr_packed_runs runs = {rows.first.local,  rows.first.count, rows.repeat,
                               rows.local_stride, buffer + at,      step};
        rc = tr_packer_copy_runs(packer, direction, runs, err);
        at += rows.repeat * step;
    }
    return rc;
}

/* What it unpacks is still on its way while the next round is exchanged. */
static tr_status copy_staged(tr_transfer_state *t, const tr_slice *slice, const tr_packer *packer,
                             char *buffer, bool is_window, tr_direction direction) {
    const int64_t bytes = slice->element_bytes;
    tr_device_batch batch = {.packer = packer, .direction = direction};
    t->bounce = packer->view->device->bounce;
    tr_status rc = TR_OK;
    tr_walk walk;
    tr_walk_begin(&walk, slice->selection, slice->positions);
    int64_t at = 0;
    for (tr_span span; rc == TR_OK && tr_walk_next(&walk, &span); at += span.count * bytes) {
        if (is_window) at = slice->origin + span.index * bytes;
        rc = tr_device_batch_add(&batch, span.local, span.count, buffer + at, t->err);
    }
    return rc == TR_OK ? tr_device_batch_flush(&batch, t->err) : rc;
}

void tr_transfer_copy(tr_transfer_state *t, const tr_slice *slice, char *buffer, bool is_window,
                      tr_direction direction) {
    if (t->status != TR_OK) return;
    const tr_operand *operand = &t->operands[slice->variable];
    const tr_packer *packer = &operand->packer;
    int64_t local = is_window ? -1 : tr_selection_span(slice->selection, slice->positions);
    if (packer->view->device)
        t->status = copy_staged(t, slice, packer, buffer, is_window, direction);
    else if (local >= 0)
        t->status =
            tr_packer_copy(packer, direction, local, tr_length(slice->positions), buffer, t->err);
    else if (packer->dense)
        copy_dense(slice, packer->view->data, buffer, is_window, direction);
    else
        t->status = copy_converting(slice, packer, buffer, is_window, direction, t->err);
    if (direction == TR_PACK_STREAMING) tr_copy_streaming_end();
    if (t->status != TR_OK) tr_fail_within(t->err, "'%s'", operand->name);
}

char *tr_transfer_in_place(const tr_transfer_state *t, const tr_slice *slice) {
    if (t->status != TR_OK || !t->driver) return NULL;
    const tr_operand *operand = &t->operands[slice->variable];
    if (t->driver->changes || (t->driver->keeps && !operand->owned)) return NULL;
    int64_t local = tr_selection_span(slice->selection, slice->positions);
    return local < 0 ? NULL
                     : tr_packer_in_place(&operand->packer, local, tr_length(slice->positions));
}

int64_t tr_transfer_borrowable(const tr_transfer_state *t, const tr_slice *slice) {
    if (t->status != TR_OK || t->purpose != TR_WRITING || !t->driver || t->driver->changes ||
        t->driver->buffer)
        return 0;
    int64_t most = tr_device_most_borrowed(&t->operands[slice->variable].packer);
    return most > 0 && tr_selection_span(slice->selection, slice->positions) >= 0
               ? tr_min(most, tr_length(slice->positions))
               : 0;
}

char *tr_transfer_borrow(tr_transfer_state *t, const tr_slice *slice) {
    if (t->status != TR_OK) return NULL;
    const tr_operand *operand = &t->operands[slice->variable];
    char *data = NULL;
    t->bounce = operand->packer.view->device->bounce;
    t->status =
        tr_device_borrow(&operand->packer, tr_selection_span(slice->selection, slice->positions),
                         tr_length(slice->positions), &data, t->err);
    if (t->status != TR_OK) tr_fail_within(t->err, "'%s'", operand->name);
    return data;
}

char *tr_transfer_buffer(tr_transfer_state *t, int64_t bytes, char *fallback) {
    if (t->status != TR_OK || !t->driver || !t->driver->buffer) return fallback;
    tr_stats_enter(t->stats, TR_PHASE_WRITE); /* It may wait for an earlier write. */
    char *buffer = t->driver->buffer(t->driver, bytes);
    tr_stats_enter(t->stats, TR_PHASE_REARRANGE);
    if (!buffer) t->status = tr_fail_memory(t->err);
    return buffer ? buffer : fallback;
}

/* Memory that waits for a thread to write it is not read again soon. */
tr_direction tr_transfer_direction(const tr_transfer_state *t) {
    if (t->purpose == TR_READING) return TR_UNPACK;
    return t->driver && t->driver->keeps && !t->driver->changes ? TR_PACK_STREAMING : TR_PACK;
}

void tr_transfer_blocks(tr_transfer_state *t, const tr_block *blocks, size_t count) {
    tr_driver *driver = t->driver;
    if (t->status != TR_OK) count = 0;
    if (!driver || (count == 0 && !driver->lockstep)) return;
    driver->used |= count > 0;
    tr_stats_enter(t->stats, TR_PHASE_WRITE);
    TR_ALSO(t->status, t->err, driver->transfer(driver, blocks, count, next));
    tr_stats_enter(t->stats, TR_PHASE_REARRANGE);
}

void tr_transfer_finish(tr_transfer_state *t) {
    if (t->bounce) TR_ALSO(t->status, t->err, tr_bounce_wait(t->bounce, next));
    if (!t->driver || !t->driver->finish) return;
    tr_stats_enter(t->stats, TR_PHASE_WRITE);
    TR_ALSO(t->status, t->err, t->driver->finish(t->driver, next));
}
