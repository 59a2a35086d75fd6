/* source_path FILE: runs a kernel whose line table names line 2 of FILE. */
#include "standin.h"

int main(int argc, char **argv) {
  char ptx[4096];
  CUmodule module;
  CUfunction work;
  snprintf(ptx, sizeof ptx, ".version 8.0\n.file 1 \"%s\"\n.entry work()\n{\n.loc 1 2 0\nret;\n}\n", argv[argc - 1]);
  standin_start();
  CHECK(cuModuleLoadDataEx(&module, ptx, 0, NULL, NULL));
  CHECK(cuModuleGetFunction(&work, module, "work"));
  LAUNCH(work, 2000, NULL);
  CHECK(cuCtxSynchronize());
}
