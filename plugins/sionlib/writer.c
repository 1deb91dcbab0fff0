/* SIONlib places the chunks when it creates a container, so that waits until the commit, when each
 * rank knows how much it has. */
#include "sionlib/file.h"

#include <stdlib.h>

tr_status sionlib_define(void *opened, const tr_schema *schema, tr_error *err) {
    sionlib_file *file = opened;
    tr_raw_description empty = {.embedded = true, .records = 1};
    tr_status rc = tr_held_begin(&file->held, schema, err);
    if (rc != TR_OK || file->rank != 0) return rc;
    rc = tr_raw_merge(&empty, schema, NULL, &file->index.description, err);
    if (rc != TR_OK || file->index.description.count == schema->variable_count) return rc;
    return tr_fail(err, TR_ERR_VALUE, "two variables have one name; give one another with `as`");
}

tr_status sionlib_write(void *opened, const tr_blocks *blocks, size_t count, tr_error *err) {
    return tr_held_add(&((sionlib_file *)opened)->held, blocks, count, err);
}

tr_status sionlib_commit(void *opened, tr_error *err) {
    sionlib_file *file = opened;
    const tr_held *held = &file->held;
    sionlib_index index = file->index;
    char *tail = NULL;
    size_t tail_bytes = 0;
    tr_status rc = tr_decompositions_gather(file->comm, false, TR_OK, held->schema, held->boxes,
                                            &index.decompositions, err);
    if (rc == TR_OK && file->rank == 0) rc = sionlib_index_print(&index, &tail, &tail_bytes, err);
    tr_decompositions_free(index.decompositions, held->count);

    tr_sion_output out = {.comm = file->comm,
                          .files = file->files,
                          .bytes = (int64_t)tail_bytes,
                          .durable = file->durable};
    for (size_t i = 0; i < held->count; i++) out.bytes += (int64_t)held->values[i].bytes;
    rc = tr_sion_create(&out, file->path.text, rc, err);
    if (rc == TR_OK) {
        for (size_t i = 0; rc == TR_OK && i < held->count; i++)
            rc = tr_sion_write(&out, 0, held->values[i].data, held->values[i].bytes, err);
        if (rc == TR_OK) rc = tr_sion_write(&out, 0, tail, tail_bytes, err);
        rc = tr_sion_finish(&out, rc, err);
    }
    free(tail);
    return rc;
}
