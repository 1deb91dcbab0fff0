/* Sizes, worked out by the runtime's own evaluator from the values that a user gave. */
#include "native.h"

#include "base/error.h"
#include "base/type.h"
#include "strategy/describe.h"

#include <string.h>

typedef struct given {
    const tr_strategy *strategy;
    PyObject *values;      /* Name: (kind, shape, bytes). */
    PyObject *environment; /* Name: bytes. */
    PyObject *missing;     /* The names that were asked for and not given. */
    tr_arena arena;
} given;

static tr_kind kind_named(const char *name) {
    for (tr_kind kind = TR_BYTE; kind <= TR_POINTER; kind++)
        if (strcmp(tr_kind_name(kind), name) == 0) return kind;
    return TR_OPAQUE;
}

static tr_status type_of_value(given *known, tr_kind kind, PyObject *shape, int64_t bytes,
                               const tr_type **type, tr_error *err) {
    int64_t sizes[TR_MAX_DIMS];
    Py_ssize_t ndims = PyTuple_Size(shape);
    *type = kind == TR_STRING ? tr_type_string(&known->arena, bytes) : tr_scalar_type(kind);
    if (!*type || ndims > TR_MAX_DIMS) return tr_fail(err, TR_ERR_VALUE, "unusable value");
    for (Py_ssize_t i = 0; i < ndims; i++) sizes[i] = PyLong_AsLongLong(PyTuple_GetItem(shape, i));
    if (ndims && tr_type_array(&known->arena, *type, (int)ndims, sizes, type, err))
        return err->status;
    return (*type)->bytes == bytes ? TR_OK : tr_fail(err, TR_ERR_VALUE, "wrong count of values");
}

static tr_status look_up(void *context, int slot, tr_value *value, tr_error *err) {
    given *known = context;
    const char *name = known->strategy->symbols[slot].name;
    PyObject *entry = PyDict_GetItemString(known->values, name), *shape = NULL;
    const char *kind = NULL, *data = NULL;
    Py_ssize_t bytes = 0;
    if (!entry) tr_py_append(&known->missing, tr_py_text(name));
    if (!entry || !PyArg_ParseTuple(entry, "sO!y#", &kind, &PyTuple_Type, &shape, &data, &bytes))
        return tr_fail(err, TR_ERR_VALUE, "%s has no value", name);
    *value = (tr_value){.data = tr_arena_copy(&known->arena, data, (size_t)bytes + 1)};
    if (!value->data) return tr_fail_memory(err);
    return type_of_value(known, kind_named(kind), shape, bytes, &value->type, err);
}

static const char *get_variable(void *context, const char *name) {
    given *known = context;
    PyObject *value = PyDict_GetItemString(known->environment, name);
    if (!value) tr_py_append(&known->missing, PyUnicode_FromFormat("env.%s", name));
    return value ? PyBytes_AsString(value) : NULL;
}

/* Without ghost cells and padding. A double, because pointers can multiply past any integer. */
static double packed_bytes(const tr_type *type) {
    double bytes = 0;
    switch (type->kind) {
    case TR_ARRAY:
        bytes = packed_bytes(type->element);
        for (int i = 0; i < type->count; i++) bytes *= (double)type->axes[i].subsize;
        return bytes;
    case TR_RECORD:
        for (int i = 0; i < type->count; i++) bytes += packed_bytes(type->members[i].type);
        return bytes;
    case TR_POINTER: return packed_bytes(type->element);
    default: return type->bytes < 0 ? 0 : (double)type->bytes;
    }
}

/* Each of these gives the result, or the reason why there is none as a str. */

static PyObject *measure_type(given *known, const tr_type_spec *spec, const tr_scope *scope) {
    const tr_type *type = NULL;
    tr_error err;
    if (!spec) Py_RETURN_NONE;
    if (tr_type_evaluate(spec, scope, &known->arena, &type, &err)) return tr_py_text(err.message);
    while (type->kind == TR_POINTER) type = type->element;
    const tr_type *element = type->kind == TR_ARRAY ? type->element : type;
    PyObject *shape = PyList_New(0);
    for (int i = 0; type->kind == TR_ARRAY && i < type->count; i++)
        tr_py_append(&shape, PyLong_FromLongLong(type->axes[i].subsize));
    return Py_BuildValue("(NN)", PyLong_FromDouble(packed_bytes(element)), shape);
}

/* The elements of a rank's blocks, or -1 unless both their count and their sizes are given. */
static double count_block_elements(given *known, const tr_symbol *symbol, const tr_scope *scope) {
    const tr_type *pointers = NULL;
    tr_value sizes = {0};
    tr_error err;
    if (tr_type_evaluate(symbol->type, scope, &known->arena, &pointers, &err) ||
        look_up(known, symbol->global.sizes_slot, &sizes, &err) || sizes.type->kind != TR_ARRAY ||
        sizes.type->element->kind != TR_INT64)
        return -1;
    int64_t count = pointers->axes[0].subsize, ndims = symbol->global.size.ndims;
    if (count > sizes.type->bytes / (int64_t)sizeof(int64_t) / ndims) return -1;
    double elements = 0;
    for (const int64_t *row = sizes.data; count-- > 0; row += ndims) {
        double block = 1;
        for (int64_t d = 0; d < ndims; d++) block *= row[d] > 0 ? (double)row[d] : 0;
        elements += block;
    }
    return elements;
}

/* As one row of elements. Nothing counts as missing, since the global size is a bound. */
static PyObject *measure_blocks(given *known, const tr_symbol *symbol, const tr_scope *scope) {
    const tr_type *element = tr_scalar_type(tr_type_spec_element(symbol->type));
    double elements = count_block_elements(known, symbol, scope);
    if (known->missing) PyList_SetSlice(known->missing, 0, PY_SSIZE_T_MAX, NULL);
    if (!element || elements < 0) Py_RETURN_NONE;
    return Py_BuildValue("(L[N])", (long long)element->bytes, PyLong_FromDouble(elements));
}

static PyObject *measure_dims(tr_dims dims, const tr_scope *scope) {
    if (!dims.ndims) Py_RETURN_NONE;
    PyObject *sizes = PyList_New(0);
    for (int i = 0; i < dims.ndims; i++) {
        int64_t size = 0;
        tr_error err;
        if (tr_expr_integer(dims.at[i], scope, &size, &err)) {
            Py_XDECREF(sizes);
            return tr_py_text(err.message);
        }
        tr_py_append(&sizes, PyLong_FromLongLong(size));
    }
    return sizes;
}

/* Pair a result with the names that it lacked, and start afresh. */
static PyObject *with_missing(given *known, PyObject *result) {
    PyObject *missing = known->missing;
    known->missing = PyList_New(0);
    tr_arena_reset(&known->arena);
    return Py_BuildValue("(NN)", result, missing);
}

static PyObject *measure_symbols(given *known, const tr_scope *scope) {
    PyObject *measures = PyList_New(0);
    for (size_t i = 0; !PyErr_Occurred() && i < known->strategy->symbol_count; i++) {
        const tr_symbol *symbol = &known->strategy->symbols[i];
        PyObject *type = with_missing(known, symbol->global.kind == TR_GLOBAL_BLOCKS
                                                 ? measure_blocks(known, symbol, scope)
                                                 : measure_type(known, symbol->type, scope));
        PyObject *whole = with_missing(known, measure_dims(symbol->global.size, scope));
        tr_py_append(&measures, Py_BuildValue("(NN)", type, whole));
    }
    return measures;
}

static PyObject *measure_transfer(given *known, const tr_transfer *t, const tr_scope *scope) {
    const tr_dims lists[] = {t->memory_size, t->select_start, t->select_size, t->select_stride,
                             t->coarsen};
    PyObject *measures = PyList_New(0);
    for (size_t i = 0; !PyErr_Occurred() && i < TR_COUNT(lists); i++)
        tr_py_append(&measures, with_missing(known, measure_dims(lists[i], scope)));
    return measures;
}

static PyObject *measure_selections(given *known, const tr_scope *scope) {
    PyObject *streams = PyList_New(0);
    for (size_t i = 0; !PyErr_Occurred() && i < known->strategy->stream_count; i++) {
        const tr_stream_spec *stream = &known->strategy->streams[i];
        PyObject *selections = PyList_New(0);
        for (size_t j = 0; !PyErr_Occurred() && j < stream->transfer_count; j++)
            tr_py_append(&selections, measure_transfer(known, &stream->transfers[j], scope));
        tr_py_append(&streams, selections);
    }
    return streams;
}

PyObject *tr_py_measure(PyObject *module, PyObject *arguments) {
    (void)module;
    given known = {0};
    PyObject *handle = NULL;
    long long ranks = 0, nodes = 0;
    if (!PyArg_ParseTuple(arguments, "OO!O!LL", &handle, &PyDict_Type, &known.values, &PyDict_Type,
                          &known.environment, &ranks, &nodes))
        return NULL;
    known.strategy = tr_py_strategy(handle);
    if (!known.strategy) return NULL;
    known.missing = PyList_New(0);
    const tr_scope scope = {.lookup = look_up,
                            .getenv = get_variable,
                            .context = &known,
                            .ranks = ranks,
                            .nodes = nodes};
    PyObject *symbols = measure_symbols(&known, &scope);
    PyObject *result = Py_BuildValue("(NN)", symbols, measure_selections(&known, &scope));
    Py_XDECREF(known.missing);
    tr_arena_free(&known.arena);
    if (PyErr_Occurred()) Py_CLEAR(result);
    return result;
}

PyObject *tr_py_check_format(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *handle = NULL;
    Py_ssize_t position = 0;
    const char *name = NULL, *kind = NULL;
    long long bytes = 0;
    if (!PyArg_ParseTuple(arguments, "OnssL", &handle, &position, &name, &kind, &bytes))
        return NULL;
    const tr_strategy *strategy = tr_py_strategy(handle);
    if (!strategy) return NULL;
    if (position < 0 || (size_t)position >= strategy->stream_count)
        return PyErr_Format(PyExc_IndexError, "there is no stream %zd", position);
    const tr_stream_spec *stream = &strategy->streams[position];
    tr_error err;
    bool refused = stream->backend->check &&
                   stream->backend->check(stream->settings, name, kind_named(kind), bytes, &err);
    return tr_py_text(refused ? err.message : NULL);
}
