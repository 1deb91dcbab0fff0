/* netCDF-4 files: how new variables are stored, and where HDF5 has them. */
#include "dataset/dataset.h"

#include "support/files.h"

#include <netcdf_filter.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_BYTES = 4096, COMPRESSED_CHUNK_BYTES = 1 << 20, PLAIN_CHUNK_BYTES = 4 << 20 };

static const char BITS[] = "_QuantizeBitRoundNumberOfSignificantBits";
static const char DIGITS[] = "_QuantizeGranularBitRoundNumberOfSignificantDigits";
static const char LARGEST_ERROR[] = "quantization_maximum_absolute_error";

static int compress(int id, int varid, tr_compression how) {
    bool deflate = how.codec == TR_CODEC_DEFLATE;
    int status = nc_def_var_deflate(id, varid, how.shuffle, deflate, deflate ? how.level : 0);
    unsigned level = (unsigned)how.level;
    return status || deflate ? status : nc_def_var_filter(id, varid, H5_FILTER_ZSTD, 1, &level);
}

/* netCDF's own chunks cut every dimension, which only the library can write uncompressed. */
int pio_netcdf4_arrange(const pio_dataset *set, int varid, bool has_chunks, tr_compression wish) {
    int ndims = 0, dimids[NC_MAX_VAR_DIMS], unlimited[NC_MAX_DIMS], unlimited_count = 0;
    nc_type code = NC_NAT;
    size_t filters = 0, chunk[TR_MAX_DIMS] = {1};
    int64_t shape[TR_MAX_DIMS] = {0}, chosen[TR_MAX_DIMS];
    int status = nc_inq_var(set->id, varid, NULL, &code, &ndims, dimids, NULL), lead = 0;
    if (!status) status = nc_inq_var_filter_ids(set->id, varid, &filters, NULL);
    if (!status) status = nc_inq_unlimdims(set->id, &unlimited_count, unlimited);
    if (status || ndims == 0 || code == NC_CHAR || code > NC_UINT64) return status;
    for (int i = 0; i < unlimited_count; i++) lead |= unlimited[i] == dimids[0];
    for (int d = lead; !status && d < ndims; d++) {
        status = nc_inq_dimlen(set->id, dimids[d], &chunk[d]);
        shape[d - lead] = (int64_t)chunk[d];
    }
    int64_t element_bytes = tr_nc_type(code)->bytes;
    if (status || tr_element_count(ndims - lead, shape) * element_bytes < LEAST_BYTES)
        return status;
    bool adds_codec = wish.codec && !filters;
    if (!has_chunks && (lead || filters || adds_codec)) {
        tr_default_chunk(ndims - lead, shape, element_bytes,
                         filters || adds_codec ? COMPRESSED_CHUNK_BYTES : PLAIN_CHUNK_BYTES,
                         chosen);
        for (int d = lead; d < ndims; d++) chunk[d] = (size_t)chosen[d - lead];
        status = nc_def_var_chunking(set->id, varid, NC_CHUNKED, chunk);
    }
    return !status && adds_codec ? compress(set->id, varid, wish) : status;
}

tr_precision pio_netcdf4_precision(const pio_dataset *set, int varid, bool *needs_library) {
    int mode = NC_NOQUANTIZE, amount = 0;
    size_t count = 0;
    tr_precision precision = {0};
    nc_inq_var_quantize(set->id, varid, &mode, &amount);
    *needs_library |= mode == NC_QUANTIZE_BITGROOM;
    if (mode == NC_QUANTIZE_BITROUND) precision.bits = amount;
    if (mode == NC_QUANTIZE_GRANULARBR) precision.digits = amount;
    if (mode == NC_NOQUANTIZE && !nc_inq_attlen(set->id, varid, LARGEST_ERROR, &count) &&
        count == 1)
        nc_get_att_double(set->id, varid, LARGEST_ERROR, &precision.error);
    return precision;
}

tr_status pio_netcdf4_detach(pio_dataset *set, tr_error *err) {
    set->dataset_count = 0;
    tr_status rc = h5_detach(set->hdf5, err);
    return rc == TR_OK ? tr_journal_commit(&set->hdf5->io.journal, err) : rc;
}

static h5_dataset *find_dataset(h5_calls *calls, pio_dataset *set, const pio_slab *slab) {
    if (slab->varid >= set->dataset_count) {
        size_t count = 2 * (size_t)slab->varid + 2;
        h5_dataset **more = (h5_dataset **)realloc((void *)set->datasets, count * sizeof *more);
        if (!more) h5_refuse(calls, TR_ERR_MEMORY, "out of memory; use fewer ranks a node");
        if (!more) return NULL;
        for (set->datasets = more; set->dataset_count < (int)count;)
            more[set->dataset_count++] = NULL;
    }
    h5_dataset **dataset = &set->datasets[slab->varid];
    char name[sizeof slab->name];
    memcpy(name, slab->name, sizeof name);
    *strrchr(name, '/') = '\0';
    if (!*dataset) *dataset = tr_netcdf4_dataset(calls, set->hdf5, "/", name);
    return *dataset;
}

static void note_rounding(h5_calls *calls, const h5_dataset *dataset, const tr_precision *p) {
    const char *name = p->bits ? BITS : p->digits ? DIGITS : p->error > 0 ? LARGEST_ERROR : NULL;
    int amount = p->bits + p->digits;
    if (name && !h5_found(calls, H5Aexists(dataset->id, name)))
        h5_put_attribute(calls, dataset->id, name, amount ? H5T_NATIVE_INT : H5T_NATIVE_DOUBLE,
                         h5_own(calls, h5_space(-1, 1, &(int64_t){1})),
                         amount ? (const void *)&amount : &p->error);
}

static bool has_all_of(const h5_dataset *dataset, const pio_slab *slab) {
    bool has = dataset->ndims == slab->array_ndims + slab->has_frame &&
               (!slab->has_frame || slab->frame < (int64_t)dataset->shape[0]);
    for (int d = 0; has && d < slab->array_ndims; d++)
        has = (int64_t)dataset->shape[slab->has_frame + d] == slab->shape[d];
    return has;
}

tr_status pio_netcdf4_bind(pio_dataset *set, size_t number, const tr_variable *variable,
                           tr_error *err) {
    const pio_slab *slab = &set->slabs[number];
    h5_file *file = set->hdf5;
    tr_status rc = file->released ? h5_attach(file, err) : TR_OK;
    if (rc != TR_OK) return rc;
    h5_calls calls = h5_begin(err, "locate", slab->name);
    h5_dataset *dataset = find_dataset(&calls, set, slab);
    if (!dataset) return h5_end(&calls);
    h5_number(&calls, file, number, dataset);
    if (variable && slab->has_frame && slab->frame >= (int64_t)dataset->shape[0]) {
        dataset->shape[0] = (hsize_t)slab->frame + 1;
        h5_check(&calls, H5Dset_extent(dataset->id, dataset->shape));
    }
    hid_t stored = h5_own(&calls, H5Dget_type(dataset->id));
    dataset->element_bytes = (int64_t)H5Tget_size(stored);
    /* A chunk that one frame shares with others has values that this write does not bring. */
    dataset->appended = slab->has_frame && dataset->chunk[0] == 1;
    dataset->plain =
        H5Tequal(stored, h5_own(&calls, H5Tget_native_type(stored, H5T_DIR_DEFAULT))) > 0;
    if (!variable) return h5_end(&calls);
    dataset->plain &= (!slab->has_frame || dataset->chunk[0] <= 1) && slab->is_whole &&
                      has_all_of(dataset, slab) && h5_same_filters(&calls, dataset, variable);
    note_rounding(&calls, dataset, &slab->precision);
    if (dataset->plain && calls.status == TR_OK) tr_netcdf4_allocate(&calls, file, dataset);
    return h5_end(&calls);
}

/* The shared code writes the record that follows `how.records`, and each array has its own. */
static void aim(pio_dataset *set, size_t number, bool writing) {
    set->hdf5->how.record_dimension = writing ? "" : NULL;
    set->hdf5->how.records = set->slabs[number].has_frame ? set->slabs[number].frame : 0;
    set->hdf5->variables[number]->appended =
        set->slabs[number].has_frame && set->hdf5->variables[number]->chunk[0] == 1;
}

tr_status pio_netcdf4_locate(pio_dataset *set, size_t number, bool writing, tr_location *location,
                             tr_error *err) {
    const pio_slab *slab = &set->slabs[number];
    h5_file *file = set->hdf5;
    *location = (tr_location){.known = false};
    if (!slab->is_whole || (writing && slab->needs_library) ||
        !has_all_of(file->variables[number], slab))
        return TR_OK;
    tr_open_mode mode = file->how.mode;
    aim(set, number, writing);
    if (!writing) file->how.mode = TR_OPEN_READ;
    tr_status rc = h5_locate(file, number, slab->has_frame ? slab->frame : -1, location, err);
    file->how.mode = mode;
    return rc;
}

tr_status pio_netcdf4_reserve(pio_dataset *set, size_t number, const int64_t *start, int64_t bytes,
                              int64_t *offset, tr_error *err) {
    aim(set, number, true);
    return h5_reserve(set->hdf5, number, start, bytes, offset, err);
}
