/* Decompositions. Making one only compresses its map into runs. Both rearrangers get the same
 * plans, which Tailrace makes when they are first needed. */
#include "state.h"

#include <limits.h>

void pio_decomposition_drop(pio_decomposition *d) {
    if (!d || --d->references > 0) return;
    tr_decomposition_free(d->elements);
    free(d);
}

static int begin(pio_decomposition *d, int type, int ndims, const int *shape, int64_t *size) {
    if (ndims < 0 || ndims > TR_MAX_DIMS || (!shape && ndims)) return PIO_EINVAL;
    *d = (pio_decomposition){.references = 1, .type = type, .ndims = ndims};
    *size = 1;
    for (int i = 0; i < ndims; i++) {
        d->shape[i] = shape[i];
        if (shape[i] <= 0 || __builtin_mul_overflow(*size, shape[i], size)) return PIO_EINVAL;
    }
    return type < NC_BYTE || type > NC_UINT64 ? PIO_EBADTYPE : PIO_NOERR;
}

static int finish(const pio_system *system, pio_decomposition *d, int status, int *ioid) {
    int64_t votes[] = {-(int64_t)status, d->length};
    MPI_Allreduce(MPI_IN_PLACE, votes, 2, MPI_INT64_T, MPI_MAX, system->group->comm);
    d->longest = votes[1];
    if (votes[0]) tr_decomposition_free(d->elements);
    if (!votes[0] && ioid)
        *ioid =
            pio_table_add(&pio_decompositions, memcpy(pio_need(malloc(sizeof *d)), d, sizeof *d));
    return (int)-votes[0];
}

static int check_map(pio_decomposition *d, const PIO_Offset *map, int base, int64_t size) {
    PIO_Offset least = base, most = 0, previous = 0;
    bool falls = false;
    for (int64_t i = 0; i < d->length; previous = map[i++]) {
        least = map[i] < least ? map[i] : least;
        most = map[i] > most ? map[i] : most;
        falls |= (map[i] >= base) & (map[i] < previous);
    }
    /* ParallelIO reads through zeroed memory when it has to sort. */
    d->clears = falls && least < base;
    if (most - base < size) return PIO_NOERR;
    (void)fprintf(stderr,
                  "[tailrace] error: a decomposition's map has the index %lld, but the last is "
                  "%lld; check the map and the dimensions\n",
                  (long long)most, (long long)size - 1 + base);
    return PIO_EINVAL;
}

static int from_map(const char *call, int iosysid, int type, int ndims, const int *shape,
                    int length, const PIO_Offset *map, int base, int *ioid) {
    const pio_system *system = pio_table_get(&pio_systems, iosysid);
    if (!system) return pio_return_from(NULL, NULL, PIO_EBADID, call);
    pio_decomposition d = {0};
    int64_t size = 0;
    int status =
        !ioid || length < 0 || (!map && length) ? PIO_EINVAL : begin(&d, type, ndims, shape, &size);
    d.length = length;
    if (!status) status = check_map(&d, map, base, size);
    if (!status)
        status = pio_code_of(tr_decomposition_map(system->group->io, ndims, d.shape, length,
                                                  (const int64_t *)map, base, &d.elements));
    return pio_return_from(system, NULL, finish(system, &d, status, ioid), call);
}

int PIOc_InitDecomp(int iosysid, int type, int ndims, const int *shape, int length,
                    const PIO_Offset *map, int *ioid, const int *rearranger,
                    const PIO_Offset *iostart, const PIO_Offset *iocount) {
    (void)rearranger, (void)iostart, (void)iocount;
    return from_map(__func__, iosysid, type, ndims, shape, length, map, 1, ioid);
}

int PIOc_InitDecomp_ReadOnly(int iosysid, int type, int ndims, const int *shape, int length,
                             const PIO_Offset *map, int *ioid, const int *rearranger,
                             const PIO_Offset *iostart, const PIO_Offset *iocount) {
    (void)rearranger, (void)iostart, (void)iocount;
    return from_map(__func__, iosysid, type, ndims, shape, length, map, 1, ioid);
}

int PIOc_init_decomp(int iosysid, int type, int ndims, const int *shape, int length,
                     const PIO_Offset *map, int *ioid, int rearranger, const PIO_Offset *iostart,
                     const PIO_Offset *iocount) {
    (void)rearranger, (void)iostart, (void)iocount;
    return from_map(__func__, iosysid, type, ndims, shape, length, map, 0, ioid);
}

int PIOc_InitDecomp_bc(int iosysid, int type, int ndims, const int *shape, const long *start,
                       const long *count, int *ioid) {
    const pio_system *system = pio_table_get(&pio_systems, iosysid);
    if (!system) PIO_RETURN(NULL, PIO_EBADID);
    pio_decomposition d = {0};
    int64_t size = 0, starts[TR_MAX_DIMS], sizes[TR_MAX_DIMS];
    int status = start && count && ioid ? begin(&d, type, ndims, shape, &size) : PIO_EINVAL;
    d.length = 1;
    for (int i = 0; !status && i < ndims; i++) {
        starts[i] = start[i];
        sizes[i] = count[i];
        if (start[i] < 0 || count[i] < 0 || start[i] > shape[i] - count[i]) status = PIO_EINVAL;
        if (!status) d.length *= count[i];
    }
    if (!status)
        status = pio_code_of(tr_decomposition_boxes(system->group->io, ndims, d.shape, 1, starts,
                                                    sizes, &d.elements));
    PIO_RETURN(system, finish(system, &d, status, ioid));
}

int PIOc_freedecomp(int iosysid, int ioid) {
    const pio_system *system = pio_table_get(&pio_systems, iosysid);
    pio_decomposition *d = pio_table_get(&pio_decompositions, ioid);
    if (!system || !d) PIO_RETURN(system, PIO_EBADID);
    pio_table_set(&pio_decompositions, ioid, NULL);
    pio_decomposition_drop(d);
    return PIO_NOERR;
}

int PIOc_get_local_array_size(int ioid) {
    const pio_decomposition *d = pio_table_get(&pio_decompositions, ioid);
    if (!d) PIO_RETURN(NULL, PIO_EBADID);
    return d->length < INT_MAX ? (int)d->length : INT_MAX;
}
