"""pytorch_steps.py STEPS plain|nvtx|profiler: trains a network so small that a step is all overhead.

Its tensors are on the CPU. It starts CUDA on the stand-in, so that gpuprof records as it would on a GPU.
A step runs on one thread and never blocks, so it prints that thread's CPU time, in microseconds a step.
"""

import contextlib
import ctypes
import importlib
import sys
import time

WARM_UP_STEPS = 5


def main() -> None:
    steps, mode = int(sys.argv[1]), sys.argv[2]
    if mode == "plain":
        cuda = ctypes.CDLL("libcuda.so.1")
        assert cuda.cuInit(0) == 0 and cuda.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, 0) == 0
    torch = importlib.import_module("torch")
    torch.set_num_threads(1)
    # emit_nvtx begins by waiting for the GPU.
    vars(torch.cuda)["synchronize"] = lambda: None
    nn = torch.nn
    network = nn.Sequential(*(layer for _ in range(48) for layer in (nn.LayerNorm(64), nn.Linear(64, 64), nn.GELU())))
    batch = torch.randn(16, 64)
    with contextlib.ExitStack() as tools:
        if mode == "nvtx":
            tools.enter_context(torch.autograd.profiler.emit_nvtx(record_shapes=True))
        if mode == "profiler":
            tools.enter_context(torch.autograd.profiler.profile(record_shapes=True, use_kineto=True))
        for step in range(WARM_UP_STEPS + steps):
            if step == WARM_UP_STEPS:
                start = time.thread_time()
            network.zero_grad()
            nn.functional.mse_loss(network(batch), batch).backward()
        print((time.thread_time() - start) / steps * 1e6)


if __name__ == "__main__":
    main()
