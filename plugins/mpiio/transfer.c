/* The library path: boxes become runs of bytes, and many runs one collective MPI-IO call. */
#include "mpiio/file.h"
#include "support/files.h"

#include <errno.h>
#include <stdlib.h>

/* The bytes stay well below 2 GiB, which some MPI-IO layers mishandle. */
enum { BATCH_RUNS = 1 << 15, BATCH_BYTES = 1 << 30 };

typedef struct batch {
    const tr_raw_file *file;
    int count;
    int64_t bytes;
    int lengths[BATCH_RUNS];
    MPI_Aint offsets[BATCH_RUNS], distances[BATCH_RUNS]; /* In the file, and from `data`. */
    char *data, *next;                                   /* `next` follows the last run. */
    tr_status status;
    tr_error *err;
} batch;

tr_status tr_raw_mpi_result(int code, const char *action, tr_error *err) {
    if (code == MPI_SUCCESS) return TR_OK;
    char reason[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, reason, &length);
    return tr_fail(err, TR_ERR_IO, "MPI-IO cannot %s the file: %s; check its file system", action,
                   reason);
}

tr_raw_region tr_raw_region_of(const tr_raw_file *file, size_t number, int64_t record) {
    const tr_raw_description *description = &file->description;
    const tr_raw_variable *variable = &description->variables[file->places[number]];
    bool appended = description->record_dimension && !variable->fixed;
    if (file->mode != TR_OPEN_READ)
        record = appended && !file->rewrites ? description->records : -1;
    tr_raw_region region = {.rank = variable->ndims + appended - (record >= 0),
                            .offset = variable->offset + (appended ? description->fixed_bytes : 0),
                            .element_bytes = variable->type->bytes,
                            .gaps = appended && record < 0};
    int64_t stride = variable->type->bytes;
    for (int d = variable->ndims - 1, at = region.rank - 1; d >= 0 && at >= 0; d--, at--) {
        region.shape[at] = variable->shape[d];
        region.strides[at] = stride;
        stride *= variable->shape[d];
    }
    if (record >= 0) region.offset += record * (appended ? description->record_bytes : stride);
    if (region.gaps) {
        region.shape[0] = description->records;
        region.strides[0] = description->record_bytes;
    }
    return region;
}

static int move_together(const batch *b, int runs, MPI_Datatype in_file, MPI_Datatype in_memory) {
    const tr_raw_file *file = b->file;
    int viewed = MPI_File_set_view(file->handle, 0, MPI_BYTE, in_file, "native", file->hints);
    int items = runs > 0 && viewed == MPI_SUCCESS;
    int moved =
        file->mode == TR_OPEN_READ
            ? (TR_READS_ALONE ? MPI_File_read : MPI_File_read_all)(file->handle, b->data, items,
                                                                   in_memory, MPI_STATUS_IGNORE)
            : MPI_File_write_all(file->handle, b->data, items, in_memory, MPI_STATUS_IGNORE);
    return viewed == MPI_SUCCESS ? moved : viewed;
}

/* Collective. Returns false, having done nothing, once no rank has any runs. */
static bool flush(batch *b) {
    int runs = b->status == TR_OK ? b->count : 0, most = 0;
    b->count = 0;
    b->bytes = 0;
    MPI_Allreduce(&runs, &most, 1, MPI_INT, MPI_MAX, b->file->comm);
    if (most == 0) return false;
    MPI_Datatype in_file = MPI_BYTE, in_memory = MPI_BYTE;
    if (runs > 0) {
        MPI_Type_create_hindexed(runs, b->lengths, b->offsets, MPI_BYTE, &in_file);
        MPI_Type_create_hindexed(runs, b->lengths, b->distances, MPI_BYTE, &in_memory);
        MPI_Type_commit(&in_file);
        MPI_Type_commit(&in_memory);
    }
    int code = move_together(b, runs, in_file, in_memory);
    if (b->status == TR_OK)
        b->status =
            tr_raw_mpi_result(code, b->file->mode == TR_OPEN_READ ? "read" : "write", b->err);
    if (runs > 0) {
        MPI_Type_free(&in_file);
        MPI_Type_free(&in_memory);
    }
    return true;
}

static void move_alone(batch *b, int64_t offset, char *data, int64_t bytes) {
    bool reading = b->file->mode == TR_OPEN_READ;
    int code = reading ? tr_file_read(b->file->fd, offset, data, bytes)
                       : tr_file_write(b->file->fd, offset, data, bytes);
    if (code) b->status = tr_fail_system(b->err, code, reading ? "read" : "write", "the file");
}

static void add_run(batch *b, int64_t offset, char *data, int64_t bytes) {
    if (b->file->handle == MPI_FILE_NULL) {
        move_alone(b, offset, data, bytes);
        return;
    }
    while (bytes > 0 && b->status == TR_OK) {
        int64_t end = b->count ? b->offsets[b->count - 1] + b->lengths[b->count - 1] : 0;
        /* A file view must rise. */
        if (b->count == BATCH_RUNS || b->bytes == BATCH_BYTES || offset < end) flush(b);
        int length = (int)(bytes < BATCH_BYTES - b->bytes ? bytes : BATCH_BYTES - b->bytes);
        if (b->count == 0) b->data = data;
        if (b->count > 0 && offset == end && data == b->next) {
            b->lengths[b->count - 1] += length;
        } else {
            b->offsets[b->count] = (MPI_Aint)offset;
            b->distances[b->count] = (MPI_Aint)((uintptr_t)data - (uintptr_t)b->data);
            b->lengths[b->count++] = length;
        }
        b->bytes += length;
        b->next = data += length;
        offset += length;
        bytes -= length;
    }
}

/* Returns the end of the box's data. */
static char *add_box(batch *b, const tr_raw_region *region, const int64_t *start,
                     const int64_t *size, char *data) {
    /* The dimensions from `outer` on make one run. */
    int outer = region->rank;
    int64_t run_bytes = region->element_bytes;
    while (outer > 0 && region->strides[outer - 1] == run_bytes) run_bytes *= size[--outer];
    int64_t runs = run_bytes ? tr_element_count(outer, size) : 0;
    for (int64_t run = 0; run < runs && b->status == TR_OK; run++, data += run_bytes) {
        int64_t offset = region->offset, rest = run;
        for (int d = region->rank - 1; d >= 0; d--) {
            offset += (start[d] + (d < outer ? rest % size[d] : 0)) * region->strides[d];
            if (d < outer) rest /= size[d];
        }
        add_run(b, offset, data, run_bytes);
    }
    return data;
}

tr_status tr_raw_transfer(void *opened, const tr_blocks *blocks, size_t count, tr_error *err) {
    const tr_raw_file *file = opened;
    batch *b = malloc(sizeof *b);
    tr_status rc = tr_agree(file->comm, b ? TR_OK : tr_pool_exhausted(err), err);
    if (rc != TR_OK || !b) {
        free(b);
        return rc;
    }
    b->file = file;
    b->count = 0;
    b->bytes = 0;
    b->data = b->next = NULL;
    b->status = TR_OK;
    b->err = err;
    for (const tr_blocks *block = blocks; block < blocks + count; block++) {
        tr_raw_region region = tr_raw_region_of(file, block->variable, block->record);
        char *data = block->data;
        for (size_t i = 0, rank = (size_t)region.rank; i < block->count; i++)
            data = add_box(b, &region, block->starts + i * rank, block->sizes + i * rank, data);
    }
    while (file->handle != MPI_FILE_NULL && flush(b)) continue;
    rc = b->status;
    free(b);
    return rc;
}
