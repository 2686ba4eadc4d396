"""ctypes_host.py LIBRARY: CPython drives the library, and keeps its own signals and children."""

import ctypes
import errno
import os
import signal
import subprocess
import sys
import threading
import unittest
from collections.abc import Callable

os.environ["THREADSHIM_STACK_SIZE"] = "3M"
lib = ctypes.CDLL(sys.argv[1])
lib.thread_self.restype = ctypes.c_uint64
lib.thread_stack_remaining.restype = ctypes.c_size_t
lib.thread_last_error.restype = ctypes.c_char_p
ThreadFn = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)


def run(function: Callable[[int], object], arg: int = 1) -> tuple[int, int | None]:
    """Runs the function on a new thread, and returns the join's status and result."""
    callback, handle, result = ThreadFn(function), ctypes.c_uint64(), ctypes.c_void_p()
    status = lib.thread_create(ctypes.byref(handle), None, callback, ctypes.c_void_p(arg))
    return status or lib.thread_join(handle, ctypes.byref(result)), result.value


class Host(unittest.TestCase):
    def test_python_runs_on_our_threads(self) -> None:
        for number in range(1, 50):
            self.assertEqual(run(lambda n: n + lib.crt_rand(), number), (0, number + 41))

    def test_a_setting_from_before_the_load_counts(self) -> None:
        _, remaining = run(lambda _: lib.thread_stack_remaining())
        self.assertAlmostEqual(remaining or 0, 3 << 20, delta=1 << 17)

    def test_a_failure_reaches_the_joiner(self) -> None:
        self.assertEqual(run(lambda _: lib.thread_set_failure(b"no"))[0], errno.EOWNERDEAD)
        self.assertIn(b"no", lib.thread_last_error())

    def test_pythons_threads_can_attach(self) -> None:
        handles: set[int] = set()

        def attach() -> None:
            lib.thread_attach(None)
            handles.add(lib.thread_self())

        threads = [threading.Thread(target=attach) for _ in range(8)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(len(handles - {0}), 8)

    def test_signals_work_as_python_set_them(self) -> None:
        run(lambda n: n)
        with self.assertRaises(KeyboardInterrupt):
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.raise_signal(signal.SIGINT)
        reader, writer = os.pipe()
        os.close(reader)
        with self.assertRaises(BrokenPipeError):
            os.write(writer, b"x")
        self.assertEqual(lib.thread_dump(writer), errno.EPIPE)

    def test_children_work(self) -> None:
        self.assertEqual(run(lambda _: subprocess.call(["sh", "-c", "exit 3"])), (0, 3))
        if (child := os.fork()) == 0:
            os._exit(run(lambda n: n)[0])
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), errno.ENOTSUP)


unittest.main(argv=sys.argv[:1])
