/* An extension of Python's, `leaky`. Each function makes an object of some size, and releases it
 * unless it is told to leak. With -DLEAK_AT_IMPORT, its initialisation loses buffers. With
 * -DIN_PHASES, the interpreter creates the module, as for Cython's. */
#include <Python.h>
#include <signal.h>

static void *volatile last_buffer;
static _Atomic int daemon_id, is_finalized;

static PyObject *finish(PyObject *object, int leaks)
{
    if (!object)
        return NULL;
    if (!leaks)
        Py_DECREF(object);
    Py_RETURN_NONE;
}

static PyObject *make_bytes(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int size, leaks;
    if (!PyArg_ParseTuple(arguments, "ip", &size, &leaks))
        return NULL;
    return finish(PyBytes_FromStringAndSize(NULL, size), leaks);
}

static PyObject *make_list(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int size, leaks;
    if (!PyArg_ParseTuple(arguments, "ip", &size, &leaks))
        return NULL;
    return finish(Py_BuildValue("[N]", PyBytes_FromStringAndSize(NULL, size)), leaks);
}

/* The object is the caller's, so the stack of its block has no frame of this file. */
static PyObject *borrow(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *object;
    int leaks;
    if (!PyArg_ParseTuple(arguments, "Op", &object, &leaks))
        return NULL;
    Py_INCREF(object);
    return finish(object, leaks);
}

/* For a daemon thread, which the interpreter ends as it asks for the GIL, with a buffer in hand. */
static PyObject *outlive(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    void *volatile buffer = malloc(1234);
    daemon_id = gettid();
    PyThreadState *state = PyEval_SaveThread();
    while (!is_finalized)
        usleep(1000);
    PyEval_RestoreThread(state);
    free(buffer);
    Py_RETURN_NONE;
}

/* Later versions leave the thread waiting instead. */
static void await_daemon(void)
{
    is_finalized = 1;
    while (PY_VERSION_HEX < 0x030d0000 && tgkill(getpid(), daemon_id, 0) == 0)
        usleep(1000);
}

static PyObject *has_daemon(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    return PyBool_FromLong(daemon_id && Py_AtExit(await_daemon) == 0);
}

static PyMethodDef functions[] = {
    {"make_bytes", make_bytes, METH_VARARGS, NULL}, {"make_list", make_list, METH_VARARGS, NULL},
    {"borrow", borrow, METH_VARARGS, NULL},         {"outlive", outlive, METH_NOARGS, NULL},
    {"has_daemon", has_daemon, METH_NOARGS, NULL},  {NULL, NULL, 0, NULL},
};

static int fill(PyObject *module)
{
#ifdef LEAK_AT_IMPORT
    /* Several, as Debian's Python has its heap where a plain number may point into any one. */
    for (volatile int i = 0; i < 10; i++)
        last_buffer = malloc(4321);
#endif
    last_buffer = NULL;
    /* As in many extensions, one reference to each is never given back. */
    return PyModule_AddObjectRef(module, "Error", PyErr_NewException("leaky.Error", NULL, NULL)) |
           PyModule_AddObjectRef(module, "version", PyUnicode_FromString("1.0 final"));
}

PyMODINIT_FUNC PyInit_leaky(void);
PyMODINIT_FUNC PyInit_leaky(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "leaky",
                                     .m_methods = functions};
#ifdef IN_PHASES
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, fill}, {0, NULL}};
    definition.m_slots = slots;
    return PyModuleDef_Init(&definition);
#else
    definition.m_size = -1;
    PyObject *module = PyModule_Create(&definition);
    if (module && fill(module))
        Py_CLEAR(module);
    return module;
#endif
}
