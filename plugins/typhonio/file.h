#ifndef TR_TYPHONIO_FILE_H
#define TR_TYPHONIO_FILE_H

#include "blocks_common/held.h"
#include "typhonio/states.h"

/* A variable that inquire() has numbered. */
typedef struct tio_slot {
    const tr_raw_variable *variable;
    int64_t record, shape[TR_MAX_DIMS]; /* If it varies: the last shape that was looked up. */
} tio_slot;

typedef struct tio_file {
    tr_open how;
    int rank;
    tr_pool pool;
    tio_states states;
    tr_raw_description description; /* While writing, only rank 0 has it. */
    tr_extent *extents;

    /* Writing. TyphonIO has the file open only within one call. */
    bool has_begun;
    tr_hdf5_io io;
    const tr_schema *schema;
    tr_held held;
    int64_t *offsets;

    /* Reading. Each rank has the file open by itself. */
    tio_handle handle;
    tio_slot *slots;
    size_t slot_count;
    struct tio_cursor *cursor;
} tio_file;

/* writer.c */
tr_status tio_define(void *opened, const tr_schema *schema, tr_error *err);
tr_status tio_locate_new(tio_file *file, size_t variable, tr_location *location, tr_error *err);
tr_status tio_write(void *opened, const tr_blocks *blocks, size_t count, tr_error *err);
tr_status tio_commit(void *opened, tr_error *err);
void tio_end_writing(tio_file *file);

/* reader.c */
tr_status tio_begin_reading(tio_file *file, tr_error *err);
tr_status tio_inquire(void *opened, const char *name, size_t number, tr_stored *stored,
                      tr_error *err);
tr_status tio_record_shape(void *opened, size_t number, int64_t record, int64_t *shape,
                           tr_error *err);
tr_status tio_locate_stored(tio_file *file, size_t number, int64_t record, tr_location *location,
                            tr_error *err);
tr_status tio_read(void *opened, const tr_blocks *blocks, size_t count, tr_error *err);
void tio_end_reading(tio_file *file);

#endif
