/* An MPI file as a backend. Its one variable is the range of bytes that the call in hand spans. */
#include "state.h"

#include <stdio.h>

static tr_status open_file(const tr_open *how, void **file, tr_error *err) {
    (void)err;
    *file = how->context;
    return TR_OK;
}

static tr_status do_nothing(void *file, tr_error *err) {
    (void)file, (void)err;
    return TR_OK;
}

static tr_status define(void *file, const tr_schema *schema, tr_error *err) {
    (void)schema;
    return do_nothing(file, err);
}

static tr_status inquire(void *file, const char *name, size_t number, tr_stored *stored,
                         tr_error *err) {
    (void)name, (void)number, (void)err;
    const mpiio_file *f = file;
    *stored =
        (tr_stored){.type = tr_scalar_type(TR_UINT8), .rank = 1, .shape = {f->end - f->first}};
    return TR_OK;
}

static tr_status locate(void *file, size_t number, int64_t record, tr_location *location,
                        tr_error *err) {
    (void)number, (void)record, (void)err;
    static tr_extent extent; /* One thread at a time uses the handle. */
    const mpiio_file *f = file;
    extent = (tr_extent){0, f->end - f->first, f->first};
    *location = (tr_location){.known = true, .count = 1, .extents = &extent};
    return TR_OK;
}

static void describe(char *text, size_t size) {
    (void)snprintf(text, size, "MPI-IO's interface, version %d.%d", MPI_VERSION, MPI_SUBVERSION);
}

static const tr_plugin_info info = {.name = "mpiio",
                                    .kind = TR_PLUGIN_BACKEND,
                                    .abilities = TR_CAN_DIRECT | TR_CAN_READ | TR_CAN_UPDATE};
static const tr_backend backend = {.describe = describe,
                                   .open = open_file,
                                   .close = do_nothing,
                                   .define = define,
                                   .commit = do_nothing,
                                   .inquire = inquire,
                                   .locate = locate};
const tr_plugin mpiio_plugin = {.abi = TR_PLUGIN_ABI, .info = &info, .backend = &backend};
