#include "state.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */

static int put_on_root(int id, int varid, const char *name, nc_type type, size_t length,
                       nc_type memory, const void *values) {
    switch (memory) {
#define CASE(suffix, number, code)                                                                 \
    case code: return nc_put_att##suffix(id, varid, name, type, length, values);
        PIO_NUMBER_TYPES(CASE)
#undef CASE
    case NC_CHAR: return nc_put_att_text(id, varid, name, length, values);
    default: return NC_EBADTYPE;
    }
}

/* PnetCDF holds a fill value to these rules, which netCDF-C does not in a classic file. */
static int check_fill(pio_file *f, int varid, nc_type type, PIO_Offset length) {
    pio_variable *v = NULL;
    if (f->iotype != PIO_IOTYPE_PNETCDF || !f->writable || pio_variable_of(f, varid, &v))
        return PIO_NOERR;
    if (type != v->is.type) return PIO_EBADTYPE;
    return length != 1                                   ? PIO_EINVAL
           : f->defining && varid < f->settled_variables ? PIO_ELATEFILL
                                                         : PIO_NOERR;
}

static int put(pio_file *f, int varid, const char *name, nc_type type, PIO_Offset length,
               nc_type memory, const void *values) {
    if (!pio_is_name(name) || (!values && length) || length < 0) return PIO_EINVAL;
    bool is_fill = strcmp(name, "_FillValue") == 0;
    int status = is_fill ? check_fill(f, varid, type, length) : PIO_NOERR;
    if (!status)
        status = PIO_CHANGE(
            f, put_on_root(f->set.id, varid, name, type, (size_t)length, memory, values));
    return pio_defined(f, is_fill ? pio_variable_changed(f, varid, status) : status);
}

static int get_on_root(int id, int varid, const char *name, nc_type memory, void *values,
                       size_t *bytes) {
    nc_type type = NC_NAT;
    int status = nc_inq_att(id, varid, name, &type, bytes);
    if (status) return status;
    switch (memory ? memory : type) {
#define CASE(suffix, number, code)                                                                 \
    case code: *bytes *= sizeof(number); return nc_get_att##suffix(id, varid, name, values);
        PIO_NUMBER_TYPES(CASE)
#undef CASE
    case NC_CHAR: break;
    default: return NC_EBADTYPE;
    }
    return nc_get_att_text(id, varid, name, values);
}

static int get(pio_file *f, int varid, const char *name, nc_type memory, void *values) {
    if (!pio_is_name(name) || !values) return PIO_EINVAL;
    size_t bytes = 0;
    int status = PIO_ROOT(f, false, get_on_root(f->set.id, varid, name, memory, values, &bytes));
    return pio_share(f, status, values, bytes);
}

#define DEFINE(suffix, type, code)                                                                 \
    int PIOc_put_att##suffix(int ncid, int varid, const char *name, nc_type stored,                \
                             PIO_Offset length, const type *values) {                              \
        PIO_ON_FILE(put(f, varid, name, stored, length, code, values));                            \
    }
PIO_NUMBER_TYPES(DEFINE)
#undef DEFINE

#define DEFINE(suffix, type, code)                                                                 \
    int PIOc_get_att##suffix(int ncid, int varid, const char *name, type *values) {                \
        PIO_ON_FILE(get(f, varid, name, code, values));                                            \
    }
PIO_MEMORY_TYPES(DEFINE)

/* NOLINTEND(bugprone-macro-parentheses) */

int PIOc_put_att(int ncid, int varid, const char *name, nc_type type, PIO_Offset length,
                 const void *values) {
    PIO_ON_FILE(put(f, varid, name, type, length, type <= NC_UINT64 ? type : NC_NAT, values));
}

int PIOc_put_att_text(int ncid, int varid, const char *name, PIO_Offset length, const char *text) {
    PIO_ON_FILE(put(f, varid, name, NC_CHAR, length, NC_CHAR, text));
}

static int inquire(pio_file *f, int varid, const char *name, nc_type *type, PIO_Offset *length) {
    if (!pio_is_name(name)) return PIO_EINVAL;
    struct {
        nc_type type;
        size_t length;
    } found = {0};
    int status = PIO_ASK(f, nc_inq_att(f->set.id, varid, name, &found.type, &found.length), found);
    if (!status && type) *type = found.type;
    if (!status && length) *length = (PIO_Offset)found.length;
    return status;
}

int PIOc_inq_att(int ncid, int varid, const char *name, nc_type *type, PIO_Offset *length) {
    PIO_ON_FILE(inquire(f, varid, name, type, length));
}
int PIOc_inq_attlen(int ncid, int varid, const char *name, PIO_Offset *length) {
    PIO_ON_FILE(inquire(f, varid, name, NULL, length));
}
int PIOc_inq_atttype(int ncid, int varid, const char *name, nc_type *type) {
    PIO_ON_FILE(inquire(f, varid, name, type, NULL));
}

static int find(pio_file *f, int varid, const char *name, int *number) {
    if (!pio_is_name(name)) return PIO_EINVAL;
    int found = 0, status = PIO_ASK(f, nc_inq_attid(f->set.id, varid, name, &found), found);
    if (!status && number) *number = found;
    return status;
}

int PIOc_inq_attid(int ncid, int varid, const char *name, int *number) {
    PIO_ON_FILE(find(f, varid, name, number));
}

static int name_of(pio_file *f, int varid, int number, char *name) {
    char found[NC_MAX_NAME + 1] = "";
    int status = PIO_ROOT(f, false, nc_inq_attname(f->set.id, varid, number, found));
    status = pio_share(f, status, found, strlen(found));
    if (!status && name) memcpy(name, found, strlen(found) + 1);
    return status;
}

int PIOc_inq_attname(int ncid, int varid, int number, char *name) {
    PIO_ON_FILE(name_of(f, varid, number, name));
}

int PIOc_rename_att(int ncid, int varid, const char *name, const char *new_name) {
    PIO_ON_FILE(pio_is_name(name) && pio_is_name(new_name)
                    ? pio_variable_changed(
                          f, varid, PIO_CHANGE(f, nc_rename_att(f->set.id, varid, name, new_name)))
                    : PIO_EINVAL);
}

int PIOc_del_att(int ncid, int varid, const char *name) {
    PIO_ON_FILE(pio_is_name(name) ? pio_variable_changed(
                                        f, varid, PIO_CHANGE(f, nc_del_att(f->set.id, varid, name)))
                                  : PIO_EINVAL);
}
