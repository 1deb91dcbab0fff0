#include "twophase/independent.h"

/* Libraries count the bytes of a call in an int. */
#define MOST_LASTING_BYTES TR_GIB

void tr_independent_begin(tr_independent *pass, tr_transfer_state *transfer, int64_t buffer_bytes) {
    pass->transfer = transfer;
    pass->buffer_bytes = buffer_bytes;
    pass->buffer = NULL;
    pass->used_bytes = pass->lasting_bytes = 0;
    pass->count = 0;
    tr_stats_enter(transfer->stats, TR_PHASE_REARRANGE);
}

static tr_slice slice_of(const tr_transfer_state *t, size_t operand, const tr_selection *selection,
                         tr_range positions) {
    return (tr_slice){.variable = operand,
                      .selection = selection,
                      .positions = positions,
                      .element_bytes = t->operands[operand].packer.stored->bytes};
}

static void flush(tr_independent *pass) {
    tr_transfer_state *t = pass->transfer;
    if (pass->count > 0) tr_transfer_blocks(t, pass->blocks, pass->count);
    for (size_t i = 0; t->purpose == TR_READING && i < pass->count; i++) {
        const tr_block *block = &pass->blocks[i];
        tr_slice slice = slice_of(t, block->operand, block->where, block->positions);
        if (!block->lasting) tr_transfer_copy(t, &slice, block->data, false, TR_UNPACK);
    }
    pass->buffer = NULL;
    pass->used_bytes = pass->lasting_bytes = 0;
    pass->count = 0;
}

/* Shorten the slice to what the buffer has room for, and pack it there. */
static char *stage(tr_independent *pass, tr_slice *slice) {
    tr_transfer_state *t = pass->transfer;
    if (pass->used_bytes + slice->element_bytes > pass->buffer_bytes) flush(pass);
    if (!pass->buffer && t->status == TR_OK && !t->driver->buffer)
        t->status = tr_pages_reserve(&t->buffers->window, pass->buffer_bytes, t->err);
    if (!pass->buffer)
        pass->buffer = tr_transfer_buffer(t, pass->buffer_bytes, t->buffers->window.data);
    if (t->status != TR_OK) return NULL;
    int64_t room = (pass->buffer_bytes - pass->used_bytes) / slice->element_bytes;
    slice->positions.end = tr_min(slice->positions.end, slice->positions.first + room);
    char *data = pass->buffer + pass->used_bytes;
    pass->used_bytes += tr_length(slice->positions) * slice->element_bytes;
    if (t->purpose == TR_WRITING) tr_transfer_copy(t, slice, data, false, tr_transfer_direction(t));
    return data;
}

void tr_independent_add(tr_independent *pass, size_t operand, const tr_selection *selection) {
    tr_transfer_state *t = pass->transfer;
    for (int64_t done = 0; t->status == TR_OK && done < selection->size;) {
        tr_slice slice = slice_of(t, operand, selection, (tr_range){done, selection->size});
        if (slice.element_bytes == 0) return;
        slice.positions.end =
            tr_min(selection->size, done + tr_max(1, MOST_LASTING_BYTES / slice.element_bytes));
        int64_t bytes = tr_length(slice.positions) * slice.element_bytes;
        char *data = tr_transfer_in_place(t, &slice);
        bool lasting = data;
        /* A borrowed block is a transfer of its own, which only pays for a large one. */
        int64_t borrowed = bytes >= TR_MIB ? tr_transfer_borrowable(t, &slice) : 0;
        if (pass->count == TR_INDEPENDENT_BLOCKS || borrowed ||
            (lasting && pass->lasting_bytes + bytes > MOST_LASTING_BYTES) ||
            (t->driver->distinct && pass->count &&
             pass->blocks[pass->count - 1].operand == operand))
            flush(pass);
        if (lasting) pass->lasting_bytes += bytes;
        if (borrowed) slice.positions.end = done + borrowed;
        if (!lasting) data = borrowed ? tr_transfer_borrow(t, &slice) : stage(pass, &slice);
        pass->selections[pass->count] = *selection;
        pass->blocks[pass->count] = (tr_block){.operand = operand,
                                               .variable = t->operands[operand].variable,
                                               .where = &pass->selections[pass->count],
                                               .positions = slice.positions,
                                               .data = data,
                                               .lasting = lasting};
        pass->count++;
        if (borrowed) flush(pass);
        done = slice.positions.end;
    }
}

void tr_independent_end(tr_independent *pass) {
    flush(pass);
    tr_transfer_finish(pass->transfer);
}
