/* Clears its environment before it starts CUDA. */
#include "standin.h"

int main(void) {
  clearenv();
  standin_start();
  LAUNCH(standin_kernel("work"), 1, NULL);
  CHECK(cuCtxSynchronize());
}
