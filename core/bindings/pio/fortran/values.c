/* Fortran's values and attributes. A Fortran program says how much memory it has, so a variable
 * never runs over its end. Text has blanks where C has NULs. */
#include <pio.h>
#include <stdint.h>

enum { MOST_DIMS = 32 };

int pio_fortran_put_att(int ncid, int varid, const char *name, int type, int64_t length,
                        const void *values);
int pio_fortran_get_att(int ncid, int varid, const char *name, int type, int64_t room,
                        void *values);
int pio_fortran_transfer(int ncid, int varid, bool writing, int given, const int *start,
                         const int *count, int type, int64_t length, int64_t room, char *values);
int pio_fortran_get_fill(int ncid, int varid, int *no_fill, int type, void *fill);
int pio_fortran_read_darray(int ncid, int varid, int ioid, int type, int64_t room, void *array);
int pio_fortran_read_map(int iosysid, const char *path, int *ioid, char *title, char *history,
                         int *fortran_order);

/* clang-format off */
#define TYPES(X) \
    X(_text, NC_CHAR) \
    X(_short, NC_SHORT) \
    X(_int, NC_INT) \
    X(_float, NC_FLOAT) \
    X(_double, NC_DOUBLE) \
    X(_longlong, NC_INT64)
/* clang-format on */

static size_t bytes_of(int type, int64_t count) {
    static const size_t bytes[] = {[NC_CHAR] = 1,  [NC_SHORT] = 2,  [NC_INT] = 4,
                                   [NC_FLOAT] = 4, [NC_DOUBLE] = 8, [NC_INT64] = 8};
    return bytes[type] * (size_t)count;
}

static char *zeros(size_t bytes) {
    char *memory = calloc(bytes + 1, 1);
    if (!memory) abort();
    return memory;
}

/* Each of the strings of `length` bytes ends at its first NUL. */
static void pad_with_blanks(char *text, int64_t length, int64_t bytes) {
    for (char *end = text + bytes; length > 0 && text < end; text += length) {
        size_t used = strnlen(text, (size_t)length);
        memset(text + used, ' ', (size_t)length - used);
    }
}

static void pad_with_nuls(char *text, int64_t length, int64_t bytes) {
    for (char *end = text + bytes; length > 0 && text < end; text += length)
        for (int64_t i = length - 1; i >= 0 && text[i] == ' '; i--) text[i] = '\0';
}

int pio_fortran_put_att(int ncid, int varid, const char *name, int type, int64_t length,
                        const void *values) {
    return PIOc_put_att(ncid, varid, name, type, length, values ? values : "");
}

static int get_att(int ncid, int varid, const char *name, int type, void *values) {
    switch (type) {
#define CASE(suffix, code)                                                                         \
    case code: return PIOc_get_att##suffix(ncid, varid, name, values);
        TYPES(CASE)
#undef CASE
    default: return PIO_EBADTYPE;
    }
}

int pio_fortran_get_att(int ncid, int varid, const char *name, int type, int64_t room,
                        void *values) {
    PIO_Offset length = 0;
    int status = PIOc_inq_attlen(ncid, varid, name, &length);
    if (type == NC_CHAR && room > 0) memset(values, 0, (size_t)room);
    char *all = length > room || !values ? zeros(bytes_of(type, length)) : NULL;
    if (!status) status = get_att(ncid, varid, name, type, all ? all : values);
    if (all && values) memcpy(values, all, bytes_of(type, room));
    free(all);
    if (type == NC_CHAR) pad_with_blanks(values, room, room);
    return status;
}

static int move(int ncid, int varid, bool writing, const PIO_Offset *start, const PIO_Offset *count,
                int type, void *values) {
    switch (type) {
#define CASE(suffix, code)                                                                         \
    case code:                                                                                     \
        return writing ? PIOc_put_vara##suffix(ncid, varid, start, count, values)                  \
                       : PIOc_get_vara##suffix(ncid, varid, start, count, values);
        TYPES(CASE)
#undef CASE
    default: return PIO_EBADTYPE;
    }
}

/* `given` is the length of `start` and `count`, or -1 for the whole variable. Memory has `room`
 * elements, which for text are characters in strings of `length`, or with 0 stay as they are. */
int pio_fortran_transfer(int ncid, int varid, bool writing, int given, const int *start,
                         const int *count, int type, int64_t length, int64_t room, char *values) {
    int ndims = 0, dimids[MOST_DIMS];
    int status = PIOc_inq_var(ncid, varid, NULL, NULL, &ndims, dimids, NULL);
    PIO_Offset starts[MOST_DIMS] = {0}, counts[MOST_DIMS] = {0}, size = 1;
    for (int d = 0; !status && d < ndims; d++) {
        int at = ndims - 1 - d;
        counts[d] = at < given ? count[at] : 1;
        if (at < given) starts[d] = start[at] - 1;
        if (given < 0) status = PIOc_inq_dimlen(ncid, dimids[d], &counts[d]);
        if (counts[d] < 0 || __builtin_mul_overflow(size, counts[d], &size)) size = 0;
    }
    if (status) return status;
    bool copies = type == NC_CHAR || size > room || !values;
    char *copy = copies ? zeros(bytes_of(type, size > room ? size : room)) : values;
    if (copies && writing && values) memcpy(copy, values, bytes_of(type, room));
    if (type == NC_CHAR && writing) pad_with_nuls(copy, length, room);
    status = move(ncid, varid, writing, starts, counts, type, copy);
    if (copies && !writing && values) memcpy(values, copy, bytes_of(type, room));
    if (type == NC_CHAR && !writing) pad_with_blanks(values, length, room);
    if (copies) free(copy);
    return status;
}

int pio_fortran_read_map(int iosysid, const char *path, int *ioid, char *title, char *history,
                         int *fortran_order) {
    return PIOc_read_nc_decomp(iosysid, path, ioid, MPI_COMM_NULL, PIO_DOUBLE, title, history,
                               fortran_order);
}

/* The value has the variable's type, which for a double may be a float, and the reverse. */
int pio_fortran_get_fill(int ncid, int varid, int *no_fill, int type, void *fill) {
    union {
        float single;
        double twice;
    } found = {.twice = 0};
    nc_type stored = NC_NAT;
    int status = PIOc_inq_vartype(ncid, varid, &stored);
    if (!status) status = PIOc_inq_var_fill(ncid, varid, no_fill, &found);
    if (status) return status;
    if (stored == NC_FLOAT && type == NC_DOUBLE) found.twice = found.single;
    if (stored == NC_DOUBLE && type == NC_FLOAT) found.single = (float)found.twice;
    memcpy(fill, &found, bytes_of(type, 1));
    return status;
}

/* Elements that the map skips become 0. */
int pio_fortran_read_darray(int ncid, int varid, int ioid, int type, int64_t room, void *array) {
    int length = PIOc_get_local_array_size(ioid);
    if (length < 0) return length;
    if (array) memset(array, 0, bytes_of(type, room));
    char *all = length > room ? zeros(sizeof(double) * (size_t)length) : NULL;
    int status = PIOc_read_darray(ncid, varid, ioid, room, all ? all : array);
    if (all && array) memcpy(array, all, bytes_of(type, room));
    free(all);
    return status;
}
