#include "file/checksum.h"

#include "filter/crc.h"

void tr_data_checksum_clear(tr_data_checksum *sum) {
    sum->terms = 0;
    sum->bytes = 0;
    tr_message_clear(&sum->places);
    tr_message_clear(&sum->subfiles);
}

void tr_data_checksum_free(tr_data_checksum *sum) {
    tr_message_free(&sum->places);
    tr_message_free(&sum->subfiles);
}

void tr_data_checksum_assign(tr_data_checksum *sum, int number) {
    tr_subfile_checksum *all = TR_ITEMS(sum->subfiles, tr_subfile_checksum),
                        passed = {number, sum->bytes, sum->terms};
    size_t at = TR_ITEM_COUNT(sum->subfiles, tr_subfile_checksum);
    while (at > 0 && all[at - 1].number != number) at--;
    if (at > 0)
        all[at - 1] = (tr_subfile_checksum){number, all[at - 1].bytes + passed.bytes,
                                            all[at - 1].terms ^ passed.terms};
    else
        tr_message_append(&sum->subfiles, &passed, sizeof passed);
    sum->terms = 0;
    sum->bytes = 0;
}

static void add(void *observer, int64_t offset, const char *data, int64_t bytes) {
    tr_data_checksum *sum = observer;
    sum->terms ^= tr_crc_term(offset, data, bytes);
    sum->bytes += bytes;
}

void tr_data_checksum_observe(tr_data_checksum *sum, tr_storage *storage) {
    storage->observe = add;
    storage->observer = sum;
}

void tr_data_checksum_place(tr_data_checksum *sum, int64_t offset, int64_t bytes) {
    size_t count = TR_ITEM_COUNT(sum->places, tr_range);
    tr_range *last = count ? TR_ITEMS(sum->places, tr_range) + count - 1 : NULL;
    if (last && last->end == offset)
        last->end += bytes;
    else if (bytes > 0)
        tr_message_append(&sum->places, &(tr_range){offset, offset + bytes}, sizeof(tr_range));
}

void tr_data_checksum_locate(tr_data_checksum *sum, const tr_location *location,
                             int64_t element_bytes) {
    for (size_t i = 0; i < location->count; i++)
        tr_data_checksum_place(sum, location->extents[i].offset,
                               location->extents[i].count * element_bytes);
    for (size_t i = 0; i < location->chunk_count; i++)
        tr_data_checksum_place(sum, location->chunks[i].offset, location->chunks[i].bytes);
}
