/* The geometry that backends share. */
#include "base/arith.h"

#include <tailrace/geometry.h>

size_t tr_range_boxes(int ndims, const int64_t *shape, int64_t first, int64_t count,
                      int64_t *starts, int64_t *sizes) {
    if (ndims == 0) return count > 0;
    size_t boxes = 0;
    for (; count > 0; boxes++, starts += ndims, sizes += ndims) {
        /* The largest box from `first` on: whole in as many trailing dimensions as fit. */
        int split = ndims - 1;
        int64_t unit = 1;
        while (split > 0 && first % (unit * shape[split]) == 0 && count >= unit * shape[split])
            unit *= shape[split--];
        int64_t rest = first;
        for (int d = ndims - 1; d >= 0; d--) {
            starts[d] = rest % shape[d];
            rest /= shape[d];
            sizes[d] = d > split ? shape[d] : 1;
        }
        sizes[split] = tr_min(count / unit, shape[split] - starts[split]);
        first += sizes[split] * unit;
        count -= sizes[split] * unit;
    }
    return boxes;
}

void tr_default_chunk(int ndims, const int64_t *shape, int64_t element_bytes, int64_t bytes,
                      int64_t *chunk) {
    int64_t room = tr_max(1, bytes / tr_max(1, element_bytes));
    for (int d = ndims - 1; d >= 0; d--) {
        int64_t size = tr_max(1, shape[d]);
        /* Equal pieces, since the last chunk takes its full size however little of it is used. */
        chunk[d] = tr_divide_up(size, tr_divide_up(size, room));
        room = chunk[d] == size ? room / size : 1;
    }
}
