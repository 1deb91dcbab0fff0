/* Define mode and data mode, and inquiries about a file as a whole. */
#include "state.h"

int pio_defined(pio_file *f, int status) {
    f->defining |= !status && f->format == NC_FORMAT_NETCDF4;
    return status;
}

static int enddef_on_root(pio_file *f) {
    if (!f->defining) return nc_enddef(f->set.id);
    if (!pio_is_netcdf4(f))
        return pio_classic_enddef(&f->set, f->variable_count > f->settled_variables);
    int status = NC_NOERR;
    for (int id = f->settled_variables; !status && id < f->variable_count; id++) {
        const pio_variable *v = pio_table_get(&f->variables, id);
        status = pio_netcdf4_arrange(&f->set, id, v->has_own_chunks,
                                     tr_attachment_wishes(f->attachment)->compress);
    }
    if (!status) status = nc_enddef(f->set.id);
    /* A buffer that was full may have ended the mode early. */
    return status == NC_ENOTINDEFINE ? NC_NOERR : status;
}

int pio_enddef(pio_file *f) {
    int status = PIO_CHANGE(f, enddef_on_root(f));
    if (status) return status;
    f->defining = false;
    for (; f->settled_variables < f->variable_count; f->settled_variables++) {
        pio_variable *v = pio_table_get(&f->variables, f->settled_variables);
        v->stale |= pio_is_netcdf4(f);
        /* PnetCDF fills the records that there are, and netCDF-C also those that are to come. */
        v->unfilled_end = !v->is_record                     ? 1
                          : f->iotype == PIO_IOTYPE_PNETCDF ? pio_axis(f, v, 0)->length
                                                            : INT64_MAX;
    }
    return PIO_NOERR;
}

int pio_leave_define_mode(pio_file *f) {
    if (!f->defining) return PIO_NOERR;
    return f->format == NC_FORMAT_NETCDF4 ? pio_enddef(f) : PIO_EINDEFINE;
}

int PIOc_enddef(int ncid) { PIO_ON_FILE(pio_enddef(f)); }

static int redef(pio_file *f) {
    /* A file that is moved must have all its data, and no rank may keep it open. */
    int status = f->defining || !f->writable ? PIO_NOERR : pio_fill_all(f);
    if (!status && !f->defining) status = pio_flush(f);
    if (!status) status = pio_code_of(tr_attachment_wait(f->attachment));
    if (!status && !f->defining && f->writable)
        status = PIO_CHANGE(f, pio_dataset_release(&f->set));
    if (!status) status = PIO_CHANGE(f, nc_redef(f->set.id));
    f->defining |= !status;
    return status;
}

int PIOc_redef(int ncid) { PIO_ON_FILE(redef(f)); }

static int inquire(pio_file *f, int *ndims, int *nvars, int *natts, int *unlimited) {
    int n[3] = {0};
    int status = ndims || natts || unlimited
                     ? PIO_ASK(f, nc_inq(f->set.id, &n[0], NULL, &n[1], &n[2]), n)
                     : PIO_NOERR;
    if (status) return status;
    if (ndims) *ndims = n[0];
    if (nvars) *nvars = f->variable_count;
    if (natts) *natts = n[1];
    if (unlimited) *unlimited = n[2];
    return PIO_NOERR;
}

int PIOc_inq(int ncid, int *ndims, int *nvars, int *natts, int *unlimited) {
    PIO_ON_FILE(inquire(f, ndims, nvars, natts, unlimited));
}
int PIOc_inq_ndims(int ncid, int *ndims) { PIO_ON_FILE(inquire(f, ndims, NULL, NULL, NULL)); }
int PIOc_inq_nvars(int ncid, int *nvars) { PIO_ON_FILE(inquire(f, NULL, nvars, NULL, NULL)); }
int PIOc_inq_natts(int ncid, int *natts) { PIO_ON_FILE(inquire(f, NULL, NULL, natts, NULL)); }
int PIOc_inq_unlimdim(int ncid, int *dimid) { PIO_ON_FILE(inquire(f, NULL, NULL, NULL, dimid)); }

static int inquire_unlimited(pio_file *f, int *count, int *dimids) {
    int found = 0, status = PIO_ASK(f, nc_inq_unlimdims(f->set.id, &found, NULL), found);
    if (!status && count) *count = found;
    if (status || !dimids) return status;
    return pio_share(f, PIO_ROOT(f, false, nc_inq_unlimdims(f->set.id, NULL, dimids)), dimids,
                     (size_t)found * sizeof *dimids);
}

int PIOc_inq_unlimdims(int ncid, int *count, int *dimids) {
    PIO_ON_FILE(inquire_unlimited(f, count, dimids));
}

int PIOc_inq_format(int ncid, int *format) {
    PIO_ON_FILE((format ? *format = f->format : 0, PIO_NOERR));
}

static int inquire_type(pio_file *f, nc_type type, char *name, PIO_Offset *bytes) {
    struct {
        size_t bytes;
        char name[NC_MAX_NAME + 1];
    } found = {0};
    int status = PIO_ASK(f, nc_inq_type(f->set.id, type, found.name, &found.bytes), found);
    if (!status && name) memcpy(name, found.name, strlen(found.name) + 1);
    if (!status && bytes) *bytes = (PIO_Offset)found.bytes;
    return status;
}

int PIOc_inq_type(int ncid, nc_type type, char *name, PIO_Offset *bytes) {
    PIO_ON_FILE(inquire_type(f, type, name, bytes));
}
