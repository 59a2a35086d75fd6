"""Traces three steps of a small model on the CPU, in each of the ways that PyTorch saves a trace."""

import torch
from torch import profiler

# The profiler would import the compiler, whose packages tests/setup leaves out.
torch._lazy_modules -= {"_inductor"}
model = torch.nn.Linear(64, 16)
for save in (
    lambda run: run.export_chrome_trace("kineto.json"),
    lambda run: run.export_chrome_trace("python.json.gz", use_python_export=True),
    profiler.tensorboard_trace_handler("tensorboard", use_gzip=True),
):
    with profiler.profile(
        activities=[profiler.ProfilerActivity.CPU],
        schedule=profiler.schedule(wait=0, warmup=1, active=3, repeat=1),
        on_trace_ready=save,
        record_shapes=True,
        profile_memory=True,
        with_stack=True,
    ) as run:
        for _ in range(4):
            with profiler.record_function('a "quoted" part'):
                model(torch.ones(8, 64)).sum().backward()
            run.step()
