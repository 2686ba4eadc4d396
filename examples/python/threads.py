"""threads.py [LIBRARY]: runs Python functions on managed threads, through ctypes."""

import ctypes
import sys
from collections.abc import Callable


class Options(ctypes.Structure):
    """thread_options. It starts with its own size, so the fields that are not needed can go."""

    _fields_ = [
        ("size", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
        ("name", ctypes.c_char_p),
        ("stack_size", ctypes.c_size_t),
    ]


Handle = ctypes.c_uint64
ThreadFn = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)

# CDLL lets go of the interpreter's lock during each call, so a join does not block the thread.
lib = ctypes.CDLL(sys.argv[1] if len(sys.argv) > 1 else "libthreadshim.so.1")
lib.thread_last_error.restype = ctypes.c_char_p
lib.thread_stack_remaining.restype = ctypes.c_size_t


def check(status: int) -> None:
    if status != 0:
        raise OSError(status, lib.thread_last_error().decode(errors="replace"))


def run(function: Callable[[], object], stack_size: int) -> None:
    """Calls the function on a new thread and waits. Its exception comes back as an OSError."""

    def body(_: int | None) -> None:
        try:
            function()
        except Exception as error:
            lib.thread_set_failure(repr(error).encode())  # thread_fail would not return to Python

    options = Options(size=ctypes.sizeof(Options), name=b"python", stack_size=stack_size)
    callback = ThreadFn(body)  # must outlive the thread
    thread = Handle()
    check(lib.thread_create(ctypes.byref(thread), ctypes.byref(options), callback, None))
    check(lib.thread_join(thread, None))


run(lambda: print(f"{round(lib.thread_stack_remaining() / 2**20)} MiB of stack"), 512 << 20)
try:
    run(lambda: int("twelve"), 1 << 20)
except OSError as failure:
    print("the thread failed:", failure.strerror)
