#include "twophase/window.h"

#include "base/error.h"
#include "twophase/marks.h"

/* Below this, a message is as cheap as a copy through a shared segment. */
#define LEAST_SHARED_BYTES (256 * TR_KIB)

static const tr_contribution *own_contribution(const tr_open_window *o) {
    if (tr_length(o->window->incoming) == 0) return NULL;
    const tr_contribution *first =
        TR_ITEMS(o->schedule->incoming, tr_contribution) + o->window->incoming.first;
    return first->source == o->schedule->rank ? first : NULL;
}

static tr_window_walk parts_of(const tr_open_window *o) {
    return tr_window_begin(&o->schedule->pass, o->schedule->aggregator, o->window->round);
}

static tr_range bytes_of(const tr_window_part *part) {
    int64_t bytes = part->region->element_bytes;
    return (tr_range){part->origin + part->indices.first * bytes,
                      part->origin + part->indices.end * bytes};
}

static tr_block block_of(const tr_open_window *o, const tr_window_part *part, char *data) {
    size_t operand = part->region->variable;
    bool writing = o->transfer->purpose == TR_WRITING;
    return (tr_block){.operand = operand,
                      .variable = o->transfer->operands[operand].variable,
                      .positions = part->indices,
                      .data = data,
                      .head = writing ? part->head : 0,
                      .tail = writing ? part->tail : 0,
                      .trimmed = part->region->gaps == TR_GAPS_TRIMMED};
}

/* List the blocks, if the application holds each part of the window just as the file does. */
static bool list_in_place(tr_open_window *o) {
    const tr_window *window = o->window;
    const tr_contribution *own = own_contribution(o);
    if (!own || !window->complete || tr_length(window->incoming) > 1 ||
        tr_length(own->members) != (int64_t)window->parts)
        return false;
    const tr_slice *slice = TR_ITEMS(o->schedule->slices, tr_slice) + own->members.first;
    tr_block *block = o->blocks;
    tr_window_walk walk = parts_of(o);
    for (tr_window_part part; tr_window_next(&walk, &part); slice++) {
        char *data = tr_transfer_in_place(o->transfer, slice);
        int64_t length = tr_length(slice->positions);
        bool borrows =
            !data && window->parts == 1 && tr_transfer_borrowable(o->transfer, slice) == length;
        if ((!data && !borrows) || slice->variable != part.region->variable ||
            length != tr_length(part.indices))
            return false;
        if (borrows) o->borrowed = slice;
        *block = block_of(o, &part, data);
        block++->lasting = !borrows;
    }
    return true;
}

static void fill_gaps(const tr_open_window *o) {
    tr_window_walk walk = parts_of(o);
    for (tr_window_part part; tr_window_next(&walk, &part);)
        if (part.region->gaps == TR_GAPS_FILLED || part.region->gaps == TR_GAPS_TRIMMED)
            tr_fill_elements(o->data + bytes_of(&part).first, tr_length(part.indices),
                             o->transfer->operands[part.region->variable].fill,
                             part.region->element_bytes);
}

/* Only the grains between the first byte that is wanted and the last. */
static void fetch(const tr_open_window *o) {
    size_t count = 0;
    tr_window_walk walk = parts_of(o);
    for (tr_window_part part; o->transfer->status == TR_OK && tr_window_next(&walk, &part);) {
        tr_range bytes = bytes_of(&part), wanted = o->window->bytes;
        if (wanted.end <= bytes.first || bytes.end <= wanted.first) continue;
        int64_t grain = part.region->grain, grain_bytes = grain * part.region->element_bytes;
        part.indices.end = tr_min(part.indices.end,
                                  part.indices.first +
                                      tr_divide_up(wanted.end - bytes.first, grain_bytes) * grain);
        part.indices.first += tr_max(0, wanted.first - bytes.first) / grain_bytes * grain;
        o->blocks[count++] = block_of(o, &part, o->data + bytes_of(&part).first);
    }
    tr_transfer_blocks(o->transfer, o->blocks, count);
}

static bool has_local_source(const tr_open_window *o) {
    const tr_group *group = o->transfer->group;
    const tr_contribution *all = TR_ITEMS(o->schedule->incoming, tr_contribution);
    for (int64_t i = o->window->incoming.first; i < o->window->incoming.end; i++)
        if (all[i].source != group->rank &&
            tr_topology_node(&group->topology, all[i].source) == group->node)
            return true;
    return false;
}

static void find_memory(tr_open_window *o) {
    tr_transfer_state *t = o->transfer;
    int64_t bytes = tr_domains_window_bytes(&o->schedule->pass.domains);
    tr_segment *shared = &t->buffers->shared_window;
    o->data = tr_transfer_buffer(t, bytes, t->buffers->window.data);
    if (o->marks || !t->driver || t->driver->buffer || t->driver->uncached ||
        bytes < LEAST_SHARED_BYTES || !has_local_source(o))
        return;
    tr_segment_reserve(shared, bytes);
    if (shared->data) o->data = shared->data;
    o->segment = shared->handle;
}

void tr_window_open(tr_open_window *o) {
    tr_transfer_state *t = o->transfer;
    o->twice = INT64_MAX;
    o->marked = o->window->bytes;
    if (t->purpose == TR_FILLING)
        o->marked = (tr_range){0, tr_domains_window_bytes(&o->schedule->pass.domains)};
    if (t->purpose == TR_FILLING || (t->purpose != TR_READING && o->window->sparse)) {
        tr_range words = {o->marked.first / 64, tr_divide_up(o->marked.end, 64)};
        o->marks = (uint64_t *)t->buffers->marks.data;
        memset(o->marks + words.first, 0, (size_t)tr_length(words) * sizeof *o->marks);
    }
    if (t->purpose == TR_FILLING || t->purpose == TR_CHECKING) return;
    if (list_in_place(o)) {
        if (t->purpose == TR_READING) tr_transfer_blocks(t, o->blocks, o->window->parts);
        return;
    }
    find_memory(o);
    if (t->purpose == TR_READING)
        fetch(o);
    else if (!o->window->complete && t->status == TR_OK)
        fill_gaps(o);
}

static void mark(tr_open_window *o, int64_t offset, int64_t bytes) {
    o->twice = tr_min(o->twice, tr_marks_set(o->marks, offset, offset + bytes));
}

void tr_window_copy_own(tr_open_window *o) {
    const tr_contribution *own = own_contribution(o);
    for (int64_t i = own ? own->members.first : 0; own && i < own->members.end; i++) {
        const tr_slice *slice = TR_ITEMS(o->schedule->slices, tr_slice) + i;
        if (o->data)
            tr_transfer_copy(o->transfer, slice, o->data, true, tr_transfer_direction(o->transfer));
        if (!o->marks) continue;
        tr_walk walk;
        tr_walk_begin(&walk, slice->selection, slice->positions);
        for (tr_span span; tr_walk_next(&walk, &span);)
            mark(o, slice->origin + span.index * slice->element_bytes,
                 span.count * slice->element_bytes);
    }
}

void tr_window_scatter(tr_open_window *o, const char *message, int64_t bytes) {
    bool streaming = tr_transfer_direction(o->transfer) == TR_PACK_STREAMING;
    for (const char *end = message + bytes; message < end;) {
        tr_list_head head;
        memcpy(&head, message, sizeof head);
        const char *lists_end = message + head.list_bytes, *data = lists_end;
        for (const char *at = message + sizeof head; at < lists_end;) {
            tr_list_entry e;
            at = tr_list_decode(at, &e);
            for (; e.repeat > 0; e.repeat--, e.offset += e.stride) {
                if (o->marks) mark(o, e.offset, e.bytes);
                if (!o->data) continue;
                tr_copy_piece(o->data + e.offset, data, e.bytes, streaming);
                data += e.bytes;
            }
        }
        message = lists_end + (o->data ? head.data_bytes : 0);
    }
    if (streaming) tr_copy_streaming_end();
}

void tr_window_gather(const tr_open_window *o, const char *lists, int64_t bytes, char *data) {
    for (const char *end = lists + bytes; lists < end;) {
        tr_list_head head;
        memcpy(&head, lists, sizeof head);
        char *to = data;
        for (const char *at = lists + sizeof head; at < lists + head.list_bytes;) {
            tr_list_entry e;
            at = tr_list_decode(at, &e);
            for (; e.repeat > 0; e.repeat--, e.offset += e.stride, to += e.bytes)
                tr_copy_piece(to, o->data + e.offset, e.bytes, false);
        }
        lists += head.list_bytes;
        data += head.data_bytes;
    }
}

static tr_range marked_within(const tr_open_window *o, const tr_window_part *part) {
    tr_range bytes = bytes_of(part);
    return (tr_range){tr_max(bytes.first, o->marked.first), tr_min(bytes.end, o->marked.end)};
}

/* Whether only its marked elements are written. */
static bool is_sparse(const tr_open_window *o, const tr_window_part *part) {
    return part->region->gaps == TR_GAPS_KEPT || o->transfer->purpose == TR_FILLING;
}

/* Room for the runs of all sparse parts, each of which has an extra entry. */
static tr_run *reserve_runs(const tr_open_window *o) {
    size_t count = 2 * o->window->parts;
    tr_window_walk walk = parts_of(o);
    for (tr_window_part part; tr_window_next(&walk, &part);) {
        tr_range within = marked_within(o, &part), run = {0, within.first};
        while (is_sparse(o, &part) && tr_marks_next(o->marks, &run, within.end)) count++;
    }
    tr_message *runs = &o->transfer->buffers->runs;
    if (tr_message_reserve(runs, count * sizeof(tr_run))) return TR_ITEMS(*runs, tr_run);
    o->transfer->status = tr_fail_memory(o->transfer->err);
    return NULL;
}

/* Move the elements that came to the start of the block, and list them as its selection. */
static void compact(const tr_open_window *o, const tr_window_part *part, tr_run *runs,
                    tr_block *block, tr_selection *where) {
    int64_t bytes = part->region->element_bytes, position = 0;
    size_t count = 0;
    tr_range within = marked_within(o, part), run = {0, within.first};
    for (block->tail = 0; tr_marks_next(o->marks, &run, within.end);
         position += tr_length(run) / bytes) {
        runs[count++] = (tr_run){(run.first - part->origin) / bytes, 0, position};
        memmove(block->data + position * bytes, o->data + run.first, (size_t)tr_length(run));
        if (run.end == bytes_of(part).end) block->tail = part->tail;
    }
    runs[count] = (tr_run){.position = position};
    if (runs->index != part->indices.first) block->head = 0;
    *where = tr_selection_runs(0, NULL, runs, count);
    block->where = where;
    block->positions = (tr_range){0, position};
}

static size_t list_blocks(const tr_open_window *o) {
    tr_run *runs = o->marks && o->transfer->status == TR_OK ? reserve_runs(o) : NULL;
    size_t count = 0;
    tr_window_walk walk = parts_of(o);
    for (tr_window_part part; o->transfer->status == TR_OK && tr_window_next(&walk, &part);) {
        tr_block *block = &o->blocks[count];
        *block = block_of(o, &part, o->data + bytes_of(&part).first);
        if (runs && is_sparse(o, &part)) {
            compact(o, &part, runs, block, &o->selections[count]);
            runs += block->where->run_count + 1;
        }
        count += tr_length(block->positions) > 0;
    }
    return count;
}

void tr_window_close(tr_open_window *o) {
    tr_transfer_state *t = o->transfer;
    if (t->purpose == TR_FILLING) {
        for (int64_t word = 0; word * 64 < o->marked.end; word++) o->marks[word] = ~o->marks[word];
        find_memory(o);
        if (t->status == TR_OK) fill_gaps(o);
    }
    /* Only now, since this rank has used the pinned memory as a source for other windows. */
    if (o->borrowed) o->blocks->data = tr_transfer_borrow(t, o->borrowed);
    if (t->purpose == TR_WRITING || t->purpose == TR_FILLING)
        tr_transfer_blocks(t, o->blocks, o->data ? list_blocks(o) : o->window->parts);
    tr_window_walk walk = parts_of(o);
    tr_window_part only; /* A check is of one variable, whose elements count as bytes. */
    if (t->purpose == TR_CHECKING && o->twice != INT64_MAX && tr_window_next(&walk, &only))
        t->overlap = tr_min(t->overlap, o->twice - only.origin);
}
