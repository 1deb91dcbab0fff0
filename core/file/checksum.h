/* The checksum of the bytes that one rank moves on the direct path, taken from its buffers. With
 * those of the other ranks and of the format's own structures, it gives that of the whole file. */
#ifndef TR_FILE_CHECKSUM_H
#define TR_FILE_CHECKSUM_H

#include "base/arith.h"
#include "base/message.h"
#include "storage/storage.h"

#include <tailrace/backend.h>

typedef struct tr_subfile_checksum {
    int64_t number, bytes;
    uint64_t terms;
} tr_subfile_checksum;

/* Of one write or read. Zeroed, it is empty. */
typedef struct tr_data_checksum {
    uint64_t terms; /* See filter/crc.h. */
    int64_t bytes;
    /* On the rank that has the file open: the tr_range of each place where data lies. */
    tr_message places;
    tr_message
        subfiles; /* A read of subfiles has a tr_subfile_checksum for each, in place of the rest. */
} tr_data_checksum;

void tr_data_checksum_clear(tr_data_checksum *sum);
void tr_data_checksum_free(tr_data_checksum *sum);
/* Move what has passed so far to the subfile with this number. */
void tr_data_checksum_assign(tr_data_checksum *sum, int number);
/* Add what passes through `storage` from now on. */
void tr_data_checksum_observe(tr_data_checksum *sum, tr_storage *storage);
void tr_data_checksum_place(tr_data_checksum *sum, int64_t offset, int64_t bytes);
/* The same for all of a variable's extents and chunks. */
void tr_data_checksum_locate(tr_data_checksum *sum, const tr_location *location,
                             int64_t element_bytes);

#endif
