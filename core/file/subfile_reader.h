/* Reading subfiles, each through the backend on one aggregator. Tailrace opens them itself, since
 * parallel HDF5 cannot follow an index at all.
 *
 * A variable's stored order is that of its subfiles, one after another, each with all the records
 * that are read. */
#ifndef TR_FILE_SUBFILE_READER_H
#define TR_FILE_SUBFILE_READER_H

#include "file/input.h"
#include "file/passes.h"
#include "file/subfile_direct.h"

/* One subfile's share of a variable. */
typedef struct tr_subfile_extent {
    int64_t first; /* Its first stored index. */
    int64_t size;  /* Its elements in one record. */
    const char *file;
} tr_subfile_extent;

typedef struct tr_subfile_extents {
    size_t count;
    tr_subfile_extent *items;
} tr_subfile_extents;

/* Zeroed, it holds nothing. */
typedef struct tr_subfile_reader {
    tr_driver driver;
    const tr_input *input;
    const tr_request *request;
    tr_stored_tiles *tiles;      /* One for each item. */
    tr_subfile_extents *extents; /* Likewise. */
    const char *name;            /* Of the subfile that is open. */
    tr_path path;
    void *file;
    tr_subfile_direct direct; /* In use if it has a checksum. */
} tr_subfile_reader;

/* Local. */
tr_status tr_subfile_reader_begin(tr_subfile_reader *reader, const tr_input *input,
                                  const tr_request *request, tr_error *err);
void tr_subfile_reader_close(tr_subfile_reader *reader);

#endif
