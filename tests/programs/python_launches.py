"""Launches through ctypes from known lines, each marked by a comment. The argument names a mode."""

import ctypes
import sys
import threading
import time

cuda = ctypes.CDLL("libcuda.so.1")
context, module, kernel = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
assert cuda.cuInit(0) == 0
assert cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
assert cuda.cuModuleLoadData(ctypes.byref(module), b".version 8.0\n.entry work()\n{\nret;\n}\n") == 0
assert cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"work") == 0


def launch():
    assert cuda.cuLaunchKernel(kernel, 100, 1, 1, 32, 1, 1, 0, None, None, None) == 0  # launch


class Layer:
    def __init__(self):
        launch()  # init


def números():
    for _ in range(100):
        launch()  # generator
        yield


def compare(_left, _right):
    launch()  # compare
    return 0


def on_thread():
    cuda.cuCtxSetCurrent(context)
    launch()  # thread


def recurse(depth):
    return recurse(depth - 1) if depth else launch()


def callers():
    for _ in range(300):
        Layer()  # layers
    list(números())  # list
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, callback)  # sort
    thread = threading.Thread(target=on_thread)
    thread.start()
    thread.join()
    sys.setrecursionlimit(20_000)
    recurse(2_000)


def generated():
    """Each function is freed before the next is compiled, so they come to share addresses."""
    for number in range(100, 200):
        scope = {"launch": launch}
        exec(compile(f"def made_{number}():\n launch()\nmade_{number}()", f"made_{number}.py", "exec"), scope)  # noqa: S102
        scope.clear()


def compute():
    end = time.thread_time() + 0.02
    while time.thread_time() < end:
        sum(number * number for number in range(5_000))  # compute


def load():
    time.sleep(0.02)  # sleep


def idle():
    for _ in range(15):
        launch()
        cuda.cuCtxSynchronize()
        compute()  # step compute
        load()  # step load
    launch()


def _engine_run_backward(engine, launches):
    engine.engine_run(launches)  # engine


def training():
    engine = ctypes.CDLL("./host_engine")
    engine.engine_start()
    for _ in range(10):
        engine.range_push(b"generator")
        _engine_run_backward(engine, 3)  # first backward
        engine.range_pop()
        _engine_run_backward(engine, 1)  # second backward
        engine.engine_run(2)


globals()[sys.argv[1]]()  # mode
cuda.cuCtxSynchronize()
