/* The header of a classic file, as the "NetCDF Classic Format Specification" and CDF-5 lay it down:
 * "CDF", the version, the number of records, and lists of dimensions, attributes and variables. */
#include "netcdf_common/dataset.h"
#include "support/files.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAGIC_BYTES = 4, TAG_BYTES = 4, LISTS = 3 };

static int64_t count_bytes(tr_nc_format format) { return format == TR_CDF5 ? 8 : 4; }

static int64_t padded(int64_t bytes) { return (bytes + 3) / 4 * 4; }

/* After the first fault, it gives zeros. */
typedef struct scanner {
    FILE *file;
    tr_nc_header *header;
    tr_pool *pool;
    bool damaged, exhausted;
    int64_t dimension_count, *lengths;
} scanner;

static int64_t number(scanner *s, int64_t bytes) {
    uint64_t value = 0;
    for (int next = 0; !s->damaged && bytes-- > 0; value = value << 8 | (uint8_t)next)
        s->damaged = (next = getc(s->file)) == EOF;
    return s->damaged ? 0 : (int64_t)value;
}

static int64_t size(scanner *s) { return number(s, count_bytes(s->header->format)); }

/* Of things that each take at least a byte of the file. */
static int64_t count(scanner *s) {
    int64_t value = size(s);
    s->damaged |= value < 0 || value > s->header->file_bytes;
    return s->damaged ? 0 : value;
}

static int64_t times(scanner *s, int64_t a, int64_t b) {
    int64_t product = 0;
    s->damaged |=
        a < 0 || b < 0 || __builtin_mul_overflow(a, b, &product) || product > INT64_MAX / 4;
    return s->damaged ? 0 : product;
}

static void skip(scanner *s, int64_t bytes) {
    for (bytes = padded(bytes); !s->damaged && bytes-- > 0;) s->damaged = getc(s->file) == EOF;
}

static int64_t list_length(scanner *s) {
    number(s, TAG_BYTES);
    return count(s);
}

static int64_t element_bytes(scanner *s) {
    const tr_type *type = tr_nc_type((int)number(s, TAG_BYTES));
    s->damaged |= !type;
    return type ? type->bytes : 0;
}

static void skip_attributes(scanner *s) {
    for (int64_t left = list_length(s); !s->damaged && left > 0; left--) {
        skip(s, count(s));
        int64_t bytes = element_bytes(s);
        skip(s, bytes * count(s));
    }
}

static void *list_room(scanner *s, int64_t length, size_t item_bytes) {
    void *room = tr_pool_array(s->pool, (size_t)length, item_bytes);
    s->exhausted |= !room;
    s->damaged |= !room;
    return room;
}

static tr_nc_place read_variable(scanner *s) {
    tr_nc_place place = {.bytes = 1};
    skip(s, count(s));
    for (int64_t d = 0, rank = count(s); !s->damaged && d < rank; d++) {
        int64_t id = count(s);
        s->damaged |= id >= s->dimension_count;
        if (!s->damaged && d == 0 && s->lengths[id] == 0)
            place.is_record = true;
        else if (!s->damaged)
            place.bytes = times(s, place.bytes, s->lengths[id]);
    }
    skip_attributes(s);
    place.bytes = times(s, place.bytes, element_bytes(s));
    size(s); /* The padded size, which is clipped for a large variable. */
    place.offset = times(s, 1, number(s, s->header->format == TR_CDF1 ? 4 : 8));
    return place;
}

static void scan(scanner *s) {
    tr_nc_header *header = s->header;
    header->records = size(s);
    /* All ones, or "streaming", leaves the number to the file's length. */
    if (header->records == (header->format == TR_CDF5 ? -1 : (int64_t)UINT32_MAX))
        header->records = 0;
    s->dimension_count = list_length(s);
    s->lengths = list_room(s, s->dimension_count, sizeof *s->lengths);
    for (int64_t d = 0; !s->damaged && d < s->dimension_count; d++) {
        skip(s, count(s));
        s->lengths[d] = size(s);
    }
    skip_attributes(s);
    header->variable_count = list_length(s);
    header->places = list_room(s, header->variable_count, sizeof *header->places);
    int64_t unpadded = 0;
    for (int64_t v = 0; !s->damaged && v < header->variable_count; v++) {
        tr_nc_place place = header->places[v] = read_variable(s);
        if (place.offset < header->data_offset) header->data_offset = place.offset;
        if (!place.is_record) continue;
        header->record_bytes = times(s, 1, header->record_bytes + padded(place.bytes));
        header->record_variables++;
        unpadded = place.bytes;
    }
    if (header->record_variables == 1) header->record_bytes = unpadded;
    times(s, header->records, header->record_bytes);
    if (!s->damaged) header->bytes = ftello(s->file);
}

/* HDF5's signature is at the start, or after a user block of 512 bytes times a power of two. */
static tr_status identify(int fd, tr_nc_format *format, tr_error *err) {
    char magic[MAGIC_BYTES];
    int code = tr_file_read(fd, 0, magic, MAGIC_BYTES);
    if (!code && memcmp(magic, "CDF", 3) == 0 &&
        (magic[3] == TR_CDF1 || magic[3] == TR_CDF2 || magic[3] == TR_CDF5)) {
        *format = (tr_nc_format)magic[3];
        return TR_OK;
    }
    for (int64_t at = 512; !code && memcmp(magic, "\211HDF", MAGIC_BYTES) != 0; at *= 2)
        code = tr_file_read(fd, at, magic, MAGIC_BYTES);
    *format = TR_NETCDF4;
    if (code != ENODATA) return code ? tr_fail_system(err, code, "read", "the file") : TR_OK;
    return tr_fail(err, TR_ERR_CORRUPT,
                   "this is not a netCDF file; check the path, or set `backend` to its format");
}

tr_status tr_nc_read_header(int fd, tr_pool *pool, tr_nc_header *header, tr_error *err) {
    *header = (tr_nc_header){.data_offset = INT64_MAX};
    tr_status rc = identify(fd, &header->format, err);
    if (rc != TR_OK || header->format == TR_NETCDF4) return rc;
    struct stat facts;
    int copy = fstat(fd, &facts) == 0 ? dup(fd) : -1;
    scanner s = {.file = copy < 0 ? NULL : fdopen(copy, "r"), .header = header, .pool = pool};
    int code = s.file && fseeko(s.file, MAGIC_BYTES, SEEK_SET) == 0 ? 0 : errno;
    if (!code) {
        header->file_bytes = facts.st_size;
        scan(&s);
        if (ferror(s.file)) code = errno;
    }
    if (copy >= 0) (void)(s.file ? fclose(s.file) : close(copy));
    if (code) return tr_fail_system(err, code, "read", "the file");
    if (s.exhausted) return tr_pool_exhausted(err);
    if (!s.damaged) return TR_OK;
    return tr_fail(err, TR_ERR_CORRUPT,
                   "the netCDF header is damaged or was cut short; restore the file");
}

tr_status tr_nc_check_length(const tr_nc_header *header, int id, tr_error *err) {
    for (int64_t v = id < 0 ? 0 : id; v < header->variable_count && (id < 0 || v == id); v++) {
        const tr_nc_place *place = &header->places[v];
        int64_t end = place->offset + place->bytes;
        if (place->is_record) end += (header->records - 1) * header->record_bytes;
        if (end > header->file_bytes && place->bytes > 0 &&
            (!place->is_record || header->records > 0))
            return tr_fail(err, TR_ERR_CORRUPT,
                           "the file has %" PRId64 " bytes, but a variable ends at %" PRId64
                           "; it was cut short, so restore it",
                           header->file_bytes, end);
    }
    return TR_OK;
}

int tr_nc_write_empty_header(int fd, tr_nc_format format) {
    char header[MAGIC_BYTES + 8 + LISTS * (TAG_BYTES + 8)] = {'C', 'D', 'F', (char)format};
    int64_t count = count_bytes(format);
    return tr_file_write(fd, 0, header, MAGIC_BYTES + count + LISTS * (TAG_BYTES + count));
}

int tr_nc_write_record_count(int fd, tr_nc_format format, int64_t records) {
    if (format != TR_CDF5 && records > INT32_MAX) return EFBIG;
    tr_nc_to_big_endian(&records, sizeof records);
    int64_t bytes = count_bytes(format);
    return tr_file_write(fd, MAGIC_BYTES, (char *)&records + 8 - bytes, bytes);
}

void tr_nc_to_big_endian(void *value, size_t bytes) {
    char *at = value;
    for (size_t i = 0; __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && i < bytes / 2; i++) {
        char low = at[i];
        at[i] = at[bytes - 1 - i];
        at[bytes - 1 - i] = low;
    }
}
