/* Strings of variable length, which h5py writes by default. The core gets them at a fixed length.
 */
#include "hdf5_common/file.h"
#include "support/files.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH = 1 << 16 };

/* Copies them to `data` unless that is NULL, and returns the length of the longest. */
static size_t read_selected(h5_calls *calls, const h5_dataset *dataset, hid_t memory, hid_t space,
                            int64_t count, char *data) {
    char **texts = h5_allocate(calls, (size_t)count, sizeof *texts);
    if (!texts || count == 0 ||
        !h5_check(calls, H5Dread(dataset->id, dataset->memory_type, memory, space, H5P_DEFAULT,
                                 (void *)texts)))
        count = 0;
    size_t longest = 0, bytes = (size_t)dataset->element_bytes;
    for (int64_t i = 0; i < count; i++) {
        const char *text = texts[i] ? texts[i] : "";
        if (strlen(text) > longest) longest = strlen(text);
        if (data) strncpy(data + (size_t)i * bytes, text, bytes);
        H5free_memory(texts[i]);
    }
    free((void *)texts);
    return longest;
}

void h5_read_strings(h5_calls *calls, const h5_dataset *dataset, hid_t memory, hid_t space,
                     int64_t count, char *data) {
    read_selected(calls, dataset, memory, space, count, data);
}

const tr_type *h5_measure_strings(h5_calls *calls, h5_file *file, h5_dataset *dataset,
                                  hid_t stored) {
    dataset->memory_type = H5Tcopy(stored);
    hid_t space = h5_own(calls, H5Dget_space(dataset->id));
    int64_t shape[TR_MAX_DIMS + 1];
    for (int d = 0; d < dataset->ndims; d++) shape[d] = (int64_t)dataset->shape[d];
    size_t longest = 0;
    for (int64_t done = 0, total = tr_element_count(dataset->ndims, shape);
         calls->status == TR_OK && done < total; done += BATCH) {
        enum { NUMBERS = 2 * (TR_MAX_DIMS + 1) * (TR_MAX_DIMS + 1) };
        int64_t starts[NUMBERS], sizes[NUMBERS],
            count = total - done < BATCH ? total - done : BATCH;
        size_t boxes = tr_range_boxes(dataset->ndims, shape, done, count, starts, sizes);
        h5_select(calls, space, -1, 0, dataset->ndims, boxes, starts, sizes);
        hid_t memory = h5_space(-1, 1, &count);
        size_t length = read_selected(calls, dataset, memory, space, count, NULL);
        H5Sclose(memory);
        if (length > longest) longest = length;
    }
    tr_type *type = h5_keep(calls, file, 1, sizeof *type);
    if (type) *type = (tr_type){.kind = TR_STRING, .bytes = (int64_t)longest + 1, .alignment = 1};
    return type;
}
