/* Distributed arrays. */
#include "state.h"

/* More than this gains nothing from going together. A write in the background holds up the next
 * one of its file, so there as much as possible waits for the close. */
#define BATCH_BYTES (16 << 20)
#define BACKGROUND_BATCH_BYTES (512 << 20)

static int set_frame(pio_file *f, int varid, int frame, bool is_step) {
    pio_variable *v = NULL;
    int status = varid < 0 ? PIO_ENOTVAR : pio_variable_of(f, varid, &v);
    if (!status) v->frame = is_step ? v->frame + frame : frame;
    return status;
}

int PIOc_setframe(int ncid, int varid, int frame) {
    PIO_ON_FILE(set_frame(f, varid, frame, false));
}

int PIOc_advanceframe(int ncid, int varid) { PIO_ON_FILE(set_frame(f, varid, 1, true)); }

static int place(const pio_file *f, const pio_variable *v, const pio_decomposition *d, bool writing,
                 pio_slab *slab) {
    int lead = v->is.ndims - d->ndims;
    if (lead < 0 || v->is.type > NC_UINT64) return lead < 0 ? PIO_EINVAL : PIO_EBADTYPE;
    if ((d->type == NC_CHAR) != (v->is.type == NC_CHAR)) return PIO_ECHAR;
    int64_t frame = v->frame > 0 && (lead > 0 || v->is_record) ? v->frame : 0;
    for (int i = 0; i < v->is.ndims; i++) {
        const pio_dimension *axis = pio_axis(f, v, i);
        int64_t start = i == 0 ? frame : 0, count = i < lead ? 1 : d->shape[i - lead];
        if (start + count > axis->length && !(writing && axis->unlimited))
            return start >= axis->length ? PIO_EINVALCOORDS : PIO_EEDGE;
    }
    *slab = pio_slab_of(f, v, d->ndims, d->shape, frame);
    return PIO_NOERR;
}

static size_t bytes_of(const pio_variable *v, int64_t count) {
    return (size_t)(count * tr_nc_type(v->is.type)->bytes);
}

static int reserve(pio_file *f, size_t bytes) {
    if (f->buffer && f->buffer_bytes + bytes <= f->buffer_capacity) return PIO_NOERR;
    size_t capacity = f->buffer_bytes + bytes + f->buffer_capacity / 2 + (1 << 20);
    char *larger = realloc(f->buffer, capacity);
    if (!larger) return PIO_ENOMEM;
    f->buffer = larger;
    f->buffer_capacity = capacity;
    return PIO_NOERR;
}

static int64_t batch_bytes(const pio_file *f) {
    if (tr_attachment_wishes(f->attachment)->background) return BACKGROUND_BATCH_BYTES;
    return pio_buffer_limit < BATCH_BYTES ? pio_buffer_limit : BATCH_BYTES;
}

static bool can_flush(const pio_file *f) {
    return f->format == NC_FORMAT_NETCDF4 ? f->variable_count == f->settled_variables
                                          : !f->defining;
}

static bool is_its_fill(const pio_file *f, const pio_variable *v, const pio_decomposition *d,
                        const void *fill) {
    bool fills = pio_is_netcdf4(f) ? !v->is.no_fill : v->fills;
    return !fill || !fills || d->type != v->is.type ||
           memcmp(fill, &v->is.fill, bytes_of(v, 1)) == 0;
}

/* ParallelIO meets these only when it flushes, where just the default handler hears of them. */
static void tell_of_range(const pio_file *f, const pio_variable *v) {
    if (f->is_root)
        (void)fprintf(stderr,
                      "[tailrace] warning: %s: some values do not fit the type of '%s', and are "
                      "stored as its fill value\n",
                      f->path, v->is.name);
    pio_return_from(f->system, f->path, PIO_ERANGE, "PIOc_write_darray");
}

static void extend(pio_file *f, pio_variable *v, const pio_slab *slab) {
    int64_t end = v->is_record ? slab->frame + (slab->has_frame ? 1 : slab->shape[0]) : 1;
    pio_fill_before(f, v, v->is_record ? slab->frame : 0, end,
                    slab->is_whole && slab->has_frame == v->is_record);
    if (v->is_record && pio_axis(f, v, 0)->length < end) pio_axis(f, v, 0)->length = end;
}

static int write_array(pio_file *f, int varid, int ioid, PIO_Offset length, const void *array,
                       const void *fill) {
    pio_decomposition *d = pio_table_get(&pio_decompositions, ioid);
    if (!f->writable || !d) return f->writable ? PIO_EBADID : PIO_EPERM;
    pio_variable *v = NULL;
    pio_slab slab;
    int status = varid < 0 ? PIO_ENOTVAR : pio_variable_now(f, varid, &v);
    if (!status) status = place(f, v, d, true, &slab);
    if (status) return status;
    /* An array that is large enough to go by itself is not copied. */
    int64_t most = (int64_t)bytes_of(v, d->longest);
    bool at_once = can_flush(f) && d->type == v->is.type && 4 * most >= batch_bytes(f);
    if (length < d->length || (!array && d->length) || !is_its_fill(f, v, d, fill))
        status = PIO_EINVAL;
    if (!status && !at_once) status = reserve(f, bytes_of(v, d->length));
    int outcome[2] = {status, 0};
    if (!status && !at_once)
        outcome[1] = pio_convert(f->buffer + f->buffer_bytes, v->is.type, array, d->type, d->length,
                                 &v->is.fill);
    MPI_Allreduce(MPI_IN_PLACE, outcome, 2, MPI_INT, MPI_MIN, f->group->comm);
    if (outcome[0]) return outcome[0];
    if (outcome[1]) tell_of_range(f, v);

    extend(f, v, &slab);
    pio_pending *p = pio_pending_add(f, v, &slab);
    p->decomposition = d;
    d->references++;
    p->at = f->buffer_bytes;
    p->data = at_once ? array : NULL;
    if (!at_once) f->buffer_bytes += (bytes_of(v, d->length) + 7) / 8 * 8;
    f->buffered_bytes += most + (int64_t)sizeof *p;
    return at_once || (can_flush(f) && f->buffered_bytes >= batch_bytes(f)) ? pio_flush(f)
                                                                            : PIO_NOERR;
}

int PIOc_write_darray(int ncid, int varid, int ioid, PIO_Offset length, void *array, void *fill) {
    PIO_ON_FILE(write_array(f, varid, ioid, length, array, fill));
}

static int write_arrays(pio_file *f, const int *varids, int ioid, int nvars, PIO_Offset length,
                        const char *arrays, const int *frames, const char *fills, bool flush) {
    const pio_decomposition *d = pio_table_get(&pio_decompositions, ioid);
    if (nvars <= 0 || !varids) return PIO_EINVAL;
    if (!f->writable || !d) return f->writable ? PIO_EBADID : PIO_EPERM;
    pio_variable *v = NULL;
    int status = PIO_NOERR;
    for (int i = 0, ndims = 0; !status && i < nvars; i++) {
        status = varids[i] < 0 ? PIO_ENOTVAR : pio_variable_of(f, varids[i], &v);
        if (!status && i > 0 && v->is.ndims != ndims) status = PIO_EVARDIMMISMATCH;
        if (!status) ndims = v->is.ndims;
    }
    int64_t bytes = tr_nc_type(d->type)->bytes;
    for (int i = 0; !status && i < nvars; i++) {
        status = pio_variable_now(f, varids[i], &v);
        if (status) break;
        /* Here the caller's frame and fill value count, and for this call alone. */
        pio_variable before = *v;
        if (frames) v->frame = frames[i];
        if (fills)
            pio_convert(&v->is.fill, v->is.type, fills + i * bytes, d->type, 1, &before.is.fill);
        status = write_array(f, varids[i], ioid, length, arrays + i * length * bytes, NULL);
        v->frame = before.frame;
        v->is.fill = before.is.fill;
    }
    return !status && flush && can_flush(f) ? pio_flush(f) : status;
}

int PIOc_write_darray_multi(int ncid, const int *varids, int ioid, int nvars, PIO_Offset length,
                            void *arrays, const int *frames, void **fills, bool flush) {
    PIO_ON_FILE(
        write_arrays(f, varids, ioid, nvars, length, arrays, frames, (const char *)fills, flush));
}

static int fetch(pio_file *f, const pio_decomposition *d, const pio_slab *slab, nc_type type,
                 void *data) {
    int status = tr_attachment_is_pending(f->attachment)
                     ? pio_code_of(tr_attachment_wait(f->attachment))
                     : PIO_NOERR;
    f->set.slabs = memcpy(pio_need(realloc(f->set.slabs, sizeof *slab)), slab, sizeof *slab);
    tr_array array = {.variable = {.name = slab->name, .rank = d->ndims, .shape = d->shape},
                      .decomposition = d->elements,
                      .type = tr_nc_type(type),
                      .data = data};
    return status ? status : pio_code_of(tr_attachment_read(f->attachment, &array, 1));
}

/* Tailrace refuses a conversion that loses something, where netCDF truncates. */
static int fetch_and_convert(pio_file *f, const pio_variable *v, const pio_decomposition *d,
                             const pio_slab *slab, void *array) {
    char *stored = calloc(bytes_of(v, d->length) + 1, 1);
    int status = stored ? PIO_NOERR : PIO_ENOMEM;
    MPI_Allreduce(MPI_IN_PLACE, &status, 1, MPI_INT, MPI_MIN, f->group->comm);
    if (!status) status = fetch(f, d, slab, v->is.type, stored);
    if (!status) status = pio_convert(array, d->type, stored, v->is.type, d->length, &(int64_t){0});
    MPI_Allreduce(MPI_IN_PLACE, &status, 1, MPI_INT, MPI_MIN, f->group->comm);
    free(stored);
    return status;
}

static int read_array(pio_file *f, int varid, int ioid, void *array) {
    const pio_decomposition *d = pio_table_get(&pio_decompositions, ioid);
    pio_variable *v = NULL;
    pio_slab slab;
    int status = !d ? PIO_EBADID : varid < 0 ? PIO_ENOTVAR : pio_variable_now(f, varid, &v);
    if (!status) status = pio_leave_define_mode(f);
    if (!status) status = place(f, v, d, false, &slab);
    if (status) return status;
    pio_fill_variable(f, v);
    if (v->pending || (v->is_record && slab.frame >= pio_axis(f, v, 0)->shown))
        status = pio_flush(f);
    if (status) return status;
    if (d->clears && array) memset(array, 0, (size_t)(d->length * tr_nc_type(d->type)->bytes));
    bool is_exact = d->type == v->is.type || (d->type == NC_DOUBLE && v->is.type == NC_FLOAT);
    return is_exact ? fetch(f, d, &slab, d->type, array) : fetch_and_convert(f, v, d, &slab, array);
}

int PIOc_read_darray(int ncid, int varid, int ioid, PIO_Offset length, void *array) {
    (void)length; /* Programs pass 0 for it, as ParallelIO itself does. */
    PIO_ON_FILE(read_array(f, varid, ioid, array));
}

static int transfer_frame(pio_file *f, int varid, int ioid, PIO_Offset frame, nc_type memory,
                          bool writing, const void *array) {
    const pio_decomposition *d = pio_table_get(&pio_decompositions, ioid);
    int status = set_frame(f, varid, (int)frame, false);
    if (status || !d) return status ? status : PIO_EBADID;
    if (memory && memory != ((pio_variable *)pio_table_get(&f->variables, varid))->is.type)
        return PIO_EBADTYPE;
    return writing ? write_array(f, varid, ioid, d->length, array, NULL)
                   : read_array(f, varid, ioid, (void *)array);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE(suffix, type, code)                                                                 \
    int PIOc_put_vard##suffix(int ncid, int varid, int ioid, PIO_Offset frame,                     \
                              const type *array) {                                                 \
        PIO_ON_FILE(transfer_frame(f, varid, ioid, frame, code, true, array));                     \
    }                                                                                              \
    int PIOc_get_vard##suffix(int ncid, int varid, int ioid, PIO_Offset frame, type *array) {      \
        PIO_ON_FILE(transfer_frame(f, varid, ioid, frame, code, false, array));                    \
    }
PIO_MEMORY_TYPES(DEFINE)
/* NOLINTEND(bugprone-macro-parentheses) */
