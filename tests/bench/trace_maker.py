"""Writes the torch.profiler trace of a made-up training job, in Kineto's layout, with shapes and Python stacks."""

import argparse
import gzip
from collections.abc import Iterator
from pathlib import Path

MAIN, AUTOGRAD = 4100, 4157
# Each operator of a layer: its name, its inputs' shapes, its kernel and that one's microseconds.
ELEMENTWISE = (
    "void at::native::vectorized_elementwise_kernel<4, at::native::{0}<float>, std::array<char*, 3ul> >"
    "(int, at::native::{0}<float>, std::array<char*, 3ul>)"
)
OPERATORS = [
    ("aten::native_layer_norm", [[512, 1024], [], [1024], [1024]], "void vectorized_layer_norm_kernel<float>(int)", 12),
    ("aten::addmm", [[4096], [512, 1024], [1024, 4096]], "ampere_sgemm_128x64_tn", 260),
    ("aten::gelu", [[512, 4096]], ELEMENTWISE.format("GeluFunctor"), 14),
    ("aten::mm", [[512, 4096], [4096, 1024]], "ampere_sgemm_128x128_nn", 250),
    ("aten::add", [[512, 1024], [512, 1024], []], ELEMENTWISE.format("CUDAFunctor_add"), 6),
]
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
HEADER = """
{
  "schemaVersion": 1,
  "deviceProperties": [
    {"id": 0, "name": "NVIDIA A100-SXM4-80GB", "totalGlobalMem": 85051572224, "computeMajor": 8, "computeMinor": 0,
     "maxThreadsPerMultiprocessor": 2048, "regsPerMultiprocessor": 65536, "warpSize": 32, "numSms": 108,
     "sharedMemPerMultiprocessor": 167936}
  ],
  "distributedInfo": {"backend": "nccl", "rank": 0, "world_size": 2},
  "baseTimeNanoseconds": 1700000000000000000,
  "traceEvents": ["""
FOOTER = """
  {"name": "Record Window End", "ph": "i", "s": "g", "pid": "", "tid": "", "ts": 0}
  ],
  "traceName": "made up"
}"""


def event(category: str, name: str, lane: tuple[int, int], start: float, duration: float, args: str) -> str:
    return f"""
  {{
    "ph": "X", "cat": "{category}", "name": "{name}", "pid": {lane[0]}, "tid": {lane[1]},
    "ts": {start:.3f}, "dur": {duration:.3f},
    "args": {{
      {args}
    }}
  }},"""


def flow(phase: str, number: int, lane: tuple[int, int], time: float) -> str:
    return f"""
  {{
    "ph": "{phase}", "id": {number}, "pid": {lane[0]}, "tid": {lane[1]}, "ts": {time:.3f},
    "cat": "ac2g", "name": "ac2g"
  }},"""


class Job:
    """The host takes 50 µs for each launch, and waits for the GPU at the end of each step."""

    def __init__(self, layers: int) -> None:
        self.layers = layers
        self.host = 4e12
        self.streams = {7: 0.0, 20: 0.0}
        self.launches = 0

    def launch(self, thread: int, kernel: str, stream: int, duration: float) -> Iterator[str]:
        self.launches += 1
        number, lane = self.launches, (MAIN, thread)
        ids = f'"External id": {number}, "correlation": {number}'
        yield event("cuda_runtime", "cudaLaunchKernel", lane, self.host + 20, 6, f'{ids}, "cbid": 211')
        yield flow("s", number, lane, self.host + 20)
        start = max(self.host + 30, self.streams[7] + 1, self.streams[stream] + 1)
        duration += number * 7919 % 1000 / 1000
        self.streams[stream] = start + duration
        config = (
            f'{ids}, "queued": 0, "device": 0, "context": 1, "stream": {stream}, "registers per thread": 32, '
            '"shared memory": 0, "blocks per SM": 9.48, "warps per SM": 37.9, "grid": [1024, 1, 1], '
            '"block": [128, 1, 1], "est. achieved occupancy %": 59'
        )
        yield event("kernel", kernel, (0, stream), start, duration, config)
        yield flow("f", number, (0, stream), start)
        self.host += 50

    def operator(self, thread: int, name: str, dims: list[list[int]]) -> Iterator[str]:
        types = ", ".join(['"float"'] * len(dims))
        args = f'"External id": {self.launches + 1}, "Input type": [{types}], "Input Dims": {dims}'
        yield event("cpu_op", name, (MAIN, thread), self.host + 8, 30, args)
        for at, inner in enumerate(("aten::empty", "aten::view", "aten::as_strided")):
            yield event("cpu_op", inner, (MAIN, thread), self.host + 10 + 3 * at, 2, args)

    def python(self, name: str, start: float, end: float) -> str:
        return event("python_function", name, (MAIN, MAIN), start, end - start, '"Python id": 1')

    def step(self, number: int) -> Iterator[str]:
        start = self.host
        self.host += 100
        for layer in range(self.layers):
            entered = self.host
            for line, (name, dims, kernel, duration) in enumerate(OPERATORS):
                yield self.python(f"model.py({40 + line}): forward", self.host + 2, self.host + 46)
                yield self.python(f"<built-in function {name[6:]}>", self.host + 4, self.host + 44)
                yield from self.operator(MAIN, name, dims)
                yield from self.launch(MAIN, kernel, 7, duration)
            yield self.python(f"nn.Module: Block_{layer}", entered, self.host - 1)
        entered = self.host
        for _ in range(self.layers):
            for name, dims, kernel, duration in reversed(OPERATORS):
                engine = f"autograd::engine::evaluate_function: {name[6:].title()}Backward0"
                yield event("cpu_op", engine, (MAIN, AUTOGRAD), self.host + 2, 44, '"Fwd thread id": 1')
                yield from self.operator(AUTOGRAD, name, dims)
                yield from self.launch(AUTOGRAD, kernel, 7, 2 * duration)
            sizes = (
                '"Fwd thread id": 1, "Collective name": "allreduce", "In msg nelems": 8388608, '
                '"Out msg nelems": 8388608, "Group size": 2, "dtype": "Float", "Process Group Name": "0"'
            )
            yield event("cpu_op", "record_param_comms", (MAIN, AUTOGRAD), self.host + 2, 44, sizes)
            yield from self.launch(AUTOGRAD, ALL_REDUCE, 20, 400)
        yield self.python("train.py(31): learn", entered, self.host)
        done = max(self.streams.values()) + 5
        wait = f'"cbid": 165, "correlation": {2**31 + number}'
        yield event("cuda_runtime", "cudaDeviceSynchronize", (MAIN, MAIN), self.host + 1, done - self.host, wait)
        self.host = done + 20
        yield self.python("train.py(12): step", start + 1, self.host - 2)
        mark = f"ProfilerStep#{number}"
        yield event("user_annotation", mark, (MAIN, MAIN), start, self.host - start - 1, '"External id": 0')


def write(path: Path, json_bytes: int, layers: int = 24) -> int:
    """Writes whole steps until there is this much JSON, gzipped if the name says so. Returns the launches."""
    job, written, step = Job(layers), 0, 0
    with gzip.open(path, "wt", compresslevel=6) if path.suffix == ".gz" else path.open("w") as file:
        file.write(HEADER)
        while written < json_bytes:
            step += 1
            written += file.write("".join(job.step(step)))
        file.write(FOOTER)
    return job.launches


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--bytes", type=int, required=True)
    parser.add_argument("--layers", type=int, default=24)
    args = parser.parse_args()
    write(args.path, args.bytes, args.layers)
