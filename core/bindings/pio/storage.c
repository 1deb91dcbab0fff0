/* How netCDF-4 stores a variable: chunks, filters, rounding, byte order and caches. */
#include "state.h"

#include <netcdf_filter.h>

enum { BZIP2_FILTER = 307, MOST_NUMBERS = 64 };

static bool has_netcdf4(int iotype) {
    return iotype == PIO_IOTYPE_NETCDF4C || iotype == PIO_IOTYPE_NETCDF4P;
}

#define DEFINE(call)                                                                               \
    PIO_ON_FILE(has_netcdf4(f->iotype) ? pio_variable_changed(f, varid, PIO_CHANGE(f, call))       \
                                       : PIO_ENOTNC4)
#define ASK(call, answer) (has_netcdf4(f->iotype) ? PIO_ASK(f, call, answer) : PIO_ENOTNC4)

static int define_chunks(pio_file *f, int varid, int storage, const PIO_Offset *chunk) {
    pio_variable *v = NULL;
    size_t sizes[TR_MAX_DIMS];
    int status = has_netcdf4(f->iotype) ? pio_variable_of(f, varid, &v) : PIO_ENOTNC4;
    for (int d = 0; !status && chunk && d < v->is.ndims; d++) {
        sizes[d] = (size_t)chunk[d];
        if (chunk[d] < 0) status = PIO_ERANGE;
    }
    if (!status)
        status =
            PIO_CHANGE(f, nc_def_var_chunking(f->set.id, varid, storage, chunk ? sizes : NULL));
    if (!status) v->has_own_chunks = chunk || storage != NC_CHUNKED;
    return pio_variable_changed(f, varid, status);
}

int PIOc_def_var_chunking(int ncid, int varid, int storage, const PIO_Offset *chunk) {
    PIO_ON_FILE(define_chunks(f, varid, storage, chunk));
}

int PIOc_def_var_deflate(int ncid, int varid, int shuffle, int deflate, int level) {
    DEFINE(nc_def_var_deflate(f->set.id, varid, shuffle, deflate, level));
}
int PIOc_def_var_zstandard(int ncid, int varid, int level) {
    DEFINE(nc_def_var_filter(f->set.id, varid, H5_FILTER_ZSTD, 1, &(unsigned){(unsigned)level}));
}
int PIOc_def_var_bzip2(int ncid, int varid, int level) {
    DEFINE(nc_def_var_filter(f->set.id, varid, BZIP2_FILTER, 1, &(unsigned){(unsigned)level}));
}
int PIOc_def_var_szip(int ncid, int varid, int options, int pixels_per_block) {
    DEFINE(nc_def_var_szip(f->set.id, varid, options, pixels_per_block));
}
/* NOLINTNEXTLINE(readability-non-const-parameter) */
int PIOc_def_var_filter(int ncid, int varid, unsigned filter, size_t count, unsigned *parameters) {
    DEFINE(nc_def_var_filter(f->set.id, varid, filter, count, parameters));
}
int PIOc_def_var_quantize(int ncid, int varid, int mode, int amount) {
    DEFINE(nc_def_var_quantize(f->set.id, varid, mode, amount));
}
int PIOc_def_var_endian(int ncid, int varid, int endian) {
    DEFINE(nc_def_var_endian(f->set.id, varid, endian));
}
int PIOc_set_var_chunk_cache(int ncid, int varid, PIO_Offset bytes, PIO_Offset slots,
                             float preemption) {
    DEFINE(nc_set_var_chunk_cache(f->set.id, varid, (size_t)bytes, (size_t)slots, preemption));
}

static int give(int status, const int *found, int *a, int *b, int *c) {
    if (!status && a) *a = found[0];
    if (!status && b) *b = found[1];
    if (!status && c) *c = found[2];
    return status;
}

int PIOc_inq_var_deflate(int ncid, int varid, int *shuffle, int *deflate, int *level) {
    int n[3] = {0};
    PIO_ON_FILE(give(ASK(nc_inq_var_deflate(f->set.id, varid, &n[0], &n[1], &n[2]), n), n, shuffle,
                     deflate, level));
}

int PIOc_inq_var_quantize(int ncid, int varid, int *mode, int *amount) {
    int n[3] = {0};
    PIO_ON_FILE(
        give(ASK(nc_inq_var_quantize(f->set.id, varid, &n[0], &n[1]), n), n, mode, amount, NULL));
}

int PIOc_inq_var_endian(int ncid, int varid, int *endian) {
    int n[3] = {0};
    PIO_ON_FILE(give(ASK(nc_inq_var_endian(f->set.id, varid, &n[0]), n), n, endian, NULL, NULL));
}

static int inquire_chunks(pio_file *f, int varid, int *storage, PIO_Offset *chunk) {
    pio_variable *v = NULL;
    int status = has_netcdf4(f->iotype) ? pio_variable_now(f, varid, &v) : PIO_ENOTNC4;
    if (!status && storage)
        status = PIO_ASK(f, nc_inq_var_chunking(f->set.id, varid, storage, NULL), *storage);
    for (int d = 0; !status && chunk && d < v->is.ndims; d++) chunk[d] = v->is.chunk[d];
    return status;
}

int PIOc_inq_var_chunking(int ncid, int varid, int *storage, PIO_Offset *chunk) {
    PIO_ON_FILE(inquire_chunks(f, varid, storage, chunk));
}

typedef struct numbers {
    size_t count;
    unsigned values[MOST_NUMBERS];
} numbers;

/* On rank 0: a variable's filters, or with `filter` that one's parameters. */
static int list_on_root(int id, int varid, const unsigned *filter, numbers *n) {
    int status = filter ? nc_inq_var_filter_info(id, varid, *filter, &n->count, NULL)
                        : nc_inq_var_filter_ids(id, varid, &n->count, NULL);
    if (status || n->count > MOST_NUMBERS) return status ? status : NC_EFILTER;
    return filter ? nc_inq_var_filter_info(id, varid, *filter, NULL, n->values)
                  : nc_inq_var_filter_ids(id, varid, NULL, n->values);
}

static int list(pio_file *f, int varid, const unsigned *filter, size_t *count, unsigned *values) {
    numbers n = {0};
    int status = ASK(list_on_root(f->set.id, varid, filter, &n), n);
    if (!status && count) *count = n.count;
    if (!status && values) memcpy(values, n.values, n.count * sizeof *values);
    return status;
}

int PIOc_inq_var_filter_ids(int ncid, int varid, size_t *count, unsigned *filters) {
    PIO_ON_FILE(list(f, varid, NULL, count, filters));
}

int PIOc_inq_var_filter_info(int ncid, int varid, unsigned filter, size_t *count,
                             unsigned *parameters) {
    PIO_ON_FILE(list(f, varid, &filter, count, parameters));
}

static int inquire_level(pio_file *f, int varid, unsigned filter, int *has_filter, int *level) {
    unsigned values[MOST_NUMBERS] = {0};
    int status = list(f, varid, &filter, NULL, values);
    return give(status == NC_ENOFILTER ? PIO_NOERR : status, (int[]){!status, (int)values[0]},
                has_filter, level, NULL);
}

int PIOc_inq_var_zstandard(int ncid, int varid, int *has_filter, int *level) {
    PIO_ON_FILE(inquire_level(f, varid, H5_FILTER_ZSTD, has_filter, level));
}

int PIOc_inq_var_bzip2(int ncid, int varid, int *has_filter, int *level) {
    PIO_ON_FILE(inquire_level(f, varid, BZIP2_FILTER, has_filter, level));
}

int PIOc_inq_filter_avail(int ncid, unsigned filter) {
    pio_file *f = pio_table_get(&pio_files, ncid);
    int unused = 0, status = f ? ASK(nc_inq_filter_avail(f->set.id, filter), unused) : PIO_EBADID;
    if (status == NC_ENOFILTER) return status; /* It is an answer, and no failure. */
    PIO_RETURN(f ? f->system : NULL, status);
}

typedef struct cache {
    size_t bytes, slots;
    float preemption;
} cache;

static int give_cache(int status, const cache *c, PIO_Offset *bytes, PIO_Offset *slots,
                      float *preemption) {
    if (!status && bytes) *bytes = (PIO_Offset)c->bytes;
    if (!status && slots) *slots = (PIO_Offset)c->slots;
    if (!status && preemption) *preemption = c->preemption;
    return status;
}

int PIOc_get_var_chunk_cache(int ncid, int varid, PIO_Offset *bytes, PIO_Offset *slots,
                             float *preemption) {
    cache c = {0};
    PIO_ON_FILE(give_cache(
        ASK(nc_get_var_chunk_cache(f->set.id, varid, &c.bytes, &c.slots, &c.preemption), c), &c,
        bytes, slots, preemption));
}

int PIOc_set_chunk_cache(int iosysid, int iotype, PIO_Offset bytes, PIO_Offset slots,
                         float preemption) {
    const pio_system *system = pio_table_get(&pio_systems, iosysid);
    PIO_RETURN(system, !system ? PIO_EBADID
                       : !has_netcdf4(iotype)
                           ? PIO_ENOTNC4
                           : nc_set_chunk_cache((size_t)bytes, (size_t)slots, preemption));
}

int PIOc_get_chunk_cache(int iosysid, int iotype, PIO_Offset *bytes, PIO_Offset *slots,
                         float *preemption) {
    const pio_system *system = pio_table_get(&pio_systems, iosysid);
    cache c = {0};
    int status = !system                ? PIO_EBADID
                 : !has_netcdf4(iotype) ? PIO_ENOTNC4
                                        : nc_get_chunk_cache(&c.bytes, &c.slots, &c.preemption);
    PIO_RETURN(system, give_cache(status, &c, bytes, slots, preemption));
}
