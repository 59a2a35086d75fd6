// A second translation unit: a linked cubin has one line table and one PTX text for each.
#include "include/nested.cuh"

__device__ float apart(const float *in, int index);

__device__ __forceinline__ float twice(const float *in) { return middle(in, threadIdx.x) * 2; }

extern "C" __global__ void linked(const float *in, float *out) {
  out[threadIdx.x] = apart(in, 1) + twice(in);
}
