/* The sionlib backend: each rank that writes is a task of a SIONlib container. */
#include "sionlib/file.h"

#include <stdlib.h>
#include <tailrace/plugin.h>

static tr_status close_file(void *opened, tr_error *err) {
    (void)err;
    sionlib_file *file = opened;
    tr_sion_close(&file->input);
    sionlib_index_free(&file->index);
    tr_held_free(&file->held);
    tr_pool_free(&file->pool);
    free(file);
    return TR_OK;
}

static tr_status open_file(const tr_open *how, void **opened, tr_error *err) {
    sionlib_file *file = malloc(sizeof *file);
    tr_status rc = tr_agree(how->comm, file ? TR_OK : tr_pool_exhausted(err), err);
    if (!file) return TR_ERR_MEMORY;
    *file = (sionlib_file){
        .comm = how->comm, .index.tasks = 1, .files = how->files, .durable = how->durable};
    if (how->comm != MPI_COMM_NULL) MPI_Comm_rank(how->comm, &file->rank);
    if (how->comm != MPI_COMM_NULL) MPI_Comm_size(how->comm, &file->index.tasks);
    if (rc == TR_OK && how->mode == TR_OPEN_READ)
        rc = sionlib_load(file, how->path, err);
    else if (rc == TR_OK && how->mode == TR_OPEN_CREATE)
        rc = tr_sion_file_name(how->path, 0, &file->path, err);
    else if (rc == TR_OK)
        rc = tr_fail(err, TR_ERR_IO, "SIONlib cannot change a file; write a new one, or use hdf5");
    if (rc != TR_OK) close_file(file, err);
    *opened = rc == TR_OK ? file : NULL;
    return rc;
}

static tr_status read_attribute(void *opened, const char *object, const char *name,
                                tr_attribute *attribute, tr_error *err) {
    sionlib_file *file = opened;
    return tr_raw_read_attribute(&file->index.description, object, name, attribute, err);
}

static const tr_backend backend = {
    .describe = tr_sion_describe,
    .open = open_file,
    .close = close_file,
    .define = sionlib_define,
    .write = sionlib_write,
    .commit = sionlib_commit,
    .inquire = sionlib_inquire,
    .read = sionlib_read,
    .read_attribute = read_attribute,
    .rename = tr_sion_rename,
    .remove = tr_sion_remove,
};

extern const tr_plugin_info tr_sionlib_info;
TR_PLUGIN(sionlib) = {.abi = TR_PLUGIN_ABI, .info = &tr_sionlib_info, .backend = &backend};
