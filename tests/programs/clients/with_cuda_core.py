"""An ordinary cuda.core program."""

from cuda.core import Device, LaunchConfig, Program, ProgramOptions, launch

SOURCE = """extern "C" __global__ void scale(float *values) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  values[at] = __sinf(values[at]) * 2.0f;  // [hot]
}"""


def step(stream, kernel, values):
    launch(stream, LaunchConfig(grid=2048, block=32), kernel, values)  # [launch]


device = Device()
device.set_current()
stream = device.create_stream()
program = Program(SOURCE, "c++", ProgramOptions(arch=f"sm_{device.arch}"))
kernel = program.compile("cubin").get_kernel("scale")
values = device.allocate(2048 * 32 * 4, stream=stream)
for _ in range(20):
    step(stream, kernel, values)
stream.sync()
print(values.size)
