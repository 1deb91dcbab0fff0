/* The library path: one nonblocking request for each variable, and one wait for them all. */
#include "pnetcdf/file.h"

#include <limits.h>
#include <pnetcdf.h>

/* PnetCDF 1.14 overruns the buffer when a box of a `varn` request spans records, so each record
 * of a box is a row of its own. Without `starts`, only counts the rows. */
static size_t list_rows(const tr_nc_variable *variable, const tr_blocks *blocks, int64_t record,
                        MPI_Offset **starts, MPI_Offset **sizes) {
    size_t rows = 0;
    for (size_t box = 0; box < blocks->count; box++) {
        int64_t start[TR_NC_MAX_DIMS], size[TR_NC_MAX_DIMS];
        tr_nc_box(variable, blocks, box, record, start, size);
        int64_t records = variable->unlimited ? size[0] : 1;
        if (variable->unlimited) size[0] = 1;
        for (; records > 0; records--, start[0]++, rows++)
            for (int d = 0; starts && d < variable->ndims; d++) {
                starts[rows][d] = start[d];
                sizes[rows][d] = size[d];
            }
    }
    return rows;
}

static int post(const tr_pnetcdf_file *file, const tr_blocks *blocks, bool reading, tr_pool *pool) {
    const tr_nc_variable *variable = &file->set.variables[blocks->variable];
    int64_t record = reading ? blocks->record : tr_nc_next_record(&file->set, variable);
    size_t count = list_rows(variable, blocks, record, NULL, NULL), rank = (size_t)variable->ndims;
    if (count == 0) return NC_NOERR;
    if (count > INT_MAX) return NC_EINTOVERFLOW;
    MPI_Offset *numbers = TR_POOL_NEW(pool, MPI_Offset, 2 * count * rank);
    MPI_Offset **starts = TR_POOL_NEW(pool, MPI_Offset *, 2 * count);
    if (!numbers || !starts) return NC_ENOMEM;
    for (size_t row = 0; row < 2 * count; row++) starts[row] = numbers + row * rank;
    MPI_Offset **sizes = starts + count;
    list_rows(variable, blocks, record, starts, sizes);
    int id = file->set.id, request;
    /* MPI_DATATYPE_NULL says that the buffer is dense, and of the variable's own type. */
    return reading ? ncmpi_iget_varn(id, variable->id, (int)count, starts, sizes, blocks->data, 0,
                                     MPI_DATATYPE_NULL, &request)
                   : ncmpi_iput_varn(id, variable->id, (int)count, starts, sizes, blocks->data, 0,
                                     MPI_DATATYPE_NULL, &request);
}

/* Waits even after a failure, since the other ranks do. */
static int complete(const tr_pnetcdf_file *file, int status) {
    int waited = file->independent ? ncmpi_wait(file->set.id, NC_REQ_ALL, NULL, NULL)
                                   : ncmpi_wait_all(file->set.id, NC_REQ_ALL, NULL, NULL);
    return status ? status : waited;
}

tr_status tr_pnetcdf_write(void *opened, const tr_blocks *blocks, size_t count, tr_error *err) {
    tr_pnetcdf_file *file = opened;
    tr_pool pool = {0};
    int status = NC_NOERR;
    for (size_t i = 0; !status && i < count; i++) status = post(file, &blocks[i], false, &pool);
    status = complete(file, status);
    tr_pool_free(&pool);
    return tr_nc_result(&file->set, status, "write", file->path, err);
}

/* PnetCDF fills only one of two buffers that ask for the same bytes in one wait. So a variable
 * that is read twice is read in two turns. */
tr_status tr_pnetcdf_read(void *opened, const tr_blocks *blocks, size_t count, tr_error *err) {
    tr_pnetcdf_file *file = opened;
    tr_pool pool = {0};
    int variables = 0, turns = 1, status = ncmpi_inq_nvars(file->set.id, &variables);
    int *uses = TR_POOL_NEW(&pool, int, variables), *turn_of = TR_POOL_NEW(&pool, int, count);
    if (!uses || !turn_of) status = NC_ENOMEM;
    for (size_t i = 0; !status && i < count; i++) {
        turn_of[i] = uses[file->set.variables[blocks[i].variable].id]++;
        if (turn_of[i] == turns) turns++;
    }
    MPI_Allreduce(MPI_IN_PLACE, &turns, 1, MPI_INT, MPI_MAX, file->comm);
    for (int turn = 0; turn < turns; turn++) {
        for (size_t i = 0; !status && i < count; i++)
            if (turn_of[i] == turn) status = post(file, &blocks[i], true, &pool);
        status = complete(file, status);
    }
    tr_pool_free(&pool);
    return tr_nc_result(&file->set, status, "read", file->path, err);
}
