#include "state.h"

#include <netcdf_filter.h>

/* These two are for rank 0. */
static int describe_storage(const pio_dataset *set, pio_description *v) {
    int storage = NC_CONTIGUOUS, shuffle = 0, deflate = 0, level = 0;
    size_t chunk[TR_MAX_DIMS] = {0}, count = 0;
    unsigned zstd_level = 0;
    int status = nc_inq_var_chunking(set->id, v->id, &storage, chunk);
    if (!status) status = nc_inq_var_deflate(set->id, v->id, &shuffle, &deflate, &level);
    if (status) return status;
    for (int d = 0; storage == NC_CHUNKED && d < v->ndims; d++) v->chunk[d] = (int)chunk[d];
    if (deflate && level > 0)
        v->compress =
            (tr_compression){.codec = TR_CODEC_DEFLATE, .level = level, .shuffle = shuffle};
    else if (!nc_inq_var_filter_info(set->id, v->id, H5_FILTER_ZSTD, &count, NULL) && count == 1 &&
             !nc_inq_var_filter_info(set->id, v->id, H5_FILTER_ZSTD, &count, &zstd_level))
        v->compress =
            (tr_compression){.codec = TR_CODEC_ZSTD, .level = (int)zstd_level, .shuffle = shuffle};
    v->precision = pio_netcdf4_precision(set, v->id, &v->needs_library);
    return NC_NOERR;
}

static int describe(const pio_dataset *set, int varid, pio_description *v) {
    static const union {
        signed char byte;
        short half;
        int whole;
        float single;
        double twice;
        unsigned char ubyte;
        unsigned short uhalf;
        unsigned uwhole;
        long long wide;
        unsigned long long uwide;
    } fills[] = {[NC_BYTE] = {.byte = NC_FILL_BYTE},      [NC_SHORT] = {.half = NC_FILL_SHORT},
                 [NC_INT] = {.whole = NC_FILL_INT},       [NC_FLOAT] = {.single = NC_FILL_FLOAT},
                 [NC_DOUBLE] = {.twice = NC_FILL_DOUBLE}, [NC_UBYTE] = {.ubyte = NC_FILL_UBYTE},
                 [NC_USHORT] = {.uhalf = NC_FILL_USHORT}, [NC_UINT] = {.uwhole = NC_FILL_UINT},
                 [NC_INT64] = {.wide = NC_FILL_INT64},    [NC_UINT64] = {.uwide = NC_FILL_UINT64}};
    v->id = varid;
    int status = nc_inq_varndims(set->id, varid, &v->ndims), no_fill = 0;
    if (!status && v->ndims > TR_MAX_DIMS) status = NC_EMAXDIMS;
    if (!status) status = nc_inq_var(set->id, varid, v->name, &v->type, NULL, v->dimids, NULL);
    if (status || v->type > NC_UINT64) return status;
    nc_type type = NC_NAT;
    size_t length = 0;
    memcpy(&v->fill, &fills[v->type], (size_t)tr_nc_type(v->type)->bytes);
    if (!nc_inq_att(set->id, varid, "_FillValue", &type, &length) && type == v->type && length == 1)
        status = nc_get_att(set->id, varid, "_FillValue", &v->fill);
    if (status || !set->is_netcdf4) return status;
    status = nc_inq_var_fill(set->id, varid, &no_fill, NULL);
    v->no_fill = no_fill;
    return status ? status : describe_storage(set, v);
}

static int learn_axes(pio_file *f, pio_variable *v) {
    int status = PIO_NOERR;
    pio_dimension *dimension = NULL;
    for (int d = v->is.ndims - 1; !status && d >= 0; d--)
        status = pio_dimension_of(f, v->is.dimids[d], &dimension);
    v->is_record = !status && dimension && dimension->unlimited;
    return status;
}

/* After a call that gave rank 0 `status` and `varid`. */
static int learn(pio_file *f, int status, int varid, pio_variable **known) {
    pio_description is = {0};
    status = pio_share(f, f->is_root && !status ? describe(&f->set, varid, &is) : status, &is,
                       sizeof is);
    if (status) return status;
    pio_variable *v = pio_table_get(&f->variables, is.id);
    bool is_news = !v;
    if (is_news) {
        v = pio_need(calloc(1, sizeof *v));
        pio_table_set(&f->variables, is.id, v);
    } else {
        pio_name_remove(&f->variable_names, v);
    }
    v->is = is;
    v->stale = false;
    pio_name_add(&f->variable_names, v);
    *known = v;
    if (!is_news) return PIO_NOERR;
    status = learn_axes(f, v);
    v->frame = -1;
    /* PnetCDF takes the variables of a file that it opens to be filled, until a mode is set. */
    v->fills = f->fills || (is.id < f->settled_variables && !f->has_fill_mode);
    if (is.id < f->settled_variables && v->is_record && f->iotype != PIO_IOTYPE_PNETCDF) {
        v->unfilled_first = f->settled_records;
        v->unfilled_end = INT64_MAX;
    }
    return status;
}

int pio_variable_of(pio_file *f, int varid, pio_variable **variable) {
    *variable = pio_table_get(&f->variables, varid);
    if (varid == NC_GLOBAL && f->iotype == PIO_IOTYPE_PNETCDF) return PIO_EGLOBAL;
    if (varid < 0 || varid >= f->variable_count) return PIO_ENOTVAR;
    return *variable ? PIO_NOERR : learn(f, PIO_ROOT(f, false, NC_NOERR), varid, variable);
}

int pio_variable_now(pio_file *f, int varid, pio_variable **variable) {
    int status = pio_variable_of(f, varid, variable);
    return status || !(*variable)->stale ? status
                                         : learn(f, PIO_ROOT(f, false, NC_NOERR), varid, variable);
}

int pio_variable_changed(pio_file *f, int varid, int status) {
    pio_variable *v = pio_table_get(&f->variables, varid);
    if (v && !status) v->stale = true;
    return status;
}

static int define(pio_file *f, const char *name, nc_type type, int ndims, const int *dimids,
                  int *varid) {
    if (!pio_is_name(name) || (ndims > 0 && !dimids)) return PIO_EINVAL;
    if (type < NC_BYTE || type > NC_STRING) return PIO_EBADTYPE;
    if (ndims > TR_MAX_DIMS) return PIO_EMAXDIMS;
    for (int d = 1; d < ndims; d++) {
        pio_dimension *dimension = NULL;
        if (!pio_dimension_of(f, dimids[d], &dimension) && dimension->unlimited) return PIO_EINVAL;
    }
    pio_variable *v = NULL;
    int id = -1, status = PIO_ROOT(f, true, nc_def_var(f->set.id, name, type, ndims, dimids, &id));
    status = learn(f, status, id, &v);
    if (status) return status;
    f->variable_count++;
    if (varid) *varid = v->is.id;
    return pio_defined(f, status);
}

int PIOc_def_var(int ncid, const char *name, nc_type type, int ndims, const int *dimids,
                 int *varid) {
    PIO_ON_FILE(define(f, name, type, ndims, dimids, varid));
}

static int rename_variable(pio_file *f, int varid, const char *name) {
    if (!pio_is_name(name)) return PIO_EINVAL;
    pio_variable *v = NULL;
    /* A buffered array finds its HDF5 dataset by name. */
    int status = pio_variable_of(f, varid, &v);
    if (!status && v->pending && pio_is_netcdf4(f)) status = pio_flush(f);
    return status ? status
                  : learn(f, PIO_ROOT(f, true, nc_rename_var(f->set.id, varid, name)), varid, &v);
}

int PIOc_rename_var(int ncid, int varid, const char *name) {
    PIO_ON_FILE(rename_variable(f, varid, name));
}

static int find(pio_file *f, const char *name, int *varid) {
    if (!pio_is_name(name)) return PIO_EINVAL;
    pio_variable *v = pio_name_find(&f->variable_names, name);
    int id = -1, status = v ? PIO_NOERR : PIO_ROOT(f, false, nc_inq_varid(f->set.id, name, &id));
    if (!v) status = learn(f, status, id, &v);
    if (!status && varid) *varid = v->is.id;
    return status;
}

int PIOc_inq_varid(int ncid, const char *name, int *varid) { PIO_ON_FILE(find(f, name, varid)); }

static int inquire(pio_file *f, int varid, char *name, nc_type *type, int *ndims, int *dimids,
                   int *natts) {
    pio_variable *v = NULL;
    int status = pio_variable_of(f, varid, &v);
    if (status) return status;
    if (name) memcpy(name, v->is.name, strlen(v->is.name) + 1);
    if (type) *type = v->is.type;
    if (ndims) *ndims = v->is.ndims;
    if (dimids) memcpy(dimids, v->is.dimids, (size_t)v->is.ndims * sizeof *dimids);
    return natts ? PIO_ASK(f, nc_inq_varnatts(f->set.id, varid, natts), *natts) : PIO_NOERR;
}

int PIOc_inq_var(int ncid, int varid, char *name, nc_type *type, int *ndims, int *dimids,
                 int *natts) {
    PIO_ON_FILE(inquire(f, varid, name, type, ndims, dimids, natts));
}
int PIOc_inq_varname(int ncid, int varid, char *name) {
    PIO_ON_FILE(inquire(f, varid, name, NULL, NULL, NULL, NULL));
}
int PIOc_inq_vartype(int ncid, int varid, nc_type *type) {
    PIO_ON_FILE(inquire(f, varid, NULL, type, NULL, NULL, NULL));
}
int PIOc_inq_varndims(int ncid, int varid, int *ndims) {
    PIO_ON_FILE(inquire(f, varid, NULL, NULL, ndims, NULL, NULL));
}
int PIOc_inq_vardimid(int ncid, int varid, int *dimids) {
    PIO_ON_FILE(inquire(f, varid, NULL, NULL, NULL, dimids, NULL));
}
int PIOc_inq_varnatts(int ncid, int varid, int *natts) {
    PIO_ON_FILE(inquire(f, varid, NULL, NULL, NULL, NULL, natts));
}
