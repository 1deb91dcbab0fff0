/* ParallelIO's two kinds of file for a decomposition: text, and netCDF. */
#include "state.h"

#include <errno.h>
#include <limits.h>

enum { TEXT_VERSION = 2001 };

static PIO_Offset *room_for(PIO_Offset length) {
    return pio_need(malloc(((size_t)length + 1) * sizeof(PIO_Offset)));
}

static PIO_Offset *map_of(const pio_decomposition *d, int *shape) {
    PIO_Offset *map = room_for(d->length);
    tr_decomposition_indices(d->elements, (int64_t *)map);
    for (int i = 0; i < d->ndims; i++) shape[i] = (int)d->shape[i];
    return map;
}

/* Rank 0 takes the ranks' maps one at a time. */
static int write_text(const char *path, int ndims, const int *shape, PIO_Offset length,
                      const PIO_Offset *map, MPI_Comm comm) {
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    if (rank > 0) return MPI_Ssend(map, (int)length, MPI_OFFSET, 0, 0, comm);
    FILE *out = fopen(path, "we");
    if (out) (void)fprintf(out, "version %d npes %d ndims %d \n", TEXT_VERSION, ranks, ndims);
    for (int i = 0; out && i < ndims; i++) (void)fprintf(out, "%d ", shape[i]);
    for (int other = 0, count = (int)length; other < ranks; other++) {
        MPI_Status status;
        if (other) MPI_Probe(other, 0, comm, &status);
        if (other) MPI_Get_count(&status, MPI_OFFSET, &count);
        PIO_Offset *its = other ? room_for(count) : NULL;
        if (other) MPI_Recv(its, count, MPI_OFFSET, other, 0, comm, &status);
        if (out) (void)fprintf(out, "\n%d %d\n", other, count);
        for (int i = 0; out && i < count; i++)
            (void)fprintf(out, "%lld ", (long long)(its ? its : map)[i]);
        free(its);
    }
    bool failed = !out || fputc('\n', out) == EOF || ferror(out);
    return (out && fclose(out) != 0) || failed ? PIO_EIO : PIO_NOERR;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
int PIOc_writemap(const char *path, int ndims, const int *shape, PIO_Offset length, PIO_Offset *map,
                  MPI_Comm comm) {
    if (!path || !shape || length > INT_MAX) PIO_RETURN(NULL, PIO_EINVAL);
    MPI_Comm_dup(comm, &comm);
    int status = write_text(path, ndims, shape, length, map, comm);
    MPI_Bcast(&status, 1, MPI_INT, 0, comm);
    MPI_Comm_free(&comm);
    return pio_return_from(NULL, path, status, __func__);
}

int PIOc_writemap_from_f90(const char *path, int ndims, const int *shape, PIO_Offset length,
                           const PIO_Offset *map, int comm) {
    return PIOc_writemap(path, ndims, shape, length, (PIO_Offset *)map, MPI_Comm_f2c(comm));
}

int PIOc_write_decomp(const char *path, int iosysid, int ioid, MPI_Comm comm) {
    const pio_decomposition *d = pio_table_get(&pio_decompositions, ioid);
    if (!d || !pio_table_get(&pio_systems, iosysid))
        PIO_RETURN(pio_table_get(&pio_systems, iosysid), PIO_EBADID);
    int shape[TR_MAX_DIMS];
    PIO_Offset *map = map_of(d, shape);
    int status = PIOc_writemap(path, d->ndims, shape, d->length, map, comm);
    free(map);
    return status;
}

/* The next whole number, past any words. After a fault, `in` is closed and NULL, and it gives 0. */
static PIO_Offset next_number(FILE **in, PIO_Offset least, PIO_Offset most) {
    char word[32], *end = word;
    long long number = 0;
    while (*in && end == word && fscanf(*in, "%31s", word) == 1) number = strtoll(word, &end, 10);
    if (end != word && !*end && number >= least && number <= most) return number;
    if (*in) (void)fclose(*in);
    *in = NULL;
    return 0;
}

static PIO_Offset *read_one(FILE **in, int rank, PIO_Offset *length) {
    next_number(in, rank, rank);
    *length = next_number(in, 0, INT_MAX);
    PIO_Offset *map = room_for(*length);
    for (PIO_Offset i = 0; *in && i < *length; i++) map[i] = next_number(in, LLONG_MIN, LLONG_MAX);
    if (!*in) *length = 0;
    return map;
}

int PIOc_readmap(const char *path, int *ndims, int **shape, PIO_Offset *length, PIO_Offset **map,
                 MPI_Comm comm) {
    if (!path || !ndims || !shape || !length || !map) PIO_RETURN(NULL, PIO_EINVAL);
    int rank, ranks, head[2 + TR_MAX_DIMS] = {0}, count = 0;
    MPI_Comm_dup(comm, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    FILE *in = rank == 0 ? fopen(path, "re") : NULL;
    next_number(&in, TEXT_VERSION, TEXT_VERSION);
    head[0] = (int)next_number(&in, 1, ranks);
    head[1] = (int)next_number(&in, 0, TR_MAX_DIMS);
    for (int i = 0; i < head[1]; i++) head[2 + i] = (int)next_number(&in, 0, INT_MAX);
    MPI_Bcast(head, 2 + TR_MAX_DIMS, MPI_INT, 0, comm);
    *ndims = head[1];
    *shape = memcpy(pio_need(malloc(sizeof head)), head + 2, TR_MAX_DIMS * sizeof *head);
    if (rank == 0) *map = read_one(&in, 0, length);
    for (int other = 1; rank == 0 && other < head[0]; other++) {
        PIO_Offset its_length = 0, *its = read_one(&in, other, &its_length);
        MPI_Send(its, (int)its_length, MPI_OFFSET, other, 0, comm);
        free(its);
    }
    MPI_Status probed;
    if (rank > 0 && rank < head[0]) MPI_Probe(0, 0, comm, &probed);
    if (rank > 0 && rank < head[0]) MPI_Get_count(&probed, MPI_OFFSET, &count);
    if (rank > 0) *map = room_for(*length = count);
    if (rank > 0 && rank < head[0]) MPI_Recv(*map, count, MPI_OFFSET, 0, 0, comm, &probed);
    int status = in ? PIO_NOERR : PIO_EINVAL;
    if (in) (void)fclose(in);
    MPI_Bcast(&status, 1, MPI_INT, 0, comm);
    MPI_Comm_free(&comm);
    return pio_return_from(NULL, path, status, __func__);
}

int PIOc_readmap_from_f90(const char *path, int *ndims, int **shape, PIO_Offset *length,
                          PIO_Offset **map, int comm) {
    return PIOc_readmap(path, ndims, shape, length, map, MPI_Comm_f2c(comm));
}

#define TRY(call) status = status ? status : (call)

/* Each rank has `count` elements of its row of a table with one row for each rank. */
static int transfer_row(int iosysid, int ncid, int varid, int columns, long count, int *values,
                        bool writing) {
    const pio_group *group = ((pio_system *)pio_table_get(&pio_systems, iosysid))->group;
    int shape[] = {0, columns}, ioid = -1;
    MPI_Comm_size(group->comm, &shape[0]);
    int status = PIOc_InitDecomp_bc(iosysid, NC_INT, columns ? 2 : 1, shape,
                                    (long[]){group->rank, 0}, (long[]){1, count}, &ioid);
    if (status) return status;
    status = writing ? PIOc_write_darray(ncid, varid, ioid, count, values, NULL)
                     : PIOc_read_darray(ncid, varid, ioid, count, values);
    PIOc_freedecomp(iosysid, ioid);
    return status;
}

static int put_text(int ncid, const char *name, const char *text) {
    return text ? PIOc_put_att_text(ncid, NC_GLOBAL, name, (PIO_Offset)strlen(text) + 1, text)
                : PIO_NOERR;
}

int PIOc_write_nc_decomp(int iosysid, const char *path, int mode, int ioid, char *title,
                         char *history, int fortran_order) {
    const pio_system *system = pio_table_get(&pio_systems, iosysid);
    const pio_decomposition *d = pio_table_get(&pio_decompositions, ioid);
    if (!system || !d) PIO_RETURN(system, PIO_EBADID);
    if ((title && !pio_is_name(title)) || (history && !pio_is_name(history)))
        PIO_RETURN(system, PIO_EINVAL);
    int ncid = -1, ranks, shape[TR_MAX_DIMS], dimids[3] = {0}, varids[3] = {0};
    int longest = d->longest ? (int)d->longest : 1, length = (int)d->length;
    int status = PIOc_create(iosysid, path, mode, &ncid);
    if (status) return status;
    MPI_Comm_size(system->group->comm, &ranks);
    PIO_Offset *map = map_of(d, shape);
    int *entries = pio_need(malloc((size_t)longest * sizeof *entries));
    for (int i = 0; i < length; i++) entries[i] = (int)(map[i] - 1);
    TRY(put_text(ncid, "PIO_library_version", "2.6.9"));
    TRY(PIOc_put_att_int(ncid, NC_GLOBAL, "max_maplen", NC_INT, 1, &longest));
    TRY(put_text(ncid, "title", title));
    TRY(put_text(ncid, "history", history));
    TRY(put_text(ncid, "source", "Tailrace"));
    TRY(put_text(ncid, "array_order", fortran_order ? "Fortran" : "C"));
    TRY(PIOc_def_dim(ncid, "dims", d->ndims, &dimids[0]));
    TRY(PIOc_def_dim(ncid, "task", ranks, &dimids[1]));
    TRY(PIOc_def_dim(ncid, "map_element", longest, &dimids[2]));
    TRY(PIOc_def_var(ncid, "global_size", NC_INT, 1, &dimids[0], &varids[0]));
    TRY(PIOc_def_var(ncid, "maplen", NC_INT, 1, &dimids[1], &varids[1]));
    TRY(PIOc_def_var(ncid, "map", NC_INT, 2, &dimids[1], &varids[2]));
    TRY(PIOc_enddef(ncid));
    TRY(PIOc_put_var_int(ncid, varids[0], shape));
    TRY(transfer_row(iosysid, ncid, varids[1], 0, 1, &length, true));
    TRY(transfer_row(iosysid, ncid, varids[2], longest, length, entries, true));
    free(entries);
    free(map);
    int closed = PIOc_closefile(ncid);
    return status ? status : closed;
}

/* It has room for a name, and is empty if the file lacks the attribute. */
static void get_text(int ncid, const char *name, char *text) {
    PIO_Offset length = 0;
    if (!text) return;
    if (PIOc_inq_attlen(ncid, NC_GLOBAL, name, &length) || length > PIO_MAX_NAME + 1 ||
        PIOc_get_att_text(ncid, NC_GLOBAL, name, text))
        length = 0;
    if (length == 0 || text[length - 1])
        text[length <= PIO_MAX_NAME ? length : PIO_MAX_NAME] = '\0';
}

static int read_table(int iosysid, int ncid, int ranks, int type, int *ioid) {
    static const char *const dimensions[] = {"dims", "task", "map_element"}, *const variables[] = {
                                                                                 "global_size",
                                                                                 "maplen", "map"};
    PIO_Offset sizes[3] = {0};
    int status = PIO_NOERR, varids[3] = {0}, shape[TR_MAX_DIMS], length = 0;
    for (int i = 0, dimid = 0; i < 3; i++) {
        TRY(PIOc_inq_dimid(ncid, dimensions[i], &dimid));
        TRY(PIOc_inq_dimlen(ncid, dimid, &sizes[i]));
        TRY(PIOc_inq_varid(ncid, variables[i], &varids[i]));
    }
    TRY(sizes[0] > TR_MAX_DIMS || sizes[1] != ranks || sizes[2] > INT_MAX ? PIO_EINVAL : PIO_NOERR);
    TRY(PIOc_get_vara_int(ncid, varids[0], &(PIO_Offset){0}, &sizes[0], shape));
    TRY(transfer_row(iosysid, ncid, varids[1], 0, 1, &length, false));
    if (status) return status;
    PIO_Offset *map = room_for(sizes[2]);
    int *entries = pio_need(calloc((size_t)sizes[2] + 1, sizeof *entries));
    TRY(transfer_row(iosysid, ncid, varids[2], (int)sizes[2], length, entries, false));
    for (int i = 0; !status && i < length; i++) map[i] = entries[i];
    TRY(PIOc_init_decomp(iosysid, type, (int)sizes[0], shape, length, map, ioid, 0, NULL, NULL));
    free(entries);
    free(map);
    return status;
}

int PIOc_read_nc_decomp(int iosysid, const char *path, int *ioid, MPI_Comm comm, int type,
                        char *title, char *history, int *fortran_order) {
    (void)comm; /* It can only be that of the I/O system. */
    int ncid = -1, ranks, status = PIOc_open(iosysid, path, NC_NOWRITE, &ncid);
    if (status) return status;
    int handler = PIOc_Set_File_Error_Handling(ncid, PIO_BCAST_ERROR);
    char order[PIO_MAX_NAME + 1];
    get_text(ncid, "title", title);
    get_text(ncid, "history", history);
    get_text(ncid, "array_order", order);
    if (fortran_order) *fortran_order = strcmp(order, "Fortran") == 0;
    MPI_Comm_size(((pio_system *)pio_table_get(&pio_systems, iosysid))->group->comm, &ranks);
    status = read_table(iosysid, ncid, ranks, type, ioid);
    PIOc_Set_File_Error_Handling(ncid, handler);
    PIOc_closefile(ncid);
    return pio_return_from(pio_table_get(&pio_systems, iosysid), path, status, __func__);
}
