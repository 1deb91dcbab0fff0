#include "filter/scaling.h"

#include "base/arith.h"
#include "base/type.h"

#include <math.h>
#include <strings.h>

enum { BLOCK = 512 }; /* Values are scaled as doubles, this many at a time. */

static tr_row doubles(double *values) {
    return (tr_row){(char *)values, tr_scalar_type(TR_FLOAT64), sizeof *values};
}

/* Returns how many numbers the attribute gave. */
static int get_numbers(tr_attribute_source source, void *context, const char *name, double *values,
                       int most) {
    tr_attribute a;
    tr_error ignored; /* Every number fits a double. */
    if (!source(context, name, &a) || !tr_kind_is_integer_or_real(a.type->kind)) return 0;
    int count = (int)tr_min(most, tr_product(a.rank, a.shape));
    tr_convert(doubles(values), (tr_row){(char *)a.data, a.type, a.type->bytes}, count, 0,
               &ignored);
    return count;
}

static bool says_unsigned(tr_attribute_source source, void *context) {
    tr_attribute a;
    if (!source(context, "_Unsigned", &a)) return false;
    if (a.type->kind == TR_BOOL) return tr_product(a.rank, a.shape) == 1 && *(const char *)a.data;
    return a.type->kind == TR_STRING && tr_product(a.rank, a.shape) * a.type->bytes >= 4 &&
           strncasecmp(a.data, "true", 4) == 0;
}

bool tr_packing_make(tr_attribute_source source, void *context, const tr_type *stored,
                     tr_packing *packing) {
    *packing = (tr_packing){.scale = 1, .missing = NAN};
    if (!tr_kind_is_integer_or_real(stored->kind)) return false;
    get_numbers(source, context, "scale_factor", &packing->scale, 1);
    get_numbers(source, context, "add_offset", &packing->offset, 1);
    packing->is_unsigned =
        stored->kind >= TR_INT8 && stored->kind <= TR_INT64 && says_unsigned(source, context);
    if (packing->scale == 1 && packing->offset == 0 && !packing->is_unsigned) return false;
    double *markers = packing->markers;
    int count = get_numbers(source, context, "_FillValue", markers, 1);
    count +=
        get_numbers(source, context, "missing_value", markers + count, TR_MOST_MARKERS - count);
    packing->marker_count = count;
    for (int i = 0; i < count; i++) {
        if (packing->is_unsigned && markers[i] < 0) markers[i] += ldexp(1, 8 * (int)stored->bytes);
        if (stored->kind == TR_FLOAT32) markers[i] = (float)markers[i];
    }
    return true;
}

typedef struct in_file {
    const tr_backend *backend;
    void *file;
    const char *variable;
} in_file;

static bool read_attribute(void *context, const char *name, tr_attribute *attribute) {
    const in_file *f = context;
    tr_error absent;
    return f->backend->read_attribute(f->file, f->variable, name, attribute, &absent) == TR_OK;
}

bool tr_packing_read(const tr_backend *backend, void *file, const char *variable,
                     const tr_type *stored, tr_packing *packing) {
    return backend->read_attribute &&
           tr_packing_make(read_attribute, &(in_file){backend, file, variable}, stored, packing);
}

static tr_row as_stored(const tr_packing *packing, tr_row row) {
    if (packing->is_unsigned)
        row.type = tr_scalar_type((tr_kind)(row.type->kind - TR_INT8 + TR_UINT8));
    return row;
}

static tr_row from_element(tr_row row, int64_t first) {
    row.data += first * row.stride;
    return row;
}

static bool is_marker(const tr_packing *packing, double number) {
    for (int i = 0; i < packing->marker_count; i++)
        if (number == packing->markers[i]) return true;
    return false;
}

tr_status tr_pack_values(const tr_packing *packing, tr_row stored, tr_row memory, int64_t count,
                         unsigned how, tr_error *err) {
    bool rounds = tr_kind_is_integer(stored.type->kind);
    double missing = memory.type->kind == TR_FLOAT32 ? (float)packing->missing : packing->missing;
    tr_status rc = TR_OK;
    for (int64_t done = 0; rc == TR_OK && done < count; done += BLOCK) {
        double values[BLOCK];
        int64_t size = tr_min(BLOCK, count - done);
        rc = tr_convert(doubles(values), from_element(memory, done), size, 0, err);
        for (int64_t i = 0; rc == TR_OK && i < size; i++) {
            double physical = values[i], scaled = (physical - packing->offset) / packing->scale;
            values[i] = rounds ? rint(scaled) : scaled;
            if (packing->marker_count > 0 && (isnan(physical) || physical == missing))
                values[i] = packing->markers[0];
            else if (is_marker(packing, values[i]))
                rc = tr_fail(err, TR_ERR_VALUE,
                             "%.17g would be stored as %.17g, which marks missing data; change "
                             "`scale_factor`, `add_offset` or `fill`",
                             physical, values[i]);
        }
        if (rc != TR_OK) return rc;
        rc = tr_convert(from_element(as_stored(packing, stored), done), doubles(values), size, how,
                        err);
    }
    return rc == TR_OK ? rc : tr_fail_within(err, "after `add_offset` and `scale_factor`");
}

tr_status tr_unpack_values(const tr_packing *packing, tr_row memory, tr_row stored, int64_t count,
                           unsigned how, tr_error *err) {
    tr_status rc = TR_OK;
    for (int64_t done = 0; rc == TR_OK && done < count; done += BLOCK) {
        double values[BLOCK];
        int64_t size = tr_min(BLOCK, count - done);
        rc = tr_convert(doubles(values), from_element(as_stored(packing, stored), done), size, 0,
                        err);
        for (int64_t i = 0; rc == TR_OK && i < size; i++)
            values[i] = is_marker(packing, values[i])
                            ? packing->missing
                            : values[i] * packing->scale + packing->offset;
        if (rc == TR_OK)
            rc = tr_convert(from_element(memory, done), doubles(values), size, how, err);
    }
    return rc;
}
