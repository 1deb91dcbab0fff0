/* The dataset as the backend of an attached file. Its variables are the slabs in hand. */
#include "dataset/dataset.h"

#include <stdlib.h>
#include <string.h>

typedef struct opened {
    pio_dataset *set;
    bool writing, direct;
} opened;

#define QUIETLY(call)                                                                              \
    tr_status quiet_status;                                                                        \
    H5E_BEGIN_TRY { quiet_status = (call); }                                                       \
    H5E_END_TRY;                                                                                   \
    return quiet_status

static tr_status result(const pio_dataset *set, int status, tr_error *err) {
    if (status == NC_EIO && set->failure.status != TR_OK) return (*err = set->failure).status;
    return status ? tr_fail(err, TR_ERR_IO, "netCDF: %s", nc_strerror(status)) : TR_OK;
}

static tr_status open_file(const tr_open *how, void **file, tr_error *err) {
    opened *o = *file = malloc(sizeof *o);
    if (!o) return tr_pool_exhausted(err);
    *o = (opened){how->context, how->mode != TR_OPEN_READ, how->direct};
    return TR_OK;
}

static tr_status close_file(void *file, tr_error *err) {
    (void)err;
    free(file);
    return TR_OK;
}

static tr_status take_over(const opened *o, tr_error *err) {
    pio_dataset *set = o->set;
    set->changed |= o->writing && !o->direct;
    if (!o->direct) return result(set, pio_dataset_acquire(set), err);
    bool in_the_way =
        set->id >= 0 && set->writable && (o->writing || set->changed || set->is_netcdf4);
    tr_status rc = in_the_way ? result(set, pio_dataset_release(set), err) : TR_OK;
    return rc != TR_OK || set->is_netcdf4 ? rc : pio_classic_prepare(set, o->writing, err);
}

static tr_status bind(const opened *o, size_t number, const tr_variable *variable, tr_error *err) {
    QUIETLY(o->direct && o->set->is_netcdf4 ? pio_netcdf4_bind(o->set, number, variable, err)
                                            : TR_OK);
}

static tr_status define(void *file, const tr_schema *schema, tr_error *err) {
    tr_status rc = take_over(file, err);
    for (size_t i = 0; rc == TR_OK && i < schema->variable_count; i++)
        rc = bind(file, i, &schema->variables[i], err);
    return rc;
}

static tr_status inquire(void *file, const char *name, size_t number, tr_stored *stored,
                         tr_error *err) {
    (void)name;
    const pio_slab *slab = &((opened *)file)->set->slabs[number];
    *stored = (tr_stored){.type = tr_nc_type(slab->type), .rank = slab->array_ndims};
    memcpy(stored->shape, slab->shape, sizeof slab->shape);
    tr_status rc = take_over(file, err);
    return rc == TR_OK ? bind(file, number, NULL, err) : rc;
}

static tr_status locate(void *file, size_t number, int64_t record, tr_location *location,
                        tr_error *err) {
    (void)record;
    const opened *o = file;
    if (!o->set->is_netcdf4)
        return pio_classic_locate(o->set, &o->set->slabs[number], o->writing, location, err);
    QUIETLY(pio_netcdf4_locate(o->set, number, o->writing, location, err));
}

static tr_status reserve(void *file, size_t number, const int64_t *start, int64_t bytes,
                         int64_t *offset, tr_error *err) {
    QUIETLY(pio_netcdf4_reserve(((opened *)file)->set, number, start, bytes, offset, err));
}

static tr_status commit(void *file, tr_error *err) {
    const opened *o = file;
    QUIETLY(o->direct && o->set->is_netcdf4 ? h5_flush(o->set->hdf5, err) : TR_OK);
}

static int transfer_boxes(const opened *o, const tr_blocks *blocks) {
    const pio_slab *slab = &o->set->slabs[blocks->variable];
    size_t ndims = (size_t)slab->array_ndims, lead = (size_t)slab->ndims - ndims;
    char *data = blocks->data;
    int status = NC_NOERR;
    for (size_t box = 0; !status && box < blocks->count; box++) {
        size_t start[TR_MAX_DIMS] = {0}, count[TR_MAX_DIMS], size = 1;
        for (size_t d = 0; d < lead; d++) count[d] = 1;
        for (size_t d = 0; d < ndims; d++) {
            start[lead + d] = (size_t)blocks->starts[box * ndims + d];
            size *= count[lead + d] = (size_t)blocks->sizes[box * ndims + d];
        }
        start[0] += (size_t)slab->frame;
        status = o->writing ? nc_put_vara(o->set->id, slab->varid, start, count, data)
                            : nc_get_vara(o->set->id, slab->varid, start, count, data);
        data += size * (size_t)tr_nc_type(slab->type)->bytes;
    }
    return status;
}

static tr_status transfer(void *file, const tr_blocks *blocks, size_t count, tr_error *err) {
    int status = NC_NOERR;
    for (size_t i = 0; !status && i < count; i++) status = transfer_boxes(file, &blocks[i]);
    return result(((opened *)file)->set, status, err);
}

static void describe(char *text, size_t size) {
    const char *version = nc_inq_libvers();
    (void)snprintf(text, size, "ParallelIO's interface on netCDF %.*s", (int)strcspn(version, " "),
                   version);
}

static const tr_plugin_info info = {.name = "netcdf",
                                    .kind = TR_PLUGIN_BACKEND,
                                    .abilities = TR_CAN_DIRECT | TR_CAN_READ | TR_CAN_UPDATE |
                                                 TR_CAN_DEFLATE | TR_CAN_ZSTD};
static const tr_backend backend = {.describe = describe,
                                   .open = open_file,
                                   .close = close_file,
                                   .define = define,
                                   .commit = commit,
                                   .write = transfer,
                                   .inquire = inquire,
                                   .read = transfer,
                                   .locate = locate,
                                   .reserve = reserve};
const tr_plugin pio_plugin = {.abi = TR_PLUGIN_ABI, .info = &info, .backend = &backend};
