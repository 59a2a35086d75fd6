"""An ordinary PyCUDA program."""

import numpy
import pycuda.autoinit  # noqa: F401
from pycuda import gpuarray
from pycuda.compiler import SourceModule

SOURCE = """__global__ void scale(float *values) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  values[at] = __sinf(values[at]) * 2.0f;  // [hot]
}"""


def step(kernel, values):
    kernel(values, grid=(2048, 1), block=(32, 1, 1))  # [launch]


kernel = SourceModule(SOURCE).get_function("scale")
values = gpuarray.to_gpu(numpy.ones(2048 * 32, numpy.float32))
for _ in range(20):
    step(kernel, values)
print(values.get().shape)
