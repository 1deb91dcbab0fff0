#ifndef TR_SIONLIB_FILE_H
#define TR_SIONLIB_FILE_H

#include "blocks_common/held.h"
#include "sion_common/container.h"
#include "sionlib/index.h"

typedef struct sionlib_file {
    tr_sion_path path;
    MPI_Comm comm;
    int rank;
    sionlib_index index; /* While writing, only rank 0 has the description. */

    int files;
    bool durable;
    tr_held held;

    tr_pool pool;
    size_t *places; /* From the numbers given to inquire() to those in the description. */
    size_t place_count;
    tr_sion_input input;
    char *sieve; /* Bytes of the task that is open, which serve several short runs. */
    int64_t sieve_offset, sieve_bytes;
} sionlib_file;

/* writer.c */
tr_status sionlib_define(void *opened, const tr_schema *schema, tr_error *err);
tr_status sionlib_write(void *opened, const tr_blocks *blocks, size_t count, tr_error *err);
tr_status sionlib_commit(void *opened, tr_error *err);

/* reader.c. Loading is collective. */
tr_status sionlib_load(sionlib_file *file, const char *path, tr_error *err);
tr_status sionlib_inquire(void *opened, const char *name, size_t number, tr_stored *stored,
                          tr_error *err);
tr_status sionlib_read(void *opened, const tr_blocks *blocks, size_t count, tr_error *err);

#endif
