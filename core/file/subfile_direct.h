/* Reading a subfile's elements past its library, so that the bytes can be summed as they come. */
#ifndef TR_FILE_SUBFILE_DIRECT_H
#define TR_FILE_SUBFILE_DIRECT_H

#include "file/checksum.h"
#include "filter/codec.h"

/* Zeroed but for `checksum`, it holds nothing. */
typedef struct tr_subfile_direct {
    tr_data_checksum *checksum;
    tr_storage storage; /* The caller's to set and to close. */
    tr_compressor compressor;
    tr_pages packed, chunk;
} tr_subfile_direct;

/* The `elements` of a 1-D variable that lies at `location`. */
tr_status tr_subfile_direct_read(tr_subfile_direct *d, const tr_location *location,
                                 const tr_type *type, tr_range elements, char *data, tr_error *err);
void tr_subfile_direct_free(tr_subfile_direct *d);

#endif
