#include "checkpoint/file_sums.h"

#include "filter/crc.h"

/* Part of version 1, in which a file's checksum is a sum over blocks of this size. */
#define BLOCK_BYTES (4 * TR_MIB)

static tr_status sum_range(tr_stored_file *file, int version, tr_range range, uint64_t *sum,
                           tr_error *err) {
    tr_pages buffer = {0};
    tr_status rc = tr_pages_reserve(&buffer, tr_min(tr_length(range), TR_STEP_BYTES), err);
    uint64_t crc = 0;
    for (int64_t at = range.first; rc == TR_OK && at < range.end; at += TR_STEP_BYTES) {
        int64_t step = tr_min(TR_STEP_BYTES, range.end - at);
        rc = tr_stored_file_read(file, at, buffer.data, step, err);
        if (rc == TR_OK && version == 1) crc = tr_checksum(crc, buffer.data, step);
        if (rc == TR_OK && version > 1) *sum ^= tr_crc_term(at, buffer.data, step);
    }
    if (version == 1) *sum += tr_checksum_at(range.first / BLOCK_BYTES, crc);
    tr_pages_free(&buffer);
    return rc;
}

tr_status tr_file_add_terms(tr_stored_file *file, tr_range range, uint64_t *terms, tr_error *err) {
    return sum_range(file, TR_MANIFEST_VERSION, range, terms, err);
}

static size_t count_ranges(const tr_saved_file *file, tr_sum_share share) {
    return share.structure_only ? file->range_count : 1;
}

static tr_range range_of(const tr_saved_file *file, tr_sum_share share, size_t i) {
    return share.structure_only ? file->structure[i] : (tr_range){0, file->bytes};
}

/* A file with nothing to read counts as one block, so that some rank looks at its size. */
static int64_t count_blocks(const tr_saved_file *file, tr_sum_share share) {
    int64_t blocks = 0;
    for (size_t i = 0; i < count_ranges(file, share); i++)
        blocks += tr_divide_up(tr_length(range_of(file, share, i)), BLOCK_BYTES);
    return tr_max(1, blocks);
}

static tr_status sum_blocks(const char *folder, const tr_saved_file *saved, int version,
                            tr_sum_share share, tr_range own, uint64_t *sum, tr_error *err) {
    tr_path path;
    tr_stored_file file = {0};
    tr_status rc = tr_path_printf(&path, err, "%s/%s", folder, saved->path);
    if (rc == TR_OK) rc = tr_stored_file_open(&file, path.text, saved->bytes, err);
    int64_t before = 0;
    for (size_t i = 0; rc == TR_OK && i < count_ranges(saved, share); i++) {
        tr_range range = range_of(saved, share, i);
        int64_t blocks = tr_divide_up(tr_length(range), BLOCK_BYTES);
        for (int64_t k = tr_max(0, own.first - before);
             rc == TR_OK && k < tr_min(blocks, own.end - before); k++) {
            int64_t first = range.first + k * BLOCK_BYTES;
            rc = sum_range(&file, version,
                           (tr_range){first, tr_min(first + BLOCK_BYTES, range.end)}, sum, err);
        }
        before += blocks;
    }
    tr_stored_file_close(&file);
    return rc;
}

tr_status tr_files_sum(const char *folder, const tr_manifest *m, tr_sum_share share, uint64_t *sums,
                       tr_error *err) {
    int64_t total = 0;
    for (size_t i = 0; i < m->file_count; i++) total += count_blocks(&m->files[i], share);
    tr_range own = {tr_share_start(total, share.shares, share.share),
                    tr_share_start(total, share.shares, share.share + 1)};
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < m->file_count; i++) {
        int64_t blocks = count_blocks(&m->files[i], share);
        if (tr_max(0, own.first) < tr_min(blocks, own.end))
            rc = sum_blocks(folder, &m->files[i], m->version, share, own, &sums[i], err);
        own = (tr_range){own.first - blocks, own.end - blocks};
    }
    return rc;
}

uint64_t tr_file_checksum(const tr_manifest *m, size_t number, uint64_t sum) {
    return m->version == 1 ? sum : tr_crc_of_terms(sum, m->files[number].bytes);
}
