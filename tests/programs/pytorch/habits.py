"""What scripts do that operator ranges could disturb. Each product has a size of its own."""

import os
import sys
import threading
import warnings

warnings.simplefilter("ignore")
sys.path.append(sys.argv[1])
finders = list(sys.meta_path)

import torch  # noqa: E402


def multiply(size):
    return (torch.ones(size, size) @ torch.ones(size, size)).sum().item()


def on_thread(work):
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


print(multiply(2), sys.meta_path == finders, type(torch.autograd.__loader__), os.getenv("PYTHONPATH"))
on_thread(lambda: print(multiply(3)))
print([batch.tolist() for batch in torch.utils.data.DataLoader(range(2), num_workers=1)])

# Its first act is to wait for the GPU, of which there is none.
torch.cuda.synchronize = lambda: None
with torch.autograd.profiler.emit_nvtx(record_shapes=True):
    print(multiply(4))
print(multiply(5))

# The profiler would import the compiler, whose packages tests/setup leaves out.
torch._lazy_modules -= {"_inductor"}
schedule = torch.profiler.schedule(wait=0, warmup=1, active=1, repeat=1)
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], schedule=schedule) as profiler:
    profiler.step()
    print(multiply(6))
    profiler.step()
print([event.count for event in profiler.key_averages() if event.key == "aten::mm"])
