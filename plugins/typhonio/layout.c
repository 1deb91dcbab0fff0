#include "typhonio/layout.h"

#include "support/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* TyphonIO reads a whole chunk, however little of it is wanted. */
enum { MOST_NUMBERS_IN_A_CHUNK = 1 << 21 };

tio_name tio_state_name(int64_t record) {
    tio_name name = {TIO_ONCE};
    if (record != TIO_RECORD_ONCE)
        (void)snprintf(name.text, sizeof name.text, "state_%06" PRId64, record);
    return name;
}

static TIO_Data_t number_type(tr_kind kind) {
    switch (kind) {
    case TR_INT8: return TIO_CHAR;
    case TR_INT16: return TIO_SHORT;
    case TR_INT32: return TIO_INT;
    case TR_INT64: return TIO_LLONG;
    case TR_UINT16: return TIO_USHORT;
    case TR_UINT32: return TIO_UINT;
    case TR_UINT64: return TIO_ULLONG;
    case TR_FLOAT32:
    case TR_COMPLEX64: return TIO_FLOAT;
    case TR_FLOAT64:
    case TR_COMPLEX128: return TIO_DOUBLE;
    default: return TIO_UCHAR;
    }
}

tio_folding tio_fold(const tr_type *type, int ndims, const int64_t *shape) {
    tio_folding f = {.given_ndims = ndims,
                     .given_shape = shape,
                     .type = number_type(type->kind),
                     .ndims = ndims < 1   ? 1
                              : ndims > 3 ? 3
                                          : ndims,
                     .shape = {1, 1, 1}};
    f.number_bytes = TIO_SizeOf(f.type);
    f.parts = type->bytes / f.number_bytes;
    int merged = ndims - f.ndims;
    for (int d = 0; d < ndims; d++) f.shape[d > merged ? d - merged : 0] *= shape[d];
    f.shape[f.ndims - 1] *= f.parts;
    return f;
}

/* Each index in the dimensions that are merged into the slowest gives a box of its own. */
bool tio_fold_box(const tio_folding *f, const int64_t *start, const int64_t *size,
                  tr_boxes *folded) {
    int merged = f->given_ndims - f->ndims;
    int64_t first[3] = {0}, length[3] = {1, 1, 1};
    for (int d = 0; merged >= 0 && d < f->ndims; d++) {
        first[d] = start[merged + d];
        length[d] = size[merged + d];
    }
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a folding has 1 to 3 dimensions. */
    first[f->ndims - 1] *= f->parts;
    length[f->ndims - 1] *= f->parts;
    for (int64_t n = 0, count = tr_element_count(merged, size); n < count; n++) {
        int64_t moved[3] = {first[0], first[1], first[2]}, rest = n, stride = 1;
        for (int d = merged - 1; d >= 0; rest /= size[d--]) {
            stride *= f->given_shape[d + 1];
            moved[0] += (start[d] + rest % size[d]) * stride;
        }
        if (!tr_boxes_extend(folded, moved, length)) return false;
    }
    return true;
}

static bool cut(int ndims, const int64_t *start, const int64_t *size, tr_boxes *chunks) {
    int64_t most[3], at[3] = {0}, first[3], length[3];
    tr_default_chunk(ndims, size, 1, MOST_NUMBERS_IN_A_CHUNK, most);
    for (int d = 0; d >= 0;) {
        for (d = 0; d < ndims; d++) {
            first[d] = start[d] + at[d];
            length[d] = size[d] - at[d] < most[d] ? size[d] - at[d] : most[d];
        }
        if (!tr_boxes_append(chunks, first, length)) return false;
        for (d = ndims - 1; d >= 0 && (at[d] += most[d]) >= size[d]; d--) at[d] = 0;
    }
    return true;
}

bool tio_make_chunks(const tio_folding *f, const tr_boxes *boxes, tr_boxes *chunks) {
    tr_boxes folded = {.ndims = f->ndims};
    *chunks = folded;
    bool done = true;
    for (size_t i = 0; done && i < boxes->count; i++)
        done = tio_fold_box(f, tr_box_start(boxes, i), tr_box_size(boxes, i), &folded);
    for (size_t i = 0; done && i < folded.count; i++)
        done = cut(f->ndims, tr_box_start(&folded, i), tr_box_size(&folded, i), chunks);
    free(folded.rows);
    return done;
}

int64_t tio_offset_of(const tio_handle *file, int64_t record, const char *owner, const char *name) {
    char path[4 * TIO_STRLEN];
    (void)snprintf(path, sizeof path, "%s/%s/%s%s", tio_state_name(record).text,
                   owner ? owner : TIO_SCALARS, name, owner ? "/TIO_DATA" : "");
    hid_t dataset = H5Dopen2(file->hdf5, path, H5P_DEFAULT);
    if (dataset < 0) return -1;
    haddr_t offset = H5Dget_offset(dataset);
    H5Dclose(dataset);
    return offset == HADDR_UNDEF ? -1 : (int64_t)offset;
}
