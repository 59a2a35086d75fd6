/* hostile FILE TEXT: TEXT names a range, the thread and a kernel. Another kernel is on line 1 of FILE. */
#include <nvtx3/nvToolsExt.h>
#include <sys/prctl.h>

#include "standin.h"

int main(int argc, char **argv) {
  char ptx[4096];
  CUmodule module;
  CUfunction named, placed;
  CHECK(argc != 3);
  CHECK(prctl(PR_SET_NAME, argv[2]));
  snprintf(ptx, sizeof ptx, ".version 8.0\n.file 1 \"%s\"\n.entry placed()\n{\n.loc 1 1 0\nret;\n}\n", argv[1]);
  standin_start();
  CHECK(cuModuleLoadData(&module, ptx));
  CHECK(cuModuleGetFunction(&placed, module, "placed"));
  CHECK(cuModuleGetFunction(&named, module, argv[2]));
  nvtxRangePushA(argv[2]);
#line 7 "=host\";\n\377.c"
  LAUNCH(placed, 3000, NULL); LAUNCH(named, 2000, NULL);
  nvtxRangePop();
  CHECK(cuCtxSynchronize());
}
