/* The library path: boxes are read through netCDF-C, and written through it or through HDF5. */
#include "netcdf/file.h"
#include "support/files.h"

#include <netcdf.h>
#include <stdlib.h>

enum { PIECE_BYTES = 4 << 20, MOST_BOXES = 2 * TR_NC_MAX_DIMS };

static int transfer(const tr_nc_variable *variable, const tr_netcdf_box *box, void *data,
                    bool reading) {
    size_t start[TR_NC_MAX_DIMS] = {0}, size[TR_NC_MAX_DIMS] = {0};
    for (int d = 0; d < variable->ndims; d++) {
        start[d] = (size_t)box->start[d];
        size[d] = (size_t)box->size[d];
    }
    return reading ? nc_get_vara(variable->group, variable->id, start, size, data)
                   : nc_put_vara(variable->group, variable->id, start, size, data);
}

/* Cuts a box into boxes of at most `most` elements, in C order. */
typedef struct cutter {
    int ndims;
    const tr_netcdf_box *whole;
    int64_t most, done;
} cutter;

/* The next piece's elements, or 0 at the end. */
static int64_t cut(cutter *c, tr_netcdf_box *piece) {
    int64_t left = tr_element_count(c->ndims, c->whole->size) - c->done;
    if (left <= 0) return 0;
    int64_t starts[MOST_BOXES * TR_NC_MAX_DIMS], sizes[MOST_BOXES * TR_NC_MAX_DIMS];
    tr_range_boxes(c->ndims, c->whole->size, c->done, left < c->most ? left : c->most, starts,
                   sizes);
    for (int d = 0; d < c->ndims; d++) {
        piece->start[d] = c->whole->start[d] + starts[d];
        piece->size[d] = sizes[d];
    }
    c->done += tr_element_count(c->ndims, piece->size);
    return tr_element_count(c->ndims, piece->size);
}

/* Strings of variable length go to `data` at a fixed one, unless that is NULL. */
static int read_strings(const tr_nc_variable *variable, const tr_netcdf_box *box, char *data,
                        size_t *longest) {
    enum { BATCH = 4096 };
    cutter c = {variable->ndims, box, BATCH, 0};
    tr_netcdf_box piece = {0};
    size_t bytes = (size_t)variable->record_bytes;
    for (int64_t count; (count = cut(&c, &piece)) > 0;) {
        char *texts[BATCH] = {0};
        int status = transfer(variable, &piece, (void *)texts, true);
        if (status) return status;
        for (int64_t i = 0; i < count; i++) {
            const char *text = texts[i] ? texts[i] : "";
            if (strlen(text) > *longest) *longest = strlen(text);
            if (data) data = strncpy(data, text, bytes) + bytes;
        }
        nc_free_string((size_t)count, texts);
    }
    return NC_NOERR;
}

int tr_netcdf_measure_strings(const tr_nc_variable *variable, size_t *longest) {
    tr_netcdf_box whole = {0};
    memcpy(whole.size, variable->shape, sizeof whole.size);
    return read_strings(variable, &whole, NULL, longest);
}

tr_status tr_netcdf_read(void *opened, const tr_blocks *blocks, size_t count, tr_error *err) {
    const tr_netcdf_file *file = opened;
    int status = NC_NOERR;
    for (const tr_blocks *b = blocks; b < blocks + count; b++) {
        const tr_nc_variable *variable = &file->set.variables[b->variable];
        char *data = b->data;
        for (size_t i = 0; !status && i < b->count; i++) {
            tr_netcdf_box box;
            int64_t bytes = tr_nc_box(variable, b, i, b->record, box.start, box.size);
            status = variable->code == TR_NC_STRING
                         ? read_strings(variable, &box, data, &(size_t){0})
                         : transfer(variable, &box, data, true);
            data += bytes;
        }
    }
    return tr_nc_result(&file->set, status, "read", file->how.name, err);
}

static tr_status put(tr_netcdf_file *file, const tr_nc_variable *variable,
                     const h5_dataset *dataset, const tr_netcdf_box *box, void *data,
                     tr_error *err) {
    if (!dataset)
        return tr_nc_result(&file->set, transfer(variable, box, data, false), "write",
                            file->how.name, err);
    h5_calls calls = h5_begin(err, "write", dataset->name);
    hid_t space = h5_own(&calls, H5Dget_space(dataset->id));
    hid_t memory = h5_own(&calls, h5_space(-1, variable->ndims, box->size));
    file->hdf5->io.writes_data = !file->holds_values;
    if (h5_select(&calls, space, -1, 0, variable->ndims, 1, box->start, box->size) > 0)
        h5_check(&calls,
                 H5Dwrite(dataset->id, dataset->memory_type, memory, space, H5P_DEFAULT, data));
    file->hdf5->io.writes_data = false;
    return h5_cause(file->hdf5, h5_end(&calls), err);
}

tr_status tr_netcdf_write(void *opened, const tr_blocks *blocks, size_t count, tr_error *err) {
    tr_netcdf_file *file = opened;
    tr_status rc = TR_OK;
    for (const tr_blocks *b = blocks; b < blocks + count; b++) {
        const tr_nc_variable *variable = &file->set.variables[b->variable];
        const h5_dataset *dataset = file->hdf5 ? file->hdf5->variables[b->variable] : NULL;
        char *data = b->data;
        for (size_t i = 0; rc == TR_OK && i < b->count; i++) {
            tr_netcdf_box box;
            int64_t bytes = tr_nc_box(variable, b, i, tr_nc_next_record(&file->set, variable),
                                      box.start, box.size);
            rc = put(file, variable, dataset, &box, data, err);
            data += bytes;
        }
    }
    return rc;
}

tr_status tr_netcdf_fill(tr_netcdf_file *file, const tr_nc_variable *variable,
                         const h5_dataset *dataset, const tr_netcdf_box *box, const void *value,
                         tr_error *err) {
    int64_t bytes = tr_nc_element_bytes(variable),
            total = tr_element_count(variable->ndims, box->size);
    if (total <= 0) return TR_OK;
    cutter c = {variable->ndims, box, total < PIECE_BYTES / bytes ? total : PIECE_BYTES / bytes, 0};
    void *buffer = calloc((size_t)c.most, (size_t)bytes);
    if (!buffer) return tr_pool_exhausted(err);
    if (value) tr_repeat_element(buffer, value, (size_t)bytes, (size_t)c.most);
    tr_status rc = TR_OK;
    for (tr_netcdf_box piece = {0}; rc == TR_OK && cut(&c, &piece) > 0;)
        rc = put(file, variable, dataset, &piece, buffer, err);
    free(buffer);
    return rc;
}

tr_status tr_netcdf_fill_gaps(tr_netcdf_file *file, tr_error *err) {
    tr_status rc = TR_OK;
    for (size_t i = 0; rc == TR_OK && i < file->set.series_count; i++) {
        const tr_nc_series *series = &file->set.series[i];
        if (series->gap_end <= series->gap_first) continue;
        tr_netcdf_box gap = {.start = {series->gap_first}};
        memcpy(gap.size, series->variable.shape, sizeof gap.size);
        gap.size[0] = series->gap_end - series->gap_first;
        const h5_dataset *dataset = file->hdf5 ? file->series[i] : NULL;
        for (int d = 1; dataset && d < dataset->ndims; d++)
            gap.size[d] = (int64_t)dataset->shape[d];
        rc = tr_netcdf_fill(file, &series->variable, dataset, &gap, &series->fill, err);
    }
    return rc;
}
