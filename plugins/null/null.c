/* The backend that stores nothing. What is left is the cost of planning and moving. */
#include <tailrace/plugin.h>

static tr_status null_open(const tr_open *how, void **file, tr_error *err) {
    static char nothing;
    (void)how, (void)err;
    *file = &nothing;
    return TR_OK;
}

static tr_status null_define(void *file, const tr_schema *schema, tr_error *err) {
    (void)file, (void)schema, (void)err;
    return TR_OK;
}

static tr_status null_write(void *file, const tr_blocks *blocks, size_t count, tr_error *err) {
    (void)file, (void)blocks, (void)count, (void)err;
    return TR_OK;
}

static tr_status null_finish(void *file, tr_error *err) {
    (void)file, (void)err;
    return TR_OK;
}

static const tr_backend backend = {.open = null_open,
                                   .close = null_finish,
                                   .define = null_define,
                                   .commit = null_finish,
                                   .write = null_write};

extern const tr_plugin_info tr_null_info;
TR_PLUGIN(null) = {.abi = TR_PLUGIN_ABI, .info = &tr_null_info, .backend = &backend};
