/* Raw binary: variables one after another in global order, and records one after another. Only
 * what the sidecar describes counts, so replacing that is the commit. */
#include "mpiio/file.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tailrace/plugin.h>
#include <unistd.h>

static tr_status system_result(int code, const char *action, tr_error *err) {
    return code ? tr_fail_system(err, code, action, "the file") : TR_OK;
}

static int64_t length_of(const tr_raw_description *description) {
    return description->fixed_bytes + description->records * description->record_bytes;
}

/* Rank 0 reads the sidecar for all. */
static tr_status load(tr_raw_file *file, tr_error *err) {
    char *text = NULL;
    size_t bytes = 0;
    tr_status rc = file->fd >= 0 ? tr_raw_load(file->path, &text, &bytes, err) : TR_OK;
    rc = tr_agree(file->comm, rc, err);
    if (rc == TR_OK && file->comm != MPI_COMM_NULL) {
        int size = (int)bytes;
        MPI_Bcast(&size, 1, MPI_INT, 0, file->comm);
        bytes = (size_t)size;
        if (!text) text = malloc(bytes + 1);
        rc = tr_agree(file->comm, text ? TR_OK : tr_pool_exhausted(err), err);
        if (rc == TR_OK) MPI_Bcast(text, size, MPI_CHAR, 0, file->comm);
    }
    if (rc == TR_OK) rc = tr_raw_parse(text, bytes, false, &file->description, err);
    free(text);
    struct stat facts;
    if (rc != TR_OK || file->fd < 0) return rc;
    if (fstat(file->fd, &facts) != 0) return system_result(errno, "look at", err);
    if (facts.st_size >= length_of(&file->description)) return TR_OK;
    return tr_fail(err, TR_ERR_CORRUPT,
                   "the file has %" PRId64 " bytes, but its .json file describes %" PRId64
                   "; it was cut short, so restore it",
                   (int64_t)facts.st_size, length_of(&file->description));
}

static tr_status fail_mixed(const char *with, tr_error *err) {
    return tr_fail(err, TR_ERR_VALUE,
                   "the file was written %s `append`, and a raw file cannot mix the two; write a "
                   "new file, or use hdf5",
                   with);
}

static tr_status resume(tr_raw_file *file, const tr_open *how, tr_error *err) {
    tr_raw_description *description = &file->description;
    for (size_t i = 0; i < description->count; i++)
        if (description->variables[i].parts.count)
            return tr_fail(
                err, TR_ERR_VALUE,
                "the file is split into parts; set `files` as it was, or write a new file");
    file->rewrites = description->record_dimension && !how->record_dimension;
    if (how->record_dimension && !description->record_dimension) return fail_mixed("without", err);
    if (!how->record_dimension) return TR_OK;
    if (how->records > description->records)
        return tr_fail(err, TR_ERR_CORRUPT,
                       "the file has %" PRId64 " of the %" PRId64 " records expected; restore it",
                       description->records, how->records);
    file->surplus = description->records - how->records;
    return TR_OK;
}

static tr_raw_description new_description(const tr_open *how) {
    return (tr_raw_description){.record_dimension = how->record_dimension,
                                .records = how->record_dimension ? how->records : 1};
}

static tr_status close_file(void *opened, tr_error *err) {
    tr_raw_file *file = opened;
    tr_status rc = TR_OK;
    if (file->handle != MPI_FILE_NULL)
        rc = tr_raw_mpi_result(MPI_File_close(&file->handle), "close", err);
    if (file->fd >= 0 && file->uncommitted) tr_file_extend(file->fd, file->committed_bytes, true);
    if (file->fd >= 0 && close(file->fd) != 0 && rc == TR_OK)
        rc = system_result(errno, "close", err);
    tr_pool_free(&file->description.pool);
    tr_pool_free(&file->pool);
    free(file->present);
    free(file->extents);
    free(file);
    return rc;
}

static tr_status set_up(tr_raw_file *file, const tr_open *how, tr_error *err) {
    *file = (tr_raw_file){.description = new_description(how),
                          .mode = how->mode,
                          .durable = how->durable,
                          .comm = how->comm,
                          .hints = how->hints,
                          .handle = MPI_FILE_NULL,
                          .fd = -1};
    file->path = tr_pool_text(&file->pool, how->path);
    if (!file->path) return tr_pool_exhausted(err);
    int rank = 0;
    if (how->comm != MPI_COMM_NULL) MPI_Comm_rank(how->comm, &rank);
    if (rank != 0) return TR_OK;
    file->fd = open(how->path, (how->mode == TR_OPEN_READ ? O_RDONLY : O_RDWR) | O_CLOEXEC);
    return file->fd < 0 ? system_result(errno, "open", err) : TR_OK;
}

static tr_status open_file(const tr_open *how, void **opened, tr_error *err) {
    tr_raw_file *file = malloc(sizeof *file);
    tr_status rc = tr_agree(how->comm, file ? set_up(file, how, err) : tr_pool_exhausted(err), err);
    if (!file) return TR_ERR_MEMORY;
    if (rc == TR_OK && how->mode != TR_OPEN_CREATE) {
        rc = load(file, err);
        if (rc == TR_OK && how->mode == TR_OPEN_UPDATE) rc = resume(file, how, err);
        rc = tr_agree(how->comm, rc, err);
    }
    if (rc == TR_OK && how->comm != MPI_COMM_NULL) {
        int mode = how->mode == TR_OPEN_READ ? MPI_MODE_RDONLY : MPI_MODE_RDWR;
        int code = MPI_File_open(how->comm, how->path, mode, how->hints, &file->handle);
        if (code != MPI_SUCCESS) file->handle = MPI_FILE_NULL;
        rc = tr_agree(how->comm, tr_raw_mpi_result(code, "open", err), err);
    }
    tr_error ignored;
    if (rc != TR_OK) close_file(file, &ignored);
    *opened = rc == TR_OK ? file : NULL;
    return rc;
}

static tr_status remember(tr_raw_file *file, const char *name, size_t number, tr_error *err) {
    const tr_raw_variable *found = tr_raw_find(&file->description, name);
    if (!found)
        return tr_fail(err, TR_ERR_NOT_FOUND,
                       "the file has no variable '%s'; see its .json file, and name it with `as`",
                       name);
    for (; file->place_count <= number; file->place_count++) {
        size_t *grown = tr_pool_grow(&file->pool, file->places, file->place_count, sizeof *grown);
        if (!grown) return tr_pool_exhausted(err);
        file->places = grown;
    }
    file->places[number] = (size_t)(found - file->description.variables);
    return TR_OK;
}

/* On rank 0. This also cuts off what a killed write left past the end. The sidecar reaches storage
 * first, since one that describes more than the file has makes it unreadable. */
static tr_status drop_surplus(tr_raw_file *file, tr_error *err) {
    tr_raw_description kept = file->description;
    kept.records -= file->surplus;
    tr_status rc = file->surplus ? tr_raw_save(file->path, &kept, true, err) : TR_OK;
    if (rc != TR_OK) return rc;
    return system_result(tr_file_extend(file->fd, length_of(&kept), true), "rewind", err);
}

/* In a rewrite, each variable has the records as its first dimension. */
static tr_status merge_rewritten(tr_raw_file *file, tr_schema schema, tr_raw_description *merged,
                                 tr_error *err) {
    tr_variable *one_record = TR_POOL_NEW(&file->pool, tr_variable, schema.variable_count + 1);
    if (!one_record) return tr_pool_exhausted(err);
    for (size_t i = 0; i < schema.variable_count; i++) {
        const tr_variable *v = &schema.variables[i];
        const tr_raw_variable *found = tr_raw_find(&file->description, v->name);
        one_record[i] = *v;
        if (found && found->fixed) one_record[i].flags |= TR_VARIABLE_FIXED;
        if (found && found->fixed) continue;
        if (!found || v->rank != found->ndims + 1 || v->shape[0] != file->description.records)
            return fail_mixed("with", err);
        one_record[i].rank--;
        one_record[i].shape++;
    }
    schema.variables = one_record;
    return tr_raw_merge(&file->description, &schema, NULL, merged, err);
}

static tr_status adopt(tr_raw_file *file, const tr_schema *schema, tr_error *err) {
    tr_raw_description merged = {0};
    tr_status rc = file->rewrites ? merge_rewritten(file, *schema, &merged, err)
                                  : tr_raw_merge(&file->description, schema, NULL, &merged, err);
    rc = tr_agree(file->comm, rc, err);
    if (rc == TR_OK && file->fd >= 0 && file->mode == TR_OPEN_UPDATE && !file->present)
        rc = drop_surplus(file, err);
    tr_pool_free(rc == TR_OK ? &file->description.pool : &merged.pool);
    if (rc != TR_OK) return rc;
    merged.records -= file->surplus;
    file->surplus = 0;
    file->committed_bytes =
        file->description.fixed_bytes + merged.records * file->description.record_bytes;
    file->description = merged;
    free(file->present);
    file->present = calloc(file->description.count + 1, sizeof *file->present);
    if (!file->present) return tr_pool_exhausted(err);
    for (size_t i = 0; rc == TR_OK && i < schema->variable_count; i++) {
        rc = remember(file, schema->variables[i].name, i, err);
        if (rc == TR_OK) file->present[file->places[i]] = true;
    }
    return rc;
}

/* A variable that this record leaves out holds its fill value there, or else zeros. */
static int fill_absent(const tr_raw_file *file) {
    const tr_raw_description *description = &file->description;
    int code = 0;
    for (size_t i = 0; !code && description->record_dimension && i < description->count; i++) {
        const tr_raw_variable *variable = &description->variables[i];
        const void *fill = file->present[i] || variable->fixed ? NULL : tr_raw_fill(variable);
        if (fill)
            code = tr_file_fill(file->fd, length_of(description) + variable->offset, fill,
                                variable->type->bytes,
                                tr_element_count(variable->ndims, variable->shape));
    }
    return code;
}

static tr_status define(void *opened, const tr_schema *schema, tr_error *err) {
    tr_raw_file *file = opened;
    file->committed_bytes = length_of(&file->description);
    tr_status rc = schema->repeated ? TR_OK : adopt(file, schema, err);
    if (rc != TR_OK || file->fd < 0 || file->rewrites) return rc;
    file->uncommitted = true;
    /* The length comes first, for the reason given at tr_file_make_room(). */
    const tr_raw_description *description = &file->description;
    int64_t record_bytes = description->record_dimension ? description->record_bytes : 0;
    int code = tr_file_extend(file->fd, length_of(description) + record_bytes, false);
    return system_result(code ? code : fill_absent(file), "write", err);
}

static tr_status commit(void *opened, tr_error *err) {
    tr_raw_file *file = opened;
    tr_raw_description *description = &file->description;
    tr_status rc = TR_OK;
    if (file->handle != MPI_FILE_NULL && file->durable)
        rc = tr_agree(file->comm, tr_raw_mpi_result(MPI_File_sync(file->handle), "sync", err), err);
    if (rc != TR_OK) return rc;
    description->records += description->record_dimension && !file->rewrites;
    if (file->fd < 0) return TR_OK;
    if (file->durable && fdatasync(file->fd) != 0) return system_result(errno, "complete", err);
    file->uncommitted = false; /* Even if saving fails, the sidecar may now describe the data. */
    return tr_raw_save(file->path, description, file->durable, err);
}

static tr_status inquire(void *opened, const char *name, size_t number, tr_stored *stored,
                         tr_error *err) {
    tr_raw_file *file = opened;
    tr_status rc = remember(file, name, number, err);
    if (rc != TR_OK) return rc;
    *stored = tr_raw_stored(&file->description, &file->description.variables[file->places[number]]);
    return TR_OK;
}

static tr_status locate(void *opened, size_t number, int64_t record, tr_location *location,
                        tr_error *err) {
    tr_raw_file *file = opened;
    tr_raw_region region = tr_raw_region_of(file, number, record);
    int64_t count = region.gaps ? region.shape[0] : 1;
    int64_t elements = tr_element_count(region.rank - region.gaps, region.shape + region.gaps);
    free(file->extents);
    file->extents = calloc((size_t)count + 1, sizeof *file->extents);
    if (!file->extents) return tr_pool_exhausted(err);
    for (int64_t i = 0; i < count; i++)
        file->extents[i] =
            (tr_extent){i * elements, elements, region.offset + i * region.strides[0]};
    *location = (tr_location){.known = true, .count = (size_t)count, .extents = file->extents};
    return TR_OK;
}

static tr_status read_attribute(void *opened, const char *object, const char *name,
                                tr_attribute *attribute, tr_error *err) {
    return tr_raw_read_attribute(&((tr_raw_file *)opened)->description, object, name, attribute,
                                 err);
}

static tr_status count_records(void *opened, int64_t *records, tr_error *err) {
    (void)err;
    const tr_raw_description *description = &((tr_raw_file *)opened)->description;
    *records = description->record_dimension ? description->records : 0;
    return TR_OK;
}

/* The index is an empty data file, whose sidecar lists parts in place of offsets. */
static tr_status write_index(const tr_open *how, const tr_schema *schema, const tr_parts *parts,
                             tr_error *err) {
    tr_raw_description empty = new_description(how), description = {0};
    tr_status rc = tr_raw_merge(&empty, schema, parts, &description, err);
    if (rc == TR_OK) rc = tr_raw_save(how->path, &description, how->durable, err);
    tr_pool_free(&description.pool);
    return rc;
}

static const tr_backend backend = {
    .sidecar_suffix = ".json",
    .open = open_file,
    .close = close_file,
    .define = define,
    .commit = commit,
    .write = tr_raw_transfer,
    .inquire = inquire,
    .read = tr_raw_transfer,
    .read_attribute = read_attribute,
    .count_records = count_records,
    .locate = locate,
    .write_index = write_index,
    .rename = tr_raw_rename,
    .remove = tr_raw_remove,
};

extern const tr_plugin_info tr_mpiio_info;
TR_PLUGIN(mpiio) = {.abi = TR_PLUGIN_ABI, .info = &tr_mpiio_info, .backend = &backend};
