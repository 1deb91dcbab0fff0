/* TyphonIO completes its lists only when it closes a file, so it opens and closes it for each
 * record. It also needs all of a mesh's chunks first, so on the library path that waits for the
 * commit. */
#include "support/files.h"
#include "typhonio/file.h"
#include "typhonio/state.h"

#include <inttypes.h>
#include <stdlib.h>

static tr_status open_journal(tio_file *file, tr_error *err) {
    const tr_setting *locking = tr_setting_at(file->how.options, "locking");
    file->io = (tr_hdf5_io){0};
    return tr_journal_open(&file->io.journal, &file->how, !locking->text || locking->integer, err);
}

/* Commit what the journal holds if `rc` is good, and otherwise take it back. */
static tr_status close_journal(tio_file *file, tr_status rc, tr_error *err) {
    tr_journal *journal = &file->io.journal;
    if (rc == TR_OK || journal->failure) rc = tr_journal_commit(journal, err);
    journal->abandoned = rc != TR_OK;
    tr_journal_close(journal);
    return rc;
}

/* On rank 0. This also cuts off what a killed append left. It is a commit of its own, so that
 * nothing points to the states' room when that is written again. */
static tr_status drop_later_states(tio_file *file, tr_error *err) {
    tr_status rc = open_journal(file, err);
    if (rc != TR_OK) return close_journal(file, rc, err);
    tio_calls calls;
    tio_handle handle;
    tio_begin(&calls, NULL, "drop records", err);
    if (tio_open_as_hdf5(&calls, &file->how, &file->io, &handle))
        tio_keep_states(&calls, &handle, file->states);
    tio_close(&calls, &handle);
    return close_journal(file, tio_end(&calls), err);
}

/* On rank 0: what the file is without the records that are to go. */
static tr_status look_back(tio_file *file, tr_error *err) {
    tr_open reading = {.path = file->how.path, .mode = TR_OPEN_READ, .comm = MPI_COMM_NULL};
    tio_calls calls;
    tio_handle handle;
    tio_states found = {0};
    tr_raw_description last = {0};
    tio_begin(&calls, NULL, "append to the file", err);
    if (tio_open(&calls, &reading, NULL, &handle)) found = tio_list_states(&calls, &handle);
    tio_load_description(&calls, &handle, found, &last);
    if (!file->how.record_dimension || (found.records > 0 && !last.record_dimension))
        h5_refuse(&calls.h5, TR_ERR_VALUE,
                  "a TyphonIO file cannot mix writes with `append` and without; write a new file, "
                  "or use hdf5");
    if (found.records < file->how.records)
        h5_refuse(&calls.h5, TR_ERR_CORRUPT,
                  "it has %" PRId64 " of the %" PRId64 " records expected; restore it",
                  found.records, file->how.records);
    tr_pool_free(&last.pool);
    file->states = (tio_states){found.has_once, file->how.records};
    tio_load_description(&calls, &handle, file->states, &file->description);
    tio_close(&calls, &handle);
    return tio_end(&calls);
}

/* On rank 0. The file changes only once the whole schema has been accepted. */
static tr_status describe(tio_file *file, const tr_schema *schema, tr_error *err) {
    tr_raw_description *description = &file->description, merged = {0};
    bool resumes = !file->has_begun && file->how.mode == TR_OPEN_UPDATE;
    tr_status rc = resumes ? look_back(file, err) : TR_OK;
    if (!description->record_dimension) description->record_dimension = file->how.record_dimension;
    description->records = file->states.records + 1;
    if (rc != TR_OK || (schema->repeated && file->has_begun)) return rc;
    rc = tr_raw_merge(description, schema, NULL, &merged, err);
    if (rc != TR_OK) return rc;
    tr_pool_free(&description->pool);
    *description = merged;
    return resumes ? drop_later_states(file, err) : TR_OK;
}

static bool adds_once(const tio_file *file) {
    bool has_fixed = false;
    for (size_t i = 0; i < file->schema->variable_count; i++)
        has_fixed |= tr_variable_is_fixed(&file->schema->variables[i]);
    return has_fixed && file->how.record_dimension && !file->states.has_once;
}

/* On the direct path, one process stands for all the values. */
static bool find_chunks(const tio_file *file, size_t i, tio_contents *contents) {
    const tr_variable *variable = &file->schema->variables[i];
    tr_boxes whole = {.ndims = variable->rank};
    contents->foldings[i] = tio_fold(variable->type, variable->rank, variable->shape);
    bool done = !file->how.direct ||
                tr_boxes_append(&whole, (const int64_t[TR_MAX_DIMS]){0}, variable->shape);
    done = done &&
           tio_make_chunks(&contents->foldings[i], file->how.direct ? &whole : &file->held.boxes[i],
                           &contents->chunks[i]);
    free(whole.rows);
    return done;
}

/* Collective. Arrays share a mesh if their folded shapes and their chunks are the same. */
static tr_status plan(const tio_file *file, tr_status rc, tr_pool *pool, tio_contents *contents,
                      tr_error *err) {
    size_t count = file->schema->variable_count;
    tr_variable *folded = TR_POOL_NEW(pool, tr_variable, count + 1);
    contents->foldings = TR_POOL_NEW(pool, tio_folding, count + 1);
    contents->chunks = TR_POOL_NEW(pool, tr_boxes, count + 1);
    bool done = folded && contents->foldings && contents->chunks;
    for (size_t i = 0; done && i < count; i++) {
        done = find_chunks(file, i, contents);
        folded[i] = (tr_variable){.rank = contents->foldings[i].ndims,
                                  .shape = contents->foldings[i].shape};
    }
    if (rc == TR_OK && !done) rc = tr_pool_exhausted(err);
    return tr_decompositions_gather(contents->comm, true, rc,
                                    &(tr_schema){.variable_count = count, .variables = folded},
                                    contents->chunks, &contents->decompositions, err);
}

static tr_status store(tio_file *file, const tio_contents *contents, tr_error *err) {
    bool alone = contents->comm == MPI_COMM_NULL;
    tr_status rc = alone ? open_journal(file, err) : TR_OK;
    if (rc != TR_OK) return rc;
    /* Values must not go where the last commit has something. */
    file->io.only_grows = file->how.mode == TR_OPEN_UPDATE;
    tio_calls calls;
    tio_handle handle;
    tio_begin(&calls, NULL, "write the file", err);
    if (tio_open(&calls, &file->how, alone ? &file->io : NULL, &handle)) {
        if (adds_once(file)) tio_create_state(&calls, &handle, TIO_RECORD_ONCE, contents);
        tio_create_state(&calls, &handle, file->states.records, contents);
    }
    tio_close(&calls, &handle);
    rc = tio_end(&calls);
    return alone && rc == TR_OK ? tr_journal_resize(&file->io.journal, err) : rc;
}

/* Collective. One process alone leaves its changes in the journal. */
static tr_status add_record(tio_file *file, tr_error *err) {
    tio_contents contents = {.comm = file->how.comm,
                             .schema = file->schema,
                             .appends = file->how.record_dimension,
                             .values = file->held.values,
                             .offsets = file->offsets};
    tr_pool pool = {0};
    char *text = NULL;
    size_t bytes = 0;
    tr_status rc = file->rank == 0 ? tr_raw_print(&file->description, &text, &bytes, err) : TR_OK;
    contents.description = text;
    contents.description_bytes = (int64_t)bytes;
    if (contents.comm != MPI_COMM_NULL)
        MPI_Bcast(&contents.description_bytes, 1, MPI_INT64_T, 0, contents.comm);
    rc = plan(file, rc, &pool, &contents, err);
    if (rc == TR_OK) rc = store(file, &contents, err);
    size_t count = file->schema->variable_count;
    for (size_t i = 0; contents.chunks && i < count; i++) free(contents.chunks[i].rows);
    tr_decompositions_free(contents.decompositions, count);
    tr_pool_free(&pool);
    free(text);
    return rc;
}

tr_status tio_define(void *opened, const tr_schema *schema, tr_error *err) {
    tio_file *file = opened;
    MPI_Comm comm = file->how.comm;
    file->schema = schema;
    tr_status rc = tr_agree(comm, file->rank == 0 ? describe(file, schema, err) : TR_OK, err);
    if (rc != TR_OK) return rc;
    if (!file->has_begun && comm != MPI_COMM_NULL)
        MPI_Bcast(&file->states, sizeof file->states, MPI_BYTE, 0, comm);
    file->has_begun = true;
    if (!file->how.direct) return tr_held_begin(&file->held, schema, err);
    free(file->offsets);
    file->offsets = calloc(schema->variable_count + 1, sizeof *file->offsets);
    rc = file->offsets ? add_record(file, err) : tr_pool_exhausted(err);
    return rc == TR_OK ? rc : close_journal(file, rc, err);
}

tr_status tio_locate_new(tio_file *file, size_t variable, tr_location *location, tr_error *err) {
    const tr_variable *v = &file->schema->variables[variable];
    if (!file->extents) file->extents = malloc(sizeof *file->extents);
    if (!file->extents) return tr_pool_exhausted(err);
    *file->extents = (tr_extent){0, tr_element_count(v->rank, v->shape), file->offsets[variable]};
    *location =
        (tr_location){.known = file->extents->offset >= 0, .count = 1, .extents = file->extents};
    return TR_OK;
}

tr_status tio_write(void *opened, const tr_blocks *blocks, size_t count, tr_error *err) {
    return tr_held_add(&((tio_file *)opened)->held, blocks, count, err);
}

tr_status tio_commit(void *opened, tr_error *err) {
    tio_file *file = opened;
    tr_status rc = file->how.direct ? TR_OK : add_record(file, err);
    tr_held_free(&file->held);
    tr_error ignored; /* The next append tries again. */
    if (file->how.comm == MPI_COMM_NULL) {
        rc = close_journal(file, rc, err);
    } else {
        rc = tr_agree(file->how.comm, rc, err);
        if (rc != TR_OK && file->rank == 0 && file->how.mode == TR_OPEN_UPDATE)
            drop_later_states(file, &ignored);
    }
    if (rc != TR_OK) return rc;
    file->states = (tio_states){file->states.has_once || adds_once(file), file->states.records + 1};
    file->how.mode = TR_OPEN_UPDATE;
    return TR_OK;
}

void tio_end_writing(tio_file *file) {
    file->io.journal.abandoned = true;
    tr_journal_close(&file->io.journal);
    tr_held_free(&file->held);
    free(file->offsets);
}
