/* The distributed arrays that wait to be written together. */
#include "state.h"

PIO_Offset pio_buffer_limit = 128 << 20;

PIO_Offset PIOc_set_buffer_size_limit(PIO_Offset bytes) {
    PIO_Offset old = pio_buffer_limit;
    if (bytes > 0) pio_buffer_limit = bytes;
    return old;
}

pio_slab pio_slab_of(const pio_file *f, const pio_variable *v, int ndims, const int64_t *shape,
                     int64_t frame) {
    int lead = v->is.ndims - ndims;
    pio_slab slab = {.varid = v->is.id,
                     .type = v->is.type,
                     .ndims = v->is.ndims,
                     .array_ndims = ndims,
                     .frame = frame,
                     .has_frame = lead > 0,
                     .is_whole = lead == 1 || (lead == 0 && frame == 0 && !v->is_record),
                     .needs_library = v->is.needs_library,
                     .fill = v->is.fill};
    (void)snprintf(slab.name, sizeof slab.name, "%s/%lld", v->is.name, (long long)frame);
    for (int d = 0; lead >= 0 && d < ndims; d++) {
        slab.shape[d] = shape[d];
        slab.is_whole &= shape[d] == pio_axis(f, v, lead + d)->length;
    }
    return slab;
}

pio_pending *pio_pending_add(pio_file *f, pio_variable *v, const pio_slab *slab) {
    if (f->pending_count == f->pending_capacity) {
        f->pending_capacity = 2 * f->pending_capacity + 16;
        f->pending = pio_need(realloc(f->pending, f->pending_capacity * sizeof *f->pending));
    }
    v->pending++;
    f->pending[f->pending_count] = (pio_pending){.slab = *slab};
    return &f->pending[f->pending_count++];
}

/* The rule's rounding is for the fields of each record, where the variable has none of its own. */
static tr_precision precision_of(const pio_file *f, const pio_variable *v) {
    tr_precision own = v->is.precision, wish = tr_attachment_wishes(f->attachment)->precision;
    if (own.bits || own.digits || own.error > 0 || v->is.needs_library || !v->is_record ||
        !v->is.compress.codec || (v->is.type != NC_FLOAT && v->is.type != NC_DOUBLE))
        return own;
    /* netCDF allows no more than the type has. */
    if (v->is.type == NC_FLOAT && (wish.bits > 23 || wish.digits > 7)) return own;
    return wish;
}

static tr_array array_of(const pio_file *f, const pio_variable *v, const pio_pending *p,
                         pio_slab *slab) {
    *slab = p->slab;
    slab->precision = precision_of(f, v);
    for (int d = 0; d < slab->array_ndims; d++)
        slab->chunk[d] = v->is.chunk[slab->ndims - slab->array_ndims + d];
    tr_array array = {.variable = {.name = slab->name,
                                   .type = tr_nc_type(slab->type),
                                   .rank = slab->array_ndims,
                                   .shape = slab->shape,
                                   .fill = &slab->fill},
                      .precision = slab->precision,
                      .decomposition = p->decomposition ? p->decomposition->elements : NULL,
                      .type = tr_nc_type(slab->type),
                      .data = p->data ? (void *)p->data : f->buffer + p->at};
    if (v->is.compress.codec && slab->is_whole) {
        array.variable.compress = v->is.compress;
        array.variable.compress.chunk = slab->chunk;
    }
    return array;
}

/* Write entries [first, end), of which no two may touch the same elements. */
static int write_entries(pio_file *f, size_t first, size_t end) {
    /* The backend uses the slabs of a write in the background until that is committed. */
    int status = tr_attachment_is_pending(f->attachment)
                     ? pio_code_of(tr_attachment_wait(f->attachment))
                     : PIO_NOERR;
    size_t count = end - first;
    tr_array *arrays = pio_need(malloc(count * sizeof *arrays));
    pio_slab *slabs = f->set.slabs = pio_need(realloc(f->set.slabs, count * sizeof *slabs));
    for (size_t i = 0; i < count; i++) {
        const pio_variable *v = pio_table_get(&f->variables, f->pending[first + i].slab.varid);
        arrays[i] = array_of(f, v, &f->pending[first + i], &slabs[i]);
        if (v->is_record) f->set.records = pio_axis(f, v, 0)->length;
    }
    int written = pio_code_of(tr_attachment_write(f->attachment, arrays, count));
    free(arrays);
    return status ? status : written;
}

/* Whether an entry may touch what one of [first, it) does. A variable's frames usually rise. */
static bool collides(const pio_file *f, size_t first, size_t index, int64_t *last_frames) {
    const pio_slab *slab = &f->pending[index].slab;
    int64_t *after_last = &last_frames[slab->varid];
    bool rises = slab->is_whole && slab->frame >= *after_last;
    *after_last = rises && slab->has_frame ? slab->frame + 1 : INT64_MAX;
    for (size_t i = first; !rises && i < index; i++) {
        const pio_slab *other = &f->pending[i].slab;
        if (other->varid == slab->varid &&
            (other->frame == slab->frame || !other->has_frame || !slab->has_frame))
            return true;
    }
    return false;
}

int pio_flush(pio_file *f) {
    if (f->pending_count == 0) return PIO_NOERR;
    bool has_new_variables = f->variable_count > f->settled_variables;
    int status =
        has_new_variables || f->format != NC_FORMAT_NETCDF4 ? pio_leave_define_mode(f) : PIO_NOERR;
    pio_variable *v = NULL;
    for (size_t i = 0; !status && i < f->pending_count; i++)
        status = pio_variable_now(f, f->pending[i].slab.varid, &v);
    if (status) return status;
    int64_t *last_frames = pio_need(calloc((size_t)f->variable_count, sizeof *last_frames));
    for (size_t first = 0, end = 0; end <= f->pending_count; end++) {
        if (end < f->pending_count && !collides(f, first, end, last_frames)) continue;
        int written = write_entries(f, first, end);
        if (!status) status = written;
        first = end;
    }
    free(last_frames);
    for (; f->pending_count > 0; f->pending_count--) {
        const pio_pending *p = &f->pending[f->pending_count - 1];
        ((pio_variable *)pio_table_get(&f->variables, p->slab.varid))->pending = 0;
        pio_decomposition_drop(p->decomposition);
    }
    f->buffer_bytes = 0;
    f->buffered_bytes = 0;
    return status;
}
