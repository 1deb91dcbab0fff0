/* The direct path's driver for reading compressed variables: aggregators read and decode chunks. */
#ifndef TR_FILE_CHUNK_READER_H
#define TR_FILE_CHUNK_READER_H

#include "file/chunk_index.h"
#include "file/passes.h"
#include "filter/codec.h"

/* Zeroed, it holds nothing. */
typedef struct tr_chunk_reader {
    tr_driver driver;
    const tr_request *request;
    tr_storage *storage;
    const tr_chunk_table *tables; /* On rank 0: each variable's chunks. */
    tr_message entries;           /* The chunks of this rank's windows, in order. */
    tr_pages packed;
    tr_compressor compressor;
} tr_chunk_reader;

/* With `storage` and `tables` set: learn where this rank's chunks lie. All aggregators call it. */
tr_status tr_chunk_reader_begin(tr_chunk_reader *reader, const tr_passes *passes, tr_error *err);
void tr_chunk_reader_free(tr_chunk_reader *reader);

#endif
