#include "file/chunk_reader.h"

#include "base/error.h"
#include "file/chunk_index.h"

#include <stdlib.h>

static int by_chunk(const void *x, const void *y) {
    const tr_chunk_entry *a = x, *b = y;
    return a->variable != b->variable ? tr_compare(a->variable, b->variable)
                                      : tr_compare(a->number, b->number);
}

/* Chunks that are neighbours in the file come in one read. */
static tr_status read_block(tr_chunk_reader *r, const tr_block *block, tr_error *err) {
    const tr_variable *v = &r->request->items[block->operand].variable;
    int64_t size = tr_product(v->rank, v->compress.chunk);
    tr_chunk_entry key = {(int64_t)block->variable, block->positions.first / size, {0, 0}};
    const tr_chunk_entry *e = bsearch(
        &key, r->entries.data, TR_ITEM_COUNT(r->entries, tr_chunk_entry), sizeof key, by_chunk);
    const tr_chunk_entry *end = e + tr_length(block->positions) / size;
    tr_status rc = TR_OK;
    for (char *to = block->data; rc == TR_OK && e < end;) {
        if (e->place.bytes == 0) {
            tr_fill_elements(to, size, r->request->locations[block->variable].fill, v->type->bytes);
            to += size * v->type->bytes;
            e++;
            continue;
        }
        const tr_chunk_entry *last = e;
        tr_chunk run = {e->place.offset, 0};
        while (last < end && last->place.bytes && last->place.offset == run.offset + run.bytes)
            run.bytes += last++->place.bytes;
        rc = tr_pages_reserve(&r->packed, run.bytes, err);
        if (rc == TR_OK)
            rc = tr_storage_transfer(r->storage, run.offset, r->packed.data, run.bytes, err);
        for (; rc == TR_OK && e < last; e++, to += size * v->type->bytes)
            rc = tr_decompress(&r->compressor, &v->compress,
                               r->packed.data + (e->place.offset - run.offset), e->place.bytes, to,
                               size, v->type->bytes, err);
    }
    return rc == TR_OK ? rc : tr_fail_within(err, "'%s'", v->name);
}

static tr_status transfer(tr_driver *driver, const tr_block *blocks, size_t count, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < count; i++)
        rc = read_block((tr_chunk_reader *)driver, &blocks[i], err);
    return rc;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): other look-ups can fail. */
static tr_status look_up(void *context, tr_chunk_entry *entry, tr_error *err) {
    (void)err;
    const tr_chunk_table *table = &((const tr_chunk_reader *)context)->tables[entry->variable];
    size_t at = table->numbers
                    ? tr_last_at_most(table->numbers, sizeof(int64_t), table->count, entry->number)
                    : (size_t)entry->number;
    if (at < table->count && (!table->numbers || table->numbers[at] == entry->number))
        entry->place = table->chunks[at];
    return TR_OK;
}

tr_status tr_chunk_reader_begin(tr_chunk_reader *r, const tr_passes *passes, tr_error *err) {
    const tr_schedule *s = &passes->plans[TR_PASS_CHUNKS]->schedule;
    r->driver = (tr_driver){.transfer = transfer};
    r->request = passes->request;
    for (size_t i = 0; i < TR_ITEM_COUNT(s->windows, tr_window); i++) {
        tr_window_walk walk =
            tr_window_begin(&s->pass, s->aggregator, TR_ITEMS(s->windows, tr_window)[i].round);
        for (tr_window_part part; tr_window_next(&walk, &part);)
            for (int64_t at = part.indices.first; at < part.indices.end; at += part.region->grain) {
                tr_chunk_entry entry = {
                    (int64_t)part.region->variable, at / part.region->grain, {0, 0}};
                tr_message_append(&r->entries, &entry, sizeof entry);
            }
    }
    tr_chunk_index index = {passes->access->group, s->pass.aggregators, look_up, r};
    tr_status rc = tr_chunk_index_ask(&index, TR_ITEMS(r->entries, tr_chunk_entry),
                                      TR_ITEM_COUNT(r->entries, tr_chunk_entry), err);
    return r->entries.failed ? tr_fail_memory(err) : rc;
}

void tr_chunk_reader_free(tr_chunk_reader *r) {
    tr_message_free(&r->entries);
    tr_pages_free(&r->packed);
    tr_compressor_free(&r->compressor);
}
