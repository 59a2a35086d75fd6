/* bare PTX: loads the text with cuModuleLoadData and launches `work`. Exits with the load's status. */
#include "standin.h"

int main(int argc, char **argv) {
  CUmodule module;
  CUfunction work;
  standin_start();
  int status = cuModuleLoadData(&module, argv[argc - 1]);
  if (status) return status;
  CHECK(cuModuleGetFunction(&work, module, "work"));
  LAUNCH(work, 2000, NULL);
  CHECK(cuCtxSynchronize());
}
