/* Launches twenty kernels of 100 microseconds, each on an idle GPU. */
#include "standin.h"

__attribute__((noinline)) static void step(CUfunction work) {
  LAUNCH(work, 100, NULL);
  CHECK(cuCtxSynchronize());
}

int main(void) {
  standin_start();
  CUfunction work = standin_kernel("work");
  for (int i = 0; i < 20; i++) step(work);
}
