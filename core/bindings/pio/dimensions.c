#include "state.h"

/* On rank 0. */
static int describe(int id, int dimid, pio_dimension *d) {
    int unlimited[NC_MAX_DIMS], count = 0;
    size_t length = 0;
    int status = nc_inq_dim(id, dimid, d->name, &length);
    if (!status) status = nc_inq_unlimdims(id, &count, NULL);
    if (!status) status = count > NC_MAX_DIMS ? NC_EMAXDIMS : nc_inq_unlimdims(id, NULL, unlimited);
    for (int i = 0; !status && i < count; i++) d->unlimited |= unlimited[i] == dimid;
    d->id = dimid;
    d->shown = d->length = (int64_t)length;
    return status;
}

/* After a call that gave rank 0 `status` and `dimid`. What is known of the length stays. */
static int learn(pio_file *f, int status, int dimid, pio_dimension **known) {
    pio_dimension d = {0};
    status =
        pio_share(f, f->is_root && !status ? describe(f->set.id, dimid, &d) : status, &d, sizeof d);
    if (status) return status;
    *known = pio_table_get(&f->dimensions, d.id);
    if (*known) {
        pio_name_remove(&f->dimension_names, *known);
        memcpy((*known)->name, d.name, sizeof d.name);
    } else {
        *known = memcpy(pio_need(malloc(sizeof d)), &d, sizeof d);
        pio_table_set(&f->dimensions, d.id, *known);
    }
    pio_name_add(&f->dimension_names, *known);
    return PIO_NOERR;
}

int pio_dimension_of(pio_file *f, int dimid, pio_dimension **dimension) {
    *dimension = pio_table_get(&f->dimensions, dimid);
    return *dimension ? PIO_NOERR : learn(f, PIO_ROOT(f, false, NC_NOERR), dimid, dimension);
}

static int define(pio_file *f, const char *name, PIO_Offset length, int *dimid) {
    if (!pio_is_name(name)) return PIO_EINVAL;
    pio_dimension *d = NULL;
    int id = -1;
    int status = PIO_ROOT(
        f, true, length < 0 ? NC_EDIMSIZE : nc_def_dim(f->set.id, name, (size_t)length, &id));
    status = learn(f, status, id, &d);
    if (!status && dimid) *dimid = d->id;
    return pio_defined(f, status);
}

int PIOc_def_dim(int ncid, const char *name, PIO_Offset length, int *dimid) {
    PIO_ON_FILE(define(f, name, length, dimid));
}

static int rename_dimension(pio_file *f, int dimid, const char *name) {
    if (!pio_is_name(name)) return PIO_EINVAL;
    pio_dimension *d = NULL;
    if (f->iotype == PIO_IOTYPE_PNETCDF && f->writable) {
        int status = pio_dimension_of(f, dimid, &d);
        if (status || strcmp(d->name, name) == 0) return status;
    }
    return learn(f, PIO_ROOT(f, true, nc_rename_dim(f->set.id, dimid, name)), dimid, &d);
}

int PIOc_rename_dim(int ncid, int dimid, const char *name) {
    PIO_ON_FILE(rename_dimension(f, dimid, name));
}

static int find(pio_file *f, const char *name, int *dimid) {
    if (!pio_is_name(name)) return PIO_EINVAL;
    pio_dimension *d = pio_name_find(&f->dimension_names, name);
    int id = -1, status = d ? PIO_NOERR : PIO_ROOT(f, false, nc_inq_dimid(f->set.id, name, &id));
    if (!d) status = learn(f, status, id, &d);
    if (!status && dimid) *dimid = d->id;
    return status;
}

int PIOc_inq_dimid(int ncid, const char *name, int *dimid) { PIO_ON_FILE(find(f, name, dimid)); }

static int inquire(pio_file *f, int dimid, char *name, PIO_Offset *length) {
    pio_dimension *d = NULL;
    int status = pio_dimension_of(f, dimid, &d);
    if (!status && name) memcpy(name, d->name, strlen(d->name) + 1);
    if (!status && length) *length = d->shown;
    return status;
}

int PIOc_inq_dim(int ncid, int dimid, char *name, PIO_Offset *length) {
    PIO_ON_FILE(inquire(f, dimid, name, length));
}
int PIOc_inq_dimname(int ncid, int dimid, char *name) {
    PIO_ON_FILE(inquire(f, dimid, name, NULL));
}
int PIOc_inq_dimlen(int ncid, int dimid, PIO_Offset *length) {
    PIO_ON_FILE(inquire(f, dimid, NULL, length));
}
