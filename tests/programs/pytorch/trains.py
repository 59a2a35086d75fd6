"""Real PyTorch, whose matrix products also launch a kernel of 1 ms on the stand-in.

It trains 3 steps, replays a captured product 4 times, and then has the pool run out of memory.
"""

import ctypes
import os

# CUDA starts first, so that the CUPTI in use is the stand-in's and not PyTorch's own.
cuda = ctypes.CDLL("libcuda.so.1")
context, module, kernel, stream, graph, executable = (ctypes.c_void_p() for _ in range(6))
NAME = b"sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n"
assert cuda.cuInit(0) == 0
assert cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
assert cuda.cuModuleLoadData(ctypes.byref(module), b".version 8.0\n.entry %s()\n{\nret;\n}\n" % NAME) == 0
assert cuda.cuModuleGetFunction(ctypes.byref(kernel), module, NAME) == 0
assert cuda.cuStreamCreate(ctypes.byref(stream), 0) == 0

import torch  # noqa: E402


def product(left, right):
    assert cuda.cuLaunchKernel(kernel, 1000, 1, 1, 32, 1, 1, 0, stream, None, None) == 0
    return torch.zeros(left.shape[0], right.shape[1])


library = torch.library.Library("aten", "IMPL")
library.impl("mm", product, "CPU")

batch, weight = torch.ones(10, 20), torch.ones(20, 30, requires_grad=True)
for _ in range(3):
    with torch.profiler.record_function("step"):
        (batch @ weight).sum().backward()

assert cuda.cuStreamBeginCapture_v2(stream, 0) == 0
torch.ones(2, 3) @ torch.ones(3, 4)
assert cuda.cuStreamEndCapture(stream, ctypes.byref(graph)) == 0
assert cuda.cuGraphInstantiateWithFlags(ctypes.byref(executable), graph, ctypes.c_ulonglong(0)) == 0
for _ in range(4):
    assert cuda.cuGraphLaunch(executable, stream) == 0
assert cuda.cuCtxSynchronize() == 0

# PyTorch's pool needs a real driver, so it is played here, from the moment at which it would start.
observers = []
assert callable(torch._C._cuda_attach_out_of_memory_observer) and callable(torch.cuda.memory._snapshot)
torch._C._cuda_attach_out_of_memory_observer = observers.append
for queued, _ in torch.cuda._queued_calls:
    if queued.__module__ == "gpuprof":
        queued()
for attempt in ["first", "last"]:
    torch.cuda.memory._snapshot = lambda attempt=attempt: {"segments": [attempt, os.getpid()]}
    for observer in observers:
        observer(0, 1 << 40, 0, 0)
