// Kernels with one bottleneck each. The GPU tests find their lines by the [tags].

__device__ __forceinline__ unsigned thread_number() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ __forceinline__ float settle(float value, int steps) {
  for (int step = 0; step < steps; ++step)
    value = __cosf(value) * __expf(-value);  // [math]
  return value;
}

// Bound by the special function units, inside an inlined function.
extern "C" __global__ void inlined_math(const float *from, float *to, int steps) {
  const unsigned at = thread_number();
  to[at] = settle(from[at], steps);  // [math call]
}

// Neighbouring threads read far apart. The wait shows where the value is first needed.
extern "C" __global__ void scattered_load(const float *from, float *to, int mask) {
  const unsigned at = thread_number();
  const float value = from[at * 40503u & mask];  // [scattered load]
  to[at] = value + 1.0f;                         // [scattered use]
}

// One thread works while the rest of its block waits.
extern "C" __global__ void uneven_barrier(const float *from, float *to, int steps) {
  __shared__ float result;
  const unsigned at = thread_number();
  if (threadIdx.x == 0)
    result = settle(from[at], steps);
  __syncthreads();  // [barrier]
  to[at] = result;  // [after barrier]
}

// Each thread reads along its own row of 32 words, so a whole warp asks one bank at a time.
// Launched with 256 threads a block.
extern "C" __global__ void bank_conflict(const float *from, float *to, int passes) {
  __shared__ volatile float rows[256][32];
  const unsigned at = thread_number();
  const float value = from[at];
  for (int column = 0; column < 32; ++column)
    rows[threadIdx.x][(column + threadIdx.x) % 32] = value;
  float total = 0.0f;
  for (int pass = 0; pass < passes; ++pass)
    for (int column = 0; column < 32; ++column)
      total += rows[threadIdx.x][column];  // [conflict]
  to[at] = total;
}

// Reads and writes 16 bytes a thread, and does nothing else.
extern "C" __global__ void copy(const float4 *from, float4 *to, int) {
  to[thread_number()] = from[thread_number()];
}

extern "C" __global__ void nothing(const float *, float *, int) {}
