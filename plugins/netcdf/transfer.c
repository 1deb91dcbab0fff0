/* Moving boxes through netCDF-C: in parallel, or by way of rank 0. */
#include "netcdf/file.h"
#include "support/files.h"
#include "support/mpi_errors.h"

#include <netcdf.h>
#include <netcdf_filter.h>
#include <netcdf_par.h>
#include <stdlib.h>

enum {
    PIECE_BYTES = 4 << 20, /* All that rank 0 holds of another rank's data. */
    COLLECTIVE_BOXES = 8,  /* A variable's further boxes are scraps of an index map. */
    MOST_BOXES = 2 * TR_NC_MAX_DIMS
};

typedef struct box {
    int64_t start[TR_NC_MAX_DIMS], size[TR_NC_MAX_DIMS];
} box;

static void keep_first(int *status, int next) {
    if (!*status) *status = next;
}

static int transfer(const tr_nc_variable *variable, const box *where, void *data, bool reading) {
    size_t start[TR_NC_MAX_DIMS] = {0}, size[TR_NC_MAX_DIMS] = {0};
    for (int d = 0; d < variable->rank; d++) {
        start[d] = (size_t)where->start[d];
        size[d] = (size_t)where->size[d];
    }
    return reading ? nc_get_vara(variable->group, variable->id, start, size, data)
                   : nc_put_vara(variable->group, variable->id, start, size, data);
}

/* Boxes [first, end) of `blocks`; `*data` moves along. */
static int transfer_boxes(const tr_netcdf_file *file, const tr_blocks *blocks, size_t first,
                          size_t end, char **data) {
    const tr_nc_variable *variable = &file->set.variables[blocks->variable];
    bool reading = file->mode == TR_OPEN_READ;
    int64_t record = reading ? blocks->record : tr_nc_next_record(&file->set);
    int status = NC_NOERR;
    for (size_t i = first; i < end; i++) {
        box where;
        int64_t bytes = tr_nc_box(variable, blocks, i, record, where.start, where.size);
        keep_first(&status, transfer(variable, &where, *data, reading));
        *data += bytes;
    }
    return status;
}

static int transfer_alone(const tr_netcdf_file *file, const tr_blocks *blocks, size_t count) {
    int status = NC_NOERR;
    for (size_t i = 0; !status && i < count; i++) {
        char *data = blocks[i].data;
        status = transfer_boxes(file, &blocks[i], 0, blocks[i].count, &data);
    }
    return status;
}

tr_status tr_netcdf_read(void *opened, const tr_blocks *blocks, size_t count, tr_error *err) {
    const tr_netcdf_file *file = opened;
    return tr_nc_result(&file->set, transfer_alone(file, blocks, count), "read", file->path, err);
}

static int join_without_data(const tr_nc_variable *variable, int64_t record) {
    int64_t nothing = 0;
    return transfer(variable, &(box){.start = {record < 0 ? 0 : record}}, &nothing, false);
}

/* Filters and new records need collective calls, of which all ranks must make the same number. A
 * scalar has no empty selection, so its owner writes it alone. */
static int write_together(const tr_netcdf_file *file, const tr_blocks *blocks, size_t most_boxes) {
    const tr_nc_variable *variable = &file->set.variables[blocks->variable];
    size_t filters = 0, calls = variable->rank ? most_boxes : 0;
    int status = nc_inq_var_filter_ids(variable->group, variable->id, &filters, NULL);
    if (filters == 0 && calls > COLLECTIVE_BOXES) calls = COLLECTIVE_BOXES;
    size_t own = blocks->count < calls ? blocks->count : calls;
    char *data = blocks->data;
    keep_first(&status, nc_var_par_access(variable->group, variable->id, NC_COLLECTIVE));
    keep_first(&status, transfer_boxes(file, blocks, 0, own, &data));
    for (size_t i = own; i < calls; i++)
        keep_first(&status, join_without_data(variable, tr_nc_next_record(&file->set)));
    if (status || own == blocks->count) return status;
    status = nc_var_par_access(variable->group, variable->id, NC_INDEPENDENT);
    return status ? status : transfer_boxes(file, blocks, own, blocks->count, &data);
}

static tr_status write_in_parallel(const tr_netcdf_file *file, const tr_blocks *blocks,
                                   size_t count, tr_error *err) {
    uint64_t *most = calloc(count + 1, sizeof *most);
    tr_status rc = tr_agree(file->comm, most ? TR_OK : tr_pool_exhausted(err), err);
    int status = NC_NOERR;
    if (rc == TR_OK && most) {
        for (size_t i = 0; i < count; i++) most[i] = blocks[i].count;
        MPI_Allreduce(MPI_IN_PLACE, most, (int)count, MPI_UINT64_T, MPI_MAX, file->comm);
        for (size_t i = 0; i < count; i++)
            if (most[i]) keep_first(&status, write_together(file, &blocks[i], most[i]));
    }
    free(most);
    return rc == TR_OK ? tr_nc_result(&file->set, status, "write", file->path, err) : rc;
}

/* Cuts a box into boxes of at most PIECE_BYTES, in C order. */
typedef struct cutter {
    int rank;
    const box *whole;
    int64_t element_bytes, done;
} cutter;

/* The next piece's bytes, or 0 at the end. */
static int64_t cut(cutter *c, box *piece) {
    int64_t left = tr_element_count(c->rank, c->whole->size) - c->done;
    int64_t most = PIECE_BYTES / c->element_bytes; /* A compound is never larger. */
    if (left == 0) return 0;
    int64_t starts[MOST_BOXES * TR_NC_MAX_DIMS], sizes[MOST_BOXES * TR_NC_MAX_DIMS];
    tr_range_boxes(c->rank, c->whole->size, c->done, left < most ? left : most, starts, sizes);
    for (int d = 0; d < c->rank; d++) {
        piece->start[d] = c->whole->start[d] + starts[d];
        piece->size[d] = sizes[d];
    }
    c->done += tr_element_count(c->rank, piece->size);
    return tr_element_count(c->rank, piece->size) * c->element_bytes;
}

typedef struct notice {
    int64_t variable, bytes; /* No bytes: the sender's turn is over. */
    box where;
} notice;

/* A rank that does not have the file open knows its variables from the schema. */
static tr_nc_variable outline(const tr_netcdf_file *file, size_t number) {
    const tr_variable *variable = &file->schema->variables[number];
    tr_nc_variable made = {.code = tr_nc_code(variable->type->kind),
                           .record_bytes = variable->type->bytes,
                           .text = variable->type->kind == TR_STRING};
    made.rank = (file->set.record_dimension != NULL) + variable->rank + made.text;
    if (made.text) made.shape[made.rank - 1] = variable->type->bytes;
    return made;
}

static void send_blocks(const tr_netcdf_file *file, const tr_blocks *blocks) {
    tr_nc_variable variable = outline(file, blocks->variable);
    const char *data = blocks->data;
    for (size_t i = 0; i < blocks->count; i++) {
        box whole;
        tr_nc_box(&variable, blocks, i, tr_nc_next_record(&file->set), whole.start, whole.size);
        cutter c = {variable.rank, &whole, tr_nc_element_bytes(&variable), 0};
        notice next = {.variable = (int64_t)blocks->variable};
        for (; (next.bytes = cut(&c, &next.where)) > 0; data += next.bytes) {
            MPI_Send(&next, sizeof next, MPI_BYTE, 0, 0, file->relay);
            /* Synchronous, so that small pieces do not pile up in rank 0's memory. */
            MPI_Ssend(data, (int)next.bytes, MPI_BYTE, 0, 0, file->relay);
        }
    }
}

static int receive_turn(const tr_netcdf_file *file, int sender, void *buffer, int status) {
    MPI_Send(NULL, 0, MPI_BYTE, sender, 0, file->relay);
    for (;;) {
        notice next;
        MPI_Recv(&next, sizeof next, MPI_BYTE, sender, 0, file->relay, MPI_STATUS_IGNORE);
        if (next.bytes == 0) return status;
        MPI_Recv(buffer, PIECE_BYTES, MPI_BYTE, sender, 0, file->relay, MPI_STATUS_IGNORE);
        if (!status)
            status = transfer(&file->set.variables[next.variable], &next.where, buffer, false);
    }
}

static tr_status write_in_turns(const tr_netcdf_file *file, const tr_blocks *blocks, size_t count,
                                tr_error *err) {
    bool receives = file->rank == 0 && file->ranks > 1;
    void *buffer = receives ? malloc(PIECE_BYTES) : NULL;
    tr_status rc = tr_agree(file->relay, receives && !buffer ? tr_pool_exhausted(err) : TR_OK, err);
    if (rc == TR_OK && file->rank == 0) {
        int status = transfer_alone(file, blocks, count);
        for (int sender = 1; sender < file->ranks; sender++)
            status = receive_turn(file, sender, buffer, status);
        rc = tr_nc_result(&file->set, status, "write", file->path, err);
    } else if (rc == TR_OK) {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, file->relay, MPI_STATUS_IGNORE);
        for (size_t i = 0; i < count; i++) send_blocks(file, &blocks[i]);
        MPI_Send(&(notice){0}, sizeof(notice), MPI_BYTE, 0, 0, file->relay);
    }
    free(buffer);
    return rc;
}

tr_status tr_netcdf_write(void *opened, const tr_blocks *blocks, size_t count, tr_error *err) {
    const tr_netcdf_file *file = opened;
    return file->parallel ? tr_take_mpi_error(write_in_parallel(file, blocks, count, err), err)
                          : write_in_turns(file, blocks, count, err);
}

static int fill_gap(const tr_netcdf_file *file, const tr_nc_series *series, void *buffer) {
    const tr_nc_variable *variable = &series->variable;
    box gap = {.start = {series->gap_first}}, piece = {0};
    memcpy(gap.size, variable->shape, sizeof gap.size);
    gap.size[0] = series->gap_end - series->gap_first;
    cutter c = {variable->rank, &gap, tr_nc_type(variable->code)->bytes, 0};
    int status = NC_NOERR;
    if (file->parallel) status = nc_var_par_access(variable->group, variable->id, NC_COLLECTIVE);
    for (int64_t bytes; (bytes = cut(&c, &piece)) > 0;) {
        if (file->rank != 0) {
            keep_first(&status, join_without_data(variable, piece.start[0]));
            continue;
        }
        tr_repeat_element(buffer, &series->fill, (size_t)c.element_bytes,
                          (size_t)(bytes / c.element_bytes));
        keep_first(&status, transfer(variable, &piece, buffer, false));
    }
    return status;
}

tr_status tr_netcdf_fill_gaps(tr_netcdf_file *file, tr_error *err) {
    void *buffer = NULL;
    tr_status rc = TR_OK;
    int status = NC_NOERR;
    for (size_t i = 0; rc == TR_OK && i < file->set.series_count; i++) {
        const tr_nc_series *series = &file->set.series[i];
        if (series->gap_end <= series->gap_first) continue;
        if (!buffer) {
            buffer = malloc(PIECE_BYTES);
            rc = tr_agree(file->parallel ? file->comm : MPI_COMM_NULL,
                          buffer ? TR_OK : tr_pool_exhausted(err), err);
        }
        if (rc == TR_OK) keep_first(&status, fill_gap(file, series, buffer));
    }
    free(buffer);
    return rc == TR_OK ? tr_nc_result(&file->set, status, "write", file->path, err) : rc;
}
