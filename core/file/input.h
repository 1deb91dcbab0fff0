/* A file that is being read. Calls are collective, and give every rank the same outcome. */
#ifndef TR_FILE_INPUT_H
#define TR_FILE_INPUT_H

#include "file/access.h"
#include "file/chunk_index.h"

/* What the file says of one item. */
typedef struct tr_inquiry {
    tr_stored stored; /* Without the record's dimension, if one record is read. */
    int64_t record;   /* Or -1. */
    bool packed;
    tr_packing packing;
} tr_inquiry;

/* Zeroed but for `access`, it is closed. */
typedef struct tr_input {
    tr_file_access *access;
    tr_choice choice;
    tr_striping striping;
    const tr_group *openers; /* NULL on the ranks that do not have it open. */
    void *file;
    tr_chunk_table *chunks; /* On rank 0: those of each item that the core can decode. */

    tr_inquiry *inquiries;
    const tr_attribute **attributes;
    bool has_parts;
} tr_input;

/* Open the checked request's file, and tell every rank what it holds of the request. */
tr_status tr_input_open(tr_input *input, const tr_request *request, tr_error *err);
/* Local. Fill in what rank 0 has told, or fail on this rank alone. */
tr_status tr_input_unpack(tr_input *input, const tr_request *request, tr_error *err);
void tr_input_close(tr_input *input);

#endif
