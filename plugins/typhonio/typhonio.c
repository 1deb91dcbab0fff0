/* The typhonio backend. On the direct path rank 0 has TyphonIO create a state whose chunks are in
 * the array's order, and the core writes the values there. On the library path each box of a rank
 * is a chunk, which that rank hands to TyphonIO. */
#include "typhonio/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <tailrace/plugin.h>

static void describe(char *text, size_t size) {
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    (void)snprintf(text, size, "%s, HDF5 %u.%u.%u", TIO_VERSION_INFO, major, minor, release);
}

static tr_status close_file(void *opened, tr_error *err) {
    (void)err;
    tio_file *file = opened;
    (file->how.mode == TR_OPEN_READ ? tio_end_reading : tio_end_writing)(file);
    tr_pool_free(&file->description.pool);
    tr_pool_free(&file->pool);
    free(file->extents);
    free(file);
    return TR_OK;
}

static tr_status set_up(tio_file *file, const tr_open *how, tr_error *err) {
    *file = (tio_file){.how = *how, .description.embedded = true};
    if (how->comm != MPI_COMM_NULL) MPI_Comm_rank(how->comm, &file->rank);
    file->how.path = tr_pool_text(&file->pool, how->path);
    if (!file->how.path) return tr_pool_exhausted(err);
    /* Also before a file is replaced, so that its journal does not outlive it. */
    return file->rank == 0 ? tr_journal_repair(how->name, err) : TR_OK;
}

static tr_status open_file(const tr_open *how, void **opened, tr_error *err) {
    tio_file *file = malloc(sizeof *file);
    tr_status rc = tr_agree(how->comm, file ? set_up(file, how, err) : tr_pool_exhausted(err), err);
    if (!file) return TR_ERR_MEMORY;
    if (rc == TR_OK && how->mode == TR_OPEN_READ)
        rc = tr_agree(how->comm, tio_begin_reading(file, err), err);
    if (rc != TR_OK) close_file(file, err);
    *opened = rc == TR_OK ? file : NULL;
    return rc;
}

static tr_status locate(void *opened, size_t variable, int64_t record, tr_location *location,
                        tr_error *err) {
    tio_file *file = opened;
    return file->how.mode == TR_OPEN_READ ? tio_locate_stored(file, variable, record, location, err)
                                          : tio_locate_new(file, variable, location, err);
}

static tr_status read_attribute(void *opened, const char *object, const char *name,
                                tr_attribute *attribute, tr_error *err) {
    return tr_raw_read_attribute(&((tio_file *)opened)->description, object, name, attribute, err);
}

static tr_status count_records(void *opened, int64_t *records, tr_error *err) {
    (void)err;
    const tio_file *file = opened;
    *records = file->description.record_dimension ? file->states.records : 0;
    return TR_OK;
}

static const tr_backend backend = {
    .describe = describe,
    .open = open_file,
    .close = close_file,
    .define = tio_define,
    .write = tio_write,
    .commit = tio_commit,
    .inquire = tio_inquire,
    .record_shape = tio_record_shape,
    .read = tio_read,
    .read_attribute = read_attribute,
    .count_records = count_records,
    .locate = locate,
};

extern const tr_plugin_info tr_typhonio_info;
TR_PLUGIN(typhonio) = {.abi = TR_PLUGIN_ABI, .info = &tr_typhonio_info, .backend = &backend};
