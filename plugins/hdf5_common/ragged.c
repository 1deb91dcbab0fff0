/* Datasets to which each record adds its own number of rows. */
#include "hdf5_common/file.h"
#include "support/files.h"

#include <string.h>

enum { LEAST_CHUNK_BYTES = 64 << 10, MOST_CHUNK_BYTES = 16 << 20 };

/* Whole rows, about as many as the first record has, so that the core can write straight into them.
 * A first record without rows says nothing of the later ones. */
static void choose_chunk(const tr_variable *variable, hsize_t *chunk) {
    int64_t sizes[TR_MAX_DIMS], bytes = variable->type->bytes;
    tr_default_chunk(variable->rank - 1, variable->shape + 1, bytes, MOST_CHUNK_BYTES, sizes + 1);
    int64_t row = bytes * tr_element_count(variable->rank - 1, variable->shape + 1);
    int64_t wanted = variable->shape[0] ? variable->shape[0] * row : 1 << 20;
    if (wanted < LEAST_CHUNK_BYTES) wanted = LEAST_CHUNK_BYTES;
    if (wanted > MOST_CHUNK_BYTES) wanted = MOST_CHUNK_BYTES;
    sizes[0] = row > 0 && wanted > row ? wanted / row : 1;
    const int64_t *chosen = variable->compress.codec ? variable->compress.chunk : sizes;
    for (int d = 0; d < variable->rank; d++) chunk[d] = (hsize_t)chosen[d];
}

static void describe(h5_calls *calls, h5_dataset *dataset, const tr_variable *variable) {
    dataset->appended = false;
    dataset->ragged = true;
    dataset->plain = h5_same_filters(calls, dataset, variable);
}

h5_dataset *h5_create_ragged(h5_calls *calls, h5_file *file, const tr_variable *variable) {
    hsize_t chunk[TR_MAX_DIMS] = {0};
    choose_chunk(variable, chunk);
    hid_t creation = h5_own(calls, H5Pcreate(H5P_DATASET_CREATE));
    h5_check(calls, H5Pset_chunk(creation, variable->rank, chunk));
    h5_set_filters(calls, creation, &variable->compress);
    if (!h5_filters(&variable->compress))
        h5_check(calls, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    tr_variable row = *variable;
    row.rank--;
    row.shape++;
    hid_t id = h5_create_dataset(calls, file, &row, 0, creation);
    h5_dataset *dataset = h5_adopt(calls, file, variable->name, id);
    if (!dataset) return NULL;
    h5_read_layout(calls, dataset);
    dataset->uncommitted = true;
    describe(calls, dataset, variable);
    return dataset;
}

void h5_check_ragged(h5_calls *calls, h5_dataset *dataset, const tr_variable *variable,
                     hid_t type) {
    bool same = (dataset->ragged || dataset->appended) && !h5_is_marked(dataset->id) &&
                dataset->ndims == variable->rank &&
                H5Tequal(type, h5_own(calls, H5Dget_type(dataset->id))) > 0;
    for (int d = 1; same && d < variable->rank; d++)
        same = dataset->shape[d] == (hsize_t)variable->shape[d];
    if (same)
        describe(calls, dataset, variable);
    else
        h5_refuse(calls, TR_ERR_VALUE,
                  "the file has it with another type or other components; append to a new file, or "
                  "set `exists: replace`");
}

void h5_add_rows(h5_calls *calls, h5_file *file, h5_dataset *dataset, int64_t rows) {
    /* A compressed chunk cannot be added to without writing it anew. */
    hsize_t unit = dataset->filtered && rows > 0 ? dataset->chunk[0] : 1;
    dataset->first_row = (int64_t)((dataset->shape[0] + unit - 1) / unit * unit);
    dataset->rows = rows;
    dataset->shape[0] = (hsize_t)(dataset->first_row + rows);
    file->io.writes_data = true; /* As in h5_set_records(). */
    h5_check(calls, H5Dset_extent(dataset->id, dataset->shape));
    file->io.writes_data = false;
}
