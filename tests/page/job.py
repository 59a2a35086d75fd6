"""One rank of a job for the stand-in. Rank 2 takes twice as long. With an argument, that names everything."""

import contextlib
import ctypes
import os
import pathlib
import sys
import time

RANK = int(os.environ.get("RANK", "0"))
NAME = sys.argv[1] if len(sys.argv) > 1 else None
cuda, nvtx = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL("./nvtx")
context, memory = ctypes.c_void_p(), ctypes.c_uint64()
batch = ctypes.create_string_buffer(1 << 22)


def load(name):
    source = pathlib.Path("<b>'kernels;.cu" if NAME else "kernels.cu").absolute()
    if not source.exists():
        source.write_text(f"float x = in[i]; // {NAME or 'load'}\nout[i] = x + x;\n")
    body = ".loc 1 1 0\nld.global.f32 %f1, [%rd1];\n.loc 1 2 0\nret;"
    ptx = f'.version 8.0\n.target sm_90\n.file 1 "{source}"\n.visible .entry {name}()\n{{\n{body}\n}}\n'
    module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
    assert cuda.cuModuleLoadData(ctypes.byref(module), ptx.encode()) == 0
    assert cuda.cuModuleGetFunction(ctypes.byref(kernel), module, name.encode()) == 0
    return kernel


def launch(kernel, microseconds):
    assert cuda.cuLaunchKernel(kernel, microseconds, 1, 1, 32, 1, 1, 0, None, None, None) == 0


@contextlib.contextmanager
def marked(name):
    nvtx.push((NAME or name).encode())
    yield
    nvtx.pop()


def load_batch():
    time.sleep(0.15)
    assert cuda.cuMemcpyHtoD_v2(memory, batch, ctypes.c_size_t(len(batch))) == 0


def forward():
    for _ in range(4):
        launch(attention, 4000 if RANK == 2 else 2000)
        launch(norm, 500)


def step():
    with marked("data"):
        load_batch()
    with marked("forward"):
        forward()
    assert cuda.cuCtxSynchronize() == 0


assert cuda.cuInit(0) == 0
assert cuda.cuCtxCreate_v2(ctypes.byref(context), 0, RANK) == 0
assert cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(len(batch))) == 0
attention, norm = load("attention"), load(NAME or "norm")
if NAME:
    forward.__code__ = forward.__code__.replace(co_name=NAME, co_qualname=NAME, co_filename=NAME)
for _ in range(5):
    with marked("step"):
        step()
