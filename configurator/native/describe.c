/* A compiled strategy as Python tuples. */
#include "native.h"

#include "base/type.h"
#include "strategy/describe.h"

static PyObject *describe_setting(const tr_setting *setting) {
    PyObject *items = PyList_New(0);
    for (size_t i = 0; items && i < setting->count; i++)
        tr_py_append(&items, describe_setting(&setting->items[i]));
    if (!items) return NULL;
    return Py_BuildValue("(NOONLdNN)", tr_py_text(setting->key),
                         setting->given ? Py_True : Py_False, setting->chosen ? Py_True : Py_False,
                         tr_py_text(setting->text), (long long)setting->integer, setting->real,
                         setting->given ? tr_py_place(setting->where) : Py_NewRef(Py_None), items);
}

static long long scalar_bytes(tr_kind kind) {
    const tr_type *type = tr_scalar_type(kind);
    return type ? type->bytes : 0;
}

static PyObject *describe_symbol(const tr_symbol *symbol) {
    static const char *const layouts[] = {
        [TR_GLOBAL_NONE] = "none",         [TR_GLOBAL_BOX] = "box",
        [TR_GLOBAL_MAP] = "map",           [TR_GLOBAL_CONCATENATE] = "concatenate",
        [TR_GLOBAL_PER_RANK] = "per_rank", [TR_GLOBAL_BLOCKS] = "blocks"};
    tr_kind element = tr_type_spec_element(symbol->type);
    /* The type of blocks is their row of pointers. */
    int ndims = symbol->global.kind == TR_GLOBAL_BLOCKS ? symbol->global.size.ndims
                                                        : tr_type_spec_ndims(symbol->type);
    return Py_BuildValue("(NNOsisL)", tr_py_text(symbol->name), tr_py_place(symbol->where),
                         symbol->metadata ? Py_True : Py_False, layouts[symbol->global.kind], ndims,
                         tr_kind_name(element), scalar_bytes(element));
}

/* What the transfer's accumulator holds for each element, or 0 for a copy of it. A masked mean
 * takes as much again once its mask changes. */
static long long accumulator_bytes(const tr_symbol *symbol, const tr_transfer *transfer) {
    tr_kind kind = tr_type_spec_element(symbol->type);
    bool sums = transfer->reduce == TR_REDUCE_MEAN || transfer->reduce == TR_REDUCE_SUM;
    bool compares = transfer->reduce != TR_REDUCE_LAST || (symbol->fill && !transfer->once);
    return sums || (compares && tr_kind_is_integer(kind)) ? sizeof(double) : 0;
}

static PyObject *describe_transfer(const tr_strategy *strategy, const tr_transfer *transfer) {
    const tr_symbol *symbol = &strategy->symbols[transfer->slot];
    tr_kind stored = transfer->stored;
    bool sums = transfer->reduce == TR_REDUCE_MEAN || transfer->reduce == TR_REDUCE_SUM ||
                transfer->coarsen.ndims;
    if (!stored && sums && tr_kind_is_integer(tr_type_spec_element(symbol->type)))
        stored = TR_FLOAT64;
    bool compressed = transfer->compress && !tr_setting_is(transfer->compress, "codec", "none");
    return Py_BuildValue("(iNzLOOOLOL)", transfer->slot, tr_py_place(transfer->where),
                         stored ? tr_kind_name(stored) : NULL, scalar_bytes(stored),
                         compressed ? Py_True : Py_False, transfer->into ? Py_True : Py_False,
                         transfer->once ? Py_True : Py_False, accumulator_bytes(symbol, transfer),
                         transfer->precision ? Py_True : Py_False,
                         (long long)tr_setting_at(transfer->precision, "bits")->integer);
}

static PyObject *describe_stream(const tr_strategy *strategy, const tr_stream_spec *stream) {
    static const char *const ranks[] = {
        [TR_RANKS_WORLD] = "world", [TR_RANKS_SELF] = "self", [TR_RANKS_NAMED] = "named"};
    PyObject *transfers = PyList_New(0);
    for (size_t i = 0; transfers && i < stream->transfer_count; i++)
        tr_py_append(&transfers, describe_transfer(strategy, &stream->transfers[i]));
    if (!transfers) return NULL;
    tr_period_text period = tr_period_show(stream->period);
    return Py_BuildValue("(NNNNOOsNz)", tr_py_text(stream->name), tr_py_place(stream->where),
                         describe_setting(stream->settings), tr_py_text(stream->backend->name),
                         stream->reading ? Py_True : Py_False, stream->append ? Py_True : Py_False,
                         ranks[stream->ranks], transfers, stream->period.unit ? period.text : NULL);
}

static PyObject *describe_checkpoint(const tr_checkpoint_spec *checkpoint) {
    return Py_BuildValue("(NNNN)", tr_py_text(checkpoint->name), tr_py_place(checkpoint->where),
                         describe_setting(checkpoint->settings),
                         tr_py_text(checkpoint->backend ? checkpoint->backend->name : NULL));
}

static PyObject *describe_hook(const tr_hook_spec *hook) {
    return Py_BuildValue("(NN)", tr_py_text(hook->info->name), tr_py_place(hook->settings->where));
}

PyObject *tr_py_describe(PyObject *module, PyObject *handle) {
    (void)module;
    const tr_strategy *strategy = tr_py_strategy(handle);
    if (!strategy) return NULL;
    PyObject *symbols = PyList_New(0), *streams = PyList_New(0);
    PyObject *checkpoints = PyList_New(0), *hooks = PyList_New(0);
    for (size_t i = 0; !PyErr_Occurred() && i < strategy->symbol_count; i++)
        tr_py_append(&symbols, describe_symbol(&strategy->symbols[i]));
    for (size_t i = 0; !PyErr_Occurred() && i < strategy->stream_count; i++)
        tr_py_append(&streams, describe_stream(strategy, &strategy->streams[i]));
    for (size_t i = 0; !PyErr_Occurred() && i < strategy->checkpoint_count; i++)
        tr_py_append(&checkpoints, describe_checkpoint(&strategy->checkpoints[i]));
    for (size_t i = 0; !PyErr_Occurred() && i < strategy->hook_count; i++)
        tr_py_append(&hooks, describe_hook(&strategy->hooks[i]));
    return Py_BuildValue("(NNNNN)", PyErr_Occurred() ? NULL : describe_setting(strategy->settings),
                         symbols, streams, checkpoints, hooks);
}
