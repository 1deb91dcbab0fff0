/* The strategy compiler as a Python module. _native.pyi describes what each function returns. */
#ifndef TR_CONFIGURATOR_NATIVE_H
#define TR_CONFIGURATOR_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "strategy/strategy.h"

/* Each returns a new reference, or NULL with an exception set. */
PyObject *tr_py_describe(PyObject *module, PyObject *handle);
PyObject *tr_py_measure(PyObject *module, PyObject *arguments);
PyObject *tr_py_choose(PyObject *module, PyObject *arguments);
PyObject *tr_py_check_format(PyObject *module, PyObject *arguments);
PyObject *tr_py_option_tables(PyObject *module, PyObject *unused);

/* None for NULL. A message may have been cut inside a character, so bad bytes are replaced. */
PyObject *tr_py_text(const char *text);
PyObject *tr_py_place(tr_where where);

/* The strategy in a handle from compile(), or NULL with an exception set. */
const tr_strategy *tr_py_strategy(PyObject *handle);

/* Take over `item`, and append it to `*list`. After any failure `*list` is NULL and stays so. */
void tr_py_append(PyObject **list, PyObject *item);

#endif
