"""workers.py METHOD: a parent that never touches CUDA starts three workers, which launch 10, 20 and 30 times."""

import ctypes
import multiprocessing
import sys


def work(launches: int) -> None:
    cuda = ctypes.CDLL("libcuda.so.1")
    context, module, kernel = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    assert cuda.cuInit(0) == 0
    assert cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
    assert cuda.cuModuleLoadData(ctypes.byref(module), b".entry work() { ret; }") == 0
    assert cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"work") == 0
    for _ in range(launches):
        assert cuda.cuLaunchKernel(kernel, 100, 1, 1, 32, 1, 1, 0, None, None, None) == 0


if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    workers = [multiprocessing.Process(target=work, args=(count,)) for count in (10, 20, 30)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    print([worker.exitcode for worker in workers])
