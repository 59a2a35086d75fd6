// Kernels that the cubin reader is compared on. Tests find lines by their comments.
#include "include/nested.cuh"

template <typename T> __global__ void nested(const T *in, T *out, int rounds) {
  out[threadIdx.x] = outer(in, rounds) + middle(in, rounds);
}
template __global__ void nested<float>(const float *, float *, int);
template __global__ void nested<double>(const double *, double *, int);

__device__ __noinline__ float apart(const float *in, int index) {
  return __sinf(innermost(in, index));
}

extern "C" __global__ void calls(const float *in, float *out) {
  float early = in[threadIdx.x + 5];
  out[threadIdx.x] = apart(in, threadIdx.x) / early + apart(in, 3);
}

extern "C" __global__ void carried(const float *in, float *out, int rounds) {
  float next = __ldcg(in + threadIdx.x), sum = 0;  // cause: before the loop
#pragma unroll 1
  for (int round = 0; round < rounds; round++) {
    sum = sum * next + 1;  // waits: carried
    next = in[(int)sum];   // cause: the turn before
  }
  out[threadIdx.x] = sum + next;
}

extern "C" __global__ void staged(const float *in, float *out) {
  __shared__ float tile[256];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();                         // cause: barrier
  float mirrored = tile[255 - threadIdx.x];  // cause: shared load
  out[threadIdx.x] = mirrored * 3;           // waits: staged
}

__constant__ float weights[64];

extern "C" __global__ void kinds(int *counts, float *out, cudaTextureObject_t texture, int pick) {
  __shared__ int bins[32];
  float own[64];
  for (int k = 0; k < 64; k++) own[k] = out[k];
  own[pick & 63] = weights[threadIdx.x & 63];
  int old = atomicAdd(&counts[threadIdx.x], pick) + atomicMax(&bins[threadIdx.x & 31], pick);
  atomicAdd(&out[threadIdx.x + 7], 1.0f);
  old += atomicCAS(&counts[threadIdx.x + 1], old, 2) + __shfl_xor_sync(~0u, old, 1) + __popc(old);
  __threadfence();
  out[threadIdx.x] = own[old & 63] + tex1Dfetch<float>(texture, old) + (float)sqrt((double)old);
}

extern "C" __global__ void branches(const int *in, int *out, int pick) {
  int value = in[threadIdx.x];
  switch (pick) {
    case 0: value += in[9]; break;
    case 1: value *= in[value]; break;
    case 2: out[4] = 1; break;
    case 3: value = __syncthreads_count(value); break;
    case 4: value ^= in[77]; break;
    case 5: __nanosleep(value); break;
    case 6: return;
    case 7: value -= out[3]; break;
  }
  out[threadIdx.x] = value;
}

#if __CUDA_ARCH__ >= 800
extern "C" __global__ void copies(const float *in, float *out) {
  __shared__ float tile[2][256];
  unsigned first = __cvta_generic_to_shared(&tile[0][threadIdx.x]), second = first + sizeof tile[0];
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(first), "l"(in + threadIdx.x));  // cause: first copy
  asm volatile("cp.async.commit_group;");
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(second), "l"(in + 999));  // cause: second copy
  asm volatile("cp.async.commit_group;");
  asm volatile("cp.async.wait_group 1;" ::: "memory");  // waits: first copy
  out[threadIdx.x] = tile[0][threadIdx.x];
  asm volatile("cp.async.wait_group 0;" ::: "memory");  // waits: second copy
  out[threadIdx.x + 256] = tile[1][threadIdx.x];
}
#endif

extern "C" __global__ void neighbours(const float *in, float *out) {
  float first = innermost(in, 1);   // cause: first neighbour
  float second = innermost(in, 9);  // cause: second neighbour
  *out = first * second;
}
