/* Prints the CPU time, in nanoseconds, that its thread takes for an allocation and its free. */
#include <time.h>

#include "standin.h"

enum { WARM_UP = 1000, TURNS = 50000 };

static double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(void) {
  double start_ns = 0;
  standin_start();
  for (int turn = -WARM_UP; turn < TURNS; turn++) {
    CUdeviceptr memory;
    if (turn == 0) start_ns = now_ns();
    CHECK(cuMemAlloc_v2(&memory, 4096));
    CHECK(cuMemFree_v2(memory));
  }
  printf("%.0f\n", (now_ns() - start_ns) / TURNS);
  return 0;
}
