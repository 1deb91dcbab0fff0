/* Compiling. The compiler reads files only through the caller's function, and loads no plugin. */
#include "native.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

static const char handle_name[] = "tailrace.strategy";

PyObject *tr_py_text(const char *text) {
    if (!text) Py_RETURN_NONE;
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

PyObject *tr_py_place(tr_where where) {
    return Py_BuildValue("(Nii)", tr_py_text(where.file), where.line, where.column);
}

const tr_strategy *tr_py_strategy(PyObject *handle) {
    return PyCapsule_GetPointer(handle, handle_name);
}

void tr_py_append(PyObject **list, PyObject *item) {
    if (*list && (!item || PyList_Append(*list, item) < 0)) Py_CLEAR(*list);
    Py_XDECREF(item);
}

typedef struct compilation {
    PyObject *read;
    PyObject *diagnostics; /* NULL once an exception is set. */
} compilation;

static tr_status read_include(void *context, const char *path, char **text, size_t *bytes,
                              tr_error *err) {
    compilation *state = context;
    PyObject *answer = state->diagnostics ? PyObject_CallFunction(state->read, "y", path) : NULL;
    tr_status status = TR_OK;
    if (answer && PyBytes_Check(answer)) {
        *bytes = (size_t)PyBytes_Size(answer);
        *text = malloc(*bytes + 1);
        if (*text) memcpy(*text, PyBytes_AsString(answer), *bytes + 1);
        status = *text ? TR_OK : tr_fail_memory(err);
    } else {
        const char *reason = answer ? PyUnicode_AsUTF8AndSize(answer, NULL) : NULL;
        if (!reason) Py_CLEAR(state->diagnostics);
        status = tr_fail(err, TR_ERR_IO, "%s", reason ? reason : "interrupted");
    }
    Py_XDECREF(answer);
    return status;
}

static void collect(void *context, const tr_diagnostic *found) {
    compilation *state = context;
    if (!state->diagnostics) return;
    tr_py_append(&state->diagnostics,
                 Py_BuildValue("(isNNNN)", (int)found->severity, found->rule,
                               tr_py_place(found->where), tr_py_text(found->path),
                               tr_py_text(found->message), tr_py_text(found->replacement)));
}

static void free_handle(PyObject *handle) {
    tr_strategy_free(PyCapsule_GetPointer(handle, handle_name));
}

static PyObject *compile(PyObject *module, PyObject *arguments) {
    (void)module;
    compilation state = {0};
    tr_source source = {.read = read_include, .diagnose = collect, .context = &state};
    Py_ssize_t bytes = 0;
    int converting = 0;
    if (!PyArg_ParseTuple(arguments, "yy#Op", &source.path, &source.text, &bytes, &state.read,
                          &converting))
        return NULL;
    source.as_pdi = source.wants_text = converting;
    source.text_bytes = (size_t)bytes;
    state.diagnostics = PyList_New(0);
    if (!state.diagnostics) return NULL;

    tr_strategy *strategy = NULL;
    tr_status status = tr_strategy_compile(&source, &strategy);
    PyObject *handle = NULL;
    if (status == TR_ERR_MEMORY)
        PyErr_NoMemory();
    else if (state.diagnostics && status == TR_OK)
        handle = PyCapsule_New(strategy, handle_name, free_handle);
    else if (state.diagnostics)
        handle = Py_NewRef(Py_None);
    if (handle) return Py_BuildValue("(NN)", state.diagnostics, handle);
    if (status == TR_OK) tr_strategy_free(strategy);
    Py_XDECREF(state.diagnostics);
    return NULL;
}

static PyObject *count_parts(PyObject *module, PyObject *handle) {
    (void)module;
    const tr_strategy *strategy = tr_py_strategy(handle);
    return strategy ? PyLong_FromSize_t(strategy->stream_count + strategy->checkpoint_count) : NULL;
}

static PyObject *origin(PyObject *module, PyObject *handle) {
    (void)module;
    const tr_strategy *strategy = tr_py_strategy(handle);
    if (!strategy) return NULL;
    return Py_BuildValue("(ON)", strategy->from_pdi ? Py_True : Py_False,
                         tr_py_text(strategy->text));
}

static PyMethodDef functions[] = {
    {"compile", compile, METH_VARARGS, NULL},
    {"count_parts", count_parts, METH_O, NULL},
    {"origin", origin, METH_O, NULL},
    {"describe", tr_py_describe, METH_O, NULL},
    {"measure", tr_py_measure, METH_VARARGS, NULL},
    {"choose", tr_py_choose, METH_VARARGS, NULL},
    {"check_format", tr_py_check_format, METH_VARARGS, NULL},
    {"option_tables", tr_py_option_tables, METH_NOARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_native",
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void) { return PyModuleDef_Init(&definition); }
