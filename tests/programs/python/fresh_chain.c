/* Calls a function with an empty chain of Python frames, as greenlet does. */
#include <Python.h>

static void *volatile kept;

void take_and_call(size_t size, PyObject *function)
{
    free(kept = malloc(size));
    PyThreadState *state = PyThreadState_Get();
#if PY_MINOR_VERSION < 13
    _PyCFrame *outer = state->cframe, fresh = {0};
    state->cframe = &fresh;
    Py_XDECREF(PyObject_CallNoArgs(function));
    state->cframe = outer;
#else
    void *outer = state->current_frame;
    state->current_frame = NULL;
    Py_XDECREF(PyObject_CallNoArgs(function));
    state->current_frame = outer;
#endif
}
