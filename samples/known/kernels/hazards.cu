// A kernel that a profiler must never wait for.

__device__ __forceinline__ unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// It gives up long after any test's time limit, so that a hung test cannot hold a GPU for good.
extern "C" __global__ void wait_for_flag(const volatile unsigned *flag) {
  const unsigned long long end = nanoseconds() + 150'000'000'000;
  while (*flag == 0 && nanoseconds() < end) {
  }
}
