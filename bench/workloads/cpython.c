/* Embedded CPython. A thread is a pthread that holds a thread state while its task runs, and calls
 * go to a ThreadPoolExecutor. */
#include <Python.h>

#include "bench.h"

static const char *version(void) {
    return PY_VERSION;
}

static void setup(void) {
    PyConfig config;
    PyConfig_InitIsolatedConfig(&config);
    config.home = Py_DecodeLocale(PYTHON_HOME, NULL); /* not that of a python3 on the PATH */
    CHECK(!PyStatus_Exception(Py_InitializeFromConfig(&config)));
    PyEval_SaveThread();
}

static void *run_attached(void *task) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyThreadState *state = PyEval_SaveThread(); /* the task may block */
    run_task(task);
    PyEval_RestoreThread(state);
    PyGILState_Release(gil);
    return NULL;
}

static uintptr_t start(struct task *task) {
    return start_pthread(run_attached, task);
}

static PyObject *run_call(PyObject *Py_UNUSED(self), PyObject *task) {
    run_task(PyLong_AsVoidPtr(task));
    Py_RETURN_NONE;
}

static void call_all(struct task *tasks, int count) {
    static PyMethodDef definition = {"run_call", run_call, METH_O, NULL};
    static PyObject *pool, *function;
    PyGILState_STATE gil = PyGILState_Ensure();
    if (!pool) {
        PyObject *module = PyImport_ImportModule("concurrent.futures");
        CHECK(module && (pool = PyObject_CallMethod(module, "ThreadPoolExecutor", NULL)));
        CHECK((function = PyCFunction_New(&definition, NULL)));
    }
    PyObject *calls[count];
    for (int i = 0; i < count; i++) {
        calls[i] =
            PyObject_CallMethod(pool, "submit", "ON", function, PyLong_FromVoidPtr(tasks + i));
        CHECK(calls[i]);
    }
    for (int i = 0; i < count; i++) {
        PyObject *result = PyObject_CallMethod(calls[i], "result", NULL);
        CHECK(result);
        Py_DECREF(result);
        Py_DECREF(calls[i]);
    }
    PyGILState_Release(gil);
}

static void attach_and_detach(void) {
    PyGILState_STATE gil = PyGILState_Ensure();
    CHECK(gil == PyGILState_UNLOCKED);
    PyGILState_Release(gil);
}

const struct peer peer = {
    .version = version,
    .setup = setup,
    .start = start,
    .join = join_pthread,
    .call_all = call_all,
    .attach_and_detach = attach_and_detach,
};
