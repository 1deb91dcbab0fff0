/* The library path: HDF5 moves the bytes, collectively when the file is open in parallel. */
#include "hdf5_common/file.h"

#include "support/files.h"
#include "support/mpi_errors.h"

int64_t h5_select(h5_calls *calls, hid_t space, int64_t record, int64_t records, int ndims,
                  size_t count, const int64_t *starts, const int64_t *sizes) {
    int lead = record >= 0;
    int64_t elements = 0;
    h5_check(calls, count && lead + ndims == 0 ? H5Sselect_all(space) : H5Sselect_none(space));
    for (size_t box = 0; box < count; box++) {
        hsize_t start[TR_MAX_DIMS + 1] = {(hsize_t)record},
                                    size[TR_MAX_DIMS + 1] = {(hsize_t)records};
        int64_t in_box = 1;
        for (int d = 0; d < ndims; d++) {
            start[lead + d] = (hsize_t)*starts++;
            size[lead + d] = (hsize_t)*sizes;
            in_box *= *sizes++;
        }
        elements += in_box;
        if (lead + ndims > 0)
            h5_check(calls, H5Sselect_hyperslab(space, box ? H5S_SELECT_OR : H5S_SELECT_SET, start,
                                                NULL, size, NULL));
    }
    return elements;
}

static tr_status transfer_one(h5_file *file, const tr_blocks *blocks, bool reading, tr_error *err) {
    static char nothing; /* HDF5 wants a buffer even for an empty selection. */
    const h5_dataset *dataset = file->variables[blocks->variable];
    int64_t record = h5_appends(file, dataset) ? file->how.records : blocks->record;
    if (dataset->is_stored || (blocks->count == 0 && file->how.comm == MPI_COMM_NULL)) return TR_OK;
    h5_calls calls = h5_begin(err, reading ? "read" : "write", dataset->name);
    hid_t space = h5_own(&calls, H5Dget_space(dataset->id));
    int ndims = dataset->ndims - (record >= 0);
    int64_t elements =
        h5_select(&calls, space, record, 1, ndims, blocks->count, blocks->starts, blocks->sizes);
    if (dataset->ragged && elements > 0)
        h5_check(&calls, H5Sselect_adjust(space, (hssize_t[TR_MAX_DIMS + 1]){-dataset->first_row}));
    /* Memory of the same shape lets HDF5 map a box to chunks whole, not element by element. */
    hid_t memory = h5_own(&calls, blocks->count == 1 ? h5_space(-1, ndims, blocks->sizes)
                                                     : h5_space(-1, 1, &elements));
    if (elements == 0) h5_check(&calls, H5Sselect_none(memory));
    void *data = elements ? blocks->data : &nothing;
    hid_t how = dataset->independent || (reading && TR_READS_ALONE) ? H5P_DEFAULT : file->transfer;
    if (dataset->has_strings)
        h5_read_strings(&calls, dataset, memory, space, elements, data);
    else
        h5_check(&calls,
                 reading ? H5Dread(dataset->id, dataset->memory_type, memory, space, how, data)
                         : H5Dwrite(dataset->id, dataset->memory_type, memory, space, how, data));
    return h5_end(&calls);
}

static tr_status transfer(h5_file *file, const tr_blocks *blocks, size_t count, bool reading,
                          tr_error *err) {
    tr_status rc = TR_OK;
    tr_error later;
    file->io.writes_data = true;
    for (size_t i = 0; i < count; i++) {
        tr_status outcome = transfer_one(file, &blocks[i], reading, rc == TR_OK ? err : &later);
        if (rc == TR_OK) rc = outcome;
    }
    file->io.writes_data = false;
    return rc;
}

tr_status h5_write(void *file, const tr_blocks *blocks, size_t count, tr_error *err) {
    tr_status rc = transfer(file, blocks, count, false, err);
    /* Closing the file would write its structure, and fail on only some ranks. */
    if (rc == TR_ERR_IO && h5_is_parallel(file)) tr_end_unless_held(err->message);
    return rc;
}

tr_status h5_read(void *file, const tr_blocks *blocks, size_t count, tr_error *err) {
    return transfer(file, blocks, count, true, err);
}
