#include "checkpoint/serialized.h"

#include "base/error.h"
#include "checkpoint/layers.h"

#include <inttypes.h>

#define MAGIC UINT64_C(0x314547414D495254) /* "TRIMAGE1", in little-endian order. */

/* A variable of this size begins a block, so that its blocks stay as they are when another one
 * grows. Any other begins where a number may. */
enum { LARGE_BYTES = 8 * TR_BLOCK_BYTES, ALIGNMENT = 16 };

static uint64_t add_numbers(uint64_t sum, const int64_t *numbers, int64_t count) {
    return numbers ? tr_checksum(sum, numbers, count * (int64_t)sizeof *numbers) : sum;
}

static uint64_t add_text(uint64_t sum, const char *text) {
    return tr_checksum(sum, text, (int64_t)strlen(text) + 1);
}

static uint64_t add_type(uint64_t sum, const tr_type *type) {
    sum = add_numbers(sum, (int64_t[]){type->kind, type->bytes}, 2);
    for (int d = 0; type->kind == TR_ARRAY && d < type->count; d++)
        sum = add_numbers(sum, &type->axes[d].size, 1);
    for (int i = 0; type->kind == TR_RECORD && i < type->count; i++) {
        const tr_member *member = &type->members[i];
        sum = add_type(add_numbers(add_text(sum, member->name), &member->offset, 1), member->type);
    }
    return type->kind == TR_ARRAY ? add_type(sum, type->element) : sum;
}

static uint64_t digest_place(const tr_item *item) {
    if (item->view.size == 0) return 0;
    int64_t numbers = item->variable.rank * (int64_t)tr_decomp_boxes(&item->decomp);
    uint64_t sum =
        add_numbers(add_numbers(0, item->decomp.start, numbers), item->decomp.count, numbers);
    for (size_t i = 0; item->decomp.map && i < item->decomp.map->run_count; i++) {
        const tr_run *run = &item->decomp.map->runs[i];
        sum = add_numbers(sum, (int64_t[]){run->index, run->local, run[1].position}, 3);
    }
    return sum;
}

tr_status tr_serialized_make(const tr_request *request, int64_t sequence, int rank,
                             tr_serialized_state *serialized, tr_error *err) {
    size_t count = request->item_count;
    size_t header_bytes = sizeof *serialized->header + count * sizeof *serialized->entries;
    *serialized = (tr_serialized_state){.count = count,
                                        .packers = TR_NEW(request->arena, tr_packer, count),
                                        .found = TR_NEW(request->arena, int64_t, count),
                                        .header = tr_arena_array(request->arena, 1, header_bytes),
                                        .header_bytes = (int64_t)header_bytes,
                                        .bytes = (int64_t)header_bytes};
    if (!serialized->packers || !serialized->found || !serialized->header)
        return tr_fail_memory(err);
    *serialized->header = (tr_serialized_header){MAGIC, sequence, rank, (int64_t)count};
    serialized->entries = (tr_serialized_entry *)(serialized->header + 1);
    int64_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        const tr_item *item = &request->items[i];
        const tr_type *stored = NULL;
        if (tr_stored_type(request->arena, item->view.element, TR_OPAQUE, &stored, err) != TR_OK)
            return tr_fail_within(err, "'%s'", item->symbol);
        serialized->packers[i] = tr_packer_make(&item->view, stored, 0);
        int64_t bytes = item->view.size * stored->bytes;
        serialized->bytes =
            tr_round_up(serialized->bytes, bytes >= LARGE_BYTES ? TR_BLOCK_BYTES : ALIGNMENT);
        serialized->entries[i] = (tr_serialized_entry){
            .name = add_text(0, item->symbol),
            .type = add_type(0, stored),
            .shape = add_numbers(0, item->variable.shape, item->variable.rank),
            .place = digest_place(item),
            .offset = serialized->bytes,
            .bytes = bytes};
        serialized->bytes += serialized->entries[i].bytes;
        largest = tr_max(largest, stored->bytes);
    }
    serialized->element = TR_NEW(request->arena, char, largest);
    return serialized->element ? TR_OK : tr_fail_memory(err);
}

/* Bytes of one variable, which may begin and end inside an element. */
static tr_status pack(const tr_serialized_state *serialized, const tr_packer *packer,
                      int64_t offset, char *data, int64_t bytes, tr_error *err) {
    int64_t size = packer->stored->bytes;
    /* Converting stores numbers, which need their alignment; copying does not. */
    uintptr_t alignment = packer->verbatim ? 1 : (uintptr_t)tr_max(1, packer->stored->alignment);
    tr_status rc = TR_OK;
    for (int64_t length; rc == TR_OK && bytes > 0; offset += length, bytes -= length) {
        int64_t skipped = offset % size;
        if (skipped == 0 && bytes >= size && (uintptr_t)data % alignment == 0) {
            length = bytes / size * size;
            rc = tr_packer_copy(packer, TR_PACK, offset / size, bytes / size, data, err);
        } else {
            length = tr_min(size - skipped, bytes);
            rc = tr_packer_copy(packer, TR_PACK, offset / size, 1, serialized->element, err);
            memcpy(data, serialized->element + skipped, (size_t)length);
        }
        data += length;
    }
    return rc;
}

static size_t entry_at(const tr_serialized_state *serialized, int64_t offset) {
    return tr_last_at_most(&serialized->entries->offset, sizeof *serialized->entries,
                           serialized->count, offset);
}

static tr_status read_serialized(void *context, int64_t offset, char *data, int64_t bytes,
                                 tr_error *err) {
    const tr_serialized_state *serialized = context;
    int64_t end = offset + bytes, done = tr_max(offset, tr_min(end, serialized->header_bytes));
    if (done > offset) memcpy(data, (char *)serialized->header + offset, (size_t)(done - offset));
    tr_status rc = TR_OK;
    for (size_t i = entry_at(serialized, offset);
         rc == TR_OK && i < serialized->count && done < end; i++) {
        const tr_serialized_entry *entry = &serialized->entries[i];
        int64_t from = tr_max(done, entry->offset), to = tr_min(end, entry->offset + entry->bytes);
        if (from >= to) continue;
        memset(data + (done - offset), 0, (size_t)(from - done));
        rc = pack(serialized, &serialized->packers[i], from - entry->offset, data + (from - offset),
                  to - from, err);
        done = to;
    }
    memset(data + (done - offset), 0, (size_t)(end - done));
    return rc;
}

static const char *find_serialized(void *context, int64_t offset, int64_t bytes) {
    const tr_serialized_state *serialized = context;
    size_t i = entry_at(serialized, offset);
    const tr_serialized_entry *entry = &serialized->entries[i];
    if (offset < entry->offset || offset + bytes > entry->offset + entry->bytes) return NULL;
    int64_t size = serialized->packers[i].stored->bytes, skipped = (offset - entry->offset) % size;
    const char *first = tr_packer_in_place(&serialized->packers[i], (offset - entry->offset) / size,
                                           tr_divide_up(skipped + bytes, size));
    return first ? first + skipped : NULL;
}

tr_bytes tr_serialized_bytes(tr_serialized_state *serialized) {
    return (tr_bytes){read_serialized, serialized, serialized->bytes, find_serialized};
}

tr_status tr_serialized_sum(tr_serialized_state *serialized, size_t variable, uint64_t *sum,
                            tr_error *err) {
    int64_t bytes = serialized->entries[variable].bytes;
    tr_pages buffer = {0};
    tr_status rc = tr_pages_reserve(&buffer, tr_min(bytes, TR_STEP_BYTES), err);
    *sum = 0;
    for (int64_t done = 0; rc == TR_OK && done < bytes; done += TR_STEP_BYTES) {
        int64_t step = tr_min(TR_STEP_BYTES, bytes - done);
        rc = pack(serialized, &serialized->packers[variable], done, buffer.data, step, err);
        if (rc == TR_OK) *sum = tr_checksum(*sum, buffer.data, step);
    }
    tr_pages_free(&buffer);
    return rc;
}

static tr_status fail_format(tr_error *err) {
    tr_fail(err, TR_ERR_CORRUPT, "its data has another format or byte order than this Tailrace's");
    return TR_ERR_CORRUPT;
}

tr_status tr_serialized_read_header(const tr_bytes *stored, tr_serialized_header *header,
                                    tr_error *err) {
    int64_t room = stored->size - (int64_t)sizeof *header;
    if (room < 0) return fail_format(err);
    tr_status rc = stored->read(stored->context, 0, (char *)header, sizeof *header, err);
    if (rc == TR_OK && (header->magic != MAGIC || header->count < 0 ||
                        header->count > room / (int64_t)sizeof(tr_serialized_entry)))
        return fail_format(err);
    return rc;
}

static tr_status match_entry(const char *symbol, const tr_serialized_entry *wanted,
                             const tr_serialized_entry *found, bool *moved, tr_error *err) {
    if (!found)
        return tr_fail(err, TR_ERR_VALUE, "it has no '%s'; take that out of `data` for the restore",
                       symbol);
    if (found->type != wanted->type)
        return tr_fail(err, TR_ERR_VALUE, "'%s' was saved with another type; declare it as it was",
                       symbol);
    *moved = found->shape == wanted->shape && found->place != wanted->place;
    if (*moved)
        return tr_fail(err, TR_ERR_VALUE,
                       "this rank saved another part of '%s'; use the same decomposition, or the "
                       "global level",
                       symbol);
    if (found->shape == wanted->shape && found->bytes == wanted->bytes) return TR_OK;
    return tr_fail(err, TR_ERR_VALUE,
                   "'%s' was saved with another shape, of %" PRId64
                   " bytes where the buffer has %" PRId64
                   "; restore its sizes first, with `sizes_on`",
                   symbol, found->bytes, wanted->bytes);
}

tr_status tr_serialized_match(tr_serialized_state *serialized, const tr_request *request,
                              const tr_bytes *stored, bool *moved, tr_error *err) {
    tr_serialized_header header;
    tr_status rc = tr_serialized_read_header(stored, &header, err);
    if (rc != TR_OK) return rc;
    size_t count = (size_t)header.count, next = 0;
    tr_serialized_entry *entries = TR_NEW(request->arena, tr_serialized_entry, count);
    if (!entries) return tr_fail_memory(err);
    rc = stored->read(stored->context, sizeof header, (char *)entries,
                      (int64_t)(count * sizeof *entries), err);
    for (size_t i = 0; rc == TR_OK && i < serialized->count; i++) {
        const tr_serialized_entry *wanted = &serialized->entries[i];
        const tr_serialized_entry *found = NULL; /* Nearly always the one after the last. */
        for (size_t tried = 0; !found && tried < count; tried++, next = (next + 1) % count)
            if (entries[next].name == wanted->name) found = &entries[next];
        const tr_item *item = &request->items[i];
        if (item->found) *item->found = found;
        serialized->found[i] = -1;
        if (item->found && !found) continue;
        rc = match_entry(item->symbol, wanted, found, moved, err);
        if (rc != TR_OK || !found) break;
        if (found->offset < 0 || found->offset > stored->size - found->bytes) rc = fail_format(err);
        serialized->found[i] = found->offset;
    }
    return rc;
}

static tr_status unpack(const tr_packer *packer, const tr_bytes *stored, int64_t offset,
                        tr_pages *buffer, tr_error *err) {
    int64_t size = packer->stored->bytes, count = packer->view->size;
    char *in_place = tr_packer_in_place(packer, 0, count);
    if (in_place) return stored->read(stored->context, offset, in_place, count * size, err);
    int64_t step = tr_max(1, TR_STEP_BYTES / size);
    tr_status rc = tr_pages_reserve(buffer, tr_min(step, count) * size, err);
    for (int64_t done = 0; rc == TR_OK && done < count; done += step) {
        int64_t length = tr_min(step, count - done);
        rc = stored->read(stored->context, offset + done * size, buffer->data, length * size, err);
        if (rc == TR_OK) rc = tr_packer_copy(packer, TR_UNPACK, done, length, buffer->data, err);
    }
    return rc;
}

tr_status tr_serialized_unpack(const tr_serialized_state *serialized, const tr_bytes *stored,
                               tr_error *err) {
    tr_pages buffer = {0};
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < serialized->count; i++)
        if (serialized->entries[i].bytes > 0 && serialized->found[i] >= 0)
            rc = unpack(&serialized->packers[i], stored, serialized->found[i], &buffer, err);
    tr_pages_free(&buffer);
    return rc;
}

tr_status tr_serialized_stage(tr_serialized_state *serialized, tr_item *items, char *memory,
                              tr_arena *arena, tr_error *err) {
    int64_t *numbers = TR_NEW(arena, int64_t, 2 * serialized->count);
    tr_status rc = numbers ? TR_OK : tr_fail_memory(err);
    for (size_t i = 0; rc == TR_OK && i < serialized->count; i++, numbers += 2) {
        const tr_serialized_entry *entry = &serialized->entries[i];
        const tr_packer *packer = &serialized->packers[i];
        serialized->found[i] = entry->offset;
        /* A read leaves the elements that a map skips as they are. */
        if (items[i].decomp.map)
            rc = pack(serialized, packer, 0, memory + entry->offset, entry->bytes, err);
        items[i].view =
            tr_view_dense(memory + entry->offset, packer->stored, items[i].view.size, numbers);
    }
    return rc;
}
