/* A million launches of 50 kernels on 4 streams, in an order and with lengths that do not compress. */
#include "standin.h"

enum { KERNELS = 50, STREAMS = 4, LAUNCHES = 1000000 };

int main(void) {
  CUfunction kernels[KERNELS];
  CUstream streams[STREAMS];
  standin_start();
  for (int i = 0; i < KERNELS; i++) {
    char name[32];
    snprintf(name, sizeof name, "kernel_%d", i);
    kernels[i] = standin_kernel(name);
  }
  for (int i = 0; i < STREAMS; i++) CHECK(cuStreamCreate(&streams[i], 0));
  for (int i = 0; i < LAUNCHES; i++) LAUNCH(kernels[rand() % KERNELS], 1 + rand() % 20, streams[rand() % STREAMS]);
  CHECK(cuCtxSynchronize());
}
