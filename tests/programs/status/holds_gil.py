"""The main thread waits in the driver with the GIL held, which another thread wants."""

import ctypes
import threading
import time

cuda = ctypes.PyDLL("libcuda.so.1")
context, module, kernel = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
assert cuda.cuInit(0) == 0
assert cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
assert cuda.cuModuleLoadData(ctypes.byref(module), b".version 8.0\n.entry work()\n{\nret;\n}\n") == 0
assert cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"work") == 0
has_begun = threading.Event()


def feed():
    has_begun.set()
    while True:
        time.sleep(0.01)


def forward():
    cuda.standin_next_kernel(ctypes.c_uint64(2**64 - 1), None)
    assert cuda.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, None, None) == 0


def read_loss():
    cuda.cuCtxSynchronize()


threading.Thread(target=feed, daemon=True).start()
has_begun.wait()
forward()
read_loss()
