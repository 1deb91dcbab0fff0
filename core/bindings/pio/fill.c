/* Fill modes. HDF5 fills a netCDF-4 file itself. In a classic file netCDF-C would have rank 0 write
 * every variable once beforehand, so there the I/O ranks fill what turns out not to be written. */
#include "state.h"

static void queue(pio_file *f, pio_variable *v, int64_t end) {
    int64_t shape[TR_MAX_DIMS];
    int lead = v->is_record;
    for (int d = lead; d < v->is.ndims; d++) shape[d - lead] = pio_axis(f, v, d)->length;
    bool fills = v->fills && !pio_is_netcdf4(f);
    for (int64_t record = v->unfilled_first; fills && record < end && record < v->unfilled_end;
         record++) {
        pio_slab slab = pio_slab_of(f, v, v->is.ndims - lead, shape, record);
        pio_pending_add(f, v, &slab);
    }
    if (v->unfilled_first < end) v->unfilled_first = end;
}

void pio_fill_before(pio_file *f, pio_variable *v, int64_t first, int64_t end, bool whole) {
    queue(f, v, whole ? first : end);
    if (v->unfilled_first < end) v->unfilled_first = end;
}

void pio_fill_variable(pio_file *f, pio_variable *v) {
    if (f->writable) queue(f, v, v->is_record ? pio_axis(f, v, 0)->length : 1);
}

static int64_t count_records(const pio_file *f) {
    for (int id = 0; id < f->dimensions.count; id++) {
        const pio_dimension *dimension = f->dimensions.items[id];
        if (dimension && dimension->unlimited) return dimension->length;
    }
    return f->settled_records;
}

int pio_fill_all(pio_file *f) {
    if (pio_is_netcdf4(f)) return PIO_NOERR;
    int64_t records = count_records(f);
    bool concerns_all = f->fills && f->iotype != PIO_IOTYPE_PNETCDF && records > f->settled_records;
    int status = PIO_NOERR;
    for (int id = 0; !status && id < f->variable_count; id++) {
        pio_variable *v = pio_table_get(&f->variables, id);
        if (v ? v->fills : concerns_all) status = pio_variable_now(f, id, &v);
        if (!status && v) pio_fill_variable(f, v);
    }
    f->settled_records = records;
    return status;
}

static int set_fill(pio_file *f, int mode, int *old_mode) {
    if (!f->writable) return PIO_EPERM;
    if (f->iotype == PIO_IOTYPE_PNETCDF && !f->defining) return PIO_ENOTINDEFINE;
    if (mode != NC_FILL && mode != NC_NOFILL) return PIO_EINVAL;
    int status = pio_is_netcdf4(f)
                     ? PIO_CHANGE(f, nc_set_fill(f->set.id, f->set.fill_mode = mode, NULL))
                 : f->defining ? PIO_NOERR
                               : pio_fill_all(f);
    if (status) return status;
    if (old_mode) *old_mode = f->fills ? NC_FILL : NC_NOFILL;
    f->fills = mode == NC_FILL;
    f->has_fill_mode = true;
    for (int id = 0; id < f->variables.count; id++)
        if (f->variables.items[id]) ((pio_variable *)f->variables.items[id])->fills = f->fills;
    return PIO_NOERR;
}

int PIOc_set_fill(int ncid, int mode, int *old_mode) { PIO_ON_FILE(set_fill(f, mode, old_mode)); }

static int define_fill(pio_file *f, int varid, int mode, const void *value) {
    if ((mode != NC_FILL && mode != NC_NOFILL) || (mode == NC_FILL && !value)) return PIO_EINVAL;
    pio_variable *v = NULL;
    int status = pio_variable_of(f, varid, &v);
    if (status) return status;
    if (pio_is_netcdf4(f))
        return pio_defined(
            f, PIO_CHANGE(f, nc_def_var_fill(f->set.id, varid, mode != NC_FILL, value)));
    bool each_has_a_mode = f->iotype == PIO_IOTYPE_PNETCDF;
    if (each_has_a_mode && !f->defining) return f->writable ? PIO_ENOTINDEFINE : PIO_EPERM;
    if (each_has_a_mode && mode == NC_FILL && varid < f->settled_variables) return PIO_ELATEFILL;
    if (!each_has_a_mode) status = set_fill(f, NC_FILL, NULL);
    if (!status && value && (mode == NC_FILL || !each_has_a_mode))
        status = PIO_CHANGE(f, nc_put_att(f->set.id, varid, "_FillValue", v->is.type, 1, value));
    if (!status && each_has_a_mode) v->fills = mode == NC_FILL;
    return status;
}

int PIOc_def_var_fill(int ncid, int varid, int mode, const void *value) {
    PIO_ON_FILE(pio_variable_changed(f, varid, define_fill(f, varid, mode, value)));
}

static int inquire_fill(pio_file *f, int varid, int *no_fill, void *value) {
    pio_variable *v = NULL;
    int status = pio_variable_now(f, varid, &v);
    if (status || v->is.type > NC_UINT64) return status ? status : PIO_EBADTYPE;
    if (value) memcpy(value, &v->is.fill, (size_t)tr_nc_type(v->is.type)->bytes);
    if (no_fill && f->iotype == PIO_IOTYPE_NETCDF)
        *no_fill = f->fills ? NC_FILL : NC_NOFILL;
    else if (no_fill)
        *no_fill = pio_is_netcdf4(f) ? v->is.no_fill : !v->fills;
    return PIO_NOERR;
}

int PIOc_inq_var_fill(int ncid, int varid, int *no_fill, void *value) {
    PIO_ON_FILE(inquire_fill(f, varid, no_fill, value));
}
