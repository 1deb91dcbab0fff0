#include "file/subfile_reader.h"

#include "base/error.h"
#include "file/method.h"
#include "file/subfile_folder.h"

#include <string.h>

static bool reads_all_records(const tr_inquiry *found) {
    return found->stored.appended && found->record < 0;
}

/* A tile of one record, in an array that has the records as its first dimension. */
static bool lift(tr_tile *tile, int ndims, int64_t record, tr_arena *arena) {
    int64_t *box = TR_NEW(arena, int64_t, 2 * (ndims + 1));
    if (!box) return false;
    box[0] = record;
    box[ndims + 1] = 1;
    for (int d = 0; d < ndims; d++) {
        box[1 + d] = tile->start[d];
        box[ndims + 2 + d] = tile->count[d];
    }
    *tile = (tr_tile){box, box + ndims + 1, 0, tile->base};
    return true;
}

static bool lay_out(const tr_inquiry *found, tr_arena *arena, tr_stored_tiles *stored,
                    tr_subfile_extents *extents) {
    const tr_parts *parts = &found->stored.parts;
    bool lifts = reads_all_records(found);
    int64_t records = lifts ? found->stored.shape[0] : 1;
    int ndims = found->stored.rank - lifts;
    tr_tile *tiles = TR_NEW(arena, tr_tile, (size_t)records * parts->count), *tile = tiles;
    extents->items = TR_NEW(arena, tr_subfile_extent, parts->count);
    if (!tiles || !extents->items) return false;
    for (size_t first = 0, end = 0; first < parts->count; first = end) {
        tr_subfile_extent *extent = &extents->items[extents->count++];
        *extent = (tr_subfile_extent){stored->size, 0, parts->parts[first].file};
        for (; end < parts->count && strcmp(parts->parts[end].file, extent->file) == 0; end++)
            extent->size += tr_product(ndims, parts->parts[end].size);
        for (int64_t record = 0; record < records; record++)
            for (const tr_part *part = parts->parts + first; part < parts->parts + end;
                 part++, tile++) {
                *tile = (tr_tile){part->start, part->size, 0, stored->size};
                stored->digest = tr_mix_all(
                    tr_mix_all(stored->digest + (uint64_t)record, part->start, (size_t)ndims),
                    part->size, (size_t)ndims);
                stored->size += tr_product(ndims, part->size);
                if (lifts && !lift(tile, ndims, record, arena)) return false;
            }
    }
    stored->tiling = (tr_tiling){(size_t)(tile - tiles), tiles};
    return true;
}

static void close_subfile(tr_subfile_reader *r) {
    tr_error ignored;
    if (!r->file) return;
    r->input->access->backend->close(r->file, &ignored);
    r->file = NULL;
    tr_storage_close(&r->direct.storage, &ignored);
    if (r->direct.checksum) tr_data_checksum_assign(r->direct.checksum, tr_subfile_number(r->name));
}

void tr_subfile_reader_close(tr_subfile_reader *r) {
    close_subfile(r);
    tr_subfile_direct_free(&r->direct);
}

static tr_status open_subfile(tr_subfile_reader *r, const char *name, tr_error *err) {
    if (r->file && strcmp(r->name, name) == 0) return TR_OK;
    close_subfile(r);
    const tr_file_access *a = r->input->access;
    tr_status rc = tr_subfile_find(a, r->request->path, name, &r->path, err);
    tr_open how = tr_choice_open(a, &r->input->choice, &a->self, r->path.text, TR_OPEN_READ);
    how.direct = r->direct.checksum;
    how.via_mpiio = how.synchronous = false;
    r->direct.storage = (tr_storage){.path = r->path.text, .name = r->path.text, .reading = true};
    void *file = NULL;
    if (rc == TR_OK) rc = a->backend->open(&how, &file, err);
    if (rc == TR_OK) r->file = file;
    r->name = name;
    return rc;
}

static tr_status read_span(tr_subfile_reader *r, size_t item, const tr_subfile_extent *extent,
                           tr_blocks *span, tr_error *err) {
    const tr_backend *backend = r->input->access->backend;
    const tr_variable *v = &r->request->items[item].variable;
    tr_stored stored = {0};
    tr_status rc = open_subfile(r, extent->file, err);
    if (rc != TR_OK) return rc;
    rc = backend->inquire(r->file, v->name, 0, &stored, err);
    if (rc != TR_OK && rc != TR_ERR_NOT_FOUND) return rc;
    if (rc != TR_OK || stored.rank != 1 + (span->record >= 0) ||
        stored.shape[stored.rank - 1] != extent->size || span->record >= stored.shape[0] ||
        !tr_type_equal(stored.type, v->type))
        return tr_subfile_fail(extent->file, "does not hold what the index says", err);
    tr_location location = {0};
    if (r->direct.checksum) rc = backend->locate(r->file, 0, span->record, &location, err);
    if (rc != TR_OK) return rc;
    if (!location.known || location.chunk_numbers) return backend->read(r->file, span, 1, err);
    return tr_subfile_direct_read(&r->direct, &location, v->type,
                                  (tr_range){*span->starts, *span->starts + *span->sizes},
                                  span->data, err);
}

static tr_status read_block(tr_subfile_reader *r, const tr_block *block, tr_error *err) {
    const tr_inquiry *found = &r->input->inquiries[block->operand];
    const tr_subfile_extents *all = &r->extents[block->operand];
    tr_status rc = TR_OK;
    for (int64_t at = block->positions.first, count; rc == TR_OK && at < block->positions.end;
         at += count) {
        const tr_subfile_extent *extent =
            all->items + tr_last_at_most(&all->items->first, sizeof *extent, all->count, at);
        int64_t start = (at - extent->first) % extent->size;
        count = tr_min(block->positions.end - at, extent->size - start);
        tr_blocks span = {.record = reads_all_records(found) ? (at - extent->first) / extent->size
                                                             : found->record,
                          .count = 1,
                          .starts = &start,
                          .sizes = &count,
                          .data = block->data +
                                  (at - block->positions.first) * found->stored.type->bytes};
        rc = read_span(r, block->operand, extent, &span, err);
    }
    return rc;
}

static tr_status transfer(tr_driver *driver, const tr_block *blocks, size_t count, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < count; i++)
        rc = read_block((tr_subfile_reader *)driver, &blocks[i], err);
    return rc;
}

tr_status tr_subfile_reader_begin(tr_subfile_reader *r, const tr_input *input,
                                  const tr_request *request, tr_error *err) {
    *r = (tr_subfile_reader){.driver.transfer = transfer,
                             .input = input,
                             .request = request,
                             .tiles = TR_NEW(request->arena, tr_stored_tiles, request->item_count),
                             .extents =
                                 TR_NEW(request->arena, tr_subfile_extents, request->item_count)};
    if (input->access->settings.checksums && !input->choice.library_because)
        r->direct.checksum = &input->access->checksum;
    if (!r->tiles || !r->extents) return tr_fail_memory(err);
    for (size_t i = 0, last = SIZE_MAX; i < request->item_count; i++) {
        const tr_inquiry *found = &input->inquiries[i];
        const tr_stored *stored = &found->stored;
        if (request->items[i].decomp.kind == TR_DECOMP_SIZES ||
            tr_product(stored->rank, stored->shape) == 0)
            continue;
        if (stored->parts.count == 0)
            return tr_fail(
                err, TR_ERR_VALUE,
                "only some of the variables are split; read the others in another stream");
        const tr_stored *before = last < i ? &input->inquiries[last].stored : NULL;
        if (before && before->parts.parts == stored->parts.parts && before->rank == stored->rank &&
            before->shape[0] == stored->shape[0]) {
            r->tiles[i] = r->tiles[last];
            r->extents[i] = r->extents[last];
        } else if (!lay_out(found, request->arena, &r->tiles[i], &r->extents[i])) {
            return tr_fail_memory(err);
        }
        last = i;
    }
    return TR_OK;
}
