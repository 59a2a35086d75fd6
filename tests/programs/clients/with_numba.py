"""An ordinary numba-cuda program."""

import numpy
from numba import cuda


@cuda.jit
def scale(values, factor):
    at = cuda.grid(1)
    values[at] = values[at] * factor  # [hot]


def step(values):
    scale[2048, 32](values, 2.0)  # [launch]


values = cuda.to_device(numpy.ones(2048 * 32, numpy.float32))
for _ in range(20):
    step(values)
cuda.synchronize()
print(values.copy_to_host().shape)
