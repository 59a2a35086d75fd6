// Kernels whose lines have a known part in a pipe's work. Tests find lines by their comments.
#include <cub/warp/warp_reduce.cuh>

#define EIGHT(step) step step step step step step step step
#define SQUARE(value) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(value));
#define DOUBLE(value) asm volatile("fma.rn.f64 %0, %0, %0, %0;" : "+d"(value));
#define FETCH(value) \
  asm volatile("{ .reg .f32 t; tex.1d.v4.f32.f32 {%0, t, t, t}, [%1, {%0}]; }" : "+f"(value) : "l"(texture));
#define ROUNDS _Pragma("unroll 1") for (int round = 0; round < rounds; round++)

extern "C" __global__ void sines(float *x, int rounds) {
  float a = x[threadIdx.x], b = a + 1;
  ROUNDS {
    a = __sinf(__sinf(__sinf(a)));  // sines: three
    b = __sinf(b);                  // sines: one
  }
  x[threadIdx.x] = a + b;
}

extern "C" __global__ void products(float *x, int rounds) {
  float a = x[threadIdx.x], b = a + 1;
  int c = a;
  ROUNDS {
    EIGHT(SQUARE(a) SQUARE(a) SQUARE(a))      // products: three
    EIGHT(SQUARE(b))                          // products: one
    EIGHT(c = __funnelshift_l(c, round, c);)  // products: none
  }
  x[threadIdx.x] = a + b + c;
}

extern "C" __global__ void doubles(double *x, int rounds) {
  double a = x[threadIdx.x], b = a + 1;
  ROUNDS {
    DOUBLE(a) DOUBLE(a) DOUBLE(a)  // doubles: three
    DOUBLE(b)                      // doubles: one
  }
  x[threadIdx.x] = a + b;
}

extern "C" __global__ void tiles(float *x, int rounds) {
  __shared__ volatile float tile[1024];
  float a = x[threadIdx.x];
  unsigned at = threadIdx.x;
  ROUNDS {
    EIGHT(tile[at] = a; tile[at + 32] = a; tile[at + 64] = a;)  // tiles: three
    EIGHT(tile[at + 96] = a;)                                   // tiles: one
  }
}

extern "C" __global__ void loads(volatile float *x, int rounds) {
  float a = 0;
  volatile float *own = x + threadIdx.x;
  ROUNDS {
    a += own[0] + own[32] + own[64];  // loads: three
    a += own[96];                     // loads: one
  }
  x[threadIdx.x] = a;
}

extern "C" __global__ void texels(float *x, int rounds, cudaTextureObject_t texture) {
  float a = x[threadIdx.x], b = a + 1;
  // ptxas gives all the fetches of one loop the same line.
  ROUNDS { FETCH(a) FETCH(a) FETCH(a) }  // texels: three
  ROUNDS { FETCH(b) }                    // texels: one
  x[threadIdx.x] = a + b;
}

__device__ __forceinline__ float total(float value) {
  using Reduce = cub::WarpReduce<float>;
  __shared__ Reduce::TempStorage storage;
  return Reduce(storage).Sum(value);  // reduces: the call
}

extern "C" __global__ void reduces(float *x) {
  x[threadIdx.x] = total(x[threadIdx.x]);  // reduces: the kernel
}

extern "C" __global__ void indexes(float *x, int pick) {
  float own[256];
#pragma unroll 1
  for (int k = 0; k < pick; k++) own[k] = x[k];
  x[threadIdx.x] = own[threadIdx.x];
}

extern "C" __global__ void sums(float *x) {
  x[threadIdx.x] = __ldcg(x + threadIdx.x) + 1;  // sums: the load
}
